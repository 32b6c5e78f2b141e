//! What exists while programs run: the store and all it owns, calls between tiers, and tiering.
//!
//! A store belongs to one thread. Nothing it owns moves, or is freed while anything can reach it, so its parts point
//! at each other.

pub(crate) mod activation;
mod call;
mod context;
mod holdings;
mod instantiate;
mod memory;
pub(crate) mod native;
pub(crate) mod objects;
pub(crate) mod operations;
mod stack_words;
mod store;
mod table;
mod tiering;

use std::ops::Deref;
use std::ptr::NonNull;

pub(crate) use call::{Caller, HostFunction, Outcome};
pub(crate) use context::{Context, Function, Vm};
pub(crate) use holdings::GlobalData;
pub(crate) use memory::{MemoryData, PAGE_BITS};
pub(crate) use operations::Operation;

pub use store::Store;
pub(crate) use table::TableData;
pub(crate) use tiering::{ModuleState, Route};

/// Points at something that a store owns. It is used only while that store lives, which public handles check.
#[repr(transparent)]
pub(crate) struct Owned<T>(NonNull<T>);

impl<T> Owned<T> {
    /// # Safety
    /// A store owns a `T` at this address.
    pub unsafe fn from_bits(bits: u64) -> Self {
        // SAFETY: nothing is owned at address 0.
        Self(unsafe { NonNull::new_unchecked(bits as *mut T) })
    }

    pub fn to_bits(self) -> u64 {
        self.0.as_ptr() as u64
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: see the type; and what a store owns changes only through cells.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for Owned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Owned<T> {}

impl<T> PartialEq for Owned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> tierup_backend::AbiType for Owned<T> {
    const CLIF: Option<cranelift_codegen::ir::Type> = Some(cranelift_codegen::ir::types::I64);
}

/// The range of `count` items from `start`, if it lies within `length`.
pub(crate) fn bounded(start: u64, count: u64, length: u64) -> Option<std::ops::Range<usize>> {
    start.checked_add(count).filter(|&end| end <= length).map(|end| start as usize..end as usize)
}
