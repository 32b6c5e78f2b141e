//! One benchmark under one configuration: the command that runs it, and the run that comes of it.

mod deopts;
mod marks;
mod reading;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::json;
use tempfile::TempDir;

use crate::benchmark::{Benchmark, Form, extension};
use crate::config::{Config, Engine};
use crate::process::{self, Ending};
use crate::protocol::{DRIVER_NAME, Job, PREFIX, Plan, Sampling};
use crate::results::{Language, Run, Status};

const DRIVER: &str = concat!(
    include_str!("../../drivers/describe.js"),
    include_str!("../../drivers/require.js"),
    include_str!("../../drivers/measure.js"),
);
const V8_TRACE: &str = "v8-trace.txt";

pub struct Pair {
    pub benchmark: Benchmark,
    pub config: Config,
    pub program: PathBuf,
    pub source_hash: String,
}

/// What every process of a session shares.
pub struct Surroundings<'a> {
    pub session: &'a str,
    pub scratch: &'a Path,
    /// The folders that a WASI program may see.
    pub dirs: &'a [PathBuf],
    pub timeout: Duration,
    pub interrupted: &'a AtomicBool,
}

impl Pair {
    /// Runs one process. Gives nothing if the user stopped it.
    pub fn run(&self, sampling: Sampling, around: &Surroundings) -> Option<Run> {
        let id = self.benchmark.id.clone();
        let mut run = Run {
            suite: id.suite,
            benchmark: id.name,
            language: id.language,
            source_hash: self.source_hash.clone(),
            config: self.config.name.clone(),
            deterministic: sampling.fixed.is_some(),
            session: around.session.to_owned(),
            ..Run::default()
        };
        let attempt = || -> Result<_> {
            let files = TempDir::new_in(around.scratch)?;
            let mut command = self.command(sampling, around.dirs, files.path())?;
            let outcome = process::watch(&mut command, around.timeout, around.interrupted);
            Ok((files, outcome.with_context(|| format!("cannot start {}", self.program.display()))?))
        };
        match attempt() {
            Ok((_, outcome)) if matches!(outcome.ending, Ending::Interrupted) => return None,
            Ok((files, outcome)) => {
                reading::fill(&mut run, outcome, self, around.timeout);
                if let Ok(trace) = std::fs::read(files.path().join(V8_TRACE)) {
                    run.stats.deopts = Some(deopts::from_v8_trace(&String::from_utf8_lossy(&trace)));
                }
                deopts::locate(&mut run, &[&self.benchmark.folder, around.scratch]);
            }
            Err(error) => (run.status, run.error) = (Status::Error, Some(format!("{error:#}"))),
        }
        Some(run)
    }

    fn command(&self, sampling: Sampling, dirs: &[PathBuf], files: &Path) -> Result<Command> {
        let (Config { engine, tier, .. }, form) = (&self.config, &self.benchmark.form);
        if let Form::Broken(cause) = form {
            bail!("{cause}");
        }
        let mut dirs = dirs.to_vec();
        if *form == (Form::WasiCommand { marked: true }) {
            dirs.push(PathBuf::from("."));
        }
        let mut command = Command::new(&self.program);
        command.current_dir(&self.benchmark.folder).args(engine.flags(*tier).unwrap_or_default());
        match engine {
            Engine::Tierup => {
                command.arg(serde_json::to_string(&self.worker_plan(sampling, dirs, files)?)?);
            }
            Engine::Wasmtime | Engine::Wasmi => self.add_wasm_arguments(&mut command, sampling, &dirs, files)?,
            _ => {
                if sampling.fixed.is_some() && *engine == Engine::Node {
                    std::fs::write(files.join(V8_TRACE), "")?;
                    command.args(["--predictable", "--trace-deopt-verbose", "--redirect-code-traces"]);
                    command.arg(format!("--redirect-code-traces-to={}", files.join(V8_TRACE).display()));
                }
                command.arg(self.write_driver(sampling, &dirs, files)?);
            }
        }
        Ok(command)
    }

    fn worker_plan(&self, sampling: Sampling, dirs: Vec<PathBuf>, files: &Path) -> Result<Plan> {
        let mut settings = vec![format!("tier={}", self.config.tier)];
        settings.extend(self.config.set.iter().map(|(key, value)| format!("{key}={value}")));
        settings.push(if sampling.fixed.is_some() { "deterministic=true" } else { "timeline=true" }.to_owned());
        let module = self.benchmark.files[0].clone();
        let job = match self.benchmark.form {
            Form::WasmExport { .. } => Job::Wasm { module, dirs, sampling: Some(sampling), repeat: sampling },
            Form::WasiCommand { .. } => Job::Wasm { module, dirs, sampling: None, repeat: sampling },
            _ => Job::Driver(self.write_driver(sampling, &dirs, files)?),
        };
        Ok(Plan { settings, job })
    }

