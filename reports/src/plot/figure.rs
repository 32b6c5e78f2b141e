//! A laid-out plot: shapes in CSS pixels, which plotters draws as SVG for the page and as a PNG of twice the density.

use std::path::Path;

use anyhow::{Context, Result};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Series;
use super::lettering::{LABEL, NOTE, TITLE, Type};
use crate::palette::PAPER;

pub const WIDTH: f64 = 920.0;
pub const MARGIN: f64 = 16.0;
/// Taller figures are drawn at single density, to bound memory.
const MAX_DENSE_HEIGHT: f64 = 4000.0;

pub type Point = (f64, f64);

enum Shape {
    Box(Point, Point, RGBColor),
    Line(Vec<Point>, RGBColor, f64),
    Dot(Point, f64, RGBColor),
    Text(Point, String, Type, HPos),
}

pub struct Figure {
    pub title: String,
    /// Also where the next thing goes.
    pub height: f64,
    shapes: Vec<Shape>,
}

impl Figure {
    /// A figure with its title, a line on how to read it, and a legend.
    pub fn new(title: &str, note: &str, legend: &[Series]) -> Self {
        let mut figure = Self { title: title.to_owned(), height: 36.0, shapes: Vec::new() };
        figure.text((MARGIN, 24.0), &TITLE.fit(title, WIDTH - 2.0 * MARGIN), TITLE, HPos::Left);
        figure.begin_part(note, legend);
        figure
    }

    /// Adds a line on how to read what follows, and its legend.
    pub fn begin_part(&mut self, note: &str, legend: &[Series]) {
        self.text((MARGIN, self.height + 11.0), &NOTE.fit(note, WIDTH - 2.0 * MARGIN), NOTE, HPos::Left);
        self.height += 32.0;
        let mut x = MARGIN;
        for Series { name, colour } in legend {
            let name = LABEL.fit(name, 300.0);
            let width = 17.0 + LABEL.width(&name);
            if x + width > WIDTH - MARGIN {
                (x, self.height) = (MARGIN, self.height + 20.0);
            }
            let y = self.height + 4.0;
            self.fill((x, y - 6.0), (x + 12.0, y + 6.0), *colour);
            self.text((x + 17.0, y), &name, LABEL, HPos::Left);
            x += width + 18.0;
        }
        self.height += if legend.is_empty() { 0.0 } else { 22.0 };
    }

    pub fn fill(&mut self, from: Point, to: Point, colour: RGBColor) {
        self.shapes.push(Shape::Box(from, to, colour));
    }

    pub fn line(&mut self, points: Vec<Point>, colour: RGBColor, width: f64) {
        self.shapes.push(Shape::Line(points, colour, width));
    }

    pub fn dot(&mut self, centre: Point, radius: f64, colour: RGBColor) {
        self.shapes.push(Shape::Dot(centre, radius, colour));
    }

    /// `at` is level with the middle of the letters.
    pub fn text(&mut self, at: Point, text: &str, style: Type, align: HPos) {
        self.shapes.push(Shape::Text(at, text.to_owned(), style, align));
    }

    fn texts(&self) -> impl Iterator<Item = (Point, &str, Type, HPos)> {
        self.shapes.iter().filter_map(|shape| match shape {
            Shape::Text(at, text, style, align) => Some((*at, text.as_str(), *style, *align)),
            _ => None,
        })
    }

