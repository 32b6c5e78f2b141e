//! A recursive-descent parser that reports every early error.
//!
//! There is one grammar. An inner function met for the first time is parsed by a second [`Parser`] whose arena is
//! thrown away, leaving a [`FunctionRecord`]; when the code around it is parsed again, the record steps over it.

mod classes;
mod expressions;
mod functions;
mod literals;
mod loops;
mod modules;
mod patterns;
mod statements;

pub use literals::split_regexp;

use std::rc::Rc;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::ast::{Code, Expr, ExprKind, Expression, ModuleSyntax};
use crate::error::Error;
use crate::function::{Context, FunctionRecord};
use crate::guard::{Guard, StackLimit};
use crate::names::{Name, Names};
use crate::scanner::Scanner;
use crate::scope::{Scope, ScopeFlags, ScopeKind, Use, VariableKind};
use crate::text::Text;
use crate::token::{Span, Token, TokenKind};

/// Checks the pattern and flags of a regular-expression literal, and says what is wrong with them.
pub type RegExpCheck = fn(pattern: &[u16], flags: &[u16]) -> Result<(), String>;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub stack_limit: StackLimit,
    /// Asked now and then in a long text. If it says so, the result is an error.
    pub is_interrupted: &'a dyn Fn() -> bool,
    pub check_regexp: RegExpCheck,
    /// Treats every scope as if a direct `eval` could see it, so that a debugger can.
    pub debuggable: bool,
}

impl Options<'_> {
    /// Options that accept any regular expression, and never interrupt.
    pub fn new(stack_limit: StackLimit) -> Self {
        Options { stack_limit, is_interrupted: &|| false, check_regexp: |_, _| Ok(()), debuggable: false }
    }
}

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Script,
    Module,
    /// `context` is that of a direct call, and `private_names` are those in sight there. Both are empty otherwise.
    Eval {
        context: Context,
        private_names: &'a [Name],
    },
    /// The whole text is the body of a function with these parameters, as a CommonJS file is.
    FunctionBody {
        parameters: &'a [Name],
    },
    /// The text built by the `Function` constructor and its kin. It must be a single function whose parameters end at
    /// the given offset. It is parsed as a script of one function expression, which does not bind its name.
    DynamicFunction {
        parameters_end: u32,
    },
    /// A function that was pre-parsed from the same text with the same names.
    Function(&'a FunctionRecord),
}

/// Offsets are 32 bits, and engines' strings are shorter still.
const LONGEST_SOURCE: usize = i32::MAX as usize;

pub fn parse<'a>(
    source: &'a [u8],
    goal: Goal<'a>,
    names: &mut Names,
    arena: &'a Bump,
    options: Options,
) -> Result<Code<'a>, Error> {
    run(source, goal, names, arena, options, None)
}

/// Every token of a script or module. Only parsing can tell a regular expression from a division.
pub fn tokens(source: &[u8], goal: Goal<'_>, options: Options) -> Result<Vec<Token>, Error> {
    let mut tokens = Vec::new();
    run(source, goal, &mut Names::default(), &Bump::new(), options, Some(&mut tokens))?;
    Ok(tokens)
}

fn run<'a>(
    source: &'a [u8],
    goal: Goal<'a>,
    names: &mut Names,
    arena: &'a Bump,
    options: Options,
    tokens: Option<&mut Vec<Token>>,
) -> Result<Code<'a>, Error> {
    if source.len() > LONGEST_SOURCE {
        return Err(Error::limit(0, "Source text is larger than 2 GiB"));
    }
    let (context, known) = match goal {
        Goal::Module => (Context::STRICT | Context::MODULE | Context::AWAIT, None),
        Goal::Eval { context, .. } => (context & Context::LEXICAL, None),
        Goal::FunctionBody { .. } => (Context::RETURN | Context::NEW_TARGET, None),
        Goal::Function(record) => (record.head.outer_context, Some(&record.inner[..])),
        Goal::Script | Goal::DynamicFunction { .. } => (Context::empty(), None),
    };
    let html_comments = !context.contains(Context::MODULE);
    let mut parser = Parser {
        scanner: Scanner::new(source, names, html_comments),
        arena,
        shared: State::default(),
        options,
        guard: Guard::new(options),
        context: context | Context::IN,
        keeps_tree: true,
        known,
        functions: Vec::new(),
        assignments: Vec::new(),
        first_label: 0,
        pattern_only: None,
        escaping_arguments: 0,
        module: ModuleSyntax::default(),
    };
    let result = match goal {
        Goal::Function(record) => parser.function_again(record),
        _ => parser.top_level(goal),
    };
    let code = result.map_err(|Failed| parser.shared.error.take().expect("failing records an error"))?;
    if let Some(tokens) = tokens {
        parser.list_tokens(tokens);
    }
    Ok(code)
}

/// Parsing has stopped, and the error is in [`State`]. Keeping it out of results keeps them in registers.
struct Failed;
type Parsed<T> = Result<T, Failed>;

struct Label {
    name: Name,
    /// Where the statement it labels starts, past any further labels.
    statement: u32,
    is_loop: bool,
}

