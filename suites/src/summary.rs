//! Results arranged as a grid of benchmarks and configurations, with the figures that tables, plots and the gate share.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use anyhow::bail;
use rayon::prelude::*;
use serde::Serialize;

use crate::config::Config;
use crate::results::{BenchmarkId, Check, Results, Run, Stats, Status, total};
use crate::session::{Machine, Session};
use crate::stats::{Estimate, Ratio, Warmup};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    Steady,
    First,
    Launch,
    Compile,
    Memory,
    Counts,
}

impl Metric {
    pub const MEASURED: [Self; 5] = [Self::Steady, Self::First, Self::Launch, Self::Compile, Self::Memory];

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Memory => text::bytes(value),
            Self::Counts => text::count(value as usize, "deopt"),
            _ if value < 0.002 => "0".to_owned(),
            _ => text::duration(value),
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Metric {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        match Self::MEASURED.into_iter().chain([Self::Counts]).find(|metric| metric.to_string() == name) {
            Some(metric) => Ok(metric),
            None => bail!("expected steady, first, launch, compile, memory or counts"),
        }
    }
}

/// The processes of one benchmark under one configuration.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub timed: Vec<(Run, Warmup)>,
    pub counted: Option<Run>,
    /// One failed process fails the cell: it then has no figures.
    pub failure: Option<Run>,
}

impl Cell {
    pub fn add(&mut self, run: Run) {
        if run.status != Status::Ok {
            self.failure.get_or_insert(run);
        } else if run.deterministic || run.iterations_ns.is_empty() {
            self.counted = Some(run);
        } else {
            let mut warmup = Warmup::of(&run.iterations_ns);
            warmup.steady_from = warmup.steady_from.or(run.precompiled.then_some(0));
            self.timed.push((run, warmup));
        }
    }

    pub fn any_run(&self) -> Option<&Run> {
        self.failure.as_ref().or(self.timed.first().map(|timed| &timed.0)).or(self.counted.as_ref())
    }

    /// Whether at least half of the processes settled.
    pub fn is_steady(&self) -> bool {
        let steady = self.timed.iter().filter(|(_, warmup)| warmup.steady_from.is_some()).count();
        steady > 0 && 2 * steady >= self.timed.len()
    }

    pub fn is_unchecked(&self) -> bool {
        self.timed.first().is_some_and(|(run, _)| run.check == Some(Check::Unchecked))
    }

    pub fn default_metric(&self) -> Metric {
        if self.is_steady() { Metric::Steady } else { Metric::Launch }
    }

    fn values(&self, metric: Metric) -> impl Iterator<Item = (&Run, f64)> {
        self.timed.iter().filter(|_| self.failure.is_none()).filter_map(move |(run, warmup)| {
            let value = match metric {
                Metric::Steady => warmup.settled_ns,
                Metric::First => run.iterations_ns[0],
                Metric::Launch => run.launch_ns.map_or(run.iterations_ns[0], |ns| ns as f64),
                Metric::Compile if !run.stats.compile_ns.is_empty() => {
                    total(run.stats.compile_ns.values().copied()) as f64
                }
                Metric::Memory => run.peak_bytes? as f64,
                Metric::Compile | Metric::Counts => return None,
            };
            Some((run, value))
        })
    }

    pub fn estimate(&self, metric: Metric) -> Option<Estimate> {
        Estimate::of(self.values(metric).map(|(_, value)| value))
    }

    /// The exact counts, or failing that those of the timed process with the most deopts.
    pub fn counts(&self) -> Option<&Stats> {
        let timed = || self.timed.iter().map(|timed| &timed.0).max_by_key(|run| run.stats.total_deopts());
        self.counted.as_ref().or_else(timed).map(|run| &run.stats).filter(|stats| stats.deopts.is_some())
    }

    /// The process whose time is in the middle.
    pub fn typical(&self) -> Option<&(Run, Warmup)> {
        let mut timed: Vec<_> = self.timed.iter().collect();
        timed.sort_by(|a, b| a.1.settled_ns.total_cmp(&b.1.settled_ns));
        timed.get(timed.len() / 2).copied()
    }

    /// This cell's figure over another's, in the given metric, or else steady where both have a steady state and launch
    /// otherwise.
    pub fn over(&self, other: &Self, metric: Option<Metric>) -> Option<(Metric, Estimate)> {
        let metric = metric.unwrap_or(if other.is_steady() { self.default_metric() } else { Metric::Launch });
        let apart = self.estimate(metric)?.over(other.estimate(metric)?);
        let rounds: HashMap<_, f64> =
            other.values(metric).filter_map(|(run, value)| Some(((&run.session, run.round?), value))).collect();
        let pairs =
            self.values(metric).filter_map(|(run, value)| Some((value, *rounds.get(&(&run.session, run.round?))?)));
        Some((metric, apart.or_paired(&pairs.collect::<Vec<_>>())))
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: BenchmarkId,
    /// One for each of the summary's configurations; none where it was not run.
    pub cells: Vec<Option<Cell>>,
    pub machine: Option<Machine>,
}

impl Row {
    /// How many times as fast configuration `of` is as configuration `over`.
    pub fn speedup(&self, of: usize, over: usize) -> Option<(Metric, Estimate)> {
        self.speedup_in(of, over, None)
    }

