//! The text format. Its parser knows the legacy `try` only in its flat form, so the folded form is rewritten first.

use std::borrow::Cow;
use std::path::Path;

use wast::lexer::{Lexer, TokenKind};

use crate::{Error, Result};

pub(super) fn to_binary(name: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    let not_text = |_| Error::Invalid { offset: 0, message: "this is neither the binary format nor UTF-8 text".into() };
    let text = unfold_legacy_try(str::from_utf8(bytes).map_err(not_text)?.trim_start_matches('\u{feff}'));
    wat::Parser::new().parse_str(Some(Path::new(name)), text).map_err(|error| Error::Text(error.to_string()))
}

pub(crate) fn lexer(text: &str) -> Lexer<'_> {
    let mut lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    lexer
}

/// What an open parenthesis starts.
#[derive(Clone, Copy, PartialEq)]
enum List {
    /// With the text that closes it.
    Try(&'static str),
    Clause,
    Other,
}

/// Turns `(try (do A) (catch $e B))` into `(nop try A catch $e B end)`, keeping every line where it is.
pub(crate) fn unfold_legacy_try(text: &str) -> Cow<'_, str> {
    if !text.contains("(do") {
        return text.into();
    }
    let (mut unfolded, mut copied, mut lists, mut opening) = (String::new(), 0, Vec::new(), None);
    let mut replace = |start: usize, end: usize, replacement: &str| {
        unfolded.extend([&text[copied..start], replacement]);
        copied = end;
    };
    for token in lexer(text).iter(0).map_while(std::result::Result::ok) {
        let (word, start) = (token.src(text), token.offset);
        if matches!(token.kind, TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment) {
            continue;
        }
        if let Some(parenthesis) = opening.take() {
            let list = match (word, lists.last_mut()) {
                ("try", _) => {
                    replace(start, start, "nop ");
                    List::Try(" end)")
                }
                ("do" | "catch" | "catch_all" | "delegate", Some(List::Try(closing))) => {
                    replace(parenthesis, parenthesis + 1, " ");
                    match word {
                        "do" => replace(start, start + word.len(), "  "),
                        "delegate" => *closing = ")",
                        _ => {}
                    }
                    List::Clause
                }
                _ => List::Other,
            };
            lists.push(list);
        }
        match token.kind {
            TokenKind::LParen => opening = Some(start),
            TokenKind::RParen => match lists.pop() {
                Some(List::Try(closing)) => replace(start, start + 1, closing),
                Some(List::Clause) => replace(start, start + 1, " "),
                _ => {}
            },
            _ => {}
        }
    }
    (unfolded + &text[copied..]).into()
}
