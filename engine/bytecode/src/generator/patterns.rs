//! Binding and assigning to patterns.

use tierup_syntax::Name;
use tierup_syntax::ast::{ArrayPattern, Element, Expr, ExprKind, Key, ObjectPattern, Pattern};

use super::control::Cleanup;
use super::iteration::Iterator;
use super::literals::Naming;
use super::loops::can_repeat;
use super::scopes::Place;
use super::{Argument, Generator};
use crate::{Access, Constant, Instruction, Register, Registers, Runtime, Special};

const MOST_PARALLEL: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Of a parameter or a lexical declaration.
    Initialize,
    /// Of an assignment or a `var`.
    Assign,
}

impl<'a> Generator<'a> {
    /// Binds the value that `fetch` puts in the register it is given, or the initializer's if that is `undefined`.
    /// The target is evaluated first.
    pub(super) fn bind_element(&mut self, element: Element<'a>, mode: Mode, fetch: impl FnOnce(&mut Self, Register)) {
        if self.must_stop() {
            return;
        }
        let fetch_or_default = |this: &mut Self, dst| {
            fetch(this, dst);
            if let Some(initializer) = element.initializer {
                let naming = if let Pattern::Target(target) = element.pattern {
                    this.target_naming(target, initializer)
                } else {
                    Naming::Name(Name::EMPTY)
                };
                this.if_special(dst, Special::Undefined, |this| this.named_into(initializer, &naming, dst));
            }
        };
        self.scoped(|this| match (element.pattern, element.pattern.name()) {
            (_, Some(name)) if mode == Mode::Initialize => this.initialize_with(name, fetch_or_default),
            (Pattern::Target(target), _) => {
                let reference = this.reference(target, element.initializer.unwrap_or(target).span.end);
                let src = this.temporary();
                fetch_or_default(this, src);
                this.store(&reference, src);
            }
            (pattern, _) => {
                let src = this.temporary();
                fetch_or_default(this, src);
                this.destructure(pattern, src, mode);
            }
        });
    }

    /// Binds `src`, which the pattern does not assign to.
    pub(super) fn destructure(&mut self, pattern: Pattern<'a>, src: Register, mode: Mode) {
        self.scoped(|this| match (pattern, pattern.name()) {
            (_, Some(name)) if mode == Mode::Initialize => this.initialize(name, src),
            (Pattern::Target(target), _) => {
                let reference = this.reference(target, target.span.end);
                this.store(&reference, src);
            }
            (Pattern::Object(object), _) => this.object_pattern(object, src, mode),
            (Pattern::Array(array), _) => this.array_pattern(array, src, mode),
        });
    }

    fn object_pattern(&mut self, pattern: &ObjectPattern<'a>, object: Register, mode: Mode) {
        self.asm.position = pattern.span.start;
        let reads_at_once = matches!(pattern.properties.first(), Some((Key::Name(_), _)) if mode == Mode::Initialize);
        if !reads_at_once {
            self.unless(
                |target| Instruction::JumpIfNullish { when: false, src: object, target },
                |this| this.throw(Runtime::ThrowTypeError, "Cannot destructure null or undefined"),
            );
        }
        let mut excluded = Vec::new();
        for &(key, element) in pattern.properties {
            let (mark, key) = (self.registers.len(), self.converted_key(key));
            self.bind_element(element, mode, |this, dst| {
                this.asm.position = element.pattern.span().start;
                this.get_property(dst, object, key);
            });
            excluded.push(key.into());
            if pattern.rest.is_none() {
                self.registers.truncate(mark);
            }
        }
        if let Some(rest) = pattern.rest {
            self.bind_element(rest.into(), mode, |this, dst| {
                let keys = this.asm.constant(Constant::Keys(Box::default()));
                this.emit(Instruction::NewObject { dst, values: Registers::NONE, keys });
                this.perform(Runtime::CopyProperties, &[&[dst.into(), object.into()], &excluded[..]].concat());
            });
        }
    }

    /// Whether binding the element runs none of the program, and whether nothing can even see when it happens.
    fn is_quiet(&self, element: &Element<'a>, mode: Mode) -> (bool, bool) {
        let Some(name) = element.pattern.name().filter(|_| element.initializer.is_none()) else {
            return (false, false);
        };
        let resolution = self.resolve(name);
        let is_quiet = resolution.holders.is_empty() && !matches!(resolution.place, Place::Global);
        let cannot_throw = !resolution.access.contains(Access::CHECKED) && !resolution.kind.is_immutable();
        let is_hidden = mode == Mode::Initialize || cannot_throw && self.handler_depth == 0;
        (is_quiet, is_quiet && is_hidden && matches!(resolution.place, Place::Register(_)))
    }

