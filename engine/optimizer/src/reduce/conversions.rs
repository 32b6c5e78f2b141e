//! Rewrites of boxing and of conversions between numbers, most of which cancel a neighbour.

use tierup_bytecode::Special;
use tierup_vm::Value;
use tierup_vm::ops::to_int32;

use super::{Reducer, magnitude_bits};
use crate::ir::{FloatOp, IntOp, Node, Op, Rep, Type};

impl Reducer {
    /// The raw value inside a tagged node, if the node is a box or a constant number or boolean.
    pub fn unboxed(&mut self, value: Node) -> Option<Node> {
        if let Some(raw) = self.graph.operand_of(value, Op::Box) {
            return Some(raw);
        }
        let constant = Value::immediate(self.graph.bits_of(value)?)?;
        if let Some(int) = constant.as_int32() {
            return Some(self.graph.int32(int));
        }
        if let Some(number) = constant.as_number() {
            return Some(self.graph.float64(number));
        }
        self.truth_of(value).map(|truth| self.graph.boolean(truth))
    }

    pub(super) fn conversion(&mut self, op: Op, value: Node) -> Option<Node> {
        let (int, float) = (self.graph.int32_of(value), self.graph.float64_of(value));
        match op {
            Op::Box => self.boxing(value),
            Op::UnboxInt32 | Op::NumberToInt32 | Op::NumberToFloat64 => self.unboxing(op, value),
            Op::Rounded => int.and(Some(value)),
            Op::Int32ToFloat64 => Some(self.graph.float64(int?.into())),
            Op::Uint32ToFloat64 if self.is_never_negative(value) => Some(self.emit(Op::Int32ToFloat64, &[value])),
            Op::Uint32ToFloat64 => Some(self.graph.float64((int? as u32).into())),
            Op::BoolToInt32 => self.truth_of(value).map(|truth| self.graph.int32(truth.into())),
            Op::TruncateFloat64 | Op::Float64ToInt32 => match float {
                Some(float) => Some(self.graph.int32(to_int32(float))),
                None => self.wrapped(value, op == Op::TruncateFloat64),
            },
            Op::IsInt32Valued { any_zero } => match (float, self.graph[value].op) {
                (Some(float), _) => {
                    let int = f64::from(float as i32);
                    Some(self.graph.boolean(if any_zero { int == float } else { int.to_bits() == float.to_bits() }))
                }
                (_, Op::Int32ToFloat64) => Some(self.graph.boolean(true)),
                (_, Op::Uint32ToFloat64) => {
                    let (zero, bits) = (self.graph.int32(0), self.graph[value].inputs[0]);
                    Some(self.emit(Op::Compare(crate::ir::Condition::LessEqual), &[zero, bits]))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn boxing(&mut self, raw: Node) -> Option<Node> {
        if let Some(int) = self.graph.operand_of(raw, Op::Int32ToFloat64) {
            return Some(self.emit(Op::Box, &[int]));
        }
        let bits = self.graph.bits_of(raw)?;
        let value = match self.graph[raw].rep {
            Rep::Int32 => Value::int32(bits as i32),
            Rep::Float64 => Value::number(f64::from_bits(bits)),
            _ => return Some(self.graph.special(if bits == 0 { Special::False } else { Special::True })),
        };
        let ty = if value.as_int32().is_some() { Type::INT32 } else { Type::DOUBLE };
        Some(self.graph.constant(Rep::Tagged, value.bits(), ty))
    }

    fn unboxing(&mut self, op: Op, value: Node) -> Option<Node> {
        let raw = match self.unboxed(value) {
            Some(raw) => raw,
            None if op != Op::UnboxInt32 && self.is(value, Type::INT32) => self.emit(Op::UnboxInt32, &[value]),
            None => return None,
        };
        Some(match (self.graph[raw].rep, op) {
            (Rep::Int32, Op::NumberToFloat64) => self.emit(Op::Int32ToFloat64, &[raw]),
            (Rep::Int32, _) | (Rep::Float64, Op::NumberToFloat64) => raw,
            (Rep::Float64, Op::UnboxInt32) => self.emit(Op::Float64ToInt32, &[raw]),
            (Rep::Float64, _) => self.emit(Op::TruncateFloat64, &[raw]),
            _ => return None,
        })
    }

    /// The low 32 bits of a double, in integer arithmetic, if the double was computed exactly from integers.
    fn wrapped(&mut self, value: Node, any_division: bool) -> Option<Node> {
        self.graph.resolve_inputs(value);
        let inputs = self.graph[value].inputs.clone();
        let op = match self.graph[value].op {
            Op::Int32ToFloat64 | Op::Uint32ToFloat64 => return Some(inputs[0]),
            Op::Float(FloatOp::Add) => IntOp::Add,
            Op::Float(FloatOp::Sub) => IntOp::Sub,
            Op::Float(FloatOp::Mul) => IntOp::Mul,
            Op::Float(op @ (FloatOp::Div | FloatOp::Rem)) if any_division => {
                let ((a, b), unsigned) = self.integer_pair(inputs[0], inputs[1])?;
                let op = match (op, unsigned) {
                    (FloatOp::Div, false) => IntOp::Div,
                    (FloatOp::Div, true) => IntOp::UnsignedDiv,
                    (_, false) => IntOp::Rem,
                    (_, true) => IntOp::UnsignedRem,
                };
                return Some(self.emit(Op::Int(op), &[a, b]));
            }
            _ => return None,
        };
        magnitude_bits(&self.graph, value)?;
        let (a, b) = (self.emit(Op::TruncateFloat64, &[inputs[0]]), self.emit(Op::TruncateFloat64, &[inputs[1]]));
        Some(self.emit(Op::Int(op), &[a, b]))
    }

    /// The integers that two doubles were converted from, and whether both are to be read as unsigned.
    pub(super) fn integer_pair(&mut self, a: Node, b: Node) -> Option<((Node, Node), bool)> {
        let mut both = |unsigned| Some(((self.integer_in(a, unsigned)?, self.integer_in(b, unsigned)?), unsigned));
        both(false).or_else(|| both(true))
    }

    fn integer_in(&mut self, value: Node, unsigned: bool) -> Option<Node> {
        if let Some(float) = self.graph.float64_of(value) {
            let fits = if unsigned { f64::from(float as u32) } else { f64::from(float as i32) };
            return (fits.to_bits() == float.to_bits()).then(|| self.graph.int32(to_int32(float)));
        }
        let signed = self.graph.operand_of(value, Op::Int32ToFloat64);
        if !unsigned {
            return signed;
        }
        self.graph.operand_of(value, Op::Uint32ToFloat64).or(signed.filter(|&int| self.is_never_negative(int)))
    }
}
