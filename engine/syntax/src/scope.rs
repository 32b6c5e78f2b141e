//! The result of scope analysis: which variables each scope declares and how they are used.
//!
//! Identifiers in the tree are not linked to their variables; the bytecode generator looks names up in the scopes it
//! has entered. `this`, `new.target` and the running function are variables too, with names no program can write.

use bitflags::bitflags;

use crate::ast::FunctionId;
use crate::names::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Script,
    Module,
    Eval,
    /// Of a function that has its own `this`.
    Function,
    Arrow,
    /// The body of a function whose parameters hold expressions.
    Body,
    /// A field initializer or a static block.
    Initializer,
    Block,
    /// Control can enter it past a declaration.
    Switch,
    Catch,
    With,
}

impl ScopeKind {
    /// Whether `var` declarations stop here.
    pub fn holds_vars(self) -> bool {
        !matches!(self, ScopeKind::Block | ScopeKind::Switch | ScopeKind::Catch | ScopeKind::With)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Also a function declared at the top of a function, script or `eval`.
    Var,
    /// A `var` that only exists because a block declares a function of its name (Annex B).
    HoistedFromBlock,
    Parameter,
    /// Also a class, and a name in a catch clause's pattern.
    Let,
    /// Also `using`, and a class's own name.
    Const,
    /// A plain function declared in a block or at the top of a module.
    BlockFunction,
    /// A generator or async function declared there.
    ResumableFunction,
    /// A catch parameter that is only a name.
    Catch,
    Import,
    /// A function expression's own name.
    FunctionName,
    Arguments,
    /// `this`, `new.target` or the running function.
    Implicit,
    Private(PrivateKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrivateKind {
    Field,
    Method { is_static: bool },
    Accessor { is_static: bool, get: bool, set: bool },
}

impl VariableKind {
    pub fn is_immutable(self) -> bool {
        matches!(self, VariableKind::Const | VariableKind::Import | VariableKind::FunctionName)
    }

    /// Whether a `var` of the same name may not be declared in or below its scope.
    pub fn excludes_var(self) -> bool {
        use VariableKind::*;
        matches!(self, Let | Const | BlockFunction | ResumableFunction | Import)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Use: u8 {
        const REFERENCED = 1;
        /// Written other than by its initialization. The initializer of a `var` is such a write.
        const ASSIGNED = 1 << 1;
        /// Used by an inner function or visible to a direct `eval`, so it cannot live in a register.
        const CAPTURED = 1 << 2;
        /// Written in more than one place, or in a place that can run more than once.
        const REASSIGNED = 1 << 3;
        /// Of `arguments`: used other than to read its length or an element.
        const ESCAPES = 1 << 4;
        /// Of `arguments`: given to what looks like a built-in that only reads it.
        const LENT = 1 << 5;
    }
}

impl Use {
    #[inline]
    pub(crate) fn add(&mut self, other: Use) {
        *self |= other | if (*self & other).contains(Use::ASSIGNED) { Use::REASSIGNED } else { Use::empty() };
    }

    /// What this use within a function is to the scopes around it.
    pub(crate) fn seen_from_outside(mut self) -> Use {
        self.add(self | Use::CAPTURED);
        self
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub name: Name,
    pub kind: VariableKind,
    pub uses: Use,
    /// Where its declaration ends. Code past that point finds it initialized, unless the scope is a `switch`.
    pub initialized_at: u32,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ScopeFlags: u8 {
        /// A direct `eval` can see this scope.
        const CONTAINS_EVAL = 1;
        /// A sloppy direct `eval` can add variables to this scope.
        const EXTENSIBLE = 1 << 1;
        const HAS_USING = 1 << 2;
        const HAS_AWAIT_USING = 1 << 3;

    }
}

#[derive(Debug)]
pub struct Scope<'a> {
    pub kind: ScopeKind,
    pub flags: ScopeFlags,
    pub start: u32,
    /// In the order of their first declarations.
    pub variables: &'a [Variable],
    /// The functions to make on entry, in source order.
    pub functions: &'a [(Name, FunctionId)],
    /// The functions in blocks below that are also assigned to a `var` of this scope (Annex B). Sorted.
    pub hoisted_from_blocks: &'a [FunctionId],
}

impl Scope<'_> {
    pub const EMPTY: &'static Scope<'static> = &Scope {
        kind: ScopeKind::Block,
        flags: ScopeFlags::empty(),
        start: 0,
        variables: &[],
        functions: &[],
        hoisted_from_blocks: &[],
    };
}
