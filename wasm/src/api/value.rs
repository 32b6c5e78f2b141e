//! Values as the embedder sees them, and their conversion to and from slots.

use std::fmt;
use std::rc::Rc;

use super::Handle;
use crate::runtime::Owned;
use crate::runtime::objects::Cell;
use crate::types::{Category, Composite, DefinedType};
use crate::{Error, Func, FuncType, HeapType, RefType, Result, Store, Tag, ValType};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    I32(i32),
    I64(i64),
    F32(f32),
    F64(f64),
    V128(u128),
    Ref(Ref),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ref {
    Null,
    Func(Func),
    /// Only the low 31 bits count.
    I31(i32),
    Object(Object),
}

/// A struct, an array, an exception or a wrapped host value, which this keeps alive.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    cell: Rc<u64>,
    store: u64,
}

impl Value {
    /// Zero or null.
    pub fn default_for(ty: ValType) -> Value {
        match ty {
            ValType::I32 => Value::I32(0),
            ValType::I64 => Value::I64(0),
            ValType::F32 => Value::F32(0.0),
            ValType::F64 => Value::F64(0.0),
            ValType::V128 => Value::V128(0),
            ValType::Ref(_) => Value::Ref(Ref::Null),
        }
    }

    /// Reads a number as the text format writes it, or `null` for a reference.
    pub fn parse(ty: ValType, text: &str) -> Result<Value> {
        use wast::parser::{ParseBuffer, parse};
        use wast::token::{F32, F64};
        let value = ParseBuffer::new(text).ok().and_then(|buffer| match ty {
            ValType::I32 => parse(&buffer).map(Value::I32).ok(),
            ValType::I64 => parse(&buffer).map(Value::I64).ok(),
            ValType::F32 => parse(&buffer).map(|F32 { bits }| Value::F32(f32::from_bits(bits))).ok(),
            ValType::F64 => parse(&buffer).map(|F64 { bits }| Value::F64(f64::from_bits(bits))).ok(),
            ValType::V128 => u128::from_str_radix(text.strip_prefix("0x")?, 16).map(Value::V128).ok(),
            ValType::Ref(ty) => (ty.nullable && text == "null").then_some(Value::Ref(Ref::Null)),
        });
        value.ok_or_else(|| Error::Usage(format!("{text:?} is not a value of type {ty}")))
    }

    /// # Safety
    /// The slots hold a value of this type, from this store.
    #[inline]
    pub(crate) unsafe fn from_slots(store: &Store, ty: ValType, [low, high]: [u64; 2]) -> Value {
        match ty {
            ValType::I32 => Value::I32(low as i32),
            ValType::I64 => Value::I64(low as i64),
            ValType::F32 => Value::F32(f32::from_bits(low as u32)),
            ValType::F64 => Value::F64(f64::from_bits(low)),
            ValType::V128 => Value::V128(u128::from(low) | u128::from(high) << 64),
            // SAFETY: the caller's promise.
            ValType::Ref(ty) => Value::Ref(unsafe { Ref::from_bits(store, ty, low) }),
        }
    }

    #[inline]
    pub(crate) fn to_slots(&self, store: &Store, ty: ValType) -> Result<[u64; 2]> {
        Ok(match (self, ty) {
            (&Value::I32(value), ValType::I32) => [(value as u32).into(), 0],
            (&Value::I64(value), ValType::I64) => [value as u64, 0],
            (&Value::F32(value), ValType::F32) => [value.to_bits().into(), 0],
            (&Value::F64(value), ValType::F64) => [value.to_bits(), 0],
            (&Value::V128(value), ValType::V128) => [value as u64, (value >> 64) as u64],
            (Value::Ref(reference), ValType::Ref(ty)) => [reference.to_bits(store, ty)?, 0],
            _ => return Err(Error::Usage(format!("{self:?} is not a value of type {ty}"))),
        })
    }

    pub(crate) fn check_count(types: &[ValType], values: &[Value]) -> Result<()> {
        if types.len() == values.len() {
            return Ok(());
        }
        Err(Error::Usage(format!("expected {} values, found {}", types.len(), values.len())))
    }
}

impl Ref {
    pub fn has_type(&self, store: &Store, RefType { nullable, heap }: RefType) -> bool {
        let own = match self {
            Ref::Null => return nullable,
            Ref::Func(function) => HeapType::Defined(function.0.get(store).type_id),
            Ref::I31(_) => HeapType::I31,
            Ref::Object(object) => HeapType::Defined(object.cell(store).ty().id),
        };
        own.is_subtype_of(if heap == HeapType::Extern { HeapType::Any } else { heap })
    }

