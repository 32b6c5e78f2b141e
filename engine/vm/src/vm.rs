//! One engine's state, its roots, and its limits.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::marker::PhantomPinned;
use std::mem::offset_of;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use tierup_backend::{Backend, Event, Interrupt, Limit, events};
use tierup_heap::{CellPtr, Collection, CollectionKind, Gc, Heap, Roots, Trace, Tracer};

use crate::cache::MegamorphicCache;
use crate::clock::{Clock, random_source};
use crate::string::Atoms;
use crate::tiering::Compilers;
use crate::{Frame, JsResult, JsString, Library, Realm, Symbol, Value, Watchpoint};

/// The room for the frames of the interpreter and of baseline code.
const STACK_BYTES: usize = 8 << 20;
/// A frame, and the arguments of its next call, may be written this far past the end before the overflow is seen.
const STACK_SLACK: usize = 2 << 20;
/// The native stack that is kept for built-ins and compilers that run between two checks.
const NATIVE_RESERVE: usize = 256 << 10;
/// Runaway recursion ends here even on a thread with a huge stack.
const MAX_NATIVE_STACK: usize = 64 << 20;

/// An engine. It belongs to one thread, and never moves, since generated code holds its address.
#[repr(C)]
pub struct Vm {
    /// The innermost JavaScript frame of any tier.
    pub(crate) frame: *mut Frame,
    /// Where the next frame, and the arguments for it, go.
    pub(crate) stack_top: *mut Value,
    pub(crate) stack_end: *mut Value,
    /// `undefined`, except between a call that passes `new.target` and the callee's `TakeNewTarget`.
    pub(crate) new_target: Value,
    pub(crate) exception: Value,
    pub heap: Heap,
    pub(crate) entered_realm: Option<Realm>,
    /// The top frame at the time when `entered_realm` was set.
    pub(crate) realm_frame: *mut Frame,
    pub(crate) has_many_realms: bool,
    pub(crate) is_terminating: bool,
    pub(crate) is_out_of_memory: bool,
    limit: NonNull<Limit>,
    /// Holds while `Array.prototype` and `Object.prototype` have no elements and their first prototypes, so that a
    /// hole in an ordinary array reads as `undefined` and can be filled without a lookup.
    pub no_indexed_prototypes: Watchpoint,
    /// See `TypedArray::watch`.
    pub(crate) views_are_unchanged: Watchpoint,
    pub(crate) view_changes: u64,
    pub library: &'static Library,
    pub backend: Backend,
    /// Which sources are compiled for a debugger, whose calls go to [`Library::runtime`].
    pub is_debuggable: fn(&tierup_bytecode::Source) -> bool,
    pub(crate) compilers: Option<Rc<dyn Compilers>>,
    pub(crate) observer: Option<Rc<dyn crate::Observer>>,
    /// Gives up to so many of the innermost frames of another language, for a stack trace.
    pub foreign_frames: Option<fn(&Vm, usize) -> Vec<crate::ForeignFrame>>,
    pub(crate) megamorphic: MegamorphicCache,
    pub(crate) atoms: RefCell<Atoms>,
    pub(crate) statics: RefCell<Vec<Value>>,
    pub(crate) well_known_symbols: RefCell<FxHashMap<&'static str, Symbol>>,
    pub(crate) symbol_count: Cell<u32>,
    null_prototype_owner: Cell<Option<crate::Object>>,
    states: RefCell<FxHashMap<TypeId, CellPtr>>,
    pub(crate) stack_start: *mut Value,
    pub(crate) sources: RefCell<crate::limits::Sources>,
    /// See [`Vm::hiding_frame`].
    pub(crate) hidden_frames: Vec<*mut Frame>,
    pub(crate) clock: Clock,
    pub(crate) random: fastrand::Rng,
    pub(crate) single_units: [Cell<Option<JsString>>; 256],
    /// The guards that optimized code has passed since `js.fail-guards` last failed one.
    guards_passed: u32,
    /// Generated code and the collector reach the engine behind the back of any `&mut Vm`. Being `!Unpin` keeps the
    /// compiler from assuming otherwise.
    _aliased: PhantomPinned,
}

