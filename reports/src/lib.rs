//! Plots and pages, drawn from benchmark results alone.

mod charts;
mod page;
mod palette;
mod plot;
mod trend;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use tierup_suites::export;
use tierup_suites::results::Results;
use tierup_suites::store::{PAGE, write_whole};
use tierup_suites::summary::Summary;

/// The folder of the plots that there is one of for each benchmark.
const WARM_UP: &str = "warm-up";
/// Lists the plots of the last drawing, so that the next one removes those and nothing of the user's.
const DRAWN: &str = ".plots";

/// Writes the page, each plot as a PNG, and the exports into `folder`. Returns the path of the page.
pub fn write(results: &Results, summary: &Summary, folder: &Path) -> Result<PathBuf> {
    let trend = trend::Trend::of(results, summary);
    let overview = charts::overview(summary, &trend);
    let warm_ups: Vec<_> =
        summary.rows.par_iter().enumerate().map(|(at, row)| charts::warm_up(summary, at, row)).collect();
    let charts: Vec<&charts::Chart> = overview.iter().chain(warm_ups.iter().flatten()).collect();

    fs::create_dir_all(folder.join(WARM_UP)).with_context(|| format!("cannot write into {}", folder.display()))?;
    remove_earlier_plots(folder);
    write_whole(
        &folder.join(DRAWN),
        charts.iter().map(|chart| format!("{}\n", chart.file)).collect::<String>().as_bytes(),
    )?;
    charts.par_iter().try_for_each(|chart| chart.figure.write_png(&folder.join(&chart.file)))?;
    for (name, contents) in export::files(summary)? {
        write_whole(&folder.join(name), &contents)?;
    }
    let path = folder.join(PAGE);
    write_whole(&path, page::render(results, summary, &trend, &overview, &warm_ups)?.as_bytes())?;
    Ok(path)
}

fn remove_earlier_plots(folder: &Path) {
    let listed = fs::read_to_string(folder.join(DRAWN)).unwrap_or_default();
    for name in listed.lines().filter(|name| name.ends_with(".png") && !name.starts_with('/') && !name.contains("..")) {
        // One that is already gone needs no removing.
        let _ = fs::remove_file(folder.join(name));
    }
}