    pub fn svg(&self) -> Result<String> {
        // Its coordinates are whole numbers, so it is drawn large and the page scales it down.
        const DENSITY: f64 = 2.0;
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, self.size(DENSITY)).into_drawing_area();
        self.draw_shapes(&area, DENSITY, usize::MAX)?;
        for (at, text, style, align) in self.texts() {
            let weight = if style.bold { FontStyle::Bold } else { FontStyle::Normal };
            let font = FontDesc::new(FontFamily::SansSerif, style.size * DENSITY, weight);
            area.draw_text(text, &font.color(&style.colour).pos(Pos::new(align, VPos::Center)), pixel(at, DENSITY))?;
        }
        area.present()?;
        drop(area);
        Ok(svg)
    }

    pub fn write_png(&self, path: &Path) -> Result<()> {
        let density = if self.height > MAX_DENSE_HEIGHT { 1.0 } else { 2.0 };
        // Under another name until it is whole. The ending tells plotters the format.
        let unfinished = path.with_extension("part.png");
        let area = BitMapBackend::new(&unfinished, self.size(density)).into_drawing_area();
        // In a bitmap, plotters mitres the joints of a thick path, and sharp ones become spikes.
        self.draw_shapes(&area, density, 1)?;
        for (at, text, style, align) in self.texts() {
            let (left, middle) = pixel((left_edge(at, style.width(text), align), at.1), density);
            Type { size: style.size * density, ..style }.rasterize(text, |x, y, coverage| {
                // Drawing into memory cannot fail.
                let _ = area.draw_pixel((left + x, middle + y), &style.colour.mix(coverage));
            });
        }
        let finish = || Ok::<_, anyhow::Error>(area.present().map(|()| std::fs::rename(&unfinished, path))??);
        finish().with_context(|| format!("cannot write {}", path.display()))
    }

    fn size(&self, density: f64) -> (u32, u32) {
        ((WIDTH * density) as u32, (self.height * density) as u32)
    }

    fn draw_shapes<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        area: &DrawingArea<B, Shift>,
        density: f64,
        segments_in_a_path: usize,
    ) -> Result<()> {
        let pixel = |point: &Point| pixel(*point, density);
        area.fill(&PAPER)?;
        for shape in &self.shapes {
            match shape {
                Shape::Box(from, to, colour) => {
                    area.draw(&Rectangle::new([pixel(from), pixel(to)], colour.filled()))?
                }
                Shape::Dot(at, radius, colour) => {
                    area.draw(&Circle::new(pixel(at), radius * density, colour.filled()))?
                }
                Shape::Line(points, colour, width) => {
                    let style = colour.stroke_width((width * density).round() as u32);
                    for start in (0..points.len()).step_by(segments_in_a_path) {
                        let path = points[start..].iter().take(segments_in_a_path.saturating_add(1));
                        area.draw(&PathElement::new(path.map(pixel).collect::<Vec<_>>(), style))?;
                    }
                }
                Shape::Text(..) => {}
            }
        }
        Ok(())
    }
}

fn pixel((x, y): Point, density: f64) -> (i32, i32) {
    ((x * density).round() as i32, (y * density).round() as i32)
}

fn left_edge(at: Point, width: f64, align: HPos) -> f64 {
    match align {
        HPos::Left => at.0,
        HPos::Center => at.0 - width / 2.0,
        HPos::Right => at.0 - width,
    }
}

#[cfg(test)]
mod tests {
    use tierup_suites::stats::Ratio;

    use super::*;
    use crate::palette::BASELINE;
    use crate::plot::{Bar, RatioRow, Ratios};

    #[test]
    fn labels_stay_apart_and_on_the_figure() {
        for (count, step) in [(1, 1.0), (200, 1.0001), (200, 1.05), (30, 0.5)] {
            let row = |at: i32| {
                let value = f64::powi(step, at);
                let ratio = Ratio { value, interval: Some([value / 50.0, value * 50.0]) };
                let bars = vec![(0, Bar::Ratio(ratio)), (0, Bar::Failed("timeout".to_owned()))];
                RatioRow::Bars { label: format!("{}{at}", "long/".repeat(at as usize)), strong: at == 0, bars }
            };
            let series = vec![Series { name: "a configuration".to_owned(), colour: BASELINE }; 12];
            let rows = (0..count).map(row).collect();
            let figure = Ratios { title: "Title ".repeat(50), note: "note".to_owned(), series, rows }.figure();
            let bounds = |(at, text, style, align): (Point, &str, Type, HPos)| {
                let (left, half) = (left_edge(at, style.width(text), align), style.size / 2.0);
                [left, left + style.width(text), at.1 - half, at.1 + half]
            };
            let boxes: Vec<[f64; 4]> = figure.texts().map(bounds).collect();
            for (index, a) in boxes.iter().enumerate() {
                assert!(a[0] >= 0.0 && a[1] <= WIDTH && a[2] >= 0.0 && a[3] <= figure.height, "{a:?} is outside");
                for b in &boxes[..index] {
                    assert!(a[1] <= b[0] || b[1] <= a[0] || a[3] <= b[2] || b[3] <= a[2], "{a:?} meets {b:?}");
                }
            }
        }
    }
}
