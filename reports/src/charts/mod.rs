//! Which plots a set of results gets, and what goes into each.

mod warm_up;

use std::collections::BTreeMap;

use tierup_suites::config::{Config, Engine};
use tierup_suites::results::{BenchmarkId, Language, total};
use tierup_suites::summary::{Cell, Row, Summary, mean_speedup};
use tierup_suites::text;

pub use self::warm_up::warm_up;
use crate::palette::{self, OTHERS, WORK};
use crate::plot::{Bar, Figure, Line, Lines, RatioRow, Ratios, Series, Shares, Stacks};
use crate::trend::Trend;

const INTERVALS: &str = "Log axis, with 95% intervals.";
const TIME_NOTE: &str = "Whole processes, on the program's thread. A built-in counts towards the tier that calls it.";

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
