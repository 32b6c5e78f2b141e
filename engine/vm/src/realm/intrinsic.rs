//! Built-in objects as static tables, which a realm turns into objects on first touch.

use crate::{
    Accessor, Attributes, JsResult, JsString, Kind, Native, NativeFn, Object, Property, Realm, Shape, StaticSlot,
    StepFn, Value, Vm, key,
};

/// Marks a word as the address of an [`Intrinsic`]. No cell and no other value looks like that.
const MARKER: u64 = 1 << 48;

enum Base {
    Object(Kind),
    Function(Native),
}

/// A built-in object. Declare one as a `static`, and get the current realm's with [`Vm::intrinsic`].
pub struct Intrinsic {
    slot: StaticSlot,
    /// As the specification writes it, without the percent signs: `Array.prototype`.
    pub name: &'static str,
    base: Base,
    parent: Option<&'static Intrinsic>,
    members: &'static [Member],
    init: Option<fn(&mut Vm, Object)>,
}

impl Intrinsic {
    /// An ordinary object that inherits from `Object.prototype`.
    pub const fn object(name: &'static str, members: &'static [Member]) -> Intrinsic {
        Intrinsic { slot: StaticSlot::new(), name, base: Base::Object(Kind::Object), parent: None, members, init: None }
    }

    /// A function that is not a constructor, and that more than one place needs by identity.
    pub const fn function(name: &'static str, length: u8, call: NativeFn, members: &'static [Member]) -> Intrinsic {
        Intrinsic { base: Base::Function(Native::new(name, length, call)), ..Intrinsic::object(name, members) }
    }

    pub const fn constructor(name: &'static str, length: u8, call: NativeFn, members: &'static [Member]) -> Intrinsic {
        let native = Native { is_constructor: true, ..Native::new(name, length, call) };
        Intrinsic { base: Base::Function(native), ..Intrinsic::object(name, members) }
    }

    /// Sets the prototype.
    pub const fn inherits(self, parent: &'static Intrinsic) -> Intrinsic {
        Intrinsic { parent: Some(parent), ..self }
    }

    pub const fn of_kind(self, kind: Kind) -> Intrinsic {
        Intrinsic { base: Base::Object(kind), ..self }
    }

    /// Adds a last step, for internal fields and whatever else a table cannot say.
    pub const fn then(self, init: fn(&mut Vm, Object)) -> Intrinsic {
        Intrinsic { init: Some(init), ..self }
    }

    fn marker(&'static self) -> Value {
        // SAFETY: the collector ignores the word, and only `from_marker` reads it back.
        unsafe { Value::from_bits(MARKER | std::ptr::from_ref(self) as u64 | 2) }
    }

    pub(crate) fn from_marker(value: Value) -> Option<&'static Intrinsic> {
        // SAFETY: only `marker` makes such words.
        (value.bits() >> 48 == 1).then(|| unsafe { &*((value.bits() & !(MARKER | 2)) as *const Intrinsic) })
    }
}

