//! Case-insensitive equivalence: the specification's `Canonicalize`, and sets closed under it.

use std::sync::OnceLock;

use icu_casemap::CaseMapper;
use icu_properties::CodePointSetData;
use icu_properties::props::ChangesWhenCasemapped;

use crate::char_set::CharSet;

/// The only characters outside ASCII that fold into it, with what they fold to.
pub const FOLDED_TO_ASCII: [(u32, u8); 2] = [(0x17F, b's'), (0x212A, b'k')];

/// <https://tc39.es/ecma262/#sec-runtime-semantics-canonicalize-ch>
pub fn canonicalize(c: u32, unicode: bool) -> u32 {
    let Some(character) = char::from_u32(c) else { return c };
    if unicode {
        return CaseMapper::new().simple_fold(character).into();
    }
    let mut upper = character.to_uppercase();
    match (upper.next(), upper.next()) {
        (Some(upper), None) if c <= 0xFFFF && upper.is_ascii() == character.is_ascii() => upper.into(),
        _ => c,
    }
}

/// Each character that has other cases, in order, with the next member of its equivalence class; the last member
/// leads back to the first.
fn cycles(unicode: bool) -> &'static [(u32, u32)] {
    static CYCLES: [OnceLock<Vec<(u32, u32)>>; 2] = [OnceLock::new(), OnceLock::new()];
    CYCLES[usize::from(unicode)].get_or_init(|| {
        let cased = CodePointSetData::new::<ChangesWhenCasemapped>().iter_ranges().flatten();
        let mut members: Vec<_> = cased.map(|c| (canonicalize(c, unicode), c)).collect();
        members.sort_unstable();
        let classes = members.chunk_by(|a, b| a.0 == b.0).filter(|class| class.len() > 1);
        let mut cycles: Vec<_> =
            classes.flat_map(|class| class.iter().zip(class.iter().cycle().skip(1)).map(|(a, b)| (a.1, b.1))).collect();
        cycles.sort_unstable();
        cycles
    })
}

/// Adds to `set` every character that is equivalent to one of its members.
pub fn close(set: &CharSet, unicode: bool) -> CharSet {
    let mut ranges = set.ranges().to_vec();
    if set.ranges().last().is_none_or(|range| range.1 < 0x80) {
        let letters = set.ranges().iter().flat_map(|range| range.0 as u8..=range.1 as u8);
        for letter in letters.filter(u8::is_ascii_alphabetic) {
            let exotic = FOLDED_TO_ASCII.iter().filter(|pair| unicode && pair.1 == letter.to_ascii_lowercase());
            ranges.extend(exotic.map(|pair| pair.0).chain([u32::from(letter ^ 0x20)]).map(|c| (c, c)));
        }
        return CharSet::new(ranges);
    }
    let cycles = cycles(unicode);
    let from = |c: u32| &cycles[cycles.partition_point(|entry| entry.0 < c)..];
    for &(first, last) in set.ranges() {
        for &(_, mut other) in from(first).iter().take_while(|entry| entry.0 <= last) {
            // A member of the set is visited in its own turn, and continues the cycle from there.
            while !set.contains(other) {
                ranges.push((other, other));
                other = from(other)[0].1;
            }
        }
    }
    CharSet::new(ranges)
}
