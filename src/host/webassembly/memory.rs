//! `WebAssembly.Memory`. Its buffer hears of every growth, whether JavaScript or an instruction asked for it.

use tierup_builtins::binary::{Buffer, Foreign};
use tierup_heap::CellPtr;
use tierup_vm::{Call, Gc, Intrinsic, JsResult, Member, Object, Value, Vm, key, trace_fields};
use tierup_wasm::{Extern, Memory, MemoryType};

use super::errors::OrThrow;
use super::{Bridge, attribute, convert, operation};

const PAGE_BYTES: usize = 1 << 16;
const MAX_PAGES_32: u64 = 1 << 16;

pub(super) static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("Memory", 1, construct, &[Member::prototype(&PROTOTYPE)]);

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Memory.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        operation("grow", 1, grow),
        operation("toFixedLengthBuffer", 0, |vm, call| buffer(vm, call, Some(false))),
        operation("toResizableBuffer", 0, |vm, call| buffer(vm, call, Some(true))),
        attribute("buffer", |vm, call| buffer(vm, call, None)),
        Member::to_string_tag("WebAssembly.Memory"),
    ],
);

struct State {
    bridge: Gc<Bridge>,
    memory: Memory,
    anchor: Option<CellPtr>,
    buffer: Option<Object>,
}
trace_fields!(State { bridge, anchor, buffer });

/// Lets go of the buffer. One that is shared cannot be detached, and keeps its length.
fn release_buffer(state: Gc<State>) {
    let buffer = state.edit().buffer.take().map(Buffer);
    buffer.into_iter().filter(|buffer| !buffer.is_shared()).for_each(Buffer::force_detach);
}

pub(super) fn wrap(
    vm: &mut Vm,
    bridge: Gc<Bridge>,
    memory: Memory,
    anchor: Option<CellPtr>,
    new_target: Option<Object>,
) -> JsResult<Object> {
    let prototype = vm.prototype_from_constructor(new_target, &PROTOTYPE)?;
    let wrapper = Object::new_host(vm, Some(prototype), State { bridge, memory, anchor, buffer: None });
    let state = wrapper.host_data::<State>().expect("it was just made");
    // The bridge keeps the wrapper for as long as there is a memory to call this.
    memory.on_growth(bridge.store(), move || match state.buffer.map(Buffer) {
        Some(buffer) if buffer.max_length().is_some() => {
            let bytes = memory.bytes(bridge.store());
            // SAFETY: a memory's bytes last as long as its anchor, which the buffer's owner holds.
            unsafe { buffer.rebind(bytes.as_ptr().cast(), bytes.len()) };
        }
        _ => release_buffer(state),
    });
    Ok(wrapper)
}

pub(super) fn of(object: Object) -> Option<Memory> {
    Some(object.host_data::<State>()?.memory)
}

fn receiver(vm: &mut Vm, call: &Call<'_>) -> JsResult<Gc<State>> {
    call.this.as_object().and_then(Object::host_data).ok_or_else(|| call.wrong_receiver(vm))
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (new_target, descriptor) = (call.expect_new(vm)?, call.object_arg(vm, 0)?);
    let is_64 = convert::is_64(vm, descriptor)?;
    let limits = convert::limits(vm, descriptor, is_64)?;
    let shared = descriptor.get(vm, key!(vm, "shared"))?.to_boolean();
    if shared && limits.maximum.is_none() {
        return Err(vm.type_error("a shared memory needs a maximum"));
    }
    if !is_64 && limits.maximum > Some(MAX_PAGES_32) {
        return Err(vm.range_error(format!("a memory can have at most {MAX_PAGES_32} pages")));
    }
    let bridge = Bridge::of(vm)?;
    bridge.store().collect_if_due();
    let memory = Memory::new(bridge.store(), MemoryType { limits, shared }).or_throw(vm)?;
    Ok(super::wrap_for(vm, Extern::Memory(memory), Some(new_target))?.into())
}

fn grow(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let State { bridge, memory, .. } = *receiver(vm, call)?;
    let is_64 = memory.ty(bridge.store()).limits.is_64;
    let pages = convert::to_index(vm, call.arg(0), is_64)?;
    let old = memory.grow(bridge.store(), pages).or_throw(vm)?;
    Ok(convert::from_index(vm, old, is_64))
}

/// The memory's buffer, which is replaced unless it is as resizable as wanted.
fn buffer(vm: &mut Vm, call: &Call<'_>, wants_resizable: Option<bool>) -> JsResult<Value> {
    let state = receiver(vm, call)?;
    let suits = |buffer: &Object| wants_resizable.is_none_or(|wanted| wanted == Buffer(*buffer).max_length().is_some());
    if let Some(buffer) = state.buffer.filter(suits) {
        return Ok(buffer.into());
    }
    let (ty, bytes) = (state.memory.ty(state.bridge.store()), state.memory.bytes(state.bridge.store()));
    let max_length = match (wants_resizable, ty.limits.maximum) {
        (Some(true), None) => return Err(vm.type_error("a resizable buffer needs a memory with a maximum")),
        (Some(true), Some(pages)) => Some((pages as usize).saturating_mul(PAGE_BYTES)),
        _ => None,
    };
    release_buffer(state);
    let (data, length, owner) = (bytes.as_ptr().cast(), bytes.len(), state.into());
    // SAFETY: a memory's bytes are aligned to a page and never move, and last as long as their owner.
    let buffer =
        unsafe { Buffer::foreign(vm, Foreign { data, length, max_length, is_shared: ty.shared, owner, resize }) };
    state.edit().buffer = Some(buffer.0);
    Ok(buffer.0.into())
}

fn resize(vm: &mut Vm, owner: Value, length: usize) -> JsResult<()> {
    let State { bridge, memory, .. } = *owner.as_gc::<State>().expect("`buffer` chose the owner");
    match length.checked_sub(memory.bytes(bridge.store()).len()).filter(|growth| growth.is_multiple_of(PAGE_BYTES)) {
        Some(growth) => memory.grow(bridge.store(), (growth / PAGE_BYTES) as u64).or_throw(vm).map(drop),
        None => Err(vm.range_error("a memory's buffer can only grow, and only by whole pages")),
    }
}
