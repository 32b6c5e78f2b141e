//! `tierup run`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::EngineArgs;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Scripts that share one global scope, or a .cjs, .mjs, .wasm or .wat file; - is standard input
    #[arg(required_unless_present = "eval", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Run this text as a script, before any file
    #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
    pub eval: Vec<String>,
    /// Call a WebAssembly export with ARGS, and print its results
    #[arg(long, value_name = "NAME")]
    pub invoke: Option<String>,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<String>,
    #[command(flatten)]
    pub engine: EngineArgs,
}

impl Args {
    /// The command line, if it is just `run FILE...`. Paging the parser in takes a tenth of a short script's time.
    pub fn without_options() -> Option<Args> {
        let mut words = std::env::args_os().skip(1);
        let files: Vec<_> =
            words.next().filter(|command| command == "run").map(|_| words.map(PathBuf::from))?.collect();
        let is_plain = |file: &PathBuf| file.as_os_str().as_encoded_bytes().first().is_some_and(|&byte| byte != b'-');
        (!files.is_empty() && files.iter().all(is_plain)).then(|| Args { files, ..Args::default() })
    }

    pub fn run(self) -> Result<ExitCode> {
        if self.files.iter().any(|file| super::wasm::is_module(file)) {
            return super::wasm::run(self);
        }
        anyhow::ensure!(self.invoke.is_none(), "--invoke needs a .wasm or .wat file");
        self.engine.with_engine(self.arguments, |engine| {
            let _deadline = super::deadline::Deadline::start(&self.engine, engine.events())?;
            for text in &self.eval {
                engine.eval(text)?;
            }
            for file in &self.files {
                engine.load(file)?;
                engine.run_jobs()?;
            }
            engine.run_event_loop()?;
            Ok(ExitCode::from(engine.finish()? as u8))
        })
    }
}
