//! The rare operations behind `CallRuntime`, and the ways from source text to a function.

use tierup_bytecode::{Bytecode, FunctionInfo, Runtime};

use crate::{JsResult, Value, Vm};

pub fn call(vm: &mut Vm, function: Runtime, args: &[Value]) -> JsResult<Value> {
    match function {
        Runtime::ThrowTypeError => {
            let message = args[0].to_js_string(vm)?;
            Err(vm.type_error(message.to_string()))
        }
    }
}

/// Compiles a function on its first call.
pub(crate) fn compile_lazily(vm: &mut Vm, _info: &FunctionInfo) -> JsResult<Bytecode> {
    Err(vm.syntax_error("no bytecode generator"))
}
