//! The interpreter's state, and the ways in which a handler can end.
//!
//! A handler's last call becomes a jump only if nothing on its own stack has had its address taken. So handlers pass
//! only plain values to functions that are not inlined.

use tierup_bytecode::{Instruction, Jump, Register};
use tierup_heap::{CellPtr, STATE_OLD, remember_slot};

use super::{generic, select, transfers};
use crate::{Frame, JsResult, Op, Value, Vm};

/// Gives the result of the frame that returns to native code, or [`CONTINUE`].
pub(crate) type Handler = unsafe fn(*mut Vm, *mut Frame, *mut Op) -> Value;

pub(crate) const OBSERVED: Handler = observed;

/// Asks [`run`] to go on from the top frame's site.
// SAFETY: it is no cell, and never leaves this module's loop.
const CONTINUE: Value = unsafe { Value::from_bits(0x1A) };

/// Runs the top frame from its site, or unwinds from there, until a frame that returns to native code does.
///
/// # Safety
/// The top frame is on the VM stack.
#[inline(always)]
pub(super) unsafe fn run(vm: &mut Vm, is_throwing: bool) -> Value {
    // SAFETY: the caller's promise.
    unsafe {
        if is_throwing && transfers::unwind(vm).is_null() {
            return Value::EXCEPTION;
        }
        loop {
            let (frame, pc) = (vm.frame, (*vm.frame).site);
            match ((*pc).handler)(vm, frame, pc) {
                CONTINUE => {}
                result => return result,
            }
        }
    }
}

/// The top frame and one of its instructions.
///
/// Its methods rely on what the generator and the linker guarantee: registers are inside the frame and written before
/// they are read, jumps stay inside the function, and each instruction has its kind of cache.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub vm: *mut Vm,
    pub frame: *mut Frame,
    pub pc: *mut Op,
}

