//! Function objects: closures over JavaScript code, and functions written in Rust.

use tierup_bytecode::FunctionFlags;
use tierup_heap::{CellPtr, Gc};

use crate::{
    Attributes, Code, Intrinsic, JsResult, JsString, Kind, Object, PerRealm, PropertyKey, Realm, Shape, Value, Vm, key,
};

/// A function written in JavaScript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Function(pub Object);
crate::value::cell_wrapper!(Function);

impl Function {
    pub const SCOPE_OFFSET: usize = Object::FIELDS_OFFSET;
    pub const CODE_OFFSET: usize = Object::FIELDS_OFFSET + 8;
    /// The slots of `name` and `prototype`, after that of `length`. They are empty until something asks for them.
    pub const NAME_SLOT: usize = 1;
    pub const PROTOTYPE_SLOT: usize = 2;
    /// Where every constructor keeps its `prototype`.
    pub const PROTOTYPE_OFFSET: usize = Self::CODE_OFFSET + 8 * (1 + Self::PROTOTYPE_SLOT);

    /// Makes a closure. `scope` is a `Scope` or `undefined`.
    #[inline]
    pub fn new(vm: &mut Vm, code: Gc<Code>, scope: Value) -> Function {
        let shape = Code::closure_shape(vm, code);
        let object = Object::from_shape(vm, shape);
        // SAFETY: the object is a fresh function.
        unsafe { object.word(Self::SCOPE_OFFSET).cast::<[Value; 2]>().write([scope, code.into()]) };
        code.count_closure();
        Function(object)
    }

    #[inline(always)]
    pub fn scope(self) -> Value {
        // SAFETY: a function has this field.
        unsafe { *self.0.word(Self::SCOPE_OFFSET) }
    }

    #[inline(always)]
    pub fn code(self) -> Gc<Code> {
        // SAFETY: a function has this field, which holds its code.
        unsafe { Gc::from_cell(*self.0.word(Self::CODE_OFFSET).cast::<CellPtr>()) }
    }

    /// The `prototype` of a constructor, once it has been made.
    #[inline(always)]
    pub fn constructor_prototype(self) -> Option<Value> {
        // SAFETY: a constructor has this slot.
        self.code().flags.is_constructor().then(|| unsafe { *self.0.word(Self::PROTOTYPE_OFFSET) })?.non_empty()
    }

    /// The shape that closures of a kind start with, in the current realm.
    pub(crate) fn initial_shape(vm: &mut Vm, flags: FunctionFlags) -> Shape {
        let (generator, is_async) = (flags.contains(FunctionFlags::GENERATOR), flags.contains(FunctionFlags::ASYNC));
        let prototype = vm.intrinsic(match (generator, is_async) {
            (false, false) => vm.library.function_prototype,
            (true, false) => vm.library.generator_function_prototype,
            (false, true) => vm.library.async_function_prototype,
            (true, true) => vm.library.async_generator_function_prototype,
        });
        let has_prototype = generator || flags.is_constructor();
        let shape =
            with_length_and_name(vm, Shape::root(vm, Kind::Function, Some(prototype), 2 + u8::from(has_prototype)));
        let mut attributes = Attributes::LAZY;
        attributes.set(Attributes::WRITABLE, !flags.contains(FunctionFlags::CLASS_CONSTRUCTOR));
        if has_prototype { shape.with_property(vm, key!(vm, "prototype"), attributes) } else { shape }
    }

    fn make_prototype(self, vm: &mut Vm) -> Object {
        let flags = self.code().flags;
        let parent =
            vm.intrinsic(match (flags.contains(FunctionFlags::GENERATOR), flags.contains(FunctionFlags::ASYNC)) {
                (false, _) => vm.library.object_prototype,
                (true, false) => vm.library.generator_prototype,
                (true, true) => vm.library.async_generator_prototype,
            });
        let prototype = Object::from_shape(vm, Shape::root(vm, Kind::Object, Some(parent), Object::DEFAULT_CAPACITY));
        if flags.is_constructor() {
            prototype.put(vm, key!(vm, "constructor"), self, Attributes::HIDDEN);
        }
        prototype
    }
}

fn with_length_and_name(vm: &Vm, root: Shape) -> Shape {
    let attributes = Attributes::CONFIGURABLE | Attributes::LAZY;
    root.with_property(vm, key!(vm, "length"), attributes).with_property(vm, key!(vm, "name"), attributes)
}

/// What a function written in Rust is called with.
pub struct Call<'a> {
    pub callee: Object,
    /// `undefined` under `new`.
    pub this: Value,
    pub new_target: Option<Object>,
    pub args: &'a [Value],
}

impl Call<'_> {
    /// An argument, or `undefined`.
    #[inline(always)]
    pub fn arg(&self, index: usize) -> Value {
        self.args.get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `index` on.
    pub fn rest(&self, index: usize) -> &[Value] {
        self.args.get(index..).unwrap_or_default()
    }

    /// The value given to [`Native::closure`].
    #[inline]
    pub fn captured(&self) -> Value {
        self.callee.field(2)
    }
}

