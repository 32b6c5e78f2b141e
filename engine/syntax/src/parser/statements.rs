//! Statements and declarations, other than loops.

use super::{Label, Parsed, Parser};
use crate::ast::{
    Block, Case, Catch, Declaration, DeclarationKind, Element, Expr, ExprKind, Pattern, Statement, StatementKind,
    Switch, Try,
};
use crate::function::Context;
use crate::names::Name;
use crate::scope::{ScopeFlags, ScopeKind, VariableKind};
use crate::token::TokenKind;

impl From<DeclarationKind> for VariableKind {
    fn from(kind: DeclarationKind) -> Self {
        match kind {
            DeclarationKind::Var => VariableKind::Var,
            DeclarationKind::Let => VariableKind::Let,
            _ => VariableKind::Const,
        }
    }
}

/// Where a statement stands, which decides the declarations it may be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    List,
    /// After a label in a list, where sloppy code may declare a plain function.
    Label,
    Body,
}

impl<'a> Parser<'a, '_> {
    /// The body of a script or function, and the position of its `"use strict"`.
    pub(super) fn directives_and_statements(&mut self) -> Parsed<(&'a [Statement<'a>], Option<u32>)> {
        let (mut statements, mut use_strict, mut octal) = (self.list(), None, None);
        while self.at(TokenKind::String) {
            let token = self.token();
            let statement = self.statement(Place::List)?;
            statements.push(statement);
            if !matches!(statement.kind, StatementKind::Expression(directive) if directive.span == token.span) {
                break;
            }
            octal = octal.or(token.legacy_octal.then_some(token.span.start));
            if matches!(token.span.of(self.scanner.source), b"'use strict'" | b"\"use strict\"") {
                self.context |= Context::STRICT;
                use_strict = Some(token.span.start);
                octal.map_or(Ok(()), |position| self.octal_in_strict_code(position))?;
            }
        }
        Ok((self.statements_after(statements)?, use_strict))
    }

    pub(super) fn statements(&mut self) -> Parsed<&'a [Statement<'a>]> {
        self.statements_after(self.list())
    }

    fn statements_after(&mut self, mut statements: super::ArenaVec<'a, Statement<'a>>) -> Parsed<&'a [Statement<'a>]> {
        while !matches!(self.kind(), TokenKind::RightBrace | TokenKind::End | TokenKind::Case | TokenKind::Default) {
            let statement = self.statement(Place::List)?;
            if self.keeps_tree {
                statements.push(statement);
            }
        }
        Ok(statements.into_bump_slice())
    }

    pub(super) fn body(&mut self) -> Parsed<&'a Statement<'a>> {
        Ok(self.arena.alloc(self.statement(Place::Body)?))
    }

    pub(super) fn statement(&mut self, place: Place) -> Parsed<Statement<'a>> {
        use TokenKind::*;
        self.check_stack()?;
        let position = self.start();
        let kind = match self.kind() {
            LeftBrace => StatementKind::Block(self.arena.alloc(self.block()?)),
            If => self.if_statement()?,
            Return => self.return_statement()?,
            For | While | Do => self.in_context(self.context | Context::LOOP, Self::loop_statement)?,
            Break | Continue => self.jump()?,
            Switch => self.switch()?,
            Try => self.try_statement()?,
            With => self.with()?,
            Throw => {
                self.advance();
                if self.token().newline_before {
                    return self.fail(position, "Illegal newline after throw");
                }
                StatementKind::Throw(self.terminated(Self::expression)?)
            }
            Semicolon => self.semicolon().map(|()| StatementKind::Empty)?,
            Debugger => self.terminated(|parser| parser.expect(Debugger)).map(|()| StatementKind::Debugger)?,
            Class if place == Place::List => self.class_declaration(None)?.1,
            Class => return self.unexpected(),
            Identifier if !matches!(self.token().name, Name::LET | Name::ASYNC | Name::USING | Name::AWAIT) => {
                self.expression_or_label(place)?
            }
            _ => self.declaration_or_expression(place)?,
        };
        Ok(Statement { kind, position })
    }

    #[inline]
    fn terminated<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let parsed = parse(self)?;
        self.semicolon().map(|()| parsed)
    }

    fn declaration_or_expression(&mut self, place: Place) -> Parsed<StatementKind<'a>> {
        if self.at_function() {
            if place != Place::List && !(place == Place::Label && self.at_legacy_function()) {
                return self.fail(self.start(), "Functions can only be declared at top level or inside a block");
            }
            return Ok(self.function_declaration(None)?.1);
        }
        match self.declaration_kind() {
            Some(kind) if place == Place::List || kind == DeclarationKind::Var => self.declaration_statement(kind),
            // Alone in a body, `let` may be a name that a line break ends. `let [` never is.
            Some(DeclarationKind::Let) if self.scanner.peek(1).kind != TokenKind::LeftBracket => {
                self.expression_or_label(place)
            }
            Some(_) => self.fail(self.start(), "Lexical declaration cannot appear in a single-statement context"),
            None => self.expression_or_label(place),
        }
    }

    fn at_legacy_function(&mut self) -> bool {
        self.at(TokenKind::Function) && !self.is_strict() && self.scanner.peek(1).kind != TokenKind::Star
    }

    /// The kind of the variable declaration that starts here, if one does.
    pub(super) fn declaration_kind(&mut self) -> Option<DeclarationKind> {
        use TokenKind::*;
        let token = self.token();
        let mut word_on_line =
            |distance| Some(self.scanner.peek(distance)).filter(|next| next.kind == Identifier && !next.newline_before);
        match token.kind {
            Var => Some(DeclarationKind::Var),
            Const => Some(DeclarationKind::Const),
            _ if token.is(Name::USING) => word_on_line(1).map(|_| DeclarationKind::Using),
            _ if token.is(Name::AWAIT) => {
                let declares = word_on_line(1).is_some_and(|next| next.is(Name::USING)) && word_on_line(2).is_some();
                (declares && self.context.contains(Context::AWAIT)).then_some(DeclarationKind::AwaitUsing)
            }
            _ if token.is(Name::LET) => {
                let next = self.scanner.peek(1).kind;
                matches!(next, Identifier | EscapedKeyword | LeftBracket | LeftBrace).then_some(DeclarationKind::Let)
            }
            _ => None,
        }
    }

    pub(super) fn declaration_statement(&mut self, kind: DeclarationKind) -> Parsed<StatementKind<'a>> {
        let declaration = self.declaration(kind)?;
        self.check_initializers(declaration)?;
        self.semicolon().map(|()| StatementKind::Declaration(declaration))
    }

    pub(super) fn declaration(&mut self, kind: DeclarationKind) -> Parsed<Declaration<'a>> {
        let is_using = matches!(kind, DeclarationKind::Using | DeclarationKind::AwaitUsing);
        if is_using {
            if matches!(self.shared.scopes.kind(), ScopeKind::Script | ScopeKind::Eval | ScopeKind::Switch) {
                return self
                    .fail(self.start(), "A using declaration cannot stand directly in a script or a case clause");
            }
            self.shared.scopes.add_flags(ScopeFlags::HAS_USING);
        }
        if kind == DeclarationKind::AwaitUsing {
            self.note_await()?;
            self.shared.scopes.add_flags(ScopeFlags::HAS_AWAIT_USING);
            self.advance();
        }
        self.advance();
        let mut bindings = self.list();
        loop {
            if is_using && !self.at(TokenKind::Identifier) {
                return self.unexpected();
            }
            let first = self.shared.scopes.variables().len();
            bindings.push(match kind {
                DeclarationKind::Var if self.at(TokenKind::Identifier) => self.var_binding()?,
                _ => self.binding_element(kind.into())?,
            });
            self.mark_initialized(first);
            if !self.eat(TokenKind::Comma) {
                return Ok(Declaration { kind, bindings: bindings.into_bump_slice() });
            }
        }
    }

    pub(super) fn check_initializers(&mut self, declaration: Declaration<'a>) -> Parsed<()> {
        let is_constant = !matches!(declaration.kind, DeclarationKind::Var | DeclarationKind::Let);
        let lacks =
            |binding: &&Element| binding.initializer.is_none() && (is_constant || binding.pattern.name().is_none());
        match declaration.bindings.iter().find(lacks) {
            Some(binding) => self.fail(binding.pattern.span().start, "Missing initializer in declaration"),
            None => Ok(()),
        }
    }

    #[inline]
    fn expression_or_label(&mut self, place: Place) -> Parsed<StatementKind<'a>> {
        let expression = self.expression()?;
        match expression.kind {
            ExprKind::Identifier(name) if self.at(TokenKind::Colon) && !expression.parenthesized => {
                self.labelled(name, expression.span.start, place)
            }
            _ => self.semicolon().map(|()| StatementKind::Expression(expression)),
        }
    }

    #[inline(never)]
    fn labelled(&mut self, name: Name, position: u32, place: Place) -> Parsed<StatementKind<'a>> {
        if self.find_label(name).is_some() {
            return self.fail(position, format!("Label '{}' has already been declared", self.scanner.names.text(name)));
        }
        self.advance();
        let statement = self.start();
        let is_loop = matches!(self.kind(), TokenKind::For | TokenKind::While | TokenKind::Do);
        self.shared.labels.push(Label { name, statement: position, is_loop });
        for label in self.shared.labels.iter_mut().rev().take_while(|label| label.statement == position) {
            (label.statement, label.is_loop) = (statement, is_loop);
        }
        let body = self.statement(if place == Place::Body { Place::Body } else { Place::Label })?;
        self.shared.labels.pop();
        Ok(StatementKind::Labelled { label: name, body: self.arena.alloc(body) })
    }

    fn find_label(&self, name: Name) -> Option<&Label> {
        self.shared.labels[self.first_label..].iter().find(|label| label.name == name)
    }

    fn jump(&mut self) -> Parsed<StatementKind<'a>> {
        let (position, keyword) = (self.start(), self.kind());
        let is_break = keyword == TokenKind::Break;
        self.advance();
        let label = if self.at_statement_end() { None } else { Some(self.identifier_token()?.name) };
        let has_target = match label {
            Some(name) => {
                self.check_identifier(name, position)?;
                self.find_label(name).is_some_and(|label| is_break || label.is_loop)
            }
            None => self.context.contains(if is_break { Context::BREAK } else { Context::CONTINUE }),
        };
        if !has_target {
            let target = label.map_or(String::new(), |name| format!(" labelled '{}'", self.scanner.names.text(name)));
            let targets = if is_break { "statement" } else { "loop" };
            return self.fail(
                position,
                format!("Illegal {} statement: no surrounding {targets}{target} to leave", keyword.text()),
            );
        }
        self.semicolon()?;
        Ok(if is_break { StatementKind::Break(label) } else { StatementKind::Continue(label) })
    }

    fn block(&mut self) -> Parsed<Block<'a>> {
        let body = self.open_block()?;
        Ok(Block { scope: self.close_scope(), body })
    }

    /// Parses a block and leaves its scope open.
    #[inline]
    fn open_block(&mut self) -> Parsed<&'a [Statement<'a>]> {
        self.open_scope(ScopeKind::Block);
        self.expect(TokenKind::LeftBrace)?;
        let body = self.statements()?;
        self.expect(TokenKind::RightBrace).map(|()| body)
    }

    /// A keyword and the expression in parentheses after it.
    pub(super) fn condition(&mut self, keyword: TokenKind) -> Parsed<Expr<'a>> {
        self.expect(keyword)?;
        self.expect(TokenKind::LeftParen)?;
        let condition = self.expression()?;
        self.expect(TokenKind::RightParen).map(|()| condition)
    }

    /// A chain of `else if` is parsed in a loop, since generated code has very long ones.
    fn if_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let mut earlier = self.list();
        let mut last = loop {
            let (position, test, then) = (self.start(), self.condition(TokenKind::If)?, self.branch()?);
            let has_else = self.eat(TokenKind::Else);
            if !(has_else && self.at(TokenKind::If)) {
                let otherwise = if has_else { Some(self.branch()?) } else { None };
                break Statement { kind: StatementKind::If { test, then, otherwise }, position };
            }
            earlier.push((position, test, then));
        };
        for &(position, test, then) in earlier.iter().rev() {
            last =
                Statement { kind: StatementKind::If { test, then, otherwise: Some(self.arena.alloc(last)) }, position };
        }
        Ok(last.kind)
    }

    /// In sloppy code a branch may be a function declaration, which acts as if it had braces around it.
    #[inline]
    fn branch(&mut self) -> Parsed<&'a Statement<'a>> {
        if !self.at_legacy_function() {
            return self.body();
        }
        self.open_scope(ScopeKind::Block);
        let function = self.statement(Place::List)?;
        let block = Block { scope: self.close_scope(), body: std::slice::from_ref(self.arena.alloc(function)) };
        Ok(self.arena.alloc(Statement { kind: StatementKind::Block(self.arena.alloc(block)), ..function }))
    }

    fn return_statement(&mut self) -> Parsed<StatementKind<'a>> {
        if !self.context.contains(Context::RETURN) {
            return self.fail(self.start(), "Illegal return statement");
        }
        self.advance();
        let value = if self.at_statement_end() { None } else { Some(self.expression()?) };
        self.semicolon().map(|()| StatementKind::Return(value))
    }

    #[inline(never)]
    fn switch(&mut self) -> Parsed<StatementKind<'a>> {
        let subject = self.condition(TokenKind::Switch)?;
        self.open_scope(ScopeKind::Switch);
        self.expect(TokenKind::LeftBrace)?;
        let (mut cases, mut has_default) = (self.list(), false);
        while !self.eat(TokenKind::RightBrace) {
            let position = self.start();
            let test = if self.eat(TokenKind::Case) {
                Some(self.expression()?)
            } else {
                self.expect(TokenKind::Default).map(|()| None)?
            };
            if test.is_none() && std::mem::replace(&mut has_default, true) {
                return self.fail(position, "More than one default clause in switch statement");
            }
            self.expect(TokenKind::Colon)?;
            cases.push(Case { test, body: self.in_context(self.context | Context::BREAK, Self::statements)? });
        }
        let switch = Switch { subject, scope: self.close_scope(), cases: cases.into_bump_slice() };
        Ok(StatementKind::Switch(self.arena.alloc(switch)))
    }

    #[inline(never)]
    fn try_statement(&mut self) -> Parsed<StatementKind<'a>> {
        self.advance();
        let block = self.block()?;
        let catch = if self.eat(TokenKind::Catch) { Some(self.catch()?) } else { None };
        let finally = if self.eat(TokenKind::Finally) { Some(self.block()?) } else { None };
        if catch.is_none() && finally.is_none() {
            return self.fail(self.start(), "Missing catch or finally after try");
        }
        Ok(StatementKind::Try(self.arena.alloc(Try { block, catch, finally })))
    }

    fn catch(&mut self) -> Parsed<Catch<'a>> {
        self.open_scope(ScopeKind::Catch);
        let mut parameter: Option<Pattern> = None;
        if self.eat(TokenKind::LeftParen) {
            let kind = if self.at(TokenKind::Identifier) { VariableKind::Catch } else { VariableKind::Let };
            parameter = Some(self.binding_pattern(kind)?);
            self.mark_initialized(0);
            self.expect(TokenKind::RightParen)?;
        }
        let position = self.start();
        let body = self.open_block()?;
        if let Some(variable) = self.shared.scopes.shadowed_in_parent() {
            return self.redeclared(variable.name, position);
        }
        let block = Block { scope: self.close_scope(), body };
        Ok(Catch { scope: self.close_scope(), parameter, block })
    }

    #[inline(never)]
    fn with(&mut self) -> Parsed<StatementKind<'a>> {
        if self.is_strict() {
            return self.fail(self.start(), "Strict mode code may not include a with statement");
        }
        let object = self.condition(TokenKind::With)?;
        self.open_scope(ScopeKind::With);
        let body = self.body()?;
        Ok(StatementKind::With { object, scope: self.close_scope(), body })
    }
}
