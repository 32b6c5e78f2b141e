//! Results in the formats of other tools. A failed benchmark exports no figure.

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::summary::{Cell, Metric, Row, Summary};

/// Each file's name and contents.
pub fn files(summary: &Summary) -> Result<[(&'static str, Vec<u8>); 3]> {
    Ok([
        ("results.csv", csv(summary)?),
        ("github-action-benchmark.json", serde_json::to_vec_pretty(&github_action_benchmark(summary))?),
        ("bencher.json", serde_json::to_vec_pretty(&bencher(summary))?),
    ])
}

fn cells(summary: &Summary) -> impl Iterator<Item = (&Row, usize, &Cell)> {
    summary
        .rows
        .iter()
        .flat_map(|row| row.cells.iter().enumerate().filter_map(move |(at, cell)| Some((row, at, cell.as_ref()?))))
}

fn csv(summary: &Summary) -> Result<Vec<u8>> {
    // A spreadsheet would run a name that starts like a formula.
    let text =
        |text: &str| format!("{}{text}", if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" });
    let number = |value: Option<f64>| value.map(|value| ((value * 1e3).round() / 1e3).to_string()).unwrap_or_default();
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(
        "suite benchmark language config status processes steady_ns first_ns launch_ns compile_ns peak_bytes deopts \
         speedup speedup_low speedup_high speedup_metric"
            .split(' '),
    )?;
    for (row, column, cell) in cells(summary) {
        let status = cell.failure.as_ref().map(|run| run.status).unwrap_or_default();
        let mut record = vec![text(&row.id.suite), text(&row.id.name), row.id.language.to_string()];
        record.extend([text(&summary.configs[column].name), status.to_string(), cell.timed.len().to_string()]);
        let figure = |metric| cell.estimate(metric).filter(|_| metric != Metric::Steady || cell.is_steady());
        record.extend(Metric::MEASURED.map(|metric| number(figure(metric).map(|figure| figure.value()))));
        record.push(number(cell.counts().and_then(|stats| stats.total_deopts()).map(|count| count as f64)));
        let speedup = row.speedup(column, 0).filter(|_| column > 0);
        let ratio = speedup.map(|speedup| speedup.1.ratio());
        record.push(number(ratio.map(|ratio| ratio.value)));
        record.extend([0, 1].map(|end| number(ratio.and_then(|ratio| Some(ratio.interval?[end])))));
        record.push(speedup.map(|speedup| speedup.0.to_string()).unwrap_or_default());
        writer.write_record(record)?;
    }
    Ok(writer.into_inner()?)
}

fn name(summary: &Summary, row: &Row, column: usize) -> String {
    format!("{} ({})", row.id, summary.configs[column].name)
}

/// For its `customSmallerIsBetter` tool.
fn github_action_benchmark(summary: &Summary) -> Value {
    let entry = |(row, column, cell): (&Row, usize, &Cell)| {
        let time = cell.estimate(cell.default_metric())?.ratio();
        let mut entry = json!({"name": name(summary, row, column), "unit": "ns", "value": time.value});
        if let Some([low, high]) = time.interval {
            entry["range"] = format!("± {:.0}", (high - low) / 2.0).into();
        }
        entry["extra"] = format!("{}, {} processes", cell.default_metric(), cell.timed.len()).into();
        Some(entry)
    };
    cells(summary).filter_map(entry).collect()
}

/// The Bencher Metric Format.
fn bencher(summary: &Summary) -> Map<String, Value> {
    let entry = |(row, column, cell): (&Row, usize, &Cell)| {
        let time = cell.estimate(cell.default_metric())?.ratio();
        let mut measures = json!({"latency": {"value": time.value}});
        if let Some([low, high]) = time.interval {
            (measures["latency"]["lower_value"], measures["latency"]["upper_value"]) = (low.into(), high.into());
        }
        if let Some(deopts) = cell.counts().and_then(|stats| stats.total_deopts()) {
            measures["deopts"] = json!({"value": deopts});
        }
        Some((name(summary, row, column), measures))
    };
    cells(summary).filter_map(entry).collect()
}
