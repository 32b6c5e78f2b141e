//! Binding and assigning to patterns.

use tierup_syntax::Name;
use tierup_syntax::ast::{ArrayPattern, Element, Expr, ExprKind, Key, ObjectPattern, Pattern};

use super::control::Cleanup;
use super::iteration::Iterator;
use super::literals::Naming;
use super::scopes::Place;
use super::{Argument, Generator};
use crate::{Constant, Instruction, Register, Registers, Runtime, Special};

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
            (Pattern::Array(array), _) if this.binds_unobserved(array, mode) => {
                this.simple_array_pattern(array, src, mode)
            }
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

    /// Whether no program can tell if the targets are bound as the values arrive or after they all have.
    fn binds_unobserved(&self, pattern: &ArrayPattern<'a>, mode: Mode) -> bool {
        let is_plain = |target: Expr<'a>| {
            let ExprKind::Identifier(name) = target.kind else { return false };
            let resolution = self.resolve(name);
            let cannot_throw = resolution.holders.is_empty()
                && !resolution.access.contains(crate::Access::CHECKED)
                && !resolution.kind.is_immutable();
            matches!(resolution.place, Place::Register(_))
                && (mode == Mode::Initialize || cannot_throw && self.handler_depth == 0)
        };
        pattern.rest.is_none()
            && pattern.elements.iter().flatten().all(|element| {
                element.initializer.is_none() && matches!(element.pattern, Pattern::Target(target) if is_plain(target))
            })
            && pattern.elements.iter().all(Option::is_some)
    }

    fn simple_array_pattern(&mut self, pattern: &ArrayPattern<'a>, src: Register, mode: Mode) {
        let object = self.loaded(src);
        self.asm.position = pattern.span.start;
        self.unless(
            |target| Instruction::JumpIfFastIterable { src: object, target },
            |this| {
                this.runtime(
                    Runtime::TakeValues,
                    object,
                    &[object.into(), Argument::Int(pattern.elements.len() as i32)],
                )
            },
        );
        for (index, &element) in (0..).zip(pattern.elements.iter().flatten()) {
            self.bind_element(element, mode, |this, dst| this.emit(Instruction::GetIndex { dst, object, index }));
        }
    }

    fn array_pattern(&mut self, pattern: &ArrayPattern<'a>, src: Register, mode: Mode) {
        self.asm.position = pattern.span.start;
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
