//! ECMAScript regular expressions, over Latin-1 and UTF-16 subjects.
//!
//! [`Regex::new`] only checks a pattern. Its first search compiles it to a program for a backtracking interpreter, and
//! a [`Matcher`] has hot programs compiled to native code through the backend.

mod ast;
mod char_set;
mod compile;
mod flags;
mod interpreter;
mod matcher;
mod native;
mod parse;
mod peek;
mod program;
mod scan;
mod subject;
mod unicode;

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::{fmt, panic, thread};

pub use ast::GroupName;
pub use flags::Flags;
pub use matcher::{Captures, MatchError, Matcher};
pub use subject::Unit;

use matcher::{Executable, Heat};
use parse::{Purpose, outline, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: &'static str,
    /// In code units from the start of the pattern; 0 for an error in the flags.
    pub offset: usize,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message)
    }
}

impl std::error::Error for SyntaxError {}

/// The early errors of a regular expression literal.
pub fn check_syntax(pattern: &[u16], flags: &[u16]) -> Result<(), SyntaxError> {
    let flags = Flags::parse(flags)?;
    with_enough_stack(pattern, flags, || parse(pattern, flags, Purpose::Check).map(drop))
}

/// Runs passes that recurse over a pattern. The caller may be close to the end of its stack, so those over a deeply
/// nested one get a stack of their own.
fn with_enough_stack<T: Send>(source: &[u16], flags: Flags, passes: impl Fn() -> T + Sync) -> T {
    const SHALLOW: u32 = 24;
    const STACK_BYTES: usize = 8 << 20;
    if outline(source, flags).depth <= SHALLOW {
        return passes();
    }
    thread::scope(|scope| match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &passes) {
        Ok(worker) => worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)),
        Err(_) => passes(),
    })
}

pub struct Regex {
    source: Box<[u16]>,
    flags: Flags,
    group_count: usize,
    size: usize,
    names: Vec<GroupName>,
    executable: OnceCell<Arc<Executable>>,
    /// For Latin-1 subjects, then UTF-16.
    heat: [Cell<Heat>; 2],
}

impl Regex {
    pub const MAX_SIZE: usize = 1 << 24;

    pub fn new(source: &[u16], flags: Flags) -> Result<Regex, SyntaxError> {
        with_enough_stack(source, flags, || {
            let pattern = parse(source, flags, Purpose::Check)?;
            Ok(Regex {
                source: source.into(),
                flags,
                group_count: pattern.group_count as usize,
                size: pattern.size,
                names: pattern.names,
                executable: OnceCell::new(),
                heat: Default::default(),
            })
        })
    }

    /// The length of the source, plus an allowance for each Unicode property. Compiling takes time and memory in step.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// Includes group 0, the whole match.
    #[inline]
    pub fn group_count(&self) -> usize {
        self.group_count
    }

    /// In order of first appearance.
    #[inline]
    pub fn names(&self) -> &[GroupName] {
        &self.names
    }

    /// Whether searches of subjects made of `U` run as native code.
    pub fn is_native<U: Unit>(&self) -> bool {
        self.executable.get().is_some_and(|executable| executable.native[usize::from(U::WIDE)].get().is_some())
    }

    #[inline]
    fn executable(&self) -> &Arc<Executable> {
        self.executable.get_or_init(|| {
            let (source, flags) = (&*self.source, self.flags);
            let program = with_enough_stack(source, flags, || {
                compile::compile(&parse(source, flags, Purpose::Compile).expect("the pattern was checked"), flags)
            });
            Arc::new(Executable { program, native: Default::default() })
        })
    }
}
