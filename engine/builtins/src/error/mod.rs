//! `Error` and the native errors.

use tierup_vm::{Intrinsic, Member};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static CONSTRUCTOR: Intrinsic = Intrinsic::object("Error", &[]);
pub static PROTOTYPE: Intrinsic = Intrinsic::object("Error.prototype", &[]);
pub(crate) const PROTOTYPES: [&Intrinsic; 7] = [&PROTOTYPE; 7];