    /// # Safety
    /// The bits are a reference of this type, from this store.
    pub(crate) unsafe fn from_bits(store: &Store, ty: RefType, bits: u64) -> Ref {
        // SAFETY: the caller's promise.
        unsafe {
            match bits {
                0 => Ref::Null,
                _ if bits & 1 == 1 => Ref::I31(bits as i32 >> 1),
                _ if ty.heap.top() == HeapType::Func => Ref::Func(Func(Handle::new(store, Owned::from_bits(bits)))),
                _ => Ref::Object(Object::from_bits(store, bits)),
            }
        }
    }

    pub(crate) fn to_bits(&self, store: &Store, ty: RefType) -> Result<u64> {
        if !self.has_type(store, ty) {
            return Err(Error::Usage(format!("{self} is not a value of type {}", ValType::Ref(ty))));
        }
        Ok(match self {
            Ref::Null => 0,
            Ref::Func(function) => function.0.get(store).to_bits(),
            Ref::I31(value) => ((*value as u32) << 1 | 1).into(),
            Ref::Object(object) => object.bits(),
        })
    }
}

impl Object {
    /// Wraps a number of the embedder's choosing, to pass as an `externref` or `anyref`.
    pub fn from_id(store: &Store, id: u32) -> Result<Object> {
        // SAFETY: the heap lies above the first 4 GiB.
        unsafe { Self::from_host_word(store, id.into()) }
    }

    /// Wraps one of the embedder's values. If it is a cell of the store's heap, the wrapper keeps it alive.
    ///
    /// # Safety
    /// The word is the address of a live cell, or no address in the store's heap.
    pub unsafe fn from_host_word(store: &Store, word: u64) -> Result<Object> {
        static HOST: std::sync::LazyLock<&DefinedType> =
            std::sync::LazyLock::new(|| DefinedType::standalone(Composite::Host));
        let cell = store.new_struct(*HOST)?;
        // SAFETY: the caller's promise; and the cell is live.
        unsafe {
            cell.set(0, [word, 0]);
            Ok(Self::from_bits(store, cell.to_bits()))
        }
    }

    /// What this wraps, if it is a wrapper.
    pub fn host_word(&self, store: &Store) -> Option<u64> {
        let cell = self.cell(store);
        (cell.ty().category == Category::Host).then(|| cell.get(0)[0])
    }

    pub fn new_exception(store: &Store, tag: Tag, payload: &[Value]) -> Result<Object> {
        let types = tag.ty(store).params();
        Value::check_count(types, payload)?;
        let cell = store.new_struct(DefinedType::exception(types))?;
        // SAFETY: the first field is the tag, the others are checked against their types, and the cell is live.
        unsafe {
            cell.set(0, [tag.0.get(store).to_bits(), 0]);
            for (index, (value, &ty)) in payload.iter().zip(types).enumerate() {
                cell.set(index + 1, value.to_slots(store, ty)?);
            }
            Ok(Self::from_bits(store, cell.to_bits()))
        }
    }

    /// The tag and payload, if this is an exception.
    pub fn exception(&self, store: &Store) -> Option<(Tag, Vec<Value>)> {
        let cell = Some(self.cell(store)).filter(|cell| cell.ty().category == Category::Exception)?;
        // SAFETY: an exception holds its tag, then values of the tag's types.
        unsafe {
            let tag = Owned::<FuncType>::from_bits(cell.get(0)[0]);
            let values = tag.params().iter().zip(1..).map(|(&ty, index)| Value::from_slots(store, ty, cell.get(index)));
            Some((Tag(Handle::new(store, tag)), values.collect()))
        }
    }

    /// The object's cell in the store's heap.
    pub fn heap_cell(&self, store: &Store) -> tierup_heap::CellPtr {
        self.cell(store).pointer()
    }

    /// # Safety
    /// The bits are the address of a live object of this store, such as [`Object::heap_cell`] gives.
    pub unsafe fn from_bits(store: &Store, bits: u64) -> Object {
        Object { cell: store.hold(bits), store: store.id.get() }
    }

    pub(crate) fn bits(&self) -> u64 {
        *self.cell
    }

    pub(crate) fn cell(&self, store: &Store) -> Cell {
        assert_eq!(self.store, store.id.get(), "a WebAssembly object was used with the wrong store");
        // SAFETY: the store is alive, and this handle is one of its roots.
        unsafe { Cell::from_bits(self.bits()) }
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ref::Null => f.write_str("null"),
            Ref::Func(_) => f.write_str("<function>"),
            Ref::I31(value) => write!(f, "<i31 {value}>"),
            Ref::Object(_) => f.write_str("<object>"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::I32(value) => value.fmt(f),
            Value::I64(value) => value.fmt(f),
            Value::F32(value) => value.fmt(f),
            Value::F64(value) => value.fmt(f),
            Value::V128(value) => write!(f, "{value:#034x}"),
            Value::Ref(reference) => reference.fmt(f),
        }
    }
}
