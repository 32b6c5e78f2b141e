//! `FinalizationRegistry`. The collector only queues callbacks; the host runs them between tasks.
//!
//! <https://tc39.es/ecma262/#sec-finalization-registry-objects>

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tierup_heap::CollectionKind;
use tierup_vm::{Call, Gc, Intrinsic, JsResult, Member, Object, Trace, Tracer, Value, Vm};

use super::weak::require_weak;

pub(super) static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("FinalizationRegistry", 1, construct, &[Member::prototype(&PROTOTYPE)]);

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "FinalizationRegistry.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("register", 2, register),
        Member::method("unregister", 1, unregister),
        Member::to_string_tag("FinalizationRegistry"),
    ],
);

/// Registrations are numbered in the order in which they were made.
type Serial = u64;

/// About what one takes, in the two trees.
const REGISTRATION_BYTES: usize = 96;

/// The target and the token are weak, and `undefined` once they are gone.
struct Registration {
    target: Value,
    held: Value,
    token: Value,
}

struct Registry {
    this: Option<Gc<Registry>>,
    callback: Value,
    registrations: BTreeMap<Serial, Registration>,
    /// The address of each live token, with each registration that has it.
    tokens: BTreeSet<(u64, Serial)>,
    next: Serial,
    /// The first registration made since the last collection.
    first_recent: Serial,
    due: Gc<Due>,
}

/// The registrations whose targets are gone. It needs no write barrier, since it is only given survivors.
#[derive(Default)]
struct Due(RefCell<VecDeque<(Gc<Registry>, Serial)>>);

impl Trace for Due {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.borrow().iter().for_each(|(registry, _)| registry.trace(tracer));
    }
}

impl Registry {
    fn first_to_collect(&self, tracer: &Tracer) -> Serial {
        if tracer.kind() == CollectionKind::Minor { self.first_recent } else { 0 }
    }

    fn remove(&mut self, serial: Serial) -> Option<Registration> {
        self.registrations.remove(&serial).inspect(|removed| _ = self.tokens.remove(&(removed.token.bits(), serial)))
    }
}

impl Trace for Registry {
    fn trace(&self, tracer: &mut Tracer) {
        self.callback.trace(tracer);
        tracer.count_external(self.registrations.len() * REGISTRATION_BYTES);
        self.registrations.range(self.first_to_collect(tracer)..).for_each(|(_, entry)| entry.held.trace(tracer));
        tracer.defer();
    }

    fn sweep(&mut self, tracer: &Tracer) {
        for (&serial, entry) in self.registrations.range_mut(self.first_to_collect(tracer)..) {
            if !tracer.is_live(entry.token.bits()) {
                self.tokens.remove(&(std::mem::take(&mut entry.token).bits(), serial));
            }
            if !tracer.is_live(entry.target.bits()) {
                entry.target = Value::UNDEFINED;
                self.due.0.borrow_mut().extend(self.this.map(|this| (this, serial)));
            }
        }
        self.first_recent = self.next;
    }
}

/// Calls the callback for one target that is gone. Says whether there was one.
pub fn run_next_finalizer(vm: &mut Vm) -> JsResult<bool> {
    let next = vm.state::<Due>().0.borrow_mut().pop_front();
    let Some((registry, serial)) = next else { return Ok(false) };
    let removed = registry.edit().remove(serial);
    removed.map(|entry| vm.call(registry.callback, Value::UNDEFINED, &[entry.held])).transpose()?;
    Ok(true)
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    call.expect_new(vm)?;
    let callback = call.function_arg(vm, 0)?;
    let prototype = vm.prototype_from_constructor(call.new_target, &PROTOTYPE)?;
    let (registrations, tokens) = Default::default();
    let registry = Registry { this: None, callback, registrations, tokens, next: 0, first_recent: 0, due: vm.state() };
    let object = Object::new_host(vm, Some(prototype), registry);
    object.host_data::<Registry>().inspect(|&registry| registry.edit().this = Some(registry));
    Ok(object.into())
}

fn this(vm: &mut Vm, call: &Call<'_>) -> JsResult<Gc<Registry>> {
    call.this.as_object().and_then(Object::host_data).ok_or_else(|| call.wrong_receiver(vm))
}

fn register(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (registry, held, token) = (this(vm, call)?, call.arg(1), call.arg(2));
    let target = require_weak(vm, call.arg(0), "as the target of a FinalizationRegistry")?;
    if target == held {
        return Err(vm.type_error("The target and the held value must not be the same"));
    }
    let serial = registry.next;
    if !token.is_undefined() {
        require_weak(vm, token, "as unregister token")?.as_cell().inspect(|cell| _ = cell.identity());
        registry.edit().tokens.insert((token.bits(), serial));
    }
    registry.edit().registrations.insert(serial, Registration { target, held, token });
    registry.edit().next += 1;
    vm.heap.add_external(REGISTRATION_BYTES);
    vm.heap.collect_if_due();
    Ok(Value::UNDEFINED)
}

fn unregister(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (registry, token) = (this(vm, call)?, require_weak(vm, call.arg(0), "as unregister token")?.bits());
    let serials: Vec<_> = registry.tokens.range((token, 0)..(token + 1, 0)).map(|&(_, serial)| serial).collect();
    serials.iter().for_each(|&serial| _ = registry.edit().remove(serial));
    Ok((!serials.is_empty()).into())
}
