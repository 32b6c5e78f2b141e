//! A regular expression's source and flags, as programs read them.

use tierup_regexp::Flags;
use tierup_vm::{Call, JsResult, JsString, Object, StringBuilder, Value, Vm, key};

use super::{PROTOTYPE, Pattern, Plain};

/// The property for each bit of [`Flags`], lowest first.
pub const FLAG_NAMES: [&str; 8] =
    ["hasIndices", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky"];

/// The pattern of `this`, or nothing for the prototype itself.
fn this_pattern(vm: &mut Vm, call: &Call<'_>) -> JsResult<Option<tierup_vm::Gc<Pattern>>> {
    match Pattern::of(call.this) {
        None if call.this != vm.intrinsic(&PROTOTYPE).into() => Err(call.wrong_receiver(vm)),
        pattern => Ok(pattern),
    }
}

pub fn flag(vm: &mut Vm, call: &Call<'_>, flag: Flags) -> JsResult<Value> {
    Ok(this_pattern(vm, call)?.map_or(Value::UNDEFINED, |pattern| pattern.flags().contains(flag).into()))
}

fn plain_flags(vm: &mut Vm, object: Object) -> Option<Flags> {
    Plain::new(vm, object, JsString::empty(vm)).map(|plain| plain.search.pattern.flags())
}

pub fn flags(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.object_receiver(vm)?;
    let flags = plain_flags(vm, object).map_or_else(
        || {
            FLAG_NAMES.into_iter().zip(Flags::all()).try_fold(Flags::empty(), |flags, (name, flag)| {
                Ok(if object.get(vm, vm.key_for(name))?.to_boolean() { flags | flag } else { flags })
            })
        },
        Ok,
    )?;
    Ok(JsString::from_str(vm, &flags.to_string()).into())
}

/// The flags whose letters are in a string that a program gave.
pub fn flags_in(letters: JsString) -> Flags {
    letters.chars().units().filter_map(Flags::from_letter).collect()
}

/// Reads an object's `flags` property.
pub fn read_flags(vm: &mut Vm, object: Object, refuse_nullish: bool) -> JsResult<Flags> {
    if let Some(flags) = plain_flags(vm, object) {
        return Ok(flags);
    }
    let letters = object.get(vm, key!(vm, "flags"))?;
    if refuse_nullish && letters.is_nullish() {
        return Err(vm.type_error(format!("The flags of the regular expression are {letters}")));
    }
    Ok(flags_in(letters.to_js_string(vm)?))
}

pub fn source(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let source = this_pattern(vm, call)?.map_or(JsString::empty(vm), |pattern| pattern.source);
    Ok(escaped_source(vm, source)?.into())
}

/// <https://tc39.es/ecma262/#sec-escaperegexppattern>
pub fn escaped_source(vm: &mut Vm, source: JsString) -> JsResult<JsString> {
    if source.is_empty() {
        return Ok(JsString::from_str(vm, "(?:)"));
    }
    let (mut result, mut escaped, mut in_class) = (StringBuilder::new(), false, false);
    for unit in source.chars().units() {
        let spelling = match unit {
            0x0A => Some("n"),
            0x0D => Some("r"),
            0x2028 => Some("u2028"),
            0x2029 => Some("u2029"),
            0x2F if !in_class => Some("/"),
            _ => None,
        };
        match spelling {
            Some(spelling) => {
                [if escaped { "" } else { "\\" }, spelling].into_iter().for_each(|text| result.push_str(text))
            }
            None => result.push_unit(unit),
        }
        if !escaped && (unit == u16::from(b'[') || unit == u16::from(b']')) {
            in_class = unit == u16::from(b'[');
        }
        escaped = !escaped && unit == u16::from(b'\\');
    }
    result.finish(vm)
}

pub fn to_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, mut result) = (call.object_receiver(vm)?, StringBuilder::new());
    for key in [key!(vm, "source"), key!(vm, "flags")] {
        result.push_str("/");
        result.push_string(object.get(vm, key)?.to_js_string(vm)?);
    }
    Ok(result.finish(vm)?.into())
}
