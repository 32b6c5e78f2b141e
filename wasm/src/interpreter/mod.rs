//! The register-based interpreter.
//!
//! An instruction is a pointer to its handler and three fields. Operands are slots of the frame, immediates, or an
//! accumulator: every result also stays in a machine register, so the next instruction need not wait for memory.
//! Handlers are generic over the operation and the forms of its operands, and each ends by jumping to the next.
//!
//! A frame holds the locals, then the return address, then operands. A callee's frame starts at its arguments, and it
//! leaves its results there. One activation runs one instance's code: any other call goes through [`Store::invoke`].
//!
//! [`Store::invoke`]: crate::Store

mod access;
mod arithmetic;
mod branches;
mod calls;
mod cpu;
mod fused;
mod operands;
mod translate;
mod vector;

pub(crate) use calls::{run, walk};
pub(crate) use cpu::Instruction;
pub(crate) use translate::translate;

use std::cell::Cell;

use crate::lower::ir::{LoopEntry, LoopId, Position};

/// A translated function.
pub(crate) struct Bytecode {
    /// The first is no instruction, but the [`calls::Prologue`].
    instructions: Box<[Cell<Instruction>]>,
    /// One for each instruction.
    positions: Box<[Position]>,
    /// For each call that catches, its index and its handler's, in order.
    handlers: Box<[(u32, u32)]>,
    /// The index of each instruction that counts a loop which compiled code could take over.
    loops: Box<[(u32, LoopEntry)]>,
}

impl Bytecode {
    pub fn start(&self) -> *const Instruction {
        self.instructions.as_ptr().cast()
    }

    /// Makes the loops that the code for `hot` can enter go there at their next turn.
    pub fn leave_at_loops(&self, hot: LoopId) {
        for (index, _) in self.loops.iter().filter(|(_, entry)| entry.serves(hot)) {
            self.instructions[*index as usize].update(|count| Instruction { handler: calls::LEAVE_LOOP, ..count });
        }
    }
}
