//! The typed array classes. Their layout and element access are in the VM.
//!
//! <https://tc39.es/ecma262/#sec-typedarray-objects>

mod callbacks;
mod construct;
mod convert;
mod copy;
mod encoding;
mod search;
mod sort;
mod text;

use tierup_vm::{
    Assumption, Call, Intrinsic, JsResult, Kind, Member, PerRealm, PropertyKey, Shape, TypedArray, Value, Vm,
};

pub(super) use construct::allocate;

use super::View;
use crate::array;
use crate::array::iterator::Yields;
use crate::originals::keeps_species;

/// What there is one of for each kind of typed array.
pub(super) struct Class {
    pub(super) constructor: &'static Intrinsic,
    prototype: &'static Intrinsic,
    /// The shape of an instance with no properties.
    pub(super) shape: PerRealm,
    /// The species of such an instance is this class.
    keeps_species: Assumption,
}

macro_rules! classes {
    ($($class:ident $kind:ident $(+ $statics:path, $methods:path)?;)*) => {
        $(static $class: Class = {
            static OWN_CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
                stringify!($kind),
                3,
                |vm, call| construct::construct(vm, call, Kind::$kind),
                &[Member::prototype(&OWN_PROTOTYPE), bytes_per_element(Kind::$kind)],
            )
            .inherits(&CONSTRUCTOR)
            $(.then(|vm, constructor| vm.install(constructor, &$statics)))?;
            static OWN_PROTOTYPE: Intrinsic = Intrinsic::object(
                concat!(stringify!($kind), ".prototype"),
                &[Member::intrinsic("constructor", &OWN_CONSTRUCTOR), bytes_per_element(Kind::$kind)],
            )
            .inherits(&PROTOTYPE)
            $(.then(|vm, prototype| vm.install(prototype, &$methods)))?;
            Class {
                constructor: &OWN_CONSTRUCTOR,
                prototype: &OWN_PROTOTYPE,
                shape: PerRealm::new(|vm| $class.make_shape(vm, Kind::$kind)),
                keeps_species: Assumption::new(|vm, watchpoint| {
                    keeps_species(vm, &OWN_PROTOTYPE, &OWN_CONSTRUCTOR, &CONSTRUCTOR, watchpoint)
                }),
            }
        };)*

        impl Class {
            #[inline]
            pub(super) const fn of(kind: Kind) -> &'static Class {
                match kind {
                    $(Kind::$kind => &$class,)*
                    _ => panic!("the kind is not that of a typed array"),
                }
            }
        }

        pub(super) const fn name_of(kind: Kind) -> &'static str {
            match kind {
                $(Kind::$kind => stringify!($kind),)*
                _ => "DataView",
            }
        }
    };
}

classes! {
    INT8 Int8Array;
    UINT8 Uint8Array + encoding::STATICS, encoding::METHODS;
    UINT8_CLAMPED Uint8ClampedArray;
    INT16 Int16Array;
    UINT16 Uint16Array;
    INT32 Int32Array;
    UINT32 Uint32Array;
    FLOAT16 Float16Array;
    FLOAT32 Float32Array;
    FLOAT64 Float64Array;
    BIG_INT64 BigInt64Array;
    BIG_UINT64 BigUint64Array;
}

const fn bytes_per_element(kind: Kind) -> Member {
    Member::number("BYTES_PER_ELEMENT", (1 << kind.element_shift()) as f64)
}

