//! Tables of references.

use std::cell::{Cell, RefCell};

use super::bounded;
use crate::{Error, Limits, Result, TableType, TrapKind};

const MAX_ELEMENTS: u64 = 10_000_000;

#[repr(C)]
pub(crate) struct TableData {
    /// This and the length repeat what `storage` knows, for code to read.
    pub base: Cell<*const Cell<u64>>,
    pub length: Cell<u64>,
    declared: TableType,
    storage: RefCell<Vec<Cell<u64>>>,
}

impl super::Store {
    pub(crate) fn grow_table(&self, table: &TableData, count: u64, value: u64) -> Option<u64> {
        self.require_room(count.saturating_mul(8)).ok()?;
        table.grow(count, value).inspect(|_| self.add_weight(8 * count as usize))
    }
}

impl TableData {
    pub fn new(store: &super::Store, declared: TableType, value: u64) -> Result<Self> {
        store.require_room(8 * declared.limits.minimum.min(MAX_ELEMENTS))?;
        let table = Self { base: Cell::default(), length: Cell::new(0), declared, storage: RefCell::default() };
        let size = declared.limits.minimum;
        match table.grow(size, value) {
            Some(_) => Ok(table),
            None => Err(Error::Limit(format!("cannot make a table of {size} elements; the most is {MAX_ELEMENTS}"))),
        }
    }

    /// The type with the present size.
    pub fn ty(&self) -> TableType {
        TableType { limits: Limits { minimum: self.length.get(), ..self.declared.limits }, ..self.declared }
    }

    /// Returns the old size.
    fn grow(&self, count: u64, value: u64) -> Option<u64> {
        let most = self.declared.limits.maximum.map_or(MAX_ELEMENTS, |maximum| maximum.min(MAX_ELEMENTS));
        let range = bounded(self.length.get(), count, most)?;
        let mut storage = self.storage.borrow_mut();
        storage.resize(range.end, Cell::new(value));
        self.base.set(storage.as_ptr());
        Some(self.length.replace(range.end as u64))
    }

    /// Gives `count` elements from `start` to `visit`.
    pub fn with<T>(&self, start: u64, count: u64, visit: impl FnOnce(&[Cell<u64>]) -> T) -> Result<T, TrapKind> {
        let range = bounded(start, count, self.length.get()).ok_or(TrapKind::TableOutOfBounds)?;
        Ok(visit(&self.storage.borrow()[range]))
    }

    pub fn write(&self, start: u64, values: &[u64]) -> Result<(), TrapKind> {
        self.with(start, values.len() as u64, |cells| cells.iter().zip(values).for_each(|(to, &from)| to.set(from)))
    }
}
