//! Numbers, strings, templates and regular expressions. Scanning finds where a string ends; [`cook`] gives its value.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use num_bigint::BigUint;

use super::{IS_WORD_BYTE, Problem, Scanned, Scanner, UNEXPECTED, is_word_part, is_word_start};
use crate::text::{Text, decode, encode, line_terminator};
use crate::token::TokenKind;

impl Scanner<'_, '_> {
    pub(super) fn number(&mut self, start: usize) -> Scanned {
        let (kind, end) = match (self.byte(start), self.byte(start + 1)) {
            (b'0', b'x' | b'X') => self.prefixed_integer(start + 2, 16)?,
            (b'0', b'o' | b'O') => self.prefixed_integer(start + 2, 8)?,
            (b'0', b'b' | b'B') => self.prefixed_integer(start + 2, 2)?,
            (b'0', b'_') => return Err((start + 1, "Numeric separator can not be used after leading 0")),
            (b'0', b'0'..=b'9') => self.leading_zero(start)?,
            _ => self.decimal(start, self.digits(start, 10)?)?,
        };
        let next = self.byte(end);
        if IS_WORD_BYTE[usize::from(next)] || (!next.is_ascii() && is_word_start(decode(self.source, end).0)) {
            return Err((end, UNEXPECTED));
        }
        Ok((kind, end))
    }

    /// The end of a run of digits and separators, which may be empty.
    #[inline]
    fn digits(&self, start: usize, radix: u32) -> Result<usize, Problem> {
        let is_digit = |at| char::from(self.byte(at)).is_digit(radix);
        let mut at = start;
        while is_digit(at) {
            at += 1;
            if self.byte(at) == b'_' {
                at += 1;
                if !is_digit(at) {
                    return Err((at - 1, "Numeric separators are only allowed between two digits"));
                }
            }
        }
        Ok(at)
    }

    fn required_digits(&self, start: usize, radix: u32) -> Result<usize, Problem> {
        self.digits(start, radix).and_then(|end| if end == start { Err((start, UNEXPECTED)) } else { Ok(end) })
    }

    fn prefixed_integer(&mut self, start: usize, radix: u32) -> Scanned {
        let end = self.required_digits(start, radix)?;
        if self.byte(end) == b'n' {
            return Ok((TokenKind::BigInt, end + 1));
        }
        self.cursor.number = integer_value(&self.source[start..end], radix);
        Ok((TokenKind::Number, end))
    }

