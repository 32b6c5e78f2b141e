//! Handlers for elements and for iterating arrays. `KIND` is the one `Kind` of object that the site has indexed, or 0.

use tierup_bytecode::Instruction as I;

use crate::cache::{ElementCache, ElementSeen};
use crate::interpreter::cursor::{Cursor, cell, general, handlers, throw};
use crate::{JsString, Kind, Object, ObjectFlags, TypedArray, Value};

/// The object and the index, if they are of the site's kind and an int32. A negative index is huge.
#[inline(always)]
unsafe fn indexed<const KIND: u8>(at: Cursor, object: Value, key: Value) -> Option<(Object, usize)> {
    // SAFETY: the object is an operand, and the instruction has an element cache.
    unsafe {
        let target = (key.is_int32() && object.is_cell()).then(|| Object(cell(object)))?;
        if KIND == 0 && target.kind() >= Kind::Object {
            at.cache::<ElementCache>().kinds |= ElementCache::bit(target.kind());
        } else if KIND == 0 || target.0.kind() != KIND {
            return None;
        }
        Some((target, key.bits() as i32 as usize))
    }
}

#[inline(always)]
unsafe fn load<const KIND: u8>(at: Cursor, object: Value, key: Value) -> Option<Value> {
    // SAFETY: the caller is a handler.
    let (target, index) = unsafe { indexed::<KIND>(at, object, key) }?;
    if target.kind().is_typed_array() { TypedArray(target).get_fast(index) } else { target.dense_element(index) }
}

handlers! {
    fn get<const KIND: u8>(at, I::GetElement { dst, object, key }) {
        match load::<KIND>(at, at.get(object), at.get(key)) {
            Some(value) => at.write(dst, value),
            None if KIND == 0 => at.to(get_other),
            None => at.miss(),
        }
    }

    fn get_index<const KIND: u8>(at, I::GetIndex { dst, object, index }) {
        match load::<KIND>(at, at.get(object), Value::int32(index)) {
            Some(value) => at.write(dst, value),
            None => at.miss(),
        }
    }

    fn get_other(at, I::GetElement { dst, object, key }) {
        let (object, key, cache) = (at.get(object), at.get(key), at.cache::<ElementCache>());
        if cache.seen.contains(ElementSeen::STRING)
            && let Some((chars, index)) = object.as_string().and_then(JsString::flat_chars).zip(key.as_int32())
            && let Some(unit) = chars.get(index as usize).and_then(|unit| at.vm().single_units.get(usize::from(unit))?.get())
        {
            return at.write(dst, unit.into());
        }
        at.save();
        at.finish(dst, cache.get(at.vm(), object, key))
    }

    fn set<const KIND: u8>(at, I::SetElement { object, key, src, .. }) {
        let value = at.get(src);
        let Some((target, index)) = indexed::<KIND>(at, at.get(object), at.get(key)) else {
            return if KIND == 0 { at.to(set_other) } else { at.miss() };
        };
        let seen = &mut at.cache::<ElementCache>().seen;
        if target.kind().is_typed_array() {
            let is_expected = value.is_int32() || value.is_number() && seen.contains(ElementSeen::DOUBLE_VALUE);
            return if is_expected && TypedArray(target).set_fast(index, value) { at.next() } else { at.miss() };
        }
        let elements = target.elements();
        if index < elements.capacity() {
            let slot = elements.as_ptr().add(index);
            if !(*slot).is_empty() && !target.flags().contains(ObjectFlags::FROZEN) {
                return at.store(elements.0, slot, value);
            }
            if target.is_fast_array(at.vm()) && index <= target.array_length() as usize {
                *seen |= ElementSeen::GROWTH;
                target.store_array_length(target.array_length().max(index as u32 + 1));
                return at.store(elements.0, slot, value);
            }
        }
        at.to(set_other)
    }

    fn set_other(at, I::SetElement { strict, object, key, src }) {
        at.save();
        match at.cache::<ElementCache>().set(at.vm(), at.get(object), at.get(key), at.get(src), strict) {
            Ok(()) => at.next(),
            Err(_) => at.to(throw),
        }
    }

    /// For a site that has stepped through an array by index.
    fn step_array(at, I::IteratorStep { dst, iterator, next, target }) {
        if let Some(index) = at.get(next).as_int32()
            && let Some(value) = at.get(iterator).as_object().and_then(|array| array.dense_element(index as usize))
        {
            at.set(next, Value::int32(index + 1));
            at.set(dst, value);
            return at.jump::<false>(target);
        }
        at.to(general)
    }
}
