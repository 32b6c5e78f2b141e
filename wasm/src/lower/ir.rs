//! The small stack language that every tier starts from.
//!
//! It has no unreachable code, and labels in place of nesting. Exceptions, casts, tables, objects and atomics are
//! spelled out in loads, stores and branches, so each has one meaning in all tiers.

use std::ops::Range;

use smallvec::SmallVec;
use wasmparser::Operator;

use crate::TrapKind;
use crate::module::{ContextOffset, FuncIndex};
use crate::runtime::Operation;
use crate::types::{DefinedType, Field, Kind, Signature, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Local(pub u32);

/// A loop, by the offset of its instruction in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LoopId(pub u32);

/// A loop where compiled code can take over from the interpreter, provided that no operand is on the stack.
#[derive(Clone, Copy)]
pub(crate) struct LoopEntry {
    pub id: LoopId,
    /// How many loops it lies in.
    pub depth: u32,
}

impl LoopEntry {
    /// Whether code that was compiled because `hot` is hot has a way in here. By the time it is ready the program may
    /// be in a later loop, and an outermost one can be entered without spoiling any other.
    pub fn serves(self, hot: LoopId) -> bool {
        self.id == hot || self.depth == 0
    }
}

/// Where an operation came from: an offset in the module, or an entry of [`Body::inlined`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position(pub u32);

impl Position {
    pub const FIRST_INLINED: u32 = 1 << 31;

    /// The offsets of the instruction and of the calls it was inlined through, innermost first.
    pub fn offsets(self, inlined: &[InlinedPosition]) -> impl Iterator<Item = u32> {
        let entry = |position: Position| Some(&inlined[position.0.checked_sub(Self::FIRST_INLINED)? as usize]);
        std::iter::successors(Some(self), move |&position| Some(entry(position)?.caller))
            .map(move |position| entry(position).map_or(position.0, |entry| entry.offset))
    }
}

pub(crate) struct InlinedPosition {
    pub offset: u32,
    pub caller: Position,
}

pub(crate) struct LabelInfo {
    /// How many values on the stack when the label is opened belong to its block.
    pub params: u32,
    /// What a branch to it carries.
    pub values: SmallVec<[Kind; 4]>,
    pub is_used: bool,
    /// For a loop, a guess at the operations in one turn.
    pub work: u32,
}

/// A value of `kind`, held in `bytes` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub kind: Kind,
    pub bytes: u8,
    pub signed: bool,
}

impl Access {
    pub const WORD: Access = Access::unsigned(Kind::I64, 8);

    pub fn whole(kind: Kind) -> Self {
        Self::unsigned(kind, kind.bytes())
    }

    pub const fn unsigned(kind: Kind, bytes: u8) -> Self {
        Self { kind, bytes, signed: false }
    }

    pub const fn signed(kind: Kind, bytes: u8) -> Self {
        Self { kind, bytes, signed: true }
    }

    pub fn field(field: Field, signed: bool) -> Self {
        Self { kind: field.storage.unpacked().kind(), bytes: field.storage.bytes(), signed }
    }
}

/// Accesses in different regions never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Memory,
    Global,
    Table,
    Object,
    /// Never changes.
    Fixed,
    /// Another thread may write it.
    Volatile,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    /// An `i32` operand plus this, in the first memory. Traps out of bounds.
    Memory(u32),
    Context(ContextOffset, Region),
    /// A pointer operand plus this. It is known to be valid.
    Pointer(u32, Region),
}

#[derive(Clone, Copy)]
pub(crate) struct Call {
    /// One of the module's own functions, or `None` for a non-null reference above the arguments.
    pub callee: Option<FuncIndex>,
    pub signature: &'static Signature,
    pub is_tail: bool,
    /// Where to go, with no values, if the callee throws.
    pub handler: Option<Label>,
}

pub(crate) enum Op<'a> {
    /// Opens a label that a later `Bind` places.
    Block(Label),
    /// Pops a condition, opens both labels, and goes to `otherwise` if it is zero.
    If {
        otherwise: Label,
        end: Label,
    },
    /// Opens a label and places it here.
    Loop(Label, Option<LoopEntry>),
    /// No more branches to this loop follow.
    EndLoop(Label),
    Bind(Label),
    Br(Label),
    BrIf(Label),
    /// A range of [`Body::targets`], with the default last.
    BrTable(Range<u32>),
    Return,
    Trap(TrapKind),
    TrapIf(TrapKind),
    /// Pops an exception and leaves the function with it.
    Throw,
    Call(Call),
    /// Pops an `i64` and pushes that element of a table, after checking that it is a function of exactly this type.
    TableFunction(ContextOffset, TypeId),
    Drop,
    Select,
    LocalGet(Local),
    LocalSet(Local),
    LocalTee(Local),
    /// A scalar's bits, zero-extended; or a vector of zeros.
    Const(Kind, u64),
    /// The address of a type. It is no `Const`, since it differs from one process to the next.
    Type(&'static DefinedType),
    ContextAddress(ContextOffset),
    /// Pops an `i64` and pushes a pointer to that index plus `offset` in a memory, after checking bounds.
    Address {
        memory: ContextOffset,
        offset: u64,
        bytes: u8,
    },
    Load(Access, Place),
    Store(Access, Place),
    /// `memory.copy` and `memory.fill` in the first memory, when it has 32-bit indices.
    Copy,
    Fill,
    /// An operator that works only on its operands.
    Numeric(Operator<'a>),
    Runtime {
        operation: Operation,
        arguments: u32,
        result: Option<Kind>,
    },
}

#[derive(Default)]
pub(crate) struct Body<'a> {
    pub ops: Vec<Op<'a>>,
    /// One for each operation.
    pub positions: Vec<Position>,
    pub inlined: Vec<InlinedPosition>,
    pub labels: Vec<LabelInfo>,
    pub targets: Vec<Label>,
    /// Parameters, declared locals, then locals that are always written before they are read.
    pub locals: Vec<Kind>,
    pub params: usize,
    /// Parameters included.
    pub declared_locals: usize,
    pub results: SmallVec<[Kind; 4]>,
}

impl Body<'_> {
    /// Most of a large body is skipped on any one pass, so its size says little about its cost.
    pub const MAX_WORK: usize = 150;

    pub fn label(&self, label: Label) -> &LabelInfo {
        &self.labels[label.0 as usize]
    }

    pub fn targets(&self, range: &Range<u32>) -> &[Label] {
        &self.targets[range.start as usize..range.end as usize]
    }

    /// A guess at the operations in one call, loops apart.
    pub fn work(&self) -> u32 {
        (self.ops.len().min(Self::MAX_WORK) + 10) as u32
    }
}
