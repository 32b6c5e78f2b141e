//! The ways into the interpreter: by a call, or in the middle of a function after a deoptimization.

use tierup_bytecode::{BytecodeOffset, Register, Role};

use super::cursor::run;
use crate::tiering::{IDLE_BUDGET, REGISTER_ARGUMENTS};
use crate::{Code, Frame, Function, JsResult, Value, Vm};

/// The `Entry` of a function that has no compiled code.
///
/// # Safety
/// The call follows the convention in `tiering`.
pub unsafe extern "C" fn enter(callee: Value, this: Value, count: usize, a0: Value, a1: Value, a2: Value) -> Value {
    // SAFETY: the callee is a function, and the stack has slack for these words.
    unsafe {
        let function = std::mem::transmute::<Value, Function>(callee);
        let vm = Vm::of(function.0.cell());
        vm.outgoing().cast::<[Value; REGISTER_ARGUMENTS]>().write([a0, a1, a2]);
        let code = function.code();
        code.budget.set(code.budget.get() - 1);
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        if !code.is_plain.get() || code.budget.get() < 0 || vm.limit().is_reached(marker.as_ptr() as usize) {
            match prepare(vm, function, count) {
                Err(_) => return Value::EXCEPTION,
                Ok(()) if code.is_compiled() => return code.entry()(callee, this, count, a0, a1, a2),
                Ok(()) => {}
            }
        }
        match push_frame(vm, function, this, count, Frame::RETURNS_TO_NATIVE) {
            frame if frame.is_null() => Value::EXCEPTION,
            _ => run(vm, false),
        }
    }
}

/// Does what a call needs besides a frame: linking, polling and tiering up. The `count` arguments are in place.
#[inline(never)]
pub(super) fn prepare(vm: &mut Vm, function: Function, count: usize) -> JsResult<()> {
    let (code, top) = (function.code(), vm.stack_top);
    vm.stack_top = vm.outgoing().wrapping_add(count.max(REGISTER_ARGUMENTS));
    let mut result = vm.check_stack().and_then(|()| Code::ensure_linked(vm, code));
    if result.is_ok() && vm.stack_top.wrapping_byte_add(code.frame_size()) > vm.stack_end {
        result = Err(vm.stack_overflow());
    }
    if result.is_ok() && code.budget.get() < 0 {
        match vm.compilers() {
            Some(compilers) => compilers.function_is_hot(vm, function),
            None => code.budget.set(IDLE_BUDGET),
        }
    }
    if result.is_ok() && !code.is_compiled() {
        code.note_interpreted(vm);
    }
    vm.stack_top = top;
    result
}

/// Pushes a frame at the start of a linked function, with `flags` in its base. Gives null if that threw.
///
/// # Safety
/// The `count` arguments are all in place above the stack's top.
#[inline(always)]
pub unsafe extern "C" fn push_frame(
    vm: &mut Vm,
    function: Function,
    this: Value,
    count: usize,
    flags: usize,
) -> *mut Frame {
    let (code, base, args) = (function.code(), vm.stack_top, vm.outgoing());
    let keeps_arguments = !code.is_plain.get() && code.linked().bytecode.uses_arguments;
    let frame = if keeps_arguments { args.wrapping_add(count) } else { base }.cast::<Frame>();
    let top = frame.wrapping_byte_add(code.frame_size()).cast();
    if top > vm.stack_end {
        let _ = vm.stack_overflow();
        return std::ptr::null_mut();
    }
    // SAFETY: the frame fits, as just checked.
    unsafe {
        frame.write(Frame { caller: vm.frame, site: code.ops.get(), base: base as usize | flags });
        let registers = Frame::registers(frame);
        registers.cast::<[Value; 2]>().write([function.into(), this]);
        for index in if keeps_arguments { 0 } else { count }..code.parameter_count.get().into() {
            let value = if index < count { *args.add(index) } else { Value::UNDEFINED };
            registers.add(Register::FIRST_PARAMETER.index() + index).write_volatile(value);
        }
    }
    (vm.frame, vm.stack_top) = (frame, top);
    frame
}

/// A frame for [`resume`] to rebuild.
pub struct ResumeFrame<'a> {
    pub function: Function,
    /// The call's arguments, if the function may still ask for them.
    pub arguments: &'a [Value],
    /// The live registers.
    pub registers: &'a [(Register, Value)],
    /// For the innermost frame, the instruction to run next. For any other, the instruction that is waiting for the
    /// next frame's result, which goes to the first register that it writes, if any.
    pub offset: BytecodeOffset,
}

/// Rebuilds frames, outermost first, on top of `Vm::frame`, and interprets them to their end. With `is_throwing`, the
/// innermost frame's instruction has thrown the pending exception. Nothing allocates before the values are in place.
pub fn resume(vm: &mut Vm, frames: &[ResumeFrame<'_>], mut is_throwing: bool) -> Value {
    let outer = (vm.frame, vm.stack_top);
    for resumed in frames {
        let (function, count) = (resumed.function, resumed.arguments.len());
        // SAFETY: the arguments are put in place first, and each register is in the frame.
        unsafe {
            let pushed = vm
                .write_outgoing(resumed.arguments, 0)
                .map(|()| push_frame(vm, function, Value::UNDEFINED, count, Frame::RETURNS_TO_NATIVE));
            let Some(frame) = pushed.ok().filter(|frame| !frame.is_null()) else {
                (vm.frame, vm.stack_top) = outer;
                return Value::EXCEPTION;
            };
            resumed
                .registers
                .iter()
                .for_each(|&(register, value)| Frame::registers(frame).add(register.index()).write(value));
            (*frame).site = function.code().linked().op_address(resumed.offset);
        }
    }
    loop {
        // SAFETY: the top frame is one of those that were just built, at an instruction of its function.
        unsafe {
            Frame::function(vm.frame).code().note_interpreted(vm);
            let result = run(vm, is_throwing);
            if vm.frame == outer.0 {
                return result;
            }
            is_throwing = result == Value::EXCEPTION;
            if !is_throwing {
                let (registers, mut result) = (Frame::registers(vm.frame), Some(result));
                (*(*vm.frame).site).instruction.for_each_register(|register, role| {
                    if let Some(result) = result.take_if(|_| role == Role::Write) {
                        registers.add(register.index()).write(result);
                    }
                });
                (*vm.frame).site = (*vm.frame).site.add(1);
            }
        }
    }
}
