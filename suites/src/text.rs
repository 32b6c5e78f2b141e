//! Figures and names as people read them, the same in tables, plots and pages.

use crate::stats::Ratio;

/// Three significant digits.
pub fn figure(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 99.95 => 0,
        size if size >= 9.995 => 1,
        size if size >= 0.1 || size == 0.0 => 2,
        size if size >= 0.01 => 3,
        _ => 4,
    };
    format!("{value:.decimals$}")
}

/// A time in the largest unit of which it is at least one.
pub fn in_units(ns: f64) -> (f64, &'static str) {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| ns >= scale * 0.9995).unwrap_or((1.0, "ns"));
    (ns / scale, unit)
}

pub fn duration(ns: f64) -> String {
    let (value, unit) = in_units(ns);
    format!("{} {unit}", figure(value))
}

pub fn bytes(count: f64) -> String {
    format!("{} MiB", figure(count / f64::from(1 << 20)))
}

pub fn times(ratio: f64) -> String {
    format!("{}×", figure(ratio))
}

/// `1.17–1.26`, or nothing for a ratio that rests on one process.
pub fn interval(ratio: &Ratio) -> String {
    ratio.interval.map(|[low, high]| format!("{}–{}", figure(low), figure(high))).unwrap_or_default()
}

pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// One line of at most `width` characters, with nothing in it that a terminal would obey.
pub fn one_line(text: &str, width: usize) -> String {
    let mut line: String = text.chars().take(width).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(width).is_some() {
        line.pop();
        line.push('…');
    }
    line
}

pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known.into_iter().min_by_key(|candidate| strsim::damerau_levenshtein(word, candidate))
}

/// Lines up rows in columns: the first `left` to the left, and the rest to the right.
pub fn columns(rows: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut text = String::new();
    for row in rows {
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if column < left { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        };
        text += row.iter().zip(&widths).enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end();
        text.push('\n');
    }
    text
}
