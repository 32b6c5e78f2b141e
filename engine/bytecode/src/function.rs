//! What the generator produces: a function before and after it is compiled to bytecode.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{Body, BytecodeOffset, EvalSite, Instruction, Jump, Register, Source, Stop};

/// A string in the narrowest of the VM's two representations.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Text {
    Latin1(Box<[u8]>),
    Utf16(Box<[u16]>),
}

impl Text {
    pub fn units(&self) -> impl Iterator<Item = u16> + '_ {
        let (narrow, wide): (&[u8], &[u16]) = match self {
            Text::Latin1(bytes) => (bytes, &[]),
            Text::Utf16(units) => (&[], units),
        };
        narrow.iter().map(|&byte| byte.into()).chain(wide.iter().copied())
    }
}

impl FromIterator<u16> for Text {
    fn from_iter<I: IntoIterator<Item = u16>>(units: I) -> Text {
        let units: Box<[u16]> = units.into_iter().collect();
        let narrow: Result<_, _> = units.iter().map(|&unit| u8::try_from(unit)).collect();
        narrow.map_or(Text::Utf16(units), Text::Latin1)
    }
}

impl From<tierup_syntax::Text<'_>> for Text {
    fn from(text: tierup_syntax::Text<'_>) -> Text {
        if text.0.is_ascii() { Text::Latin1(text.0.into()) } else { text.utf16().collect() }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        tierup_syntax::Text(text.as_bytes()).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constant {
    Number(f64),
    String(Text),
    /// As written, without the separators and the `n`.
    BigInt(Box<str>),
    /// `Symbol.iterator`. It may stand wherever a property name does.
    IteratorSymbol,
    /// The distinct names of an object literal, none an array index.
    Keys(Box<[Text]>),
    /// The elements of an array literal: numbers and strings.
    Array(Box<[Constant]>),
    RegExp {
        pattern: Text,
        flags: Text,
    },
    /// The strings of a tagged template. It stands for one frozen array, however often it is loaded.
    Template {
        cooked: Box<[Option<Text>]>,
        raw: Box<[Text]>,
    },
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FunctionFlags: u16 {
        const STRICT = 1;
        const ARROW = 1 << 1;
        /// A method, getter, setter or field initializer.
        const METHOD = 1 << 2;
        const GENERATOR = 1 << 3;
        const ASYNC = 1 << 4;
        const CLASS_CONSTRUCTOR = 1 << 5;
        /// The constructor of a class with `extends`.
        const DERIVED = 1 << 6;
        /// A script, a module or `eval` code.
        const TOP_LEVEL = 1 << 7;
    }
}

impl FunctionFlags {
    #[inline]
    pub fn is_constructor(self) -> bool {
        self.contains(Self::CLASS_CONSTRUCTOR)
            || !self.intersects(Self::ARROW | Self::METHOD | Self::GENERATOR | Self::ASYNC | Self::TOP_LEVEL)
    }
}

/// What is known of a function without compiling it.
pub struct FunctionInfo {
    pub source: Rc<Source>,
    /// The `name` property.
    pub name: Text,
    /// For a function with no name that is assigned to a property: what traces and reports call it.
    pub inferred_name: Option<Text>,
    /// The `length` property.
    pub length: u32,
    pub flags: FunctionFlags,
    /// The bytes of the source that `toString` shows.
    pub span: std::ops::Range<u32>,
    pub body: Body,
}

impl FunctionInfo {
    /// The name for stack traces and reports. It may be empty.
    pub fn display_name(&self) -> &Text {
        self.inferred_name.as_ref().unwrap_or(&self.name)
    }
}

/// A range of instructions whose exceptions go to `target`, with the exception in `exception`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Handler {
    pub start: BytecodeOffset,
    pub end: BytecodeOffset,
    pub target: BytecodeOffset,
    pub exception: Register,
}

/// The targets of a `Switch` for the integers from `first` on, relative to the `Switch`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JumpTable {
    pub first: i32,
    pub targets: Box<[Jump]>,
}

/// A compiled function.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bytecode {
    pub instructions: Vec<Instruction>,
    /// The byte offset in the source of each instruction.
    pub positions: Vec<u32>,
    pub constants: Vec<Constant>,
    #[serde(skip)]
    pub functions: Vec<Rc<FunctionInfo>>,
    /// What each direct `eval` can see, by the index that its `DirectEval` passes.
    #[serde(skip)]
    pub eval_sites: Vec<Rc<EvalSite>>,
    /// The places that debuggable code reports, by the index that it passes.
    #[serde(skip)]
    pub stops: Vec<Rc<Stop>>,
    /// In the order of their ends. Inner handlers come before the ones that enclose them.
    pub handlers: Vec<Handler>,
    pub jump_tables: Vec<JumpTable>,
    /// All registers, the callee and `this` included.
    pub register_count: u16,
    /// The registers that a call fills with arguments, or with `undefined`.
    pub parameter_count: u16,
    /// The function needs all its arguments, for `NewArguments` or `NewRest`.
    pub uses_arguments: bool,
    /// The function starts with `TakeNewTarget`.
    pub uses_new_target: bool,
}

impl Bytecode {
    /// The handler that catches what the instruction at `offset` throws.
    pub fn handler_at(&self, offset: BytecodeOffset) -> Option<&Handler> {
        let ended = self.handlers.partition_point(|handler| handler.end <= offset);
        self.handlers[ended..].iter().find(|handler| handler.start <= offset)
    }

    /// Calls `visit` with each place that the instruction at `offset` can jump to, not counting the next instruction.
    pub fn for_each_target(&self, offset: BytecodeOffset, mut visit: impl FnMut(BytecodeOffset)) {
        match self.instructions[offset.index()] {
            Instruction::Switch { table, .. } => {
                self.jump_tables[table.index()].targets.iter().for_each(|jump| visit(jump.target(offset)));
            }
            instruction => instruction.jump().into_iter().for_each(|jump| visit(jump.target(offset))),
        }
    }
}
