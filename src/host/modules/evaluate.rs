//! Evaluating a linked graph, with cycles and top-level `await`. The registry keeps every module alive.
//!
//! <https://tc39.es/ecma262/#sec-moduleevaluation>

use tierup_builtins::generator::start_async;
use tierup_builtins::promise::{self, Continuation, attempt};
use tierup_vm::runtime::ResumeMode;
use tierup_vm::{Gc, JsResult, Object, Value, Vm, trace_fields};

use super::record::{Body, Module, Status};

/// Numbers the modules that wait, in the order in which they must go on.
#[derive(Default)]
struct AsyncCount(u64);
trace_fields!(AsyncCount {});

/// Gives a promise that is marked as handled.
pub(super) fn evaluate(vm: &mut Vm, module: Gc<Module>) -> JsResult<Object> {
    let module = module.cycle_root.unwrap_or(module);
    if let Some(promise) = module.promise {
        return Ok(promise);
    }
    let promise = promise::new(vm);
    promise::mark_handled(vm, promise);
    module.edit().promise = Some(promise);
    let mut stack = Vec::new();
    match attempt(vm, |vm| visit(vm, module, &mut stack))? {
        Ok(()) if module.status == Status::EvaluatingAsync => {}
        Ok(()) => promise::settle(vm, promise, Ok(Value::UNDEFINED)),
        Err(reason) => {
            stack.into_iter().for_each(|failed| mark_finished(failed, Some(reason)));
            promise::reject(vm, promise, reason);
        }
    }
    Ok(promise)
}

fn mark_finished(module: Gc<Module>, error: Option<Value>) {
    let mut module = module.edit();
    (module.status, module.error, module.async_order) = (Status::Evaluated, error, None);
}

/// <https://tc39.es/ecma262/#sec-innermoduleevaluation>. A module's index is its depth in `stack`.
fn visit(vm: &mut Vm, module: Gc<Module>, stack: &mut Vec<Gc<Module>>) -> JsResult<()> {
    if module.status >= Status::Evaluating {
        return module.error.map_or(Ok(()), |error| Err(vm.throw(error)));
    }
    vm.check_stack()?;
    let index = stack.len();
    stack.push(module);
    module.edit().status = Status::Evaluating;
    module.edit().ancestor_index = index;
    for mut required in module.requested.clone() {
        visit(vm, required, stack)?;
        if required.status == Status::Evaluating {
            let lowest = module.ancestor_index.min(required.ancestor_index);
            module.edit().ancestor_index = lowest;
        } else {
            required = required.cycle_root.unwrap_or(required);
            required.error.map_or(Ok(()), |error| Err(vm.throw(error)))?;
        }
        if required.async_order.is_some() {
            module.edit().pending_dependencies += 1;
            required.edit().async_parents.push(module);
        }
    }
    if module.pending_dependencies > 0 || module.has_await() {
        let mut count = vm.state::<AsyncCount>().edit();
        count.0 += 1;
        module.edit().async_order = Some(count.0);
    }
    if module.pending_dependencies == 0 {
        execute(vm, module)?;
    }
    if module.ancestor_index == index {
        for member in stack.drain(index..) {
            let mut member = member.edit();
            member.status = if member.async_order.is_some() { Status::EvaluatingAsync } else { Status::Evaluated };
            member.cycle_root = Some(module);
        }
    }
    Ok(())
}

/// Runs a module's body, or if it has an `await` starts it.
fn execute(vm: &mut Vm, module: Gc<Module>) -> JsResult<()> {
    static FINISHED: Continuation = Continuation(|vm, [module, _], outcome| {
        let module = module.as_gc().expect("the continuation has its module");
        match outcome {
            Ok(_) => fulfilled(vm, module),
            Err(reason) => rejected(vm, module, reason),
        }
    });
    match &module.body {
        Body::Source(info) if info.has_await => {
            let promise = start_async(vm, module.coroutine)?;
            promise::when_settled(vm, promise.as_object().expect("a promise"), &FINISHED, [module.into(); 2]);
            Ok(())
        }
        Body::Source(_) => vm.resume(module.coroutine, ResumeMode::Next, Value::UNDEFINED).map(drop),
        Body::Synthetic => Ok(()),
        Body::CommonJs(path) => {
            let exports = super::commonjs::require_file(vm, &path.clone(), None)?;
            super::load::export_properties(vm, module, exports)?;
            super::link::fill_namespace(vm, module)
        }
    }
}

fn finish(vm: &mut Vm, module: Gc<Module>, error: Option<Value>) {
    mark_finished(module, error);
    module
        .promise
        .filter(|&promise| promise::outcome(promise).is_none())
        .inspect(|&promise| promise::settle(vm, promise, error.map_or(Ok(Value::UNDEFINED), Err)));
}

/// <https://tc39.es/ecma262/#sec-async-module-execution-fulfilled>
fn fulfilled(vm: &mut Vm, module: Gc<Module>) -> JsResult<()> {
    if module.status == Status::Evaluated {
        return Ok(());
    }
    finish(vm, module, None);
    let (mut ready, mut waiting) = (Vec::new(), module.async_parents.clone());
    while let Some(parent) = waiting.pop() {
        if parent.error.is_none() && parent.cycle_root.is_none_or(|root| root.error.is_none()) {
            parent.edit().pending_dependencies -= 1;
            if parent.pending_dependencies == 0 {
                ready.push(parent);
                waiting.extend(parent.async_parents.iter().filter(|_| !parent.has_await()));
            }
        }
    }
    ready.sort_by_key(|parent| parent.async_order);
    for parent in ready.into_iter().filter(|parent| parent.status != Status::Evaluated) {
        match attempt(vm, |vm| execute(vm, parent))? {
            Ok(()) if parent.has_await() => {}
            Ok(()) => finish(vm, parent, None),
            Err(reason) => rejected(vm, parent, reason)?,
        }
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-async-module-execution-rejected>
fn rejected(vm: &mut Vm, module: Gc<Module>, reason: Value) -> JsResult<()> {
    let mut waiting = vec![module];
    while let Some(module) = waiting.pop() {
        if module.status != Status::Evaluated {
            finish(vm, module, Some(reason));
            waiting.extend(module.async_parents.iter().rev());
        }
    }
    Ok(())
}
