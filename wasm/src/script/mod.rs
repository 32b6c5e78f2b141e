//! Runs the specification's `.wast` scripts. A directive that cannot be run counts as failed.

#![forbid(unsafe_code)]

mod spectest;
mod values;

use std::collections::HashMap;
use std::rc::Rc;

use tierup_backend::Backend;
use wasmparser::WasmFeatures;
use wast::parser::ParseBuffer;
use wast::token::Id;
use wast::{QuoteWat, Wast, WastDirective, WastExecute, WastInvoke};

use crate::module::text::{lexer, unfold_legacy_try};
use crate::{Error, Extern, Instance, Module, Result, Store, Value};

#[derive(Debug, Default)]
pub struct Report {
    /// Directives, of any kind.
    pub passed: usize,
    pub failures: Vec<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    /// From 1.
    pub line: usize,
    pub message: String,
}

/// Runs one script in a store of its own. It is an error only if the text is not a script.
///
/// The threads proposal's scripts predate WebAssembly 2.0, and assert that several tables or memories are invalid. A
/// script in a folder named `threads` therefore has such assertions checked against the features of that time.
pub fn run(backend: &Backend, path: &std::path::Path, text: &str) -> Result<Report> {
    let text = &*unfold_legacy_try(text);
    let located = |mut error: wast::Error| {
        error.set_path(path);
        error.set_text(text);
        Error::Text(error.to_string())
    };
    let buffer = ParseBuffer::new_with_lexer(lexer(text)).map_err(located)?;
    let script: Wast = wast::parser::parse(&buffer).map_err(located)?;
    let store = Store::new(backend)?;
    let mut runner = Runner {
        name: path.display().to_string(),
        is_threads_proposal: path.parent().is_some_and(|folder| folder.ends_with("threads")),
        spectest: spectest::exports(&store)?,
        store,
        registered: HashMap::new(),
        instances: HashMap::new(),
        definitions: HashMap::new(),
    };
    let mut report = Report::default();
    for directive in script.directives {
        let span = directive.span();
        match runner.directive(directive) {
            Ok(()) => report.passed += 1,
            Err(error) => {
                report.failures.push(Failure { line: span.linecol_in(text).0 + 1, message: error.to_string() })
            }
        }
    }
    Ok(report)
}

/// The latest instance or definition is also kept under `None`.
type Name<'a> = Option<&'a str>;

struct Runner<'a> {
    name: String,
    is_threads_proposal: bool,
    store: Rc<Store>,
    spectest: HashMap<&'static str, Extern>,
    registered: HashMap<&'a str, Instance>,
    instances: HashMap<Name<'a>, Instance>,
    definitions: HashMap<Name<'a>, Module>,
}

