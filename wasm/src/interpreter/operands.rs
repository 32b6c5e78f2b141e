//! The translator's picture of the operand stack.
//!
//! Constants and reads of locals cost nothing until something uses them. A result goes straight to the local that the
//! next operation would put it in.

use super::cpu::{ACCUMULATOR, Class, Handler, IMMEDIATE, SLOT, forms, handler};
use super::translate::Translator;
use crate::lower::ir::{Local, Op};
use crate::types::Kind;

/// Only this many values from the top may be pending, which bounds every search for one.
const MAX_PENDING: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The entry's own slot, or a local's.
    Slot(u32),
    Constant(u64),
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub source: Source,
    /// The slot that belongs to this place on the stack.
    pub home: u32,
    pub is_vector: bool,
}

impl Entry {
    pub fn slots(self) -> u32 {
        1 + u32::from(self.is_vector)
    }
}

/// An operand's form, and what goes in its field.
#[derive(Clone, Copy)]
pub(super) struct Encoded {
    pub form: usize,
    pub field: u64,
}

fn copy<const FORM: u8>() -> Handler {
    handler(|cpu| {
        cpu.put(cpu.instruction().a, cpu.operand::<u64, FORM>(cpu.instruction().c));
        cpu.next()
    })
}

/// Two copies in a row, the first between the slots in the halves of `b`.
fn copy_pair<const FORM: u8>() -> Handler {
    handler(|cpu| {
        let first = cpu.instruction().b;
        cpu.put(first & 0xffff, cpu.get::<u64>(first >> 16));
        cpu.put(cpu.instruction().a, cpu.operand::<u64, FORM>(cpu.instruction().c));
        cpu.next()
    })
}

