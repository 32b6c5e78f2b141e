//! The plot that each benchmark gets of its own.

use plotters::style::RGBColor;
use tierup_suites::results::{EventKind, Run};
use tierup_suites::summary::{Row, Summary};
use tierup_suites::text;

use super::{Chart, TIME_NOTE, columns, series, time_shares};
use crate::palette::{ALARM, BASELINE, INK, MUTED, OPTIMIZING};
use crate::plot::{Lane, Line, Lines, Mark, round_label};

/// A curve is averaged down to about this many points.
const MOST_POINTS: usize = 150;

/// The curve of each configuration's middle process, and the engine's events in the last that has any; then
/// where each configuration's time went.
pub fn warm_up(summary: &Summary, index: usize, row: &Row) -> Option<Chart> {
    let (mut lines, mut marked) = (Vec::new(), None);
    for column in columns(summary, |config| config.variation.is_none()) {
        let Some((run, warmup)) = row.cells[column].as_ref().and_then(|cell| cell.typical()) else { continue };
        let (points, stride) = curve(run);
        lines.push(Line { series: series(summary, column), points, ring: warmup.steady_from.map(|at| at / stride) });
        marked = (!run.events.is_empty()).then_some(run).or(marked);
    }
    let lanes = marked.map(lanes).unwrap_or_default();
    let events = marked.map(|run| format!(" Below: events under {}.", run.config)).unwrap_or_default();
    let plot = Lines {
        title: format!("Warm-up of {}", row.id),
        note: format!("Time of an iteration as the process runs. A ring starts the steady state.{events}"),
        lines,
        lanes,
        x_label: &round_duration,
        y_label: &round_duration,
    };
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '-' };
    let name: String = row.id.to_string().chars().take(80).map(plain).collect();
    let file = format!("{}/{}-{name}.png", crate::WARM_UP, index + 1);
    let mut figure = (!plot.lines.is_empty()).then(|| plot.figure())?;
    let shown = columns(summary, |config| config.variation.is_none());
    if let Some(shares) = time_shares(shown.map(|column| (summary.configs[column].name.clone(), &row.cells[column]))) {
        figure.begin_part(&format!("Where the time went. {TIME_NOTE}"), &shares.series);
        shares.draw(&mut figure);
    }
    Some(Chart { file, figure })
}

fn round_duration(ns: f64) -> String {
    let (value, unit) = text::in_units(ns);
    if ns == 0.0 { "0".to_owned() } else { format!("{} {unit}", round_label(value)) }
}

/// Points of (time so far, time of an iteration), and how many samples each stands for.
fn curve(run: &Run) -> (Vec<(f64, f64)>, usize) {
    let samples: Vec<(f64, f64)> = run.sample_ends_ns().zip(run.iterations_ns.iter().map(|ns| ns.max(0.01))).collect();
    let stride = samples.len().div_ceil(MOST_POINTS).max(1);
    let point = |chunk: &[(f64, f64)]| {
        (chunk[chunk.len() - 1].0, chunk.iter().map(|sample| sample.1).sum::<f64>() / chunk.len() as f64)
    };
    (samples[..1].chunks(1).chain(samples[1..].chunks(stride)).map(point).collect(), stride)
}

fn lanes(run: &Run) -> Vec<Lane> {
    let kinds: [(&str, &[(EventKind, RGBColor)]); 4] = [
        ("baseline compiles", &[(EventKind::Baseline, BASELINE)]),
        ("optimized compiles", &[(EventKind::Optimizing, OPTIMIZING)]),
        ("deopts", &[(EventKind::Deopt, ALARM)]),
        ("collections", &[(EventKind::MinorGc, MUTED), (EventKind::MajorGc, INK)]),
    ];
    let lane = |(label, kinds): (&str, &[(EventKind, RGBColor)])| {
        let marks = run.events.iter().filter_map(|event| {
            let (colour, to) = (kinds.iter().find(|kind| kind.0 == event.kind)?.1, event.at_ns as f64);
            Some(Mark { from: to - event.duration_ns as f64, to, colour })
        });
        Lane { label: label.to_owned(), marks: marks.collect() }
    };
    kinds.into_iter().map(lane).filter(|lane| !lane.marks.is_empty()).collect()
}
