//! Values in words.

use tierup_vm::{JsResult, Kind, Value, Vm, key};

pub fn inspect(vm: &mut Vm, value: Value) -> JsResult<String> {
    match value.as_kind(Kind::Error) {
        Some(error) => error.get(vm, key!(vm, "stack")).and_then(|stack| super::to_text(vm, stack)),
        None => Ok(value.to_string()),
    }
}
