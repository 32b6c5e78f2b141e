//! Buffers, typed arrays, DataView and Atomics.

use tierup_vm::Member;

pub(crate) static GLOBALS: [Member; 0] = [];
