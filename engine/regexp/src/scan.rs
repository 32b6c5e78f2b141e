//! Finds the positions where a match could start, so that the matcher is tried only there.

use memchr::memmem::Finder;

use crate::Flags;
use crate::ast::{Assertion, Direction, Pattern, UNBOUNDED};
use crate::peek::Peek;
use crate::program::{Op, Set, Step};
use crate::subject::Unit;

/// How many leading units are examined: one bit of a mask for each.
const WINDOW: usize = 8;

/// Below this many units, setting up a vector search costs more than it saves.
const SHORT: usize = 16;

pub struct Scanner {
    /// Whether only the first position is tried.
    pub anchored: bool,
    pub min_length: usize,
    /// For a pattern that ends in `$`, how far before the end a match can start.
    pub max_tail: usize,
    /// If a match fails at the start of a run of these characters, it fails inside the run too: they are those of an
    /// unbounded loop that opens the pattern, or the rest of a line.
    pub hopeless: Option<Step>,
    /// What each of a match's first units can be. Empty if a match can be.
    pub window: Vec<Peek>,
    /// For each Latin-1 unit, and last for all wider ones, a bit for each place in the window that excludes it.
    pub excluded: Box<[u8; 257]>,
    search: Latin1Search,
}

/// A vector search for something that stands at a known offset in every match.
enum Latin1Search {
    None,
    Text { finder: Box<Finder<'static>>, offset: usize },
    Bytes { bytes: Vec<u8>, offset: usize },
}

impl Scanner {
    /// `within_line` is given for a pattern that matches only at the start of a line.
    pub fn new(
        pattern: &Pattern,
        flags: Flags,
        ops: &[Op],
        sets: &[Set],
        peeks: &[Peek],
        within_line: Option<Step>,
    ) -> Scanner {
        let (min_length, max_length) = pattern.root.length();
        let anchored =
            flags.contains(Flags::STICKY) || pattern.root.is_anchored(Assertion::TextStart, Direction::Backward);
        let ends_at_end = pattern.root.is_anchored(Assertion::TextEnd, Direction::Forward);
        let leading_loop = match ops.iter().find(|op| !matches!(op, Op::Capture(_))) {
            Some(&Op::Greedy { step, max: UNBOUNDED, .. } | &Op::Lazy { step, max: UNBOUNDED }) => Some(step),
            _ => None,
        };
        let mut window = if anchored { Vec::new() } else { window(ops, sets, WINDOW.min(min_length as usize)) };
        match window.first_mut() {
            Some(first) => *first = first.and(&peeks[0]),
            None if !anchored && !peeks[0].end => window.push(peeks[0]),
            None => {}
        }
        let mut excluded = Box::new([((1u32 << window.len()) - 1) as u8; 257]);
        for (place, peek) in window.iter().enumerate() {
            for unit in peek.bytes().map(usize::from).chain(peek.wide.then_some(256)) {
                excluded[unit] &= !(1 << place);
            }
        }
        Scanner {
            anchored,
            min_length: min_length as usize,
            max_tail: if ends_at_end && !anchored { max_length } else { UNBOUNDED } as usize,
            hopeless: within_line.or(leading_loop.filter(|_| !pattern.has_backreferences)),
            search: Latin1Search::choose(&window),
            window,
            excluded,
        }
    }

    /// The first position from `at` on where a match could start.
    #[inline]
    pub fn find<U: Unit>(&self, text: &[U], mut at: usize) -> Option<usize> {
        if self.window.is_empty() {
            return Some(at);
        }
        if let Some(bytes) = U::as_latin1(text) {
            while bytes.len() >= at + SHORT {
                let candidate = match &self.search {
                    Latin1Search::None => break,
                    Latin1Search::Text { finder, offset } => finder.find(&bytes[at + offset..]),
                    Latin1Search::Bytes { bytes: wanted, offset } => find_any(wanted, &bytes[at + offset..]),
                };
                // Where candidates are dense, the table is faster, so it takes the next stretch.
                at += candidate?;
                let end = text.len().min(at + SHORT + WINDOW);
                if let Some(found) = self.find_by_table(&text[..end], at) {
                    return Some(found);
                }
                at += SHORT;
            }
        }
        self.find_by_table(text, at)
    }

