//! NaN-boxed values.
//!
//! | Bits | Meaning |
//! | --- | --- |
//! | `0000 pppp pppp pppp` | A pointer to a cell, as it is, so that no access has to unmask it |
//! | `0002…` to `FFFC…` | A double, plus 2^49 |
//! | `FFFE 0000 iiii iiii` | An int32 |
//! | below `0x20` | Empty (0), `null`, the booleans, `undefined` and the exception sentinel |
//!
//! A number that fits an int32 may be in either representation.

use std::fmt;

use tierup_bytecode::Special;
use tierup_heap::{CellPtr, Gc, Trace, Tracer};

use crate::{BigInt, Function, JsString, Kind, Object, Symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    /// Any of these bits marks a number, and all of them an int32.
    pub const NUMBER_TAG: u64 = 0xFFFE_0000_0000_0000;
    pub const DOUBLE_OFFSET: u64 = 1 << 49;
    /// A value with none of these bits is a cell, or empty.
    pub const NOT_CELL_MASK: u64 = Self::NUMBER_TAG | 2;

    /// A hole in an array, an uninitialized binding, or the end of an iteration. Programs never see it.
    pub const EMPTY: Value = Value::special(Special::Empty);
    pub const NULL: Value = Value::special(Special::Null);
    pub const FALSE: Value = Value::special(Special::False);
    pub const TRUE: Value = Value::special(Special::True);
    pub const UNDEFINED: Value = Value::special(Special::Undefined);
    /// What generated code and its helpers return when an exception is pending.
    pub const EXCEPTION: Value = Value(0x12);
    pub const NAN: Value = Value::double(f64::NAN);

    #[inline(always)]
    pub const fn special(special: Special) -> Value {
        Value(special as u64)
    }

    #[inline(always)]
    pub const fn int32(value: i32) -> Value {
        Value(Self::NUMBER_TAG | value as u32 as u64)
    }

    /// A double as it is. It must be the result of arithmetic, not arbitrary bits, which [`Value::number`] takes.
    #[inline(always)]
    pub const fn double(value: f64) -> Value {
        Value(value.to_bits().wrapping_add(Self::DOUBLE_OFFSET))
    }

    /// Any number, as an int32 where it is one.
    #[inline(always)]
    pub fn number(value: f64) -> Value {
        let int = crate::ops::truncate(value) as i32;
        if f64::from(int).to_bits() == value.to_bits() {
            Value::int32(int)
        } else if value.is_nan() {
            Value::NAN
        } else {
            Value::double(value)
        }
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// # Safety
    /// The bits are those of a value whose cell, if any, is live, or an address outside the heap that is only read
    /// back with [`Value::bits`].
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Value {
        Value(bits)
    }

    /// The value with these bits, unless it is a cell.
    pub fn immediate(bits: u64) -> Option<Value> {
        Some(Value(bits)).filter(|value| value.as_cell().is_none())
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self == Value::EMPTY
    }

    #[inline(always)]
    pub fn non_empty(self) -> Option<Value> {
        (!self.is_empty()).then_some(self)
    }

    #[inline(always)]
    pub fn is_undefined(self) -> bool {
        self == Value::UNDEFINED
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self == Value::NULL
    }

    #[inline(always)]
    pub fn is_nullish(self) -> bool {
        self.0 & !8 == Value::NULL.0
    }

    #[inline(always)]
    pub fn as_bool(self) -> Option<bool> {
        (self.0 & !1 == Value::FALSE.0).then_some(self == Value::TRUE)
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        self.0 & Self::NUMBER_TAG != 0
    }

    #[inline(always)]
    pub fn is_int32(self) -> bool {
        self.0 >= Self::NUMBER_TAG
    }

    /// The number, if it is in the int32 representation.
    #[inline(always)]
    pub fn as_int32(self) -> Option<i32> {
        self.is_int32().then_some(self.0 as i32)
    }

    /// The number, if it is in the representation of a double.
    #[inline(always)]
    pub fn as_double(self) -> Option<f64> {
        let bits = self.0.wrapping_sub(Self::DOUBLE_OFFSET);
        (bits < Self::NUMBER_TAG - Self::DOUBLE_OFFSET).then_some(f64::from_bits(bits))
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        if self.is_int32() {
            Some(f64::from(self.0 as i32))
        } else {
            self.is_number().then(|| f64::from_bits(self.0.wrapping_sub(Self::DOUBLE_OFFSET)))
        }
    }

    /// Whether this is a cell or empty.
    #[inline(always)]
    pub fn is_cell(self) -> bool {
        self.0 & Self::NOT_CELL_MASK == 0
    }

    #[inline(always)]
    pub fn as_cell(self) -> Option<CellPtr> {
        // SAFETY: a value that is neither tagged nor empty is a live cell.
        (self.is_cell() && !self.is_empty()).then(|| unsafe { CellPtr::from_address(self.0 as usize) })
    }

    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        self.as_cell().map(Kind::of)
    }

    #[inline(always)]
    fn cell_of(self, kind: Kind) -> Option<CellPtr> {
        self.as_cell().filter(|cell| cell.kind() == kind as u8)
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Object> {
        self.as_cell().filter(|cell| cell.kind() >= Kind::Object as u8).map(Object)
    }

    /// The object, if it is of the given kind.
    #[inline(always)]
    pub fn as_kind(self, kind: Kind) -> Option<Object> {
        debug_assert!(kind >= Kind::Object);
        self.cell_of(kind).map(Object)
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.as_object().is_some()
    }

    #[inline(always)]
    pub fn is_callable(self) -> bool {
        self.kind().is_some_and(Kind::is_callable)
    }

    pub fn is_constructor(self) -> bool {
        self.as_object().is_some_and(Object::is_constructor)
    }

    /// The function, if it is written in JavaScript.
    #[inline(always)]
    pub fn as_function(self) -> Option<Function> {
        self.as_kind(Kind::Function).map(Function)
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<JsString> {
        self.cell_of(Kind::String).map(JsString)
    }

    #[inline(always)]
    pub fn is_string(self) -> bool {
        self.as_string().is_some()
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.cell_of(Kind::Symbol).map(Symbol)
    }

    #[inline(always)]
    pub fn as_bigint(self) -> Option<BigInt> {
        self.cell_of(Kind::BigInt).map(BigInt)
    }

    /// The Rust value that an internal field holds, if it is a `T`.
    #[inline]
    pub fn as_gc<T: Trace + 'static>(self) -> Option<Gc<T>> {
        Gc::downcast(self.as_cell()?)
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::UNDEFINED
    }
}

impl Trace for Value {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit_word(&self.0);
    }
}

