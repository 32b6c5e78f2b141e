//! Small numbers that `static`s get on first use, and that index a table in each engine or realm. They let
//! built-ins declare what they need beside their code, with no central list and no work at start-up.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::Value;

pub struct StaticSlot(AtomicU32);

impl StaticSlot {
    #[allow(clippy::new_without_default)]
    pub const fn new() -> StaticSlot {
        StaticSlot(AtomicU32::new(0))
    }

    /// The entry of `table` for this slot, if it has been filled.
    #[inline(always)]
    pub(crate) fn get(&self, table: &[Value]) -> Option<Value> {
        table.get(self.0.load(Relaxed) as usize)?.non_empty()
    }

    pub(crate) fn fill(&self, table: &mut Vec<Value>, value: Value) {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if self.0.load(Relaxed) == 0 {
            // If another thread got there first, its number stands.
            let _ = self.0.compare_exchange(0, NEXT.fetch_add(1, Relaxed), Relaxed, Relaxed);
        }
        let index = self.0.load(Relaxed) as usize;
        table.resize(table.len().max(index + 1), Value::EMPTY);
        table[index] = value;
    }
}
