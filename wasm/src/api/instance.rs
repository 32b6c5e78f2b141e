//! Instances, and their exports.

use super::Handle;
use crate::module::FuncIndex;
use crate::runtime::Context;
use crate::{Error, Export, Extern, ExternType, Func, Global, Import, Memory, Module, Result, Store, Table, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance(Handle<Context>);

impl Instance {
    /// Instantiates a module and runs its start function. `imports` follows the order of [`Module::imports`].
    pub fn new(store: &Store, module: &Module, imports: &[Extern]) -> Result<Instance> {
        let instance = Self::unstarted(store, module, imports)?;
        instance.start(store).map(|()| instance)
    }

    /// Finds each import of a module with `resolve`.
    pub fn resolve_imports(module: &Module, mut resolve: impl FnMut(&Import) -> Option<Extern>) -> Result<Vec<Extern>> {
        let unknown =
            |Import { module, name, ty }: &Import| Error::Link(format!("unknown import {module:?} {name:?}, a {ty}"));
        module.imports().iter().map(|import| resolve(import).ok_or_else(|| unknown(import))).collect()
    }

    /// The first half of [`Instance::new`].
    pub fn unstarted(store: &Store, module: &Module, imports: &[Extern]) -> Result<Instance> {
        Ok(Instance(Handle::new(store, store.instantiate(module, imports)?)))
    }

    /// Runs the start function, if there is one.
    pub fn start(self, store: &Store) -> Result<()> {
        let vm = self.0.get(store);
        vm.info().start.map_or(Ok(()), |start| store.call(vm.function(start), &[]).map(drop))
    }

    /// In the order of [`Module::exports`].
    pub fn exports(self, store: &Store) -> Vec<Extern> {
        self.0.get(store).info().exports.iter().map(|export| self.resolve(store, export)).collect()
    }

    pub fn export(self, store: &Store, name: &str) -> Option<Extern> {
        self.0.get(store).info().exports.iter().find(|export| export.name == name).map(|it| self.resolve(store, it))
    }

    /// An exported function, or an error that lists the ones there are.
    pub fn function(self, store: &Store, name: &str) -> Result<Func> {
        const MOST_LISTED: usize = 20;
        if let Some(Extern::Func(function)) = self.export(store, name) {
            return Ok(function);
        }
        let vm = self.0.get(store);
        let functions = vm.info().exports.iter().filter(|export| matches!(export.ty, ExternType::Func(_)));
        let names: Vec<_> = functions.take(MOST_LISTED).map(|export| format!("{:?}", export.name)).collect();
        let known = if names.is_empty() { "it exports none".to_owned() } else { format!("try {}", names.join(", ")) };
        Err(Error::Usage(format!("the module exports no function {name:?}; {known}")))
    }

    fn resolve(self, store: &Store, &Export { ty, index, .. }: &Export) -> Extern {
        let vm = self.0.get(store);
        match ty {
            ExternType::Func(_) => Extern::Func(Func(Handle::new(store, vm.function(FuncIndex(index))))),
            ExternType::Table(_) => Extern::Table(Table(Handle::new(store, vm.table(index.into())))),
            ExternType::Memory(_) => Extern::Memory(Memory(Handle::new(store, vm.memory(index.into())))),
            ExternType::Tag(_) => Extern::Tag(Tag(Handle::new(store, vm.tag(index)))),
            ExternType::Global(ty) if vm.info().global_value(index).is_some() => {
                Extern::Global(Global { cell: Handle::new(store, vm.own_global(index)), ty, owner: vm.to_bits() })
            }
            ExternType::Global(_) => {
                let mut imported = vm.imports.iter().filter(|import| matches!(import, Extern::Global(_)));
                *imported.nth(index as usize).expect("a global with no value is imported")
            }
        }
    }
}
