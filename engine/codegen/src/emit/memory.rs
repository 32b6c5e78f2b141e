//! Allocation and the write barrier.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use tierup_heap::{Bump, Header, STATE_OLD, rounded_size};

use super::Emitter;
use crate::{Helpers, Type};

impl Emitter<'_> {
    /// A zeroed cell of `size` bytes whose first word is `header`. It may collect, but changes no register.
    pub fn allocate(&mut self, header: Value, size: usize) -> Value {
        let slowly = |this: &mut Self| {
            let (vm, size) = (this.vm(), this.word(size as u64));
            this.call_preserving(&Helpers::allocate, &[vm, size])
        };
        let cell = match self.machine.bumps.get(size.div_ceil(8) - 1) {
            None => slowly(self),
            Some(&bump) => {
                let bump = self.word(bump as u64);
                let cursor = self.load(types::I64, bump, offset_of!(Bump, cursor) as i32);
                let limit = self.load(types::I64, bump, offset_of!(Bump, limit) as i32);
                let is_dry = self.ins().icmp(IntCC::Equal, cursor, limit);
                let cell = self.rarely(is_dry, cursor, slowly);
                // The slow path has left the cursor at the same place.
                let next = self.ins().iadd_imm_s(cell, rounded_size(size) as i64);
                self.store(next, bump, offset_of!(Bump, cursor) as i32);
                cell
            }
        };
        self.store(header, cell, 0);
        cell
    }

    /// Follows the store of `value`, of type `known`, at `offset` from `base`, which is in `cell`.
    pub fn write_barrier(&mut self, cell: Value, base: Value, offset: i32, value: Value, known: Type) {
        if !known.intersects(Type::CELL) {
            return;
        }
        let (done, check_age, remember) = (self.block(), self.block(), self.cold_block());
        self.branch_on_type(value, Type::CELL, known, check_age, done);
        self.switch_to(check_age);
        let state = self.load(types::I8, cell, Header::STATE_OFFSET as i32);
        let is_old = self.ins().icmp_imm_u(IntCC::Equal, state, i64::from(STATE_OLD));
        self.branch(is_old, remember, done);
        self.switch_to(remember);
        let slot = self.ins().iadd_imm_s(base, i64::from(offset));
        self.call_preserving(&Helpers::remember, &[cell, slot]);
        self.finish_at(done, &[]);
    }
}
