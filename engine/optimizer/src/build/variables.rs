//! Captured and global variables. One that is known not to change becomes a constant.

use tierup_bytecode::{Access, Register};
use tierup_codegen::Helpers;
use tierup_vm::cache::{GlobalBinding, GlobalCache};
use tierup_vm::{Attributes, PropertyKey, Scope, Value};

use super::Builder;
use crate::Reason;
use crate::ir::{Field, Node, Type};

impl Builder<'_> {
    pub(super) fn outer_scope(&mut self, depth: u16) -> Node {
        let first = self.load(Field::SCOPE, self.get(Register::CALLEE));
        (0..depth).fold(first, |scope, _| self.load(Field::PARENT, scope))
    }

    pub(super) fn get_scoped(&mut self, scope: Node, slot: u32, access: Access) -> Option<Node> {
        let is_constant = access.contains(Access::SET_ONCE) && self.vm.backend.settings().optimizer_constants;
        let current =
            self.known(scope).and_then(Scope::from_value).filter(|_| is_constant).map(|scope| scope.get(slot));
        if let Some(value) = current.filter(|value| !value.is_empty() && !value.is_undefined()) {
            return Some(self.constant(value));
        }
        let value = self.load(Field::scoped(slot), scope);
        if access.contains(Access::CHECKED) {
            self.check_initialized(value)?;
        }
        Some(value)
    }

    pub(super) fn check_initialized(&mut self, value: Node) -> Option<()> {
        let is_empty = self.test(value, Type::EMPTY);
        if !self.has_failed(Reason::Uninitialized) {
            self.guard(is_empty, false, Reason::Uninitialized);
            return Some(());
        }
        self.branch(is_empty, true, |this| {
            this.mark_cold();
            let error = this.quiet(&Helpers::uninitialized, Type::OBJECT, &[]);
            this.throw(error);
        })
    }

    /// The cache of the current instruction and, if it can be relied on, its binding.
    fn global<'c>(&mut self) -> Option<(&'c GlobalCache, Option<&'c GlobalBinding>)> {
        let cache = &*self.op().global_cache().expect("the instruction has a cache");
        if cache.binding.is_none() && !cache.saw_uncacheable {
            self.unreached()?;
        }
        Some((cache, cache.binding.as_ref()))
    }

    /// The field and the cell of a global binding that has all of `required`.
    fn global_place(
        &mut self,
        binding: &GlobalBinding,
        key: PropertyKey,
        required: Attributes,
    ) -> Option<(Field, Node)> {
        let holder = binding.holder;
        // A lexical binding that was declared since would hide a property of the global object.
        let is_hidden = holder != self.vm.realm().lexicals() && self.vm.realm().lexicals().shape().find(key).is_some();
        let (slot, attributes) = holder.shape().find(key).filter(|_| !is_hidden)?;
        if attributes & (required | Attributes::ACCESSOR | Attributes::LAZY) != required {
            return None;
        }
        let (cell, address) = holder.slot_address(slot);
        self.assume(&holder.watch_layout(self.vm));
        Some((self.property_field(key, (address as usize - cell.address()) as u32), self.constant(Value::from(cell))))
    }

    pub(super) fn get_global(&mut self, in_typeof: bool) -> Option<Node> {
        let (cache, binding) = self.global()?;
        if let Some(binding) = binding
            && let Some((field, cell)) = self.global_place(binding, cache.key, Attributes::empty())
        {
            return Some(match self.watched_property(binding.holder, cache.key) {
                Some(value) => self.constant(value),
                None => self.load(field, cell),
            });
        }
        let arguments = [self.address_of(cache), self.flag(in_typeof)];
        Some(self.generic(&Helpers::get_global, Type::VALUE, &arguments))
    }

    pub(super) fn set_global(&mut self, value: Node, strict: bool) -> Option<()> {
        let (cache, binding) = self.global()?;
        let required = Attributes::WRITABLE | Attributes::VARIABLE;
        match binding.and_then(|binding| self.global_place(binding, cache.key, required)) {
            Some((field, cell)) => self.store(field, &[cell, value]),
            None => {
                let arguments = [self.address_of(cache), value, self.flag(strict)];
                self.generic(&Helpers::set_global, Type::UNDEFINED, &arguments);
            }
        }
        Some(())
    }
}
