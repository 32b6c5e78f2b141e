//! An instance as code sees it: one block, laid out by [`crate::module::Layout`].

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::AtomicU32;

use tierup_backend::Tier;

use super::objects::TYPE_OFFSET;
use super::{MemoryData, ModuleState, Owned, Store, TableData};
use crate::interpreter::Instruction;
use crate::module::{ContextOffset, FuncIndex, ModuleInfo};
use crate::types::{DefinedType, Signature};
use crate::{Extern, FuncType, TypeId};

pub(crate) type Vm = Owned<Context>;

#[repr(C)]
pub(crate) struct Context {
    /// Of the first memory, as is the next.
    pub memory_base: Cell<*mut u8>,
    pub memory_length: Cell<Owned<Cell<u64>>>,
    pub native_stack_limit: usize,
    pub value_stack_limit: *mut u64,
    pub pending_interrupts: *const AtomicU32,
    pub activations: *const super::activation::Chain,
    pub store: Owned<Store>,
    pub module: Rc<ModuleState>,
    pub imports: Vec<Extern>,
    /// The addresses of its own memories, tables and tags.
    pub parts: RefCell<Vec<u64>>,
    /// Empty once dropped.
    pub elements: RefCell<Vec<Vec<u64>>>,
    pub dropped_data: Box<[Cell<bool>]>,
}

/// What a function reference points to. Compiled functions take their own record as their first parameter, and find
/// their context at a fixed distance from it.
#[repr(C)]
pub(crate) struct Function {
    /// What compiled code calls: compiled code, or the signature's way out to [`Store::invoke`].
    pub entry: Cell<*const u8>,
    pub ty: &'static DefinedType,
    /// Null unless the function is being interpreted.
    pub start: Cell<*const Instruction>,
    /// `None` for a host function.
    pub context: Option<Vm>,
    /// Work left until tiering looks at the function again, which it does when this is negative.
    pub budget: Cell<i64>,
    pub type_id: TypeId,
    pub index: FuncIndex,
    /// `None` before the first call.
    pub tier: Cell<Option<Tier>>,
    /// Whether a counted call has begun since tiering last looked.
    pub was_called: Cell<bool>,
}

const _: () = assert!(offset_of!(Function, ty) == TYPE_OFFSET as usize, "casts treat functions and objects alike");

impl Function {
    pub fn new(FuncType(ty): FuncType, context: Option<Vm>, index: FuncIndex) -> Self {
        let (entry, start, tier, was_called) = Default::default();
        Self { entry, ty, start, context, budget: Cell::new(-1), type_id: ty.id, index, tier, was_called }
    }

    /// The address of what the store holds for it: its instance, or itself.
    pub fn owner(&self) -> u64 {
        self.context.map_or(std::ptr::from_ref(self) as u64, Vm::to_bits)
    }

    pub fn signature(&self) -> &'static Signature {
        FuncType(self.ty).signature()
    }
}

/// Owns a context's block.
pub(super) struct Block(NonNull<Context>, Layout);

impl Block {
    /// What follows the fixed part starts as zeros.
    pub fn new(context: Context) -> Self {
        let layout = Layout::from_size_align(context.module.info.layout.size as usize, 16).expect("sizes are capped");
        // SAFETY: the size is at least that of a `Context`.
        let block = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }.cast::<Context>());
        let block = block.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        // SAFETY: the block is new, and large enough.
        unsafe { block.write(context) };
        Self(block, layout)
    }

    pub fn vm(&self) -> Vm {
        Owned(self.0)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated and filled the block, and nothing after the fixed part needs dropping.
        unsafe {
            self.0.drop_in_place();
            alloc::dealloc(self.0.as_ptr().cast(), self.1);
        }
    }
}

impl Vm {
    pub fn info(&self) -> &ModuleInfo {
        &self.module.info
    }

    /// # Safety
    /// The layout puts a `T` at this offset.
    #[inline(always)]
    pub unsafe fn at<T>(self, offset: ContextOffset) -> Owned<T> {
        // SAFETY: the caller's promise.
        Owned(unsafe { self.0.byte_add(offset.0 as usize).cast() })
    }

    /// Fills in a pointer or a function's record, while the instance is being made.
    ///
    /// # Safety
    /// The layout puts a `T` at this offset, and nothing refers to it yet.
    pub(super) unsafe fn initialize<T>(self, offset: ContextOffset, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.at::<T>(offset).0.write(value) }
    }

    #[inline]
    pub fn memory(self, index: u64) -> Owned<MemoryData> {
        assert!(index < self.info().memories.len() as u64);
        // SAFETY: instantiation puts a pointer there before any code can run.
        *unsafe { self.at(self.info().layout.memory(index as u32)) }
    }

    pub fn table(self, index: u64) -> Owned<TableData> {
        assert!(index < self.info().tables.len() as u64);
        // SAFETY: as for a memory.
        *unsafe { self.at(self.info().layout.table(index as u32)) }
    }

    pub fn tag(self, index: u32) -> Owned<FuncType> {
        assert!((index as usize) < self.info().tags.len());
        // SAFETY: as for a memory.
        *unsafe { self.at(self.info().layout.tag(index)) }
    }

    /// The value of one of the module's own globals.
    pub fn own_global(self, index: u32) -> Owned<Cell<[u64; 2]>> {
        assert!(self.info().global_value(index).is_some());
        // SAFETY: the layout has 16 bytes for each global.
        unsafe { self.at(self.info().layout.global(index)) }
    }

    pub fn function(self, index: FuncIndex) -> Owned<Function> {
        assert!((index.0 as usize) < self.info().functions.len());
        let offset = self.info().layout.function(index);
        // SAFETY: instantiation puts a pointer there for an import, and otherwise the record.
        unsafe { if self.info().body(index).is_some() { self.at(offset) } else { *self.at(offset) } }
    }

    /// Empty once dropped.
    pub fn data_segment(&self, index: u64) -> &[u8] {
        let index = index as usize;
        if self.dropped_data[index].get() { &[] } else { self.info().slice(&self.info().data[index].bytes) }
    }
}
