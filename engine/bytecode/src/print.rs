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

impl Bytecode {
    /// The lines of its text, each with the instruction that it shows, if it shows one.
    pub fn lines(&self) -> Vec<(Option<BytecodeOffset>, String)> {
        let heading = format!("{} parameters, {} registers", self.parameter_count, self.register_count);
        let instructions = self.instructions.iter().zip((0..).map(BytecodeOffset)).map(|(instruction, offset)| {
            let target = instruction.jump().map_or(String::new(), |jump| format!(" ({:?})", jump.target(offset)));
            (Some(offset), format!("{:5}  {instruction}{target}", offset.0))
        });
        let constants = self.constants.iter().enumerate().map(|(index, constant)| match constant {
            crate::Constant::String(text) => format!("  k{index} = {:?}", text.to_string()),
            other => format!("  k{index} = {other:?}"),
        });
        let tables = constants.chain(self.handlers.iter().map(|handler| format!("  {handler:?}")));
        [(None, heading)].into_iter().chain(instructions).chain(tables.map(|text| (None, text))).collect()
    }
}

impl Display for Bytecode {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lines().iter().try_for_each(|(_, text)| writeln!(f, "{text}"))
    }
}
