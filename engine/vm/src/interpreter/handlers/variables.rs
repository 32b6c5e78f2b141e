//! Handlers for registers, constants, scopes and globals.

use tierup_bytecode::Instruction as I;

use crate::cache::GlobalCache;
use crate::interpreter::cursor::{Cursor, cell, general, handlers};
use crate::{Frame, Function, Scope, Value};

/// As a handler's `DEPTH`: take the depth from the instruction.
pub(in crate::interpreter) const ANY_DEPTH: u16 = u16::MAX;

#[inline(always)]
unsafe fn outer_scope<const DEPTH: u16>(at: Cursor, depth: u16) -> Scope {
    // SAFETY: the function closed over that many scopes. Volatile keeps the loop from being unrolled.
    unsafe {
        let parent = |scope: Value, _| cell(scope).as_ptr::<Value>().byte_add(Scope::PARENT_OFFSET).read_volatile();
        Scope(cell((0..if DEPTH == ANY_DEPTH { depth } else { DEPTH }).fold(Frame::function(at.frame).scope(), parent)))
    }
}

handlers! {
    fn copy(at, I::Move { dst, src }) {
        at.write(dst, at.get(src))
    }

    fn load_int(at, I::LoadInt { dst, value }) {
        at.write(dst, Value::int32(value))
    }

    fn load_special(at, I::LoadSpecial { dst, value }) {
        at.write(dst, Value::special(value))
    }

    fn load_constant(at, I::LoadConstant { dst, .. }) {
        at.write(dst, *at.cache())
    }

    fn load_outer_scope(at, I::LoadOuterScope { dst }) {
        at.write(dst, Frame::function(at.frame).scope())
    }

    fn new_scope(at, I::NewScope { dst, parent, undefined, size }) {
        at.write(dst, Scope::new(at.vm(), at.get(parent), size, undefined.into()).into())
    }

    fn new_closure(at, I::NewClosure { dst, scope, .. }) {
        at.write(dst, Function::new(at.vm(), *at.cache(), at.get(scope)).into())
    }

    fn get_scoped(at, I::GetScoped { dst, scope, slot, .. }) {
        let value = *Scope(cell(at.get(scope))).slot(slot);
        if value.is_empty() { at.to(general) } else { at.write(dst, value) }
    }

    fn get_outer<const DEPTH: u16>(at, I::GetOuter { dst, depth, slot, .. }) {
        let value = *outer_scope::<DEPTH>(at, depth).slot(slot);
        if value.is_empty() { at.to(general) } else { at.write(dst, value) }
    }

    fn set_scoped(at, I::SetScoped { scope, src, slot }) {
        let scope = Scope(cell(at.get(scope)));
        at.store(scope.0, scope.slot(slot), at.get(src))
    }

    fn set_outer<const DEPTH: u16>(at, I::SetOuter { src, depth, slot }) {
        let scope = outer_scope::<DEPTH>(at, depth);
        at.store(scope.0, scope.slot(slot), at.get(src))
    }

    fn check_initialized(at, I::CheckInitialized { src }) {
        if at.get(src).is_empty() { at.to(general) } else { at.next() }
    }

    /// For a cache that has a binding, as it then always will.
    fn get_global(at, I::GetGlobal { dst, .. }) {
        let binding = at.cache::<GlobalCache>().binding.as_ref().unwrap_unchecked();
        if binding.guard.holds() { at.write(dst, *binding.address) } else { at.miss() }
    }

    fn set_global(at, I::SetGlobal { src, .. }) {
        let binding = at.cache::<GlobalCache>().binding.as_ref().unwrap_unchecked();
        if binding.guard.holds() { at.store(binding.cell, binding.address, at.get(src)) } else { at.miss() }
    }
}
