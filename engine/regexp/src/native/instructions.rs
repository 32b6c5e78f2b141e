//! The native form of each instruction, and of the code that takes its frame back.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder};

use super::characters::MAX_VECTOR_COMPARED;
use super::frames::{A, B};
use super::{Outcome, Translator};
use crate::ast::{Direction, UNBOUNDED};
use crate::program::{Op, Slot, Step, UNSET, Update};
use crate::subject::{Comparison, Unit, match_again};

tierup_backend::helper_table! {
    struct Helpers;
    fn match_latin1(text: *const u8, length: usize, at: usize, group: &[u32; 2], how: &Comparison) -> isize {
        // SAFETY: generated code passes on the subject that it was given.
        match_group(unsafe { std::slice::from_raw_parts(text, length) }, at, group, how)
    }
    fn match_utf16(text: *const u16, length: usize, at: usize, group: &[u32; 2], how: &Comparison) -> isize {
        // SAFETY: generated code passes on the subject that it was given.
        match_group(unsafe { std::slice::from_raw_parts(text, length) }, at, group, how)
    }
}

/// The position reached, or -1.
fn match_group<U: Unit>(text: &[U], at: usize, group: &[u32; 2], how: &Comparison) -> isize {
    match_again(text, at, *group, *how).map_or(-1, |next| next as isize)
}

