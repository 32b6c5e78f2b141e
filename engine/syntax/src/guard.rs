//! What stops a walk over source text before the native stack runs out, or when the program is being ended.

use crate::error::{Error, ErrorKind};

/// The bytes of source between two looks for an interrupt.
const POLL_DISTANCE: u32 = 1 << 16;

/// The lowest address that recursion may take the native stack to. A few kilobytes below it must still be usable.
#[derive(Clone, Copy, Debug)]
pub struct StackLimit(pub usize);

impl StackLimit {
    /// A limit `bytes` below the caller's frame.
    pub fn below_here(bytes: usize) -> StackLimit {
        StackLimit(stack_position().saturating_sub(bytes))
    }

    #[inline]
    pub fn is_reached(self) -> bool {
        stack_position() < self.0
    }
}

#[inline]
fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(&marker).addr()
}

#[derive(Clone, Copy)]
pub struct Guard<'a> {
    stack_limit: StackLimit,
    is_interrupted: &'a dyn Fn() -> bool,
    next_poll: u32,
}

impl<'a> Guard<'a> {
    pub fn new(options: crate::Options<'a>) -> Guard<'a> {
        Guard { stack_limit: options.stack_limit, is_interrupted: options.is_interrupted, next_poll: POLL_DISTANCE }
    }

    /// Whether a walk that has come to `position` must call [`Guard::check`] before it goes on.
    #[inline]
    pub fn is_due(&self, position: u32) -> bool {
        self.stack_limit.is_reached() || position >= self.next_poll
    }

    #[cold]
    pub fn check(&mut self, position: u32) -> Result<(), Error> {
        if position < self.next_poll || self.stack_limit.is_reached() {
            return Err(Error::too_deep(position));
        }
        self.next_poll = position + POLL_DISTANCE;
        match (self.is_interrupted)() {
            true => Err(Error { kind: ErrorKind::Interrupted, message: "Interrupted".to_owned(), position }),
            false => Ok(()),
        }
    }
}
