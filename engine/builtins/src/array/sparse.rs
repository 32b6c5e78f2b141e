//! Passing over the holes of a sparse array, so that a method takes time in step with its elements.
//!
//! That is only done where nothing can tell: on an ordinary object whose prototypes have no elements.

use std::ops::Range;

use tierup_vm::{Object, SparseIndices, Vm};

/// So few holes are quicker to visit than to avoid.
const FEW: u64 = 64;

/// The indices in a range at which an object may have an element. The object may change between two steps.
pub(super) struct Indices {
    object: Object,
    range: Range<u64>,
    backwards: bool,
    /// The steps taken past the dense elements since the last list was made, which pay for the next.
    steps: u64,
    listed: Option<SparseIndices>,
}

impl Indices {
    #[inline]
    pub fn new(object: Object, range: Range<u64>, backwards: bool) -> Indices {
        Indices { object, range, backwards, steps: 0, listed: None }
    }

    #[inline(always)]
    pub fn next(&mut self, vm: &Vm) -> Option<u64> {
        let next = if self.backwards { self.range.end.checked_sub(1)? } else { self.range.start };
        if next >= self.object.elements().capacity() as u64 && !self.range.is_empty() {
            self.skip_holes(vm);
        }
        if self.backwards { self.range.next_back() } else { self.range.next() }
    }

    #[inline(never)]
    fn skip_holes(&mut self, vm: &Vm) {
        self.listed.take_if(|listed| !listed.is_complete_for(self.object));
        self.steps += 1;
        let is_due = self.steps > FEW + self.object.shape().slot_count() as u64;
        if !(is_due || self.listed.is_some()) || !can_skip(vm, self.object, self.range.end) {
            return;
        }
        self.steps = 0;
        let indices = &self.listed.get_or_insert_with(|| SparseIndices::of(self.object)).indices;
        let below = |bound: u64| indices.partition_point(|&index| u64::from(index) < bound);
        if self.backwards {
            let end = indices[..below(self.range.end)].last().map_or(0, |&last| u64::from(last) + 1);
            self.range.end = end.max(self.object.elements().capacity() as u64);
        } else {
            self.range.start = indices.get(below(self.range.start)).map_or(self.range.end, |&next| next.into());
        }
    }
}

fn can_skip(vm: &Vm, object: Object, end: u64) -> bool {
    end <= u32::MAX.into() && !object.kind().is_exotic() && object.has_plain_holes(vm)
}

/// The steps below `count`, in order or backwards, that a method must take to move elements. `step_of` gives the steps
/// at which it touches an index, and any other only deletes a hole. It touches none from `end` on.
pub(super) fn steps(
    vm: &Vm,
    object: Object,
    (count, end): (u64, u64),
    backwards: bool,
    step_of: &dyn Fn(u64) -> [Option<u64>; 2],
) -> impl Iterator<Item = u64> + use<> {
    let room = (object.elements().capacity() + object.shape().slot_count()) as u64;
    // A getter or a setter could add elements.
    let listed = (count > FEW + 4 * room && can_skip(vm, object, end)).then(|| SparseIndices::of(object));
    let chosen = listed.filter(|listed| !listed.has_accessors).map(|listed| {
        let dense = (0..object.elements().capacity()).filter(|&index| object.dense_element(index).is_some());
        let indices = dense.map(|index| index as u64).chain(listed.indices.into_iter().map(u64::from));
        let mut steps: Vec<_> = indices.flat_map(step_of).flatten().filter(|&step| step < count).collect();
        steps.sort_unstable();
        steps.dedup();
        steps
    });
    let total = chosen.as_ref().map_or(count, |steps| steps.len() as u64);
    let positions = (0..total).map(move |taken| if backwards { total - 1 - taken } else { taken });
    positions.map(move |position| chosen.as_ref().map_or(position, |steps| steps[position as usize]))
}
