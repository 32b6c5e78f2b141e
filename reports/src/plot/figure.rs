//! A laid-out plot: shapes in CSS pixels, which plotters draws as SVG for the page and as a PNG of twice the density.

use std::path::Path;
use std::sync::Once;

use anyhow::{Context, Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{FontStyle, register_font};
use tierup_suites::text::one_line;

use super::Series;
use crate::palette::{INK, MUTED, PAPER};

pub const WIDTH: f64 = 920.0;
pub const MARGIN: f64 = 16.0;
/// Taller figures are drawn at single density, to bound memory.
const MAX_DENSE_HEIGHT: f64 = 4000.0;

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub struct Type {
    size: f64,
    colour: RGBColor,
    bold: bool,
}

pub const TITLE: Type = Type { size: 21.0, colour: INK, bold: true };
pub const HEADING: Type = Type { size: 15.0, colour: INK, bold: true };
pub const LABEL: Type = Type { size: 15.0, colour: INK, bold: false };
pub const NOTE: Type = Type { size: 14.0, colour: MUTED, bold: false };
pub const SMALL: Type = Type { size: 13.0, colour: MUTED, bold: false };

impl Type {
    fn font(self, density: f64) -> FontDesc<'static> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            for (style, bytes) in
                [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())]
            {
                assert!(register_font("sans-serif", style, bytes).is_ok(), "the built-in font is valid");
            }
        });
        FontDesc::new(
            FontFamily::SansSerif,
            self.size * density,
            if self.bold { FontStyle::Bold } else { FontStyle::Normal },
        )
    }

    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    pub fn width(self, text: &str) -> f64 {
        self.font(1.0).box_size(text).map_or(0.0, |size| f64::from(size.0))
    }

    /// One line no wider than `room`. The middle goes first, since names tend to differ at their ends.
    pub fn fit(self, text: &str, room: f64) -> String {
        let letters: Vec<char> = one_line(text, 400).chars().collect();
        let cut = |keep: usize| match keep {
            _ if keep == letters.len() => letters.iter().collect(),
            _ => letters[..keep / 2].iter().chain(&['…']).chain(&letters[letters.len() - keep.div_ceil(2)..]).collect(),
        };
        let whole: String = cut(letters.len());
        let guess = (letters.len() as f64 * (room / self.width(&whole)).min(1.0)) as usize;
        (0..=guess.min(letters.len())).rev().map(cut).find(|text| self.width(text) <= room).unwrap_or_default()
    }
}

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
        let mut figure = Self { title: title.to_owned(), height: 68.0, shapes: Vec::new() };
        let room = WIDTH - 2.0 * MARGIN;
        figure.text((MARGIN, 24.0), &TITLE.fit(title, room), TITLE, HPos::Left);
        figure.text((MARGIN, 47.0), &NOTE.fit(note, room), NOTE, HPos::Left);
        let mut x = MARGIN;
        for Series { name, colour } in legend {
            let name = LABEL.fit(name, 300.0);
            let width = 17.0 + LABEL.width(&name);
            if x + width > WIDTH - MARGIN {
                (x, figure.height) = (MARGIN, figure.height + 20.0);
            }
            let y = figure.height + 4.0;
            figure.fill((x, y - 6.0), (x + 12.0, y + 6.0), *colour);
            figure.text((x + 17.0, y), &name, LABEL, HPos::Left);
            x += width + 18.0;
        }
        figure.height += if legend.is_empty() { 0.0 } else { 22.0 };
        figure
    }

    pub fn fill(&mut self, from: Point, to: Point, colour: RGBColor) {
        self.shapes.push(Shape::Box(from, to, colour));
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, colour: RGBColor, width: f64) {
        self.shapes.push(Shape::Line(points.into(), colour, width));
    }

    pub fn dot(&mut self, centre: Point, radius: f64, colour: RGBColor) {
        self.shapes.push(Shape::Dot(centre, radius, colour));
    }

    /// `at` is level with the middle of the letters.
    pub fn text(&mut self, at: Point, text: &str, style: Type, align: HPos) {
        self.shapes.push(Shape::Text(at, text.to_owned(), style, align));
    }

    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, self.size(2.0)).into_drawing_area(), 2.0)?;
        Ok(svg)
    }

    pub fn write_png(&self, path: &Path) -> Result<()> {
        let density = if self.height > MAX_DENSE_HEIGHT { 1.0 } else { 2.0 };
        self.draw(BitMapBackend::new(path, self.size(density)).into_drawing_area(), density)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn size(&self, density: f64) -> (u32, u32) {
        ((WIDTH * density) as u32, (self.height * density) as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: DrawingArea<B, Shift>, density: f64) -> Result<()> {
        let pixel = |&(x, y): &Point| ((x * density).round() as i32, (y * density).round() as i32);
        let draw = |shape: &Shape| match shape {
            Shape::Box(from, to, colour) => area.draw(&Rectangle::new([pixel(from), pixel(to)], colour.filled())),
            Shape::Dot(centre, radius, colour) => {
                area.draw(&Circle::new(pixel(centre), radius * density, colour.filled()))
            }
            Shape::Line(points, colour, width) => {
                let style = colour.stroke_width((width * density).round() as u32);
                area.draw(&PathElement::new(points.iter().map(pixel).collect::<Vec<_>>(), style))
            }
            Shape::Text(at, text, style, align) => {
                let style = style.font(density).color(&style.colour).pos(Pos::new(*align, VPos::Center));
                area.draw_text(text, &style, pixel(at))
            }
        };
        let all = area.fill(&PAPER).and_then(|()| self.shapes.iter().try_for_each(draw));
        all.and_then(|()| area.present()).map_err(|error| anyhow!("{error}"))
    }
}
