//! The forms that a function has once it has run, as text, for `tierup dump`.

mod feedback;

use std::rc::Rc;
use std::sync::Arc;

use tierup_backend::{CompileError, Form, FunctionLabel, Line, Tier};
use tierup_bytecode::{BytecodeOffset, Source};
use tierup_codegen::baseline::Baseline;
use tierup_optimizer::{Anchors, Pass};
use tierup_vm::{FrameInfo, Function, Vm};

use crate::Tiers;
use crate::deopt::Exits;
use crate::jobs::{prepare, target};

#[derive(Clone, Copy, Debug)]
pub enum Stage<'a> {
    /// The bytecode, with what each instruction has met.
    Feedback,
    /// The optimizer's IR after each run of these passes, or if there are none, after the last.
    Ir(&'a [Pass]),
    /// The baseline compiler's if that is the highest tier allowed, and otherwise the optimizer's.
    Compiled(Form),
}

/// The place in the source that a line of a listing comes from.
pub struct Origin {
    pub source: Rc<Source>,
    pub position: u32,
    /// The function that it is in, if that was inlined.
    pub inlined: Option<Arc<str>>,
}

impl Origin {
    fn of(frame: FrameInfo) -> Origin {
        Origin { source: frame.code.info.source.clone(), position: frame.position(), inlined: None }
    }

    fn in_optimized(anchors: &Anchors, location: u32) -> Option<Origin> {
        let mut frames = anchors.frames_at(location).into_iter();
        let frame = frames.next()?;
        Some(Origin { inlined: frames.next().map(|_| frame.code.label().name), ..Origin::of(frame) })
    }
}

/// A function and its lines.
pub type Listing = (FunctionLabel, Vec<Line<Origin>>);

/// Notes the functions that run in an engine, so that they can be listed afterwards.
pub struct Recorder(Rc<Tiers>);

impl Recorder {
    /// Takes the place of [`install`](crate::install), before the program runs.
    pub fn install(vm: &mut Vm) -> Recorder {
        let tiers = Tiers::new(vm, true);
        vm.set_compilers(tiers.clone());
        Recorder(tiers)
    }

    /// Lists each function that has run and is wanted, with the feedback that it has gathered.
    pub fn listings(
        &self,
        vm: &mut Vm,
        stage: Stage<'_>,
        is_wanted: impl Fn(&FunctionLabel) -> bool,
    ) -> Result<Vec<Listing>, CompileError> {
        let functions = self.0.functions.as_ref().map(|functions| functions.borrow().clone()).unwrap_or_default();
        let labelled = functions.into_iter().map(|function| (function.code().label(), function));
        let wanted = labelled.filter(|(label, _)| is_wanted(label));
        wanted.map(|(label, function)| Ok((label, listing(vm, function, stage)?))).collect()
    }
}

fn listing(vm: &mut Vm, function: Function, stage: Stage<'_>) -> Result<Vec<Line<Origin>>, CompileError> {
    let (code, backend) = (function.code(), vm.backend.clone());
    let own = |line: Line| line.map(|offset| Some(Origin::of(FrameInfo { code, offset: BytecodeOffset(offset) })));
    let optimized = |lines: Vec<Line>, anchors: &Anchors| {
        lines.into_iter().map(|line| line.map(|location| Origin::in_optimized(anchors, location))).collect()
    };
    Ok(match stage {
        Stage::Feedback => feedback::lines(vm, code).into_iter().map(own).collect(),
        Stage::Ir(after) => {
            let (plan, anchors) = prepare(vm, function, None, false);
            optimized(plan.print(after)?, &anchors)
        }
        Stage::Compiled(form) if backend.settings().max_tier == Tier::Baseline => {
            let clif = Baseline::prepare(vm, code, None).1.build();
            backend.listing(target(backend.settings(), Tier::Baseline), clif, form)?.into_iter().map(own).collect()
        }
        Stage::Compiled(form) => {
            let (plan, anchors) = prepare(vm, function, None, false);
            let clif = plan.finish(Exits::deoptimize, 0)?.0;
            optimized(backend.listing(target(backend.settings(), Tier::Optimizing), clif, form)?, &anchors)
        }
    })
}
