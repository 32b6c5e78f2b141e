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

/// `boldest` says how far guards may be moved out of loops; it shrinks when moved guards fail.
pub fn optimize(graph: &mut Graph, settings: &Settings, boldest: Placement) -> Result<(), CompileError> {
    let simplify = |graph: &mut Graph| simplify::run(graph, settings.optimizer_redundancy);
    let verify = |graph: &Graph, after: &str| match settings.backend_verify.then(|| graph.verify()) {
        Some(Err(fault)) => Err(CompileError::Internal(format!("after {after}: {fault}"))),
        _ => Ok(()),
    };

    verify(graph, "building")?;
    trivial_phis::run(graph);
    let thread_jumps = |graph: &mut Graph| {
        if settings.optimizer_jump_threading {
            thread_jumps::run(graph);
        }
    };
    thread_jumps(graph);
    let mut ends = simplify(graph);
    verify(graph, "simplify")?;
    if settings.optimizer_escape_analysis {
        for _ in 0..MAX_ESCAPE_ROUNDS {
            dead_code::run(graph);
            if !escape::run(graph) {
                break;
            }
            verify(graph, "escape analysis")?;
            ends = simplify(graph);
        }
    }
    if settings.optimizer_unboxing && unbox_phis::run(graph, &ends, boldest <= Placement::Hoisted) {
        verify(graph, "unboxing")?;
        simplify(graph);
        dead_code::run(graph);
        thread_jumps(graph);
        simplify(graph);
    }
    if settings.optimizer_hoisting {
        hoist::run(graph, boldest);
        verify(graph, "hoisting")?;
    }
    forget_loop_entry_states(graph);
    dead_code::run(graph);
    if settings.optimizer_truncation {
        truncate::run(graph);
    }
    simplify(graph);
    if settings.optimizer_ranges {
        ranges::run(graph);
    }
    dead_code::run(graph);
    if settings.optimizer_hole_checks {
        hole_checks::run(graph);
    }
    if settings.optimizer_initialization {
        initialize::run(graph);
    }
    dead_code::run(graph);
    verify(graph, "the last pass")
}

/// No more guards will be put before loops, so their states need not keep values alive.
fn forget_loop_entry_states(graph: &mut Graph) {
    for node in graph.nodes.values_mut().filter(|node| node.op == Op::Jump) {
        node.exit = None;
    }
}
