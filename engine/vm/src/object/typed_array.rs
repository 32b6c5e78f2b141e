//! Typed arrays: their layout, element access, and internal methods.

use crate::ops::{math, string_to_number, to_int32};
use crate::{
    Attributes, BigInt, Chars, Descriptor, Exotic, JsResult, Kind, List, Object, Property, PropertyKey, Value, Vm,
};

/// An object of one of the typed array kinds.
///
/// Its first two fields are not values but the address of its first element and the number of elements, both outside
/// the heap. Every tier trusts them, so whoever detaches, moves or resizes a buffer must call
/// [`TypedArray::set_view`] on each of its views. A view that is out of bounds has length 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct TypedArray(pub Object);

impl Kind {
    /// The base-2 logarithm of the size of a typed array's element.
    #[inline]
    pub const fn element_shift(self) -> u8 {
        match self {
            Kind::Int16Array | Kind::Uint16Array | Kind::Float16Array => 1,
            Kind::Int32Array | Kind::Uint32Array | Kind::Float32Array => 2,
            Kind::Float64Array | Kind::BigInt64Array | Kind::BigUint64Array => 3,
            _ => 0,
        }
    }

    #[inline]
    pub const fn holds_bigints(self) -> bool {
        matches!(self, Kind::BigInt64Array | Kind::BigUint64Array)
    }
}

impl TypedArray {
    pub const DATA_OFFSET: usize = Object::FIELDS_OFFSET;
    pub const LENGTH_OFFSET: usize = Object::FIELDS_OFFSET + 8;
    /// The view's buffer, its offset in bytes, and its length in elements or `undefined` if that follows the buffer's.
    pub const BUFFER_FIELD: usize = 2;
    pub const BYTE_OFFSET_FIELD: usize = 3;
    pub const FIXED_LENGTH_FIELD: usize = 4;

    #[inline(always)]
    pub fn from_value(value: Value) -> Option<TypedArray> {
        value.as_object().filter(|object| object.kind().is_typed_array()).map(TypedArray)
    }

    #[inline(always)]
    pub fn data(self) -> *mut u8 {
        // SAFETY: a view has this field.
        unsafe { *self.0.word(Self::DATA_OFFSET).cast() }
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        // SAFETY: a view has this field.
        unsafe { *self.0.word(Self::LENGTH_OFFSET).cast() }
    }

    /// # Safety
    /// `data` points at `length` elements, which stay there while this view is alive or until the next call.
    pub unsafe fn set_view(self, data: *mut u8, length: usize) {
        // SAFETY: a view has these fields.
        unsafe { self.0.word(Self::DATA_OFFSET).cast::<[usize; 2]>().write([data as usize, length]) }
    }

    /// An element that is in bounds and of a kind that needs no allocation or software conversion.
    #[inline(always)]
    pub fn get_fast(self, index: usize) -> Option<Value> {
        if index >= self.length() {
            return None;
        }
        macro_rules! read {
            ($element:ty) => {
                // SAFETY: the index is in bounds.
                unsafe { self.data().cast::<$element>().add(index).read_unaligned() }
            };
        }
        let float = |number: f64| if number.is_nan() { Value::NAN } else { Value::double(number) };
        Some(match self.0.kind() {
            Kind::Int8Array => Value::int32(read!(i8).into()),
            Kind::Uint8Array | Kind::Uint8ClampedArray => Value::int32(read!(u8).into()),
            Kind::Int16Array => Value::int32(read!(i16).into()),
            Kind::Uint16Array => Value::int32(read!(u16).into()),
            Kind::Int32Array => Value::int32(read!(i32)),
            Kind::Uint32Array => read!(u32).into(),
            Kind::Float32Array => float(read!(f32).into()),
            Kind::Float64Array => float(read!(f64)),
            _ => return None,
        })
    }

    /// An element, if the index is in bounds.
    #[inline]
    pub fn get(self, vm: &Vm, index: usize) -> Option<Value> {
        self.get_fast(index).or_else(|| {
            // SAFETY: the index is in bounds.
            (index < self.length()).then(|| unsafe {
                match self.0.kind() {
                    Kind::Float16Array => self.data().cast::<half::f16>().add(index).read_unaligned().to_f64().into(),
                    Kind::BigInt64Array => {
                        BigInt::from_i128(vm, self.data().cast::<i64>().add(index).read_unaligned().into()).into()
                    }
                    _ => BigInt::from_i128(vm, self.data().cast::<u64>().add(index).read_unaligned().into()).into(),
                }
            })
        })
    }

