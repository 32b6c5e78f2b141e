//! Runs the processes in rounds, and keeps what they measured.
//!
//! One timed process runs at a time. A round gives each configuration of a benchmark one process, in random order, and
//! every benchmark gets a round before any gets its next, so that a slow minute on the machine shows as spread and not
//! as a difference.

mod trial;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use self::trial::Trial;
use crate::benchmark::Benchmark;
use crate::config::{Config, Engine, Project, Tier};
use crate::launch::{Pair, Surroundings};
use crate::protocol::Sampling;
use crate::results::{FORMAT, Results, Run, Status};
use crate::session::{Session, first_line};
use crate::store::Store;
use crate::summary::Cell;
use crate::text::{count, one_line};

pub struct Options<'a> {
    /// For each benchmark, over all configurations.
    pub budget: Duration,
    /// In its place while a gate's verdict is open: a noisy spell on the machine can outlast a short budget.
    pub open_gate_budget: Duration,
    /// For each process.
    pub timeout: Duration,
    /// Run only the untimed processes.
    pub counts_only: bool,
    pub dirs: Vec<PathBuf>,
    pub commit: Option<String>,
    pub project: &'a Project,
    pub scratch: &'a Path,
    pub out: &'a Path,
}

struct Harness<'a> {
    options: &'a Options<'a>,
    around: Surroundings<'a>,
    comparisons: usize,
    results: Results,
    store: Store,
    next_save: Instant,
    bar: ProgressBar,
}

/// Measures, and writes `results.json` as it goes. After Ctrl-C it returns what it has, in a session that is not
/// marked complete.
pub fn measure(benchmarks: &[Benchmark], mut configs: Vec<Config>, options: &Options) -> Result<Results> {
    let programs = configs.iter().map(Config::program).collect::<Result<Vec<_>>>()?;
    for (config, program) in configs.iter_mut().zip(&programs) {
        config.version = version(config.engine, program);
    }
    crate::catalog::install(benchmarks)?;
    let trial = |benchmark| Trial::new(benchmark, configs.iter().zip(&programs), options.project);
    let mut trials: Vec<Trial> = benchmarks.iter().map(trial).filter(|trial| !trial.entries.is_empty()).collect();
    ensure!(
        !trials.is_empty() || benchmarks.is_empty(),
        "none of these configurations can run any of these benchmarks"
    );

    let (session, store) = (Session::begin(configs, options.commit.clone()), Store::open(options.out)?);
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // A second signal ends the harness at once.
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&interrupted))?;
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let (id, Options { scratch, dirs, timeout, .. }) = (session.id.clone(), options);
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {wide_msg}")?.progress_chars("=> ");
    let mut harness = Harness {
        options,
        around: Surroundings { session: &id, scratch, dirs, timeout: *timeout, interrupted: &interrupted },
        comparisons: trials.iter().map(|trial| (trial.entries.len() - 1).max(1)).sum(),
        results: Results { format: FORMAT, sessions: vec![session], runs: Vec::new() },
        store,
        next_save: Instant::now(),
        bar: ProgressBar::new(1000).with_style(style),
    };
    let outcome = if options.counts_only { harness.take_counts(&mut trials) } else { harness.run_all(&mut trials) };
    harness.bar.finish_and_clear();
    outcome?;
    harness.results.sessions[0].complete = !harness.stopped();
    if !harness.stopped() || !harness.results.runs.is_empty() {
        harness.store.save(&harness.results)?;
    }
    Ok(harness.results)
}

fn version(engine: Engine, program: &Path) -> String {
    match engine {
        Engine::Jsc => None,
        // It prints its version only with its help, and then fails.
        Engine::Quickjs => std::process::Command::new(program)
            .arg("-h")
            .output()
            .ok()
            .and_then(|output| String::from_utf8_lossy(&output.stdout).lines().next().map(str::to_owned)),
        _ => first_line(program, &["--version"]),
    }
    .unwrap_or_default()
}

