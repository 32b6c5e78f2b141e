//! `yield` and `await`, and the rewriting that makes a function resumable. See [`crate::coroutine`] for the protocol.
//!
//! While the function is generated, a suspension is a stand-in that reads its value and falls through. Liveness then
//! tells what to save there. On resuming, one block at the top loads everything, and `Switch`es lead to the point
//! through the header of each loop around it, so that loops keep a single entry.

use std::collections::BTreeMap;

use tierup_syntax::ast::Expr;

use super::assembler::{Insertion, Label};
use super::control::Exit;
use super::{Argument, Generator};
use crate::coroutine::{self, ResumeMode, Suspension};
use crate::{
    Access, Bytecode, BytecodeOffset, FunctionFlags, Instruction, Jump, Liveness, Register, RegisterSet, Role, Runtime,
    Special,
};

/// The index of a `Loop` instruction, and its label.
type Header = (usize, Label);

struct Point {
    /// The index just past the stand-in.
    index: usize,
    resume: Label,
    kind: Suspension,
    value: Register,
    loops: Vec<Header>,
}

pub struct Coroutine {
    state: Register,
    /// While resuming, the point being resumed. Afterwards, none that the loops ahead hold.
    point: Register,
    /// The first is where the function starts its body.
    points: Vec<Point>,
    pub open_loops: Vec<Header>,
}

impl<'a> Generator<'a> {
    pub(super) fn make_resumable(&mut self) {
        let (state, point) = (self.temporary(), self.temporary());
        self.new_target = Some(state);
        self.coroutine = Some(Coroutine { state, point, points: Vec::new(), open_loops: Vec::new() });
    }

    fn state(&self) -> Register {
        self.coroutine.as_ref().expect("the parser allows suspending only in coroutines").state
    }

    /// Ends the first call, which returns what the function's kind makes of the new coroutine.
    pub(super) fn suspend_at_start(&mut self) {
        self.suspend(Suspension::Yield, Register::CALLEE);
    }

    fn suspend(&mut self, kind: Suspension, value: Register) {
        let Some(dst) = self.coroutine.as_ref().map(|it| it.point).filter(|_| self.asm.is_reachable()) else { return };
        let state = self.state();
        self.report_leaving(value.into(), state.into());
        self.emit(Instruction::Move { dst, src: value });
        let (index, resume) = (self.asm.mark(), self.asm.label_here());
        let Some(coroutine) = &mut self.coroutine else { return };
        coroutine.points.push(Point { index, resume, kind, value, loops: coroutine.open_loops.clone() });
        // The `Switch` of a loop that is entered later covers only later points, so it lets this one fall through.
        if !coroutine.open_loops.is_empty() {
            self.load_argument(dst, Argument::Int(-1));
        }
        self.report_resuming(state);
    }

    /// Suspends, and gives new temporaries with the mode and the value of the resumption.
    fn exchange(&mut self, kind: Suspension, src: Register) -> (Register, Register) {
        self.suspend(kind, src);
        let (scope, mode, value) = (self.state(), self.temporary(), self.temporary());
        for (dst, slot) in [(mode, coroutine::MODE), (value, coroutine::VALUE)] {
            self.emit(Instruction::GetScoped { access: Access::empty(), dst, scope, slot });
        }
        (mode, value)
    }

    fn if_mode(&mut self, lhs: Register, mode: ResumeMode, emit: impl FnOnce(&mut Self)) {
        self.unless(|target| Instruction::JumpIfStrictEqualInt { when: false, lhs, rhs: mode as i32, target }, emit);
    }

    pub(super) fn await_value(&mut self, dst: Register, src: Register) {
        self.scoped(|this| {
            let (mode, value) = this.exchange(Suspension::Await, src);
            this.if_mode(mode, ResumeMode::Throw, |this| this.emit(Instruction::Throw { src: value }));
            this.copy(dst, value);
        });
    }

    fn await_if_async(&mut self, register: Register) {
        if self.flags.contains(FunctionFlags::ASYNC) {
            self.await_value(register, register);
        }
    }

