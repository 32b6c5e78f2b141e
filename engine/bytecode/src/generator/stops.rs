//! Debuggable code: the calls with which a function tells a debugger where it is.
//!
//! The parser puts every variable of such code in a scope cell, as it does in sight of a direct `eval`. So a scope cell
//! and a [`Stop`] are all there is to know of a frame, and no tier has to do anything for the debugger.
//!
//! Each `DebugEnter` is matched by a `DebugLeave`, at a return or a suspension, or by a `DebugUnwind`.

use tierup_syntax::scope::{ScopeKind, VariableKind};
use tierup_syntax::{Context, Name};

use super::assembler::RangeStart;
use super::scopes::{Place, Slot};
use super::{Argument, EvalSite, Generator};
use crate::{Instruction, Register, Runtime, Special};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// The start or the resumption of a function. The program never pauses there.
    Entry,
    /// A statement, the next turn of a loop, or a function's closing brace.
    Statement,
    Debugger,
}

/// A place that debuggable code reports having reached.
pub struct Stop {
    pub kind: StopKind,
    pub position: u32,
    pub site: EvalSite,
}

/// Where a value is, seen from the innermost scope cell of a stop.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    /// A slot of the cell that is `depth` parents up. An import or an export is in the box that the slot holds.
    Slot {
        depth: u32,
        index: u32,
        is_boxed: bool,
    },
    Global,
}

/// One scope of a scope chain.
pub struct VisibleScope {
    pub kind: ScopeKind,
    /// It belongs to a function around the one that is running.
    pub is_outer: bool,
    pub variables: Vec<(String, Address)>,
    /// The object of a `with`, or the variables that `eval` has added.
    pub object: Option<Address>,
}

impl Stop {
    /// The scope chain, innermost first, without the variables that the program did not declare, other than `this`.
    pub fn scopes(&self) -> Vec<VisibleScope> {
        let (names, environment) = (self.site.names.borrow(), &self.site.environment);
        let at =
            |slot: Slot, is_boxed| Address::Slot { depth: environment.level - slot.level, index: slot.index, is_boxed };
        let (mut scopes, mut is_outer) = (Vec::new(), environment.link.closed_at != Some(0));
        for scope in environment.link.scopes() {
            let variables = scope.bindings.iter().filter_map(|binding| {
                let name = match (binding.kind, binding.name) {
                    (_, Name::THIS) if scope.kind != ScopeKind::Script && scope.kind != ScopeKind::Module => "this",
                    (VariableKind::Implicit | VariableKind::Private(_) | VariableKind::Arguments, _) => return None,
                    (_, Name::DEFAULT_EXPORT) => return None,
                    (_, name) => names.text(name),
                };
                let address = match binding.place {
                    Place::Slot(slot) => at(slot, false),
                    Place::Boxed(slot) => at(slot, true),
                    Place::Global => Address::Global,
                    Place::Register(_) => return None,
                };
                Some((name.to_owned(), address))
            });
            let object = scope.holder.map(|holder| at(holder.slot, false));
            scopes.push(VisibleScope { kind: scope.kind, is_outer, variables: variables.collect(), object });
            is_outer |= scope.parent.closed_at.is_some();
        }
        scopes
    }
}

/// What the generator keeps while it is within a debuggable function.
#[derive(Clone, Copy)]
pub struct Activation {
    /// Holds what `DebugEnter` gave.
    depth: Register,
    start: RangeStart,
}

impl Generator<'_> {
    /// Goes before the function's first scope is entered.
    pub(super) fn begin_activation(&mut self) {
        if self.unit.debuggable {
            let depth = self.temporary();
            self.report_entry(depth, Argument::Special(Special::Undefined));
            self.activation = Some(Activation { depth, start: self.asm.start_range() });
        }
    }

    /// Goes after all other code, and reports the exceptions that leave the function.
    pub(super) fn end_activation(&mut self) {
        let Some(Activation { depth, start }) = self.activation.take() else { return };
        let src = self.temporary();
        let on_throw = self.asm.end_range(start, src);
        self.asm.bind(on_throw);
        self.perform(Runtime::DebugUnwind, &[depth.into(), src.into()]);
        self.emit(Instruction::Throw { src });
    }

    /// Goes where the next instruction may be reached from the user's point of view.
    #[inline]
    pub(super) fn stop(&mut self, kind: StopKind, position: u32) {
        if let Some(Activation { depth, .. }) = self.activation.filter(|_| self.asm.is_reachable()) {
            self.scoped(|this| {
                this.asm.position = position;
                let [scope, stop] = this.new_stop(kind);
                this.perform(Runtime::DebugStop, &[depth.into(), scope, stop]);
            });
        }
    }

    /// Returns `src`, or else `undefined`.
    pub(super) fn return_value(&mut self, src: Option<Register>) {
        let undefined = Argument::Special(Special::Undefined);
        self.report_leaving(src.map_or(undefined, Argument::Register), undefined);
        self.emit(src.map_or(Instruction::ReturnUndefined {}, |src| Instruction::Return { src }));
    }

    pub(super) fn report_leaving(&mut self, value: Argument, coroutine: Argument) {
        if let Some(Activation { depth, .. }) = self.activation {
            self.perform(Runtime::DebugLeave, &[depth.into(), value, coroutine]);
        }
    }

    pub(super) fn report_resuming(&mut self, coroutine: Register) {
        if let Some(Activation { depth, .. }) = self.activation {
            self.report_entry(depth, coroutine.into());
        }
    }

    fn report_entry(&mut self, depth: Register, coroutine: Argument) {
        self.scoped(|this| {
            let [scope, stop] = this.new_stop(StopKind::Entry);
            this.runtime(Runtime::DebugEnter, depth, &[Register::CALLEE.into(), scope, stop, coroutine]);
        });
    }

    /// The innermost scope cell, and the index of a new stop.
    fn new_stop(&mut self, kind: StopKind) -> [Argument; 2] {
        let mut context = Context::empty();
        context.set(Context::STRICT, self.strict);
        context.set(Context::NEW_TARGET, self.binding(Name::NEW_TARGET).is_some());
        context.set(Context::SUPER_PROPERTY, self.environment.home.is_some());
        // As seen from position 0, any of the function's own variables may be uninitialized.
        let site = EvalSite { names: self.unit.names.clone(), environment: self.environment.closed_at(0), context };
        self.stops.push(Stop { kind, position: self.asm.position, site }.into());
        let scratch = self.temporary();
        [self.innermost_cell(scratch).into(), Argument::Int(self.stops.len() as i32 - 1)]
    }
}
