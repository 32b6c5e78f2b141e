//! Change from commit to commit, among the results that come from the same machine as the latest.

use std::collections::HashSet;

use tierup_suites::gate::{self, Finding, Rules, Verdict};
use tierup_suites::results::Results;
use tierup_suites::stats::Estimate;
use tierup_suites::summary::Summary;

pub struct Trend {
    /// Oldest first; empty unless there are at least two.
    pub commits: Vec<(String, Summary)>,
}

impl Trend {
    pub fn of(results: &Results, summary: &Summary) -> Self {
        let mut names: Vec<&str> = Vec::new();
        for session in &results.sessions {
            if !names.contains(&&*session.commit) {
                names.push(&session.commit);
            }
        }
        let at_commit = |name: &&str| {
            let sessions: Vec<_> = results.sessions.iter().filter(|session| session.commit == *name).cloned().collect();
            let ids: HashSet<&str> = sessions.iter().map(|session| &*session.id).collect();
            let runs = results.runs.iter().filter(|run| ids.contains(&*run.session)).cloned().collect();
            let mut earlier = Summary::of(&Results { format: results.format, sessions, runs });
            earlier.rows.retain(|row| summary.row(&row.id).is_some_and(|latest| latest.machine == row.machine));
            (!earlier.rows.is_empty()).then(|| ((*name).to_owned(), earlier))
        };
        let commits: Vec<_> = if names.len() > 1 { names.iter().filter_map(at_commit).collect() } else { Vec::new() };
        Self { commits: if commits.len() > 1 { commits } else { Vec::new() } }
    }

    /// For each commit, the geometric mean of its times over the latest commit's.
    pub fn relative_times(&self, config: &str) -> Vec<(usize, f64)> {
        let Some((_, latest)) = self.commits.last() else { return Vec::new() };
        let mean = |then: &Summary| {
            let (old, new) = (then.column(config)?, latest.column(config)?);
            let ratios = then.rows.iter().filter_map(|row| {
                Some(row.cells[old].as_ref()?.over(latest.row(&row.id)?.cells[new].as_ref()?, None)?.1)
            });
            Some(Estimate::geometric_mean(&ratios.collect::<Vec<_>>())?.value())
        };
        self.commits.iter().enumerate().filter_map(|(index, (_, then))| Some((index, mean(then)?))).collect()
    }

    /// What became slower in the latest commit, and the commit before it.
    pub fn regressions(&self) -> Option<(&str, Vec<Finding>)> {
        let [.., (before, old), (_, new)] = &self.commits[..] else { return None };
        let findings = gate::between(old, new, &[], &Rules::default()).ok()?.findings;
        Some((before, findings.into_iter().filter(|finding| finding.verdict == Verdict::Slower).collect()))
    }
}
