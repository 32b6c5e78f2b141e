//! Control flow: the walk over a function's bytecode, branches, merges, loops and exception handlers.
//!
//! Bytecode is visited in order, so every forward edge into an instruction is known on arrival. When code is entered
//! in the middle of nested loops, the walk first finishes the turn in progress, then goes back to each outer header,
//! which keeps the graph reducible.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_bytecode::{BytecodeOffset, Instruction, Liveness, Register, RegisterSet, Role};
use tierup_vm::{Code, Gc};

use super::{Builder, Checkpoint};
use crate::Reason;
use crate::ir::{Block, Exit, Node, Op, Rep, Type, Writes};
use crate::reduce::Facts;

/// What the builder needs to know of a function's control flow. It is computed once for each function.
pub struct Analysis {
    pub liveness: Liveness,
    /// Each loop's last instruction, by its header. The ranges nest.
    pub loop_ends: BTreeMap<BytecodeOffset, BytecodeOffset>,
    /// The count of the call that has run most often.
    pub most_calls: u32,
    last_use_of_arguments: Option<usize>,
}

impl Analysis {
    pub fn new(code: Gc<Code>) -> Rc<Analysis> {
        let bytecode = &*code.linked().bytecode;
        let mut loop_ends = BTreeMap::new();
        for offset in (0..bytecode.instructions.len() as u32).map(BytecodeOffset) {
            bytecode.for_each_target(offset, |target| loop_ends.extend((target <= offset).then_some((target, offset))));
        }
        for header in loop_ends.keys().rev().copied().collect::<Vec<_>>() {
            let end = loop_ends.range(header..=loop_ends[&header]).map(|(_, &end)| end).max();
            loop_ends.extend(end.map(|end| (header, end)));
        }
        let most_calls = code.linked().ops().iter().filter_map(|op| Some(op.call_cache()?.count)).max().unwrap_or(0);
        let takes_arguments =
            |it: &Instruction| matches!(it, Instruction::NewArguments { .. } | Instruction::NewRest { .. });
        let last_use_of_arguments = bytecode.instructions.iter().rposition(takes_arguments);
        Rc::new(Analysis { liveness: Liveness::new(bytecode), loop_ends, most_calls, last_use_of_arguments })
    }

    /// Whether a frame at `offset` may still ask for its arguments, which it does only in its prologue.
    pub fn wants_arguments(&self, offset: BytecodeOffset) -> bool {
        self.last_use_of_arguments.is_some_and(|last| offset.index() <= last)
    }
}

/// A path that has reached a merge point and waits for the others. Its block has no terminator yet.
pub(super) struct Edge {
    block: Block,
    facts: Facts,
    checkpoint: Option<Checkpoint>,
    has_acted: bool,
    values: Vec<Node>,
}

/// The paths through one instruction, or through an inlined function, each with its result.
#[derive(Default)]
pub(super) struct Join(Vec<Edge>);

/// The control flow of one function that is still being walked.
#[derive(Default)]
pub(super) struct Flow {
    pending: BTreeMap<BytecodeOffset, Vec<Edge>>,
    open_loops: FxHashMap<BytecodeOffset, (Block, Vec<(Register, Node)>)>,
    pub(super) returns: Join,
}

