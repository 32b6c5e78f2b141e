//! A parsed pattern. Flags and modifiers are already applied: a letter under `i` is the set of its cases.

use std::ops::Range;

use crate::char_set::CharSet;

/// The `max` of a repetition that has none.
pub const UNBOUNDED: u32 = u32::MAX;

/// The number of a capturing group. Group 0 is the whole match.
pub type GroupIndex = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// What a step of one unit adds to a position.
    pub fn stride(self) -> i64 {
        if self == Direction::Forward { 1 } else { -1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    /// `\b` or `\B`. With `folded`, the two non-ASCII letters that fold to ASCII are word characters too.
    WordBoundary {
        negated: bool,
        folded: bool,
    },
}

#[derive(Debug)]
pub enum Reference {
    Number(GroupIndex),
    Name(Vec<u16>),
}

#[derive(Debug)]
pub enum Node {
    Char(u32),
    Set(CharSet),
    Sequence(Vec<Node>),
    Alternatives(Vec<Node>),
    Assert(Assertion),
    Group(GroupIndex, Box<Node>),
    Backreference { to: Reference, ignore_case: bool },
    Look { body: Box<Node>, direction: Direction, negated: bool, groups: Range<GroupIndex> },
    Repeat { body: Box<Node>, count: Count, groups: Range<GroupIndex> },
}

#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
}

/// A name and the groups that carry it, of which at most one takes part in a match.
#[derive(Clone, Debug)]
pub struct GroupName {
    pub name: Vec<u16>,
    pub groups: Vec<GroupIndex>,
}

pub struct Pattern {
    pub root: Node,
    /// Includes group 0.
    pub group_count: u32,
    pub names: Vec<GroupName>,
    pub has_backreferences: bool,
    /// See [`crate::Regex::size`].
    pub size: usize,
}

impl Node {
    /// Bounds on the code units that a match of this node consumes.
    pub fn length(&self) -> (u32, u32) {
        let units = |c: u32| 1 + u32::from(c > 0xFFFF);
        match self {
            Node::Char(c) => (units(*c), units(*c)),
            Node::Set(set) => (1, set.ranges().last().map_or(1, |range| units(range.1))),
            Node::Sequence(items) => items
                .iter()
                .map(Node::length)
                .fold((0, 0), |sum, item| (sum.0.saturating_add(item.0), sum.1.saturating_add(item.1))),
            Node::Alternatives(items) => {
                items.iter().map(Node::length).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
            }
            Node::Assert(_) | Node::Look { .. } => (0, 0),
            Node::Group(_, body) => body.length(),
            Node::Backreference { .. } => (0, UNBOUNDED),
            Node::Repeat { body, count, .. } => {
                let (min, max) = body.length();
                (min.saturating_mul(count.min), max.saturating_mul(count.max))
            }
        }
    }

    /// The number of nodes, if every required turn of a loop were written out.
    pub fn weight(&self) -> u32 {
        match self {
            Node::Sequence(items) | Node::Alternatives(items) => {
                items.iter().map(Node::weight).fold(1, u32::saturating_add)
            }
            Node::Group(_, body) | Node::Look { body, .. } => body.weight().saturating_add(1),
            Node::Repeat { body, count, .. } => body.weight().saturating_mul(count.min.max(1)).saturating_add(1),
            _ => 1,
        }
    }

    /// Whether every match of this node meets `assertion` at its edge in the given direction.
    pub fn is_anchored(&self, assertion: Assertion, edge: Direction) -> bool {
        match self {
            Node::Assert(found) => *found == assertion,
            Node::Group(_, body) => body.is_anchored(assertion, edge),
            Node::Sequence(items) => {
                let item = if edge == Direction::Forward { items.last() } else { items.first() };
                item.is_some_and(|item| item.is_anchored(assertion, edge))
            }
            Node::Alternatives(items) => items.iter().all(|item| item.is_anchored(assertion, edge)),
            _ => false,
        }
    }
}
