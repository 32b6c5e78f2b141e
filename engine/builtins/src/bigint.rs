//! `BigInt`.

use tierup_vm::{Intrinsic, Member};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static PROTOTYPE: Intrinsic = Intrinsic::object("BigInt.prototype", &[]);
