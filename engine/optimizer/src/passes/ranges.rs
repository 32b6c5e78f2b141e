//! Works out the range of each int32, and removes the overflow checks, bounds checks and comparisons that it decides.
//!
//! Ranges come from the operations themselves, from counters that only move one way, and from the comparisons that
//! dominate a use. `i < length` is also remembered as a relation, since neither side need be a constant.

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Condition, Dominators, Field, Graph, IntOp, Node, Op, Rep};

/// How many of the comparisons that mention a value are looked at, latest first.
const MAX_RELATIONS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
struct Range {
    low: i64,
    high: i64,
}

const FULL: Range = Range { low: i32::MIN as i64, high: i32::MAX as i64 };

impl Range {
    fn spanning(values: [i64; 4]) -> Range {
        Range { low: values.into_iter().fold(i64::MAX, i64::min), high: values.into_iter().fold(i64::MIN, i64::max) }
    }

    fn fits(self) -> bool {
        FULL.low <= self.low && self.high <= FULL.high
    }

    fn contains(self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// `smaller + gap <= larger`, in every block that `from` dominates.
#[derive(Clone, Copy)]
struct Relation {
    smaller: Node,
    larger: Node,
    gap: i64,
    from: Block,
}

struct Ranges<'a> {
    graph: &'a mut Graph,
    dominators: Dominators,
    ranges: SecondaryMap<Node, Range>,
    relations: SecondaryMap<Node, Vec<Relation>>,
    block: Block,
}

pub fn run(graph: &mut Graph) {
    let (dominators, order) = (Dominators::of(graph), graph.order.clone());
    let (ranges, relations) = (SecondaryMap::with_default(FULL), SecondaryMap::new());
    let mut pass = Ranges { graph, dominators, ranges, relations, block: order[0] };
    for block in order {
        pass.block = block;
        if let [from] = pass.graph[block].predecessors[..]
            && let Some(condition) = pass.graph.operand_of(pass.graph.terminator(from), Op::Branch)
        {
            pass.assume(condition, pass.graph[from].successors[0] == block);
        }
        for phi in pass.graph[block].phis.clone() {
            pass.ranges[phi] = if pass.graph[phi].rep == Rep::Int32 { pass.of_phi(phi) } else { FULL };
        }
        for node in pass.graph[block].nodes.clone() {
            pass.visit(node);
        }
    }
    graph.sweep();
}

impl Ranges<'_> {
    fn anywhere(&self, node: Node) -> Range {
        self.graph.int32_of(node).map_or(self.ranges[node], |value| Range { low: value.into(), high: value.into() })
    }

    fn relations(&self, node: Node) -> impl Iterator<Item = &Relation> {
        let latest = self.relations[node].iter().rev().take(MAX_RELATIONS);
        latest.filter(|relation| self.dominators.dominates(relation.from, self.block))
    }

    fn here(&self, node: Node) -> Range {
        self.relations(node).fold(self.anywhere(node), |Range { low, high }, relation| {
            if relation.smaller == node {
                Range { low, high: high.min(self.anywhere(relation.larger).high - relation.gap) }
            } else {
                Range { low: low.max(self.anywhere(relation.smaller).low + relation.gap), high }
            }
        })
    }

    fn is_ordered(&self, smaller: Node, larger: Node, gap: i64) -> bool {
        let is_related =
            |relation: &Relation| relation.smaller == smaller && relation.larger == larger && relation.gap >= gap;
        self.here(smaller).high + gap <= self.here(larger).low || self.relations(smaller).any(is_related)
    }

    fn relate(&mut self, smaller: Node, larger: Node, gap: i64) {
        for node in [smaller, larger].into_iter().filter(|&node| self.graph.bits_of(node).is_none()) {
            self.relations[node].push(Relation { smaller, larger, gap, from: self.block });
        }
    }

    fn assume(&mut self, condition: Node, holds: bool) {
        let (Op::Compare(kind), &[a, b]) = (self.graph[condition].op, &self.graph[condition].inputs[..]) else {
            return;
        };
        match (kind, holds) {
            _ if self.graph[a].rep != Rep::Int32 => {}
            (Condition::Less, true) => self.relate(a, b, 1),
            (Condition::Less, false) => self.relate(b, a, 0),
            (Condition::LessEqual, true) => self.relate(a, b, 0),
            (Condition::LessEqual, false) => self.relate(b, a, 1),
            (Condition::Below, true) if self.here(b).low >= 0 => {
                let zero = self.graph.int32(0);
                self.relate(zero, a, 0);
                self.relate(a, b, 1);
            }
            _ => {}
        }
    }

    fn decide(&self, condition: Node) -> Option<bool> {
        let (Op::Compare(kind), &[a, b]) = (self.graph[condition].op, &self.graph[condition].inputs[..]) else {
            return None;
        };
        let gap = match kind {
            _ if self.graph[a].rep != Rep::Int32 => return None,
            Condition::Less => 1,
            Condition::LessEqual => 0,
            Condition::Below => return (self.here(a).low >= 0 && self.is_ordered(a, b, 1)).then_some(true),
            _ => return None,
        };
        self.is_ordered(a, b, gap).then_some(true).or_else(|| self.is_ordered(b, a, 1 - gap).then_some(false))
    }

