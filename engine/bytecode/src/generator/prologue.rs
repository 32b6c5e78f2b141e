//! A function's entry and exit: its parameters, its implicit variables and a derived constructor's result.

use rustc_hash::FxHashMap;
use tierup_syntax::ast::{ExprKind, Statement, StatementKind};
use tierup_syntax::scope::{Scope, Use, Variable, VariableKind};
use tierup_syntax::{Error, Name};

use super::calls::Callee;
use super::control::Exit;
use super::patterns::Mode;
use super::scopes::{Layout, Place, is_var};
use super::{Generator, StopKind};
use crate::{Constant, ConstantIndex, FunctionFlags, Instruction, Register, Runtime, Special, Text};

const MOST_PARAMETERS: usize = 32767;

/// What ties an arguments object to the parameters: their scope, and the slot of each.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    arguments: Register,
    scope: Register,
    slots: ConstantIndex,
}

fn find<'s>(scope: &Scope<'s>, name: Name) -> Option<&'s Variable> {
    scope.variables.iter().find(|variable| variable.name == name)
}

impl<'a> Generator<'a> {
    /// `name` is for error messages, and `closing_brace` is for a debugger.
    pub(super) fn function_body(&mut self, name: &Text, closing_brace: Option<u32>) {
        let code = self.code;
        let fixed = code.parameters.len() - usize::from(code.has_rest);
        if fixed > MOST_PARAMETERS {
            return self.fail(Error::syntax(
                self.asm.position,
                "Too many parameters in function definition (only 32767 allowed)",
            ));
        }
        let incoming = self.temporaries(fixed);
        self.parameter_count = incoming.count;
        let is_generator = self.flags.contains(FunctionFlags::GENERATOR);
        let mut new_target = None;
        if is_generator || self.flags.contains(FunctionFlags::ASYNC) {
            self.make_resumable();
        } else if self.flags.contains(FunctionFlags::CLASS_CONSTRUCTOR) || find(code.scope, Name::NEW_TARGET).is_some()
        {
            new_target = Some(self.take_new_target(name));
        }
        let position = self.asm.position;
        self.begin_activation();

        // Of parameters with one name, the last counts.
        let named = code
            .parameters
            .iter()
            .zip(incoming.iter())
            .filter_map(|(it, register)| Some((it.pattern.name()?, register)));
        let registers: FxHashMap<Name, Register> = named.collect();
        let place = |variable: &Variable| match (variable.kind, variable.name) {
            (VariableKind::Parameter, name) => registers.get(&name).copied(),
            (VariableKind::Implicit, Name::THIS) => Some(Register::THIS),
            (VariableKind::Implicit, Name::NEW_TARGET) => new_target,
            (VariableKind::Implicit | VariableKind::FunctionName, _) => Some(Register::CALLEE),
            _ => None,
        };
        let is_simple =
            !code.has_rest && code.parameters.iter().all(|it| it.initializer.is_none() && it.pattern.name().is_some());
        let maps_arguments = is_simple && !self.strict && self.aliasing_can_be_seen(Use::ESCAPES | Use::LENT);
        self.enter(
            code.scope,
            Layout { place: Some(&|it| place(it).map(Place::Register)), maps_arguments, reserved: 0 },
        );
        self.implicit_variables(&place, maps_arguments, is_simple);
        let rest = code.has_rest.then(|| {
            let dst = self.temporary();
            self.uses_arguments = true;
            self.emit(Instruction::NewRest { dst, skip: incoming.count });
            dst
        });

        // An async function's errors reject its promise, even those from its parameters.
        if self.coroutine.is_some() && !is_generator {
            self.suspend_at_start();
        }
        if self.flags.contains(FunctionFlags::DERIVED) {
            self.epilogue = Some((self.asm.label(), self.temporary()));
        } else if self.flags.contains(FunctionFlags::CLASS_CONSTRUCTOR) {
            self.scoped(|this| this.initialize_fields(Register::THIS));
        }
        for (&parameter, src) in code.parameters.iter().zip(incoming.iter().chain(rest)) {
            match parameter.pattern.name() {
                Some(name) if registers.get(&name).is_some_and(|&last| last != src) => {}
                _ if parameter.initializer.is_none() => self.destructure(parameter.pattern, src, Mode::Initialize),
                _ => self.bind_element(parameter, Mode::Initialize, |this, dst| this.copy(dst, src)),
            }
        }
        let scope = code.body_scope.map_or(code.scope, |scope| {
            self.enter_body(scope);
            scope
        });
        self.make_functions(scope);
        if is_generator {
            self.suspend_at_start();
        }
        self.with_resources(scope, |this| code.body.iter().for_each(|statement| this.top_statement(statement)));
        closing_brace.into_iter().for_each(|position| self.stop(StopKind::Statement, position));
        self.exit(Exit::Return, None);
        self.derived_epilogue(position);
    }

    /// Takes `new.target`, which a class's constructor insists on.
    pub(super) fn take_new_target(&mut self, name: &Text) -> Register {
        let new_target = self.temporary();
        self.new_target = Some(new_target);
        if self.flags.contains(FunctionFlags::CLASS_CONSTRUCTOR) {
            let message = format!("Class constructor {name} cannot be invoked without 'new'");
            self.if_special(new_target, Special::Undefined, |this| this.throw(Runtime::ThrowTypeError, &message));
        }
        new_target
    }

