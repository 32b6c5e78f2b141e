//! The `WebAssembly` object. One store serves the whole engine, on the engine's heap.
//!
//! <https://webassembly.github.io/spec/js-api/>

mod convert;
mod errors;
mod exception;
mod function;
mod global;
pub(crate) mod instance;
mod memory;
pub(crate) mod module;
mod table;

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use tierup_builtins::promise;
use tierup_heap::CellPtr;
use tierup_vm::{
    Attributes, Call, ForeignFrame, Gc, Intrinsic, JsResult, Member, NativeFn, Object, Trace, Tracer, Value, Vm, key,
};
use tierup_wasm::{Extern, Place, Store, Tag};

use super::operation;

pub(super) static GLOBALS: [Member; 1] = [Member::intrinsic("WebAssembly", &NAMESPACE)];

static NAMESPACE: Intrinsic = Intrinsic::object(
    "WebAssembly",
    &[
        operation("compile", 1, |vm, call| promise::from_attempt(vm, |vm| module::compile(vm, call.arg(0), None))),
        operation("instantiate", 1, |vm, call| promise::from_attempt(vm, |vm| instantiate(vm, call))),
        operation("validate", 1, module::validate),
        Member::intrinsic("Module", &module::CONSTRUCTOR),
        Member::intrinsic("Instance", &instance::CONSTRUCTOR),
        Member::intrinsic("Memory", &memory::CONSTRUCTOR),
        Member::intrinsic("Table", &table::CONSTRUCTOR),
        Member::intrinsic("Global", &global::CONSTRUCTOR),
        Member::intrinsic("Tag", &exception::TAG),
        Member::intrinsic("Exception", &exception::EXCEPTION),
        attribute("JSTag", |vm, _| {
            let tag = Bridge::of(vm)?.js_tag();
            Ok(wrap(vm, Extern::Tag(tag))?.into())
        }),
        errors::COMPILE_MEMBER,
        errors::LINK_MEMBER,
        errors::RUNTIME_MEMBER,
        Member::to_string_tag("WebAssembly"),
    ],
);

const ENUMERABLE_ACCESSOR: Attributes = Attributes::ENUMERABLE.union(Attributes::CONFIGURABLE);

const fn attribute(name: &'static str, get: NativeFn) -> Member {
    Member::getter(name, get).with(ENUMERABLE_ACCESSOR)
}

fn instantiate(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if module::of(call.arg(0)).is_some() {
        return instance::create(vm, call.arg(0), call.arg(1), None);
    }
    let module = module::compile(vm, call.arg(0), None)?;
    let instance = instance::create(vm, module, call.arg(1), None)?;
    let result = Object::new(vm);
    result.put(vm, key!(vm, "module"), module, Attributes::PLAIN);
    result.put(vm, key!(vm, "instance"), instance, Attributes::PLAIN);
    Ok(result.into())
}

/// What ties one engine to its store.
///
/// A wrapper holds the [anchor](Store::anchor) of what it stands for, and lasts as long as that does.
#[derive(Default)]
struct Bridge {
    store: Option<Rc<Store>>,
    wrappers: HashMap<Extern, (Option<CellPtr>, Object)>,
    /// The JavaScript functions that modules import, each with the anchor of its import.
    callbacks: Vec<(Option<CellPtr>, Value)>,
    /// By the address of a struct, array or exception. An entry lasts as long as either side does.
    object_wrappers: HashMap<usize, Object>,
    /// With its anchor.
    js_tag: Option<(Tag, Option<CellPtr>)>,
    /// The error for the latest trap, which WebAssembly code must not catch on its way out.
    latest_trap: Option<Value>,
}

fn is_live(tracer: &Tracer, anchor: Option<CellPtr>) -> bool {
    anchor.is_none_or(|cell| tracer.is_live(cell.address() as u64))
}

impl Trace for Bridge {
    fn trace(&self, tracer: &mut Tracer) {
        self.latest_trap.trace(tracer);
        self.js_tag.and_then(|(_, anchor)| anchor).trace(tracer);
        tracer.defer();
    }

    fn trace_ephemerons(&self, tracer: &mut Tracer) {
        let address = |anchor: Option<CellPtr>| anchor.map_or(0, |cell| cell.address() as u64);
        let wrappers = self.wrappers.values().map(|&(anchor, wrapper)| (address(anchor), wrapper.into()));
        let callbacks = self.callbacks.iter().map(|&(anchor, callback)| (address(anchor), callback));
        let objects = self.object_wrappers.iter().map(|(&address, &wrapper)| (address as u64, wrapper.into()));
        wrappers
            .chain(callbacks)
            .chain(objects)
            .for_each(|(key, value): (_, Value)| tracer.visit_ephemeron(key, &value.bits()));
    }

    fn sweep(&mut self, tracer: &Tracer) {
        self.wrappers.retain(|_, &mut (anchor, _)| is_live(tracer, anchor));
        self.callbacks.retain(|&(anchor, _)| is_live(tracer, anchor));
        self.object_wrappers.retain(|&address, _| tracer.is_live(address as u64));
    }
}

