//! Primary expressions: literals, names and what stands in parentheses.

use super::{Parsed, Parser};
use crate::ast::{
    Expr, ExprKind, Expression, FunctionId, Key, MethodKind, Pattern, Property, Template, TemplateString,
};
use crate::function::{Context, FunctionKind};
use crate::names::Name;
use crate::scanner::{cook, normalize_line_ends};
use crate::scope::Use;
use crate::text::Text;
use crate::token::TokenKind;

/// The words before a member's key.
#[derive(Clone, Copy)]
pub(super) struct Modifiers {
    pub start: u32,
    pub is_async: bool,
    pub is_generator: bool,
    pub kind: MethodKind,
}

impl Modifiers {
    pub fn is_plain(self) -> bool {
        !self.is_async && !self.is_generator && self.kind == MethodKind::Method
    }
}

/// The pattern and the flags of a regular-expression literal.
pub fn split_regexp(literal: Text<'_>) -> (Text<'_>, Text<'_>) {
    let slash = memchr::memrchr(b'/', literal.0).expect("the scanner found the closing slash");
    (Text(&literal.0[1..slash]), Text(&literal.0[slash + 1..]))
}

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn primary(&mut self) -> Parsed<Expr<'a>> {
        let token = self.token();
        if token.kind != TokenKind::Identifier || token.name == Name::ASYNC {
            return self.other_primary();
        }
        self.advance();
        self.identifier_reference(token.name, token.span.start)
    }

    fn other_primary(&mut self) -> Parsed<Expr<'a>> {
        use TokenKind::*;
        let start = self.start();
        let kind = match self.kind() {
            Identifier => return self.async_primary(),
            Function => return self.function_expression(),
            Class => return self.class(false),
            New => return self.new_expression(),
            LeftParen => return self.parenthesized(),
            LeftBrace => return self.allowing_in(Self::object),
            Super => return self.super_expression(),
            Import => return self.import_expression(),
            Slash | SlashAssign => return self.regexp(),
            LeftBracket => {
                let (elements, trailing_comma) = self.spreadable_list(RightBracket)?;
                ExprKind::Array { elements, trailing_comma }
            }
            TemplatePart | TemplateEnd => ExprKind::Template(self.template(false)?),
            String => ExprKind::String(self.string()?),
            Number => ExprKind::Number(self.number()?),
            kind @ (This | Null | True | False | BigInt) => {
                let text = self.token().span.of(self.scanner.source);
                self.advance();
                match kind {
                    This => {
                        self.reference(Name::THIS, Use::empty(), start);
                        ExprKind::This
                    }
                    Null => ExprKind::Null,
                    BigInt => ExprKind::BigInt(Text(&text[..text.len() - 1])),
                    _ => ExprKind::Boolean(kind == True),
                }
            }
            _ => return self.unexpected(),
        };
        Ok(self.node(start, kind))
    }

    #[inline(never)]
    fn async_primary(&mut self) -> Parsed<Expr<'a>> {
        if self.at_function() {
            return self.function_expression();
        }
        let (start, is_keyword) = (self.start(), !self.token().escaped);
        self.advance();
        if is_keyword
            && !self.token().newline_before
            && self.at(TokenKind::Identifier)
            && self.scanner.peek(1).kind == TokenKind::Arrow
        {
            // The caller sees the arrow and starts again.
            self.advance();
        }
        self.identifier_reference(Name::ASYNC, start)
    }

    #[inline]
    fn number(&mut self) -> Parsed<f64> {
        let value = self.scanner.cursor.number;
        self.literal_token().map(|()| value)
    }

    #[inline]
    fn literal_token(&mut self) -> Parsed<()> {
        if self.token().legacy_octal && self.is_strict() {
            return self.octal_in_strict_code(self.start());
        }
        self.advance();
        Ok(())
    }

    pub(super) fn octal_in_strict_code(&mut self, position: u32) -> Parsed<()> {
        self.fail(position, "Octal literals and escape sequences are not allowed in strict mode")
    }

    pub(super) fn string(&mut self) -> Parsed<Text<'a>> {
        let token = self.token();
        if token.kind != TokenKind::String {
            return self.unexpected();
        }
        self.literal_token()?;
        let raw = &self.scanner.source[token.span.start as usize + 1..token.span.end as usize - 1];
        Ok(if token.escaped {
            cook(raw, self.arena, true).expect("the scanner checked the escapes")
        } else {
            Text(raw)
        })
    }

    #[inline(never)]
    fn regexp(&mut self) -> Parsed<Expr<'a>> {
        self.rescan();
        let span = self.token().span;
        self.expect(TokenKind::RegExp)?;
        let literal = Text(span.of(self.scanner.source));
        if self.known.is_none() {
            let (pattern, flags) = split_regexp(literal);
            let (pattern, flags): (Vec<_>, Vec<_>) = (pattern.utf16().collect(), flags.utf16().collect());
            if let Err(cause) = (self.options.check_regexp)(&pattern, &flags) {
                return self.fail(span.start, format!("Invalid regular expression: {literal}: {cause}"));
            }
        }
        Ok(self.node(span.start, ExprKind::RegExp(literal)))
    }

    pub(super) fn template(&mut self, is_tagged: bool) -> Parsed<&'a Template<'a>> {
        let (mut strings, mut substitutions) = (self.list(), self.list());
        loop {
            let (span, is_last) = (self.token().span, self.at(TokenKind::TemplateEnd));
            if !is_last && !self.at(TokenKind::TemplatePart) {
                return self.unexpected();
            }
            let text = span.of(self.scanner.source);
            let raw = normalize_line_ends(&text[1..text.len() - if is_last { 1 } else { 2 }], self.arena);
            let cooked = cook(raw, self.arena, false);
            if let (Err((offset, message)), false) = (cooked, is_tagged) {
                return self.fail(span.start + 1 + offset as u32, message);
            }
            strings.push(TemplateString { cooked: cooked.ok(), raw: Text(raw) });
            self.advance();
            if is_last {
                let (strings, substitutions) = (strings.into_bump_slice(), substitutions.into_bump_slice());
                return Ok(self.arena.alloc(Template { strings, substitutions }));
            }
            substitutions.push(self.allowing_in(Self::expression)?);
            if !self.at(TokenKind::RightBrace) {
                return self.unexpected();
            }
            self.rescan();
        }
    }

    fn parenthesized(&mut self) -> Parsed<Expr<'a>> {
        let start = self.start();
        let (items, trailing_comma) = self.parenthesized_list()?;
        let span = self.span_from(start);
        if self.at(TokenKind::Arrow) {
            return Ok(self.node(start, ExprKind::Hole));
        }
        if let Some(spread) = items.iter().find(|item| matches!(item.kind, ExprKind::Spread(_))) {
            return self.fail(spread.span.start, "Unexpected token '...'");
        }
        if trailing_comma || items.is_empty() {
            return self.fail(span.end - 1, "Unexpected token ')'");
        }
        let kind = if let [only] = items { only.kind } else { ExprKind::Sequence(items) };
        Ok(self.arena.alloc(Expression { kind, span, parenthesized: true }))
    }

    #[inline(never)]
    fn super_expression(&mut self) -> Parsed<Expr<'a>> {
        let start = self.start();
        self.advance();
        match self.kind() {
            TokenKind::LeftParen if self.context.contains(Context::SUPER_CALL) => {
                self.reference(Name::THIS, Use::ASSIGNED, start);
                self.reference(Name::NEW_TARGET, Use::empty(), start);
                self.reference(Name::CALLEE, Use::empty(), start);
            }
            TokenKind::Dot | TokenKind::LeftBracket if self.context.contains(Context::SUPER_PROPERTY) => {
                self.reference(Name::THIS, Use::empty(), start);
                self.reference(Name::HOME, Use::empty(), start);
            }
            _ => return self.fail(start, "'super' keyword unexpected here"),
        }
        Ok(self.node(start, ExprKind::Super))
    }

    #[inline(never)]
    fn import_expression(&mut self) -> Parsed<Expr<'a>> {
        let start = self.start();
        self.advance();
        if self.eat(TokenKind::Dot) {
            self.expect_word(Name::META)?;
            if !self.context.contains(Context::MODULE) {
                return self.fail(start, "Cannot use 'import.meta' outside a module");
            }
            return Ok(self.node(start, ExprKind::ImportMeta));
        }
        if !self.at(TokenKind::LeftParen) {
            let in_module = self.context.contains(Context::MODULE);
            let place = if in_module { "below the top level of" } else { "outside" };
            return self.fail(start, format!("Cannot use import statement {place} a module"));
        }
        let arguments = self.arguments()?;
        if !(1..=2).contains(&arguments.len()) || arguments.iter().any(|item| matches!(item.kind, ExprKind::Spread(_)))
        {
            return self.fail(start, "import() takes a specifier and, optionally, options");
        }
        Ok(self.node(start, ExprKind::Import { specifier: arguments[0], options: arguments.get(1).copied() }))
    }

    pub(super) fn key(&mut self) -> Parsed<Key<'a>> {
        let token = self.token();
        match token.kind {
            kind if kind.is_word() => {
                self.advance();
                Ok(Key::Name(token.name))
            }
            TokenKind::Number => self.number().map(Key::Number),
            TokenKind::BigInt => self.primary().map(Key::Computed),
            TokenKind::LeftBracket => {
                self.advance();
                let key = self.allowing_in(Self::assignment)?;
                self.expect(TokenKind::RightBracket).map(|()| Key::Computed(key))
            }
            _ => self.string().map(Key::String),
        }
    }

    pub(super) fn key_is(&self, key: Key<'_>, name: Name) -> bool {
        match key {
            Key::Name(key) => key == name,
            Key::String(text) => text.0 == self.scanner.names.bytes(name),
            _ => false,
        }
    }

    /// Whether the current word modifies a member, as opposed to being its key.
    pub(super) fn at_modifier(&mut self, word: Name) -> bool {
        use TokenKind::*;
        self.token().is(word) && {
            let next = self.scanner.peek(1);
            let starts_key =
                next.kind.is_word() || matches!(next.kind, PrivateName | String | Number | BigInt | LeftBracket);
            match word {
                Name::ASYNC => (starts_key || next.kind == Star) && !next.newline_before,
                Name::STATIC => starts_key || matches!(next.kind, Star | LeftBrace),
                _ => starts_key,
            }
        }
    }

    #[inline]
    pub(super) fn modifiers(&mut self) -> Modifiers {
        let start = self.start();
        let is_async = self.at_modifier(Name::ASYNC) && self.eat(TokenKind::Identifier);
        let is_generator = self.eat(TokenKind::Star);
        let mut kind = MethodKind::Method;
        if !is_async && !is_generator && (self.at_modifier(Name::GET) || self.at_modifier(Name::SET)) {
            kind = if self.token().name == Name::GET { MethodKind::Getter } else { MethodKind::Setter };
            self.advance();
        }
        Modifiers { start, is_async, is_generator, kind }
    }

    pub(super) fn method(&mut self, modifiers: Modifiers) -> Parsed<FunctionId> {
        let kind = match modifiers.kind {
            MethodKind::Method => FunctionKind::Method,
            MethodKind::Getter => FunctionKind::Getter,
            MethodKind::Setter => FunctionKind::Setter,
        };
        self.function(self.head(kind, modifiers.start, modifiers.is_async, modifiers.is_generator))
    }

    fn object(&mut self) -> Parsed<Expr<'a>> {
        let (start, mut properties) = (self.start(), self.list());
        let (mut pattern_only, mut has_prototype, mut trailing_comma) = (None, false, false);
        self.advance();
        while !self.at(TokenKind::RightBrace) {
            let position = self.start();
            let property = self.property(&mut pattern_only)?;
            if matches!(property, Property::Prototype(_)) && std::mem::replace(&mut has_prototype, true) {
                pattern_only.get_or_insert((position, "Duplicate __proto__ fields are not allowed in object literals"));
            }
            properties.push(property);
            trailing_comma = self.separator(TokenKind::RightBrace)?;
        }
        self.advance();
        self.pattern_only = pattern_only;
        Ok(self.node(start, ExprKind::Object { properties: properties.into_bump_slice(), trailing_comma }))
    }

    #[inline]
    fn property(&mut self, pattern_only: &mut Option<(u32, &'static str)>) -> Parsed<Property<'a>> {
        if self.eat(TokenKind::Ellipsis) {
            return self.pattern_item(pattern_only).map(Property::Spread);
        }
        let modifiers = self.modifiers();
        let key = self.key()?;
        if !modifiers.is_plain() || self.at(TokenKind::LeftParen) {
            return Ok(Property::Method(key, modifiers.kind, self.method(modifiers)?));
        }
        if self.eat(TokenKind::Colon) {
            let value = self.pattern_item(pattern_only)?;
            return Ok(if self.key_is(key, Name::PROTO) {
                Property::Prototype(value)
            } else {
                Property::Value(key, value)
            });
        }
        let Key::Name(name) = key else { return self.unexpected() };
        let mut value = self.identifier_reference(name, modifiers.start)?;
        if self.at(TokenKind::Assign) {
            pattern_only.get_or_insert((self.start(), "Invalid shorthand property initializer"));
            self.advance();
            let kind = ExprKind::Assign { target: Pattern::Target(value), value: self.assignment()? };
            value = self.node(modifiers.start, kind);
        }
        Ok(Property::Value(key, value))
    }
}
