//! Where variables live. A variable that is captured gets a slot in a scope cell, and any other gets a register. A scope
//! with nothing captured has no cell.
//!
//! [`StaticScope`]s outlive the function that made them, since its inner functions are compiled later against them.

use std::cell::Cell;
use std::rc::Rc;

use smallvec::SmallVec;
use tierup_syntax::ast::FunctionId;
use tierup_syntax::scope::{PrivateKind, Scope, ScopeFlags, ScopeKind, Use, Variable, VariableKind};
use tierup_syntax::{Error, Name};

use super::literals::Naming;
use super::{Argument, Generator};
use crate::{Access, FunctionFlags, Instruction, Register, Special, holder};

/// Past this many registers, variables go to scope cells, to leave room for temporaries.
const MOST_VARIABLE_REGISTERS: usize = 16384;

/// The same for each scope of a coroutine, which pays for its registers at every suspension. A bundled module's top
/// level can declare many thousands.
const MOST_SAVED_VARIABLES: usize = 96;

/// A slot of the scope cell that is `level` cells deep, counting from 1.
#[derive(Clone, Copy)]
pub struct Slot {
    pub level: u32,
    pub index: u32,
}

#[derive(Clone, Copy)]
pub enum Place {
    Register(Register),
    Slot(Slot),
    /// In the box that the slot holds: an import or an export.
    Boxed(Slot),
    Global,
}

pub struct Binding {
    pub name: Name,
    pub kind: VariableKind,
    pub place: Place,
    pub set_once: bool,
    /// Closures made at or after this position never find it uninitialized.
    pub initialized_at: u32,
    /// Whether the code being generated, in the function that declares it, comes after its initialization.
    pub initialized: Cell<bool>,
}

/// An object that is searched at run time: that of a `with`, or the variables added by `eval` (`undefined` if none).
#[derive(Clone, Copy)]
pub struct Holder {
    pub slot: Slot,
    pub is_with: bool,
}

pub struct StaticScope {
    pub kind: ScopeKind,
    /// Whether the `var`s of a sloppy `eval` within it land here.
    pub takes_eval_vars: bool,
    /// It is the scope of parameters with expressions, which those `var`s may not shadow.
    pub guards_parameters: bool,
    /// Sorted by name.
    pub bindings: Box<[Binding]>,
    pub holder: Option<Holder>,
    pub hoisted_from_blocks: Box<[FunctionId]>,
    pub parent: Link,
}

impl StaticScope {
    pub fn find(&self, name: Name) -> Option<&Binding> {
        self.bindings.binary_search_by_key(&name, |binding| binding.name).ok().map(|index| &self.bindings[index])
    }
}

/// Frees the chain without recursion, as the last reference may go away when little stack is left.
impl Drop for StaticScope {
    fn drop(&mut self) {
        let mut next = self.parent.scope.take();
        while let Some(mut scope) = next.and_then(Rc::into_inner) {
            next = scope.parent.scope.take();
        }
    }
}

#[derive(Clone, Default)]
pub struct Link {
    pub scope: Option<Rc<StaticScope>>,
    /// Set if `scope` belongs to an outer function: the position there at which the inner one is made.
    pub closed_at: Option<u32>,
}

impl Link {
    pub fn scopes(&self) -> impl Iterator<Item = &Rc<StaticScope>> {
        std::iter::successors(self.scope.as_ref(), |scope| scope.parent.scope.as_ref())
    }

    /// This link, or the next if this leads to outer `eval` code that declares nothing. So code that evaluates itself
    /// over and over does not make each look-up longer.
    fn past_empty_eval(&self) -> Link {
        match self.scope.as_ref().filter(|_| self.closed_at.is_some()) {
            Some(scope) if scope.kind == ScopeKind::Eval && scope.bindings.is_empty() => {
                Link { closed_at: scope.parent.closed_at.or(self.closed_at), ..scope.parent.clone() }
            }
            _ => self.clone(),
        }
    }
}

/// All that code can see of its surroundings.
#[derive(Clone, Default)]
pub struct Environment {
    pub link: Link,
    /// The number of scope cells.
    pub level: u32,
    /// The home object, for `super.name`.
    pub home: Option<Slot>,
    /// In a constructor: the function that initializes the fields.
    pub fields: Option<Slot>,
}

