//! What the owner of optimized code needs in order to rebuild the interpreter's frames at an exit.

use tierup_bytecode::Register;
use tierup_heap::Header;

use crate::{Field, Placement, Reason, Rep, Site};

#[derive(Default)]
pub struct ExitTable {
    /// By the number that an exit passes.
    pub exits: Vec<ExitInfo>,
    pub recipes: Vec<Recipe>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitInfo {
    pub recipe: u32,
    /// The instruction whose speculation failed, which may come after the one that the recipe resumes at.
    pub site: Site,
    pub reason: Reason,
    pub placement: Placement,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Constant(u64),
    /// One of the words that the exit saved. Only as many bytes as the representation has are meaningful.
    Saved(u32),
    /// One of the recipe's objects.
    Object(u32),
}

pub type Operand = (Source, Rep);

pub struct Recipe {
    /// Innermost first.
    pub frames: Box<[FrameRecipe]>,
    /// Cells whose allocation was removed. They may refer to each other.
    pub objects: Box<[ObjectRecipe]>,
}

pub struct FrameRecipe {
    pub site: Site,
    pub registers: Box<[(Register, Operand)]>,
    /// Empty unless the function may still ask for them. For the outermost frame: their address and their number.
    pub arguments: Box<[Operand]>,
}

pub struct ObjectRecipe {
    pub header: Header,
    pub size: usize,
    pub fields: Box<[(Field, Operand)]>,
}
