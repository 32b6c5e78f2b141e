//! The syntax tree of one function, script, module or `eval`. It lives in an arena, and holds inner functions only as
//! [`FunctionId`]s: their trees are built when they are first called.

use std::rc::Rc;

use crate::function::{Context, FunctionRecord};
use crate::names::Name;
use crate::scope::Scope;
use crate::text::Text;
use crate::token::Span;

#[derive(Debug)]
pub struct Code<'a> {
    pub strict: bool,
    /// A rest parameter is the last, marked by `has_rest`.
    pub parameters: &'a [Element<'a>],
    pub has_rest: bool,
    pub scope: &'a Scope<'a>,
    /// Present when the parameters hold expressions, which must not see the body's variables.
    pub body_scope: Option<&'a Scope<'a>>,
    pub body: &'a [Statement<'a>],
    /// Indexed by [`FunctionId`], in source order.
    pub functions: Vec<Rc<FunctionRecord>>,
    /// Each name that an expression assigns to, with its position. Sorted.
    pub assignments: Vec<(Name, u32)>,
    pub module: ModuleSyntax<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(pub u32);

#[derive(Debug, Default)]
pub struct ModuleSyntax<'a> {
    pub requests: Vec<ModuleRequest<'a>>,
    pub imports: Vec<Import<'a>>,
    pub exports: Vec<Export<'a>>,
    pub has_top_level_await: bool,
}

#[derive(Debug, PartialEq)]
pub struct ModuleRequest<'a> {
    pub specifier: Text<'a>,
    pub attributes: Vec<(Name, Text<'a>)>,
    pub position: u32,
}

#[derive(Debug)]
pub struct Import<'a> {
    /// An index into [`ModuleSyntax::requests`].
    pub request: usize,
    /// `None` for the namespace object.
    pub imported: Option<Text<'a>>,
    pub local: Name,
    pub position: u32,
}

#[derive(Debug)]
pub enum Export<'a> {
    Local {
        exported: Text<'a>,
        local: Name,
        position: u32,
    },
    /// `imported` is `None` for `export * as name`.
    Indirect {
        exported: Text<'a>,
        request: usize,
        imported: Option<Text<'a>>,
        position: u32,
    },
    Star {
        request: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub position: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum StatementKind<'a> {
    Empty,
    Debugger,
    Expression(Expr<'a>),
    /// Also a class declaration, which is a `let`, and `export default` of an expression.
    Declaration(Declaration<'a>),
    /// The closure is made when its scope is entered; here it is only copied out of a block (Annex B).
    Function(FunctionId),
    Block(&'a Block<'a>),
    If {
        test: Expr<'a>,
        then: &'a Statement<'a>,
        otherwise: Option<&'a Statement<'a>>,
    },
    /// Also `while`.
    For(&'a For<'a>),
    DoWhile {
        body: &'a Statement<'a>,
        test: Expr<'a>,
    },
    ForEach(&'a ForEach<'a>),
    Switch(&'a Switch<'a>),
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Option<Expr<'a>>),
    Throw(Expr<'a>),
    Try(&'a Try<'a>),
    With {
        object: Expr<'a>,
        scope: &'a Scope<'a>,
        body: &'a Statement<'a>,
    },
    Labelled {
        label: Name,
        body: &'a Statement<'a>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    pub scope: &'a Scope<'a>,
    pub body: &'a [Statement<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Var,
    Let,
    Const,
    Using,
    AwaitUsing,
}

#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub kind: DeclarationKind,
    pub bindings: &'a [Element<'a>],
}

#[derive(Debug)]
pub struct For<'a> {
    pub scope: &'a Scope<'a>,
    pub init: Option<Statement<'a>>,
    pub test: Option<Expr<'a>>,
    pub update: Option<Expr<'a>>,
    pub body: &'a Statement<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iteration {
    In,
    Of,
    AwaitOf,
}

#[derive(Debug)]
pub struct ForEach<'a> {
    pub iteration: Iteration,
    /// Covers the subject too, where its variables are never initialized.
    pub scope: &'a Scope<'a>,
    pub declaration: Option<DeclarationKind>,
    /// The initializer is that of `for (var name = value in object)`.
    pub target: Element<'a>,
    pub subject: Expr<'a>,
    pub body: &'a Statement<'a>,
}

#[derive(Debug)]
pub struct Switch<'a> {
    pub subject: Expr<'a>,
    pub scope: &'a Scope<'a>,
    pub cases: &'a [Case<'a>],
}

#[derive(Debug)]
pub struct Case<'a> {
    pub test: Option<Expr<'a>>,
    pub body: &'a [Statement<'a>],
}

#[derive(Debug)]
pub struct Try<'a> {
    pub block: Block<'a>,
    pub catch: Option<Catch<'a>>,
    pub finally: Option<Block<'a>>,
}

#[derive(Debug)]
pub struct Catch<'a> {
    pub scope: &'a Scope<'a>,
    pub parameter: Option<Pattern<'a>>,
    pub block: Block<'a>,
}

/// What is bound or assigned to.
#[derive(Clone, Copy, Debug)]
pub enum Pattern<'a> {
    /// An identifier; in an assignment also a property or, in sloppy code, a call.
    Target(Expr<'a>),
    Array(&'a ArrayPattern<'a>),
    Object(&'a ObjectPattern<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub pattern: Pattern<'a>,
    pub initializer: Option<Expr<'a>>,
}

#[derive(Debug)]
pub struct ArrayPattern<'a> {
    pub elements: &'a [Option<Element<'a>>],
    pub rest: Option<Pattern<'a>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct ObjectPattern<'a> {
    pub properties: &'a [(Key<'a>, Element<'a>)],
    pub rest: Option<Expr<'a>>,
    pub span: Span,
}