/// What the parsers of nested functions share.
#[derive(Default)]
struct State {
    scopes: Analysis,
    labels: Vec<Label>,
    spare_arenas: Vec<Bump>,
    /// By their starts, the functions met in what turned out to be an arrow function's parameters, which are about to be
    /// met again. Parsing them twice would take time exponential in their nesting.
    met_early: FxHashMap<u32, Rc<FunctionRecord>>,
    /// Where `/` or `}` starts a longer token.
    rescanned: Vec<u32>,
    /// Where a name is repeated in the parameters being parsed.
    duplicate_parameter: Option<u32>,
    /// The free names in all the records made so far.
    free_names: usize,
    error: Option<Error>,
}

struct Parser<'a, 'n> {
    scanner: Scanner<'a, 'n>,
    arena: &'a Bump,
    /// Lent to the parser of an inner function while that runs.
    shared: State,
    options: Options<'n>,
    guard: Guard<'n>,
    context: Context,
    /// False while pre-parsing.
    keeps_tree: bool,
    /// The records of the inner functions, if this text has been parsed before.
    known: Option<&'a [Rc<FunctionRecord>]>,
    functions: Vec<Rc<FunctionRecord>>,
    assignments: Vec<(Name, u32)>,
    /// Labels below this index belong to outer functions.
    first_label: usize,
    /// The error that the literal just parsed is, unless it turns out to be a pattern.
    pattern_only: Option<(u32, &'static str)>,
    /// How many uses of `arguments` so far could change it or pass it on.
    escaping_arguments: u32,
    module: ModuleSyntax<'a>,
}

impl<'a> Parser<'a, '_> {
    fn top_level(&mut self, goal: Goal<'a>) -> Parsed<Code<'a>> {
        let kind = match goal {
            Goal::Module => ScopeKind::Module,
            Goal::Eval { .. } => ScopeKind::Eval,
            Goal::FunctionBody { .. } => ScopeKind::Function,
            _ => ScopeKind::Script,
        };
        self.scanner.seek(0);
        self.open_scope(kind);
        let mut parameters = self.list();
        let body = match goal {
            Goal::Module => self.module_items()?,
            Goal::DynamicFunction { parameters_end } => self.dynamic_function(parameters_end)?,
            Goal::FunctionBody { parameters: names } => {
                for &name in names {
                    self.declare(name, VariableKind::Parameter, 0)?;
                    parameters.push(self.node(0, ExprKind::Identifier(name)).into());
                }
                self.directives_and_statements()?.0
            }
            _ => self.directives_and_statements()?.0,
        };
        if !self.at(TokenKind::End) {
            return self.unexpected();
        }
        self.declare_implicit_variables(None);
        let scope = self.close_scope();

        let known: &[Name] = if let Goal::Eval { private_names, .. } = goal { private_names } else { &[] };
        let is_unknown = |name| self.scanner.names.is_private(name) && !known.contains(&name);
        if let Some(&reference) = self.shared.scopes.references.iter().find(|reference| is_unknown(reference.name)) {
            let name = self.scanner.names.text(reference.name);
            let message = format!("Private field '{name}' must be declared in an enclosing class");
            return self.fail(reference.position, message);
        }
        Ok(self.code(functions::Body {
            parameters: parameters.into_bump_slice(),
            statements: body,
            ..functions::Body::new(scope)
        }))
    }

    fn code(&mut self, body: functions::Body<'a>) -> Code<'a> {
        self.assignments.sort_unstable();
        Code {
            strict: self.is_strict(),
            parameters: body.parameters,
            has_rest: body.has_rest,
            scope: body.scope,
            body_scope: body.body_scope,
            body: body.statements,
            functions: std::mem::take(&mut self.functions),
            assignments: std::mem::take(&mut self.assignments),
            module: std::mem::take(&mut self.module),
        }
    }

    fn list_tokens(&mut self, tokens: &mut Vec<Token>) {
        let rescanned: FxHashSet<u32> = self.shared.rescanned.drain(..).collect();
        self.scanner.seek(0);
        while !self.at(TokenKind::End) {
            if rescanned.contains(&self.start()) {
                self.rescan();
            }
            tokens.push(self.token());
            self.advance();
        }
    }

    /// Scans the current token again, as a regular expression or as the rest of a template.
    fn rescan(&mut self) {
        let start = self.start();
        self.shared.rescanned.push(start);
        if self.at(TokenKind::RightBrace) { self.scanner.rescan_as_template() } else { self.scanner.rescan_as_regexp() }
    }

    #[inline]
    fn token(&self) -> Token {
        self.scanner.cursor.token
    }

    #[inline]
    fn kind(&self) -> TokenKind {
        self.scanner.cursor.token.kind
    }

    #[inline]
    fn start(&self) -> u32 {
        self.scanner.cursor.token.span.start
    }

    #[inline]
    fn span_from(&self, start: u32) -> Span {
        Span { start, end: self.scanner.cursor.previous_end }
    }

    #[inline]
    fn at(&self, kind: TokenKind) -> bool {
        self.kind() == kind
    }

    #[inline]
    fn advance(&mut self) {
        self.scanner.advance();
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    fn eat_word(&mut self, name: Name) -> bool {
        self.token().is(name) && self.eat(TokenKind::Identifier)
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { self.unexpected() }
    }

    fn expect_word(&mut self, name: Name) -> Parsed<()> {
        if self.eat_word(name) { Ok(()) } else { self.unexpected() }
    }

    /// Ends an item of a list: true if a comma came, false if `close` is next.
    #[inline]
    fn separator(&mut self, close: TokenKind) -> Parsed<bool> {
        if self.at(close) { Ok(false) } else { self.expect(TokenKind::Comma).map(|()| true) }
    }

    fn at_statement_end(&self) -> bool {
        matches!(self.kind(), TokenKind::Semicolon | TokenKind::RightBrace | TokenKind::End)
            || self.token().newline_before
    }

    #[inline]
    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) || self.at_statement_end() { Ok(()) } else { self.unexpected() }
    }

    #[cold]
    fn fail<T>(&mut self, position: u32, message: impl Into<String>) -> Parsed<T> {
        self.fail_with(Error::syntax(position, message))
    }

    fn fail_with<T>(&mut self, error: Error) -> Parsed<T> {
        self.shared.error = Some(error);
        Err(Failed)
    }

    #[inline]
    fn unexpected<T>(&mut self) -> Parsed<T> {
        self.report_unexpected();
        Err(Failed)
    }

    #[cold]
    fn report_unexpected(&mut self) {
        use TokenKind::*;
        let (token, (position, problem)) = (self.token(), self.scanner.cursor.problem);
        let message = match token.kind {
            Invalid => problem.to_owned(),
            EscapedKeyword => "Keyword must not contain escaped characters".to_owned(),
            Identifier | PrivateName => format!("Unexpected identifier '{}'", self.scanner.names.text(token.name)),
            Number | BigInt | String | RegExp | TemplatePart | TemplateEnd | End => {
                format!("Unexpected {}", token.kind.text())
            }
            _ => format!("Unexpected token '{}'", Text(token.span.of(self.scanner.source))),
        };
        let position = if token.kind == Invalid { position as u32 } else { token.span.start };
        self.shared.error = Some(Error::syntax(position, message));
    }

    /// Every cycle in the grammar passes through here.
    #[inline]
    fn check_stack(&mut self) -> Parsed<()> {
        if self.guard.is_due(self.start()) { self.check_guard() } else { Ok(()) }
    }

    #[cold]
    fn check_guard(&mut self) -> Parsed<()> {
        self.guard.check(self.start()).or_else(|error| self.fail_with(error))
    }

    #[inline]
    fn is_strict(&self) -> bool {
        self.context.contains(Context::STRICT)
    }

    #[inline]
    fn in_context<T>(&mut self, context: Context, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = parse(self);
        self.context = outer;
        result
    }

    #[inline]
    fn allowing_in<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.in_context(self.context | Context::IN, parse)
    }

