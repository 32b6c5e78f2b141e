//! What an embedder can do with a running engine. Values cross this boundary only as [`Handle`]s, and exceptions only
//! as [`Error`]s.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::{ptr, slice};

use tierup_backend::{Events, Stats};
use tierup_heap::CollectionKind;
use tierup_vm::{JsResult, List, PropertyKey, Value, Vm};

use crate::host::{self, Host};
use crate::{Error, Exception, Handle, Interrupter};

/// A running engine. It is unsized so that safe code cannot move the engine out from under its generated code.
#[repr(transparent)]
pub struct Context([Vm]);

/// A realm of an engine, kept alive until this is dropped.
#[derive(Clone, Debug)]
pub struct Realm(Handle);

impl Context {
    /// The context of an engine that [`Engine::new`](crate::Engine::new) started.
    #[doc(hidden)]
    pub fn of(vm: &mut Vm) -> &mut Context {
        // SAFETY: a context is a transparent wrapper of the slice.
        unsafe { &mut *(ptr::from_mut(slice::from_mut(vm)) as *mut Context) }
    }

    pub(crate) fn of_shared(vm: &Vm) -> &Context {
        // SAFETY: as in `of`.
        unsafe { &*(ptr::from_ref(slice::from_ref(vm)) as *const Context) }
    }

    /// The virtual machine, for the engine's own tools. Its values must be kept where the collector can see them.
    #[doc(hidden)]
    pub fn vm(&mut self) -> &mut Vm {
        &mut self.0[0]
    }

    /// Runs code against the virtual machine, and turns what it throws into an error.
    #[doc(hidden)]
    pub fn enter<T>(&mut self, run: impl FnOnce(&mut Vm) -> JsResult<T>) -> Result<T, Error> {
        let vm = self.vm();
        // The heap limit may have been passed since the last poll.
        let outcome = run(vm).and_then(|result| if vm.is_out_of_memory() { Err(vm.terminate()) } else { Ok(result) });
        outcome.map_err(|throw| Error::take(vm, throw))
    }

    pub(crate) fn enter_for_value(&mut self, run: impl FnOnce(&mut Vm) -> JsResult<Value>) -> Result<Handle, Error> {
        self.enter(|vm| run(vm).map(|value| Handle::new(vm, value)))
    }

    /// Runs a script in the global scope and gives its completion value. Promise jobs and timers wait for
    /// [`Context::run_event_loop`].
    pub fn eval(&mut self, text: &str) -> Result<Handle, Error> {
        self.eval_named("[eval]", text.to_owned())
    }

    /// Like [`Context::eval`], with the name that errors show.
    pub fn eval_named(&mut self, name: &str, text: String) -> Result<Handle, Error> {
        self.enter_for_value(|vm| host::script::run(vm, name, text.into_bytes()))
    }

