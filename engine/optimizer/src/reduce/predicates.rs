//! Rewrites of tests and guards, by what is known of their operands.

use super::{Reducer, Rewrite};
use crate::ir::{Condition, Node, Op, Rep, ShapeSet, Type};

impl Reducer {
    fn decided(&mut self, truth: bool) -> Rewrite {
        Rewrite::Value(self.graph.boolean(truth))
    }

    pub(super) fn guard(&mut self, holds: bool, condition: Node) -> Rewrite {
        if let Some(negated) = self.graph.operand_of(condition, Op::Not) {
            return Rewrite::Become(Op::Guard(!holds), [negated][..].into());
        }
        if self.truth_of(condition) == Some(holds) { Rewrite::Drop } else { Rewrite::Keep }
    }

    pub(super) fn negation(&mut self, condition: Node) -> Rewrite {
        match self.truth_of(condition) {
            Some(truth) => self.decided(!truth),
            None => self.graph.operand_of(condition, Op::Not).into(),
        }
    }

    pub(super) fn type_test(&mut self, wanted: Type, known: Type, value: Node) -> Rewrite {
        if let Some(raw) = self.graph.operand_of(value, Op::Box) {
            match (self.graph[raw].rep, wanted & self.graph[value].ty) {
                (Rep::Float64, Type::INT32) => {
                    return Rewrite::Become(Op::IsInt32Valued { any_zero: false }, [raw][..].into());
                }
                (Rep::Bool, Type::TRUE) => return Rewrite::Value(raw),
                (Rep::Bool, Type::FALSE) => return Rewrite::Become(Op::Not, [raw][..].into()),
                _ => {}
            }
        }
        let actual = known & if self.removes_redundancy { self.type_of(value) } else { self.graph[value].ty };
        if wanted.contains(actual) || !wanted.intersects(actual) {
            self.decided(wanted.contains(actual))
        } else if actual != known {
            Rewrite::Become(Op::Is { wanted, known: actual }, [value][..].into())
        } else {
            Rewrite::Keep
        }
    }

    pub(super) fn truthiness(&mut self, known: Type, value: Node) -> Rewrite {
        let actual = known & self.type_of(value);
        let raw = self.unboxed(value).or_else(|| (actual == Type::INT32).then(|| self.emit(Op::UnboxInt32, &[value])));
        match raw.map(|raw| (raw, self.graph[raw].rep)) {
            Some((raw, Rep::Bool)) => Rewrite::Value(raw),
            Some((raw, Rep::Int32)) => {
                let zero = self.graph.int32(0);
                let is_zero = self.emit(Op::Compare(Condition::Equal), &[raw, zero]);
                Rewrite::Become(Op::Not, [is_zero][..].into())
            }
            Some((raw, _)) => {
                let (zero, magnitude) =
                    (self.graph.float64(0.0), self.emit(Op::Float(crate::ir::FloatOp::Abs), &[raw]));
                Rewrite::Become(Op::Compare(Condition::Less), [zero, magnitude][..].into())
            }
            None if (Type::ALWAYS_TRUTHY | Type::ALWAYS_FALSY).contains(actual) => {
                Rewrite::Become(Op::Is { wanted: Type::ALWAYS_TRUTHY, known: actual }, [value][..].into())
            }
            None if actual != known => Rewrite::Become(Op::ToBoolean { known: actual }, [value][..].into()),
            None => Rewrite::Keep,
        }
    }

    pub(super) fn shape_test(&mut self, wanted: ShapeSet, value: Node) -> Rewrite {
        if !self.type_of(value).intersects(Type::CELL) {
            return self.decided(false);
        }
        match self.facts.shapes_of(value).filter(|_| self.removes_redundancy) {
            Some(known) if known.iter().all(|shape| wanted.contains(shape)) => self.decided(true),
            Some(known) if !known.iter().any(|shape| wanted.contains(shape)) => self.decided(false),
            _ => Rewrite::Keep,
        }
    }

    pub(super) fn same(&mut self, a: Node, b: Node) -> Rewrite {
        let (left, right) = (self.type_of(a).widened(), self.type_of(b).widened());
        if a == b || !left.intersects(right) || !self.graph.may_alias(a, b) {
            return self.decided(a == b);
        }
        match (left.is_singleton(), right.is_singleton()) {
            (_, true) => Rewrite::Become(Op::is(right), [a][..].into()),
            (true, _) => Rewrite::Become(Op::is(left), [b][..].into()),
            _ => Rewrite::Keep,
        }
    }

    pub(super) fn comparison(&mut self, condition: Condition, a: Node, b: Node) -> Rewrite {
        if self.graph[a].rep == Rep::Float64 {
            return match self.integer_pair(a, b) {
                Some(((a, b), unsigned)) => {
                    let condition = if unsigned { condition.unsigned() } else { condition };
                    Rewrite::Become(Op::Compare(condition), [a, b][..].into())
                }
                None => Rewrite::Keep,
            };
        }
        let from_bool = self.graph.operand_of(a, Op::BoolToInt32).filter(|_| condition == Condition::Equal);
        match (self.graph.int32_of(a), self.graph.int32_of(b), from_bool) {
            (Some(a), Some(b), _) => self.decided(condition.evaluate(a, b)),
            (_, Some(0), Some(truth)) => Rewrite::Become(Op::Not, [truth][..].into()),
            // Even `a == b` is left open: one may be checked arithmetic and the other its `| 0`, or both its NaN.
            _ => Rewrite::Keep,
        }
    }
}
