//! Why source text was refused, and the guard that refuses it before the native stack runs out.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A `SyntaxError`.
    Syntax,
    /// The text is too large or too deeply nested: a `RangeError`.
    Limit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// A byte offset in the source text.
    pub position: u32,
}

impl Error {
    pub fn syntax(position: u32, message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Syntax, message: message.into(), position }
    }

    pub fn limit(position: u32, message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Limit, message: message.into(), position }
    }

    pub fn too_deep(position: u32) -> Error {
        Error::limit(position, "Maximum call stack size exceeded")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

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
