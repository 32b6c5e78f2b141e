//! `String`: the constructor, its functions, and the table of its prototype.
//!
//! <https://tc39.es/ecma262/#sec-string-objects>

mod build;
mod case;
mod collate;
mod extract;
mod html;
mod iterator;
mod patterns;
pub mod search;
pub(crate) mod substitution;
mod unicode;

use tierup_vm::{Attributes, Call, Intrinsic, JsResult, JsString, Kind, Member, Object, StringBuilder, Value, Vm, key};

pub(crate) use unicode::code_point_at;

use crate::regexp::Method;

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("String", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "String",
    1,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("fromCharCode", 1, from_char_code),
        Member::method("fromCodePoint", 1, from_code_point),
        Member::method("raw", 1, raw),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "String.prototype",
    &[
        Member::number("length", 0.0).with(Attributes::empty()),
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("at", 1, extract::at),
        Member::method("charAt", 1, extract::char_at),
        Member::method("charCodeAt", 1, extract::char_code_at),
        Member::method("codePointAt", 1, extract::code_point_at),
        Member::method("concat", 1, build::concat),
        Member::method("endsWith", 1, search::ends_with),
        Member::method("includes", 1, search::includes),
        Member::method("indexOf", 1, search::index_of),
        Member::method("isWellFormed", 0, unicode::is_well_formed),
        Member::method("lastIndexOf", 1, search::last_index_of),
        Member::method("localeCompare", 1, collate::locale_compare),
        Member::method("match", 1, |vm, call| patterns::with_regexp(vm, call, Method::Match)),
        Member::method("matchAll", 1, |vm, call| patterns::with_regexp(vm, call, Method::MatchAll)),
        Member::method("normalize", 0, unicode::normalize),
        Member::method("padEnd", 1, |vm, call| build::pad(vm, call, false)),
        Member::method("padStart", 1, |vm, call| build::pad(vm, call, true)),
        Member::method("repeat", 1, build::repeat),
        Member::method("replace", 2, |vm, call| patterns::replace(vm, call, false)),
        Member::method("replaceAll", 2, |vm, call| patterns::replace(vm, call, true)),
        Member::method("search", 1, |vm, call| patterns::with_regexp(vm, call, Method::Search)),
        Member::method("slice", 2, extract::slice),
        Member::method("split", 2, patterns::split),
        Member::method("startsWith", 1, search::starts_with),
        Member::method("substr", 2, extract::substr),
        Member::method("substring", 2, extract::substring),
        Member::method("toLocaleLowerCase", 0, case::to_lower_case),
        Member::method("toLocaleUpperCase", 0, case::to_upper_case),
        Member::method("toLowerCase", 0, case::to_lower_case),
        Member::method("toString", 0, this_string_value),
        Member::method("toUpperCase", 0, case::to_upper_case),
        Member::method("toWellFormed", 0, unicode::to_well_formed),
        Member::method("trim", 0, |vm, call| extract::trim(vm, call, true, true)),
        Member::method("trimEnd", 0, |vm, call| extract::trim(vm, call, false, true)),
        Member::method("trimStart", 0, |vm, call| extract::trim(vm, call, true, false)),
        Member::alias("trimLeft", "trimStart"),
        Member::alias("trimRight", "trimEnd"),
        Member::method("valueOf", 0, this_string_value),
        Member::method("@@iterator", 0, iterator::create),
        Member::method("anchor", 1, |vm, call| html::wrap(vm, call, "a", Some("name"))),
        Member::method("big", 0, |vm, call| html::wrap(vm, call, "big", None)),
        Member::method("blink", 0, |vm, call| html::wrap(vm, call, "blink", None)),
        Member::method("bold", 0, |vm, call| html::wrap(vm, call, "b", None)),
        Member::method("fixed", 0, |vm, call| html::wrap(vm, call, "tt", None)),
        Member::method("fontcolor", 1, |vm, call| html::wrap(vm, call, "font", Some("color"))),
        Member::method("fontsize", 1, |vm, call| html::wrap(vm, call, "font", Some("size"))),
        Member::method("italics", 0, |vm, call| html::wrap(vm, call, "i", None)),
        Member::method("link", 1, |vm, call| html::wrap(vm, call, "a", Some("href"))),
        Member::method("small", 0, |vm, call| html::wrap(vm, call, "small", None)),
        Member::method("strike", 0, |vm, call| html::wrap(vm, call, "strike", None)),
        Member::method("sub", 0, |vm, call| html::wrap(vm, call, "sub", None)),
        Member::method("sup", 0, |vm, call| html::wrap(vm, call, "sup", None)),
    ],
)
.of_kind(Kind::StringObject)
.then(|vm, prototype| prototype.set_field(0, JsString::empty(vm)));

