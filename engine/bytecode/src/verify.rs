//! Checks what the crate's documentation says the generator guarantees. The VM and the compilers rely on it unchecked.

use crate::{Bytecode, BytecodeOffset, Instruction, Liveness, Register};

impl Bytecode {
    /// Says which guarantee is broken, if one is.
    pub fn verify(&self) -> Result<(), String> {
        if self.instructions.last().is_none_or(Instruction::falls_through) {
            return Err("control runs off the end".to_owned());
        }
        let mut edges = Vec::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            let mut is_valid = true;
            instruction.for_each_register(|register, role| {
                is_valid &=
                    register.0 < self.register_count && (register, role) != (Register::CALLEE, crate::Role::Write);
            });
            if !is_valid {
                return Err(format!("{index}: {instruction} names a register that it may not"));
            }
            self.for_each_target(BytecodeOffset(index as u32), |target| edges.push((index, target.index())));
        }
        edges.extend(self.handlers.iter().map(|handler| (handler.start.index(), handler.target.index())));

        // For each instruction, the header of the innermost loop that it lies within, not counting its own.
        let mut loop_end = vec![0; self.instructions.len()];
        for &(from, to) in edges.iter().filter(|(from, to)| to <= from) {
            if self.instructions[to] != (Instruction::Loop {}) {
                return Err(format!("{from} jumps back to {to}, which is no loop header"));
            }
            loop_end[to] = loop_end[to].max(from);
        }
        let (mut open, mut header_of) = (Vec::new(), Vec::new());
        for index in 0..self.instructions.len() {
            open.retain(|&header| loop_end[header] >= index);
            header_of.push(open.last().copied());
            open.extend((loop_end[index] > index).then_some(index));
        }
        if let Some((from, to)) =
            edges.iter().find(|&&(from, to)| header_of.get(to).is_none_or(|&header| header > Some(from)))
        {
            return Err(format!("{from} jumps to {to}, which is past the end or inside another loop"));
        }

        let is_unset = |register: &Register| register.0 >= Register::FIRST_PARAMETER.0 + self.parameter_count;
        match Liveness::new(self).before(BytecodeOffset(0)).iter().find(is_unset) {
            Some(register) => Err(format!("{register:?} may be read before it is written")),
            None => Ok(()),
        }
    }
}
