//! Turns the optimized graph into CLIF, block by block.

mod arithmetic;
mod branches;
mod calls;
mod exits;
mod memory;

use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};
use cranelift_entity::{EntitySet, SecondaryMap};
use cranelift_frontend::FunctionBuilderContext;
use tierup_backend::Helper;
use tierup_codegen::{Emitter, entry_signature};

use crate::ir::{Block, Effect, Graph, Node, Op, Rep, Site};
use crate::{ExitTable, Plan};

struct Lowering<'a> {
    plan: &'a Plan,
    graph: &'a Graph,
    code: Emitter<'a>,
    parameters: Vec<Value>,
    values: SecondaryMap<Node, Option<Value>>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
    /// The tests that something other than a branch or a guard needs.
    materialized: EntitySet<Node>,
    /// Whether a double may be a NaN from a typed array or from WebAssembly, which must be made harmless before it is boxed.
    has_foreign_nans: bool,
    /// The cell that was allocated last, if nothing can have collected since. It needs no write barrier.
    youngest: Option<Node>,
    frame: calls::FrameRecord,
    exits: exits::Exits,
    deoptimize: (Helper, usize),
}

fn clif_type(rep: Rep) -> clif::Type {
    match rep {
        Rep::Int32 => types::I32,
        Rep::Float64 => types::F64,
        Rep::Bool => types::I8,
        Rep::Tagged | Rep::Word | Rep::None => types::I64,
    }
}

pub(crate) fn lower(plan: &Plan, deoptimize: Helper, context: usize) -> (clif::Function, ExitTable) {
    let (mut function, mut scratch) = (clif::Function::new(), FunctionBuilderContext::new());
    function.signature = entry_signature();
    let (code, parameters) = Emitter::new(&mut function, &mut scratch, &plan.machine);
    let (graph, nodes) = (&plan.graph, plan.graph.placed_nodes());
    let loads_float = |&node: &Node| match graph[node].op {
        Op::Load(field) => field.storage.is_float(),
        op => op.effect() == Effect::Anything && graph[node].rep == Rep::Float64,
    };
    let mut lowering = Lowering {
        plan,
        graph,
        code,
        parameters,
        values: SecondaryMap::new(),
        blocks: SecondaryMap::new(),
        materialized: materialized_tests(graph, &nodes),
        has_foreign_nans: nodes.iter().any(loads_float),
        youngest: None,
        frame: Default::default(),
        exits: Default::default(),
        deoptimize: (deoptimize, context),
    };
    lowering.prologue(&nodes);
    lowering.body();
    lowering.code.builder.set_srcloc(clif::SourceLoc::default());
    let table = lowering.finish_exits();
    lowering.epilogue();
    (function, table)
}

fn materialized_tests(graph: &Graph, nodes: &[Node]) -> EntitySet<Node> {
    let (mut wanted, mut states) = (EntitySet::new(), EntitySet::new());
    for &node in nodes.iter().rev() {
        let only_branches = match graph[node].op {
            Op::Guard(_) | Op::Branch => true,
            Op::Not => !wanted.contains(node),
            _ => false,
        };
        let frames = graph[node].exit.into_iter().flat_map(|exit| graph.frames(exit.state));
        let captured = frames.take_while(|&state| states.insert(state)).flat_map(|state| graph[state].values());
        let used: Vec<Node> = graph[node].inputs.iter().copied().filter(|_| !only_branches).chain(captured).collect();
        for mut input in used {
            // A phi on a back edge is seen after the negation that it uses.
            while wanted.insert(input) && graph[input].op == Op::Not {
                input = graph[input].inputs[0];
            }
        }
    }
    wanted
}

