//! Handlers for operators. `OP` is a `BinaryOp`.

use tierup_bytecode::{BinaryOp, Instruction as I, Register};

use crate::cache::Seen;
use crate::interpreter::cursor::{Cursor, handlers};
use crate::interpreter::generic;
use crate::{Value, ops};

/// The operator, the destination and the operands of an instruction with two registers, or with an `INT` on the right.
#[inline(always)]
unsafe fn operands<const OP: u8, const INT: bool>(at: Cursor) -> (BinaryOp, Register, Value, Value) {
    // SAFETY: `select` takes the constants from the instruction, and `#[repr(u8)]` lays every binary instruction out
    // as a tag, `dst`, `lhs`, and then `rhs` at its natural alignment.
    unsafe {
        let op = std::mem::transmute::<u8, BinaryOp>(OP);
        let register = |index| at.pc.cast::<Register>().add(index).read();
        let rhs = if INT { Value::int32(at.pc.cast::<i32>().add(2).read()) } else { at.get(register(3)) };
        (op, register(1), at.get(register(2)), rhs)
    }
}

#[inline(always)]
pub(super) fn are_int32(lhs: Value, rhs: Value) -> bool {
    lhs.bits() & rhs.bits() >= Value::NUMBER_TAG
}

handlers! {
    fn int32<const OP: u8, const INT: bool>(at, _) {
        let (op, dst, lhs, rhs) = operands::<OP, INT>(at);
        if (if INT { lhs.is_int32() } else { are_int32(lhs, rhs) })
            && let Some(result) = ops::int32_binary(op, lhs.bits() as i32, rhs.bits() as i32)
        {
            return at.write(dst, Value::int32(result));
        }
        at.miss()
    }

    /// For a site that has met doubles.
    fn double<const OP: u8, const INT: bool>(at, _) {
        let (op, dst, lhs, rhs) = operands::<OP, INT>(at);
        let right = if INT { Some(f64::from(rhs.bits() as i32)) } else { rhs.as_double() };
        match (lhs.as_double(), right) {
            (Some(left), Some(right)) => at.write(dst, ops::number_binary(op, left, right)),
            _ => {
                std::hint::cold_path();
                at.to(number::<OP, INT>)
            }
        }
    }

    fn number<const OP: u8, const INT: bool>(at, _) {
        let (op, dst, lhs, rhs) = operands::<OP, INT>(at);
        let (left, right) = if are_int32(lhs, rhs) {
            let (left, right) = (lhs.bits() as i32, rhs.bits() as i32);
            if let Some(result) = ops::int32_binary(op, left, right) {
                (*at.pc).record(Seen::INT32);
                return at.write(dst, Value::int32(result));
            }
            (*at.pc).record(Seen::INT32 | Seen::OVERFLOW);
            (left.into(), right.into())
        } else {
            let Some(left) = lhs.as_number() else { return at.miss() };
            let Some(right) = rhs.as_number() else { return at.miss() };
            (*at.pc).record(Seen::DOUBLE);
            (left, right)
        };
        at.write(dst, ops::number_binary(op, left, right))
    }

    fn any<const OP: u8, const INT: bool>(at, _) {
        let (op, dst, lhs, rhs) = operands::<OP, INT>(at);
        if lhs.is_number() && rhs.is_number() {
            return at.to(number::<OP, INT>);
        }
        at.save();
        at.finish(dst, generic::binary(at.vm(), at.pc, op, lhs, rhs).into_result())
    }

    fn step<const BY: i32>(at, I::Increment { dst, src } | I::Decrement { dst, src }) {
        let value = at.get(src);
        if value.is_int32() && let Some(result) = (value.bits() as i32).checked_add(BY) {
            return at.write(dst, Value::int32(result));
        }
        at.miss()
    }

    fn step_double<const BY: i32>(at, I::Increment { dst, src } | I::Decrement { dst, src }) {
        match at.get(src).as_number() {
            _ if at.get(src).is_int32() && (*at.pc).seen().contains(Seen::INT32) => at.to(step::<BY>),
            Some(number) if !at.get(src).is_int32() => at.write(dst, Value::double(number + f64::from(BY))),
            _ => at.miss(),
        }
    }

    fn bit_not(at, I::BitNot { dst, src }) {
        let value = at.get(src);
        if value.is_int32() { at.write(dst, Value::int32(!(value.bits() as i32))) } else { at.miss() }
    }

    fn negate(at, I::Negate { dst, src }) {
        let value = at.get(src);
        match (value.as_int32(), value.as_number()) {
            (Some(int), _) if int & i32::MAX != 0 => {
                (*at.pc).record(Seen::INT32);
                at.write(dst, Value::int32(-int))
            }
            (None, Some(number)) => {
                (*at.pc).record(Seen::DOUBLE);
                at.write(dst, Value::double(-number))
            }
            _ => at.miss(),
        }
    }

    /// A conversion that leaves numbers as they are.
    fn keep_number(at, I::ToNumber { dst, src } | I::ToNumeric { dst, src } | I::ToPropertyKey { dst, src, .. }) {
        let value = at.get(src);
        if !value.is_number() {
            return at.miss();
        }
        (*at.pc).record(if value.is_int32() { Seen::INT32 } else { Seen::DOUBLE });
        at.write(dst, value)
    }
}
