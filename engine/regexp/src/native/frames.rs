//! Slots and the backtrack stack in native code.
//!
//! Whether an instruction pushes a frame is fixed at compile time. So the frame on top is often known, and a failure
//! jumps straight to the code that resumes it.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, MemFlagsData, Value};
use tierup_backend::Interrupt;

use super::{Environment, Outcome, Translator};
use crate::program::{Frame, Op, Program, Slot};

const FRAME_BYTES: i32 = size_of::<Frame>() as i32;
const OWNER: i32 = offset_of!(Frame, owner) as i32 - FRAME_BYTES;

/// The operands of the top frame, as offsets from the stack pointer.
pub const A: i32 = offset_of!(Frame, a) as i32 - FRAME_BYTES;
pub const B: i32 = offset_of!(Frame, b) as i32 - FRAME_BYTES;

/// What is on top of the stack when an instruction starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Top {
    Unreached,
    Nothing,
    FrameOf(usize),
    Unknown,
}

pub fn pushes(program: &Program, pc: usize, wide: bool) -> bool {
    match program.ops[pc] {
        Op::Greedy { step, min, max } => min < max && program.gives_back(pc, step, wide),
        Op::Split { first, second } => {
            let (first, second) = (&program.peeks[first as usize], &program.peeks[second as usize]);
            first.shares_unit(second, wide) || (first.end && second.end)
        }
        Op::Lazy { .. } | Op::Clear(_) | Op::Update(..) => true,
        _ => false,
    }
}

pub fn tops(program: &Program, wide: bool) -> Vec<Top> {
    let mut tops = vec![Top::Unreached; program.ops.len()];
    let mut pending = vec![(0, Top::Nothing)];
    while let Some((pc, arriving)) = pending.pop() {
        let before = match tops[pc] {
            known if known == arriving || known == Top::Unknown => continue,
            Top::Unreached => arriving,
            _ => Top::Unknown,
        };
        tops[pc] = before;
        let after = if pushes(program, pc, wide) { Top::FrameOf(pc) } else { before };
        match program.ops[pc] {
            Op::Jump(target) => pending.push((target as usize, before)),
            Op::Split { first, second } => pending.extend([(first as usize, after), (second as usize, before)]),
            Op::IfBelow { target, .. } => pending.extend([(pc + 1, before), (target as usize, before)]),
            // What follows the cut, be it the rest of the pattern or a failure, sees the stack of the mark.
            Op::Mark { after, .. } => {
                pending.extend([(pc + 1, before), (after as usize, before)]);
                if matches!(program.ops[after as usize - 1], Op::Fail) {
                    pending.push((after as usize - 1, before));
                }
            }
            Op::Cut(_) | Op::Fail | Op::Match => {}
            _ => pending.push((pc + 1, after)),
        }
    }
    tops
}

impl Translator<'_> {
    fn load(&mut self, base: Value, offset: i32) -> Value {
        self.b.ins().uload32(MemFlagsData::trusted(), base, offset)
    }

    fn store(&mut self, value: Value, base: Value, offset: i32) {
        self.b.ins().istore32(MemFlagsData::trusted(), value, base, offset);
    }

    fn environment(&mut self, offset: usize) -> Value {
        self.b.ins().load(I64, MemFlagsData::trusted(), self.environment, offset as i32)
    }

    pub(super) fn stack_base(&mut self) -> Value {
        self.environment(offset_of!(Environment, stack))
    }

    pub(super) fn slot(&mut self, slot: Slot) -> Value {
        self.load(self.slots, 4 * slot.0 as i32)
    }

    pub(super) fn set_slot(&mut self, slot: Slot, value: Value) {
        self.store(value, self.slots, 4 * slot.0 as i32);
    }

    pub(super) fn operand(&mut self, offset: i32) -> Value {
        let stack = self.b.use_var(self.stack);
        self.load(stack, offset)
    }

    pub(super) fn set_operand(&mut self, offset: i32, value: Value) {
        let stack = self.b.use_var(self.stack);
        self.store(value, stack, offset);
    }

    fn move_stack(&mut self, bytes: i32) -> Value {
        let stack = self.b.use_var(self.stack);
        let stack = self.plus(stack, bytes.into());
        self.b.def_var(self.stack, stack);
        stack
    }

    pub(super) fn push(&mut self, pc: usize, operands: &[Value]) {
        let stack = self.move_stack(FRAME_BYTES);
        let end = self.environment(offset_of!(Environment, stack_end));
        self.jump_on(stack, IntCC::UnsignedGreaterThan, end, self.exit(Outcome::StackFull));
        // Owners are numbered densely, to keep the dispatcher's table small.
        let owner = self.b.ins().iconst(I64, self.resumes[..pc].iter().flatten().count() as i64);
        for (&value, offset) in [owner].iter().chain(operands).zip([OWNER, A, B]) {
            self.store(value, stack, offset);
        }
    }

    pub(super) fn pop(&mut self) {
        self.move_stack(-FRAME_BYTES);
    }

    /// Where the instruction at `pc` goes when it fails.
    pub(super) fn failure(&self, pc: usize) -> Block {
        match self.tops[pc] {
            Top::Nothing => self.attempt_failed,
            Top::FrameOf(owner) => self.resumes[owner].expect("the owner pushes a frame"),
            Top::Unknown | Top::Unreached => self.dispatch,
        }
    }

    /// Every cycle in the code that does not consume the subject must pass through one of these.
    pub(super) fn poll(&mut self) {
        let address = self.environment(offset_of!(Environment, interrupts));
        let pending = self.b.ins().atomic_load(I32, MemFlagsData::trusted(), address);
        let terminate = self.b.ins().band_imm_u(pending, Interrupt::Terminate as i64);
        self.jump_if(terminate, self.exit(Outcome::Terminated));
    }

    pub(super) fn dispatcher(&mut self) {
        self.b.switch_to_block(self.dispatch);
        self.poll();
        let (stack, base) = (self.b.use_var(self.stack), self.stack_base());
        self.jump_on(stack, IntCC::Equal, base, self.attempt_failed);
        let owner = self.b.ins().load(I32, MemFlagsData::trusted(), stack, OWNER);
        let resumes = self.resumes.iter().flatten();
        let mut targets: Vec<_> = resumes.map(|&block| self.b.func.dfg.block_call(block, &[])).collect();
        let Some(last) = targets.pop() else { return self.jump(self.attempt_failed) };
        let table = self.b.create_jump_table(JumpTableData::new(last, &targets));
        self.b.ins().br_table(owner, table);
    }
}
