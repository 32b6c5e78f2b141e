//! Building a string piece by piece.

use super::{Chars, JsString};
use crate::{JsResult, Vm};

/// Stays Latin-1 until it is given a wider unit. Past the longest string it stops growing, and `finish` throws.
#[derive(Default)]
pub struct StringBuilder {
    narrow: Vec<u8>,
    wide: Vec<u16>,
    too_long: bool,
}

impl StringBuilder {
    pub fn new() -> StringBuilder {
        StringBuilder::default()
    }

    pub fn with_capacity(capacity: usize) -> StringBuilder {
        StringBuilder { narrow: Vec::with_capacity(capacity.min(JsString::MAX_LENGTH)), ..StringBuilder::default() }
    }

    #[inline]
    pub fn chars(&self) -> Chars<'_> {
        if self.wide.is_empty() { Chars::Latin1(&self.narrow) } else { Chars::Utf16(&self.wide) }
    }

    pub fn is_too_long(&self) -> bool {
        self.too_long
    }

    /// The size of the units so far.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        self.narrow.len() + 2 * self.wide.len()
    }

    /// For each turn of a loop that builds a string: once that is large, throws at any limit that has been passed.
    #[inline(always)]
    pub fn check(&self, vm: &mut Vm) -> JsResult<()> {
        match self.bytes() {
            _ if self.too_long => Err(vm.string_too_long()),
            ..Vm::LARGE_BYTES => Ok(()),
            bytes => vm.check_room(bytes),
        }
    }

    #[inline(always)]
    pub fn push_chars(&mut self, chars: Chars<'_>) {
        let length = self.narrow.len() + chars.len();
        let has_room = self.wide.is_empty() && length <= self.narrow.capacity().min(JsString::MAX_LENGTH);
        if has_room && matches!(chars, Chars::Latin1(_)) {
            // SAFETY: the units fit the spare capacity, and fill it up to `length`.
            unsafe {
                chars.copy_to(self.narrow.as_mut_ptr().add(self.narrow.len()), false);
                self.narrow.set_len(length);
            }
        } else {
            self.grow_and_push(chars);
        }
    }

    fn grow_and_push(&mut self, chars: Chars<'_>) {
        self.too_long |= self.chars().len() + chars.len() > JsString::MAX_LENGTH;
        if self.too_long {
            return;
        }
        if self.wide.is_empty() && chars.fits_latin1() {
            self.narrow.reserve(chars.len().max(32));
            // SAFETY: the room was just reserved, and the copy fills it.
            unsafe {
                chars.copy_to(self.narrow.as_mut_ptr().add(self.narrow.len()), false);
                self.narrow.set_len(self.narrow.len() + chars.len());
            }
            return;
        }
        if self.wide.is_empty() {
            self.wide.reserve(self.narrow.capacity());
            self.wide.extend(self.narrow.drain(..).map(u16::from));
        }
        self.wide.reserve(chars.len());
        // SAFETY: the room was just reserved, and the copy fills it.
        unsafe {
            chars.copy_to(self.wide.as_mut_ptr().add(self.wide.len()).cast(), true);
            self.wide.set_len(self.wide.len() + chars.len());
        }
    }

    #[inline]
    pub fn push_unit(&mut self, unit: u16) {
        if unit < 256 && self.wide.is_empty() && self.narrow.len() < JsString::MAX_LENGTH {
            self.narrow.push(unit as u8);
        } else {
            self.push_chars(Chars::Utf16(&[unit]));
        }
    }

    /// Takes any code point up to U+10FFFF, surrogates included.
    pub fn push_code_point(&mut self, code_point: u32) {
        match char::from_u32(code_point) {
            Some(character) => self.push_chars(Chars::Utf16(character.encode_utf16(&mut [0; 2]))),
            None => self.push_unit(code_point as u16),
        }
    }

    #[inline]
    pub fn push_string(&mut self, string: JsString) {
        self.push_chars(string.chars());
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push_chars(Chars::Latin1(text.as_bytes()));
        } else {
            text.encode_utf16().for_each(|unit| self.push_unit(unit));
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.narrow.truncate(length);
        self.wide.truncate(length);
    }

    pub fn finish(&self, vm: &mut Vm) -> JsResult<JsString> {
        if self.too_long { Err(vm.string_too_long()) } else { Ok(JsString::new(vm, self.chars())) }
    }
}

impl std::fmt::Write for StringBuilder {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
