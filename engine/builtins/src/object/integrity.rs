//! Preventing extensions, sealing and freezing.

use tierup_vm::{Descriptor, JsResult, Object, ObjectFlags, PropertyKey, Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    /// Only not extensible.
    Closed,
    Sealed,
    Frozen,
}

/// <https://tc39.es/ecma262/#sec-setintegritylevel>
fn set_integrity_level(vm: &mut Vm, object: Object, level: Level) -> JsResult<bool> {
    if level != Level::Closed && !object.kind().is_exotic() {
        object.ordinary_restrict(vm, level == Level::Frozen);
        return Ok(true);
    }

    let closed = object.prevent_extensions(vm)?;
    if !closed || level == Level::Closed {
        return Ok(closed);
    }
    for key in object.own_keys(vm)?.iter().map(|&raw| PropertyKey::from_raw(raw)) {
        let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
        if level == Level::Frozen {
            let Some(current) = object.get_own_property(vm, key)? else { continue };
            descriptor.writable = current.accessor().is_none().then_some(false);
        }
        object.define_or_throw(vm, key, descriptor)?;
    }
    Ok(true)
}

pub(super) fn restrict(vm: &mut Vm, value: Value, level: Level) -> JsResult<Value> {
    match value.as_object() {
        Some(object) if !set_integrity_level(vm, object, level)? => {
            Err(vm.type_error(format!("Cannot prevent extensions of {value}")))
        }
        _ => Ok(value),
    }
}

/// <https://tc39.es/ecma262/#sec-testintegritylevel>. A primitive is at every level.
pub(super) fn test(vm: &mut Vm, value: Value, level: Level) -> JsResult<bool> {
    let Some(object) = value.as_object().filter(|object| !object.flags().contains(ObjectFlags::FROZEN)) else {
        return Ok(true);
    };
    let extensible = object.is_extensible(vm)?;
    if extensible || level == Level::Closed {
        return Ok(!extensible);
    }
    for key in object.own_keys(vm)?.iter().map(|&raw| PropertyKey::from_raw(raw)) {
        let property = object.get_own_property(vm, key)?;
        if property.is_some_and(|found| found.is_configurable() || level == Level::Frozen && found.is_writable()) {
            return Ok(false);
        }
    }
    Ok(true)
}
