//! The speculative JavaScript optimizer.
//!
//! [`prepare`] runs on the program's thread. It turns bytecode and feedback into a graph, inlining as it goes, and is
//! the only part that reads the heap. The [`Plan`] that it gives can go to any thread, where the passes improve the
//! graph and lowering turns it into CLIF. A guard that fails calls the owner's helper with a row of the [`ExitTable`].

#![forbid(unsafe_code)]

mod build;
pub mod deopt;
mod history;
mod ir;
mod lower;
mod origins;
mod passes;
mod reason;
mod reduce;

use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tierup_backend::{Backend, CompileError, Helper, Line, clif};
use tierup_bytecode::BytecodeOffset;
use tierup_codegen::Machine;
use tierup_vm::{Code, Function, Gc, List, OptimizedSite, Vm, Watchpoint};

pub use deopt::ExitTable;
pub use history::{History, Stamp};
pub use ir::{Field, InlineId, Placement, Rep, Site};
pub use origins::{KeptCall, Refusal};
pub use passes::Pass;
pub use reason::Reason;

/// What to compile.
pub struct Request<'a> {
    /// It has been linked.
    pub function: Function,
    /// The `Loop` to start at, if not the function's start. Such code has the signature of an `Entry`, but takes the
    /// address of the frame's registers for the callee, and that of its arguments for `this`.
    pub loop_entry: Option<BytecodeOffset>,
    /// What has gone wrong before, in this function and in any that it may inline.
    pub history: &'a dyn Fn(Gc<Code>) -> Option<Rc<History>>,
    /// Whether code that has never run may be left out.
    pub trusts_coverage: bool,
}

/// What compiled code refers to. Its owner keeps this, traced, for as long as the code may run.
pub struct Anchors {
    /// Fires when an assumption ends. The code must not be entered after that.
    pub validity: Watchpoint,
    pub functions: PrimaryMap<InlineId, Gc<Code>>,
    /// The call that each function was inlined at.
    callers: PrimaryMap<InlineId, Option<Site>>,
    pub kept_calls: Vec<KeptCall>,
    cells: List,
    /// The code holds the address of each.
    sites: Vec<(Site, Box<OptimizedSite>)>,
}
tierup_vm::trace_fields!(Anchors { cells });

/// A function on its way to CLIF.
pub struct Plan {
    graph: ir::Graph,
    backend: Backend,
    machine: Machine,
    /// The address of the `OptimizedSite` of each place that calls out.
    sites: FxHashMap<Site, usize>,
    boldest: Placement,
    is_loop_entry: bool,
    /// The function's arguments stay on the VM stack while it runs.
    keeps_arguments: bool,
}

/// May allocate, and make objects watchable, but runs none of the program.
pub fn prepare(vm: &mut Vm, request: &Request<'_>) -> (Plan, Anchors) {
    build::build(vm, request)
}

impl Plan {
    /// A measure of how long the rest of the compile will take.
    pub fn size(&self) -> usize {
        self.graph.nodes.len()
    }

    /// The IR as text: after each run of the passes in `after`, or if there are none, after the last.
    pub fn print(mut self, after: &[Pass]) -> Result<Vec<Line>, CompileError> {
        let mut lines = Vec::new();
        passes::optimize(&mut self.graph, self.backend.settings(), self.boldest, &mut |pass, graph| {
            if after.contains(&pass) {
                lines.push(Line::plain(format!("after {}:", pass.name())));
                lines.extend(graph.lines());
            }
        })?;
        if lines.is_empty() && !after.is_empty() {
            lines.push(Line::plain("(the pass is turned off)"));
        }
        Ok(if after.is_empty() { self.graph.lines() } else { lines })
    }

    /// Optimizes and lowers. An exit returns what `deoptimize(vm, context, exit's number, saved values)` does.
    pub fn finish(mut self, deoptimize: Helper, context: usize) -> Result<(clif::Function, ExitTable), CompileError> {
        passes::optimize(&mut self.graph, self.backend.settings(), self.boldest, &mut |_, _| {})?;
        Ok(lower::lower(&self, deoptimize, context))
    }
}
