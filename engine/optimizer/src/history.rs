//! The guards that have failed in a function, so that no speculation is made again and again.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use tierup_bytecode::BytecodeOffset;

use crate::{Placement, Reason};

/// A moment in the life of this thread's engines. Only the order of two matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u64);

impl Stamp {
    pub fn now() -> Stamp {
        thread_local!(static CLOCK: Cell<u64> = const { Cell::new(0) });
        Stamp(CLOCK.replace(CLOCK.get() + 1))
    }
}

#[derive(Default)]
pub struct History {
    failures: RefCell<FxHashMap<BytecodeOffset, Vec<(Reason, Stamp)>>>,
    failed_moves: RefCell<Vec<Placement>>,
}

impl History {
    /// Records the failure of a guard in its own place, against the function that it came from. Code that was
    /// `prepared` before the last such failure could not have learnt from it, and so tells nothing new.
    pub fn record(&self, offset: BytecodeOffset, reason: Reason, prepared: Stamp) {
        let mut failures = self.failures.borrow_mut();
        let failures = failures.entry(offset).or_default();
        if !failures.iter().any(|&(earlier, at)| earlier == reason && at > prepared) {
            failures.push((reason, Stamp::now()));
        }
    }

    /// Records the failure of a guard that was moved out of a loop, against the function that was compiled.
    pub fn record_move(&self, placement: Placement) {
        self.failed_moves.borrow_mut().push(placement);
    }

    pub(crate) fn count(&self, offset: BytecodeOffset, matches: impl Fn(Reason) -> bool) -> usize {
        self.failures.borrow().get(&offset).map_or(0, |all| all.iter().filter(|failure| matches(failure.0)).count())
    }

    pub(crate) fn boldest_placement(&self) -> Placement {
        // A guard that would have run anyway usually fails for a reason that new feedback mends, so it gets more tries.
        let failures = |placement| self.failed_moves.borrow().iter().filter(|&&failed| failed == placement).count();
        match (failures(Placement::Speculative), failures(Placement::Hoisted)) {
            (_, 3..) => Placement::Original,
            (1.., _) => Placement::Hoisted,
            _ => Placement::Speculative,
        }
    }
}
