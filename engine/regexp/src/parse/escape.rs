//! What follows a backslash.

use super::class::Class;
use super::{Parsed, Parser, Purpose};
use crate::Flags;
use crate::ast::{Node, Reference};
use crate::char_set::{CharSet, DIGITS, MAX_CODE_POINT, SPACE, WORD};
use crate::unicode::property::Property;
use crate::unicode::{combine, is_lead, is_trail};

/// What a property counts for in a pattern's size, since it stands for hundreds of ranges or thousands of strings.
const PROPERTY_SIZE: usize = 1 << 7;
const STRING_PROPERTY_SIZE: usize = 1 << 14;

impl Parser<'_> {
    pub(super) fn atom_escape(&mut self) -> Parsed<Node> {
        if let Some(class) = self.class_escape()? {
            return Ok(self.class_node(class));
        }
        if self.named_references && self.eat("\\k") {
            let offset = self.at;
            if !self.eat("<") {
                return self.error("Invalid named reference");
            }
            let name = self.group_name()?;
            self.referenced_names.push((name.clone(), offset));
            return Ok(self.backreference(Reference::Name(name)));
        }
        if matches!(self.peek_at(1), Some(b'1'..=b'9')) {
            let group = self.attempt(|parser| {
                parser.at += 1;
                parser.number(10, usize::MAX).filter(|&group| group <= parser.total_groups.into())
            });
            if let Some(group) = group {
                return Ok(self.backreference(Reference::Number(group as u32)));
            }
        }
        let c = self.character_escape(false)?;
        Ok(self.char_node(c))
    }

    /// Takes `\d`, `\p{…}` or one of their kin, if one is next. The result holds every case of its members.
    pub(super) fn class_escape(&mut self) -> Parsed<Option<Class>> {
        let (Some(b'\\'), Some(letter)) = (self.peek(), self.peek_at(1)) else { return Ok(None) };
        let negated = letter.is_ascii_uppercase();
        let set = match letter.to_ascii_lowercase() {
            b'd' => CharSet::new(DIGITS),
            b's' => CharSet::new(SPACE),
            b'w' => self.with_cases(CharSet::new(WORD)),
            b'p' if self.is_unicode() => return self.property(negated).map(Some),
            _ => return Ok(None),
        };
        self.at += 2;
        Ok(Some(if negated { set.complement() } else { set }.into()))
    }

    fn property(&mut self, negated: bool) -> Parsed<Class> {
        self.at += 2;
        let sets = self.flags.contains(Flags::UNICODE_SETS);
        let mut text = String::new();
        let property = self.attempt(|parser| {
            parser.eat("{").then_some(())?;
            while !parser.eat("}") {
                text.push(parser.peek()?.into());
                parser.at += 1;
            }
            Property::find(&text).filter(|property| !property.is_of_strings() || (sets && !negated))
        });
        let Some(property) = property else { return self.error("Invalid property name") };
        self.grow(if property.is_of_strings() { STRING_PROPERTY_SIZE } else { PROPERTY_SIZE })?;
        let mut class = Class { may_have_strings: property.is_of_strings(), ..Class::default() };
        if self.purpose == Purpose::Compile {
            let set = property.code_points(text);
            // `u` takes the complement before it ignores case, and `v` after.
            class.chars = match (negated, sets) {
                (false, _) => self.with_cases(set),
                (true, false) => self.with_cases(set.complement()),
                (true, true) => self.with_cases(set).complement(),
            };
            class.strings = property.strings().into_iter().map(|string| self.fold_string(string)).collect();
        }
        Ok(class)
    }

    /// Takes a backslash and what it escapes, when that stands for one character.
    pub(super) fn character_escape(&mut self, in_class: bool) -> Parsed<u32> {
        let strict = self.is_unicode();
        self.at += 1;
        let Some(letter) = self.peek() else { return self.error("\\ at end of pattern") };
        if !strict && matches!(letter, b'0'..=b'7') {
            return Ok(self.number(8, if letter < b'4' { 3 } else { 2 }).unwrap_or(0) as u32);
        }
        let escaped = self.take_char(strict);
        let meaning = match letter {
            b'b' => Some(0x08),
            b't' => Some(0x09),
            b'n' => Some(0x0A),
            b'v' => Some(0x0B),
            b'f' => Some(0x0C),
            b'r' => Some(0x0D),
            b'0' if !matches!(self.peek(), Some(b'0'..=b'9')) => Some(0),
            b'c' => match self.peek() {
                Some(b'a'..=b'z' | b'A'..=b'Z') => Some(self.take_char(false) % 32),
                Some(b'0'..=b'9' | b'_') if in_class && !strict => Some(self.take_char(false) % 32),
                _ if strict => None,
                _ => {
                    self.at -= 1;
                    Some(b'\\'.into())
                }
            },
            b'x' => self.hex(2),
            b'u' => self.unicode_escape(strict),
            b'k' if self.named_references => return self.error("Invalid escape"),
            b'-' if in_class => Some(escaped),
            _ if in_class && self.flags.contains(Flags::UNICODE_SETS) && b"&!#%,:;<=>@`~".contains(&letter) => {
                Some(escaped)
            }
            _ => b"^$\\.*+?()[]{}|/".contains(&letter).then_some(escaped),
        };
        match meaning {
            Some(c) => Ok(c),
            None if strict => self.error(if letter == b'u' { "Invalid Unicode escape" } else { "Invalid escape" }),
            None => Ok(escaped),
        }
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let end = self.at + digits;
        self.attempt(|parser| parser.number(16, digits).filter(|_| parser.at == end)).map(|value| value as u32)
    }

    /// What follows `\u`.
    pub(super) fn unicode_escape(&mut self, code_points: bool) -> Option<u32> {
        if code_points && self.eat("{") {
            let c = self.number(16, usize::MAX).filter(|&c| c <= MAX_CODE_POINT.into())?;
            return self.eat("}").then_some(c as u32);
        }
        let unit = self.hex(4)?;
        let trail = self.attempt(|parser| {
            (code_points && is_lead(unit) && parser.eat("\\u")).then_some(())?;
            parser.hex(4).filter(|&trail| is_trail(trail))
        });
        Some(trail.map_or(unit, |trail| combine(unit, trail)))
    }
}
