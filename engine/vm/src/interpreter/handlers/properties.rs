//! Handlers for named properties and object literals. `ACTION` is the `Action` of the cache's only entry.

use tierup_bytecode::Instruction as I;

use super::calls::call;
use crate::cache::{Action, CacheEntry, ElementCache, PropertyCache};
use crate::interpreter::cursor::{Cursor, cell, general, handlers, throw};
use crate::{Frame, Object, Value};

#[inline(always)]
unsafe fn applies<const ACTION: u8>(entry: &CacheEntry, object: Value) -> bool {
    // An entry with no guard is never replaced, so its action needs no check.
    let is_lasting = ACTION == Action::Inline as u8 || ACTION == Action::OutOfLine as u8;
    // SAFETY: the object is an operand.
    object.is_cell() && unsafe { cell(object) }.tag() == entry.shape.0 && (is_lasting || entry.action as u8 == ACTION)
}

/// Stores through an entry that applies to the object, and that has the given action.
#[inline(always)]
unsafe fn store(at: Cursor, entry: &CacheEntry, action: u8, object: Value, value: Value) -> Value {
    // SAFETY: the object has the entry's shape, and so its slots.
    unsafe {
        let (object, offset) = (Object(cell(object)), entry.offset as usize);
        if action == Action::Inline as u8 {
            at.store(object.0, object.word(offset), value)
        } else if action == Action::OutOfLine as u8 {
            let slots = object.slots().unwrap_unchecked().0;
            at.store(slots, slots.as_ptr::<Value>().byte_add(offset), value)
        } else if action == Action::AddInline as u8 && entry.guard.as_ref().unwrap_unchecked().holds() {
            object.0.set_tag(cell(entry.value).compress());
            object.word(offset).write(value);
            at.barrier(object.0, object.word(offset), true)
        } else {
            at.to(general)
        }
    }
}

handlers! {
    fn get<const ACTION: u8>(at, I::GetProperty { dst, object, .. } | I::GetMethod { dst, object, .. } | I::GetLength { dst, object }) {
        let (object, entry) = (at.get(object), &at.cache::<PropertyCache>().first);
        if applies::<ACTION>(entry, object) {
            std::hint::assert_unchecked(entry.action as u8 == ACTION);
            if let Some(value) = entry.load(cell(object)) {
                return at.write(dst, value);
            }
        }
        at.miss()
    }

    /// For a site that has met several shapes, or a getter.
    fn get_any(at, I::GetProperty { dst, object, .. } | I::GetMethod { dst, object, .. } | I::GetLength { dst, object }) {
        let object = at.get(object);
        if object.is_cell() && let Some(entry) = at.cache::<PropertyCache>().find(at.vm(), cell(object), false) {
            if let Some(value) = entry.load(cell(object)) {
                return at.write(dst, value);
            }
            if entry.action == Action::Call && entry.holds() {
                return call_getter(at.vm, at.frame, at.pc, entry.value, object);
            }
        }
        at.miss()
    }

    fn set<const ACTION: u8>(at, I::SetProperty { object, src, .. } | I::DefineProperty { object, src, .. }) {
        let (object, entry) = (at.get(object), &at.cache::<PropertyCache>().first);
        if applies::<ACTION>(entry, object) { store(at, entry, ACTION, object, at.get(src)) } else { at.miss() }
    }

    fn set_any(at, I::SetProperty { object, src, .. } | I::DefineProperty { object, src, .. }) {
        let object = at.get(object);
        match object.is_cell().then(|| at.cache::<PropertyCache>().find(at.vm(), cell(object), true)) {
            Some(Some(entry)) => store(at, entry, entry.action as u8, object, at.get(src)),
            _ => at.miss(),
        }
    }

    fn get_private(at, I::GetPrivate { dst, object, key }) {
        let (object, cache) = (at.get(object), &at.cache::<ElementCache>().named);
        let entry = (object.is_cell() && cache.key.raw() == at.get(key)).then(|| cache.find(at.vm(), cell(object), false));
        match entry.flatten().and_then(|entry| entry.load(cell(object))) {
            Some(value) => at.write(dst, value),
            None => at.to(general),
        }
    }

    fn set_private(at, I::SetPrivate { object, key, src } | I::DefinePrivate { object, key, src }) {
        let (object, cache) = (at.get(object), &at.cache::<ElementCache>().named);
        match (object.is_cell() && cache.key.raw() == at.get(key)).then(|| cache.find(at.vm(), cell(object), true)) {
            Some(Some(entry)) => store(at, entry, entry.action as u8, object, at.get(src)),
            _ => at.to(general),
        }
    }

    fn new_object(at, I::NewObject { dst, values, .. }) {
        let values = std::slice::from_raw_parts(Frame::registers(at.frame).add(values.first.index()), values.count.into());
        at.write(dst, Object::with_values(at.vm(), *at.cache(), values).into())
    }

    fn instance_of(at, I::InstanceOf { dst, lhs, rhs }) {
        let (target, entry) = (at.get(rhs), &at.cache::<PropertyCache>().first);
        if !applies::<{ Action::Constant as u8 }>(entry, target) || !entry.holds() || !target.is_object() {
            return at.to(general);
        }
        at.save();
        match crate::ops::instance_of_with(at.vm(), at.get(lhs), target, entry.value) {
            Ok(result) => at.write(dst, result.into()),
            Err(_) => at.to(throw),
        }
    }
}

#[inline(never)]
unsafe fn call_getter(vm: *mut crate::Vm, frame: *mut Frame, pc: *mut crate::Op, getter: Value, this: Value) -> Value {
    // SAFETY: the instruction is a property read, whose `dst` is where a call's is.
    unsafe { call(Cursor { vm, frame, pc }, getter, this, 0, None) }
}
