//! Functions of every kind: pre-parsing them, stepping over them, and parsing them for real.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::ast::{Code, Element, Expr, ExprKind, FunctionId, ModuleSyntax, Pattern, Statement, StatementKind};
use crate::error::Error;
use crate::function::{Context, FunctionHead, FunctionKind, FunctionRecord};
use crate::names::Name;
use crate::scope::{Scope, ScopeFlags, ScopeKind, Use, VariableKind};
use crate::token::TokenKind;

/// The records of one text may hold this many free names, and one more for each of its bytes.
const SPARE_FREE_NAMES: usize = 1 << 24;

pub(super) struct Body<'a> {
    pub parameters: &'a [Element<'a>],
    pub has_rest: bool,
    pub parameters_end: u32,
    pub scope: &'a Scope<'a>,
    pub body_scope: Option<&'a Scope<'a>>,
    pub statements: &'a [Statement<'a>],
    pub contains_eval: bool,
}

impl<'a> Body<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        let (parameters, statements) = (&[][..], &[][..]);
        Body {
            parameters,
            has_rest: false,
            parameters_end: 0,
            scope,
            body_scope: None,
            statements,
            contains_eval: false,
        }
    }
}

impl FunctionHead {
    fn body_context(&self) -> Context {
        let outer = self.outer_context;
        let own = match self.kind {
            FunctionKind::Arrow => outer & Context::LEXICAL,
            FunctionKind::Declaration | FunctionKind::Expression => Context::NEW_TARGET,
            FunctionKind::DerivedConstructor => Context::NEW_TARGET | Context::SUPER_PROPERTY | Context::SUPER_CALL,
            _ => Context::NEW_TARGET | Context::SUPER_PROPERTY,
        };
        let mut context = own | outer & (Context::STRICT | Context::MODULE) | Context::IN | Context::RETURN;
        context.set(Context::YIELD, self.is_generator);
        context.set(Context::AWAIT, self.is_async);
        context
    }

    fn parameter_context(&self) -> Context {
        let inherited = Context::YIELD | Context::AWAIT | Context::STATIC_BLOCK;
        let inherited =
            if self.kind == FunctionKind::Arrow { self.outer_context & inherited } else { Context::empty() };
        self.body_context() | inherited | Context::PARAMETERS
    }
}

