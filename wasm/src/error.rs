//! Everything that can go wrong, from decoding a module to running it.

use std::fmt;

use crate::Object;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The bytes are not a valid module.
    #[error("invalid module at offset {offset:#x}: {message}")]
    Invalid { offset: u64, message: String },
    /// The text format did not parse. The message has the line and column.
    #[error("{0}")]
    Text(String),
    /// An import is missing or has the wrong type.
    #[error("{0}")]
    Link(String),
    /// The embedder passed a value of the wrong type, or a name that does not exist.
    #[error("{0}")]
    Usage(String),
    /// A memory or table cannot be as large as was asked.
    #[error("{0}")]
    Limit(String),
    #[error("{0}")]
    Trap(Trap),
    #[error("uncaught WebAssembly exception")]
    Exception(Object),
    /// The program called WASI's `proc_exit`.
    #[error("the program exited with status {0}")]
    Exit(i32),
    /// A host function failed. WebAssembly code cannot catch this.
    #[error("{0}")]
    Host(Box<dyn std::error::Error>),
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Error::Invalid { offset: error.offset(), message: error.message().to_owned() }
    }
}

impl From<TrapKind> for Error {
    fn from(kind: TrapKind) -> Self {
        Error::Trap(Trap { kind, frames: Vec::new(), omitted_frames: 0 })
    }
}

macro_rules! trap_kinds {
    ($($name:ident $message:literal,)*) => {
        /// Why a program trapped. The messages are those of the specification's tests.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
        #[repr(u8)]
        pub enum TrapKind {
            $(#[error($message)] $name,)*
        }

        impl TrapKind {
            pub(crate) const ALL: &[TrapKind] = &[$(TrapKind::$name),*];
        }
    };
}

trap_kinds! {
    Unreachable "unreachable executed",
    MemoryOutOfBounds "out of bounds memory access",
    TableOutOfBounds "out of bounds table access",
    ArrayOutOfBounds "out of bounds array access",
    DivideByZero "integer divide by zero",
    IntegerOverflow "integer overflow",
    InvalidConversion "invalid conversion to integer",
    UndefinedElement "undefined element",
    UninitializedElement "uninitialized element",
    SignatureMismatch "indirect call type mismatch",
    StackExhausted "call stack exhausted",
    NullReference "null reference",
    NullFunction "null function reference",
    NullStruct "null structure reference",
    NullArray "null array reference",
    NullI31 "null i31 reference",
    NullException "null exception reference",
    CastFailure "cast failure",
    UnalignedAtomic "unaligned atomic",
    UnsharedWait "expected shared memory",
    Deadlock "waiting for ever with no other thread",
    OutOfMemory "out of memory",
    Interrupted "interrupted",
}

/// A function that was running when a program trapped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function_index: u32,
    /// From the name section or an export, or else `func[INDEX]`.
    pub function_name: String,
    pub module_name: String,
    /// Of the instruction, from the start of the module.
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    pub kind: TrapKind,
    /// Innermost first.
    pub frames: Vec<Frame>,
    pub omitted_frames: usize,
}

impl Trap {
    const MAX_FRAMES: usize = 32;

    pub(crate) fn push_frame(&mut self, frame: impl FnOnce() -> Option<Frame>) {
        if self.frames.len() < Self::MAX_FRAMES {
            self.frames.extend(frame());
        } else {
            self.omitted_frames += 1;
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Frame { function_index, function_name, module_name, offset } = self;
        write!(f, "{} ({module_name}:wasm-function[{function_index}]:{offset:#x})", function_name.escape_debug())
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "trap: {}", self.kind)?;
        self.frames.iter().try_for_each(|frame| write!(f, "\n    at {frame}"))?;
        if self.omitted_frames > 0 {
            write!(f, "\n    ... and {} more", self.omitted_frames)?;
        }
        Ok(())
    }
}
