//! What the current instruction has met, and which of its speculations have failed.

use tierup_vm::cache::Seen;
use tierup_vm::{Op as Instruction, Value};

use super::Builder;
use crate::Reason;
use crate::ir::{Node, Type};

/// After this many failures, an instruction is compiled with no guards at all.
const MAX_FAILURES: usize = 4;

impl Builder<'_> {
    pub(super) fn op(&self) -> &Instruction {
        self.frame().code.linked().op(self.frame().offset)
    }

    pub(super) fn operand_constant(&self) -> Value {
        *self.op().constant().expect("the instruction has a constant")
    }

    pub(super) fn address_of<T>(&mut self, cache: &T) -> Node {
        self.ir.graph.word(std::ptr::from_ref(cache) as usize)
    }

    pub(super) fn seen_operands(&self) -> Type {
        let kinds = [
            (Seen::INT32, Type::INT32),
            (Seen::DOUBLE, Type::NUMBER),
            (Seen::STRING, Type::STRING),
            (Seen::ODDBALL, Type::BOOLEAN | Type::NULLISH),
            (Seen::OBJECT, Type::OBJECT),
            (Seen::BIGINT, Type::BIGINT),
            (Seen::SYMBOL, Type::SYMBOL),
        ];
        kinds.into_iter().filter(|kind| self.op().seen().contains(kind.0)).map(|kind| kind.1).collect()
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.op().seen().intersects(Seen::OVERFLOW | Seen::DOUBLE)
            || self.has_failed(Reason::Overflow)
            || self.distrusts_site()
    }

    fn failures(&self, matches: impl Fn(Reason) -> bool) -> usize {
        self.frame().history.as_ref().map_or(0, |history| history.count(self.frame().offset, matches))
    }

    pub(super) fn has_failed(&self, reason: Reason) -> bool {
        self.failures(|failed| failed == reason) > 0
    }

    /// For a guard that new feedback usually mends: whether it has failed even so.
    pub(super) fn keeps_failing(&self, reason: Reason) -> bool {
        self.failures(|failed| failed == reason) > 1 || self.distrusts_site()
    }

    pub(super) fn has_ever_failed(&self) -> bool {
        self.failures(|failed| failed != Reason::Unreached) > 0
    }

    pub(super) fn distrusts_site(&self) -> bool {
        self.failures(|_| true) >= MAX_FAILURES
    }

    /// For an instruction that has never run: exits, unless it is to be compiled in its generic form.
    pub(super) fn unreached(&mut self) -> Option<()> {
        if self.request.trusts_coverage && !self.has_failed(Reason::Unreached) {
            return self.deoptimize(Reason::Unreached);
        }
        self.mark_cold();
        Some(())
    }
}
