//! Handlers for tests and jumps. `OP` is a `Comparison`, a branch is taken if its test comes out as `WHEN`, and `BACK`
//! says that it goes to a loop's header.

use tierup_bytecode::{Comparison, Instruction as I, Jump, Register, TypeTest};

use super::arithmetic::are_int32;
use crate::cache::Seen;
use crate::interpreter::cursor::{Cursor, cell, general, handlers};
use crate::interpreter::generic;
use crate::{Frame, JsString, Kind, Op, Value, ops};

/// The operator, the operands and the target of a compare-and-branch on two registers, or with an `INT` on the right.
#[inline(always)]
unsafe fn operands<const OP: u8, const INT: bool>(at: Cursor) -> (Comparison, Value, Value, Jump) {
    // SAFETY: `select` takes the constants from the instruction, and `#[repr(u8)]` lays every such instruction out as a
    // tag, `when`, `lhs`, and then `rhs` and `target` at their natural alignments.
    unsafe {
        let (register, word) =
            (|index| at.pc.cast::<Register>().add(index).read(), |index| at.pc.cast::<i32>().add(index).read());
        let rhs = if INT { Value::int32(word(1)) } else { at.get(register(2)) };
        (std::mem::transmute::<u8, Comparison>(OP), at.get(register(1)), rhs, Jump(word(2)))
    }
}

#[inline(always)]
fn apply<T: PartialOrd>(comparison: Comparison, lhs: T, rhs: T) -> bool {
    match comparison {
        Comparison::Less => lhs < rhs,
        Comparison::LessEqual => lhs <= rhs,
        Comparison::Greater => lhs > rhs,
        Comparison::GreaterEqual => lhs >= rhs,
        Comparison::Equal | Comparison::StrictEqual => lhs == rhs,
    }
}

/// Compares numbers, or values whose identity decides, and records them.
#[inline(always)]
fn try_compare(op: &mut Op, comparison: Comparison, lhs: Value, rhs: Value) -> Option<bool> {
    if are_int32(lhs, rhs) {
        op.record(Seen::INT32);
        return Some(apply(comparison, lhs.bits() as i32, rhs.bits() as i32));
    }
    if lhs.is_number() && rhs.is_number() {
        op.record(Seen::DOUBLE);
        return Some(apply(comparison, lhs.as_number()?, rhs.as_number()?));
    }
    if !matches!(comparison, Comparison::Equal | Comparison::StrictEqual) {
        return None;
    }
    let (left, right) = (Seen::of(lhs), Seen::of(rhs));
    let is_atom = |value: Value| value.as_string().is_some_and(JsString::is_atom);
    let by_identity = match left | right {
        Seen::OBJECT | Seen::SYMBOL => true,
        Seen::STRING => is_atom(lhs) && is_atom(rhs) || lhs.as_string()?.len() != rhs.as_string()?.len(),
        Seen::BIGINT => false,
        _ => comparison == Comparison::StrictEqual || lhs.is_nullish() != rhs.is_nullish(),
    };
    op.record(left | right);
    by_identity.then_some(lhs == rhs)
}

/// ToBoolean of the common kinds of value, recording any but a boolean.
#[inline(always)]
fn try_truth(op: &mut Op, value: Value) -> Option<bool> {
    if value.is_cell() {
        // SAFETY: the value is an operand.
        let cell = unsafe { cell(value) };
        if cell.kind() >= Kind::Object as u8 {
            op.record(Seen::OBJECT);
            return Some(true);
        }
        return (cell.kind() == Kind::String as u8).then(|| {
            op.record(Seen::STRING);
            !JsString(cell).is_empty()
        });
    }
    let (seen, truth) = match value {
        _ if value.is_nullish() => (Seen::ODDBALL, false),
        _ if value.is_int32() => (Seen::INT32, value.bits() as i32 != 0),
        _ => return value.as_bool(),
    };
    op.record(seen);
    Some(truth)
}

