//! Upper and lower case, in no particular locale.

use tierup_vm::{Call, Chars, JsResult, JsString, Value, Vm};

use super::this_string;

pub fn to_lower_case(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    convert(vm, call, u8::to_ascii_lowercase, str::to_lowercase)
}

pub fn to_upper_case(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    convert(vm, call, u8::to_ascii_uppercase, str::to_uppercase)
}

#[inline(always)]
fn convert(vm: &mut Vm, call: &Call<'_>, ascii: impl Fn(&u8) -> u8, full: fn(&str) -> String) -> JsResult<Value> {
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
    Ok(convert_text(vm, string, full)?.into())
}

/// Converts each stretch between lone surrogates as a whole, since a sigma depends on its neighbours.
fn convert_text(vm: &mut Vm, string: JsString, convert: fn(&str) -> String) -> JsResult<JsString> {
    let (mut result, mut stretch) = (Vec::with_capacity(string.len()), String::with_capacity(string.len()));
    for decoded in char::decode_utf16(string.chars().units()) {
        match decoded {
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
