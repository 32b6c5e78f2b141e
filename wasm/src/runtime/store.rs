//! The store: the owner of instances, memories, tables and code, and their roots in the collected heap.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};

use tierup_backend::{Backend, Event, Settings, events};
use tierup_heap::{Collection, CollectionKind, Heap, Roots, Tracer};

use super::memory::Mapping;
use super::tiering::Tiering;
use super::{Function, Owned, TableData, Vm};
use crate::{Error, Result, TrapKind};

const VALUE_STACK_BYTES: usize = 32 << 20;
/// Past the limit, for the arguments of a call that is about to be refused.
const VALUE_STACK_SLACK: usize = 64 << 10;
/// Left below the limit, for host functions and for handling the overflow.
const NATIVE_STACK_SLACK: usize = 192 << 10;
const MAX_NATIVE_STACK: usize = 64 << 20;

/// Where a reference outside the heap is kept.
pub(crate) enum Root {
    Table(Owned<TableData>),
    Global(Owned<Cell<[u64; 2]>>),
    Segments(Vm),
}

/// Owns instances and everything they refer to, and frees them all together. It belongs to the thread that made it.
pub struct Store {
    pub(crate) id: u64,
    pub(crate) backend: Backend,
    this: Weak<Store>,
    heap: OnceCell<Heap>,
    /// Interpreter frames, and the arguments of calls between tiers.
    value_stack: Mapping,
    /// Nothing at or above this is in use. The interpreter sets it before anything can look.
    pub(crate) stack_top: Cell<*mut u64>,
    pub(crate) native_stack_limit: usize,
    /// Why the code that is unwinding failed.
    pub(crate) pending: RefCell<Option<Error>>,
    /// The target of a tail call that is leaving the interpreter.
    pub(crate) tail_callee: Cell<Option<Owned<Function>>>,
    pub(crate) tiering: Tiering,
    roots: RefCell<Vec<Root>>,
    /// The embedder's references to objects.
    handles: RefCell<Vec<Weak<u64>>>,
    owned: RefCell<Vec<Box<dyn Any>>>,
}

impl Store {
    /// A store with a heap of its own, which is made when the first object is.
    pub fn new(backend: &Backend) -> Result<Rc<Store>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let value_stack = Mapping::reserve(VALUE_STACK_BYTES)
            .and_then(|stack| stack.open(0..VALUE_STACK_BYTES).map(|()| stack))
            .map_err(|error| Error::Limit(format!("cannot allocate the WebAssembly stack: {error}")))?;
        let native = tierup_heap::native_stack();
        Ok(Rc::new_cyclic(|this| Store {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            backend: backend.clone(),
            this: this.clone(),
            heap: OnceCell::new(),
            stack_top: Cell::new(value_stack.start.as_ptr().cast()),
            value_stack,
            native_stack_limit: native.end - native.len().min(MAX_NATIVE_STACK) + NATIVE_STACK_SLACK,
            pending: RefCell::default(),
            tail_callee: Cell::default(),
            tiering: Tiering::new(backend),
            roots: RefCell::default(),
            handles: RefCell::default(),
            owned: RefCell::default(),
        }))
    }

    /// A store whose objects live in a heap that it shares, such as a JavaScript engine's.
    pub fn with_heap(backend: &Backend, heap: &Heap) -> Result<Rc<Store>> {
        let store = Self::new(backend)?;
        store.heap.get_or_init(|| heap.clone()).add_roots(store.this.clone());
        Ok(store)
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    pub(crate) fn heap(&self) -> Result<&Heap, TrapKind> {
        if let Some(heap) = self.heap.get() {
            return Ok(heap);
        }
        let &Settings { gc_nursery_bytes, gc_max_bytes, gc_stress: stress, gc_verify: verify, .. } =
            self.backend.settings();
        let config = tierup_heap::Config { nursery_bytes: gc_nursery_bytes, max_bytes: gc_max_bytes, stress, verify };
        let heap = Heap::new(config).map_err(|_| TrapKind::OutOfMemory)?;
        heap.add_roots(self.this.clone());
        heap.add_roots(Rc::downgrade(&*self.own(Rc::new(CollectionLog(self.backend.clone())))) as Weak<dyn Roots>);
        Ok(self.heap.get_or_init(|| heap))
    }

    pub(crate) fn pointer(&self) -> Owned<Store> {
        Owned(NonNull::from(self))
    }

    pub(crate) fn own<T: Any>(&self, value: T) -> Owned<T> {
        let mut owned = self.owned.borrow_mut();
        owned.push(Box::new(value));
        Owned(NonNull::from(owned.last().and_then(|value| value.downcast_ref()).expect("it was just added")))
    }

    pub(crate) fn add_root(&self, root: Root) {
        self.roots.borrow_mut().push(root);
    }

    /// Keeps an object alive for as long as the result is.
    pub(crate) fn hold(&self, object: u64) -> Rc<u64> {
        let mut handles = self.handles.borrow_mut();
        if handles.len() == handles.capacity() {
            handles.retain(|handle| handle.strong_count() > 0);
            let live = handles.len();
            handles.reserve(live + 16);
        }
        let handle = Rc::new(object);
        handles.push(Rc::downgrade(&handle));
        handle
    }

    pub(crate) fn value_stack_limit(&self) -> *mut u64 {
        self.value_stack.start.as_ptr().wrapping_add(VALUE_STACK_BYTES - VALUE_STACK_SLACK).cast()
    }

    pub(crate) fn fail(&self, error: impl Into<Error>) {
        self.pending.replace(Some(error.into()));
    }

    pub(crate) fn take_error(&self) -> Error {
        self.pending.take().expect("code that fails says why")
    }
}

impl Roots for Store {
    fn trace(&self, tracer: &mut Tracer) {
        for root in &*self.roots.borrow() {
            match root {
                Root::Table(table) => {
                    let visit = |cells: &[Cell<u64>]| cells.iter().for_each(|cell| tracer.visit_word(&cell.get()));
                    table.with(0, table.length.get(), visit).expect("a table is within itself");
                }
                Root::Global(global) => tracer.visit_word(&global.get()[0]),
                Root::Segments(vm) => {
                    let segments = vm.elements.borrow();
                    let traced = segments.iter().zip(&vm.info().elements).filter(|(_, segment)| segment.traced);
                    traced.flat_map(|(items, _)| items).for_each(|item| tracer.visit_word(item));
                }
            }
        }
        self.handles.borrow().iter().filter_map(Weak::upgrade).for_each(|object| tracer.visit_word(&object));
    }

    fn conservative_range(&self) -> Range<usize> {
        self.value_stack.start.as_ptr() as usize..self.stack_top.get() as usize
    }
}

/// Reports the collections of a heap that has no other owner to do so.
struct CollectionLog(Backend);

impl Roots for CollectionLog {
    fn trace(&self, _: &mut Tracer) {}

    fn collected(&self, collection: &Collection) {
        let kind = match collection.kind {
            CollectionKind::Minor => events::CollectionKind::Minor,
            CollectionKind::Major => events::CollectionKind::Major,
        };
        self.0.events().record(Event::Collection { kind, pause: collection.pause });
    }
}
