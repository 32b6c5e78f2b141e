//! `tierup debug`

mod command;
mod session;
mod show;

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use signal_hook::consts::SIGINT;
use tierup::host::debug::Debugger;
use tierup::{Engine, Error};

use self::session::Session;
use super::options::EngineArgs;

#[derive(clap::Args)]
#[command(after_help = command::help())]
pub struct Args {
    /// A script, a CommonJS file or a module
    file: PathBuf,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(!super::wasm::is_module(&self.file), "the debugger takes JavaScript, and not a WebAssembly module");
        ensure!(self.file.as_os_str() != "-", "the debugger reads its commands from standard input; name a file");
        let interrupt = Arc::new(AtomicBool::new(false));
        // A second Ctrl-C ends a program that reaches no statement to pause at.
        signal_hook::flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, interrupt.clone())?;
        signal_hook::flag::register(SIGINT, interrupt.clone())?;
        let session = Rc::new(RefCell::new(Session::new(&self.file)?));
        self.engine.with_engine(self.arguments, |engine| {
            Debugger::attach(engine.vm(), session.clone(), interrupt);
            let status = engine.run_file(&self.file).and_then(|_| engine.finish());
            Debugger::detach(engine.vm());
            match status {
                Err(error @ Error::Uncaught(_)) => Ok(examine(engine, &mut session.borrow_mut(), error)),
                status => Ok(ExitCode::from(status? as u8)),
            }
        })
    }
}

/// Reports an uncaught exception, and lets the user look at the stack that it was thrown from.
fn examine(engine: &mut Engine, session: &mut Session, error: Error) -> ExitCode {
    let status = super::report(&error.into());
    if let Some(frames) = Debugger::stack_of_uncaught(engine.vm()) {
        // However the session ends, it is the exception that ended the program.
        let _ = engine.enter(|vm| session.after_exception(vm, &frames));
    }
    status
}
