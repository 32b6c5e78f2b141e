//! The top of the page: mean speedups, what got slower, and what failed.

use minijinja::{Value, context};
use tierup_suites::config::{Engine, Tier};
use tierup_suites::gate::{self, Finding, Rules, Verdict};
use tierup_suites::summary::{Mean, Summary, mean_speedup};
use tierup_suites::text;

use crate::trend::Trend;

pub fn describe(summary: &Summary, trend: &Trend) -> Value {
    let figures = |title: &str, mean: Mean| {
        let (speedup, interval) = (text::times(mean.ratio.value), text::interval(&mean.ratio));
        context! { title, speedup, interval, count => text::count(mean.benchmarks, "benchmark") }
    };
    let card = |column: usize| {
        let part = |(title, rows): (String, _)| Some(figures(&title, mean_speedup(rows, column, 0)?));
        let parts: Vec<Value> = summary.groups().filter_map(part).collect();
        Some(context! { column, parts, ..figures("", mean_speedup(&summary.rows, column, 0)?) })
    };
    let failures = summary.rows.iter().enumerate().flat_map(|(index, row)| {
        row.failures()
            .map(move |run| context! { index, id => row.id.to_string(), config => run.config, what => run.failure() })
    });
    context! {
        cards => (1..summary.configs.len()).filter_map(card).collect::<Vec<_>>(),
        failures => failures.collect::<Vec<_>>(),
        regressions => regressions(summary, trend),
    }
}

/// Where one of tierup's configurations is slower than the tier below it, the first configuration, or the commit before.
fn regressions(summary: &Summary, trend: &Trend) -> Vec<Value> {
    let describe = |finding: &Finding, than: &str| {
        let index = summary.rows.iter().position(|row| row.id == finding.id);
        context! { index, than, id => finding.id.to_string(), config => finding.config, ratio => finding.ratio.map(text::times) }
    };
    let mut found = Vec::new();
    if let Some((commit, findings)) = trend.regressions() {
        found.extend(findings.iter().map(|finding| describe(finding, &format!("at commit {commit}"))));
    }
    let ours =
        summary.configs.iter().skip(1).filter(|config| config.engine == Engine::Tierup && config.variation.is_none());
    for config in ours {
        let below = summary.column(&Tier::Baseline.to_string()).filter(|_| config.name == Tier::Optimizing.to_string());
        let other = &summary.configs[below.unwrap_or(0)].name;
        let Ok(comparison) = gate::within(summary, other, &config.name, &Rules::default()) else { continue };
        let slower = comparison.findings.iter().filter(|finding| finding.verdict == Verdict::Slower);
        found.extend(slower.map(|finding| describe(finding, &format!("under {other}"))));
    }
    found
}
