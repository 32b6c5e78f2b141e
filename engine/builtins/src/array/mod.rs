//! `Array`.
//!
//! A method's fast path works on the store of an ordinary dense array. It is taken only after the arguments have been
//! converted, since that can run the program and change the array.
//!
//! <https://tc39.es/ecma262/#sec-array-objects>

mod callbacks;
mod construct;
mod copy;
mod hot_loops;
pub mod iterator;
mod join;
mod like;
mod mutate;
mod search;
pub(crate) mod sort;
mod sparse;

use tierup_vm::{Attributes, Intrinsic, Kind, Member, Value, Vm};

pub use iterator::{PROTOTYPE as ITERATOR_PROTOTYPE, resume as resume_iterator};
pub(crate) use like::{DEFAULT_SPECIES, packed_values};
pub(crate) use search::{backward_end, existing_index};

use callbacks::with_hot_loop;
use iterator::Yields;

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Array", &CONSTRUCTOR)];

pub static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Array",
    1,
    construct::construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("isArray", 1, |vm, call| Ok(like::is_array(vm, call.arg(0))?.into())),
        Member::method("from", 1, construct::from),
        Member::method("fromAsync", 1, construct::from_async),
        Member::method("of", 0, construct::of),
        Member::getter("@@species", |_, call| Ok(call.this)),
    ],
);

pub static VALUES: Intrinsic =
    Intrinsic::function("values", 0, |vm, call| iterator::over(vm, call, Yields::Values), &[]);

/// `Array.prototype.toString`, which typed arrays share.
pub static TO_STRING: Intrinsic = Intrinsic::function("toString", 0, join::to_string, &[]);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Array.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("at", 1, search::at),
        Member::method("concat", 1, copy::concat),
        Member::method("copyWithin", 2, mutate::copy_within),
        Member::method("fill", 1, mutate::fill),
        with_hot_loop!("find", FIND, 1, |vm, call| Ok(callbacks::find(vm, call, false)?.1)),
        with_hot_loop!("findIndex", FIND_INDEX, 1, |vm, call| Ok(callbacks::find(vm, call, false)?.0)),
        Member::method("findLast", 1, |vm, call| Ok(callbacks::find(vm, call, true)?.1)),
        Member::method("findLastIndex", 1, |vm, call| Ok(callbacks::find(vm, call, true)?.0)),
        Member::method("lastIndexOf", 1, search::last_index_of),
        Member::method("pop", 0, mutate::pop),
        Member::method("push", 1, mutate::push),
        Member::method("reverse", 0, mutate::reverse),
        Member::method("shift", 0, mutate::shift),
        Member::method("unshift", 1, mutate::unshift),
        Member::method("slice", 2, copy::slice),
        Member::method("sort", 1, sort::sort),
        Member::method("splice", 2, mutate::splice),
        Member::method("includes", 1, search::includes),
        Member::method("indexOf", 1, search::index_of),
        Member::method("join", 1, join::join),
        Member::method("keys", 0, |vm, call| iterator::over(vm, call, Yields::Keys)),
        Member::method("entries", 0, |vm, call| iterator::over(vm, call, Yields::Entries)),
        Member::intrinsic("values", &VALUES),
        with_hot_loop!("forEach", FOR_EACH, 1, |vm, call| callbacks::for_each(vm, call)),
        with_hot_loop!("filter", FILTER, 1, |vm, call| callbacks::filter(vm, call)),
        Member::method("flat", 0, copy::flat),
        Member::method("flatMap", 1, copy::flat_map),
        with_hot_loop!("map", MAP, 1, |vm, call| callbacks::map(vm, call)),
        with_hot_loop!("every", EVERY, 1, |vm, call| Ok((!callbacks::any_gives(vm, call, false)?).into())),
        with_hot_loop!("some", SOME, 1, |vm, call| Ok(callbacks::any_gives(vm, call, true)?.into())),
        with_hot_loop!("reduce", REDUCE, 2, |vm, call| callbacks::reduce(vm, call, false)),
        Member::method("reduceRight", 1, |vm, call| callbacks::reduce(vm, call, true)),
        Member::method("toReversed", 0, copy::to_reversed),
        Member::method("toSorted", 1, sort::to_sorted),
        Member::method("toSpliced", 2, copy::to_spliced),
        Member::method("with", 2, copy::with),
        Member::method("toLocaleString", 0, join::to_locale_string),
        Member::intrinsic("toString", &TO_STRING),
        Member::intrinsic("@@iterator", &VALUES),
        Member::intrinsic("@@unscopables", &UNSCOPABLES).with(Attributes::CONFIGURABLE),
    ],
)
.of_kind(Kind::Array);

static UNSCOPABLES: Intrinsic = Intrinsic::object("Array.prototype[@@unscopables]", &[]).then(|vm: &mut Vm, object| {
    object.replace_prototype(vm, None);
    let names = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
                 toReversed toSorted toSpliced values";
    names.split(' ').for_each(|name| object.put(vm, vm.key_for(name), Value::TRUE, Attributes::PLAIN));
});
