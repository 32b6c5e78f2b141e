//! Array iterators, which typed arrays use too.
//!
//! The fields are the object (or `undefined` at the end), the next index, and a [`Yields`].

use tierup_vm::{Call, Intrinsic, JsResult, Kind, Member, Object, TypedArray, Value, Vm};

use crate::iterator::step_result;

/// What an iterator over a collection gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Yields {
    Keys,
    Values,
    Entries,
}

impl Yields {
    pub(crate) const fn to_field(self) -> Value {
        Value::int32(self as i32)
    }

    /// What an iterator whose field is `yields` gives for an entry.
    #[inline]
    pub(crate) fn item(vm: &mut Vm, yields: Value, key: Value, value: Value) -> Value {
        match yields {
            _ if yields == Yields::Values.to_field() => value,
            _ if yields == Yields::Keys.to_field() => key,
            _ => Object::new_array(vm, &[key, value]).into(),
        }
    }
}

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "ArrayIteratorPrototype",
    &[Member::next(|vm, call| step_result(vm, call, step), step), Member::to_string_tag("Array Iterator")],
)
.inherits(&crate::iterator::PROTOTYPE);

/// <https://tc39.es/ecma262/#sec-createarrayiterator>
pub fn create(vm: &mut Vm, object: Object, yields: Yields) -> Value {
    vm.create(&PROTOTYPE, Kind::ArrayIterator, &[object.into(), Value::int32(0), yields.to_field()]).into()
}

pub fn resume(vm: &mut Vm, array: Value, index: u32) -> Value {
    vm.create(&PROTOTYPE, Kind::ArrayIterator, &[array, index.into(), Yields::Values.to_field()]).into()
}

pub(super) fn over(vm: &mut Vm, call: &Call<'_>, yields: Yields) -> JsResult<Value> {
    call.this.to_object(vm).map(|object| create(vm, object, yields))
}

fn step(vm: &mut Vm, this: Value) -> JsResult<Option<Value>> {
    let iterator = crate::iterator::of_kind(vm, this, Kind::ArrayIterator)?;
    let Some(object) = iterator.field(0).as_object() else { return Ok(None) };
    let (key, yields) = (iterator.field(1), iterator.field(2));
    let index = key.as_int32().map_or_else(|| key.as_number().unwrap_or_default() as u64, |index| index as u64);
    let length = match TypedArray::from_value(object.into()) {
        Some(array) => crate::binary::View(array.0).checked_length(vm)? as u64,
        None => object.length_of_array_like(vm)?,
    };
    if index >= length {
        iterator.set_field(0, Value::UNDEFINED);
        return Ok(None);
    }
    iterator.set_field(1, index + 1);
    let value = if yields == Yields::Keys.to_field() { key } else { object.get_index(vm, index)? };
    Ok(Some(Yields::item(vm, yields, key, value)))
}
