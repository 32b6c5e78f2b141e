//! Counts as stacked bars.

use plotters::style::text_anchor::HPos;

use super::Series;
use super::figure::{Figure, MARGIN, WIDTH};
use super::lettering::{LABEL, NOTE, SMALL};
use super::scale::{Scale, round_label};
use crate::palette::GRID;

const ROW: f64 = 22.0;

pub struct Stacks {
    pub title: String,
    pub note: String,
    pub series: Vec<Series>,
    /// A label, and a count for each series.
    pub rows: Vec<(String, Vec<u64>)>,
}

impl Stacks {
    pub fn figure(&self) -> Figure {
        let mut figure = Figure::new(&self.title, &self.note, &self.series);
        if self.rows.is_empty() {
            return figure;
        }
        let label_room = self.rows.iter().map(|row| LABEL.width(&row.0)).fold(60.0, f64::max).min(340.0);
        let most = self.rows.iter().map(|row| row.1.iter().map(|&count| count as f64).sum()).fold(0.0, f64::max);
        let left = MARGIN + label_room + 12.0;
        let scale = Scale::linear(0.0, most, (left, WIDTH - MARGIN - 50.0));
        let (top, bottom) = (figure.height + 4.0, figure.height + 4.0 + ROW * self.rows.len() as f64);
        for tick in scale.ticks(60.0) {
            figure.fill((scale.at(tick) - 0.5, top), (scale.at(tick) + 0.5, bottom), GRID);
            figure.text((scale.at(tick), bottom + 12.0), &round_label(tick), NOTE, HPos::Center);
        }
        for (index, (label, counts)) in self.rows.iter().enumerate() {
            let (y, mut sum) = (top + ROW * (index as f64 + 0.5), 0.0);
            figure.text((left - 12.0, y), &LABEL.fit(label, label_room), LABEL, HPos::Right);
            for (&count, series) in counts.iter().zip(&self.series).filter(|(count, _)| **count > 0) {
                let from = scale.at(sum);
                sum += count as f64;
                figure.fill((from, y - 7.0), ((scale.at(sum) - 1.0).max(from + 1.0), y + 7.0), series.colour);
            }
            figure.text((scale.at(sum) + 6.0, y), &round_label(sum), SMALL, HPos::Left);
        }
        figure.height = bottom + 32.0;
        figure
    }
}
