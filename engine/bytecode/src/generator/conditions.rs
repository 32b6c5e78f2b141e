//! Expressions as branches, with comparisons fused into the jump.

use tierup_syntax::Name;
use tierup_syntax::ast::{BinaryOperator, Expr, ExprKind, LogicalOperator, UnaryOperator};

use super::Generator;
use super::assembler::Label;
use super::expressions::logical_operands;
use super::literals::{int32, number_value};
use super::scopes::Place;
use crate::{Comparison, Instruction, Register, Special, TypeTest};

/// The comparison that an operator makes, and the result of it for which the operator is true.
pub fn comparison(operator: BinaryOperator) -> Option<(Comparison, bool)> {
    Some(match operator {
        BinaryOperator::Equal => (Comparison::Equal, true),
        BinaryOperator::NotEqual => (Comparison::Equal, false),
        BinaryOperator::StrictEqual => (Comparison::StrictEqual, true),
        BinaryOperator::StrictNotEqual => (Comparison::StrictEqual, false),
        BinaryOperator::Less => (Comparison::Less, true),
        BinaryOperator::LessEqual => (Comparison::LessEqual, true),
        BinaryOperator::Greater => (Comparison::Greater, true),
        BinaryOperator::GreaterEqual => (Comparison::GreaterEqual, true),
        _ => return None,
    })
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessEqual => Comparison::GreaterEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterEqual => Comparison::LessEqual,
        symmetric => symmetric,
    }
}

fn type_test(name: Expr<'_>) -> Option<TypeTest> {
    let ExprKind::String(name) = name.kind else { return None };
    Some(match name.0 {
        b"undefined" => TypeTest::Undefined,
        b"boolean" => TypeTest::Boolean,
        b"number" => TypeTest::Number,
        b"string" => TypeTest::String,
        b"symbol" => TypeTest::Symbol,
        b"bigint" => TypeTest::BigInt,
        b"function" => TypeTest::Function,
        b"object" => TypeTest::Object,
        _ => return None,
    })
}

impl<'a> Generator<'a> {
    /// Jumps if the expression's truth equals `when`, and falls through otherwise.
    pub(super) fn branch(&mut self, test: Expr<'a>, when: bool, target: Label) {
        if self.must_stop() {
            return;
        }
        self.scoped(|this| match test.kind {
            ExprKind::Boolean(truth) if truth != when => {}
            ExprKind::Number(number) if (number != 0.0) != when => {}
            ExprKind::Boolean(_) | ExprKind::Number(_) => this.jump(target),
            ExprKind::Unary { operator: UnaryOperator::Not, operand } => this.branch(operand, !when, target),
            ExprKind::Sequence([effects @ .., last]) => {
                effects.iter().for_each(|effect| this.effect(effect));
                this.branch(last, when, target);
            }
            ExprKind::Logical { operator: operator @ (LogicalOperator::And | LogicalOperator::Or), .. } => {
                let (decides, end) = (operator == LogicalOperator::Or, this.asm.label());
                let operands = logical_operands(test, operator);
                let (last, others) = operands.split_last().expect("there are operands");
                for operand in others {
                    this.branch(operand, decides, if decides == when { target } else { end });
                }
                this.branch(last, when, target);
                this.asm.bind(end);
            }
            ExprKind::Conditional { test, then, otherwise } => {
                let (second, end) = (this.asm.label(), this.asm.label());
                this.branch(test, false, second);
                this.branch(then, when, target);
                this.jump(end);
                this.asm.bind(second);
                this.branch(otherwise, when, target);
                this.asm.bind(end);
            }
            ExprKind::Binary { operator, left, right } if let Some((comparison, sense)) = comparison(operator) => {
                this.compare(comparison, left, right, sense == when, target);
            }
            _ => {
                let src = this.value(test);
                this.emit(if when {
                    Instruction::JumpIfTrue { src, target }
                } else {
                    Instruction::JumpIfFalse { src, target }
                });
            }
        });
    }

    fn compare(
        &mut self,
        mut comparison: Comparison,
        mut left: Expr<'a>,
        mut right: Expr<'a>,
        when: bool,
        target: Label,
    ) {
        let position = self.operator_position(left);
        if number_value(left).is_some()
            || matches!(left.kind, ExprKind::String(_))
            || self.special_value(left).is_some()
        {
            (comparison, left, right) = (mirrored(comparison), right, left);
        }
        if let (Comparison::Equal | Comparison::StrictEqual, Some(test)) = (comparison, type_test(right))
            && let ExprKind::Unary { operator: UnaryOperator::Typeof, operand } = left.kind
        {
            let src = self.typeof_operand(operand);
            return self.emit_at(position, Instruction::JumpIfType { when, src, test, target });
        }
        let lhs = self.stable(left, right.span.end);
        self.compare_with(comparison, lhs, right, position, when, target);
    }

    pub(super) fn compare_with(
        &mut self,
        comparison: Comparison,
        lhs: Register,
        right: Expr<'a>,
        position: u32,
        when: bool,
        target: Label,
    ) {
        use Instruction as I;
        macro_rules! fused {
            ($with_register:ident $with_int:ident) => {
                match number_value(right).and_then(int32) {
                    Some(rhs) => I::$with_int { when, lhs, rhs, target },
                    None => I::$with_register { when, lhs, rhs: self.value(right), target },
                }
            };
        }
        let instruction = match (comparison, self.special_value(right), right.kind) {
            (Comparison::StrictEqual, Some(value), _) => I::JumpIfSpecial { when, src: lhs, value, target },
            (Comparison::StrictEqual, _, ExprKind::String(text)) => {
                I::JumpIfString { when, src: lhs, constant: self.asm.string(text.into()), target }
            }
            (Comparison::Equal, Some(Special::Null | Special::Undefined), _) => {
                I::JumpIfNullish { when, src: lhs, target }
            }
            (Comparison::StrictEqual, ..) => fused!(JumpIfStrictEqual JumpIfStrictEqualInt),
            (Comparison::Equal, ..) => fused!(JumpIfEqual JumpIfEqualInt),
            (Comparison::Less, ..) => fused!(JumpIfLess JumpIfLessInt),
            (Comparison::LessEqual, ..) => fused!(JumpIfLessEqual JumpIfLessEqualInt),
            (Comparison::Greater, ..) => fused!(JumpIfGreater JumpIfGreaterInt),
            (Comparison::GreaterEqual, ..) => fused!(JumpIfGreaterEqual JumpIfGreaterEqualInt),
        };
        self.emit_at(position, instruction);
    }

    /// The value of an expression that is always `null`, `undefined`, `true` or `false`, and has no effects.
    pub(super) fn special_value(&self, expression: Expr<'a>) -> Option<Special> {
        let boolean = |truth| Some(if truth { Special::True } else { Special::False });
        match expression.kind {
            ExprKind::Null => Some(Special::Null),
            ExprKind::Boolean(truth) => boolean(truth),
            ExprKind::Unary { operator, operand } => match (operator, operand.kind) {
                (UnaryOperator::Void, ExprKind::Number(_)) => Some(Special::Undefined),
                (UnaryOperator::Not, ExprKind::Number(number)) => boolean(number == 0.0),
                _ => None,
            },
            ExprKind::Identifier(Name::UNDEFINED) => {
                let resolution = self.resolve(Name::UNDEFINED);
                (matches!(resolution.place, Place::Global) && resolution.holders.is_empty())
                    .then_some(Special::Undefined)
            }
            _ => None,
        }
    }
}
