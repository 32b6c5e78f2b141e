//! Counters over the event stream, in the format of `--stats`. Fields may be added; old files must keep opening.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Tier;
use crate::events::{CollectionKind, Event, FunctionLabel, Language};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    pub format: u32,
    /// The functions that ran in each tier, JavaScript and WebAssembly together.
    pub functions: PerTier,
    pub osr_entries: u64,
    /// By site and reason, in order of first occurrence.
    pub deopts: Vec<DeoptCount>,
    pub gc: GcStats,
    pub compiles: PerTier,
    pub compile_ns: PerTier,
    pub code_bytes: PerTier,
    pub invalidations: u64,
    pub failed_compiles: Vec<FailedCompile>,
    pub cache: CacheStats,
}

impl Default for Stats {
    fn default() -> Self {
        Self {
            format: 1,
            functions: PerTier::default(),
            osr_entries: 0,
            deopts: Vec::new(),
            gc: GcStats::default(),
            compiles: PerTier::default(),
            compile_ns: PerTier::default(),
            code_bytes: PerTier::default(),
            invalidations: 0,
            failed_compiles: Vec::new(),
            cache: CacheStats::default(),
        }
    }
}

impl Stats {
    pub fn total_deopts(&self) -> u64 {
        self.deopts.iter().map(|deopt| deopt.count).sum()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PerTier {
    pub interpreter: u64,
    pub baseline: u64,
    pub optimizing: u64,
}

impl Index<Tier> for PerTier {
    type Output = u64;

    fn index(&self, tier: Tier) -> &u64 {
        [&self.interpreter, &self.baseline, &self.optimizing][tier as usize]
    }
}

impl IndexMut<Tier> for PerTier {
    fn index_mut(&mut self, tier: Tier) -> &mut u64 {
        match tier {
            Tier::Interpreter => &mut self.interpreter,
            Tier::Baseline => &mut self.baseline,
            Tier::Optimizing => &mut self.optimizing,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeoptCount {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub reason: String,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GcStats {
    pub minor: u64,
    pub major: u64,
    pub longest_pause_ns: u64,
    pub longest_minor_pause_ns: u64,
    pub total_pause_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedCompile {
    pub function: String,
    pub tier: Tier,
    pub cause: String,
}

/// How many files and modules were looked for in the code cache, and found or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CacheStats {
    pub hits: u64,
    pub misses: u64,
}

/// Folds events into [`Stats`] as they come.
#[derive(Default)]
pub(crate) struct Tally {
    stats: Stats,
    deopt_rows: HashMap<(FunctionLabel, &'static str), usize>,
}

impl Tally {
    pub(crate) fn stats(&self) -> &Stats {
        &self.stats
    }

    pub(crate) fn count_cache_read(&mut self, is_hit: bool) {
        *(if is_hit { &mut self.stats.cache.hits } else { &mut self.stats.cache.misses }) += 1;
    }

    pub(crate) fn count_function(&mut self, tier: Tier) {
        self.stats.functions[tier] += 1;
    }

    pub(crate) fn count(&mut self, event: &Event) {
        let stats = &mut self.stats;
        match event {
            Event::FirstRan { function, .. } if function.language == Language::Regexp => {}
            Event::FirstRan { tier, .. } => self.count_function(*tier),
            Event::Compiled { tier, duration, code_bytes, .. } => {
                stats.compiles[*tier] += 1;
                stats.compile_ns[*tier] += nanoseconds(*duration);
                stats.code_bytes[*tier] += *code_bytes as u64;
            }
            Event::CompileFailed { function, tier, duration, cause } => {
                stats.compile_ns[*tier] += nanoseconds(*duration);
                let function = function.name.to_string();
                stats.failed_compiles.push(FailedCompile { function, tier: *tier, cause: cause.clone() });
            }
            Event::OsrEntry { .. } => stats.osr_entries += 1,
            Event::Deopt { site, reason } => {
                let row = *self.deopt_rows.entry((site.clone(), reason)).or_insert_with(|| {
                    stats.deopts.push(DeoptCount {
                        function: site.name.to_string(),
                        file: site.file.to_string(),
                        line: site.line,
                        column: site.column,
                        reason: (*reason).to_owned(),
                        count: 0,
                    });
                    stats.deopts.len() - 1
                });
                stats.deopts[row].count += 1;
            }
            Event::Invalidated { .. } => stats.invalidations += 1,
            Event::Collection { kind, pause } => {
                let (gc, pause) = (&mut stats.gc, nanoseconds(*pause));
                if *kind == CollectionKind::Minor {
                    gc.minor += 1;
                    gc.longest_minor_pause_ns = gc.longest_minor_pause_ns.max(pause);
                } else {
                    gc.major += 1;
                }
                gc.longest_pause_ns = gc.longest_pause_ns.max(pause);
                gc.total_pause_ns += pause;
            }
        }
    }
}

fn nanoseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}