    fn of_phi(&self, phi: Node) -> Range {
        let mut range = self.anywhere(self.graph[phi].inputs[0]);
        for &input in &self.graph[phi].inputs[1..] {
            // An input from a back edge has not been visited, so its range is still the full one.
            let other = match self.step(phi, input, 4) {
                Some((rises, falls)) => Range {
                    low: if falls { FULL.low } else { range.low },
                    high: if rises { FULL.high } else { range.high },
                },
                None => self.anywhere(input),
            };
            range = Range { low: range.low.min(other.low), high: range.high.max(other.high) };
        }
        range
    }

    /// If `value` is `phi` plus constants, without wrapping: whether it may be larger, and whether it may be smaller.
    fn step(&self, phi: Node, value: Node, depth: u32) -> Option<(bool, bool)> {
        let inputs = &self.graph[value].inputs;
        match self.graph[value].op {
            _ if value == phi => Some((false, false)),
            Op::Checked { op: op @ (IntOp::Add | IntOp::Sub), .. } => {
                let rises = (self.graph.int32_of(inputs[1])? > 0) == (op == IntOp::Add);
                let (rose, fell) = self.step(phi, inputs[0], depth.checked_sub(1)?)?;
                Some((rose || rises, fell || !rises))
            }
            Op::Phi if inputs.len() <= 4 => inputs.iter().try_fold((false, false), |(rose, fell), &input| {
                self.step(phi, input, depth.checked_sub(1)?).map(|(rises, falls)| (rose || rises, fell || falls))
            }),
            _ => None,
        }
    }

    fn visit(&mut self, node: Node) {
        let inputs = self.graph[node].inputs.clone();
        self.ranges[node] = match self.graph[node].op {
            Op::Guard(holds) if self.decide(inputs[0]) == Some(holds) => return self.graph[node].op = Op::Removed,
            Op::Guard(holds) => return self.assume(inputs[0], holds),
            Op::Branch => {
                if let Some(truth) = self.decide(inputs[0]) {
                    self.graph[node].inputs[0] = self.graph.boolean(truth);
                }
                return;
            }
            Op::Int(op) => {
                Some(evaluate(op, self.here(inputs[0]), self.here(inputs[1]))).filter(|r| r.fits()).unwrap_or(FULL)
            }
            Op::Checked { op, minus_zero } => self.checked(node, op, minus_zero),
            Op::Load(field) => Range { low: field.range().0, high: field.range().1 },
            Op::StringUnit => Range { low: 0, high: u16::MAX.into() },
            Op::UnboxInt32 if self.graph[inputs[0]].op == Op::Load(Field::ARRAY_LENGTH) => Range { low: 0, ..FULL },
            Op::BoolToInt32 => Range { low: 0, high: 1 },
            _ => return,
        };
    }

    fn checked(&mut self, node: Node, op: IntOp, minus_zero: bool) -> Range {
        let (a, b) = (self.here(self.graph[node].inputs[0]), self.here(self.graph[node].inputs[1]));
        let range = evaluate(op, a, b);
        let minus_zero = minus_zero
            && match op {
                IntOp::Mul => (a.contains(0) && b.low < 0) || (b.contains(0) && a.low < 0),
                IntOp::Div => a.contains(0) && b.low < 0,
                _ => a.low < 0,
            };
        let is_safe = match op {
            IntOp::Div => false,
            IntOp::Rem => b.low > 0 && !minus_zero,
            _ => range.fits() && !minus_zero,
        };
        let data = &mut self.graph[node];
        (data.op, data.exit) = match op {
            IntOp::Rem if is_safe && a.low >= 0 => (Op::Int(IntOp::UnsignedRem), None),
            _ if is_safe => (Op::Int(op), None),
            _ => (Op::Checked { op, minus_zero }, data.exit),
        };
        Range { low: range.low.max(FULL.low), high: range.high.min(FULL.high) }
    }
}

/// The range of the true result, which may not fit.
fn evaluate(op: IntOp, a: Range, b: Range) -> Range {
    let shift = (b.low == b.high).then_some(b.low & 31);
    match (op, shift) {
        (IntOp::Add, _) => Range { low: a.low + b.low, high: a.high + b.high },
        (IntOp::Sub, _) => Range { low: a.low - b.high, high: a.high - b.low },
        (IntOp::Mul, _) => Range::spanning([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high]),
        (IntOp::Rem, _) | (IntOp::UnsignedRem, _) if b.low >= 0 => {
            let largest = (b.high - 1).max(0);
            Range { low: if a.low < 0 && op == IntOp::Rem { -largest } else { 0 }, high: largest }
        }
        (IntOp::Div, _) if a.low >= 0 && b.low >= 0 => Range { low: 0, high: a.high },
        (IntOp::And, _) if a.low >= 0 || b.low >= 0 => {
            let bound = |range: Range| if range.low >= 0 { range.high } else { FULL.high };
            Range { low: 0, high: bound(a).min(bound(b)) }
        }
        (IntOp::Or | IntOp::Xor, _) if a.low >= 0 && b.low >= 0 => {
            Range { low: 0, high: (a.high.max(b.high).max(0) as u64 + 1).next_power_of_two() as i64 - 1 }
        }
        (IntOp::Shl, Some(shift)) => Range { low: a.low << shift, high: a.high << shift },
        (IntOp::Sar, Some(shift)) => Range { low: a.low >> shift, high: a.high >> shift },
        (IntOp::Sar, None) => Range { low: a.low.min(0), high: a.high.max(0) },
        (IntOp::Shr, _) if a.low >= 0 => Range { low: 0, high: a.high >> shift.unwrap_or(0) },
        (IntOp::Shr, Some(shift)) => Range { low: 0, high: i64::from(u32::MAX) >> shift },
        _ => FULL,
    }
}
