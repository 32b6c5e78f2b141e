//! Expressions for their values and for their effects.

use std::ops::Range;

use smallvec::SmallVec;
use tierup_syntax::Name;
use tierup_syntax::ast::{BinaryOperator, Expr, ExprKind, LogicalOperator, UnaryOperator};

use super::assembler::Label;
use super::conditions::comparison;
use super::control::Control;
use super::literals::{Naming, int32, number_value};
use super::scopes::Place;
use super::{Argument, Generator};
use crate::{Instruction, Register, Runtime, Special};

impl<'a> Generator<'a> {
    /// Evaluates into any register, which is a variable's own if the value is there already.
    pub(super) fn value(&mut self, expression: Expr<'a>) -> Register {
        self.value_with(expression, None)
    }

    /// The same, using `hint` instead of a new temporary if it is not a variable.
    pub(super) fn value_with(&mut self, expression: Expr<'a>, hint: Option<Register>) -> Register {
        if self.must_stop() {
            return Register::CALLEE;
        }
        match expression.kind {
            ExprKind::Identifier(name) => {
                let variable = self.variable(name, expression.span.start, None);
                variable.register().unwrap_or_else(|| {
                    let dst = self.hinted(hint);
                    self.load_variable(&variable, dst, false);
                    dst
                })
            }
            ExprKind::This => self.this(expression.span.start),
            ExprKind::NewTarget => self.implicit(Name::NEW_TARGET),
            ExprKind::Optional(operand) => {
                let src = self.value_with(operand, hint);
                self.end_chain_if_nullish(src);
                src
            }
            ExprKind::Assign { target, value } => self.assign(target, value, hint),
            ExprKind::BinaryAssign { operator, target, value } => self.binary_assign(operator, target, value, hint),
            ExprKind::LogicalAssign { operator, target, value } => self.logical_assign(operator, target, value),
            ExprKind::Update { increment, prefix, target } => self.update(increment, !prefix, target, hint),
            ExprKind::Sequence([effects @ .., last]) => {
                effects.iter().for_each(|effect| self.effect(effect));
                self.value_with(last, hint)
            }
            _ => {
                let dst = self.hinted(hint);
                self.into(expression, dst);
                dst
            }
        }
    }

    fn hinted(&mut self, hint: Option<Register>) -> Register {
        match hint {
            Some(hint) => self.scratch_for(hint),
            None => self.temporary(),
        }
    }

    /// Evaluates into a register that keeps its value while the source up to `until` is evaluated.
    pub(super) fn stable(&mut self, expression: Expr<'a>, until: u32) -> Register {
        let register = self.value(expression);
        self.keep(register, expression.span.end..until)
    }

    /// `register`, or a copy of it if it is a variable that the source in `range` assigns to. A variable in a register
    /// is not captured, so nothing else can change it.
    pub(super) fn keep(&mut self, register: Register, range: Range<u32>) -> Register {
        let Some(name) = self.variable_in(register).filter(|_| !range.is_empty()) else { return register };
        let assignments = &self.code.assignments;
        let next = assignments.get(assignments.partition_point(|&assignment| assignment < (name, range.start)));
        if next.is_some_and(|&assignment| assignment < (name, range.end)) { self.loaded(register) } else { register }
    }

    pub(super) fn effect(&mut self, expression: Expr<'a>) {
        if self.must_stop() {
            return;
        }
        self.scoped(|this| match expression.kind {
            ExprKind::Null | ExprKind::Boolean(_) | ExprKind::Number(_) | ExprKind::String(_) => {}
            ExprKind::Update { increment, target, .. } => _ = this.update(increment, false, target, None),
            ExprKind::Unary { operator: UnaryOperator::Void | UnaryOperator::Not, operand } => this.effect(operand),
            ExprKind::Sequence(items) => items.iter().for_each(|item| this.effect(item)),
            ExprKind::Logical { operator: operator @ (LogicalOperator::And | LogicalOperator::Or), left, right } => {
                let end = this.asm.label();
                this.branch(left, operator == LogicalOperator::Or, end);
                this.effect(right);
                this.asm.bind(end);
            }
            ExprKind::Conditional { .. } => this.conditional(expression, &|this, branch| this.effect(branch)),
            _ => _ = this.value(expression),
        });
    }

