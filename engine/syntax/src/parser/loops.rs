//! `while`, `do` and the four kinds of `for`.

use super::{Parsed, Parser};
use crate::ast::{Declaration, DeclarationKind, Element, For, ForEach, Iteration, Statement, StatementKind};
use crate::function::Context;
use crate::names::Name;
use crate::scope::{Scope, ScopeKind};
use crate::token::TokenKind;

impl<'a> Parser<'a, '_> {
    #[inline(never)]
    pub(super) fn loop_statement(&mut self) -> Parsed<StatementKind<'a>> {
        if self.eat(TokenKind::For) {
            return self.for_statement();
        }
        if self.eat(TokenKind::Do) {
            let body = self.loop_body()?;
            let test = self.condition(TokenKind::While)?;
            self.eat(TokenKind::Semicolon);
            return Ok(StatementKind::DoWhile { body, test });
        }
        let test = Some(self.condition(TokenKind::While)?);
        let body = self.loop_body()?;
        Ok(StatementKind::For(self.arena.alloc(For { scope: Scope::EMPTY, init: None, test, update: None, body })))
    }

    fn loop_body(&mut self) -> Parsed<&'a Statement<'a>> {
        self.in_context(self.context | Context::BREAK | Context::CONTINUE, Self::body)
    }

    fn for_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let is_await = self.token().is(Name::AWAIT) && self.context.contains(Context::AWAIT);
        if is_await {
            self.note_await()?;
            self.advance();
        }
        self.open_scope(ScopeKind::Block);
        self.expect(TokenKind::LeftParen)?;
        let (first, position, without_in) = (self.token(), self.start(), self.context - Context::IN);
        let init = if self.at(TokenKind::Semicolon) {
            None
        } else if let Some(kind) = self.loop_declaration_kind() {
            let declaration = self.in_context(without_in, |parser| parser.declaration(kind))?;
            if let Some(iteration) = self.iteration(is_await) {
                let target = self.loop_binding(declaration, iteration, position)?;
                return self.for_each(iteration, Some(kind), target);
            }
            self.check_initializers(declaration)?;
            Some(StatementKind::Declaration(declaration))
        } else {
            let left = self.in_context(without_in, Self::assignment_or_pattern)?;
            if let Some(iteration) = self.iteration(is_await) {
                let is_async = first.is(Name::ASYNC) && left.span == first.span && !is_await;
                if iteration != Iteration::In && (first.is(Name::LET) || is_async) {
                    return self
                        .fail(position, "The left-hand side of a for-of loop may not be 'async' or start with 'let'");
                }
                let pattern = self.assignment_target(left)?;
                self.reject_pattern()?;
                return self.for_each(iteration, None, Element { pattern, initializer: None });
            }
            self.reject_pattern()?;
            Some(StatementKind::Expression(self.in_context(without_in, |parser| parser.sequence(left))?))
        };
        if is_await {
            return self.unexpected();
        }
        self.expect(TokenKind::Semicolon)?;
        let mut clause = |end| {
            let clause = if self.at(end) { None } else { Some(self.expression()?) };
            self.expect(end).map(|()| clause)
        };
        let (test, update) = (clause(TokenKind::Semicolon)?, clause(TokenKind::RightParen)?);
        let (init, body) = (init.map(|kind| Statement { kind, position }), self.loop_body()?);
        let scope = self.close_scope();
        Ok(StatementKind::For(self.arena.alloc(For { scope, init, test, update, body })))
    }

    /// In `for (using of list)`, `using` is a name.
    fn loop_declaration_kind(&mut self) -> Option<DeclarationKind> {
        self.declaration_kind().filter(|&kind| {
            kind != DeclarationKind::Using
                || !self.scanner.peek(1).is(Name::OF)
                || self.scanner.peek(2).kind == TokenKind::Assign
        })
    }

    fn iteration(&self, is_await: bool) -> Option<Iteration> {
        match (self.token().is(Name::OF), is_await) {
            (true, true) => Some(Iteration::AwaitOf),
            (true, false) => Some(Iteration::Of),
            (false, _) => (self.at(TokenKind::In) && !is_await).then_some(Iteration::In),
        }
    }

    fn loop_binding(
        &mut self,
        declaration: Declaration<'a>,
        iteration: Iteration,
        position: u32,
    ) -> Parsed<Element<'a>> {
        let &[binding] = declaration.bindings else {
            return self.fail(position, "A for-in or for-of loop must have a single binding");
        };
        let is_in = iteration == Iteration::In;
        if is_in && matches!(declaration.kind, DeclarationKind::Using | DeclarationKind::AwaitUsing) {
            return self.fail(position, "A for-in loop may not have a using declaration");
        }
        let is_legacy = is_in && declaration.kind == DeclarationKind::Var && binding.pattern.name().is_some();
        if binding.initializer.is_some() && (self.is_strict() || !is_legacy) {
            return self.fail(position, "The variable of a for-in or for-of loop may not have an initializer");
        }
        Ok(binding)
    }

    fn for_each(
        &mut self,
        iteration: Iteration,
        declaration: Option<DeclarationKind>,
        target: Element<'a>,
    ) -> Parsed<StatementKind<'a>> {
        self.advance();
        let subject = if iteration == Iteration::In { self.expression()? } else { self.assignment()? };
        self.mark_initialized(0);
        self.expect(TokenKind::RightParen)?;
        let body = self.loop_body()?;
        let scope = self.close_scope();
        Ok(StatementKind::ForEach(self.arena.alloc(ForEach { iteration, scope, declaration, target, subject, body })))
    }
}
