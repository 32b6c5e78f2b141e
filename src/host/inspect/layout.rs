//! Laying out the entries of an object on one line, on several, or in columns, at the places where Node.js does.

const LINE_WIDTH: usize = 80;
const MAX_COLUMNS: usize = 12;
const SEPARATOR: &str = ", ";

fn width(text: &str) -> usize {
    text.chars().count()
}

/// An object whose entries have been put into words.
#[derive(Default)]
pub(super) struct Block {
    /// What a function, an error or the like shows before its brace.
    pub base: String,
    /// The class, and the opening brace or bracket.
    pub open: String,
    pub entries: Vec<String>,
}

impl Block {
    pub fn render(self, indent: usize, may_use_one_line: bool) -> String {
        let Block { base, open, entries } = self;
        let close = if open.ends_with('[') { "]" } else { "}" };
        let total: usize = entries.iter().map(|entry| width(entry) + 2).sum();
        let fits = total + indent + width(&open) + width(&base) + 10 <= LINE_WIDTH;
        let is_flat = !entries.iter().chain([&base]).any(|text| text.contains('\n'));
        let base = if base.is_empty() { base } else { base + " " };
        if may_use_one_line && fits && is_flat {
            return format!("{base}{open} {} {close}", entries.join(SEPARATOR));
        }
        let line = format!("\n{:indent$}", "");
        format!("{base}{open}{line}  {}{line}{close}", entries.join(&format!(",{line}  ")))
    }
}

/// Rows of several short entries each, in about a square, or nothing if the entries are too long or uneven for that.
pub(super) fn columns(entries: &[String], indent: usize, align_right: bool) -> Option<Vec<String>> {
    let widths: Vec<usize> = entries.iter().map(|entry| width(entry) + SEPARATOR.len()).collect();
    let (widest, total) = (*widths.iter().max()?, widths.iter().sum::<usize>());
    if widest * 3 + indent >= LINE_WIDTH || (total <= 5 * widest && widest > 8) {
        return None;
    }
    let count = entries.len() as f64;
    let typical = (widest as f64 - 3.0 - (widest as f64 - total as f64 / count).sqrt()).max(1.0);
    // A character is about 2.5 times as high as it is wide.
    let square = ((2.5 * typical * count).sqrt() / typical).round() as usize;
    let columns = square.min((LINE_WIDTH - indent) / widest).min(MAX_COLUMNS);
    let row = |cells: &[String]| {
        let cell = |(column, text): (usize, &String)| {
            let padding =
                widths.iter().skip(column).step_by(columns).max().unwrap_or(&0) - width(text) - SEPARATOR.len();
            let is_last = column + 1 == cells.len();
            match align_right {
                true => format!("{:padding$}{text}{}", "", if is_last { "" } else { SEPARATOR }),
                false if is_last => text.clone(),
                false => format!("{text}{SEPARATOR}{:padding$}", ""),
            }
        };
        cells.iter().enumerate().map(cell).collect()
    };
    (columns > 1).then(|| entries.chunks(columns).map(row).collect())
}

/// A string as a literal, in the quotes that need no escapes. A long one is broken after each line feed.
pub(super) fn string(units: &[u16], indent: usize) -> String {
    if units.len() <= 16 || units.len() + indent + 4 <= LINE_WIDTH {
        return quote(units);
    }
    let lines: Vec<String> = units.split_inclusive(|&unit| unit == u16::from(b'\n')).map(quote).collect();
    lines.join(&format!(" +\n{:indent$}  ", ""))
}

pub(super) fn quote(units: &[u16]) -> String {
    let quote = ['\'', '"', '`'].into_iter().find(|&quote| !units.contains(&(quote as u16))).unwrap_or('\'');
    let mut text = String::from(quote);
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok('\u{8}') => text.push_str("\\b"),
            Ok('\u{C}') => text.push_str("\\f"),
            Ok(escaped @ ('\n' | '\r' | '\t' | '\\')) => text.extend(escaped.escape_default()),
            Ok(character) if character == quote => text.extend(['\\', quote]),
            Ok(control) if control.is_control() => text.push_str(&format!("\\x{:02X}", control as u32)),
            Ok(character) => text.push(character),
            Err(lone) => text.push_str(&format!("\\u{:04x}", lone.unpaired_surrogate())),
        }
    }
    text.push(quote);
    text
}
