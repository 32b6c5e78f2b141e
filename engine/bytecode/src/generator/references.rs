//! What can be assigned to, and the operators that assign.

use tierup_syntax::Name;
use tierup_syntax::ast::{BinaryOperator, Expr, ExprKind, Key, LogicalOperator, Pattern};

use super::Generator;
use super::literals::{Naming, PropertyKey};
use super::patterns::Mode;
use super::variables::VariableReference;
use crate::{Instruction, Register, Runtime};

/// A target whose object and key have been evaluated.
pub enum Reference {
    Variable(VariableReference),
    Property {
        object: Register,
        key: PropertyKey,
        position: u32,
    },
    Super {
        base: Register,
        this: Register,
        key: PropertyKey,
        position: u32,
    },
    Private {
        object: Register,
        name: Name,
        position: u32,
    },
    /// A call, which has already thrown.
    Invalid,
}

impl<'a> Generator<'a> {
    /// The registers in the result keep their values while the source up to `until` is evaluated.
    pub(super) fn reference(&mut self, target: Expr<'a>, until: u32) -> Reference {
        let (object, key, position) = match target.kind {
            ExprKind::Identifier(name) => return Reference::Variable(self.variable(name, target.span.start, None)),
            ExprKind::PrivateMember { object, name, position } => {
                return Reference::Private { object: self.stable(object, until), name, position };
            }
            ExprKind::Member { object, name, position } => (object, Key::Name(name), position),
            ExprKind::Index { object, index } => (object, Key::Computed(index), object.span.end),
            _ => {
                self.effect(target);
                self.throw(Runtime::ThrowReferenceError, "Invalid left-hand side in assignment");
                return Reference::Invalid;
            }
        };
        if !matches!(object.kind, ExprKind::Super) {
            let object = self.stable(object, until);
            return Reference::Property { object, key: self.property_key(key, until), position };
        }
        let (this, key) = (self.this(object.span.start), self.property_key(key, until));
        let home = self.environment.home.expect("code that may use super has a home object");
        let base = self.fixed_slot(home);
        self.emit(Instruction::GetPrototype { dst: base, object: base });
        Reference::Super { base, this, key, position }
    }

    /// A reference that is read and then written, and whose key must be converted only once.
    fn reference_to_update(&mut self, target: Expr<'a>, until: u32) -> Reference {
        let mut reference = self.reference(target, until);
        if let ExprKind::Index { index, .. } = target.kind
            && !is_primitive(index)
            && let Reference::Property { object, key: PropertyKey::Register(key), position }
            | Reference::Super { base: object, key: PropertyKey::Register(key), position, .. } = &mut reference
        {
            let dst = self.scratch_for(*key);
            self.emit_at(*position, Instruction::ToPropertyKey { dst, src: *key, object: *object });
            *key = dst;
        }
        reference
    }

    pub(super) fn load(&mut self, reference: &Reference, dst: Register) {
        match *reference {
            Reference::Variable(ref variable) => self.load_variable(variable, dst, false),
            Reference::Property { object, key, position } => {
                self.asm.position = position;
                self.get_property(dst, object, key);
            }
            Reference::Super { base: object, this, key: PropertyKey::Name(name), position } => {
                self.emit_at(position, Instruction::GetSuper { dst, object, this, name });
            }
            Reference::Super { base, this, key, position } => {
                self.asm.position = position;
                self.runtime(Runtime::GetSuper, dst, &[base.into(), this.into(), key.into()]);
            }
            Reference::Private { object, name, position } => {
                self.asm.position = position;
                self.scoped(|this| this.get_private(dst, object, name));
            }
            Reference::Invalid => {}
        }
    }

    pub(super) fn get_property(&mut self, dst: Register, object: Register, key: PropertyKey) {
        self.emit(match key {
            PropertyKey::Name(name) if self.name_constants.get(&Name::LENGTH) == Some(&name) => {
                Instruction::GetLength { dst, object }
            }
            PropertyKey::Name(name) => Instruction::GetProperty { dst, object, name },
            PropertyKey::Index(index) => Instruction::GetIndex { dst, object, index },
            PropertyKey::Register(key) => Instruction::GetElement { dst, object, key },
        });
    }

    pub(super) fn store(&mut self, reference: &Reference, src: Register) {
        let strict = self.strict;
        self.scoped(|this| match *reference {
            Reference::Variable(ref variable) => this.store_variable(variable, src),
            Reference::Property { object, key: PropertyKey::Name(name), position } => {
                this.emit_at(position, Instruction::SetProperty { strict, object, src, name });
            }
            Reference::Property { object, key, position } => {
                let key = this.key_register(key);
                this.emit_at(position, Instruction::SetElement { strict, object, key, src });
            }
            Reference::Super { base, this: receiver, key, position } => {
                this.asm.position = position;
                this.perform(Runtime::SetSuper, &[base.into(), receiver.into(), key.into(), src.into(), strict.into()]);
            }
            Reference::Private { object, name, position } => {
                this.asm.position = position;
                this.set_private(object, name, src);
            }
            Reference::Invalid => {}
        });
    }

