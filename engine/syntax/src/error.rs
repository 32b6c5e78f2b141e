//! Why source text was refused.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A `SyntaxError`.
    Syntax,
    /// The text is too large or too deeply nested: a `RangeError`.
    Limit,
    /// The program is being ended.
    Interrupted,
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
