//! Identifiers, binding patterns, and the reading of an expression as the target of an assignment.

use super::{Parsed, Parser};
use crate::ast::{ArrayPattern, Element, Expr, ExprKind, Key, ObjectPattern, Pattern, Property};
use crate::function::Context;
use crate::names::Name;
use crate::scope::{Use, VariableKind};
use crate::token::{Token, TokenKind};

const BAD_PATTERN: &str = "Invalid destructuring assignment target";
const REST_NOT_LAST: &str = "Rest element must be last element";

impl<'a> From<Expr<'a>> for Element<'a> {
    fn from(target: Expr<'a>) -> Self {
        Element { pattern: Pattern::Target(target), initializer: None }
    }
}

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn check_identifier(&mut self, name: Name, position: u32) -> Parsed<()> {
        if name.is_restricted() { self.check_restricted(name, position) } else { Ok(()) }
    }

    fn check_restricted(&mut self, name: Name, position: u32) -> Parsed<()> {
        let reserved = match name {
            _ if name < Name::IMPLEMENTS => Context::all(),
            Name::YIELD => Context::STRICT | Context::YIELD,
            Name::AWAIT => Context::MODULE | Context::AWAIT | Context::STATIC_BLOCK,
            _ if name.is_reserved_in_strict_code() => Context::STRICT,
            _ => Context::empty(),
        };
        if reserved.is_all() || self.context.intersects(reserved) {
            return self.fail(position, format!("Unexpected reserved word '{}'", self.scanner.names.text(name)));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_binding_name(&mut self, name: Name, position: u32) -> Parsed<()> {
        if name.is_eval_or_arguments() && self.is_strict() {
            return self.fail(position, "Unexpected eval or arguments in strict mode");
        }
        self.check_identifier(name, position)
    }

    /// Consumes an identifier token, with no regard to what it is.
    #[inline]
    pub(super) fn identifier_token(&mut self) -> Parsed<Token> {
        let token = self.token();
        self.expect(TokenKind::Identifier).map(|()| token)
    }

    pub(super) fn binding_name(&mut self) -> Parsed<Name> {
        let token = self.identifier_token()?;
        self.check_binding_name(token.name, token.span.start).map(|()| token.name)
    }

    /// A use of the word just consumed.
    #[inline]
    pub(super) fn identifier_reference(&mut self, name: Name, position: u32) -> Parsed<Expr<'a>> {
        if name.is_restricted() {
            self.check_restricted(name, position)?;
            if name == Name::ARGUMENTS {
                if self.context.contains(Context::INITIALIZER) {
                    return self.fail(position, "'arguments' is not allowed in a field initializer or static block");
                }
                let is_read =
                    self.at(TokenKind::LeftBracket) || self.at(TokenKind::Dot) && self.scanner.peek(1).is(Name::LENGTH);
                self.escaping_arguments += u32::from(!is_read);
            }
        }
        self.reference(name, Use::empty(), position);
        Ok(self.node(position, ExprKind::Identifier(name)))
    }

    pub(super) fn binding_identifier(&mut self, kind: VariableKind) -> Parsed<Expr<'a>> {
        let token = self.identifier_token()?;
        self.bind(token.name, kind, token.span.start)
    }

    /// A declaration of the word just consumed.
    fn bind(&mut self, name: Name, kind: VariableKind, position: u32) -> Parsed<Expr<'a>> {
        self.check_binding_name(name, position)?;
        match kind {
            VariableKind::Parameter => {
                if self.shared.scopes.declare_if_absent(name, kind).is_err() {
                    self.shared.duplicate_parameter = Some(position);
                }
            }
            VariableKind::Var => {
                self.declare(name, kind, position)?;
                self.note_write(name, position);
            }
            _ => self.declare(name, kind, position)?,
        }
        Ok(self.node(position, ExprKind::Identifier(name)))
    }

    /// A name directly after `var`, which is only written if it has an initializer or heads a loop.
    pub(super) fn var_binding(&mut self) -> Parsed<Element<'a>> {
        let (position, name) = (self.start(), self.binding_name()?);
        self.declare(name, VariableKind::Var, position)?;
        if self.at(TokenKind::Assign) || self.context.contains(Context::LOOP) {
            self.note_write(name, position);
        }
        self.with_initializer(Pattern::Target(self.node(position, ExprKind::Identifier(name))))
    }

    #[inline]
    fn note_write(&mut self, name: Name, position: u32) {
        let repeats = if self.context.contains(Context::LOOP) { Use::REASSIGNED } else { Use::empty() };
        self.reference(name, Use::ASSIGNED | repeats, position);
    }

    /// `f.apply(x, arguments)` and `slice.call(arguments)` only read the object, if they call the built-ins.
    pub(super) fn note_copied_arguments(&mut self, callee: Expr<'a>, arguments: &[Expr<'a>]) {
        let copied = match callee.kind {
            ExprKind::Member { name: Name::APPLY, .. } => {
                arguments.get(1).filter(|_| !matches!(arguments[0].kind, ExprKind::Spread(_)))
            }
            ExprKind::Member { object, name: Name::CALL, .. } => arguments.first().filter(|_| {
                matches!(object.kind, ExprKind::Identifier(Name::SLICE) | ExprKind::Member { name: Name::SLICE, .. })
            }),
            _ => None,
        };
        if copied.is_some_and(|copied| matches!(copied.kind, ExprKind::Identifier(Name::ARGUMENTS))) {
            self.escaping_arguments -= 1;
            self.reference(Name::ARGUMENTS, Use::LENT, callee.span.start);
        }
    }

    /// Notes that a property of `arguments` is changed or called, if `expression` is one.
    #[inline]
    pub(super) fn note_property_escape(&mut self, expression: Expr<'a>) {
        if let ExprKind::Index { object, .. } | ExprKind::Member { object, .. } = expression.kind
            && let ExprKind::Identifier(Name::ARGUMENTS) = object.kind
        {
            self.reference(Name::ARGUMENTS, Use::ESCAPES, object.span.start);
        }
    }

    pub(super) fn binding_element(&mut self, kind: VariableKind) -> Parsed<Element<'a>> {
        let pattern = self.binding_pattern(kind)?;
        self.with_initializer(pattern)
    }

    fn with_initializer(&mut self, pattern: Pattern<'a>) -> Parsed<Element<'a>> {
        if !self.eat(TokenKind::Assign) {
            return Ok(Element { pattern, initializer: None });
        }
        Ok(Element { pattern, initializer: Some(self.assignment()?) })
    }

    pub(super) fn binding_pattern(&mut self, kind: VariableKind) -> Parsed<Pattern<'a>> {
        match self.kind() {
            TokenKind::LeftBracket => self.allowing_in(|parser| parser.array_binding(kind)),
            TokenKind::LeftBrace => self.allowing_in(|parser| parser.object_binding(kind)),
            _ => self.binding_identifier(kind).map(Pattern::Target),
        }
    }

    fn array_binding(&mut self, kind: VariableKind) -> Parsed<Pattern<'a>> {
        self.check_stack()?;
        let (start, mut elements, mut rest) = (self.start(), self.list(), None);
        self.advance();
        while !self.at(TokenKind::RightBracket) {
            if self.eat(TokenKind::Ellipsis) {
                rest = Some(self.binding_pattern(kind)?);
                break;
            }
            elements.push(if self.at(TokenKind::Comma) { None } else { Some(self.binding_element(kind)?) });
            self.separator(TokenKind::RightBracket)?;
        }
        self.expect(TokenKind::RightBracket)?;
        let (elements, span) = (elements.into_bump_slice(), self.span_from(start));
        Ok(Pattern::Array(self.arena.alloc(ArrayPattern { elements, rest, span })))
    }

    fn object_binding(&mut self, kind: VariableKind) -> Parsed<Pattern<'a>> {
        self.check_stack()?;
        let (start, mut properties, mut rest) = (self.start(), self.list(), None);
        self.advance();
        while !self.at(TokenKind::RightBrace) {
            if self.eat(TokenKind::Ellipsis) {
                rest = Some(self.binding_identifier(kind)?);
                break;
            }
            let position = self.start();
            let key = self.key()?;
            let element = match key {
                Key::Name(name) if !self.at(TokenKind::Colon) => {
                    let target = self.bind(name, kind, position)?;
                    self.with_initializer(Pattern::Target(target))?
                }
                _ => self.expect(TokenKind::Colon).and_then(|()| self.binding_element(kind))?,
            };
            properties.push((key, element));
            self.separator(TokenKind::RightBrace)?;
        }
        self.expect(TokenKind::RightBrace)?;
        let (properties, span) = (properties.into_bump_slice(), self.span_from(start));
        Ok(Pattern::Object(self.arena.alloc(ObjectPattern { properties, rest, span })))
    }

    /// Checks that an identifier or property may be assigned to, and notes that it is. Sloppy code may assign to a
    /// call where `allow_call` is set, and fails at run time.
    #[inline]
    pub(super) fn assigned(&mut self, target: Expr<'a>, allow_call: bool, message: &'static str) -> Parsed<Expr<'a>> {
        let position = target.span.start;
        match target.kind {
            ExprKind::Identifier(name) => {
                self.check_binding_name(name, position)?;
                self.note_write(name, position);
                if self.keeps_tree {
                    self.assignments.push((name, position));
                }
            }
            ExprKind::Member { .. } | ExprKind::PrivateMember { .. } | ExprKind::Index { .. } => {
                self.note_property_escape(target)
            }
            ExprKind::Call { callee, .. } | ExprKind::Eval { callee, .. }
                if allow_call && !self.is_strict() && !matches!(callee.kind, ExprKind::Super) => {}
            _ => return self.fail(position, message),
        }
        Ok(target)
    }

    /// The left side of `=`, or of `in` or `of` in a loop.
    #[inline]
    pub(super) fn assignment_target(&mut self, target: Expr<'a>) -> Parsed<Pattern<'a>> {
        if is_literal(target) {
            self.pattern_only = None;
            return self.as_pattern(target);
        }
        self.assigned(target, true, "Invalid left-hand side in assignment").map(Pattern::Target)
    }

    fn as_pattern(&mut self, target: Expr<'a>) -> Parsed<Pattern<'a>> {
        self.check_stack()?;
        let span = target.span;
        match target.kind {
            ExprKind::Array { elements: items, trailing_comma } if !target.parenthesized => {
                let (mut elements, mut rest) = (self.list(), None);
                for (index, item) in items.iter().enumerate() {
                    match item.kind {
                        ExprKind::Hole => elements.push(None),
                        ExprKind::Spread(_) if trailing_comma || index + 1 < items.len() => {
                            return self.fail(item.span.start, REST_NOT_LAST);
                        }
                        ExprKind::Spread(target) => rest = Some(self.as_pattern(target)?),
                        _ => elements.push(Some(self.as_element(item)?)),
                    }
                }
                Ok(Pattern::Array(self.arena.alloc(ArrayPattern { elements: elements.into_bump_slice(), rest, span })))
            }
            ExprKind::Object { properties: items, trailing_comma } if !target.parenthesized => {
                let (mut properties, mut rest) = (self.list(), None);
                for (index, item) in items.iter().enumerate() {
                    match *item {
                        Property::Value(key, value) => properties.push((key, self.as_element(value)?)),
                        Property::Prototype(value) => {
                            properties.push((Key::Name(Name::PROTO), self.as_element(value)?))
                        }
                        Property::Method(..) => return self.fail(span.start, BAD_PATTERN),
                        Property::Spread(target) if trailing_comma || index + 1 < items.len() => {
                            return self.fail(target.span.start, REST_NOT_LAST);
                        }
                        Property::Spread(target) => rest = Some(self.assigned(target, false, BAD_PATTERN)?),
                    }
                }
                let properties = properties.into_bump_slice();
                Ok(Pattern::Object(self.arena.alloc(ObjectPattern { properties, rest, span })))
            }
            _ => self.assigned(target, false, BAD_PATTERN).map(Pattern::Target),
        }
    }

    fn as_element(&mut self, item: Expr<'a>) -> Parsed<Element<'a>> {
        match item.kind {
            ExprKind::Assign { target, value } if !item.parenthesized => {
                if let Pattern::Target(target) = target {
                    self.assigned(target, false, BAD_PATTERN)?;
                }
                Ok(Element { pattern: target, initializer: Some(value) })
            }
            _ => Ok(Element { pattern: self.as_pattern(item)?, initializer: None }),
        }
    }
}

/// Whether the expression could be read as an array or object pattern.
#[inline]
pub(super) fn is_literal(expression: Expr<'_>) -> bool {
    matches!(expression.kind, ExprKind::Array { .. } | ExprKind::Object { .. }) && !expression.parenthesized
}
