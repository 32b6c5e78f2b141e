//! Calls of machine code that takes unboxed numbers, which is how optimized code calls WebAssembly.

use tierup_backend::clif::types;
use tierup_codegen::Helpers;
use tierup_vm::Object;

use super::Builder;
use super::calls::CallSite;
use super::numbers::NUMERIC;
use crate::Reason;
use crate::ir::{Callee, Effect, Field, Location, Node, Op, Rep, Storage, Type};

impl Builder<'_> {
    /// Gives nothing, having built nothing, if the callee has no such code or the arguments have not suited it.
    pub(super) fn call_directly(&mut self, callee: Object, site: &CallSite) -> Option<Option<Node>> {
        let is_wanted = self.vm.backend.settings().optimizer_intrinsics && !self.keeps_failing(Reason::NotNumber);
        let call = callee.native()?.direct.filter(|_| is_wanted)?(callee)?;
        let expected = if self.has_failed(Reason::NotNumber) { NUMERIC } else { Type::NUMBER };
        let mut arguments = vec![self.ir.graph.word(call.target)];
        for (index, &ty) in call.code.parameters[1..].iter().enumerate() {
            let value = site.arguments.get(index).copied().unwrap_or_else(|| self.undefined());
            let is_int = ty == Some(types::I32);
            arguments.push(if is_int { self.truncated(value, expected) } else { self.float64(value, expected) });
        }
        let rep = call.code.result.map_or(Rep::None, |ty| if ty == types::I32 { Rep::Int32 } else { Rep::Float64 });
        let code = Callee { helper: call.code, effect: Effect::Anything, rep, ty: rep.any_type() };
        let result = self.call_out(Op::Helper(code), &arguments);
        let flag = self.ir.graph.word(call.has_failed as usize);
        let has_failed = self.load(Field::raw(Location::Engine, Storage::Flag, 0), flag);
        let returned = self.branch(has_failed, true, |this| {
            this.mark_cold();
            let throw = this.ir.graph.word(call.throw as usize);
            this.invoke(Callee::acting(&Helpers::throw_direct, Type::UNDEFINED), &[throw]);
            let exception = this.catch_exception();
            this.throw(exception);
        });
        Some(returned.map(|()| if rep == Rep::None { self.undefined() } else { self.boxed(result) }))
    }
}
