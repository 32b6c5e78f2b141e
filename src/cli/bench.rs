//! `tierup bench`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use tierup::Settings;
use tierup_suites::catalog::{self, Shard};
use tierup_suites::config::{self, Config, Project, Sweep};
use tierup_suites::harness;

/// What a shell reports for a program ended by Ctrl-C.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub struct Args {
    /// Suites (core, octane, libraries, wasm-apps), files or folders
    #[arg(value_name = "SUITE|FILE|DIR", default_value = "core")]
    targets: Vec<String>,
    /// Tiers, peers (node, jsc, quickjs, wasmtime, wasmi) or names from tierup.toml; speedups are over the first
    /// [default: interpreter,baseline,optimizing]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    config: Vec<String>,
    /// Keep the benchmarks whose name, or suite/name.language, matches
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
    /// Measure only the Ith of N parts; `tierup report` merges them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Print the benchmarks and run nothing
    #[arg(long)]
    list: bool,
    /// Time for each benchmark, over all configurations; each still gets three processes [default: 5s, and 20s
    /// while a gate's verdict is open]
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    budget: Option<Duration>,
    /// End a process that runs longer than this
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Where results.json, index.html and the plots go
    #[arg(long, value_name = "DIR", default_value = "tierup-report")]
    out: PathBuf,
    /// Add a configuration for each value of a setting
    #[arg(long, value_name = "KEY=A,B,C")]
    sweep: Vec<Sweep>,
    /// Add a configuration without each optimizer pass
    #[arg(long)]
    ablate: bool,
    /// Time nothing; only count compiles and deopts, for `tierup compare --metric counts`
    #[arg(long)]
    counts_only: bool,
    /// Let WASI programs see a folder
    #[arg(long)]
    dir: Vec<PathBuf>,
    /// Name these results in a trend [default: the current git commit]
    #[arg(long, value_name = "LABEL")]
    commit: Option<String>,
    /// Read this file instead of the nearest tierup.toml
    #[arg(long, value_name = "FILE")]
    toml: Option<PathBuf>,
    #[command(flatten)]
    table: super::report::Table,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let project = Project::find(self.toml.as_deref())?;
        let passes = if self.ablate { Settings::optimizer_passes() } else { Vec::new() };
        let configs = config::choose(&self.config, &self.sweep, &passes, &project)?;
        configs.iter().try_for_each(check_settings)?;
        for dir in &self.dir {
            ensure!(dir.is_dir(), "--dir: {} is not a folder", dir.display());
        }

        let scratch = tempfile::Builder::new().prefix("tierup-").tempdir().context("cannot make a temporary folder")?;
        let scratch = &scratch.path().canonicalize()?;
        let mut benchmarks = catalog::find(&self.targets, &project, scratch)?;
        if let Some(filter) = &self.filter {
            benchmarks.retain(|benchmark| catalog::matches(filter, &benchmark.id));
            ensure!(!benchmarks.is_empty(), "no benchmark matches `{filter}`; --list without --filter shows them all");
        }
        if let Some(shard) = self.shard {
            shard.keep(&mut benchmarks);
        }
        if self.list {
            let line = |benchmark: &tierup_suites::benchmark::Benchmark| format!("{}\n", benchmark.id);
            return super::print(benchmarks.iter().map(line).collect::<String>().as_bytes());
        }

        let Self { budget, timeout, counts_only, dir: dirs, commit, out, table, .. } = self;
        let [budget, open_gate_budget] = [5, 20].map(|seconds| budget.unwrap_or(Duration::from_secs(seconds)));
        let options = harness::Options {
            budget,
            open_gate_budget,
            timeout,
            counts_only,
            dirs,
            commit,
            project: &project,
            scratch,
            out: &out,
        };
        let results = harness::measure(&benchmarks, configs, &options)?;
        if !results.sessions[0].complete {
            eprintln!("Stopped after {}.", tierup_suites::text::count(results.runs.len(), "process"));
            if !results.runs.is_empty() {
                super::report::publish(&results, &out, table)?;
            }
            return Ok(ExitCode::from(INTERRUPTED));
        }
        let summary = super::report::publish(&results, &out, table)?;
        Ok(ExitCode::from(u8::from(summary.failures().next().is_some())))
    }
}

/// Another build may have settings that this one lacks, so it checks its own when it runs.
fn check_settings(config: &Config) -> Result<()> {
    let mut settings = config.set.iter().filter(|_| config.binary.is_none());
    settings
        .try_for_each(|(key, value)| Settings::default().set(key, value))
        .with_context(|| format!("configuration `{}`", config.name))
}