impl Vm {
    pub const FRAME_OFFSET: usize = offset_of!(Vm, frame);
    pub const STACK_TOP_OFFSET: usize = offset_of!(Vm, stack_top);
    pub const STACK_END_OFFSET: usize = offset_of!(Vm, stack_end);
    pub const NEW_TARGET_OFFSET: usize = offset_of!(Vm, new_target);
    pub const EXCEPTION_OFFSET: usize = offset_of!(Vm, exception);
    /// The strings of one Latin-1 unit, each 0 until [`JsString::from_unit`] has made it.
    pub const SINGLE_UNITS_OFFSET: usize = offset_of!(Vm, single_units);
    pub const GUARDS_PASSED_OFFSET: usize = offset_of!(Vm, guards_passed);
    pub const MAX_ARGUMENTS: usize = STACK_BYTES / 8;

    /// Makes an engine with one realm, for the calling thread.
    pub fn start(backend: Backend, library: &'static Library) -> std::io::Result<OwnedVm> {
        let settings = backend.settings();
        let deterministic = settings.deterministic;
        let heap = Heap::new(tierup_heap::Config {
            nursery_bytes: settings.gc_nursery_bytes,
            max_bytes: settings.gc_max_bytes,
            stress: settings.gc_stress,
            verify: settings.gc_verify,
            move_everything: settings.gc_move,
        })?;
        heap.declare_interior_pointer(crate::Kind::String as u8, JsString::DATA_OFFSET as u8);
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::NORESERVE);
        // SAFETY: a fresh anonymous mapping.
        let stack =
            unsafe { mmap_anonymous(ptr::null_mut(), STACK_BYTES + STACK_SLACK, access, flags) }?.cast::<Value>();
        let native = tierup_heap::native_stack();
        backend.limit().set_stack_limit(native.start.max(native.end.saturating_sub(MAX_NATIVE_STACK)) + NATIVE_RESERVE);
        let vm = Box::new(Vm {
            frame: ptr::null_mut(),
            stack_top: stack,
            stack_end: stack.wrapping_byte_add(STACK_BYTES),
            new_target: Value::UNDEFINED,
            exception: Value::UNDEFINED,
            heap,
            entered_realm: None,
            realm_frame: ptr::null_mut(),
            has_many_realms: false,
            is_terminating: false,
            is_out_of_memory: false,
            limit: backend.limit().into(),
            no_indexed_prototypes: Watchpoint::new(),
            views_are_unchanged: Watchpoint::new(),
            view_changes: 0,
            library,
            backend,
            is_debuggable: |_| false,
            compilers: None,
            observer: None,
            foreign_frames: None,
            megamorphic: MegamorphicCache::default(),
            atoms: RefCell::default(),
            statics: RefCell::default(),
            well_known_symbols: RefCell::default(),
            symbol_count: Cell::new(1),
            null_prototype_owner: Cell::new(None),
            states: RefCell::default(),
            stack_start: stack,
            sources: RefCell::default(),
            hidden_frames: Vec::new(),
            clock: Clock::new(deterministic),
            random: random_source(deterministic),
            single_units: [const { Cell::new(None) }; 256],
            guards_passed: 0,
            _aliased: PhantomPinned,
        });
        let mut vm = OwnedVm(Rc::new(VmRoots(NonNull::from(Box::leak(vm)))));
        vm.heap.set_owner(vm.0.0.as_ptr().cast());
        vm.heap.add_roots(Rc::downgrade(&vm.0) as Weak<dyn Roots>);
        vm.entered_realm = Some(Realm(Gc::new(&vm.heap, Default::default())));
        vm.set_up_realm();
        Ok(vm)
    }

    /// The engine that a cell belongs to.
    #[inline(always)]
    pub fn of<'a>(cell: CellPtr) -> &'a mut Vm {
        // SAFETY: the engine outlives its cells, and `Vm` may be aliased.
        unsafe { &mut *cell.owner().cast() }
    }

    /// The engine's one `T`, for state that a built-in or the host keeps across realms.
    pub fn state<T: Trace + Default + 'static>(&self) -> Gc<T> {
        let known = self.states.borrow().get(&TypeId::of::<T>()).copied();
        known.and_then(Gc::downcast).unwrap_or_else(|| {
            let state = Gc::new(&self.heap, T::default());
            self.states.borrow_mut().insert(TypeId::of::<T>(), state.cell());
            state
        })
    }

    /// The object that keeps the root shapes for objects with no prototype.
    pub(crate) fn null_prototype_owner(&self) -> crate::Object {
        self.null_prototype_owner.get().unwrap_or_else(|| {
            let shape = crate::Shape::new(self, crate::ShapeData::empty(crate::Kind::Object, None, 0));
            let owner = crate::Object::from_shape(self, shape);
            self.null_prototype_owner.set(Some(owner));
            owner
        })
    }

    #[inline(always)]
    pub fn limit(&self) -> &Limit {
        // SAFETY: it lives in the backend, which this engine holds.
        unsafe { self.limit.as_ref() }
    }

    /// Throws if the native stack is nearly full, and serves interrupts. Recursive and long-running built-ins call
    /// this as they go. It never runs the program.
    #[inline(always)]
    pub fn check_stack(&mut self) -> JsResult<()> {
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        if self.limit().is_reached(marker.as_ptr() as usize) { self.serve_limit() } else { Ok(()) }
    }

    /// The slow path of [`Vm::check_stack`].
    #[cold]
    pub fn serve_limit(&mut self) -> JsResult<()> {
        let marker = 0_u8;
        // A caller that failed the check is at most one large frame above this one.
        if (&raw const marker as usize) < self.limit().stack_limit() {
            return Err(self.stack_overflow());
        }
        if self.limit().is_pending(Interrupt::Terminate) {
            return Err(self.terminate());
        }
        if self.limit().take(Interrupt::JsCodeReady)
            && let Some(compilers) = self.compilers.clone()
        {
            compilers.install_finished(self);
        }
        // What is left is for someone else to serve.
        self.limit().mute();
        Ok(())
    }

    /// Whether the termination came from the heap's limit.
    pub fn is_out_of_memory(&self) -> bool {
        self.is_out_of_memory
    }

    /// Lets programs run again after a termination.
    pub fn resume_after_termination(&mut self) {
        self.limit().take(Interrupt::Terminate);
        (self.is_terminating, self.is_out_of_memory) = (false, false);
    }
}

