//! All that depends on the processor: reading and changing a signal's registers, and jumping to a handler.

use std::arch::asm;

/// Where a thread is, or where unwinding ends.
#[derive(Clone, Copy)]
pub struct Registers {
    pub pc: usize,
    pub stack_pointer: usize,
    pub frame_pointer: usize,
}

/// Takes the faulting instruction's address and frame pointer.
pub type FaultHandler = unsafe extern "C" fn(usize, usize) -> !;

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}

/// The return address and frame pointer of a compiled frame's caller.
///
/// # Safety
/// `frame_pointer` is that of a live frame of compiled code.
pub unsafe fn caller_of(frame_pointer: usize) -> (usize, usize) {
    // SAFETY: on both processors a frame pointer points at the caller's, which the return address follows.
    let [frame_pointer, return_address] = unsafe { *(frame_pointer as *const [usize; 2]) };
    (return_address, frame_pointer)
}

/// # Safety
/// The place is a handler in a live frame, and no Rust frame below that one has anything to drop.
pub unsafe fn jump(Registers { pc, stack_pointer, frame_pointer }: Registers) -> ! {
    // SAFETY: a `try_call` expects nothing of any other register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov rsp, rsi", "mov rbp, rdx", "jmp rdi",
            in("rdi") pc, in("rsi") stack_pointer, in("rdx") frame_pointer, options(noreturn));
        #[cfg(target_arch = "aarch64")]
        asm!("mov sp, x1", "mov x29, x2", "br x0",
            in("x0") pc, in("x1") stack_pointer, in("x2") frame_pointer, options(noreturn));
    }
}

#[cfg(target_arch = "x86_64")]
pub fn registers(context: &libc::ucontext_t) -> Registers {
    let [pc, stack_pointer, frame_pointer] =
        [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP].map(|name| context.uc_mcontext.gregs[name as usize] as usize);
    Registers { pc, stack_pointer, frame_pointer }
}

/// Makes the thread call `handler` when the signal returns.
#[cfg(target_arch = "x86_64")]
pub fn redirect(context: &mut libc::ucontext_t, handler: FaultHandler) {
    let registers = &mut context.uc_mcontext.gregs;
    registers[libc::REG_RDI as usize] = registers[libc::REG_RIP as usize];
    registers[libc::REG_RSI as usize] = registers[libc::REG_RBP as usize];
    // Aligned as it would be after a call.
    registers[libc::REG_RSP as usize] = (registers[libc::REG_RSP as usize] & !15) - 8;
    registers[libc::REG_RIP as usize] = handler as usize as i64;
}

#[cfg(target_arch = "aarch64")]
pub fn registers(context: &libc::ucontext_t) -> Registers {
    let libc::mcontext_t { pc, sp, regs, .. } = context.uc_mcontext;
    Registers { pc: pc as usize, stack_pointer: sp as usize, frame_pointer: regs[29] as usize }
}

/// Makes the thread call `handler` when the signal returns.
#[cfg(target_arch = "aarch64")]
pub fn redirect(context: &mut libc::ucontext_t, handler: FaultHandler) {
    let registers = &mut context.uc_mcontext;
    registers.regs[0] = registers.pc;
    registers.regs[1] = registers.regs[29];
    registers.pc = handler as usize as u64;
}