    /// Reads an ordinary array by index if the targets cannot change it meanwhile.
    fn array_pattern(&mut self, pattern: &ArrayPattern<'a>, src: Register, mode: Mode) {
        self.asm.position = pattern.span.start;
        let mut targets = pattern.elements.iter().flatten();
        if pattern.rest.is_some() || !targets.all(|element| self.is_quiet(element, mode).0) {
            return self.iterate_into(pattern, src, mode);
        }
        let (mut object, end) = (src, self.asm.label());
        if pattern.elements.iter().all(|element| element.is_some_and(|element| self.is_quiet(&element, mode).1)) {
            object = self.loaded(src);
            let arguments = [object.into(), Argument::Int(pattern.elements.len() as i32)];
            self.unless_fast_iterable(object, |this| this.runtime(Runtime::TakeValues, object, &arguments));
        } else {
            self.unless_fast_iterable(src, |this| {
                this.iterate_into(pattern, src, mode);
                this.jump(end);
            });
        }
        for (index, element) in (0..).zip(pattern.elements).filter_map(|(index, &element)| Some((index, element?))) {
            self.bind_element(element, mode, |this, dst| this.emit(Instruction::GetIndex { dst, object, index }));
        }
        self.asm.bind(end);
    }

    fn unless_fast_iterable(&mut self, src: Register, emit: impl FnOnce(&mut Self)) {
        self.unless(|target| Instruction::JumpIfFastIterable { src, target }, emit);
    }

    /// `[a[i], a[j]] = [a[j], a[i]]` and its like, which take the values from registers if arrays iterate as usual.
    /// Gives the array, or nothing if the assignment is of another form.
    pub(super) fn parallel_assignment(&mut self, target: Pattern<'a>, value: Expr<'a>) -> Option<Register> {
        let (Pattern::Array(pattern), ExprKind::Array { elements, .. }) = (target, value.kind) else { return None };
        let is_plain = |element: &Option<Element>| match element {
            Some(Element { pattern: Pattern::Target(target), initializer: None }) => can_repeat(target),
            _ => false,
        };
        let is_value = |element: &Expr| !matches!(element.kind, ExprKind::Hole | ExprKind::Spread(_));
        let fits =
            pattern.rest.is_none() && pattern.elements.len() == elements.len() && elements.len() <= MOST_PARALLEL;
        if !(fits && pattern.elements.iter().all(is_plain) && elements.iter().all(is_value)) {
            return None;
        }
        let (array, values, end) = (self.temporary(), self.temporaries(elements.len()), self.asm.label());
        values.iter().zip(elements).for_each(|(dst, element)| self.into(element, dst));
        self.emit_at(value.span.start, Instruction::NewArray { dst: array, values });
        self.unless_fast_iterable(array, |this| {
            this.scoped(|this| this.iterate_into(pattern, array, Mode::Assign));
            this.jump(end);
        });
        for (src, element) in values.iter().zip(pattern.elements.iter().flatten()) {
            self.destructure(element.pattern, src, Mode::Assign);
        }
        self.asm.bind(end);
        Some(array)
    }

    fn iterate_into(&mut self, pattern: &ArrayPattern<'a>, src: Register, mode: Mode) {
        let (iterator, done) = (self.open_iterator(src), self.loaded(false));
        self.with_cleanup(Cleanup::CloseUnlessDone { iterator, done }, |this| {
            for &element in pattern.elements {
                match element {
                    Some(element) => {
                        this.bind_element(element, mode, |this, dst| this.next_or_undefined(iterator, done, dst))
                    }
                    None => this.skip_value(iterator, done),
                }
            }
            if let Some(pattern) = pattern.rest {
                this.bind_element(Element { pattern, initializer: None }, mode, |this, array| {
                    let (src, end) = (this.temporary(), this.asm.label());
                    this.emit(Instruction::NewArray { dst: array, values: Registers::NONE });
                    this.emit(Instruction::JumpIfTrue { src: done, target: end });
                    this.load_special(done, Special::True);
                    this.in_loop(|this, header| {
                        this.step(iterator, src);
                        this.jump_if_special(true, src, Special::Empty, end);
                        this.emit(Instruction::Append { array, src });
                        this.jump(header);
                    });
                    this.asm.bind(end);
                });
            }
        });
    }

    /// `done` is true while the iterator runs, since one that throws is not closed.
    fn next_or_undefined(&mut self, iterator: Iterator, done: Register, dst: Register) {
        let (exhausted, end) = (self.asm.label(), self.asm.label());
        self.emit(Instruction::JumpIfTrue { src: done, target: exhausted });
        self.load_special(done, Special::True);
        self.step(iterator, dst);
        self.jump_if_special(true, dst, Special::Empty, exhausted);
        self.load_special(done, Special::False);
        self.jump(end);
        self.asm.bind(exhausted);
        self.load_special(dst, Special::Undefined);
        self.asm.bind(end);
    }

    /// An elision, which does not read the result's `value`.
    fn skip_value(&mut self, iterator: Iterator, done: Register) {
        let (src, stepped, end) = (self.temporary(), self.asm.label(), self.asm.label());
        self.emit(Instruction::JumpIfTrue { src: done, target: end });
        self.load_special(done, Special::True);
        self.emit(Instruction::IteratorStep {
            dst: src,
            iterator: iterator.object,
            next: iterator.next,
            target: stepped,
        });
        self.call_method(src, iterator.next, iterator.object, &[]);
        self.jump_if_done(src, end);
        self.asm.bind(stepped);
        self.jump_if_special(true, src, Special::Empty, end);
        self.load_special(done, Special::False);
        self.asm.bind(end);
    }
}
