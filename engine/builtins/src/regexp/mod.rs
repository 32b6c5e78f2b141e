//! `RegExp`: its tables and its constructor.
//!
//! The specification lets a program observe and replace nearly every step of a match. Each method therefore has two
//! forms: one for a [`Plain`] object, where nothing could be observed, and one that follows the steps.
//!
//! <https://tc39.es/ecma262/#sec-regexp-regular-expression-objects>

mod accessors;
mod escape;
mod exec;
mod legacy;
mod match_all;
mod matching;
mod pattern;
mod protocol;
mod replace;
mod result;
mod split;

use tierup_regexp::Flags;
use tierup_vm::{
    Attributes, Call, Gc, Intrinsic, JsResult, JsString, Kind, Member, Object, Shape, Store, Value, Vm, key,
};

use accessors::flag;
pub(crate) use accessors::read_flags;
use exec::State;
use pattern::Pattern;
use protocol::Plain;
pub(crate) use protocol::{Method, is_regexp};
pub(crate) use split::split_limit;

/// The field that holds a [`Pattern`].
const PATTERN: usize = 0;
/// The field that holds the realm's [`State`] in an object that `compile` may change.
const LEGACY_STATE: usize = 1;
/// `lastIndex` cannot be deleted, so it never leaves this slot.
const LAST_INDEX: usize = 0;

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("RegExp", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "RegExp",
    2,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("escape", 1, escape::escape),
        Member::getter("@@species", |_, call| Ok(call.this)),
        Member::accessor("input", legacy::input, legacy::set_input),
        Member::accessor("$_", legacy::input, legacy::set_input),
        Member::getter("lastMatch", legacy::group::<0>),
        Member::getter("$&", legacy::group::<0>),
        Member::getter("lastParen", legacy::last_paren),
        Member::getter("$+", legacy::last_paren),
        Member::getter("leftContext", legacy::left_context),
        Member::getter("$`", legacy::left_context),
        Member::getter("rightContext", legacy::right_context),
        Member::getter("$'", legacy::right_context),
        Member::getter("$1", legacy::group::<1>),
        Member::getter("$2", legacy::group::<2>),
        Member::getter("$3", legacy::group::<3>),
        Member::getter("$4", legacy::group::<4>),
        Member::getter("$5", legacy::group::<5>),
        Member::getter("$6", legacy::group::<6>),
        Member::getter("$7", legacy::group::<7>),
        Member::getter("$8", legacy::group::<8>),
        Member::getter("$9", legacy::group::<9>),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "RegExp.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("exec", 1, exec::exec),
        Member::getter("dotAll", |vm, call| flag(vm, call, Flags::DOT_ALL)),
        Member::getter("flags", accessors::flags),
        Member::getter("global", |vm, call| flag(vm, call, Flags::GLOBAL)),
        Member::getter("hasIndices", |vm, call| flag(vm, call, Flags::HAS_INDICES)),
        Member::getter("ignoreCase", |vm, call| flag(vm, call, Flags::IGNORE_CASE)),
        Member::getter("multiline", |vm, call| flag(vm, call, Flags::MULTILINE)),
        Member::getter("source", accessors::source),
        Member::getter("sticky", |vm, call| flag(vm, call, Flags::STICKY)),
        Member::getter("unicode", |vm, call| flag(vm, call, Flags::UNICODE)),
        Member::getter("unicodeSets", |vm, call| flag(vm, call, Flags::UNICODE_SETS)),
        Member::method("compile", 2, legacy::compile),
        Member::method("toString", 0, accessors::to_string),
        Member::method("test", 1, exec::test),
        Member::method("@@match", 1, |vm, call| Method::Match.call(vm, call)),
        Member::method("@@matchAll", 1, |vm, call| Method::MatchAll.call(vm, call)),
        Member::method("@@replace", 2, |vm, call| Method::Replace.call(vm, call)),
        Member::method("@@search", 1, |vm, call| Method::Search.call(vm, call)),
        Member::method("@@split", 2, |vm, call| Method::Split.call(vm, call)),
    ],
);

/// The source and flags of a regular expression object, as its literal would show them.
pub fn describe(vm: &mut Vm, object: Object) -> JsResult<Option<String>> {
    let Some(pattern) = Pattern::of(object.into()) else { return Ok(None) };
    Ok(Some(format!("/{}/{}", accessors::escaped_source(vm, pattern.source)?, pattern.flags())))
}

fn instance_shape(vm: &Vm, prototype: Object) -> Shape {
    Shape::root(vm, Kind::RegExp, Some(prototype), 1).with_property(vm, key!(vm, "lastIndex"), Attributes::WRITABLE)
}

#[inline]
fn allocate(vm: &Vm, shape: Shape, pattern: Gc<Pattern>, legacy_state: Value) -> Object {
    let object = Object::with_values(vm, shape, &[Value::int32(0)]);
    object.set_field(PATTERN, pattern);
    object.set_field(LEGACY_STATE, legacy_state);
    object
}

#[inline]
fn from_pattern(vm: &mut Vm, pattern: Gc<Pattern>) -> Object {
    let state = State::of(vm);
    allocate(vm, state.instance_shape, pattern, state.into())
}

/// `literal` holds the source and the flags, and has room to keep their pattern.
pub(crate) fn from_literal(vm: &mut Vm, literal: Store) -> JsResult<Object> {
    let pattern = match literal.get(2).as_gc() {
        Some(pattern) => pattern,
        None => {
            Pattern::from_values(vm, literal.get(0), literal.get(1)).inspect(|&made| literal.set(2, made.into()))?
        }
    };
    Ok(from_pattern(vm, pattern))
}

/// <https://tc39.es/ecma262/#sec-regexpcreate>
pub fn create(vm: &mut Vm, source: Value, flags: Value) -> JsResult<Object> {
    let pattern = Pattern::from_values(vm, source, flags)?;
    Ok(from_pattern(vm, pattern))
}

/// <https://tc39.es/ecma262/#sec-regexp-pattern-flags>
fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (given, mut flags) = (call.arg(0), call.arg(1));
    let like_regexp = is_regexp(vm, given)?;
    if call.new_target.is_none()
        && like_regexp
        && flags.is_undefined()
        && given.get(vm, key!(vm, "constructor"))? == call.callee.into()
    {
        return Ok(given);
    }
    let (original, mut source) = (Pattern::of(given), given);
    if let Some(original) = original {
        source = original.source.into();
    } else if like_regexp {
        source = given.get(vm, key!(vm, "source"))?;
        if flags.is_undefined() {
            flags = given.get(vm, key!(vm, "flags"))?;
        }
    }
    let subclass = call.new_target.filter(|&target| target != call.callee);
    let prototype = vm.prototype_from_constructor(subclass, &PROTOTYPE)?;
    let pattern = match original {
        Some(original) if flags.is_undefined() => original,
        _ => Pattern::from_values(vm, source, flags)?,
    };
    Ok(match subclass {
        Some(_) => allocate(vm, instance_shape(vm, prototype), pattern, Value::UNDEFINED),
        None => from_pattern(vm, pattern),
    }
    .into())
}

/// <https://tc39.es/ecma262/#sec-advancestringindex>
#[inline]
fn advance(subject: JsString, index: usize, flags: Flags) -> usize {
    let code_point = flags.is_unicode().then(|| crate::string::code_point_at(subject.chars(), index)).flatten();
    code_point.map_or(index + 1, |(_, next)| next)
}
