//! Tests as CLIF. A test is emitted where a branch or guard uses it, so that the comparison fuses with the jump.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};

use super::Lowering;
use crate::ir::{Condition, Field, Node, Op, Rep};

impl Lowering<'_> {
    /// Ends the current block with a jump to `yes` or `no`.
    pub(super) fn branch(&mut self, condition: Node, yes: clif::Block, no: clif::Block) {
        let inputs = &self.graph[condition].inputs;
        match self.graph[condition].op {
            Op::Constant(bits) => self.code.jump(if bits != 0 { yes } else { no }, &[]),
            _ if self.values[condition].is_some() => {
                let truth = self.value(condition);
                self.code.branch(truth, yes, no);
            }
            Op::Not => self.branch(inputs[0], no, yes),
            Op::Is { wanted, known } => {
                let value = self.value(inputs[0]);
                self.code.branch_on_type(value, wanted, known, yes, no);
            }
            Op::ToBoolean { known } => {
                let value = self.value(inputs[0]);
                self.code.branch_on_truth(value, known, yes, no);
            }
            Op::EqualsString { known } => self.branch_on_equal_string(inputs, known, yes, no),
            Op::HasShape(shapes, _) => {
                let cell = self.value(inputs[0]);
                let actual = self.code.load(types::I32, cell, Field::SHAPE.offset);
                for (index, shape) in shapes.iter().enumerate() {
                    let matches = self.code.ins().icmp_imm_u(IntCC::Equal, actual, i64::from(shape));
                    if index + 1 == shapes.iter().count() {
                        self.code.branch(matches, yes, no);
                    } else {
                        self.code.jump_if(matches, yes);
                    }
                }
            }
            _ => {
                let truth = self.comparison(condition).expect("every other test is one comparison");
                self.code.branch(truth, yes, no);
            }
        }
    }

    /// A test's outcome as a value.
    pub(super) fn truth(&mut self, condition: Node) -> Value {
        if let Some(truth) = self.comparison(condition) {
            return truth;
        }
        let (yes, no, (done, result)) = (self.code.block(), self.code.block(), self.code.merge(types::I8));
        self.branch(condition, yes, no);
        for (block, truth) in [(yes, 1), (no, 0)] {
            self.code.switch_to(block);
            let truth = self.code.ins().iconst(types::I8, truth);
            self.code.jump(done, &[truth]);
        }
        self.code.switch_to(done);
        result
    }

    /// The tests that need no branches of their own.
    fn comparison(&mut self, test: Node) -> Option<Value> {
        let data = &self.graph[test];
        if matches!(data.op, Op::ToBoolean { .. } | Op::HasShape(..) | Op::EqualsString { .. }) {
            return None;
        }
        let x = self.value(data.inputs[0]);
        let y = data.inputs.get(1).map_or(x, |&input| self.value(input));
        Some(match data.op {
            Op::Compare(condition) if self.graph[data.inputs[0]].rep == Rep::Float64 => {
                let condition = match condition {
                    Condition::Equal => FloatCC::Equal,
                    Condition::Less | Condition::Below => FloatCC::LessThan,
                    Condition::LessEqual | Condition::BelowEqual => FloatCC::LessThanOrEqual,
                };
                self.code.ins().fcmp(condition, x, y)
            }
            Op::Compare(condition) => {
                let condition = match condition {
                    Condition::Equal => IntCC::Equal,
                    Condition::Less => IntCC::SignedLessThan,
                    Condition::LessEqual => IntCC::SignedLessThanOrEqual,
                    Condition::Below => IntCC::UnsignedLessThan,
                    Condition::BelowEqual => IntCC::UnsignedLessThanOrEqual,
                };
                self.code.ins().icmp(condition, x, y)
            }
            Op::Same => self.code.ins().icmp(IntCC::Equal, x, y),
            Op::Not => self.code.ins().icmp_imm_s(IntCC::Equal, x, 0),
            Op::IsException => self.code.is_exception(x),
            Op::IsInt32Valued { any_zero } => self.code.is_int32_valued(x, any_zero),
            Op::Is { wanted, known } => self.code.compare_type(x, wanted, known)?,
            _ => return None,
        })
    }
}
