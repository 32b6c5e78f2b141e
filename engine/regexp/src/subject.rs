//! The text being searched, and the tests on it that need no matcher state.

use crate::ast::{Assertion, Direction};
use crate::program::UNSET;
use crate::unicode::case::{FOLDED_TO_ASCII, canonicalize};
use crate::unicode::{combine, is_lead, is_trail};

/// A code unit of a subject: `u8` for Latin-1 or `u16` for UTF-16.
pub trait Unit: Copy + Eq + Into<u32> + 'static {
    const WIDE: bool;

    /// The same text, if its units are bytes.
    fn as_latin1(text: &[Self]) -> Option<&[u8]>;
}

impl Unit for u8 {
    const WIDE: bool = false;

    fn as_latin1(text: &[u8]) -> Option<&[u8]> {
        Some(text)
    }
}

impl Unit for u16 {
    const WIDE: bool = true;

    fn as_latin1(_: &[u16]) -> Option<&[u8]> {
        None
    }
}

/// The character next to `at`, and the position on its far side.
#[inline(always)]
pub fn read<U: Unit>(text: &[U], at: usize, direction: Direction, join_surrogates: bool) -> Option<(u32, usize)> {
    let next = if direction == Direction::Forward { at + 1 } else { at.checked_sub(1)? };
    let unit = (*text.get(at.min(next))?).into();
    if !(join_surrogates && splits_pair(text, next)) {
        return Some((unit, next));
    }
    Some((combine(text[next - 1].into(), text[next].into()), 2 * next - at))
}

/// Whether `at` lies between the halves of a surrogate pair.
#[inline(always)]
pub fn splits_pair<U: Unit>(text: &[U], at: usize) -> bool {
    U::WIDE && at > 0 && text.get(at).is_some_and(|&unit| is_trail(unit.into())) && is_lead(text[at - 1].into())
}

#[inline(always)]
pub fn holds<U: Unit>(assertion: Assertion, text: &[U], at: usize) -> bool {
    let unit = |index: usize| text.get(index).map(|&unit| unit.into());
    let ends_line = |index| matches!(unit(index), None | Some(0x0A | 0x0D | 0x2028 | 0x2029));
    match assertion {
        Assertion::TextStart => at == 0,
        Assertion::TextEnd => at == text.len(),
        Assertion::LineStart => ends_line(at.wrapping_sub(1)),
        Assertion::LineEnd => ends_line(at),
        Assertion::WordBoundary { negated, folded } => {
            let is_word = |index| match unit(index) {
                Some(c @ ..0x80) => (c as u8).is_ascii_alphanumeric() || c == u32::from(b'_'),
                Some(c) => folded && FOLDED_TO_ASCII.iter().any(|pair| pair.0 == c),
                None => false,
            };
            (is_word(at.wrapping_sub(1)) != is_word(at)) != negated
        }
    }
}

/// How a backreference compares text.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub direction: Direction,
    pub ignore_case: bool,
    pub unicode: bool,
}

/// Matches what a group captured, if anything, again next to `at`, and gives the position on its far side.
pub fn match_again<U: Unit>(text: &[U], at: usize, [start, end]: [u32; 2], how: Comparison) -> Option<usize> {
    if start == UNSET {
        return Some(at);
    }
    let captured = &text[start as usize..end as usize];
    let next = if how.direction == Direction::Forward { at + captured.len() } else { at.checked_sub(captured.len())? };
    let candidate = text.get(at.min(next)..at.max(next))?;
    let same = if how.ignore_case {
        folded(candidate, how.unicode).eq(folded(captured, how.unicode))
    } else {
        candidate == captured
    };
    (same && !(how.unicode && splits_pair(text, next))).then_some(next)
}

fn folded<U: Unit>(text: &[U], unicode: bool) -> impl Iterator<Item = u32> {
    let read = move |at| read(text, at, Direction::Forward, unicode);
    std::iter::successors(read(0), move |&(_, next)| read(next)).map(move |(c, _)| canonicalize(c, unicode))
}
