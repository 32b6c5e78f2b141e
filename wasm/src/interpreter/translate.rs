//! One pass from the lowered form to instructions.

use super::Bytecode;
use super::branches::{Condition, Target};
use super::calls::Prologue;
use super::cpu::{Class, Handler, Instruction, handler};
use super::operands::{Entry, Source};
use crate::TrapKind;
use crate::lower::ir::{Body, Label, Local, LoopEntry, Op, Position};
use crate::module::{FuncIndex, Layout};
use crate::types::Kind;

pub(super) struct Translator<'a> {
    pub body: &'a Body<'a>,
    pub layout: &'a Layout,
    /// The function, if its work is counted.
    pub counted: Option<FuncIndex>,
    pub is_profiled: bool,
    /// The index of the operation after the one being translated.
    pub next: usize,
    position: Position,
    pub code: Vec<Instruction>,
    positions: Vec<Position>,
    /// Calls that catch, by index, with their handlers' labels.
    pub handlers: Vec<(u32, Label)>,
    pub loops: Vec<(u32, LoopEntry)>,
    pub targets: Vec<Target>,
    pub is_live: bool,
    pub local_slots: Vec<u32>,
    pub return_slot: u32,
    pub frame_slots: u32,
    pub stack: Vec<Entry>,
    /// How many entries from the bottom are known to be in their own slots.
    pub settled: usize,
    /// Whether a pending value lies too far down the stack.
    pub is_deep: bool,
    /// The slot whose value each accumulator also holds.
    pub accumulators: [Option<u32>; 3],
    /// The packed slots of the last instruction, if it is a copy that another may join.
    pub fusable_copy: Option<u32>,
}

pub(crate) fn translate(body: &Body, layout: &Layout, counted: Option<FuncIndex>, is_profiled: bool) -> Bytecode {
    let mut return_slot = 0;
    let place = |kind: &Kind| {
        return_slot += kind.slots();
        return_slot - kind.slots()
    };
    let local_slots = body.locals.iter().map(place).collect();
    let mut translator = Translator {
        body,
        layout,
        counted,
        is_profiled,
        next: 0,
        position: body.positions[0],
        code: Vec::with_capacity(body.ops.len() / 2),
        positions: Vec::with_capacity(body.ops.len() / 2),
        handlers: Vec::new(),
        loops: Vec::new(),
        targets: body.labels.iter().map(|_| Target::default()).collect(),
        is_live: true,
        local_slots,
        return_slot,
        frame_slots: return_slot + 1,
        stack: Vec::new(),
        settled: 0,
        is_deep: false,
        accumulators: [None; 3],
        fusable_copy: None,
    };
    translator.emit_trap(TrapKind::Unreachable);
    translator.mark();
    while let Some(op) = translator.peek() {
        translator.skip();
        if translator.is_deep && translator.is_live {
            translator.settle();
        }
        translator.op(op);
    }
    translator.finish()
}

impl<'a> Translator<'a> {
    pub fn peek(&self) -> Option<&'a Op<'a>> {
        self.body.ops.get(self.next)
    }

    pub fn emit(&mut self, handler: Handler, a: u32, b: u32, c: u64) {
        self.code.push(Instruction { handler, a, b, c });
        self.positions.push(self.position);
        self.fusable_copy = None;
    }

    pub fn unemit(&mut self) {
        self.code.pop();
        self.positions.pop();
    }

    pub fn emit_trap(&mut self, kind: TrapKind) {
        self.emit(handler(|cpu| cpu.trap(TrapKind::ALL[cpu.instruction().b as usize])), 0, kind as u32, 0);
    }

    pub fn op(&mut self, op: &'a Op<'a>) {
        match *op {
            Op::Block(label) => self.open(label),
            Op::Loop(label, id) => self.open_loop(label, id),
            Op::EndLoop(_) => {}
            Op::Bind(label) => self.bind(label),
            Op::Br(label) => {
                self.branch(label);
                self.is_live = false;
            }
            Op::BrIf(_) | Op::If { .. } | Op::TrapIf(_) => {
                let condition = self.is_non_zero();
                self.conditional(op, condition);
            }
            Op::BrTable(ref range) => self.branch_table(self.body.targets(range)),
            Op::Return => self.return_(),
            Op::Trap(kind) => {
                self.emit_trap(kind);
                self.is_live = false;
            }
            Op::Throw => self.throw(),
            Op::Call(call) => self.call(call),
            Op::TableFunction(table, ty) => self.table_function(table, ty),
            Op::Drop => drop(self.pop()),
            Op::Select => self.select(),
            Op::LocalGet(local) => self.get_local(local),
            Op::LocalSet(local) => self.set_local(local),
            Op::LocalTee(local) => {
                self.set_local(local);
                self.get_local(local);
            }
            Op::Const(Kind::V128, _) => self.vector_constant(0),
            Op::Const(_, bits) => self.push(Source::Constant(bits), false),
            Op::Type(ty) => self.push(Source::Constant(ty.address()), false),
            Op::ContextAddress(offset) => {
                let result = self.result(Class::Integer);
                self.emit(
                    handler(|cpu| cpu.finish(cpu.vm.to_bits() + cpu.instruction().c)),
                    result,
                    0,
                    offset.0.into(),
                );
            }
            Op::Address { memory, offset, bytes } => self.address(memory, offset, bytes),
            Op::Load(access, place) => self.load(access, place),
            Op::Store(access, place) => self.store(access, place),
            Op::Copy => self.bulk::<true>(),
            Op::Fill => self.bulk::<false>(),
            Op::Numeric(ref operator) => self.numeric(operator),
            Op::Runtime { operation, arguments, result } => self.runtime(operation, arguments, result),
        }
    }

    fn get_local(&mut self, local: Local) {
        let (slot, is_vector) = self.local(local);
        self.push(Source::Slot(slot), is_vector);
    }

    /// Moves past the next operation, which the instruction being made stands for.
    pub fn skip(&mut self) {
        self.position = self.body.positions[self.next];
        self.next += 1;
    }

    /// If the value just computed is only tested, the operation that tests it, and whether it is negated first.
    pub fn next_test(&self) -> Option<(&'a Op<'a>, bool)> {
        let is_negated = matches!(self.peek(), Some(Op::Numeric(wasmparser::Operator::I32Eqz)));
        let user = self.body.ops.get(self.next + usize::from(is_negated))?;
        matches!(user, Op::BrIf(_) | Op::If { .. } | Op::TrapIf(_)).then_some((user, is_negated))
    }

    fn is_non_zero(&mut self) -> Condition {
        self.push(Source::Constant(0), false);
        self.condition(|a: u32, b| a != b)
    }

    fn finish(mut self) -> Bytecode {
        let slots = |locals: usize| Kind::total_slots(&self.body.locals[..locals]);
        let zeroed = self.body.locals_to_zero();
        let prologue = Prologue {
            return_slot: self.return_slot,
            frame_slots: self.frame_slots,
            first_zeroed: slots(zeroed.start),
            end_zeroed: slots(zeroed.end),
            work: if self.counted.is_some() { self.body.work() as u16 } else { 0 },
        };
        self.code[0] = prologue.encode();
        let handlers = self.handlers.iter().map(|&(call, label)| (call, self.target(label).index())).collect();
        let instructions = self.code.into_iter().map(std::cell::Cell::new).collect();
        Bytecode { instructions, positions: self.positions.into(), handlers, loops: self.loops.into() }
    }
}