    /// Evaluates into `dst`. If that is a variable, it is written last and only once.
    pub(super) fn into(&mut self, expression: Expr<'a>, dst: Register) {
        if !self.must_stop() {
            let mark = self.registers.len();
            self.dispatch(expression, dst);
            self.registers.truncate(mark);
        }
    }

    fn dispatch(&mut self, expression: Expr<'a>, dst: Register) {
        let position = expression.span.start;
        if let Some(number) = number_value(expression) {
            return self.load_number(dst, number);
        }
        match expression.kind {
            ExprKind::Identifier(name) => {
                let variable = self.variable(name, position, None);
                self.load_variable(&variable, dst, false);
            }
            ExprKind::Member { .. } | ExprKind::PrivateMember { .. } | ExprKind::Index { .. } => {
                let reference = self.reference(expression, expression.span.end);
                self.load(&reference, dst);
            }
            ExprKind::Call { .. } | ExprKind::Eval { .. } | ExprKind::TaggedTemplate { .. } => {
                self.call(expression, dst)
            }
            ExprKind::New { callee, arguments } => self.new_expression(callee, arguments, expression.span, dst),
            ExprKind::Binary { .. } => self.binary(expression, dst),
            ExprKind::Logical { .. } => self.logical(expression, dst),
            ExprKind::Unary { operator, operand } => self.unary(operator, operand, position, dst),
            ExprKind::Conditional { .. } => self.conditional(expression, &|this, branch| this.into(branch, dst)),
            ExprKind::Chain(inner) => {
                self.chain(dst, Argument::Special(Special::Undefined), |this, dst| this.into(inner, dst))
            }
            ExprKind::Function(_) | ExprKind::Class(_) => self.named_into(expression, &Naming::Name(Name::EMPTY), dst),
            ExprKind::PrivateIn { name, object } => self.private_in(name, object, dst),
            ExprKind::Yield(operand) => self.yield_expression(operand, position, dst),
            ExprKind::YieldStar(operand) => self.yield_star(operand, dst),
            ExprKind::Await(operand) => {
                let src = self.value(operand);
                self.asm.position = position;
                self.await_value(dst, src);
            }
            ExprKind::Import { specifier, options } => {
                let specifier = self.stable(specifier, expression.span.end);
                let options =
                    options.map_or(Argument::Special(Special::Undefined), |options| self.value(options).into());
                self.asm.position = position;
                self.runtime(Runtime::DynamicImport, dst, &[Register::CALLEE.into(), specifier.into(), options]);
            }
            ExprKind::ImportMeta => {
                let handle = self.fixed_slot(super::top_level::MODULE_HANDLE);
                self.runtime(Runtime::ImportMeta, dst, &[handle.into()]);
            }
            ExprKind::Sequence([effects @ .., last]) => {
                effects.iter().for_each(|effect| self.effect(effect));
                self.into(last, dst);
            }
            ExprKind::This
            | ExprKind::NewTarget
            | ExprKind::Optional(_)
            | ExprKind::Assign { .. }
            | ExprKind::BinaryAssign { .. }
            | ExprKind::LogicalAssign { .. }
            | ExprKind::Update { .. } => {
                let src = self.value_with(expression, Some(dst));
                self.copy(dst, src);
            }
            _ => self.literal(expression, dst),
        }
    }

