//! Works out, for every instruction, which code units can come next if it is to lead to a match.
//!
//! The matcher uses that to skip choices that must fail, to leave no frame when only one way is open, and to find
//! where a match can start. A peek may admit too much, never too little.

use crate::ast::{Assertion, Direction};
use crate::char_set::{CharSet, LINE_TERMINATORS};
use crate::program::{Op, Set, Step};
use crate::subject::Unit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Peek {
    latin1: [u64; 4],
    /// Admits every unit above Latin-1.
    pub wide: bool,
    /// Admits the end of the subject.
    pub end: bool,
}

impl Peek {
    pub const ANYTHING: Peek = Peek { latin1: [u64::MAX; 4], wide: true, end: true };

    pub fn of_ranges(ranges: &[(u32, u32)]) -> Peek {
        let mut peek = Peek { wide: ranges.last().is_some_and(|range| range.1 > 0xFF), ..Peek::default() };
        for unit in ranges.iter().flat_map(|range| range.0..=range.1.min(0xFF)) {
            peek.latin1[unit as usize / 64] |= 1 << (unit % 64);
        }
        peek
    }

    pub fn of_unit(unit: u16) -> Peek {
        Peek::of_ranges(&[(unit.into(), unit.into())])
    }

    #[inline(always)]
    pub fn has(&self, unit: u32) -> bool {
        self.latin1.get(unit as usize / 64).map_or(self.wide, |word| word >> (unit % 64) & 1 == 1)
    }

    #[inline(always)]
    pub fn admits<U: Unit>(&self, text: &[U], at: usize) -> bool {
        text.get(at).map_or(self.end, |&unit| self.has(unit.into()))
    }

    pub fn units(&self) -> CharSet {
        let bytes = self.bytes().map(|byte| (byte.into(), byte.into()));
        CharSet::new(bytes.chain(self.wide.then_some((0x100, 0xFFFF))).collect::<Vec<_>>())
    }

    /// The Latin-1 units admitted, in order.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        let rests = |word: u64| std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        self.latin1.into_iter().zip([0, 64, 128, 192]).flat_map(move |(word, base)| {
            rests(word).take_while(|&rest| rest != 0).map(move |rest| base + rest.trailing_zeros() as u8)
        })
    }

    #[inline(always)]
    pub fn shares_unit(&self, other: &Peek, wide: bool) -> bool {
        let both = self.and(other);
        both.latin1 != [0; 4] || (wide && both.wide)
    }

    pub fn or(&self, other: &Peek) -> Peek {
        let latin1 = std::array::from_fn(|index| self.latin1[index] | other.latin1[index]);
        Peek { latin1, wide: self.wide || other.wide, end: self.end || other.end }
    }

    #[inline(always)]
    pub fn and(&self, other: &Peek) -> Peek {
        let latin1 = std::array::from_fn(|index| self.latin1[index] & other.latin1[index]);
        Peek { latin1, wide: self.wide && other.wide, end: self.end && other.end }
    }
}

/// Iterates to the least fixed point. Each pass carries facts round one more level of nested loops.
pub fn analyse(ops: &[Op], sets: &[Set]) -> Vec<Peek> {
    let mut peeks = vec![Peek::default(); ops.len()];
    loop {
        let mut changed = false;
        for pc in (0..ops.len()).rev() {
            let peek = transfer(&ops[pc], pc, &peeks, sets);
            changed |= std::mem::replace(&mut peeks[pc], peek) != peek;
        }
        if !changed {
            return peeks;
        }
    }
}

fn transfer(op: &Op, pc: usize, peeks: &[Peek], sets: &[Set]) -> Peek {
    let next = || peeks[pc + 1];
    let of_step = |step: &Step| match step.direction {
        Direction::Forward => sets[step.set.0 as usize].peek,
        Direction::Backward => Peek::ANYTHING,
    };
    match op {
        Op::Text(text, Direction::Forward) => Peek::of_unit(text[0]),
        Op::Step(step) | Op::Greedy { step, min: 1.., .. } => of_step(step),
        Op::Greedy { step, .. } | Op::Lazy { step, .. } => of_step(step).or(&next()),
        Op::Assert(Assertion::TextEnd) => next().and(&Peek { end: true, ..Peek::default() }),
        Op::Assert(Assertion::LineEnd) => next().and(&Peek { end: true, ..Peek::of_ranges(LINE_TERMINATORS) }),
        Op::Assert(_) | Op::Capture(_) | Op::Clear(_) | Op::Update(..) | Op::Progress(_) => next(),
        Op::Jump(target) => peeks[*target as usize],
        Op::Split { first, second } => peeks[*first as usize].or(&peeks[*second as usize]),
        Op::IfBelow { target, .. } => next().or(&peeks[*target as usize]),
        Op::Mark { after, .. } => next().and(&peeks[*after as usize]),
        Op::Fail => Peek::default(),
        // Reaching a cut matters even if a failure follows, since it drops choices.
        Op::Cut(_) | Op::Text(_, Direction::Backward) | Op::Backreference(..) | Op::Match => Peek::ANYTHING,
    }
}
