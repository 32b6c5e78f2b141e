//! Binary data: buffers, typed arrays, `DataView` and `Atomics`.
//!
//! [`Buffer`] owns the bytes and keeps each [`View`] pointing at them. The other modules are what programs see.

mod array_buffer;
mod atomics;
mod buffer;
mod data_view;
mod memory;
mod typed_array;
mod view;

use tierup_vm::{JsResult, Kind, Member, Object, Value, Vm};

pub use atomics::{has_async_waits, set_can_block, settle_async_waits};
pub use buffer::{Buffer, Foreign};
pub use memory::SharedMemory;
pub use view::View;

const fn typed_array(kind: Kind) -> Member {
    Member::intrinsic(typed_array::name_of(kind), typed_array::Class::of(kind).constructor)
}

pub(crate) static GLOBALS: [Member; 16] = [
    Member::intrinsic("ArrayBuffer", &array_buffer::CONSTRUCTOR),
    Member::intrinsic("SharedArrayBuffer", &array_buffer::SHARED_CONSTRUCTOR),
    Member::intrinsic("Atomics", &atomics::ATOMICS),
    Member::intrinsic("DataView", &data_view::CONSTRUCTOR),
    typed_array(Kind::Int8Array),
    typed_array(Kind::Uint8Array),
    typed_array(Kind::Uint8ClampedArray),
    typed_array(Kind::Int16Array),
    typed_array(Kind::Uint16Array),
    typed_array(Kind::Int32Array),
    typed_array(Kind::Uint32Array),
    typed_array(Kind::Float16Array),
    typed_array(Kind::Float32Array),
    typed_array(Kind::Float64Array),
    typed_array(Kind::BigInt64Array),
    typed_array(Kind::BigUint64Array),
];

/// The bytes of a buffer or of a view. They are good while `value` is alive and the program does not run.
pub fn bytes_of<'a>(value: Value) -> Option<&'a mut [u8]> {
    Buffer::from_value(value).map(Buffer::bytes).or_else(|| View::from_value(value).map(View::bytes))
}

/// A `Uint8Array` with a copy of `bytes`.
pub fn new_uint8_array(vm: &mut Vm, bytes: &[u8]) -> JsResult<Object> {
    let array = typed_array::allocate(vm, Kind::Uint8Array, bytes.len())?;
    array.bytes().copy_from_slice(bytes);
    Ok(array.0)
}
