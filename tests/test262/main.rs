//! Runs test262, and compares what fails with `expected-failures.txt`.
//!
//! ```text
//! TIERUP_TEST262=path/to/test262 cargo test --release --test test262 -- [OPTIONS] [PATH]...
//! ```
//!
//! With no folder it does nothing, so that a plain `cargo test` needs no download.

mod agents;
mod case;
mod host_object;
mod metadata;
mod summary;
mod workers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use tierup::Settings;

const FOLDER_VARIABLE: &str = "TIERUP_TEST262";
const EXPECTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/test262/expected-failures.txt");

#[derive(Parser)]
struct Args {
    /// Files or folders below test/, such as built-ins/Array; the default is all but intl402 and staging
    paths: Vec<String>,
    /// The checkout of test262, if TIERUP_TEST262 does not name it
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Leave out the tests whose path contains this
    #[arg(long, value_name = "TEXT")]
    exclude: Vec<String>,
    /// Run a fixed one in N of the tests
    #[arg(long, value_name = "N", default_value = "1")]
    sample: std::num::NonZeroU32,
    /// Run only the tests that the list expects to fail
    #[arg(long)]
    failing: bool,
    /// Run each test once, not in both sloppy and strict mode
    #[arg(long)]
    once: bool,
    /// An engine setting, such as eager=true, tier=baseline or gc.stress=50
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',')]
    set: Vec<String>,
    /// The number of worker processes; the default is one for each core
    #[arg(short, long)]
    jobs: Option<std::num::NonZeroUsize>,
    /// The time allowed for one test
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Print the cause of expected failures too
    #[arg(short, long)]
    verbose: bool,
    /// Bring the list up to date for the tests that were run
    #[arg(long)]
    update: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> Result<ExitCode> {
    let from_environment = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from);
    if from_environment.is_none() && !std::env::args().any(|argument| argument.starts_with("--dir")) {
        eprintln!("test262 was not run: set {FOLDER_VARIABLE} to a checkout of it");
        return Ok(ExitCode::SUCCESS);
    }
    let args = Args::parse();
    let root = args.dir.clone().or(from_environment).context("no folder is named")?;
    let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let mut settings = Settings { gc_max_bytes: 1 << 30, ..Settings::default() };
    args.set.iter().try_for_each(|assignment| settings.apply(assignment))?;
    if args.worker {
        workers::serve(case::Runner::new(root, settings, args.once)?)?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut expected: BTreeSet<String> = std::fs::read_to_string(EXPECTED)?.lines().map(String::from).collect();
    let mut tests = find(&root.join("test"), &args)?;
    tests.retain(|test| !args.failing || expected.contains(test));
    ensure!(!tests.is_empty(), "no test matches");
    let jobs = args.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let (mut summary, mut differences) = (summary::Summary::default(), 0);
    workers::run_all(&tests, jobs, args.timeout, |test, verdict| {
        summary.count(test, &verdict);
        let is_different = match &verdict.failure {
            Some(_) => expected.insert(test.to_owned()),
            None => expected.remove(test),
        };
        differences += usize::from(is_different);
        match &verdict.failure {
            Some(cause) if is_different || args.verbose => println!("FAIL {test}: {cause}"),
            None if is_different => println!("PASS {test}, which is listed as failing"),
            _ => {}
        }
    })?;
    println!("\n{summary}{differences} results differ from expected-failures.txt");
    if args.update {
        std::fs::write(EXPECTED, expected.into_iter().map(|test| test + "\n").collect::<String>())?;
    }
    Ok(if differences == 0 || args.update { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The selected tests, by their paths below `folder`.
fn find(folder: &Path, args: &Args) -> Result<Vec<String>> {
    let all = ["annexB", "built-ins", "harness", "language"].map(String::from);
    let mut tests = Vec::new();
    for start in if args.paths.is_empty() { &all[..] } else { &args.paths } {
        for entry in walkdir::WalkDir::new(folder.join(start)).sort_by_file_name() {
            let test = entry?.path().strip_prefix(folder)?.to_string_lossy().into_owned();
            // By name, so that a sample stays the same when other tests come and go.
            let hash = test.bytes().fold(0_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
            let is_wanted = (hash >> 8) % args.sample == 0 && !args.exclude.iter().any(|text| test.contains(text));
            if is_wanted && test.ends_with(".js") && !test.contains("_FIXTURE") {
                tests.push(test);
            }
        }
    }
    Ok(tests)
}
