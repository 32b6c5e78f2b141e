//! Turns bytes into tokens, one at a time.
//!
//! The scanner knows nothing of the grammar: `/` and `}` are always punctuators, and the parser asks for them to be
//! scanned again where a regular expression or the rest of a template stands. It never fails either: a bad token is
//! [`TokenKind::Invalid`], which no rule of the grammar accepts, and `problem` says what is wrong with it.

mod literals;

pub(crate) use literals::{cook, normalize_line_ends};

use crate::names::{Name, Names};
use crate::text::{decode, encode, line_end, line_terminator};
use crate::token::{KEYWORDS, Span, Token, TokenKind};

/// What is wrong, and at which offset.
pub(crate) type Problem = (usize, &'static str);

/// A token's kind and end.
type Scanned = Result<(TokenKind, usize), Problem>;

const UNEXPECTED: &str = "Invalid or unexpected token";

/// The current token and all that is needed to go on from it.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub token: Token,
    /// The value of a number token.
    pub number: f64,
    pub previous_end: u32,
    pub problem: Problem,
}

pub(crate) struct Scanner<'a, 'n> {
    pub source: &'a [u8],
    pub names: &'n mut Names,
    pub cursor: Cursor,
    html_comments: bool,
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'$' || byte == b'_';
        byte += 1;
    }
    table
};

/// How many of eight bytes are ASCII letters, digits, `$` or `_` before one is not. Finding the end of a word without
/// a branch for each byte avoids a misprediction for each word.
#[inline]
fn leading_word_bytes(bytes: u64) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let ascii = bytes & (ONES * 0x7F);
    // The top bit of each byte says whether it is in the range.
    let within = |bytes: u64, low: u8, high: u8| {
        (bytes + ONES * u64::from(0x80 - low)) & !(bytes + ONES * u64::from(0x7F - high))
    };
    let letters = within(ascii | (ONES * 0x20), b'a', b'z');
    let accepted =
        (letters | within(ascii, b'0', b'9') | within(ascii, b'_', b'_') | within(ascii, b'$', b'$')) & !bytes;
    (!accepted & (ONES * 0x80)).trailing_zeros() as usize / 8
}

fn is_word_start(point: u32) -> bool {
    char::from_u32(point).is_some_and(|c| matches!(c, '$' | '_') || unicode_id_start::is_id_start(c))
}

fn is_word_part(point: u32) -> bool {
    char::from_u32(point)
        .is_some_and(|c| matches!(c, '$' | '_' | '\u{200C}' | '\u{200D}') || unicode_id_start::is_id_continue(c))
}

