//! `Function`.
//!
//! <https://tc39.es/ecma262/#sec-function-objects>

use tierup_bytecode::FunctionFlags;
use tierup_vm::{
    Accessor, Attributes, Call, Intrinsic, JsResult, JsString, Kind, Member, Object, PerRealm, Shape, Store, Value, Vm,
    key, ops,
};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Function", &CONSTRUCTOR)];

pub static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Function",
    1,
    |vm, call| construct_function(vm, call, "function", &PROTOTYPE),
    &[Member::prototype(&PROTOTYPE)],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::function(
    "Function.prototype",
    0,
    |_, _| Ok(Value::UNDEFINED),
    &[
        Member::text("name", "").with(Attributes::CONFIGURABLE),
        Member::computed("arguments", restricted).with(RESTRICTED),
        Member::computed("caller", restricted).with(RESTRICTED),
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("apply", 2, apply),
        Member::method("bind", 1, bind),
        Member::method("call", 1, |vm, call| vm.call(call.this, call.arg(0), call.rest(1))),
        Member::method("toString", 0, to_string),
        Member::method("@@hasInstance", 1, |vm, call| {
            Ok(ops::ordinary_has_instance(vm, call.this, call.arg(0))?.into())
        })
        .with(Attributes::empty()),
    ],
);

pub static THROW_TYPE_ERROR: Intrinsic =
    Intrinsic::function("", 0, throw_type_error, &[]).then(|vm, function| function.ordinary_restrict(vm, true));

const RESTRICTED: Attributes = Attributes::ACCESSOR.union(Attributes::CONFIGURABLE);

fn restricted(vm: &mut Vm) -> Value {
    let thrower = vm.intrinsic(&THROW_TYPE_ERROR).into();
    Accessor::new(vm, thrower, thrower).into()
}

/// Old code reads `caller` and `arguments` of sloppy functions, so for those they are `undefined` and do not throw.
fn throw_type_error(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let flags = call.this.as_function().map(|function| function.code().flags);
    if flags.is_some_and(|flags| flags.is_constructor() && !flags.contains(FunctionFlags::STRICT)) {
        return Ok(Value::UNDEFINED);
    }
    Err(vm.type_error(
        "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions or the arguments \
         objects for calls to them",
    ))
}

/// <https://tc39.es/ecma262/#sec-createdynamicfunction>
pub(crate) fn construct_function(
    vm: &mut Vm,
    call: &Call<'_>,
    keywords: &str,
    default: &'static Intrinsic,
) -> JsResult<Value> {
    let function = vm.create_dynamic_function(keywords, call.args)?;
    let prototype = vm.prototype_from_constructor(call.new_target, default)?;
    function.set_prototype_of(vm, Some(prototype))?;
    Ok(function.into())
}

fn apply(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    match call.arg(1) {
        list if list.is_nullish() => vm.call(call.this, call.arg(0), &[]),
        list => apply_list(vm, call.this, call.arg(0), list),
    }
}

/// Calls a function with the elements of an array-like as its arguments.
pub(crate) fn apply_list(vm: &mut Vm, function: Value, this: Value, list: Value) -> JsResult<Value> {
    function.require_callable(vm)?;
    // A function in JavaScript has copied its arguments before it can change the array.
    if function.as_function().is_some()
        && let Some(values) = list.as_object().and_then(crate::array::packed_values)
    {
        return vm.call(function, this, values);
    }

    let args = list.to_argument_list(vm)?;
    vm.call(function, this, &args)
}

fn bound_shape(vm: &Vm, prototype: Option<Object>) -> Shape {
    Shape::root(vm, Kind::BoundFunction, prototype, 2)
        .with_property(vm, key!(vm, "length"), Attributes::CONFIGURABLE)
        .with_property(vm, key!(vm, "name"), Attributes::CONFIGURABLE)
}

static BOUND_SHAPE: PerRealm = PerRealm::new(|vm| {
    let prototype = vm.intrinsic(&PROTOTYPE);
    bound_shape(vm, Some(prototype)).into()
});

fn bind(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let target = call.this.require_callable(vm)?.to_object(vm)?;
    let prototype = target.get_prototype_of(vm)?;
    let (length_key, name_key, leading) = (key!(vm, "length"), key!(vm, "name"), call.rest(1));
    let mut length = 0.0;
    if target.has_own_property(vm, length_key)?
        && let Some(declared) = target.get(vm, length_key)?.as_number()
    {
        length = (declared.trunc() - leading.len() as f64).max(0.0) + 0.0;
    }
    let mut name = key!(vm, "bound ").raw().to_js_string(vm)?;
    if let Some(target_name) = target.get(vm, name_key)?.as_string() {
        name = name.concat(vm, target_name)?;
    }
    let usual = vm.per_realm_shape(&BOUND_SHAPE);
    let shape = if usual.prototype == prototype { usual } else { bound_shape(vm, prototype) };
    let bound = Object::with_values(vm, shape, &[length.into(), name.into()]);
    bound.set_field(0, target);
    bound.set_field(1, call.arg(0));
    if !leading.is_empty() {
        bound.set_field(2, Store::with_values(vm, leading, 0));
    }
    Ok(bound.into())
}

fn to_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let Some(function) = call.this.as_function() {
        let info = &function.code().info;
        return Ok(JsString::new(vm, (&info.source.slice(info.span.clone())).into()).into());
    }
    let function = call.this.as_object().filter(|_| call.this.is_callable()).ok_or_else(|| call.wrong_receiver(vm))?;
    // The result must parse, so a name that could not be written there is left out.
    let is_spellable = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "@_$".contains(letter));
    let name = function.native().filter(|native| is_spellable(native.name)).map(|native| native.display_name());
    Ok(JsString::from_str(vm, &format!("function {}() {{ [native code] }}", name.unwrap_or_default())).into())
}
