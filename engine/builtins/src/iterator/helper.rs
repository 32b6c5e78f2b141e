//! Iterator helper objects: what the specification describes as generators, as state machines.

use std::cell::{Cell, RefCell};

use tierup_vm::{Call, Gc, Intrinsic, JsResult, Member, Object, Value, Vm, trace_fields};

use super::adapters::Adapter;
use super::concat::Concat;
use super::step_result;
use super::zip::Zip;

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "IteratorHelperPrototype",
    &[
        Member::next(|vm, call| step_result(vm, call, step), step),
        Member::method("return", 0, finish),
        Member::to_string_tag("Iterator Helper"),
    ],
)
.inherits(&super::PROTOTYPE);

pub(super) enum Machine {
    Adapter(Adapter),
    Concat(Concat),
    Zip(Zip),
}

impl tierup_vm::Trace for Machine {
    fn trace(&self, tracer: &mut tierup_vm::Tracer) {
        match self {
            Machine::Adapter(adapter) => adapter.trace(tracer),
            Machine::Concat(concat) => concat.trace(tracer),
            Machine::Zip(zip) => zip.trace(tracer),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Fresh,
    Suspended,
    Running,
    Done,
}

/// The machine is borrowed only while the phase is running or done.
struct Helper {
    phase: Cell<Phase>,
    machine: RefCell<Machine>,
}
trace_fields!(Helper { machine });

impl Machine {
    pub fn into_object(self, vm: &mut Vm) -> Value {
        let prototype = vm.intrinsic(&PROTOTYPE);
        Object::new_host(vm, Some(prototype), Helper { phase: Cell::new(Phase::Fresh), machine: RefCell::new(self) })
            .into()
    }
}

/// The helper, unless it is done.
#[inline]
fn resumable(vm: &mut Vm, this: Value) -> JsResult<Option<Gc<Helper>>> {
    vm.check_stack()?;
    match this.as_object().and_then(Object::host_data::<Helper>) {
        Some(helper) if helper.phase.get() == Phase::Running => Err(vm.type_error("Generator is already running")),
        Some(helper) => Ok((helper.phase.get() != Phase::Done).then_some(helper)),
        None => Err(vm.type_error(format!("{this} is not an iterator helper"))),
    }
}

fn step(vm: &mut Vm, this: Value) -> JsResult<Option<Value>> {
    let Some(helper) = resumable(vm, this)?.map(Gc::edit) else { return Ok(None) };
    helper.phase.set(Phase::Running);
    let result = match &mut *helper.machine.borrow_mut() {
        Machine::Adapter(adapter) => adapter.step(vm),
        Machine::Concat(concat) => concat.step(vm),
        Machine::Zip(zip) => zip.step(vm),
    };
    helper.phase.set(if matches!(result, Ok(Some(_))) { Phase::Suspended } else { Phase::Done });
    result
}

fn finish(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let Some(helper) = resumable(vm, call.this)? {
        helper.phase.set(if helper.phase.get() == Phase::Fresh { Phase::Done } else { Phase::Running });
        let result = match &*helper.machine.borrow() {
            Machine::Adapter(adapter) => adapter.close(vm),
            Machine::Concat(concat) => concat.close(vm),
            Machine::Zip(zip) => zip.close(vm, Ok(())),
        };
        helper.phase.set(Phase::Done);
        result?;
    }
    Ok(vm.iterator_result(Value::UNDEFINED, true))
}
