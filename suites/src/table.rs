//! The table that `tierup bench` and `tierup report` print.

use crate::config::Tier;
use crate::summary::{Metric, Row, Summary, mean_speedup_in};
use crate::text::{self, one_line};

/// With no metric, it is `steady`, or `launch` where there is no steady state.
pub fn render(summary: &Summary, metric: Option<Metric>) -> String {
    let Some(reference) = summary.configs.first() else { return "No benchmark was measured.\n".to_owned() };
    let mut lines = Vec::new();
    for (title, rows) in summary.groups() {
        let mut heading = vec![one_line(&title, 60), one_line(&reference.name, 40)];
        let mut means = vec!["geometric mean".to_owned(), String::new()];
        for (column, config) in summary.configs.iter().enumerate().skip(1) {
            heading.extend([one_line(&config.name, 40), "speedup".to_owned(), String::new()]);
            let mean = mean_speedup_in(rows, column, 0, metric);
            means.push(
                mean.filter(|mean| mean.benchmarks < rows.len())
                    .map_or(String::new(), |mean| format!("of {}", mean.benchmarks)),
            );
            means.extend(
                mean.map_or_else(Default::default, |mean| [text::times(mean.ratio.value), text::interval(&mean.ratio)]),
            );
        }
        heading.push("deopts".to_owned());
        lines.push(heading);
        lines.extend(rows.iter().map(|row| line(summary, row, metric)));
        if rows.len() > 1 && means[1..].iter().any(|cell| !cell.is_empty()) {
            lines.push(means);
        }
        lines.push(Vec::new());
    }
    let mut table = text::columns(&lines, 1);
    if summary.rows.iter().flat_map(|row| row.cells.iter().flatten()).any(|cell| !cell.timed.is_empty()) {
        table += match metric {
            None | Some(Metric::Steady) => "Times are of one steady iteration.",
            Some(Metric::First) => "Times are of the first iteration.",
            Some(Metric::Launch) => "Times are from launch to result.",
            Some(Metric::Compile) => "Times are of all compiles, on any thread.",
            Some(Metric::Memory | Metric::Counts) => "Sizes are of peak resident memory.",
        };
        if summary.configs.len() > 1 {
            table += &format!(" Speedups are over {}, with 95% intervals.", one_line(&reference.name, 40));
        }
        table.push('\n');
    }
    if lines.iter().flatten().any(|cell| cell.starts_with("* ")) {
        table += "* Launch to result, since there was no steady state.\n";
    }
    for run in summary.failures() {
        table += &one_line(&format!("FAILED {} under {}: {}", run.id(), run.config, run.failure()), 400);
        table.push('\n');
    }
    table
}

fn line(summary: &Summary, row: &Row, wanted: Option<Metric>) -> Vec<String> {
    let unchecked = row.cells.iter().flatten().any(|cell| cell.is_unchecked());
    let mut line = vec![format!("{}{}", one_line(&row.id.name, 60), if unchecked { " (unchecked)" } else { "" })];
    for (column, cell) in row.cells.iter().enumerate() {
        let speedup = row.speedup_in(column, 0, wanted);
        line.push(match cell {
            None => "-".to_owned(),
            Some(cell) => {
                let metric = wanted.or(speedup.map(|speedup| speedup.0)).unwrap_or(cell.default_metric());
                let mark = if metric == Metric::Launch && wanted.is_none() { "* " } else { "" };
                let time = cell.estimate(metric).map(|figure| format!("{mark}{}", metric.show(figure.value())));
                cell.failure.as_ref().map(|run| run.status.to_string()).or(time).unwrap_or_else(|| "ok".to_owned())
            }
        });
        if column > 0 {
            let ratio = speedup.map(|speedup| speedup.1.ratio());
            line.extend(
                ratio.map_or_else(Default::default, |ratio| [text::times(ratio.value), text::interval(&ratio)]),
            );
        }
    }
    // Only an optimizing tier speculates.
    let optimizing = row.cells.iter().zip(&summary.configs).filter(|(_, config)| config.tier == Tier::Optimizing);
    let deopts = optimizing.filter_map(|(cell, _)| cell.as_ref()?.counts()?.total_deopts());
    line.push(deopts.map(|count| count.to_string()).collect::<Vec<_>>().join("/"));
    line
}