impl Class {
    fn make_shape(&'static self, vm: &mut Vm, kind: Kind) -> Value {
        let prototype = vm.intrinsic(self.prototype);
        Shape::root(vm, kind, Some(prototype), 0).into()
    }
}

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "TypedArray",
    0,
    |vm, _| Err(vm.type_error("Abstract class TypedArray not directly constructable")),
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("of", 0, construct::of),
        Member::method("from", 1, construct::from),
        Member::getter("@@species", |_, call| Ok(call.this)),
    ],
);

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "TypedArray.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::getter("buffer", |vm, call| Ok(require(vm, call.this)?.buffer().0.into())),
        Member::getter("byteLength", |vm, call| Ok(require(vm, call.this)?.bytes().len().into())),
        Member::getter("byteOffset", byte_offset),
        Member::getter("length", |vm, call| Ok(require(vm, call.this)?.length().into())),
        Member::method("entries", 0, |vm, call| iterate(vm, call, Yields::Entries)),
        Member::method("keys", 0, |vm, call| iterate(vm, call, Yields::Keys)),
        Member::method("values", 0, |vm, call| iterate(vm, call, Yields::Values)),
        Member::method("at", 1, search::at),
        Member::method("copyWithin", 2, copy::copy_within),
        Member::method("every", 1, callbacks::every),
        Member::method("fill", 1, copy::fill),
        Member::method("find", 1, callbacks::find::<false>),
        Member::method("findIndex", 1, callbacks::find_index::<false>),
        Member::method("findLast", 1, callbacks::find::<true>),
        Member::method("findLastIndex", 1, callbacks::find_index::<true>),
        Member::method("includes", 1, search::includes),
        Member::method("indexOf", 1, search::index_of),
        Member::method("join", 1, text::join),
        Member::method("lastIndexOf", 1, search::last_index_of),
        Member::method("reverse", 0, |vm, call| Ok(copy::reverse(validate(vm, call.this)?.0))),
        Member::method("set", 1, copy::set),
        Member::method("slice", 2, copy::slice),
        Member::method("some", 1, callbacks::some),
        Member::method("sort", 1, |vm, call| sort::sort(vm, call, |_, array| Ok(array))),
        Member::method("subarray", 2, construct::subarray),
        Member::method("toReversed", 0, copy::to_reversed),
        Member::method("toSorted", 1, |vm, call| sort::sort(vm, call, copy::duplicate)),
        Member::method("with", 2, copy::with),
        Member::method("filter", 1, callbacks::filter),
        Member::method("forEach", 1, callbacks::for_each),
        Member::method("map", 1, callbacks::map),
        Member::method("reduce", 1, callbacks::reduce::<false>),
        Member::method("reduceRight", 1, callbacks::reduce::<true>),
        Member::method("toLocaleString", 0, text::to_locale_string),
        Member::intrinsic("toString", &array::TO_STRING),
        Member::getter("@@toStringTag", to_string_tag),
        Member::alias("@@iterator", "values"),
    ],
);

#[inline]
pub(super) fn require(vm: &mut Vm, value: Value) -> JsResult<View> {
    let array = TypedArray::from_value(value).map(|array| View(array.0));
    array.ok_or_else(|| vm.type_error(format!("{value} is not a typed array")))
}

/// A typed array that is in bounds, and its length.
#[inline]
pub(super) fn validate(vm: &mut Vm, value: Value) -> JsResult<(View, usize)> {
    let array = require(vm, value)?;
    Ok((array, array.checked_length(vm)?))
}

/// The positions that a pair of `start` and `end` arguments select.
#[inline]
fn to_range(vm: &mut Vm, start: Value, end: Value, length: usize) -> JsResult<std::ops::Range<usize>> {
    let start = start.to_relative_index(vm, length as u64, 0)?;
    let end = end.to_relative_index(vm, length as u64, length as u64)?;
    Ok(start as usize..end.max(start) as usize)
}

fn byte_offset(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let array = require(vm, call.this)?;
    Ok(if array.is_out_of_bounds() { 0 } else { array.byte_offset() }.into())
}

fn iterate(vm: &mut Vm, call: &Call<'_>, kind: Yields) -> JsResult<Value> {
    let (array, _) = validate(vm, call.this)?;
    Ok(array::iterator::create(vm, array.0, kind))
}

fn to_string_tag(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let name = TypedArray::from_value(call.this).map(|array| name_of(array.0.kind()));
    Ok(name.map_or(Value::UNDEFINED, |name| PropertyKey::from_str(vm, name).raw()))
}