    pub(super) fn yield_expression(&mut self, operand: Option<Expr<'a>>, position: u32, dst: Register) {
        let src = self.temporary();
        match operand {
            Some(operand) => self.into(operand, src),
            None => self.load_special(src, Special::Undefined),
        }
        self.asm.position = position;
        self.await_if_async(src);
        let (mode, value) = self.exchange(Suspension::Yield, src);
        self.unless(
            |target| Instruction::JumpIfStrictEqualInt { when: true, lhs: mode, rhs: ResumeMode::Next as i32, target },
            |this| {
                this.if_mode(mode, ResumeMode::Throw, |this| this.emit(Instruction::Throw { src: value }));
                this.await_if_async(value);
                this.exit(Exit::Return, Some(value));
            },
        );
        self.copy(dst, value);
    }

    pub(super) fn yield_star(&mut self, operand: Expr<'a>, dst: Register) {
        let is_async = self.flags.contains(FunctionFlags::ASYNC);
        let iterable = self.value(operand);
        self.asm.position = operand.span.start;
        let iterator = self.open_plain_iterator(iterable, is_async);
        let (mode, received) = (self.loaded(Argument::Int(ResumeMode::Next as i32)), self.undefined());
        let (result, done) = (self.temporary(), self.asm.label());
        self.in_loop(|this, header| {
            let if_missing = |this: &mut Self, name, emit: &dyn Fn(&mut Self)| {
                this.get_named(result, iterator.object, name);
                this.unless(|target| Instruction::JumpIfNullish { when: false, src: result, target }, emit);
            };
            this.copy(result, iterator.next);
            this.if_mode(mode, ResumeMode::Throw, |this| {
                if_missing(this, "throw", &|this| {
                    if is_async {
                        this.close_async_iterator(iterator.object);
                    } else {
                        this.perform(
                            Runtime::CloseIterator,
                            &[iterator.object.into(), Argument::Special(Special::Undefined)],
                        );
                    }
                    this.throw(Runtime::ThrowTypeError, "The iterator does not provide a 'throw' method");
                });
            });
            this.if_mode(mode, ResumeMode::Return, |this| {
                if_missing(this, "return", &|this| {
                    this.await_if_async(received);
                    this.exit(Exit::Return, Some(received));
                });
            });
            this.call_method(result, result, iterator.object, &[received]);
            this.await_if_async(result);
            this.jump_if_done(result, done);
            if is_async {
                this.get_named(result, result, "value");
            }
            let (next_mode, value) =
                this.exchange(if is_async { Suspension::Yield } else { Suspension::Delegate }, result);
            this.copy(mode, next_mode);
            this.copy(received, value);
            if is_async {
                this.if_mode(mode, ResumeMode::Return, |this| {
                    let (outcome, value) = this.exchange(Suspension::Await, received);
                    this.copy(received, value);
                    this.if_mode(outcome, ResumeMode::Throw, |this| this.copy(mode, outcome));
                });
            }
            this.jump(header);
        });
        self.asm.bind(done);
        self.get_named(result, result, "value");
        self.if_mode(mode, ResumeMode::Return, |this| this.exit(Exit::Return, Some(result)));
        self.copy(dst, result);
    }

