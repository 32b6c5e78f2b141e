//! The pattern grammar, with Annex B, and its early errors.
//!
//! This is the only place that limits nesting: every later pass may recurse over the tree.

mod class;
mod escape;

use std::collections::HashMap;
use std::ops::Range;

use crate::ast::{Assertion, Count, Direction, GroupIndex, GroupName, Node, Pattern, Reference, UNBOUNDED};
use crate::char_set::{CharSet, LINE_TERMINATORS};
use crate::unicode::{self, case};
use crate::{Flags, Regex, SyntaxError};

const MAX_DEPTH: u32 = 256;
const MAX_GROUPS: u32 = 1 << 15;

/// A loop or lookaround takes an instruction for each group inside it, and a named reference one for each group with
/// the name.
const MAX_GROUP_USES: usize = 1 << 20;

type Parsed<T> = Result<T, SyntaxError>;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Finds the same errors and groups, but leaves out the work on character sets.
    Check,
    Compile,
}

struct Parser<'a> {
    source: &'a [u16],
    at: usize,
    purpose: Purpose,
    /// The pattern's flags, as changed by the modifiers in force.
    flags: Flags,
    depth: u32,
    next_group: GroupIndex,
    /// Groups in the whole pattern, without group 0.
    total_groups: u32,
    /// Whether `\k` must start a named reference.
    named_references: bool,
    names: Vec<GroupName>,
    name_indices: HashMap<Vec<u16>, usize>,
    /// For each open disjunction, the groups in its finished alternatives: their names may be used again.
    finished_alternatives: Vec<Range<GroupIndex>>,
    referenced_names: Vec<(Vec<u16>, usize)>,
    has_backreferences: bool,
    group_uses: usize,
    size: usize,
}

pub fn parse(source: &[u16], flags: Flags, purpose: Purpose) -> Parsed<Pattern> {
    let Outline { groups: total_groups, has_names, .. } = outline(source, flags);
    let mut parser = Parser {
        source,
        at: 0,
        purpose,
        flags,
        depth: 0,
        next_group: 1,
        total_groups,
        named_references: has_names || flags.is_unicode(),
        names: Vec::new(),
        name_indices: HashMap::new(),
        finished_alternatives: Vec::new(),
        referenced_names: Vec::new(),
        has_backreferences: false,
        group_uses: 0,
        size: 0,
    };
    parser.grow(source.len())?;
    let root = parser.disjunction()?;
    if parser.peek().is_some() {
        return parser.error("Unmatched ')'");
    }
    for &(ref name, offset) in &parser.referenced_names {
        let index =
            parser.name_indices.get(name).ok_or(SyntaxError { message: "Invalid named capture referenced", offset })?;
        parser.group_uses += parser.names[*index].groups.len();
    }
    if parser.group_uses > MAX_GROUP_USES {
        return parser.error("Regular expression too large: its loops and references involve groups over 2^20 times");
    }
    let Parser { next_group, names, has_backreferences, size, .. } = parser;
    Ok(Pattern { root, group_count: next_group, names, has_backreferences, size })
}

/// What must be known before parsing.
#[derive(Default)]
pub struct Outline {
    /// What `\1` and `\k` mean depends on groups that may come after them.
    groups: u32,
    has_names: bool,
    /// How deeply groups and classes nest.
    pub depth: u32,
}

pub fn outline(source: &[u16], flags: Flags) -> Outline {
    let (mut outline, mut open_groups, mut open_classes, mut at) = (Outline::default(), 0_u32, 0, 0);
    let byte = |at: usize| source.get(at).map(|&unit| narrow(unit));
    while let Some(current) = byte(at) {
        at += 1;
        match current {
            b'\\' => at += 1,
            b'[' if open_classes == 0 || flags.contains(Flags::UNICODE_SETS) => open_classes += 1,
            b']' if open_classes > 0 => open_classes -= 1,
            b'(' if open_classes == 0 => {
                let special = byte(at) == Some(b'?');
                let named = special && byte(at + 1) == Some(b'<') && !matches!(byte(at + 2), Some(b'=' | b'!'));
                outline.groups += u32::from(named || !special);
                outline.has_names |= named;
                open_groups += 1;
            }
            b')' if open_classes == 0 => open_groups = open_groups.saturating_sub(1),
            _ => continue,
        }
        outline.depth = outline.depth.max(open_groups + open_classes);
    }
    outline
}

