//! What the harness and a measured process say to each other. Two builds of tierup meet here, so fields are only added.
//!
//! The process gets a [`Plan`] and answers with [`Record`]s: lines of JSON on standard error that start with
//! [`PREFIX`]. Standard output is left to the benchmark.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::results::{Event, Stats};

pub const PREFIX: &str = "\u{1e}tierup ";
/// The stem of the driver's file, by which its own deopts are left out.
pub const DRIVER_NAME: &str = "tierup-driver";

/// The argument of `tierup worker`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Each as `KEY=VALUE`.
    pub settings: Vec<String>,
    pub job: Job,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    /// The JavaScript driver, which holds its own plan.
    Driver(PathBuf),
    /// Call a module's `run` as `sampling` says, or with none run it as a WASI command, as `repeat` says.
    Wasm {
        module: PathBuf,
        dirs: Vec<PathBuf>,
        sampling: Option<Sampling>,
        #[serde(default)]
        repeat: Sampling,
    },
}

/// When a process stops iterating. `drivers/measure.js` applies the same rule.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampling {
    /// Exactly this many iterations, whatever the clock says.
    pub fixed: Option<usize>,
    /// The time to spend after the first iteration.
    pub slice_ms: f64,
    /// How far that stretches while samples are few or still getting faster.
    pub limit_ms: f64,
    /// Samples worth stretching for.
    pub wanted: usize,
    /// Samples to take even past the limit.
    pub least: usize,
    /// Stop in time to end before this.
    pub deadline_ms: f64,
    /// Iterations are batched until a sample takes this long, far above the clock's step.
    pub sample_ms: f64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "kebab-case")]
pub enum Record {
    /// The engine is up, and the benchmark is about to be loaded.
    Start,
    /// The benchmark has something to call, so `Done` must follow. Without this, the whole program is one iteration.
    Iterating,
    /// The first iteration has its result.
    First,
    Done {
        result: Option<String>,
        began_ms: f64,
        iterations_ns: Vec<f64>,
        batches: Vec<u32>,
    },
    /// The measured part of a WASI command that is run only once.
    Span {
        began_ms: f64,
        ns: f64,
    },
    Error {
        message: String,
    },
    /// The program has ended. Only tierup sends this and `Engine`.
    End,
    /// Event times are on the clock of `began_ms`.
    Engine {
        stats: Stats,
        events: Vec<Event>,
        peak_bytes: Option<u64>,
    },
}

impl Record {
    pub fn send(&self) {
        let line = format!("{PREFIX}{}\n", serde_json::to_string(self).unwrap_or_default());
        // If the harness has gone, there is nobody to tell.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

impl Sampling {
    /// Times iterations and sends the records. `origin` is when the engine's clock started.
    ///
    /// `iterate` runs so many, and gives the last one's result and the time that counts.
    pub fn measure<T, E>(
        &self,
        origin: Instant,
        mut iterate: impl FnMut(u32) -> Result<(T, Duration), E>,
        describe: impl FnOnce(T) -> Option<String>,
    ) -> Result<(), E> {
        let ms_since = |start: Instant| start.elapsed().as_secs_f64() * 1e3;
        Record::Iterating.send();
        let (began_ms, start) = (ms_since(origin), Instant::now());
        let (first, time) = iterate(1)?;
        let (mut last, mut best) = (ms_since(start), time.as_secs_f64() * 1e3);
        Record::First.send();

        let (mut iterations_ns, mut batches, mut batch) = (vec![best * 1e6], vec![1], 1u32);
        let (mut spent, mut improved_at) = (0.0, 0.0);
        loop {
            let taken = iterations_ns.len();
            let stretch = spent < self.slice_ms || taken < self.wanted || spent < 2.0 * improved_at;
            let more = match self.fixed {
                Some(count) => taken < count,
                None if ms_since(origin) + 2.0 * last > self.deadline_ms => false,
                None => taken < self.least || (spent < self.limit_ms && stretch),
            };
            if !more {
                break;
            }
            if last < self.sample_ms && self.fixed.is_none() {
                batch = batch.saturating_mul(2);
            }
            let start = Instant::now();
            let each = iterate(batch)?.1.as_secs_f64() * 1e3 / f64::from(batch);
            last = ms_since(start);
            spent += last;

            if each < best * 0.95 {
                (best, improved_at) = (each, spent);
            }
            iterations_ns.push(each * 1e6);
            batches.push(batch);
        }
        Record::Done { result: describe(first), began_ms, iterations_ns, batches }.send();
        Ok(())
    }
}

/// Ends this process when the harness does, even if the harness is killed outright.
pub fn end_with_harness() {
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
}
