//! `WebAssembly.Tag` and `WebAssembly.Exception`.

use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Attributes, Call, ErrorKind, Intrinsic, JsResult, Member, Value, Vm, key};
use tierup_wasm::{Extern, Object, Tag, Value as Wasm};

use super::errors::OrThrow;
use super::{Bridge, WrappedCell, attribute, convert, operation};

/// As in a module.
const MAX_PARAMETERS: usize = 1000;

pub(super) static TAG: Intrinsic =
    Intrinsic::constructor("Tag", 1, construct_tag, &[Member::prototype(&TAG_PROTOTYPE)]);

pub(super) static TAG_PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Tag.prototype",
    &[Member::intrinsic("constructor", &TAG), Member::to_string_tag("WebAssembly.Tag")],
);

pub(super) static EXCEPTION: Intrinsic =
    Intrinsic::constructor("Exception", 2, construct_exception, &[Member::prototype(&EXCEPTION_PROTOTYPE)]);

pub(super) static EXCEPTION_PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Exception.prototype",
    &[
        Member::intrinsic("constructor", &EXCEPTION),
        operation("getArg", 2, get_argument),
        operation("is", 1, |vm, call| Ok((receiver(vm, call)?.0 == require_tag(vm, call.arg(0))?).into())),
        // An exception that was asked to keep a stack has a property of its own.
        attribute("stack", |vm, call| receiver(vm, call).map(|_| Value::UNDEFINED)),
        Member::to_string_tag("WebAssembly.Exception"),
    ],
);

fn construct_tag(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (new_target, descriptor) = (call.expect_new(vm)?, call.object_arg(vm, 0)?);
    let names = descriptor.get(vm, key!(vm, "parameters"))?;
    let names = IteratorRecord::open(vm, names)?.to_list(vm)?;
    if names.len() > MAX_PARAMETERS {
        return Err(vm.type_error(format!("a tag can have at most {MAX_PARAMETERS} parameters")));
    }
    let types = names.iter().map(|&name| convert::value_type(vm, name)).collect::<JsResult<Vec<_>>>()?;
    let tag = Tag::new(Bridge::of(vm)?.store(), &types);
    Ok(super::wrap_for(vm, Extern::Tag(tag), Some(new_target))?.into())
}

fn require_tag(vm: &mut Vm, value: Value) -> JsResult<Tag> {
    match super::unwrap(value) {
        Some(Extern::Tag(tag)) => Ok(tag),
        _ => Err(vm.type_error(format!("{value} is not a WebAssembly.Tag"))),
    }
}

fn construct_exception(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (new_target, tag, bridge) = (call.expect_new(vm)?, require_tag(vm, call.arg(0))?, Bridge::of(vm)?);
    let (values, types) = (IteratorRecord::open(vm, call.arg(1))?.to_list(vm)?, tag.ty(bridge.store()).params());
    let keeps_stack =
        !call.arg(2).is_nullish() && call.object_arg(vm, 2)?.get(vm, key!(vm, "traceStack"))?.to_boolean();
    if tag == bridge.js_tag() {
        return Err(vm.type_error("an exception cannot be made with WebAssembly.JSTag; throw the value itself"));
    }
    if values.len() != types.len() {
        return Err(vm.type_error(format!("the tag takes {} values, not {}", types.len(), values.len())));
    }
    let _pin = bridge.store().pin();
    let payload = values.iter().zip(types).map(|(&value, &ty)| convert::to_wasm(vm, bridge, value, ty));
    let payload = payload.collect::<JsResult<Vec<_>>>()?;
    let exception = Object::new_exception(bridge.store(), tag, &payload).or_throw(vm)?;
    let prototype = vm.prototype_from_constructor(Some(new_target), &EXCEPTION_PROTOTYPE)?;
    let wrapper = WrappedCell::<true>::wrap(vm, bridge, &exception, Some(prototype));
    if keeps_stack {
        let stack = vm.new_error(ErrorKind::Error, "").get(vm, key!(vm, "stack"))?;
        wrapper.put(vm, key!(vm, "stack"), stack, Attributes::CONFIGURABLE);
    }
    Ok(wrapper.into())
}

fn receiver(vm: &mut Vm, call: &Call<'_>) -> JsResult<(Tag, Vec<Wasm>)> {
    let bridge = Bridge::of(vm)?;
    let contents = WrappedCell::<true>::unwrap(bridge, call.this).and_then(|object| object.exception(bridge.store()));
    contents.ok_or_else(|| call.wrong_receiver(vm))
}

fn get_argument(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let ((tag, payload), bridge) = (receiver(vm, call)?, Bridge::of(vm)?);
    if tag != require_tag(vm, call.arg(0))? {
        return Err(vm.type_error("the exception has another tag"));
    }
    let index = convert::to_index(vm, call.arg(1), false)? as usize;
    let value = payload.get(index).ok_or_else(|| vm.range_error(format!("the exception has no value {index}")))?;
    convert::check_visible(vm, tag.ty(bridge.store()).params()[index])?;
    convert::to_js(vm, bridge, value)
}
