//! Single instructions for the runs of operations that compilers emit most: address arithmetic, and tests of bits.

use wasmparser::Operator::{self, I32Add, I32And, I32Shl};

use super::cpu::{Class, Handler, Instruction, forms, handler};
use super::operands::{Entry, Source};
use super::translate::Translator;
use crate::lower::ir::{Op, Place};

/// `(b << count) + addend`, with the count in the upper half of `c`.
fn shift_and_add<const SHIFTED: u8, const ADDEND: u8>() -> Handler {
    handler(|cpu| {
        let &Instruction { b, c, .. } = cpu.instruction();
        let shifted = cpu.operand::<u32, SHIFTED>(b.into()).wrapping_shl((c >> 32) as u32);
        cpu.finish(shifted.wrapping_add(cpu.operand::<u32, ADDEND>(c)))
    })
}

impl Translator<'_> {
    /// Emits one instruction for this operator and those after it, if there is one.
    pub(super) fn fused(&mut self, operator: &Operator) -> bool {
        let body = self.body;
        let constant = self.stack.last().and_then(|entry| match entry.source {
            Source::Constant(bits) => Some(bits),
            Source::Slot(_) => None,
        });
        match (operator, &body.ops[self.next..], constant) {
            (I32And, ..) if self.next_test().is_some() => self.compare(|a: u32, b| a & b != 0),
            (I32Add, &[Op::Load(access, Place::Memory(offset)), ..], _) => {
                self.skip();
                self.load_from_sum(access, offset);
            }
            (I32Shl, [Op::Numeric(I32Add), ..], Some(count)) => {
                self.pop();
                let (shifted, addend) = (self.pop(), self.pop());
                self.skip();
                self.shift_and_add(shifted, count, addend);
            }
            (I32Shl, [operand @ (Op::LocalGet(_) | Op::Const(..)), Op::Numeric(I32Add), ..], Some(count)) => {
                self.pop();
                self.skip();
                self.op(operand);
                let (addend, shifted) = (self.pop(), self.pop());
                self.skip();
                self.shift_and_add(shifted, count, addend);
            }
            _ => return false,
        }
        true
    }

    fn shift_and_add(&mut self, shifted: Entry, count: u64, addend: Entry) {
        let shifted = self.in_slot(shifted);
        let (shifted, addend) = (self.encode(shifted, Class::Integer), self.encode(addend, Class::Integer));
        let result = self.result(Class::Integer);
        let handlers = [forms!(shift_and_add::<0>), forms!(shift_and_add::<1>)];
        self.emit(handlers[shifted.form][addend.form], result, shifted.field as u32, addend.field | count << 32);
    }
}
