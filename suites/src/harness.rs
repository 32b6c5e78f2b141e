//! Decides which process to run next, and keeps what they measured.
//!
//! One timed process runs at a time. A round gives each configuration of a benchmark one process, in random order, and
//! every benchmark gets a round before any gets its next, so that a slow minute on the machine shows as spread and not
//! as a difference.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::benchmark::Benchmark;
use crate::config::{Config, Engine, Project, Tier};
use crate::gate::Verdict;
use crate::launch::{Pair, Surroundings};
use crate::protocol::Sampling;
use crate::results::{FORMAT, Results, Run, Status};
use crate::session::{Session, first_line};
use crate::stats::{Warmup, median};
use crate::store::Store;
use crate::summary::Cell;
use crate::text::{count, one_line};

const LEAST_PROCESSES: usize = 3;
/// A compiler's choices can give processes two speeds, and a few may all land on one by chance. So sampling does not
/// stop early with fewer processes than the first, and a gate's alarm is not left with fewer than the second.
const SETTLED_PROCESSES: usize = 6;
const CONFIRMED_PROCESSES: usize = 10;
/// A process runs this many times as long as the earlier ones took to warm up, within a third of its share and all of it.
const WARM_UPS_PER_PROCESS: f64 = 5.0;
/// The rounds that a budget is cut into. Many short processes say more than a few long ones.
const PLANNED_ROUNDS: f64 = 12.0;
const MOST_PROCESSES: usize = 200;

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

/// One benchmark under every configuration that can run it.
struct Trial {
    entries: Vec<(Pair, Cell)>,
    spent: Duration,
    last_round: Duration,
    /// The first result, and the configuration that gave it.
    expected: Option<(Option<String>, String)>,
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
            let open: Vec<Vec<usize>> = trials.iter().map(|trial| self.wanted(trial)).collect();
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
            let sampling = self.sampling(&pair.benchmark, trial);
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

    fn sampling(&self, benchmark: &Benchmark, trial: &Trial) -> Sampling {
        let ms = |duration: Duration| duration.as_secs_f64() * 1e3;
        let (budget, configs) = (ms(self.options.budget), trial.entries.len());
        // However many configurations share the budget, a compiler needs some time to finish.
        let share = (budget / PLANNED_ROUNDS / configs as f64).max((budget / 20.0).clamp(20.0, 150.0)).min(3000.0);
        let least = ms(benchmark.effort.least_time);
        let slice_ms = (WARM_UPS_PER_PROCESS * trial.warm_up_ms()).clamp(share / 3.0, share).max(least);
        Sampling {
            fixed: None,
            slice_ms,
            limit_ms: 3.0 * share.max(least),
            wanted: 8,
            least: benchmark.effort.least_iterations,
            deadline_ms: 0.6 * ms(self.options.timeout),
            sample_ms: (share.max(least) / 200.0).max(1.0),
        }
    }

    /// The entries that should get another process: any with too few; else those whose verdict against the first is
    /// open; else those too imprecise to give a verdict against a later run.
    fn wanted(&self, trial: &Trial) -> Vec<usize> {
        let cell = |entry: usize| &trial.entries[entry].1;
        let alive = || (0..trial.entries.len()).filter(|&entry| cell(entry).failure.is_none());
        let short: Vec<usize> = alive().filter(|&entry| cell(entry).timed.len() < LEAST_PROCESSES).collect();
        let Some(first) = alive().next() else { return Vec::new() };
        let exhausted = alive().any(|entry| cell(entry).timed.len() >= MOST_PROCESSES);
        let threshold = self.options.project.gate.threshold;
        let verdict = |entry: usize| {
            Some(Verdict::of(cell(entry).over(cell(first), None)?.1.ratio_among(self.comparisons), threshold))
        };
        let fewest = alive().map(|entry| cell(entry).timed.len()).min().unwrap_or(0);
        let mut budget = self.options.budget;
        if short.is_empty() && trial.is_gate() && alive().count() == 2 {
            match verdict(1) {
                Some(Verdict::Slower | Verdict::Faster) if fewest < CONFIRMED_PROCESSES => return alive().collect(),
                Some(Verdict::Inconclusive) => budget = self.options.open_gate_budget,
                _ => {}
            }
        }
        if !short.is_empty() || exhausted || trial.spent + trial.last_round / 2 > budget {
            return short;
        }
        if fewest < SETTLED_PROCESSES {
            return alive().collect();
        }
        let is_open = |&entry: &usize| verdict(entry) == Some(Verdict::Inconclusive);
        let open: Vec<usize> = alive().skip(1).filter(is_open).collect();
        if !open.is_empty() {
            return [first].into_iter().chain(open).collect();
        }
        let is_rough = |&entry: &usize| {
            let estimate = cell(entry).estimate(cell(entry).default_metric());
            estimate.is_some_and(|estimate| estimate.reach(self.comparisons) > threshold.factor().ln() / 2.0)
        };
        // All of them run, since a configuration that sat out would miss the drift that the others meet.
        if alive().any(|entry| is_rough(&entry)) { alive().collect() } else { Vec::new() }
    }
}

impl Trial {
    fn new<'a>(
        benchmark: &Benchmark,
        configs: impl Iterator<Item = (&'a Config, &'a PathBuf)>,
        project: &Project,
    ) -> Self {
        let entry = |(config, program): (&Config, &PathBuf)| {
            let benchmark =
                config.root.as_ref().map_or_else(|| benchmark.clone(), |root| benchmark.moved(&project.folder, root));
            let runs = config.engine.can_run(config.tier, &benchmark.form)
                && (config.root.is_none() || benchmark.files.iter().all(|file| file.exists()));
            let source_hash = runs.then(|| benchmark.source_hash())?;
            Some((Pair { benchmark, config: config.clone(), program: program.clone(), source_hash }, Cell::default()))
        };
        Self {
            entries: configs.filter_map(entry).collect(),
            spent: Duration::ZERO,
            last_round: Duration::ZERO,
            expected: None,
        }
    }

    /// Whether it compares like with like: two builds, checkouts or settings of one engine at one tier.
    fn is_gate(&self) -> bool {
        let kind = |pair: &Pair| (pair.config.engine, pair.config.tier);
        matches!(&self.entries[..], [(old, _), (new, _)] if kind(old) == kind(new))
    }

    /// How long a process takes to settle under the slowest configuration; infinite unless most of its processes did.
    fn warm_up_ms(&self) -> f64 {
        let of_process = |(run, warmup): &(Run, Warmup)| {
            warmup.steady_from.and_then(|from| run.sample_ends_ns().nth(from)).map_or(f64::INFINITY, |ns| ns / 1e6)
        };
        let of = |(_, cell): &(Pair, Cell)| {
            if cell.timed.is_empty() {
                f64::INFINITY
            } else {
                median(&cell.timed.iter().map(of_process).collect::<Vec<_>>())
            }
        };
        self.entries.iter().map(of).fold(0.0, f64::max)
    }

    /// From 0 to 1, supposing that it uses its whole budget.
    fn progress(&self, budget: Duration) -> f64 {
        let alive = self.entries.iter().filter(|(_, cell)| cell.failure.is_none());
        let Some(rounds) = alive.map(|(_, cell)| cell.timed.len()).min() else { return 1.0 };
        (self.spent.div_duration_f64(budget)).min(rounds as f64 / LEAST_PROCESSES as f64).min(1.0)
    }
}
