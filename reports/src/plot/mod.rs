//! Kinds of plot. Each lays itself out as a [`Figure`], which grows with its rows, so that labels never meet.

mod figure;
mod lettering;
mod lines;
mod ratios;
mod scale;
mod shares;
mod stacks;

pub use figure::Figure;
pub use lines::{Lane, Line, Lines, Mark};
pub use ratios::{Bar, RatioRow, Ratios};
pub use scale::round_label;
pub use shares::Shares;
pub use stacks::Stacks;

use plotters::style::RGBColor;

/// An entry of a legend.
#[derive(Clone)]
pub struct Series {
    pub name: String,
    pub colour: RGBColor,
}