pub type NativeFn = fn(&mut Vm, &Call<'_>) -> JsResult<Value>;
/// Does what an iterator's `next` method does with `this`, but gives the bare value, or nothing at the end.
pub type StepFn = fn(&mut Vm, Value) -> JsResult<Option<Value>>;

/// The definition of a function written in Rust.
#[derive(Clone, Copy)]
pub struct Native {
    /// `@@name` stands for a well-known symbol.
    pub name: &'static str,
    /// `get ` or `set ` for an accessor.
    pub prefix: &'static str,
    pub length: u8,
    pub call: NativeFn,
    pub is_constructor: bool,
    pub step: Option<StepFn>,
    /// Finds a way for optimized code to call one closure of this function with unboxed numbers.
    pub direct: Option<fn(Object) -> Option<crate::tiering::DirectCall>>,
}

static NATIVE_SHAPE: PerRealm = PerRealm::new(|vm| {
    let prototype = vm.intrinsic(vm.library.function_prototype);
    Native::shape(vm, prototype).into()
});

impl Native {
    pub const fn new(name: &'static str, length: u8, call: NativeFn) -> Native {
        Native { name, prefix: "", length, call, is_constructor: false, step: None, direct: None }
    }

    pub(crate) fn shape(vm: &Vm, prototype: Object) -> Shape {
        with_length_and_name(vm, Shape::root(vm, Kind::NativeFunction, Some(prototype), 2))
    }

    /// Makes a function object in the current realm. Calls can read `captured`, which may be any cell.
    #[inline]
    pub fn closure(&'static self, vm: &mut Vm, captured: impl Into<Value>) -> Object {
        let captured = captured.into();
        let shape = vm.per_realm_shape(&NATIVE_SHAPE);
        self.with_shape(vm, shape, captured)
    }

    pub(crate) fn with_shape(&'static self, vm: &Vm, shape: Shape, captured: Value) -> Object {
        let object = Object::from_shape(vm, shape);
        // SAFETY: the definition is outside the heap, and only `Object::native` reads it back.
        object.set_field(0, unsafe { Value::from_bits(std::ptr::from_ref(self) as u64) });
        object.set_field(1, vm.realm());
        object.set_field(2, captured);
        object
    }

    /// The `name` property.
    pub fn display_name(&self) -> String {
        match self.name.strip_prefix("@@") {
            Some(symbol) => format!("{}[Symbol.{symbol}]", self.prefix),
            None => format!("{}{}", self.prefix, self.name),
        }
    }
}

impl Object {
    /// The definition, if this is a function written in Rust.
    #[inline(always)]
    pub fn native(self) -> Option<&'static Native> {
        // SAFETY: a native function's first field is the address of its definition.
        (self.kind() == Kind::NativeFunction).then(|| unsafe { *self.word(Self::FIELDS_OFFSET).cast::<&Native>() })
    }

    /// For a method or accessor from an intrinsic's table, the intrinsic's name and its own, as in
    /// `("Array.prototype", "push")`.
    pub fn builtin_name(self) -> Option<(&'static str, &'static str)> {
        let name = self.native()?.name;
        Some((Intrinsic::from_marker(self.field(2))?.name, name))
    }

    pub fn is_constructor(mut self) -> bool {
        loop {
            match self.kind() {
                Kind::Function => return Function(self).code().flags.is_constructor(),
                Kind::CallableProxy => return self.field(2) == Value::TRUE,
                Kind::BoundFunction => self = self.bound_target(),
                _ => return self.native().is_some_and(|native| native.is_constructor),
            }
        }
    }

    pub(crate) fn bound_target(self) -> Object {
        self.field(0).as_object().expect("a bound function has a target")
    }

    /// <https://tc39.es/ecma262/#sec-getfunctionrealm>
    pub fn function_realm(mut self, vm: &mut Vm) -> JsResult<Realm> {
        loop {
            self = self.innermost_target(vm)?;
            match self.kind() {
                Kind::Function => return Ok(Function(self).code().realm),
                Kind::NativeFunction => return Ok(self.native_realm()),
                Kind::BoundFunction => self = self.bound_target(),
                _ => return Ok(vm.realm()),
            }
        }
    }

    pub(crate) fn native_realm(self) -> Realm {
        Realm(self.field(1).as_gc().expect("a native function has a realm"))
    }

    /// Makes the value of a function's `length`, `name` or `prototype`.
    pub(crate) fn make_function_property(self, vm: &mut Vm, key: PropertyKey) -> Value {
        let wants_length = key == key!(vm, "length");
        if let Some(native) = self.native() {
            return match wants_length {
                true => Value::int32(native.length.into()),
                false => JsString::from_str(vm, &native.display_name()).into(),
            };
        }
        let code = Function(self).code();
        if wants_length {
            code.info.length.into()
        } else if key == key!(vm, "name") {
            vm.intern((&code.info.name).into()).into()
        } else {
            vm.in_realm(code.realm, |vm| Function(self).make_prototype(vm)).into()
        }
    }
}
