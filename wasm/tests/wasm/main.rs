//! The crate's tests. Programs run in every tier, and in every mixture of tiers that low thresholds bring about.

mod embedding;
mod generated;
mod scripts;
mod tiering;
mod wasi;

use std::rc::Rc;

use tierup_backend::{Backend, Settings};
use tierup_wasm::{Instance, Module, Result, Store, Value};

const INTERPRETER: &str = "tier=interpreter";
const BASELINE: &str = "tier=baseline eager=true";
const OPTIMIZING: &str = "tier=optimizing eager=true";
const MIXED: &str = "deterministic=true wasm.baseline-threshold=1 wasm.optimize-threshold=400 wasm.loop-threshold=1";
const MODES: [&str; 4] = [INTERPRETER, BASELINE, OPTIMIZING, MIXED];

fn backend(assignments: &str) -> Backend {
    let mut settings = Settings { backend_verify: true, ..Settings::default() };
    assignments.split_whitespace().for_each(|assignment| settings.apply(assignment).unwrap());
    Backend::new(settings)
}

fn module(text: &str) -> Module {
    Module::new("test.wat", text.into()).unwrap_or_else(|error| panic!("{error}"))
}

/// An instance of a module that has no imports.
struct Program {
    store: Rc<Store>,
    instance: Instance,
}

impl Program {
    fn new(mode: &str, text: &str) -> Program {
        let store = Store::new(&backend(mode)).unwrap();
        Program { instance: Instance::new(&store, &module(text), &[]).unwrap(), store }
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Vec<Value>> {
        let results = self.instance.function(&self.store, name)?.call(&self.store, arguments);
        assert_eq!(self.store.backend().events().stats().failed_compiles.len(), 0);
        results
    }
}
