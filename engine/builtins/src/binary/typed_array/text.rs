//! A typed array's elements as one string.

use tierup_vm::{Call, JsResult, JsString, StringBuilder, Value, Vm, key};

use super::validate;

fn join_with(
    vm: &mut Vm,
    array: Value,
    separator: Value,
    show: impl Fn(&mut Vm, Value) -> JsResult<Value>,
) -> JsResult<Value> {
    let (array, length) = validate(vm, array)?;
    let separator = if separator.is_undefined() { JsString::from_str(vm, ",") } else { separator.to_js_string(vm)? };
    let mut text = StringBuilder::new();
    for index in 0..length {
        vm.check_stack().and_then(|()| text.check(vm))?;
        if index > 0 {
            text.push_string(separator);
        }
        match array.get(vm, index) {
            Value::UNDEFINED => {}
            element => match show(vm, element)? {
                shown if let Some(integer) = shown.as_int32() => text.push_str(itoa::Buffer::new().format(integer)),
                shown => text.push_string(shown.to_js_string(vm)?),
            },
        }
    }
    Ok(text.finish(vm)?.into())
}

pub(super) fn join(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    join_with(vm, call.this, call.arg(0), |_, element| Ok(element))
}

pub(super) fn to_locale_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    join_with(vm, call.this, Value::UNDEFINED, |vm, element| element.invoke(vm, key!(vm, "toLocaleString"), &[]))
}