    /// These engines have only a command line. Wasmtime can link a driver to the module; under wasmi a process is one
    /// iteration.
    fn add_wasm_arguments(
        &self,
        command: &mut Command,
        sampling: Sampling,
        dirs: &[PathBuf],
        files: &Path,
    ) -> Result<()> {
        let write = |module: Vec<u8>| {
            let path = files.join(DRIVER_NAME).with_extension("wasm");
            std::fs::write(&path, module).map(|()| path)
        };
        // Imports come first in a module, and both parts start with theirs.
        let assemble = |imports: &str, rest: &str| {
            let text = [imports, include_str!("../../drivers/records.wat"), rest].concat();
            anyhow::Ok(write(wat::parse_str(text)?)?)
        };
        let mut main = self.peer_files(files)?.remove(0);
        for dir in dirs {
            command.arg("--dir").arg(dir);
        }
        if let Form::WasmExport { results, .. } = &self.benchmark.form {
            command.args(["--invoke", "run"]);
            if self.config.engine == Engine::Wasmtime {
                command.arg("--preload").arg(format!("benchmark={}", main.display()));
                let types = results.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
                let driver = include_str!("../../drivers/wasmtime.wat")
                    .replace("RESULT_TYPES", &types)
                    .replace("SAMPLE_NS", &format!("{:.0}", sampling.sample_ms * 1e6))
                    .replace("SLICE_NS", &format!("{:.0}", sampling.slice_ms.min(sampling.deadline_ms) * 1e6));
                main = assemble(&format!(r#"(import "benchmark" "run" (func $run (result {types})))"#), &driver)?;
            }
        } else if self.benchmark.form == (Form::WasiCommand { marked: true }) {
            if self.config.engine == Engine::Wasmtime {
                let marks = assemble("", include_str!("../../drivers/marks.wat"))?;
                command.arg("--preload").arg(format!("bench={}", marks.display()));
            } else {
                main = write(marks::remove(&std::fs::read(&main)?)?)?;
            }
        }
        command.arg(main);
        Ok(())
    }

    /// The benchmark's files, with Wasm text turned into a module.
    fn peer_files(&self, files: &Path) -> Result<Vec<PathBuf>> {
        let first = &self.benchmark.files[0];
        if self.benchmark.id.language == Language::Js || extension(first) == "wasm" {
            return Ok(self.benchmark.files.clone());
        }
        let module = files.join("module.wasm");
        std::fs::write(&module, wat::parse_file(first)?)?;
        Ok(vec![module])
    }

    fn write_driver(&self, sampling: Sampling, dirs: &[PathBuf], files: &Path) -> Result<PathBuf> {
        let (form, inner, wasi) = match self.benchmark.form {
            Form::Module => ("module", None, false),
            Form::CommonJs => ("common-js", None, false),
            Form::AreWeFastYet { inner } => ("common-js", Some(inner), false),
            Form::WasmExport { wasi, .. } => ("wasm-export", None, wasi),
            Form::WasiCommand { .. } => ("wasi-command", None, true),
            Form::Scripts | Form::Broken(_) => ("scripts", None, false),
        };
        let plan = json!({
            "prefix": PREFIX, "form": form, "inner": inner, "wasi": wasi, "sampling": sampling,
            "dirs": serde_json::to_value(dirs)?, "files": serde_json::to_value(self.peer_files(files)?)?,
        });
        let engine = self.config.engine;
        let import = match engine {
            _ if form != "module" => "",
            Engine::Node => "function importFile(path) { return import(require('node:url').pathToFileURL(path)); }",
            _ => "function importFile(path) { return import(path); }",
        };
        let is_common_js = engine == Engine::Node || (engine == Engine::Tierup && form == "common-js");
        let path = files.join(DRIVER_NAME).with_extension(if is_common_js { "cjs" } else { "js" });
        let host = engine.host().unwrap_or_default();
        std::fs::write(&path, format!("(function () {{\nvar plan = {plan};\n{import}\n{host}{DRIVER}}})();\n"))?;
        // Keeps a package.json further up from making the driver a module.
        std::fs::write(files.join("package.json"), "{}")?;
        Ok(path)
    }
}
