//! The page. The template escapes everything but the plots, whose text plotters has escaped.

mod answer;
mod benchmark;

use anyhow::Result;
use minijinja::{Environment, Value, context};
use rayon::prelude::*;
use tierup_suites::results::Results;
use tierup_suites::summary::Summary;

use crate::charts::Chart;
use crate::palette;
use crate::trend::Trend;

pub fn render(
    results: &Results,
    summary: &Summary,
    trend: &Trend,
    overview: &[Chart],
    warm_ups: &[Option<Chart>],
) -> Result<String> {
    let config = |(column, config): (usize, &tierup_suites::config::Config)| {
        context! { colour => palette::css(palette::of_config(&summary.configs, column)), ..Value::from_serialize(config) }
    };
    let section =
        |(row, chart): (_, &Option<Chart>)| Ok(benchmark::describe(row, chart.as_ref().map(plot).transpose()?));
    let session = |session: &tierup_suites::session::Session| {
        context! { machine => session.machine.to_string(), ..Value::from_serialize(session) }
    };
    let page = context! {
        configs => summary.configs.iter().enumerate().map(config).collect::<Vec<_>>(),
        processes => results.runs.len(),
        sessions => results.sessions.iter().map(session).collect::<Vec<_>>(),
        plots => overview.iter().map(plot).collect::<Result<Vec<_>>>()?,
        benchmarks => summary.rows.par_iter().zip(warm_ups).map(section).collect::<Result<Vec<_>>>()?,
        ..answer::describe(summary, trend)
    };
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.add_template("page.html", include_str!("../../templates/page.html"))?;
    templates.add_template("benchmark.html", include_str!("../../templates/benchmark.html"))?;
    templates.add_template("style.css", include_str!("../../templates/style.css"))?;
    templates.add_template("behaviour.js", include_str!("../../templates/behaviour.js"))?;
    Ok(templates.get_template("page.html")?.render(page)?)
}

fn plot(chart: &Chart) -> Result<Value> {
    // Inside HTML the namespace is implied, and without it the page names no address at all.
    let svg = chart.figure.svg()?.replacen(r#" xmlns="http://www.w3.org/2000/svg""#, "", 1);
    Ok(context! { title => chart.figure.title, svg => Value::from_safe_string(svg) })
}
