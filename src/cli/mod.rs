//! The command line. Each subcommand is a file with an `Args` and its `run`.
//!
//! `run` gives the exit status. An error that it returns is a wrong call or an unusable input, and so status 2, unless
//! it is an engine's error about the program that it ran.

mod bench;
mod compare;
mod deadline;
mod debug;
mod dump;
mod examples;
mod excerpt;
mod explain;
mod options;
mod repl;
mod report;
mod run;
mod wasm;
mod wast;
mod worker;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use tierup::{Error, Settings};

const EXAMPLES: &str = "\
Examples:
  tierup run app.js -- input.txt       Run a script with an argument
  tierup run --tier baseline app.wasm  Run a WASI command without the optimizer
  tierup explain app.js                Say which lines are slow, and why
  tierup bench                         Measure the built-in suite under each tier
  tierup compare old.json new.json     Fail if a benchmark got slower";

/// A three-tier JavaScript and WebAssembly engine, and the harness that measures it
#[derive(Parser)]
#[command(name = "tierup", version, after_help = EXAMPLES)]
enum Command {
    /// Run scripts, a CommonJS file, a module or a WebAssembly program
    Run(run::Args),
    /// Measure benchmarks under each tier, and write a report
    Bench(bench::Args),
    /// Give a verdict on each benchmark of two results, and fail if one got slower
    Compare(compare::Args),
    /// Merge results and draw the report again
    Report(report::Args),
    /// Run a JavaScript program under a debugger
    Debug(debug::Args),
    /// Run a program, and say what was hot, what slowed it down and what to change
    Explain(explain::Args),
    /// Print a program at one stage of compilation, from tokens to machine code
    Dump(dump::Args),
    /// Run WebAssembly specification scripts
    Wast(wast::Args),
    #[command(hide = true)]
    Worker(worker::Args),
    /// Evaluate JavaScript at a prompt
    Repl(repl::Args),
    /// List what --set can change, with the defaults
    Settings,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Command::Run(args) => args.run(),
            Command::Bench(args) => args.run(),
            Command::Compare(args) => args.run(),
            Command::Report(args) => args.run(),
            Command::Debug(args) => args.run(),
            Command::Explain(args) => args.run(),
            Command::Dump(args) => args.run(),
            Command::Wast(args) => args.run(),
            Command::Worker(args) => args.run(),
            Command::Repl(args) => args.run(),
            Command::Settings => print(Settings::default().listing().as_bytes()),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "tierup", &mut script);
                print(&script)
            }
        }
    }
}

fn print(text: &[u8]) -> anyhow::Result<ExitCode> {
    std::io::stdout().write_all(text)?;
    Ok(ExitCode::SUCCESS)
}

pub fn main() -> ExitCode {
    /// Describing every command to the parser would be a good part of a short script's time.
    #[derive(Parser)]
    enum Common {
        Run(run::Args),
    }
    let parse = |_| {
        let matches = examples::attach(Command::command()).get_matches();
        Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    };
    let run = run::Args::without_options().map_or_else(|| Common::try_parse().map(|Common::Run(args)| args), Ok);
    let command = run.map_or_else(parse, Command::Run);
    let status = command.run().unwrap_or_else(|error| report(&error));
    tierup_backend::cache::flush();
    status
}

/// Prints an error, and gives the exit status for it.
fn report(error: &anyhow::Error) -> ExitCode {
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let (prefix, status) = match error.downcast_ref() {
        Some(&Error::Exit(status)) => return ExitCode::from(status as u8),
        Some(Error::Uncaught(_)) => ("", 1),
        Some(Error::Timeout(_) | Error::OutOfMemory { .. } | Error::Interrupted) => ("error: ", 1),
        _ => ("error: ", 2),
    };
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(std::io::stderr(), "{prefix}{error:#}{}", hint(error));
    ExitCode::from(status)
}

/// Advice for a script that was written as another kind of file.
fn hint(error: &anyhow::Error) -> &'static str {
    let Some(Error::Uncaught(exception)) = error.downcast_ref() else { return "" };
    let first_line = exception.text.lines().next().unwrap_or_default();
    let missing = first_line.strip_prefix("ReferenceError: ").and_then(|rest| rest.strip_suffix(" is not defined"));
    if let Some("require" | "module" | "exports" | "process" | "Buffer" | "__dirname" | "__filename") = missing {
        "\nhint: the globals of Node.js exist only in a .cjs file or under --node"
    } else if first_line.starts_with("SyntaxError") && first_line.ends_with("outside a module") {
        "\nhint: a module's name ends in .mjs, or its package.json has \"type\": \"module\""
    } else {
        ""
    }
}
