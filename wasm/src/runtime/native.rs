//! Running compiled code: the way in, the helpers it calls, and the unwinding of its frames.
//!
//! Every entry goes through a trampoline that catches everything, so unwinding never passes a Rust frame that is in
//! use. A trap is a signal, whose handler only sends the thread on to [`on_fault`].

use std::ffi::{c_int, c_void};
use std::sync::{Arc, OnceLock};

use tierup_backend::machine::{self, Registers};
use tierup_backend::{CodeMetadata, Handler, helper_table, lookup};

use super::activation::{Activation, Runs};
use super::{Caller, Function, MemoryData, Operation, Outcome, Owned, Store, Vm};
use crate::compiler::trap_kind;
use crate::lower::ir::{InlinedPosition, LoopId, Position};
use crate::module::ModuleInfo;
use crate::{Error, Object};

/// Attached to each compiled function, and to no trampoline.
pub(crate) struct Origin {
    pub module: Arc<ModuleInfo>,
    /// For a trap in the prologue.
    pub start: Position,
    pub inlined: Vec<InlinedPosition>,
    pub links: crate::cache::Links,
}

impl Origin {
    /// The offsets of the instruction at `pc` and of the calls it was inlined through, innermost first.
    pub fn offsets(&self, code: &CodeMetadata, pc: usize) -> impl Iterator<Item = u32> {
        code.source_location(pc).map_or(self.start, Position).offsets(&self.inlined)
    }
}

fn running() -> Owned<Store> {
    Activation::innermost().store
}

/// What [`Helpers::call_from_native`] returns, other than a function to go on with.
pub(crate) const RETURNED: u64 = 0;
pub(crate) const FAILED: u64 = 1;

helper_table! {
    pub(crate) struct Helpers;

    fn free_slots() -> *mut u64 {
        running().stack_top.get()
    }

    fn call_from_native(function: Owned<Function>, slots: *mut u64, frame_pointer: usize) -> u64 {
        let activation = Activation::innermost();
        activation.note(0, frame_pointer);
        // SAFETY: the trampoline put the arguments at `free_slots`.
        let outcome = unsafe { activation.store.invoke(function, slots, Caller::Native) };
        activation.note(0, 0);
        match outcome {
            Outcome::Returned => RETURNED,
            Outcome::Failed => FAILED,
            Outcome::TailCall(function) => function.to_bits(),
        }
    }

    fn spread_trampoline(function: Owned<Function>) -> *const u8 {
        function.signature().trampolines.spread()
    }

    /// Leaves the result in the first argument's place, and says whether the operation trapped.
    fn run_operation(vm: Vm, operation: *const (), arguments: *mut u64, count: usize) -> bool {
        // SAFETY: the compiler passes an operation and its arguments, with room for at least one.
        unsafe {
            let operation = std::mem::transmute::<*const (), Operation>(operation);
            match operation(vm, std::slice::from_raw_parts(arguments, count)) {
                Ok(result) => arguments.write(result),
                Err(trap) => {
                    vm.store.fail(trap);
                    return true;
                }
            }
        }
        false
    }

    /// This and the next say whether they are out of bounds.
    fn memory_copy(memory: Owned<MemoryData>, to: u32, from: u32, count: u32) -> bool {
        memory.copy(to.into(), &memory, from.into(), count.into()).is_err()
    }

    fn memory_fill(memory: Owned<MemoryData>, start: u32, value: u32, count: u32) -> bool {
        memory.fill(start.into(), value as u8, count.into()).is_err()
    }

    /// Says whether the function now has better code.
    fn budget_spent(function: Owned<Function>) -> bool {
        let before = function.tier.get();
        running().route(function);
        function.tier.get() != before
    }

    fn direct_call_failed() {
        running().has_failed.set(true);
    }

    /// Gives better code that can take over at this loop, or null.
    fn loop_budget_spent(function: Owned<Function>, id: u32, is_outermost: bool) -> *const u8 {
        running().look_at_compiled_loop(function, LoopId(id), is_outermost).unwrap_or_default()
    }

    /// Leaves a compiled frame with an exception.
    fn throw(exception: u64, frame_pointer: usize) {
        let store = running();
        // SAFETY: validation makes this an exception.
        store.fail(Error::Exception(unsafe { Object::from_bits(&store, exception) }));
        unwind(frame_pointer)
    }

    /// Leaves a compiled frame with the pending error.
    fn unwind(frame_pointer: usize) {
        // SAFETY: the caller passes its own frame, and this function has nothing to drop.
        unsafe {
            let (return_address, frame_pointer) = machine::caller_of(frame_pointer);
            machine::jump(find_landing(return_address, frame_pointer))
        }
    }
}

