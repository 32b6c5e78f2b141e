//! What running WebAssembly may still use, judged conservatively from the words of its two stacks.
//!
//! A compiled frame keeps only the pointers that the rest of its call needs. That may be its record, or just the base
//! of a memory, or no more than the address that it returns to.

use std::ops::Range;

use tierup_heap::Roots;

use super::Store;

/// In ascending order.
#[derive(Default)]
pub(super) struct StackWords(Vec<usize>);

impl StackWords {
    /// There are none unless the store is running.
    pub fn of(store: &Store) -> StackWords {
        if store.activations().next().is_none() {
            return StackWords::default();
        }
        let mut words = tierup_heap::native_stack_words();
        // SAFETY: the range is the part of the value stack that is in use.
        words.extend(store.conservative_range().step_by(8).map(|slot| unsafe { *(slot as *const usize) }));
        words.sort();
        StackWords(words)
    }

    /// The end counts too, since a call that never returns may be the last instruction of its code.
    pub fn point_into(&self, range: Range<usize>) -> bool {
        let next = self.0.get(self.0.partition_point(|&word| word < range.start));
        !range.is_empty() && next.is_some_and(|&word| word <= range.end)
    }
}
