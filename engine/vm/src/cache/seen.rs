//! The kinds of value that an instruction has met.

use crate::{Kind, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Seen: u32 {
        /// For `IteratorStep`: stepping by index.
        const INT32 = 1;
        const DOUBLE = 1 << 8;
        /// Operands were int32 and the result was not.
        const OVERFLOW = 1 << 9;
        const STRING = 1 << 10;
        /// `undefined`, `null` or a boolean.
        const ODDBALL = 1 << 11;
        /// For `IteratorStep`: stepping a built-in iterator.
        const OBJECT = 1 << 12;
        const BIGINT = 1 << 13;
        const SYMBOL = 1 << 14;
        /// For `IteratorStep`: falling through to a call of `next`. For `JumpIfFastIterable`: not jumping.
        const GENERIC = 1 << 15;
    }
}

impl Seen {
    /// Two numbers count as int32 only if both are.
    #[inline(always)]
    pub fn of_pair(lhs: Value, rhs: Value) -> Seen {
        match Seen::of(lhs) | Seen::of(rhs) {
            both if both == Seen::INT32 | Seen::DOUBLE => Seen::DOUBLE,
            both => both,
        }
    }

    #[inline(always)]
    pub fn of(value: Value) -> Seen {
        match value.kind() {
            Some(Kind::String) => Seen::STRING,
            Some(Kind::BigInt) => Seen::BIGINT,
            Some(Kind::Symbol) => Seen::SYMBOL,
            Some(_) => Seen::OBJECT,
            None if value.is_int32() => Seen::INT32,
            None if value.is_number() => Seen::DOUBLE,
            None => Seen::ODDBALL,
        }
    }
}
