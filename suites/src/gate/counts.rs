//! Verdicts from deopt counts, which are exact and so need no statistics.

use std::collections::BTreeMap;

use super::{Finding, Verdict};
use crate::results::{Deopt, Stats};
use crate::summary::{Cell, Metric};
use crate::text::count;

const SITES_NAMED: usize = 3;

/// Deopts are matched by function and reason, since an edit above them moves their lines.
fn tally(stats: &Stats) -> BTreeMap<(&str, &str), u64> {
    let mut tally = BTreeMap::new();
    for deopt in stats.deopts.iter().flatten() {
        let total: &mut u64 = tally.entry((&*deopt.function, &*deopt.reason)).or_default();
        *total = total.saturating_add(deopt.count);
    }
    tally
}

pub fn compare(old: &Cell, new: &Cell, finding: &mut Finding) {
    let (Some(old), Some(new)) = (old.counts(), new.counts()) else {
        finding.reason = Some("deopts were not counted on both sides".to_owned());
        return;
    };
    let (before, after) = (tally(old), tally(new));
    let grew = |deopt: &&Deopt| {
        let key = (&*deopt.function, &*deopt.reason);
        after[&key] > before.get(&key).copied().unwrap_or(0)
    };
    let fresh: Vec<&Deopt> = new.deopts.iter().flatten().filter(grew).collect();
    let [was, is] = [old, new].map(|stats| stats.total_deopts().unwrap_or(0) as f64);
    (finding.metric, finding.old, finding.new) = (Some(Metric::Counts), Some(was), Some(is));
    finding.ratio = if was == is { Some(1.0) } else { (was > 0.0).then(|| is / was) };
    finding.interval = finding.ratio.map(|ratio| [ratio; 2]);
    finding.verdict = if is < was { Verdict::Faster } else { Verdict::Same };
    if !fresh.is_empty() {
        (finding.verdict, finding.reason) = (Verdict::Slower, Some(format!("new deopt: {}", sites(fresh))));
    } else if old.total_compiles() != new.total_compiles() {
        finding.reason = Some(format!("compiles went from {} to {}", old.total_compiles(), new.total_compiles()));
    }
}

pub fn over_budget(cell: &Cell, budget: u64) -> Option<String> {
    let Some(stats) = cell.counts() else {
        return Some(format!("max-deopts is {budget}, but deopts were not counted"));
    };
    let total = stats.total_deopts().filter(|&total| total > budget)?;
    let sites = sites(stats.deopts.iter().flatten().collect());
    Some(format!("{} where max-deopts is {budget}: {sites}", count(total as usize, "deopt")))
}

fn sites(mut deopts: Vec<&Deopt>) -> String {
    deopts.sort_by_key(|deopt| std::cmp::Reverse(deopt.count));
    let describe =
        |deopt: &&Deopt| format!("{} in {} ({}) ×{}", deopt.place(), deopt.function, deopt.reason, deopt.count);
    let mut named: Vec<String> = deopts.iter().take(SITES_NAMED).map(describe).collect();
    if deopts.len() > SITES_NAMED {
        named.push(format!("{} more", deopts.len() - SITES_NAMED));
    }
    named.join("; ")
}