/// The first step of most methods: RequireObjectCoercible.
#[inline]
fn check_this(vm: &mut Vm, call: &Call<'_>) -> JsResult<()> {
    #[cold]
    fn refuse(vm: &mut Vm, callee: Object) -> JsResult<()> {
        let name = callee.native().map(|native| native.display_name()).unwrap_or_default();
        Err(vm.type_error(format!("String.prototype.{name} called on null or undefined")))
    }
    if call.this.is_nullish() { refuse(vm, call.callee) } else { Ok(()) }
}

#[inline(always)]
fn this_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<JsString> {
    match call.this.as_string() {
        Some(string) => Ok(string),
        None => check_this(vm, call).and_then(|()| call.this.to_js_string(vm)),
    }
}

/// An argument as a position from 0 to `length`.
#[inline(always)]
fn clamped(vm: &mut Vm, position: Value, length: usize, default: usize) -> JsResult<usize> {
    Ok(match position.as_int32() {
        Some(position) => position.max(0) as usize,
        None if position.is_undefined() => default,
        None => position.to_integer_or_infinity(vm)? as usize,
    }
    .min(length))
}

fn this_string_value(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let value = call.this.as_kind(Kind::StringObject).map_or(call.this, |wrapper| wrapper.field(0));
    if value.is_string() { Ok(value) } else { Err(vm.type_error(format!("{value} is not a String"))) }
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = match call.args.first() {
        None => JsString::empty(vm),
        Some(value) => match value.as_symbol().filter(|_| call.new_target.is_none()) {
            Some(symbol) => crate::symbol::descriptive_string(vm, symbol)?,
            None => value.to_js_string(vm)?,
        },
    };
    if call.new_target.is_none() {
        return Ok(string.into());
    }
    let prototype = vm.prototype_from_constructor(call.new_target, &PROTOTYPE)?;
    Ok(Object::new_wrapper(vm, prototype, string.into()).into())
}

fn from_char_code(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let [code] = call.args {
        let unit = code.to_uint32(vm)? as u16;
        return Ok(JsString::from_unit(vm, unit).into());
    }
    let mut units = smallvec::SmallVec::<[u16; 32]>::with_capacity(call.args.len());
    for code in call.args {
        units.push(code.to_uint32(vm)? as u16);
    }
    Ok(JsString::new(vm, tierup_vm::Chars::Utf16(&units)).into())
}

fn from_code_point(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut result = StringBuilder::new();
    for value in call.args {
        let number = value.to_number(vm)?;
        if f64::from(number as u32) != number || number as u32 > char::MAX.into() {
            return Err(vm.range_error(format!("Invalid code point {value}")));
        }
        result.push_code_point(number as u32);
    }
    Ok(result.finish(vm)?.into())
}

fn raw(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let literals = call.arg(0).to_object(vm)?.get(vm, key!(vm, "raw"))?.to_object(vm)?;
    let count = literals.length_of_array_like(vm)?;
    let mut result = StringBuilder::new();
    for index in 0..count {
        vm.check_stack()?;
        result.push_string(literals.get_index(vm, index)?.to_js_string(vm)?);
        if let Some(substitution) = call.rest(1).get(index as usize).filter(|_| index + 1 < count) {
            result.push_string(substitution.to_js_string(vm)?);
        }
        result.check(vm)?;
    }
    Ok(result.finish(vm)?.into())
}
