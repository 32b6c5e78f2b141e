//! Curves on a log axis, with lanes of marks below them on the same horizontal axis.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::Series;
use super::figure::{Figure, MARGIN, Point, WIDTH};
use super::lettering::NOTE;
use super::scale::Scale;
use crate::palette::{GRID, PAPER};

const HEIGHT: f64 = 210.0;
const LANE: f64 = 17.0;
const LEFT: f64 = 150.0;
/// A curve with more points than this has no dots.
const MOST_DOTS: usize = 60;

pub struct Line {
    pub series: Series,
    pub points: Vec<Point>,
    /// A point to ring.
    pub ring: Option<usize>,
}

pub struct Mark {
    pub from: f64,
    pub to: f64,
    pub colour: RGBColor,
}

pub struct Lane {
    pub label: String,
    pub marks: Vec<Mark>,
}

pub struct Lines<'a> {
    pub title: String,
    pub note: String,
    pub lines: Vec<Line>,
    pub lanes: Vec<Lane>,
    pub x_label: &'a dyn Fn(f64) -> String,
    pub y_label: &'a dyn Fn(f64) -> String,
}

impl Lines<'_> {
    pub fn figure(&self) -> Figure {
        let legend: Vec<Series> = self.lines.iter().map(|line| line.series.clone()).collect();
        let mut figure = Figure::new(&self.title, &self.note, &legend);
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let (top, bottom, right) = (figure.height + 6.0, figure.height + 6.0 + HEIGHT, WIDTH - MARGIN - 44.0);
        let x = Scale::linear(0.0, points().map(|point| point.0).fold(0.0, f64::max), (LEFT, right));
        let y = Scale::log(points().map(|point| point.1), (bottom, top));
        let floor = bottom + 4.0 + LANE * self.lanes.len() as f64;

        for tick in y.ticks(26.0) {
            figure.fill((LEFT, y.at(tick) - 0.5), (right, y.at(tick) + 0.5), GRID);
            figure.text((LEFT - 10.0, y.at(tick)), &(self.y_label)(tick), NOTE, HPos::Right);
        }
        for tick in x.ticks(90.0) {
            figure.fill((x.at(tick) - 0.5, top), (x.at(tick) + 0.5, floor), GRID);
            figure.text((x.at(tick), floor + 12.0), &NOTE.fit(&(self.x_label)(tick), 86.0), NOTE, HPos::Center);
        }
        for (index, lane) in self.lanes.iter().enumerate() {
            let middle = bottom + 4.0 + LANE * (index as f64 + 0.5);
            figure.text((LEFT - 10.0, middle), &NOTE.fit(&lane.label, LEFT - 10.0 - MARGIN), NOTE, HPos::Right);
            for mark in &lane.marks {
                let from = x.at(mark.from);
                figure.fill((from, middle - 5.0), (x.at(mark.to).max(from + 2.0), middle + 5.0), mark.colour);
            }
        }
        for Line { series, points, ring } in &self.lines {
            let pixels: Vec<Point> = points.iter().map(|point| (x.at(point.0), y.at(point.1))).collect();
            figure.line(pixels.clone(), series.colour, 1.5);
            for &pixel in pixels.iter().filter(|_| pixels.len() <= MOST_DOTS) {
                figure.dot(pixel, 2.5, series.colour);
            }
            if let Some(&pixel) = ring.and_then(|ring| pixels.get(ring)) {
                figure.dot(pixel, 5.5, series.colour);
                figure.dot(pixel, 3.0, PAPER);
            }
        }
        figure.height = floor + 32.0;
        figure
    }
}