    /// Runs a file as a script, a CommonJS file or a module, by its extension and its `package.json`. Gives the
    /// script's completion value, `module.exports`, or the module's namespace.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Handle, Error> {
        let path = path.as_ref();
        let text = crate::read_source(path, Host::of(self.vm()).options.encoding)?;
        self.enter_for_value(|vm| host::script::run_main(vm, path, text))
    }

    /// Loads a file, and runs the event loop until nothing is left to do.
    pub fn run_file(&mut self, path: impl AsRef<Path>) -> Result<Handle, Error> {
        let result = self.load(path)?;
        self.run_event_loop().map(|()| result)
    }

    /// Runs the promise jobs that are queued, and no timers.
    pub fn run_jobs(&mut self) -> Result<(), Error> {
        self.enter(host::event_loop::checkpoint)
    }

    /// Runs promise jobs and timers until there are none.
    pub fn run_event_loop(&mut self) -> Result<(), Error> {
        self.enter(host::event_loop::run)
    }

    /// Runs the event loop until a promise has settled, and gives its value or its reason. Any other value is its own
    /// result.
    pub fn wait_for(&mut self, promise: &Handle) -> Result<Handle, Error> {
        self.enter_for_value(|vm| {
            let promise = tierup_builtins::promise::resolved(vm, promise.get(vm))?;
            host::event_loop::wait_for(vm, promise, "the promise")
        })
    }

    /// Runs the listeners of `process` for `exit`, and gives `process.exitCode`, or 0.
    pub fn finish(&mut self) -> Result<i32, Error> {
        self.enter(host::node::finish)
    }

    /// Makes another realm, with its own global object and built-ins. Values may be shared between realms.
    pub fn new_realm(&mut self) -> Realm {
        let realm = host::new_realm(self.vm());
        Realm(Handle::new(self.vm(), realm.into()))
    }

    /// Makes `realm` the one in which `run` evaluates code and makes values.
    pub fn in_realm<T>(&mut self, realm: &Realm, run: impl FnOnce(&mut Context) -> T) -> T {
        let realm = tierup_vm::Realm::from_value(realm.0.get(self.vm())).expect("the handle holds a realm");
        let outcome = self.vm().in_realm(realm, |vm| catch_unwind(AssertUnwindSafe(|| run(Context::of(vm)))));
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The global object.
    pub fn globals(&mut self) -> Handle {
        Handle::new(&self.0[0], self.0[0].global().into())
    }

    /// `object[name]`
    pub fn get(&mut self, object: &Handle, name: &str) -> Result<Handle, Error> {
        self.enter_for_value(|vm| object.get(vm).get(vm, PropertyKey::from_str(vm, name)))
    }

    /// `object[name] = value`
    pub fn set(&mut self, object: &Handle, name: &str, value: &Handle) -> Result<(), Error> {
        self.enter(|vm| object.get(vm).to_object(vm)?.set(vm, PropertyKey::from_str(vm, name), value.get(vm)))
    }

    /// `function(...arguments)`
    pub fn call(&mut self, function: &Handle, arguments: &[Handle]) -> Result<Handle, Error> {
        self.enter_for_value(|vm| {
            let arguments = values(vm, arguments);
            vm.call(function.get(vm), Value::UNDEFINED, &arguments)
        })
    }

    /// `new constructor(...arguments)`
    pub fn construct(&mut self, constructor: &Handle, arguments: &[Handle]) -> Result<Handle, Error> {
        self.enter_for_value(|vm| {
            let (constructor, arguments) = (constructor.get(vm).to_object(vm)?, values(vm, arguments));
            vm.construct(constructor, &arguments, None).map(Value::from)
        })
    }

    /// `object[name](...arguments)`
    pub fn call_method(&mut self, object: &Handle, name: &str, arguments: &[Handle]) -> Result<Handle, Error> {
        self.enter_for_value(|vm| {
            let arguments = values(vm, arguments);
            object.get(vm).invoke(vm, PropertyKey::from_str(vm, name), &arguments)
        })
    }

    /// The value that was thrown, if this is the engine's latest exception.
    pub fn thrown(&mut self, exception: &Exception) -> Option<Handle> {
        exception.value(self.vm()).map(|value| Handle::new(self.vm(), value))
    }

    /// A value as `console.log` shows it inside an object.
    pub fn inspect(&mut self, value: &Handle) -> Result<String, Error> {
        self.enter(|vm| host::inspect::inspect(vm, value.get(vm)))
    }

    /// Frees all that nothing reaches.
    pub fn collect_garbage(&mut self) {
        self.vm().heap.collect(CollectionKind::Major);
    }

    /// An upper bound on the bytes that count towards the heap limit. It is exact after a collection.
    pub fn heap_bytes(&self) -> usize {
        self.0[0].heap.used_bytes()
    }

    /// A way for other threads to stop this engine.
    pub fn interrupter(&self) -> Interrupter {
        Host::of(&self.0[0]).interrupter()
    }

    /// The stream of tier-ups, deopts and collections.
    pub fn events(&self) -> &Events {
        self.0[0].backend.events()
    }

    /// The counts of the events so far.
    pub fn stats(&self) -> Stats {
        self.events().stats()
    }
}

fn values(vm: &Vm, handles: &[Handle]) -> List {
    let mut list = List::with_capacity(vm, handles.len());
    handles.iter().for_each(|handle| list.push(vm, handle.get(vm)));
    list
}
