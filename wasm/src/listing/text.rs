//! From a module back to the text that it was written in.

use rustc_hash::FxHashMap;
use wast::Wat;
use wast::core::{FuncKind, ModuleField, ModuleKind};
use wast::lexer::TokenKind;
use wast::parser::{self, ParseBuffer};

use super::instructions;
use crate::Module;
use crate::module::FuncIndex;
use crate::module::text::{lexer, unfold_legacy_try};

/// The line of each instruction, by its offset in the binary form. Lines start at 1.
#[derive(Default)]
pub struct TextMap(FxHashMap<u32, u32>);

impl TextMap {
    /// `text` is what `module` was made from. A module that the text holds in binary form has no lines.
    pub fn new(module: &Module, text: &str) -> TextMap {
        let text = unfold_legacy_try(text);
        let Ok(mut buffer) = ParseBuffer::new(&text) else { return TextMap::default() };
        let Ok(Wat::Module(wast::core::Module { kind: ModuleKind::Text(fields), .. })) =
            parser::parse(buffer.track_instr_spans(true))
        else {
            return TextMap::default();
        };
        let bodies = fields.iter().filter_map(|field| match field {
            ModuleField::Func(wast::core::Func { kind: FuncKind::Inline { expression, .. }, .. }) => {
                Some(expression.instr_spans.as_deref().unwrap_or_default())
            }
            _ => None,
        });
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(position, _)| position).collect();
        let line_of = |span: &wast::token::Span| line_ends.partition_point(|&end| end < span.offset()) as u32 + 1;
        let lines = bodies.zip(module.0.imported_functions()..).flat_map(|(spans, function)| {
            instructions::read(&module.0, FuncIndex(function)).map(|(_, offset)| offset).zip(spans.iter().map(line_of))
        });
        TextMap(lines.collect())
    }

    pub fn line(&self, offset: u32) -> Option<u32> {
        self.0.get(&offset).copied()
    }
}

/// The bytes and the kind of each token of a module's text, up to any that is malformed.
pub fn tokens(text: &str) -> Vec<(std::ops::Range<u32>, &'static str)> {
    let kind = |kind| match kind {
        TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment => None,
        TokenKind::LParen => Some("LeftParen"),
        TokenKind::RParen => Some("RightParen"),
        TokenKind::String => Some("String"),
        TokenKind::Id => Some("Identifier"),
        TokenKind::Keyword => Some("Keyword"),
        TokenKind::Annotation => Some("Annotation"),
        TokenKind::Reserved => Some("Reserved"),
        TokenKind::Integer(_) | TokenKind::Float(_) => Some("Number"),
    };
    let lexer = lexer(text);
    let tokens = lexer.iter(0).map_while(Result::ok);
    tokens.filter_map(|it| Some((it.offset as u32..it.offset as u32 + it.len, kind(it.kind)?))).collect()
}
