//! Calls, and inlining: a callee's instructions are read in place of the call, as a block with locals of its own.

use std::mem::offset_of;

use wasmparser::Operator;

use super::ir::{Access, Call, Local, Op, Place, Region};
use super::{Lowering, Options, Source};
use crate::module::FuncIndex;
use crate::runtime::Function;
use crate::types::Kind;
use crate::{FuncType, TrapKind};

const MAX_INLINE_DEPTH: usize = 4;
/// A body this small is no more code than a call to it.
const TINY_BYTES: usize = 24;
/// Declaring locals takes few bytes, and each must be zeroed at every inlined call.
const MAX_INLINED_LOCALS: u32 = 64;

/// How many bytes may be inlined into a function of this size, which bounds the growth of compile time.
pub(super) fn inline_budget(options: Options, own_bytes: usize) -> usize {
    if options.inline_bytes == 0 { 0 } else { options.inline_bytes * 4 + own_bytes / 4 }
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn call(&mut self, operator: &Operator) -> bool {
        use Operator::*;
        let is_tail = matches!(operator, ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. });
        match *operator {
            Call { function_index } | ReturnCall { function_index } => {
                self.direct_call(FuncIndex(function_index), is_tail);
            }
            CallIndirect { type_index, table_index } | ReturnCallIndirect { type_index, table_index } => {
                let ty = FuncType(self.module.types[type_index as usize]);
                self.table_function(table_index, ty);
                self.emit_call(None, ty, is_tail);
            }
            CallRef { type_index } | ReturnCallRef { type_index } => {
                self.check_non_null(TrapKind::NullFunction);
                self.emit_call(None, FuncType(self.module.types[type_index as usize]), is_tail);
            }
            RefFunc { function_index } => self.function_reference(FuncIndex(function_index)),
            _ => return false,
        }
        true
    }

    fn function_reference(&mut self, function: FuncIndex) {
        let offset = self.module.layout.function(function);
        match self.module.body(function) {
            Some(_) => self.emit(Op::ContextAddress(offset)),
            None => self.context_word(offset),
        }
    }

    fn table_function(&mut self, table: u32, FuncType(expected): FuncType) {
        if self.options.fuse_table_calls && expected.is_final {
            self.widen(self.module.tables[table as usize].limits.index_kind());
            return self.emit(Op::TableFunction(self.module.layout.table(table), expected.id));
        }
        self.table_element_address(table, TrapKind::UndefinedElement);
        self.load_word(0, Region::Table);
        let function = self.spill_non_null(TrapKind::UninitializedElement);
        self.get(function);
        if expected.is_final {
            let id = Place::Pointer(offset_of!(Function, type_id) as u32, Region::Table);
            self.emit(Op::Load(Access::whole(Kind::I32), id));
            self.with_i32(Operator::I32Ne, expected.id.0);
        } else {
            self.has_defined_type(expected);
            self.numeric(Operator::I32Eqz);
        }
        self.emit(Op::TrapIf(TrapKind::SignatureMismatch));
        self.get(function);
    }

    fn direct_call(&mut self, function: FuncIndex, is_tail: bool) {
        let ty = self.module.function_type(function);
        if self.module.body(function).is_none() {
            self.function_reference(function);
            self.emit_call(None, ty, is_tail);
        } else if !is_tail && self.should_inline(function) {
            self.inline(function);
        } else {
            self.emit_call(Some(function), ty, is_tail);
        }
    }

    fn emit_call(&mut self, callee: Option<FuncIndex>, ty: FuncType, is_tail: bool) {
        let signature = ty.signature();
        if is_tail && self.source.call_site.is_none() {
            return self.leave(Op::Call(Call { callee, signature, is_tail, handler: None }));
        }
        // An inlined function has no frame to give up, so its tail call is a call from the frame it was inlined into.
        let handler = if is_tail { self.frames[self.source.first_frame].handler } else { self.handler() };
        let handler = handler.map(|handler| handler.after_call);
        handler.into_iter().for_each(|label| self.mark_used(label));
        self.position = self.source.call_site.filter(|_| is_tail).unwrap_or(self.position);
        self.emit(Op::Call(Call { callee, signature, is_tail: false, handler }));
        if is_tail {
            self.return_from_source();
        }
    }

    fn should_inline(&self, function: FuncIndex) -> bool {
        let bytes = self.module.body_bytes(function);
        let is_recursive = self.active.contains(&function);
        // A call outside every loop runs at most once each time its function does.
        let most = match self.loop_depth {
            0 if !is_recursive => (self.options.inline_bytes / 4).max(TINY_BYTES),
            _ => self.options.inline_bytes,
        };
        bytes <= most.min(self.inline_budget)
            && self.active.len() <= if is_recursive { 1 } else { MAX_INLINE_DEPTH }
            && self.declared_locals(function) <= MAX_INLINED_LOCALS
    }

    fn declared_locals(&self, function: FuncIndex) -> u32 {
        let body = self.module.body(function).map(|span| wasmparser::FunctionBody::new(self.module.reader(span)));
        let groups = body.and_then(|body| body.get_locals_reader().ok()).into_iter().flatten().flatten();
        groups.map(|(count, _)| count).sum()
    }

    fn inline(&mut self, function: FuncIndex) {
        self.inline_budget -= self.module.body_bytes(function);
        let signature = self.module.function_type(function).signature();
        let first_local = self.body.locals.len() as u32;
        self.body.locals.extend(&signature.params);
        let first_declared = self.body.locals.len() as u32;
        let code = self.declare_locals(function);
        (first_local..first_declared).rev().for_each(|local| self.emit(Op::LocalSet(Local(local))));
        for local in first_declared..self.body.locals.len() as u32 {
            self.emit(Op::Const(self.body.locals[local as usize], 0));
            self.emit(Op::LocalSet(Local(local)));
        }
        let callee = Source { first_local, first_frame: self.frames.len(), call_site: Some(self.position) };
        let caller = std::mem::replace(&mut self.source, callee);
        self.active.push(function);
        self.read(code, &signature.results);
        self.active.pop();
        self.source = caller;
    }
}
