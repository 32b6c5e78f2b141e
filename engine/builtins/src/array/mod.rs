//! `Array`.

use tierup_vm::{Intrinsic, Member};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static VALUES: Intrinsic = Intrinsic::object("values", &[]);
pub static ITERATOR_PROTOTYPE: Intrinsic = Intrinsic::object("ArrayIteratorPrototype", &[]);
pub static PROTOTYPE: Intrinsic = Intrinsic::object("Array.prototype", &[]).of_kind(tierup_vm::Kind::Array);
