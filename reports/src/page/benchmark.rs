//! What the page says about one benchmark: its line of the table, and its own section.

use minijinja::{Value, context};
use tierup_suites::results::Run;
use tierup_suites::summary::{Cell, Metric, Row};
use tierup_suites::text;

pub fn describe(row: &Row, plot: Option<Value>) -> Value {
    let cell = |(column, cell): (usize, &Option<Cell>)| {
        let cell = cell.as_ref()?;
        let speedup = row.speedup(column, 0);
        let metric = speedup.map_or(cell.default_metric(), |speedup| speedup.0);
        let (time, ratio) = (cell.estimate(metric).map(|time| time.value()), speedup.map(|speedup| speedup.1.ratio()));
        Some(context! {
            failure => cell.failure.as_ref().map(|run| context! { status => run.status, error => run.error }),
            time_key => time,
            time => time.map(text::duration),
            launch_only => metric == Metric::Launch,
            speedup_key => ratio.map(|ratio| ratio.value),
            speedup => ratio.map(|ratio| text::times(ratio.value)),
            interval => ratio.as_ref().map(text::interval),
            deopts => cell.counts().and_then(|stats| stats.deopts.as_ref()),
            ..details(cell)
        })
    };
    context! {
        id => row.id.to_string(),
        unchecked => row.cells.iter().flatten().any(Cell::is_unchecked),
        failed => row.failures().next().is_some(),
        deopts => row.cells.iter().flatten().filter_map(|cell| cell.counts()?.total_deopts()).max(),
        cells => row.cells.iter().enumerate().map(cell).collect::<Vec<_>>(),
        plot,
        ..Value::from_serialize(&row.id)
    }
}

fn details(cell: &Cell) -> Value {
    let show = |metric: Metric| cell.estimate(metric).map(|figure| metric.show(figure.value()));
    let Some((run, warmup)) = cell.typical().filter(|_| cell.failure.is_none()) else { return context! {} };
    let time = |ns: Option<&u64>| ns.filter(|&&ns| ns > 0).map(|&ns| text::duration(ns as f64));
    context! {
        steady => show(Metric::Steady).filter(|_| cell.is_steady()),
        first => show(Metric::First),
        launch => show(Metric::Launch),
        memory => show(Metric::Memory),
        processes => cell.timed.len(),
        warm_after => warmup.steady_from.and_then(|at| run.sample_ends_ns().nth(at.checked_sub(1)?)).map(text::duration),
        running => run.sample_ends_ns().last().map(text::duration),
        baseline_compiler => time(run.stats.compile_ns.get("baseline")),
        optimizing_compiler => time(run.stats.compile_ns.get("optimizing")),
        collector => time(run.stats.gc.get("total_pause_ns")),
        functions => functions(run),
    }
}

fn functions(run: &Run) -> Option<String> {
    let counts = run.stats.rest.get("functions")?;
    Some(format!("{} / {} / {}", counts["interpreter"], counts["baseline"], counts["optimizing"]))
}
