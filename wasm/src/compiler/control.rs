//! Labels become blocks, whose parameters are the values that branches carry.

use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData};
use smallvec::SmallVec;

use super::{Translator, clif_type};
use crate::lower::ir::{Label, LoopId};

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

    /// What precedes the loop is translated too, into blocks that may be unreachable.
    pub(super) fn jump_to_entry_loop(&mut self) {
        let (head, unreachable) = (self.builder.create_block(), self.builder.create_block());
        self.builder.ins().jump(head, &[]);
        self.entry_loop = Some(head);
        self.continue_in(unreachable);
    }

    pub(super) fn open_loop(&mut self, label: Label, id: Option<LoopId>) {
        if !self.body.label(label).is_used {
            return;
        }
        match self.entry_loop.filter(|_| id == self.request.entry) {
            Some(head) => self.targets[label.0 as usize] = Some((head, 0)),
            None => self.open(label),
        }
        self.place(label);
        if self.counts {
            self.spend(self.body.label(label).work);
        }
    }

    pub(super) fn end_loop(&mut self, label: Label) {
        if self.body.label(label).is_used {
            self.builder.seal_block(self.target(label).0);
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
