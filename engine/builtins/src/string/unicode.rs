//! The methods that read a string as Unicode text.

use std::borrow::Cow;

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use tierup_vm::{Call, Chars, JsResult, JsString, StringBuilder, Value, Vm};

use super::this_string;

/// The code point at `index`, which may be a lone surrogate, and the index after it.
#[inline]
pub fn code_point_at(chars: Chars<'_>, index: usize) -> Option<(u32, usize)> {
    let first = u32::from(chars.get(index)?);
    Some(match (first, chars.get(index + 1).map(u32::from)) {
        (0xD800..0xDC00, Some(second @ 0xDC00..0xE000)) => {
            (0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF), index + 2)
        }
        _ => (first, index + 1),
    })
}

fn is_text(string: JsString) -> bool {
    match string.chars() {
        Chars::Latin1(_) => true,
        Chars::Utf16(units) => {
            // The first test has no branches, so it runs a vector at a time.
            !units.iter().fold(false, |found, unit| found | (unit & 0xF800 == 0xD800))
                || char::decode_utf16(units.iter().copied()).all(|decoded| decoded.is_ok())
        }
    }
}

pub fn is_well_formed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(is_text(this_string(vm, call)?).into())
}

pub fn to_well_formed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    Ok(if is_text(string) { string } else { JsString::from_str(vm, &string.to_string()) }.into())
}

pub fn normalize(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    const PIECE: usize = 1 << 20;
    let string = this_string(vm, call)?;
    let form = if call.arg(0).is_undefined() { "NFC".to_owned() } else { call.arg(0).to_js_string(vm)?.to_string() };
    let normalize: fn(&[u16]) -> Cow<'_, [u16]> = match &*form {
        "NFC" if !string.is_wide() => return Ok(string.into()),
        "NFC" => |text| ComposingNormalizerBorrowed::new_nfc().normalize_utf16(text),
        "NFKC" => |text| ComposingNormalizerBorrowed::new_nfkc().normalize_utf16(text),
        "NFD" => |text| DecomposingNormalizerBorrowed::new_nfd().normalize_utf16(text),
        "NFKD" => |text| DecomposingNormalizerBorrowed::new_nfkd().normalize_utf16(text),
        _ => return Err(vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    if matches!(string.chars(), Chars::Latin1(bytes) if bytes.is_ascii()) {
        return Ok(string.into());
    }
    vm.check_room(2 * string.len())?;
    let units = string.chars().to_utf16();
    if units.len() < PIECE && is_text(string) {
        let normal = normalize(&units);
        return Ok(if normal == units { string } else { JsString::checked(vm, Chars::Utf16(&normal))? }.into());
    }
    // The normalizer would replace lone surrogates, so it is given only what lies between them.
    let (mut result, mut start, mut at) = (StringBuilder::new(), 0, 0);
    while let Some((code_point, next)) = code_point_at(Chars::Utf16(&units), at) {
        if char::from_u32(code_point).is_none() {
            result.push_chars(Chars::Utf16(&normalize(&units[start..at])));
            result.push_unit(units[at]);
            start = next;
        } else if at - start >= PIECE && matches!(code_point, ..0x300 | 0x4E00..0xA000 | 0xAC00..0xD7A4) {
            // Nothing combines with what comes before one of these, so a long text is cut here.
            result.push_chars(Chars::Utf16(&normalize(&units[start..at])));
            result.check(vm)?;
            start = at;
        }
        at = next;
    }
    result.push_chars(Chars::Utf16(&normalize(&units[start..])));
    Ok(result.finish(vm)?.into())
}
