//! A function's compiled forms as text, for `tierup dump`.

use std::rc::Rc;

use tierup_backend::{CompileError, FunctionLabel, Tier};
use tierup_codegen::baseline::Baseline;
use tierup_vm::{Function, Vm};

use crate::Tiers;
use crate::deopt::Exits;
use crate::jobs::{prepare, target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The optimizer's IR, after its passes.
    Ir,
    Clif,
    Assembly,
}

/// Notes the functions that run in an engine, so that they can be listed afterwards.
pub struct Recorder(Rc<Tiers>);

impl Recorder {
    /// Takes the place of [`install`](crate::install), before the program runs.
    pub fn install(vm: &mut Vm) -> Recorder {
        let tiers = Tiers::new(vm, true);
        vm.set_compilers(tiers.clone());
        Recorder(tiers)
    }

    /// Compiles each function that has run and is wanted, with the feedback that it has gathered. CLIF and assembly
    /// are those of the baseline compiler if that is the highest tier allowed.
    pub fn listings(
        &self,
        vm: &mut Vm,
        stage: Stage,
        is_wanted: impl Fn(&FunctionLabel) -> bool,
    ) -> Result<Vec<(FunctionLabel, String)>, CompileError> {
        let functions = self.0.functions.as_ref().map(|functions| functions.borrow().clone()).unwrap_or_default();
        let labelled = functions.into_iter().map(|function| (function.code().label(), function));
        let wanted = labelled.filter(|(label, _)| is_wanted(label));
        wanted.map(|(label, function)| Ok((label, listing(vm, function, stage)?))).collect()
    }
}

fn listing(vm: &mut Vm, function: Function, stage: Stage) -> Result<String, CompileError> {
    let tier = if vm.backend.settings().max_tier == Tier::Baseline { Tier::Baseline } else { Tier::Optimizing };
    let clif = match (stage, tier) {
        (Stage::Ir, _) => return prepare(vm, function, None, false).0.print(),
        (_, Tier::Baseline) => Baseline::prepare(vm, function.code(), None).1.build(),
        _ => prepare(vm, function, None, false).0.finish(Exits::deoptimize, 0)?.0,
    };
    let listing = vm.backend.listing(target(vm.backend.settings(), tier), clif)?;
    Ok(if stage == Stage::Clif { listing.clif } else { listing.assembly })
}
