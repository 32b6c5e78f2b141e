//! Why a call into the engine failed, in a form that outlives the engine and reads well.

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytesize::ByteSize;
use tierup_bytecode::Source;
use tierup_vm::{ErrorKind, StackTrace, Throw, Value, Vm};

use crate::host::{self, Host};
use crate::interrupt::Stop;

/// Why a call into the engine failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program threw, or has a syntax error.
    #[error("{0}")]
    Uncaught(Box<Exception>),
    #[error("the program ran past its time limit of {} (--timeout)", humantime::format_duration(*.0))]
    Timeout(Duration),
    #[error("the program's live data passed the heap limit of {} (--max-heap)", ByteSize(*limit as u64))]
    OutOfMemory { limit: usize },
    #[error("the program was interrupted")]
    Interrupted,
    /// The program called `quit` or `process.exit`.
    #[error("the program exited with status {0}")]
    Exit(i32),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    #[error(
        "{}: the byte at offset {offset} is not valid {encoding}; name the file's encoding with --encoding",
        path.display()
    )]
    Encoding { path: PathBuf, encoding: &'static str, offset: usize },
    /// A value does not fit the Rust type that was asked for, or the other way round.
    #[error("cannot convert the value: {0}")]
    Conversion(#[from] serde_json::Error),
    /// For a Rust function to return. Scripts see an `Error` with this message.
    #[error("{0}")]
    Message(String),
    #[error("cannot start the engine: {0}")]
    Start(std::io::Error),
}

/// What a program threw.
#[derive(Debug)]
pub struct Exception {
    /// The thrown value as `console.log` shows it, with a stack.
    pub text: String,
    /// Where the error was made, or where the syntax is wrong.
    pub location: Option<Location>,
    id: ExceptionId,
}

/// Tells an [`Exception`] from every other, those of other engines included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ExceptionId(u64);

impl Exception {
    /// What was thrown, if this is the engine's latest exception.
    pub(crate) fn value(&self, vm: &Vm) -> Option<Value> {
        let host = Host::of(vm);
        (host.last_exception_id == Some(self.id)).then_some(host.last_exception)
    }
}

/// A place in a source file. Lines and columns start at 1.
#[derive(Clone, Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The source line, clipped if it is long, and under it a caret.
    pub excerpt: String,
}

impl Error {
    /// Takes the pending exception or termination. The engine can run again once no script is left on its stack.
    pub(crate) fn take(vm: &mut Vm, throw: Throw) -> Error {
        match vm.catch(throw) {
            Ok(exception) => Error::uncaught(vm, exception),
            Err(_) => Error::termination(vm),
        }
    }

    fn uncaught(vm: &mut Vm, exception: Value) -> Error {
        let location = locate(vm, exception);
        let frames = vm.frames_of_throw(exception).into_iter();
        let stack: String = frames.map(|frame| format!("\n    at {}", frame.describe(false))).collect();
        let text = match host::inspect::inspect_uncaught(vm, exception).map_err(|throw| vm.catch(throw)) {
            Ok(text) => text,
            Err(Ok(_)) => exception.to_string(),
            Err(Err(_)) => return Error::termination(vm),
        };
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (mut host, id) = (Host::of(vm).edit(), ExceptionId(NEXT_ID.fetch_add(1, Ordering::Relaxed)));
        (host.last_exception, host.last_exception_id) = (exception, Some(id));
        Error::Uncaught(Box::new(Exception { text: text + &stack, location, id }))
    }

    /// Throws this in the program. The latest exception is thrown as the very value that it was.
    pub(crate) fn rethrow(self, vm: &mut Vm) -> Throw {
        match self {
            _ if vm.is_terminating() => vm.terminate(),
            Error::Exit(status) => host::exit(vm, status),
            Error::Uncaught(exception) if let Some(value) = exception.value(vm) => vm.throw(value),
            Error::Conversion(_) => vm.type_error(self.to_string()),
            other => vm.throw_error(ErrorKind::Error, &other.to_string()),
        }
    }

    fn termination(vm: &mut Vm) -> Error {
        let interrupter = Host::of(vm).interrupter();
        let error = match interrupter.deliver() {
            Some(Stop::Exit(status)) => Error::Exit(status),
            Some(Stop::Timeout(limit)) => Error::Timeout(limit),
            _ if vm.is_out_of_memory() => Error::OutOfMemory { limit: vm.backend.settings().gc_max_bytes },
            _ => Error::Interrupted,
        };
        // A promise job or WebAssembly code calls the embedder's functions with no frame of a script below them.
        if vm.frames().next().is_none() && Host::of(vm).open_callbacks == 0 {
            interrupter.reset();
            vm.resume_after_termination();
        }
        let panic = Host::of(vm).edit().panic.take();
        panic.map_or(error, |panic| std::panic::resume_unwind(panic))
    }
}

fn locate(vm: &mut Vm, exception: Value) -> Option<Location> {
    let error = exception.as_object();
    let (source, offset) = error.and_then(|error| host::script::error_place(vm, error)).or_else(|| {
        let made_at = error.and_then(StackTrace::of).into_iter().flat_map(StackTrace::frames).map(|(frame, _)| frame);
        let mut frames = made_at.chain(vm.frames_of_throw(exception));
        let frame = frames.find(|frame| !frame.code.info.source.name.starts_with(host::INTERNAL_PREFIX))?;
        Some((frame.code.info.source.clone(), frame.position()))
    })?;
    Some(Location::new(&source, offset))
}

impl Location {
    /// The most UTF-16 units of a line that are shown on either side of the column.
    const CONTEXT: usize = 80;

    pub(crate) fn new(source: &Source, offset: u32) -> Location {
        let (line, column) = source.line_column(offset);
        let (text, leading) = (source.line(line), column as usize - 1);
        let start = leading.saturating_sub(Self::CONTEXT);
        let mut units = text.units().skip(start);
        let mut take = |count| {
            let text = String::from_utf16_lossy(&units.by_ref().take(count).collect::<Vec<_>>());
            text.replace(|character: char| character.is_control() && character != '\t', "\u{FFFD}")
        };
        let before = format!("{}{}", if start > 0 { "…" } else { "" }, take(leading - start));
        let after = take(Self::CONTEXT);
        let clipped = if take(1).is_empty() { "" } else { "…" };
        let indent = before.replace(|character| character != '\t', " ");
        let excerpt = format!("{before}{after}{clipped}\n{indent}^");
        Location { file: source.name.to_string(), line, column, excerpt }
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file, line, column, excerpt }) = &self.location {
            writeln!(f, "{file}:{line}:{column}\n{excerpt}")?;
        }
        write!(f, "Uncaught {}", self.text)
    }
}