    /// Adds the code that resumes to `prefix`, and gives the code that suspends and that passes through loop headers.
    pub(super) fn rewrite_suspensions(&mut self, prefix: &mut Vec<Instruction>) -> Vec<Insertion> {
        let Some(Coroutine { state, point: scratch, points, .. }) = self.coroutine.take() else { return Vec::new() };
        let draft = Bytecode { register_count: self.register_count, ..self.asm.assemble(&[], 0, &[]) };
        let liveness = Liveness::new(&draft);
        // A register that the body never writes is saved once, at the start.
        let mut changing = RegisterSet::new(self.register_count);
        draft.handlers.iter().for_each(|handler| changing.insert(handler.exception));
        for instruction in &draft.instructions[points.first().map_or(0, |start| start.index)..] {
            instruction.for_each_register(|register, role| {
                if role == Role::Write {
                    changing.insert(register);
                }
            });
        }
        let live_at = |index: usize| liveness.before(BytecodeOffset(index as u32));

        // For each loop header, and for the top as `None`: the points below it, and the next stop on the way to each.
        let mut routes: BTreeMap<Option<usize>, (usize, Vec<Label>)> = BTreeMap::new();
        let mut restored = RegisterSet::new(self.register_count);
        for (number, point) in points.iter().enumerate() {
            let mut from = None;
            for &(index, label) in point.loops.iter().chain(&[(point.index, point.resume)]) {
                routes.entry(from).or_insert((number, Vec::new())).1.push(label);
                restored.union_with(live_at(index));
                from = Some(index);
            }
        }
        [Register::CALLEE, state, scratch].into_iter().for_each(|register| restored.remove(register));
        let slots: Vec<(Register, u32)> = restored.iter().zip(coroutine::FIRST_SAVED_REGISTER..).collect();

        let mut insertions = Vec::new();
        for (header, (first, labels)) in routes {
            let switch = Instruction::Switch { src: scratch, table: self.asm.table(first as i32, labels) };
            let Some(header) = header else {
                let loads = slots.iter().copied().chain([(scratch, coroutine::POINT)]);
                let target = Jump(slots.len() as i32 + 4);
                prefix.push(Instruction::JumpIfSpecial { when: true, src: state, value: Special::Undefined, target });
                prefix.extend(loads.map(|(dst, slot)| Instruction::GetScoped {
                    access: Access::empty(),
                    dst,
                    scope: state,
                    slot,
                }));
                prefix.extend([switch, Instruction::ReturnUndefined {}]);
                continue;
            };
            insertions.push(Insertion { index: header + 1, instructions: vec![switch] });
        }
        for (number, point) in points.iter().enumerate() {
            let save = |(src, slot): (Register, u32)| Instruction::SetScoped { scope: state, src, slot };
            let mut instructions = Vec::new();
            if number == 0 {
                let size = coroutine::FIRST_SAVED_REGISTER + slots.len() as u32;
                instructions.push(Instruction::NewScope {
                    dst: state,
                    parent: state,
                    undefined: size.min(u16::MAX.into()) as u16,
                    size,
                });
                instructions.push(save((Register::CALLEE, coroutine::CALLEE)));
            }
            let is_saved =
                |register| live_at(point.index).contains(register) && (number == 0 || changing.contains(register));
            instructions.extend(slots.iter().copied().filter(|&(register, _)| is_saved(register)).map(save));
            instructions.push(Instruction::LoadInt { dst: scratch, value: point.kind.encode(number) });
            instructions.push(save((scratch, coroutine::SUSPENSION)));
            let src = if number == 0 { self.wrap_coroutine(state, scratch, &mut instructions) } else { point.value };
            instructions.push(Instruction::Return { src });
            insertions.push(Insertion { index: point.index, instructions });
        }
        insertions.sort_by_key(|insertion| insertion.index);
        insertions
    }

    /// Makes what the first call returns. `scratch` is the register after `state`.
    fn wrap_coroutine(&self, state: Register, scratch: Register, instructions: &mut Vec<Instruction>) -> Register {
        let function = match (self.flags.contains(FunctionFlags::GENERATOR), self.flags.contains(FunctionFlags::ASYNC))
        {
            _ if self.flags.contains(FunctionFlags::TOP_LEVEL) => return state,
            (true, false) => Runtime::NewGenerator,
            (true, true) => Runtime::NewAsyncGenerator,
            (false, _) => Runtime::StartAsync,
        };
        if function != Runtime::StartAsync {
            instructions.extend([
                Instruction::Move { dst: scratch, src: state },
                Instruction::Move { dst: state, src: Register::CALLEE },
            ]);
        }
        let args = crate::Registers { first: state, count: if function == Runtime::StartAsync { 1 } else { 2 } };
        instructions.push(Instruction::CallRuntime { function, dst: scratch, args });
        scratch
    }
}