    /// Whether the program could tell `arguments` from a copy that is not tied to the parameters, if the `risky` uses
    /// may change it.
    fn aliasing_can_be_seen(&self, risky: Use) -> bool {
        let variables = self.code.scope.variables;
        let Some(arguments) = variables.iter().find(|variable| variable.kind == VariableKind::Arguments) else {
            return false;
        };
        let telling = if arguments.uses.intersects(risky) { Use::REFERENCED } else { Use::ASSIGNED };
        let is_function = |name| self.code.scope.functions.iter().any(|&(function, _)| function == name);
        variables
            .iter()
            .any(|it| it.kind == VariableKind::Parameter && (it.uses.intersects(telling) || is_function(it.name)))
    }

    fn implicit_variables(
        &mut self,
        source: &dyn Fn(&Variable) -> Option<Register>,
        maps_arguments: bool,
        is_simple: bool,
    ) {
        for variable in self.code.scope.variables {
            match (variable.kind, source(variable)) {
                (VariableKind::Arguments, _) => {
                    self.initialize_with(variable.name, |this, dst| this.arguments(dst, maps_arguments, is_simple))
                }
                (VariableKind::Implicit, Some(Register::THIS)) if self.flags.contains(FunctionFlags::DERIVED) => {}
                (VariableKind::Implicit | VariableKind::FunctionName, Some(src)) => {
                    if src == Register::THIS && !self.strict {
                        self.emit(Instruction::CoerceThis { this: src });
                    }
                    self.initialize(variable.name, src);
                }
                (VariableKind::Implicit, None) => {
                    self.initialize_with(variable.name, |this, dst| this.load_special(dst, Special::Undefined))
                }
                _ => {}
            }
        }
    }

    fn arguments(&mut self, dst: Register, is_mapped: bool, is_simple: bool) {
        self.uses_arguments = true;
        self.emit(Instruction::NewArguments { dst });
        if !is_simple && !self.strict {
            self.perform(Runtime::PoisonCallee, &[dst.into()]);
        }
        let Some(&scope) = self.cells.last().filter(|_| is_mapped) else { return };
        let mut seen = rustc_hash::FxHashSet::default();
        let mut slots: Vec<_> = (self.code.parameters.iter().rev().filter_map(|parameter| parameter.pattern.name()))
            .map(|name| match self.resolve(name).place {
                Place::Slot(slot) if seen.insert(name) => Constant::Number(slot.index.into()),
                _ => Constant::Number(-1.0),
            })
            .collect();
        slots.reverse();
        let tie = Tie { arguments: dst, scope, slots: self.asm.constant(Constant::Array(slots.into())) };
        match self.resolve(Name::ARGUMENTS).place {
            Place::Register(arguments) if !self.aliasing_can_be_seen(Use::ESCAPES) => {
                self.untied_arguments = Some(Tie { arguments, ..tie });
            }
            _ => self.tie(tie),
        }
    }

    fn tie(&mut self, Tie { arguments, scope, slots: constant }: Tie) {
        let slots = self.temporary();
        self.emit(Instruction::CloneArray { dst: slots, constant });
        self.runtime(Runtime::MapArguments, arguments, &[arguments.into(), scope.into(), slots.into()]);
    }

    /// Before a call that is given `arguments`. Nothing has changed the object or the parameters so far, and no code
    /// of the program has it, so a tied copy can still take its place.
    pub(super) fn lend_arguments(&mut self, callee: Callee) {
        let Some((tie, receiver)) = self.untied_arguments.zip(callee.this) else { return };
        self.scoped(|this| {
            let src = this.temporary();
            this.runtime(Runtime::OnlyReadsArguments, src, &[callee.function.into(), receiver.into()]);
            this.unless(|target| Instruction::JumpIfTrue { src, target }, |this| this.tie(tie));
        });
    }

    /// A `var` of the body starts with the value of the parameter of its name.
    fn enter_body(&mut self, scope: &Scope<'_>) {
        let parameters = self.environment.link.scope.clone().expect("the function's scope is open");
        let is_shadowed = |name| parameters.find(name).is_some_and(|it| it.kind != VariableKind::FunctionName);
        let shadowing = scope.variables.iter().filter(|variable| is_var(variable.kind) && is_shadowed(variable.name));
        let values: Vec<_> = shadowing
            .map(|variable| {
                let (outer, dst) = (self.variable(variable.name, scope.start, None), self.temporary());
                self.load_variable(&outer, dst, false);
                (variable.name, dst)
            })
            .collect();
        self.enter(scope, Layout::default());
        values.into_iter().for_each(|(name, src)| self.initialize(name, src));
    }

    /// After a `super(...)` that is a statement of the constructor itself, `this` needs no more checks.
    fn top_statement(&mut self, statement: &Statement<'a>) {
        self.statement(statement);
        if let StatementKind::Expression(expression) = statement.kind
            && matches!(expression.kind, ExprKind::Call { callee, .. } if matches!(callee.kind, ExprKind::Super))
            && let Some(this) = self.binding(Name::THIS).filter(|_| self.epilogue.is_some())
        {
            this.initialized.set(true);
        }
    }

    fn derived_epilogue(&mut self, position: u32) {
        let Some((label, src)) = self.epilogue.take() else { return };
        self.asm.bind(label);
        self.asm.position = position;
        self.unless(
            |target| Instruction::JumpIfSpecial { when: true, src, value: Special::Undefined, target },
            |this| {
                this.require_object(src, "Derived constructors may only return object or undefined");
                this.return_value(Some(src));
            },
        );
        self.binding(Name::THIS).into_iter().for_each(|this| this.initialized.set(false));
        let src = self.this(position);
        self.return_value(Some(src));
    }
}
