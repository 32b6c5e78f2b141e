//! The cache of a site that reads or writes a global binding: the address of the binding's value.

use tierup_heap::{CellPtr, Gc, Trace, Tracer};

use super::Owner;
use crate::store::store_in;
use crate::{Attributes, Code, JsResult, Object, PropertyKey, Value, Vm, Watchpoint, ops};

pub struct GlobalCache {
    pub key: PropertyKey,
    pub binding: Option<GlobalBinding>,
    owner: Owner,
    /// Some access could not be cached.
    pub saw_uncacheable: bool,
}

/// An initialized data property of the global object, or of a realm's lexical bindings. One that a store has cached is
/// [`Attributes::VARIABLE`]. For any other, `Object::watch_constant` on the holder may give its value.
pub struct GlobalBinding {
    pub guard: Watchpoint,
    pub address: *mut Value,
    /// The cell that `address` is in, for the write barrier.
    pub cell: CellPtr,
    pub holder: Object,
}

impl Trace for GlobalCache {
    fn trace(&self, tracer: &mut Tracer) {
        self.key.trace(tracer);
        self.binding.iter().for_each(|binding| binding.cell.trace(tracer));
    }
}

impl GlobalCache {
    pub(crate) fn new(code: Gc<Code>, key: PropertyKey) -> GlobalCache {
        GlobalCache { key, binding: None, owner: Owner::new(code), saw_uncacheable: false }
    }

    #[inline(always)]
    pub(crate) fn try_get(&self) -> Option<Value> {
        // SAFETY: the address is right while the guard holds.
        self.binding.as_ref().filter(|binding| binding.guard.holds()).map(|binding| unsafe { *binding.address })
    }

    #[inline(always)]
    pub(crate) fn try_set(&self, value: Value) -> bool {
        let binding = self.binding.as_ref().filter(|binding| binding.guard.holds());
        // SAFETY: the address is right while the guard holds.
        binding.map(|binding| unsafe { store_in(binding.cell, binding.address, value) }).is_some()
    }

    /// The object that has the binding, or else the global object.
    fn holder(&self, vm: &mut Vm) -> JsResult<Object> {
        let lexicals = vm.realm().lexicals();
        match lexicals.shape().find(self.key) {
            Some((slot, _)) if lexicals.slot(slot).is_empty() => {
                Err(vm.reference_error(format!("Cannot access '{}' before initialization", self.key)))
            }
            Some(_) => Ok(lexicals),
            None => Ok(vm.global()),
        }
    }

    /// Caches the holder's own data property if it has all of `required`.
    fn bind(&mut self, vm: &Vm, holder: Object, required: Attributes) {
        match holder.shape().find(self.key) {
            Some((slot, attributes))
                if attributes & (required | Attributes::ACCESSOR | Attributes::LAZY) == required =>
            {
                let (cell, address) = holder.slot_address(slot);
                self.binding = Some(GlobalBinding { guard: holder.watch_layout(vm), address, cell, holder });
                self.owner.changed(vm);
            }
            _ => self.saw_uncacheable = true,
        }
    }

    #[inline(never)]
    pub fn get(&mut self, vm: &mut Vm, in_typeof: bool) -> JsResult<Value> {
        if let Some(value) = self.try_get() {
            return Ok(value);
        }
        let holder = self.holder(vm)?;
        let exists = holder.has_property(vm, self.key)?;
        self.bind(vm, holder, Attributes::empty());
        match exists {
            true => holder.get(vm, self.key),
            false if in_typeof => Ok(Value::UNDEFINED),
            false => Err(vm.reference_error(format!("{} is not defined", self.key))),
        }
    }

    #[inline(never)]
    pub fn set(&mut self, vm: &mut Vm, value: Value, strict: bool) -> JsResult<()> {
        if self.try_set(value) {
            return Ok(());
        }
        let holder = self.holder(vm)?;
        if holder != vm.global() && holder.named_property(vm, self.key).is_some_and(|found| !found.is_writable()) {
            return Err(vm.type_error("Assignment to constant variable."));
        }
        if strict && !holder.has_property(vm, self.key)? {
            return Err(vm.reference_error(format!("{} is not defined", self.key)));
        }
        ops::set_property(vm, holder.into(), self.key, value, strict)?;
        self.bind(vm, holder, Attributes::WRITABLE | Attributes::VARIABLE);
        Ok(())
    }
}
