//! Rust values in the heap.

use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::{needs_drop, offset_of};
use std::ops::{Deref, DerefMut};

use crate::{CellPtr, Header, Heap, Scan, Trace, Tracer};

/// The header's `kind` in every cell that a [`Gc`] points to.
pub const BOXED_KIND: u8 = 1;

struct Vtable {
    view: unsafe fn(CellPtr) -> *mut dyn Trace,
    type_id: TypeId,
}

/// The header's tag counts the [`Edit`]s that are open.
#[repr(C)]
struct Boxed<T> {
    header: Header,
    vtable: &'static Vtable,
    payload: T,
}

/// A reference to a Rust value that the collector owns, traces and drops.
#[repr(transparent)]
pub struct Gc<T>(CellPtr, PhantomData<*mut T>);

impl<T: Trace + 'static> Gc<T> {
    const VTABLE: &'static Vtable = &Vtable {
        view: |cell| (cell.address() + Self::PAYLOAD_OFFSET) as *mut T as *mut dyn Trace,
        type_id: TypeId::of::<T>(),
    };

    /// Moves `payload` into the heap. May collect, but never before `payload` is traced.
    #[inline]
    pub fn new(heap: &Heap, payload: T) -> Gc<T> {
        const { assert!(align_of::<T>() <= 8) };
        let state = heap.state();
        let cell = if needs_drop::<T>() {
            // The payload may own references that no scan of the stack would find.
            let config = state.config;
            (state.config.stress, state.config.nursery_bytes) = (config.stress.min(1) * u32::MAX, usize::MAX);
            let cell = state.allocate(Header::new(0, BOXED_KIND, 0, Scan::BOXED), size_of::<Boxed<T>>());
            state.config = config;
            state.droppable.push(cell);
            cell
        } else {
            state.allocate(Header::new(0, BOXED_KIND, 0, Scan::BOXED), size_of::<Boxed<T>>())
        };
        let boxed = cell.as_ptr::<Boxed<T>>();
        // SAFETY: the cell is fresh and large enough.
        unsafe {
            (&raw mut (*boxed).vtable).write(Self::VTABLE);
            (&raw mut (*boxed).payload).write(payload);
        }
        if needs_drop::<T>() && state.young_bytes >= state.config.nursery_bytes {
            state.collect_if_due();
        }
        Gc(cell, PhantomData)
    }

    /// The typed reference, if `cell` holds a `T`.
    #[inline]
    pub fn downcast(cell: CellPtr) -> Option<Gc<T>> {
        (cell.kind() == BOXED_KIND && vtable(cell).type_id == TypeId::of::<T>()).then_some(Gc(cell, PhantomData))
    }
}

impl<T> Gc<T> {
    /// Where the value lies in its cell.
    pub const PAYLOAD_OFFSET: usize = offset_of!(Boxed<T>, payload);

    /// # Safety
    /// `cell` holds a `T`.
    #[inline(always)]
    pub unsafe fn from_cell(cell: CellPtr) -> Gc<T> {
        Gc(cell, PhantomData)
    }

    #[inline(always)]
    pub fn cell(self) -> CellPtr {
        self.0
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        (self.0.address() + Self::PAYLOAD_OFFSET) as *mut T
    }

    /// Opens the value for changes, with the write barrier taken care of, even across allocations. Let the result go
    /// before running code that could reach the value again.
    #[inline]
    pub fn edit(self) -> Edit<T> {
        self.0.write_barrier();
        self.0.header().tag += 1;
        Edit(self)
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Gc<T> {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    fn eq(&self, other: &Gc<T>) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Gc({:#x})", self.0.compress())
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the cell stays alive while this reference is on the stack or traced.
        unsafe { &*self.as_ptr() }
    }
}

impl<T> Trace for Gc<T> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

/// Write access to a [`Gc`]'s value.
pub struct Edit<T>(Gc<T>);

impl<T> Deref for Edit<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Edit<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`; the heap belongs to one thread.
        unsafe { &mut *self.0.as_ptr() }
    }
}

impl<T> Drop for Edit<T> {
    #[inline]
    fn drop(&mut self) {
        self.0.0.header().tag -= 1;
    }
}

fn vtable(cell: CellPtr) -> &'static Vtable {
    // SAFETY: every boxed cell has its vtable at the same offset.
    unsafe { (*cell.as_ptr::<Boxed<()>>()).vtable }
}

/// The value in a boxed cell.
pub(crate) fn payload<'a>(cell: CellPtr) -> &'a mut dyn Trace {
    // SAFETY: the vtable was made for this cell's type, and the program is stopped while the collector looks.
    unsafe { &mut *(vtable(cell).view)(cell) }
}

/// # Safety
/// Nothing uses the cell afterwards.
pub(crate) unsafe fn drop_payload(cell: CellPtr) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::drop_in_place(payload(cell)) }
}
