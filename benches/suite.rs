//! `cargo bench`: the core suite under the three tiers, through the `tierup` command.
//!
//! Cargo gives every bench target the same arguments, so this one accepts criterion's. It also runs targets in the
//! order of their names, and this one must be last, so that the table and the page's path end the output.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clap::Parser;
use tierup_suites::results::Results;
use tierup_suites::store::{RESULTS, write_whole};

const TIERUP: &str = env!("CARGO_BIN_EXE_tierup");

/// Criterion's options that mean nothing here.
const IGNORED_FLAGS: [&str; 8] =
    ["verbose", "quiet", "noplot", "discard-baseline", "nocapture", "show-output", "include-ignored", "version"];
const IGNORED_VALUES: [&str; 9] = [
    "color",
    "format",
    "sample-size",
    "warm-up-time",
    "nresamples",
    "confidence-level",
    "significance-level",
    "plotting-backend",
    "output-format",
];

#[derive(Parser)]
#[command(args = ignored(), args_override_self = true)]
struct Args {
    /// Keep the benchmarks whose name, or core/name.language, matches
    filter: Option<String>,
    /// Match the filter as a whole name
    #[arg(long)]
    exact: bool,
    /// Keep the results under a name
    #[arg(long, short)]
    save_baseline: Option<String>,
    /// Fail if a benchmark is slower than in the results of this name
    #[arg(long, short)]
    baseline: Option<String>,
    /// The same, if there are such results
    #[arg(long)]
    baseline_lenient: Option<String>,
    /// Judge the results of this name, and measure nothing
    #[arg(long, requires = "baseline")]
    load_baseline: Option<String>,
    /// Seconds for each benchmark, over the three tiers
    #[arg(long, alias = "profile-time", default_value_t = 3.5)]
    measurement_time: f64,
    /// Take only the least number of processes
    #[arg(long)]
    quick: bool,
    /// The smallest change that matters, as a fraction
    #[arg(long)]
    noise_threshold: Option<f64>,
    /// Print the benchmarks
    #[arg(long)]
    list: bool,
    /// Only check that the benchmarks run
    #[arg(long)]
    test: bool,
    /// Absent under `cargo test`
    #[arg(long, hide = true)]
    bench: bool,
    #[arg(long, hide = true)]
    ignored: bool,
}

fn ignored() -> impl Iterator<Item = clap::Arg> {
    let option = |name: &'static str| {
        let short = name.chars().next().filter(|_| matches!(name, "color" | "verbose" | "noplot"));
        clap::Arg::new(name).long(name).short(short).hide(true)
    };
    let flags = IGNORED_FLAGS.map(|name| option(name).action(clap::ArgAction::SetTrue));
    flags.into_iter().chain(IGNORED_VALUES.map(option))
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let filter = args.filter.as_deref().unwrap_or_default();
    let filter = if args.exact { format!("^{}$", regex::escape(filter)) } else { filter.to_owned() };
    let bench = || {
        let mut command = Command::new(TIERUP);
        command.args(["bench", "core", &format!("--filter={filter}")]);
        command
    };
    // A filter may well be meant for the other target.
    let names = String::from_utf8(bench().arg("--list").output()?.stdout)?;
    if args.ignored || names.is_empty() {
        return Ok(ExitCode::SUCCESS);
    } else if args.list {
        names.lines().for_each(|name| println!("{name}: benchmark"));
        return Ok(ExitCode::SUCCESS);
    } else if args.test || !args.bench {
        return exit_code(
            bench().args(["--counts-only", "--config=interpreter", "--out"]).arg(tempfile::tempdir()?.path()),
        );
    }

    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap_or(Path::new("target"));
    let saved = |name: &String| target.join("tierup-baselines").join(format!("{name}.json"));
    let lenient = args.baseline_lenient.as_ref().map(saved).filter(|path| path.exists());
    let baseline = args.baseline.as_ref().map(saved).or(lenient);
    if let Some(path) = &baseline {
        ensure!(path.exists(), "there is no baseline at {}; make it with --save-baseline", path.display());
    }
    let (report, mut code) = (target.join("tierup-report"), ExitCode::SUCCESS);
    let results = args.load_baseline.as_ref().map_or_else(|| report.join(RESULTS), saved);
    if args.load_baseline.is_none() {
        let budget = if args.quick { 1000.0 } else { args.measurement_time * 1e3 };
        code = exit_code(bench().arg(format!("--budget={budget:.0}ms")).arg("--out").arg(&report))?;
    }
    if code != ExitCode::SUCCESS {
        return Ok(code);
    }
    if let Some(name) = &args.save_baseline {
        save(&results, saved(name))?;
    }
    let Some(baseline) = baseline else { return Ok(code) };
    println!();
    let mut compare = Command::new(TIERUP);
    // What a filter left out is missing on purpose.
    compare.arg("compare").args([baseline, results]).args(args.filter.map(|_| "--fail-on=slower,failed"));
    exit_code(compare.args(args.noise_threshold.map(|fraction| format!("--threshold={}", fraction * 100.0))))
}

fn exit_code(command: &mut Command) -> Result<ExitCode> {
    Ok(ExitCode::from(command.status()?.code().unwrap_or(1) as u8))
}

/// As with criterion, benchmarks that did not run this time keep their saved results.
fn save(results: &Path, baseline: PathBuf) -> Result<()> {
    let new = Results::read(results)?;
    let mut kept = baseline.exists().then(|| Results::read(&baseline)).transpose()?;
    if let Some(kept) = &mut kept {
        kept.runs.retain(|old| new.runs.iter().all(|run| run.id() != old.id()));
    }
    std::fs::create_dir_all(baseline.parent().unwrap_or(&baseline))?;
    write_whole(&baseline, &serde_json::to_vec(&Results::merge(kept.into_iter().chain([new])))?)
}
