//! Text for plots. It is measured and, in a PNG, drawn here, because plotters spaces letters unevenly.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};
use plotters::style::RGBColor;
use tierup_suites::text::one_line;

use crate::palette::{INK, MUTED};

#[derive(Clone, Copy)]
pub struct Type {
    /// The height of a line.
    pub size: f64,
    pub colour: RGBColor,
    pub bold: bool,
}

pub const TITLE: Type = Type { size: 21.0, colour: INK, bold: true };
pub const HEADING: Type = Type { size: 15.0, colour: INK, bold: true };
pub const LABEL: Type = Type { size: 15.0, colour: INK, bold: false };
pub const NOTE: Type = Type { size: 14.0, colour: MUTED, bold: false };
pub const SMALL: Type = Type { size: 13.0, colour: MUTED, bold: false };

static FONTS: LazyLock<[FontRef; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()].map(|bytes| FontRef::try_from_slice(bytes).expect("a valid font"))
});

impl Type {
    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { colour, ..self }
    }

    fn font(self) -> &'static FontRef<'static> {
        &FONTS[usize::from(self.bold)]
    }

    /// Each letter with the place where it ends, on a line that starts at zero.
    fn lay_out(self, text: &str) -> impl Iterator<Item = (Glyph, f32)> {
        let font = self.font().as_scaled(self.size as f32);
        text.chars().scan(0.0, move |pen, letter| {
            let glyph = Glyph { position: point(*pen, 0.0), ..font.scaled_glyph(letter) };
            *pen += font.h_advance(glyph.id);
            Some((glyph, *pen))
        })
    }

    pub fn width(self, text: &str) -> f64 {
        self.lay_out(text).last().map_or(0.0, |(_, end)| f64::from(end))
    }

    /// One line no wider than `room`. The middle goes first, since names tend to differ at their ends.
    pub fn fit(self, text: &str, room: f64) -> String {
        let whole = one_line(text, 400);
        if self.width(&whole) <= room {
            return whole;
        }
        let half = ((room - self.width("…")) / 2.0) as f32;
        let fitting = |text: &str| self.lay_out(text).take_while(|&(_, end)| end <= half).count();
        let (head, tail) = (fitting(&whole), fitting(&whole.chars().rev().collect::<String>()));
        whole.chars().take(head).chain(['…']).chain(whole.chars().skip(whole.chars().count() - tail)).collect()
    }

    /// Gives the coverage of each pixel of a line that starts at zero and has the middle of its letters at zero.
    pub fn rasterize(self, text: &str, mut pixel: impl FnMut(i32, i32, f64)) {
        let baseline = (self.size * 0.29).round() as i32;
        for outline in self.lay_out(text).filter_map(|(glyph, _)| self.font().outline_glyph(glyph)) {
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                pixel(corner.x as i32 + x as i32, baseline + corner.y as i32 + y as i32, f64::from(coverage.min(1.0)));
            });
        }
    }
}
