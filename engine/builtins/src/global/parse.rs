//! `parseInt` and `parseFloat`.

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use smallvec::SmallVec;
use tierup_vm::ops::is_white_space;
use tierup_vm::{Call, Chars, JsResult, Value, Vm};

/// In any radix, an integer with more digits is past the largest double.
const MAX_FINITE_DIGITS: usize = 1024;

/// Gives `parse` what follows the leading white space and sign, as far as a number could reach.
fn parse_signed(chars: Chars<'_>, parse: impl FnOnce(&[u8]) -> Option<f64>) -> Value {
    let rest = chars.slice(chars.units().take_while(|&unit| is_white_space(unit)).count()..chars.len());
    let narrowed: SmallVec<[u8; 32]>;
    let bytes = match rest {
        Chars::Latin1(bytes) => bytes,
        Chars::Utf16(units) => {
            let is_numeric = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
            narrowed = units.iter().map_while(|&unit| u8::try_from(unit).ok().filter(is_numeric)).collect();
            &narrowed
        }
    };
    let number = match bytes {
        [b'-', unsigned @ ..] => parse(unsigned).map(|number| -number),
        [b'+', unsigned @ ..] | unsigned => parse(unsigned),
    };
    number.map_or(Value::NAN, Value::number)
}

/// <https://tc39.es/ecma262/#sec-parsefloat-string>
pub(super) fn parse_float(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let Some(number) = call.arg(0).as_number() {
        // Adding zero turns -0 into +0, as its text would.
        return Ok((number + 0.0).into());
    }

    Ok(parse_signed(call.arg(0).to_js_string(vm)?.chars(), |text| match text.first()? {
        b'0'..=b'9' | b'.' => fast_float2::parse_partial(text).ok().map(|(number, _)| number),
        _ => text.starts_with(b"Infinity").then_some(f64::INFINITY),
    }))
}

/// <https://tc39.es/ecma262/#sec-parseint-string-radix>
pub(super) fn parse_int(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let Some(number @ 1.0..1e21) = call.arg(0).as_number()
        && (call.arg(1).is_undefined() || call.arg(1).as_int32() == Some(10))
    {
        return Ok(number.trunc().into());
    }

    let string = call.arg(0).to_js_string(vm)?;
    let radix = call.arg(1).to_int32(vm)?;
    Ok(parse_signed(string.chars(), |text| match (radix, text) {
        (0 | 16, [b'0', b'x' | b'X', digits @ ..]) => leading_integer(digits, 16),
        (0, _) => leading_integer(text, 10),
        (2..=36, _) => leading_integer(text, radix as u32),
        _ => None,
    }))
}

fn leading_integer(text: &[u8], radix: u32) -> Option<f64> {
    let mut digits = text.iter().map_while(|&byte| char::from(byte).to_digit(radix)).peekable();
    digits.peek()?;
    let small =
        digits.clone().try_fold(0_u64, |sum, digit| sum.checked_mul(radix.into())?.checked_add(u64::from(digit)));
    small.map(|integer| integer as f64).or_else(|| {
        let significant = digits.skip_while(|&digit| digit == 0).take(MAX_FINITE_DIGITS + 1);
        BigUint::from_radix_be(&significant.map(|digit| digit as u8).collect::<Vec<_>>(), radix)?.to_f64()
    })
}
