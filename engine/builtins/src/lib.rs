//! The JavaScript standard library.
//!
//! Each family declares its objects as static tables (see [`tierup_vm::Intrinsic`]), and lists what it adds to the
//! global object in its `GLOBALS`. `boolean` is the shortest example.

pub mod array;
pub mod bigint;
pub mod binary;
pub mod boolean;
pub mod collections;
pub mod date;
pub mod disposable;
pub mod error;
pub mod function;
pub mod generator;
pub mod global;
pub mod iterator;
pub mod json;
pub mod math;
pub mod number;
pub mod object;
mod options;
mod originals;
pub mod promise;
pub mod proxy;
pub mod reflect;
pub mod regexp;
mod script;
pub mod string;
pub mod symbol;

use tierup_vm::Library;

pub static LIBRARY: Library = Library {
    globals: &[
        &object::GLOBALS,
        &function::GLOBALS,
        &array::GLOBALS,
        &number::GLOBALS,
        &boolean::GLOBALS,
        &string::GLOBALS,
        &symbol::GLOBALS,
        &date::GLOBALS,
        &promise::GLOBALS,
        &regexp::GLOBALS,
        &error::GLOBALS,
        &json::GLOBALS,
        &math::GLOBALS,
        &binary::GLOBALS,
        &collections::GLOBALS,
        &bigint::GLOBALS,
        &proxy::GLOBALS,
        &reflect::GLOBALS,
        &global::GLOBALS,
        &iterator::GLOBALS,
        &disposable::GLOBALS,
        &tierup_temporal::GLOBALS,
        &[tierup_vm::Member::intrinsic("eval", &tierup_vm::runtime::EVAL)],
    ],
    object_prototype: &object::PROTOTYPE,
    function_prototype: &function::PROTOTYPE,
    array_prototype: &array::PROTOTYPE,
    array_values: &array::VALUES,
    array_iterator_prototype: &array::ITERATOR_PROTOTYPE,
    resume_array_iterator: array::resume_iterator,
    default_array_species: &array::DEFAULT_SPECIES,
    boolean_prototype: &boolean::PROTOTYPE,
    number_prototype: &number::PROTOTYPE,
    string_prototype: &string::PROTOTYPE,
    symbol_prototype: &symbol::PROTOTYPE,
    bigint_prototype: &bigint::PROTOTYPE,
    generator_function_prototype: &generator::FUNCTION_PROTOTYPE,
    generator_prototype: &generator::PROTOTYPE,
    async_function_prototype: &generator::ASYNC_FUNCTION_PROTOTYPE,
    async_generator_function_prototype: &generator::ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
    async_generator_prototype: &generator::ASYNC_GENERATOR_PROTOTYPE,
    throw_type_error: &function::THROW_TYPE_ERROR,
    error_constructor: &error::CONSTRUCTOR,
    deferred_stack: &error::DEFERRED_STACK,
    error_prototypes: error::PROTOTYPES,
    suppressed_error_prototype: &error::SUPPRESSED_PROTOTYPE,
    check_regexp: |pattern, flags| tierup_regexp::check_syntax(pattern, flags).map_err(|error| error.to_string()),
    runtime: generator::runtime,
    new_regexp: regexp::from_literal,
};
