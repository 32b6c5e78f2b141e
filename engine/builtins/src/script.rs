//! Running the parts of the library that are written in JavaScript.
//!
//! Each is one strict function expression that names no global, since programs can replace those. It is compiled when
//! it is first needed, and only ever called by a built-in, so programs never get hold of it.

use tierup_bytecode::Source;
use tierup_vm::{JsResult, Value, Vm};

/// A new function, with feedback of its own.
pub(crate) fn instantiate(vm: &mut Vm, expression: &str) -> JsResult<Value> {
    vm.run_script(Source::new(Source::BUILTIN_NAME, format!("'use strict';({expression})")))
}
