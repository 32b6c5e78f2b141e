//! Baseline code spends its function's budget, and hands over to better code at its start or at a loop.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};

use super::access::store_slots;
use super::calls::entry_of;
use super::{Translator, signature};
use crate::lower::ir::{Label, LoopEntry, Region};
use crate::lower::liveness::Liveness;
use crate::runtime::Function;
use crate::runtime::native::Helpers;
use crate::types::Kind;

const BUDGET: i32 = offset_of!(Function, budget) as i32;
const WAS_CALLED: i32 = offset_of!(Function, was_called) as i32;
/// A way out costs compile time, and a loop deeper than this soon comes back to one that has it.
const MAX_LEAVING_DEPTH: u32 = 1;
/// These fit in the slack past the value stack's limit.
const MAX_CARRIED_LOCALS: usize = 2000;

impl Translator<'_, '_> {
    /// Takes work from the budget, and returns what is left.
    fn spend(&mut self, work: u32) -> Value {
        let flags = self.regions.flags(Region::Table);
        let budget = self.builder.ins().load(types::I64, flags, self.record, BUDGET);
        let left = self.builder.ins().iadd_imm_s(budget, -i64::from(work));
        self.builder.ins().store(flags, left, self.record, BUDGET);
        left
    }

    /// If the budget has run out and better code is ready, passes the call on to it.
    pub(super) fn count_call(&mut self, params: &[Value]) {
        if !self.counts {
            return;
        }
        let [spent, improved, body] = [(); 3].map(|()| self.builder.create_block());
        let (left, yes) = (self.spend(self.body.work()), self.builder.ins().iconst(types::I8, 1));
        self.builder.ins().store(self.regions.flags(Region::Table), yes, self.record, WAS_CALLED);
        let is_spent = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0);
        self.builder.ins().brif(is_spent, spent, &[], body, &[]);

        self.builder.set_cold_block(spent);
        self.continue_in(spent);
        let has_improved = self.call_helper(&Helpers::budget_spent, &[self.record]).expect("it returns a truth");
        self.builder.ins().brif(has_improved, improved, &[], body, &[]);

        self.builder.set_cold_block(improved);
        self.continue_in(improved);
        let signature = self.builder.import_signature(self.builder.func.signature.clone());
        let code = entry_of(self.builder, self.record);
        self.builder.ins().return_call_indirect(signature, code, &[&[self.record], params].concat());
        self.continue_in(body);
    }

    /// At the head of a loop. If the budget has run out and better code is ready, that code finishes the call.
    pub(super) fn count_turn(&mut self, label: Label, entry: Option<LoopEntry>) {
        let (body, left) = (self.body, self.spend(self.body.label(label).work));
        let can_leave =
            |entry: &LoopEntry| entry.depth <= MAX_LEAVING_DEPTH && body.declared_locals <= MAX_CARRIED_LOCALS;
        let Some(entry) = entry.filter(can_leave) else { return };
        let [spent, leave, turn] = [(); 3].map(|()| self.builder.create_block());
        let is_spent = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0);
        self.builder.ins().brif(is_spent, spent, &[], turn, &[]);
        self.builder.set_cold_block(spent);
        self.continue_in(spent);
        let id = self.constant(Kind::I32, entry.id.0.into());
        let is_outermost = self.builder.ins().iconst(types::I8, i64::from(entry.depth == 0));
        let code =
            self.call_helper(&Helpers::loop_budget_spent, &[self.record, id, is_outermost]).expect("it returns code");
        self.builder.ins().brif(code, leave, &[], turn, &[]);
        self.builder.set_cold_block(leave);
        self.continue_in(leave);
        let slots = Helpers::free_slots.call(self.builder, &[]).expect("it returns a pointer");
        let (liveness, mut slot) = (self.liveness.get_or_insert_with(|| Liveness::of(body)), 0);
        for (local, kind) in body.locals[..body.declared_locals].iter().enumerate() {
            if liveness.is_live(label, local) {
                let value = self.builder.use_var(self.locals[local]);
                store_slots(self.builder, slots, slot, &[value]);
            }
            slot += kind.slots();
        }
        store_slots(self.builder, slots, slot, &[id]);
        let signature = self.builder.import_signature(signature(&[Kind::I64], &body.results));
        self.builder.ins().return_call_indirect(signature, code, &[self.record, slots]);
        self.continue_in(turn);
    }
}
