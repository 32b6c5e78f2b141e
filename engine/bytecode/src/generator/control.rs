//! Leaving statements early, through whatever must run on the way: `finally`, closing iterators, disposing of resources.
//!
//! Cleanup code exists once. Each way out sets a token and jumps to it, and the token then picks where to go on.

use tierup_syntax::Name;
use tierup_syntax::ast::Block;
use tierup_syntax::scope::{Scope, ScopeFlags};

use super::assembler::Label;
use super::iteration::Iterator;
use super::{Argument, Generator};
use crate::{Instruction, Register, Registers, Runtime, Special};

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// To a label that lies outside all but the first `depth` controls.
    Jump {
        target: Label,
        depth: usize,
    },
    Return,
}

pub enum Control {
    /// What `break` can leave. One with no label needs `takes_plain`.
    Break {
        labels: Vec<Name>,
        takes_plain: bool,
        target: Label,
    },
    Continue {
        labels: Vec<Name>,
        target: Label,
    },
    /// Where an optional chain goes when it is cut short.
    Chain(Label),
    /// `exits` are the ways out so far. The token of each is its index.
    Cleanup {
        entry: Label,
        token: Register,
        value: Register,
        exits: Vec<Exit>,
    },
}

#[derive(Clone, Copy)]
pub enum Cleanup<'a> {
    Finally(Block<'a>),
    /// Of a loop's body, which runs nothing when it ends normally.
    Close(Iterator),
    CloseAsync(Register),
    CloseUnlessDone {
        iterator: Iterator,
        done: Register,
    },
    Dispose {
        resources: Register,
        is_async: bool,
    },
}

const NORMAL: i32 = -1;
const THROW: i32 = -2;

/// A protected range that has been generated, and whose cleanup code has not.
pub struct Protected {
    entry: Label,
    on_throw: Label,
    token: Register,
    value: Register,
    exits: Vec<Exit>,
}

impl<'a> Generator<'a> {
    /// Where a `break`, or else a `continue`, goes.
    pub(super) fn exit_for(&self, is_break: bool, label: Option<Name>) -> Exit {
        let exit = self.controls.iter().enumerate().rev().find_map(|(depth, control)| {
            let (labels, takes_plain, target) = match control {
                Control::Break { labels, takes_plain, target } if is_break => (labels, *takes_plain, *target),
                Control::Continue { labels, target } if !is_break => (labels, true, *target),
                _ => return None,
            };
            label.map_or(takes_plain, |label| labels.contains(&label)).then_some(Exit::Jump { target, depth })
        });
        exit.expect("the parser checked the target")
    }

    /// The index of the innermost control whose cleanup is in the way.
    pub(super) fn cleanup_before(&self, exit: Exit) -> Option<usize> {
        let depth = if let Exit::Jump { depth, .. } = exit { depth } else { 0 };
        self.controls[depth..]
            .iter()
            .rposition(|control| matches!(control, Control::Cleanup { .. }))
            .map(|index| depth + index)
    }

    /// `src` is the value of a return, if it has one.
    pub(super) fn exit(&mut self, exit: Exit, src: Option<Register>) {
        let result = src.map_or(Argument::Special(Special::Undefined), Argument::Register);
        if let Some(Control::Cleanup { entry, token, value, exits }) =
            self.cleanup_before(exit).map(|index| &mut self.controls[index])
        {
            let index = exits.iter().position(|&known| known == exit).unwrap_or(exits.len());
            if index == exits.len() {
                exits.push(exit);
            }
            let (entry, token, value) = (*entry, *token, *value);
            self.load_argument(value, result);
            self.load_argument(token, Argument::Int(index as i32));
            return self.jump(entry);
        }
        match (exit, self.epilogue) {
            (Exit::Jump { target, .. }, _) => self.jump(target),
            (Exit::Return, Some((epilogue, value))) => {
                self.load_argument(value, result);
                self.jump(epilogue);
            }
            (Exit::Return, None) => self.return_value(src),
        }
    }

    /// Generates a range whose exceptions arrive in `exception` at the label that is returned.
    pub(super) fn catching(&mut self, exception: Register, emit: impl FnOnce(&mut Self)) -> Label {
        let start = self.asm.start_range();
        self.handler_depth += 1;
        emit(self);
        self.handler_depth -= 1;
        self.asm.end_range(start, exception)
    }

    /// `token` and `value` stay allocated until the cleanup code is generated.
    pub(super) fn protect(&mut self, token: Register, value: Register, emit: impl FnOnce(&mut Self)) -> Protected {
        let entry = self.asm.label();
        self.controls.push(Control::Cleanup { entry, token, value, exits: Vec::new() });
        let on_throw = self.catching(value, emit);
        let Some(Control::Cleanup { exits, .. }) = self.controls.pop() else { unreachable!("controls nest") };
        Protected { entry, on_throw, token, value, exits }
    }

