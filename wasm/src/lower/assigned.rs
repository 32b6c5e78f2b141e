//! Finds the locals that may be read before they are written. Compilers emit few, and only those need zeroing.

use std::ops::Range;

use super::ir::{Body, Call, Label, Local, Op};

/// One bit for each of the first declared locals. Later ones are taken to need zeroing.
type Set = u128;

impl Body<'_> {
    /// A range of locals that covers all that need zeroing.
    pub fn locals_to_zero(&self) -> Range<usize> {
        let tracked = (self.declared_locals - self.params).min(Set::BITS as usize);
        let bit = |Local(index): Local| match (index as usize).checked_sub(self.params) {
            Some(index) if index < tracked => 1 << index,
            _ => 0,
        };
        // What is written on every path to here, and to each label. A loop's way in has the fewest.
        let (mut written, mut at_labels, mut needed): (Set, _, Set) = (0, vec![Set::MAX; self.labels.len()], 0);
        for op in &self.ops {
            let mut reach = |Label(label): Label| at_labels[label as usize] &= written;
            match *op {
                Op::LocalGet(local) => needed |= bit(local) & !written,
                Op::LocalSet(local) | Op::LocalTee(local) => written |= bit(local),
                Op::BrIf(label) | Op::If { otherwise: label, .. } | Op::Call(Call { handler: Some(label), .. }) => {
                    reach(label);
                }
                Op::Br(label) => {
                    reach(label);
                    written = Set::MAX;
                }
                Op::BrTable(ref range) => {
                    self.targets(range).iter().copied().for_each(reach);
                    written = Set::MAX;
                }
                Op::Return | Op::Trap(_) | Op::Throw | Op::Call(Call { is_tail: true, .. }) => written = Set::MAX,
                Op::Bind(Label(label)) => written &= at_labels[label as usize],
                _ => {}
            }
        }
        let first = self.params + (needed.trailing_zeros() as usize).min(tracked);
        let is_all_tracked = self.params + tracked == self.declared_locals;
        first..if is_all_tracked {
            first.max(self.params + (Set::BITS - needed.leading_zeros()) as usize)
        } else {
            self.declared_locals
        }
    }
}
