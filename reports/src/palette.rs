//! Colours that people with any common colour blindness can tell apart (Okabe and Ito's, then Paul Tol's).
//! A tier has the same colour in every plot and on the page.

use plotters::style::RGBColor;
use tierup_suites::config::Config;

/// The page's style sheet swaps these four for others in the dark.
pub const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);
pub const INK: RGBColor = RGBColor(0x1f, 0x23, 0x28);
pub const MUTED: RGBColor = RGBColor(0x65, 0x6d, 0x76);
pub const GRID: RGBColor = RGBColor(0xe1, 0xe4, 0xe8);

pub const INTERPRETER: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
pub const BASELINE: RGBColor = RGBColor(0x00, 0x9e, 0x73);
pub const OPTIMIZING: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub const ALARM: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

/// For everything that is not a tier.
pub const OTHERS: [RGBColor; 9] = [
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0xdd, 0xcc, 0x77),
    RGBColor(0x77, 0x66, 0xcc),
    RGBColor(0x44, 0xaa, 0x99),
    RGBColor(0xcc, 0x66, 0x77),
    RGBColor(0x99, 0x99, 0x99),
];

/// What a process's time goes to, by its name in the results.
pub const WORK: [(&str, RGBColor); 6] = [
    ("interpreter", INTERPRETER),
    ("baseline", BASELINE),
    ("optimizing", OPTIMIZING),
    ("compiler", OTHERS[0]),
    ("collector", OTHERS[1]),
    ("other", OTHERS[8]),
];

fn of_tier(config: &Config) -> Option<RGBColor> {
    WORK[..3].iter().find(|tier| tier.0 == config.name).map(|tier| tier.1)
}

pub fn of_config(configs: &[Config], column: usize) -> RGBColor {
    let others_before = configs[..column].iter().filter(|config| of_tier(config).is_none()).count();
    of_tier(&configs[column]).unwrap_or(OTHERS[others_before % OTHERS.len()])
}

pub fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
