//! The iteration protocol, and the shortcuts that make it free for arrays and cheap for built-in iterators.

use crate::{Assumption, JsResult, List, Object, Value, Vm, key};

/// Iterating an ordinary array does just what reading it by index would.
pub static FAST_ARRAY_ITERATION: Assumption = Assumption::new(|vm, watchpoint| {
    let (arrays, iterators) =
        (vm.intrinsic(vm.library.array_prototype), vm.intrinsic(vm.library.array_iterator_prototype));
    let values = vm.intrinsic(vm.library.array_values);
    let next = iterators.watch_constant(vm, key!(vm, "next"), watchpoint).and_then(Value::as_object);
    // A getter that a hole leads to could resize the array after its length has been read.
    vm.no_indexed_prototypes.holds()
        && {
            watchpoint.depend_on(&vm.no_indexed_prototypes);
            arrays.watch_constant(vm, key!(vm, "@@iterator"), watchpoint) == Some(values.into())
        }
        && next.and_then(Object::builtin_name) == Some((vm.library.array_iterator_prototype.name, "next"))
        && iterators.watch_constant(vm, key!(vm, "return"), watchpoint) == Some(Value::UNDEFINED)
});

/// `JumpIfFastIterable`
#[inline]
pub fn is_fast_iterable(vm: &mut Vm, value: Value) -> bool {
    let Some(array) = value.as_kind(crate::Kind::Array) else { return false };
    let usual = vm.array_shape();
    let inherits_iterator = array.shape() == usual
        || array.prototype() == usual.prototype
            && !array.flags().contains(crate::ObjectFlags::SPARSE)
            && array.shape().find(key!(vm, "@@iterator")).is_none();
    inherits_iterator && vm.holds(&FAST_ARRAY_ITERATION)
}

/// `IteratorStep`: the next value or the empty value, or nothing if `next` must be called.
#[inline]
pub fn iterator_step(vm: &mut Vm, iterator: Value, next: &mut Value) -> JsResult<Option<Value>> {
    if let (Some(index), Some(array)) = (next.as_int32(), iterator.as_kind(crate::Kind::Array)) {
        // The index is unsigned, and so covers the longest array.
        if index as u32 >= array.array_length() {
            return Ok(Some(Value::EMPTY));
        }
        let value = array.get_index(vm, u64::from(index as u32))?;
        *next = Value::int32(index.wrapping_add(1));
        return Ok(Some(value));
    }
    let step = next.as_object().and_then(Object::native).and_then(|native| native.step);
    step.map(|step| Ok(step(vm, iterator)?.unwrap_or(Value::EMPTY))).transpose()
}

/// <https://tc39.es/ecma262/#sec-iterator-records>, for built-ins.
#[derive(Clone, Copy)]
pub struct IteratorRecord {
    pub iterator: Value,
    /// The `next` method, or an index if the iterator is really an array.
    pub next: Value,
}
tierup_heap::trace_fields!(IteratorRecord { iterator, next });

impl IteratorRecord {
    /// <https://tc39.es/ecma262/#sec-getiterator>. The record may only be stepped and closed.
    pub fn open(vm: &mut Vm, iterable: Value) -> JsResult<IteratorRecord> {
        if is_fast_iterable(vm, iterable) {
            return Ok(IteratorRecord { iterator: iterable, next: Value::int32(0) });
        }
        let method = if iterable.is_nullish() { iterable } else { iterable.get(vm, key!(vm, "@@iterator"))? };
        if !method.is_callable() {
            return Err(vm.type_error(format!("{iterable} is not iterable")));
        }
        IteratorRecord::from_method(vm, iterable, method)
    }

    /// <https://tc39.es/ecma262/#sec-getiteratorfrommethod>
    pub fn from_method(vm: &mut Vm, iterable: Value, method: Value) -> JsResult<IteratorRecord> {
        match vm.call(method, iterable, &[])?.as_object() {
            Some(iterator) => IteratorRecord::direct(vm, iterator),
            None => Err(vm.type_error("Result of the Symbol.iterator method is not an object")),
        }
    }

    /// <https://tc39.es/ecma262/#sec-getiteratordirect>
    pub fn direct(vm: &mut Vm, iterator: Object) -> JsResult<IteratorRecord> {
        let next = iterator.get(vm, key!(vm, "next"))?;
        Ok(IteratorRecord { iterator: iterator.into(), next: if next.is_number() { Value::UNDEFINED } else { next } })
    }

    /// <https://tc39.es/ecma262/#sec-iteratorstepvalue>
    #[inline]
    pub fn step(&mut self, vm: &mut Vm) -> JsResult<Option<Value>> {
        if let Some(value) = iterator_step(vm, self.iterator, &mut self.next)? {
            return Ok(value.non_empty());
        }
        let result = vm.call(self.next, self.iterator, &[])?;
        if !result.is_object() {
            return Err(vm.type_error(format!("Iterator result {result} is not an object")));
        }
        let is_done = super::get_property(vm, result, key!(vm, "done"))?.to_boolean();
        (!is_done).then(|| super::get_property(vm, result, key!(vm, "value"))).transpose()
    }

    /// <https://tc39.es/ecma262/#sec-iteratorclose>
    pub fn close<T>(&self, vm: &mut Vm, completion: JsResult<T>) -> JsResult<T> {
        let call_return = |vm: &mut Vm| {
            let iterator = match self.next.as_int32() {
                Some(index) => (vm.library.resume_array_iterator)(vm, self.iterator, index as u32),
                None => self.iterator,
            };
            let method = iterator.get_method(vm, key!(vm, "return"))?;
            method.map(|method| vm.call(method, iterator, &[])).transpose()
        };
        match completion {
            _ if self.next.is_int32() && vm.holds(&FAST_ARRAY_ITERATION) => completion,
            Ok(value) => match call_return(vm)? {
                Some(result) if !result.is_object() => Err(vm.type_error(format!("{result} is not an object"))),
                _ => Ok(value),
            },
            Err(throw) => {
                let exception = vm.catch(throw)?;
                if let Err(ignored) = call_return(vm) {
                    vm.catch(ignored)?;
                }
                Err(vm.throw(exception))
            }
        }
    }

    /// Calls `visit` with each remaining value, and closes the iterator if that throws.
    pub fn for_each(mut self, vm: &mut Vm, mut visit: impl FnMut(&mut Vm, Value) -> JsResult<()>) -> JsResult<()> {
        while let Some(value) = self.step(vm)? {
            vm.check_stack()?;
            if let Err(throw) = visit(vm, value) {
                return self.close(vm, Err(throw));
            }
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-iteratortolist>
    pub fn to_list(self, vm: &mut Vm) -> JsResult<List> {
        let mut list = List::new();
        self.for_each(vm, |vm, value| {
            list.push(vm, value);
            Ok(())
        })?;
        Ok(list)
    }
}

static RESULT_SHAPE: crate::PerRealm = crate::PerRealm::new(|vm| {
    let root = crate::Shape::root(vm, crate::Kind::Object, vm.realm().object_shape().prototype, 2);
    let plain = crate::Attributes::PLAIN;
    root.with_property(vm, key!(vm, "value"), plain).with_property(vm, key!(vm, "done"), plain).into()
});

impl Vm {
    /// <https://tc39.es/ecma262/#sec-createiterresultobject>
    #[inline]
    pub fn iterator_result(&mut self, value: Value, done: bool) -> Value {
        let shape = self.per_realm_shape(&RESULT_SHAPE);
        Object::with_values(self, shape, &[value, done.into()]).into()
    }
}
