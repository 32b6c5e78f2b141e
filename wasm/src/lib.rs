//! WebAssembly 3.0 in three tiers, with WASI preview 1.
//!
//! A [`Module`] is validated up front, and each function is translated when it is first called. A [`Store`] owns the
//! [`Instance`]s and runs them under its backend's settings.
//!
//! ```text
//! let store = Store::new(&Backend::default())?;
//! let module = Module::new("add.wat", std::fs::read("add.wat")?)?;
//! let instance = Instance::new(&store, &module, &[])?;
//! let sum = instance.function(&store, "add")?.call(&store, &[Value::I32(1), Value::I32(2)])?;
//! ```

mod api;
mod cache;
mod compiler;
mod error;
mod interpreter;
pub mod listing;
mod lower;
mod module;
mod runtime;
pub mod script;
mod types;
pub mod wasi;

pub use api::{DirectCall, Extern, Func, Global, Instance, Memory, Object, Ref, Table, Tag, Value};
pub use error::{Error, Frame, Result, Trap, TrapKind};
pub use module::{Export, Import, Module};
pub use runtime::Store;
pub use runtime::activation::Place;
pub use runtime::objects::CELL_KIND;
pub use types::{ExternType, FuncType, GlobalType, HeapType, Limits, MemoryType, RefType, TableType, TypeId, ValType};
