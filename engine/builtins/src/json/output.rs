//! The text that `JSON.stringify` builds, and the quoting of strings.
//!
//! Most of it comes as a few bytes at a time, so those go straight into a buffer, and a builder sees them only when a
//! unit past Latin-1 follows.

use tierup_vm::{Chars, JsResult, JsString, PropertyKey, StringBuilder, Vm};

use super::parse::Unit;
use crate::string::code_point_at;

const REMEMBERED_KEYS: usize = 32;
/// Escapes can make a string six times as long, so the limits are checked after each piece of this many units.
const PIECE: usize = 1 << 16;

/// A short key, and the text for it with its quotes.
#[derive(Clone, Copy, Default)]
struct QuotedKey {
    key: Option<JsString>,
    text: [u8; 23],
    length: u8,
}

/// It lives on the native stack, where the collector sees its keys.
pub(super) struct Output {
    earlier: StringBuilder,
    latin1: Vec<u8>,
    keys: [QuotedKey; REMEMBERED_KEYS],
}

impl Output {
    pub fn new() -> Output {
        Output { earlier: StringBuilder::new(), latin1: Vec::with_capacity(256), keys: Default::default() }
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.latin1.push(byte);
    }

    #[inline(always)]
    pub fn ascii(&mut self, text: &str) {
        self.latin1.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub fn chars(&mut self, chars: Chars<'_>) {
        match chars {
            Chars::Latin1(bytes) => self.latin1.extend_from_slice(bytes),
            Chars::Utf16(_) => self.wide(chars),
        }
    }

    fn wide(&mut self, chars: Chars<'_>) {
        self.earlier.push_chars(Chars::Latin1(&self.latin1));
        self.earlier.push_chars(chars);
        self.latin1.clear();
    }

    #[inline(always)]
    fn is_too_long(&self) -> bool {
        self.latin1.len() > JsString::MAX_LENGTH || self.earlier.is_too_long()
    }

    /// Throws at any limit that has been passed.
    #[inline(always)]
    pub fn check(&self, vm: &mut Vm) -> JsResult<()> {
        if self.is_too_long() {
            Err(vm.string_too_long())
        } else {
            vm.check_room(self.latin1.len() + self.earlier.bytes())
        }
    }

    pub fn finish(&mut self, vm: &mut Vm) -> JsResult<JsString> {
        if self.earlier.chars().is_empty() && !self.is_too_long() {
            return Ok(JsString::new(vm, Chars::Latin1(&self.latin1)));
        }
        self.wide(Chars::Latin1(&[]));
        self.earlier.finish(vm)
    }

    #[inline(always)]
    pub fn key(&mut self, vm: &mut Vm, key: PropertyKey) -> JsResult<()> {
        let known = &self.keys[key.hash_code() as usize % REMEMBERED_KEYS];
        if known.key.is_none_or(|name| key.raw() != name.into()) {
            return self.new_key(vm, key);
        }
        // Copying a fixed size and cutting it back is quicker than copying the right size.
        let end = self.latin1.len() + usize::from(known.length);
        self.latin1.extend_from_slice(&known.text);
        self.latin1.truncate(end);
        Ok(())
    }

    fn new_key(&mut self, vm: &mut Vm, key: PropertyKey) -> JsResult<()> {
        let (name, start) = (key.to_value(vm).to_js_string(vm)?, self.latin1.len());
        self.quote(vm, name.chars())?;
        let entry = &mut self.keys[key.hash_code() as usize % REMEMBERED_KEYS];
        if !name.is_wide()
            && let Some(text) = entry.text.get_mut(..self.latin1.len() - start)
        {
            text.copy_from_slice(&self.latin1[start..]);
            (entry.key, entry.length) = (Some(name), text.len() as u8);
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-quotejsonstring>
    #[inline]
    pub fn quote(&mut self, vm: &mut Vm, chars: Chars<'_>) -> JsResult<()> {
        self.byte(b'"');
        match chars {
            Chars::Latin1(units) if units.len() <= PIECE => self.escape(units),
            Chars::Utf16(units) if units.len() <= PIECE => self.escape(units),
            Chars::Latin1(units) => self.escape_in_pieces(vm, units)?,
            Chars::Utf16(units) => self.escape_in_pieces(vm, units)?,
        }
        self.byte(b'"');
        Ok(())
    }

    #[cold]
    fn escape_in_pieces<U: Unit>(&mut self, vm: &mut Vm, mut units: &[U]) -> JsResult<()> {
        // A piece ends after a whole code point.
        while let Some((_, end)) = code_point_at(U::chars(units), PIECE) {
            self.escape(&units[..end]);
            self.check(vm)?;
            units = &units[end..];
        }
        self.escape(units);
        Ok(())
    }

    #[inline(always)]
    fn escape<U: Unit>(&mut self, mut units: &[U]) {
        while !units.is_empty() {
            let (plain, rest) = units.split_at(U::plain_prefix(units));
            self.chars(U::chars(plain));
            units = if rest.is_empty() { rest } else { &rest[self.special(rest)..] };
        }
    }

    /// Writes the unit or surrogate pair at the start, and says how long it is.
    #[inline(never)]
    fn special<U: Unit>(&mut self, units: &[U]) -> usize {
        match units[0].into() {
            0x22 => self.ascii("\\\""),
            0x5C => self.ascii("\\\\"),
            8 => self.ascii("\\b"),
            9 => self.ascii("\\t"),
            10 => self.ascii("\\n"),
            12 => self.ascii("\\f"),
            13 => self.ascii("\\r"),
            0xD800..0xDC00 if units.get(1).is_some_and(|&next| (0xDC00..0xE000).contains(&next.into())) => {
                self.chars(U::chars(&units[..2]));
                return 2;
            }
            other => {
                self.ascii("\\u");
                self.latin1.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[(other >> shift & 15) as usize]));
            }
        }
        1
    }
}
