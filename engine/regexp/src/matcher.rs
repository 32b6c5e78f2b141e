//! Searches a subject with a pattern, in the best tier it has reached, and owns the memory that matching needs.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use tierup_backend::{
    Backend, CompileQueue, Effort, Finished, FunctionLabel, Interrupt, Job, Language, Limit, Target, Tier,
};

use crate::ast::UNBOUNDED;
use crate::native::{self, NativeCode, Tables};
use crate::program::{Frame, Program, UNSET};
use crate::subject::{Unit, splits_pair};
use crate::{Flags, Regex, interpreter};

/// 192 MiB of frames.
const MAX_FRAMES: usize = 1 << 24;

/// A stack that grew past this is freed after the search.
const KEPT_FRAMES: usize = 1 << 18;

/// Larger programs stay in the interpreter.
const MAX_NATIVE_OPS: usize = 4000;

/// What starting the interpreter counts for, in units searched.
const ATTEMPT_HEAT: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchError {
    StackFull,
    /// [`Interrupt::Terminate`] is pending. It is left so, for the caller to serve.
    Terminated,
}

impl fmt::Display for MatchError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            MatchError::StackFull => "Regular expression needs more than 192 MiB to backtrack on this subject",
            MatchError::Terminated => "Regular expression was interrupted",
        })
    }
}

impl std::error::Error for MatchError {}

/// The part of a pattern that compiler threads share.
pub(crate) struct Executable {
    pub program: Program,
    /// For Latin-1 subjects, then UTF-16.
    pub native: [OnceLock<NativeCode>; 2],
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Heat {
    units: usize,
    submitted: bool,
}

#[derive(Default)]
pub(crate) struct Memory {
    pub slots: Vec<u32>,
    pub stack: Vec<Frame>,
    /// How often the interpreter has backtracked since this was last read.
    pub backtracks: usize,
}

impl Memory {
    #[cold]
    pub fn grow(stack: &mut Vec<Frame>) -> Result<(), MatchError> {
        if stack.capacity() >= MAX_FRAMES {
            return Err(MatchError::StackFull);
        }
        let wanted = (4 * stack.capacity()).max(256);
        stack.try_reserve_exact(wanted - stack.len()).map_err(|_| MatchError::StackFull)
    }
}

#[inline(always)]
pub(crate) fn poll(limit: &Limit) -> Result<(), MatchError> {
    if limit.is_pending(Interrupt::Terminate) { Err(MatchError::Terminated) } else { Ok(()) }
}

/// Where each group matched: a start and an end for each, from group 0.
#[derive(Clone, Copy, Debug)]
pub struct Captures<'a>(pub &'a [u32]);

impl Captures<'_> {
    #[inline]
    pub fn whole(self) -> Range<usize> {
        self.0[0] as usize..self.0[1] as usize
    }

    /// `None` if the group took no part in the match, or does not exist.
    #[inline]
    pub fn group(self, index: usize) -> Option<Range<usize>> {
        let edges = self.0.get(2 * index..2 * index + 2)?;
        (edges[0] != UNSET).then(|| edges[0] as usize..edges[1] as usize)
    }

    /// Includes group 0.
    #[inline]
    pub fn group_count(self) -> usize {
        self.0.len() / 2
    }
}

/// One for each engine.
pub struct Matcher {
    backend: Backend,
    memory: Memory,
    /// The slots of the last search that succeeded, which change places with those in `memory`.
    last: Vec<u32>,
    last_group_count: usize,
    queue: CompileQueue<(Arc<Executable>, bool), Tables>,
    threshold: usize,
}

impl Matcher {
    pub fn new(backend: &Backend) -> Matcher {
        let settings = backend.settings();
        let threshold = match settings.max_tier {
            Tier::Interpreter => usize::MAX,
            _ if settings.eager => 0,
            _ => settings.regexp_compile_threshold as usize,
        };
        Matcher {
            backend: backend.clone(),
            memory: Memory::default(),
            last: vec![0, 0],
            last_group_count: 1,
            queue: CompileQueue::new(backend, None),
            threshold,
        }
    }

