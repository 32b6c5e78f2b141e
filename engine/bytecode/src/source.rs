//! Source text, and what error messages and stack traces read from it.

use std::cell::OnceCell;
use std::rc::Rc;

use tierup_syntax::LineIndex;

use crate::Text;

/// The text of a script, with the name that errors and reports show for it.
pub struct Source {
    pub name: String,
    /// UTF-8 that may also hold lone surrogates.
    pub text: Vec<u8>,
    lines: OnceCell<LineIndex>,
}

impl Source {
    /// Ends the name of text given to `eval` or `Function`, after the name of the file whose code gave it.
    pub const DYNAMIC_SUFFIX: &str = " > eval";
    /// The name of the parts of the standard library that are written in JavaScript. Stack traces leave them out.
    pub const BUILTIN_NAME: &str = "<built-in>";

    pub fn new(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Rc<Source> {
        Rc::new(Source { name: name.into(), text: text.into(), lines: OnceCell::new() })
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }

    /// The line and the column of a byte offset. Both start at 1, and columns count UTF-16 code units.
    pub fn line_column(&self, position: u32) -> (u32, u32) {
        let place = self.lines().locate(&self.text, position);
        (place.line, place.column)
    }

    /// The text of a line that [`Source::line_column`] gave.
    pub fn line(&self, line: u32) -> Text {
        self.lines().line(&self.text, line).into()
    }

    pub fn slice(&self, span: std::ops::Range<u32>) -> Text {
        tierup_syntax::Text(&self.text[span.start as usize..span.end as usize]).into()
    }

    /// The identifier that starts at `position`, for an error message.
    pub fn name_at(&self, position: u32) -> String {
        self.slice(position..self.run_end(position, is_name_byte)).to_string()
    }

    /// The callee of the call or `new` at `position`, if it is a name or a chain of names such as `a.b.c`.
    pub fn callee_at(&self, position: u32) -> Option<String> {
        let in_chain = |byte| is_name_byte(byte) || byte == b'.';
        let skip_space = |position| self.run_end(position, |byte| byte.is_ascii_whitespace());
        let before = &self.text[..position as usize];
        let mut start = position - before.iter().rev().take_while(|&&byte| in_chain(byte)).count() as u32;
        let is_new = start == position && self.name_at(position) == "new";
        if is_new {
            start = skip_space(position + 3);
        }
        let end = self.run_end(start, in_chain);
        let next = self.text.get(skip_space(end) as usize).copied().unwrap_or(b';');
        let is_whole = if is_new { next != b'[' } else { next == b'(' };
        let chain = Some(self.slice(start..end).to_string()).filter(|chain| is_whole && !chain.is_empty())?;
        Some(match chain.strip_prefix("...") {
            Some(spread) => spread.to_owned(),
            None if chain.starts_with('.') => format!("(intermediate value){chain}"),
            None => chain,
        })
    }

    fn run_end(&self, start: u32, accepts: impl Fn(u8) -> bool) -> u32 {
        start + self.text[start as usize..].iter().take_while(|&&byte| accepts(byte)).count() as u32
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'#' | 128..)
}
