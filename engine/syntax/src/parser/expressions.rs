//! Operators, calls and property accesses.
//!
//! What may be an arrow function's parameters is first parsed as an expression. If `=>` follows, that attempt is
//! dropped and the text is parsed again as a function, so the rules for parameters are written only once.

use super::patterns::is_literal;
use super::{Parsed, Parser};
use crate::ast::{BinaryOperator, Expr, ExprKind, Expression, LogicalOperator, UnaryOperator};
use crate::function::Context;
use crate::names::Name;
use crate::scope::Use;
use crate::token::TokenKind;

#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOperator),
    Logical(LogicalOperator),
}

const RELATIONAL: u8 = 8;

/// The operator that a token is, alone or before `=`, and how tightly it binds. Only the former have a precedence.
#[inline]
fn infix(kind: TokenKind) -> Option<(Infix, u8)> {
    use BinaryOperator as B;
    use Infix::{Binary, Logical};
    use TokenKind::*;
    Some(match kind {
        Coalesce | CoalesceAssign => (Logical(LogicalOperator::Coalesce), 1),
        OrOr | OrOrAssign => (Logical(LogicalOperator::Or), 2),
        AndAnd | AndAndAssign => (Logical(LogicalOperator::And), 3),
        Pipe | PipeAssign => (Binary(B::BitOr), 4),
        Caret | CaretAssign => (Binary(B::BitXor), 5),
        Ampersand | AmpersandAssign => (Binary(B::BitAnd), 6),
        Equal => (Binary(B::Equal), 7),
        NotEqual => (Binary(B::NotEqual), 7),
        StrictEqual => (Binary(B::StrictEqual), 7),
        StrictNotEqual => (Binary(B::StrictNotEqual), 7),
        Less => (Binary(B::Less), RELATIONAL),
        Greater => (Binary(B::Greater), RELATIONAL),
        LessEqual => (Binary(B::LessEqual), RELATIONAL),
        GreaterEqual => (Binary(B::GreaterEqual), RELATIONAL),
        In => (Binary(B::In), RELATIONAL),
        Instanceof => (Binary(B::Instanceof), RELATIONAL),
        ShiftLeft | ShiftLeftAssign => (Binary(B::ShiftLeft), 9),
        ShiftRight | ShiftRightAssign => (Binary(B::ShiftRight), 9),
        ShiftRightUnsigned | ShiftRightUnsignedAssign => (Binary(B::ShiftRightUnsigned), 9),
        Plus | PlusAssign => (Binary(B::Add), 10),
        Minus | MinusAssign => (Binary(B::Subtract), 10),
        Star | StarAssign => (Binary(B::Multiply), 11),
        Slash | SlashAssign => (Binary(B::Divide), 11),
        Percent | PercentAssign => (Binary(B::Remainder), 11),
        StarStar | StarStarAssign => (Binary(B::Power), 12),
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr<'a>> {
        let first = self.assignment()?;
        self.sequence(first)
    }

    #[inline]
    pub(super) fn sequence(&mut self, first: Expr<'a>) -> Parsed<Expr<'a>> {
        if !self.at(TokenKind::Comma) {
            return Ok(first);
        }
        let mut items = self.list();
        items.push(first);
        while self.eat(TokenKind::Comma) {
            items.push(self.assignment()?);
        }
        Ok(self.node(first.span.start, ExprKind::Sequence(items.into_bump_slice())))
    }

    #[inline]
    pub(super) fn assignment(&mut self) -> Parsed<Expr<'a>> {
        let expression = self.assignment_or_pattern()?;
        self.reject_pattern().map(|()| expression)
    }

    /// Fails if what was just parsed is only valid as a pattern.
    #[inline]
    pub(super) fn reject_pattern(&mut self) -> Parsed<()> {
        match self.pattern_only {
            None => Ok(()),
            Some((position, message)) => self.fail(position, message),
        }
    }

    /// An item of a list that may yet become a pattern. `pattern_only` collects what would make it an error otherwise.
    #[inline]
    pub(super) fn pattern_item(&mut self, pattern_only: &mut Option<(u32, &'static str)>) -> Parsed<Expr<'a>> {
        let item = self.assignment_or_pattern()?;
        *pattern_only = pattern_only.or(self.pattern_only.take());
        Ok(item)
    }

    /// `pattern_only` is clear on entry, and is set on return only if the result is an array or object literal.
    pub(super) fn assignment_or_pattern(&mut self) -> Parsed<Expr<'a>> {
        if self.token().is(Name::YIELD) && self.context.contains(Context::YIELD) {
            return self.yield_expression();
        }
        if self.at_known_arrow() {
            return self.arrow_function();
        }
        let (start, references, functions) = (self.start(), self.shared.scopes.references.len(), self.functions.len());
        let operand = self.unary()?;
        let kind = self.kind();
        if matches!(kind, TokenKind::Comma | TokenKind::RightParen | TokenKind::Semicolon | TokenKind::RightBracket) {
            return if is_literal(operand) { Ok(operand) } else { self.reject_pattern().map(|()| operand) };
        }
        if kind == TokenKind::Arrow {
            return self.arrow_function_from(start, references, functions);
        }
        if kind == TokenKind::Assign {
            let target = self.assignment_target(operand)?;
            self.reject_pattern()?;
            self.advance();
            let value = self.assignment()?;
            return Ok(self.node(start, ExprKind::Assign { target, value }));
        }
        if is_literal(operand) && infix(kind).is_none() && kind != TokenKind::Question
            || is_literal(operand) && kind == TokenKind::In && !self.context.contains(Context::IN)
        {
            return Ok(operand);
        }
        self.reject_pattern()?;
        if kind.is_assignment() {
            return self.compound_assignment(operand);
        }
        let test = self.binary(operand, 0)?;
        if !self.eat(TokenKind::Question) {
            return Ok(test);
        }
        let then = self.allowing_in(Self::assignment)?;
        self.expect(TokenKind::Colon)?;
        let otherwise = self.assignment()?;
        Ok(self.node(start, ExprKind::Conditional { test, then, otherwise }))
    }

    /// Forgets all that was parsed since `start`, and parses an arrow function from there.
    #[inline(never)]
    fn arrow_function_from(&mut self, start: u32, references: usize, functions: usize) -> Parsed<Expr<'a>> {
        self.shared.met_early.extend(self.functions.drain(functions..).map(|record| (record.head.start, record)));
        self.shared.scopes.references.truncate(references);
        self.pattern_only = None;
        self.scanner.seek(start);
        self.arrow_function()
    }

    #[inline(never)]
    fn compound_assignment(&mut self, target: Expr<'a>) -> Parsed<Expr<'a>> {
        let Some((operator, _)) = infix(self.kind()) else { return self.unexpected() };
        self.assigned(target, matches!(operator, Infix::Binary(_)), "Invalid left-hand side in assignment")?;
        self.advance();
        let value = self.assignment()?;
        let kind = match operator {
            Infix::Binary(operator) => ExprKind::BinaryAssign { operator, target, value },
            Infix::Logical(operator) => ExprKind::LogicalAssign { operator, target, value },
        };
        Ok(self.node(target.span.start, kind))
    }

    #[inline(never)]
    fn yield_expression(&mut self) -> Parsed<Expr<'a>> {
        use TokenKind::*;
        self.check_stack()?;
        let start = self.start();
        if self.context.contains(Context::PARAMETERS) {
            return self.fail(start, "Yield expression not allowed in formal parameter");
        }
        self.advance();
        let kind = if self.at_statement_end() || matches!(self.kind(), RightParen | RightBracket | Comma | Colon | In) {
            ExprKind::Yield(None)
        } else if self.eat(Star) {
            ExprKind::YieldStar(self.assignment()?)
        } else {
            ExprKind::Yield(Some(self.assignment()?))
        };
        Ok(self.node(start, kind))
    }

    /// Extends `left` with the operators that bind more tightly than `floor`.
    fn binary(&mut self, mut left: Expr<'a>, floor: u8) -> Parsed<Expr<'a>> {
        loop {
            let (kind, position) = (self.kind(), self.start());
            let Some((operator, precedence)) = infix(kind).filter(|&(_, precedence)| precedence > floor) else {
                return Ok(left);
            };
            if kind.is_assignment() || kind == TokenKind::In && !self.context.contains(Context::IN) {
                return Ok(left);
            }
            let is_power = kind == TokenKind::StarStar;
            if is_power && !left.parenthesized && matches!(left.kind, ExprKind::Unary { .. } | ExprKind::Await(_)) {
                return self.fail(position, "Unary operator used immediately before ** needs parentheses");
            }
            self.advance();
            if precedence >= RELATIONAL && self.at(TokenKind::PrivateName) {
                return self.unexpected();
            }
            let right = self.operand_of(precedence - u8::from(is_power))?;
            let kind = match operator {
                Infix::Binary(operator) => ExprKind::Binary { operator, left, right },
                Infix::Logical(operator) => {
                    let coalesces = |operator| operator == LogicalOperator::Coalesce;
                    let mixes = |side: Expr| {
                        matches!(side.kind, ExprKind::Logical { operator: other, .. }
                        if !side.parenthesized && coalesces(other) != coalesces(operator))
                    };
                    if mixes(left) || mixes(right) {
                        return self.fail(position, "?? cannot be mixed with || or && without parentheses");
                    }
                    ExprKind::Logical { operator, left, right }
                }
            };
            left = self.node(left.span.start, kind);
        }
    }

    #[inline]
    fn operand_of(&mut self, precedence: u8) -> Parsed<Expr<'a>> {
        let operand = self.unary()?;
        self.reject_pattern()?;
        self.binary(operand, precedence)
    }

    fn unary(&mut self) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        let start = self.start();
        let operator = match self.kind() {
            TokenKind::Bang => UnaryOperator::Not,
            TokenKind::Tilde => UnaryOperator::BitNot,
            TokenKind::Plus => UnaryOperator::Plus,
            TokenKind::Minus => UnaryOperator::Minus,
            TokenKind::Typeof => UnaryOperator::Typeof,
            TokenKind::Void => UnaryOperator::Void,
            TokenKind::Delete => UnaryOperator::Delete,
            TokenKind::PrivateName => return self.private_in(),
            TokenKind::PlusPlus | TokenKind::MinusMinus => {
                let increment = self.at(TokenKind::PlusPlus);
                let target = self.prefix_operand()?;
                return self.update(start, increment, true, target);
            }
            TokenKind::Identifier if self.token().is(Name::AWAIT) && self.context.contains(Context::AWAIT) => {
                self.note_await()?;
                let operand = self.prefix_operand()?;
                return Ok(self.node(start, ExprKind::Await(operand)));
            }
            _ => {
                let target = self.left_hand_side()?;
                let increment = self.at(TokenKind::PlusPlus);
                if !(increment || self.at(TokenKind::MinusMinus)) || self.token().newline_before {
                    return Ok(target);
                }
                self.advance();
                return self.update(start, increment, false, target);
            }
        };
        let operand = self.prefix_operand()?;
        if operator == UnaryOperator::Delete {
            self.check_delete(operand)?;
        }
        Ok(self.node(start, ExprKind::Unary { operator, operand }))
    }

    /// Consumes a prefix operator and its operand.
    fn prefix_operand(&mut self) -> Parsed<Expr<'a>> {
        self.advance();
        if self.at(TokenKind::PrivateName) { self.unexpected() } else { self.unary() }
    }

    pub(super) fn note_await(&mut self) -> Parsed<()> {
        if self.context.contains(Context::PARAMETERS) {
            return self.fail(self.start(), "Illegal await-expression in formal parameters");
        }
        self.module.has_top_level_await = true;
        Ok(())
    }

    fn update(&mut self, start: u32, increment: bool, prefix: bool, target: Expr<'a>) -> Parsed<Expr<'a>> {
        self.assigned(target, true, "Invalid left-hand side expression in update operation")?;
        Ok(self.node(start, ExprKind::Update { increment, prefix, target }))
    }

    fn check_delete(&mut self, operand: Expr<'a>) -> Parsed<()> {
        self.note_property_escape(operand);
        match operand.kind {
            ExprKind::Identifier(_) if self.is_strict() => {
                self.fail(operand.span.start, "Delete of an unqualified identifier in strict mode")
            }
            ExprKind::PrivateMember { position, .. }
            | ExprKind::Chain(&Expression { kind: ExprKind::PrivateMember { position, .. }, .. }) => {
                self.fail(position, "Private fields can not be deleted")
            }
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn private_in(&mut self) -> Parsed<Expr<'a>> {
        let (name, start) = (self.token().name, self.start());
        if self.scanner.peek(1).kind != TokenKind::In || !self.context.contains(Context::IN) {
            return self.unexpected();
        }
        self.reference(name, Use::empty(), start);
        self.advance();
        self.advance();
        if self.at(TokenKind::PrivateName) {
            return self.unexpected();
        }
        let object = self.operand_of(RELATIONAL)?;
        Ok(self.node(start, ExprKind::PrivateIn { name, object }))
    }

    #[inline]
    pub(super) fn left_hand_side(&mut self) -> Parsed<Expr<'a>> {
        let primary = self.primary()?;
        self.suffixes(primary, true)
    }

    /// Property accesses, tagged templates and, unless this is the callee of `new`, calls.
    fn suffixes(&mut self, mut object: Expr<'a>, allow_calls: bool) -> Parsed<Expr<'a>> {
        use TokenKind::*;
        let (start, mut is_chain) = (object.span.start, false);
        loop {
            let kind = match self.kind() {
                Dot => {
                    self.advance();
                    self.member(object)?
                }
                LeftParen if allow_calls => self.call(object)?,
                LeftBracket => {
                    self.reject_pattern()?;
                    self.advance();
                    let index = self.allowing_in(Self::expression)?;
                    self.expect(RightBracket)?;
                    ExprKind::Index { object, index }
                }
                QuestionDot if allow_calls => {
                    is_chain = true;
                    self.note_property_escape(object);
                    object = self.node(start, ExprKind::Optional(object));
                    self.advance();
                    if matches!(self.kind(), LeftParen | LeftBracket) {
                        continue;
                    }
                    self.member(object)?
                }
                QuestionDot => return self.fail(self.start(), "Invalid optional chain from new expression"),
                TemplatePart | TemplateEnd if is_chain => {
                    return self.fail(self.start(), "Invalid tagged template on optional chain");
                }
                TemplatePart | TemplateEnd => {
                    self.reject_pattern()?;
                    self.note_property_escape(object);
                    ExprKind::TaggedTemplate { tag: object, template: self.template(true)? }
                }
                _ if is_chain => return Ok(self.node(start, ExprKind::Chain(object))),
                _ => return Ok(object),
            };
            object = self.node(start, kind);
        }
    }

    #[inline]
    fn member(&mut self, object: Expr<'a>) -> Parsed<ExprKind<'a>> {
        let (kind, name, position) = (self.kind(), self.token().name, self.start());
        if kind.is_word() {
            self.advance();
            return Ok(ExprKind::Member { object, name, position });
        }
        if kind != TokenKind::PrivateName || matches!(object.kind, ExprKind::Super) {
            return self.unexpected();
        }
        self.reference(name, Use::empty(), position);
        self.advance();
        Ok(ExprKind::PrivateMember { object, name, position })
    }

    #[inline]
    fn call(&mut self, callee: Expr<'a>) -> Parsed<ExprKind<'a>> {
        self.reject_pattern()?;
        self.note_property_escape(callee);
        let arguments = self.arguments()?;
        if self.escaping_arguments > 0 {
            self.note_copied_arguments(callee, arguments);
        }
        if let ExprKind::Identifier(Name::EVAL) = callee.kind {
            let strict = self.is_strict();
            self.shared.scopes.direct_eval(strict);
            return Ok(ExprKind::Eval { callee, arguments, context: self.context });
        }
        Ok(ExprKind::Call { callee, arguments })
    }

    /// A list in parentheses: arguments, a parenthesized expression, or the parameters of an arrow function.
    pub(super) fn arguments(&mut self) -> Parsed<&'a [Expr<'a>]> {
        self.parenthesized_list().map(|(items, _)| items)
    }

    /// The same, and whether it ends with a comma.
    pub(super) fn parenthesized_list(&mut self) -> Parsed<(&'a [Expr<'a>], bool)> {
        let list = self.spreadable_list(TokenKind::RightParen)?;
        if !self.at(TokenKind::Arrow) {
            self.reject_pattern()?;
        }
        Ok(list)
    }

    /// The items between the current token and `close`, and whether they end with a comma.
    pub(super) fn spreadable_list(&mut self, close: TokenKind) -> Parsed<(&'a [Expr<'a>], bool)> {
        let (mut items, mut pattern_only, mut trailing_comma) = (self.list(), None, false);
        let outer = self.context;
        self.context |= Context::IN;
        self.advance();
        while !self.at(close) {
            let start = self.start();
            items.push(match self.kind() {
                TokenKind::Comma if close == TokenKind::RightBracket => self.node(start, ExprKind::Hole),
                TokenKind::Ellipsis => {
                    self.advance();
                    let operand = self.pattern_item(&mut pattern_only)?;
                    self.node(start, ExprKind::Spread(operand))
                }
                _ => self.pattern_item(&mut pattern_only)?,
            });
            trailing_comma = self.separator(close)?;
        }
        self.advance();
        (self.context, self.pattern_only) = (outer, pattern_only);
        Ok((items.into_bump_slice(), trailing_comma))
    }

    pub(super) fn new_expression(&mut self) -> Parsed<Expr<'a>> {
        self.check_stack()?;
        let start = self.start();
        self.advance();
        if self.eat(TokenKind::Dot) {
            self.expect_word(Name::TARGET)?;
            if !self.context.contains(Context::NEW_TARGET) {
                return self.fail(start, "new.target expression is not allowed here");
            }
            self.reference(Name::NEW_TARGET, Use::empty(), start);
            return Ok(self.node(start, ExprKind::NewTarget));
        }
        let callee = self.primary()?;
        let is_call = matches!(callee.kind, ExprKind::Super) && self.at(TokenKind::LeftParen);
        if is_call || matches!(callee.kind, ExprKind::Import { .. }) && !callee.parenthesized {
            return self.fail(callee.span.start, "Cannot use new with import() or super()");
        }
        let callee = self.suffixes(callee, false)?;
        self.reject_pattern()?;
        let arguments = if self.at(TokenKind::LeftParen) { self.arguments()? } else { &[] };
        Ok(self.node(start, ExprKind::New { callee, arguments }))
    }
}