impl Environment {
    /// The surroundings of a function that is made at `position`.
    pub fn closed_at(&self, position: u32) -> Environment {
        let mut closed = self.clone();
        closed.link.closed_at.get_or_insert(position);
        closed
    }
}

/// What a name means at some point.
pub struct Resolution {
    pub kind: VariableKind,
    pub place: Place,
    pub access: Access,
    /// It is a register that this code can only reach before its initialization.
    pub is_dead: bool,
    /// Objects that are searched first, innermost first.
    pub holders: SmallVec<[Holder; 2]>,
}

type Placement<'p> = &'p dyn Fn(&Variable) -> Option<Place>;

/// How a scope differs from an ordinary block.
#[derive(Default)]
pub struct Layout<'p> {
    /// Slots at the start of the cell that the caller fills.
    pub reserved: u32,
    /// Gives the place of a variable that already has one.
    pub place: Option<Placement<'p>>,
    pub maps_arguments: bool,
}

/// What leaving a scope restores.
pub struct Outside {
    link: Link,
    cells: usize,
    registers: usize,
}

impl<'a> Generator<'a> {
    pub(super) fn resolve(&self, name: Name) -> Resolution {
        let mut resolution = Resolution {
            kind: VariableKind::Var,
            place: Place::Global,
            access: Access::empty(),
            is_dead: false,
            holders: SmallVec::new(),
        };
        let (mut link, mut closed_at) = (&self.environment.link, None);
        while let Some(scope) = &link.scope {
            closed_at = link.closed_at.or(closed_at);
            let binding = scope.find(name);
            if binding.is_none_or(|binding| binding.kind == VariableKind::FunctionName) {
                resolution.holders.extend(scope.holder);
            }
            if let Some(binding) = binding {
                let can_be_skipped = scope.kind == ScopeKind::Switch;
                let initialized = match closed_at {
                    None => binding.initialized.get(),
                    Some(_) if binding.initialized_at == 0 => true,
                    Some(position) => position >= binding.initialized_at && !can_be_skipped,
                };
                (resolution.kind, resolution.place) = (binding.kind, binding.place);
                resolution.access.set(Access::CHECKED, !initialized);
                resolution.access.set(Access::SET_ONCE, binding.set_once);
                resolution.is_dead = !initialized && !can_be_skipped && name != Name::THIS;
                if matches!(binding.kind, VariableKind::Implicit | VariableKind::Private(_)) {
                    resolution.holders.clear();
                }
                break;
            }
            link = &scope.parent;
        }
        resolution
    }

    /// The innermost binding of `name`.
    pub(super) fn binding(&self, name: Name) -> Option<&Binding> {
        self.environment.link.scopes().find_map(|scope| scope.find(name))
    }

    /// Generates code within a block's scope, with its functions made and its resources disposed of at the end.
    pub(super) fn in_scope(&mut self, scope: &'a Scope<'a>, emit: impl FnOnce(&mut Self)) {
        if scope.variables.is_empty() && !scope.kind.holds_vars() {
            return emit(self);
        }
        let outside = self.enter(scope, Layout::default());
        self.make_functions(scope);
        self.with_resources(scope, emit);
        self.leave(outside);
    }

    pub(super) fn leave(&mut self, outside: Outside) {
        self.environment.link = outside.link;
        self.cells.truncate(outside.cells);
        self.environment.level = self.outer_level + outside.cells as u32;
        self.registers.truncate(outside.registers);
    }

