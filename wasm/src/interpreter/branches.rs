//! Labels, branches and selects. A comparison and the branch that uses it are one instruction.

use smallvec::SmallVec;

use super::cpu::{Class, Handler, Instruction, Operand, conjure, forms, handler};
use super::operands::{Encoded, Entry, Source};
use super::translate::Translator;
use crate::lower::ir::{Label, LoopEntry, Op};

#[derive(Default)]
pub(super) struct Target {
    /// The stack's height below the label's values, and the slot there.
    height: usize,
    slot: u32,
    index: Option<u32>,
    /// The jumps that wait for the label to be placed.
    jumps: SmallVec<[u32; 2]>,
}

impl Target {
    pub fn index(&self) -> u32 {
        self.index.expect("labels that are used get placed")
    }
}

/// By the form of the left operand, then of the right.
pub(super) type BinaryHandlers = [[Handler; 3]; 2];

/// A comparison that has not been emitted.
pub(super) struct Condition {
    /// The branches taken when it is false, and when it is true.
    branches: [BinaryHandlers; 2],
    class: Class,
    left: Entry,
    right: Entry,
}

impl Condition {
    pub fn negate(&mut self) {
        self.branches.reverse();
    }
}

fn branch<T: Operand, F: Fn(T, T) -> bool + Copy, const WHEN: bool, const LEFT: u8, const RIGHT: u8>() -> Handler {
    handler(|cpu| {
        let &Instruction { b, c, .. } = cpu.instruction();
        if conjure::<F>()(cpu.operand::<T, LEFT>(b.into()), cpu.operand::<T, RIGHT>(c)) == WHEN {
            cpu.jump()
        } else {
            cpu.keep_apart().next()
        }
    })
}

/// The entries follow the instruction, each a jump.
fn table<const FORM: u8>() -> Handler {
    handler(|mut cpu| {
        let &Instruction { b: last, c, .. } = cpu.instruction();
        cpu.ip = cpu.ip.wrapping_add(1 + cpu.operand::<u32, FORM>(c).min(last) as usize);
        cpu.jump()
    })
}

/// The values are in the halves of `c`: each a slot, or a constant of 32 bits.
fn select<const CONDITION: u8, const FIRST: u8, const SECOND: u8>() -> Handler {
    handler(|cpu| {
        let &Instruction { b, c, .. } = cpu.instruction();
        let (first, second) = (cpu.operand::<u64, FIRST>(c & 0xffff_ffff), cpu.operand::<u64, SECOND>(c >> 32));
        cpu.finish(std::hint::select_unpredictable(cpu.operand::<u32, CONDITION>(b.into()) != 0, first, second))
    })
}

const JUMP: Handler = handler(|cpu| cpu.jump());

