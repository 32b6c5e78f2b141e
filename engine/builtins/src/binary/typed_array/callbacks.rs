//! The methods that call a function for each element. One that has gone out of bounds meanwhile reads as `undefined`.

use std::ops::Range;

use tierup_vm::{Call, JsResult, List, Value, Vm};

use super::construct::create_species;
use super::validate;
use crate::binary::View;

struct Walk<const BACKWARD: bool> {
    array: View,
    remaining: Range<usize>,
    callback: Value,
    this: Value,
}

struct Visit {
    index: usize,
    element: Value,
    result: Value,
}

impl<const BACKWARD: bool> Walk<BACKWARD> {
    fn start(vm: &mut Vm, call: &Call<'_>) -> JsResult<Self> {
        let (array, length) = validate(vm, call.this)?;
        Ok(Walk { array, remaining: 0..length, callback: call.function_arg(vm, 0)?, this: call.arg(1) })
    }

    #[inline]
    fn next_element(&mut self, vm: &Vm) -> Option<(usize, Value)> {
        let index = if BACKWARD { self.remaining.next_back() } else { self.remaining.next() }?;
        Some((index, self.array.get(vm, index)))
    }

    #[inline]
    fn visit_next(&mut self, vm: &mut Vm) -> JsResult<Option<Visit>> {
        let Some((index, element)) = self.next_element(vm) else { return Ok(None) };
        let result = vm.call(self.callback, self.this, &[element, index.into(), self.array.into()])?;
        Ok(Some(Visit { index, element, result }))
    }

    /// Goes on to the next element for which the callback says `wanted`.
    fn until(&mut self, vm: &mut Vm, wanted: bool) -> JsResult<Option<Visit>> {
        while let Some(visit) = self.visit_next(vm)? {
            if visit.result.to_boolean() == wanted {
                return Ok(Some(visit));
            }
        }
        Ok(None)
    }
}

type Forward = Walk<false>;

pub(super) fn every(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(Forward::start(vm, call)?.until(vm, false)?.is_none().into())
}

pub(super) fn some(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(Forward::start(vm, call)?.until(vm, true)?.is_some().into())
}

pub(super) fn find<const BACKWARD: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(Walk::<BACKWARD>::start(vm, call)?.until(vm, true)?.map_or(Value::UNDEFINED, |found| found.element))
}

pub(super) fn find_index<const BACKWARD: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(Walk::<BACKWARD>::start(vm, call)?.until(vm, true)?.map_or(Value::int32(-1), |found| found.index.into()))
}

pub(super) fn for_each(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut walk = Forward::start(vm, call)?;
    while walk.visit_next(vm)?.is_some() {}
    Ok(Value::UNDEFINED)
}

pub(super) fn map(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut walk = Forward::start(vm, call)?;
    let mapped = create_species(vm, walk.array, walk.remaining.len())?;
    while let Some(visit) = walk.visit_next(vm)? {
        mapped.set(vm, visit.index, visit.result)?;
    }
    Ok(mapped.into())
}

pub(super) fn filter(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut walk = Forward::start(vm, call)?;
    let mut kept = List::new();
    while let Some(found) = walk.until(vm, true)? {
        kept.push(vm, found.element);
    }
    let filtered = create_species(vm, walk.array, kept.len())?;
    kept.iter().enumerate().try_for_each(|(index, &element)| filtered.set(vm, index, element))?;
    Ok(filtered.into())
}

pub(super) fn reduce<const BACKWARD: bool>(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut walk = Walk::<BACKWARD>::start(vm, call)?;
    let initial = call.args.get(1).copied().or_else(|| Some(walk.next_element(vm)?.1));
    let mut total = initial.ok_or_else(|| vm.type_error("Reduce of empty array with no initial value"))?;
    while let Some((index, element)) = walk.next_element(vm) {
        total = vm.call(walk.callback, Value::UNDEFINED, &[total, element, index.into(), call.this])?;
    }
    Ok(total)
}