    pub(super) fn enter(&mut self, scope: &Scope<'_>, layout: Layout<'_>) -> Outside {
        let outside =
            Outside { link: self.environment.link.clone(), cells: self.cells.len(), registers: self.registers.len() };
        let is_sloppy_eval = scope.kind == ScopeKind::Eval && !self.strict;
        let takes_eval_vars = scope.kind.holds_vars() && !is_sloppy_eval;
        let is_with = scope.kind == ScopeKind::With;
        let is_extensible =
            scope.flags.contains(ScopeFlags::EXTENSIBLE) && takes_eval_vars && scope.kind != ScopeKind::Script;

        let (level, mut size) = (self.environment.level + 1, layout.reserved);
        let holder =
            (is_with || is_extensible).then_some(Holder { slot: Slot { level, index: holder::OBJECT }, is_with });
        if holder.is_some() {
            debug_assert_eq!(layout.reserved, 0);
            size = holder::SLOT_COUNT;
        }
        let most_registers = match self.coroutine {
            Some(_) => MOST_VARIABLE_REGISTERS.min(outside.registers + MOST_SAVED_VARIABLES),
            None => MOST_VARIABLE_REGISTERS,
        };
        let mut functions: SmallVec<[Name; 8]> = scope.functions.iter().map(|&(name, _)| name).collect();
        functions.sort_unstable();

        // Slots that start as `undefined` come first. The `var`s of a sloppy `eval` are not its own.
        let (mut undefined, mut bindings) = (size, Vec::with_capacity(scope.variables.len()));
        let vars = scope.variables.iter().filter(|variable| is_var(variable.kind) && !is_sloppy_eval);
        for variable in vars.chain(scope.variables.iter().filter(|variable| !is_var(variable.kind))) {
            let Variable { name, kind, uses, .. } = *variable;
            let is_mapped = layout.maps_arguments && kind == VariableKind::Parameter;
            let needs_slot = uses.contains(Use::CAPTURED)
                || is_mapped
                || matches!(kind, VariableKind::Private(_))
                || self.registers.len() > most_registers;
            let place = match layout.place.and_then(|place| place(variable)) {
                Some(place) if !needs_slot || !matches!(place, Place::Register(_)) => place,
                _ if needs_slot => {
                    let index = size;
                    size += 1 + u32::from(matches!(kind, VariableKind::Private(PrivateKind::Accessor { .. })));
                    undefined = if is_var(kind) { size } else { undefined };
                    Place::Slot(Slot { level, index })
                }
                _ => Place::Register(self.variable_register(scope.kind, variable)),
            };
            let starts_unset = is_var(kind) && scope.kind != ScopeKind::Body && functions.binary_search(&name).is_err();
            let set_once = !is_mapped && is_set_once(variable, starts_unset);
            let initialized_at = self.end_of_dead_zone(scope.kind, variable);
            if let (Place::Register(register), 0) = (place, initialized_at) {
                self.registers[register.index()] = Some(name);
            }
            let initialized = Cell::new(initialized_at == 0);
            bindings.push(Binding { name, kind, place, set_once, initialized_at, initialized });
        }
        if size > 0 {
            self.push_cell(undefined, size);
        }
        if let Some(holder) = holder {
            self.link_holder(holder);
        }
        bindings.sort_unstable_by_key(|binding| binding.name);
        let scope = StaticScope {
            kind: scope.kind,
            takes_eval_vars,
            guards_parameters: self.guards_parameters(scope.kind),
            bindings: bindings.into(),
            holder,
            hoisted_from_blocks: scope.hoisted_from_blocks.into(),
            parent: outside.link.past_empty_eval(),
        };
        self.environment.link = Link { scope: Some(Rc::new(scope)), closed_at: None };
        outside
    }

    fn link_holder(&mut self, Holder { slot, is_with }: Holder) {
        let next = self.environment.link.scopes().find_map(|scope| scope.holder);
        self.scoped(|this| {
            if is_with {
                let src = this.loaded(true);
                this.set_slot(Slot { index: holder::IS_WITH, ..slot }, src);
            }
            if let Some(next) = next {
                let src = this.loaded(Argument::Int((slot.level - next.slot.level) as i32));
                this.set_slot(Slot { index: holder::NEXT, ..slot }, src);
            }
        });
    }

    fn guards_parameters(&self, scope: ScopeKind) -> bool {
        matches!(scope, ScopeKind::Function | ScopeKind::Arrow) && self.code.body_scope.is_some()
    }

    /// 0 if no code can see the variable uninitialized, and the largest position if any code can.
    fn end_of_dead_zone(&self, scope: ScopeKind, variable: &Variable) -> u32 {
        let is_derived = scope == ScopeKind::Function && self.flags.contains(FunctionFlags::DERIVED);
        match variable.kind {
            VariableKind::Let | VariableKind::Const => variable.initialized_at,
            VariableKind::Parameter if self.guards_parameters(scope) => variable.initialized_at,
            VariableKind::Implicit if is_derived && variable.name == Name::THIS => u32::MAX,
            VariableKind::Import => u32::MAX,
            _ => 0,
        }
    }

