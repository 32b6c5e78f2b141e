//! Runs a range of one subject's seeds over several workers, and reports on them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use libtest_mimic::Failed;

use super::worker::{Request, Worker};
use super::{Case, Outcome, Subject};

const SEEDS_VARIABLE: &str = "TIERUP_SEEDS";
const JOBS_VARIABLE: &str = "TIERUP_JOBS";
/// How many seeds a worker is given at a time.
const BATCH: u64 = 50;
/// One fault often fails many seeds, so a run ends after this many.
const MAX_FAILURES: usize = 4;
const SHRINKING_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Tally {
    passed: usize,
    left_out: usize,
    facts: BTreeMap<String, usize>,
    failed_seeds: Vec<u64>,
}

fn parse_seeds(text: &str) -> Result<Range<u64>, Failed> {
    let (start, end) = text.split_once("..").ok_or(format!("{SEEDS_VARIABLE} must be a range, such as 0..1000"))?;
    Ok(start.parse()?..end.parse()?)
}

pub fn run(subject: &'static Subject) -> Result<(), Failed> {
    let chosen = std::env::var(SEEDS_VARIABLE).ok().map(|text| parse_seeds(&text)).transpose()?;
    let seeds = chosen.clone().unwrap_or(subject.usual_seeds.clone());
    let jobs = match std::env::var(JOBS_VARIABLE) {
        Ok(text) => text.parse()?,
        Err(_) => thread::available_parallelism()?,
    };
    let batches = Mutex::new(seeds.clone().step_by(BATCH as usize).map(|start| start..seeds.end.min(start + BATCH)));
    let (tally, start) = (Mutex::new(Tally::default()), Instant::now());
    let work = || {
        let mut worker = Worker::start(subject);
        while let Some(batch) = { batches.lock().unwrap().next() } {
            run_batch(subject, &mut worker, batch, &tally);
        }
    };
    thread::scope(|scope| (0..jobs.get()).for_each(|_| drop(scope.spawn(work))));

    let Tally { passed, left_out, facts, failed_seeds } = tally.into_inner()?;
    if chosen.is_some() {
        let (name, failed, seconds) = (subject.name, failed_seeds.len(), start.elapsed().as_secs_f64());
        eprintln!("\n{name} {seeds:?}: {passed} passed, {left_out} left out, {failed} failed, in {seconds:.1} s");
        for (fact, count) in facts {
            eprintln!("{count:>10} {:>6.1}%  {fact}", 100.0 * count as f64 / passed as f64);
        }
    }
    match failed_seeds[..] {
        [] if left_out > passed => Err("most cases met a limit, and were left out".into()),
        [] => Ok(()),
        _ => Err(format!("these seeds fail: {failed_seeds:?}").into()),
    }
}

fn run_batch(subject: &Subject, worker: &mut Worker, seeds: Range<u64>, tally: &Mutex<Tally>) {
    let mut is_asked = false;
    for seed in seeds.clone().take_while(|_| tally.lock().unwrap().failed_seeds.len() < MAX_FAILURES) {
        if !std::mem::replace(&mut is_asked, true) {
            worker.ask(&Request::Seeds(seed..seeds.end));
        }
        let (outcome, mut tally) = (worker.answer(), tally.lock().unwrap());
        match outcome {
            Outcome::Passed(facts) => {
                tally.passed += 1;
                facts.into_iter().for_each(|fact| *tally.facts.entry(fact).or_default() += 1);
            }
            Outcome::LeftOut => tally.left_out += 1,
            Outcome::Failed(problem) => {
                tally.failed_seeds.push(seed);
                drop(tally);
                report(subject, worker, seed, problem);
                is_asked = false;
            }
        }
    }
}

fn report(subject: &Subject, worker: &mut Worker, seed: u64, mut problem: String) {
    eprintln!("\n{} seed {seed} fails; shrinking it", subject.name);
    let start = Instant::now();
    let Case { mode, input } = (subject.shrink)(seed, &mut |case| {
        if start.elapsed() > SHRINKING_TIME {
            return false;
        }
        worker.ask(&Request::Case(case.clone()));
        let Outcome::Failed(smaller) = worker.answer() else { return false };
        problem = smaller;
        true
    });
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{seed}.{}", subject.name, subject.extension));
    std::fs::write(&path, input).expect("Cargo's folder for tests is writable");
    eprintln!("{} with {mode}: {problem}", path.display());
}
