//! Reading, writing and initializing variables, through `with` and `eval` where those are in the way.

use tierup_syntax::Name;
use tierup_syntax::ast::FunctionId;
use tierup_syntax::scope::{ScopeKind, VariableKind};

use super::assembler::Label;
use super::scopes::{Holder, Place, Resolution, StaticScope};
use super::{Argument, Generator};
use crate::{Access, ConstantIndex, Instruction, Register, Runtime, Special, holder};

/// Each of these has code of its own, which skips it quickly if `eval` has declared nothing there.
const MOST_INLINE_HOLDERS: usize = 4;

pub struct VariableReference {
    pub name: Name,
    position: u32,
    pub resolution: Resolution,
    /// If there are holders: the one that has the name, or `undefined`.
    holder: Option<Register>,
}

impl VariableReference {
    /// The variable's register, if that can be read with no check.
    pub fn register(&self) -> Option<Register> {
        match self.resolution.place {
            Place::Register(register) if self.holder.is_none() && !self.resolution.access.contains(Access::CHECKED) => {
                Some(register)
            }
            _ => None,
        }
    }

    /// The same, if it can also be written.
    pub fn writable_register(&self) -> Option<Register> {
        self.register().filter(|_| !self.resolution.kind.is_immutable())
    }
}

impl Generator<'_> {
    /// Finds the variable that `name` means. `this` receives what a call of it gets as `this`, if that is not fixed.
    pub(super) fn variable(&mut self, name: Name, position: u32, this: Option<Register>) -> VariableReference {
        let resolution = self.resolve(name);
        if resolution.holders.is_empty() {
            return VariableReference { name, position, resolution, holder: None };
        }
        self.asm.position = position;
        let (holder, found, constant) = (self.temporary(), self.asm.label(), self.name_constant(name));
        let (near, far) = resolution.holders.split_at(resolution.holders.len().min(MOST_INLINE_HOLDERS));
        for candidate in near {
            let next = self.asm.label();
            self.get_slot(holder, candidate.slot, Access::SET_ONCE);
            self.jump_if_special(true, holder, Special::Undefined, next);
            self.scoped(|generator| {
                let src = generator.temporary();
                generator.runtime(
                    Runtime::HasBinding,
                    src,
                    &[holder.into(), constant.into(), candidate.is_with.into()],
                );
                generator.emit(Instruction::JumpIfFalse { src, target: next });
            });
            if let Some(this) = this.filter(|_| candidate.is_with) {
                self.copy(this, holder);
            }
            self.jump(found);
            self.asm.bind(next);
        }
        self.scoped(|generator| generator.search_holders(far, constant, holder, this, found));
        self.load_special(holder, Special::Undefined);
        self.asm.bind(found);
        VariableReference { name, position, resolution, holder: Some(holder) }
    }

    /// Jumps to `found`, with `dst` and `this` set, if one of `holders` has the name. One call searches them all.
    fn search_holders(
        &mut self,
        holders: &[Holder],
        name: ConstantIndex,
        dst: Register,
        this: Option<Register>,
        found: Label,
    ) {
        let Some(first) = holders.first() else { return };
        let (cell, missing) = (self.temporary(), self.asm.label());
        let [depth, count] =
            [self.environment.level - first.slot.level, holders.len() as u32].map(|it| Argument::Int(it as i32));
        let innermost = self.innermost_cell(cell);
        self.runtime(Runtime::FindHolder, cell, &[innermost.into(), depth, count, name.into()]);
        self.jump_if_special(true, cell, Special::Undefined, missing);
        self.emit(Instruction::GetScoped { access: Access::empty(), dst, scope: cell, slot: holder::OBJECT });
        if let Some(this) = this {
            self.emit(Instruction::GetScoped {
                access: Access::empty(),
                dst: cell,
                scope: cell,
                slot: holder::IS_WITH,
            });
            self.jump_if_special(false, cell, Special::True, found);
            self.copy(this, dst);
        }
        self.jump(found);
        self.asm.bind(missing);
    }

    /// Emits `dynamic` for when a holder has the variable, and `fixed` for when none has.
    fn by_holder(
        &mut self,
        variable: &VariableReference,
        dynamic: impl FnOnce(&mut Self, Register),
        fixed: impl FnOnce(&mut Self),
    ) {
        self.asm.position = variable.position;
        let Some(holder) = variable.holder else { return fixed(self) };
        let end = self.asm.label();
        self.if_special(holder, Special::Undefined, |this| {
            fixed(this);
            this.jump(end);
        });
        dynamic(self, holder);
        self.asm.bind(end);
    }

    pub(super) fn load_variable(&mut self, variable: &VariableReference, dst: Register, in_typeof: bool) {
        let name = variable.name;
        let dynamic = |this: &mut Self, holder: Register| {
            let name = this.name_constant(name);
            this.runtime(Runtime::GetBinding, dst, &[holder.into(), name.into(), this.strict.into()]);
        };
        self.by_holder(variable, dynamic, |this| match (variable.resolution.place, name) {
            (Place::Global, Name::UNDEFINED) => this.load_special(dst, Special::Undefined),
            (Place::Global, Name::NAN) => this.load_number(dst, f64::NAN),
            (Place::Global, Name::INFINITY) => this.load_number(dst, f64::INFINITY),
            (Place::Global, _) => {
                let name = this.name_constant(name);
                this.emit(Instruction::GetGlobal { in_typeof, dst, name });
            }
            _ => this.load_place(dst, &variable.resolution),
        });
    }

    fn load_place(&mut self, dst: Register, resolution: &Resolution) {
        let access = resolution.access;
        match resolution.place {
            Place::Register(src) => {
                self.check_initialized(resolution);
                self.copy(dst, src);
            }
            Place::Slot(slot) => self.get_slot(dst, slot, access),
            Place::Boxed(slot) => self.scoped(|this| {
                let scope = this.fixed_slot(slot);
                this.emit(Instruction::GetScoped { access, dst, scope, slot: 0 });
            }),
            Place::Global => unreachable!("globals are read by name"),
        }
    }

    fn check_initialized(&mut self, resolution: &Resolution) {
        if !resolution.access.contains(Access::CHECKED) {
            return;
        }
        self.scoped(|this| match resolution.place {
            Place::Register(_) if resolution.is_dead => {
                let src = this.loaded(Argument::Special(Special::Empty));
                this.emit(Instruction::CheckInitialized { src });
                this.emit(Instruction::Throw { src });
            }
            Place::Register(src) => this.emit(Instruction::CheckInitialized { src }),
            Place::Global => {}
            _ => {
                let dst = this.temporary();
                this.load_place(dst, resolution);
            }
        });
    }

    pub(super) fn store_variable(&mut self, variable: &VariableReference, src: Register) {
        let resolution = &variable.resolution;
        let dynamic = |this: &mut Self, holder: Register| {
            let name = this.name_constant(variable.name);
            this.perform(Runtime::SetBinding, &[holder.into(), name.into(), src.into(), this.strict.into()]);
        };
        self.by_holder(variable, dynamic, |this| {
            if resolution.kind != VariableKind::Import {
                this.check_initialized(resolution);
            }
            match resolution.kind {
                VariableKind::FunctionName if !this.strict => {}
                kind if kind.is_immutable() && !matches!(resolution.place, Place::Global) => {
                    this.throw(Runtime::ThrowTypeError, "Assignment to constant variable.");
                }
                _ => this.store_place(resolution.place, variable.name, src),
            }
        });
    }

    pub(super) fn store_place(&mut self, place: Place, name: Name, src: Register) {
        match place {
            Place::Register(dst) => self.copy(dst, src),
            Place::Slot(slot) => self.set_slot(slot, src),
            Place::Boxed(slot) => self.scoped(|this| {
                let scope = this.fixed_slot(slot);
                this.emit(Instruction::SetScoped { scope, src, slot: 0 });
            }),
            Place::Global => {
                let name = self.name_constant(name);
                self.emit(Instruction::SetGlobal { strict: self.strict, src, name });
            }
        }
    }

    pub(super) fn delete_variable(&mut self, name: Name, position: u32, dst: Register) {
        let (variable, name) = (self.variable(name, position, None), self.name_constant(name));
        let dynamic = |this: &mut Self, holder: Register| {
            this.runtime(Runtime::Delete, dst, &[holder.into(), name.into(), false.into()])
        };
        self.by_holder(&variable, dynamic, |this| match variable.resolution.place {
            Place::Global => this.runtime(Runtime::DeleteGlobal, dst, &[name.into()]),
            _ => this.load_special(dst, Special::False),
        });
    }

    /// The register of a variable of the current scope, if it has one.
    pub(super) fn own_register(&self, name: Name) -> Option<Register> {
        match self.binding(name)?.place {
            Place::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Gives a variable of the current scope its first value.
    pub(super) fn initialize(&mut self, name: Name, src: Register) {
        let Some(binding) = self.binding(name) else { return };
        let (place, was_initialized) = (binding.place, binding.initialized.replace(true));
        if !was_initialized && self.environment.link.scopes().next().is_some_and(|it| it.kind == ScopeKind::Switch) {
            self.initialized_in_cases.push(name);
        }
        match place {
            Place::Global => {
                let name = self.name_constant(name);
                self.perform(Runtime::InitializeGlobal, &[name.into(), src.into()]);
            }
            place => {
                if let Place::Register(register) = place {
                    self.registers[register.index()] = Some(name);
                }
                self.store_place(place, name, src);
            }
        }
    }

    /// The same, with a value that `emit` puts in the register it is given.
    pub(super) fn initialize_with(&mut self, name: Name, emit: impl FnOnce(&mut Self, Register)) {
        self.scoped(|this| {
            let dst = this.own_register(name).unwrap_or_else(|| this.temporary());
            emit(this, dst);
            this.initialize(name, dst);
        });
    }

    /// `new.target`, the running function, or `this` with no check that it is bound.
    pub(super) fn implicit(&mut self, name: Name) -> Register {
        let resolution = self.resolve(name);
        if let Place::Register(register) = resolution.place {
            return register;
        }
        let dst = self.temporary();
        match resolution.place {
            Place::Slot(slot) => self.get_slot(dst, slot, Access::SET_ONCE),
            _ => self.runtime(Runtime::GlobalThis, dst, &[]),
        }
        dst
    }

    pub(super) fn this(&mut self, position: u32) -> Register {
        let this = self.implicit(Name::THIS);
        if self.resolve(Name::THIS).access.contains(Access::CHECKED) {
            self.asm.position = position;
            self.if_special(this, Special::Empty, |generator| {
                let message = "Must call super constructor in derived class before accessing 'this' or returning from derived constructor";
                generator.throw(Runtime::ThrowReferenceError, message);
            });
        }
        this
    }

    /// Copies a function declared in a block to the `var` of its name, if Annex B gives it one.
    pub(super) fn hoist_from_block(&mut self, id: FunctionId) {
        let Some(name) = self.code.functions[id.0 as usize].head.name.filter(|_| !self.strict) else { return };
        let link = self.environment.link.clone();
        let Some(own) = link.scopes().find(|scope| scope.kind.holds_vars()) else { return };
        if own.hoisted_from_blocks.binary_search_by_key(&id.0, |id| id.0).is_err() {
            return;
        }
        let target = if own.kind == ScopeKind::Eval { eval_var_scope(own, name) } else { Ok(Some(&**own)) };
        let Ok(target) = target else { return };
        self.scoped(|this| {
            let (variable, src) = (this.variable(name, this.asm.position, None), this.temporary());
            this.load_variable(&variable, src, false);
            this.assign_var(target, name, src);
        });
    }

    /// Assigns to a `var` in the scope that holds it, past any others. `None` is the global scope.
    pub(super) fn assign_var(&mut self, scope: Option<&StaticScope>, name: Name, src: Register) {
        let constant = self.name_constant(name);
        let binding =
            scope.and_then(|scope| scope.find(name)).filter(|binding| binding.kind != VariableKind::FunctionName);
        match (binding.map(|binding| binding.place), scope.and_then(|scope| scope.holder)) {
            (Some(Place::Global), _) | (None, None) => {
                self.perform(Runtime::AssignHoistedGlobal, &[constant.into(), src.into()])
            }
            (Some(place), _) => self.store_place(place, name, src),
            (None, Some(holder)) => self.scoped(|this| {
                let holder = this.fixed_slot(holder.slot);
                this.perform(Runtime::SetBinding, &[holder.into(), constant.into(), src.into(), false.into()]);
            }),
        }
    }
}

/// A lexical declaration keeps a `var` of `eval` from being declared.
pub struct Shadowed;

/// The scope that takes the `var` `name` of the sloppy `eval` whose scope is `eval`; `None` is the global scope.
pub fn eval_var_scope(eval: &StaticScope, name: Name) -> Result<Option<&StaticScope>, Shadowed> {
    for scope in eval.parent.scopes() {
        let excludes = |kind: VariableKind| {
            kind.excludes_var()
                || scope.guards_parameters && matches!(kind, VariableKind::Parameter | VariableKind::Arguments)
        };
        if scope.find(name).is_some_and(|binding| excludes(binding.kind)) {
            return Err(Shadowed);
        }
        if scope.takes_eval_vars {
            return Ok(Some(&**scope).filter(|scope| scope.kind != ScopeKind::Script));
        }
    }
    Ok(None)
}