impl Store {
    pub(super) unsafe fn call_native(&self, function: Owned<Function>, slots: *mut u64) -> Outcome {
        // SAFETY: the caller passes a compiled function and its arguments.
        unsafe { self.enter(function.signature().trampolines.spread(), function, slots) }
    }

    /// Runs code that takes `function` and `slots`, and leaves the function's results in the slots.
    ///
    /// # Safety
    /// The code is the signature's spreading trampoline, or an entry into one of the function's loops, and the slots
    /// hold what it reads.
    pub(crate) unsafe fn enter(&self, code: *const u8, function: Owned<Function>, slots: *mut u64) -> Outcome {
        type Enter = extern "C" fn(*const u8, Owned<Function>, *mut u64) -> bool;
        // SAFETY: that is the trampoline's signature.
        let enter = unsafe { std::mem::transmute::<*const u8, Enter>(function.signature().trampolines.enter()) };
        let has_returned = self.activate(Runs::Compiled, None, || enter(code, function, slots));
        if has_returned { Outcome::Returned } else { Outcome::Failed }
    }
}

/// Finds what catches the pending error, adding the frames on the way to a trap's backtrace.
unsafe fn find_landing(mut return_address: usize, mut frame_pointer: usize) -> Registers {
    let store = running();
    let mut error = store.pending.borrow_mut();
    loop {
        let code = lookup(return_address - 1).expect("only compiled frames lie below an entry");
        let origin = code.payload::<Origin>();
        if let Some(site) = code.call_site(return_address)
            && let [Handler::Default { offset }] = *site.handlers
            && (origin.is_none() || matches!(*error, Some(Error::Exception(_))))
        {
            let stack_pointer = frame_pointer - site.frame_offset.expect("frames have a fixed size") as usize;
            return Registers { pc: code.start + offset as usize, stack_pointer, frame_pointer };
        }
        if let (Some(origin), Some(Error::Trap(trap))) = (origin, &mut *error) {
            let offsets = origin.offsets(&code, return_address - 1);
            offsets.for_each(|offset| trap.push_frame(|| origin.module.frame_at(offset)));
        }
        // SAFETY: the frame is compiled code's.
        (return_address, frame_pointer) = unsafe { machine::caller_of(frame_pointer) };
    }
}

unsafe extern "C" fn on_fault(pc: usize, frame_pointer: usize) -> ! {
    // Code that has no kind of its own marks an operation that has already said why it failed.
    if let Some(kind) = lookup(pc).and_then(|code| code.trap(pc)).and_then(trap_kind) {
        running().fail(kind);
    }
    // SAFETY: these are the registers of a compiled frame, and this function has nothing left to drop.
    unsafe { machine::jump(find_landing(pc + 1, frame_pointer)) }
}

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

static EARLIER_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

/// Must precede the first run of compiled code.
pub(crate) fn install_signal_handlers() {
    // SAFETY: all zeros is a valid action, and the handler has the form that `SA_SIGINFO` asks for.
    let install = |signal| unsafe {
        let (mut action, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    };
    EARLIER_ACTIONS.get_or_init(|| SIGNALS.map(install));
}

unsafe extern "C" fn on_signal(signal: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the interrupted thread's context.
    let registers = unsafe { &mut *context.cast::<libc::ucontext_t>() };
    let pc = machine::registers(registers).pc;
    let is_trap = || lookup(pc).is_some_and(|code| code.payload::<Origin>().is_some() && code.trap(pc).is_some());
    // SAFETY: the chain lasts as long as its thread.
    if !unsafe { &*Activation::chain() }.get().is_null() && is_trap() {
        return machine::redirect(registers, on_fault);
    }
    let earlier = EARLIER_ACTIONS.wait()[SIGNALS.iter().position(|&known| known == signal).unwrap_or(0)];
    // SAFETY: the earlier handler is called in the form that its flags declare. With none, the earlier action is put
    // back, and takes the signal when this handler returns.
    unsafe {
        if [libc::SIG_DFL, libc::SIG_IGN].contains(&earlier.sa_sigaction) {
            libc::sigaction(signal, &earlier, std::ptr::null_mut());
            libc::raise(signal);
        } else if earlier.sa_flags & libc::SA_SIGINFO != 0 {
            type Action = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
            std::mem::transmute::<usize, Action>(earlier.sa_sigaction)(signal, information, context);
        } else {
            std::mem::transmute::<usize, extern "C" fn(c_int)>(earlier.sa_sigaction)(signal);
        }
    }
}
