//! The table that `tierup bench` and `tierup report` print.

use crate::config::Tier;
use crate::summary::{Metric, Row, Summary, mean_speedup};
use crate::text::{self, one_line};

pub fn render(summary: &Summary) -> String {
    let Some(reference) = summary.configs.first() else { return "No benchmark was measured.\n".to_owned() };
    let mut lines = Vec::new();
    for (title, rows) in summary.groups() {
        let mut heading = vec![one_line(&title, 60), one_line(&reference.name, 40)];
        let mut means = vec!["geometric mean".to_owned(), String::new()];
        for (column, config) in summary.configs.iter().enumerate().skip(1) {
            heading.extend([one_line(&config.name, 40), "speedup".to_owned(), String::new()]);
            let mean = mean_speedup(rows, column, 0);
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
        lines.extend(rows.iter().map(|row| line(summary, row)));
        if rows.len() > 1 && means[1..].iter().any(|cell| !cell.is_empty()) {
            lines.push(means);
        }
        lines.push(Vec::new());
    }
    let mut table = text::columns(&lines, 1);
    if summary.rows.iter().flat_map(|row| row.cells.iter().flatten()).any(|cell| !cell.timed.is_empty()) {
        table += "Times are of one steady iteration.";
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

fn line(summary: &Summary, row: &Row) -> Vec<String> {
    let unchecked = row.cells.iter().flatten().any(|cell| cell.is_unchecked());
    let mut line = vec![format!("{}{}", one_line(&row.id.name, 60), if unchecked { " (unchecked)" } else { "" })];
    for (column, cell) in row.cells.iter().enumerate() {
        let speedup = row.speedup(column, 0);
        line.push(match cell {
            None => "-".to_owned(),
            Some(cell) => {
                let metric = speedup.map_or(cell.default_metric(), |speedup| speedup.0);
                let mark = if metric == Metric::Launch { "* " } else { "" };
                let time = cell.estimate(metric).map(|time| format!("{mark}{}", text::duration(time.value())));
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