fn name(id: Option<Id<'_>>) -> Name<'_> {
    id.map(|id| id.name())
}

fn failure<T>(message: String) -> Result<T> {
    Err(Error::Usage(message))
}

/// Passes if the outcome is an error that `is_expected` accepts.
fn expect_error<T>(outcome: Result<T>, expected: &str, is_expected: impl FnOnce(&Error) -> bool) -> Result<()> {
    match outcome {
        Ok(_) => failure(format!("expected {expected:?}, but nothing went wrong")),
        Err(error) if is_expected(&error) => Ok(()),
        Err(error) => failure(format!("expected {expected:?}, found: {error}")),
    }
}

fn expect_trap<T>(outcome: Result<T>, expected: &str) -> Result<()> {
    expect_error(outcome, expected, |error| {
        let Error::Trap(trap) = error else { return false };
        let found = trap.kind.to_string();
        found.starts_with(expected) || expected.starts_with(&found)
    })
}

fn encode(mut module: QuoteWat) -> Result<Vec<u8>> {
    module.encode().map_err(|error| Error::Text(error.message()))
}

impl<'a> Runner<'a> {
    fn directive(&mut self, directive: WastDirective<'a>) -> Result<()> {
        match directive {
            WastDirective::Module(module) => {
                self.instances.remove(&None);
                let id = name(module.name());
                let module = self.define(module)?;
                self.instantiate_as(id, &module)
            }
            WastDirective::ModuleDefinition(module) => self.define(module).map(drop),
            WastDirective::ModuleInstance { instance, module, .. } => match self.definitions.get(&name(module)) {
                Some(module) => self.instantiate_as(name(instance), &module.clone()),
                None => failure("there is no such module definition".to_owned()),
            },
            WastDirective::Register { name, module, .. } => {
                self.registered.insert(name, self.instance(module)?);
                Ok(())
            }
            WastDirective::Invoke(call) => self.invoke(&call).map(drop),
            WastDirective::AssertReturn { exec, results, .. } => {
                let found = self.execute(exec)?;
                if values::all_match(&self.store, &found, &results) {
                    return Ok(());
                }
                failure(format!("expected {results:?}, found {found:?}"))
            }
            WastDirective::AssertTrap { exec, message, .. } => expect_trap(self.execute(exec), message),
            WastDirective::AssertExhaustion { call, message, .. } => expect_trap(self.invoke(&call), message),
            WastDirective::AssertException { exec, .. } => {
                expect_error(self.execute(exec), "an exception", |error| matches!(error, Error::Exception(_)))
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                let outcome = self.execute(WastExecute::Wat(module));
                expect_error(
                    outcome,
                    message,
                    |error| matches!(error, Error::Link(found) if found.starts_with(message)),
                )
            }
            WastDirective::AssertMalformed { module, message, .. }
            | WastDirective::AssertInvalid { module, message, .. } => {
                let outcome = encode(module).and_then(|bytes| self.validate(bytes, message));
                expect_error(outcome, message, |error| matches!(error, Error::Invalid { .. } | Error::Text(_)))
            }
            _ => failure("this kind of directive is not supported".to_owned()),
        }
    }

    fn validate(&self, bytes: Vec<u8>, message: &str) -> Result<Module> {
        if self.is_threads_proposal && message.starts_with("multiple ") {
            return Module::with_features(&self.name, bytes, WasmFeatures::WASM1 | WasmFeatures::THREADS);
        }
        Module::from_binary(&self.name, bytes)
    }

    fn define(&mut self, module: QuoteWat<'a>) -> Result<Module> {
        let id = name(module.name());
        let module = Module::from_binary(&self.name, encode(module)?)?;
        self.definitions.extend([(None, module.clone()), (id, module.clone())]);
        Ok(module)
    }

    fn instantiate(&self, module: &Module) -> Result<Instance> {
        let imports = Instance::resolve_imports(module, |import| match self.registered.get(import.module.as_str()) {
            Some(instance) => instance.export(&self.store, &import.name),
            None => self.spectest.get(import.name.as_str()).copied().filter(|_| import.module == "spectest"),
        })?;
        Instance::new(&self.store, module, &imports)
    }

    fn instantiate_as(&mut self, id: Name<'a>, module: &Module) -> Result<()> {
        let instance = self.instantiate(module)?;
        self.instances.extend([(None, instance), (id, instance)]);
        Ok(())
    }

    fn instance(&self, id: Option<Id<'a>>) -> Result<Instance> {
        self.instances.get(&name(id)).map_or_else(|| failure("there is no such module".to_owned()), |&found| Ok(found))
    }

    fn invoke(&self, call: &WastInvoke<'a>) -> Result<Vec<Value>> {
        let arguments: Result<Vec<_>> =
            call.args.iter().map(|argument| values::argument(&self.store, argument)).collect();
        self.instance(call.module)?.function(&self.store, call.name)?.call(&self.store, &arguments?)
    }

    fn execute(&self, action: WastExecute<'a>) -> Result<Vec<Value>> {
        match action {
            WastExecute::Invoke(call) => self.invoke(&call),
            WastExecute::Wat(module) => {
                self.instantiate(&Module::from_binary(&self.name, encode(QuoteWat::Wat(module))?)?).map(|_| Vec::new())
            }
            WastExecute::Get { module, global, .. } => match self.instance(module)?.export(&self.store, global) {
                Some(Extern::Global(global)) => Ok(vec![global.get(&self.store)]),
                _ => failure(format!("the module exports no global {global:?}")),
            },
        }
    }
}
