//! `tierup dump`

mod front_end;
mod page;
mod wasm;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use tierup_backend::{Architecture, Form};
use tierup_optimizer::Pass;
use tierup_tiers::Recorder;

use self::page::Page;
use super::options::EngineArgs;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Stage {
    /// Each token, with its line and column
    Tokens,
    /// The syntax tree and the variables of each JavaScript function
    Ast,
    /// The bytecode of each function, or a WebAssembly function's instructions
    Bytecode,
    /// The optimizer's IR. JavaScript is run first, for its feedback
    Ir,
    /// The same as Cranelift's IR; with `--tier baseline`, the baseline compiler's
    Clif,
    /// The same as machine instructions
    Asm,
}

#[derive(clap::Args)]

pub struct Args {
    stage: Stage,
    /// A script, a CommonJS file, a module, or a .wasm or .wat file
    file: PathBuf,
    /// Print only the functions of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// With bytecode: run the program, and show what each instruction has met
    #[arg(long)]
    feedback: bool,
    /// With ir: show it after each run of these passes, or of `all`, and not after the last
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names())]
    after: Vec<String>,
    /// With asm: compile for the plainest x86_64 or aarch64 processor, and not for this one
    #[arg(long, value_name = "ARCHITECTURE")]
    target: Option<Architecture>,
    /// Leave out the comments that show source lines
    #[arg(long)]
    no_source: bool,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    engine: EngineArgs,
}

fn pass_names() -> clap::builder::PossibleValuesParser {
    Pass::ALL.iter().map(|pass| pass.name()).chain(["all"]).into()
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(!self.feedback || self.stage == Stage::Bytecode, "--feedback goes with the stage bytecode");
        ensure!(self.after.is_empty() || self.stage == Stage::Ir, "--after goes with the stage ir");
        ensure!(self.target.is_none() || self.stage == Stage::Asm, "--target goes with the stage asm");
        let mut page = Page::new(!self.no_source);
        let is_chosen = |pass: &Pass| self.after.iter().any(|name| name == "all" || name == pass.name());
        let passes: Vec<Pass> = Pass::ALL.iter().copied().filter(is_chosen).collect();
        match self.stage {
            _ if super::wasm::is_module(&self.file) => wasm::dump(&self, &mut page)?,
            Stage::Bytecode if self.feedback => self.after_running(tierup_tiers::Stage::Feedback, &mut page)?,
            Stage::Tokens | Stage::Ast | Stage::Bytecode => front_end::dump(&self, &mut page)?,
            Stage::Ir => self.after_running(tierup_tiers::Stage::Ir(&passes), &mut page)?,
            Stage::Clif | Stage::Asm => self.after_running(tierup_tiers::Stage::Compiled(self.form()), &mut page)?,
        }
        self.check_found(&page, "")?;
        super::print(page.text().as_bytes())
    }

    fn form(&self) -> Form {
        if self.stage == Stage::Clif { Form::Clif } else { Form::Assembly(self.target) }
    }

    fn is_wanted(&self, name: &str) -> bool {
        self.function.as_deref().is_none_or(|wanted| wanted == name)
    }

    fn check_found(&self, page: &Page, proviso: &str) -> Result<()> {
        if let Some(name) = &self.function {
            ensure!(!page.text().is_empty(), "{} has no function named {name}{proviso}", self.file.display());
        }
        Ok(())
    }

    /// Runs the program, then lists the functions that ran.
    fn after_running(&self, stage: tierup_tiers::Stage<'_>, page: &mut Page) -> Result<()> {
        let mut options = self.engine.clone();
        options.set.push("backend.locations=true".to_owned());
        options.with_engine(self.arguments.clone(), |engine| {
            let recorder = Recorder::install(engine.vm());
            match engine.run_file(&self.file) {
                Ok(_) | Err(tierup::Error::Exit(0)) => {}
                Err(error) => return Err(error.into()),
            }
            for (label, lines) in recorder.listings(engine.vm(), stage, |label| self.is_wanted(&label.name))? {
                page.heading(&label.name, Some((label.line, label.column)));
                page.lines(lines, |it| {
                    let file = Some(&*it.source.name).filter(|&name| *name != *label.file);
                    Some(page::Place::in_source(&it.source, it.position).within(file, it.inlined.as_deref()))
                });
            }
            self.check_found(page, " that ran")
        })
    }
}
