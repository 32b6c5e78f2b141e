//! Ratios as bars that grow from 1× along a log axis, each with its interval.

use plotters::style::text_anchor::HPos;
use tierup_suites::stats::Ratio;
use tierup_suites::text;

use super::Series;
use super::figure::{Figure, MARGIN, WIDTH};
use super::lettering::{HEADING, LABEL, NOTE, SMALL};
use super::scale::{Scale, round_label};
use crate::palette::{ALARM, GRID, INK, MUTED};

const BAR: f64 = 13.0;
const ROW_GAP: f64 = 8.0;
/// Right of the axis, for the figure at the end of a bar.
const FIGURE_ROOM: f64 = 64.0;
/// The axis is labelled again after this much height.
const AXIS_EVERY: f64 = 900.0;
/// Fewer rows than this can do with the axis at the foot.
const MIN_LAST_ROWS: usize = 8;

pub enum Bar {
    Ratio(Ratio),
    /// In place of a bar: what went wrong.
    Failed(String),
}

pub enum RatioRow {
    Heading(String),
    /// Bars by the index of their series.
    Bars {
        label: String,
        strong: bool,
        bars: Vec<(usize, Bar)>,
    },
}

pub struct Ratios {
    pub title: String,
    pub note: String,
    pub series: Vec<Series>,
    pub rows: Vec<RatioRow>,
}

impl Ratios {
    pub fn figure(&self) -> Figure {
        let has_bar = |at: &usize| {
            self.rows
                .iter()
                .any(|row| matches!(row, RatioRow::Bars { bars, .. } if bars.iter().any(|bar| bar.0 == *at)))
        };
        let legend: Vec<Series> = (0..self.series.len()).filter(has_bar).map(|at| self.series[at].clone()).collect();
        let mut figure = Figure::new(&self.title, &self.note, &legend);
        let (mut widest, mut values) = (60.0f64, vec![1.0]);
        for row in &self.rows {
            let RatioRow::Bars { label, bars, .. } = row else { continue };
            widest = widest.max(HEADING.width(label));
            for (_, bar) in bars {
                let Bar::Ratio(Ratio { value, interval }) = *bar else { continue };
                // One wild interval must not flatten every other bar.
                values.extend(interval.unwrap_or([value; 2]).map(|end| end.clamp(value / 1.5, value * 1.5)));
            }
        }
        let label_room = widest.min(280.0);
        let left = MARGIN + label_room + 12.0;
        let scale = Scale::log(values, (left, WIDTH - MARGIN - FIGURE_ROOM));
        let ticks = scale.ticks(48.0);
        let axis = |figure: &mut Figure| {
            for &tick in &ticks {
                figure.text(
                    (scale.at(tick), figure.height + 11.0),
                    &format!("{}×", round_label(tick)),
                    NOTE,
                    HPos::Center,
                );
            }
            figure.height += 22.0;
            figure.height
        };

        let mut last_axis = figure.height;
        for (index, row) in self.rows.iter().enumerate() {
            if figure.height - last_axis > AXIS_EVERY && index + MIN_LAST_ROWS <= self.rows.len() {
                last_axis = axis(&mut figure);
            }
            let top = figure.height;
            let (label, strong, bars) = match row {
                RatioRow::Bars { label, strong, bars } => (label, *strong, bars),
                RatioRow::Heading(title) => {
                    figure.text((MARGIN, top + 17.0), &HEADING.fit(title, 800.0), HEADING.coloured(MUTED), HPos::Left);
                    figure.height += 30.0;
                    continue;
                }
            };
            let bottom = top + BAR * bars.len().max(1) as f64 + ROW_GAP;
            for &tick in &ticks {
                figure.fill((scale.at(tick) - 0.5, top), (scale.at(tick) + 0.5, bottom), GRID);
            }
            let style = if strong { HEADING } else { LABEL };
            figure.text((left - 12.0, f64::midpoint(top, bottom)), &style.fit(label, label_room), style, HPos::Right);
            for (slot, (series, bar)) in bars.iter().enumerate() {
                draw_bar(
                    &mut figure,
                    &scale,
                    top + ROW_GAP / 2.0 + BAR * (slot as f64 + 0.5),
                    &self.series[*series],
                    bar,
                );
            }
            figure.fill((scale.at(1.0) - 0.5, top), (scale.at(1.0) + 0.5, bottom), MUTED);
            figure.height = bottom;
        }
        axis(&mut figure);
        figure.height += 8.0;
        figure
    }
}

fn draw_bar(figure: &mut Figure, scale: &Scale, y: f64, series: &Series, bar: &Bar) {
    let origin = scale.at(1.0);
    let ratio = match bar {
        Bar::Ratio(ratio) => ratio,
        Bar::Failed(what) => {
            let (text, style) = (SMALL.fit(&format!("{}: {what}", series.name), 300.0), SMALL.coloured(ALARM));
            let (x, align) =
                if origin < WIDTH - 330.0 { (origin + 6.0, HPos::Left) } else { (origin - 6.0, HPos::Right) };
            return figure.text((x, y), &text, style, align);
        }
    };
    let end = scale.at(ratio.value);
    figure.fill((origin.min(end), y - 5.5), (origin.max(end), y + 5.5), series.colour);
    let mut rightmost = origin.max(end);
    if let Some(ends) = ratio.interval {
        let [low, high] = ends.map(|end| scale.at(end));
        figure.fill((low, y - 0.5), (high, y + 0.5), INK);
        // An end without a cap runs off the axis.
        for x in ends.into_iter().filter(|&end| scale.covers(end)).map(|end| scale.at(end)) {
            figure.fill((x - 0.5, y - 3.0), (x + 0.5, y + 3.0), INK);
        }
        rightmost = rightmost.max(high);
    }
    figure.text((rightmost + 6.0, y), &text::times(ratio.value), SMALL, HPos::Left);
}