    /// Shift-or: bit `n` of the state is clear if the last `n + 1` units fit the start of the window.
    #[inline(always)]
    fn find_by_table<U: Unit>(&self, text: &[U], at: usize) -> Option<usize> {
        let last = self.window.len() - 1;
        let mut state = u32::MAX;
        let end = text.get(at..)?.iter().position(|&unit| {
            state = state << 1 | u32::from(self.excluded[unit.into().min(256) as usize]);
            state & 1 << last == 0
        })?;
        Some(at + end - last)
    }
}

fn find_any(wanted: &[u8], text: &[u8]) -> Option<usize> {
    match *wanted {
        [a] => memchr::memchr(a, text),
        [a, b] => memchr::memchr2(a, b, text),
        [a, b, c] => memchr::memchr3(a, b, c, text),
        _ => None,
    }
}

impl Latin1Search {
    fn choose(window: &[Peek]) -> Latin1Search {
        let places: Vec<(usize, Vec<u8>)> =
            window.iter().map(|peek| peek.bytes().take(4).collect()).enumerate().collect();
        let literals = places.chunk_by(|a, b| a.1.len() == 1 && b.1.len() == 1);
        if let Some(literal) = literals.max_by_key(|run| run.len()).filter(|run| run.len() > 1) {
            let text: Vec<u8> = literal.iter().map(|place| place.1[0]).collect();
            return Latin1Search::Text { finder: Box::new(Finder::new(&text).into_owned()), offset: literal[0].0 };
        }
        match places.into_iter().min_by_key(|place| place.1.len()) {
            Some((offset, bytes)) if bytes.len() <= 3 => Latin1Search::Bytes { bytes, offset },
            _ => Latin1Search::None,
        }
    }
}

/// What each of the first `length` units of a match can be, found by following every path through the program.
fn window(ops: &[Op], sets: &[Set], mut length: usize) -> Vec<Peek> {
    let mut window = vec![Peek::default(); length];
    let mut visited = vec![0u8; ops.len()];
    let mut pending = vec![(0, 0)];
    while let Some((pc, place)) = pending.pop() {
        if place >= length || visited[pc] & 1 << place != 0 {
            continue;
        }
        visited[pc] |= 1 << place;
        let (step, min, max) = match ops[pc] {
            Op::Step(step) => (step, 1, 1),
            Op::Greedy { step, min, max } => (step, min as usize, max as usize),
            Op::Lazy { step, max } => (step, 0, max as usize),
            ref op => {
                match *op {
                    Op::Text(ref text, _) => {
                        for (peek, &unit) in window[place..].iter_mut().zip(text) {
                            *peek = peek.or(&Peek::of_unit(unit));
                        }
                        pending.push((pc + 1, place + text.len()));
                    }
                    Op::Jump(target) | Op::Mark { after: target, .. } => pending.push((target as usize, place)),
                    Op::Split { first, second } => pending.extend([(first as usize, place), (second as usize, place)]),
                    Op::IfBelow { target, .. } => pending.extend([(pc + 1, place), (target as usize, place)]),
                    Op::Backreference(..) | Op::Match => length = place,
                    _ => pending.push((pc + 1, place)),
                }
                continue;
            }
        };
        // A character that may be a surrogate pair takes one unit or two.
        let most = max.saturating_mul(1 + usize::from(step.pairs)).min(WINDOW);
        for peek in window[place..].iter_mut().take(most) {
            *peek = peek.or(&sets[step.set.0 as usize].peek);
        }
        pending.extend((min..=most).map(|taken| (pc + 1, place + taken)));
    }
    window.truncate(length);
    window
}
