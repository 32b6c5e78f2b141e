//! The Rust functions that compiled code calls, on values rather than frames. Each is a thin door to the VM's own
//! operation. One that can throw returns the exception sentinel, and needs the top frame's site to be up to date.
//!
//! Only generated code calls them, and it passes what their types say.

use tierup_backend::helper_table;
use tierup_bytecode::{BinaryOp, Comparison, Runtime};
use tierup_heap::remember_slot;
use tierup_vm::cache::{ConstructCache, ElementCache, GlobalCache, PropertyCache};
use tierup_vm::interpreter::generic;
use tierup_vm::{Call, Function, JsResult, JsString, Object, Scope, Shape, Store, Value, Vm, ops, runtime};

fn done(result: JsResult<()>) -> Value {
    Value::from_result(result.map(|()| Value::UNDEFINED))
}

fn slice<'a>(start: *const Value, count: u32) -> &'a [Value] {
    // SAFETY: `keep_arguments` or the interpreter's frame holds that many values there.
    unsafe { std::slice::from_raw_parts(start, count as usize) }
}

/// Runs an operation on the `count` values above the stack's top.
fn with_list<T: Into<Value>>(vm: &mut Vm, count: usize, run: impl FnOnce(&mut Vm, &[Value]) -> JsResult<T>) -> Value {
    // SAFETY: generated code has just put them there.
    Value::from_result(unsafe { vm.with_outgoing(count, run) })
}