/// All syntax is ASCII, so every other unit can look alike to the grammar.
fn narrow(unit: u16) -> u8 {
    unit.min(0x80) as u8
}

impl Parser<'_> {
    fn error<T>(&self, message: &'static str) -> Parsed<T> {
        Err(SyntaxError { message, offset: self.at.min(self.source.len()) })
    }

    fn grow(&mut self, size: usize) -> Parsed<()> {
        self.size += size;
        if self.size <= Regex::MAX_SIZE {
            Ok(())
        } else {
            self.error("Regular expression too large: its size is over 2^24")
        }
    }

    fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.source.get(self.at + ahead).map(|&unit| narrow(unit))
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn looking_at(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(ahead, byte)| self.peek_at(ahead) == Some(byte))
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.looking_at(text);
        if found {
            self.at += text.len();
        }
        found
    }

    /// Takes the next character, which the caller has seen to exist.
    fn take_char(&mut self, join_surrogates: bool) -> u32 {
        let (c, next) =
            crate::subject::read(self.source, self.at, Direction::Forward, join_surrogates).unwrap_or((0, self.at));
        self.at = next;
        c
    }

    fn is_unicode(&self) -> bool {
        self.flags.is_unicode()
    }

    fn ignores_case(&self) -> bool {
        self.flags.contains(Flags::IGNORE_CASE)
    }

    fn with_cases(&self, set: CharSet) -> CharSet {
        if self.ignores_case() && self.purpose == Purpose::Compile { case::close(&set, self.is_unicode()) } else { set }
    }

    fn char_node(&self, c: u32) -> Node {
        if self.ignores_case() && self.purpose == Purpose::Compile {
            let set = self.with_cases(CharSet::single(c));
            if set.ranges() != [(c, c)] {
                return Node::Set(set);
            }
        }
        Node::Char(c)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return self.error("Groups or classes are nested more than 256 deep");
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn disjunction(&mut self) -> Parsed<Node> {
        let level = self.finished_alternatives.len();
        self.finished_alternatives.push(self.next_group..self.next_group);
        let mut alternatives = Vec::new();
        let last = loop {
            let mut terms = Vec::new();
            while !matches!(self.peek(), None | Some(b'|' | b')')) {
                terms.push(self.term()?);
            }
            let alternative = if terms.len() == 1 { terms.remove(0) } else { Node::Sequence(terms) };
            if !self.eat("|") {
                break alternative;
            }
            alternatives.push(alternative);
            self.finished_alternatives[level].end = self.next_group;
        };
        self.finished_alternatives.pop();
        if alternatives.is_empty() {
            return Ok(last);
        }
        alternatives.push(last);
        Ok(join_alternatives(alternatives))
    }

    fn term(&mut self) -> Parsed<Node> {
        if let Some(assertion) = self.assertion() {
            return Ok(Node::Assert(assertion));
        }
        let first_group = self.next_group;
        let is_lookahead = self.looking_at("(?=") || self.looking_at("(?!");
        let is_lookbehind = self.looking_at("(?<=") || self.looking_at("(?<!");
        let atom = if self.eat("(") { self.nested(Self::group)? } else { self.atom()? };
        let groups = first_group..self.next_group;
        let count = if is_lookbehind || (is_lookahead && self.is_unicode()) { None } else { self.quantifier()? };
        if is_lookbehind || is_lookahead || count.is_some() {
            self.group_uses += groups.len();
        }
        Ok(match count {
            Some(count) => Node::Repeat { body: Box::new(atom), count, groups },
            None => atom,
        })
    }

    fn assertion(&mut self) -> Option<Assertion> {
        let multiline = self.flags.contains(Flags::MULTILINE);
        let (assertion, length) = match (self.peek()?, self.peek_at(1)) {
            (b'^', _) => (if multiline { Assertion::LineStart } else { Assertion::TextStart }, 1),
            (b'$', _) => (if multiline { Assertion::LineEnd } else { Assertion::TextEnd }, 1),
            (b'\\', Some(letter @ (b'b' | b'B'))) => {
                let folded = self.is_unicode() && self.ignores_case();
                (Assertion::WordBoundary { negated: letter == b'B', folded }, 2)
            }
            _ => return None,
        };
        self.at += length;
        Some(assertion)
    }

    fn atom(&mut self) -> Parsed<Node> {
        match self.peek() {
            Some(b'.') => {
                self.at += 1;
                let excluded = if self.flags.contains(Flags::DOT_ALL) { &[] } else { LINE_TERMINATORS };
                Ok(Node::Set(CharSet::new(excluded).complement()))
            }
            Some(b'[') => self.class(),
            Some(b'\\') => self.atom_escape(),
            Some(b'*' | b'+' | b'?') => self.error("Nothing to repeat"),
            Some(b'{' | b'}' | b']') if self.is_unicode() => self.error("Lone quantifier brackets"),
            _ => {
                if self.braced_counts().is_some() {
                    return self.error("Nothing to repeat");
                }
                let c = self.take_char(self.is_unicode());
                Ok(self.char_node(c))
            }
        }
    }

    fn quantifier(&mut self) -> Parsed<Option<Count>> {
        let (min, max) = if self.eat("*") {
            (0, UNBOUNDED)
        } else if self.eat("+") {
            (1, UNBOUNDED)
        } else if self.eat("?") {
            (0, 1)
        } else if let Some((min, max)) = self.braced_counts() {
            if min > max {
                return self.error("numbers out of order in {} quantifier");
            }
            // No subject is long enough to tell larger counts apart.
            let clamp = |count| u32::try_from(count).unwrap_or(UNBOUNDED);
            (clamp(min), clamp(max))
        } else {
            return Ok(None);
        };
        Ok(Some(Count { min, max, greedy: !self.eat("?") }))
    }

    /// Takes `{n}`, `{n,}` or `{n,m}`, or nothing at all.
    fn braced_counts(&mut self) -> Option<(u64, u64)> {
        self.attempt(|parser| {
            parser.eat("{").then_some(())?;
            let min = parser.number(10, usize::MAX)?;
            let max = if parser.eat(",") { parser.number(10, usize::MAX).unwrap_or(u64::MAX) } else { min };
            parser.eat("}").then_some((min, max))
        })
    }

    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let result = parse(self);
        if result.is_none() {
            self.at = start;
        }
        result
    }

    /// Takes from one to `max_digits` digits. The value saturates.
    fn number(&mut self, radix: u32, max_digits: usize) -> Option<u64> {
        let mut value = None;
        for _ in 0..max_digits {
            let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix)) else { break };
            value = Some(value.unwrap_or(0u64).saturating_mul(radix.into()).saturating_add(digit.into()));
            self.at += 1;
        }
        value
    }

    /// Everything after an opening parenthesis.
    fn group(&mut self) -> Parsed<Node> {
        use Direction::{Backward, Forward};
        const LOOKS: [(&str, Direction, bool); 4] =
            [("?=", Forward, false), ("?!", Forward, true), ("?<=", Backward, false), ("?<!", Backward, true)];
        let first = self.next_group;
        let node = if let Some(&(_, direction, negated)) = LOOKS.iter().find(|look| self.eat(look.0)) {
            let body = Box::new(self.disjunction()?);
            Node::Look { body, direction, negated, groups: first..self.next_group }
        } else if !self.looking_at("?<") && self.eat("?") {
            let outer = self.flags;
            self.modifiers()?;
            let body = self.disjunction()?;
            self.flags = outer;
            body
        } else {
            if first == MAX_GROUPS {
                return self.error("More than 32767 capture groups");
            }
            if self.eat("?<") {
                self.declare_name(first)?;
            }
            self.next_group += 1;
            Node::Group(first, Box::new(self.disjunction()?))
        };
        if self.eat(")") { Ok(node) } else { self.error("Unterminated group") }
    }

    /// The `ims-ims:` of a non-capturing group.
    fn modifiers(&mut self) -> Parsed<()> {
        let (mut seen, mut adding) = (Flags::empty(), true);
        while !self.eat(":") {
            if adding && self.eat("-") {
                adding = false;
                continue;
            }
            let letter = self.peek().filter(|letter| b"ims".contains(letter));
            let Some(flag) = letter.and_then(|letter| Flags::from_letter(letter.into())) else {
                return self.error("Invalid group");
            };
            if seen.contains(flag) {
                return self.error("Repeated flag in flag group");
            }
            seen |= flag;
            self.flags.set(flag, adding);
            self.at += 1;
        }
        if !adding && seen.is_empty() { self.error("Invalid flag group") } else { Ok(()) }
    }

    fn declare_name(&mut self, group: GroupIndex) -> Parsed<()> {
        let name = self.group_name()?;
        let index = *self.name_indices.entry(name.clone()).or_insert(self.names.len());
        match self.names.get_mut(index) {
            None => self.names.push(GroupName { name, groups: vec![group] }),
            Some(GroupName { groups, .. }) => {
                // A group that excludes the latest holder of the name excludes the earlier ones too.
                let latest = groups[groups.len() - 1];
                groups.push(group);
                if !self.finished_alternatives.iter().any(|finished| finished.contains(&latest)) {
                    return self.error("Duplicate capture group name");
                }
            }
        }
        Ok(())
    }

    /// A name and its closing `>`.
    fn group_name(&mut self) -> Parsed<Vec<u16>> {
        let mut name = Vec::new();
        while name.is_empty() || !self.eat(">") {
            let c = if self.eat("\\u") { self.unicode_escape(true) } else { self.peek().map(|_| self.take_char(true)) };
            let allowed = |c: &char| match c {
                '$' | '_' => true,
                _ if name.is_empty() => unicode_id_start::is_id_start(*c),
                _ => matches!(c, '\u{200C}' | '\u{200D}') || unicode_id_start::is_id_continue(*c),
            };
            let Some(c) = c.and_then(char::from_u32).filter(allowed) else {
                return self.error("Invalid capture group name");
            };
            name.extend(unicode::units(c.into()));
        }
        Ok(name)
    }

    fn backreference(&mut self, to: Reference) -> Node {
        self.has_backreferences = true;
        Node::Backreference { to, ignore_case: self.ignores_case() }
    }
}

/// Neighbours that each take one character become a set: `a|b` need not leave a choice to come back to.
fn join_alternatives(alternatives: Vec<Node>) -> Node {
    let is_single = |node: &Node| matches!(node, Node::Char(_) | Node::Set(_));
    let mut joined = Vec::new();
    let mut rest = alternatives.into_iter().peekable();
    while let Some(node) = rest.next() {
        if !is_single(&node) || !rest.peek().is_some_and(is_single) {
            joined.push(node);
            continue;
        }
        let mut ranges = Vec::new();
        for single in std::iter::once(node).chain(std::iter::from_fn(|| rest.next_if(is_single))) {
            match single {
                Node::Char(c) => ranges.push((c, c)),
                Node::Set(set) => ranges.extend(set.ranges()),
                _ => {}
            }
        }
        joined.push(Node::Set(CharSet::new(ranges)));
    }
    if joined.len() == 1 { joined.remove(0) } else { Node::Alternatives(joined) }
}
