//! The methods that combine or compare a set with something set-like.

use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Call, JsResult, Value, Vm, key};

use super::keyed::{create, this};
use super::table::SetTable;

/// <https://tc39.es/ecma262/#sec-set-records>
struct SetLike {
    object: Value,
    size: u64,
    has: Value,
    keys: Value,
}

impl SetLike {
    fn has(&self, vm: &mut Vm, key: Value) -> JsResult<bool> {
        Ok(vm.call(self.has, self.object, &[key])?.to_boolean())
    }

    fn keys(&self, vm: &mut Vm) -> JsResult<IteratorRecord> {
        IteratorRecord::from_method(vm, self.object, self.keys)
    }

    /// Whether this gives the `expected` answer for each key of `set`.
    fn answers_all(&self, vm: &mut Vm, set: SetTable, expected: bool) -> JsResult<Value> {
        for (key, _) in set.iter() {
            if self.has(vm, key)? != expected {
                return Ok(Value::FALSE);
            }
        }
        Ok(Value::TRUE)
    }

    /// Whether `set` gives the `expected` answer for each key of this.
    fn is_all_answered(&self, vm: &mut Vm, set: SetTable, expected: bool) -> JsResult<Value> {
        let mut keys = self.keys(vm)?;
        while let Some(key) = keys.step(vm)? {
            if set.has(key) != expected {
                return keys.close(vm, Ok(Value::FALSE));
            }
        }
        Ok(Value::TRUE)
    }
}

fn operands(vm: &mut Vm, call: &Call<'_>) -> JsResult<(SetTable, SetLike)> {
    let (set, object) = (this(vm, call)?, call.object_arg(vm, 0)?);
    let size = object.get(vm, key!(vm, "size"))?.to_number(vm)?;
    if size.is_nan() {
        return Err(vm.type_error("The 'size' property must be a number"));
    }
    if size <= -1.0 {
        return Err(vm.range_error("The 'size' property must not be negative"));
    }
    let has = object.get(vm, key!(vm, "has"))?.require_callable(vm)?;
    let keys = object.get(vm, key!(vm, "keys"))?.require_callable(vm)?;
    Ok((set, SetLike { object: object.into(), size: size as u64, has, keys }))
}

fn copy(vm: &mut Vm, set: SetTable) -> SetTable {
    let copy = create(vm);
    copy.copy_from(vm, set);
    copy
}

pub(super) fn union(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (set, other) = operands(vm, call)?;
    let (keys, result) = (other.keys(vm)?, copy(vm, set));
    keys.for_each(vm, |vm, key| result.set(vm, key, key))?;
    Ok(result.0.into())
}

pub(super) fn intersection(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let ((set, other), result) = (operands(vm, call)?, create::<1>(vm));
    if set.size() as u64 <= other.size {
        set.iter().try_for_each(|(key, _)| if other.has(vm, key)? { result.set(vm, key, key) } else { Ok(()) })?;
    } else {
        other.keys(vm)?.for_each(vm, |vm, key| if set.has(key) { result.set(vm, key, key) } else { Ok(()) })?;
    }
    Ok(result.0.into())
}

pub(super) fn difference(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (set, other) = operands(vm, call)?;
    let result = copy(vm, set);
    if set.size() as u64 <= other.size {
        result
            .iter()
            .try_for_each(|(key, _)| other.has(vm, key).map(|is_shared| _ = is_shared && result.delete(vm, key)))?;
    } else {
        other.keys(vm)?.for_each(vm, |vm, key| Ok(_ = result.delete(vm, key)))?;
    }
    Ok(result.0.into())
}

pub(super) fn symmetric_difference(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (set, other) = operands(vm, call)?;
    let (keys, result) = (other.keys(vm)?, copy(vm, set));
    keys.for_each(vm, |vm, key| if set.has(key) { Ok(_ = result.delete(vm, key)) } else { result.set(vm, key, key) })?;
    Ok(result.0.into())
}

pub(super) fn is_subset_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (set, other) = operands(vm, call)?;
    if set.size() as u64 > other.size { Ok(Value::FALSE) } else { other.answers_all(vm, set, true) }
}

pub(super) fn is_superset_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (set, other) = operands(vm, call)?;
    if (set.size() as u64) < other.size { Ok(Value::FALSE) } else { other.is_all_answered(vm, set, true) }
}

pub(super) fn is_disjoint_from(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (set, other) = operands(vm, call)?;
    if set.size() as u64 <= other.size {
        other.answers_all(vm, set, false)
    } else {
        other.is_all_answered(vm, set, false)
    }
}