impl From<CellPtr> for Value {
    #[inline(always)]
    fn from(cell: CellPtr) -> Value {
        Value(cell.address() as u64)
    }
}

impl<T> From<Gc<T>> for Value {
    #[inline(always)]
    fn from(boxed: Gc<T>) -> Value {
        boxed.cell().into()
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(value: bool) -> Value {
        Value(Value::FALSE.0 | u64::from(value))
    }
}

impl From<f64> for Value {
    #[inline(always)]
    fn from(value: f64) -> Value {
        Value::number(value)
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            #[inline(always)]
            fn from(value: $integer) -> Value {
                i32::try_from(value).map_or_else(|_| Value::double(value as f64), Value::int32)
            }
        }
    )*};
}
from_integers!(i32, u32, i64, u64, usize);

/// Makes a wrapper around a `CellPtr` convertible to a value, and traceable.
macro_rules! cell_wrapper {
    ($name:ident) => {
        impl From<$name> for $crate::Value {
            #[inline(always)]
            fn from(wrapper: $name) -> $crate::Value {
                wrapper.0.into()
            }
        }

        impl tierup_heap::Trace for $name {
            #[inline(always)]
            fn trace(&self, tracer: &mut tierup_heap::Tracer) {
                tierup_heap::Trace::trace(&self.0, tracer);
            }
        }
    };
}
pub(crate) use cell_wrapper;

/// Describes a value for an error message, without running any of the program.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.as_number() {
            f.write_str(ryu_js::Buffer::new().format(number))
        } else if let Some(string) = self.as_string() {
            let shown = string.chars().slice(0..string.len().min(100));
            write!(f, "\"{shown}{}\"", if shown.len() < string.len() { "…" } else { "" })
        } else if let Some(symbol) = self.as_symbol() {
            write!(f, "{symbol}")
        } else if let Some(bigint) = self.as_bigint() {
            // The digits of a huge one would take long to find, and tell a reader nothing.
            match bigint.bits() {
                bits @ 65_536.. => write!(f, "#<BigInt of {bits} bits>"),
                _ => write!(f, "{}n", bigint.to_big()),
            }
        } else if let Some(kind) = self.kind() {
            write!(f, "#<{:?}>", if kind.is_callable() { Kind::Function } else { kind })
        } else {
            f.write_str(match *self {
                Value::UNDEFINED => "undefined",
                Value::NULL => "null",
                Value::TRUE => "true",
                Value::FALSE => "false",
                Value::EMPTY => "<empty>",
                _ => "<exception>",
            })
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
