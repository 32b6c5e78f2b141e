//! The five things that can be imported and exported.

use std::cell::Cell;
use std::ptr::NonNull;

use super::Handle;
use crate::runtime::{Function, GlobalData, HostFunction, MemoryData, TableData};
use crate::{Error, ExternType, FuncType, GlobalType, Limits, MemoryType, Ref, Result, Store, TableType, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extern {
    Func(Func),
    Table(Table),
    Memory(Memory),
    Global(Global),
    Tag(Tag),
}

impl Extern {
    /// The address of what the store holds for it.
    pub(crate) fn owner(self, store: &Store) -> u64 {
        match self {
            Extern::Func(function) => function.0.get(store).owner(),
            Extern::Table(table) => table.0.get(store).to_bits(),
            Extern::Memory(memory) => memory.0.get(store).to_bits(),
            Extern::Global(global) => global.owner,
            Extern::Tag(tag) => tag.0.get(store).to_bits(),
        }
    }

    pub fn ty(self, store: &Store) -> ExternType {
        match self {
            Extern::Func(function) => ExternType::Func(function.ty(store)),
            Extern::Table(table) => ExternType::Table(table.ty(store)),
            Extern::Memory(memory) => ExternType::Memory(memory.ty(store)),
            Extern::Global(global) => ExternType::Global(global.ty()),
            Extern::Tag(tag) => ExternType::Tag(tag.ty(store)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Func(pub(crate) Handle<Function>);

impl Func {
    /// A function of the embedder's. It gets the arguments, and results to fill in that start as zero or null. It
    /// may call back into the store. [`Error::Exception`] is thrown, and any other error ends the WebAssembly code that
    /// called it. So does a panic, which then goes on from where that code was called.
    pub fn new(
        store: &Store,
        ty: FuncType,
        callback: impl Fn(&Store, &[Value], &mut [Value]) -> Result<()> + 'static,
    ) -> Func {
        Func(Handle::new(store, HostFunction::create(store, ty, Box::new(callback))))
    }

    pub fn ty(self, store: &Store) -> FuncType {
        FuncType(self.0.get(store).ty)
    }

    /// The function's index in its module; `None` for one of the embedder's.
    pub fn index(self, store: &Store) -> Option<u32> {
        let function = self.0.get(store);
        function.context.map(|_| function.index.0)
    }

    pub fn call(self, store: &Store, arguments: &[Value]) -> Result<Vec<Value>> {
        self.call_with(store, arguments, <[Value]>::to_vec)
    }

    /// Like [`Func::call`], but lends the results to `read` and so allocates nothing.
    pub fn call_with<T>(self, store: &Store, arguments: &[Value], read: impl FnOnce(&[Value]) -> T) -> Result<T> {
        store.call(self.0.get(store), arguments).map(|results| read(&results))
    }
}

fn check_limits(Limits { minimum, maximum, .. }: Limits) -> Result<()> {
    match maximum {
        Some(maximum) if maximum < minimum => {
            Err(Error::Limit(format!("the maximum, {maximum}, is less than the initial size, {minimum}")))
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory(pub(crate) Handle<MemoryData>);

impl Memory {
    pub fn new(store: &Store, ty: MemoryType) -> Result<Memory> {
        check_limits(ty.limits)?;
        Ok(Memory(Handle::new(store, store.own(MemoryData::new(store, ty)?))))
    }

    /// Its minimum is the present size.
    pub fn ty(self, store: &Store) -> MemoryType {
        self.0.get(store).ty()
    }

    /// Returns the old size in pages.
    pub fn grow(self, store: &Store, pages: u64) -> Result<u64> {
        store
            .grow_memory(&self.0.get(store), pages)
            .ok_or_else(|| Error::Limit(format!("the memory cannot grow by {pages} pages")))
    }

    /// The bytes as they are now. They never move, and are valid for as long as the memory is.
    pub fn bytes(self, store: &Store) -> NonNull<[u8]> {
        let memory = self.0.get(store);
        NonNull::slice_from_raw_parts(memory.base, memory.length.get() as usize)
    }

    /// Has `listener` called after each growth, whoever asked for it. It replaces any earlier one. If it panics under
    /// compiled code, the process aborts.
    pub fn on_growth(self, store: &Store, listener: impl Fn() + 'static) {
        self.0.get(store).listener.set(Some(Box::new(listener)));
    }

    pub fn read(self, store: &Store, start: u64, buffer: &mut [u8]) -> Result<()> {
        let from = self.0.get(store).range(start, buffer.len() as u64)?;
        // SAFETY: the range was checked.
        unsafe { from.copy_to(buffer.as_mut_ptr(), buffer.len()) };
        Ok(())
    }

    pub fn write(self, store: &Store, start: u64, bytes: &[u8]) -> Result<()> {
        Ok(self.0.get(store).write(start, bytes)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table(pub(crate) Handle<TableData>);

impl Table {
    pub fn new(store: &Store, ty: TableType, value: &Ref) -> Result<Table> {
        check_limits(ty.limits)?;
        Ok(Table(Handle::new(store, store.own(TableData::new(store, ty, value.to_bits(store, ty.element)?)?))))
    }

    /// Its minimum is the present size.
    pub fn ty(self, store: &Store) -> TableType {
        self.0.get(store).ty()
    }

    pub fn get(self, store: &Store, index: u64) -> Result<Ref> {
        let bits = self.0.get(store).with(index, 1, |cells| cells[0].get())?;
        // SAFETY: a table holds only references of its type.
        Ok(unsafe { Ref::from_bits(store, self.ty(store).element, bits) })
    }

    pub fn set(self, store: &Store, index: u64, value: &Ref) -> Result<()> {
        Ok(self.0.get(store).write(index, &[value.to_bits(store, self.ty(store).element)?])?)
    }

    /// Returns the old size.
    pub fn grow(self, store: &Store, count: u64, value: &Ref) -> Result<u64> {
        let old = store.grow_table(&self.0.get(store), count, value.to_bits(store, self.ty(store).element)?);
        old.ok_or_else(|| Error::Limit(format!("the table cannot grow by {count} elements")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    pub(crate) cell: Handle<Cell<[u64; 2]>>,
    pub(crate) ty: GlobalType,
    pub(crate) owner: u64,
}

impl Global {
    pub fn new(store: &Store, ty: GlobalType, value: &Value) -> Result<Global> {
        let data = store.own(GlobalData { value: Cell::new(value.to_slots(store, ty.content)?), ty: ty.content });
        Ok(Global { cell: Handle::new(store, data.cell()), ty, owner: data.to_bits() })
    }

    pub fn ty(self) -> GlobalType {
        self.ty
    }

    pub fn get(self, store: &Store) -> Value {
        // SAFETY: a global holds only values of its type.
        unsafe { Value::from_slots(store, self.ty.content, self.cell.get(store).get()) }
    }

    pub fn set(self, store: &Store, value: &Value) -> Result<()> {
        if !self.ty.mutable {
            return Err(Error::Usage("the global is immutable".to_owned()));
        }
        self.cell.get(store).set(value.to_slots(store, self.ty.content)?);
        Ok(())
    }
}

/// A kind of exception. Each is distinct from every other, whatever its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(pub(crate) Handle<FuncType>);

impl Tag {
    pub fn new(store: &Store, payload: &[crate::ValType]) -> Tag {
        Tag(Handle::new(store, store.own(FuncType::new(payload, &[]))))
    }

    pub fn ty(self, store: &Store) -> FuncType {
        *self.0.get(store)
    }
}
