//! What pre-parsing keeps of a function: enough to step over it, to know which outer variables it captures, and to
//! parse it again alone.

use std::rc::Rc;

use bitflags::bitflags;

use crate::analysis::Reference;
use crate::names::Name;
use crate::token::Span;

bitflags! {
    /// What the grammar allows at a point.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Context: u16 {
        const STRICT = 1;
        const MODULE = 1 << 1;
        /// `in` is an operator.
        const IN = 1 << 2;
        const YIELD = 1 << 3;
        const AWAIT = 1 << 4;
        /// Directly in a static block, where `await` is neither an operator nor a name.
        const STATIC_BLOCK = 1 << 5;
        const RETURN = 1 << 6;
        const NEW_TARGET = 1 << 7;
        const SUPER_PROPERTY = 1 << 8;
        const SUPER_CALL = 1 << 9;
        /// In a field initializer or a static block, where `arguments` is an error.
        const INITIALIZER = 1 << 10;
        const PARAMETERS = 1 << 11;
        const CONTINUE = 1 << 12;
        const BREAK = 1 << 13;
        /// In any part of a loop, its head included.
        const LOOP = 1 << 14;

        /// What an arrow function or a direct `eval` takes from its surroundings.
        const LEXICAL = Self::STRICT.bits() | Self::NEW_TARGET.bits() | Self::SUPER_PROPERTY.bits()
            | Self::SUPER_CALL.bits() | Self::INITIALIZER.bits();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Declaration,
    Expression,
    Arrow,
    Method,
    Getter,
    Setter,
    BaseConstructor,
    DerivedConstructor,
}

/// All that is known of a function on reaching its parameters.
#[derive(Clone, Copy, Debug)]
pub struct FunctionHead {
    pub kind: FunctionKind,
    pub is_async: bool,
    pub is_generator: bool,
    /// The name after `function`.
    pub name: Option<Name>,
    pub start: u32,
    pub parameters_start: u32,
    pub outer_context: Context,
}

#[derive(Debug)]
pub struct FunctionRecord {
    pub head: FunctionHead,
    pub end: u32,
    /// The offset of the `)` that ends the parameters, if there is one.
    pub parameters_end: u32,
    pub strict: bool,
    /// The value of its `length` property.
    pub length: u32,
    /// It, or a function within it, calls `eval` directly, and so may use any variable in sight.
    pub contains_eval: bool,
    pub(crate) free: Box<[Reference]>,
    pub(crate) inner: Box<[Rc<FunctionRecord>]>,
}

impl FunctionRecord {
    pub fn span(&self) -> Span {
        Span { start: self.head.start, end: self.end }
    }

    /// Whether it may use `name` from a scope around it.
    pub fn may_use(&self, name: Name) -> bool {
        self.contains_eval || self.free.iter().any(|free| free.name == name)
    }
}

/// Frees the tree without recursion, as the last reference may go away when little stack is left.
impl Drop for FunctionRecord {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.inner).into_vec();
        while let Some(record) = pending.pop() {
            if let Some(mut record) = Rc::into_inner(record) {
                pending.extend(std::mem::take(&mut record.inner));
            }
        }
    }
}
