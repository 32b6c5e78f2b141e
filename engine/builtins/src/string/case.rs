//! Upper and lower case, in no particular locale.

use smallvec::SmallVec;
use tierup_vm::{Call, Chars, JsResult, JsString, Value, Vm};

use super::this_string;

pub fn to_lower_case(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    convert(vm, call, u8::to_ascii_lowercase, char::to_lowercase, str::to_lowercase)
}

pub fn to_upper_case(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    convert(vm, call, u8::to_ascii_uppercase, char::to_uppercase, str::to_uppercase)
}

#[inline(always)]
fn convert<I: Iterator<Item = char>>(
    vm: &mut Vm,
    call: &Call<'_>,
    ascii: impl Fn(&u8) -> u8,
    single: impl Fn(char) -> I,
    full: fn(&str) -> String,
) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    if let Chars::Latin1(bytes) = string.chars()
        && bytes.is_ascii()
    {
        if bytes.iter().fold(0, |changed, byte| changed | ascii(byte) ^ byte) == 0 {
            return Ok(string.into());
        }
        let fill = |target: &mut [u8]| target.iter_mut().zip(bytes).for_each(|(to, from)| *to = ascii(from));
        return Ok(JsString::from_latin1_with(vm, bytes.len(), fill).into());
    }
    if string.len() >= Vm::LARGE_BYTES {
        return Ok(convert_text(vm, string, full)?.into());
    }
    let mut units: SmallVec<[u16; 64]> = SmallVec::from_slice(&string.chars().to_utf16());
    for unit in &mut units {
        *unit = match u8::try_from(*unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii(&byte).into(),
            None => match convert_unit(*unit, &single) {
                Some(converted) => converted,
                None => return Ok(convert_text(vm, string, full)?.into()),
            },
        };
    }
    Ok(JsString::new(vm, Chars::Utf16(&units)).into())
}

/// Gives nothing unless the unit is a character that becomes one unit, whatever its neighbours.
fn convert_unit<I: Iterator<Item = char>>(unit: u16, convert: impl Fn(char) -> I) -> Option<u16> {
    let mut converted = convert(char::from_u32(unit.into()).filter(|&character| character != 'Σ')?);
    converted.next().filter(|_| converted.next().is_none())?.try_into().ok()
}

/// Converts each stretch between lone surrogates as a whole, since a sigma depends on its neighbours. A long one is
/// cut after a space, or anywhere if there is no sigma.
fn convert_text(vm: &mut Vm, string: JsString, convert: fn(&str) -> String) -> JsResult<JsString> {
    const PIECE: usize = 1 << 16;
    let (mut result, mut stretch) = (Vec::with_capacity(string.len()), String::with_capacity(string.len().min(PIECE)));
    let has_sigma = string.is_wide() && string.chars().units().any(|unit| u32::from(unit) == u32::from('Σ'));
    for decoded in char::decode_utf16(string.chars().units()) {
        match decoded {
            Ok(character) if stretch.len() >= PIECE && (character == ' ' || !has_sigma) => {
                stretch.push(character);
                result.extend(convert(&std::mem::take(&mut stretch)).encode_utf16());
                vm.check_room(size_of_val(&result[..]))?;
            }
            Ok(character) => stretch.push(character),
            Err(lone) => {
                result.extend(convert(&std::mem::take(&mut stretch)).encode_utf16());
                result.push(lone.unpaired_surrogate());
            }
        }
    }
    result.extend(convert(&stretch).encode_utf16());
    JsString::checked(vm, Chars::Utf16(&result))
}
