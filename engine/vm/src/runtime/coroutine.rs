//! Resuming a generator, an async function or a module. The caller keeps track of whether it is running or finished.

pub use tierup_bytecode::coroutine::ResumeMode;
use tierup_bytecode::coroutine::{CALLEE, MODE, POINT, SUSPENSION, Suspension, VALUE};

use crate::{Function, JsResult, Scope, Value, Vm};

/// How a coroutine stopped, if not by throwing.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Yield(Value),
    /// An iterator result to pass on untouched, from `yield*` in a synchronous generator.
    Delegate(Value),
    Await(Value),
    Return(Value),
}

impl Vm {
    /// Runs a suspended coroutine until it stops. The first resumption must be `Next`.
    #[inline]
    pub fn resume(&mut self, coroutine: Value, mode: ResumeMode, value: Value) -> JsResult<Step> {
        let state = Scope::from_value(coroutine).expect("a coroutine is a scope cell");
        let (_, point) = Suspension::decode(state.get(SUSPENSION).as_int32().expect("the coroutine is suspended"));
        state.set(SUSPENSION, Value::UNDEFINED);
        state.set(POINT, Value::int32(point));
        state.set(MODE, Value::int32(mode as i32));
        state.set(VALUE, value);
        let function = Function(super::object(state.get(CALLEE)));
        let result = self.call_with_new_target(function, Value::UNDEFINED, &[], coroutine)?;
        Ok(match state.get(SUSPENSION).as_int32().map(|word| Suspension::decode(word).0) {
            Some(Suspension::Yield) => Step::Yield(result),
            Some(Suspension::Delegate) => Step::Delegate(result),
            Some(Suspension::Await) => Step::Await(result),
            None => Step::Return(result),
        })
    }
}
