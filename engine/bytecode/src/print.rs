//! Bytecode as text.

use std::fmt::{self, Display, Formatter};

use crate::{Bytecode, BytecodeOffset, Instruction, Text};

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Text::Latin1(bytes) => f.write_str(&bytes.iter().map(|&byte| char::from(byte)).collect::<String>()),
            Text::Utf16(units) => f.write_str(&String::from_utf16_lossy(units)),
        }
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut result = f.write_str(self.name());
        self.for_each_operand(|name, value| result = result.and_then(|()| write!(f, " {name}={value:?}")));
        result
    }
}

impl Display for Bytecode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} parameters, {} registers", self.parameter_count, self.register_count)?;
        for (index, instruction) in self.instructions.iter().enumerate() {
            write!(f, "{index:5}  {instruction}")?;
            if let Some(jump) = instruction.jump() {
                write!(f, " ({:?})", jump.target(BytecodeOffset(index as u32)))?;
            }
            writeln!(f)?;
        }
        for (index, constant) in self.constants.iter().enumerate() {
            match constant {
                crate::Constant::String(text) => writeln!(f, "  k{index} = {:?}", text.to_string())?,
                other => writeln!(f, "  k{index} = {other:?}")?,
            }
        }
        self.handlers.iter().try_for_each(|handler| writeln!(f, "  {handler:?}"))
    }
}
