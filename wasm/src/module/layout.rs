//! Where each thing lies in an instance's context: the one block through which code reaches its instance.
//!
//! After the fixed [`Context`] come pointers to memories, tables, tags, allocators and imported functions, then the globals (a
//! pointer for an imported one), then the records of the module's own functions.

use std::mem::{offset_of, size_of};

use super::{FuncIndex, ModuleInfo};
use crate::runtime::{Context, Function};

/// Bytes from the start of a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ContextOffset(pub u32);

impl ContextOffset {
    pub const START: Self = Self(0);
    pub const MEMORY_BASE: Self = Self(offset_of!(Context, memory_base) as u32);
    pub const NATIVE_STACK_LIMIT: Self = Self(offset_of!(Context, native_stack_limit) as u32);
    pub const PENDING_INTERRUPTS: Self = Self(offset_of!(Context, pending_interrupts) as u32);
    pub const ACTIVATIONS: Self = Self(offset_of!(Context, activations) as u32);
}

const POINTER_BYTES: u32 = 8;
const GLOBAL_BYTES: u32 = 16;
const FUNCTION_BYTES: u32 = size_of::<Function>() as u32;

#[derive(Default)]
pub(crate) struct Layout {
    memories: u32,
    tables: u32,
    tags: u32,
    allocators: u32,
    function_imports: u32,
    globals: u32,
    functions: u32,
    imported_functions: u32,
    pub size: u32,
}

impl Layout {
    /// Validation caps each count at a million, so nothing here overflows.
    pub(super) fn new(module: &ModuleInfo) -> Self {
        let imported_functions = module.imported_functions();
        let memories = size_of::<Context>() as u32;
        let tables = memories + module.memories.len() as u32 * POINTER_BYTES;
        let tags = tables + module.tables.len() as u32 * POINTER_BYTES;
        let allocators = tags + module.tags.len() as u32 * POINTER_BYTES;
        let function_imports = allocators + module.types.len() as u32 * POINTER_BYTES;
        let globals = (function_imports + imported_functions * POINTER_BYTES).next_multiple_of(GLOBAL_BYTES);
        let functions = globals + module.globals.len() as u32 * GLOBAL_BYTES;
        let size = functions + module.bodies.len() as u32 * FUNCTION_BYTES;
        Self { memories, tables, tags, allocators, function_imports, globals, functions, imported_functions, size }
    }

    pub fn memory(&self, index: u32) -> ContextOffset {
        ContextOffset(self.memories + index * POINTER_BYTES)
    }

    pub fn table(&self, index: u32) -> ContextOffset {
        ContextOffset(self.tables + index * POINTER_BYTES)
    }

    pub fn tag(&self, index: u32) -> ContextOffset {
        ContextOffset(self.tags + index * POINTER_BYTES)
    }

    /// The heap's allocator for the size of a type, if that type [`is_small_struct`](crate::types::DefinedType).
    pub fn allocator(&self, type_index: u32) -> ContextOffset {
        ContextOffset(self.allocators + type_index * POINTER_BYTES)
    }

    pub fn global(&self, index: u32) -> ContextOffset {
        ContextOffset(self.globals + index * GLOBAL_BYTES)
    }

    /// The function's record, or for an import the pointer to it.
    pub fn function(&self, FuncIndex(index): FuncIndex) -> ContextOffset {
        ContextOffset(match index.checked_sub(self.imported_functions) {
            Some(own) => self.functions + own * FUNCTION_BYTES,
            None => self.function_imports + index * POINTER_BYTES,
        })
    }
}
