//! The text that `dump` prints: a section for each function, with a comment wherever the source line changes.

use std::ops::Range;
use std::rc::Rc;

use tierup_backend::Line;
use tierup_bytecode::Source;

use crate::cli::excerpt;

pub struct Page {
    text: String,
    shows_source: bool,
}

/// What a comment says of where the lines below it come from.
pub struct Place {
    label: String,
    /// The source, and the line and column in it.
    quote: Option<(Rc<Source>, u32, u32)>,
}

impl Place {
    pub fn in_source(source: &Rc<Source>, position: u32) -> Place {
        let (line, column) = source.line_column(position);
        Place::on_line(source, line, column)
    }

    pub fn on_line(source: &Rc<Source>, line: u32, column: u32) -> Place {
        Place { label: line.to_string(), quote: Some((source.clone(), line, column)) }
    }

    pub fn at_offset(offset: u32) -> Place {
        Place { label: format!("{offset:#x}"), quote: None }
    }

    /// Names the file if it is not the function's own, and the function if it was inlined.
    pub fn within(self, file: Option<&str>, inlined: Option<&str>) -> Place {
        let file = file.map_or(String::new(), |file| format!("{}:", file.escape_debug()));
        let inlined = inlined.map_or(String::new(), |name| format!(" ({}, inlined)", name.escape_debug()));
        Place { label: format!("{file}{}{inlined}", self.label), ..self }
    }

    fn comment(&self) -> String {
        match &self.quote {
            Some((source, line, column)) => {
                format!("; {}: {}", self.label, excerpt::line(source, *line, *column).trim())
            }
            None => format!("; {}", self.label),
        }
    }
}

impl Page {
    pub fn new(shows_source: bool) -> Page {
        Page { text: String::new(), shows_source }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    /// Starts a function's section. `start` is its line and column.
    pub fn heading(&mut self, name: &str, start: Option<(u32, u32)>) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        let start = start.map_or(String::new(), |(line, column)| format!(" at {line}:{column}"));
        self.push(&format!("{gap}function {}{start}", name.escape_debug()));
    }

    pub fn lines<T>(&mut self, lines: impl IntoIterator<Item = Line<T>>, place: impl Fn(T) -> Option<Place>) {
        let mut last = String::new();
        for Line { origin, text } in lines {
            let comment = origin.filter(|_| self.shows_source).and_then(&place).map(|place| place.comment());
            if let Some(comment) = comment.filter(|comment| *comment != last) {
                self.push(&comment);
                last = comment;
            }
            self.push(&text);
        }
    }

    pub fn token(&mut self, source: &Source, span: Range<u32>, kind: &str) {
        let (line, column) = source.line_column(span.start);
        let text = source.slice(span).to_string().replace('\n', "\\n");
        self.push(&format!("{:<9} {kind:<15} {text}", format!("{line}:{column}")));
    }
}
