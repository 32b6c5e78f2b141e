//! Arithmetic, specialised by the operand types that each instruction has seen.
//!
//! Registers always hold tagged nodes. An operation unboxes its operands and boxes its result, and the reducer cancels
//! each box against the next unboxing.

use tierup_bytecode::{BinaryOp, Special};

use super::Builder;
use crate::Reason;
use crate::ir::{FloatOp, IntOp, Node, Op, Type};

/// What arithmetic can convert to a number without calling anything.
pub(super) const NUMERIC: Type = Type::NUMBER.union(Type::BOOLEAN).union(Type::NULLISH);

impl Builder<'_> {
    pub(super) fn boxed(&mut self, raw: Node) -> Node {
        self.ir.emit(Op::Box, &[raw])
    }

    pub(super) fn tagged_int(&mut self, value: i32) -> Node {
        let raw = self.ir.graph.int32(value);
        self.boxed(raw)
    }

    pub(super) fn int_op(&mut self, op: IntOp, a: Node, b: i32) -> Node {
        let b = self.ir.graph.int32(b);
        self.ir.emit(Op::Int(op), &[a, b])
    }

    /// Speculates that a value is an int32.
    pub(super) fn int32(&mut self, value: Node) -> Node {
        self.require(value, Type::INT32, Reason::NotInt32);
        self.ir.emit(Op::UnboxInt32, &[value])
    }

    /// Speculates that a double is an int32.
    pub(super) fn exact_int32(&mut self, float: Node, any_zero: bool, reason: Reason) -> Node {
        let is_exact = self.ir.emit(Op::IsInt32Valued { any_zero }, &[float]);
        self.guard(is_exact, true, reason);
        self.ir.emit(Op::Float64ToInt32, &[float])
    }

    /// Speculates that a value is of the `seen` kinds, all numeric, and converts it to a tagged number.
    pub(super) fn number(&mut self, value: Node, seen: Type) -> Node {
        if let Some(truth) = self.ir.graph.operand_of(value, Op::Box).filter(|_| self.ir.is(value, Type::BOOLEAN)) {
            let bit = self.ir.emit(Op::BoolToInt32, &[truth]);
            return self.boxed(bit);
        }
        let (known, seen) = (self.ir.type_of(value), seen & NUMERIC);
        if Type::NUMBER.contains(known) || (Type::NUMBER.contains(seen) && known.intersects(Type::NUMBER)) {
            if seen == Type::INT32 && !Type::NUMBER.contains(known) {
                self.require(value, Type::INT32, Reason::NotInt32);
            }
            self.require(value, Type::NUMBER, Reason::NotNumber);
            return value;
        }
        let converted = self.choose(|this, join| {
            let is_number = this.test(value, Type::NUMBER);
            this.case(join, is_number, true, |_| Some(value))?;
            this.require(value, NUMERIC, Reason::NotNumber);
            let is_undefined = this.test(value, Type::UNDEFINED);
            this.case(join, is_undefined, true, |this| {
                let nan = this.ir.graph.float64(f64::NAN);
                Some(this.boxed(nan))
            })?;
            let is_true = this.test(value, Type::TRUE);
            let bit = this.ir.emit(Op::BoolToInt32, &[is_true]);
            Some(this.boxed(bit))
        });
        converted.expect("every case has a result")
    }

    pub(super) fn float64(&mut self, value: Node, seen: Type) -> Node {
        let number = self.number(value, seen);
        self.ir.emit(Op::NumberToFloat64, &[number])
    }

    pub(super) fn truncated(&mut self, value: Node, seen: Type) -> Node {
        let number = self.number(value, seen);
        self.ir.emit(Op::NumberToInt32, &[number])
    }

    /// What to expect of these operands: what the instruction has seen, unless more is known of them here.
    pub(super) fn expected(&mut self, operands: &[Node]) -> Option<Type> {
        let known: Type = operands.iter().map(|&operand| self.ir.type_of(operand)).collect();
        let seen = self.seen_operands();
        if seen.is_empty() && !NUMERIC.contains(known) {
            self.unreached()?;
            return Some(known);
        }
        let mut expected = if seen.is_empty() { known } else { seen };
        if self.has_failed(Reason::NotInt32) {
            expected |= Type::DOUBLE;
        }
        // Feedback is shared by every caller of an inlined function, so it may be wider or narrower than this use.
        let surprises = operands.iter().map(|&operand| self.ir.type_of(operand)).filter(|ty| !ty.intersects(expected));
        let expected = (expected | surprises.collect()) & known;
        Some(if self.distrusts_site() { known } else { expected })
    }

    pub(super) fn checked(&mut self, op: IntOp, a: Node, b: Node) -> Node {
        let exit = self.exit(Reason::Overflow);
        let minus_zero = !matches!(op, IntOp::Add | IntOp::Sub);
        self.ir.emit_with_exit(Op::Checked { op, minus_zero }, &[a, b], Some(exit))
    }

    fn stays_int32(&self, seen: Type) -> bool {
        seen == Type::INT32 && !self.has_overflowed()
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Node, right: Node) -> Option<Node> {
        let seen = self.expected(&[left, right])?;
        if NUMERIC.contains(seen) {
            return self.numeric_binary(op, left, right, seen);
        }
        self.choose(|this, join| {
            if let Some((are_numbers, ty)) = this.are_numbers(left, right, seen) {
                this.case(join, are_numbers, true, |this| this.numeric_binary(op, left, right, ty))?;
            }
            Some(this.generic_binary(op, left, right, seen))
        })
    }

    /// Whether two values are both of a type.
    pub(super) fn both_are(&mut self, left: Node, right: Node, ty: Type) -> Node {
        let both = self.choose(|this, join| {
            let first = this.test(left, ty);
            this.case(join, first, false, |this| Some(this.flag(false)))?;
            Some(this.test(right, ty))
        });
        both.expect("both cases have a result")
    }

    /// For an instruction that has met numbers among other things: whether both operands are such numbers.
    pub(super) fn are_numbers(&mut self, left: Node, right: Node, seen: Type) -> Option<(Node, Type)> {
        let ty = if self.has_ever_failed() { Type::NUMBER } else { seen & Type::NUMBER };
        let is_possible = [left, right].iter().all(|&value| self.ir.type_of(value).intersects(ty));
        (is_possible && !self.distrusts_site()).then(|| (self.both_are(left, right, ty), ty))
    }

    fn numeric_binary(&mut self, op: BinaryOp, left: Node, right: Node, seen: Type) -> Option<Node> {
        let (int_op, float_op) = match op {
            BinaryOp::Add => (IntOp::Add, FloatOp::Add),
            BinaryOp::Sub => (IntOp::Sub, FloatOp::Sub),
            BinaryOp::Mul => (IntOp::Mul, FloatOp::Mul),
            BinaryOp::Div => (IntOp::Div, FloatOp::Div),
            BinaryOp::Rem => (IntOp::Rem, FloatOp::Rem),
            BinaryOp::Pow => {
                let (base, exponent) = (self.float64(left, seen), self.float64(right, seen));
                return Some(self.power(base, exponent));
            }
            BinaryOp::BitAnd => return Some(self.bitwise(IntOp::And, left, right, seen)),
            BinaryOp::BitOr => return Some(self.bitwise(IntOp::Or, left, right, seen)),
            BinaryOp::BitXor => return Some(self.bitwise(IntOp::Xor, left, right, seen)),
            BinaryOp::Shl => return Some(self.bitwise(IntOp::Shl, left, right, seen)),
            BinaryOp::Sar => return Some(self.bitwise(IntOp::Sar, left, right, seen)),
            BinaryOp::Shr => return Some(self.bitwise(IntOp::Shr, left, right, seen)),
        };
        let result = if self.stays_int32(seen) {
            let (a, b) = (self.int32(left), self.int32(right));
            self.checked(int_op, a, b)
        } else {
            let (a, b) = (self.float64(left, seen), self.float64(right, seen));
            self.ir.emit(Op::Float(float_op), &[a, b])
        };
        Some(self.boxed(result))
    }

    fn bitwise(&mut self, op: IntOp, left: Node, right: Node, seen: Type) -> Node {
        let (a, b) = (self.truncated(left, seen), self.truncated(right, seen));
        let mut result = self.ir.emit(Op::Int(op), &[a, b]);
        if op == IntOp::Shr {
            result = self.ir.emit(Op::Uint32ToFloat64, &[result]);
        }
        self.boxed(result)
    }

    /// `++` and `--`.
    pub(super) fn step(&mut self, op: BinaryOp, value: Node) -> Option<Node> {
        if !NUMERIC.contains(self.expected(&[value])?) {
            return Some(self.generic_step(op, value));
        }
        let one = self.tagged_int(1);
        self.binary(op, value, one)
    }

    pub(super) fn negate(&mut self, value: Node) -> Option<Node> {
        let seen = self.expected(&[value])?;
        let result = if self.stays_int32(seen) {
            let (int, minus_one) = (self.int32(value), self.ir.graph.int32(-1));
            self.checked(IntOp::Mul, int, minus_one)
        } else if NUMERIC.contains(seen) {
            let float = self.float64(value, seen);
            self.ir.emit(Op::Float(FloatOp::Negate), &[float])
        } else {
            return Some(self.generic_negate(value));
        };
        Some(self.boxed(result))
    }

    pub(super) fn bit_not(&mut self, value: Node) -> Option<Node> {
        let (seen, all_ones) = (self.expected(&[value])?, self.tagged_int(-1));
        Some(if NUMERIC.contains(seen) {
            self.bitwise(IntOp::Xor, value, all_ones, seen)
        } else {
            self.generic_bit_not(value)
        })
    }

    /// The conversion to a number, if it has only ever been a simple one.
    pub(super) fn simple_number(&mut self, value: Node) -> Option<Option<Node>> {
        let seen = self.expected(&[value])?;
        Some(NUMERIC.contains(seen).then(|| self.number(value, seen)))
    }

    pub(super) fn undefined(&mut self) -> Node {
        self.ir.graph.special(Special::Undefined)
    }
}
