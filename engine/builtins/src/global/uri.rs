//! Percent-encoding: the URI functions, and Annex B's `escape` and `unescape`.
//!
//! <https://tc39.es/ecma262/#sec-uri-handling-functions>

use tierup_vm::{Call, Chars, ErrorKind, JsResult, StringBuilder, Throw, Value, Vm};

#[derive(Clone, Copy)]
pub(super) struct AsciiSet(u128);

impl AsciiSet {
    pub(super) const NONE: AsciiSet = AsciiSet(0);

    const fn with(self, members: &[u8]) -> AsciiSet {
        match members {
            [first, rest @ ..] => AsciiSet(self.0 | 1 << *first).with(rest),
            [] => self,
        }
    }

    #[inline]
    fn contains(self, unit: u16) -> bool {
        unit < 128 && self.0 >> unit & 1 != 0
    }
}

const WORD: AsciiSet = AsciiSet::NONE.with(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
pub(super) const UNRESERVED: AsciiSet = WORD.with(b"-.!~*'()");
pub(super) const RESERVED: AsciiSet = AsciiSet::NONE.with(b";/?:@&=+$,#");
pub(super) const IN_URI: AsciiSet = AsciiSet(UNRESERVED.0 | RESERVED.0);
const UNESCAPED: AsciiSet = WORD.with(b"@*+-./");

const PERCENT: u16 = b'%' as u16;

/// Copies a string, but at each unit that `is_special` lets `replace` write something else and say how many units of
/// the rest that stands for.
#[inline]
fn rewrite(
    vm: &mut Vm,
    value: Value,
    is_special: impl Fn(u16) -> bool,
    replace: impl Fn(Chars<'_>, &mut StringBuilder) -> Option<usize>,
) -> JsResult<Value> {
    let string = value.to_js_string(vm)?;
    let find = |chars: Chars<'_>| match chars {
        Chars::Latin1(bytes) => bytes.iter().position(|&byte| is_special(byte.into())),
        Chars::Utf16(units) => units.iter().position(|&unit| is_special(unit)),
    };
    let mut rest = string.chars();
    if find(rest).is_none() {
        return Ok(string.into());
    }
    let mut result = StringBuilder::with_capacity(rest.len() + rest.len() / 2 + 16);
    while let Some(start) = find(rest) {
        result.push_chars(rest.slice(0..start));
        let taken = replace(rest.slice(start..rest.len()), &mut result).ok_or_else(|| malformed(vm))?;
        rest = rest.slice(start + taken..rest.len());
        result.check(vm)?;
    }
    result.push_chars(rest);
    Ok(result.finish(vm)?.into())
}

fn malformed(vm: &mut Vm) -> Throw {
    vm.throw_error(ErrorKind::Uri, "URI malformed")
}

fn hex_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)])
}

fn push_escaped(result: &mut StringBuilder, byte: u8) {
    let [high, low] = hex_pair(byte);
    result.push_chars(Chars::Latin1(&[b'%', high, low]));
}

fn read_hex(chars: Chars<'_>, start: usize, count: usize) -> Option<u16> {
    let digit = |index| char::from_u32(chars.get(index)?.into())?.to_digit(16);
    (start..start + count).try_fold(0, |sum, index| Some(sum << 4 | digit(index)? as u16))
}

fn read_escaped(chars: Chars<'_>, start: usize) -> Option<u8> {
    (chars.get(start)? == PERCENT).then(|| Some(read_hex(chars, start + 1, 2)? as u8))?
}

pub(super) fn encode(vm: &mut Vm, value: Value, unescaped: AsciiSet) -> JsResult<Value> {
    let replace = |rest: Chars<'_>, result: &mut StringBuilder| {
        let character = char::decode_utf16(rest.units()).next()?.ok()?;
        character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| push_escaped(result, byte));
        Some(character.len_utf16())
    };
    rewrite(vm, value, |unit| !unescaped.contains(unit), replace)
}

pub(super) fn decode(vm: &mut Vm, value: Value, preserved: AsciiSet) -> JsResult<Value> {
    let replace = |rest: Chars<'_>, result: &mut StringBuilder| {
        let mut bytes = [read_escaped(rest, 0)?, 0, 0, 0];
        let count = (bytes[0].leading_ones() as usize).clamp(1, 4);
        for (index, byte) in bytes.iter_mut().enumerate().take(count).skip(1) {
            *byte = read_escaped(rest, 3 * index)?;
        }
        match bytes[0] {
            ascii if preserved.contains(ascii.into()) => result.push_chars(rest.slice(0..3)),
            ascii @ ..128 => result.push_unit(ascii.into()),
            _ => result.push_str(str::from_utf8(&bytes[..count]).ok()?),
        }
        Some(3 * count)
    };
    rewrite(vm, value, |unit| unit == PERCENT, replace)
}

pub(super) fn escape(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let replace = |rest: Chars<'_>, result: &mut StringBuilder| {
        match rest.get(0)?.to_be_bytes() {
            [0, low] => push_escaped(result, low),
            [high, low] => result.push_chars(Chars::Latin1([*b"%u", hex_pair(high), hex_pair(low)].as_flattened())),
        }
        Some(1)
    };
    rewrite(vm, call.arg(0), |unit| !UNESCAPED.contains(unit), replace)
}

pub(super) fn unescape(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let replace = |rest: Chars<'_>, result: &mut StringBuilder| {
        let (start, count) = if rest.get(1) == Some(b'u'.into()) { (2, 4) } else { (1, 2) };
        let (unit, taken) = read_hex(rest, start, count).map_or((PERCENT, 1), |unit| (unit, start + count));
        result.push_unit(unit);
        Some(taken)
    };
    rewrite(vm, call.arg(0), |unit| unit == PERCENT, replace)
}