impl Translator<'_> {
    pub(super) fn target(&self, label: Label) -> &Target {
        &self.targets[label.0 as usize]
    }

    pub(super) fn open(&mut self, label: Label) {
        if self.body.label(label).is_used {
            self.settle();
            let height = self.stack.len() - self.body.label(label).params as usize;
            let slot = self.stack.get(height).map_or(self.top(), |entry| entry.home);
            self.targets[label.0 as usize] = Target { height, slot, ..Target::default() };
        }
    }

    pub(super) fn open_loop(&mut self, label: Label, entry: Option<LoopEntry>) {
        if self.body.label(label).is_used {
            self.open(label);
            self.place(label);
            self.count_loop(self.body.label(label).work, entry.filter(|_| self.stack.is_empty()));
        }
    }

    pub(super) fn bind(&mut self, label: Label) {
        if self.is_live {
            self.carry(label);
        }
        self.is_live = true;
        self.truncate(self.target(label).height);
        self.push_settled(&self.body.label(label).values);
        self.place(label);
    }

    fn place(&mut self, label: Label) {
        let target = &mut self.targets[label.0 as usize];
        target.index = Some(self.code.len() as u32);
        std::mem::take(&mut target.jumps).into_iter().for_each(|jump| self.land(jump));
        self.fusable_copy = None;
        self.accumulators = [None; 3];
    }

    /// Points a jump at the next instruction to be emitted.
    fn land(&mut self, jump: u32) {
        self.aim(jump, self.code.len() as u32);
        self.fusable_copy = None;
    }

    fn aim(&mut self, jump: u32, target: u32) {
        self.code[jump as usize].a = target.wrapping_sub(jump).wrapping_mul(size_of::<Instruction>() as u32);
    }

    fn aim_at_label(&mut self, jump: u32, label: Label) {
        match self.target(label).index {
            Some(index) => self.aim(jump, index),
            None => self.targets[label.0 as usize].jumps.push(jump),
        }
    }

    fn last(&self) -> u32 {
        self.code.len() as u32 - 1
    }

    /// The values that a branch to a label takes along, each with the slot it must arrive in.
    fn carried(&self, label: Label) -> SmallVec<[(Entry, u32); 4]> {
        let values = &self.stack[self.stack.len() - self.body.label(label).values.len()..];
        let shift = values.first().map_or(0, |first| first.home - self.target(label).slot);
        let moves = values.iter().map(|&entry| (entry, entry.home - shift));
        moves.filter(|&(entry, slot)| entry.source != Source::Slot(slot)).collect()
    }

    fn carry(&mut self, label: Label) {
        self.carried(label).into_iter().for_each(|(entry, slot)| self.copy(entry, slot));
    }

    pub(super) fn branch(&mut self, label: Label) {
        self.carry(label);
        self.emit(JUMP, 0, 0, 0);
        self.aim_at_label(self.last(), label);
    }

    /// Pops the operands of a comparison.
    pub(super) fn condition<T: Operand, F: Fn(T, T) -> bool + Copy>(&mut self, _: F) -> Condition {
        let (right, left) = (self.pop(), self.pop());
        let branches = [forms!(pairs branch::<T, F, false>), forms!(pairs branch::<T, F, true>)];
        Condition { branches, class: T::CLASS, left, right }
    }

    fn jump_when(&mut self, Condition { branches, class, left, right }: Condition, when: bool) -> u32 {
        let left = self.in_slot(left);
        let (left, right) = (self.encode(left, class), self.encode(right, class));
        self.emit(branches[usize::from(when)][left.form][right.form], 0, left.field as u32, right.field);
        self.last()
    }

    pub(super) fn conditional(&mut self, op: &Op, condition: Condition) {
        match *op {
            Op::If { otherwise, end } => {
                self.open(otherwise);
                self.open(end);
                let jump = self.jump_when(condition, false);
                self.aim_at_label(jump, otherwise);
            }
            Op::BrIf(label) if self.carried(label).is_empty() => {
                let jump = self.jump_when(condition, true);
                self.aim_at_label(jump, label);
            }
            _ => {
                let skip = self.jump_when(condition, false);
                match *op {
                    Op::BrIf(label) => self.branch(label),
                    Op::TrapIf(kind) => self.emit_trap(kind),
                    _ => unreachable!("nothing else takes a condition"),
                }
                self.land(skip);
            }
        }
    }

    pub(super) fn branch_table(&mut self, labels: &[Label]) {
        let index = self.pop();
        let index = self.encode(index, Class::Integer);
        self.emit(forms!(table)[index.form], 0, labels.len() as u32 - 1, index.field);
        let first = self.code.len() as u32;
        labels.iter().for_each(|_| self.emit(JUMP, 0, 0, 0));
        let mut stubs = rustc_hash::FxHashMap::default();
        for (entry, &label) in (first..).zip(labels) {
            if let Some(&stub) = stubs.get(&label.0) {
                self.aim(entry, stub);
            } else if self.carried(label).is_empty() {
                self.aim_at_label(entry, label);
            } else {
                stubs.insert(label.0, self.code.len() as u32);
                self.land(entry);
                self.branch(label);
            }
        }
        self.is_live = false;
    }

    pub(super) fn select(&mut self) {
        let condition = self.pop();
        let condition = self.in_slot(condition);
        let is_vector = self.stack[self.stack.len() - 1].is_vector;
        let mut value = || {
            let entry = self.pop();
            match entry.source {
                Source::Constant(bits) if bits <= u32::MAX.into() => (1, bits),
                _ => {
                    let entry = self.in_slot(entry);
                    (0, self.encode(entry, Class::Vector).field)
                }
            }
        };
        let (second, first) = (value(), value());
        let Encoded { form, field } = self.encode(condition, Class::Integer);
        let handlers = [
            [[select::<0, 0, 0>(), select::<0, 0, 2>()], [select::<0, 2, 0>(), select::<0, 2, 2>()]],
            [[select::<1, 0, 0>(), select::<1, 0, 2>()], [select::<1, 2, 0>(), select::<1, 2, 2>()]],
        ];
        let of_vectors = handler(|cpu| {
            let &Instruction { b, c, .. } = cpu.instruction();
            cpu.finish(cpu.get::<u128>(if cpu.get::<u32>(b) != 0 { c as u32 } else { (c >> 32) as u32 }))
        });
        let result = self.result(if is_vector { Class::Vector } else { Class::Integer });
        let chosen = if is_vector { of_vectors } else { handlers[form][first.0][second.0] };
        self.emit(chosen, result, field as u32, first.1 | second.1 << 32);
    }
}
