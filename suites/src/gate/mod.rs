//! The gate: a verdict for each benchmark. A change counts only when its whole interval is past the threshold, and a
//! comparison with no evidence is an error, never a pass.

mod counts;
mod render;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

pub use render::Format;

use crate::config::{Config, Engine, Percent};
use crate::results::BenchmarkId;
use crate::stats::{Estimate, Ratio};
use crate::summary::{Cell, Metric, Row, Summary};
use crate::text::nearest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Failed,
    Slower,
    Missing,
    Inconclusive,
    Faster,
    Added,
    Same,
}

impl Verdict {
    pub const ALL: [Self; 7] =
        [Self::Failed, Self::Slower, Self::Missing, Self::Inconclusive, Self::Faster, Self::Added, Self::Same];

    /// `ratio` is new time over old.
    pub fn of(ratio: Ratio, threshold: Percent) -> Self {
        let (most, least) = (threshold.factor(), threshold.factor().recip());
        match ratio.interval {
            Some([low, _]) if low > most => Self::Slower,
            Some([_, high]) if high < least => Self::Faster,
            Some([low, high]) if low >= least && high <= most => Self::Same,
            _ => Self::Inconclusive,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Verdict {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|verdict| verdict.to_string() == name);
        known.with_context(|| format!("expected one of {}", Self::ALL.map(|verdict| verdict.to_string()).join(", ")))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub metric: Option<Metric>,
    pub threshold: Percent,
    /// By name, `suite/name` or `suite/name.language`.
    pub max_deopts: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub id: BenchmarkId,
    pub config: String,
    pub verdict: Verdict,
    pub ratio: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub metric: Option<Metric>,
    pub old: Option<f64>,
    pub new: Option<f64>,
    /// Whether the benchmark's own source differs between the sides.
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug)]
pub struct Comparison {
    pub findings: Vec<Finding>,
    pub threshold: Percent,
    pub metric: Option<Metric>,
}

struct Sides<'a> {
    id: &'a BenchmarkId,
    config: &'a Config,
    old: Option<&'a Cell>,
    new: Option<&'a Cell>,
}

/// Compares each configuration with itself in two sets of results, or only those in `only`.
pub fn between(old: &Summary, new: &Summary, only: &[String], rules: &Rules) -> Result<Comparison> {
    let dropped = old.configs.iter().filter(|config| new.column(&config.name).is_none());
    let configs: Vec<&Config> = new.configs.iter().chain(dropped).collect();
    for name in only {
        column_of(configs.iter().copied(), name)?;
    }
    let mut sides = Vec::new();
    for id in old.rows.iter().chain(&new.rows).map(|row| &row.id).collect::<BTreeSet<_>>() {
        let (old_row, new_row) = (old.row(id), new.row(id));
        if let (Some(Row { machine: Some(a), .. }), Some(Row { machine: Some(b), .. })) = (old_row, new_row)
            && a != b
            && rules.metric != Some(Metric::Counts)
        {
            bail!(
                "{id} was timed on different machines:\n  old: {a}\n  new: {b}\nMeasure both sides on one machine, \
                 or compare with --metric counts"
            );
        }
        for &config in configs.iter().filter(|config| only.is_empty() || only.contains(&config.name)) {
            let old = old_row.and_then(|row| row.cells[old.column(&config.name)?].as_ref());
            let new = new_row.and_then(|row| row.cells[new.column(&config.name)?].as_ref());
            sides.push(Sides { id, config, old, new });
        }
    }
    judge_all(sides, rules)
}

/// Compares configuration `new` with configuration `old` in one set of results.
pub fn within(summary: &Summary, old: &str, new: &str, rules: &Rules) -> Result<Comparison> {
    ensure!(old != new, "--config names `{old}` twice; comparing samples with themselves shows nothing");
    let (old, new) = (column_of(summary.configs.iter(), old)?, column_of(summary.configs.iter(), new)?);
    let config = &summary.configs[new];
    let rows = summary.rows.iter();
    judge_all(
        rows.map(|row| Sides { id: &row.id, config, old: row.cells[old].as_ref(), new: row.cells[new].as_ref() })
            .collect(),
        rules,
    )
}