impl Bridge {
    /// Makes the store on first use.
    fn of(vm: &mut Vm) -> JsResult<Gc<Bridge>> {
        let bridge = vm.state::<Bridge>();
        if bridge.store.is_none() {
            // SAFETY: wrappers hold anchors, and what holds handles without a wrapper pins the store.
            let store = unsafe { Store::with_heap(&vm.backend, &vm.heap) };
            bridge.edit().store = Some(store.map_err(|error| vm.range_error(error.to_string()))?);
            vm.foreign_frames = Some(frames);
            let tag = Tag::new(bridge.store(), &[convert::EXTERNREF]);
            let anchor = bridge.store().anchor(Extern::Tag(tag));
            bridge.edit().js_tag = Some((tag, anchor));
        }
        Ok(bridge)
    }

    fn store(&self) -> &Store {
        self.store.as_ref().expect("the bridge has a store until its engine ends")
    }

    /// The tag of the exceptions that JavaScript throws.
    fn js_tag(&self) -> Tag {
        self.js_tag.expect("it is made with the store").0
    }
}

/// The engine's store, which is made if there is none yet.
pub fn store(vm: &mut Vm) -> JsResult<Rc<Store>> {
    Bridge::of(vm).map(|bridge| bridge.store.clone().expect("it was just made"))
}

/// The innermost WebAssembly frames, for a stack trace.
fn frames(vm: &Vm, limit: usize) -> Vec<ForeignFrame> {
    let (bridge, mut frames, mut above) = (vm.state::<Bridge>(), Vec::new(), vm.frame_address());
    bridge.store().walk(None, |place| {
        if let Place::Host(Some(mark)) = place {
            above = mark;
        }
        frames.extend(
            bridge.store().describe(place).iter().map(|(frame, _)| ForeignFrame { above, text: frame.to_string() }),
        );
        if frames.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    frames
}

/// Frees the store, which would otherwise keep alive the heap that holds it.
pub(crate) fn shut_down(vm: &Vm) {
    vm.state::<Bridge>().edit().store = None;
}

/// What the wrapper of a table, global or tag holds.
struct Wrapped(Extern, Option<CellPtr>);

tierup_vm::trace_fields!(Wrapped { 1 });

/// What the wrapper of a struct, array or exception holds.
struct WrappedCell<const IS_EXCEPTION: bool>(CellPtr);

impl<const IS_EXCEPTION: bool> Trace for WrappedCell<IS_EXCEPTION> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

impl<const IS_EXCEPTION: bool> WrappedCell<IS_EXCEPTION> {
    /// The one wrapper of an object. A new one gets `prototype`.
    fn wrap(vm: &Vm, bridge: Gc<Bridge>, object: &tierup_wasm::Object, prototype: Option<Object>) -> Object {
        let cell = object.heap_cell(bridge.store());
        bridge.object_wrappers.get(&cell.address()).copied().unwrap_or_else(|| {
            let wrapper = Object::new_host(vm, prototype, Self(cell));
            if !IS_EXCEPTION {
                wrapper.ordinary_restrict(vm, true);
            }
            bridge.edit().object_wrappers.insert(cell.address(), wrapper);
            wrapper
        })
    }

    fn unwrap(bridge: Gc<Bridge>, value: Value) -> Option<tierup_wasm::Object> {
        let cell = value.as_object()?.host_data::<Self>()?.0;
        // SAFETY: the cell came from an object of this store, and its wrapper keeps it alive.
        Some(unsafe { tierup_wasm::Object::from_bits(bridge.store(), cell.address() as u64) })
    }
}

/// The one object that stands for something of the store's.
fn wrap(vm: &mut Vm, target: Extern) -> JsResult<Object> {
    wrap_for(vm, target, None)
}

fn wrap_for(vm: &mut Vm, target: Extern, new_target: Option<Object>) -> JsResult<Object> {
    let bridge = Bridge::of(vm)?;
    if let Some(&(_, wrapper)) = bridge.wrappers.get(&target) {
        return Ok(wrapper);
    }
    let anchor = bridge.store().anchor(target);
    let mut plain = |prototype| {
        let prototype = vm.prototype_from_constructor(new_target, prototype)?;
        Ok(Object::new_host(vm, Some(prototype), Wrapped(target, anchor)))
    };
    let wrapper = match target {
        Extern::Table(_) => plain(&table::PROTOTYPE)?,
        Extern::Global(_) => plain(&global::PROTOTYPE)?,
        Extern::Tag(_) => plain(&exception::TAG_PROTOTYPE)?,
        Extern::Memory(memory) => memory::wrap(vm, bridge, memory, anchor, new_target)?,
        Extern::Func(function) => function::wrap(vm, bridge, function, anchor),
    };
    bridge.edit().wrappers.insert(target, (anchor, wrapper));
    Ok(wrapper)
}

/// The opposite of [`wrap`].
fn unwrap(value: Value) -> Option<Extern> {
    let object = value.as_object()?;
    let plain = object.host_data::<Wrapped>().map(|wrapped| wrapped.0);
    plain.or_else(|| memory::of(object).map(Extern::Memory)).or_else(|| function::of(object).map(Extern::Func))
}
