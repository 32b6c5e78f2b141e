//! One benchmark's share of a run: which of its configurations need another process, and how long each may take.

use std::path::PathBuf;
use std::time::Duration;

use super::Options;
use crate::benchmark::Benchmark;
use crate::config::{Config, Project};
use crate::gate::Verdict;
use crate::launch::Pair;
use crate::protocol::Sampling;
use crate::results::Run;
use crate::stats::{Warmup, median};
use crate::summary::Cell;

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

/// One benchmark under every configuration that can run it.
pub struct Trial {
    pub entries: Vec<(Pair, Cell)>,
    pub spent: Duration,
    pub last_round: Duration,
    /// The first result, and the configuration that gave it.
    pub expected: Option<(Option<String>, String)>,
}

impl Trial {
    pub fn new<'a>(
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

    pub fn sampling(&self, benchmark: &Benchmark, options: &Options) -> Sampling {
        let ms = |duration: Duration| duration.as_secs_f64() * 1e3;
        let (budget, configs) = (ms(options.budget), self.entries.len());
        // However many configurations share the budget, a compiler needs some time to finish.
        let share = (budget / PLANNED_ROUNDS / configs as f64).max((budget / 20.0).clamp(20.0, 150.0)).min(3000.0);
        let least = ms(benchmark.effort.least_time);
        let slice_ms = (WARM_UPS_PER_PROCESS * self.warm_up_ms()).clamp(share / 3.0, share).max(least);
        Sampling {
            fixed: None,
            slice_ms,
            limit_ms: 3.0 * share.max(least),
            wanted: 8,
            least: benchmark.effort.least_iterations,
            deadline_ms: 0.6 * ms(options.timeout),
            sample_ms: (share.max(least) / 200.0).max(1.0),
        }
    }

    /// The entries that should get another process: any with too few; else those whose verdict against the first is
    /// open; else those too imprecise to give a verdict against a later run.
    pub fn wanted(&self, options: &Options, comparisons: usize) -> Vec<usize> {
        let cell = |entry: usize| &self.entries[entry].1;
        let alive = || (0..self.entries.len()).filter(|&entry| cell(entry).failure.is_none());
        let short: Vec<usize> = alive().filter(|&entry| cell(entry).timed.len() < LEAST_PROCESSES).collect();
        let Some(first) = alive().next() else { return Vec::new() };
        let exhausted = alive().any(|entry| cell(entry).timed.len() >= MOST_PROCESSES);
        let threshold = options.project.gate.threshold;
        let verdict = |entry: usize| {
            Some(Verdict::of(cell(entry).over(cell(first), None)?.1.ratio_among(comparisons), threshold))
        };
        let fewest = alive().map(|entry| cell(entry).timed.len()).min().unwrap_or(0);
        let mut budget = options.budget;
        if short.is_empty() && self.is_gate() && alive().count() == 2 {
            match verdict(1) {
                Some(Verdict::Slower | Verdict::Faster) if fewest < CONFIRMED_PROCESSES => return alive().collect(),
                Some(Verdict::Inconclusive) => budget = options.open_gate_budget,
                _ => {}
            }
        }
        if !short.is_empty() || exhausted || self.spent + self.last_round / 2 > budget {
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
            estimate.is_some_and(|estimate| estimate.reach(comparisons) > threshold.factor().ln() / 2.0)
        };
        // All of them run, since a configuration that sat out would miss the drift that the others meet.
        if alive().any(|entry| is_rough(&entry)) { alive().collect() } else { Vec::new() }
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
    pub fn progress(&self, budget: Duration) -> f64 {
        let alive = self.entries.iter().filter(|(_, cell)| cell.failure.is_none());
        let Some(rounds) = alive.map(|(_, cell)| cell.timed.len()).min() else { return 1.0 };
        (self.spent.div_duration_f64(budget)).min(rounds as f64 / LEAST_PROCESSES as f64).min(1.0)
    }
}
