//! Map, Set and the weak collections.

use tierup_vm::Member;

pub(crate) static GLOBALS: [Member; 0] = [];
