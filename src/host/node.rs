//! The globals by which libraries recognise Node.js. A realm has them only once it has asked for them.

use std::path::Path;

use tierup_vm::{Attributes, Call, JsResult, List, Member, PerRealm, Store, Throw, Value, Vm, key};

use super::internal::{BUFFER, PROCESS, lazy_global};
use super::modules::{commonjs, resolve};
use super::{Host, from_text, natives, timers};

/// A store whose value is empty until the realm has the globals.
static ENABLED: PerRealm = PerRealm::new(|vm| Store::new(vm, 1).into());

static GLOBALS: [Member; 2] = [lazy_global!("process", PROCESS), lazy_global!("Buffer", BUFFER, "Buffer")];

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
    Host::of(vm).edit().main = path.to_owned();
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
pub(super) fn emit(vm: &mut Vm, event: &str, arguments: &[Value]) -> JsResult<bool> {
    let Some(process) = PROCESS.exports_if_loaded(vm)? else { return Ok(false) };
    let event = from_text(vm, event)?;
    let mut all = List::from_slice(vm, &[event]);
    all.extend(vm, arguments);
    Ok(process.invoke(vm, key!(vm, "emit"), &all)?.to_boolean())
}

/// Gives an exception that has ended a task to the listeners for it, or with none throws it on.
pub(super) fn uncaught(vm: &mut Vm, throw: Throw) -> JsResult<()> {
    let exception = vm.catch(throw)?;
    if emit(vm, "uncaughtException", &[exception])? { Ok(()) } else { Err(vm.throw(exception)) }
}

/// Tells `process` that the program has ended, and gives its `exitCode`.
pub(crate) fn finish(vm: &mut Vm) -> JsResult<i32> {
    let Some(process) = PROCESS.exports_if_loaded(vm)? else { return Ok(0) };
    process.invoke(vm, key!(vm, "reallyExit"), &[])?.to_int32(vm)
}

pub(super) fn argv(vm: &mut Vm, _: &Call<'_>) -> JsResult<Value> {
    let host = Host::of(vm);
    let paths = [std::env::current_exe().unwrap_or_default(), resolve::real_path(&host.main)];
    natives::text_array(vm, paths.map(|path| path.display().to_string()).iter().chain(&host.options.arguments))
}
