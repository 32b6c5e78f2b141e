//! Finds where one process's iterations stop changing, after Barrett et al., "Virtual Machine Warmup Blows Hot and
//! Cold": split the series at its change points, and call steady the closing segments that are as fast as the last.

use super::{log, mean, median};

/// Segments this close count as the same speed, however quiet the machine.
const TOLERANCE: f64 = 0.05;
/// The least share of the samples that a steady state must cover.
const LEAST_STEADY: f64 = 0.25;
/// Fewer samples than this cannot show a change point.
const FEWEST: usize = 6;
const STRETCHES: usize = 5;
const LEAST_STRETCH: usize = 2;
/// Splitting stops at this depth, which bounds the work on a series with no end of changes.
const MAX_DEPTH: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Warmup {
    /// The first steady sample; none if the series never settles.
    pub steady_from: Option<usize>,
    /// The time of a steady iteration, or of one in the later half when there are none.
    pub settled_ns: f64,
}

impl Warmup {
    pub fn of(times: &[f64]) -> Self {
        let steady_from = match times.len() {
            0 | 1 => None,
            count @ ..FEWEST => Some(count / 2),
            _ => find_steady(&times[1..]).map(|start| start + 1),
        };
        Self { steady_from, settled_ns: typical(&times[steady_from.unwrap_or(times.len() / 2)..]) }
    }
}

/// The lowest mean of any stretch of a fifth of the samples. A mean keeps costs that recur, such as collections, and
/// other work on the machine only ever adds time.
fn typical(times: &[f64]) -> f64 {
    let length = (times.len() / STRETCHES).max(LEAST_STRETCH).min(times.len()).max(1);
    times.windows(length).step_by(length.div_ceil(8)).map(mean).fold(f64::NAN, f64::min)
}

fn find_steady(times: &[f64]) -> Option<usize> {
    let logs: Vec<f64> = times.iter().copied().map(log).collect();
    // A median of three takes out lone spikes and leaves steps where they are.
    let middle = |at: usize| median(&logs[at.saturating_sub(1).min(logs.len() - 3)..][..3]);
    let smooth: Vec<f64> = (0..logs.len()).map(|at| if at == 0 { logs[0] } else { middle(at) }).collect();
    // For normal noise, the median step between neighbours is 0.95 standard deviations, once any slope is taken out.
    let steps: Vec<f64> = logs.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let slope = median(&steps);
    let noise = median(&steps.iter().map(|step| (step - slope).abs()).collect::<Vec<_>>()) / 0.95;
    let penalty = 8.0 * (logs.len() as f64).ln() * noise.max(0.002).powi(2);

    let mut starts = vec![0];
    split(&smooth, 0, penalty, MAX_DEPTH, &mut starts);
    starts.push(smooth.len());
    let segments: Vec<(usize, f64)> = starts.windows(2).map(|at| (at[0], median(&smooth[at[0]..at[1]]))).collect();

    let least = ((smooth.len() as f64 * LEAST_STEADY).ceil() as usize).max(2);
    let closing = median(&smooth[smooth.len() - least..]);
    let tolerance = TOLERANCE.max(2.0 * noise);
    let alike = |level: f64| (level - closing).abs() <= tolerance;
    let mut start = segments.iter().rev().take_while(|segment| alike(segment.1)).last().map(|segment| segment.0);
    if start.is_none_or(|start| smooth.len() - start < least) {
        // A series that keeps returning to one speed is steady under interference, and a drifting one is not.
        let half = &smooth[smooth.len() / 2..];
        let (earlier, later) = half.split_at(half.len() / 2);
        let floor = |part: &[f64]| part.iter().copied().fold(f64::INFINITY, f64::min);
        let returns = (floor(earlier) - floor(later)).abs() <= tolerance && closing >= floor(half) - tolerance;
        let fell_late = smooth[smooth.len() - 1] < floor(earlier) - tolerance;
        start = (returns && !fell_late).then_some(smooth.len() / 2);
    }
    start
}

/// Binary segmentation: appends, in order, each place where a change of mean saves more squared error than `penalty`.
fn split(values: &[f64], offset: usize, penalty: f64, depth: u32, starts: &mut Vec<usize>) {
    let (count, total) = (values.len() as f64, values.iter().sum::<f64>());
    let (mut sum, mut best) = (0.0, (penalty, 0));
    for (index, value) in values.iter().enumerate().take(values.len() - 1) {
        sum += value;
        let left = (index + 1) as f64;
        let saving = (sum - total * left / count).powi(2) * count / (left * (count - left));
        if saving > best.0 {
            best = (saving, index + 1);
        }
    }
    if let (at @ 1.., 1..) = (best.1, depth) {
        split(&values[..at], offset, penalty, depth - 1, starts);
        starts.push(offset + at);
        split(&values[at..], offset + at, penalty, depth - 1, starts);
    }
}
