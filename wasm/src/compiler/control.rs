//! Labels become blocks, whose parameters are the values that branches carry.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData, Value};
use smallvec::SmallVec;

use super::{Translator, clif_type, trap_code};
use crate::TrapKind;
use crate::lower::ir::{Label, LoopEntry, LoopId};

impl Translator<'_, '_> {
    pub(super) fn open(&mut self, label: Label) {
        let info = self.body.label(label);
        if info.is_used {
            let block = self.builder.create_block();
            for &kind in &info.values {
                self.builder.append_block_param(block, clif_type(kind));
            }
            self.targets[label.0 as usize] = Some((block, self.stack.len() - info.params as usize));
        }
    }

    fn target(&self, label: Label) -> (Block, usize) {
        self.targets[label.0 as usize].expect("labels are opened before they are used")
    }

    /// The block of a label, and what a branch from here passes it.
    pub(super) fn destination(&self, label: Label) -> (Block, SmallVec<[BlockArg; 4]>) {
        let values = &self.stack[self.stack.len() - self.body.label(label).values.len()..];
        (self.target(label).0, values.iter().map(|&value| value.into()).collect())
    }

    /// Goes on in a block that has no other way in.
    pub(super) fn continue_in(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    /// Moves the present block out of the way of the others.
    pub(super) fn mark_cold(&mut self) {
        self.builder.ensure_inserted_block();
        let entry = self.builder.func.layout.entry_block();
        if let Some(block) = self.builder.current_block().filter(|&block| Some(block) != entry) {
            self.builder.set_cold_block(block);
        }
    }

    fn place(&mut self, label: Label) -> Block {
        if self.is_live {
            self.branch(label);
        }
        let (block, height) = self.target(label);
        self.builder.switch_to_block(block);
        self.stack.truncate(height);
        self.stack.extend(&self.builder.block_params(block)[..self.body.label(label).values.len()]);
        self.is_live = true;
        block
    }

    pub(super) fn bind(&mut self, label: Label) {
        let block = self.place(label);
        self.builder.seal_block(block);
    }

    pub(super) fn open_if(&mut self, otherwise: Label, end: Label) {
        let condition = self.pop_condition();
        self.open(otherwise);
        self.open(end);
        let (then, (otherwise, values)) = (self.builder.create_block(), self.destination(otherwise));
        self.builder.ins().brif(condition, then, &[], otherwise, &values);
        self.continue_in(then);
    }

    /// The function's start is translated too, into blocks that are unreachable.
    pub(super) fn skip_start(&mut self, dispatch: Block) {
        self.builder.ins().jump(dispatch, &[]);
        let unreachable = self.builder.create_block();
        self.continue_in(unreachable);
    }

    pub(super) fn jump_to_entry_loop(&mut self, dispatch: Block, wanted: Value) {
        self.continue_in(dispatch);
        for (LoopId(id), head) in std::mem::take(&mut self.entry_loops) {
            let (is_wanted, next) =
                (self.builder.ins().icmp_imm_u(IntCC::Equal, wanted, i64::from(id)), self.builder.create_block());
            self.builder.ins().brif(is_wanted, head, &[], next, &[]);
            self.continue_in(next);
        }
        self.builder.ins().trap(trap_code(TrapKind::Unreachable));
    }

    pub(super) fn open_loop(&mut self, label: Label, entry: Option<LoopEntry>) {
        if !self.body.label(label).is_used {
            return;
        }
        self.open(label);
        let head = self.place(label);
        let entry = entry.filter(|_| self.stack.is_empty());
        let way_in = entry.filter(|entry| self.request.entry.is_some_and(|hot| entry.serves(hot)));
        self.entry_loops.extend(way_in.map(|entry| (entry.id, head)));
        if self.counts {
            self.count_turn(label, entry);
        }
    }

    pub(super) fn end_loop(&mut self, label: Label) {
        // A way in is added to some loops at the very end. Those that lie inside this one were listed after it.
        let is_complete =
            |&(head, _): &(Block, usize)| !self.entry_loops.iter().rev().take(2).any(|entry| entry.1 == head);
        if let Some((head, _)) = self.targets[label.0 as usize].filter(is_complete) {
            self.builder.seal_block(head);
        }
    }

    pub(super) fn branch(&mut self, label: Label) {
        let (block, values) = self.destination(label);
        self.builder.ins().jump(block, &values);
        self.is_live = false;
    }

    pub(super) fn branch_if(&mut self, label: Label) {
        let condition = self.pop_condition();
        let ((block, values), next) = (self.destination(label), self.builder.create_block());
        self.builder.ins().brif(condition, block, &values, next, &[]);
        self.continue_in(next);
    }

    /// Each distinct target gets one block of its own, so that its edge, and the moves on it, exist only once.
    pub(super) fn branch_table(&mut self, labels: &[Label]) {
        let index = self.pop();
        let (mut edges, mut order) = (rustc_hash::FxHashMap::default(), Vec::new());
        let edge = |label: &Label| {
            let block = *edges.entry(label.0).or_insert_with(|| {
                order.push(*label);
                self.builder.create_block()
            });
            self.builder.func.dfg.block_call(block, &[])
        };
        let entries: Vec<_> = labels.iter().map(edge).collect();
        let (default, entries) = entries.split_last().expect("a table has a default");
        let table = self.builder.create_jump_table(JumpTableData::new(*default, entries));
        self.builder.ins().br_table(index, table);
        for label in order {
            self.continue_in(edges[&label.0]);
            self.branch(label);
        }
    }
}