handlers! {
    fn loop_header(at, I::Loop {}) {
        at.turn()
    }

    fn jump<const BACK: bool>(at, I::Jump { target }) {
        at.jump::<BACK>(target)
    }

    fn int32<const OP: u8, const INT: bool, const WHEN: bool, const BACK: bool>(at, _) {
        let (op, lhs, rhs, target) = operands::<OP, INT>(at);
        if if INT { lhs.is_int32() } else { are_int32(lhs, rhs) } {
            return at.branch::<BACK>(apply(op, lhs.bits() as i32, rhs.bits() as i32) == WHEN, target);
        }
        at.miss()
    }

    fn any<const OP: u8, const INT: bool, const WHEN: bool, const BACK: bool>(at, _) {
        let (op, lhs, rhs, target) = operands::<OP, INT>(at);
        match try_compare(&mut *at.pc, op, lhs, rhs) {
            Some(result) => at.branch::<BACK>(result == WHEN, target),
            None => at.to(general),
        }
    }

    fn compare<const OP: u8>(at, I::Compare { dst, lhs, rhs, when, .. }) {
        match try_compare(&mut *at.pc, std::mem::transmute::<u8, Comparison>(OP), at.get(lhs), at.get(rhs)) {
            Some(result) => at.write(dst, (result == when).into()),
            None => at.to(general),
        }
    }

    fn truth<const WHEN: bool, const BACK: bool>(at, I::JumpIfTrue { src, target } | I::JumpIfFalse { src, target }) {
        match try_truth(&mut *at.pc, at.get(src)) {
            Some(truth) => at.branch::<BACK>(truth == WHEN, target),
            None => at.to(general),
        }
    }

    fn boolean_truth<const WHEN: bool, const BACK: bool>(at, I::JumpIfTrue { src, target } | I::JumpIfFalse { src, target }) {
        match at.get(src).as_bool() {
            Some(truth) => at.branch::<BACK>(truth == WHEN, target),
            None => at.miss(),
        }
    }

    fn int32_truth<const WHEN: bool, const BACK: bool>(at, I::JumpIfTrue { src, target } | I::JumpIfFalse { src, target }) {
        let value = at.get(src);
        if value.is_int32() { at.branch::<BACK>((value.bits() as i32 != 0) == WHEN, target) } else { at.miss() }
    }

    fn not(at, I::Not { dst, src }) {
        match try_truth(&mut *at.pc, at.get(src)) {
            Some(truth) => at.write(dst, (!truth).into()),
            None => at.to(general),
        }
    }

    fn string<const WHEN: bool, const BACK: bool>(at, I::JumpIfString { src, target, .. }) {
        let (value, constant) = (at.get(src), *at.cache::<JsString>());
        if value != constant.into() && value.is_cell() && cell(value).kind() == Kind::String as u8 {
            let string = JsString(cell(value));
            if !string.is_atom() && string.len() == constant.len() {
                return at.to(general);
            }
        }
        at.branch::<BACK>((value == constant.into()) == WHEN, target)
    }

    fn special<const WHEN: bool, const BACK: bool>(at, I::JumpIfSpecial { src, value, target, .. }) {
        at.branch::<BACK>((at.get(src) == Value::special(value)) == WHEN, target)
    }

    fn nullish<const WHEN: bool, const BACK: bool>(at, I::JumpIfNullish { src, target, .. }) {
        at.branch::<BACK>(at.get(src).is_nullish() == WHEN, target)
    }

    fn has_type<const TEST: u8>(at, I::JumpIfType { when, src, target, .. }) {
        at.branch::<false>(ops::has_type(at.get(src), std::mem::transmute::<u8, TypeTest>(TEST)) == when, target)
    }

    fn switch(at, I::Switch { src, table }) {
        let code = Frame::function(at.frame).code();
        at.jump::<false>(generic::switch_target(code.linked().bytecode.jump_tables.get_unchecked(table.index()), at.get(src)))
    }
}
