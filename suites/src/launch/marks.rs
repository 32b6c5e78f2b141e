//! Takes Sightglass's `bench` imports out of a module, for an engine whose command line cannot supply them.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{self, Error, Reencode};
use wasm_encoder::{CodeSection, Function, FunctionSection, ImportSection, Module};
use wasmparser::{Parser, TypeRef};

/// Each mark becomes an empty function, among the first that the module defines.
#[derive(Default)]
struct Marks {
    /// The index and type of each.
    found: Vec<(u32, u32)>,
    imported_functions: u32,
}

pub fn remove(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    Marks::default().parse_core_module(&mut module, Parser::new(0), bytes)?;
    Ok(module.finish())
}

impl Reencode for Marks {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        let earlier = self.found.iter().filter(|mark| mark.0 < index).count() as u32;
        Ok(match self.found.iter().any(|mark| mark.0 == index) {
            true => self.imported_functions - self.found.len() as u32 + earlier,
            false if index < self.imported_functions => index - earlier,
            false => index,
        })
    }

    fn parse_import_section(
        &mut self,
        kept: &mut ImportSection,
        all: wasmparser::ImportSectionReader,
    ) -> Result<(), Error> {
        for import in all.into_imports() {
            let import = import?;
            match import.ty {
                TypeRef::Func(ty) if import.module == "bench" => self.found.push((self.imported_functions, ty)),
                ty => _ = kept.import(import.module, import.name, self.entity_type(ty)?),
            }
            self.imported_functions += u32::from(matches!(import.ty, TypeRef::Func(_)));
        }
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        types: &mut FunctionSection,
        own: wasmparser::FunctionSectionReader,
    ) -> Result<(), Error> {
        self.found.iter().for_each(|mark| _ = types.function(mark.1));
        reencode::utils::parse_function_section(self, types, own)
    }

    fn parse_code_section(&mut self, code: &mut CodeSection, own: wasmparser::CodeSectionReader) -> Result<(), Error> {
        let mut empty = Function::new([]);
        empty.instructions().end();
        self.found.iter().for_each(|_| _ = code.function(&empty));
        reencode::utils::parse_code_section(self, code, own)
    }
}
