//! The parts of the host that are written in JavaScript.

use tierup_vm::{JsResult, Value, Vm};

pub struct Internal {
    pub name: &'static str,
}

impl Internal {
    pub fn exports(&'static self, _vm: &mut Vm) -> JsResult<Value> {
        Ok(Value::UNDEFINED)
    }
}

pub fn node_module(_name: &str) -> Option<&'static Internal> {
    None
}

pub fn node_names() -> String {
    String::new()
}
