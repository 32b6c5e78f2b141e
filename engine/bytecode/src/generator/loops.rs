//! Loops. Each has one header, and `continue` jumps forward to the end of the body.

use tierup_syntax::Name;
use tierup_syntax::ast::{DeclarationKind, Expr, ExprKind, For, ForEach, Iteration, Statement, StatementKind};
use tierup_syntax::scope::{Use, VariableKind};

use super::assembler::Label;
use super::control::{Cleanup, Control};
use super::patterns::Mode;
use super::scopes::Layout;
use super::{Argument, Generator, StopKind};
use crate::{Instruction, Register, Runtime, Special, TypeTest};

/// Whether an expression is small and plain enough to generate twice.
pub fn can_repeat(expression: Expr<'_>) -> bool {
    fn fits(test: Expr<'_>, budget: &mut u32) -> bool {
        use ExprKind::*;
        *budget = budget.saturating_sub(1);
        *budget > 0
            && match test.kind {
                Null | Boolean(_) | Number(_) | String(_) | Identifier(_) | This => true,
                Member { object: operand, .. }
                | PrivateMember { object: operand, .. }
                | Unary { operand, .. }
                | Update { target: operand, .. } => fits(operand, budget),
                Binary { left, right, .. } | Logical { left, right, .. } | Index { object: left, index: right } => {
                    fits(left, budget) && fits(right, budget)
                }
                _ => false,
            }
    }
    fits(expression, &mut 24)
}

impl<'a> Generator<'a> {
    /// Emits a loop header, and then code that jumps back to the label it is given.
    pub(super) fn in_loop(&mut self, emit: impl FnOnce(&mut Self, Label)) {
        let (index, header) = (self.asm.mark(), self.asm.label_here());
        self.emit(Instruction::Loop {});
        if let Some(coroutine) = &mut self.coroutine {
            coroutine.open_loops.push((index, header));
        }
        emit(self, header);
        if let Some(coroutine) = &mut self.coroutine {
            coroutine.open_loops.pop();
        }
    }

    /// `end` is where `break` goes.
    pub(super) fn loop_statement(&mut self, statement: &Statement<'a>, labels: Vec<Name>, end: Label) {
        match statement.kind {
            StatementKind::For(head) => self.for_loop(head, labels),
            StatementKind::DoWhile { body, test } => self.do_while(body, test, labels),
            StatementKind::ForEach(head) => self.for_each(head, labels, statement.position, end),
            _ => unreachable!("the statement is a loop"),
        }
    }

    /// A debugger stops at `next_turn` after the body.
    fn loop_body(&mut self, labels: Vec<Name>, body: &Statement<'a>, next_turn: u32) {
        let target = self.asm.label();
        self.controls.push(Control::Continue { labels, target });
        self.statement(body);
        self.controls.pop();
        self.asm.bind(target);
        self.stop(StopKind::Statement, next_turn);
    }

    fn do_while(&mut self, body: &Statement<'a>, test: Expr<'a>, labels: Vec<Name>) {
        self.clear_completion();
        // Compilers to JavaScript use `do { } while (0)` as a block to break out of.
        if matches!(test.kind, ExprKind::Boolean(false) | ExprKind::Number(0.0)) {
            return self.loop_body(labels, body, test.span.start);
        }
        self.in_loop(|this, header| {
            this.loop_body(labels, body, test.span.start);
            this.branch(test, true, header);
        });
    }

