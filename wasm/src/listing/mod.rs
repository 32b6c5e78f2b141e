//! A module's functions as text at each stage, for `tierup dump`. Every line says which instruction it comes from.

#![forbid(unsafe_code)]

mod instructions;
mod lowered;
mod text;

use std::sync::Arc;

use tierup_backend::{Architecture, Backend, CompileError, Form, Line, Tier};

pub use text::{TextMap, tokens};

use crate::Module;
use crate::compiler::{self, Request};
use crate::lower::ir::{InlinedPosition, Position};
use crate::module::FuncIndex;

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// The module's own instructions.
    Instructions,
    /// What the compiler starts from, with calls inlined.
    Lowered,
    Compiled(Form),
}

/// The instruction that a line comes from.
pub struct Origin {
    /// From the start of the module's binary form.
    pub offset: u32,
    /// The function that it is in, if that was inlined.
    pub inlined: Option<String>,
}

/// A function's name and its lines.
pub type Listing = (Arc<str>, Vec<Line<Origin>>);

impl Module {
    /// Lists the functions whose names are wanted, as the backend's highest compiled tier sees them.
    pub fn listings(
        &self,
        backend: &Backend,
        stage: Stage,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Listing>, CompileError> {
        let functions = (self.0.imported_functions()..self.0.functions.len() as u32).map(FuncIndex);
        let named = functions.map(|function| (self.0.label(function).name, function));
        let wanted = named.filter(|(name, _)| is_wanted(name));
        wanted.map(|(name, function)| Ok((name, self.listing(backend, function, stage)?))).collect()
    }

    fn listing(&self, backend: &Backend, function: FuncIndex, stage: Stage) -> Result<Vec<Line<Origin>>, CompileError> {
        let request = Request { function, tier: backend.settings().max_tier.max(Tier::Baseline), entry: None };
        Ok(match stage {
            Stage::Instructions => self.resolved(instructions::lines(&self.0, function), &[]),
            Stage::Lowered => {
                let body = request.lower(backend.settings(), &self.0);
                self.resolved(lowered::lines(&self.0, &body), &body.inlined)
            }
            Stage::Compiled(form) => {
                let architecture = if let Form::Assembly(Some(other)) = form { other } else { Architecture::HOST };
                let (clif, origin) = compiler::build(backend, &self.0, request, architecture)?;
                self.resolved(backend.listing(request.target(), clif, form)?, &origin.inlined)
            }
        })
    }

    fn resolved(&self, lines: Vec<Line>, inlined: &[InlinedPosition]) -> Vec<Line<Origin>> {
        let origin = |position| {
            let mut offsets = Position(position).offsets(inlined);
            let offset = offsets.next()?;
            let inlined = offsets.next().and_then(|_| self.0.frame_at(offset)).map(|frame| frame.function_name);
            Some(Origin { offset, inlined })
        };
        lines.into_iter().map(|line| line.map(origin)).collect()
    }
}
