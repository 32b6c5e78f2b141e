//! What the VM needs from the standard library, which is a crate above it.

use crate::{Intrinsic, JsResult, Member, Object, Store, Value, Vm};

pub struct Library {
    /// The tables of properties that every global object has.
    pub globals: &'static [&'static [Member]],
    pub object_prototype: &'static Intrinsic,
    pub function_prototype: &'static Intrinsic,
    pub array_prototype: &'static Intrinsic,
    /// `Array.prototype.values`, which arguments objects have as their iterator.
    pub array_values: &'static Intrinsic,
    pub array_iterator_prototype: &'static Intrinsic,
    /// Makes the iterator that a loop did without, over an array's values from an index.
    pub resume_array_iterator: fn(&mut Vm, Value, u32) -> Value,
    /// Methods that make a new array from an ordinary one make another ordinary one.
    pub default_array_species: &'static crate::Assumption,
    pub boolean_prototype: &'static Intrinsic,
    pub number_prototype: &'static Intrinsic,
    pub string_prototype: &'static Intrinsic,
    pub symbol_prototype: &'static Intrinsic,
    pub bigint_prototype: &'static Intrinsic,
    pub generator_function_prototype: &'static Intrinsic,
    pub generator_prototype: &'static Intrinsic,
    pub async_function_prototype: &'static Intrinsic,
    pub async_generator_function_prototype: &'static Intrinsic,
    pub async_generator_prototype: &'static Intrinsic,
    pub throw_type_error: &'static Intrinsic,
    /// `Error`, for its `stackTraceLimit`.
    pub error_constructor: &'static Intrinsic,
    /// The accessor that stands for the `stack` of an error of the engine's own, while a formatter is set.
    pub deferred_stack: &'static crate::PerRealm,
    /// The prototype for each `ErrorKind`, in order.
    pub error_prototypes: [&'static Intrinsic; 7],
    pub suppressed_error_prototype: &'static Intrinsic,
    pub check_regexp: tierup_syntax::RegExpCheck,
    /// The run-time functions that need generators, promises or the module loader.
    pub runtime: fn(&mut Vm, tierup_bytecode::Runtime, &[crate::Value]) -> JsResult<crate::Value>,
    /// Makes a regular expression from a literal's pattern and flags. The third value is the library's to use.
    pub new_regexp: fn(&mut Vm, Store) -> JsResult<Object>,
}
