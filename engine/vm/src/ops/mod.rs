//! The meaning of each operation, written once. These functions are the slow path of every tier.

mod arguments;
mod arithmetic;
mod call;
mod compare;
mod convert;
mod for_in;
mod iterate;
pub mod math;
mod number;
mod property;
mod require;

pub(crate) use arguments::forbid_callee;
pub use arguments::{arguments_parts, new_arguments};
pub use arithmetic::{add, binary, bit_not, int32_binary, negate, number_binary, step};
pub(crate) use call::call_prepared;
pub use call::{call_any, construct_any, create_this};
pub use compare::{
    compare, has_type, instance_of, instance_of_with, loose_equals, ordinary_has_instance, same_value, same_value_zero,
    strict_equals, type_of,
};
pub use convert::{Hint, coerce_this, to_element_key};
pub use for_in::{for_in_next, for_in_prepare};
pub use iterate::{FAST_ARRAY_ITERATION, IteratorRecord, is_fast_iterable, iterator_step};
pub(crate) use number::truncate;
pub use number::{is_white_space, power, remainder, string_to_bigint, string_to_number, to_int32, trim};
pub use property::{get_element, get_property, has_element, set_element, set_property};
