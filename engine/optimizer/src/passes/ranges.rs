//! Works out the range of each int32, and removes the overflow checks, bounds checks and comparisons that it decides.
//!
//! Ranges come from the operations themselves, from counters that only move one way, and from the comparisons that
//! dominate a use. `i < length` is also remembered as a relation, since neither side need be a constant.
//!
//! The range of checked arithmetic holds only because of its check. If it decides a test, the check must stay even though
//! the result may have lost every use.

use cranelift_entity::{EntitySet, SecondaryMap};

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
    /// The conditions of the guards and branches that were decided.
    decided: Vec<Node>,
}

/// Gives the checks that must stay.
pub fn run(graph: &mut Graph) -> Vec<Node> {
    let (dominators, order) = (Dominators::of(graph), graph.order.clone());
    let (ranges, relations) = (SecondaryMap::with_default(FULL), SecondaryMap::new());
    let mut pass = Ranges { graph, dominators, ranges, relations, block: order[0], decided: Vec::new() };
    for block in order {
        pass.block = block;
        if let Some((condition, holds)) = condition_on_entry(pass.graph, block) {
            pass.assume(condition, holds);
        }
        for phi in pass.graph[block].phis.clone() {
            if pass.graph[phi].rep == Rep::Int32 {
                pass.ranges[phi] = pass.of_phi(phi);
                pass.bound_counter(phi);
            }
        }
        for node in pass.graph[block].nodes.clone() {
            pass.visit(node);
        }
    }
    let checks = checks_behind(pass.graph, pass.decided);
    graph.sweep();
    checks
}

/// The checked arithmetic that these conditions are computed from. Even a full range assumes that there is no NaN.
fn checks_behind(graph: &Graph, mut pending: Vec<Node>) -> Vec<Node> {
    let (mut checks, mut seen) = (Vec::new(), EntitySet::new());
    while let Some(node) = pending.pop() {
        match graph[node].op {
            _ if !seen.insert(node) => {}
            Op::Checked { .. } => checks.push(node),
            _ => pending.extend(&graph[node].inputs),
        }
    }
    checks
}

/// The test that leads to a block, and its outcome there.
fn condition_on_entry(graph: &Graph, block: Block) -> Option<(Node, bool)> {
    let [from] = graph[block].predecessors[..] else { return None };
    Some((graph.operand_of(graph.terminator(from), Op::Branch)?, graph[from].successors[0] == block))
}

/// What the outcome of a signed comparison says, as `(smaller, larger, gap)`.
fn ordering(graph: &Graph, condition: Node, holds: bool) -> Option<(Node, Node, i64)> {
    let (Op::Compare(kind), &[a, b]) = (graph[condition].op, &graph[condition].inputs[..]) else { return None };
    let gap = match kind {
        _ if graph[a].rep != Rep::Int32 => return None,
        Condition::Less => 1,
        Condition::LessEqual => 0,
        _ => return None,
    };
    Some(if holds { (a, b, gap) } else { (b, a, 1 - gap) })
}

impl Ranges<'_> {
    /// A loop tests its counter at the bottom. If the counter passes that test on entry too, it always does.
    fn bound_counter(&mut self, phi: Node) -> Option<()> {
        let (&[first, next], &[_, latch]) = (&self.graph[phi].inputs[..], &self.graph[self.block].predecessors[..])
        else {
            return None;
        };
        let (condition, holds) = condition_on_entry(self.graph, latch)?;
        let (smaller, larger, gap) = ordering(self.graph, condition, holds)?;
        let bound = if smaller == next { larger } else { Some(smaller).filter(|_| larger == next)? };
        let is_fixed = self.graph[bound]
            .block
            .is_none_or(|home| home != self.block && self.dominators.dominates(home, self.block));
        let with = |counter: Node| if smaller == next { (counter, bound) } else { (bound, counter) };
        (is_fixed && self.is_ordered(with(first).0, with(first).1, gap))
            .then(|| self.relate(with(phi).0, with(phi).1, gap))
    }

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
        if let Some((smaller, larger, gap)) = ordering(self.graph, condition, holds) {
            self.relate(smaller, larger, gap);
        } else if let (Op::Compare(Condition::Below), &[index, length]) =
            (self.graph[condition].op, &self.graph[condition].inputs[..])
            && holds
            && self.here(length).low >= 0
        {
            let zero = self.graph.int32(0);
            self.relate(zero, index, 0);
            self.relate(index, length, 1);
        }
    }

    fn decide(&self, condition: Node) -> Option<bool> {
        if let (Op::Compare(Condition::Below), &[a, b]) = (self.graph[condition].op, &self.graph[condition].inputs[..])
        {
            return (self.here(a).low >= 0 && self.is_ordered(a, b, 1)).then_some(true);
        }
        let is_certain = |&holds: &bool| {
            ordering(self.graph, condition, holds).is_some_and(|(a, b, gap)| self.is_ordered(a, b, gap))
        };
        [true, false].into_iter().find(is_certain)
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
            Op::Guard(holds) if self.decide(inputs[0]) == Some(holds) => {
                self.decided.push(inputs[0]);
                return self.graph[node].op = Op::Removed;
            }
            Op::Guard(holds) => return self.assume(inputs[0], holds),
            Op::Branch => {
                if let Some(truth) = self.decide(inputs[0]) {
                    self.decided.push(inputs[0]);
                    self.graph[node].inputs[0] = self.graph.boolean(truth);
                }
                return;
            }
            Op::Int(op) => {
                Some(evaluate(op, self.here(inputs[0]), self.here(inputs[1]))).filter(|r| r.fits()).unwrap_or(FULL)
            }
            Op::Checked { op, minus_zero } => self.checked(node, op, minus_zero),
            Op::Rounded => self.here(inputs[0]),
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
        Range { low: range.low.clamp(FULL.low, FULL.high), high: range.high.clamp(FULL.low, FULL.high) }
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
