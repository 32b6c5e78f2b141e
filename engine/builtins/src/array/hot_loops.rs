//! Loops in JavaScript, for callbacks that have been given many elements.
//!
//! A loop in Rust costs nothing to start, but pays for a call at each element. So once a callback's code has been
//! given enough, it gets its own copy of the loop in JavaScript. The call in that copy only ever sees one function,
//! and the optimizer inlines it, which a loop shared by the whole program would not allow.
//!
//! Each loop does exactly what the generic one does, whatever the callback does to the array.

use tierup_backend::Tier;
use tierup_vm::{JsResult, Kind, Object, Store, Value, Vm};

/// Each loop takes the array, its length, the callback, and one value of its own.
#[derive(Clone, Copy)]
pub(super) enum Loop {
    ForEach,
    /// Says whether the callback gave the truth value.
    AnyGives,
    /// Gives the index of what it finds, and leaves the element in an array of one.
    Find,
    /// Overwrites the elements of an array. They already exist, so no setter can see that.
    Map,
    /// Likewise, and gives how many it kept.
    Filter,
    /// Starts from a total.
    Reduce,
}

const LOOPS: [&str; 6] = [
    "for (let i = 0; i < length; i++) if (i in array) callback(array[i], i, array);",
    "for (let i = 0; i < length; i++) if (i in array && !callback(array[i], i, array) !== extra) return true;
     return false;",
    "for (let i = 0; i < length; i++) {
       const value = array[i];
       if (callback(value, i, array)) return extra[0] = value, i;
     }
     return -1;",
    "for (let i = 0; i < length; i++) if (i in array) extra[i] = callback(array[i], i, array); else delete extra[i];",
    "let count = 0;
     for (let i = 0; i < length; i++) {
       if (!(i in array)) continue;
       const value = array[i];
       if (callback(value, i, array)) extra[count++] = value;
     }
     return count;",
    "for (let i = 0; i < length; i++) if (i in array) extra = callback(extra, array[i], i, array);
     return extra;",
];

impl Loop {
    /// The callback's own copy of this loop, if it has earned one. Its code counts elements until then.
    #[inline]
    pub fn for_callback(self, vm: &mut Vm, array: Object, length: u64, callback: Value) -> JsResult<Option<Value>> {
        let is_dense = array.kind() == Kind::Array && (1..=array.elements().capacity() as u64).contains(&length);
        let Some(code) = callback.as_function().filter(|_| is_dense).map(|function| function.code()) else {
            return Ok(None);
        };
        if let Some(seen) = code.as_callback.get().as_int32() {
            let (settings, seen) = (vm.backend.settings(), seen.saturating_add(length as i32));
            if settings.max_tier != Tier::Optimizing
                || !settings.eager && (seen as u32) < settings.js_array_loop_threshold
            {
                code.as_callback.set(Value::int32(seen));
                return Ok(None);
            }
            let copies = Store::new(vm, LOOPS.len());
            code.edit().as_callback.set(copies.into());
        }
        Store::from_value(code.as_callback.get()).map(|copies| self.copy_in(vm, copies)).transpose()
    }

    #[inline]
    fn copy_in(self, vm: &mut Vm, copies: Store) -> JsResult<Value> {
        if copies.get(self as usize).is_empty() {
            let source = format!("function arrayLoop(array, length, callback, extra) {{ {} }}", LOOPS[self as usize]);
            copies.set(self as usize, crate::script::instantiate(vm, &source)?);
        }
        Ok(copies.get(self as usize))
    }
}