enum MemberValue {
    Method(Native),
    Accessor(Option<Native>, Option<Native>),
    Intrinsic(&'static Intrinsic),
    Alias(&'static str),
    Number(f64),
    Text(&'static str),
    Computed(fn(&mut Vm) -> Value),
}

/// A property of a built-in object. In a name, `@@name` stands for a well-known symbol.
pub struct Member {
    name: &'static str,
    attributes: Attributes,
    value: MemberValue,
}

impl Member {
    const fn hidden(name: &'static str, value: MemberValue) -> Member {
        Member { name, attributes: Attributes::HIDDEN, value }
    }

    pub const fn method(name: &'static str, length: u8, call: NativeFn) -> Member {
        Member::hidden(name, MemberValue::Method(Native::new(name, length, call)))
    }

    /// An iterator's `next`, with the shortcut that loops take instead of calling it.
    pub const fn next(call: NativeFn, step: StepFn) -> Member {
        Member::hidden("next", MemberValue::Method(Native { step: Some(step), ..Native::new("next", 0, call) }))
    }

    pub const fn getter(name: &'static str, get: NativeFn) -> Member {
        let getter = Native { prefix: "get ", ..Native::new(name, 0, get) };
        Member::hidden(name, MemberValue::Accessor(Some(getter), None)).with(Attributes::CONFIGURABLE)
    }

    pub const fn accessor(name: &'static str, get: NativeFn, set: NativeFn) -> Member {
        let getter = Native { prefix: "get ", ..Native::new(name, 0, get) };
        let setter = Native { prefix: "set ", ..Native::new(name, 1, set) };
        Member::hidden(name, MemberValue::Accessor(Some(getter), Some(setter))).with(Attributes::CONFIGURABLE)
    }

    /// Another built-in object, which is made only when the property is read.
    pub const fn intrinsic(name: &'static str, intrinsic: &'static Intrinsic) -> Member {
        Member::hidden(name, MemberValue::Intrinsic(intrinsic))
    }

    /// A constructor's `prototype`.
    pub const fn prototype(prototype: &'static Intrinsic) -> Member {
        Member::intrinsic("prototype", prototype).with(Attributes::empty())
    }

    /// The same value as an earlier member.
    pub const fn alias(name: &'static str, earlier: &'static str) -> Member {
        Member::hidden(name, MemberValue::Alias(earlier))
    }

    /// A constant.
    pub const fn number(name: &'static str, number: f64) -> Member {
        Member::hidden(name, MemberValue::Number(number)).with(Attributes::empty())
    }

    pub const fn text(name: &'static str, text: &'static str) -> Member {
        Member::hidden(name, MemberValue::Text(text))
    }

    pub const fn to_string_tag(tag: &'static str) -> Member {
        Member::text("@@toStringTag", tag).with(Attributes::CONFIGURABLE)
    }

    pub const fn computed(name: &'static str, make: fn(&mut Vm) -> Value) -> Member {
        Member::hidden(name, MemberValue::Computed(make))
    }

    /// Replaces a method's `length`.
    pub const fn of_length(mut self, length: u8) -> Member {
        if let MemberValue::Method(native) = &mut self.value {
            native.length = length;
        }
        self
    }

    /// Replaces the attributes.
    pub const fn with(self, attributes: Attributes) -> Member {
        Member { attributes, ..self }
    }
}

impl Vm {
    /// The current realm's instance of a built-in object.
    #[inline]
    pub fn intrinsic(&mut self, intrinsic: &'static Intrinsic) -> Object {
        match self.realm().cached(&intrinsic.slot).and_then(Value::as_object) {
            Some(object) => object,
            None => self.instantiate(intrinsic),
        }
    }

    #[cold]
    fn instantiate(&mut self, intrinsic: &'static Intrinsic) -> Object {
        let is = |other| std::ptr::eq(intrinsic, other);
        let library = self.library;
        let parent = intrinsic.parent.or(match intrinsic.base {
            _ if is(library.object_prototype) => None,
            Base::Function(_) if !is(library.function_prototype) => Some(library.function_prototype),
            _ => Some(library.object_prototype),
        });
        let prototype = parent.map(|parent| self.intrinsic(parent));
        // Making the prototype may have needed this very object.
        if let Some(object) = self.realm().cached(&intrinsic.slot).and_then(Value::as_object) {
            return object;
        }
        let object = match (&intrinsic.base, prototype) {
            (Base::Function(native), Some(prototype)) => {
                native.with_shape(self, Native::shape(self, prototype), Value::UNDEFINED)
            }
            (&Base::Object(kind), _) if kind != Kind::Object => Object::with_prototype(self, kind, prototype, &[]),
            _ => Object::from_shape(self, Shape::root(self, Kind::Object, prototype, 0)),
        };
        if is(library.object_prototype) || is(library.array_prototype) {
            object.add_flags(crate::ObjectFlags::PRIMORDIAL);
        }
        self.realm().cache(&intrinsic.slot, object.into());
        self.install_as(object, intrinsic.members, intrinsic.marker());
        intrinsic.init.inspect(|init| init(self, object));
        object
    }

    /// Adds the members of a table to an object, such as the global one.
    pub fn install(&mut self, object: Object, members: &'static [Member]) {
        self.install_as(object, members, Value::UNDEFINED);
    }

    fn install_as(&mut self, object: Object, members: &'static [Member], owner: Value) {
        let realm = self.realm();
        object.watched_shape(self).0.edit().watchers.get_or_insert_default().realm = Some(realm);
        object.reserve_slot(self, object.shape().slot_count() + members.len());
        for member in members {
            let function = |vm: &mut Vm, native: &'static Option<Native>| {
                native.as_ref().map_or(Value::UNDEFINED, |native| native.closure(vm, owner).into())
            };
            let (value, extra): (Value, _) = match &member.value {
                MemberValue::Method(native) => (native.closure(self, owner).into(), Attributes::empty()),
                MemberValue::Accessor(getter, setter) => {
                    let (getter, setter) = (function(self, getter), function(self, setter));
                    (Accessor::new(self, getter, setter).into(), Attributes::ACCESSOR)
                }
                MemberValue::Intrinsic(intrinsic) => (intrinsic.marker(), Attributes::LAZY),
                MemberValue::Alias(earlier) => {
                    let earlier = object.named_property(self, self.key_for(earlier));
                    (earlier.expect("an alias follows what it names").value, Attributes::empty())
                }
                MemberValue::Number(number) => ((*number).into(), Attributes::empty()),
                MemberValue::Text(text) => (JsString::from_str(self, text).into(), Attributes::empty()),
                MemberValue::Computed(make) => (make(self), Attributes::empty()),
            };
            let key = self.key_for(member.name);
            match object.shape().find(key) {
                None => object.add_property(self, key, Property::new(value, member.attributes | extra)),
                Some(_) => {
                    let value = realm.resolve_member(self, value);
                    object.put(self, key, value, (member.attributes | extra) - Attributes::LAZY);
                }
            }
        }
    }

    /// <https://tc39.es/ecma262/#sec-getprototypefromconstructor>. With no `new_target`, it is the default.
    pub fn prototype_from_constructor(
        &mut self,
        new_target: Option<Object>,
        default: &'static Intrinsic,
    ) -> JsResult<Object> {
        let Some(constructor) = new_target else { return Ok(self.intrinsic(default)) };
        match constructor.get(self, key!(self, "prototype"))?.as_object() {
            Some(prototype) => Ok(prototype),
            None => {
                let realm = constructor.function_realm(self)?;
                Ok(self.in_realm(realm, |vm| vm.intrinsic(default)))
            }
        }
    }

    /// <https://tc39.es/ecma262/#sec-ordinarycreatefromconstructor>
    pub fn create_from_constructor(
        &mut self,
        new_target: Option<Object>,
        default: &'static Intrinsic,
        kind: Kind,
        fields: &[Value],
    ) -> JsResult<Object> {
        let prototype = self.prototype_from_constructor(new_target, default)?;
        Ok(Object::with_prototype(self, kind, Some(prototype), fields))
    }

    /// An instance of a built-in class, with the given internal fields.
    #[inline]
    pub fn create(&mut self, prototype: &'static Intrinsic, kind: Kind, fields: &[Value]) -> Object {
        let prototype = self.intrinsic(prototype);
        Object::with_prototype(self, kind, Some(prototype), fields)
    }
}

impl Realm {
    /// The value of a lazy slot that holds `waiting`.
    pub(crate) fn resolve_member(self, vm: &mut Vm, waiting: Value) -> Value {
        Intrinsic::from_marker(waiting)
            .map_or(waiting, |intrinsic| vm.in_realm(self, |vm| vm.intrinsic(intrinsic)).into())
    }
}