impl Lowering<'_> {
    fn value(&mut self, node: Node) -> Value {
        match (self.graph.bits_of(node), self.graph[node].rep) {
            (Some(bits), Rep::Float64) => self.code.ins().f64const(f64::from_bits(bits)),
            (Some(bits), rep) => self.code.ins().iconst(clif_type(rep), bits as i64),
            (None, _) => self.values[node].expect("a value is defined before it is used"),
        }
    }

    fn values(&mut self, nodes: &[Node]) -> Vec<Value> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    /// The block that a jump to `block` ends up in, past blocks that only jump on.
    fn target(&mut self, mut block: Block) -> clif::Block {
        while self.is_skipped(block) {
            block = self.graph[block].successors[0];
        }
        if let Some(known) = self.blocks[block] {
            return known;
        }
        let made = if self.graph[block].is_cold { self.code.cold_block() } else { self.code.builder.create_block() };
        for &phi in &self.graph[block].phis {
            self.values[phi] = Some(self.code.builder.append_block_param(made, clif_type(self.graph[phi].rep)));
        }
        *self.blocks[block].insert(made)
    }

    fn is_skipped(&self, block: Block) -> bool {
        let data = &self.graph[block];
        matches!((&data.phis[..], &data.nodes[..]), ([], &[jump]) if self.graph[jump].op == Op::Jump)
            && self.graph[data.successors[0]].phis.is_empty()
    }

    fn body(&mut self) {
        let graph = self.graph;
        let entry = self.target(graph.order[0]);
        self.code.jump(entry, &[]);
        for &block in &graph.order {
            if !self.is_skipped(block) {
                let target = self.target(block);
                self.code.switch_to(target);
                self.youngest = None;
                for (position, &node) in graph[block].nodes.iter().enumerate() {
                    // What a pass added has no site of its own, and counts with the node before it.
                    if self.plan.backend.settings().keeps_locations()
                        && (graph[node].site != Site::ENTRY || graph[node].op == Op::Return)
                    {
                        let location = Some(graph[node].site.location()).filter(|_| graph[node].op != Op::Return);
                        self.code.builder.set_srcloc(location.unwrap_or_default());
                    }
                    self.count_guard(node);
                    if self.values[node].is_none() && !self.guard_and_unbox(&graph[block].nodes[position..]) {
                        self.values[node] = self.node(node, block);
                    }
                }
            }
        }
    }

    fn node(&mut self, node: Node, block: Block) -> Option<Value> {
        let graph = self.graph;
        let (op, inputs) = (graph[node].op, &graph[node].inputs[..]);
        if op.may_collect() {
            self.youngest = None;
        }
        Some(match op {
            Op::Parameter(index, Rep::Int32) => self.code.unbox_int32(self.parameters[usize::from(index)]),
            Op::Parameter(index, _) => self.parameters[usize::from(index)],
            Op::Box => self.boxed(inputs[0]),
            Op::Int(op) => self.wrapping(op, inputs[0], inputs[1]),
            Op::Checked { op, minus_zero } => self.checked(node, op, minus_zero),
            Op::Float(op) => self.floating(op, inputs),
            Op::Select => {
                let operands = self.values(inputs);
                self.code.ins().select(operands[0], operands[1], operands[2])
            }
            Op::Guard(holds) => {
                let (exit, next) = (self.exit_block(node), self.code.block());
                if holds {
                    self.branch(inputs[0], next, exit)
                } else {
                    self.branch(inputs[0], exit, next)
                }
                self.code.switch_to(next);
                return None;
            }
            Op::Load(field) => self.load(field, inputs),
            Op::Store(field) => {
                self.store(field, inputs);
                return None;
            }
            Op::Allocate(layout) => self.allocate(node, &graph[layout]),
            Op::StringUnits => self.string_units(inputs[0]),
            Op::StringUnit => self.string_unit(inputs),
            Op::SearchPrototypes => self.search_prototypes(inputs[0], inputs[1]),
            Op::Helper(_) | Op::CallWithList(_) | Op::Call => self.call(node),
            Op::Probe(address) => {
                let operands = self.values(inputs);
                self.code.probe(address, &operands);
                return None;
            }
            Op::Rethrow | Op::Poll => {
                self.leave_if_throwing(inputs.first().copied());
                return None;
            }
            _ if op.is_terminator() => {
                self.terminator(node, block);
                return None;
            }
            _ if graph[node].rep == Rep::Bool => return self.materialized.contains(node).then(|| self.truth(node)),
            _ => self.conversion(op, inputs[0]),
        })
    }

    fn conversion(&mut self, op: Op, input: Node) -> Value {
        let x = self.value(input);
        match op {
            Op::UnboxInt32 => self.code.unbox_int32(x),
            Op::NumberToInt32 => self.code.number_to_int32(x),
            Op::NumberToFloat64 => self.code.number_to_float64(x),
            Op::Int32ToFloat64 => self.code.ins().fcvt_from_sint(types::F64, x),
            Op::Uint32ToFloat64 => {
                let wide = self.code.ins().uextend(types::I64, x);
                self.code.ins().fcvt_from_sint(types::F64, wide)
            }
            Op::BoolToInt32 => self.code.ins().uextend(types::I32, x),
            Op::TruncateFloat64 => self.code.truncate_float64(x),
            Op::Float64ToInt32 => self.code.ins().fcvt_to_sint_sat(types::I32, x),
            Op::Rounded => x,
            Op::CountLeadingZeros => self.code.ins().clz(x),
            _ => unreachable!("{op:?} is in no block"),
        }
    }

    fn terminator(&mut self, node: Node, block: Block) {
        let graph = self.graph;
        let (inputs, successors) = (&graph[node].inputs, &graph[block].successors);
        let targets: Vec<_> = successors.iter().map(|&successor| self.target(successor)).collect();
        match graph[node].op {
            Op::Jump => {
                let next = &graph[successors[0]];
                let position = next.predecessors.iter().position(|&from| from == block).expect("edges go both ways");
                let arguments: Vec<_> = next.phis.iter().map(|&phi| self.value(graph[phi].inputs[position])).collect();
                self.code.jump(targets[0], &arguments);
            }
            Op::Branch => self.branch(inputs[0], targets[0], targets[1]),
            Op::Switch(table) => {
                let index = self.value(inputs[0]);
                let cases: Vec<_> =
                    graph.switch_tables[table as usize].iter().map(|&to| targets[to as usize]).collect();
                self.code.jump_through_table(index, targets[0], &cases);
            }
            Op::Return => {
                let result = self.value(inputs[0]);
                self.leave(result);
            }
            _ => {
                let exit = self.exit_block(node);
                self.code.jump(exit, &[]);
            }
        }
    }
}
