//! One line of a user's source, fit to print among other output.

use tierup_bytecode::Source;

/// The most UTF-16 units that are shown of a line.
const WIDTH: usize = 120;

/// The line's text, or the part around `column` if it is long.
pub fn line(source: &Source, line: u32, column: u32) -> String {
    let text = source.line(line);
    let start = Some(column as usize).filter(|&column| column > WIDTH - 20).map_or(0, |column| column - WIDTH / 4);
    let mut units = text.units().skip(start);
    let shown = String::from_utf16_lossy(&units.by_ref().take(WIDTH).collect::<Vec<_>>());
    let shown = shown.replace(|character: char| character.is_control() && character != '\t', "\u{FFFD}");
    format!("{}{shown}{}", if start > 0 { "…" } else { "" }, if units.next().is_some() { "…" } else { "" })
}