impl Translator<'_> {
    pub(super) fn instructions(&mut self) {
        for pc in 0..self.program.ops.len() {
            self.b.switch_to_block(self.blocks[pc]);
            self.instruction(pc);
        }
        for pc in 0..self.program.ops.len() {
            if let Some(resume) = self.resumes[pc] {
                self.b.switch_to_block(resume);
                self.resume(pc);
            }
        }
    }

    fn instruction(&mut self, pc: usize) {
        let (program, fail, at) = (self.program, self.failure(pc), self.at());
        match program.ops[pc] {
            Op::Text(ref units, direction) => self.text(units, direction, fail),
            Op::Step(step) => self.step(step, fail),
            Op::Greedy { step, min, max } => {
                self.steps(step, min, Some(fail));
                let floor = self.at();
                self.steps(step, if max == UNBOUNDED { max } else { max - min }, None);
                if self.resumes[pc].is_some() {
                    let end = self.at();
                    self.push(pc, &[end, floor]);
                }
            }
            Op::Lazy { max, .. } => {
                let left = self.b.ins().iconst(I64, i64::from(max));
                self.push(pc, &[at, left]);
            }
            Op::Assert(assertion) => self.assert(assertion, fail),
            Op::Backreference(slot, ref how) => {
                let (group, how) = (self.plus(self.slots, 4 * i64::from(slot.0)), self.address(how));
                let helper = if self.wide { Helpers::match_utf16 } else { Helpers::match_latin1 };
                let next = helper.call(&mut self.b, &[self.text, self.length, at, group, how]);
                let next = next.expect("the helper has a result");
                self.jump_on_constant(next, IntCC::SignedLessThan, 0, fail);
                self.go_to(next);
            }
            Op::Jump(target) => return self.jump(self.blocks[target as usize]),
            Op::Split { first, second } => {
                self.expect_peek(&program.peeks[first as usize], self.blocks[second as usize]);
                if self.resumes[pc].is_some() {
                    self.push(pc, &[at]);
                }
                return self.jump(self.blocks[first as usize]);
            }
            Op::Capture(slot) => self.set_slot(slot, at),
            Op::Clear(slot) => {
                let old = [self.slot(slot), self.slot(slot.next())];
                self.push(pc, &old);
                let unset = self.b.ins().iconst(I64, i64::from(UNSET));
                self.set_slot(slot, unset);
            }
            Op::Update(slot, update) => {
                let old = self.slot(slot);
                self.push(pc, &[old]);
                let new = match update {
                    Update::Zero => self.b.ins().iconst(I64, 0),
                    Update::Increment => self.plus(old, 1),
                    Update::Position => at,
                };
                self.set_slot(slot, new);
            }
            Op::IfBelow { counter, limit, target } => {
                let count = self.slot(counter);
                self.jump_on_constant(count, IntCC::UnsignedLessThan, limit, self.blocks[target as usize]);
            }
            Op::Progress(slot) => {
                let start = self.slot(slot);
                self.jump_on(start, IntCC::Equal, at, fail);
            }
            Op::Mark { slot, .. } => {
                let (stack, base) = (self.b.use_var(self.stack), self.stack_base());
                let height = self.b.ins().isub(stack, base);
                self.set_slot(slot, height);
                self.set_slot(slot.next(), at);
            }
            Op::Cut(slot) => {
                self.poll();
                let (base, height, at) = (self.stack_base(), self.slot(slot), self.slot(slot.next()));
                let stack = self.b.ins().iadd(base, height);
                self.b.def_var(self.stack, stack);
                self.go_to(at);
            }
            Op::Fail => return self.jump(fail),
            Op::Match => {
                self.set_slot(Slot(1), at);
                return self.jump(self.exit(Outcome::Match));
            }
        }
        self.jump(self.blocks[pc + 1]);
    }

    /// Takes `count` steps. If fewer are possible it goes to `short`, or without one just stops.
    pub(super) fn steps(&mut self, step: Step, count: u32, short: Option<Block>) {
        let done = self.b.create_block();
        let stop = short.unwrap_or(done);
        if count <= 2 {
            (0..count).for_each(|_| self.step(step, stop));
            return self.enter(done);
        }
        if count == UNBOUNDED {
            // A set that leaves out little, such as `.` or `[^"]`, tends to run long.
            let stops = self.units_in(&self.program.set(step.set).chars.complement());
            let few = stops.ranges().len() <= MAX_VECTOR_COMPARED && stops.ranges().iter().all(|r| r.1 - r.0 < 32);
            if few && step.direction == Direction::Forward && !(self.wide && step.pairs) {
                self.skip_to(&[(0, stops)]);
            }
            let again = self.label();
            self.step(step, stop);
            self.jump(again);
        } else {
            let (left, count) = (self.b.declare_var(I64), self.b.ins().iconst(I64, i64::from(count)));
            self.b.def_var(left, count);
            let again = self.label();
            self.step(step, stop);
            let before = self.b.use_var(left);
            let after = self.plus(before, -1);
            self.b.def_var(left, after);
            self.b.ins().brif(after, again, &[], done, &[]);
        }
        self.b.switch_to_block(done);
    }

    fn resume(&mut self, pc: usize) {
        let (a, mut next) = (self.operand(A), self.failure(pc));
        match self.program.ops[pc] {
            Op::Split { second, .. } => {
                self.go_to(a);
                next = self.blocks[second as usize];
            }
            Op::Clear(slot) => {
                let b = self.operand(B);
                self.set_slot(slot, a);
                self.set_slot(slot.next(), b);
            }
            Op::Update(slot, _) => self.set_slot(slot, a),
            Op::Greedy { step, .. } => self.retry(pc, |this, exhausted| {
                let (at, floor) = (this.at(), this.operand(B));
                this.jump_on(at, IntCC::Equal, floor, exhausted);
                let back = this.plus(at, -step.direction.stride());
                this.go_to(back);
                if this.wide && step.pairs {
                    let whole = this.b.create_block();
                    this.expect_split_pair(back, whole);
                    let further = this.plus(back, -step.direction.stride());
                    this.go_to(further);
                    this.enter(whole);
                }
            }),
            Op::Lazy { step, max } => self.retry(pc, |this, exhausted| {
                if max != UNBOUNDED {
                    let left = this.operand(B);
                    this.jump_on_constant(left, IntCC::Equal, 0, exhausted);
                    let left = this.plus(left, -1);
                    this.set_operand(B, left);
                }
                this.step(step, exhausted);
            }),
            _ => unreachable!("this instruction pushes no frame"),
        }
        self.pop();
        self.jump(next);
    }

    /// Moves the end of a loop with `advance` until the rest of the pattern has a chance, and tries that.
    /// Falls through once the loop has nothing more to offer.
    fn retry(&mut self, pc: usize, advance: impl FnOnce(&mut Self, Block)) {
        self.poll();
        let (at, exhausted) = (self.operand(A), self.b.create_block());
        self.go_to(at);
        let again = self.label();
        advance(self, exhausted);
        self.expect_peek(&self.program.peeks[pc + 1], again);
        let at = self.at();
        self.set_operand(A, at);
        self.jump(self.blocks[pc + 1]);
        self.b.switch_to_block(exhausted);
    }
}