impl Pattern<'_> {
    pub fn span(self) -> Span {
        match self {
            Pattern::Target(target) => target.span,
            Pattern::Array(array) => array.span,
            Pattern::Object(object) => object.span,
        }
    }

    pub fn name(self) -> Option<Name> {
        match self {
            Pattern::Target(&Expression { kind: ExprKind::Identifier(name), .. }) => Some(name),
            _ => None,
        }
    }
}

pub type Expr<'a> = &'a Expression<'a>;

#[derive(Clone, Copy, Debug)]
pub struct Expression<'a> {
    pub kind: ExprKind<'a>,
    /// Includes the parentheses, if any.
    pub span: Span,
    pub parenthesized: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    /// As written, without the `n`.
    BigInt(Text<'a>),
    String(Text<'a>),
    /// As written, from the first slash to the last flag.
    RegExp(Text<'a>),
    Template(&'a Template<'a>),
    TaggedTemplate {
        tag: Expr<'a>,
        template: &'a Template<'a>,
    },
    Identifier(Name),
    This,
    NewTarget,
    ImportMeta,
    /// Only as the object of `Member` or `Index`, or as a callee.
    Super,
    Array {
        elements: &'a [Expr<'a>],
        trailing_comma: bool,
    },
    /// Only in an array literal.
    Hole,
    /// Only in an array literal or among arguments.
    Spread(Expr<'a>),
    Object {
        properties: &'a [Property<'a>],
        trailing_comma: bool,
    },
    Function(FunctionId),
    Class(&'a Class<'a>),
    Member {
        object: Expr<'a>,
        name: Name,
        position: u32,
    },
    PrivateMember {
        object: Expr<'a>,
        name: Name,
        position: u32,
    },
    Index {
        object: Expr<'a>,
        index: Expr<'a>,
    },
    /// The value before a `?.`. If it is nullish, the enclosing `Chain` is `undefined`.
    Optional(Expr<'a>),
    Chain(Expr<'a>),
    Call {
        callee: Expr<'a>,
        arguments: &'a [Expr<'a>],
    },
    /// A call of the identifier `eval`.
    Eval {
        callee: Expr<'a>,
        arguments: &'a [Expr<'a>],
        context: Context,
    },
    New {
        callee: Expr<'a>,
        arguments: &'a [Expr<'a>],
    },
    Import {
        specifier: Expr<'a>,
        options: Option<Expr<'a>>,
    },
    Unary {
        operator: UnaryOperator,
        operand: Expr<'a>,
    },
    Update {
        increment: bool,
        prefix: bool,
        target: Expr<'a>,
    },
    Binary {
        operator: BinaryOperator,
        left: Expr<'a>,
        right: Expr<'a>,
    },
    Logical {
        operator: LogicalOperator,
        left: Expr<'a>,
        right: Expr<'a>,
    },
    PrivateIn {
        name: Name,
        object: Expr<'a>,
    },
    Conditional {
        test: Expr<'a>,
        then: Expr<'a>,
        otherwise: Expr<'a>,
    },
    Assign {
        target: Pattern<'a>,
        value: Expr<'a>,
    },
    BinaryAssign {
        operator: BinaryOperator,
        target: Expr<'a>,
        value: Expr<'a>,
    },
    LogicalAssign {
        operator: LogicalOperator,
        target: Expr<'a>,
        value: Expr<'a>,
    },
    Sequence(&'a [Expr<'a>]),
    Yield(Option<Expr<'a>>),
    YieldStar(Expr<'a>),
    Await(Expr<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Not,
    BitNot,
    Plus,
    Minus,
    Typeof,
    Void,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Equal,
    NotEqual,
    StrictEqual,
    StrictNotEqual,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    In,
    Instanceof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOperator {
    And,
    Or,
    Coalesce,
}

#[derive(Debug)]
pub struct Template<'a> {
    /// One more than there are substitutions.
    pub strings: &'a [TemplateString<'a>],
    pub substitutions: &'a [Expr<'a>],
}

#[derive(Debug)]
pub struct TemplateString<'a> {
    /// `None` if it has an invalid escape, which only a tagged template may.
    pub cooked: Option<Text<'a>>,
    pub raw: Text<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Name(Name),
    String(Text<'a>),
    Number(f64),
    /// Also a BigInt literal.
    Computed(Expr<'a>),
    Private(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Method,
    Getter,
    Setter,
}

#[derive(Debug)]
pub enum Property<'a> {
    Value(Key<'a>, Expr<'a>),
    /// `__proto__: value`.
    Prototype(Expr<'a>),
    Method(Key<'a>, MethodKind, FunctionId),
    Spread(Expr<'a>),
}

#[derive(Debug)]
pub struct Class<'a> {
    pub name: Option<Name>,
    /// Holds the class's own name, and covers the heritage.
    pub scope: &'a Scope<'a>,
    /// Holds the private names, and covers the members.
    pub body_scope: &'a Scope<'a>,
    pub heritage: Option<Expr<'a>>,
    pub constructor: Option<FunctionId>,
    pub members: &'a [ClassMember<'a>],
    pub span: Span,
}

#[derive(Debug)]
pub struct ClassMember<'a> {
    pub is_static: bool,
    pub kind: MemberKind<'a>,
    pub position: u32,
}

/// Field initializers and static blocks act like methods, but their trees are part of the code around the class.
#[derive(Debug)]
pub enum MemberKind<'a> {
    Method(Key<'a>, MethodKind, FunctionId),
    Field(Key<'a>, Option<(&'a Scope<'a>, Expr<'a>)>),
    StaticBlock(Block<'a>),
}
