//! `tierup explain`

use std::io::{Write, stderr, stdout};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Result;

/// The entries in each section of the text, unless all are asked for.
const ROWS: usize = 10;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args)]
#[group(id = "explain")]
pub struct Args {
    /// The explanation goes to standard output, and the program's own output to standard error
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show every entry of each section, and not only the ten costliest
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    program: super::run::Args,
}

impl Args {
    pub fn run(mut self) -> Result<ExitCode> {
        let explanation = Rc::clone(self.program.engine.explanation.insert(Rc::default()));
        let output = stdout().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdout(stderr())?;
        let outcome = self.program.run();
        stdout().flush()?;
        rustix::stdio::dup2_stdout(output)?;

        // A program that threw or timed out is explained as far as it went. One that never started is not.
        let has_run = outcome.as_ref().err().is_none_or(|error| {
            use tierup::Error::{Exit, Interrupted, OutOfMemory, Timeout, Uncaught};
            matches!(error.downcast_ref(), Some(Exit(_) | Interrupted | OutOfMemory { .. } | Timeout(_) | Uncaught(_)))
        });
        if let Some(explanation) = explanation.get().filter(|_| has_run) {
            let text = match self.format {
                Format::Text => explanation.to_text(if self.all { usize::MAX } else { ROWS }),
                Format::Json => serde_json::to_string_pretty(explanation)? + "\n",
            };
            super::print(text.as_bytes())?;
        }
        outcome
    }
}
