//! Results with known truths in them.

use tierup_suites::results::{Deopt, FORMAT, Results, Run};
use tierup_suites::summary::Summary;

pub struct Noise(fastrand::Rng);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// A factor near 1, whose logarithm is close to normal with this deviation.
    pub fn factor(&mut self, deviation: f64) -> f64 {
        (((0..12).map(|_| self.0.f64()).sum::<f64>() - 6.0) * deviation).exp()
    }

    /// Processes that differ from each other by `spread`, and whose iterations differ far less.
    pub fn runs(&mut self, benchmark: &str, config: &str, ns: f64, spread: f64, processes: usize) -> Vec<Run> {
        let process = |_| {
            let level = ns * self.factor(spread);
            run(benchmark, config, (0..5).map(|_| level * self.factor(0.002)).collect())
        };
        (0..processes).map(process).collect()
    }
}

pub fn run(benchmark: &str, config: &str, iterations_ns: Vec<f64>) -> Run {
    Run { suite: "s".into(), benchmark: benchmark.into(), config: config.into(), iterations_ns, ..Run::default() }
}

/// Three processes with no variance at all.
pub fn exact(benchmark: &str, config: &str, ns: f64) -> Vec<Run> {
    vec![run(benchmark, config, vec![ns; 10]); 3]
}

/// The untimed process, with a deopt for each function, line and count.
pub fn counted(benchmark: &str, config: &str, sites: &[(&str, u32, u64)]) -> Run {
    let deopt = |&(function, line, count): &(&str, u32, u64)| Deopt {
        function: function.into(),
        file: "lib.js".into(),
        reason: "not-int32".into(),
        column: 3,
        line,
        count,
        source: None,
    };
    let mut run = Run { deterministic: true, ..run(benchmark, config, Vec::new()) };
    run.stats.deopts = Some(sites.iter().map(deopt).collect());
    run
}

pub fn results(runs: impl IntoIterator<Item = Vec<Run>>) -> Results {
    Results { format: FORMAT, sessions: Vec::new(), runs: runs.into_iter().flatten().collect() }
}

pub fn summary(runs: impl IntoIterator<Item = Vec<Run>>) -> Summary {
    Summary::of(&results(runs))
}