    /// Finds the first match that starts at or after `start`, or exactly there for a sticky pattern.
    ///
    /// `text` must be shorter than 2^31 units.
    #[inline(always)]
    pub fn search<U: Unit>(
        &mut self,
        regex: &Regex,
        text: &[U],
        start: usize,
    ) -> Result<Option<Captures<'_>>, MatchError> {
        assert!(text.len() <= i32::MAX as usize, "positions must fit a slot");
        let executable = regex.executable();
        let program = &executable.program;
        let Some(rest) = text.len().checked_sub(start) else { return Ok(None) };
        let mut at = start + rest.saturating_sub(program.scanner.max_tail);
        at -= usize::from(regex.flags.is_unicode() && splits_pair(text, at));
        if text.len() - at < program.scanner.min_length {
            return Ok(None);
        }
        let (slots, captures) = (&mut self.memory.slots, 2 * regex.group_count);
        if slots.len() < program.slot_count as usize {
            slots.resize(program.slot_count as usize, UNSET);
        }
        slots[..captures].chunks_exact_mut(2).skip(1).for_each(|group| group[0] = UNSET);
        let found = match executable.native[usize::from(U::WIDE)].get() {
            Some(code) => code.search(text, at, &mut self.memory, self.backend.limit()),
            None => self.interpret(regex, text, at),
        };
        if self.memory.stack.capacity() > KEPT_FRAMES {
            self.memory.stack = Vec::new();
        }
        if !found? {
            return Ok(None);
        }
        std::mem::swap(&mut self.last, &mut self.memory.slots);
        self.last_group_count = regex.group_count;
        Ok(Some(self.last_match()))
    }

    /// What the last successful search found, or an empty match before there was one.
    #[inline(always)]
    pub fn last_match(&self) -> Captures<'_> {
        Captures(&self.last[..2 * self.last_group_count])
    }

    /// Moves to native code between two attempts, as soon as there is some.
    #[inline(never)]
    fn interpret<U: Unit>(&mut self, regex: &Regex, text: &[U], mut at: usize) -> Result<bool, MatchError> {
        let executable = regex.executable();
        let (program, scanner) = (&executable.program, &executable.program.scanner);
        let heat = &regex.heat[usize::from(U::WIDE)];
        let warm = |units: usize| heat.update(|heat| Heat { units: heat.units + ATTEMPT_HEAT + units, ..heat });
        while at + scanner.min_length <= text.len() {
            if heat.get().units >= self.threshold
                && let Some(code) = self.tier_up(regex, U::WIDE)
            {
                return code.search(text, at, &mut self.memory, self.backend.limit());
            }
            let Some(start) = scanner.find(text, at) else {
                warm(text.len() - at);
                break;
            };
            if regex.flags.is_unicode() && splits_pair(text, start) {
                at = start + 1;
                continue;
            }
            let end = interpreter::run(program, text, start, &mut self.memory, self.backend.limit())?;
            warm(end.unwrap_or(start) - at + std::mem::take(&mut self.memory.backtracks));
            if let Some(end) = end {
                self.memory.slots[..2].copy_from_slice(&[start as u32, end as u32]);
                return Ok(true);
            }
            if scanner.anchored {
                break;
            }
            at = scanner.hopeless.map_or(0, |step| program.steps(step, text, start, UNBOUNDED).0).max(start + 1);
        }
        Ok(false)
    }

    fn tier_up<'a>(&self, regex: &'a Regex, wide: bool) -> Option<&'a NativeCode> {
        let executable = regex.executable();
        let heat = &regex.heat[usize::from(wide)];
        let Heat { units, submitted } = heat.get();
        if !submitted && executable.program.ops.len() <= MAX_NATIVE_OPS {
            heat.set(Heat { units, submitted: true });
            let source = String::from_utf16_lossy(&regex.source[..regex.source.len().min(80)]);
            let job = Job {
                function: FunctionLabel::new(Language::Regexp, format!("/{source}/{}", regex.flags)),
                tier: Some(self.backend.settings().max_tier),
                target: Target::new(Effort::Quick),
            };
            let (shared, unicode) = (executable.clone(), Flags::is_unicode(regex.flags));
            let build = move || native::translate(&shared.program, wide, unicode);
            // A pattern compiles in about a millisecond, so it need not wait behind functions.
            self.queue.submit((executable.clone(), wide), job, u64::MAX, build);
        }
        if self.queue.has_finished() {
            // A failed compile has been recorded as an event, and its pattern stays in the interpreter.
            for Finished { key: (owner, wide), outcome } in self.queue.install_finished() {
                if let Ok((code, tables)) = outcome {
                    owner.native[usize::from(wide)].get_or_init(|| NativeCode::new(code, tables, &owner.program, wide));
                }
            }
        }
        executable.native[usize::from(wide)].get()
    }
}
