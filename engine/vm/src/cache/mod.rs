//! Inline caches and type feedback.
//!
//! A cache is data: the interpreter runs it, baseline code reads it as it is at that moment, and the optimizer takes
//! it as a record of what happened. Caches hold what they name strongly.

mod call;
mod element;
mod entry;
mod global;
mod megamorphic;
mod property;
mod seen;

pub use call::{CallCache, CallState, ConstructCache};
pub use element::{ElementCache, ElementSeen};
pub use entry::{Action, CacheEntry};
pub use global::{GlobalBinding, GlobalCache};
pub(crate) use megamorphic::MegamorphicCache;
pub use property::PropertyCache;
pub use seen::Seen;

use tierup_heap::Gc;

use crate::{Code, Vm};

/// The code that a cache belongs to, which needs the write barrier when the cache changes.
#[derive(Clone, Copy)]
struct Owner(u32);

impl Owner {
    fn new(code: Gc<Code>) -> Owner {
        Owner(code.cell().compress())
    }

    #[inline]
    fn changed(self, vm: &Vm) {
        // SAFETY: a cache lives as long as its code.
        unsafe { vm.heap.decompress(self.0) }.write_barrier();
    }
}
