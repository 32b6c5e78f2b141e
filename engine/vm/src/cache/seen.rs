//! The kinds of value that an instruction has met.

use crate::{Kind, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Seen: u32 {
        /// It has the lowest byte to itself, so that fast paths can record it with a plain store. For `IteratorStep`
        /// it means stepping by index.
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
    #[inline]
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