impl Harness<'_> {
    fn stopped(&self) -> bool {
        self.around.interrupted.load(Ordering::Relaxed)
    }

    fn run_all(&mut self, trials: &mut [Trial]) -> Result<()> {
        for round in 0.. {
            let open: Vec<Vec<usize>> =
                trials.iter().map(|trial| trial.wanted(self.options, self.comparisons)).collect();
            let benchmarks = open.iter().filter(|entries| !entries.is_empty()).count();
            if benchmarks == 0 || self.stopped() {
                break;
            }
            if self.bar.is_hidden() && (round + 1usize).is_power_of_two() {
                eprintln!("Round {}: {}", round + 1, count(benchmarks, "benchmark"));
            }
            for (at, mut entries) in open.into_iter().enumerate() {
                // The first round keeps the order given, so that the first configuration sets the expected result.
                if round > 0 {
                    fastrand::shuffle(&mut entries);
                }
                self.run_round(&mut trials[at], &entries, round)?;
                let done: f64 = trials.iter().map(|trial| trial.progress(self.options.budget)).sum();
                self.bar.set_position(self.bar.position().max((1000.0 * done / trials.len() as f64) as u64));
            }
            if round == 0 {
                self.take_counts(trials)?;
            }
        }
        Ok(())
    }

    fn run_round(&mut self, trial: &mut Trial, entries: &[usize], round: usize) -> Result<()> {
        let start = Instant::now();
        for &entry in entries {
            let pair = &trial.entries[entry].0;
            let label = format!("round {}: {} under {}", round + 1, pair.benchmark.id, pair.config.name);
            self.bar.set_message(one_line(&label, 200));
            let sampling = trial.sampling(&pair.benchmark, self.options);
            let Some(run) = (!self.stopped()).then(|| pair.run(sampling, &self.around)).flatten() else { break };
            self.keep(trial, entry, Run { round: Some(round), ..run })?;
        }
        trial.last_round = start.elapsed();
        trial.spent += trial.last_round;
        Ok(())
    }

    /// These processes are not timed, so they may run side by side.
    fn take_counts(&mut self, trials: &mut [Trial]) -> Result<()> {
        self.bar.set_message("counting compiles and deopts");
        let count = |(pair, cell): &(Pair, Cell)| {
            let Config { engine, tier, .. } = pair.config;
            // An interpreter compiles nothing, however long it runs.
            let iterations = if tier == Tier::Interpreter { 1 } else { pair.benchmark.effort.counted_iterations };
            let wanted = cell.failure.is_none() && engine.gives_counts(tier, &pair.benchmark.form) && !self.stopped();
            wanted.then(|| pair.run(Sampling { fixed: Some(iterations), ..Sampling::default() }, &self.around))?
        };
        let runs: Vec<Vec<Option<Run>>> =
            trials.par_iter().map(|trial| trial.entries.par_iter().map(count).collect()).collect();
        for (trial, runs) in trials.iter_mut().zip(runs) {
            for (entry, run) in runs.into_iter().enumerate().filter_map(|(entry, run)| Some((entry, run?))) {
                if run.status == Status::Timeout && !self.options.counts_only {
                    // The benchmark works; it is only too slow to repeat that often.
                    self.warn(&format!("{} under {}: counting its deopts timed out", run.id(), run.config));
                } else {
                    self.keep(trial, entry, run)?;
                }
            }
        }
        Ok(())
    }

    fn keep(&mut self, trial: &mut Trial, entry: usize, mut run: Run) -> Result<()> {
        if run.status == Status::Ok {
            let (expected, from) = trial.expected.get_or_insert_with(|| (run.result.clone(), run.config.clone()));
            if *expected != run.result {
                let [got, expected] = [&run.result, &*expected].map(|result| result.as_deref().unwrap_or("nothing"));
                let source = if *from == run.config { "its first process" } else { from };
                run.error = Some(format!("gave {got}, but {source} gave {expected}"));
                run.status = Status::Wrong;
            }
        }
        if run.status != Status::Ok {
            if let Some(error) = run.error.as_mut().filter(|_| run.deterministic && !self.options.counts_only) {
                error.insert_str(0, "under --deterministic: ");
            }
            self.warn(&format!("{} under {}: {}", run.id(), run.config, run.failure()));
        }
        trial.entries[entry].1.add(run.clone());
        self.results.runs.push(run);
        // Saving takes at most a twentieth of the time, however large the file grows.
        let now = Instant::now();
        if now >= self.next_save {
            self.store.save(&self.results)?;
            self.next_save = now + 20 * now.elapsed();
        }
        Ok(())
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| eprintln!("{}", one_line(message, 400)));
    }
}
