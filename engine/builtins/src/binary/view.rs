//! What typed arrays and `DataView` share: a window on a buffer. A `DataView`'s elements are bytes.

use tierup_vm::{JsResult, Kind, Object, Shape, TypedArray, Value, Vm};

use super::buffer::Buffer;
use super::{data_view, typed_array};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View(pub Object);

impl From<View> for Value {
    fn from(view: View) -> Value {
        view.0.into()
    }
}

impl View {
    #[inline]
    pub fn from_value(value: Value) -> Option<View> {
        value.as_object().filter(|object| object.kind().is_typed_array() || object.kind() == Kind::DataView).map(View)
    }

    /// A typed array or a `DataView`, as `kind` says. With no `length`, it follows the buffer's.
    pub fn new(vm: &mut Vm, kind: Kind, buffer: Buffer, byte_offset: usize, length: Option<usize>) -> View {
        let shape = if kind == Kind::DataView { &data_view::SHAPE } else { &typed_array::Class::of(kind).shape };
        let shape = vm.per_realm_shape(shape);
        View::with_shape(vm, shape, buffer, byte_offset, length)
    }

    #[inline]
    pub(super) fn with_shape(vm: &Vm, shape: Shape, buffer: Buffer, byte_offset: usize, length: Option<usize>) -> View {
        assert!(byte_offset.is_multiple_of(1 << shape.kind.element_shift()));
        let view = View(Object::from_shape(vm, shape));
        view.0.set_field(TypedArray::BUFFER_FIELD, buffer.0);
        view.0.set_field(TypedArray::BYTE_OFFSET_FIELD, byte_offset);
        view.0.set_field(TypedArray::FIXED_LENGTH_FIELD, length.map_or(Value::UNDEFINED, Value::from));
        buffer.attach(view);
        view
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.0.kind()
    }

    #[inline]
    pub fn buffer(self) -> Buffer {
        Buffer(self.0.field(TypedArray::BUFFER_FIELD).as_object().expect("a view has a buffer"))
    }

    #[inline]
    fn size_field(self, index: usize) -> Option<usize> {
        let value = self.0.field(index);
        value.as_int32().map(|small| small as usize).or_else(|| value.as_number().map(|large| large as usize))
    }

    /// The offset that the view was made with, even if it is now out of bounds.
    #[inline]
    pub fn byte_offset(self) -> usize {
        self.size_field(TypedArray::BYTE_OFFSET_FIELD).unwrap_or(0)
    }

    /// The length that the view was made with, unless it follows its buffer's.
    #[inline]
    pub fn fixed_length(self) -> Option<usize> {
        self.size_field(TypedArray::FIXED_LENGTH_FIELD)
    }

    /// The length on a buffer of `buffer_length` bytes, or nothing if that is out of bounds.
    #[inline]
    fn length_within(self, buffer_length: usize) -> Option<usize> {
        let room = buffer_length.checked_sub(self.byte_offset())? >> self.kind().element_shift();
        Some(self.fixed_length().unwrap_or(room)).filter(|&length| length <= room)
    }

    /// # Safety
    /// The buffer's bytes are there, and this is called again when that changes.
    #[inline]
    pub(super) unsafe fn point_at(self, data: *mut u8, buffer_length: usize) {
        let (offset, length) = self.length_within(buffer_length).map_or((0, 0), |length| (self.byte_offset(), length));
        // SAFETY: the elements are within the buffer.
        unsafe { TypedArray(self.0).set_view(data.add(offset), length) }
    }

    /// The number of elements, which is 0 when out of bounds.
    #[inline]
    pub fn length(self) -> usize {
        if self.0.field(TypedArray::FIXED_LENGTH_FIELD).is_undefined() {
            self.buffer().catch_up();
        }
        TypedArray(self.0).length()
    }

    #[inline]
    pub fn is_out_of_bounds(self) -> bool {
        self.length() == 0 && (self.buffer().is_detached() || self.length_within(self.buffer().length()).is_none())
    }

    /// <https://tc39.es/ecma262/#sec-validatetypedarray>
    #[inline]
    pub fn checked_length(self, vm: &mut Vm) -> JsResult<usize> {
        if self.is_out_of_bounds() {
            self.buffer().check_attached(vm)?;
            return Err(vm.type_error(format!("The {:?} is outside the bounds of its buffer", self.kind())));
        }
        Ok(TypedArray(self.0).length())
    }

    /// The bytes, which are good while the view is alive and the program does not run.
    #[inline]
    pub fn bytes<'a>(self) -> &'a mut [u8] {
        let length = self.length() << self.kind().element_shift();
        // SAFETY: the cached address and length are always current.
        unsafe { std::slice::from_raw_parts_mut(TypedArray(self.0).data(), length) }
    }

    /// The elements as unsigned integers of the same size, on the same terms as [`View::bytes`].
    #[inline]
    pub(super) fn words<'a, W: Word>(self) -> &'a mut [W] {
        assert_eq!(size_of::<W>(), 1 << self.kind().element_shift());
        // SAFETY: elements are aligned, and any bits are a word.
        unsafe { std::slice::from_raw_parts_mut(TypedArray(self.0).data().cast(), self.length()) }
    }

    /// An element, or `undefined`.
    #[inline]
    pub(super) fn get(self, vm: &Vm, index: usize) -> Value {
        TypedArray(self.0).get(vm, index).unwrap_or_default()
    }

    /// Converts a value, and stores it if the index is then in bounds.
    #[inline]
    pub(super) fn set(self, vm: &mut Vm, index: usize, value: Value) -> JsResult<()> {
        TypedArray(self.0).set(vm, index, value)
    }
}

/// An unsigned integer as wide as some element.
pub(super) trait Word: num_traits::PrimInt + Into<u64> + Default {
    fn truncate(bits: u64) -> Self;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            #[inline]
            fn truncate(bits: u64) -> $word {
                bits as $word
            }
        }
    )*};
}
words!(u8, u16, u32, u64);

/// Evaluates an expression with a name standing for the [`Word`] as wide as a kind's elements.
macro_rules! with_word {
    ($kind:expr, $word:ident => $body:expr) => {
        with_word!($kind, $word => $body, 0 u8, 1 u16, 2 u32, _ u64)
    };
    ($kind:expr, $word:ident => $body:expr, $($shift:tt $type:ty),*) => {
        match $kind.element_shift() {
            $($shift => {
                type $word = $type;
                $body
            })*
        }
    };
}
pub(super) use with_word;
