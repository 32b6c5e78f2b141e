//! The native stack: where it is, and how to get the registers onto it.

use std::ops::Range;

/// The addresses of the calling thread's stack.
pub fn native_stack() -> Range<usize> {
    thread_local! {
        static BOUNDS: Range<usize> = bounds();
    }
    BOUNDS.with(Range::clone)
}

fn bounds() -> Range<usize> {
    let (mut start, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only after `pthread_getattr_np` has filled them in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        assert_eq!(
            libc::pthread_getattr_np(libc::pthread_self(), &mut attributes),
            0,
            "the thread has no stack bounds"
        );
        libc::pthread_attr_getstack(&attributes, &mut start, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
    }
    start as usize..start as usize + size
}

/// Every word of the calling thread's stack, and so every return address, in ascending order.
pub fn native_stack_words() -> Vec<usize> {
    let mut words = Vec::new();
    // SAFETY: the range is the stack. The read is volatile since some of its words were never written.
    let read = |address| unsafe { (address as *const usize).read_volatile() };
    with_registers_on_stack(|bottom| words.extend((bottom..native_stack().end).step_by(8).map(read)));
    words.sort_unstable();
    words
}

/// Calls `scan` with the lowest address of a stack that holds every register that a caller may still need.
#[inline(never)]
pub(crate) fn with_registers_on_stack(scan: impl FnOnce(usize)) {
    let mut registers = [0_usize; 20];
    // SAFETY: the code only stores the callee-saved registers into the array.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "mov [rax], rbx; mov [rax + 8], rbp; mov [rax + 16], r12",
            "mov [rax + 24], r13; mov [rax + 32], r14; mov [rax + 40], r15",
            in("rax") registers.as_mut_ptr(),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "stp x19, x20, [x0]; stp x21, x22, [x0, #16]; stp x23, x24, [x0, #32]",
            "stp x25, x26, [x0, #48]; stp x27, x28, [x0, #64]; str x29, [x0, #80]",
            // The compiler may move values through these too.
            "stp d8, d9, [x0, #88]; stp d10, d11, [x0, #104]; stp d12, d13, [x0, #120]; stp d14, d15, [x0, #136]",
            in("x0") registers.as_mut_ptr(),
        );
    }
    scan(registers.as_ptr() as usize);
    std::hint::black_box(&registers);
}