impl Translator<'_> {
    /// The first slot above the stack.
    pub(super) fn top(&self) -> u32 {
        self.stack.last().map_or(self.return_slot + 1, |entry| entry.home + entry.slots())
    }

    pub(super) fn push(&mut self, source: Source, is_vector: bool) {
        if let Some(index) = self.stack.len().checked_sub(MAX_PENDING) {
            // Another instruction may be half made, so the copy waits for the next operation.
            self.is_deep |= self.stack[index].source != Source::Slot(self.stack[index].home);
        }
        let home = self.top();
        self.stack.push(Entry { source, home, is_vector });
        self.frame_slots = self.frame_slots.max(home + 2);
    }

    /// Pushes values that are already in their own slots.
    pub(super) fn push_settled(&mut self, kinds: &[Kind]) {
        kinds.iter().for_each(|&kind| self.push(Source::Slot(self.top()), kind == Kind::V128));
    }

    pub(super) fn pop(&mut self) -> Entry {
        let entry = self.stack.pop().expect("the code was validated");
        self.settled = self.settled.min(self.stack.len());
        entry
    }

    pub(super) fn truncate(&mut self, height: usize) {
        self.stack.truncate(height);
        self.settled = self.settled.min(height);
    }

    pub(super) fn local(&self, Local(index): Local) -> (u32, bool) {
        (self.local_slots[index as usize], self.body.locals[index as usize] == Kind::V128)
    }

    /// Notes that slots are overwritten, so that no accumulator stands for them.
    pub(super) fn overwrite(&mut self, slot: u32, is_vector: bool) {
        for held in &mut self.accumulators {
            if *held == Some(slot) || (is_vector && *held == Some(slot + 1)) {
                *held = None;
            }
        }
    }

    pub(super) fn encode(&self, entry: Entry, class: Class) -> Encoded {
        let (form, field) = match entry.source {
            Source::Constant(bits) => (IMMEDIATE, bits),
            Source::Slot(slot) if self.accumulators.get(class as usize) == Some(&Some(slot)) => {
                (ACCUMULATOR, slot.into())
            }
            Source::Slot(slot) => (SLOT, slot.into()),
        };
        Encoded { form: form.into(), field }
    }

    /// Gives a constant a slot, for an operand that cannot be an immediate.
    pub(super) fn in_slot(&mut self, entry: Entry) -> Entry {
        if let Source::Slot(_) = entry.source {
            return entry;
        }
        self.copy(entry, entry.home);
        Entry { source: Source::Slot(entry.home), ..entry }
    }

    pub(super) fn pop_slot(&mut self) -> u32 {
        let entry = self.pop();
        let entry = self.in_slot(entry);
        self.encode(entry, Class::Vector).field as u32
    }

    /// Pops an operand that is in a slot or an accumulator.
    pub(super) fn pop_variable(&mut self, class: Class) -> Encoded {
        let entry = self.pop();
        let entry = self.in_slot(entry);
        self.encode(entry, class)
    }

    /// Pops two operands, of which only the second may be an immediate.
    pub(super) fn pop_pair(&mut self, class: Class, commutes: bool) -> [Encoded; 2] {
        let (mut right, mut left) = (self.pop(), self.pop());
        if commutes && matches!(left.source, Source::Constant(_)) {
            (left, right) = (right, left);
        }
        [self.in_slot(left), right].map(|entry| self.encode(entry, class))
    }

    pub(super) fn copy(&mut self, entry: Entry, to: u32) {
        if entry.source == Source::Slot(to) {
            return;
        }
        let Encoded { form, field } = self.encode(entry, if entry.is_vector { Class::Vector } else { Class::Integer });
        if entry.is_vector {
            self.emit(handler(|cpu| cpu.finish(cpu.get::<u128>(cpu.instruction().b))), to, field as u32, 0);
        } else if let Some(first) = self.take_fusable_copy() {
            self.emit(forms!(copy_pair)[form], to, first, field);
        } else {
            self.emit(forms!(copy)[form], to, 0, field);
            let is_short = form != usize::from(IMMEDIATE) && u64::from(to).max(field) <= 0xffff;
            self.fusable_copy = is_short.then_some(to | (field as u32) << 16);
        }
        self.overwrite(to, entry.is_vector);
    }

    fn take_fusable_copy(&mut self) -> Option<u32> {
        let copy = self.fusable_copy.take()?;
        self.unemit();
        Some(copy)
    }

    fn settle_entry(&mut self, index: usize) {
        let entry = self.stack[index];
        self.copy(entry, entry.home);
        self.stack[index].source = Source::Slot(entry.home);
    }

    /// Puts the top `count` values in their own slots.
    pub(super) fn settle_top(&mut self, count: usize) {
        (self.stack.len() - count..self.stack.len()).for_each(|index| self.settle_entry(index));
    }

    /// Puts every value in its own slot, as it must be where control splits.
    pub(super) fn settle(&mut self) {
        self.settle_top(self.stack.len() - self.settled);
        self.settled = self.stack.len();
        self.is_deep = false;
    }

    /// The places on the stack where a read of a local may be pending.
    fn pending(&self) -> std::ops::Range<usize> {
        self.settled.max(self.stack.len().saturating_sub(MAX_PENDING))..self.stack.len()
    }

    pub(super) fn set_local(&mut self, local: Local) {
        let (entry, (slot, _)) = (self.pop(), self.local(local));
        for index in self.pending() {
            if self.stack[index].source == Source::Slot(slot) {
                self.settle_entry(index);
            }
        }
        self.copy(entry, slot);
    }

    /// Chooses the slot for the result of the next instruction. Its operands must have been encoded already.
    pub(super) fn result(&mut self, class: Class) -> u32 {
        let is_vector = class == Class::Vector;
        let mut slot = self.top();
        match self.peek() {
            Some(next @ (&Op::LocalSet(local) | &Op::LocalTee(local)))
                if !self.stack[self.pending()]
                    .iter()
                    .any(|entry| entry.source == Source::Slot(self.local(local).0)) =>
            {
                slot = self.local(local).0;
                self.next += 1;
                if let Op::LocalTee(_) = next {
                    self.push(Source::Slot(slot), is_vector);
                }
            }
            _ => self.push(Source::Slot(slot), is_vector),
        }
        self.overwrite(slot, is_vector);
        if let Some(held) = self.accumulators.get_mut(class as usize) {
            *held = Some(slot);
        }
        slot
    }
}
