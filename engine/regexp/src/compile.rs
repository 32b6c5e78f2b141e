//! Turns a parsed pattern into a [`Program`].

use std::collections::HashMap;
use std::ops::Range;

use crate::ast::{Assertion, Count, Direction, GroupIndex, Node, Pattern, Reference, UNBOUNDED};
use crate::char_set::{CharSet, LINE_TERMINATORS, MAX_CODE_POINT};
use crate::program::{Op, Pc, Program, Set, SetId, Slot, Step, Update};
use crate::scan::Scanner;
use crate::subject::Comparison;
use crate::{Flags, peek, unicode};

/// Loops up to this size have their required turns written out, which needs no counter and shows the scanner more.
const MAX_UNROLLED_WEIGHT: u32 = 96;

/// Where a node stands.
#[derive(Clone, Copy)]
struct Place {
    direction: Direction,
    /// Whether every path from the last point that cleared its groups (or from the start) to a match goes through
    /// it. A group in such a place can capture without saving its old value.
    unavoidable: bool,
}

impl Place {
    fn with(self, unavoidable: bool) -> Place {
        Place { unavoidable, ..self }
    }
}

struct Compiler<'a> {
    pattern: &'a Pattern,
    groups_by_name: HashMap<&'a [u16], &'a [GroupIndex]>,
    unicode: bool,
    ops: Vec<Op>,
    sets: Vec<Set>,
    set_ids: HashMap<CharSet, SetId>,
    slot_count: u32,
    open_groups: Vec<GroupIndex>,
}

pub fn compile(pattern: &Pattern, flags: Flags) -> Program {
    let mut compiler = Compiler {
        pattern,
        groups_by_name: pattern.names.iter().map(|name| (&name.name[..], &name.groups[..])).collect(),
        unicode: flags.is_unicode(),
        ops: Vec::new(),
        sets: Vec::new(),
        set_ids: HashMap::new(),
        slot_count: 2 * pattern.group_count,
        open_groups: Vec::new(),
    };
    compiler.node(&pattern.root, Place { direction: Direction::Forward, unavoidable: true });
    compiler.emit(Op::Match);
    let starts_line = pattern.root.is_anchored(Assertion::LineStart, Direction::Backward);
    let within_line = starts_line.then(|| Step {
        pairs: false,
        ..compiler.step(&CharSet::new(LINE_TERMINATORS).complement(), Direction::Forward)
    });
    let Compiler { ops, sets, slot_count, .. } = compiler;
    let peeks = peek::analyse(&ops, &sets);
    let scanner = Scanner::new(pattern, flags, &ops, &sets, &peeks, within_line);
    Program { ops, peeks, sets, slot_count, scanner }
}

fn start_slot(group: GroupIndex) -> Slot {
    Slot(2 * group)
}

