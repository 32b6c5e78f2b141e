//! Which plots a set of results gets, and what goes into each.

use std::collections::BTreeMap;

use plotters::style::RGBColor;
use tierup_suites::config::{Config, Engine};
use tierup_suites::results::{BenchmarkId, EventKind, Language, Run, total};
use tierup_suites::summary::{Cell, Row, Summary, mean_speedup};
use tierup_suites::text;

use crate::palette::{self, ALARM, BASELINE, INK, MUTED, OPTIMIZING, OTHERS, WORK};
use crate::plot::{Bar, Figure, Lane, Line, Lines, Mark, RatioRow, Ratios, Series, Shares, Stacks, round_label};
use crate::trend::Trend;

const INTERVALS: &str = "Log axis, with 95% intervals.";
const TIME_NOTE: &str = "Whole processes, on the program's thread. A built-in counts towards the tier that calls it.";
/// A curve is averaged down to about this many points.
const MOST_POINTS: usize = 150;

pub struct Chart {
    /// Where its PNG goes, within the report's folder.
    pub file: String,
    pub figure: Figure,
}

/// One series of a ratio plot: configuration `of` over configuration `over`, under the name and colour of `shown`.
#[derive(Clone, Copy)]
struct Contest {
    of: usize,
    over: usize,
    shown: usize,
}

pub fn overview(summary: &Summary, trend: &Trend) -> Vec<Chart> {
    let named = [
        ("speedup", speedup(summary)),
        ("deopts", Some(deopts(summary))),
        ("time", time(summary)),
        ("js-and-wasm", languages(summary)),
        ("peers", peers(summary)),
        ("sweep", sweep(summary)),
        ("ablation", ablation(summary)),
        ("trend", trend_plot(summary, trend)),
    ];
    named
        .into_iter()
        .filter_map(|(name, figure)| Some(Chart { file: format!("{name}.png"), figure: figure? }))
        .collect()
}

fn series(summary: &Summary, column: usize) -> Series {
    Series { name: summary.configs[column].name.clone(), colour: palette::of_config(&summary.configs, column) }
}

fn columns(summary: &Summary, wanted: impl Fn(&Config) -> bool) -> impl Iterator<Item = usize> {
    (0..summary.configs.len()).filter(move |&column| wanted(&summary.configs[column]))
}

fn contests(summary: &Summary, title: String, note: &str, contests: &[Contest]) -> Option<Figure> {
    let mut rows = Vec::new();
    let bar = |row: &Row, &Contest { of, over, .. }: &Contest| {
        let (cell, reference) = (row.cells[of].as_ref()?, row.cells[over].as_ref()?);
        Some(match (&cell.failure, &reference.failure) {
            (Some(run), _) => Bar::Failed(run.status.to_string()),
            (_, Some(run)) => Bar::Failed(format!("nothing to compare with ({}: {})", run.config, run.status)),
            _ => Bar::Ratio(row.speedup(of, over)?.1.ratio()),
        })
    };
    let line = |label: &str, strong, bar: &dyn Fn(&Contest) -> Option<Bar>| {
        let bars: Vec<_> = contests.iter().enumerate().filter_map(|(at, contest)| Some((at, bar(contest)?))).collect();
        (!bars.is_empty()).then(|| RatioRow::Bars { label: label.to_owned(), strong, bars })
    };
    for (heading, group) in summary.groups() {
        let lines: Vec<_> =
            group.iter().filter_map(|row| line(&row.id.name, false, &|contest| bar(row, contest))).collect();
        let mean = |contest: &Contest| Some(Bar::Ratio(mean_speedup(group, contest.of, contest.over)?.ratio));
        rows.extend((!lines.is_empty()).then_some(RatioRow::Heading(heading)));
        rows.extend(line("geometric mean", true, &mean).filter(|_| lines.len() > 1));
        rows.extend(lines);
    }
    let series = contests.iter().map(|contest| series(summary, contest.shown)).collect();
    (!rows.is_empty()).then(|| Ratios { title, note: format!("{note} {INTERVALS}"), series, rows }.figure())
}

