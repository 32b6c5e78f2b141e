//! Differential testing: seeded programs that warm a function up and then change what it assumed, run in every mode.
//! The interpreter is the reference, and a program that differs from it is shrunk and shown.
//!
//! A few seeds run by default. `TIERUP_SEEDS=1000..2000` runs others, and reports how many reached the optimizer.

mod grammar;
mod program;

use std::ops::Range;
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use libtest_mimic::{Failed, Trial};
use tierup::Stats;

use program::Program;

const SEEDS_VARIABLE: &str = "TIERUP_SEEDS";
const USUAL_SEEDS: Range<u64> = 0..12;
const PRELUDE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/differential/prelude.js");

/// A program that passes these limits in the interpreter says nothing about the compilers, and is left out.
const REFERENCE: &str = "--tier interpreter --deterministic --timeout 5s --max-heap 64MiB";
const EARLY_TIER_UP: &str = "--deterministic --set js.baseline-threshold=4 --set js.optimize-threshold=12";
const MODES: [[&str; 2]; 5] = [
    ["--tier baseline", EARLY_TIER_UP],
    ["--tier optimizing", EARLY_TIER_UP],
    ["--tier baseline", "--deterministic --eager"],
    ["--tier optimizing", "--deterministic --eager"],
    ["--set gc.stress=499 --set gc.verify=true --set backend.verify=true", EARLY_TIER_UP],
];

pub fn trial() -> Trial {
    Trial::test("differential::every_mode_agrees_with_the_interpreter", || check_all(seeds()?))
}

fn seeds() -> Result<Range<u64>, Failed> {
    let Ok(text) = std::env::var(SEEDS_VARIABLE) else { return Ok(USUAL_SEEDS) };
    let (start, end) = text.split_once("..").ok_or(format!("{SEEDS_VARIABLE} must be a range, such as 0..1000"))?;
    Ok(start.parse()?..end.parse()?)
}

struct Run {
    printed: String,
    stats: Stats,
}

/// Runs a program to its end, or says what went wrong.
fn run(source: &str, flags: &str) -> Result<Run, String> {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    std::fs::write(folder.path().join("program.js"), source).expect("the folder is writable");
    let output = Command::new(env!("CARGO_BIN_EXE_tierup"))
        .current_dir(folder.path())
        .args(["run", PRELUDE, "program.js", "--stats", "stats.json"])
        .args(flags.split(' '))
        .output()
        .expect("tierup starts");
    if !output.status.success() {
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    let stats = std::fs::read(folder.path().join("stats.json")).expect("the statistics were written");
    let stats: Stats = serde_json::from_slice(&stats).expect("the statistics are JSON");
    match stats.failed_compiles.first() {
        Some(failure) => Err(format!("a compile failed: {failure:?}")),
        None => Ok(Run { printed: String::from_utf8_lossy(&output.stdout).into(), stats }),
    }
}

fn compare(source: &str, reference: &Run, flags: &str) -> Result<Run, String> {
    let run = run(source, &format!("{flags} --timeout 60s"))?;
    let mut pairs = reference.printed.lines().zip(run.printed.lines());
    match pairs.find(|(expected, printed)| expected != printed) {
        Some((expected, printed)) => Err(format!("expected: {expected}\n printed: {printed}")),
        None if run.printed.len() != reference.printed.len() => Err("the number of lines differs".into()),
        None => Ok(run),
    }
}

#[derive(Default)]
struct Tally {
    compared: usize,
    optimized: usize,
    deoptimized: usize,
    failed_seeds: Vec<u64>,
}

/// The statistics of each mode, which are none if the program was left out, or else a report of the difference.
fn check(seed: u64) -> Result<Vec<Stats>, String> {
    let mut program = Program::generate(seed);
    let source = program.to_string();
    let reference = match run(&source, REFERENCE) {
        Ok(reference) => reference,
        Err(problem) if problem.contains("limit") => return Ok(Vec::new()),
        Err(problem) => {
            let first_line = |problem: &str| problem.lines().next().map(String::from);
            program.shrink(|source| run(source, REFERENCE).is_err_and(|now| first_line(&now) == first_line(&problem)));
            return Err(format!("in the interpreter: {problem}\n{program}"));
        }
    };
    let mut all = Vec::new();
    for flags in MODES.map(|mode| mode.join(" ")) {
        match compare(&source, &reference, &flags) {
            Ok(run) => all.push(run.stats),
            Err(original) => {
                let problem_with = |source: &str| compare(source, &run(source, REFERENCE).ok()?, &flags).err();
                program.shrink(|source| problem_with(source).is_some());
                let problem = problem_with(&program.to_string()).unwrap_or(original);
                return Err(format!("with {flags}: {problem}\n{program}"));
            }
        }
    }
    Ok(all)
}

fn check_all(seeds: Range<u64>) -> Result<(), Failed> {
    let (count, seeds, tally) = (seeds.clone().count(), Mutex::new(seeds), Mutex::new(Tally::default()));
    let work = || {
        while let Some(seed) = { seeds.lock().unwrap().next() } {
            let outcome = check(seed);
            let tally = &mut *tally.lock().unwrap();
            match outcome {
                Ok(modes) => {
                    tally.compared += usize::from(!modes.is_empty());
                    tally.optimized += usize::from(modes.iter().any(|stats| stats.functions.optimizing > 0));
                    tally.deoptimized += usize::from(modes.iter().any(|stats| !stats.deopts.is_empty()));
                }
                Err(report) => {
                    eprintln!("\nSeed {seed}, run after {PRELUDE}, fails {report}");
                    tally.failed_seeds.push(seed);
                }
            }
        }
    };
    let threads = thread::available_parallelism()?.get();
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let Tally { compared, optimized, deoptimized, failed_seeds } = tally.into_inner()?;
    if std::env::var_os(SEEDS_VARIABLE).is_some() {
        eprintln!("{compared} of {count} programs agree; {optimized} were optimized and {deoptimized} deoptimized");
    }
    match failed_seeds[..] {
        [] if 2 * compared < count => Err("most programs passed a limit, and were left out".into()),
        [] => Ok(()),
        _ => Err(format!("these seeds fail: {failed_seeds:?}").into()),
    }
}