/// Defines handlers: each names its cursor, and gives the pattern of the instructions that it is selected for.
macro_rules! handlers {
    ($($(#[$doc:meta])* fn $name:ident $(<$(const $parameter:ident: $type:ty),*>)? ($at:ident, $pattern:pat) $body:block)*) => {$(
        $(#[$doc])*
        #[inline(never)]
        #[allow(irrefutable_let_patterns, unused_parens)]
        pub(in crate::interpreter) unsafe fn $name $(<$(const $parameter: $type),*>)? (
            vm: *mut $crate::Vm,
            frame: *mut $crate::Frame,
            pc: *mut $crate::Op,
        ) -> $crate::Value {
            // SAFETY: `select` gives this handler only to instructions that match the pattern. See also `Cursor`.
            unsafe {
                let $at = $crate::interpreter::cursor::Cursor { vm, frame, pc };
                let ($pattern) = (*pc).instruction else { std::hint::unreachable_unchecked() };
                $body
            }
        }
    )*};
}
pub(super) use handlers;

#[allow(unsafe_op_in_unsafe_fn, reason = "every method has the one contract that is given on the type")]
impl Cursor {
    #[inline(always)]
    pub unsafe fn vm<'a>(self) -> &'a mut Vm {
        &mut *self.vm
    }

    #[inline(always)]
    pub unsafe fn get(self, register: Register) -> Value {
        *Frame::registers(self.frame).add(register.index())
    }

    #[inline(always)]
    pub unsafe fn set(self, register: Register, value: Value) {
        *Frame::registers(self.frame).add(register.index()) = value;
    }

    #[inline(always)]
    pub unsafe fn cache<'a, T>(self) -> &'a mut T {
        Op::cache(self.pc)
    }

    /// Says where the frame is, before anything that can throw or call.
    #[inline(always)]
    pub unsafe fn save(self) {
        (*self.frame).site = self.pc;
    }

    /// Goes on by way of the loop in [`run`], which also drops whatever calls did not become jumps.
    #[inline(always)]
    pub unsafe fn pause(self) -> Value {
        self.save();
        CONTINUE
    }

    #[inline(always)]
    pub unsafe fn go(self, pc: *mut Op) -> Value {
        if cfg!(threaded_dispatch) { ((*pc).handler)(self.vm, self.frame, pc) } else { Cursor { pc, ..self }.pause() }
    }

    #[inline(always)]
    pub unsafe fn next(self) -> Value {
        self.go(self.pc.add(1))
    }

    #[inline(always)]
    pub unsafe fn write(self, dst: Register, value: Value) -> Value {
        self.set(dst, value);
        self.next()
    }

    /// Jumps, and if the jump is `BACK` to a loop's header, does that header's work on the way.
    #[inline(always)]
    pub unsafe fn jump<const BACK: bool>(self, target: Jump) -> Value {
        let target = Cursor { pc: self.pc.offset(target.0 as isize), ..self };
        if BACK { target.turn() } else { self.go(target.pc) }
    }

    #[inline(always)]
    pub unsafe fn branch<const BACK: bool>(self, is_taken: bool, target: Jump) -> Value {
        if is_taken {
            // Keeps this a branch, with a dispatch on each side: after a conditional move, the next instruction could
            // not start until the test was done.
            std::arch::asm!("", options(nomem, nostack, preserves_flags));
            return self.jump::<BACK>(target);
        }
        self.next()
    }

    /// Counts one turn of the loop that this instruction heads.
    #[inline(always)]
    pub unsafe fn turn(self) -> Value {
        (*self.pc).site -= 1;
        if (*self.pc).site == 0 { self.to(poll) } else { self.next() }
    }

    /// Hands this instruction to another handler.
    #[inline(always)]
    pub unsafe fn to(self, handler: Handler) -> Value {
        handler(self.vm, self.frame, self.pc)
    }

    #[inline(always)]
    pub unsafe fn miss(self) -> Value {
        std::hint::cold_path();
        self.to(learn)
    }

    /// Writes a result, or unwinds from the site that was saved.
    #[inline(always)]
    pub unsafe fn finish(self, dst: Register, result: JsResult<Value>) -> Value {
        match result {
            Ok(value) => self.write(dst, value),
            Err(_) => self.to(throw),
        }
    }

    /// Stores a value in a word of `cell`, and goes on.
    #[inline(always)]
    pub unsafe fn store(self, cell: CellPtr, slot: *mut Value, value: Value) -> Value {
        slot.write(value);
        self.barrier(cell, slot, value.is_cell())
    }

    #[inline(always)]
    pub unsafe fn barrier(self, cell: CellPtr, slot: *mut Value, is_reference: bool) -> Value {
        #[cold]
        #[inline(never)]
        unsafe fn remember(vm: *mut Vm, frame: *mut Frame, pc: *mut Op, cell: CellPtr, slot: *mut Value) -> Value {
            remember_slot(cell, slot as usize);
            Cursor { vm, frame, pc }.next()
        }
        let is_old = || *cell.as_ptr::<u8>().add(tierup_heap::Header::STATE_OFFSET) == STATE_OLD;
        if is_reference && is_old() { remember(self.vm, self.frame, self.pc, cell, slot) } else { self.next() }
    }

    /// Returns from the frame.
    #[inline(always)]
    pub unsafe fn leave(self, result: Value) -> Value {
        let (frame, base) = ((*self.frame).caller, (*self.frame).base);
        self.vm().frame = frame;
        if base & Frame::RETURNS_TO_NATIVE != 0 {
            self.vm().stack_top = (base - Frame::RETURNS_TO_NATIVE) as _;
            return result;
        }
        self.vm().stack_top = base as _;
        // Every instruction that pushes a frame has its `dst` in the same place.
        let pc = (*frame).site;
        Cursor { frame, pc, ..self }.write(*pc.cast::<Register>().add(1), result)
    }

    /// Goes on after [`generic::execute`].
    #[inline(always)]
    unsafe fn follow(self, outcome: u32) -> Value {
        match outcome {
            generic::NEXT => self.next(),
            generic::JUMP => self.jump::<false>(target_of(&*self.pc)),
            _ => self.to(throw),
        }
    }
}

/// Finding a branch's target takes the address of a copy of it, which must not be on a handler's stack.
#[inline(never)]
fn target_of(branch: &Op) -> Jump {
    branch.instruction.jump().expect("only a branch jumps")
}

/// # Safety
/// The value is a cell, and not empty, as no operand of a property access, a call or an operator is.
#[inline(always)]
pub(super) unsafe fn cell(value: Value) -> CellPtr {
    // SAFETY: the caller's promise.
    unsafe { CellPtr::from_address(value.bits() as usize) }
}

handlers! {
    /// Runs an instruction in full, then picks the handler for what is now known of it.
    fn learn(at, _) {
        let outcome = generic::execute(at.vm(), at.frame, at.pc);
        select::update(&mut *at.pc);
        at.follow(outcome)
    }

    /// Shows an instruction to the observer. Calls still must not recurse, and `Switch` has no generic form.
    #[cold]
    fn observed(at, _) {
        if (*at.pc).call_cache().is_none() && !matches!((*at.pc).instruction, Instruction::Switch { .. }) {
            return at.to(general);
        }
        at.save();
        at.vm().show_observer(at.frame, at.pc);
        at.to(select::first_handler(&(*at.pc).instruction))
    }

    /// Runs an instruction in full, for good.
    fn general(at, _) {
        at.follow(generic::execute(at.vm(), at.frame, at.pc))
    }

    #[cold]
    fn throw(at, _) {
        if transfers::unwind(at.vm()).is_null() { Value::EXCEPTION } else { CONTINUE }
    }

    #[cold]
    fn poll(at, Instruction::Loop {}) {
        at.save();
        match transfers::poll_loop(at.vm(), at.frame, at.pc) {
            Err(_) => at.to(throw),
            Ok(Value::EMPTY) => Cursor { pc: at.pc.add(1), ..at }.pause(),
            // Compiled code has finished the frame.
            Ok(Value::EXCEPTION) if transfers::pop(at.vm()) => Value::EXCEPTION,
            Ok(Value::EXCEPTION) => at.to(throw),
            Ok(result) => at.leave(result),
        }
    }
}