    /// Generates `emit`, and `cleanup` for however it ends.
    pub(super) fn with_cleanup(&mut self, cleanup: Cleanup<'a>, emit: impl FnOnce(&mut Self)) {
        self.scoped(|this| {
            let (token, value) = (this.temporary(), this.temporary());
            let protected = this.protect(token, value, emit);
            if !protected.exits.is_empty() || !matches!(cleanup, Cleanup::CloseUnlessDone { .. }) {
                this.load_special(value, Special::Undefined);
                this.load_argument(token, Argument::Int(NORMAL));
            }
            this.jump(protected.entry);
            this.clean_up(cleanup, protected);
        });
    }

    /// Generates the cleanup code, which falls through at its end only for the normal token.
    pub(super) fn clean_up(
        &mut self,
        cleanup: Cleanup<'a>,
        Protected { entry, on_throw, token, value, exits }: Protected,
    ) {
        let shares_throw = matches!(cleanup, Cleanup::Finally(_) | Cleanup::Dispose { .. });
        self.asm.bind(on_throw);
        if shares_throw {
            self.load_argument(token, Argument::Int(THROW));
        } else {
            self.close(cleanup, true);
            self.emit(Instruction::Throw { src: value });
        }
        self.asm.bind(entry);
        let if_token = |this: &mut Self, rhs: i32, emit: &dyn Fn(&mut Self)| {
            this.unless(|target| Instruction::JumpIfStrictEqualInt { when: false, lhs: token, rhs, target }, emit);
        };
        match cleanup {
            Cleanup::Finally(block) => {
                self.finally_block(block);
                if_token(self, THROW, &|this| this.emit(Instruction::Throw { src: value }));
            }
            Cleanup::Dispose { resources, is_async } => {
                let error = self.loaded(Argument::Special(Special::Empty));
                if_token(self, THROW, &|this| this.copy(error, value));
                self.dispose(resources, error, is_async);
            }
            _ => self.close(cleanup, false),
        }
        let ends_normally = !matches!(cleanup, Cleanup::Close(_) | Cleanup::CloseAsync(_));
        for (index, &exit) in exits.iter().enumerate() {
            let leave = |this: &mut Self| this.exit(exit, Some(value));
            if ends_normally || index + 1 < exits.len() { if_token(self, index as i32, &leave) } else { leave(self) }
        }
    }

    fn close(&mut self, cleanup: Cleanup<'a>, is_throwing: bool) {
        let close = if is_throwing { Runtime::AbandonIterator } else { Runtime::CloseIterator };
        match cleanup {
            Cleanup::Close(iterator) => self.close_iterator(iterator, close),
            Cleanup::CloseUnlessDone { iterator, done } => {
                self.unless(
                    |target| Instruction::JumpIfTrue { src: done, target },
                    |this| this.close_iterator(iterator, close),
                );
            }
            Cleanup::CloseAsync(iterator) if is_throwing => {
                let ignored = self.temporary();
                let on_throw = self.catching(ignored, |this| this.close_async_iterator(iterator));
                self.asm.bind(on_throw);
            }
            Cleanup::CloseAsync(iterator) => self.close_async_iterator(iterator),
            Cleanup::Finally(_) | Cleanup::Dispose { .. } => unreachable!("these close no iterator"),
        }
    }

    /// A `finally` block that ends normally leaves the completion value as it found it.
    fn finally_block(&mut self, block: Block<'a>) {
        let saved = self.completion.map(|completion| (completion, self.loaded(completion)));
        self.clear_completion();
        self.block(block);
        if let Some((completion, saved)) = saved {
            self.copy(completion, saved);
        }
    }

    /// Generates `emit`, and disposes of the resources of `scope` after it.
    pub(super) fn with_resources(&mut self, scope: &Scope<'_>, emit: impl FnOnce(&mut Self)) {
        if !scope.flags.contains(ScopeFlags::HAS_USING) {
            return emit(self);
        }
        let resources = self.temporary();
        self.emit(Instruction::NewArray { dst: resources, values: Registers::NONE });
        let outer = self.resources.replace(resources);
        self.with_cleanup(
            Cleanup::Dispose { resources, is_async: scope.flags.contains(ScopeFlags::HAS_AWAIT_USING) },
            emit,
        );
        self.resources = outer;
    }

    fn dispose(&mut self, resources: Register, error: Register, is_async: bool) {
        let arguments = [resources.into(), error.into()];
        if !is_async {
            return self.perform(Runtime::DisposeResources, &arguments);
        }
        let (pending, end) = (self.temporary(), self.asm.label());
        self.in_loop(|this, header| {
            this.runtime(Runtime::DisposeResources, pending, &arguments);
            this.jump_if_special(true, pending, Special::Empty, end);
            let on_throw = this.catching(error, |this| this.await_value(pending, pending));
            this.load_special(error, Special::Empty);
            this.asm.bind(on_throw);
            this.jump(header);
        });
        self.asm.bind(end);
    }
}
