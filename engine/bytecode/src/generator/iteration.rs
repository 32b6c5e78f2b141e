//! The iteration protocols.

use super::assembler::Label;
use super::{Argument, Generator};
use crate::{Constant, Instruction, Register, Runtime, Special, Text, TypeTest};

const NOT_A_RESULT: &str = "Iterator result is not an object";

/// For an array that is walked by index, `object` is the array and `next` is the index.
#[derive(Clone, Copy)]
pub struct Iterator {
    pub object: Register,
    pub next: Register,
}

impl Generator<'_> {
    pub(super) fn get_named(&mut self, dst: Register, object: Register, name: &str) {
        let name = self.asm.string(Text::from(name));
        self.emit(Instruction::GetProperty { dst, object, name });
    }

    pub(super) fn open_iterator(&mut self, iterable: Register) -> Iterator {
        let (object, next, end) = (self.loaded(iterable), self.loaded(Argument::Int(0)), self.asm.label());
        self.emit(Instruction::JumpIfFastIterable { src: object, target: end });
        self.get_iterator(object, iterable);
        self.get_named(next, object, "next");
        // Calling either throws the same error, and a number would be taken for an index.
        self.emit(Instruction::JumpIfType { when: false, src: next, test: TypeTest::Int32, target: end });
        self.load_special(next, Special::Undefined);
        self.asm.bind(end);
        Iterator { object, next }
    }

    fn get_iterator(&mut self, dst: Register, iterable: Register) {
        let (name, refused) = (self.asm.constant(Constant::IteratorSymbol), self.asm.label());
        self.emit(Instruction::JumpIfNullish { when: true, src: iterable, target: refused });
        self.emit(Instruction::GetMethod { dst, object: iterable, name });
        self.emit(Instruction::JumpIfType { when: false, src: dst, test: TypeTest::Function, target: refused });
        self.call_method(dst, dst, iterable, &[]);
        self.unless(
            |target| Instruction::JumpIfType { when: true, src: dst, test: TypeTest::AnyObject, target },
            |this| {
                this.asm.bind(refused);
                this.throw_with(Runtime::ThrowNotIterable, iterable.into());
            },
        );
    }

    /// An iterator whose methods are always called.
    pub(super) fn open_plain_iterator(&mut self, iterable: Register, is_async: bool) -> Iterator {
        let (object, next) = (self.temporary(), self.temporary());
        if is_async {
            self.runtime(Runtime::GetAsyncIterator, object, &[iterable.into()]);
        } else {
            self.get_iterator(object, iterable);
        }
        self.get_named(next, object, "next");
        Iterator { object, next }
    }

    /// Gives the next value or the empty value, in little code.
    pub(super) fn step(&mut self, Iterator { object, next }: Iterator, dst: Register) {
        self.unless(
            |target| Instruction::IteratorStep { dst, iterator: object, next, target },
            |this| this.runtime(Runtime::IteratorNext, dst, &[object.into(), next.into()]),
        );
    }

    /// Gives the next value or jumps, with calls that compilers can inline.
    pub(super) fn step_inline(&mut self, iterator: Iterator, dst: Register, exhausted: Label) {
        self.unless(
            |target| Instruction::IteratorStep { dst, iterator: iterator.object, next: iterator.next, target },
            |this| {
                this.call_method(dst, iterator.next, iterator.object, &[]);
                this.unpack_result(dst, exhausted);
            },
        );
        self.jump_if_special(true, dst, Special::Empty, exhausted);
    }

    pub(super) fn step_async(&mut self, iterator: Iterator, dst: Register, exhausted: Label) {
        self.call_method(dst, iterator.next, iterator.object, &[]);
        self.await_value(dst, dst);
        self.unpack_result(dst, exhausted);
    }

    fn unpack_result(&mut self, result: Register, exhausted: Label) {
        self.jump_if_done(result, exhausted);
        self.get_named(result, result, "value");
    }

    pub(super) fn jump_if_done(&mut self, result: Register, target: Label) {
        self.require_object(result, NOT_A_RESULT);
        self.scoped(|this| {
            let src = this.temporary();
            this.get_named(src, result, "done");
            this.emit(Instruction::JumpIfTrue { src, target });
        });
    }

    /// `close` is `CloseIterator` or `AbandonIterator`.
    pub(super) fn close_iterator(&mut self, iterator: Iterator, close: Runtime) {
        self.perform(close, &[iterator.object.into(), iterator.next.into()]);
    }

    pub(super) fn close_async_iterator(&mut self, iterator: Register) {
        self.scoped(|this| {
            let result = this.temporary();
            this.get_named(result, iterator, "return");
            this.unless(
                |target| Instruction::JumpIfNullish { when: true, src: result, target },
                |this| {
                    this.call_method(result, result, iterator, &[]);
                    this.await_value(result, result);
                    this.require_object(result, NOT_A_RESULT);
                },
            );
        });
    }
}