fn column_of<'a>(configs: impl Iterator<Item = &'a Config>, name: &str) -> Result<usize> {
    let names: Vec<&str> = configs.map(|config| &*config.name).collect();
    names.iter().position(|&known| known == name).with_context(|| match nearest(name, names.iter().copied()) {
        Some(nearest) => format!("the results have no configuration `{name}`; did you mean `{nearest}`?"),
        None => "the results hold no runs".to_owned(),
    })
}

fn judge_all(mut sides: Vec<Sides>, rules: &Rules) -> Result<Comparison> {
    sides.retain(|sides| sides.old.is_some() || sides.new.is_some());
    let shared = sides.iter().filter(|sides| sides.old.is_some() && sides.new.is_some()).count();
    ensure!(shared > 0, "the two sides share no benchmark under the same configuration, so nothing can be compared");
    let findings: Vec<Finding> = sides.iter().map(|sides| judge(sides, shared, rules)).collect();
    let evidence = findings.iter().any(|finding| finding.new.is_some() || finding.verdict == Verdict::Failed);
    let metric = rules.metric.unwrap_or(Metric::Steady);
    ensure!(evidence, "no benchmark has a figure for `{metric}` on both sides, so nothing can be compared");
    Ok(Comparison { findings, threshold: rules.threshold, metric: rules.metric })
}

fn judge(sides: &Sides, comparisons: usize, rules: &Rules) -> Finding {
    let hash = |cell: Option<&Cell>| Some(cell?.any_run()?.source_hash.clone());
    let mut finding = Finding {
        id: sides.id.clone(),
        config: sides.config.name.clone(),
        verdict: Verdict::Inconclusive,
        ratio: None,
        interval: None,
        metric: None,
        old: None,
        new: None,
        changed: hash(sides.old).zip(hash(sides.new)).is_some_and(|(old, new)| old != new),
        reason: None,
    };
    match (sides.old, sides.new) {
        (_, None) => finding.verdict = Verdict::Missing,
        (_, Some(Cell { failure: Some(run), .. })) => {
            return Finding { verdict: Verdict::Failed, reason: Some(run.failure()), ..finding };
        }
        (None, _) => finding.verdict = Verdict::Added,
        (Some(Cell { failure: Some(run), .. }), _) => {
            finding.reason = Some(format!("the old side has no figure ({})", run.failure()));
        }
        (Some(old), Some(new)) if rules.metric == Some(Metric::Counts) => counts::compare(old, new, &mut finding),
        (Some(old), Some(new)) => match new.over(old, rules.metric) {
            Some((metric, ratio)) => {
                let ratio = ratio.ratio_among(comparisons);
                let figure = |cell: &Cell| cell.estimate(metric).map(Estimate::value);
                (finding.ratio, finding.interval) = (Some(ratio.value), ratio.interval);
                (finding.metric, finding.old, finding.new) = (Some(metric), figure(old), figure(new));
                finding.verdict = Verdict::of(ratio, rules.threshold);
                if metric == Metric::Steady && !(old.is_steady() && new.is_steady()) {
                    finding.reason = Some("no steady state; the later half of the iterations was used".to_owned());
                }
            }
            None => finding.reason = Some("this metric was not measured on both sides".to_owned()),
        },
    }
    if let Some(new) = sides.new.filter(|_| sides.config.engine == Engine::Tierup)
        && let Some(reason) = rules.budget(sides.id).and_then(|budget| counts::over_budget(new, budget))
    {
        (finding.verdict, finding.reason) = (Verdict::Failed, Some(reason));
    }
    finding
}

impl Rules {
    fn keys(id: &BenchmarkId) -> [String; 3] {
        [id.to_string(), format!("{}/{}", id.suite, id.name), id.name.clone()]
    }

    fn budget(&self, id: &BenchmarkId) -> Option<u64> {
        Self::keys(id).iter().find_map(|key| self.max_deopts.get(key)).copied()
    }

    /// The deopt budgets that name none of the compared benchmarks.
    pub fn unused_budgets(&self, comparison: &Comparison) -> Vec<&str> {
        let used: BTreeSet<String> = comparison.findings.iter().flat_map(|finding| Self::keys(&finding.id)).collect();
        self.max_deopts.keys().filter(|key| !used.contains(*key)).map(String::as_str).collect()
    }
}
