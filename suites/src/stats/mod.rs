//! Statistics. The process is the unit: iterations within one are not independent, so each gives a single value.

mod interval;
mod warmup;

pub use interval::{Estimate, Ratio};
pub use warmup::Warmup;

/// The middle value; NaN for none.
pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => f64::NAN,
        count => f64::midpoint(sorted[(count - 1) / 2], sorted[count / 2]),
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// A logarithm that takes the zeros of a coarse clock or an idle compiler.
fn log(value: f64) -> f64 {
    value.max(1e-3).ln()
}
