//! Frame states: how to rebuild the interpreter's frames when a guard fails.
//!
//! A state is a checkpoint, not necessarily the place of the guard. Guards share the latest checkpoint until something
//! observable happens, and the interpreter repeats the unobservable work in between.

use tierup_bytecode::{BytecodeOffset, Register};

use super::{Field, InlineId, LayoutId, Node, State};
use crate::Reason;

/// An instruction of the compiled function or of one inlined into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: InlineId,
    pub offset: BytecodeOffset,
}

impl Site {
    pub const ENTRY: Site = Site { function: InlineId(0), offset: BytecodeOffset(0) };
}

/// Whether a guard is still where its instruction put it. A moved guard that fails is the mover's fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Placement {
    /// Moved before a loop in which it might never have run.
    Speculative,
    /// Moved before a loop in which every full turn runs it.
    Hoisted,
    Original,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    pub state: State,
    pub reason: Reason,
    pub placement: Placement,
}

/// An allocation that was removed, with the contents it would have at a checkpoint.
#[derive(Clone, Debug)]
pub struct VirtualObject {
    pub allocation: Node,
    pub layout: LayoutId,
    pub fields: Vec<(Field, Node)>,
}

#[derive(Clone, Debug)]
pub struct StateData {
    /// The instruction to run next or, in a caller's state, the one that waits for the inlined call.
    pub site: Site,
    pub caller: Option<State>,
    /// Only the live ones.
    pub registers: Vec<(Register, Node)>,
    /// See `FrameRecipe::arguments`.
    pub arguments: Vec<Node>,
    /// Only in an innermost state, but for all of its frames.
    pub objects: Vec<VirtualObject>,
}

impl StateData {
    pub fn values(&self) -> impl Iterator<Item = Node> + '_ {
        let fields = self.objects.iter().flat_map(|object| object.fields.iter().map(|field| field.1));
        self.registers.iter().map(|register| register.1).chain(self.arguments.iter().copied()).chain(fields)
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        let fields = self.objects.iter_mut().flat_map(|object| object.fields.iter_mut().map(|field| &mut field.1));
        self.registers.iter_mut().map(|register| &mut register.1).chain(&mut self.arguments).chain(fields)
    }
}
