//! Says in plain words where a run's time went, and what to change.
//!
//! There are two sources. The profiler gives the time of each function and instruction, by tier. The [`witness`] gives
//! the cases that each instruction met, and how often. An instruction with a slow mix of cases has a *symptom* with an
//! estimated cost, and symptoms that share a cause make one *finding*.

mod calls;
mod case;
mod deopts;
mod findings;
mod functions;
mod model;
mod origins;
mod places;
mod shapes;
mod source_map;
mod symptoms;
mod text;
mod times;
mod witness;
mod words;

use std::rc::Rc;

use tierup_backend::{Backend, Settings};
use tierup_vm::Vm;

use crate::Context;
use crate::profile::Profile;
pub use model::*;
use places::Places;
use times::Times;
use witness::{Record, Witness};

/// With fewer samples than this, shares of time say little.
const FEW_SAMPLES: u64 = 100;

/// Turns on what an explanation needs.
pub fn configure(settings: &mut Settings) {
    (settings.profile, settings.timeline, settings.profile_interval_us) = (true, true, 250);
}

/// Watches an engine whose settings went through [`configure`].
pub struct Explainer(Rc<Witness>);

impl Explainer {
    /// It sees only the code that first runs after this.
    pub fn start(context: &mut Context) -> Explainer {
        let witness = Rc::new(Witness::default());
        context.vm().set_observer(witness.clone());
        Explainer(witness)
    }

    /// `profile` is that of the same engine.
    pub fn finish(self, context: &mut Context, profile: &Profile) -> Explanation {
        let (vm, record) = (&*context.vm(), self.0.record.borrow());
        let (times, places) = (Times::new(profile), Places::default());
        let analysis = Analysis { vm, record: &record, profile, times: &times, places: &places };
        let (losses, kept_calls) = (analysis.losses(), analysis.kept_calls());
        let mut explanation = Explanation {
            findings: analysis.findings(&losses, &kept_calls),
            deopts: analysis.deopts(&losses),
            invalidations: analysis.invalidations(&losses),
            megamorphic: analysis.megamorphic(),
            not_inlined: analysis.not_inlined(&kept_calls),
            ..of_times(&vm.backend, profile, &times, &places)
        };
        explanation.notes.extend(places.problems.take());
        explanation
    }
}

/// Explains a run of WebAssembly alone, which makes no guesses and so has only functions and tiers.
pub fn of_profile(backend: &Backend, profile: &Profile) -> Explanation {
    of_times(backend, profile, &Times::new(profile), &Places::default())
}

fn of_times(backend: &Backend, profile: &Profile, times: &Times, places: &Places) -> Explanation {
    let notes = [
        (
            times.samples < FEW_SAMPLES,
            "The run was short, so its shares of time are rough. Give the program more work.",
        ),
        (profile.is_cut_short, "The run was long, so only its first part was timed."),
    ];
    Explanation {
        format: 1,
        time_ms: times.milliseconds(times.samples as f64),
        samples: times.samples,
        shares: times.shares(),
        findings: Vec::new(),
        functions: functions::hot(backend, profile, times, places),
        deopts: Vec::new(),
        invalidations: Vec::new(),
        megamorphic: Vec::new(),
        not_inlined: Vec::new(),
        notes: notes.iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect(),
    }
}

/// All that is known of a run of JavaScript that has ended.
struct Analysis<'a> {
    vm: &'a Vm,
    record: &'a Record,
    profile: &'a Profile,
    times: &'a Times,
    places: &'a Places,
}
