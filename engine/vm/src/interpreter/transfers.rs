//! The ways out of straight-line interpretation that are too rare or too long for a handler: calls that need
//! more than a frame, polling in loops, and exceptions.

use tierup_bytecode::BytecodeOffset;

use super::frames::{prepare, push_frame};
use crate::tiering::{IDLE_BUDGET, LOOP_BATCH};
use crate::{Frame, Function, Op, Value, Vm};

/// Calls a function whose arguments are in place. Gives the empty value if it has only pushed a frame to interpret.
/// An empty `new_target` makes it a plain call.
#[inline(never)]
pub(super) unsafe fn call_slowly(
    vm: &mut Vm,
    function: Function,
    this: Value,
    count: usize,
    new_target: Value,
) -> Value {
    // SAFETY: the arguments are in place.
    unsafe {
        let code = function.code();
        if !code.is_compiled() {
            code.budget.set(code.budget.get() - 1);
            if prepare(vm, function, count).is_err() {
                return Value::EXCEPTION;
            }
        }
        if code.uses_new_target.get() && !new_target.is_empty() {
            vm.new_target = new_target;
        }
        if code.is_compiled() {
            let arg = |index| if index < count { *vm.outgoing().add(index) } else { Value::UNDEFINED };
            return code.entry()(function.into(), this, count, arg(0), arg(1), arg(2));
        }
        if push_frame(vm, function, this, count, 0).is_null() { Value::EXCEPTION } else { Value::EMPTY }
    }
}

/// Polls and counts a batch of a loop's turns. Gives the frame's result if compiled code has finished it, and else
/// the empty value.
#[inline(never)]
pub(super) unsafe fn poll_loop(vm: &mut Vm, frame: *mut Frame, op: *mut Op) -> crate::JsResult<Value> {
    // SAFETY: `op` is a loop of the top frame.
    let code = unsafe {
        (*op).site = LOOP_BATCH;
        Frame::function(frame).code()
    };
    vm.check_stack()?;
    code.budget.set(code.budget.get() - LOOP_BATCH as i32);
    if code.budget.get() >= 0 && !code.is_compiled() {
        return Ok(Value::EMPTY);
    }
    let Some(compilers) = vm.compilers() else {
        code.budget.set(IDLE_BUDGET);
        return Ok(Value::EMPTY);
    };
    Ok(compilers.loop_is_hot(vm, frame, code.offset_of(op), None).unwrap_or(Value::EMPTY))
}

/// Pops the top frame, and says whether it returns to native code.
pub(super) unsafe fn pop(vm: &mut Vm) -> bool {
    // SAFETY: the top frame is on the VM stack.
    let Frame { caller, base, .. } = unsafe { vm.frame.read() };
    (vm.frame, vm.stack_top) = (caller, (base & !Frame::RETURNS_TO_NATIVE) as _);
    base & Frame::RETURNS_TO_NATIVE != 0
}

/// Pops frames up to one that catches the pending exception, and puts that frame at its handler. Gives null if a
/// frame that returns to native code was popped first.
#[cold]
pub(super) unsafe fn unwind(vm: &mut Vm) -> *mut Frame {
    // SAFETY: every frame up to the one that returns to native code is on the VM stack, with its site up to date.
    unsafe {
        loop {
            if catch(vm, vm.frame).is_some() {
                return vm.frame;
            }
            if pop(vm) {
                return std::ptr::null_mut();
            }
        }
    }
}

/// If a frame catches the pending exception at its site, hands it over and puts the frame at the handler.
///
/// # Safety
/// `frame` is on the VM stack, with its site up to date.
pub unsafe fn catch(vm: &mut Vm, frame: *mut Frame) -> Option<BytecodeOffset> {
    // SAFETY: the caller's promise; the handler's register is in the frame.
    unsafe {
        let code = Frame::function(frame).code();
        let handler =
            code.linked().bytecode.handler_at(code.offset_of((*frame).site)).filter(|_| !vm.is_terminating)?;
        *Frame::registers(frame).add(handler.exception.index()) = std::mem::take(&mut vm.exception);
        (*frame).site = code.linked().op_address(handler.target);
        Some(handler.target)
    }
}
