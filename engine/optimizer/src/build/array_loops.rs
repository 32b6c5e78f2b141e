//! `forEach`, `map` and the like, whose hot callbacks each have a copy of the method's loop in JavaScript.
//!
//! That copy takes the array, the callback and the initial value of `reduce`, and gives the method's result. So a call
//! of the method can become a call of the copy, and both it and the callback can be inlined.

use super::Builder;
use super::calls::CallSite;
use crate::ir::Node;

impl Builder<'_> {
    /// Gives nothing, having built no guard, if the callback has no loop for this method.
    pub(super) fn array_loop(&mut self, method: &'static str, site: &CallSite) -> Option<Option<Node>> {
        let callback =
            *site.arguments.first().filter(|_| site.arguments.len() == 1 + usize::from(method == "reduce"))?;
        let code = self.code_of(callback).filter(|code| code.realm == self.frame().code.realm)?;
        let key = self.vm.key_for(method);
        let copy = code.as_callback.get().as_object()?.named_property(self.vm, key)?.value;
        let species = self.vm.watch_assumption(self.vm.library.default_array_species)?;
        self.assume(&species);
        let shape = self.vm.array_shape();
        self.require_shape(site.this, shape);
        self.require_fast_array(site.this);
        let arguments = [&[site.this], &site.arguments[..]].concat();
        let (callee, this) = (self.constant(copy), self.undefined());
        Some(self.call(CallSite { callee, this, new_target: None, arguments }))
    }
}
