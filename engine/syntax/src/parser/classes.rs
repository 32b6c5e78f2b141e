//! Classes, their members and their private names.

use super::{Parsed, Parser};
use crate::ast::{
    Block, Class, ClassMember, Declaration, DeclarationKind, Element, Expr, ExprKind, FunctionId, Key, MemberKind,
    MethodKind, Pattern, StatementKind,
};
use crate::function::{Context, FunctionKind};
use crate::names::Name;
use crate::scope::{PrivateKind, Scope, ScopeKind, VariableKind};
use crate::token::TokenKind;

impl<'a> Parser<'a, '_> {
    /// Declares it as `fallback` if it has no name. Gives the name it was declared as.
    pub(super) fn class_declaration(&mut self, fallback: Option<Name>) -> Parsed<(Name, StatementKind<'a>)> {
        let class = self.class(fallback.is_none())?;
        let own_name = if let ExprKind::Class(class) = class.kind { class.name } else { None };
        let name = own_name.or(fallback).expect("a name was required");
        Ok((name, self.declare_as(name, DeclarationKind::Let, class)?))
    }

    /// A lexical declaration of `name` with the value just parsed.
    pub(super) fn declare_as(
        &mut self,
        name: Name,
        kind: DeclarationKind,
        value: Expr<'a>,
    ) -> Parsed<StatementKind<'a>> {
        let first = self.shared.scopes.variables().len();
        self.declare(name, kind.into(), value.span.start)?;
        self.mark_initialized(first);
        let pattern = Pattern::Target(self.node(value.span.start, ExprKind::Identifier(name)));
        let bindings = std::slice::from_ref(self.arena.alloc(Element { pattern, initializer: Some(value) }));
        Ok(StatementKind::Declaration(Declaration { kind, bindings }))
    }

    #[inline(never)]
    pub(super) fn class(&mut self, needs_name: bool) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        let (start, outer) = (self.start(), self.context);
        self.context |= Context::STRICT;
        self.open_scope(ScopeKind::Block);
        self.advance();
        let name = if needs_name || self.at(TokenKind::Identifier) { Some(self.binding_name()?) } else { None };
        if let Some(name) = name {
            self.declare(name, VariableKind::Const, start)?;
        }
        let heritage = if self.eat(TokenKind::Extends) { Some(self.left_hand_side()?) } else { None };
        self.reject_pattern()?;

        self.open_scope(ScopeKind::Block);
        self.expect(TokenKind::LeftBrace)?;
        let (mut members, mut constructor) = (self.list(), None);
        let constructor_kind =
            if heritage.is_some() { FunctionKind::DerivedConstructor } else { FunctionKind::BaseConstructor };
        while !self.at(TokenKind::RightBrace) {
            if !self.eat(TokenKind::Semicolon) {
                members.extend(self.class_member(constructor_kind, &mut constructor)?);
            }
        }
        self.advance();
        self.context = outer;
        let body_scope = self.close_scope();
        self.mark_initialized(0);
        let scope = self.close_scope();

        let (members, span) = (members.into_bump_slice(), self.span_from(start));
        let class = self.arena.alloc(Class { name, scope, body_scope, heritage, constructor, members, span });
        Ok(self.node(start, ExprKind::Class(class)))
    }

    /// `None` if the member is the constructor.
    fn class_member(
        &mut self,
        constructor_kind: FunctionKind,
        constructor: &mut Option<FunctionId>,
    ) -> Parsed<Option<ClassMember<'a>>> {
        let is_static = self.at_modifier(Name::STATIC) && self.eat(TokenKind::Identifier);
        let position = self.start();
        if is_static && self.eat(TokenKind::LeftBrace) {
            let (scope, body) = self.initializer(Context::STATIC_BLOCK, Self::statements)?;
            self.expect(TokenKind::RightBrace)?;
            return Ok(Some(ClassMember { is_static, kind: MemberKind::StaticBlock(Block { scope, body }), position }));
        }
        let modifiers = self.modifiers();
        let name = self.token().name;
        let key = if self.eat(TokenKind::PrivateName) { Key::Private(name) } else { self.key()? };
        let is_method = !modifiers.is_plain() || self.at(TokenKind::LeftParen);
        if is_static && self.key_is(key, Name::PROTOTYPE) {
            return self.fail(position, "Classes may not have a static property named 'prototype'");
        }
        if self.key_is(key, Name::CONSTRUCTOR) && !(is_static && is_method) {
            if !is_method || !modifiers.is_plain() {
                return self.fail(position, "Class constructor may only be a plain method");
            }
            if constructor.replace(self.function(self.head(constructor_kind, position, false, false))?).is_some() {
                return self.fail(position, "A class may only have one constructor");
            }
            return Ok(None);
        }
        if let Key::Private(name) = key {
            let kind = match modifiers.kind {
                MethodKind::Method if is_method => PrivateKind::Method { is_static },
                MethodKind::Method => PrivateKind::Field,
                kind => PrivateKind::Accessor {
                    is_static,
                    get: kind == MethodKind::Getter,
                    set: kind == MethodKind::Setter,
                },
            };
            self.declare_private(name, kind, position)?;
        }
        let kind = if is_method {
            MemberKind::Method(key, modifiers.kind, self.method(modifiers)?)
        } else {
            let has_value = self.eat(TokenKind::Assign);
            let value = has_value.then(|| self.initializer(Context::empty(), Self::assignment)).transpose()?;
            self.semicolon()?;
            MemberKind::Field(key, value)
        };
        Ok(Some(ClassMember { is_static, kind, position }))
    }

    fn declare_private(&mut self, name: Name, kind: PrivateKind, position: u32) -> Parsed<()> {
        if name == Name::PRIVATE_CONSTRUCTOR {
            return self.fail(position, "Classes may not have a member named '#constructor'");
        }
        if let PrivateKind::Accessor { is_static, get, set } = kind
            && let Some(variable) = self.shared.scopes.find(name)
            && variable.kind == VariableKind::Private(PrivateKind::Accessor { is_static, get: set, set: get })
        {
            variable.kind = VariableKind::Private(PrivateKind::Accessor { is_static, get: true, set: true });
            return Ok(());
        }
        self.declare(name, VariableKind::Private(kind), position)
    }

    /// Parses a field's value or a static block, each of which is like the body of a method.
    fn initializer<T>(&mut self, extra: Context, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<(&'a Scope<'a>, T)> {
        let own = Context::STRICT | Context::IN | Context::NEW_TARGET | Context::SUPER_PROPERTY | Context::INITIALIZER;
        let first_label = std::mem::replace(&mut self.first_label, self.shared.labels.len());
        self.open_scope(ScopeKind::Initializer);
        let parsed = self.in_context(self.context & Context::MODULE | own | extra, parse)?;
        self.declare_implicit_variables(None);
        self.first_label = first_label;
        Ok((self.close_scope(), parsed))
    }
}
