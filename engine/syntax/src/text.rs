//! Source text is UTF-8 that may also encode lone surrogates (WTF-8), as strings given to `eval` can hold them.

use std::fmt;

/// The value of a string literal. A surrogate pair may be encoded whole or as its two halves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    pub fn utf16(self) -> impl Iterator<Item = u16> + 'a {
        let (mut position, mut trail) = (0, None);
        std::iter::from_fn(move || {
            if trail.is_some() || position >= self.0.len() {
                return trail.take();
            }
            let (point, length) = decode(self.0, position);
            position += length;
            let Some(offset) = point.checked_sub(0x10000) else { return Some(point as u16) };
            trail = Some(0xDC00 | (offset & 0x3FF) as u16);
            Some(0xD800 | (offset >> 10) as u16)
        })
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf16_lossy(&self.utf16().collect::<Vec<_>>()))
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(formatter)
    }
}

/// The code point at `position` and its length in bytes.
pub(crate) fn decode(bytes: &[u8], position: usize) -> (u32, usize) {
    let tail = |byte: u8| u32::from(byte & 0x3F);
    match bytes[position..] {
        [a @ ..0x80, ..] => (a.into(), 1),
        [a @ 0xC0..0xE0, b, ..] => (u32::from(a & 0x1F) << 6 | tail(b), 2),
        [a @ 0xE0..0xF0, b, c, ..] => (u32::from(a & 0x0F) << 12 | tail(b) << 6 | tail(c), 3),
        [a @ 0xF0..=0xFF, b, c, d, ..] => (u32::from(a & 0x07) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d), 4),
        _ => (char::REPLACEMENT_CHARACTER.into(), 1),
    }
}

/// Appends a code point, which may be a surrogate.
pub(crate) fn encode(point: u32, output: &mut impl Extend<u8>) {
    match char::from_u32(point) {
        Some(character) => output.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        None => output.extend([0xED, 0x80 | (point >> 6 & 0x3F) as u8, 0x80 | (point & 0x3F) as u8]),
    }
}

/// Source text for a JavaScript string.
pub fn wtf8_from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for decoded in char::decode_utf16(units) {
        encode(decoded.map_or_else(|error| error.unpaired_surrogate().into(), u32::from), &mut bytes);
    }
    bytes
}

/// The length of the line terminator that `bytes` starts with, or 0.
#[inline]
pub(crate) fn line_terminator(bytes: &[u8]) -> usize {
    match bytes {
        [b'\r', b'\n', ..] => 2,
        [b'\n' | b'\r', ..] => 1,
        [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
        _ => 0,
    }
}

/// The offset of the first line terminator at or after `from`, or the length of the text.
pub(crate) fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr::memchr3_iter(b'\n', b'\r', 0xE2, &bytes[from..])
        .map(|offset| from + offset)
        .find(|&position| line_terminator(&bytes[position..]) != 0)
        .unwrap_or(bytes.len())
}
