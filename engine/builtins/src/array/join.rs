//! `join`, `toString` and `toLocaleString`.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use tierup_vm::{Call, Chars, JsResult, JsString, Object, StringBuilder, Value, Vm, key, trace_fields};

use super::like;
use super::sparse::Indices;

/// The identities of the arrays that are waiting for an element's text. One that contains itself joins as nothing.
#[derive(Default)]
struct Joining(RefCell<FxHashSet<u32>>);
trace_fields!(Joining {});

const COMMA: Chars<'static> = Chars::Latin1(b",");

/// `localize` says to call each element's `toLocaleString`.
fn join_with(vm: &mut Vm, object: Object, length: u64, separator: Chars<'_>, localize: bool) -> JsResult<Value> {
    let mut text = StringBuilder::with_capacity(length.min(1 << 16) as usize * (separator.len().min(8) + 4));
    let (joining, identity) = (vm.state::<Joining>(), object.cell().identity());
    if joining.0.borrow().contains(&identity) {
        return Ok(key!(vm, "").raw());
    }
    if length.saturating_sub(1).saturating_mul(separator.len() as u64) > JsString::MAX_LENGTH as u64 {
        return Err(vm.string_too_long());
    }
    let (mut indices, mut separators) = (Indices::new(object, 0..length, false), 0);
    loop {
        let next = indices.next(vm);
        let wanted = if separator.is_empty() { 0 } else { next.unwrap_or(length.saturating_sub(1)) };
        while separators < wanted {
            text.push_chars(separator);
            text.check(vm)?;
            separators += 1;
        }
        let Some(index) = next else { break };
        let element = like::get(vm, object, index)?;
        match element.as_int32() {
            _ if element.is_nullish() => {}
            _ if localize || element.is_object() => {
                joining.0.borrow_mut().insert(identity);
                let localized =
                    if localize { element.invoke(vm, key!(vm, "toLocaleString"), &[]) } else { Ok(element) };
                let string = localized.and_then(|value| value.to_js_string(vm));
                joining.0.borrow_mut().remove(&identity);
                text.push_string(string?);
            }
            Some(int) => text.push_chars(Chars::Latin1(itoa::Buffer::new().format(int).as_bytes())),
            None => text.push_string(element.to_js_string(vm)?),
        }
        text.check(vm)?;
    }
    Ok(text.finish(vm)?.into())
}

pub(super) fn join(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    let separator = if call.arg(0).is_undefined() { COMMA } else { call.arg(0).to_js_string(vm)?.chars() };
    join_with(vm, object, length, separator, false)
}

pub(super) fn to_locale_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, length) = like::this_and_length(vm, call)?;
    join_with(vm, object, length, COMMA, true)
}

pub(super) fn to_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.this.to_object(vm)?;
    match object.get(vm, key!(vm, "join"))? {
        join if join.is_callable() => vm.call(join, object.into(), &[]),
        _ => crate::object::tagged_string(vm, object.into()),
    }
}