impl Compiler<'_> {
    fn here(&self) -> Pc {
        self.ops.len() as Pc
    }

    fn emit(&mut self, op: Op) {
        self.ops.push(op);
    }

    /// Leaves room for an instruction whose target is not known yet.
    fn reserve(&mut self) -> Pc {
        self.emit(Op::Fail);
        self.here() - 1
    }

    fn patch(&mut self, at: Pc, op: Op) {
        self.ops[at as usize] = op;
    }

    fn new_slot(&mut self) -> Slot {
        self.slot_count += 1;
        Slot(self.slot_count - 1)
    }

    fn clear(&mut self, groups: &Range<GroupIndex>) {
        self.ops.extend(groups.clone().map(|group| Op::Clear(start_slot(group))));
    }

    fn step(&mut self, chars: &CharSet, direction: Direction) -> Step {
        let pairs = self.unicode && (chars.overlaps(0xD800, 0xDFFF) || chars.overlaps(0x10000, MAX_CODE_POINT));
        let set = *self.set_ids.entry(chars.clone()).or_insert_with(|| {
            self.sets.push(Set::new(chars.clone()));
            SetId(self.sets.len() as u32 - 1)
        });
        Step { set, direction, pairs }
    }

    /// The step that `node` amounts to, if it takes exactly one character.
    fn as_step(&mut self, node: &Node, direction: Direction) -> Option<Step> {
        match node {
            Node::Char(c) => Some(self.step(&CharSet::single(*c), direction)),
            Node::Set(chars) => Some(self.step(chars, direction)),
            _ => None,
        }
    }

    /// The character that `node` is, if comparing code units finds it. A lone surrogate must not match half a pair.
    fn as_text(&self, node: &Node) -> Option<u32> {
        let c = match node {
            Node::Char(c) => *c,
            Node::Set(set) => match set.ranges() {
                &[(first, last)] if first == last => first,
                _ => return None,
            },
            _ => return None,
        };
        (!self.unicode || char::from_u32(c).is_some()).then_some(c)
    }

    fn node(&mut self, node: &Node, place: Place) {
        match node {
            Node::Char(_) | Node::Set(_) => self.sequence(std::slice::from_ref(node), place),
            Node::Sequence(items) => self.sequence(items, place),
            Node::Alternatives(items) => self.alternatives(items, place),
            Node::Assert(assertion) => self.emit(Op::Assert(*assertion)),
            Node::Group(group, body) => self.group(*group, body, place),
            Node::Backreference { to, ignore_case } => self.backreference(to, *ignore_case, place),
            Node::Look { body, direction, negated, groups } => self.look(body, *direction, *negated, groups),
            Node::Repeat { body, count, groups } => self.repeat(body, *count, groups, place),
        }
    }

    fn sequence(&mut self, items: &[Node], place: Place) {
        let mut runs: Vec<_> = items.chunk_by(|a, b| self.as_text(a).and(self.as_text(b)).is_some()).collect();
        if place.direction == Direction::Backward {
            runs.reverse();
        }
        for run in runs {
            let text: Box<[u16]> = run.iter().filter_map(|item| self.as_text(item)).flat_map(unicode::units).collect();
            if !text.is_empty() {
                self.emit(Op::Text(text, place.direction));
            } else if let Some(step) = self.as_step(&run[0], place.direction) {
                self.emit(Op::Step(step));
            } else {
                self.node(&run[0], place);
            }
        }
    }

    fn alternatives(&mut self, items: &[Node], place: Place) {
        let Some((last, others)) = items.split_last() else { return };
        let mut exits = Vec::new();
        for item in others {
            let split = self.reserve();
            self.node(item, place.with(false));
            exits.push(self.reserve());
            self.patch(split, Op::Split { first: split + 1, second: self.here() });
        }
        self.node(last, place.with(false));
        for exit in exits {
            self.patch(exit, Op::Jump(self.here()));
        }
    }

    fn group(&mut self, group: GroupIndex, body: &Node, place: Place) {
        let start = start_slot(group);
        // A backreference could see what an abandoned path left behind.
        if !place.unavoidable || self.pattern.has_backreferences {
            self.emit(Op::Clear(start));
        }
        let edges = if place.direction == Direction::Forward { [start, start.next()] } else { [start.next(), start] };
        self.emit(Op::Capture(edges[0]));
        self.open_groups.push(group);
        self.node(body, place);
        self.open_groups.pop();
        self.emit(Op::Capture(edges[1]));
    }

    fn backreference(&mut self, to: &Reference, ignore_case: bool, place: Place) {
        let groups = match to {
            Reference::Number(group) => std::slice::from_ref(group),
            Reference::Name(name) => self.groups_by_name[&name[..]],
        };
        let how = Comparison { direction: place.direction, ignore_case, unicode: self.unicode };
        // A group has captured nothing while it is open, and of those that share a name at most one is set.
        let closed = groups.iter().filter(|group| !self.open_groups.contains(group));
        self.ops.extend(closed.map(|&group| Op::Backreference(start_slot(group), how)));
    }

    fn look(&mut self, body: &Node, direction: Direction, negated: bool, groups: &Range<GroupIndex>) {
        // The cut drops the frames that would restore these groups, so they get frames below the mark.
        self.clear(groups);
        let slot = self.new_slot();
        self.new_slot();
        let mark = self.reserve();
        let split = negated.then(|| self.reserve());
        self.node(body, Place { direction, unavoidable: !negated });
        self.emit(Op::Cut(slot));
        if let Some(split) = split {
            self.emit(Op::Fail);
            self.patch(split, Op::Split { first: split + 1, second: self.here() });
        }
        self.patch(mark, Op::Mark { slot, after: self.here() });
    }

    fn repeat(&mut self, body: &Node, mut count: Count, groups: &Range<GroupIndex>, place: Place) {
        let Count { min, max, greedy } = count;
        let (shortest, longest) = body.length();
        if max == 0 || (longest == 0 && min == 0) {
            return;
        }
        if longest == 0 || (min, max) == (1, 1) {
            return self.node(body, place);
        }
        let Some(step) = self.as_step(body, place.direction) else {
            if min > 1 && body.weight().saturating_mul(min) <= MAX_UNROLLED_WEIGHT {
                for _ in 1..min {
                    self.clear(groups);
                    self.node(body, place.with(true));
                }
                count = Count { min: 1, max: if max == UNBOUNDED { max } else { max - (min - 1) }, greedy };
            }
            return self.general_loop(body, count, shortest == 0, groups, place);
        };
        if greedy || min == max {
            return self.emit(Op::Greedy { step, min, max });
        }
        if min > 0 {
            self.emit(Op::Greedy { step, min, max: min });
        }
        self.emit(Op::Lazy { step, max: if max == UNBOUNDED { max } else { max - min } });
    }

    /// <https://tc39.es/ecma262/#sec-runtime-semantics-repeatmatcher-abstract-operation>
    fn general_loop(&mut self, body: &Node, count: Count, nullable: bool, groups: &Range<GroupIndex>, place: Place) {
        let Count { min, max, greedy } = count;
        let counted = min > 1 || (min == 1 && nullable) || !matches!(max, 1 | UNBOUNDED);
        let counter = counted.then(|| self.new_slot());
        if let Some(counter) = counter {
            self.emit(Op::Update(counter, Update::Zero));
        }
        // The test stands after the body. A loop that may run no times enters by a copy of its choice.
        let entry = (min == 0).then(|| self.reserve());
        let top = self.here();
        let start = nullable.then(|| self.new_slot());
        if let Some(start) = start {
            self.emit(Op::Update(start, Update::Position));
        }
        self.clear(groups);
        self.node(body, place.with(true));
        if let Some(start) = start {
            if let Some(counter) = counter {
                self.emit(Op::IfBelow { counter, limit: min, target: self.here() + 2 });
            }
            self.emit(Op::Progress(start));
        }
        let mut exhausted = None;
        if let Some(counter) = counter {
            self.emit(Op::Update(counter, Update::Increment));
            if min > 1 {
                self.emit(Op::IfBelow { counter, limit: min, target: top });
            }
            if min < max && max != UNBOUNDED {
                self.emit(Op::IfBelow { counter, limit: max, target: self.here() + 2 });
                exhausted = Some(self.reserve());
            }
        }
        let again = (max > min.max(1)).then(|| self.reserve());
        let exit = self.here();
        let (first, second) = if greedy { (top, exit) } else { (exit, top) };
        for choice in entry.into_iter().chain(again) {
            self.patch(choice, Op::Split { first, second });
        }
        if let Some(exhausted) = exhausted {
            self.patch(exhausted, Op::Jump(exit));
        }
    }
}
