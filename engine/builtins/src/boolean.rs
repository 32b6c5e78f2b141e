//! `Boolean`.
//!
//! <https://tc39.es/ecma262/#sec-boolean-objects>

use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, Value, Vm};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Boolean", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor("Boolean", 1, construct, &[Member::prototype(&PROTOTYPE)]);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Boolean.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("toString", 0, |vm, call| Ok(this_boolean(vm, call)?.to_js_string(vm)?.into())),
        Member::method("valueOf", 0, this_boolean),
    ],
)
.of_kind(Kind::BooleanObject)
.then(|_, prototype| prototype.set_field(0, false));

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let value = call.arg(0).to_boolean().into();
    if call.new_target.is_none() {
        return Ok(value);
    }
    Ok(vm.create_from_constructor(call.new_target, &PROTOTYPE, Kind::BooleanObject, &[value])?.into())
}

fn this_boolean(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let value = call.this.as_kind(Kind::BooleanObject).map_or(call.this, |wrapper| wrapper.field(0));
    value.as_bool().map(Value::from).ok_or_else(|| vm.type_error(format!("{value} is not a Boolean")))
}