fn is_wide_space(point: u32) -> bool {
    matches!(point, 0xA0 | 0x1680 | 0x2000..=0x200A | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

impl<'a, 'n> Scanner<'a, 'n> {
    /// A scanner with no current token: call [`Scanner::seek`] next.
    pub fn new(source: &'a [u8], names: &'n mut Names, html_comments: bool) -> Self {
        let token = Token {
            kind: TokenKind::End,
            newline_before: false,
            escaped: false,
            legacy_octal: false,
            name: Name::EMPTY,
            span: Span::default(),
        };
        let cursor = Cursor { token, number: 0.0, previous_end: 0, problem: (0, UNEXPECTED) };
        Scanner { source, names, cursor, html_comments }
    }

    pub fn reborrow(&mut self) -> Scanner<'a, '_> {
        Scanner { source: self.source, names: self.names, cursor: self.cursor, html_comments: self.html_comments }
    }

    /// Makes the first token at or after `position` current.
    pub fn seek(&mut self, position: u32) {
        self.cursor.token.span.end = position;
        self.advance();
    }

    /// The token `distance` after the current one.
    pub fn peek(&mut self, distance: usize) -> Token {
        let saved = self.cursor;
        for _ in 0..distance {
            self.advance();
        }
        std::mem::replace(&mut self.cursor, saved).token
    }

    /// The byte at `position`, or 0 past the end.
    #[inline]
    fn byte(&self, position: usize) -> u8 {
        self.source.get(position).copied().unwrap_or(0)
    }

    pub fn advance(&mut self) {
        use TokenKind::*;
        self.cursor.previous_end = self.cursor.token.span.end;
        let mut at = self.cursor.previous_end as usize;
        at += usize::from(self.byte(at) == b' ');
        let token = &mut self.cursor.token;
        (token.newline_before, token.escaped, token.legacy_octal) = (false, false, false);
        let (kind, end) = loop {
            let Some(&first) = self.source.get(at) else { break (End, at) };
            let (kind, length) = match first {
                b' ' | b'\t' | 0x0B | 0x0C => {
                    at += 1;
                    continue;
                }
                b'\n' | b'\r' => {
                    self.cursor.token.newline_before = true;
                    at = self.skip_indentation(at + 1);
                    continue;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'$' | b'_' => break self.word(at),
                b'(' => (LeftParen, 1),
                b')' => (RightParen, 1),
                b'[' => (LeftBracket, 1),
                b']' => (RightBracket, 1),
                b'{' => (LeftBrace, 1),
                b'}' => (RightBrace, 1),
                b';' => (Semicolon, 1),
                b',' => (Comma, 1),
                b':' => (Colon, 1),
                b'~' => (Tilde, 1),
                b'.' => match self.source[at + 1..] {
                    [b'0'..=b'9', ..] => break self.checked(at, Self::number),
                    [b'.', b'.', ..] => (Ellipsis, 3),
                    _ => (Dot, 1),
                },
                b'=' => match self.source[at + 1..] {
                    [b'=', b'=', ..] => (StrictEqual, 3),
                    [b'=', ..] => (Equal, 2),
                    [b'>', ..] => (Arrow, 2),
                    _ => (Assign, 1),
                },
                b'0'..=b'9' => break self.checked(at, Self::number),
                b'"' | b'\'' => break self.checked(at, Self::string),
                b'`' => break self.checked(at, Self::template),
                _ => match self.skip_trivia(at) {
                    Some(end) => {
                        at = end;
                        continue;
                    }
                    None => match operator(&self.source[at..]) {
                        Some(kind) => (kind, kind.text().len()),
                        None => break self.checked(at, Self::unusual_word),
                    },
                },
            };
            break (kind, at + length);
        };
        self.cursor.token.kind = kind;
        self.cursor.token.span = Span { start: at as u32, end: end as u32 };
    }

    #[inline]
    fn skip_indentation(&self, mut at: usize) -> usize {
        while let Some(chunk) = self.source[at..].first_chunk::<8>() {
            let others = u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([b' '; 8]);
            if others != 0 {
                return at + others.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at
    }

    /// The end of the comment or non-ASCII space at `at`, if there is one.
    #[inline]
    fn skip_trivia(&mut self, at: usize) -> Option<usize> {
        let source = self.source;
        let starts_line = self.cursor.token.newline_before || self.cursor.previous_end == 0;
        match source[at..] {
            [b'/', b'/', ..] => Some(line_end(source, at)),
            [b'/', b'*', ..] => self.block_comment(at + 2),
            [b'#', b'!', ..] if at == 0 => Some(line_end(source, at)),
            [b'<', b'!', b'-', b'-', ..] if self.html_comments => Some(line_end(source, at)),
            [b'-', b'-', b'>', ..] if self.html_comments && starts_line => Some(line_end(source, at)),
            [0x80..=0xFF, ..] => {
                let (point, length) = decode(source, at);
                let ends_line = line_terminator(&source[at..]) != 0;
                self.cursor.token.newline_before |= ends_line;
                (ends_line || is_wide_space(point)).then_some(at + length)
            }
            _ => None,
        }
    }

    fn block_comment(&mut self, start: usize) -> Option<usize> {
        let rest = &self.source[start..];
        let slash = memchr::memchr_iter(b'/', rest).find(|&slash| slash > 0 && rest[slash - 1] == b'*')?;
        let token = &mut self.cursor.token;
        token.newline_before = token.newline_before || line_end(&rest[..slash], 0) < slash;
        Some(start + slash + 1)
    }

    #[inline]
    fn checked(&mut self, start: usize, scan: impl FnOnce(&mut Self, usize) -> Scanned) -> (TokenKind, usize) {
        scan(self, start).unwrap_or_else(|problem| {
            self.cursor.problem = problem;
            (TokenKind::Invalid, self.source.len())
        })
    }

    /// Scans the current `/` or `/=` again, as the start of a regular expression.
    pub fn rescan_as_regexp(&mut self) {
        self.rescan(Self::regexp);
    }

    /// Scans the current `}` again, as the end of a substitution in a template.
    pub fn rescan_as_template(&mut self) {
        self.rescan(Self::template);
    }

    fn rescan(&mut self, scan: fn(&mut Self, usize) -> Scanned) {
        let (kind, end) = self.checked(self.cursor.token.span.start as usize, scan);
        self.cursor.token.kind = kind;
        self.cursor.token.span.end = end as u32;
    }

    #[inline]
    fn word(&mut self, start: usize) -> (TokenKind, usize) {
        let mut end = start;
        while let Some(chunk) = self.source[end..].first_chunk() {
            let length = leading_word_bytes(u64::from_le_bytes(*chunk));
            end += length;
            if length < 8 {
                break;
            }
        }
        while let Some(&byte) = self.source.get(end) {
            if !IS_WORD_BYTE[usize::from(byte)] {
                if byte == b'\\' || !byte.is_ascii() {
                    return self.checked(start, Self::unusual_word);
                }
                break;
            }
            end += 1;
        }
        let name = self.names.intern_range(self.source, start, end);
        self.cursor.token.name = name;
        (KEYWORDS.get(name.index()).copied().unwrap_or(TokenKind::Identifier), end)
    }

    /// A private name, or a word with escapes or non-ASCII letters. Whatever starts no token also ends up here.
    #[inline(never)]
    fn unusual_word(&mut self, start: usize) -> Scanned {
        const BAD_ESCAPE: &str = "Invalid Unicode escape sequence";
        if self.source[start..].starts_with(b"/*") {
            return Err((start, "Unterminated comment"));
        }
        let private = self.byte(start) == b'#';
        let first = start + usize::from(private);
        let mut word = smallvec::SmallVec::<[u8; 64]>::from_slice(&self.source[start..first]);
        let mut at = first;
        while at < self.source.len() {
            let allowed = if at == first { is_word_start } else { is_word_part };
            let (point, end) = if self.byte(at) == b'\\' {
                self.cursor.token.escaped = true;
                let escape = (self.byte(at + 1) == b'u').then(|| literals::unicode_escape(self.source, at + 2));
                escape.flatten().filter(|&(point, _)| allowed(point)).ok_or((at, BAD_ESCAPE))?
            } else {
                let (point, length) = decode(self.source, at);
                if !allowed(point) {
                    break;
                }
                (point, at + length)
            };
            encode(point, &mut word);
            at = end;
        }
        if at == first {
            return Err((start, UNEXPECTED));
        }
        let name = self.names.intern_range(&word, 0, word.len());
        self.cursor.token.name = name;
        let kind = match KEYWORDS.get(name.index()) {
            Some(_) if self.cursor.token.escaped => TokenKind::EscapedKeyword,
            Some(&keyword) => keyword,
            None if private => TokenKind::PrivateName,
            None => TokenKind::Identifier,
        };
        Ok((kind, at))
    }
}

#[inline]
fn operator(rest: &[u8]) -> Option<TokenKind> {
    use TokenKind::*;
    Some(match rest {
        [b'!', b'=', b'=', ..] => StrictNotEqual,
        [b'!', b'=', ..] => NotEqual,
        [b'!', ..] => Bang,
        [b'?', b'?', b'=', ..] => CoalesceAssign,
        [b'?', b'?', ..] => Coalesce,
        [b'?', b'.', b'0'..=b'9', ..] => Question,
        [b'?', b'.', ..] => QuestionDot,
        [b'?', ..] => Question,
        [b'+', b'+', ..] => PlusPlus,
        [b'+', b'=', ..] => PlusAssign,
        [b'+', ..] => Plus,
        [b'-', b'-', ..] => MinusMinus,
        [b'-', b'=', ..] => MinusAssign,
        [b'-', ..] => Minus,
        [b'*', b'*', b'=', ..] => StarStarAssign,
        [b'*', b'*', ..] => StarStar,
        [b'*', b'=', ..] => StarAssign,
        [b'*', ..] => Star,
        [b'/', b'*', ..] => return None,
        [b'/', b'=', ..] => SlashAssign,
        [b'/', ..] => Slash,
        [b'%', b'=', ..] => PercentAssign,
        [b'%', ..] => Percent,
        [b'&', b'&', b'=', ..] => AndAndAssign,
        [b'&', b'&', ..] => AndAnd,
        [b'&', b'=', ..] => AmpersandAssign,
        [b'&', ..] => Ampersand,
        [b'|', b'|', b'=', ..] => OrOrAssign,
        [b'|', b'|', ..] => OrOr,
        [b'|', b'=', ..] => PipeAssign,
        [b'|', ..] => Pipe,
        [b'^', b'=', ..] => CaretAssign,
        [b'^', ..] => Caret,
        [b'<', b'<', b'=', ..] => ShiftLeftAssign,
        [b'<', b'<', ..] => ShiftLeft,
        [b'<', b'=', ..] => LessEqual,
        [b'<', ..] => Less,
        [b'>', b'>', b'>', b'=', ..] => ShiftRightUnsignedAssign,
        [b'>', b'>', b'>', ..] => ShiftRightUnsigned,
        [b'>', b'>', b'=', ..] => ShiftRightAssign,
        [b'>', b'>', ..] => ShiftRight,
        [b'>', b'=', ..] => GreaterEqual,
        [b'>', ..] => Greater,
        _ => return None,
    })
}