helper_table! {
    pub struct Helpers;

    fn observe(vm: &mut Vm, probe: &tierup_vm::Probe, first: Value, second: Value, third: Value) {
        vm.observer().inspect(|observer| observer.sampled(vm, probe.site, [first, second, third]));
    }
    /// A cell whose header the caller replaces at once.
    fn allocate(vm: &mut Vm, size: usize) -> Value { vm.heap.allocate(Store::header(0), size).into() }
    fn remember(cell: Value, slot: usize) { cell.as_cell().into_iter().for_each(|cell| remember_slot(cell, slot)) }
    fn serve_limit(vm: &mut Vm) -> Value { done(vm.serve_limit()) }
    fn terminate(vm: &mut Vm) -> Value { done(Err(vm.terminate())) }
    fn catch(vm: &mut Vm) -> Value { Value::from_result(Value::EXCEPTION.into_result().or_else(|throw| vm.catch(throw))) }
    /// The error itself, not thrown.
    fn uninitialized(vm: &mut Vm) -> Value {
        let throw = generic::uninitialized(vm);
        vm.catch(throw).unwrap_or_default()
    }

    fn to_boolean(value: Value) -> bool { value.to_boolean() }
    fn to_number(vm: &mut Vm, value: Value) -> Value { Value::from_result(value.to_number(vm)) }
    fn to_numeric(vm: &mut Vm, value: Value) -> Value { Value::from_result(value.to_numeric(vm)) }
    fn to_string(vm: &mut Vm, value: Value) -> Value { Value::from_result(value.to_js_string(vm)) }
    fn to_element_key(vm: &mut Vm, key: Value, object: Value) -> Value {
        Value::from_result(if object.is_nullish() { ops::get_element(vm, object, key) } else { ops::to_element_key(vm, key) })
    }
    fn coerce_this(vm: &mut Vm, this: Value) -> Value { Value::from_result(ops::coerce_this(vm, this)) }
    fn type_of(vm: &mut Vm, value: Value) -> Value { ops::type_of(vm, value) }
    fn number(float: f64) -> Value { Value::number(float) }
    fn clamp_to_byte(float: f64) -> u32 { u32::from(float.round_ties_even() as u8) }
    fn switch_index(value: Value, otherwise: i32) -> i32 {
        value.as_number().filter(|&number| f64::from(number as i32) == number).map_or(otherwise, |number| number as i32)
    }

    fn float_remainder(lhs: f64, rhs: f64) -> f64 { ops::remainder(lhs, rhs) }
    fn random(vm: &mut Vm) -> f64 { vm.random() }
    /// `function` is one of `ops::math::unary`.
    fn apply_unary(function: *const (), x: f64) -> f64 {
        // SAFETY: the compiler made the pointer from such a function.
        unsafe { std::mem::transmute::<*const (), extern "C" fn(f64) -> f64>(function)(x) }
    }
    fn power(base: f64, exponent: f64) -> Value { Value::number(ops::power(base, exponent)) }
    fn add(vm: &mut Vm, lhs: Value, rhs: Value) -> Value { Value::from_result(ops::add(vm, lhs, rhs)) }
    fn binary(vm: &mut Vm, op: u32, lhs: Value, rhs: Value) -> Value {
        // SAFETY: the compiler made the number from an operator.
        Value::from_result(ops::binary(vm, unsafe { std::mem::transmute::<u8, BinaryOp>(op as u8) }, lhs, rhs))
    }
    fn step(vm: &mut Vm, value: Value, by: i32) -> Value { Value::from_result(ops::step(vm, value, by)) }
    fn negate(vm: &mut Vm, value: Value) -> Value { Value::from_result(ops::negate(vm, value)) }
    fn bit_not(vm: &mut Vm, value: Value) -> Value { Value::from_result(ops::bit_not(vm, value)) }
    fn strict_equals(lhs: Value, rhs: Value) -> bool { ops::strict_equals(lhs, rhs) }
    fn compare(vm: &mut Vm, op: u32, lhs: Value, rhs: Value) -> Value {
        // SAFETY: the compiler made the number from a comparison.
        Value::from_result(ops::compare(vm, unsafe { std::mem::transmute::<u8, Comparison>(op as u8) }, lhs, rhs))
    }
    fn instance_of(vm: &mut Vm, cache: &mut PropertyCache, value: Value, target: Value) -> Value {
        let method = if target.is_object() { cache.get(vm, target) } else { Ok(Value::UNDEFINED) };
        Value::from_result(method.and_then(|method| ops::instance_of_with(vm, value, target, method)))
    }

    fn concat(vm: &mut Vm, lhs: JsString, rhs: JsString) -> Value { Value::from_result(lhs.concat(vm, rhs)) }
    fn flatten(string: JsString) { string.chars(); }
    fn string_of_unit(vm: &mut Vm, unit: u32) -> JsString { JsString::from_unit(vm, unit as u16) }

    fn get_global(vm: &mut Vm, cache: &mut GlobalCache, in_typeof: bool) -> Value { Value::from_result(cache.get(vm, in_typeof)) }
    fn set_global(vm: &mut Vm, cache: &mut GlobalCache, value: Value, strict: bool) -> Value { done(cache.set(vm, value, strict)) }
    fn get_property(vm: &mut Vm, cache: &mut PropertyCache, object: Value, receiver: Value) -> Value {
        Value::from_result(cache.get_with(vm, object, receiver))
    }
    fn set_property(vm: &mut Vm, cache: &mut PropertyCache, object: Value, value: Value, strict: bool) -> Value {
        done(cache.set(vm, object, value, strict))
    }
    fn define_property(vm: &mut Vm, cache: &mut PropertyCache, object: Value, value: Value) -> Value {
        done(cache.define(vm, object, value))
    }
    fn get_element(vm: &mut Vm, cache: &mut ElementCache, object: Value, key: Value) -> Value {
        Value::from_result(cache.get(vm, object, key))
    }
    fn set_element(vm: &mut Vm, cache: &mut ElementCache, object: Value, key: Value, value: Value, strict: bool) -> Value {
        done(cache.set(vm, object, key, value, strict))
    }
    fn define_element(vm: &mut Vm, cache: &mut ElementCache, object: Value, key: Value, value: Value, _unused: bool) -> Value {
        done(cache.define(vm, object, key, value))
    }
    fn get_private(vm: &mut Vm, cache: &mut ElementCache, object: Value, key: Value) -> Value {
        Value::from_result(cache.get_private(vm, object, key))
    }
    fn set_private(vm: &mut Vm, cache: &mut ElementCache, object: Value, key: Value, value: Value, define: bool) -> Value {
        done(cache.set_private(vm, object, key, value, define))
    }
    fn has_element(vm: &mut Vm, key: Value, object: Value) -> Value { Value::from_result(ops::has_element(vm, key, object)) }
    fn get_prototype(_vm: &mut Vm, object: Object) -> Value { object.prototype().map_or(Value::NULL, Value::from) }
    fn reserve_slot(vm: &mut Vm, object: Object, slot: usize) { object.reserve_slot(vm, slot) }
    fn reserve_elements(vm: &mut Vm, array: Object, capacity: u32) -> Store {
        array.reserve_elements(vm, capacity as usize);
        array.elements()
    }
    fn append(vm: &mut Vm, array: Object, value: Value) -> Value { done(array.append(vm, value)) }

    fn new_scope(vm: &mut Vm, parent: Value, size: u32, undefined: u32) -> Scope { Scope::new(vm, parent, size, undefined) }
    fn clone_scope(vm: &mut Vm, scope: Scope) -> Scope { scope.duplicate(vm) }
    fn new_closure(vm: &mut Vm, code: Value, scope: Value) -> Function {
        Function::new(vm, code.as_gc().expect("a closure is made from code"), scope)
    }
    fn new_object(vm: &mut Vm, shape: Shape, _a: Value, _b: Value, count: usize) -> Value {
        with_list(vm, count, |vm, values| Ok(Object::with_values(vm, shape, values)))
    }
    fn new_array(vm: &mut Vm, _a: Value, _b: Value, _c: Value, count: usize) -> Value {
        with_list(vm, count, |vm, values| Ok(Object::new_array(vm, values)))
    }
    fn array_of_length(vm: &mut Vm, length: u32) -> Object {
        Object::array_from_store(vm, Store::new(vm, length as usize), length as usize)
    }
    fn clone_array(vm: &mut Vm, elements: Store) -> Object { generic::clone_array(vm, elements) }
    fn new_regexp(vm: &mut Vm, literal: Store) -> Value { Value::from_result(generic::new_regexp(vm, literal)) }
    /// Puts all of a call's arguments under the stack's top, and gives their address or the exception sentinel.
    fn keep_arguments(vm: &mut Vm, count: u32, a0: Value, a1: Value, a2: Value) -> usize {
        vm.keep_outgoing(count as usize, [a0, a1, a2]).map_or(Value::EXCEPTION.bits() as usize, |start| start as usize)
    }
    fn new_arguments(vm: &mut Vm, callee: Function, start: *const Value, count: u32) -> Object {
        ops::new_arguments(vm, callee, slice(start, count))
    }
    fn new_rest(vm: &mut Vm, start: *const Value, count: u32, skip: u32) -> Object {
        Object::new_array(vm, slice(start, count).get(skip as usize..).unwrap_or_default())
    }
    fn create_this(vm: &mut Vm, cache: &mut ConstructCache, callee: Value, new_target: Value) -> Value {
        Value::from_result(cache.create_this(vm, callee, new_target))
    }

    fn call(vm: &mut Vm, callee: Value, this: Value, _unused: Value, count: usize) -> Value {
        // SAFETY: generated code has put the arguments in place.
        unsafe { ops::call_any(vm, callee, this, count) }
    }
    fn construct(vm: &mut Vm, callee: Value, this: Value, new_target: Value, count: usize) -> Value {
        // SAFETY: generated code has put the arguments in place.
        unsafe { ops::construct_any(vm, callee, this, count, new_target) }
    }
    /// For a built-in of the caller's realm. The caller has checked the native stack.
    fn call_native(vm: &mut Vm, callee: Object, this: Value, _unused: Value, count: usize) -> Value {
        let call = callee.native().expect("the callee is a built-in").call;
        with_list(vm, count, |vm, args| call(vm, &Call { callee, this, new_target: None, args }))
    }
    /// `throw` is that of a `DirectCall`.
    fn throw_direct(vm: &mut Vm, throw: *const ()) -> Value {
        // SAFETY: the compiler made the pointer from such a function.
        done(unsafe { std::mem::transmute::<*const (), fn(&mut Vm) -> JsResult<()>>(throw) }(vm))
    }
    fn call_spread(vm: &mut Vm, callee: Value, this: Value, array: Object) -> Value {
        Value::from_result(generic::call_spread(vm, callee, this, array))
    }
    fn call_runtime(vm: &mut Vm, function: usize, _a: Value, _b: Value, count: usize) -> Value {
        // SAFETY: the compiler made the number from a run-time function.
        let function = unsafe { std::mem::transmute::<u8, Runtime>(function as u8) };
        with_list(vm, count, |vm, args| runtime::call(vm, function, args))
    }

    fn is_fast_iterable(vm: &mut Vm, value: Value) -> Value { ops::is_fast_iterable(vm, value).into() }
    /// Leaves the new `next`, and whether it has stepped, in the places of the next call's first arguments.
    fn iterator_step(vm: &mut Vm, iterator: Value, next: Value) -> Value {
        let mut next = next;
        Value::from_result(ops::iterator_step(vm, iterator, &mut next).map(|value| {
            vm.leave_results([next, value.is_some().into()]);
            value.unwrap_or(Value::EMPTY)
        }))
    }
    fn for_in_prepare(vm: &mut Vm, object: Object) -> Value { Value::from_result(ops::for_in_prepare(vm, object)) }
    /// Leaves the new index in the place of the next call's first argument.
    fn for_in_next(vm: &mut Vm, object: Object, state: Store, index: Value) -> Value {
        let mut index = index;
        let key = Value::from_result(ops::for_in_next(vm, object, state, &mut index));
        vm.leave_results([index, Value::UNDEFINED]);
        key
    }
}
