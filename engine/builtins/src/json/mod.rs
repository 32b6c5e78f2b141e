//! `JSON`.
//!
//! <https://tc39.es/ecma262/#sec-json-object>

mod output;
mod parse;
mod revive;
mod stringify;

use tierup_vm::{Attributes, Call, Intrinsic, JsResult, JsString, Member, Object, Value, Vm, key, trace_fields};

pub use parse::parse;
pub use stringify::stringify;

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("JSON", &JSON)];

static JSON: Intrinsic = Intrinsic::object(
    "JSON",
    &[
        Member::method("parse", 2, |vm, call| {
            let text = call.arg(0).to_js_string(vm)?;
            if call.arg(1).is_callable() { revive::parse_and_revive(vm, text, call.arg(1)) } else { parse(vm, text) }
        }),
        Member::method("stringify", 3, |vm, call| stringify(vm, call.arg(0), call.arg(1), call.arg(2))),
        Member::method("rawJSON", 1, raw_json),
        Member::method("isRawJSON", 1, |_, call| {
            Ok(call.arg(0).as_object().and_then(Object::host_data::<RawJson>).is_some().into())
        }),
        Member::to_string_tag("JSON"),
    ],
);

/// The text of a primitive, which `stringify` writes as it is.
struct RawJson(JsString);
trace_fields!(RawJson { 0 });

fn raw_json(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let text = call.arg(0).to_js_string(vm)?;
    let is_space = |unit: Option<u16>| unit.is_none_or(|unit| parse::is_space(unit.into()));
    if is_space(text.chars().get(0)) || is_space(text.chars().units().next_back()) || parse(vm, text)?.is_object() {
        return Err(vm.syntax_error("Invalid value for JSON.rawJSON"));
    }
    let object = Object::new_host(vm, None, RawJson(text));
    object.put(vm, key!(vm, "rawJSON"), text, Attributes::PLAIN);
    object.ordinary_restrict(vm, true);
    Ok(object.into())
}
