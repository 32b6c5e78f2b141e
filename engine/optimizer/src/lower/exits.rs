//! The way out of optimized code when a guard fails.
//!
//! A guard jumps, with its number, to a block for its frame state. That block passes the state's values to a block
//! shared by every state with as many values of each kind, which alone has the stores. So a guard costs the register
//! allocator almost nothing, and values that only exits need may stay wherever they are.

use std::collections::BTreeMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};
use rustc_hash::FxHashMap;
use tierup_vm::Vm;

use super::Lowering;
use crate::Reason;
use crate::deopt::{ExitInfo, ExitTable, FrameRecipe, ObjectRecipe, Recipe, Source};
use crate::ir::{Exit, Graph, Node, Op, Rep, State};

#[derive(Default)]
pub(super) struct Exits {
    table: ExitTable,
    /// The block that each guard jumps to, in the order of the table.
    entries: Vec<clif::Block>,
    states: Vec<State>,
    recipe_of: FxHashMap<State, u32>,
}

impl Lowering<'_> {
    /// The block to jump to when `guard` fails.
    pub(super) fn exit_block(&mut self, guard: Node) -> clif::Block {
        self.block_for(guard, self.graph[guard].exit.expect("a guard has an exit"))
    }

    /// Under `js.fail-guards`, counts a node that may exit, and takes its exit if its turn has come.
    pub(super) fn count_guard(&mut self, node: Node) {
        let period = self.plan.backend.settings().js_fail_guards;
        let Some(exit) = self.graph[node].exit.filter(|_| period != 0 && !self.graph[node].op.is_terminator()) else {
            return;
        };
        let (vm, offset, zero) = (self.code.vm(), Vm::GUARDS_PASSED_OFFSET as i32, self.code.int32(0));
        let passed = self.code.load(types::I32, vm, offset);
        let passed = self.code.ins().iadd_imm_s(passed, 1);
        let is_due = self.code.ins().icmp_imm_u(IntCC::Equal, passed, i64::from(period));
        let passed = self.code.ins().select(is_due, zero, passed);
        self.code.store(passed, vm, offset);
        let exit = self.block_for(node, Exit { reason: Reason::Forced, ..exit });
        self.code.jump_if(is_due, exit);
    }

    fn block_for(&mut self, guard: Node, exit: Exit) -> clif::Block {
        let exits = &mut self.exits;
        let recipe = *exits.recipe_of.entry(exit.state).or_insert_with(|| {
            exits.states.push(exit.state);
            exits.states.len() as u32 - 1
        });
        let info = ExitInfo { recipe, site: self.graph[guard].site, reason: exit.reason, placement: exit.placement };
        if exits.table.exits.last() != Some(&info) {
            exits.table.exits.push(info);
            exits.entries.push(self.code.cold_block());
        }
        *exits.entries.last().expect("there is an entry for the last exit")
    }

    pub(super) fn exit_if(&mut self, guard: Node, condition: Value) {
        let exit = self.exit_block(guard);
        self.code.jump_if(condition, exit);
    }

    /// Emits all the exit blocks, once every value is defined.
    pub(super) fn finish_exits(&mut self) -> ExitTable {
        let Exits { mut table, entries, states, .. } = std::mem::take(&mut self.exits);
        let state_blocks: Vec<_> = states.iter().map(|_| self.cold_merge(&[])).collect();
        for (number, (entry, info)) in entries.into_iter().zip(&table.exits).enumerate() {
            self.code.switch_to(entry);
            let number = self.code.int32(number as i32);
            self.code.jump(state_blocks[info.recipe as usize].0, &[number]);
        }

        let mut store_blocks = BTreeMap::new();
        for (state, (block, number)) in states.into_iter().zip(state_blocks) {
            let (recipe, saved) = describe(self.graph, state);
            table.recipes.push(recipe);
            self.code.switch_to(block);
            let values: Vec<Value> = saved.iter().map(|&node| self.value(node)).collect();
            let kinds: Vec<clif::Type> = values.iter().map(|&value| self.code.type_of(value)).collect();
            let key: Vec<(u32, bool)> = kinds.iter().map(|kind| (kind.bits(), kind.is_float())).collect();
            let stores = store_blocks.entry(key).or_insert_with(|| self.cold_merge(&kinds)).0;
            self.code.jump(stores, &[number, values].concat());
        }

        let Some(most) = store_blocks.keys().map(Vec::len).max() else { return table };
        let slot = self.code.stack_slot(most.max(1));
        let (tail, number) = self.cold_merge(&[]);
        for (block, parameters) in store_blocks.into_values() {
            self.code.switch_to(block);
            for (index, &value) in parameters[1..].iter().enumerate() {
                self.code.ins().stack_store(types::I64, value, slot, 8 * index as i32);
            }
            self.code.jump(tail, &parameters[..1]);
        }
        self.code.switch_to(tail);
        let saved = self.code.ins().stack_addr(types::I64, slot, 0);
        self.deoptimize(number[0], saved);
        table
    }

    /// A block whose parameters are the exit's number and then `kinds`.
    fn cold_merge(&mut self, kinds: &[clif::Type]) -> (clif::Block, Vec<Value>) {
        let block = self.code.cold_block();
        (
            block,
            [types::I32].iter().chain(kinds).map(|&kind| self.code.builder.append_block_param(block, kind)).collect(),
        )
    }
}

/// How to rebuild a state, and the nodes that an exit must save for it.
fn describe(graph: &Graph, state: State) -> (Recipe, Vec<Node>) {
    let is_saved = |&node: &Node| !matches!(graph[node].op, Op::Constant(_) | Op::Virtual);
    let mut saved: Vec<Node> = graph.state_values(state).filter(is_saved).collect();
    let key = |&node: &Node| (graph[node].rep as u8, node);
    saved.sort_unstable_by_key(key);
    saved.dedup();
    let objects = &graph[state].objects;
    let source = |node: Node| -> (Source, Rep) {
        let source = match graph[node].op {
            Op::Constant(bits) => Source::Constant(bits),
            Op::Virtual => {
                let index = objects.iter().position(|object| object.allocation == node);
                Source::Object(index.expect("a state describes each removed allocation that it mentions") as u32)
            }
            _ => Source::Saved(saved.partition_point(|other| key(other) < key(&node)) as u32),
        };
        (source, graph[node].rep)
    };
    let frame = |state: State| FrameRecipe {
        site: graph[state].site,
        registers: graph[state].registers.iter().map(|&(register, node)| (register, source(node))).collect(),
        arguments: graph[state].arguments.iter().map(|&node| source(node)).collect(),
    };
    let objects = objects.iter().map(|object| ObjectRecipe {
        header: graph[object.layout].header,
        size: graph[object.layout].size,
        fields: object.fields.iter().map(|&(field, node)| (field, source(node))).collect(),
    });
    (Recipe { frames: graph.frames(state).map(frame).collect(), objects: objects.collect() }, saved)
}
