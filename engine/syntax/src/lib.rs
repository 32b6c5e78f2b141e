//! JavaScript scanner, lazy parser and scope analysis.
//!
//! [`parse`] gives the tree of one script, module or function. Functions within it are checked for early errors and
//! kept only as [`FunctionRecord`]s, from which [`parse`] builds their trees when they are first called.

#![forbid(unsafe_code)]

mod analysis;
pub mod ast;
mod error;
mod function;
mod guard;
mod lines;
mod names;
mod parser;
mod print;
mod scanner;
pub mod scope;
mod text;
mod token;

pub use bumpalo::Bump as Arena;
pub use error::{Error, ErrorKind};
pub use function::{Context, FunctionHead, FunctionKind, FunctionRecord};
pub use guard::{Guard, StackLimit};
pub use lines::{LineColumn, LineIndex};
pub use names::{Name, Names};
pub use parser::{Goal, Options, RegExpCheck, parse, split_regexp, tokens};
pub use print::print;
pub use text::{Text, wtf8_from_utf16};
pub use token::{Span, Token, TokenKind};
