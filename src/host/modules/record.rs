//! What is kept for each module.
//!
//! <https://tc39.es/ecma262/#sec-cyclic-module-records>

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use tierup_bytecode::{ModuleInfo, Text};
use tierup_vm::{Gc, Object, Scope, Trace, Tracer, Value, Vm};

pub(super) enum Body {
    Source(Rc<ModuleInfo>),
    /// Its exports exist from the start: JSON, or a module of the host.
    Synthetic,
    /// Its exports are known only once it has run, so it grants any name that is asked for before then.
    CommonJs(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    New,
    Linked,
    Evaluating,
    EvaluatingAsync,
    Evaluated,
}

pub(super) struct Module {
    /// The real path, for a file.
    pub name: String,
    pub body: Body,
    pub status: Status,
    /// The module for each of the source's requests, once it is loaded.
    pub requested: Vec<Gc<Module>>,
    /// The boxes of the variables that the module itself declares and exports.
    pub exports: HashMap<Text, Scope>,
    /// The position of each indirect export in the source's list.
    pub indirect_exports: HashMap<Text, usize>,
    pub scope: Option<Scope>,
    pub coroutine: Value,
    /// A box that holds the namespace object.
    pub namespace: Option<Scope>,
    pub meta: Option<Object>,
    pub error: Option<Value>,
    pub ancestor_index: usize,
    pub cycle_root: Option<Gc<Module>>,
    /// Set while the module waits for a top-level `await`, its own or a dependency's.
    pub async_order: Option<u64>,
    pub pending_dependencies: usize,
    pub async_parents: Vec<Gc<Module>>,
    /// The promise of an evaluation that started here.
    pub promise: Option<Object>,
}

impl Trace for Module {
    fn trace(&self, tracer: &mut Tracer) {
        self.exports.values().chain(&self.scope).chain(&self.namespace).for_each(|scope| scope.trace(tracer));
        self.requested.iter().chain(&self.async_parents).chain(&self.cycle_root).for_each(|other| other.trace(tracer));
        self.meta.iter().chain(&self.promise).for_each(|object| object.trace(tracer));
        self.error.iter().chain([&self.coroutine]).for_each(|value| value.trace(tracer));
    }
}

impl Module {
    pub fn new(vm: &Vm, name: String, body: Body) -> Gc<Module> {
        let module = Module {
            name,
            body,
            status: Status::New,
            requested: Vec::new(),
            exports: HashMap::new(),
            indirect_exports: HashMap::new(),
            scope: None,
            coroutine: Value::UNDEFINED,
            namespace: None,
            meta: None,
            error: None,
            ancestor_index: 0,
            cycle_root: None,
            async_order: None,
            pending_dependencies: 0,
            async_parents: Vec::new(),
            promise: None,
        };
        Gc::new(&vm.heap, module)
    }

    pub fn info(&self) -> Option<Rc<ModuleInfo>> {
        match &self.body {
            Body::Source(info) => Some(info.clone()),
            _ => None,
        }
    }

    pub fn has_await(&self) -> bool {
        matches!(&self.body, Body::Source(info) if info.has_await)
    }

    /// The box of an export, which is made empty if there is none.
    pub fn export_box(vm: &Vm, module: Gc<Module>, name: &Text) -> Scope {
        module.exports.get(name).copied().unwrap_or_else(|| {
            let variable = new_box(vm, Value::EMPTY);
            module.edit().exports.insert(name.clone(), variable);
            variable
        })
    }
}

pub(super) fn new_box(vm: &Vm, value: Value) -> Scope {
    let variable = Scope::new(vm, Value::UNDEFINED, 1, 0);
    variable.set(0, value);
    variable
}
