//! The store: the owner of instances, memories, tables and code, and their roots in the collected heap.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use tierup_backend::{Backend, Event, Settings, events};
use tierup_heap::{CellPtr, Collection, CollectionKind, Heap, Roots, Tracer};

use super::call::Panic;
use super::holdings::{Held, LEAST_WEIGHT};
use super::memory::Mapping;
use super::tiering::Tiering;
use super::{Function, Owned, objects};
use crate::{Error, Result, TrapKind};

const VALUE_STACK_BYTES: usize = 32 << 20;
/// Past the limit, for the arguments of a call that is about to be refused.
const VALUE_STACK_SLACK: usize = 64 << 10;
/// Left below the limit, for host functions and for handling the overflow.
const NATIVE_STACK_SLACK: usize = 192 << 10;
const MAX_NATIVE_STACK: usize = 64 << 20;

fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Owns instances and everything they refer to. It belongs to the thread that made it.
pub struct Store {
    pub(crate) id: Cell<u64>,
    pub(crate) backend: Backend,
    pub(super) this: Weak<Store>,
    pub(super) heap: OnceCell<Heap>,
    collection_log: Rc<CollectionLog>,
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
    /// Whether a direct call has failed, and its error has not been taken.
    pub(crate) has_failed: Cell<bool>,
    /// The length of the memory of an instance that has none.
    pub(super) no_memory: Cell<u64>,
    /// The embedder's references to objects.
    handles: RefCell<Vec<Weak<u64>>>,
    pub(super) held: RefCell<FxHashMap<u64, Held>>,
    pub(super) frees_unreachable: bool,
    pub(super) pins: Cell<usize>,
    pub(super) weight: Cell<usize>,
    pub(super) weight_limit: Cell<usize>,
    /// The bytes of all holdings, whether or not their pages have been touched.
    pub(super) reserved: Cell<usize>,
}

impl Store {
    /// A store with a heap of its own, which is made when the first object is. It frees everything together.
    pub fn new(backend: &Backend) -> Result<Rc<Store>> {
        Self::create(backend, false)
    }

    fn create(backend: &Backend, frees_unreachable: bool) -> Result<Rc<Store>> {
        let value_stack = Mapping::reserve(VALUE_STACK_BYTES)
            .and_then(|stack| stack.open(0..VALUE_STACK_BYTES).map(|()| stack))
            .map_err(|error| Error::Limit(format!("cannot allocate the WebAssembly stack: {error}")))?;
        let native = tierup_heap::native_stack();
        Ok(Rc::new_cyclic(|this| Store {
            id: Cell::new(fresh_id()),
            backend: backend.clone(),
            this: this.clone(),
            heap: OnceCell::new(),
            collection_log: Rc::new(CollectionLog(backend.clone())),
            stack_top: Cell::new(value_stack.start.as_ptr().cast()),
            value_stack,
            native_stack_limit: native.end - native.len().min(MAX_NATIVE_STACK) + NATIVE_STACK_SLACK,
            pending: RefCell::default(),
            tail_callee: Cell::default(),
            tiering: Tiering::new(backend),
            has_failed: Cell::new(false),
            no_memory: Cell::new(0),
            handles: RefCell::default(),
            held: RefCell::default(),
            frees_unreachable,
            pins: Cell::new(0),
            weight: Cell::new(0),
            reserved: Cell::new(0),
            weight_limit: Cell::new(LEAST_WEIGHT),
        }))
    }

    /// A store whose objects live in a heap that it shares, such as a JavaScript engine's. It frees each instance,
    /// memory, table, global, tag and host function once the heap no longer reaches its [`Store::anchor`].
    ///
    /// # Safety
    /// The heap has no other store. Across an allocation in it, a handle is held only together with its anchor, under
    /// [`Store::pin`], or on the native stack during a call into the store. The store is never [cleared](Store::clear).
    pub unsafe fn with_heap(backend: &Backend, heap: &Heap) -> Result<Rc<Store>> {
        let store = Self::create(backend, true)?;
        store.heap.get_or_init(|| heap.clone()).add_roots(store.this.clone());
        heap.set_delegate(store.this.clone());
        Ok(store)
    }

    /// Frees every instance, and keeps the compiled code of modules for the next ones. Using an older handle then
    /// panics, as does calling this from a host function or a listener.
    pub fn clear(&self) {
        let is_idle = self.activations().next().is_none() && self.pins.get() == 0;
        assert!(is_idle, "a store was cleared while it was running");
        self.id.set(fresh_id());
        self.reserved.set(0);
        self.tiering.retain_functions(|_| false);
        drop((self.handles.take(), self.held.take()));
        self.tiering.drop_unused_modules(self.backend.settings());
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    pub(crate) fn heap(&self) -> Result<&Heap, TrapKind> {
        if let Some(heap) = self.heap.get() {
            return Ok(heap);
        }
        let &Settings { gc_nursery_bytes, gc_max_bytes, gc_stress: stress, gc_verify: verify, gc_move, .. } =
            self.backend.settings();
        let config = tierup_heap::Config {
            nursery_bytes: gc_nursery_bytes,
            max_bytes: gc_max_bytes,
            stress,
            verify,
            move_everything: gc_move,
        };
        let heap = Heap::new(config).map_err(|_| TrapKind::OutOfMemory)?;
        heap.add_roots(self.this.clone());
        heap.add_roots(Rc::downgrade(&self.collection_log) as Weak<dyn Roots>);
        Ok(self.heap.get_or_init(|| heap))
    }

    pub(crate) fn pointer(&self) -> Owned<Store> {
        Owned(NonNull::from(self))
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

    pub(crate) fn value_stack(&self) -> Range<*mut u64> {
        let start = self.value_stack.start.as_ptr();
        start.cast()..start.wrapping_add(VALUE_STACK_BYTES).cast()
    }

    pub(crate) fn fail(&self, error: impl Into<Error>) {
        self.pending.replace(Some(error.into()));
    }

    /// If a host function has panicked, the panic goes on from here.
    pub(crate) fn take_error(&self) -> Error {
        match self.pending.take().expect("code that fails says why") {
            Error::Host(error) => Error::Host(Panic::resume_if_any(error)),
            error => error,
        }
    }
}

impl Roots for Store {
    fn trace(&self, tracer: &mut Tracer) {
        self.trace_holdings(tracer);
        self.handles.borrow().iter().filter_map(Weak::upgrade).for_each(|object| tracer.visit_word(&object));
    }

    fn trace_delegated(&self, cell: CellPtr, tracer: &mut Tracer) {
        // SAFETY: only this store's objects are delegated.
        self.trace_object(unsafe { objects::Cell::from_bits(cell.address() as u64) }, tracer);
    }

    fn sweep(&self, tracer: &Tracer) {
        self.sweep_holdings(tracer);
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
