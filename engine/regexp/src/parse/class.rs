//! Character classes: the plain kind, and the set expressions of the `v` flag.
//!
//! Under `i`, every operand holds all cases of its members, so complement, intersection and subtraction need no
//! further care. Strings are held folded.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Parsed, Parser};
use crate::Flags;
use crate::ast::Node;
use crate::char_set::CharSet;
use crate::unicode::case::canonicalize;

#[derive(Default)]
pub(super) struct Class {
    pub chars: CharSet,
    /// Members that are not exactly one character long.
    pub strings: BTreeSet<Vec<u32>>,
    /// The specification's `MayContainStrings`, which looks at the syntax alone.
    pub may_have_strings: bool,
}

impl From<CharSet> for Class {
    fn from(chars: CharSet) -> Class {
        Class { chars, ..Class::default() }
    }
}

enum Member {
    Char(u32),
    Range(u32, u32),
    Class(Class),
}

impl Parser<'_> {
    pub(super) fn class(&mut self) -> Parsed<Node> {
        let class = self.bracketed_class()?;
        Ok(self.class_node(class))
    }

    /// Longer members are tried first.
    pub(super) fn class_node(&self, class: Class) -> Node {
        if class.strings.is_empty() {
            return Node::Set(class.chars);
        }
        let mut strings: Vec<_> = class.strings.into_iter().collect();
        strings.sort_by_key(|string| Reverse(string.len()));
        let sequence = |string: &Vec<u32>| Node::Sequence(string.iter().map(|&c| self.char_node(c)).collect());
        let mut alternatives: Vec<_> = strings.iter().map(sequence).collect();
        alternatives.insert(strings.partition_point(|string| !string.is_empty()), Node::Set(class.chars));
        Node::Alternatives(alternatives)
    }

    pub(super) fn fold_string(&self, string: Vec<u32>) -> Vec<u32> {
        if self.ignores_case() { string.into_iter().map(|c| canonicalize(c, true)).collect() } else { string }
    }

    fn bracketed_class(&mut self) -> Parsed<Class> {
        self.at += 1;
        let negated = self.eat("^");
        let class =
            if self.flags.contains(Flags::UNICODE_SETS) { self.set_expression()? } else { self.class_ranges()? };
        match negated {
            true if class.may_have_strings => self.error("Negated character class may contain strings"),
            true => Ok(class.chars.complement().into()),
            false => Ok(class),
        }
    }

    fn union(&self, members: Vec<Member>) -> Class {
        let (mut written, mut closed, mut union) = (Vec::new(), Vec::new(), Class::default());
        for member in members {
            match member {
                Member::Char(c) => written.push((c, c)),
                Member::Range(first, last) => written.push((first, last)),
                Member::Class(class) => {
                    closed.extend(class.chars.ranges());
                    union.strings.extend(class.strings);
                    union.may_have_strings |= class.may_have_strings;
                }
            }
        }
        closed.extend(self.with_cases(CharSet::new(written)).ranges());
        Class { chars: CharSet::new(closed), ..union }
    }

    fn range(&self, first: u32, last: u32) -> Parsed<Member> {
        if first <= last { Ok(Member::Range(first, last)) } else { self.error("Range out of order in character class") }
    }

    fn class_ranges(&mut self) -> Parsed<Class> {
        let mut members = Vec::new();
        while !self.eat("]") {
            let first = self.class_atom()?;
            if self.looking_at("-]") || !self.eat("-") {
                members.push(first);
                continue;
            }
            match (first, self.class_atom()?) {
                (Member::Char(first), Member::Char(last)) => members.push(self.range(first, last)?),
                _ if self.is_unicode() => return self.error("Invalid character class"),
                (first, last) => members.extend([first, Member::Char(b'-'.into()), last]),
            }
        }
        Ok(self.union(members))
    }

    fn class_atom(&mut self) -> Parsed<Member> {
        match self.class_escape()? {
            Some(class) => Ok(Member::Class(class)),
            None => self.class_character().map(Member::Char),
        }
    }

    fn class_character(&mut self) -> Parsed<u32> {
        let sets = self.flags.contains(Flags::UNICODE_SETS);
        match self.peek() {
            None => self.error("Unterminated character class"),
            Some(b'\\') => self.character_escape(true),
            Some(c) if sets && b"()[]{}/-|".contains(&c) => self.error("Invalid character in character class"),
            Some(c) if sets && self.peek_at(1) == Some(c) && b"&!#$%*+,.:;<=>?@^`~".contains(&c) => {
                self.error("Invalid set operation in character class")
            }
            Some(_) => Ok(self.take_char(self.is_unicode())),
        }
    }

    fn set_expression(&mut self) -> Parsed<Class> {
        let mut members = Vec::new();
        while !self.eat("]") {
            let operand = self.set_operand()?;
            if members.is_empty()
                && let Some(operator) = ["&&", "--"].into_iter().find(|operator| self.looking_at(operator))
            {
                return self.set_operation(operand, operator);
            }
            members.push(match operand {
                Member::Char(first) if self.eat("-") => {
                    let last = self.class_character()?;
                    self.range(first, last)?
                }
                operand => operand,
            });
        }
        Ok(self.union(members))
    }

    fn set_operation(&mut self, first: Member, operator: &str) -> Parsed<Class> {
        let intersecting = operator == "&&";
        let (mut result, mut removed) = (self.union(vec![first]), Vec::new());
        while !self.eat("]") {
            if !self.eat(operator) || (intersecting && self.looking_at("&")) {
                return self.error("Invalid set operation in character class");
            }
            let operand = self.set_operand()?;
            let operand = self.union(vec![operand]);
            if intersecting {
                removed.extend(operand.chars.complement().ranges());
                result.strings.retain(|string| operand.strings.contains(string));
                result.may_have_strings &= operand.may_have_strings;
            } else {
                removed.extend(operand.chars.ranges());
                operand.strings.iter().for_each(|string| _ = result.strings.remove(string));
            }
        }
        Ok(Class { chars: result.chars.difference(&CharSet::new(removed)), ..result })
    }

    fn set_operand(&mut self) -> Parsed<Member> {
        if self.looking_at("[") {
            return self.nested(Self::bracketed_class).map(Member::Class);
        }
        if !self.eat("\\q{") {
            return self.class_atom();
        }
        let mut members = Vec::new();
        loop {
            let mut string = Vec::new();
            while !matches!(self.peek(), Some(b'|' | b'}')) {
                string.push(self.class_character()?);
            }
            members.push(match string[..] {
                [c] => Member::Char(c),
                _ => {
                    let strings = BTreeSet::from([self.fold_string(string)]);
                    Member::Class(Class { strings, may_have_strings: true, ..Class::default() })
                }
            });
            if self.take_char(false) == u32::from(b'}') {
                return Ok(Member::Class(self.union(members)));
            }
        }
    }
}
