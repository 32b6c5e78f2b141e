//! Upper and lower case, in no particular locale.

use icu_properties::CodePointSetData;
use icu_properties::props::{CaseIgnorable, Cased};
use smallvec::SmallVec;
use tierup_vm::{Call, Chars, JsResult, JsString, Value, Vm};

use super::{code_point_at, this_string};

pub fn to_lower_case(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    convert(vm, call, u8::to_ascii_lowercase, char::to_lowercase)
}

pub fn to_upper_case(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    convert(vm, call, u8::to_ascii_uppercase, char::to_uppercase)
}

#[inline(always)]
fn convert<I: Iterator<Item = char>>(
    vm: &mut Vm,
    call: &Call<'_>,
    ascii: impl Fn(&u8) -> u8,
    single: impl Fn(char) -> I,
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
        return Ok(convert_text(vm, string.chars(), &single)?.into());
    }
    let mut units: SmallVec<[u16; 64]> = SmallVec::from_slice(&string.chars().to_utf16());
    for unit in &mut units {
        *unit = match u8::try_from(*unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii(&byte).into(),
            None => match convert_unit(*unit, &single) {
                Some(converted) => converted,
                None => return Ok(convert_text(vm, string.chars(), &single)?.into()),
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

fn convert_text<I: Iterator<Item = char>>(
    vm: &mut Vm,
    chars: Chars<'_>,
    convert: impl Fn(char) -> I,
) -> JsResult<JsString> {
    let (mut units, mut at) = (Vec::<u16>::with_capacity(chars.len().min(Vm::LARGE_BYTES)), 0);
    while let Some((code_point, next)) = code_point_at(chars, at) {
        match char::from_u32(code_point) {
            Some('Σ') if convert('Σ').eq(['σ']) && ends_word(chars, at) => units.push('ς' as u16),
            Some(character) => convert(character).for_each(|new| units.extend(&*new.encode_utf16(&mut [0; 2]))),
            None => units.push(code_point as u16),
        }
        vm.check_room(size_of_val(&units[..]))?;
        at = next;
    }
    JsString::checked(vm, Chars::Utf16(&units))
}

/// Unicode's `Final_Sigma` condition, for the unit at `at`.
fn ends_word(chars: Chars<'_>, at: usize) -> bool {
    leads_to_letter(chars, (0..at).rev()) && !leads_to_letter(chars, at + 1..chars.len())
}

/// Whether the first character at these positions that matters to case has a case itself.
fn leads_to_letter(chars: Chars<'_>, positions: impl Iterator<Item = usize>) -> bool {
    let starts_character = |&at: &usize| at == 0 || code_point_at(chars, at - 1).is_some_and(|(_, next)| next == at);
    let mut code_points = positions.filter(starts_character).filter_map(|at| Some(code_point_at(chars, at)?.0));
    let found = code_points.find(|&code_point| !CodePointSetData::new::<CaseIgnorable>().contains32(code_point));
    found.is_some_and(|code_point| CodePointSetData::new::<Cased>().contains32(code_point))
}
