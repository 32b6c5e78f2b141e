//! ECMAScript modules and CommonJS.
//!
//! Files are read synchronously, so a graph is loaded whole, then linked, then evaluated. Every exported variable lives
//! in a box that its importers share.

pub(super) mod commonjs;
mod evaluate;
mod link;
mod load;
mod record;
pub(super) mod resolve;

pub use resolve::{Format, format};

use std::path::Path;

use tierup_builtins::promise::{self, Continuation, jobs};
use tierup_vm::{Attributes, Gc, JsResult, Native, Object, PropertyKey, Value, Vm, key};

use super::{event_loop, from_text, to_text};
use record::Module;
use resolve::Condition;

/// Runs a module as the program, until it and its top-level `await`s are done. Gives its namespace.
pub fn run_main(vm: &mut Vm, path: &Path, text: String) -> JsResult<Value> {
    let module = load::from_text(vm, &resolve::real_path(path), text)?;
    let (namespace, promise) = start(vm, module)?;
    // In Node.js a module runs inside a promise job, so the jobs that it queues come before its ticks.
    jobs::run(vm)?;
    event_loop::wait_for(vm, promise, &format!("a top-level await of {}", path.display())).map(|_| namespace.into())
}

/// Loads, links and begins to evaluate a module's graph. Gives its namespace and the promise of the evaluation.
fn start(vm: &mut Vm, module: Gc<Module>) -> JsResult<(Object, Object)> {
    load::dependencies(vm, module)?;
    link::link(vm, module)?;
    Ok((link::namespace(vm, module)?, evaluate::evaluate(vm, module)?))
}

/// Gives the namespace of a module whose graph has no top-level `await`.
fn require(vm: &mut Vm, path: &Path, text: String) -> JsResult<Value> {
    let module = load::from_text(vm, path, text)?;
    let (namespace, promise) = start(vm, module)?;
    match promise::outcome(promise) {
        Some(outcome) => outcome.map(|_| namespace.into()).map_err(|reason| vm.throw(reason)),
        None => {
            let message = format!("{} has a top-level await, so it needs import() and not require()", path.display());
            Err(resolve::coded_error(vm, "ERR_REQUIRE_ASYNC_MODULE", &message))
        }
    }
}

/// <https://tc39.es/ecma262/#sec-evaluate-import-call>
pub(super) fn dynamic_import(vm: &mut Vm, referrer: &str, specifier: Value, options: Value) -> JsResult<Value> {
    static LOAD: Continuation = Continuation(|vm, [promise, request], _| {
        let started = promise::attempt(vm, |vm| {
            let (request, realm) = *request.as_gc::<(Gc<load::Request>, Value)>().expect("the job has a request");
            vm.in_realm(tierup_vm::Realm::from_value(realm).expect("and the realm that made it"), |vm| {
                let module = load::import(vm, &request)?;
                start(vm, module)
            })
        })?;
        match started {
            Ok((namespace, evaluation)) => promise::when_settled(vm, evaluation, &FINISH, [promise, namespace.into()]),
            Err(reason) => FINISH.0(vm, [promise; 2], Err(reason))?,
        }
        Ok(())
    });
    static FINISH: Continuation = Continuation(|vm, [promise, namespace], outcome| {
        promise::complete(vm, promise.as_object().expect("the job has a promise"), outcome.map(|_| namespace))
    });
    let promise = promise::new(vm);
    let requested = promise::attempt(vm, |vm| {
        let (specifier, attributes) = (to_text(vm, specifier)?, import_attributes(vm, options)?);
        let request = Gc::new(&vm.heap, load::Request { referrer: referrer.to_owned(), specifier, attributes });
        let request = Gc::new(&vm.heap, (request, Value::from(vm.realm())));
        jobs::defer(vm, &LOAD, [promise.into(), request.into()], Ok(Value::UNDEFINED));
        Ok(())
    })?;
    requested.unwrap_or_else(|reason| promise::reject(vm, promise, reason));
    Ok(promise.into())
}

fn import_attributes(vm: &mut Vm, options: Value) -> JsResult<Vec<(String, String)>> {
    let optional_object = |vm: &mut Vm, value: Value, what: &str| match value.as_object() {
        None if !value.is_undefined() => Err(vm.type_error(format!("{what} of import() must be an object"))),
        object => Ok(object),
    };
    let Some(options) = optional_object(vm, options, "The second argument")? else { return Ok(Vec::new()) };
    let with = options.get(vm, key!(vm, "with"))?;
    let Some(with) = optional_object(vm, with, "The 'with' option")? else { return Ok(Vec::new()) };
    let mut attributes = Vec::new();
    for key in with.own_keys(vm)?.iter().map(|&key| PropertyKey::from_raw(key)) {
        if key.as_symbol().is_none() && with.get_own_property(vm, key)?.is_some_and(|own| own.is_enumerable()) {
            let value = with.get(vm, key)?.as_string();
            let value = value.ok_or_else(|| vm.type_error(format!("The import attribute '{key}' must be a string")))?;
            attributes.push((key.to_string(), value.to_string()));
        }
    }
    Ok(attributes)
}

/// `import.meta`, for the handle in a module's scope.
pub(super) fn import_meta(vm: &mut Vm, handle: Value) -> JsResult<Value> {
    static RESOLVE: Native = Native::new("resolve", 1, |vm, call| {
        let (referrer, specifier) = (to_text(vm, call.captured())?, to_text(vm, call.arg(0))?);
        let url = resolve::resolve(vm, &referrer, &specifier, Condition::Import)?.url();
        from_text(vm, &url)
    });
    let module = handle.as_gc::<Module>().expect("a module's scope starts with the module");
    if let Some(meta) = module.meta {
        return Ok(meta.into());
    }
    let meta = Object::with_prototype(vm, tierup_vm::Kind::Object, None, &[]);
    let path = Path::new(&module.name);
    let folder = path.parent().unwrap_or(path).to_string_lossy();
    let url = resolve::Target::File(path.to_owned()).url();
    for (name, text) in [("dirname", &*folder), ("filename", &module.name), ("url", &url)] {
        let value = from_text(vm, text)?;
        meta.put(vm, vm.key_for(name), value, Attributes::PLAIN);
    }
    let name = from_text(vm, &module.name)?;
    let resolve = RESOLVE.closure(vm, name);
    meta.put(vm, key!(vm, "resolve"), resolve, Attributes::PLAIN);
    module.edit().meta = Some(meta);
    Ok(meta.into())
}
