//! The functions of `Math`, and the other conversions of numbers that take more than one node.

use tierup_codegen::Helpers;

use super::Builder;
use super::calls::CallSite;
use crate::Reason;
use crate::ir::{Callee, Condition, Effect, FloatOp, IntOp, Node, Op, Rep, Type};

impl Builder<'_> {
    /// Calls have no feedback about their arguments, so an int32 is the first guess for one of unknown type.
    fn guesses_int32(&self, values: &[Node]) -> bool {
        let may_be = |&value: &Node| self.ir.is(value, Type::INT32) || !self.ir.is(value, Type::NUMBER);
        values.iter().all(may_be) && !self.has_failed(Reason::NotInt32) && !self.has_failed(Reason::Overflow)
    }

    fn float_op(&mut self, op: FloatOp, operands: &[Node]) -> Node {
        self.ir.emit(Op::Float(op), operands)
    }

    /// The result of a rounding, as an int32 unless it has turned out not to be one.
    fn rounded(&mut self, float: Node) -> Node {
        if self.has_failed(Reason::Overflow) {
            let canonical =
                Callee { helper: &Helpers::number, effect: Effect::Pure, rep: Rep::Tagged, ty: Type::NUMBER };
            return self.ir.emit(Op::Helper(canonical), &[float]);
        }
        let int = self.exact_int32(float, false, Reason::Overflow);
        self.boxed(int)
    }

    /// Gives nothing, having built nothing, for a function or a number of arguments that it does not know.
    pub(super) fn math(&mut self, name: &str, site: &CallSite) -> Option<Node> {
        let is_numeric = |&value: &Node| self.ir.type_of(value).intersects(Type::NUMBER);
        if self.has_failed(Reason::NotNumber) || !site.arguments.iter().all(is_numeric) {
            return None;
        }
        let raw = match (name, &site.arguments[..]) {
            ("floor" | "ceil" | "trunc" | "round", &[x]) if self.ir.is(x, Type::INT32) => {
                let int = self.int32(x);
                self.ir.emit(Op::Rounded, &[int])
            }
            ("floor" | "ceil" | "trunc" | "round", &[x]) => {
                let x = self.float64(x, Type::NUMBER);
                let whole = match name {
                    "floor" => self.float_op(FloatOp::Floor, &[x]),
                    "ceil" => self.float_op(FloatOp::Ceil, &[x]),
                    "trunc" => self.float_op(FloatOp::Trunc, &[x]),
                    _ => self.round_half_up(x),
                };
                return Some(self.rounded(whole));
            }
            ("abs", &[x]) if self.guesses_int32(&[x]) => {
                let (x, zero) = (self.int32(x), self.ir.graph.int32(0));
                let (negated, is_negative) =
                    (self.checked(IntOp::Sub, zero, x), self.compare_with(Condition::Less, x, 0));
                self.ir.emit(Op::Select, &[is_negative, negated, x])
            }
            ("abs" | "sqrt" | "fround", &[x]) => {
                let x = self.float64(x, Type::NUMBER);
                let op = match name {
                    "abs" => FloatOp::Abs,
                    "sqrt" => FloatOp::Sqrt,
                    _ => FloatOp::Single,
                };
                self.float_op(op, &[x])
            }
            ("min" | "max", values @ [_, _, ..]) if self.guesses_int32(values) => {
                let ints: Vec<Node> = values.iter().map(|&value| self.int32(value)).collect();
                ints.into_iter().reduce(|a, b| self.extreme(a, b, name == "min"))?
            }
            ("min" | "max", values @ [_, _, ..]) => {
                let floats: Vec<Node> = values.iter().map(|&value| self.float64(value, Type::NUMBER)).collect();
                floats
                    .into_iter()
                    .reduce(|a, b| self.float_op(if name == "min" { FloatOp::Min } else { FloatOp::Max }, &[a, b]))?
            }
            ("imul", &[a, b]) => {
                let operands = [a, b].map(|value| self.truncated(value, Type::NUMBER));
                self.ir.emit(Op::Int(IntOp::Mul), &operands)
            }
            ("clz32", &[x]) => {
                let x = self.truncated(x, Type::NUMBER);
                self.ir.emit(Op::CountLeadingZeros, &[x])
            }
            ("pow", &[base, exponent]) => {
                let [base, exponent] = [base, exponent].map(|value| self.float64(value, Type::NUMBER));
                return Some(self.power(base, exponent));
            }
            ("sumPrecise", _) => return None,
            ("random", []) => {
                let effect = Effect::Writes(crate::ir::Location::Engine);
                self.act();
                self.invoke(Callee { helper: &Helpers::random, effect, rep: Rep::Float64, ty: Type::NUMBER }, &[])
            }
            (_, &[x]) if let Some(function) = tierup_vm::ops::math::unary(name) => {
                let operands = [self.ir.graph.word(function as usize), self.float64(x, Type::NUMBER)];
                self.pure(&Helpers::apply_unary, Rep::Float64, &operands)
            }
            (_, values) => {
                values.iter().for_each(|&value| self.require(value, Type::NUMBER, Reason::NotNumber));
                let effect = if name == "random" { Effect::Writes(crate::ir::Location::Engine) } else { Effect::Fresh };
                return Some(self.call_native(site, effect, Type::NUMBER));
            }
        };
        Some(self.boxed(raw))
    }

    fn extreme(&mut self, a: Node, b: Node, least: bool) -> Node {
        let is_less = self.ir.emit(Op::Compare(Condition::Less), &[a, b]);
        self.ir.emit(Op::Select, &if least { [is_less, a, b] } else { [is_less, b, a] })
    }

    fn round_half_up(&mut self, x: Node) -> Node {
        let (half, one, above) =
            (self.ir.graph.float64(0.5), self.ir.graph.float64(1.0), self.float_op(FloatOp::Ceil, &[x]));
        let (midpoint, below) =
            (self.float_op(FloatOp::Sub, &[above, half]), self.float_op(FloatOp::Sub, &[above, one]));
        let is_nearer_below = self.ir.emit(Op::Compare(Condition::Less), &[x, midpoint]);
        self.ir.emit(Op::Select, &[is_nearer_below, below, above])
    }

    /// A tagged number as a `Uint8ClampedArray` stores it.
    pub(super) fn clamped(&mut self, number: Node) -> Node {
        if !self.ir.is(number, Type::INT32) {
            let float = self.ir.emit(Op::NumberToFloat64, &[number]);
            return self.pure(&Helpers::clamp_to_byte, Rep::Int32, &[float]);
        }
        let (int, least, most) =
            (self.ir.emit(Op::UnboxInt32, &[number]), self.ir.graph.int32(0), self.ir.graph.int32(255));
        let at_least = self.extreme(int, least, false);
        self.extreme(at_least, most, true)
    }
}
