//! A function as lines of CLIF or of disassembly, each with the `SourceLoc` that it came from, for `tierup dump`.

mod disassemble;

use std::str::FromStr;

use cranelift_codegen::{Context, ir};

use crate::{Backend, CompileError, Target};

/// One line of a listing, and where it came from.
#[derive(Clone, Debug)]
pub struct Line<Origin = u32> {
    pub origin: Option<Origin>,
    pub text: String,
}

impl<Origin> Line<Origin> {
    /// A line that belongs to no place in the source, such as a label.
    pub fn plain(text: impl Into<String>) -> Self {
        Line { origin: None, text: text.into() }
    }

    pub fn map<Other>(self, resolve: impl FnOnce(Origin) -> Option<Other>) -> Line<Other> {
        Line { origin: self.origin.and_then(resolve), text: self.text }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

impl Architecture {
    pub const HOST: Architecture = if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X86_64 };

    pub fn name(self) -> &'static str {
        match self {
            Architecture::X86_64 => "x86_64",
            Architecture::Aarch64 => "aarch64",
        }
    }
}

impl FromStr for Architecture {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Architecture, &'static str> {
        match name {
            "x86_64" | "x86-64" | "x64" => Ok(Architecture::X86_64),
            "aarch64" | "arm64" => Ok(Architecture::Aarch64),
            _ => Err("expected x86_64 or aarch64"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Clif,
    /// For this processor, or else for the plainest one of an architecture.
    Assembly(Option<Architecture>),
}

impl Backend {
    /// Compiles a function only to print it.
    pub fn listing(&self, target: Target, function: ir::Function, form: Form) -> Result<Vec<Line>, CompileError> {
        let Form::Assembly(architecture) = form else {
            return Ok(function.display().to_string().lines().map(clif_line).collect());
        };
        let isa = target.isa_for_listing(architecture).map_err(CompileError::Unsupported)?;
        let architecture = isa.name().parse().map_err(|cause: &str| CompileError::Unsupported(cause.to_owned()))?;
        let mut context = Context::for_function(function);
        self.run_cranelift(&*isa, &mut context)?;
        Ok(disassemble::lines(architecture, context.compiled_code().expect("the compile succeeded")))
    }
}

/// Takes off the `@location` and the wide margin that Cranelift prints.
fn clif_line(line: &str) -> Line {
    let located = line.strip_prefix('@').and_then(|rest| rest.split_once(' '));
    let (origin, text) = located.map_or((None, line), |(hex, text)| (u32::from_str_radix(hex, 16).ok(), text));
    let is_indented = text.starts_with(' ') && !text.trim_start().starts_with("block");
    Line { origin, text: format!("{}{}", if is_indented { "    " } else { "" }, text.trim_start()) }
}
