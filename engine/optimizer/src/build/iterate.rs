//! The shortcuts of `for`-`of` and `for`-`in`. Iterating an array becomes a counted loop.

use tierup_bytecode::{Jump, Register, Runtime};
use tierup_codegen::Helpers;
use tierup_vm::cache::Seen;
use tierup_vm::ops::FAST_ARRAY_ITERATION;

use super::Builder;
use crate::Reason;
use crate::ir::{IntOp, Node, Type};

impl Builder<'_> {
    fn seen_iteration(&mut self) -> Option<Seen> {
        if self.op().seen().is_empty() {
            self.unreached()?;
        }
        Some(if self.has_ever_failed() { Seen::all() } else { self.op().seen() })
    }

    pub(super) fn jump_if_fast_iterable(&mut self, value: Node, target: Jump) -> Option<()> {
        let seen = self.seen_iteration()?;
        let is_fast = match self.vm.watch_assumption(&FAST_ARRAY_ITERATION) {
            // Taking the general path is always right.
            _ if seen == Seen::GENERIC => self.flag(false),
            Some(watchpoint) if seen == Seen::INT32 => {
                self.assume(&watchpoint);
                let shape = self.vm.array_shape();
                self.require_shape(value, shape);
                self.flag(true)
            }
            _ => {
                let is_fast = self.quiet(&Helpers::is_fast_iterable, Type::BOOLEAN, &[value]);
                self.test(is_fast, Type::TRUE)
            }
        };
        self.jump_if(is_fast, true, target)
    }

    pub(super) fn iterator_step(&mut self, dst: Register, iterator: Node, next: Register, target: Jump) -> Option<()> {
        let (seen, cursor, empty) = (self.seen_iteration()?, self.get(next), self.empty());
        if seen == Seen::GENERIC {
            self.require(cursor, Type::FUNCTION, Reason::WrongType);
            self.set(dst, empty);
            return Some(());
        }
        if seen != Seen::INT32 {
            let value = self.generic(&Helpers::iterator_step, Type::all(), &[iterator, cursor]);
            let (cursor, has_stepped) = (self.outgoing(0), self.outgoing(1));
            self.set(next, cursor);
            self.set(dst, value);
            let has_stepped = self.test(has_stepped, Type::TRUE);
            return self.jump_if(has_stepped, true, target);
        }
        let index = self.int32(cursor);
        self.require_fast_array(iterator);
        let length = self.fast_length(iterator);
        let is_inside = self.is_below(index, length);
        let (before, target) = (self.frame().registers.clone(), target.target(self.frame().offset));
        self.branch(is_inside, true, |this| {
            let value = this.element(iterator, index);
            let is_hole = this.test(value, Type::EMPTY);
            this.guard(is_hole, false, Reason::Hole);
            let following = this.int_op(IntOp::Add, index, 1);
            let following = this.boxed(following);
            this.set(next, following);
            this.set(dst, value);
            this.jump(target);
        })?;
        self.frame_mut().registers = before;
        self.set(dst, empty);
        self.jump(target);
        None
    }

    /// An array that is walked by index has nothing to close, unless array iterators have gained a `return` meanwhile.
    pub(super) fn close_iterator(&mut self, close: Runtime, record: &[Node]) -> Option<Node> {
        self.choose(|this, join| {
            if let Some(watchpoint) = this.vm.watch_assumption(&FAST_ARRAY_ITERATION) {
                let is_index = this.test(record[1], Type::INT32);
                this.case(join, is_index, true, |this| {
                    this.assume(&watchpoint);
                    Some(this.undefined())
                })?;
            }
            Some(this.call_runtime(close, record))
        })
    }

    pub(super) fn for_in_next(&mut self, object: Node, state: Node, index: Register) -> Node {
        let key = self.generic(&Helpers::for_in_next, Type::STRING | Type::EMPTY, &[object, state, self.get(index)]);
        let position = self.outgoing(0);
        self.set(index, position);
        key
    }
}
