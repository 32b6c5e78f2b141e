//! A borrowed run of code units, in either representation.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::Hasher;
use std::ops::Range;

use rustc_hash::FxHasher;
use tierup_bytecode::Text;

/// A UTF-16 run may hold only Latin-1 units, so the representation says nothing about equality.
#[derive(Clone, Copy, Debug)]
pub enum Chars<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

impl<'a> Chars<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Chars::Latin1(bytes) => bytes.len(),
            Chars::Utf16(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Chars::Latin1(bytes) => bytes.get(index).map(|&byte| byte.into()),
            Chars::Utf16(units) => units.get(index).copied(),
        }
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Chars<'a> {
        match self {
            Chars::Latin1(bytes) => Chars::Latin1(&bytes[range]),
            Chars::Utf16(units) => Chars::Utf16(&units[range]),
        }
    }

    #[inline]
    pub fn units(self) -> impl DoubleEndedIterator<Item = u16> + Clone + 'a {
        let (bytes, units): (&[u8], &[u16]) = match self {
            Chars::Latin1(bytes) => (bytes, &[]),
            Chars::Utf16(units) => (&[], units),
        };
        bytes.iter().map(|&byte| u16::from(byte)).chain(units.iter().copied())
    }

    /// The units as they lie in memory.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Chars::Latin1(bytes) => bytes,
            // SAFETY: the same memory, and any byte is a valid `u8`.
            Chars::Utf16(units) => unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), 2 * units.len()) },
        }
    }

    pub fn to_utf16(self) -> Cow<'a, [u16]> {
        match self {
            Chars::Latin1(bytes) => bytes.iter().map(|&byte| u16::from(byte)).collect(),
            Chars::Utf16(units) => units.into(),
        }
    }

    #[inline]
    pub fn fits_latin1(self) -> bool {
        match self {
            Chars::Latin1(_) => true,
            Chars::Utf16(units) => units.chunks(64).all(|chunk| chunk.iter().fold(0, |all, unit| all | unit) < 256),
        }
    }

    /// A hash that is never 0.
    pub fn hash(self) -> u32 {
        let mut hasher = FxHasher::default();
        match self {
            Chars::Latin1(bytes) => hasher.write(bytes),
            Chars::Utf16(units) if self.fits_latin1() => {
                hasher.write(&units.iter().map(|&unit| unit as u8).collect::<smallvec::SmallVec<[u8; 64]>>());
            }
            Chars::Utf16(units) => std::hash::Hash::hash_slice(units, &mut hasher),
        }
        (hasher.finish() as u32).max(1)
    }

    /// The number, if this is how an array index (below 2^32 - 1) is written.
    #[inline]
    pub fn as_array_index(self) -> Option<u32> {
        let first = self.get(0).filter(|unit| (48..58).contains(unit))?;
        if self.len() > 10 || first == 48 && self.len() > 1 {
            return None;
        }
        let digit = |unit: u16| u64::from(unit).checked_sub(48).filter(|&digit| digit < 10);
        let number = self.units().try_fold(0, |number, unit| Some(number * 10 + digit(unit)?))?;
        (number < u32::MAX.into()).then_some(number as u32)
    }

    /// Orders by code unit.
    pub fn compare(self, other: Chars<'_>) -> Ordering {
        match (self, other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => left.cmp(right),
            (Chars::Utf16(left), Chars::Utf16(right)) => left.cmp(right),
            _ => self.units().cmp(other.units()),
        }
    }

    /// Copies the units to `target`, as UTF-16 if `wide`.
    ///
    /// # Safety
    /// `target` has room for them.
    #[inline(always)]
    pub(crate) unsafe fn copy_to(self, target: *mut u8, wide: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            match (self, wide) {
                (Chars::Latin1(bytes), false) => copy_bytes(bytes, target),
                (Chars::Utf16(_), true) => copy_bytes(self.bytes(), target),
                (Chars::Latin1(bytes), true) => {
                    bytes.iter().enumerate().for_each(|(i, &byte)| target.cast::<u16>().add(i).write(byte.into()));
                }
                (Chars::Utf16(units), false) => {
                    units.iter().enumerate().for_each(|(i, &unit)| target.add(i).write(unit as u8));
                }
            }
        }
    }
}

/// Most pieces of text are so short that a call to `memcpy` costs more than the copy. Two moves that overlap cover
/// any length up to twice their size.
///
/// # Safety
/// `target` has room for the bytes, and does not overlap them.
#[inline(always)]
unsafe fn copy_bytes(bytes: &[u8], target: *mut u8) {
    let (source, length) = (bytes.as_ptr(), bytes.len());
    // SAFETY: the caller's promise, and `size` is never more than `length`.
    let copy_ends = |size: usize| unsafe {
        target.copy_from_nonoverlapping(source, size);
        target.add(length - size).copy_from_nonoverlapping(source.add(length - size), size);
    };
    match length {
        // SAFETY: the caller's promise.
        33.. => unsafe { target.copy_from_nonoverlapping(source, length) },
        16.. => copy_ends(16),
        8.. => copy_ends(8),
        4.. => copy_ends(4),
        2.. => copy_ends(2),
        1 => copy_ends(1),
        0 => {}
    }
}

impl PartialEq for Chars<'_> {
    #[inline]
    fn eq(&self, other: &Chars<'_>) -> bool {
        match (*self, *other) {
            (Chars::Latin1(left), Chars::Latin1(right)) => left == right,
            (Chars::Utf16(left), Chars::Utf16(right)) => left == right,
            _ => self.len() == other.len() && self.units().eq(other.units()),
        }
    }
}

impl<'a> From<&'a Text> for Chars<'a> {
    fn from(text: &'a Text) -> Chars<'a> {
        match text {
            Text::Latin1(bytes) => Chars::Latin1(bytes),
            Text::Utf16(units) => Chars::Utf16(units),
        }
    }
}

/// Lone surrogates become U+FFFD.
impl fmt::Display for Chars<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Chars::Latin1(bytes) if bytes.is_ascii() => f.write_str(&String::from_utf8_lossy(bytes)),
            Chars::Latin1(bytes) => f.write_str(&bytes.iter().map(|&byte| char::from(byte)).collect::<String>()),
            Chars::Utf16(units) => f.write_str(&String::from_utf16_lossy(units)),
        }
    }
}
