//! Both forms of exception handling, as branches.
//!
//! A `try` has a landing pad that tests the exception's tag against each clause and throws it on if none matches. A
//! throw within the function is a branch to the pad; only a call needs the unwinder.

use wasmparser::{BlockType, Catch, Operator};

use super::control::{Frame, Shape};
use super::ir::{Access, Label, Local, Op, Place, Region};
use super::{Lowering, VALID};
use crate::TrapKind;
use crate::runtime::objects::FIELDS_OFFSET;
use crate::runtime::operations;
use crate::types::{DefinedType, Kind};

#[derive(Clone, Copy)]
pub(super) struct Handler {
    /// Where a call that throws continues, with the exception still in the store.
    pub after_call: Label,
    /// Where the exception is in `exception`.
    pad: Label,
    exception: Local,
}

pub(super) struct Try {
    handler: Handler,
    stage: Stage,
    /// The clauses of a `try_table`.
    clauses: Vec<Catch>,
}

#[derive(Clone, Copy)]
enum Stage {
    Body,
    /// In a legacy clause. An exception that it does not match goes to the label.
    Clause(Label),
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn exception(&mut self, operator: &Operator) -> bool {
        match *operator {
            Operator::TryTable { ref try_table } => self.open_try(try_table.ty, try_table.catches.clone()),
            Operator::Try { blockty } => self.open_try(blockty, Vec::new()),
            Operator::Catch { tag_index } => self.legacy_clause(Some(tag_index)),
            Operator::CatchAll => self.legacy_clause(None),
            Operator::Delegate { relative_depth } => {
                let (state, end) = self.pop_try();
                self.end_try(state, end, self.frame(relative_depth).handler);
                self.bind(end);
            }
            Operator::Rethrow { relative_depth } => {
                let Shape::Try(state) = &self.frame(relative_depth).shape else { unreachable!("{VALID}") };
                self.get(state.handler.exception);
                self.throw(self.handler());
            }
            Operator::ThrowRef => {
                self.check_non_null(TrapKind::NullException);
                self.throw(self.handler());
            }
            Operator::Throw { tag_index } => {
                self.new_exception(tag_index);
                self.throw(self.handler());
            }
            _ => return false,
        }
        true
    }

    fn new_exception(&mut self, tag: u32) {
        let payload = self.module.tags[tag as usize].params();
        let spill = |ty: &crate::ValType| {
            let local = self.scratch(ty.kind());
            self.emit(Op::LocalSet(local));
            local
        };
        let values: Vec<Local> = payload.iter().rev().map(spill).collect();
        self.context_word(self.module.layout.tag(tag));
        values.into_iter().rev().for_each(|value| self.get(value));
        let ty = DefinedType::exception(payload);
        self.allocate_struct(ty);
        self.fill_struct(ty);
    }

    fn throw(&mut self, handler: Option<Handler>) {
        match handler {
            Some(Handler { pad, exception, .. }) => {
                self.emit(Op::LocalSet(exception));
                self.branch(pad);
            }
            None => self.leave(Op::Throw),
        }
    }

    fn open_try(&mut self, ty: BlockType, clauses: Vec<Catch>) {
        let (params, results) = self.block_type(ty);
        let label = self.block(params.len(), results);
        let (pad, after_call) = (self.block(params.len(), &[]), self.block(params.len(), &[]));
        let handler = Handler { after_call, pad, exception: self.new_local(Kind::I64) };
        let shape = Shape::Try(Try { handler, stage: Stage::Body, clauses });
        self.frames.push(Frame { shape, label, handler: Some(handler) });
    }

    fn pop_try(&mut self) -> (Try, Label) {
        let Some(Frame { shape: Shape::Try(state), label, .. }) = self.frames.pop() else { unreachable!("{VALID}") };
        (state, label)
    }

    /// Ends the body or a clause, and goes on where an exception that nothing has matched arrives.
    fn end_stage(&mut self, state: &Try, end: Label) {
        self.branch(end);
        match state.stage {
            Stage::Body => {
                self.bind(state.handler.after_call);
                self.runtime(operations::take_exception, 0, &[], Some(Kind::I64));
                self.emit(Op::LocalSet(state.handler.exception));
                self.bind(state.handler.pad);
            }
            Stage::Clause(unmatched) => {
                self.open_catch_clauses -= 1;
                self.bind(unmatched);
            }
        }
    }

    /// Pushes the payload if the exception has this tag, and otherwise goes to the label that is returned.
    fn open_clause(&mut self, exception: Local, tag: Option<u32>) -> Label {
        let unmatched = self.block(0, &[]);
        if let Some(tag) = tag {
            self.get(exception);
            self.load_word(FIELDS_OFFSET as usize, Region::Object);
            self.context_word(self.module.layout.tag(tag));
            self.numeric(Operator::I64Ne);
            self.branch_if(unmatched);
            for &field in &DefinedType::exception(self.module.tags[tag as usize].params()).fields[1..] {
                self.get(exception);
                self.emit(Op::Load(Access::field(field, false), Place::Pointer(field.offset, Region::Object)));
            }
        }
        unmatched
    }

    fn legacy_clause(&mut self, tag: Option<u32>) {
        let (mut state, label) = self.pop_try();
        self.end_stage(&state, label);
        state.stage = Stage::Clause(self.open_clause(state.handler.exception, tag));
        self.open_catch_clauses += 1;
        self.frames.push(Frame { shape: Shape::Try(state), label, handler: self.handler() });
    }

    /// Ends a `try` whose frame has been popped. What it does not catch goes to `outer`.
    pub(super) fn end_try(&mut self, state: Try, end: Label, outer: Option<Handler>) {
        self.end_stage(&state, end);
        let exception = state.handler.exception;
        for clause in state.clauses {
            let (tag, depth, with_reference) = match clause {
                Catch::One { tag, label } => (Some(tag), label, false),
                Catch::OneRef { tag, label } => (Some(tag), label, true),
                Catch::All { label } => (None, label, false),
                Catch::AllRef { label } => (None, label, true),
            };
            let unmatched = self.open_clause(exception, tag);
            if with_reference {
                self.get(exception);
            }
            self.branch(self.frame(depth).label);
            self.bind(unmatched);
        }
        self.get(exception);
        self.throw(outer);
    }
}
