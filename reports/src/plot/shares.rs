//! Parts of a whole, as bars of one length, each with its largest parts in words.

use plotters::style::text_anchor::HPos;

use super::Series;
use super::figure::{Figure, MARGIN, WIDTH};
use super::lettering::{LABEL, NOTE, SMALL};
use crate::palette::GRID;

const ROW: f64 = 22.0;
const WORDS_ROOM: f64 = 210.0;

pub struct Shares {
    pub series: Vec<Series>,
    /// A label, and an amount for each series. Some amount is above zero.
    pub rows: Vec<(String, Vec<f64>)>,
}

impl Shares {
    /// Draws below what the figure already has.
    pub fn draw(&self, figure: &mut Figure) {
        let label_room = self.rows.iter().map(|row| LABEL.width(&row.0)).fold(122.0, f64::max).min(300.0);
        let (left, right) = (MARGIN + label_room + 12.0, WIDTH - MARGIN - WORDS_ROOM);
        let (top, at) = (figure.height + 4.0, |share: f64| left + share * (right - left));
        let bottom = top + ROW * self.rows.len() as f64;
        for percent in (0..=100).step_by(25) {
            let x = at(f64::from(percent) / 100.0);
            figure.fill((x - 0.5, top), (x + 0.5, bottom), GRID);
            figure.text((x, bottom + 12.0), &format!("{percent}%"), NOTE, HPos::Center);
        }
        for (index, (label, amounts)) in self.rows.iter().enumerate() {
            let (y, whole, mut sum) = (top + ROW * (index as f64 + 0.5), amounts.iter().sum::<f64>(), 0.0);
            figure.text((left - 12.0, y), &LABEL.fit(label, label_room), LABEL, HPos::Right);
            let mut parts: Vec<_> = amounts.iter().map(|amount| amount / whole).zip(&self.series).collect();
            for &(share, series) in parts.iter().filter(|part| part.0 > 0.0) {
                let from = at(sum);
                sum += share;
                figure.fill((from, y - 7.0), ((at(sum) - 1.0).max(from + 1.0), y + 7.0), series.colour);
            }
            parts.sort_by(|a, b| b.0.total_cmp(&a.0));
            let largest = parts.iter().take(2).filter(|part| part.0 >= 0.01);
            let words: Vec<_> =
                largest.map(|(share, series)| format!("{:.0}% {}", share * 100.0, series.name)).collect();
            figure.text((right + 8.0, y), &SMALL.fit(&words.join(", "), WORDS_ROOM - 8.0), SMALL, HPos::Left);
        }
        figure.height = bottom + 32.0;
    }
}
