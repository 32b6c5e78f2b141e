//! `RegExp`.

use tierup_vm::{Intrinsic, Member};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static PROTOTYPE: Intrinsic = Intrinsic::object("RegExp.prototype", &[]);

pub(crate) fn from_literal(
    vm: &mut tierup_vm::Vm,
    _pattern: tierup_vm::JsString,
    _flags: tierup_vm::JsString,
) -> tierup_vm::JsResult<tierup_vm::Object> {
    Err(vm.syntax_error("regular expressions are not built yet"))
}
