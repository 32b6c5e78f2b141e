//! Intervals on ratios: Yuen's version of Welch's t, on the logarithms of one value per process.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{log, mean};

/// The chance that any interval in one comparison of a suite misses its true value.
const RISK: f64 = 0.05;
/// The shares of processes dropped at the low and the high end, so that those that met a burst of load do not decide.
/// Load only adds to a time, but it can move the ratio of a pair either way.
const TRIM_TIMES: [f64; 2] = [0.1, 0.3];
const TRIM_PAIRS: [f64; 2] = [0.15, 0.15];
/// With fewer values, dropping any would cost more freedom than it saves variance.
const FEWEST_TRIMMED: usize = 7;
const FEWEST_PAIRS: usize = 3;

/// A quantity on the log scale, with its uncertainty.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    log: f64,
    /// Of `log`; infinite when it rests on one process.
    variance: f64,
    /// The sum of variance² / degrees of freedom over its parts, for Satterthwaite's formula.
    spread: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ratio {
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// The trimmed geometric mean.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        Self::of_logs(values.map(log).collect(), TRIM_TIMES)
    }

    fn of_logs(mut logs: Vec<f64>, trim: [f64; 2]) -> Option<Self> {
        logs.sort_by(f64::total_cmp);
        let [below, above] =
            trim.map(|share| if logs.len() < FEWEST_TRIMMED { 0 } else { (logs.len() as f64 * share) as usize });
        let kept = &logs[below..logs.len() - above];
        let (&low, &high) = (kept.first()?, kept.last()?);
        let winsorized: Vec<f64> = logs.iter().map(|value| value.clamp(low, high)).collect();
        let centre = mean(&winsorized);
        let squares: f64 = winsorized.iter().map(|value| (value - centre).powi(2)).sum();
        let freedom = (kept.len() - 1) as f64;
        let variance = if freedom > 0.0 { squares / (freedom * (freedom + 1.0)) } else { f64::INFINITY };
        Some(Self { log: mean(kept), variance, spread: variance * variance / freedom })
    }

    pub fn value(self) -> f64 {
        self.log.exp()
    }

    pub fn over(self, other: Self) -> Self {
        Self { log: self.log - other.log, variance: self.variance + other.variance, spread: self.spread + other.spread }
    }

    /// The same ratio from pairs of neighbouring processes, if that shows that the machine drifted under both.
    /// Otherwise pairing only costs degrees of freedom.
    pub fn or_paired(self, pairs: &[(f64, f64)]) -> Self {
        let paired = Self::of_logs(pairs.iter().map(|&(above, below)| log(above) - log(below)).collect(), TRIM_PAIRS);
        paired.filter(|paired| pairs.len() >= FEWEST_PAIRS && paired.variance < self.variance / 3.0).unwrap_or(self)
    }

    pub fn geometric_mean(parts: &[Self]) -> Option<Self> {
        let count = parts.len() as f64;
        let sum = |field: fn(&Self) -> f64, power| parts.iter().map(field).sum::<f64>() / count.powi(power);
        (count > 0.0).then(|| Self {
            log: sum(|e| e.log, 1),
            variance: sum(|e| e.variance, 2),
            spread: sum(|e| e.spread, 4),
        })
    }

    /// With its 95% interval.
    pub fn ratio(self) -> Ratio {
        self.ratio_among(1)
    }

    /// With an interval wide enough that all of `comparisons` such intervals hold together (Bonferroni).
    pub fn ratio_among(self, comparisons: usize) -> Ratio {
        let reach = self.reach(comparisons);
        let interval = [(self.log - reach).exp(), (self.log + reach).exp()];
        Ratio { value: self.value(), interval: interval[1].is_finite().then_some(interval) }
    }

    /// Half the interval's width, on the log scale.
    pub fn reach(self, comparisons: usize) -> f64 {
        if self.variance.is_infinite() {
            return f64::INFINITY;
        }
        let freedom = (self.variance * self.variance / self.spread).clamp(1.0, 1000.0);
        match StudentsT::new(0.0, 1.0, freedom) {
            Ok(t) => t.inverse_cdf(1.0 - RISK / 2.0 / comparisons.max(1) as f64) * self.variance.sqrt(),
            // Samples that are all alike have no degrees of freedom, and no width.
            Err(_) => 0.0,
        }
    }
}
