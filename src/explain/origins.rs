//! Follows a value that has an odd type back to where it is made: through registers, arithmetic, results, arguments
//! and properties of the same name. It reads bytecode, and so gives a likely source and no proof.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use tierup_bytecode::{BinaryOp, BytecodeOffset, Instruction as I, Register, Role, Special};
use tierup_vm::cache::Seen;
use tierup_vm::{Code, FrameInfo, Gc, Kind, Shape, observed_registers};

use super::Analysis;
use super::case::{Case, Type};

/// The most writes of registers that one search looks at.
const MAX_STEPS: usize = 400;

/// A register as it is before an instruction.
type Use = (FrameInfo, Register);

pub(super) struct Tracer<'a> {
    analysis: &'a Analysis<'a>,
    /// The stores that have run, by the name of their property.
    stores: FxHashMap<u64, Vec<Use>>,
    /// The calls that reached each function, by the address of its code.
    callers: FxHashMap<usize, Vec<FrameInfo>>,
    /// The instructions that lead to each one, by the address of the code.
    predecessors: FxHashMap<usize, Vec<Vec<BytecodeOffset>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Tracer<'a> {
        let (stores, callers, predecessors) = Default::default();
        let (mut tracer, mut functions) = (Tracer { analysis, stores, callers, predecessors }, FxHashSet::default());
        let mut sites: Vec<_> = analysis.record.watches.keys().copied().collect();
        sites.sort_by_key(|&site| super::symptoms::source_order(site));
        for site in sites {
            let op = site.code.linked().op(site.offset);
            if let (I::SetProperty { src, .. } | I::DefineProperty { src, .. }, Some(cache)) =
                (op.instruction, op.property_cache())
            {
                tracer.stores.entry(cache.key.raw().bits()).or_default().push((site, src));
            }
            for case in tracer.cases(site) {
                if let Case::Function(code) = case {
                    tracer.callers.entry(code.cell().address()).or_default().push(site);
                }
            }
            if functions.insert(site.code.cell().address()) {
                tracer.add_literals(site.code);
            }
        }
        tracer
    }

    /// An object literal stores each of its properties.
    fn add_literals(&mut self, code: Gc<Code>) {
        for (offset, op) in (0..).map(BytecodeOffset).zip(code.linked().ops()) {
            let shape = op.constant().and_then(|constant| Shape::from_value(*constant));
            if let (I::NewObject { values, .. }, Some(shape)) = (op.instruction, shape) {
                for ((_, key, _), value) in shape.properties().zip(values.iter()) {
                    self.stores.entry(key.raw().bits()).or_default().push((FrameInfo { code, offset }, value));
                }
            }
        }
    }

    /// The instructions that may have written a register last, and whether it may still be as the call left it.
    fn writers(&mut self, (site, register): Use) -> (Vec<FrameInfo>, bool) {
        let bytecode = &site.code.linked().bytecode;
        let predecessors = self.predecessors.entry(site.code.cell().address()).or_insert_with(|| {
            let mut all = vec![Vec::new(); bytecode.instructions.len() + 1];
            for (offset, instruction) in (0..).map(BytecodeOffset).zip(&bytecode.instructions) {
                bytecode.for_each_target(offset, |target| all[target.index()].push(offset));
                all[offset.next().index()].extend(instruction.falls_through().then_some(offset));
            }
            all
        });
        let (mut writers, mut is_incoming) = (Vec::new(), false);
        let (mut pending, mut seen) = (vec![site.offset], FxHashSet::default());
        while let Some(next) = pending.pop() {
            is_incoming |= next.0 == 0;
            for &offset in predecessors[next.index()].iter().filter(|&&offset| seen.insert(offset)) {
                let mut writes = false;
                bytecode.instructions[offset.index()]
                    .for_each_register(|each, role| writes |= each == register && role == Role::Write);
                if writes { writers.push(FrameInfo { offset, ..site }) } else { pending.push(offset) }
            }
        }
        (writers, is_incoming)
    }

    fn cases(&self, site: FrameInfo) -> Vec<Case> {
        let tallies = self.analysis.record.watches.get(&site).map(|watch| watch.tallies.borrow());
        tallies.map_or(Vec::new(), |tallies| tallies.iter().map(|tally| tally.first.case).collect())
    }

    /// Whether an instruction makes a value of the type out of values that are not of it.
    fn makes(&self, site: FrameInfo, ty: Type) -> bool {
        let op = site.code.linked().op(site.offset);
        match (op.instruction, ty) {
            (I::LoadConstant { .. }, _) => op.constant().and_then(|constant| Type::of(*constant)) == Some(ty),
            (I::ToString { .. }, Type::String) => true,
            (I::LoadSpecial { value: Special::Null, .. }, Type::Null) => true,
            (instruction, Type::Float) if matches!(instruction.as_binary(), Some((BinaryOp::Div, ..))) => {
                op.seen().contains(Seen::OVERFLOW)
            }
            _ => self.cases(site).iter().any(|case| match case {
                Case::Overflow => ty == Type::Float,
                Case::BuiltIn("String" | "toString" | "toFixed", _) => ty == Type::String,
                // Past the end, `charCodeAt` gives NaN.
                Case::Index(kind, _) => {
                    case.is_slow() && (ty == Type::Undefined || (ty, *kind) == (Type::Float, Kind::String))
                }
                _ => false,
            }),
        }
    }

    /// Where an instruction's result may come from.
    fn inputs(&self, site: FrameInfo, ty: Type) -> Vec<Use> {
        let op = site.code.linked().op(site.offset);
        let operands = observed_registers(&op.instruction).unwrap_or_default();
        let of_case = |case: Case| match case {
            Case::Function(code) if code.is_linked() => {
                let instructions = (0..).map(BytecodeOffset).zip(&code.linked().bytecode.instructions);
                let returned = |(offset, instruction): (_, &I)| match *instruction {
                    I::Return { src } => Some((FrameInfo { code, offset }, src)),
                    _ => None,
                };
                instructions.filter_map(returned).collect()
            }
            Case::Operands(left, right) => {
                let typed = [Some(left), right].into_iter().zip(operands);
                let typed = typed.filter(|operand| {
                    operand.0.is_some_and(|own| own == ty || ty == Type::Float && own == Type::WholeFloat)
                });
                typed.filter_map(|(_, register)| Some((site, register?))).collect()
            }
            _ => Vec::new(),
        };
        match (op.instruction, op.property_cache()) {
            (I::Move { src, .. } | I::ToNumeric { src, .. } | I::ToNumber { src, .. }, _) => vec![(site, src)],
            (I::GetProperty { .. }, Some(cache)) => {
                self.stores.get(&cache.key.raw().bits()).cloned().unwrap_or_default()
            }
            _ => self.cases(site).into_iter().flat_map(of_case).collect(),
        }
    }

    /// Whether this is how the language spells integer division: `Math.floor(a / b)` or `a / b | 0`.
    pub fn is_integer_division(&self, site: FrameInfo) -> bool {
        let (Some((BinaryOp::Div, result, ..)), next) =
            (site.instruction().as_binary(), FrameInfo { offset: site.offset.next(), ..site })
        else {
            return false;
        };
        let rounds = |case: &Case| matches!(case, Case::BuiltIn("floor" | "ceil" | "round" | "trunc", _));
        match (next.instruction().as_binary(), next.instruction().as_call()) {
            (Some((BinaryOp::BitOr | BinaryOp::BitAnd | BinaryOp::Sar | BinaryOp::Shr, _, operand, _)), _) => {
                operand == result
            }
            (_, Some(call)) => call.args.first() == Some(&result) && self.cases(next).iter().any(rounds),
            _ => false,
        }
    }

    /// The nearest instruction that makes the value of type `ty` in `start`. `caller` is a call that passed one.
    pub fn source(&mut self, start: Use, ty: Type, caller: Option<FrameInfo>) -> Option<FrameInfo> {
        let (mut pending, mut seen) = (VecDeque::from([start]), FxHashSet::default());
        let mut passed = FxHashSet::default();
        while let Some(used @ (site, register)) = pending.pop_front().filter(|_| seen.len() < MAX_STEPS) {
            let (writers, is_incoming) = self.writers(used);
            for writer in writers.into_iter().filter(|&writer| seen.insert(writer)) {
                if self.makes(writer, ty) {
                    return Some(writer);
                }
                pending.extend(self.inputs(writer, ty));
            }
            let argument = |caller: FrameInfo| {
                let index = register.index().checked_sub(Register::FIRST_PARAMETER.index())?;
                Some((caller, *caller.instruction().as_call()?.args.get(index)?))
            };
            let witness = caller.filter(|caller| site.code == start.0.code && caller.code != site.code);
            let known = self.callers.get(&site.code.cell().address()).into_iter().flatten().copied();
            let arguments = witness.into_iter().chain(known).filter(|_| is_incoming).filter_map(argument);
            pending.extend(arguments.filter(|&argument| passed.insert(argument)));
        }
        None
    }
}
