//! `tierup wast`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use tierup::Interrupter;
use tierup_backend::Backend;
use tierup_suites::benchmark::extension;
use tierup_wasm::script;
use walkdir::WalkDir;

use super::options::EngineArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Scripts, or folders to search for .wast files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        ensure!(self.engine.cpu_profile.is_none(), "--cpu-profile needs a program: use it with `tierup run`");
        let backend = Backend::new(self.engine.settings()?);
        let _watchdog = self.engine.timeout.map(|limit| Interrupter::new(backend.clone()).after(limit)).transpose()?;
        let (mut passed, mut failed, mut out) = (0, 0, std::io::stdout());
        for path in self.scripts()? {
            let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let failures = match script::run(&backend, &path, &text) {
                Ok(report) => {
                    passed += report.passed;
                    let located =
                        |failure: &script::Failure| format!("{}:{}: {}", path.display(), failure.line, failure.message);
                    report.failures.iter().map(located).collect()
                }
                Err(error) => vec![error.to_string()],
            };
            failed += failures.len();
            failures.iter().try_for_each(|failure| writeln!(out, "{failure}"))?;
        }
        self.engine.write_reports(backend.events())?;
        writeln!(out, "{passed} passed, {failed} failed")?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn scripts(&self) -> Result<Vec<PathBuf>> {
        let mut scripts = Vec::new();
        for path in &self.paths {
            let before = scripts.len();
            for entry in WalkDir::new(path).sort_by_file_name() {
                let entry = entry?;
                let is_wanted = entry.depth() == 0 || extension(entry.path()) == "wast";
                if is_wanted && !entry.path().is_dir() {
                    scripts.push(entry.into_path());
                }
            }
            ensure!(scripts.len() > before, "there are no .wast files in {}", path.display());
        }
        Ok(scripts)
    }
}