    fn variable_register(&mut self, scope: ScopeKind, variable: &Variable) -> Register {
        let register = self.temporary();
        match scope {
            // These registers have held other things before.
            ScopeKind::Body | ScopeKind::Initializer if is_var(variable.kind) => {
                self.load_special(register, Special::Undefined)
            }
            _ if is_var(variable.kind) => self.vars.push(register),
            ScopeKind::Switch => {
                self.registers[register.index()] = Some(variable.name);
                self.load_special(register, Special::Empty);
            }
            _ => {}
        }
        register
    }

    fn push_cell(&mut self, undefined: u32, size: u32) {
        let dst = self.temporary();
        let parent = self.innermost_cell(dst);
        let preset = u16::try_from(undefined).unwrap_or(u16::MAX);
        self.emit(Instruction::NewScope { dst, parent, undefined: preset, size });
        self.cells.push(dst);
        self.environment.level += 1;
        if self.environment.level > u16::MAX.into() {
            self.fail(Error::too_deep(self.asm.position));
        }
        if undefined > preset.into() {
            self.scoped(|this| {
                let src = this.undefined();
                (preset.into()..undefined).for_each(|slot| this.emit(Instruction::SetScoped { scope: dst, src, slot }));
            });
        }
    }

    /// The register of the innermost scope cell, which is loaded into `scratch` if it is not the function's own.
    pub(super) fn innermost_cell(&mut self, scratch: Register) -> Register {
        self.cells.last().copied().unwrap_or_else(|| {
            self.emit(Instruction::LoadOuterScope { dst: scratch });
            scratch
        })
    }

    /// The functions that a scope declares. Of several with one name, only the last is made.
    pub(super) fn distinct_functions(scope: &Scope<'_>) -> Vec<(Name, FunctionId)> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut functions: Vec<_> =
            scope.functions.iter().rev().copied().filter(|&(name, _)| seen.insert(name)).collect();
        functions.reverse();
        functions
    }

    pub(super) fn make_functions(&mut self, scope: &Scope<'_>) {
        for (name, id) in Self::distinct_functions(scope) {
            self.initialize_with(name, |this, dst| this.closure(dst, id, &Naming::Name(name), scope.start));
        }
    }

    fn cell_of(&self, slot: Slot) -> Result<Register, u16> {
        match slot.level.checked_sub(self.outer_level + 1) {
            Some(own) => Ok(self.cells[own as usize]),
            None => Err((self.outer_level - slot.level) as u16),
        }
    }

    pub(super) fn get_slot(&mut self, dst: Register, slot: Slot, access: Access) {
        self.emit(match self.cell_of(slot) {
            Ok(scope) => Instruction::GetScoped { access, dst, scope, slot: slot.index },
            Err(depth) => Instruction::GetOuter { access, dst, depth, slot: slot.index },
        });
    }

    /// A new temporary with the value of a slot that is written once.
    pub(super) fn fixed_slot(&mut self, slot: Slot) -> Register {
        let dst = self.temporary();
        self.get_slot(dst, slot, Access::SET_ONCE);
        dst
    }

    pub(super) fn set_slot(&mut self, slot: Slot, src: Register) {
        self.emit(match self.cell_of(slot) {
            Ok(scope) => Instruction::SetScoped { scope, src, slot: slot.index },
            Err(depth) => Instruction::SetOuter { src, depth, slot: slot.index },
        });
    }
}

/// See [`Access::SET_ONCE`]. A `var` that `starts_unset` holds `undefined` until its first assignment.
fn is_set_once(variable: &Variable, starts_unset: bool) -> bool {
    match variable.kind {
        VariableKind::Const | VariableKind::Implicit | VariableKind::Private(_) => true,
        VariableKind::Import => false,
        _ => !variable.uses.contains(if starts_unset { Use::REASSIGNED } else { Use::ASSIGNED }),
    }
}

pub fn is_var(kind: VariableKind) -> bool {
    matches!(kind, VariableKind::Var | VariableKind::HoistedFromBlock)
}
