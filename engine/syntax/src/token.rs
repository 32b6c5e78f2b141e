//! Tokens, and the ranges of source text they cover.

use crate::names::Name;

/// A range of byte offsets in the source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(self, source: &[u8]) -> &[u8] {
        &source[self.start as usize..self.end as usize]
    }
}

macro_rules! tokens {
    (keywords { $($keyword:ident $word:literal)* } others { $($other:ident $text:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum TokenKind { $($keyword,)* $($other,)* }

        /// The words that are reserved everywhere, in the order in which they are interned.
        pub(crate) const KEYWORDS: &[TokenKind] = &[$(TokenKind::$keyword),*];

        impl TokenKind {
            /// The token's spelling, or a description if it has many.
            pub fn text(self) -> &'static str {
                match self { $(Self::$keyword => $word,)* $(Self::$other => $text,)* }
            }
        }
    };
}

tokens! {
    keywords {
        Break "break" Case "case" Catch "catch" Class "class" Const "const" Continue "continue" Debugger "debugger"
        Default "default" Delete "delete" Do "do" Else "else" Enum "enum" Export "export" Extends "extends"
        False "false" Finally "finally" For "for" Function "function" If "if" Import "import" In "in"
        Instanceof "instanceof" New "new" Null "null" Return "return" Super "super" Switch "switch" This "this"
        Throw "throw" True "true" Try "try" Typeof "typeof" Var "var" Void "void" While "while" With "with"
    }
    others {
        EscapedKeyword "escaped keyword" Identifier "identifier"
        PrivateName "private name" Number "number" BigInt "BigInt" String "string" RegExp "regular expression"
        TemplatePart "template string" TemplateEnd "template string" End "end of input" Invalid "invalid token"
        LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
        Dot "." Ellipsis "..." Semicolon ";" Comma "," Colon ":" Question "?" QuestionDot "?." Arrow "=>"
        Bang "!" Tilde "~" PlusPlus "++" MinusMinus "--"
        Coalesce "??" OrOr "||" AndAnd "&&" Pipe "|" Caret "^" Ampersand "&"
        Equal "==" NotEqual "!=" StrictEqual "===" StrictNotEqual "!=="
        Less "<" Greater ">" LessEqual "<=" GreaterEqual ">="
        ShiftLeft "<<" ShiftRight ">>" ShiftRightUnsigned ">>>" Plus "+" Minus "-" Star "*" Slash "/" Percent "%"
        StarStar "**"
        Assign "=" CoalesceAssign "??=" OrOrAssign "||=" AndAndAssign "&&=" PipeAssign "|=" CaretAssign "^="
        AmpersandAssign "&=" ShiftLeftAssign "<<=" ShiftRightAssign ">>=" ShiftRightUnsignedAssign ">>>="
        PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%=" StarStarAssign "**="
    }
}

impl TokenKind {
    /// An identifier or a reserved word: what may follow a dot.
    pub(crate) fn is_word(self) -> bool {
        self <= TokenKind::Identifier
    }

    pub(crate) fn is_assignment(self) -> bool {
        self >= TokenKind::Assign
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub newline_before: bool,
    /// A word or string that is not spelled as its value.
    pub escaped: bool,
    /// A number or string in a form that strict code forbids.
    pub legacy_octal: bool,
    /// The value of a word or private name. Left over from an earlier token otherwise.
    pub name: Name,
    pub span: Span,
}

impl Token {
    /// Whether this is the contextual keyword `name`.
    pub(crate) fn is(&self, name: Name) -> bool {
        self.kind == TokenKind::Identifier && self.name == name && !self.escaped
    }
}
