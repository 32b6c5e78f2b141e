//! From source text to running code.

use std::path::Path;

use tierup_vm::{JsResult, Object, Value, Vm};

use crate::Location;

/// Runs a script in the current realm.
pub fn run(vm: &mut Vm, name: &str, text: Vec<u8>) -> JsResult<Value> {
    vm.run_script(tierup_bytecode::Source::new(name, text))
}

pub(crate) fn run_main(vm: &mut Vm, path: &Path, text: String) -> JsResult<Value> {
    run(vm, &path.to_string_lossy(), text.into_bytes())
}

/// A value as source text, with its lone surrogates kept.
pub fn source_text(vm: &mut Vm, value: Value) -> JsResult<Vec<u8>> {
    Ok(tierup_syntax::wtf8_from_utf16(value.to_js_string(vm)?.chars().units()))
}

pub(crate) fn syntax_error_location(vm: &mut Vm, error: Object) -> Option<Location> {
    tierup_vm::runtime::compile_error_place(vm, error).map(|(source, position)| Location::new(&source, position))
}