    #[inline]
    fn list<T>(&self) -> ArenaVec<'a, T> {
        ArenaVec::new_in(self.arena)
    }

    /// An expression that ends with the token just consumed.
    #[inline]
    fn node(&self, start: u32, kind: ExprKind<'a>) -> Expr<'a> {
        self.arena.alloc(Expression { kind, span: self.span_from(start), parenthesized: false })
    }

    fn open_scope(&mut self, kind: ScopeKind) {
        let start = self.start();
        self.shared.scopes.open(kind, start);
        if self.options.debuggable {
            self.shared.scopes.add_flags(ScopeFlags::CONTAINS_EVAL);
        }
    }

    fn close_scope(&mut self) -> &'a Scope<'a> {
        self.shared.scopes.close(self.scanner.names, self.keeps_tree.then_some(self.arena)).0
    }

    #[inline]
    fn reference(&mut self, name: Name, uses: Use, position: u32) {
        self.shared.scopes.reference(self.scanner.names, name, uses, position);
    }

    fn declare(&mut self, name: Name, kind: VariableKind, position: u32) -> Parsed<()> {
        let scopes = &mut self.shared.scopes;
        let declared = match kind {
            VariableKind::Var => scopes.declare_var(name, position),
            _ if name == Name::LET
                && matches!(kind, VariableKind::Let | VariableKind::Const)
                && scopes.kind() != ScopeKind::Catch =>
            {
                return self.fail(position, "let is disallowed as a lexically bound name");
            }
            _ => scopes.declare_lexical(name, kind),
        };
        declared.or_else(|_| self.redeclared(name, position))
    }

    #[cold]
    fn redeclared<T>(&mut self, name: Name, position: u32) -> Parsed<T> {
        self.fail(position, format!("Identifier '{}' has already been declared", self.scanner.names.text(name)))
    }

    /// Notes that the variables of the current scope from the `first` on are initialized from here.
    fn mark_initialized(&mut self, first: usize) {
        let end = self.scanner.cursor.previous_end;
        self.shared.scopes.variables()[first..].iter_mut().for_each(|variable| variable.initialized_at = end);
    }
}
