//! Scripts, `eval` code and modules, whose declarations go to places that others can see.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_syntax::scope::{ScopeKind, Variable, VariableKind};
use tierup_syntax::{Error, Name};

use super::literals::Naming;
use super::scopes::{Layout, Place, Slot, StaticScope, is_var};
use super::variables::eval_var_scope;
use super::{Argument, Generator};
use crate::{Access, Constant, Instruction, Register, Runtime, Special};

/// The loader's handle for the module, in the outermost scope cell.
pub const MODULE_HANDLE: Slot = Slot { level: 1, index: 0 };

impl<'a> Generator<'a> {
    /// A script or `eval` code.
    pub(super) fn program(&mut self) {
        let scope = self.code.scope;
        let place = |variable: &Variable| match variable.kind {
            VariableKind::Implicit => Some(Place::Register(Register::THIS)),
            _ => (scope.kind == ScopeKind::Script).then_some(Place::Global),
        };
        self.begin_activation();
        self.enter(scope, Layout { place: Some(&place), ..Layout::default() });
        if scope.kind == ScopeKind::Script {
            self.initialize(Name::THIS, Register::THIS);
            self.declare_globals(scope.variables.iter().collect(), false);
        } else if self.strict {
            self.make_functions(scope);
        } else {
            self.declare_eval_vars();
        }
        let completion = self.undefined();
        self.registers[completion.index()] = Some(Name::EMPTY);
        self.completion = Some(completion);
        self.statements(self.code.body);
        self.return_value(Some(completion));
    }

    fn name_array(&mut self, names: impl Iterator<Item = Name>) -> Argument {
        let names = names.map(|name| Constant::String(self.name_text(name))).collect();
        let (constant, dst) = (self.asm.constant(Constant::Array(names)), self.temporary());
        self.emit(Instruction::CloneArray { dst, constant });
        dst.into()
    }

    fn declare_globals(&mut self, variables: Vec<&Variable>, deletable: bool) {
        if variables.iter().all(|variable| variable.kind == VariableKind::Implicit) {
            return;
        }
        let functions = Self::distinct_functions(self.code.scope);
        let function_names: rustc_hash::FxHashSet<Name> = functions.iter().map(|&(name, _)| name).collect();
        let of_kind =
            |kind| variables.iter().filter(move |variable| variable.kind == kind).map(|variable| variable.name);
        self.scoped(|this| {
            let arguments = [
                this.name_array(of_kind(VariableKind::Let)),
                this.name_array(of_kind(VariableKind::Const)),
                this.name_array(functions.iter().map(|&(name, _)| name)),
                this.name_array(of_kind(VariableKind::Var).filter(|name| !function_names.contains(name))),
                this.name_array(of_kind(VariableKind::HoistedFromBlock)),
                deletable.into(),
            ];
            this.perform(Runtime::DeclareGlobals, &arguments);
            let function = this.temporary();
            for &(name, id) in &functions {
                this.closure(function, id, &Naming::Name(name), 0);
                let name = this.name_constant(name);
                this.perform(Runtime::DefineGlobalFunction, &[name.into(), function.into(), deletable.into()]);
            }
        });
    }

    /// The `var`s and functions of a sloppy `eval` belong to the function that called it, or to the global scope.
    fn declare_eval_vars(&mut self) {
        let own: Rc<StaticScope> = self.environment.link.scope.clone().expect("the eval's scope is open");
        let (mut declared, mut target) = (Vec::new(), None);
        for variable in self.code.scope.variables.iter().filter(|variable| is_var(variable.kind)) {
            match eval_var_scope(&own, variable.name) {
                Ok(scope) => {
                    target = scope;
                    declared.push(variable);
                }
                Err(_) if variable.kind == VariableKind::HoistedFromBlock => {}
                Err(_) => {
                    let message = format!("Identifier '{}' has already been declared", self.names.text(variable.name));
                    return self.fail(Error::syntax(0, message));
                }
            }
        }
        let Some((target, holder)) = target.and_then(|scope| Some((scope, scope.holder?))) else {
            return self.declare_globals(declared, true);
        };
        let is_new = |name: &Name| target.find(*name).is_none_or(|binding| binding.kind == VariableKind::FunctionName);
        self.scoped(|this| {
            let (variables, names) =
                (this.temporary(), this.name_array(declared.iter().map(|it| it.name).filter(is_new)));
            this.get_slot(variables, holder.slot, Access::empty());
            this.runtime(Runtime::DeclareVariables, variables, &[variables.into(), names]);
            this.set_slot(holder.slot, variables);
            for (name, id) in Self::distinct_functions(this.code.scope) {
                this.closure(variables, id, &Naming::Name(name), 0);
                this.assign_var(Some(target), name, variables);
            }
        });
    }

    /// `boxes` gives the slot of each imported or exported variable in the loader's scope cell.
    pub(super) fn module(&mut self, boxes: &FxHashMap<Name, u32>) {
        let scope = self.code.scope;
        self.make_resumable();
        self.begin_activation();
        let place =
            |variable: &Variable| boxes.get(&variable.name).map(|&index| Place::Boxed(Slot { index, ..MODULE_HANDLE }));
        self.enter(scope, Layout { place: Some(&place), ..Layout::default() });
        for variable in scope.variables {
            if variable.name == Name::THIS || is_var(variable.kind) && boxes.contains_key(&variable.name) {
                self.initialize_with(variable.name, |this, dst| this.load_special(dst, Special::Undefined));
            }
        }
        self.make_functions(scope);
        self.suspend_at_start();
        self.with_resources(scope, |this| this.statements(this.code.body));
        self.return_value(None);
    }
}
