//! The matcher's instructions, which the interpreter runs and the native compiler translates.
//!
//! The machine has a position, numbered slots (two for each group, then loop and lookaround state) and a stack of
//! [`Frame`]s. An instruction that fails pops a frame and hands it to the instruction that pushed it, which either
//! undoes its effect and fails in turn, or tries its next possibility.

use crate::ast::{Assertion, Direction};
use crate::char_set::CharSet;
use crate::peek::Peek;
use crate::scan::Scanner;
use crate::subject::{Comparison, Unit, read};

/// The start of a group that has not matched.
pub const UNSET: u32 = u32::MAX;

/// An index into [`Program::ops`].
pub type Pc = u32;

#[derive(Clone, Copy, Debug)]
pub struct Slot(pub u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Slot {
        Slot(self.0 + 1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SetId(pub u32);

/// Consumes one character from a set.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub set: SetId,
    pub direction: Direction,
    /// Whether a surrogate pair is read as one character. False wherever it would make no difference.
    pub pairs: bool,
}

#[derive(Clone, Debug)]
pub enum Op {
    Text(Box<[u16]>, Direction),
    Step(Step),
    /// From `min` to `max` steps, most first. Frame: the position reached, and the position after `min` steps.
    Greedy {
        step: Step,
        min: u32,
        max: u32,
    },
    /// Up to `max` steps, fewest first. Frame: the position reached, and the steps left.
    Lazy {
        step: Step,
        max: u32,
    },
    Assert(Assertion),
    /// Matches again what the group starting at this slot captured, if anything.
    Backreference(Slot, Comparison),
    Jump(Pc),
    /// Tries `first`, and `second` if that fails. Frame: the position.
    Split {
        first: Pc,
        second: Pc,
    },
    /// Stores an edge of a group. It is not undone: it either follows a `Clear`, or is on every path to a match.
    Capture(Slot),
    /// Unsets a group. Frame: the values of its two slots.
    Clear(Slot),
    /// Changes a loop's state. Frame: the old value.
    Update(Slot, Update),
    /// Jumps to `target` if the slot is below `limit`.
    IfBelow {
        counter: Slot,
        limit: u32,
        target: Pc,
    },
    /// Fails if the position is still the one in the slot.
    Progress(Slot),
    /// Starts a lookaround that continues at `after`: notes stack height and position in two slots.
    Mark {
        slot: Slot,
        after: Pc,
    },
    /// Returns to a mark, dropping the frames pushed since.
    Cut(Slot),
    Fail,
    Match,
}

#[derive(Clone, Copy, Debug)]
pub enum Update {
    Zero,
    Increment,
    Position,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    pub owner: Pc,
    pub a: u32,
    pub b: u32,
}

pub struct Set {
    pub latin1: [bool; 256],
    pub chars: CharSet,
    /// The units that a member can start with.
    pub peek: Peek,
}

impl Set {
    pub fn new(chars: CharSet) -> Set {
        let mut latin1 = [false; 256];
        for &(first, last) in chars.ranges().iter().take_while(|range| range.0 < 256) {
            latin1[first as usize..=last.min(255) as usize].fill(true);
        }
        Set { latin1, peek: Peek::of_ranges(chars.ranges()), chars }
    }

    #[inline(always)]
    pub fn contains(&self, c: u32) -> bool {
        self.latin1.get(c as usize).copied().unwrap_or_else(|| self.chars.contains(c))
    }
}

pub struct Program {
    pub ops: Vec<Op>,
    /// For each instruction, what must come next in the subject for it to have a chance.
    pub peeks: Vec<Peek>,
    pub sets: Vec<Set>,
    pub slot_count: u32,
    pub scanner: Scanner,
}

impl Program {
    pub fn set(&self, id: SetId) -> &Set {
        &self.sets[id.0 as usize]
    }

    #[inline(always)]
    pub fn step<U: Unit>(&self, step: Step, text: &[U], at: usize) -> Option<usize> {
        let (c, next) = read(text, at, step.direction, step.pairs)?;
        self.set(step.set).contains(c).then_some(next)
    }

    /// Takes up to `max` steps, and gives the position reached and the number taken.
    #[inline(always)]
    pub fn steps<U: Unit>(&self, step: Step, text: &[U], mut at: usize, max: u32) -> (usize, u32) {
        if step.direction == Direction::Forward && !(U::WIDE && step.pairs) {
            let set = self.set(step.set);
            let window = &text[at..text.len().min(at.saturating_add(max as usize))];
            let taken = window.iter().position(|&unit| !set.contains(unit.into())).unwrap_or(window.len());
            return (at + taken, taken as u32);
        }
        let mut taken = 0;
        while taken < max
            && let Some(next) = self.step(step, text, at)
        {
            (at, taken) = (next, taken + 1);
        }
        (at, taken)
    }

    /// Whether the rest of the pattern could use a character that the greedy loop at `pc` gave back.
    #[inline(always)]
    pub fn gives_back(&self, pc: usize, step: Step, wide: bool) -> bool {
        step.direction == Direction::Backward || self.set(step.set).peek.shares_unit(&self.peeks[pc + 1], wide)
    }
}