    fn leading_zero(&mut self, start: usize) -> Scanned {
        self.cursor.token.legacy_octal = true;
        let end = start + self.source[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = &self.source[start..end];
        if digits.iter().any(|&digit| digit >= b'8') {
            return self.decimal(start, end);
        }
        self.cursor.number = integer_value(digits, 8);
        Ok((TokenKind::Number, end))
    }

    fn decimal(&mut self, start: usize, integer_end: usize) -> Scanned {
        let mut end = integer_end;
        if self.byte(end) == b'n' && !self.cursor.token.legacy_octal {
            return Ok((TokenKind::BigInt, end + 1));
        }
        if self.byte(end) == b'.' {
            end = self.digits(end + 1, 10)?;
        }
        if matches!(self.byte(end), b'e' | b'E') {
            end = self.required_digits(end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-')), 10)?;
        }
        let text = &self.source[start..end];
        self.cursor.number = if end == integer_end && text.len() < 16 {
            integer_value(text, 10)
        } else {
            let plain: smallvec::SmallVec<[u8; 32]> = text.iter().copied().filter(|&byte| byte != b'_').collect();
            fast_float2::parse(plain).map_err(|_| (start, UNEXPECTED))?
        };
        Ok((TokenKind::Number, end))
    }

    pub(super) fn string(&mut self, start: usize) -> Scanned {
        let quote = self.source[start];
        let mut at = start + 1;
        loop {
            match self.source.get(at) {
                Some(&byte) if byte == quote => return Ok((TokenKind::String, at + 1)),
                None | Some(b'\n' | b'\r') => return Err((start, "Unterminated string")),
                Some(b'\\') if at + 1 < self.source.len() => {
                    let escape = escape(self.source, at)?;
                    self.cursor.token.escaped = true;
                    self.cursor.token.legacy_octal |= escape.legacy_octal;
                    at = escape.end;
                }
                Some(_) => at += 1,
            }
        }
    }

    /// Escapes are not checked here, since a tagged template may hold invalid ones.
    pub(super) fn template(&mut self, start: usize) -> Scanned {
        let mut at = start + 1;
        loop {
            match self.source[at..] {
                [b'`', ..] => return Ok((TokenKind::TemplateEnd, at + 1)),
                [b'$', b'{', ..] => return Ok((TokenKind::TemplatePart, at + 2)),
                [b'\\', _, ..] => at += 2,
                [_, ..] => at += 1,
                [] => return Err((start, "Unterminated template")),
            }
        }
    }

    pub(super) fn regexp(&mut self, start: usize) -> Scanned {
        let (mut at, mut in_class, mut escaped) = (start + 1, false, false);
        loop {
            if at == self.source.len() || line_terminator(&self.source[at..]) != 0 {
                return Err((start, "Invalid regular expression: missing /"));
            }
            at += 1;
            match self.source[at - 1] {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => break,
                _ => {}
            }
        }
        while at < self.source.len() {
            let (point, length) = decode(self.source, at);
            if !is_word_part(point) {
                break;
            }
            at += length;
        }
        Ok((TokenKind::RegExp, at))
    }
}

fn integer_value(text: &[u8], radix: u32) -> f64 {
    let digits = text.iter().filter_map(|&byte| char::from(byte).to_digit(radix));
    let small =
        digits.clone().try_fold(0u64, |value, digit| value.checked_mul(radix.into())?.checked_add(digit.into()));
    small.map_or_else(
        || {
            // Going through decimal text rounds once, correctly.
            let digits: Vec<u8> = digits.map(|digit| digit as u8).collect();
            let finite = BigUint::from_radix_be(&digits, radix).filter(|value| value.bits() <= 1024);
            finite.and_then(|value| value.to_string().parse().ok()).unwrap_or(f64::INFINITY)
        },
        |value| value as f64,
    )
}

struct Escape {
    /// `None` for a line continuation.
    point: Option<u32>,
    end: usize,
    legacy_octal: bool,
}

/// The escape whose backslash is at `start`, which is not the last byte.
fn escape(text: &[u8], start: usize) -> Result<Escape, Problem> {
    let at = start + 1;
    let simple = |point: u8| (u32::from(point), at + 1);
    let mut legacy_octal = false;
    let (point, end) = match text[at] {
        b'b' => simple(8),
        b't' => simple(b'\t'),
        b'n' => simple(b'\n'),
        b'v' => simple(11),
        b'f' => simple(12),
        b'r' => simple(b'\r'),
        b'x' => (hex(text.get(at + 1..at + 3)).ok_or((start, "Invalid hexadecimal escape sequence"))?, at + 3),
        b'u' => unicode_escape(text, at + 1).ok_or((start, "Invalid Unicode escape sequence"))?,
        b'0' if !text.get(at + 1).is_some_and(u8::is_ascii_digit) => simple(0),
        first @ b'0'..=b'9' => {
            legacy_octal = true;
            let longest = if first <= b'3' { 3 } else { 2 };
            match text[at..].iter().take(longest).take_while(|digit| matches!(digit, b'0'..=b'7')).count() {
                0 => simple(first),
                length => (integer_value(&text[at..at + length], 8) as u32, at + length),
            }
        }
        _ => match line_terminator(&text[at..]) {
            0 => {
                let (point, length) = decode(text, at);
                (point, at + length)
            }
            length => return Ok(Escape { point: None, end: at + length, legacy_octal }),
        },
    };
    Ok(Escape { point: Some(point), end, legacy_octal })
}

fn hex(digits: Option<&[u8]>) -> Option<u32> {
    digits.filter(|digits| !digits.is_empty())?.iter().try_fold(0, |value, &digit| {
        Some(value << 4 | char::from(digit).to_digit(16)?).filter(|&value| value <= char::MAX.into())
    })
}

/// The code point and the end of the escape whose `\u` ends at `at`.
pub(super) fn unicode_escape(text: &[u8], at: usize) -> Option<(u32, usize)> {
    if text.get(at) != Some(&b'{') {
        return Some((hex(text.get(at..at + 4))?, at + 4));
    }
    let close = at + 1 + text[at + 1..].iter().take_while(|digit| digit.is_ascii_hexdigit()).count();
    (text.get(close) == Some(&b'}')).then_some((hex(text.get(at + 1..close))?, close + 1))
}

/// The value of the text between the delimiters of a string or template. A problem's offset is within `raw`.
pub(crate) fn cook<'a>(raw: &'a [u8], arena: &'a Bump, allow_octal: bool) -> Result<Text<'a>, Problem> {
    if !raw.contains(&b'\\') {
        return Ok(Text(raw));
    }
    let mut value = ArenaVec::with_capacity_in(raw.len(), arena);
    let mut at = 0;
    while let Some(length) = memchr::memchr(b'\\', &raw[at..]) {
        value.extend_from_slice_copy(&raw[at..at + length]);
        let escape = escape(raw, at + length)?;
        if escape.legacy_octal && !allow_octal {
            return Err((at + length, "Octal escape sequences are not allowed in template strings"));
        }
        if let Some(point) = escape.point {
            encode(point, &mut value);
        }
        at = escape.end;
    }
    value.extend_from_slice_copy(&raw[at..]);
    Ok(Text(value.into_bump_slice()))
}

/// Templates see CR and CR LF as LF.
pub(crate) fn normalize_line_ends<'a>(raw: &'a [u8], arena: &'a Bump) -> &'a [u8] {
    if !raw.contains(&b'\r') {
        return raw;
    }
    let normalized = raw.iter().enumerate().filter_map(|(at, &byte)| match byte {
        b'\r' => (raw.get(at + 1) != Some(&b'\n')).then_some(b'\n'),
        _ => Some(byte),
    });
    ArenaVec::from_iter_in(normalized, arena).into_bump_slice()
}
