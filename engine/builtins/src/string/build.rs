//! The methods that make a longer string.

use tierup_vm::{Call, JsResult, JsString, Value, Vm};

use super::this_string;

pub fn concat(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut result = this_string(vm, call)?;
    for argument in call.args {
        let next = argument.to_js_string(vm)?;
        result = result.concat(vm, next)?;
    }
    Ok(result.into())
}

pub fn repeat(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    let count = call.arg(0).to_integer_or_infinity(vm)?;
    if count < 0.0 || count.is_infinite() {
        return Err(vm.range_error(format!("Invalid count value: {}", call.arg(0))));
    }
    Ok(string.cycle(vm, string.len().saturating_mul(count as usize))?.into())
}

/// <https://tc39.es/ecma262/#sec-stringpaddingbuiltinsimpl>
pub fn pad(vm: &mut Vm, call: &Call<'_>, at_start: bool) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    let missing = (call.arg(0).to_length(vm)? as usize).saturating_sub(string.len());
    if missing == 0 {
        return Ok(string.into());
    }
    let filler =
        if call.arg(1).is_undefined() { JsString::from_unit(vm, 0x20) } else { call.arg(1).to_js_string(vm)? };
    let padding = filler.cycle(vm, missing)?;
    Ok(if at_start { padding.concat(vm, string) } else { string.concat(vm, padding) }?.into())
}
