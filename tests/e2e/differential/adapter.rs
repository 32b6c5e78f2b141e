//! Rewrites a module from wasm-smith so that more of it runs.
//!
//! Its fuel is exported, so that each call can have its own, and no memory is empty. wasm-smith's loops run once or
//! for ever, so each body may also be put in a loop of several turns. A module that could sleep is refused.

use wasm_encoder::reencode::{Error, Reencode, utils};
use wasm_encoder::{
    BlockType, Catch, CodeSection, ExportKind, ExportSection, GlobalType, Instruction as I, MemoryType,
};

pub const FUEL: &str = "fuel for the test";

struct Adapter {
    /// How many have been read. The last is the fuel.
    globals: u32,
    adds_loops: bool,
}

pub fn adapt(bytes: &[u8], adds_loops: bool) -> Option<Vec<u8>> {
    let mut module = wasm_encoder::Module::new();
    Adapter { globals: 0, adds_loops }.parse_core_module(&mut module, wasmparser::Parser::new(0), bytes).ok()?;
    Some(module.finish())
}

fn labels<'a>(instruction: &'a mut I<'_>) -> Vec<&'a mut u32> {
    match instruction {
        I::Br(label) | I::BrIf(label) | I::BrOnNull(label) | I::BrOnNonNull(label) => vec![label],
        I::BrOnCast { relative_depth, .. } | I::BrOnCastFail { relative_depth, .. } => vec![relative_depth],
        I::BrTable(labels, default) => labels.to_mut().iter_mut().chain([default]).collect(),
        I::TryTable(_, catches) => Vec::from_iter(catches.to_mut().iter_mut().map(|catch| match catch {
            Catch::One { label, .. } | Catch::OneRef { label, .. } | Catch::All { label } | Catch::AllRef { label } => {
                label
            }
        })),
        _ => Vec::new(),
    }
}

impl Reencode for Adapter {
    type Error = ();

    fn global_type(&mut self, ty: wasmparser::GlobalType) -> Result<GlobalType, Error<()>> {
        self.globals += 1;
        utils::global_type(self, ty)
    }

    fn memory_type(&mut self, ty: wasmparser::MemoryType) -> Result<MemoryType, Error<()>> {
        Ok(MemoryType { minimum: ty.initial.max(1), maximum: Some(2), ..utils::memory_type(self, ty) })
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader<'_>,
    ) -> Result<(), Error<()>> {
        exports.export(FUEL, ExportKind::Global, self.globals - 1);
        utils::parse_export_section(self, exports, section)
    }

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: wasmparser::FunctionBody<'_>,
    ) -> Result<(), Error<()>> {
        let (mut function, mut reader) = (self.new_function_with_parsed_locals(&body)?, body.get_operators_reader()?);
        let (mut instructions, mut depth) = (Vec::new(), 0);
        while !reader.eof() {
            let mut instruction = self.parse_instruction(&mut reader)?;
            let leaving = labels(&mut instruction).into_iter().filter(|label| **label == depth);
            leaving.for_each(|label| *label += u32::from(self.adds_loops));
            match instruction {
                I::MemoryAtomicWait32(_) | I::MemoryAtomicWait64(_) => return Err(Error::UserError(())),
                I::Block(_) | I::Loop(_) | I::If(_) | I::TryTable(..) => depth += 1,
                I::End => depth = depth.saturating_sub(1),
                _ => {}
            }
            instructions.push(instruction);
        }
        if self.adds_loops {
            // Each turn burns fuel, and the last is the one that leaves a multiple of 16.
            let again = [I::GlobalGet(self.globals - 1), I::I32Const(15), I::I32And, I::BrIf(0)];
            instructions.pop();
            instructions.insert(0, I::Loop(BlockType::Empty));
            instructions.extend(again.into_iter().chain([I::Return, I::End, I::Unreachable, I::End]));
        }
        instructions.iter().for_each(|instruction| _ = function.instruction(instruction));
        code.function(&function);
        Ok(())
    }
}