fn speedup(summary: &Summary) -> Option<Figure> {
    let plain = columns(summary, |config| config.variation.is_none()).filter(|&of| of > 0);
    let all: Vec<Contest> = plain.map(|of| Contest { of, over: 0, shown: of }).collect();
    contests(summary, format!("Speedup over {}", summary.configs.first()?.name), "Further right is faster.", &all)
}

fn peers(summary: &Summary) -> Option<Figure> {
    let against = |over: usize| {
        let tier = summary.configs[over].tier;
        let of = columns(summary, |ours| ours.engine == Engine::Tierup && ours.tier == tier).next()?;
        Some(Contest { of, over, shown: over })
    };
    let all: Vec<Contest> = columns(summary, |config| config.engine != Engine::Tierup).filter_map(against).collect();
    contests(
        summary,
        "tierup against other engines, tier for tier".to_owned(),
        "Right of 1×, tierup is the faster.",
        &all,
    )
}

fn variations(summary: &Summary, ablation: bool) -> Vec<Contest> {
    let contest = |(of, config): (usize, &Config)| {
        let variation = config.variation.as_ref().filter(|variation| variation.ablation == ablation)?;
        Some(Contest { of, over: summary.column(&variation.base)?, shown: of })
    };
    summary.configs.iter().enumerate().filter_map(contest).collect()
}

fn sweep(summary: &Summary) -> Option<Figure> {
    let all = variations(summary, false);
    let title = format!("Sweep: speedup over {}", summary.configs[all.first()?.over].name);
    contests(summary, title, "Further right is faster.", &all)
}

fn ablation(summary: &Summary) -> Option<Figure> {
    let mut rows = Vec::new();
    for Contest { of: without, over: with, .. } in variations(summary, true) {
        let gains = summary.rows.iter().filter_map(|row| Some((row, row.speedup(with, without)?.1.ratio())));
        let Some((row, most)) = gains.max_by(|a, b| a.1.value.total_cmp(&b.1.value)) else { continue };
        let mean = mean_speedup(&summary.rows, with, without)?.ratio;
        rows.push(RatioRow::Heading(summary.configs[without].variation.as_ref()?.key.clone()));
        rows.push(RatioRow::Bars {
            label: "geometric mean".to_owned(),
            strong: true,
            bars: vec![(0, Bar::Ratio(mean))],
        });
        rows.push(RatioRow::Bars { label: row.id.to_string(), strong: false, bars: vec![(1, Bar::Ratio(most))] });
    }
    let series = [("all benchmarks", OTHERS[5]), ("the one that gains most", OTHERS[1])];
    let series = series.map(|(name, colour)| Series { name: name.to_owned(), colour }).to_vec();
    let note = format!("Speed with the pass over speed without it. {INTERVALS}");
    (!rows.is_empty()).then(|| Ratios { title: "What each pass is worth".to_owned(), note, series, rows }.figure())
}

fn languages(summary: &Summary) -> Option<Figure> {
    let shown: Vec<usize> = columns(summary, |config| config.variation.is_none()).collect();
    let line = |js: &Row| {
        let wasm = summary.row(&BenchmarkId { language: Language::Wasm, ..js.id.clone() })?;
        let bar = |(at, &column): (usize, &usize)| {
            let (_, ratio) = js.cells[column].as_ref()?.over(wasm.cells[column].as_ref()?, None)?;
            Some((at, Bar::Ratio(ratio.ratio())))
        };
        let bars: Vec<_> = shown.iter().enumerate().filter_map(bar).collect();
        (!bars.is_empty()).then(|| RatioRow::Bars { label: js.id.name.clone(), strong: false, bars })
    };
    let rows: Vec<RatioRow> =
        summary.rows.iter().filter(|row| row.id.language == Language::Js).filter_map(line).collect();
    let series = shown.iter().map(|&column| series(summary, column)).collect();
    let (title, note) =
        ("The same algorithm: Wasm over JS".to_owned(), format!("Right of 1×, Wasm is the faster. {INTERVALS}"));
    (!rows.is_empty()).then(|| Ratios { title, note, series, rows }.figure())
}

