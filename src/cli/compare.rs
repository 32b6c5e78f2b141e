//! `tierup compare`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use tierup_suites::config::{Percent, Project};
use tierup_suites::gate::{self, Format, Rules, Verdict};
use tierup_suites::results::Results;
use tierup_suites::summary::{Metric, Summary};

#[derive(clap::Args)]
pub struct Args {
    /// The results to compare against
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The results to judge; leave it out to compare two configurations of the first file
    #[arg(value_name = "NEW.json")]
    new: Option<PathBuf>,
    /// With one file, compare B against A; with two, compare only these
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    config: Vec<String>,
    /// steady, first, launch, compile, memory or counts [default: steady, or launch where there is no steady state]
    #[arg(long)]
    metric: Option<Metric>,
    /// The smallest change that matters [default: that of tierup.toml, or 5]
    #[arg(long, value_name = "PERCENT", allow_negative_numbers = true)]
    threshold: Option<Percent>,
    /// The verdicts that exit 1; inconclusive may be added
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "slower,failed,missing")]
    fail_on: Vec<Verdict>,
    /// text, markdown or json
    #[arg(long, default_value = "text")]
    format: Format,
    /// Read this file instead of the nearest tierup.toml
    #[arg(long, value_name = "FILE")]
    toml: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let table = Project::find(self.toml.as_deref())?.gate;
        let threshold = self.threshold.unwrap_or(table.threshold);
        let rules = Rules { metric: self.metric, threshold, max_deopts: table.max_deopts };
        let old = Summary::of(&Results::read(&self.old)?);
        let comparison = match (&self.new, &self.config[..]) {
            (Some(new), only) => gate::between(&old, &Summary::of(&Results::read(new)?), only, &rules)?,
            (None, [a, b]) => gate::within(&old, a, b, &rules)?,
            (None, _) => bail!("name a second results file, or two configurations with --config A,B"),
        };
        for name in rules.unused_budgets(&comparison) {
            eprintln!("warning: max-deopts names `{name}`, which is not in these results");
        }
        super::report::show(&comparison.render(self.format))?;
        let failed = comparison.findings.iter().any(|finding| self.fail_on.contains(&finding.verdict));
        Ok(ExitCode::from(u8::from(failed)))
    }
}
