//! `Iterator.concat`.

use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Call, JsResult, List, Value, Vm, key, trace_fields};

use super::helper::Machine;

pub(super) struct Concat {
    /// Each iterable that is still to come and its method, the next one last.
    waiting: List,
    current: Option<IteratorRecord>,
}
trace_fields!(Concat { waiting, current });

impl Concat {
    pub fn step(&mut self, vm: &mut Vm) -> JsResult<Option<Value>> {
        loop {
            if let Some(item) = self.current.as_mut().map_or(Ok(None), |current| current.step(vm))? {
                return Ok(Some(item));
            }
            let Some((iterable, method)) = self.waiting.pop().zip(self.waiting.pop()) else { return Ok(None) };
            self.current = Some(IteratorRecord::from_method(vm, iterable, method)?);
        }
    }

    pub fn close(&self, vm: &mut Vm) -> JsResult<()> {
        self.current.map_or(Ok(()), |current| current.close(vm, Ok(())))
    }
}

pub(super) fn concat(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut waiting = List::new();
    for index in 0..call.args.len() {
        let iterable = Value::from(call.object_arg(vm, index)?);
        let method = iterable.get_method(vm, key!(vm, "@@iterator"))?;
        let method = method.ok_or_else(|| vm.type_error(format!("{iterable} is not iterable")))?;
        waiting.extend(vm, &[iterable, method]);
    }
    waiting.edit(<[Value]>::reverse);
    Ok(Machine::Concat(Concat { waiting, current: None }).into_object(vm))
}
