//! Statements and declarations, other than loops.

use tierup_syntax::ast::{Block, Declaration, DeclarationKind, Expr, ExprKind, Statement, StatementKind, Switch, Try};

use super::assembler::Label;
use super::control::{Cleanup, Control, Exit};
use super::literals::{Naming, int32, number_value};
use super::patterns::Mode;
use super::scopes::{Layout, Slot};
use super::{Generator, StopKind};
use crate::{Comparison, FunctionFlags, Instruction, Register, Runtime, Special, holder};

impl<'a> Generator<'a> {
    pub(super) fn statements(&mut self, statements: &[Statement<'a>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn block(&mut self, block: Block<'a>) {
        self.in_scope(block.scope, |this| this.statements(block.body));
    }

    /// Statements that contain others have the value `undefined` unless one of those gives another.
    pub(super) fn clear_completion(&mut self) {
        if let Some(completion) = self.completion {
            self.load_special(completion, Special::Undefined);
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement<'a>) {
        if self.must_stop() {
            return;
        }
        self.asm.position = statement.position;
        if self.activation.is_some() {
            stop_kind(statement).into_iter().for_each(|kind| self.stop(kind, statement.position));
        }
        let mark = self.registers.len();
        match statement.kind {
            StatementKind::Empty => {}
            StatementKind::Debugger => self.emit(Instruction::Debugger {}),
            StatementKind::Expression(expression) => match self.completion {
                Some(completion) => self.into(expression, completion),
                None => self.effect(expression),
            },
            StatementKind::Declaration(declaration) => self.declaration(declaration),
            StatementKind::Function(id) => self.hoist_from_block(id),
            StatementKind::Block(block) => self.block(*block),
            StatementKind::If { .. } => self.if_statement(statement),
            StatementKind::For(_) | StatementKind::DoWhile { .. } | StatementKind::ForEach(_) => {
                let labels = self.labels.clone();
                self.breakable(true, |this, end| this.loop_statement(statement, labels, end));
            }
            StatementKind::Switch(switch) => self.switch(switch),
            StatementKind::Break(label) => self.exit(self.exit_for(true, label), None),
            StatementKind::Continue(label) => self.exit(self.exit_for(false, label), None),
            StatementKind::Return(value) => self.return_statement(value),
            StatementKind::Throw(value) => {
                let src = self.value(value);
                self.emit_at(statement.position, Instruction::Throw { src });
            }
            StatementKind::Try(statement) => self.try_statement(statement),
            StatementKind::With { object, scope, body } => {
                let (src, object) = (self.value(object), self.temporary());
                self.runtime(Runtime::ToObject, object, &[src.into()]);
                self.clear_completion();
                let outside = self.enter(scope, Layout::default());
                self.set_slot(Slot { level: self.environment.level, index: holder::OBJECT }, object);
                self.statement(body);
                self.leave(outside);
            }
            StatementKind::Labelled { label, body } => {
                self.labels.push(label);
                match body.kind {
                    StatementKind::Labelled { .. }
                    | StatementKind::For(_)
                    | StatementKind::DoWhile { .. }
                    | StatementKind::ForEach(_) => {
                        self.statement(body);
                    }
                    _ => self.breakable(false, |this, _| this.statement(body)),
                }
            }
        }
        self.registers.truncate(mark);
    }

    /// A statement that `break` can leave, by the label that `emit` is given. It takes the waiting labels.
    fn breakable(&mut self, takes_plain: bool, emit: impl FnOnce(&mut Self, Label)) {
        let (labels, target) = (std::mem::take(&mut self.labels), self.asm.label());
        self.controls.push(Control::Break { labels, takes_plain, target });
        emit(self, target);
        self.controls.pop();
        self.asm.bind(target);
    }

    pub(super) fn declaration(&mut self, Declaration { kind, bindings }: Declaration<'a>) {
        for binding in bindings {
            self.scoped(|this| match (binding.pattern.name(), binding.initializer) {
                (_, None) if kind == DeclarationKind::Var => {}
                (_, Some(value)) if kind == DeclarationKind::Var => _ = this.assign(binding.pattern, value, None),
                (Some(name), None) => {
                    this.initialize_with(name, |this, dst| this.load_special(dst, Special::Undefined))
                }
                (Some(name), Some(value)) => this.initialize_with(name, |this, dst| {
                    this.named_into(value, &Naming::Name(name), dst);
                    this.add_resource(kind, dst);
                }),
                (None, value) => {
                    let src = this.value(value.expect("the parser requires an initializer"));
                    let src = this.keep(src, binding.pattern.span().start..binding.pattern.span().end);
                    this.destructure(binding.pattern, src, Mode::Initialize);
                }
            });
        }
    }

    /// Registers the value of a declaration for disposal, if it is a `using`.
    pub(super) fn add_resource(&mut self, kind: DeclarationKind, src: Register) {
        if let (DeclarationKind::Using | DeclarationKind::AwaitUsing, Some(resources)) = (kind, self.resources) {
            self.perform(
                Runtime::AddResource,
                &[resources.into(), src.into(), (kind == DeclarationKind::AwaitUsing).into()],
            );
        }
    }

    /// The label that a statement does nothing but jump to.
    fn plain_jump(&self, statement: &Statement<'a>) -> Option<Label> {
        let statement = match statement.kind {
            StatementKind::Block(&Block { body: [only], .. }) => only,
            _ => statement,
        };
        let exit = match statement.kind {
            StatementKind::Break(label) => self.exit_for(true, label),
            StatementKind::Continue(label) => self.exit_for(false, label),
            _ => return None,
        };
        match (exit, self.cleanup_before(exit)) {
            (Exit::Jump { target, .. }, None) => Some(target),
            _ => None,
        }
    }

    fn if_statement(&mut self, statement: &Statement<'a>) {
        let (mut next, end) = (Some(statement), self.asm.label());
        self.clear_completion();
        while let Some(&Statement { kind: StatementKind::If { test, then, otherwise }, position }) = next {
            self.stop(StopKind::Statement, position);
            if let Some(target) = self.plain_jump(then).filter(|_| self.activation.is_none()) {
                self.branch(test, true, target);
            } else {
                let skip = self.asm.label();
                self.branch(test, false, skip);
                self.statement(then);
                if otherwise.is_some() {
                    self.jump(end);
                }
                self.asm.bind(skip);
            }
            next = otherwise;
        }
        if let Some(last) = next {
            self.statement(last);
        }
        self.asm.bind(end);
    }

    fn return_statement(&mut self, mut value: Option<Expr<'a>>) {
        let awaits = self.flags.contains(FunctionFlags::ASYNC | FunctionFlags::GENERATOR);
        let position = self.asm.position;
        // Each branch returns by itself, with no move and no jump.
        while let Some(&tierup_syntax::ast::Expression {
            kind: ExprKind::Conditional { test, then, otherwise }, ..
        }) = value
            && !self.must_stop()
        {
            let next = self.asm.label();
            self.branch(test, false, next);
            self.scoped(|this| this.return_statement(Some(then)));
            self.asm.bind(next);
            value = Some(otherwise);
        }
        let mut src = value
            .filter(|value| awaits || self.special_value(value) != Some(Special::Undefined))
            .map(|value| self.value(value));
        self.asm.position = position;
        if let (true, Some(result)) = (awaits, &mut src) {
            let dst = self.temporary();
            self.await_value(dst, *result);
            *result = dst;
        }
        self.exit(Exit::Return, src);
    }

    fn switch(&mut self, switch: &Switch<'a>) {
        let last_test = switch.cases.iter().rev().find_map(|case| case.test);
        let all_constant = switch
            .cases
            .iter()
            .filter_map(|case| case.test)
            .all(|test| number_value(test).is_some() || matches!(test.kind, ExprKind::String(_)));
        let subject = self.stable(switch.subject, last_test.filter(|_| !all_constant).map_or(0, |test| test.span.end));
        self.clear_completion();
        self.breakable(true, |this, end| {
            this.in_scope(switch.scope, |this| {
                let labels: Vec<Label> = switch.cases.iter().map(|_| this.asm.label()).collect();
                let default =
                    switch.cases.iter().position(|case| case.test.is_none()).map_or(end, |index| labels[index]);
                let tests: Vec<_> =
                    switch.cases.iter().zip(&labels).filter_map(|(case, &label)| Some((case.test?, label))).collect();
                if !this.jump_table(subject, &tests, default) {
                    for (test, label) in tests {
                        this.scoped(|this| {
                            this.compare_with(Comparison::StrictEqual, subject, test, test.span.start, true, label)
                        });
                    }
                }
                this.jump(default);
                for (case, label) in switch.cases.iter().zip(labels) {
                    this.asm.bind(label);
                    let first = this.initialized_in_cases.len();
                    this.statements(case.body);
                    // The next case can be entered without passing the declarations of this one.
                    for name in this.initialized_in_cases.split_off(first) {
                        this.binding(name).into_iter().for_each(|binding| binding.initialized.set(false));
                    }
                }
            });
        });
    }

    /// Dispatches through a table if the cases are integers that lie close enough together.
    fn jump_table(&mut self, subject: Register, tests: &[(Expr<'a>, Label)], default: Label) -> bool {
        let cases: Option<Vec<_>> =
            tests.iter().map(|&(test, label)| Some((int32(number_value(test)?)?, label))).collect();
        let Some(cases) = cases.filter(|cases| cases.len() >= 3) else { return false };
        let (low, high) =
            cases.iter().fold((i32::MAX, i32::MIN), |(low, high), &(value, _)| (low.min(value), high.max(value)));
        let size = high.abs_diff(low) as usize + 1;
        if size > 32 + 12 * cases.len() {
            return false;
        }
        let mut targets = vec![default; size];
        cases.iter().rev().for_each(|&(value, label)| targets[value.abs_diff(low) as usize] = label);
        self.asm.switch(subject, low, targets);
        true
    }

    fn try_statement(&mut self, statement: &Try<'a>) {
        self.clear_completion();
        match statement.finally {
            Some(finally) => self.with_cleanup(Cleanup::Finally(finally), |this| this.try_catch(statement)),
            None => self.try_catch(statement),
        }
    }

    fn try_catch(&mut self, statement: &Try<'a>) {
        let Some(catch) = &statement.catch else { return self.block(statement.block) };
        let (exception, end) = (self.temporary(), self.asm.label());
        let on_throw = self.catching(exception, |this| this.block(statement.block));
        self.jump(end);
        self.asm.bind(on_throw);
        self.clear_completion();
        self.in_scope(catch.scope, |this| {
            if let Some(parameter) = catch.parameter {
                this.destructure(parameter, exception, Mode::Initialize);
            }
            this.block(catch.block);
        });
        self.asm.bind(end);
    }
}

/// The stop before a statement that does something by itself. Those of a chain of `if`s are made as it is walked.
fn stop_kind(statement: &Statement<'_>) -> Option<StopKind> {
    use StatementKind::*;
    match statement.kind {
        Empty | Function(_) | Block(_) | Try(_) | Labelled { .. } | If { .. } | DoWhile { .. } => None,
        Debugger => Some(StopKind::Debugger),
        _ => Some(StopKind::Statement),
    }
}
