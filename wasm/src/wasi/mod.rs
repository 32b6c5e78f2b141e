//! WASI preview 1. A program sees only the arguments, variables and folders that it is given.

mod abi;
mod descriptors;
mod files;
mod paths;
mod process;
mod table;

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use self::abi::Guest;
use self::descriptors::{Descriptor, Descriptors};
use self::process::Clocks;
use crate::{Error, Extern, Func, FuncType, Import, Instance, Memory, Module, Result, Store, ValType, Value};

const MODULE_NAME: &str = "wasi_snapshot_preview1";

/// What a program has written to a captured stream.
#[derive(Clone, Default)]
pub struct Output(Rc<RefCell<Vec<u8>>>);

impl Output {
    pub fn take(&self) -> Vec<u8> {
        self.0.take()
    }
}

/// The world of one WASI program. It starts with this process's three standard streams.
pub struct Wasi {
    arguments: Vec<Vec<u8>>,
    variables: Vec<Vec<u8>>,
    descriptors: Descriptors,
    clocks: Clocks,
}

impl Wasi {
    /// The first argument is, by custom, the program's name.
    pub fn new(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Wasi {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().as_bytes().to_vec()).collect();
        Wasi { arguments, variables: Vec::new(), descriptors: Descriptors::standard(), clocks: Clocks::default() }
    }

    pub fn set_variable(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        let prefix = [name.as_ref().as_bytes(), b"="].concat();
        self.variables.retain(|variable| !variable.starts_with(&prefix));
        self.variables.push([&prefix, value.as_ref().as_bytes()].concat());
    }

    /// Lets the program see a folder, under `name`. Neither `..` nor a symbolic link leads out of it.
    pub fn open_directory(&mut self, folder: &Path, name: &str) -> std::io::Result<()> {
        let folder = cap_primitives::fs::open_ambient_dir(folder, cap_primitives::ambient_authority())?;
        self.descriptors.add(Descriptor::preopened(folder, name));
        Ok(())
    }

    pub fn capture_stdout(&mut self) -> Output {
        self.descriptors.capture(1)
    }

    pub fn capture_stderr(&mut self) -> Output {
        self.descriptors.capture(2)
    }

    /// Sends standard output and standard error nowhere.
    pub fn discard_output(&mut self) -> std::io::Result<()> {
        [1, 2].into_iter().try_for_each(|number| self.descriptors.discard(number))
    }

    /// Instantiates a module, which need not use WASI at all, and runs its `_initialize` if it has one.
    ///
    /// `other` gets the first say on each import. Sightglass's `bench.start` and `bench.end` do nothing unless it
    /// supplies them.
    pub fn instantiate(
        self,
        store: &Store,
        module: &Module,
        mut other: impl FnMut(&Import) -> Option<Extern>,
    ) -> Result<Instance> {
        let shared = Rc::new(Shared { wasi: RefCell::new(self), memory: Cell::new(None) });
        let imports = Instance::resolve_imports(module, |import| {
            other(import).or_else(|| match (import.module.as_str(), import.name.as_str()) {
                (MODULE_NAME, name) => Some(Extern::Func(shared.clone().function(store, table::find(name)?))),
                ("bench", "start" | "end") => {
                    Some(Extern::Func(Func::new(store, FuncType::new(&[], &[]), |_, _, _| Ok(()))))
                }
                _ => None,
            })
        })?;
        let instance = Instance::unstarted(store, module, &imports)?;
        if let Some(Extern::Memory(memory)) = instance.export(store, "memory") {
            shared.memory.set(Some(memory));
        }
        instance.start(store)?;
        if let Some(Extern::Func(initialize)) = instance.export(store, "_initialize") {
            initialize.call(store, &[])?;
        }
        Ok(instance)
    }
}

/// Runs a command's `_start`, and returns its exit status.
pub fn run_command(store: &Store, instance: Instance) -> Result<i32> {
    match instance.function(store, "_start")?.call(store, &[]) {
        Ok(_) => Ok(0),
        Err(Error::Exit(status)) => Ok(status),
        Err(error) => Err(error),
    }
}

struct Shared {
    wasi: RefCell<Wasi>,
    memory: Cell<Option<Memory>>,
}

impl Shared {
    fn function(self: Rc<Self>, store: &Store, call: &'static table::Call) -> Func {
        let Some(run) = call.run else {
            return Func::new(store, FuncType::new(call.params, &[]), |_, arguments, _| {
                Err(Error::Exit(word(&arguments[0]) as i32))
            });
        };
        Func::new(store, FuncType::new(call.params, &[ValType::I32]), move |store, arguments, results| {
            let no_memory = || Error::Host("a module that uses WASI must export its memory as \"memory\"".into());
            // SAFETY: no WebAssembly code runs during a call, so nothing else touches the memory.
            let memory = unsafe { self.memory.get().ok_or_else(no_memory)?.bytes(store).as_mut() };
            let words = std::array::from_fn(|index| arguments.get(index).map_or(0, word));
            let outcome = run(&mut self.wasi.borrow_mut(), &mut Guest { memory, store }, words);
            results[0] = Value::I32(outcome.err().map_or(0, |errno| errno.0.into()));
            Ok(store.check_termination()?)
        })
    }
}

fn word(value: &Value) -> u64 {
    match *value {
        Value::I32(value) => (value as u32).into(),
        Value::I64(value) => value as u64,
        _ => unreachable!("WASI takes only integers"),
    }
}
