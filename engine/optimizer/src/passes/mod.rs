//! The passes, one to a file, and the order in which they run. Each optional one has an `optimizer.NAME` setting.

mod dead_code;
mod escape;
mod hoist;
mod hole_checks;
mod initialize;
mod ranges;
mod simplify;
mod thread_jumps;
mod trivial_phis;
mod truncate;
mod unbox_phis;

use tierup_backend::{CompileError, Settings};

use crate::ir::{Graph, Op, Placement};

/// Each round of escape analysis removes one level of cells that hold other cells.
const MAX_ESCAPE_ROUNDS: usize = 4;

macro_rules! passes {
    ($($pass:ident $name:literal)*) => {
        /// A step after which the graph can be looked at. Some run more than once.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass { $($pass),* }

        impl Pass {
            pub const ALL: &[Pass] = &[$(Pass::$pass),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }
        }
    };
}

passes! {
    Building "building" TrivialPhis "trivial-phis" JumpThreading "jump-threading" Redundancy "redundancy"
    DeadCode "dead-code" EscapeAnalysis "escape-analysis" Unboxing "unboxing" Hoisting "hoisting"
    Truncation "truncation" Ranges "ranges" HoleChecks "hole-checks" Initialization "initialization"
}

struct Pipeline<'a> {
    graph: &'a mut Graph,
    observe: &'a mut dyn FnMut(Pass, &Graph),
}

impl Pipeline<'_> {
    fn run<T>(&mut self, pass: Pass, run: impl FnOnce(&mut Graph) -> T) -> T {
        let result = run(self.graph);
        (self.observe)(pass, self.graph);
        result
    }

    fn run_if(&mut self, is_on: bool, pass: Pass, run: impl FnOnce(&mut Graph)) {
        if is_on {
            self.run(pass, run);
        }
    }
}

/// `boldest` says how far guards may be moved out of loops; it shrinks when moved guards fail.
pub fn optimize(
    graph: &mut Graph,
    settings: &Settings,
    boldest: Placement,
    observe: &mut dyn FnMut(Pass, &Graph),
) -> Result<(), CompileError> {
    let simplify = |graph: &mut Graph| simplify::run(graph, settings.optimizer_redundancy);
    let verify = |graph: &Graph, after: &str| match settings.backend_verify.then(|| graph.verify()) {
        Some(Err(fault)) => Err(CompileError::Internal(format!("after {after}: {fault}"))),
        _ => Ok(()),
    };
    let mut passes = Pipeline { graph, observe };

    passes.run(Pass::Building, |graph| verify(graph, "building"))?;
    passes.run(Pass::TrivialPhis, trivial_phis::run);
    passes.run_if(settings.optimizer_jump_threading, Pass::JumpThreading, thread_jumps::run);
    let mut ends = passes.run(Pass::Redundancy, simplify);
    verify(passes.graph, "simplify")?;
    if settings.optimizer_escape_analysis {
        for _ in 0..MAX_ESCAPE_ROUNDS {
            passes.run(Pass::DeadCode, dead_code::run);
            if !passes.run(Pass::EscapeAnalysis, escape::run) {
                break;
            }
            verify(passes.graph, "escape analysis")?;
            ends = passes.run(Pass::Redundancy, simplify);
        }
    }
    let unbox = |graph: &mut Graph| unbox_phis::run(graph, &ends, boldest <= Placement::Hoisted);
    if settings.optimizer_unboxing && passes.run(Pass::Unboxing, unbox) {
        verify(passes.graph, "unboxing")?;
        passes.run(Pass::Redundancy, simplify);
        passes.run(Pass::DeadCode, dead_code::run);
        passes.run_if(settings.optimizer_jump_threading, Pass::JumpThreading, thread_jumps::run);
        passes.run(Pass::Redundancy, simplify);
    }
    if settings.optimizer_hoisting {
        passes.run(Pass::Hoisting, |graph| hoist::run(graph, boldest));
        verify(passes.graph, "hoisting")?;
    }
    forget_loop_entry_states(passes.graph);
    passes.run(Pass::DeadCode, dead_code::run);
    passes.run_if(settings.optimizer_truncation, Pass::Truncation, truncate::run);
    passes.run(Pass::Redundancy, simplify);
    let mut deciding_checks = Vec::new();
    passes.run_if(settings.optimizer_ranges, Pass::Ranges, |graph| deciding_checks = ranges::run(graph));
    let remove_dead_code = |graph: &mut Graph| dead_code::run_keeping(graph, &deciding_checks);
    passes.run(Pass::DeadCode, remove_dead_code);
    passes.run_if(settings.optimizer_hole_checks, Pass::HoleChecks, hole_checks::run);
    passes.run_if(settings.optimizer_initialization, Pass::Initialization, initialize::run);
    passes.run(Pass::DeadCode, remove_dead_code);
    verify(passes.graph, "the last pass")
}

/// No more guards will be put before loops, so their states need not keep values alive.
fn forget_loop_entry_states(graph: &mut Graph) {
    for node in graph.nodes.values_mut().filter(|node| node.op == Op::Jump) {
        node.exit = None;
    }
}