    /// A register that is the target itself, or else one to compute its new value in.
    fn register_for(&mut self, reference: &Reference, hint: Option<Register>) -> Register {
        let own = if let Reference::Variable(variable) = reference { variable.writable_register() } else { None };
        own.or(hint.filter(|&hint| self.variable_in(hint).is_none())).unwrap_or_else(|| self.temporary())
    }

    /// The target's value, in a register that the source in `range` does not change.
    fn current_value(&mut self, reference: &Reference, range: std::ops::Range<u32>) -> Register {
        if let Reference::Variable(variable) = reference
            && let Some(register) = variable.register()
        {
            return self.keep(register, range);
        }
        let dst = self.temporary();
        self.load(reference, dst);
        dst
    }

    /// This and the other assignments give a register with their value, which is `hint` if that saves a move.
    pub(super) fn assign(&mut self, target: Pattern<'a>, value: Expr<'a>, hint: Option<Register>) -> Register {
        if let Some(array) = self.parallel_assignment(target, value) {
            return array;
        }
        let Pattern::Target(target) = target else {
            let src = self.temporary();
            self.into(value, src);
            self.destructure(target, src, Mode::Assign);
            return src;
        };
        let reference = self.reference(target, value.span.end);
        self.assign_reference(&reference, value, &self.target_naming(target, value), hint)
    }

    fn assign_reference(
        &mut self,
        reference: &Reference,
        value: Expr<'a>,
        naming: &Naming,
        hint: Option<Register>,
    ) -> Register {
        let is_register = matches!(reference, Reference::Variable(variable) if variable.writable_register().is_some());
        let src = if is_register || hint.is_some() || self.is_anonymous_function(value) {
            let dst = self.register_for(reference, hint);
            self.named_into(value, naming, dst);
            dst
        } else {
            self.value(value)
        };
        self.store(reference, src);
        src
    }

    pub(super) fn binary_assign(
        &mut self,
        operator: BinaryOperator,
        target: Expr<'a>,
        value: Expr<'a>,
        hint: Option<Register>,
    ) -> Register {
        let reference = self.reference_to_update(target, value.span.end);
        let lhs = self.current_value(&reference, value.span.start..value.span.end);
        let dst = self.register_for(&reference, hint.or(Some(lhs)));
        self.apply(operator, dst, lhs, value, self.operator_position(target));
        self.store(&reference, dst);
        dst
    }

    pub(super) fn logical_assign(&mut self, operator: LogicalOperator, target: Expr<'a>, value: Expr<'a>) -> Register {
        let reference = self.reference_to_update(target, value.span.end);
        let (result, end) = (self.register_for(&reference, None), self.asm.label());
        self.load(&reference, result);
        self.short_circuit(operator, result, end);
        let src = self.assign_reference(&reference, value, &self.target_naming(target, value), Some(result));
        self.copy(result, src);
        self.asm.bind(end);
        result
    }

    /// `keeps_old` is set for a postfix operator whose value is used.
    pub(super) fn update(
        &mut self,
        increment: bool,
        keeps_old: bool,
        target: Expr<'a>,
        hint: Option<Register>,
    ) -> Register {
        let reference = self.reference_to_update(target, target.span.end);
        let mut src = self.current_value(&reference, 0..0);
        self.asm.position = target.span.start;
        let old = keeps_old.then(|| {
            let dst = self.scratch_for(hint.unwrap_or(src));
            self.emit(Instruction::ToNumeric { dst, src });
            src = dst;
            dst
        });
        let dst = self.register_for(&reference, if keeps_old { None } else { hint.or(Some(src)) });
        self.emit(if increment { Instruction::Increment { dst, src } } else { Instruction::Decrement { dst, src } });
        self.store(&reference, dst);
        old.unwrap_or(dst)
    }

    pub(super) fn delete(&mut self, operand: Expr<'a>, dst: Register) {
        match operand.kind {
            ExprKind::Identifier(name) => self.delete_variable(name, operand.span.start, dst),
            ExprKind::Chain(inner) => self.chain(dst, true.into(), |this, dst| this.delete(inner, dst)),
            ExprKind::Member { .. } | ExprKind::Index { .. } => match self.reference(operand, operand.span.end) {
                Reference::Property { object, key, position } => {
                    self.asm.position = position;
                    self.runtime(Runtime::Delete, dst, &[object.into(), key.into(), self.strict.into()]);
                }
                _ => self.throw(Runtime::ThrowReferenceError, "Unsupported reference to 'super'"),
            },
            _ => {
                self.effect(operand);
                self.load_argument(dst, true.into());
            }
        }
    }
}

/// Whether the expression's value is never an object.
pub fn is_primitive(expression: Expr<'_>) -> bool {
    use ExprKind::*;
    matches!(
        expression.kind,
        Null | Boolean(_)
            | Number(_)
            | BigInt(_)
            | String(_)
            | Template(_)
            | Unary { .. }
            | Update { .. }
            | Binary { .. }
            | BinaryAssign { .. }
    )
}
