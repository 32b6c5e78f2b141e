//! The one word that running code polls, for stack overflow and for every kind of interrupt.
//!
//! The word holds the lowest allowed stack address, or `usize::MAX` while an interrupt is pending. So the single test
//! `stack pointer < word` fails in both cases, and the slow path finds out which it was.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// A reason to stop at the next poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Interrupt {
    /// End the program; scripts cannot catch this.
    Terminate = 1,
    /// A JavaScript compile has finished.
    JsCodeReady = 2,
}

#[derive(Debug, Default)]
pub struct Limit {
    word: AtomicUsize,
    stack_limit: AtomicUsize,
    pending: AtomicU32,
}

impl Limit {
    /// The polled word. It stays at one address for as long as its [`Backend`](crate::Backend) lives.
    #[inline]
    pub fn word(&self) -> &AtomicUsize {
        &self.word
    }

    /// The pending interrupts, one bit each, for code that uses no stack and serves only one of them.
    #[inline]
    pub fn pending_flags(&self) -> &AtomicU32 {
        &self.pending
    }

    /// The poll: true if the stack is exhausted or an interrupt is pending.
    #[inline]
    pub fn is_reached(&self, stack_pointer: usize) -> bool {
        stack_pointer < self.word.load(Relaxed)
    }

    #[inline]
    pub fn stack_limit(&self) -> usize {
        self.stack_limit.load(Relaxed)
    }

    /// Only the thread that runs the program may call this.
    pub fn set_stack_limit(&self, lowest_address: usize) {
        self.stack_limit.store(lowest_address, Relaxed);
        self.refresh();
    }

    /// May be called from any thread, and from a signal handler.
    pub fn raise(&self, interrupt: Interrupt) {
        self.pending.fetch_or(interrupt as u32, SeqCst);
        self.word.store(usize::MAX, SeqCst);
    }

    #[inline]
    pub fn is_pending(&self, interrupt: Interrupt) -> bool {
        self.pending.load(Relaxed) & interrupt as u32 != 0
    }

    /// Clears an interrupt and says whether it was pending. Only the thread that runs the program may call this.
    pub fn take(&self, interrupt: Interrupt) -> bool {
        let was_pending = self.pending.fetch_and(!(interrupt as u32), SeqCst) & interrupt as u32 != 0;
        self.refresh();
        was_pending
    }

    /// Lets polls pass again while leaving the flags set, for code that cannot serve what is pending and would
    /// otherwise take its slow path at every poll. A pending termination is never muted. [`Limit::refresh`] undoes it.
    pub fn mute(&self) {
        self.rearm(Interrupt::Terminate as u32);
    }

    /// Makes the word agree with the flags.
    pub fn refresh(&self) {
        self.rearm(u32::MAX);
    }

    fn rearm(&self, mask: u32) {
        // Store first and test second, so that a concurrent `raise` is never lost.
        self.word.store(self.stack_limit(), SeqCst);
        if self.pending.load(SeqCst) & mask != 0 {
            self.word.store(usize::MAX, SeqCst);
        }
    }
}
