//! Inlining: which calls to inline, and building the callee's bytecode in the caller's graph.

use tierup_bytecode::{BytecodeOffset, FunctionFlags, Register, RegisterSet, Role, StackLimit};
use tierup_vm::{Code, Gc};

use super::Builder;
use super::calls::CallSite;
use crate::ir::{Node, Op};
use crate::{KeptCall, Refusal};

const MAX_DEPTH: usize = 8;
/// A function of no more instructions than this is about as large as the call that it replaces.
const TINY: usize = 16;
/// A call is cold if another in its function has run this many times as often.
const COLD_RATIO: u32 = 40;
const MAX_ARGUMENTS: usize = 24;

impl Builder<'_> {
    /// Inlining, and seeing through `call`, `apply` and `bind`, recurse on the program's own stack.
    pub(super) fn lacks_stack(&self) -> bool {
        StackLimit(self.vm.limit().stack_limit()).is_reached()
    }

    pub(super) fn refusal_to_inline(&self, code: Gc<Code>, site: &CallSite) -> Option<Refusal> {
        let settings = self.vm.backend.settings();
        let first = |tests: &[(bool, Refusal)]| tests.iter().find(|test| test.0).map(|test| test.1);
        let obstacle = first(&[
            (!settings.optimizer_inlining, Refusal::TurnedOff),
            (!code.is_linked(), Refusal::NeverRan),
            (code.realm != self.frame().code.realm, Refusal::OtherRealm),
            (code.flags.intersects(FunctionFlags::GENERATOR | FunctionFlags::ASYNC), Refusal::Coroutine),
            (self.frames.len() >= MAX_DEPTH || self.lacks_stack(), Refusal::TooDeep),
            (site.arguments.len() > MAX_ARGUMENTS, Refusal::TooManyArguments),
        ]);
        if obstacle.is_some() {
            return obstacle;
        }
        let (size, budget) = (code.linked().bytecode.instructions.len(), settings.optimizer_inlining_budget);
        let recursions = self.frames.iter().filter(|frame| frame.code == code).count();
        if size <= TINY && recursions <= 2 {
            return (self.inlined_instructions + size > 2 * budget).then_some(Refusal::BudgetSpent);
        }
        let count = self.op().call_cache().map_or(u32::MAX, |cache| cache.count);
        let is_hot = count.saturating_mul(COLD_RATIO) >= self.frame().analysis.most_calls
            && !self.ir.graph[self.ir.block].is_cold;
        let limit = match (recursions, self.loop_depth()) {
            (0, 0) => settings.optimizer_inlining_size / 2,
            (0, _) => settings.optimizer_inlining_size,
            (1, _) => 2 * TINY,
            _ => 0,
        };
        first(&[
            (size > limit, if recursions > 0 { Refusal::Recursive } else { Refusal::TooLarge { size, limit } }),
            (!is_hot, Refusal::Rare),
            (self.inlined_instructions + size > budget, Refusal::BudgetSpent),
        ])
    }

    pub(super) fn note_kept_call(&mut self, callee: Option<Gc<Code>>, refusal: Refusal) {
        if self.vm.backend.settings().profile {
            self.anchors.kept_calls.push(KeptCall { site: self.frame_info(), callee, refusal });
        }
    }

    /// The registers that the current instruction's frame needs once the call has returned or thrown.
    fn waiting_registers(&self) -> Vec<(Register, Node)> {
        let frame = self.frame();
        let liveness = &frame.analysis.liveness;
        let mut live: RegisterSet = liveness.before(frame.offset.next()).clone();
        frame.bytecode.instructions[frame.offset.index()].for_each_register(|register, role| {
            if role == Role::Write {
                live.remove(register);
            }
        });
        if let Some(handler) = frame.bytecode.handler_at(frame.offset) {
            let wanted = liveness.before(handler.target).iter().filter(|&register| register != handler.exception);
            wanted.for_each(|register| live.insert(register));
        }
        live.iter().map(|register| (register, frame.registers[register.index()])).collect()
    }

    pub(super) fn inline(&mut self, code: Gc<Code>, site: CallSite) -> Option<Node> {
        // Until the callee does something observable, its guards can simply go back to before the call.
        self.exit(crate::Reason::Unreached);
        let (before, outer_site) = (self.checkpoint, self.ir.site);
        let caller = self.state_with(self.waiting_registers());
        self.push_frame(code, Some(caller));
        let undefined = self.undefined();
        let frame = self.frame_mut();
        let passed = site.arguments.iter().take(frame.bytecode.parameter_count.into());
        for (register, &value) in frame.registers.iter_mut().zip([site.callee, site.this].iter().chain(passed)) {
            *register = value;
        }
        (frame.arguments, frame.new_target) = (site.arguments, Some(site.new_target.unwrap_or(undefined)));
        self.walk(BytecodeOffset(0));
        let returns = self.frames.pop().expect("the callee has a frame").flow.returns;
        self.ir.site = outer_site;
        let result = self.finish(returns)?;
        // A checkpoint inside the callee would still be right, but would keep all of its values alive.
        self.checkpoint = self.checkpoint.filter(|checkpoint| checkpoint.depth <= self.frames.len());
        self.has_acted = self.checkpoint != before;
        Some(result)
    }

    pub(super) fn leave(&mut self, result: Node) -> Option<()> {
        if self.frames.len() == 1 {
            self.terminate(Op::Return, &[result], None, &[]);
        } else {
            let mut returns = std::mem::take(&mut self.frame_mut().flow.returns);
            self.arrive(&mut returns, Some(result));
            self.frame_mut().flow.returns = returns;
        }
        None
    }
}
