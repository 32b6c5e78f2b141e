//! What the matcher knows of Unicode. No table is built until a pattern needs it.

pub mod case;
pub mod property;

pub fn is_lead(c: u32) -> bool {
    (0xD800..0xDC00).contains(&c)
}

pub fn is_trail(c: u32) -> bool {
    (0xDC00..0xE000).contains(&c)
}

pub fn combine(lead: u32, trail: u32) -> u32 {
    0x10000 + ((lead - 0xD800) << 10) + (trail - 0xDC00)
}

/// The UTF-16 form of a code point, which may be a lone surrogate.
pub fn units(c: u32) -> impl DoubleEndedIterator<Item = u16> {
    let pair = match c.checked_sub(0x10000) {
        Some(offset) => [Some(0xD800 + (offset >> 10)), Some(0xDC00 + (offset & 0x3FF))],
        None => [Some(c), None],
    };
    pair.into_iter().flatten().map(|unit| unit as u16)
}
