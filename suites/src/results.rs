//! The format of `results.json`. Fields may be added, each with a default, so that old files keep opening.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize, Serializer};

use crate::session::Session;

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    #[serde(default)]
    pub sessions: Vec<Session>,
    pub runs: Vec<Run>,
}

impl Results {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let name = path.display();
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        let unusable = || format!("{name} is not a results file of `tierup bench`");
        let Header { format } = serde_json::from_slice(&bytes).with_context(unusable)?;
        ensure!(format <= FORMAT, "{name} has format {format}, and this tierup reads up to {FORMAT}; use a newer one");
        let results: Self = serde_json::from_slice(&bytes).with_context(unusable)?;
        if let Some(run) = results.runs.iter().find(|run| run.iterations_ns.iter().any(|&ns| ns < 0.0)) {
            anyhow::bail!("{name}: {} has a negative time under {}", run.id(), run.config);
        }
        Ok(results)
    }

    /// Joins files. A process that is in several of them counts once, since repeats would narrow its intervals.
    pub fn merge(files: impl IntoIterator<Item = Self>) -> Self {
        let mut merged = Self { format: FORMAT, sessions: Vec::new(), runs: Vec::new() };
        let (mut known, hasher) = (HashSet::new(), RandomState::new());
        for file in files {
            let identify = |run: Run| (hasher.hash_one(serde_json::to_vec(&run).ok()), run);
            let is_new = |(identity, run): &(u64, Run)| run.session.is_empty() || !known.contains(identity);
            let (identities, runs): (Vec<u64>, Vec<Run>) = file.runs.into_iter().map(identify).filter(is_new).unzip();
            known.extend(identities);
            merged.runs.extend(runs);
            merged.sessions.extend(file.sessions);
        }
        merged.sessions.sort_by(|a, b| (&a.started, &a.id).cmp(&(&b.started, &b.id)));
        merged.sessions.dedup_by(|a, b| a.id == b.id);
        merged
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Js,
    Wasm,
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Js => "js",
            Self::Wasm => "wasm",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct BenchmarkId {
    pub suite: String,
    pub language: Language,
    #[serde(rename = "benchmark")]
    pub name: String,
}

impl fmt::Display for BenchmarkId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}.{}", self.suite, self.name, self.language)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Wrong,
    Error,
    Timeout,
    Crash,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What shows that a run did the right work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Value,
    Output,
    /// The benchmark throws when its own check fails.
    Own,
    Unchecked,
}

/// One process.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    #[serde(default)]
    pub suite: String,
    pub benchmark: String,
    #[serde(default)]
    pub language: Language,
    #[serde(default)]
    pub source_hash: String,
    pub config: String,
    pub status: Status,
    /// The time of one iteration, for each sample.
    #[serde(default, serialize_with = "short_times")]
    pub iterations_ns: Vec<f64>,
    /// The iterations in each sample; empty when all have one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub batches: Vec<u32>,
    #[serde(default)]
    pub stats: Stats,
    /// The untimed process that the counts come from.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deterministic: bool,
    /// The engine had compiled everything before the timed span, so one iteration is its steady state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub precompiled: bool,
    #[serde(default)]
    pub session: String,
    /// Processes of one benchmark with the same session and round ran one after the other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch_ns: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<Check>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// Its first line is the summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
}

impl Run {
    pub fn id(&self) -> BenchmarkId {
        BenchmarkId { suite: self.suite.clone(), language: self.language, name: self.benchmark.clone() }
    }

    /// The status and the first line of the error.
    pub fn failure(&self) -> String {
        match self.error.as_deref().and_then(|error| error.lines().next()) {
            Some(line) => format!("{}: {}", self.status, crate::text::one_line(line, 240)),
            None => self.status.to_string(),
        }
    }

    /// When each sample ended, from the start of the first.
    pub fn sample_ends_ns(&self) -> impl Iterator<Item = f64> {
        self.iterations_ns.iter().enumerate().scan(0.0, |clock, (index, ns)| {
            *clock += ns * f64::from(self.batches.get(index).copied().unwrap_or(1));
            Some(*clock)
        })
    }
}

/// Whole nanoseconds, except where rounding would move a figure by more than half a percent.
fn short_times<S: Serializer>(times: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(times.iter().map(|&ns| match ns {
        100.0.. => serde_json::Value::from(ns.round() as u64),
        _ => serde_json::Value::from((ns * 1000.0).round() / 1000.0),
    }))
}

/// The parts of the engine's `--stats` that are read here. The rest is carried along.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    /// Absent when the engine does not report deopts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deopts: Option<Vec<Deopt>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub compiles: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub compile_ns: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gc: BTreeMap<String, u64>,
    /// The sampled time of the program's thread: by tier, and in the `compiler`, the `collector` and `other` work.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub time_ns: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub rest: serde_json::Map<String, serde_json::Value>,
}

impl Stats {
    pub fn total_deopts(&self) -> Option<u64> {
        self.deopts.as_ref().map(|deopts| total(deopts.iter().map(|deopt| deopt.count)))
    }

    pub fn total_compiles(&self) -> u64 {
        total(self.compiles.values().copied())
    }
}

/// A sum of counts from a file, which may hold anything.
pub fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deopt {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub reason: String,
    pub count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Excerpt>,
}

impl Deopt {
    pub fn place(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A source line, split at the column of a deopt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub from: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    /// A function was compiled by this tier.
    Baseline,
    Optimizing,
    Deopt,
    MinorGc,
    MajorGc,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub kind: EventKind,
    /// When it ended, from the start of the first iteration. Loading comes before zero.
    pub at_ns: i64,
    #[serde(default)]
    pub duration_ns: u64,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub what: String,
}

/// Keeps an even spread of each kind of event, which bounds the size of a run. Its stats count them all.
pub fn thin(events: impl Iterator<Item = Event>) -> Vec<Event> {
    const MOST_OF_A_KIND: usize = 40;
    let mut kinds: BTreeMap<_, Vec<Event>> = BTreeMap::new();
    for event in events {
        kinds.entry(event.kind).or_default().push(event);
    }
    let spread = |events: Vec<Event>| {
        let step = events.len().div_ceil(MOST_OF_A_KIND);
        events.into_iter().step_by(step)
    };
    let mut kept: Vec<Event> = kinds.into_values().flat_map(spread).collect();
    kept.sort_by_key(|event| event.at_ns);
    kept
}
