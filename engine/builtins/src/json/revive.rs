//! `JSON.parse` with a reviver.

use tierup_vm::{Attributes, JsResult, JsString, Object, PropertyKey, Value, Vm, key, ops};

pub(super) fn parse_and_revive(vm: &mut Vm, text: JsString, reviver: Value) -> JsResult<Value> {
    let (value, record) = super::parse::parse_with_record(vm, text)?;
    let root = Object::new(vm);
    root.put(vm, key!(vm, ""), value, Attributes::PLAIN);
    internalize(vm, reviver, root, key!(vm, ""), record.as_object())
}

/// <https://tc39.es/ecma262/#sec-internalizejsonproperty>
fn internalize(
    vm: &mut Vm,
    reviver: Value,
    holder: Object,
    key: PropertyKey,
    record: Option<Object>,
) -> JsResult<Value> {
    vm.check_stack()?;
    let value = holder.get(vm, key)?;
    let is_unchanged = |record: &Object| record.dense_element(0).is_some_and(|parsed| ops::same_value(parsed, value));
    let source = record.filter(is_unchanged).and_then(|record| record.dense_element(1));
    let context = Object::new(vm);
    if let Some(object) = value.as_object() {
        let revive_member = |vm: &mut Vm, key| {
            let record = source.and_then(|records| records.as_object()?.ordinary_get_own_property(vm, key));
            match internalize(vm, reviver, object, key, record.and_then(|record| record.value.as_object()))? {
                Value::UNDEFINED => object.delete(vm, key).map(drop),
                revived => object.create_data_property(vm, key, revived).map(drop),
            }
        };
        if object.is_array(vm)? {
            (0..object.length_of_array_like(vm)?)
                .try_for_each(|index| revive_member(vm, PropertyKey::from_u64(vm, index)))?;
        } else {
            let keys = crate::object::enumerable_keys(vm, object)?;
            keys.iter().try_for_each(|&key| revive_member(vm, PropertyKey::from_raw(key)))?;
        }
    } else if let Some(source) = source {
        context.put(vm, key!(vm, "source"), source, Attributes::PLAIN);
    }
    vm.call(reviver, holder.into(), &[key.to_value(vm), value, context.into()])
}
