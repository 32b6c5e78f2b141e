//! The functions of the global object.
//!
//! <https://tc39.es/ecma262/#sec-function-properties-of-the-global-object>

mod parse;
mod uri;

use tierup_vm::{Intrinsic, Member};

pub(crate) static PARSE_FLOAT: Intrinsic = Intrinsic::function("parseFloat", 1, parse::parse_float, &[]);
pub(crate) static PARSE_INT: Intrinsic = Intrinsic::function("parseInt", 2, parse::parse_int, &[]);

pub(crate) static GLOBALS: [Member; 10] = [
    Member::intrinsic("parseFloat", &PARSE_FLOAT),
    Member::intrinsic("parseInt", &PARSE_INT),
    Member::method("decodeURI", 1, |vm, call| uri::decode(vm, call.arg(0), uri::RESERVED)),
    Member::method("decodeURIComponent", 1, |vm, call| uri::decode(vm, call.arg(0), uri::AsciiSet::NONE)),
    Member::method("encodeURI", 1, |vm, call| uri::encode(vm, call.arg(0), uri::IN_URI)),
    Member::method("encodeURIComponent", 1, |vm, call| uri::encode(vm, call.arg(0), uri::UNRESERVED)),
    Member::method("escape", 1, uri::escape),
    Member::method("unescape", 1, uri::unescape),
    Member::method("isFinite", 1, |vm, call| Ok(call.arg(0).to_number(vm)?.is_finite().into())),
    Member::method("isNaN", 1, |vm, call| Ok(call.arg(0).to_number(vm)?.is_nan().into())),
];
