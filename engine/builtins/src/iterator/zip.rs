//! `Iterator.zip` and `Iterator.zipKeyed`.

use tierup_vm::ops::{self, IteratorRecord};
use tierup_vm::{Attributes, Call, JsResult, List, Object, PropertyKey, Value, Vm, key, trace_fields};

use super::helper::Machine;
use super::open_flattenable;
use crate::object::{self, Keys};
use crate::options;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Shortest,
    Longest,
    Strict,
}

pub(super) struct Zip {
    mode: Mode,
    /// An iterator that has ended or thrown is empty here.
    iterators: List,
    next_methods: List,
    padding: List,
    /// For `zipKeyed`, the raw key of each iterator.
    keys: Option<List>,
}
trace_fields!(Zip { iterators, next_methods, padding, keys });

impl Zip {
    /// An empty one, and its `padding` option.
    fn from_options(vm: &mut Vm, call: &Call<'_>) -> JsResult<(Zip, Option<Object>)> {
        let modes = [("shortest", Mode::Shortest), ("longest", Mode::Longest), ("strict", Mode::Strict)];
        let mode = options::choice(vm, call.arg(1), key!(vm, "mode"), &modes)?;
        let padding =
            if mode == Mode::Longest { options::get(vm, call.arg(1), key!(vm, "padding"))? } else { Value::UNDEFINED };
        if !padding.is_undefined() && !padding.is_object() {
            return Err(vm.type_error("The padding must be an object"));
        }
        let (iterators, next_methods) = Default::default();
        Ok((Zip { mode, iterators, next_methods, padding: List::new(), keys: None }, padding.as_object()))
    }

    fn add(&mut self, vm: &mut Vm, iterable: Value) -> JsResult<()> {
        let record = open_flattenable(vm, iterable, false)?;
        self.iterators.push(vm, record.iterator);
        self.next_methods.push(vm, record.next);
        Ok(())
    }

    fn open(&self, index: usize) -> Option<IteratorRecord> {
        self.iterators[index].non_empty().map(|iterator| IteratorRecord { iterator, next: self.next_methods[index] })
    }

    /// <https://tc39.es/ecma262/#sec-iteratorcloseall>
    pub fn close<T>(&self, vm: &mut Vm, completion: JsResult<T>) -> JsResult<T> {
        let open = (0..self.iterators.len()).rev().filter_map(|index| self.open(index));
        open.fold(completion, |completion, record| record.close(vm, completion))
    }

    fn or_close<T>(&self, vm: &mut Vm, result: JsResult<T>) -> JsResult<T> {
        result.or_else(|throw| self.close(vm, Err(throw)))
    }

    /// Does something with one iterator, which is over if that gives nothing or throws.
    fn advance<T>(
        &mut self,
        vm: &mut Vm,
        index: usize,
        step: impl FnOnce(&mut IteratorRecord, &mut Vm) -> JsResult<Option<T>>,
    ) -> JsResult<Option<T>> {
        let result = self.open(index).map_or(Ok(None), |mut record| step(&mut record, vm));
        if !matches!(result, Ok(Some(_))) {
            self.iterators.set(index, Value::EMPTY);
        }
        self.or_close(vm, result)
    }

    /// In strict mode, after the iterator at `ended` has: all the others must end in the same round.
    fn require_even_end(&mut self, vm: &mut Vm, ended: usize) -> JsResult<Option<Value>> {
        let mut is_even = ended == 0;
        for index in 1..self.iterators.len() {
            is_even = is_even && self.advance(vm, index, skip)?.is_none();
        }
        let result = if is_even { Ok(None) } else { Err(vm.type_error("The iterators differ in length")) };
        self.close(vm, result)
    }

    pub fn step(&mut self, vm: &mut Vm) -> JsResult<Option<Value>> {
        let (mut items, mut is_all_padding) = (List::with_capacity(vm, self.iterators.len()), true);
        for index in 0..self.iterators.len() {
            let item = self.advance(vm, index, IteratorRecord::step)?;
            match self.mode {
                Mode::Shortest if item.is_none() => return self.close(vm, Ok(None)),
                Mode::Strict if item.is_none() => return self.require_even_end(vm, index),
                _ => items.push(vm, item.or(self.padding.get(index).copied()).unwrap_or_default()),
            }
            is_all_padding &= item.is_none();
        }
        Ok((!is_all_padding).then(|| self.combine(vm, items).into()))
    }

    fn combine(&self, vm: &mut Vm, items: List) -> Object {
        let Some(keys) = &self.keys else { return Object::array_from_list(vm, items) };
        let result = object::new_bare(vm);
        keys.iter()
            .zip(&*items)
            .for_each(|(&key, &item)| result.put(vm, PropertyKey::from_raw(key), item, Attributes::PLAIN));
        result
    }

    fn pad_from_iterable(&mut self, vm: &mut Vm, padding: Object) -> JsResult<()> {
        let mut source = IteratorRecord::open(vm, padding.into())?;
        while self.padding.len() < self.iterators.len() {
            let Some(item) = source.step(vm)? else { return Ok(()) };
            self.padding.push(vm, item);
        }
        source.close(vm, Ok(()))
    }
}

/// IteratorStep: passes over an item, if there is one, without reading its value.
pub(super) fn skip(record: &mut IteratorRecord, vm: &mut Vm) -> JsResult<Option<()>> {
    let result = vm.call(record.next, record.iterator, &[])?;
    if !result.is_object() {
        return Err(vm.type_error(format!("Iterator result {result} is not an object")));
    }
    Ok((!ops::get_property(vm, result, key!(vm, "done"))?.to_boolean()).then_some(()))
}

pub(super) fn zip(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (iterables, (mut zip, padding)) = (call.object_arg(vm, 0)?, Zip::from_options(vm, call)?);
    let mut input = IteratorRecord::open(vm, iterables.into())?;
    loop {
        let next = input.step(vm);
        let Some(iterable) = zip.or_close(vm, next)? else { break };
        let added = zip.add(vm, iterable);
        let added = zip.or_close(vm, added);
        super::or_close(vm, input, added)?;
    }
    let padded = padding.map_or(Ok(()), |padding| zip.pad_from_iterable(vm, padding));
    zip.or_close(vm, padded)?;
    Ok(Machine::Zip(zip).into_object(vm))
}

pub(super) fn zip_keyed(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (iterables, (mut zip, padding)) = (call.object_arg(vm, 0)?, Zip::from_options(vm, call)?);
    let mut keys = List::new();
    let opened = object::for_each_enumerable(vm, iterables, Keys::All, |vm, key, iterable| match iterable {
        Value::UNDEFINED => Ok(()),
        _ => zip.add(vm, iterable).map(|()| keys.push(vm, key.raw())),
    });
    zip.or_close(vm, opened)?;
    for (padding, &key) in padding.into_iter().cycle().zip(&*keys) {
        let item = padding.get(vm, PropertyKey::from_raw(key));
        let item = zip.or_close(vm, item)?;
        zip.padding.push(vm, item);
    }
    Ok(Machine::Zip(Zip { keys: Some(keys), ..zip }).into_object(vm))
}