impl<'a> Parser<'a, '_> {
    /// The head of a function whose parameters start at the current token.
    pub(super) fn head(&self, kind: FunctionKind, start: u32, is_async: bool, is_generator: bool) -> FunctionHead {
        let (parameters_start, outer_context) = (self.start(), self.context);
        FunctionHead { kind, is_async, is_generator, name: None, start, parameters_start, outer_context }
    }

    pub(super) fn at_function(&mut self) -> bool {
        self.at(TokenKind::Function)
            || self.token().is(Name::ASYNC) && {
                let next = self.scanner.peek(1);
                next.kind == TokenKind::Function && !next.newline_before
            }
    }

    /// From `async` or `function` up to the parameters.
    fn function_head(&mut self, kind: FunctionKind) -> Parsed<FunctionHead> {
        let start = self.start();
        let is_async = self.eat_word(Name::ASYNC);
        self.expect(TokenKind::Function)?;
        let is_generator = self.eat(TokenKind::Star);
        let mut head = self.head(kind, start, is_async, is_generator);
        if !self.at(TokenKind::LeftParen) {
            let context = if kind == FunctionKind::Expression { head.body_context() } else { self.context };
            head.name = Some(self.in_context(context, Self::binding_name)?);
            head.parameters_start = self.start();
        }
        Ok(head)
    }

    pub(super) fn function_expression(&mut self) -> Parsed<Expr<'a>> {
        let head = self.function_head(FunctionKind::Expression)?;
        self.function_node(head)
    }

    fn function_node(&mut self, head: FunctionHead) -> Parsed<Expr<'a>> {
        let id = self.function(head)?;
        Ok(self.node(head.start, ExprKind::Function(id)))
    }

    /// Declares it as `fallback` if it has no name. Gives the name it was declared as.
    pub(super) fn function_declaration(&mut self, fallback: Option<Name>) -> Parsed<(Name, StatementKind<'a>)> {
        let head = self.function_head(FunctionKind::Declaration)?;
        let Some(name) = head.name.or(fallback) else {
            return self.fail(head.start, "Function statements require a function name");
        };
        let id = self.function(head)?;
        let (plain, strict) = (!head.is_async && !head.is_generator, self.is_strict());
        match self.shared.scopes.declare_function(name, id, plain, strict) {
            Ok(()) => Ok((name, StatementKind::Function(id))),
            Err(_) => self.redeclared(name, head.start),
        }
    }

    pub(super) fn dynamic_function(&mut self, parameters_end: u32) -> Parsed<&'a [Statement<'a>]> {
        let head = self.function_head(FunctionKind::Declaration)?;
        let function = self.function_node(head)?;
        if self.functions[0].parameters_end != parameters_end {
            return self.fail(head.parameters_start, "The parameters and the body must each be complete by themselves");
        }
        Ok(std::slice::from_ref(self.arena.alloc(Statement { kind: StatementKind::Expression(function), position: 0 })))
    }

    /// Whether an arrow function is known to start at the current token.
    #[inline]
    pub(super) fn at_known_arrow(&self) -> bool {
        let next = match self.known {
            Some(known) => known.get(self.functions.len()),
            None if self.shared.met_early.is_empty() => None,
            None => self.shared.met_early.get(&self.start()),
        };
        next.is_some_and(|next| next.head.start == self.start() && next.head.kind == FunctionKind::Arrow)
    }

    pub(super) fn arrow_function(&mut self) -> Parsed<Expr<'a>> {
        let start = self.start();
        let is_async = self.token().is(Name::ASYNC) && {
            let next = self.scanner.peek(1);
            next.kind != TokenKind::Arrow && !next.newline_before && self.eat(TokenKind::Identifier)
        };
        self.function_node(self.head(FunctionKind::Arrow, start, is_async, false))
    }

    /// Consumes a function from its parameters on.
    pub(super) fn function(&mut self, head: FunctionHead) -> Parsed<FunctionId> {
        let id = FunctionId(self.functions.len() as u32);
        let known = self.known.and_then(|known| known.get(self.functions.len())).cloned();
        let record = match known.or_else(|| self.take_met_early(&head)) {
            Some(record) => {
                self.scanner.seek(record.end);
                record
            }
            None => self.preparse(head).and_then(|record| self.count_free_names(record))?,
        };
        for free in &record.free {
            self.reference(free.name, free.uses, free.position);
        }
        if record.contains_eval {
            self.shared.scopes.add_flags(ScopeFlags::CONTAINS_EVAL);
        }
        self.functions.push(record);
        Ok(id)
    }

    /// Each function lists the outer names that those within it use, so deep nesting multiplies them.
    fn count_free_names(&mut self, record: Rc<FunctionRecord>) -> Parsed<Rc<FunctionRecord>> {
        self.shared.free_names += record.free.len();
        if self.shared.free_names > SPARE_FREE_NAMES + self.scanner.source.len() {
            return self.fail_with(Error::limit(
                record.head.start,
                "Too many names are used through too many nested functions",
            ));
        }
        Ok(record)
    }

    /// The record from a first attempt at the text, if the function's grammar was the same then.
    fn take_met_early(&mut self, head: &FunctionHead) -> Option<Rc<FunctionRecord>> {
        let record = self.shared.met_early.remove(&head.start)?;
        if record.head.parameter_context() == head.parameter_context() {
            return Some(record);
        }
        self.shared.met_early.extend(record.inner.iter().map(|inner| (inner.head.start, inner.clone())));
        None
    }

    #[inline(never)]
    fn preparse(&mut self, head: FunctionHead) -> Parsed<Rc<FunctionRecord>> {
        let mut arena = self.shared.spare_arenas.pop().unwrap_or_default();
        let (first_reference, first_label) = (self.shared.scopes.references.len(), self.shared.labels.len());
        let mut inner = Parser {
            scanner: self.scanner.reborrow(),
            arena: &arena,
            shared: std::mem::take(&mut self.shared),
            options: self.options,
            guard: self.guard,
            context: self.context,
            keeps_tree: false,
            known: None,
            functions: Vec::new(),
            assignments: Vec::new(),
            first_label,
            pattern_only: None,
            escaping_arguments: 0,
            module: ModuleSyntax::default(),
        };
        let record = inner.parameters_and_body(head).map(|body| {
            let fixed = &body.parameters[..body.parameters.len() - usize::from(body.has_rest)];
            Rc::new(FunctionRecord {
                head,
                end: inner.scanner.cursor.previous_end,
                parameters_end: body.parameters_end,
                strict: inner.is_strict(),
                length: fixed.iter().take_while(|parameter| parameter.initializer.is_none()).count() as u32,
                contains_eval: body.contains_eval,
                free: inner.shared.scopes.take_free(first_reference, inner.scanner.names),
                inner: std::mem::take(&mut inner.functions).into(),
            })
        });
        let (cursor, shared) = (inner.scanner.cursor, inner.shared);
        (self.scanner.cursor, self.shared) = (cursor, shared);
        arena.reset();
        self.shared.spare_arenas.push(arena);
        record
    }

    pub(super) fn function_again(&mut self, record: &FunctionRecord) -> Parsed<Code<'a>> {
        self.scanner.seek(record.head.parameters_start);
        let body = self.parameters_and_body(record.head)?;
        Ok(self.code(body))
    }

    fn parameters_and_body(&mut self, head: FunctionHead) -> Parsed<Body<'a>> {
        self.check_stack()?;
        let is_arrow = head.kind == FunctionKind::Arrow;
        self.open_scope(if is_arrow { ScopeKind::Arrow } else { ScopeKind::Function });
        self.context = head.parameter_context();
        let outer_duplicate = self.shared.duplicate_parameter.take();
        let mut body = Body::new(Scope::EMPTY);
        self.parameters(&head, &mut body)?;
        let duplicate = std::mem::replace(&mut self.shared.duplicate_parameter, outer_duplicate);
        self.context = head.body_context();

        let is_simple =
            !body.has_rest && body.parameters.iter().all(|p| p.initializer.is_none() && p.pattern.name().is_some());
        let has_expressions = !is_simple && body.parameters.iter().any(|&parameter| has_expression(parameter));
        if is_arrow {
            if self.token().newline_before {
                return self.unexpected();
            }
            self.expect(TokenKind::Arrow)?;
        }
        if has_expressions {
            self.open_scope(ScopeKind::Body);
        }
        if is_arrow && !self.at(TokenKind::LeftBrace) {
            self.context.set(Context::IN, head.outer_context.contains(Context::IN));
            let position = self.start();
            let kind = StatementKind::Return(Some(self.assignment()?));
            body.statements = std::slice::from_ref(self.arena.alloc(Statement { kind, position }));
        } else {
            self.expect(TokenKind::LeftBrace)?;
            let use_strict;
            (body.statements, use_strict) = self.directives_and_statements()?;
            if let Some(position) = use_strict {
                self.check_made_strict(&head, body.parameters, is_simple, position)?;
            }
            self.expect(TokenKind::RightBrace)?;
        }
        let is_plain = matches!(head.kind, FunctionKind::Declaration | FunctionKind::Expression);
        if let Some(position) = duplicate.filter(|_| self.is_strict() || !is_simple || !is_plain) {
            return self.fail(position, "Duplicate parameter name not allowed in this context");
        }

        if has_expressions {
            // A `var` in the body starts with the value of the parameter of its name, or with the arguments object.
            let copies_arguments = !is_arrow && self.shared.scopes.find(Name::ARGUMENTS).is_some();
            body.body_scope = Some(self.close_scope());
            if copies_arguments {
                self.reference(Name::ARGUMENTS, Use::ESCAPES, head.start);
            }
        }
        self.declare_implicit_variables(Some(&head));
        let flags;
        (body.scope, flags) = self.shared.scopes.close(self.scanner.names, self.keeps_tree.then_some(self.arena));
        body.contains_eval = flags.contains(ScopeFlags::CONTAINS_EVAL);
        Ok(body)
    }

    fn parameters(&mut self, head: &FunctionHead, body: &mut Body<'a>) -> Parsed<()> {
        let mut parameters = self.list();
        if head.kind == FunctionKind::Arrow && self.at(TokenKind::Identifier) {
            parameters.push(self.binding_identifier(VariableKind::Parameter)?.into());
        } else {
            self.expect(TokenKind::LeftParen)?;
            while !self.at(TokenKind::RightParen) {
                let first = self.shared.scopes.variables().len();
                body.has_rest = self.eat(TokenKind::Ellipsis);
                parameters.push(if body.has_rest {
                    Element { pattern: self.binding_pattern(VariableKind::Parameter)?, initializer: None }
                } else {
                    self.binding_element(VariableKind::Parameter)?
                });
                self.mark_initialized(first);
                if body.has_rest || !self.separator(TokenKind::RightParen)? {
                    break;
                }
            }
            body.parameters_end = self.start();
            self.expect(TokenKind::RightParen)?;
        }
        body.parameters = parameters.into_bump_slice();
        match head.kind {
            FunctionKind::Getter if !body.parameters.is_empty() => {
                self.fail(head.parameters_start, "Getter must not have any formal parameters")
            }
            FunctionKind::Setter if body.parameters.len() != 1 || body.has_rest => {
                self.fail(head.parameters_start, "Setter must have exactly one formal parameter")
            }
            _ => Ok(()),
        }
    }

    /// `"use strict"` also applies to the name and the parameters, which came before it.
    fn check_made_strict(
        &mut self,
        head: &FunctionHead,
        parameters: &[Element],
        is_simple: bool,
        at: u32,
    ) -> Parsed<()> {
        if !is_simple {
            return self.fail(at, "Illegal 'use strict' directive in function with non-simple parameter list");
        }
        let names = parameters.iter().filter_map(|p| Some((p.pattern.name()?, p.pattern.span().start)));
        for (name, position) in head.name.map(|name| (name, head.start)).into_iter().chain(names) {
            self.in_context(Context::STRICT, |parser| parser.check_binding_name(name, position))?;
        }
        Ok(())
    }

    /// Declares those of `this`, `new.target`, the running function, `arguments` and a function expression's name
    /// that the current scope provides and its code uses.
    pub(super) fn declare_implicit_variables(&mut self, head: Option<&FunctionHead>) {
        if self.escaping_arguments > 0 && self.shared.scopes.kind() != ScopeKind::Initializer {
            self.reference(Name::ARGUMENTS, Use::ESCAPES, 0);
        }
        let scopes = &mut self.shared.scopes;
        let kind = scopes.kind();
        let implicit: &[Name] = match kind {
            ScopeKind::Script | ScopeKind::Module => &[Name::THIS],
            ScopeKind::Initializer => &[Name::THIS, Name::NEW_TARGET],
            ScopeKind::Function => &[Name::THIS, Name::NEW_TARGET, Name::CALLEE],
            _ => return,
        };
        // A derived constructor returns `this` even if it never mentions it.
        let is_derived = head.is_some_and(|head| head.kind == FunctionKind::DerivedConstructor);
        for &name in implicit {
            if scopes.uses(name) || is_derived && name == Name::THIS {
                let _ = scopes.declare_if_absent(name, VariableKind::Implicit);
            }
        }
        if kind == ScopeKind::Function && scopes.uses(Name::ARGUMENTS) {
            let _ = scopes.declare_if_absent(Name::ARGUMENTS, VariableKind::Arguments);
            if let Some(variable) = scopes.find(Name::ARGUMENTS).filter(|variable| variable.kind == VariableKind::Var) {
                (variable.kind, variable.uses) = (VariableKind::Arguments, Use::ASSIGNED | Use::ESCAPES);
            }
        }
        if let Some(&FunctionHead { kind: FunctionKind::Expression, name: Some(name), .. }) = head
            && scopes.uses(name)
        {
            let _ = scopes.declare_if_absent(name, VariableKind::FunctionName);
        }
    }
}

/// Whether binding the element evaluates an initializer or a computed key.
fn has_expression(element: Element<'_>) -> bool {
    let mut pending = smallvec::SmallVec::<[Element; 8]>::from_slice(&[element]);
    while let Some(element) = pending.pop() {
        match element.pattern {
            _ if element.initializer.is_some() => return true,
            Pattern::Target(_) => {}
            Pattern::Array(array) => {
                let rest = array.rest.map(|pattern| Element { pattern, initializer: None });
                pending.extend(array.elements.iter().flatten().copied().chain(rest));
            }
            Pattern::Object(object) => {
                if object.properties.iter().any(|(key, _)| matches!(key, crate::ast::Key::Computed(_))) {
                    return true;
                }
                pending.extend(object.properties.iter().map(|&(_, element)| element));
            }
        }
    }
    false
}