struct VmRoots(NonNull<Vm>);

impl VmRoots {
    #[allow(clippy::mut_from_ref)]
    fn vm(&self) -> &mut Vm {
        // SAFETY: the engine lives as long as this does, and `Vm` may be aliased.
        unsafe { &mut *self.0.as_ptr() }
    }
}

impl Roots for VmRoots {
    fn trace(&self, tracer: &mut Tracer) {
        let vm = self.vm();
        vm.new_target.trace(tracer);
        vm.exception.trace(tracer);
        vm.entered_realm.trace(tracer);
        vm.statics.trace(tracer);
        vm.null_prototype_owner.trace(tracer);
        vm.single_units.trace(tracer);
        vm.well_known_symbols.borrow().values().for_each(|symbol| symbol.trace(tracer));
        vm.states.borrow().values().for_each(|state| state.trace(tracer));
        vm.compilers.iter().for_each(|compilers| compilers.trace(tracer));
    }

    /// Frames are never cleared, so a register may hold whatever an earlier call left there.
    fn conservative_range(&self) -> std::ops::Range<usize> {
        self.vm().clear_hidden_frames();
        self.vm().stack_start as usize..self.vm().stack_top as usize
    }

    fn sweep(&self, tracer: &Tracer) {
        self.vm().atoms.borrow_mut().sweep(tracer);
        self.vm().megamorphic.sweep(tracer, &self.vm().heap);
    }

    fn collected(&self, collection: &Collection) {
        let kind = match collection.kind {
            CollectionKind::Minor => events::CollectionKind::Minor,
            CollectionKind::Major => events::CollectionKind::Major,
        };
        self.vm().backend.events().record(Event::Collection { kind, pause: collection.pause });
    }

    fn external_bytes(&self) -> usize {
        self.vm().sources.borrow_mut().live_bytes()
    }

    fn over_limit(&self) {
        self.vm().run_out_of_memory();
    }
}

impl Drop for VmRoots {
    fn drop(&mut self) {
        // SAFETY: this is the only owner of the engine and of its stack.
        unsafe {
            let mut vm = Box::from_raw(self.0.as_ptr());
            vm.compilers = None;
            // Failing to unmap only leaks address space.
            let _ = munmap(vm.stack_start.cast(), STACK_BYTES + STACK_SLACK);
        }
    }
}

/// The owner of an engine.
pub struct OwnedVm(Rc<VmRoots>);

impl Deref for OwnedVm {
    type Target = Vm;

    fn deref(&self) -> &Vm {
        self.0.vm()
    }
}

impl DerefMut for OwnedVm {
    fn deref_mut(&mut self) -> &mut Vm {
        self.0.vm()
    }
}
