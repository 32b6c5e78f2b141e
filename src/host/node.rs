//! The globals by which libraries recognise Node.js. A realm has them only once it has asked for them.

use std::path::Path;

use tierup_vm::{Attributes, Intrinsic, JsResult, Member, PerRealm, Store, Value, Vm, key};

use super::event_loop::{self, Callback};
use super::modules::{commonjs, resolve};
use super::{Host, timers};

/// A store whose value is empty until the realm has the globals.
static ENABLED: PerRealm = PerRealm::new(|vm| Store::new(vm, 1).into());

static GLOBALS: [Member; 1] = [Member::intrinsic("process", &PROCESS)];

static PROCESS: Intrinsic = Intrinsic::object(
    "process",
    &[Member::method("nextTick", 1, |vm, call| {
        let callback = Callback::new(vm, call.arg(0), call.rest(1))?;
        event_loop::next_tick(vm, callback);
        Ok(Value::UNDEFINED)
    })],
);

fn switch(vm: &mut Vm) -> Store {
    Store::from_value(vm.per_realm(&ENABLED)).expect("the definition makes a store")
}

pub(super) fn is_enabled(vm: &mut Vm) -> bool {
    !switch(vm).get(0).is_empty()
}

pub(super) fn enable(vm: &mut Vm) {
    if !is_enabled(vm) {
        switch(vm).set(0, Value::TRUE);
        let global = vm.global();
        global.put(vm, key!(vm, "global"), global, Attributes::PLAIN);
        vm.install(global, &GLOBALS);
        vm.install(global, &timers::NODE_GLOBALS);
    }
}

/// Under `--node`, gives scripts as globals what a CommonJS file at `path` would have as parameters.
pub(super) fn note_main(vm: &mut Vm, path: &Path) -> JsResult<()> {
    if Host::of(vm).options.node {
        enable(vm);
        let values = commonjs::environment(vm, &resolve::real_path(path), true)?;
        for (name, value) in commonjs::PARAMETERS.into_iter().zip(values) {
            vm.global().set(vm, vm.key_for(name), value)?;
        }
    }
    Ok(())
}

/// Tells the listeners of `process`, and says whether there were any.
pub(super) fn emit(_vm: &mut Vm, _event: &str, _arguments: &[Value]) -> JsResult<bool> {
    Ok(false)
}
