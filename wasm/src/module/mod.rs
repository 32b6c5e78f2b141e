//! A decoded and validated module. It never changes, so instances and compiler threads share it.

mod decode;
mod layout;
mod names;
pub(crate) mod text;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use wasmparser::{BinaryReader, WasmFeatures};

pub(crate) use layout::{ContextOffset, Layout};

use crate::types::DefinedType;
use crate::{ExternType, FuncType, GlobalType, MemoryType, Result, TableType};

/// WebAssembly 3.0, with the atomic instructions and the legacy form of exceptions.
const FEATURES: WasmFeatures = WasmFeatures::WASM3.union(WasmFeatures::LEGACY_EXCEPTIONS);

/// A validated module. Clones share it.
#[derive(Clone)]
pub struct Module(
    pub(crate) Arc<ModuleInfo>,
    /** Alive for as long as more instances can be made. */ pub(crate) Arc<()>,
);

#[derive(Clone, Debug)]
pub struct Import {
    pub module: String,
    pub name: String,
    pub ty: ExternType,
}

#[derive(Clone, Debug)]
pub struct Export {
    pub name: String,
    pub ty: ExternType,
    /// In the index space of its kind.
    pub(crate) index: u32,
}

impl Module {
    /// Decodes and validates the binary format. `name` is what backtraces call the module.
    pub fn from_binary(name: &str, bytes: Vec<u8>) -> Result<Module> {
        Self::with_features(name, bytes, FEATURES)
    }

    /// Takes the binary or the text format.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Module> {
        // No text starts with a NUL, so a damaged binary gets the binary decoder's message.
        if bytes.first().is_none_or(|&byte| byte == 0) {
            return Self::from_binary(name, bytes);
        }
        Self::from_binary(name, text::to_binary(name, &bytes)?)
    }

    pub(crate) fn with_features(name: &str, bytes: Vec<u8>, features: WasmFeatures) -> Result<Module> {
        Ok(Module(Arc::new(decode::decode(name, bytes, features)?), Arc::new(())))
    }

    pub fn imports(&self) -> &[Import] {
        &self.0.imports
    }

    pub fn exports(&self) -> &[Export] {
        &self.0.exports
    }

    /// The contents of each custom section of this name.
    pub fn custom_sections<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a [u8]> {
        self.0.custom_sections.iter().filter(move |section| section.0 == name).map(|section| self.0.slice(&section.1))
    }
}

/// A range of the module's bytes.
pub(crate) type Span = Range<u32>;

/// An index in the module's function space, where imports come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FuncIndex(pub u32);

/// A constant expression.
#[derive(Clone)]
pub(crate) enum Constant {
    Bits(u64),
    Function(FuncIndex),
    /// Anything else is run by the interpreter.
    Code(Span),
}

pub(crate) enum SegmentMode {
    Passive,
    Declared,
    Active { target: u32, offset: Constant },
}

pub(crate) struct ElementSegment {
    pub mode: SegmentMode,
    pub ty: crate::RefType,
    pub items: Vec<Constant>,
}

pub(crate) struct DataSegment {
    pub mode: SegmentMode,
    pub bytes: Span,
}

#[derive(Default)]
pub(crate) struct ModuleInfo {
    pub name: Arc<str>,
    bytes: Vec<u8>,
    pub types: Vec<&'static DefinedType>,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    pub functions: Vec<FuncType>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<GlobalType>,
    pub tags: Vec<FuncType>,
    /// This and the next two leave out imports.
    pub bodies: Vec<Span>,
    pub table_values: Vec<Constant>,
    pub global_values: Vec<Constant>,
    pub elements: Vec<ElementSegment>,
    pub data: Vec<DataSegment>,
    pub start: Option<FuncIndex>,
    pub layout: Layout,
    custom_sections: Vec<(String, Span)>,
    pub type_index: OnceLock<crate::cache::TypeIndex>,
    function_names: OnceLock<names::FunctionNames>,
}

impl ModuleInfo {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn slice(&self, span: &Span) -> &[u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }

    pub fn reader(&self, span: &Span) -> BinaryReader<'_> {
        BinaryReader::new_features(self.slice(span), span.start.into(), FEATURES)
    }

    pub fn imported_functions(&self) -> u32 {
        (self.functions.len() - self.bodies.len()) as u32
    }

    /// `None` for an import.
    pub fn body(&self, function: FuncIndex) -> Option<&Span> {
        self.bodies.get(function.0.checked_sub(self.imported_functions())? as usize)
    }

    pub fn body_bytes(&self, function: FuncIndex) -> usize {
        self.body(function).map_or(0, |body| body.len())
    }

    pub fn function_type(&self, function: FuncIndex) -> FuncType {
        self.functions[function.0 as usize]
    }

    /// The initializer of a global; `None` for an import.
    pub fn global_value(&self, index: u32) -> Option<&Constant> {
        self.global_values.get((index as usize).checked_sub(self.globals.len() - self.global_values.len())?)
    }
}
