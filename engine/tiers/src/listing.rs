//! A function's compiled forms as text, for `tierup dump`.

use tierup_backend::{CompileError, Tier};
use tierup_codegen::baseline::Baseline;
use tierup_vm::{Function, Vm};

use crate::deopt::Exits;
use crate::jobs::{prepare, target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The optimizer's IR, after its passes.
    Ir,
    Clif,
    Assembly,
}

/// Compiles a function that has run, with the feedback that it has gathered, and prints the result. CLIF and assembly
/// are those of the baseline compiler if that is the highest tier allowed.
pub fn listing(vm: &mut Vm, function: Function, stage: Stage) -> Result<String, CompileError> {
    let tier = if vm.backend.settings().max_tier == Tier::Baseline { Tier::Baseline } else { Tier::Optimizing };
    let clif = match (stage, tier) {
        (Stage::Ir, _) => return prepare(vm, function, None, false).0.print(),
        (_, Tier::Baseline) => Baseline::prepare(vm, function.code(), None).1.build(),
        _ => prepare(vm, function, None, false).0.finish(Exits::deoptimize, 0)?.0,
    };
    let listing = vm.backend.listing(target(vm.backend.settings(), tier), clif)?;
    Ok(if stage == Stage::Clif { listing.clif } else { listing.assembly })
}
