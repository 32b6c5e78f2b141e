//! Calls, and what a function does on the way in and out.
//!
//! The frame's two-word record is linked for the whole function only if a warm path calls out. A function that calls
//! out only on cold paths links it around each such call, and one that never does has no prologue at all.

use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};
use tierup_codegen::Helpers;
use tierup_vm::{Code, Frame, Value as Js, Vm};

use super::Lowering;
use crate::ir::{Effect, Node, Op};

#[derive(Default)]
pub(super) struct FrameRecord {
    slot: Option<clif::StackSlot>,
    is_always_linked: bool,
    may_collect: bool,
    /// The VM stack's top on entry, if the function moves it.
    stack_top: Option<Value>,
    /// The blocks that leave with an exception, and that first ask for a termination to start.
    rethrow: Option<clif::Block>,
    terminate: Option<clif::Block>,
}

impl Lowering<'_> {
    fn needs_record(&self, node: Node) -> bool {
        match self.graph[node].op {
            Op::Helper(callee) if matches!(callee.effect, Effect::Anything | Effect::Fresh | Effect::Control) => true,
            // A profile wants to know where any helper was called from.
            Op::Helper(_) => {
                self.plan.backend.settings().profile && self.plan.sites.contains_key(&self.graph[node].site)
            }
            op => matches!(op, Op::Call | Op::CallWithList(_)),
        }
    }

    pub(super) fn prologue(&mut self, nodes: &[Node]) {
        let graph = self.graph;
        let any = |test: &dyn Fn(Op) -> bool| nodes.iter().any(|&node| test(graph[node].op));
        if any(&|op| op.effect() == Effect::Anything) {
            let (is_reached, serve, body) = (self.code.limit_is_reached(), self.code.cold_block(), self.code.block());
            self.code.branch(is_reached, serve, body);
            self.code.switch_to(serve);
            let vm = self.code.vm();
            let outcome = self.code.call_preserving(&Helpers::serve_limit, &[vm]);
            let has_thrown = self.code.is_exception(outcome);
            self.code.jump_unless(has_thrown, body);
            self.code.ins().return_(&[outcome]);
            self.code.switch_to(body);
        }
        self.frame.may_collect = any(&Op::may_collect);
        if !self.plan.is_loop_entry {
            // The callee owns this code, and everything that the code refers to.
            self.keep_alive(self.parameters[0]);
        }
        self.frame.stack_top = self.plan.keeps_arguments.then(|| self.code.load_vm(Vm::STACK_TOP_OFFSET));
        self.frame.slot = nodes.iter().any(|&node| self.needs_record(node)).then(|| self.code.stack_slot(2));
        let is_warm = |node: Node| graph[node].block.is_some_and(|block| !graph[block].is_cold);
        self.frame.is_always_linked = nodes.iter().any(|&node| self.needs_record(node) && is_warm(node));
        if self.frame.is_always_linked {
            self.link();
        }
    }

    /// Puts a cell where the collector's scan of the stack finds it until the function returns, or comes here again.
    pub(super) fn keep_alive(&mut self, cell: Value) {
        if self.frame.may_collect {
            let slot = self.code.stack_slot(1);
            self.code.ins().stack_store(types::I64, cell, slot, 0);
        }
    }

    fn record(&mut self) -> Value {
        let slot = self.frame.slot.expect("a function that calls out has a record");
        self.code.ins().stack_addr(types::I64, slot, 0)
    }

    fn link(&mut self) {
        let (record, caller) = (self.record(), self.code.load_vm(Vm::FRAME_OFFSET));
        self.code.store(caller, record, Frame::CALLER_OFFSET as i32);
        self.code.store_vm(record, Vm::FRAME_OFFSET);
    }

    fn unlink(&mut self) {
        let record = self.record();
        let caller = self.code.load(types::I64, record, Frame::CALLER_OFFSET as i32);
        self.code.store_vm(caller, Vm::FRAME_OFFSET);
    }

    pub(super) fn call(&mut self, node: Node) -> Value {
        let data = &self.graph[node];
        let links = self.needs_record(node) && !self.frame.is_always_linked;
        if links {
            self.link();
        }
        if self.needs_record(node) {
            let (site, record) = (self.code.word(self.plan.sites[&data.site] as u64 + 1), self.record());
            self.code.store(site, record, Frame::SITE_OFFSET as i32);
        }
        let inputs = self.values(&data.inputs);
        let is_rare = data.block.is_some_and(|block| self.graph[block].is_cold);
        let (helper, arguments) = match data.op {
            Op::Helper(callee) => (Some(callee.helper), inputs.clone()),
            Op::CallWithList(callee) => {
                self.code.pass_arguments(&inputs[3..], 0);
                let (vm, count) = (self.code.vm(), self.code.word(inputs.len() as u64 - 3));
                (Some(callee.helper), vec![vm, inputs[0], inputs[1], inputs[2], count])
            }
            _ => (None, Vec::new()),
        };
        let result = match helper {
            // Where the function has warm calls, its values are already where a call leaves them alone.
            Some(helper) if is_rare && !self.frame.is_always_linked => self.code.call_preserving(helper, &arguments),
            Some(helper) => self.code.call(helper, &arguments),
            None => {
                let entry = self.code.load(types::I64, inputs[0], Code::ENTRY_OFFSET as i32);
                self.code.call_entry(entry, inputs[1], inputs[2], &inputs[3..])
            }
        };
        if links {
            self.unlink();
        }
        result
    }

    /// Leaves if `result` is the exception sentinel or, with no result, if the program is being terminated.
    pub(super) fn leave_if_throwing(&mut self, result: Option<Node>) {
        let (condition, block) = match result.map(|result| self.value(result)) {
            Some(result) => (self.code.is_exception(result), &mut self.frame.rethrow),
            None => (self.code.termination_is_pending(), &mut self.frame.terminate),
        };
        let block = *block.get_or_insert_with(|| self.code.cold_block());
        self.code.jump_if(condition, block);
    }

    pub(super) fn leave(&mut self, result: Value) {
        if self.frame.is_always_linked {
            self.unlink();
        }
        self.finish_frame(result);
    }

    fn finish_frame(&mut self, result: Value) {
        if let Some(top) = self.frame.stack_top {
            self.code.store_vm(top, Vm::STACK_TOP_OFFSET);
        }
        self.code.ins().return_(&[result]);
    }

    pub(super) fn deoptimize(&mut self, number: Value, saved: Value) {
        if self.frame.is_always_linked {
            self.unlink();
        }
        let (helper, context) = self.deoptimize;
        let (vm, context) = (self.code.vm(), self.code.word(context as u64));
        let result = self.code.call(&helper, &[vm, context, number, saved]);
        self.finish_frame(result);
    }

    pub(super) fn epilogue(&mut self) {
        for (block, terminates) in [(self.frame.rethrow, false), (self.frame.terminate, true)] {
            let Some(block) = block else { continue };
            self.code.switch_to(block);
            if terminates {
                let vm = self.code.vm();
                self.code.call(&Helpers::terminate, &[vm]);
            }
            let sentinel = self.code.constant(Js::EXCEPTION);
            self.leave(sentinel);
        }
    }
}
