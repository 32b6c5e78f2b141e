//! The contract between the VM and the compilers, which are crates above it.
//!
//! # Calls
//!
//! Every JavaScript function is called through its code's [`Entry`], a C function of the callee, `this`, the
//! argument count and the first three arguments, which are `undefined` when missing. Argument `i` from 3 on is at
//! `stack_top + Frame::ARGUMENTS_OFFSET + 8 * i`, where a frame pushed at `stack_top` has that parameter; the
//! collector does not look there, so the callee takes them before it allocates. The result is a value or
//! `Value::EXCEPTION`, and `Vm::frame` and `Vm::stack_top` are as they were. Any other callee goes through
//! [`crate::ops::call_any`]. A caller passes `new.target` in `Vm::new_target`, and only to code that has
//! `uses_new_target`.
//!
//! Compiled code polls the backend's limit word on entry and in loops, and calls `Vm::serve_limit` when it trips.
//!
//! # Getting hot
//!
//! Each call takes 1 from `Code::budget`, and each [`LOOP_BATCH`] turns of a loop take that many. When it is negative
//! the VM asks [`Compilers`], which refills it.

mod abi;
mod stack;

use std::rc::Rc;

use tierup_bytecode::BytecodeOffset;
use tierup_heap::Tracer;

use crate::{Code, Frame, Function, Value, Vm};

/// `(callee, this, count, a0, a1, a2)`
pub type Entry = unsafe extern "C" fn(Value, Value, usize, Value, Value, Value) -> Value;

/// Machine code that stands for a function written in another language.
#[derive(Clone, Copy)]
pub struct DirectCall {
    /// Takes `target`, then the arguments as int32s or doubles, and gives one of those or nothing.
    pub code: &'static tierup_backend::Helper,
    pub target: usize,
    /// If this is true after the call, `throw` must be called next.
    pub has_failed: *const bool,
    pub throw: fn(&mut Vm) -> crate::JsResult<()>,
}

/// The arguments that travel in machine registers.
pub const REGISTER_ARGUMENTS: usize = 3;
/// The interpreter looks up from a loop once in this many turns.
pub const LOOP_BATCH: u32 = 32;
/// The budget when there is nothing to tier up to. Running out of it is what makes recursion poll for interrupts.
pub const IDLE_BUDGET: i32 = 10_000;

/// The compiled tiers, as the VM sees them. No method may run the program, except where it says so.
pub trait Compilers {
    /// The budget for code that has just been linked.
    fn initial_budget(&self, vm: &Vm, code: &Code) -> i32;

    /// The budget ran out on a call, which goes on through `Code::entry` afterwards.
    fn function_is_hot(&self, vm: &mut Vm, function: Function);

    /// The interpreter is at the `Loop` at `offset` of `frame`, and the budget has run out or the function has compiled
    /// code. This may finish the frame in compiled code, and then gives its result or `Value::EXCEPTION`. It leaves
    /// the frame on the stack either way. Baseline code calls this too, with its own entry as `running`.
    fn loop_is_hot(
        &self,
        vm: &mut Vm,
        frame: *mut Frame,
        offset: BytecodeOffset,
        running: Option<Entry>,
    ) -> Option<Value>;

    /// Serves `Interrupt::JsCodeReady`.
    fn install_finished(&self, vm: &mut Vm);

    /// Visits what unfinished compiles refer to.
    fn trace(&self, tracer: &mut Tracer);
}

impl Vm {
    pub fn set_compilers(&mut self, compilers: Rc<dyn Compilers>) {
        self.compilers = Some(compilers);
    }

    pub fn compilers(&self) -> Option<Rc<dyn Compilers>> {
        self.compilers.clone()
    }
}
