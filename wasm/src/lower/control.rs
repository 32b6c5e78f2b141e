//! Blocks, loops and branches, and the tracking of which code is reachable.

use smallvec::SmallVec;
use wasmparser::{BlockType, Operator};

use super::exceptions::{Handler, Try};
use super::ir::{Body, Label, LabelInfo, LoopEntry, LoopId, Op};
use super::{Lowering, VALID};
use crate::types::Kind;
use crate::{FuncType, TrapKind};

pub(super) struct Frame {
    pub shape: Shape,
    /// Where a branch to this frame goes.
    pub label: Label,
    /// What catches an exception thrown directly in this frame.
    pub handler: Option<Handler>,
}

pub(super) enum Shape {
    Block,
    Loop { first_op: usize },
    If { otherwise: Label },
    Try(Try),
}

impl Lowering<'_> {
    /// In unreachable code, whether an operator can be ignored.
    pub(super) fn skips(&mut self, operator: &Operator) -> bool {
        use Operator::*;
        match operator {
            Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. } => self.dead_blocks += 1,
            End | Delegate { .. } | Else | Catch { .. } | CatchAll if self.dead_blocks == 0 => return false,
            End | Delegate { .. } => self.dead_blocks -= 1,
            _ => {}
        }
        true
    }

    #[inline]
    pub(super) fn control(&mut self, operator: &Operator) -> bool {
        match *operator {
            Operator::Unreachable => self.leave(Op::Trap(TrapKind::Unreachable)),
            Operator::Block { blockty } => {
                let (params, results) = self.block_type(blockty);
                self.open_block(params, results);
            }
            Operator::Loop { blockty } => self.open_loop(self.block_type(blockty).0),
            Operator::If { blockty } => {
                let (params, results) = self.block_type(blockty);
                let (otherwise, end) = (self.new_label(params.len(), params), self.new_label(params.len(), results));
                self.mark_used(otherwise);
                self.emit(Op::If { otherwise, end });
                self.push_frame(Shape::If { otherwise }, end);
            }
            Operator::Else => {
                let frame = self.frames.last_mut().expect(VALID);
                let end = frame.label;
                if let Shape::If { otherwise } = std::mem::replace(&mut frame.shape, Shape::Block) {
                    self.branch(end);
                    self.bind(otherwise);
                }
            }
            Operator::End => self.end(),
            Operator::Br { relative_depth } => self.branch(self.frame(relative_depth).label),
            Operator::BrIf { relative_depth } => self.branch_if(self.frame(relative_depth).label),
            Operator::BrTable { ref targets } => {
                let start = self.body.targets.len() as u32;
                for depth in targets.targets().map(|depth| depth.expect(VALID)).chain([targets.default()]) {
                    let label = self.frame(depth).label;
                    self.mark_used(label);
                    self.body.targets.push(label);
                }
                self.leave(Op::BrTable(start..self.body.targets.len() as u32));
            }
            Operator::Return => self.return_from_source(),
            _ => return false,
        }
        true
    }

    pub(super) fn return_from_source(&mut self) {
        match self.source.call_site {
            Some(_) => self.branch(self.frames[self.source.first_frame].label),
            None => self.leave(Op::Return),
        }
    }

    pub(super) fn open_block(&mut self, params: &[Kind], results: &[Kind]) {
        let label = self.block(params.len(), results);
        self.push_frame(Shape::Block, label);
    }

    fn open_loop(&mut self, params: &[Kind]) {
        let label = self.new_label(params.len(), params);
        // Entering compiled code carries over only declared locals, and a catch clause keeps its exception in another.
        let can_enter = self.source.call_site.is_none() && self.open_catch_clauses == 0;
        let entry = LoopEntry { id: LoopId(self.position.0), depth: self.loop_depth };
        self.emit(Op::Loop(label, can_enter.then_some(entry)));
        self.push_frame(Shape::Loop { first_op: self.body.ops.len() }, label);
        self.loop_depth += 1;
        self.poll();
    }

    fn end(&mut self) {
        let Frame { shape, label, .. } = self.frames.pop().expect(VALID);
        match shape {
            Shape::Block => {}
            Shape::If { otherwise } => self.bind(otherwise),
            Shape::Try(state) => self.end_try(state, label, self.handler()),
            Shape::Loop { first_op } => {
                self.loop_depth -= 1;
                self.body.labels[label.0 as usize].work = (self.body.ops.len() - first_op).min(Body::MAX_WORK) as u32;
                return self.emit_always(Op::EndLoop(label));
            }
        }
        self.bind(label);
    }

    pub(super) fn block_type(&self, ty: BlockType) -> (&'static [Kind], &'static [Kind]) {
        static KINDS: [Kind; 5] = [Kind::I32, Kind::I64, Kind::F32, Kind::F64, Kind::V128];
        match ty {
            BlockType::Empty => (&[], &[]),
            BlockType::Type(ty) => (&[], std::slice::from_ref(&KINDS[self.module.val_type(ty).kind() as usize])),
            BlockType::FuncType(index) => {
                let signature = FuncType(self.module.types[index as usize]).signature();
                (&signature.params, &signature.results)
            }
        }
    }

    pub(super) fn frame(&self, depth: u32) -> &Frame {
        &self.frames[self.frames.len() - 1 - depth as usize]
    }

    pub(super) fn handler(&self) -> Option<Handler> {
        self.frames.last()?.handler
    }

    fn push_frame(&mut self, shape: Shape, label: Label) {
        self.frames.push(Frame { shape, label, handler: self.handler() });
    }

    fn new_label(&mut self, params: usize, values: &[Kind]) -> Label {
        let values = SmallVec::from_slice(values);
        self.body.labels.push(LabelInfo { params: params as u32, values, is_used: false, work: 0 });
        Label(self.body.labels.len() as u32 - 1)
    }

    /// Opens a label for forward branches.
    pub(super) fn block(&mut self, params: usize, values: &[Kind]) -> Label {
        let label = self.new_label(params, values);
        self.emit(Op::Block(label));
        label
    }

    pub(super) fn mark_used(&mut self, label: Label) {
        self.body.labels[label.0 as usize].is_used |= self.is_live;
    }

    pub(super) fn branch(&mut self, label: Label) {
        self.mark_used(label);
        self.leave(Op::Br(label));
    }

    pub(super) fn branch_if(&mut self, label: Label) {
        self.mark_used(label);
        self.emit(Op::BrIf(label));
    }

    /// Places a label. Control that falls through must have exactly the label's values above its block's base.
    pub(super) fn bind(&mut self, label: Label) {
        if self.body.label(label).is_used {
            self.is_live = true;
            self.emit(Op::Bind(label));
        }
    }

    fn emit_always(&mut self, op: Op<'static>) {
        self.body.ops.push(op);
        self.body.positions.push(self.position);
    }
}
