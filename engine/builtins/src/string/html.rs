//! Annex B's methods that wrap a string in an HTML tag.

use tierup_vm::{Call, JsResult, StringBuilder, Value, Vm};

use super::this_string;

/// <https://tc39.es/ecma262/#sec-createhtml>
pub fn wrap(vm: &mut Vm, call: &Call<'_>, tag: &str, attribute: Option<&str>) -> JsResult<Value> {
    let content = this_string(vm, call)?;
    let mut result = StringBuilder::new();
    result.push_str(&format!("<{tag}"));
    if let Some(attribute) = attribute {
        result.push_str(&format!(" {attribute}=\""));
        for unit in call.arg(0).to_js_string(vm)?.chars().units() {
            if unit == u16::from(b'"') {
                result.push_str("&quot;")
            } else {
                result.push_unit(unit)
            }
            result.check(vm)?;
        }
        result.push_str("\"");
    }
    result.push_str(">");
    result.push_string(content);
    result.push_str(&format!("</{tag}>"));
    Ok(result.finish(vm)?.into())
}
