//! `tierup report`

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use tierup_suites::results::Results;
use tierup_suites::store::Store;
use tierup_suites::summary::{Metric, Summary};

#[derive(clap::Args)]
pub struct Args {
    /// Results of `tierup bench`: shards of one run, or runs at several commits
    #[arg(required = true, value_name = "RESULTS.json")]
    files: Vec<PathBuf>,
    /// Where the merged results.json, index.html and the plots go
    #[arg(long, value_name = "DIR", default_value = "tierup-report")]
    out: PathBuf,
    #[command(flatten)]
    table: Table,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Table {
    /// What the printed table shows: steady, first, launch, compile or memory [default: steady, or else launch]
    #[arg(long, value_parser = measured)]
    metric: Option<Metric>,
}

fn measured(name: &str) -> Result<Metric> {
    let metric = Metric::MEASURED.into_iter().find(|metric| metric.to_string() == name);
    metric.ok_or_else(|| anyhow::anyhow!("expected steady, first, launch, compile or memory"))
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let results = Results::merge(self.files.iter().map(|file| Results::read(file)).collect::<Result<Vec<_>>>()?);
        Store::open(&self.out)?.save(&results)?;
        publish(&results, &self.out, self.table)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Draws the report, then prints the table and the page's path.
pub fn publish(results: &Results, out: &Path, table: Table) -> Result<Summary> {
    let summary = Summary::of(results);
    let page = tierup_reports::write(results, &summary, out)?;
    show(&format!(
        "{}\nReport: {}\n",
        tierup_suites::table::render(&summary, table.metric),
        std::path::absolute(page)?.display()
    ))?;
    Ok(summary)
}

/// Prints a verdict. A reader that stops early, as `head` does, must not change the exit status that goes with it.
pub fn show(text: &str) -> std::io::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
