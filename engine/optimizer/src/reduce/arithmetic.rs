//! Constant folding and identities of arithmetic.

use super::{Reducer, Rewrite};
use crate::ir::{FloatOp, Graph, IntOp, Node, Op};

/// Doubles hold every integer up to two to this power.
const EXACT_BITS: u32 = 53;
const MAX_DEPTH: u32 = 8;

/// If a number is an integer that was computed without rounding: an `n` such that its magnitude is at most 2^n.
/// For checked arithmetic the bound is that of the true result, whether or not the check stays.
pub fn magnitude_bits(graph: &Graph, node: Node) -> Option<u32> {
    bits_within(graph, node, MAX_DEPTH)
}

fn bits_within(graph: &Graph, node: Node, depth: u32) -> Option<u32> {
    let node = graph.resolve(node);
    if let Some(value) = graph.float64_of(node).or(graph.int32_of(node).map(f64::from)) {
        let bits = (value.abs() as u64).checked_next_power_of_two()?.ilog2();
        return (value.fract() == 0.0 && bits <= EXACT_BITS).then_some(bits);
    }
    let inputs = &graph[node].inputs;
    let of = |index: usize| bits_within(graph, inputs[index], depth.checked_sub(1)?);
    let constant = || graph.int32_of(graph.resolve(inputs[1]));
    let bits = match graph[node].op {
        Op::Float(FloatOp::Add | FloatOp::Sub) | Op::Checked { op: IntOp::Add | IntOp::Sub, .. } => {
            of(0)?.max(of(1)?) + 1
        }
        Op::Float(FloatOp::Mul) | Op::Checked { op: IntOp::Mul, .. } => of(0)? + of(1)?,
        Op::Int32ToFloat64 => of(0).map_or(31, |bits| bits.min(31)),
        Op::Uint32ToFloat64 => 32,
        Op::Int(IntOp::And) => constant().filter(|&mask| mask >= 0).map_or(31, |mask| 32 - mask.leading_zeros()),
        Op::Int(IntOp::Sar) => constant().map_or(31, |shift| 31 - (shift as u32 & 31)),
        Op::Int(IntOp::Shr) => constant().map_or(31, |shift| (32 - (shift as u32 & 31)).min(31)),
        Op::Load(field) if field.storage.size() < 4 => field.storage.size() * 8,
        _ if graph[node].rep == crate::ir::Rep::Int32 => 31,
        _ => return None,
    };
    (bits <= EXACT_BITS).then_some(bits)
}

impl Reducer {
    pub(super) fn is_never_negative(&self, node: Node) -> bool {
        let constant = || self.graph.int32_of(self.graph[node].inputs[1]);
        match self.graph[node].op {
            Op::Constant(bits) => bits as i32 >= 0,
            Op::Int(IntOp::And) => constant().is_some_and(|mask| mask >= 0),
            Op::Int(IntOp::Shr) => constant().is_some_and(|shift| shift & 31 != 0),
            Op::Load(field) => field.range().0 >= 0,
            Op::BoolToInt32 => true,
            _ => false,
        }
    }

    pub(super) fn wrapping(&mut self, op: IntOp, a: Node, b: Node) -> Rewrite {
        // `x | 0` after checked arithmetic is how the truncation pass sees that the check is not needed.
        let keeps_truncation = matches!(self.graph[a].op, Op::Checked { .. });
        match (op, self.graph.int32_of(a), self.graph.int32_of(b)) {
            (_, Some(a), Some(b)) => Rewrite::Value(self.graph.int32(op.evaluate(a, b))),
            (IntOp::Add | IntOp::Mul | IntOp::And | IntOp::Or | IntOp::Xor, Some(_), None) => {
                Rewrite::Become(Op::Int(op), [b, a][..].into())
            }
            _ if keeps_truncation => Rewrite::Keep,
            (IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::Shl | IntOp::Sar | IntOp::Shr, _, Some(0))
            | (IntOp::Mul, _, Some(1))
            | (IntOp::And, _, Some(-1)) => Rewrite::Value(a),
            _ => Rewrite::Keep,
        }
    }

    pub(super) fn checked(&mut self, op: IntOp, minus_zero: bool, a: Node, b: Node) -> Rewrite {
        match (op, self.graph.int32_of(a), self.graph.int32_of(b)) {
            (_, Some(a), Some(b)) => {
                let wrapped = op.evaluate(a, b);
                let is_exact = op.exact(a.into(), b.into()).to_bits() == f64::from(wrapped).to_bits();
                is_exact.then(|| self.graph.int32(wrapped)).into()
            }
            (IntOp::Add | IntOp::Mul, Some(_), None) => {
                Rewrite::Become(Op::Checked { op, minus_zero }, [b, a][..].into())
            }
            (IntOp::Add | IntOp::Sub, _, Some(0)) | (IntOp::Mul | IntOp::Div, _, Some(1)) => Rewrite::Value(a),
            (IntOp::Mul, _, Some(1..)) if minus_zero => {
                Rewrite::Become(Op::Checked { op, minus_zero: false }, [a, b][..].into())
            }
            _ => Rewrite::Keep,
        }
    }

    pub(super) fn floating(&mut self, op: FloatOp, inputs: &[Node]) -> Rewrite {
        let constant = |index: usize| self.graph.float64_of(*inputs.get(index)?);
        let folded = match (op, constant(0), constant(1)) {
            (FloatOp::Add, Some(a), Some(b)) => a + b,
            (FloatOp::Sub, Some(a), Some(b)) => a - b,
            (FloatOp::Mul, Some(a), Some(b)) => a * b,
            (FloatOp::Div, Some(a), Some(b)) => a / b,
            (FloatOp::Negate, Some(a), _) => -a,
            (FloatOp::Floor | FloatOp::Ceil | FloatOp::Trunc, ..) => {
                let Some(int) = self.graph.operand_of(inputs[0], Op::Int32ToFloat64) else {
                    return (self.graph[inputs[0]].op == Op::Uint32ToFloat64).then_some(inputs[0]).into();
                };
                return Rewrite::Become(Op::Int32ToFloat64, [self.emit(Op::Rounded, &[int])][..].into());
            }
            _ => return Rewrite::Keep,
        };
        Rewrite::Value(self.graph.float64(folded))
    }
}