    pub fn speedup_in(&self, of: usize, over: usize, metric: Option<Metric>) -> Option<(Metric, Estimate)> {
        self.cells[over].as_ref()?.over(self.cells[of].as_ref()?, metric)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Run> {
        self.cells.iter().flatten().filter_map(|cell| cell.failure.as_ref())
    }
}

/// A geometric mean of speedups, and the number of benchmarks in it.
#[derive(Clone, Copy, Debug)]
pub struct Mean {
    pub ratio: Ratio,
    pub benchmarks: usize,
}

#[derive(Clone, Debug)]
pub struct Summary {
    /// Speedups are over the first.
    pub configs: Vec<Config>,
    /// Sorted by id.
    pub rows: Vec<Row>,
}

impl Summary {
    /// Of a benchmark that was measured at several commits or on several machines, only the latest is taken, since
    /// the others are not samples of the same thing.
    pub fn of(results: &Results) -> Self {
        let sessions: HashMap<&str, &Session> =
            results.sessions.iter().map(|session| (&*session.id, session)).collect();
        let session = |run: &Run| sessions.get(&*run.session).copied();
        let origin = |run: &Run| session(run).map(|session| (&session.commit, &session.machine));
        let mut benchmarks: BTreeMap<BenchmarkId, Vec<&Run>> = BTreeMap::new();
        for run in &results.runs {
            benchmarks.entry(run.id()).or_default().push(run);
        }
        for runs in benchmarks.values_mut() {
            runs.sort_by_key(|run| session(run).map(|session| &session.started));
            let latest = runs.last().and_then(|run| origin(run));
            let hashes: HashMap<&str, &str> = runs.iter().map(|run| (&*run.config, &*run.source_hash)).collect();
            runs.retain(|run| origin(run) == latest && hashes[&*run.config] == run.source_hash);
        }
        let configs = configs_of(results, benchmarks.values().flatten().copied());
        let row = |(id, runs): (BenchmarkId, Vec<&Run>)| {
            let mut cells: Vec<Option<Cell>> = vec![None; configs.len()];
            for &run in &runs {
                if let Some(column) = configs.iter().position(|config| config.name == run.config) {
                    cells[column].get_or_insert_default().add(run.clone());
                }
            }
            Row { id, cells, machine: session(runs[0]).map(|session| session.machine.clone()) }
        };
        let rows = benchmarks.into_par_iter().map(row).collect();
        Self { configs, rows }
    }

    pub fn row(&self, id: &BenchmarkId) -> Option<&Row> {
        self.rows.binary_search_by(|row| row.id.cmp(id)).ok().map(|at| &self.rows[at])
    }

    pub fn column(&self, config: &str) -> Option<usize> {
        self.configs.iter().position(|known| known.name == config)
    }

    /// The rows of each suite and language, with a title.
    pub fn groups(&self) -> impl Iterator<Item = (String, &[Row])> {
        let groups = self.rows.chunk_by(|a, b| (&a.id.suite, a.id.language) == (&b.id.suite, b.id.language));
        groups.map(|rows| (format!("{} {}", rows[0].id.suite, rows[0].id.language), rows))
    }

    pub fn failures(&self) -> impl Iterator<Item = &Run> {
        self.rows.iter().flat_map(Row::failures)
    }
}

pub fn mean_speedup(rows: &[Row], of: usize, over: usize) -> Option<Mean> {
    mean_speedup_in(rows, of, over, None)
}

pub fn mean_speedup_in(rows: &[Row], of: usize, over: usize, metric: Option<Metric>) -> Option<Mean> {
    let speedups: Vec<Estimate> = rows.iter().filter_map(|row| Some(row.speedup_in(of, over, metric)?.1)).collect();
    Some(Mean { ratio: Estimate::geometric_mean(&speedups)?.ratio(), benchmarks: speedups.len() })
}

/// In the order they were asked for. A file that does not say gets the built-in order, then that of its runs.
fn configs_of<'a>(results: &Results, runs: impl Iterator<Item = &'a Run>) -> Vec<Config> {
    let mut names: Vec<&str> = Vec::new();
    for run in runs {
        if !names.contains(&&*run.config) {
            names.push(&run.config);
        }
    }
    let declared = results.sessions.iter().flat_map(|session| session.configs.iter().cloned());
    let bare = names.iter().map(|&name| Config { name: name.to_owned(), ..Config::default() });
    let mut configs: Vec<Config> = Vec::new();
    for config in declared.chain(Config::built_in()).chain(bare) {
        if names.contains(&&*config.name) && configs.iter().all(|known| known.name != config.name) {
            configs.push(config);
        }
    }
    configs
}