    /// Stores a value that needs no conversion by the program. Says whether it was one, and the index in bounds.
    #[inline(always)]
    pub fn set_fast(self, index: usize, value: Value) -> bool {
        if index >= self.length() {
            return false;
        }
        macro_rules! write_element {
            ($element:ty, $value:expr) => {{
                let element: $element = $value;
                // SAFETY: the index is in bounds.
                unsafe { self.data().cast::<$element>().add(index).write_unaligned(element) }
            }};
        }
        let Some(number) = value.as_number() else {
            let bigint = value.as_bigint().filter(|_| self.0.kind().holds_bigints());
            return bigint.map(|bigint| write_element!(u64, bigint.low_bits())).is_some();
        };
        let int = || value.as_int32().unwrap_or_else(|| to_int32(number));
        match self.0.kind() {
            Kind::Int8Array | Kind::Uint8Array => write_element!(u8, int() as u8),
            Kind::Int16Array | Kind::Uint16Array => write_element!(u16, int() as u16),
            Kind::Int32Array | Kind::Uint32Array => write_element!(i32, int()),
            Kind::Uint8ClampedArray => write_element!(u8, number.round_ties_even() as u8),
            Kind::Float32Array => write_element!(f32, number as f32),
            Kind::Float64Array => write_element!(f64, number),
            Kind::Float16Array => write_element!(half::f16, math::to_float16(number)),
            _ => return false,
        }
        true
    }

    /// <https://tc39.es/ecma262/#sec-typedarraysetelement>
    pub fn set(self, vm: &mut Vm, index: usize, value: Value) -> JsResult<()> {
        let value =
            if self.0.kind().holds_bigints() { value.to_bigint(vm)?.into() } else { value.to_number(vm)?.into() };
        self.set_fast(index, value);
        Ok(())
    }
}

/// <https://tc39.es/ecma262/#sec-canonicalnumericindexstring>, with `usize::MAX` for a number that is no index.
pub(super) fn numeric_index(key: PropertyKey) -> Option<usize> {
    if let Some(index) = key.as_index() {
        return Some(index as usize);
    }
    let chars = key.as_string()?.chars();
    if !matches!(u8::try_from(chars.get(0)?), Ok(b'0'..=b'9' | b'-' | b'I' | b'N')) {
        return None;
    }
    let number = string_to_number(chars);
    let canonical =
        chars == Chars::Latin1(b"-0") || chars == Chars::Latin1(ryu_js::Buffer::new().format(number).as_bytes());
    canonical.then_some(if number > 0.0 && number.fract() == 0.0 { number as usize } else { usize::MAX })
}

pub(super) struct TypedArrayMethods;

impl Exotic for TypedArrayMethods {
    fn get_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(match numeric_index(key) {
            Some(index) => TypedArray(object).get(vm, index).map(|value| Property::new(value, Attributes::PLAIN)),
            None => object.ordinary_get_own_property(vm, key),
        })
    }

    fn has_property(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        match numeric_index(key) {
            Some(index) => Ok(index < TypedArray(object).length()),
            None => object.ordinary_has_property(vm, key),
        }
    }

    fn define_own_property(&self, vm: &mut Vm, object: Object, key: PropertyKey, new: Descriptor) -> JsResult<bool> {
        let Some(index) = numeric_index(key) else { return object.ordinary_define_own_property(vm, key, new) };
        let refused = [new.configurable, new.enumerable, new.writable].contains(&Some(false)) || new.is_accessor();
        if refused || index >= TypedArray(object).length() {
            return Ok(false);
        }
        new.value.map(|value| TypedArray(object).set(vm, index, value)).transpose()?;
        Ok(true)
    }

    fn get(&self, vm: &mut Vm, object: Object, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        match numeric_index(key) {
            Some(index) => Ok(TypedArray(object).get(vm, index).unwrap_or_default()),
            None => object.ordinary_get(vm, key, receiver),
        }
    }

    fn set(&self, vm: &mut Vm, object: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        match numeric_index(key) {
            Some(index) if receiver == object.into() => TypedArray(object).set(vm, index, value).map(|()| true),
            Some(index) if index >= TypedArray(object).length() => Ok(true),
            _ => object.ordinary_set(vm, key, value, receiver),
        }
    }

    fn delete(&self, vm: &mut Vm, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(numeric_index(key)
            .map_or_else(|| object.ordinary_delete(vm, key), |index| index >= TypedArray(object).length()))
    }

    fn own_keys(&self, vm: &mut Vm, object: Object) -> JsResult<List> {
        Ok(object.ordinary_own_keys(vm, TypedArray(object).length()))
    }
}