impl Builder<'_> {
    /// Builds the innermost frame from `start` until every path has returned, thrown or exited.
    pub(super) fn walk(&mut self, start: BytecodeOffset) {
        let analysis = self.frame().analysis.clone();
        let mut closing: Vec<_> = analysis.loop_ends.iter().map(|(&header, &end)| (end, header)).collect();
        closing.sort_unstable_by_key(|&(end, header)| (end, std::cmp::Reverse(header)));
        let (mut offset, mut is_reachable) = (start, true);
        while offset.index() < self.bytecode().instructions.len() {
            if let Some(mut edges) = self.frame_mut().flow.pending.remove(&offset) {
                edges.extend(is_reachable.then(|| self.suspend(self.frame().registers.clone())));
                let live = analysis.liveness.before(offset);
                self.frame_mut().registers = self.merge(edges, |index| live.contains(Register(index as u16)));
                is_reachable = true;
            }
            if is_reachable {
                self.begin_instruction(offset);
                if let Some(&end) = analysis.loop_ends.get(&offset) {
                    self.open_loop(offset, end);
                }
                is_reachable = self.instruction(self.bytecode().instructions[offset.index()]).is_some();
            }
            let mut next = offset.next();
            let first = closing.partition_point(|&(end, _)| end < offset);
            for &(_, header) in closing[first..].iter().take_while(|&&(end, _)| end == offset) {
                self.frame_mut().flow.open_loops.remove(&header);
                if self.frame().flow.pending.contains_key(&header) {
                    if std::mem::take(&mut is_reachable) {
                        self.jump(next);
                    }
                    next = header;
                    break;
                }
            }
            offset = next;
        }
    }

    fn suspend(&mut self, values: Vec<Node>) -> Edge {
        Edge {
            block: self.ir.block,
            facts: std::mem::take(&mut self.ir.facts),
            checkpoint: self.checkpoint.take(),
            has_acted: self.has_acted,
            values,
        }
    }

    pub(super) fn resume(&mut self, edge: Edge) -> Vec<Node> {
        self.ir.enter(edge.block, edge.facts);
        (self.checkpoint, self.has_acted) = (edge.checkpoint, edge.has_acted);
        edge.values
    }

    pub(super) fn terminate(&mut self, op: Op, inputs: &[Node], exit: Option<Exit>, successors: &[Block]) {
        let (graph, block) = (&mut self.ir.graph, self.ir.block);
        let terminator = graph.new_node(op, inputs, self.ir.site);
        graph[terminator].exit = exit;
        graph.append(block, terminator);
        graph.order.push(block);
        successors.iter().for_each(|&successor| graph.add_edge(block, successor));
    }

    /// Continues where `edges` meet, and returns the merged values. Those that are not live mean nothing.
    fn merge(&mut self, mut edges: Vec<Edge>, is_live: impl Fn(usize) -> bool) -> Vec<Node> {
        if edges.len() == 1 {
            return self.resume(edges.remove(0));
        }
        let block = self.ir.graph.new_block();
        self.ir.graph[block].is_cold = edges.iter().all(|edge| self.ir.graph[edge.block].is_cold);
        for edge in &edges {
            self.ir.block = edge.block;
            self.terminate(Op::Jump, &[], None, &[block]);
        }
        let graph = &mut self.ir.graph;
        let merged = |index: usize| {
            let first = edges[0].values[index];
            if !is_live(index) || edges.iter().all(|edge| edge.values[index] == first) {
                return first;
            }
            let inputs: Vec<Node> = edges.iter().map(|edge| edge.values[index]).collect();
            let ty: Type = edges.iter().map(|edge| edge.facts.type_of(graph, edge.values[index])).collect();
            let rep = graph[first].rep;
            graph.new_phi(block, rep, if rep == Rep::Tagged { ty.widened() } else { rep.any_type() }, &inputs)
        };
        let values = (0..edges[0].values.len()).map(merged).collect();
        let has_acted = edges.iter().any(|edge| edge.has_acted);
        let Edge { mut facts, checkpoint, .. } = edges.pop().expect("a merge has edges");
        edges.iter().for_each(|edge| facts.merge(&edge.facts));
        let checkpoint = checkpoint.filter(|_| edges.iter().all(|edge| edge.checkpoint == checkpoint));
        self.resume(Edge { block, facts, checkpoint, has_acted, values })
    }

    /// Ends the current block with `op`, and gives an edge for each of `count` successors.
    pub(super) fn fan_out(&mut self, op: Op, input: Node, count: usize) -> Vec<Edge> {
        let blocks: Vec<Block> = (0..count).map(|_| self.ir.graph.new_block()).collect();
        self.terminate(op, &[input], None, &blocks);
        let edge = |block: Block| {
            self.ir.graph[block].is_cold = self.ir.graph[self.ir.block].is_cold;
            self.ir.dominators.add(&self.ir.graph, block);
            Edge {
                block,
                facts: self.ir.facts.clone(),
                checkpoint: self.checkpoint,
                has_acted: self.has_acted,
                values: Vec::new(),
            }
        };
        blocks.into_iter().map(edge).collect()
    }

    /// Builds `taken` on the path where `condition` equals `when`; it must end or suspend that path. Continues on the
    /// other path, or gives `None` if there is none.
    pub(super) fn branch(&mut self, condition: Node, when: bool, taken: impl FnOnce(&mut Self)) -> Option<()> {
        if let Some(negated) = self.ir.graph.operand_of(condition, Op::Not) {
            return self.branch(negated, !when, taken);
        }
        match self.ir.truth_of(condition) {
            Some(truth) if truth == when => {
                taken(self);
                return None;
            }
            Some(_) => return Some(()),
            None => {}
        }
        let site = self.ir.site;
        let mut edges = self.fan_out(Op::Branch, condition, 2);
        self.resume(edges.remove(usize::from(!when)));
        self.ir.facts.assume(&self.ir.graph, condition, when);
        taken(self);
        self.resume(edges.remove(0));
        self.ir.facts.assume(&self.ir.graph, condition, !when);
        self.ir.site = site;
        Some(())
    }

    /// Like [`Builder::branch`], for a path that gives a result to `join`.
    pub(super) fn case(
        &mut self,
        join: &mut Join,
        condition: Node,
        when: bool,
        taken: impl FnOnce(&mut Self) -> Option<Node>,
    ) -> Option<()> {
        self.branch(condition, when, |this| {
            let result = taken(this);
            this.arrive(join, result);
        })
    }

    /// Ends the current path at `join`, unless it has already ended and so has no result.
    pub(super) fn arrive(&mut self, join: &mut Join, result: Option<Node>) {
        join.0.extend(result.map(|result| self.suspend(vec![result])));
    }

    pub(super) fn finish(&mut self, join: Join) -> Option<Node> {
        (!join.0.is_empty()).then(|| self.merge(join.0, |_| true)[0])
    }

    /// Runs `cases`, which adds paths to a join and gives the result of the last one, and merges them all.
    pub(super) fn choose(&mut self, cases: impl FnOnce(&mut Self, &mut Join) -> Option<Node>) -> Option<Node> {
        let mut join = Join::default();
        let last = cases(self, &mut join);
        self.arrive(&mut join, last);
        self.finish(join)
    }

    pub(super) fn mark_cold(&mut self) {
        // A path whose condition was known has no block of its own.
        self.ir.graph[self.ir.block].is_cold |= self.ir.graph[self.ir.block].nodes.is_empty();
    }

    /// Ends the current path with a jump to an instruction of the innermost frame.
    pub(super) fn jump(&mut self, target: BytecodeOffset) {
        self.jump_in(self.frames.len() - 1, target, self.frame().registers.clone());
    }

    fn jump_in(&mut self, depth: usize, target: BytecodeOffset, registers: Vec<Node>) {
        if let Some((header, phis)) = self.frames[depth].flow.open_loops.get(&target) {
            let header = *header;
            phis.iter().for_each(|&(register, phi)| self.ir.graph[phi].inputs.push(registers[register.index()]));
            self.terminate(Op::Jump, &[], None, &[header]);
        } else {
            let edge = self.suspend(registers);
            self.frames[depth].flow.pending.entry(target).or_default().push(edge);
        }
    }

    fn open_loop(&mut self, start: BytecodeOffset, end: BytecodeOffset) {
        let bytecode = self.bytecode();
        let mut written = RegisterSet::new(bytecode.register_count);
        for instruction in &bytecode.instructions[start.index()..=end.index()] {
            instruction.for_each_register(|register, role| {
                if role == Role::Write {
                    written.insert(register);
                }
            });
        }
        let handlers = bytecode.handlers.iter().filter(|handler| (start..=end).contains(&handler.target));
        handlers.for_each(|handler| written.insert(handler.exception));

        let (exit, header) = (self.exit(Reason::WrongType), self.ir.graph.new_block());
        self.terminate(Op::Jump, &[], Some(exit), &[header]);
        let mut entry = Edge { block: header, checkpoint: None, ..self.suspend(Vec::new()) };
        entry.facts.forget(&Writes::anything());
        self.resume(entry);
        let (graph, frame) = (&mut self.ir.graph, self.frames.last_mut().expect("there is a frame"));
        let changing = frame.analysis.liveness.before(start).iter().filter(|&register| written.contains(register));
        let make_phi = |register: Register| {
            let value = &mut frame.registers[register.index()];
            *value = graph.new_phi(header, Rep::Tagged, Type::all(), &[*value]);
            (register, *value)
        };
        let phis = changing.map(make_phi).collect();
        frame.flow.open_loops.insert(start, (header, phis));
        self.ir.emit(Op::Poll, &[]);
    }

    /// How many loops of the compiled function and of inlined ones enclose the current instruction.
    pub(super) fn loop_depth(&self) -> usize {
        self.frames.iter().map(|frame| frame.flow.open_loops.len()).sum()
    }

    /// Whether a phi belongs to a loop that is still being built, and so may get more inputs.
    pub(super) fn is_loop_phi(&self, phi: Node) -> bool {
        let mut headers = self.frames.iter().flat_map(|frame| frame.flow.open_loops.values());
        headers.any(|&(header, _)| self.ir.graph[phi].block == Some(header))
    }

    /// The frame and the handler that would catch an exception here.
    fn handler(&self) -> Option<(usize, tierup_bytecode::Handler)> {
        let mut frames = self.frames.iter().enumerate().rev();
        frames.find_map(|(depth, frame)| Some((depth, *frame.bytecode.handler_at(frame.offset)?)))
    }

    /// Sends the exception sentinel, if that is what `result` is, to a handler or to the caller.
    pub(super) fn check_exception(&mut self, result: Node) -> Node {
        if self.handler().is_none() {
            self.ir.emit(Op::Rethrow, &[result]);
            return result;
        }
        let has_thrown = self.ir.emit(Op::IsException, &[result]);
        self.branch(has_thrown, true, |this| {
            this.mark_cold();
            let exception = this.catch_exception();
            this.throw(exception);
        });
        result
    }

    /// Ends the current path by throwing a value.
    pub(super) fn throw(&mut self, exception: Node) {
        self.checkpoint = None;
        match self.handler() {
            Some((depth, handler)) => {
                let mut registers = self.frames[depth].registers.clone();
                registers[handler.exception.index()] = exception;
                self.jump_in(depth, handler.target, registers);
            }
            None => {
                let sentinel = self.raise(exception);
                self.terminate(Op::Return, &[sentinel], None, &[]);
            }
        }
    }
}
