//! Loops in JavaScript, for callbacks that have been given many elements.
//!
//! A loop in Rust costs nothing to start, but pays for a call at each element. So once a callback's code has been
//! given enough, it gets its own copy of the loop in JavaScript. The call in that copy only ever sees one function,
//! and the optimizer inlines it, which a loop shared by the whole program would not allow. The optimizer also calls
//! the copy in place of the method, where it can see the callback.
//!
//! A loop starts on an ordinary dense array of the default species, and then does exactly what the generic one does,
//! whatever the callback does to the array. It writes only over elements that exist, so that no setter can see it.

use tierup_backend::Tier;
use tierup_vm::{Attributes, Call, Code, Gc, JsResult, Native, Object, PropertyKey, Store, Value, Vm};

use super::like;

pub(super) struct Loop {
    /// The statements before the loop, in it, and after it.
    parts: [&'static str; 3],
}

pub(super) const FOR_EACH: Loop = Loop { parts: ["", "if (i in array) callback(array[i], i, array);", ""] };
pub(super) const SOME: Loop =
    Loop { parts: ["", "if (i in array && callback(array[i], i, array)) return true;", "return false;"] };
pub(super) const EVERY: Loop =
    Loop { parts: ["", "if (i in array && !callback(array[i], i, array)) return false;", "return true;"] };
pub(super) const FIND: Loop =
    Loop { parts: ["", "const value = array[i]; if (callback(value, i, array)) return value;", ""] };
pub(super) const FIND_INDEX: Loop = Loop { parts: ["", "if (callback(array[i], i, array)) return i;", "return -1;"] };
pub(super) const REDUCE: Loop =
    Loop { parts: ["", "if (i in array) total = callback(total, array[i], i, array);", "return total;"] };
pub(super) const MAP: Loop = Loop {
    parts: [
        "const mapped = filled(length);",
        "if (i in array) mapped[i] = callback(array[i], i, array); else delete mapped[i];",
        "return mapped;",
    ],
};
pub(super) const FILTER: Loop = Loop {
    parts: [
        "const kept = filled(length); let count = 0;",
        "if (i in array) { const value = array[i]; if (callback(value, i, array)) kept[count++] = value; }",
        "kept.length = count; return kept;",
    ],
};

/// Makes an array of some length with no holes.
static FILLED: Native = Native::new("filled", 1, |vm, call| {
    let length = call.arg(0).to_uint32(vm)? as usize;
    let store = Store::new(vm, length);
    store.edit(0..length, |values| values.fill(Value::UNDEFINED));
    Ok(Object::array_from_store(vm, store, length).into())
});

impl Loop {
    /// The fast path of the method with this `name`, if the callback has earned one.
    #[inline]
    pub fn run(&self, vm: &mut Vm, call: &Call<'_>, name: PropertyKey, arity: usize) -> JsResult<Option<Value>> {
        let (Some(array), Some(callback)) = (call.this.as_object(), call.arg(0).as_function()) else { return Ok(None) };
        let code = callback.code();
        if call.args.len() != arity || !array.is_fast_array(vm) || code.realm != vm.realm() {
            return Ok(None);
        }
        let Some(copies) = copies(vm, code, array.array_length()).filter(|_| like::has_default_species(vm, array))
        else {
            return Ok(None);
        };
        let copy = match copies.shape().find(name) {
            Some((slot, _)) => copies.slot(slot),
            None => self.instantiate(vm, name).inspect(|&copy| copies.put(vm, name, copy, Attributes::PLAIN))?,
        };
        vm.call(copy, Value::UNDEFINED, &[call.this, call.arg(0), call.arg(1)]).map(Some)
    }

    #[cold]
    fn instantiate(&self, vm: &mut Vm, name: PropertyKey) -> JsResult<Value> {
        let [before, body, after] = self.parts;
        let source = format!(
            "filled => function {name}(array, callback, total) {{
               const length = array.length; {before} for (let i = 0; i < length; i++) {{ {body} }} {after}
             }}"
        );
        let (make, filled) = (crate::script::instantiate(vm, &source)?, FILLED.closure(vm, Value::UNDEFINED));
        vm.call(make, Value::UNDEFINED, &[filled.into()])
    }
}

/// The object that has a callback's loops, by method name. Until it has earned one, its code counts elements.
#[inline]
fn copies(vm: &Vm, code: Gc<Code>, length: u32) -> Option<Object> {
    if let Some(seen) = code.as_callback.get().as_int32() {
        // The call itself counts too, so that the copy is there by the time that the caller is optimized.
        let (settings, seen) = (vm.backend.settings(), seen.saturating_add_unsigned(length + 4));
        let is_earned = settings.eager || seen as u32 >= settings.js_array_loop_threshold;
        match is_earned && settings.max_tier == Tier::Optimizing {
            true => code.edit().as_callback.set(crate::object::new_bare(vm).into()),
            false => code.as_callback.set(Value::int32(seen)),
        }
    }
    code.as_callback.get().as_object()
}
