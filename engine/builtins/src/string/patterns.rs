//! The methods that take a pattern: a string, or an object such as a regular expression that does the work itself.

use smallvec::SmallVec;
use tierup_backend::Interrupt;
use tierup_regexp::Flags;
use tierup_vm::{Call, JsResult, JsString, List, Object, Store, Value, Vm, key};

use super::search::find_each;
use super::substitution::{Replacement, Splicer, Template};
use super::{check_this, this_string};
use crate::regexp::{self, Method};

/// Hands the call to the pattern's own method, if it has one.
#[inline(always)]
fn delegate(vm: &mut Vm, call: &Call<'_>, method: Method, must_be_global: bool) -> JsResult<Option<Value>> {
    check_this(vm, call)?;
    let Some(pattern) = call.arg(0).as_object() else { return Ok(None) };
    if must_be_global && regexp::is_regexp(vm, pattern.into())? {
        let flags = regexp::read_flags(vm, pattern, true)?;
        if !flags.contains(Flags::GLOBAL) {
            let name = if method == Method::MatchAll { "matchAll" } else { "replaceAll" };
            return Err(vm.type_error(format!("String.prototype.{name} called with a non-global RegExp argument")));
        }
    }
    method.delegate(vm, pattern, call.this, call.arg(1))
}

/// `match`, `matchAll` and `search`, which make a regular expression of anything else.
#[inline(always)]
pub fn with_regexp(vm: &mut Vm, call: &Call<'_>, method: Method) -> JsResult<Value> {
    let all = method == Method::MatchAll;
    if let Some(result) = delegate(vm, call, method, all)? {
        return Ok(result);
    }
    let string = this_string(vm, call)?;
    let pattern = regexp::create(vm, call.arg(0), if all { key!(vm, "g").raw() } else { Value::UNDEFINED })?;
    Value::from(pattern).invoke(vm, method.key(vm), &[string.into()])
}

pub fn replace(vm: &mut Vm, call: &Call<'_>, all: bool) -> JsResult<Value> {
    if let Some(result) = delegate(vm, call, Method::Replace, all)? {
        return Ok(result);
    }
    let (string, needle) = (this_string(vm, call)?, call.arg(0).to_js_string(vm)?);
    let replacement = Replacement::new(vm, call.arg(1))?;
    let (mut starts, mut polled) = (SmallVec::<[u32; 16]>::new(), Ok(()));
    find_each(string.chars(), needle.chars(), |start| {
        starts.push(start as u32);
        if starts.len().is_multiple_of(Vm::LARGE_BYTES) {
            polled = vm.check_room(size_of_val(&starts[..]));
        }
        all && polled.is_ok()
    });
    polled?;
    if starts.is_empty() {
        return Ok(string.into());
    }
    let mut splicer = Splicer::new(string);
    let mut matches = starts.iter().map(|&start| start as usize..start as usize + needle.len());
    match replacement {
        Replacement::Function(function) => matches.try_for_each(|matched| {
            let args = [needle.into(), matched.start.into(), string.into()];
            splicer.call(vm, matched, function, &args)
        })?,
        Replacement::Template(template) => {
            let template = Template::new(vm, template, 1, false)?;
            matches.try_for_each(|matched| splicer.expand(vm, matched, &template, |_, _| Ok(Some(needle.chars()))))?;
        }
    }
    splicer.finish(vm)
}

pub fn split(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if let Some(result) = delegate(vm, call, Method::Split, false)? {
        return Ok(result);
    }
    let string = this_string(vm, call)?;
    let limit = regexp::split_limit(vm, call.arg(1))?;
    let separator = call.arg(0).to_js_string(vm)?;
    if separator.is_empty() {
        let (count, chars) = (string.len().min(limit), string.chars());
        if count > Object::MAX_DENSE_LENGTH {
            return Err(vm.range_error("Invalid array length"));
        }
        vm.check_room(count * size_of::<Value>())?;
        let units = Store::new(vm, count);
        for (index, unit) in chars.slice(0..count).units().enumerate() {
            units.set(index, JsString::from_unit(vm, unit).into());
            vm.check_stack()?;
        }
        return Ok(Object::array_from_store(vm, units, count).into());
    }
    let (mut parts, mut start) = (List::new(), 0);
    if !call.arg(0).is_undefined() && limit > 0 {
        find_each(string.chars(), separator.chars(), |end| {
            parts.push(vm, string.substring(vm, start..end));
            start = end + separator.len();
            parts.len() < limit && !vm.limit().is_pending(Interrupt::Terminate)
        });
        vm.check_stack()?;
    }
    if parts.len() < limit {
        parts.push(vm, string.substring(vm, start..string.len()));
    }
    Ok(Object::array_from_list(vm, parts).into())
}