    /// Walks down the last branches in a loop, since `a ? b : c ? d : e` can go on for long.
    fn conditional(&mut self, mut expression: Expr<'a>, emit: &dyn Fn(&mut Self, Expr<'a>)) {
        let end = self.asm.label();
        while let ExprKind::Conditional { test, then, otherwise } = expression.kind {
            let next = self.asm.label();
            self.branch(test, false, next);
            emit(self, then);
            self.jump(end);
            self.asm.bind(next);
            expression = otherwise;
        }
        emit(self, expression);
        self.asm.bind(end);
    }

    /// An optional chain, whose value is `fallback` if it is cut short.
    pub(super) fn chain(&mut self, dst: Register, fallback: Argument, emit: impl FnOnce(&mut Self, Register)) {
        let (nullish, end) = (self.asm.label(), self.asm.label());
        self.controls.push(Control::Chain(nullish));
        emit(self, dst);
        self.controls.pop();
        self.jump(end);
        self.asm.bind(nullish);
        self.load_argument(dst, fallback);
        self.asm.bind(end);
    }

    pub(super) fn end_chain_if_nullish(&mut self, src: Register) {
        let Some(&Control::Chain(target)) = self.controls.last() else { unreachable!("`?.` is within a chain") };
        self.emit(Instruction::JumpIfNullish { when: true, src, target });
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Expr<'a>, position: u32, dst: Register) {
        let src = match (operator, operand.kind) {
            (UnaryOperator::Delete, _) => return self.delete(operand, dst),
            (UnaryOperator::Void, _) => {
                self.effect(operand);
                return self.load_special(dst, Special::Undefined);
            }
            (UnaryOperator::Not, ExprKind::Number(number)) => return self.load_argument(dst, (number == 0.0).into()),
            (UnaryOperator::Typeof, _) => self.typeof_operand(operand),
            _ => self.value_with(operand, Some(dst)),
        };
        let instruction = match operator {
            UnaryOperator::Not => Instruction::Not { dst, src },
            UnaryOperator::BitNot => Instruction::BitNot { dst, src },
            UnaryOperator::Plus => Instruction::ToNumber { dst, src },
            UnaryOperator::Minus => Instruction::Negate { dst, src },
            _ => Instruction::TypeOf { dst, src },
        };
        self.emit_at(position, instruction);
    }

    pub(super) fn typeof_operand(&mut self, operand: Expr<'a>) -> Register {
        match operand.kind {
            ExprKind::Identifier(name) if matches!(self.resolve(name).place, Place::Global) => {
                let (variable, dst) = (self.variable(name, operand.span.start, None), self.temporary());
                self.load_variable(&variable, dst, true);
                dst
            }
            _ => self.value(operand),
        }
    }

    /// The position of the operator that follows `left`.
    pub(super) fn operator_position(&self, left: Expr<'a>) -> u32 {
        let after = &self.unit.source.text[left.span.end as usize..];
        left.span.end + after.iter().take_while(|byte| byte.is_ascii_whitespace()).count() as u32
    }

    /// Walks down the left operands in a loop, since `a + b + c` can go on for long.
    fn binary(&mut self, expression: Expr<'a>, dst: Register) {
        let (mut steps, mut first) = (SmallVec::<[_; 8]>::new(), expression);
        while let ExprKind::Binary { operator, left, right } = first.kind
            && number_value(first).is_none()
        {
            steps.push((operator, self.operator_position(left), right));
            first = left;
        }
        let (operator, _, right) = steps.last_mut().expect("the expression is binary");
        use BinaryOperator::{BitAnd, BitOr, BitXor, Multiply};
        if matches!(operator, Multiply | BitAnd | BitOr | BitXor) && number_value(first).and_then(int32).is_some() {
            std::mem::swap(&mut first, right);
        }
        let (first_range, scratch) = (right.span.start..right.span.end, self.scratch_for(dst));
        let lhs = self.value_with(first, Some(scratch));
        let mut lhs = self.keep(lhs, first_range);
        for (remaining, &(operator, position, right)) in steps.iter().enumerate().rev() {
            let result = if remaining == 0 { dst } else { scratch };
            self.apply(operator, result, lhs, right, position);
            lhs = result;
        }
    }

    /// `dst = lhs operator right`
    pub(super) fn apply(
        &mut self,
        operator: BinaryOperator,
        dst: Register,
        lhs: Register,
        right: Expr<'a>,
        position: u32,
    ) {
        use {BinaryOperator as B, Instruction as I};
        let mark = self.registers.len();
        macro_rules! arithmetic {
            ($with_register:ident $with_int:ident) => {
                match number_value(right).and_then(int32) {
                    Some(rhs) => I::$with_int { dst, lhs, rhs },
                    None => I::$with_register { dst, lhs, rhs: self.value(right) },
                }
            };
        }
        let instruction = match operator {
            B::Add => arithmetic!(Add AddInt),
            B::Subtract => arithmetic!(Sub SubInt),
            B::Multiply => arithmetic!(Mul MulInt),
            B::Divide => arithmetic!(Div DivInt),
            B::Remainder => arithmetic!(Rem RemInt),
            B::BitAnd => arithmetic!(BitAnd BitAndInt),
            B::BitOr => arithmetic!(BitOr BitOrInt),
            B::BitXor => arithmetic!(BitXor BitXorInt),
            B::ShiftLeft => arithmetic!(Shl ShlInt),
            B::ShiftRight => arithmetic!(Sar SarInt),
            B::ShiftRightUnsigned => arithmetic!(Shr ShrInt),
            B::Power => I::Pow { dst, lhs, rhs: self.value(right) },
            B::In => I::HasProperty { dst, key: lhs, object: self.value(right) },
            B::Instanceof => I::InstanceOf { dst, lhs, rhs: self.value(right) },
            _ => {
                let (op, when) = comparison(operator).expect("the other operators compare");
                I::Compare { op, dst, lhs, rhs: self.value(right), when }
            }
        };
        self.emit_at(position, instruction);
        self.registers.truncate(mark);
    }

    fn logical(&mut self, expression: Expr<'a>, dst: Register) {
        let ExprKind::Logical { operator, .. } = expression.kind else { unreachable!("the expression is logical") };
        let (operands, end) = (logical_operands(expression, operator), self.asm.label());
        // `x = x || y` needs no other register.
        let in_place = matches!(operands[..], [first, _] if self.is_variable_in(first, dst));
        let result = if in_place { dst } else { self.scratch_for(dst) };
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 {
                self.short_circuit(operator, result, end);
            }
            self.into(operand, result);
        }
        self.asm.bind(end);
        self.copy(dst, result);
    }

    /// Whether the expression is a name that always means the variable in `register`.
    fn is_variable_in(&self, expression: Expr<'a>, register: Register) -> bool {
        let ExprKind::Identifier(name) = expression.kind else { return false };
        self.variable_in(register) == Some(name)
            && self.own_register(name) == Some(register)
            && self.resolve(name).holders.is_empty()
    }

    /// Jumps if `src` is the value of the whole operation.
    pub(super) fn short_circuit(&mut self, operator: LogicalOperator, src: Register, target: Label) {
        self.emit(match operator {
            LogicalOperator::And => Instruction::JumpIfFalse { src, target },
            LogicalOperator::Or => Instruction::JumpIfTrue { src, target },
            LogicalOperator::Coalesce => Instruction::JumpIfNullish { when: false, src, target },
        });
    }
}

/// The operands of a run of one logical operator, in order.
pub fn logical_operands<'a>(mut expression: Expr<'a>, wanted: LogicalOperator) -> SmallVec<[Expr<'a>; 8]> {
    let mut operands = SmallVec::new();
    while let ExprKind::Logical { operator, left, right } = expression.kind
        && operator == wanted
    {
        operands.push(right);
        expression = left;
    }
    operands.push(expression);
    operands.reverse();
    operands
}