fn deopts(summary: &Summary) -> Figure {
    let mut bars: Vec<(&Row, usize, BTreeMap<&str, u64>)> = Vec::new();
    let mut totals: BTreeMap<&str, u64> = BTreeMap::new();
    for row in &summary.rows {
        for column in columns(summary, |config| config.variation.is_none()) {
            let mut reasons = BTreeMap::new();
            for deopt in row.cells[column].iter().filter_map(|cell| cell.counts()?.deopts.as_ref()).flatten() {
                for tally in [&mut reasons, &mut totals] {
                    let sum = tally.entry(&*deopt.reason).or_insert(0);
                    *sum = total([*sum, deopt.count]);
                }
            }
            bars.extend((!reasons.is_empty()).then_some((row, column, reasons)));
        }
    }
    let mut reasons: Vec<&str> = totals.keys().copied().collect();
    reasons.sort_by_key(|reason| std::cmp::Reverse(totals[reason]));
    // The rarest reasons share the last colour.
    let rare = reasons.split_off(reasons.len().min(OTHERS.len() - 1));
    let names = reasons.iter().copied().chain((!rare.is_empty()).then_some("other"));
    let series = names.zip(OTHERS).map(|(name, colour)| Series { name: name.to_owned(), colour }).collect();

    let one_config = bars.windows(2).all(|pair| pair[0].1 == pair[1].1);
    let line = |(row, column, tally): &(&Row, usize, BTreeMap<&str, u64>)| {
        let count = |reason: &&str| tally.get(reason).copied().unwrap_or(0);
        let label =
            if one_config { row.id.to_string() } else { format!("{} ({})", row.id, summary.configs[*column].name) };
        (label, reasons.iter().map(count).chain([total(rare.iter().map(count))]).collect())
    };
    let note = match bars.first() {
        None => "No benchmark deoptimized.".to_owned(),
        Some(bar) if one_config => format!("Under {}. Benchmarks with none are left out.", summary.configs[bar.1].name),
        Some(_) => "Benchmarks with none are left out.".to_owned(),
    };
    Stacks { title: "Deopts by benchmark and reason".to_owned(), note, series, rows: bars.iter().map(line).collect() }
        .figure()
}

/// Where the time of each labelled cell's processes went. A cell with no samples is left out.
fn time_shares<'a>(cells: impl Iterator<Item = (String, &'a Option<Cell>)>) -> Option<Shares> {
    let row = |(label, cell): (String, &Option<Cell>)| {
        let runs = &cell.as_ref().filter(|cell| cell.failure.is_none())?.timed;
        let time =
            |work: &str| runs.iter().filter_map(|(run, _)| run.stats.time_ns.get(work)).map(|&ns| ns as f64).sum();
        Some((label, WORK.map(|(work, _)| time(work)).to_vec())).filter(|row| row.1.iter().any(|&ns: &f64| ns > 0.0))
    };
    let series = WORK.map(|(name, colour)| Series { name: name.to_owned(), colour }).to_vec();
    Some(Shares { series, rows: cells.filter_map(row).collect() }).filter(|shares| !shares.rows.is_empty())
}

fn time(summary: &Summary) -> Option<Figure> {
    let ours = columns(summary, |config| config.engine == Engine::Tierup && config.variation.is_none());
    let column = ours.max_by_key(|&column| (summary.configs[column].tier as u8, std::cmp::Reverse(column)))?;
    let shares = time_shares(summary.rows.iter().map(|row| (row.id.to_string(), &row.cells[column])))?;
    let note = format!("Under {}. {TIME_NOTE}", summary.configs[column].name);
    let mut figure = Figure::new("Time by tier, compiler and collector", &note, &shares.series);
    shares.draw(&mut figure);
    Some(figure)
}

fn trend_plot(summary: &Summary, trend: &Trend) -> Option<Figure> {
    let line = |column: usize| {
        let points = trend.relative_times(&summary.configs[column].name).into_iter();
        Line {
            series: series(summary, column),
            points: points.map(|(at, time)| (at as f64, time)).collect(),
            ring: None,
        }
    };
    let plot = Lines {
        title: "Trend by commit".to_owned(),
        note: "Geometric mean of times, over those of the latest commit. Lower is faster. Log axis.".to_owned(),
        lines: (0..summary.configs.len()).map(line).collect(),
        lanes: Vec::new(),
        x_label: &|at| trend.commits.get(at as usize).map(|commit| commit.0.clone()).unwrap_or_default(),
        y_label: &text::times,
    };
    (!trend.commits.is_empty()).then(|| plot.figure())
}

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
