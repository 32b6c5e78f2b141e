//! The `spectest` module that scripts import. Its `print` functions print nothing, so that reports stay readable.

use std::collections::HashMap;

use crate::ValType::{F32, F64, I32, I64};
use crate::{Extern, Func, FuncType, Global, GlobalType, Limits, Memory, MemoryType, Ref, RefType, Result, Store};
use crate::{Table, TableType, Value};

pub(super) fn exports(store: &Store) -> Result<HashMap<&'static str, Extern>> {
    let print = |params| Extern::Func(Func::new(store, FuncType::new(params, &[]), |_, _, _| Ok(())));
    let global =
        |content, value| Global::new(store, GlobalType { content, mutable: false }, &value).map(Extern::Global);
    let table = |is_64| {
        let limits = Limits { minimum: 10, maximum: Some(20), is_64 };
        Table::new(store, TableType { limits, element: RefType::FUNCREF }, &Ref::Null).map(Extern::Table)
    };
    let limits = Limits { minimum: 1, maximum: Some(2), is_64: false };
    let memory = |shared| Memory::new(store, MemoryType { limits, shared }).map(Extern::Memory);
    Ok(HashMap::from([
        ("print", print(&[])),
        ("print_i32", print(&[I32])),
        ("print_i64", print(&[I64])),
        ("print_f32", print(&[F32])),
        ("print_f64", print(&[F64])),
        ("print_i32_f32", print(&[I32, F32])),
        ("print_f64_f64", print(&[F64, F64])),
        ("global_i32", global(I32, Value::I32(666))?),
        ("global_i64", global(I64, Value::I64(666))?),
        ("global_f32", global(F32, Value::F32(666.6))?),
        ("global_f64", global(F64, Value::F64(666.6))?),
        ("table", table(false)?),
        ("table64", table(true)?),
        ("memory", memory(false)?),
        ("shared_memory", memory(true)?),
    ]))
}
