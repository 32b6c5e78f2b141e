//! The heap limit, for memory that the collector cannot see coming: a large result, or source text.

use std::rc::{Rc, Weak};

use tierup_backend::Interrupt;
use tierup_bytecode::Source;

use crate::{JsResult, Vm};

impl Vm {
    /// Less than this is left for the next collection to notice.
    pub const LARGE_BYTES: usize = 1 << 20;

    /// Like [`Vm::check_stack`], and ends the program if `bytes` more would pass the heap limit. A built-in calls it
    /// before it makes something large, or as a buffer of its own grows.
    #[inline(always)]
    pub fn check_room(&mut self, bytes: usize) -> JsResult<()> {
        if bytes >= Vm::LARGE_BYTES && !self.heap.has_room_for(bytes) {
            self.run_out_of_memory();
        }
        self.check_stack()
    }

    /// Ends the program at its next poll.
    #[cold]
    pub(crate) fn run_out_of_memory(&mut self) {
        self.is_out_of_memory = true;
        self.limit().raise(Interrupt::Terminate);
    }
}

/// The sources that have been compiled, each with its weight. They are shared, so no one cell can count them.
#[derive(Default)]
pub(crate) struct Sources(Vec<(Weak<Source>, usize)>);

impl Sources {
    /// Gives about what the text, its table of names and the records of its functions take.
    pub fn add(&mut self, source: &Rc<Source>) -> usize {
        let bytes = 2 * source.text.len() + 6144;
        self.0.push((Rc::downgrade(source), bytes));
        bytes
    }

    pub fn live_bytes(&mut self) -> usize {
        self.0.retain(|(source, _)| source.strong_count() > 0);
        self.0.iter().map(|(_, bytes)| bytes).sum()
    }
}
