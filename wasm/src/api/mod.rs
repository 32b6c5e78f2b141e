//! The embedder's handles on what a store owns. They are small and `Copy`, and each use takes the store.

mod direct;
mod externs;
mod instance;
mod value;

pub use direct::DirectCall;
pub use externs::{Extern, Func, Global, Memory, Table, Tag};
pub use instance::Instance;
pub use value::{Object, Ref, Value};

use crate::Store;
use crate::runtime::Owned;

pub(crate) struct Handle<T> {
    target: Owned<T>,
    store: u64,
}

impl<T> Handle<T> {
    pub fn new(store: &Store, target: Owned<T>) -> Self {
        Self { target, store: store.id.get() }
    }

    /// Panics on another store, since the handle's own may be gone.
    pub fn get(self, store: &Store) -> Owned<T> {
        assert_eq!(self.store, store.id.get(), "a WebAssembly handle was used with the wrong store");
        self.target
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target && self.store == other.store
    }
}

impl<T> Eq for Handle<T> {}

impl<T> std::hash::Hash for Handle<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.target.to_bits().hash(state);
    }
}

impl<T> std::fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.target.to_bits())
    }
}
