//! `Function`.

use tierup_vm::{Intrinsic, Member};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static PROTOTYPE: Intrinsic = Intrinsic::object("Function.prototype", &[]);
pub static THROW_TYPE_ERROR: Intrinsic = Intrinsic::object("ThrowTypeError", &[]);