    fn for_loop(&mut self, head: &For<'a>, labels: Vec<Name>) {
        let position = self.asm.position;
        let is_fresh = |variable: &tierup_syntax::scope::Variable| {
            variable.kind == VariableKind::Let && variable.uses.contains(Use::CAPTURED)
        };
        let copies_scope = head.scope.variables.iter().any(is_fresh);
        let next_iteration = |this: &mut Self| {
            if let Some(&cell) = this.cells.last().filter(|_| copies_scope) {
                this.emit(Instruction::CloneScope { dst: cell, src: cell });
            }
        };
        self.in_scope(head.scope, |this| {
            match &head.init {
                Some(Statement { kind: StatementKind::Expression(init), .. }) => this.effect(init),
                &Some(Statement { kind: StatementKind::Declaration(declaration), position }) => {
                    this.asm.position = position;
                    this.declaration(declaration);
                }
                Some(init) => this.statement(init),
                None => {}
            }
            this.clear_completion();
            next_iteration(this);
            let end = this.asm.label();
            let (at_bottom, at_top) = match head.test {
                Some(test) if can_repeat(test) => (Some(test), None),
                test => (None, test),
            };
            at_bottom.into_iter().for_each(|test| this.branch(test, false, end));
            this.asm.position = position;
            this.in_loop(|this, header| {
                at_top.into_iter().for_each(|test| this.branch(test, false, end));
                this.loop_body(labels, head.body, position);
                next_iteration(this);
                head.update.into_iter().for_each(|update| this.effect(update));
                match at_bottom {
                    Some(test) => this.branch(test, true, header),
                    None => this.jump(header),
                }
            });
            this.asm.bind(end);
        });
    }

    fn for_each(&mut self, head: &ForEach<'a>, labels: Vec<Name>, position: u32, end: Label) {
        let subject = self.temporary();
        if let Some(initializer) = head.target.initializer {
            self.scoped(|this| this.assign(head.target.pattern, initializer, None));
        }
        let outside = self.enter(head.scope, Layout::default());
        self.into(head.subject, subject);
        self.leave(outside);
        self.clear_completion();
        self.asm.position = head.subject.span.start;
        if head.iteration == Iteration::In {
            self.for_in(head, labels, position, subject, end)
        } else {
            self.for_of(head, labels, position, subject, end)
        }
    }

    /// One iteration, in a scope of its own, with the value in `src`.
    fn iteration(&mut self, head: &ForEach<'a>, src: Register, labels: Vec<Name>, position: u32) {
        let is_lexical = head.declaration.is_some_and(|kind| kind != DeclarationKind::Var);
        // A loop variable that needs no slot can be the very register that its values arrive in.
        let is_single = is_lexical && head.target.pattern.name().is_some();
        let place = |_: &tierup_syntax::scope::Variable| is_single.then_some(super::scopes::Place::Register(src));
        let outside = self.enter(head.scope, Layout { place: Some(&place), ..Layout::default() });
        self.with_resources(head.scope, |this| {
            head.declaration.into_iter().for_each(|kind| this.add_resource(kind, src));
            this.destructure(head.target.pattern, src, if is_lexical { Mode::Initialize } else { Mode::Assign });
            this.loop_body(labels, head.body, position);
        });
        self.leave(outside);
    }

    fn for_in(&mut self, head: &ForEach<'a>, labels: Vec<Name>, position: u32, object: Register, end: Label) {
        let (state, index, key) = (self.temporary(), self.loaded(Argument::Int(0)), self.temporary());
        self.unless(
            |target| Instruction::JumpIfType { when: true, src: object, test: TypeTest::AnyObject, target },
            |this| {
                this.emit(Instruction::JumpIfNullish { when: true, src: object, target: end });
                this.runtime(Runtime::ToObject, object, &[object.into()]);
            },
        );
        self.emit(Instruction::ForInPrepare { dst: state, object });
        self.in_loop(|this, header| {
            this.emit(Instruction::ForInNext { dst: key, object, state, index });
            this.jump_if_special(true, key, Special::Empty, end);
            this.iteration(head, key, labels, position);
            this.jump(header);
        });
    }

    fn for_of(&mut self, head: &ForEach<'a>, labels: Vec<Name>, position: u32, iterable: Register, end: Label) {
        let is_async = head.iteration == Iteration::AwaitOf;
        let iterator = if is_async { self.open_plain_iterator(iterable, true) } else { self.open_iterator(iterable) };
        let (item, token, value) = (self.temporary(), self.temporary(), self.temporary());
        let mut protected = None;
        self.in_loop(|this, header| {
            if is_async {
                this.step_async(iterator, item, end)
            } else {
                this.step_inline(iterator, item, end)
            }
            protected = Some(this.protect(token, value, |this| this.iteration(head, item, labels, position)));
            this.jump(header);
        });
        self.asm.position = head.subject.span.start;
        let cleanup = if is_async { Cleanup::CloseAsync(iterator.object) } else { Cleanup::Close(iterator) };
        self.clean_up(cleanup, protected.expect("the body was generated"));
    }
}
