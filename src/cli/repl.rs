//! `tierup repl`

use std::io::{IsTerminal, Read};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::Result;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use signal_hook::consts::SIGINT;
use tierup::host::event_loop;
use tierup::host::script::{Completeness, completeness};
use tierup::{Engine, Error, Interrupter};

use super::options::EngineArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engine: EngineArgs,
}

impl Args {
    pub fn run(mut self) -> Result<ExitCode> {
        self.engine.set.insert(0, "wasm.interruptible=true".into());
        let mut editor = DefaultEditor::new()?;
        let folder = dirs::data_dir().filter(|_| std::io::stdin().is_terminal()).map(|data| data.join("tierup"));
        let history =
            folder.filter(|folder| std::fs::create_dir_all(folder).is_ok()).map(|folder| folder.join("history"));
        // A prompt without history is still of use.
        let _ = history.as_ref().map(|path| editor.load_history(path));
        self.engine.with_engine(Vec::new(), |engine| {
            let is_idle = interrupt_on_signal(engine.interrupter())?;
            while let Some(input) = read(&mut editor, engine)? {
                editor.add_history_entry(&input)?;
                let _ = history.as_ref().map(|path| editor.append_history(path));
                is_idle.store(false, SeqCst);
                let outcome = evaluate(engine, &input);
                is_idle.store(true, SeqCst);
                match outcome {
                    Ok(text) => _ = super::print(format!("{text}\n").as_bytes())?,
                    Err(Error::Uncaught(exception)) => eprintln!("Uncaught {}", exception.text),
                    Err(Error::Interrupted) => eprintln!("Interrupted"),
                    Err(error) => return Err(error.into()),
                }
            }
            engine.run_event_loop()?;
            Ok(ExitCode::SUCCESS)
        })
    }
}

/// Makes Ctrl-C interrupt the engine. While the flag that this gives is set, the signal ends the process as usual.
fn interrupt_on_signal(interrupter: Interrupter) -> std::io::Result<Arc<AtomicBool>> {
    let (is_idle, (mut signals, sender)) = (Arc::new(AtomicBool::new(true)), UnixStream::pair()?);
    signal_hook::flag::register_conditional_default(SIGINT, is_idle.clone())?;
    signal_hook::low_level::pipe::register(SIGINT, sender)?;
    let has_finished = is_idle.clone();
    std::thread::Builder::new().name("ctrl-c".into()).spawn(move || {
        while signals.read_exact(&mut [0]).is_ok() {
            if !has_finished.load(SeqCst) {
                interrupter.interrupt();
            }
        }
    })?;
    Ok(is_idle)
}

/// Reads lines until they make a whole script. Ctrl-C drops what has been typed.
fn read(editor: &mut DefaultEditor, engine: &mut Engine) -> Result<Option<String>> {
    let mut input = String::new();
    while input.trim().is_empty() || completeness(engine.vm(), &input) == Completeness::Unfinished {
        match editor.readline(if input.trim().is_empty() { "> " } else { "... " }) {
            Ok(line) if line == ".exit" => return Ok(None),
            Ok(line) => input = input + &line + "\n",
            Err(ReadlineError::Interrupted) => input.clear(),
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(Some(input.trim().to_owned()).filter(|input| !input.is_empty()))
}

/// Runs one input, then the jobs and timers that are due, and gives the input's value in words.
fn evaluate(engine: &mut Engine, input: &str) -> Result<String, Error> {
    let mut parses = |text: &str| completeness(engine.vm(), text) == Completeness::Whole;
    let (object, awaited) = (format!("({input}\n)"), format!("(async () => ({input}\n))()"));
    let is_awaited = !parses(input) && input.contains("await") && parses(&awaited);
    let text = match is_awaited {
        true => awaited,
        false if input.starts_with('{') && parses(&object) => object,
        false => input.to_owned(),
    };
    let mut value = engine.eval_named("[repl]", text)?;
    if is_awaited {
        value = engine.wait_for(&value)?;
    }
    let globals = engine.globals();
    engine.set(&globals, "_", &value)?;
    engine.enter(|vm| event_loop::checkpoint(vm).and_then(|()| event_loop::turn(vm, false)))?;
    engine.inspect(&value)
}
