//! `RegExp.escape`.
//!
//! <https://tc39.es/ecma262/#sec-regexp.escape>

use tierup_vm::ops::is_white_space;
use tierup_vm::{Call, JsResult, StringBuilder, Value, Vm};

pub fn escape(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let Some(string) = call.arg(0).as_string() else {
        return Err(vm.type_error(format!("RegExp.escape takes a string, not {}", call.arg(0))));
    };
    let numeric = |unit: u16| if unit <= 0xFF { format!("\\x{unit:02x}") } else { format!("\\u{unit:04x}") };
    let mut result = StringBuilder::new();
    for (index, decoded) in char::decode_utf16(string.chars().units()).enumerate() {
        match decoded {
            Err(lone) => result.push_str(&numeric(lone.unpaired_surrogate())),
            Ok(c) if "^$\\.*+?()[]{}|/".contains(c) => result.push_str(&format!("\\{c}")),
            Ok(c @ '\t'..='\r') => result.push_str(["\\t", "\\n", "\\v", "\\f", "\\r"][c as usize - 9]),
            Ok(c)
                if (index == 0 && c.is_ascii_alphanumeric())
                    || ",-=<>#&!%:;@~'`\"".contains(c)
                    || u16::try_from(c).is_ok_and(is_white_space) =>
            {
                result.push_str(&numeric(c as u16));
            }
            Ok(c) => result.push_code_point(c.into()),
        }
        result.check(vm)?;
    }
    Ok(result.finish(vm)?.into())
}
