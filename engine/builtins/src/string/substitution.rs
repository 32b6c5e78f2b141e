//! Building the result of a replacement: the text between matches, and what the `$` patterns of a template stand for.
//!
//! <https://tc39.es/ecma262/#sec-getsubstitution>

use std::ops::Range;

use smallvec::SmallVec;
use tierup_vm::{Chars, JsResult, JsString, StringBuilder, Value, Vm};

use super::search::find;

/// Unchanged text at either end of a subject is shared with the result, not copied, if it is at least this long.
/// A loop that cuts tokens off the front of a string then takes linear time.
const MIN_SHARED_LENGTH: usize = 256;

/// What a replacement argument turned out to be.
#[derive(Clone, Copy)]
pub enum Replacement {
    Function(Value),
    Template(JsString),
}

impl Replacement {
    #[inline]
    pub fn new(vm: &mut Vm, value: Value) -> JsResult<Replacement> {
        Ok(if value.is_callable() {
            Replacement::Function(value)
        } else {
            Replacement::Template(value.to_js_string(vm)?)
        })
    }
}

#[derive(Clone, Copy)]
pub enum Group<'a> {
    /// 0 is the whole match.
    Number(usize),
    Name(Chars<'a>),
}

enum Part<'a> {
    Text(Chars<'a>),
    Before,
    After,
    Group(Group<'a>),
}

/// A template, read once for all matches.
pub struct Template<'a> {
    parts: SmallVec<[Part<'a>; 4]>,
    /// Keeps the text alive when the parts have moved off the stack.
    source: JsString,
}

impl<'a> Template<'a> {
    /// `group_count` includes group 0.
    #[inline]
    pub fn new(vm: &mut Vm, source: JsString, group_count: usize, has_names: bool) -> JsResult<Template<'a>> {
        let chars = source.chars();
        let byte = |at: usize| chars.get(at).and_then(|unit| u8::try_from(unit).ok());
        let digit = |at| byte(at).filter(u8::is_ascii_digit).map(|digit| usize::from(digit - b'0'));
        let numbered =
            |group, length| (1..group_count).contains(&group).then_some((Part::Group(Group::Number(group)), length));
        let (mut parts, mut copied, mut at, mut may_name) = (SmallVec::new(), 0, 0, has_names);
        while at < chars.len() {
            let special = match byte(at + 1).filter(|_| byte(at) == Some(b'$')) {
                Some(b'$') => Some((Part::Text(chars.slice(at..at + 1)), 2)),
                Some(b'&') => Some((Part::Group(Group::Number(0)), 2)),
                Some(b'`') => Some((Part::Before, 2)),
                Some(b'\'') => Some((Part::After, 2)),
                Some(b'<') if may_name => {
                    let close = find(chars, Chars::Latin1(b">"), at);
                    may_name = close.is_some();
                    close.map(|close| (Part::Group(Group::Name(chars.slice(at + 2..close))), close + 1 - at))
                }
                Some(_) => digit(at + 1).and_then(|first| {
                    digit(at + 2).and_then(|second| numbered(10 * first + second, 3)).or_else(|| numbered(first, 2))
                }),
                None => None,
            };
            let Some((part, length)) = special else {
                at += 1;
                continue;
            };
            if copied < at {
                parts.push(Part::Text(chars.slice(copied..at)));
            }
            parts.push(part);
            vm.check_room(parts.len() * size_of::<Part<'_>>())?;
            at += length;
            copied = at;
        }
        if copied < at {
            parts.push(Part::Text(chars.slice(copied..at)));
        }
        Ok(Template { parts, source })
    }
}

/// A subject whose matches are being replaced, from left to right.
pub struct Splicer {
    subject: JsString,
    /// How much of the subject comes before `result`.
    shared_head: usize,
    result: StringBuilder,
    /// How much of the subject is dealt with.
    consumed: usize,
}

impl Splicer {
    #[inline]
    pub fn new(subject: JsString) -> Splicer {
        Splicer {
            subject,
            shared_head: 0,
            result: StringBuilder::with_capacity(subject.len().min(512) + 32),
            consumed: 0,
        }
    }

    /// Keeps the text up to a match and drops the match. Says no if the match overlaps an earlier one.
    #[inline(always)]
    fn skip(&mut self, matched: &Range<usize>) -> bool {
        if matched.start < self.consumed {
            return false;
        }
        if self.consumed == 0 && matched.start >= MIN_SHARED_LENGTH && self.result.chars().is_empty() {
            self.shared_head = matched.start;
        } else {
            self.result.push_chars(self.subject.chars().slice(self.consumed..matched.start));
        }
        self.consumed = matched.end.min(self.subject.len());
        true
    }

    /// Replaces a match by what a function returns.
    #[inline]
    pub fn call(&mut self, vm: &mut Vm, matched: Range<usize>, function: Value, args: &[Value]) -> JsResult<()> {
        let text = vm.call(function, Value::UNDEFINED, args)?.to_js_string(vm)?;
        if self.skip(&matched) {
            self.result.push_string(text);
        }
        self.result.check(vm)
    }

    /// Replaces a match by a template. `group` gives the text of a group, if it has any.
    #[inline]
    pub fn expand<'a>(
        &mut self,
        vm: &mut Vm,
        matched: Range<usize>,
        template: &Template<'_>,
        mut group: impl FnMut(&mut Vm, Group<'_>) -> JsResult<Option<Chars<'a>>>,
    ) -> JsResult<()> {
        let (subject, in_order) = (self.subject.chars(), self.skip(&matched));
        for part in &template.parts {
            let text = match *part {
                Part::Text(text) => Some(text),
                Part::Before => Some(subject.slice(0..matched.start)),
                Part::After => Some(subject.slice(matched.end.min(subject.len())..subject.len())),
                Part::Group(which) => group(vm, which)?,
            };
            if let Some(text) = text.filter(|_| in_order) {
                self.result.push_chars(text);
                self.result.check(vm)?;
            }
        }
        tierup_vm::keep_alive(template.source);
        vm.check_stack()
    }

    #[inline]
    pub fn finish(&mut self, vm: &mut Vm) -> JsResult<Value> {
        let (subject, mut tail) = (self.subject, self.consumed..self.subject.len());
        if tail.len() < MIN_SHARED_LENGTH && !self.result.chars().is_empty() {
            self.result.push_chars(subject.chars().slice(std::mem::take(&mut tail)));
        }
        let mut result = self.result.finish(vm)?;
        if self.shared_head > 0 {
            result = subject.substring(vm, 0..self.shared_head).concat(vm, result)?;
        }
        if !tail.is_empty() {
            let tail = subject.substring(vm, tail);
            result = result.concat(vm, tail)?;
        }
        Ok(result.into())
    }
}
