//! The figures at the end of a run.

use std::fmt;

use crate::workers::Verdict;

const GROUPS: [&str; 4] = ["standard, outside Temporal", "Temporal", "proposals and tail calls", "all"];

/// How many passed and how many ran, for each group.
#[derive(Default)]
pub struct Summary([(u32, u32); 4]);

impl Summary {
    pub fn count(&mut self, test: &str, verdict: &Verdict) {
        let group = if verdict.is_counted_apart { 2 } else { usize::from(test.contains("Temporal")) };
        for index in [group, 3] {
            self.0[index].0 += u32::from(verdict.failure.is_none());
            self.0[index].1 += 1;
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, (passed, ran)) in GROUPS.iter().zip(self.0).filter(|(_, (_, ran))| *ran > 0) {
            writeln!(f, "{name:28}{passed:6} of {ran:5}  {:6.2}%", 100.0 * f64::from(passed) / f64::from(ran))?;
        }
        Ok(())
    }
}
