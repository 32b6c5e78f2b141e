//! Generator objects.
//!
//! <https://tc39.es/ecma262/#sec-generator-objects>

use tierup_vm::runtime::{ResumeMode, Step};
use tierup_vm::{Attributes, Call, Intrinsic, JsResult, Kind, Member, Value, Vm, key};

use super::{COROUTINE, State};

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "GeneratorPrototype",
    &[
        Member::intrinsic("constructor", &super::FUNCTION_PROTOTYPE).with(Attributes::CONFIGURABLE),
        Member::next(|vm, call| method(vm, call, ResumeMode::Next), step).of_length(1),
        Member::method("return", 1, |vm, call| method(vm, call, ResumeMode::Return)),
        Member::method("throw", 1, |vm, call| method(vm, call, ResumeMode::Throw)),
        Member::to_string_tag("Generator"),
    ],
)
.inherits(&crate::iterator::PROTOTYPE);

/// <https://tc39.es/ecma262/#sec-generatorresume> and <https://tc39.es/ecma262/#sec-generatorresumeabrupt>
#[inline(always)]
fn resume(vm: &mut Vm, this: Value, mode: ResumeMode, value: Value) -> JsResult<Step> {
    let Some(generator) = this.as_kind(Kind::Generator) else {
        return Err(vm.type_error(format!("{this} is not a generator")));
    };
    let step = match (State::of(generator), mode) {
        (State::Suspended, _) | (State::NotStarted, ResumeMode::Next) => {
            State::Running.enter(generator);
            vm.resume(generator.field(COROUTINE), mode, value)
        }
        (State::Running, _) => return Err(vm.type_error("Generator is already running")),
        (_, ResumeMode::Next) => Ok(Step::Return(Value::UNDEFINED)),
        (_, ResumeMode::Return) => Ok(Step::Return(value)),
        (_, ResumeMode::Throw) => Err(vm.throw(value)),
    };
    if matches!(step, Err(_) | Ok(Step::Return(_))) { State::Done } else { State::Suspended }.enter(generator);
    step
}

#[inline]
fn method(vm: &mut Vm, call: &Call<'_>, mode: ResumeMode) -> JsResult<Value> {
    Ok(match resume(vm, call.this, mode, call.arg(0))? {
        Step::Yield(value) | Step::Await(value) => vm.iterator_result(value, false),
        Step::Return(value) => vm.iterator_result(value, true),
        Step::Delegate(result) => result,
    })
}

fn step(vm: &mut Vm, this: Value) -> JsResult<Option<Value>> {
    match resume(vm, this, ResumeMode::Next, Value::UNDEFINED)? {
        Step::Yield(value) | Step::Await(value) => Ok(Some(value)),
        Step::Return(_) => Ok(None),
        Step::Delegate(result) => {
            let is_done = tierup_vm::ops::get_property(vm, result, key!(vm, "done"))?.to_boolean();
            (!is_done).then(|| tierup_vm::ops::get_property(vm, result, key!(vm, "value"))).transpose()
        }
    }
}
