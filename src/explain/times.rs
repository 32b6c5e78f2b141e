//! A profile's samples, added up by function and by instruction. Idling and the explanation's own work are left out.

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use tierup_backend::Tier;
use tierup_vm::FrameInfo;

use super::model::Shares;
use crate::profile::{FunctionId, FunctionKind, Profile, Work};

#[derive(Default)]
pub(super) struct FunctionTime {
    /// By tier.
    pub own: [u64; 3],
    pub total: u64,
}

#[derive(Default)]
pub(super) struct Times {
    interval: Duration,
    pub samples: u64,
    built_ins: u64,
    by_work: FxHashMap<Work, u64>,
    pub functions: FxHashMap<FunctionId, FunctionTime>,
    /// An instruction's own samples, with those of the built-in that it calls.
    pub sites: FxHashMap<FrameInfo, u64>,
    /// The samples in a function's own code, by the call that it was running for.
    pub callees: FxHashMap<FrameInfo, u64>,
    /// When each function ran below the optimizer or was being compiled, by the address of its code.
    pub slow_moments: FxHashMap<usize, Vec<Duration>>,
}

impl Times {
    pub fn new(profile: &Profile) -> Times {
        let (mut times, mut on_stack) =
            (Times { interval: profile.interval, ..Times::default() }, FxHashSet::default());
        for sample in profile.samples.iter().filter(|sample| !matches!(sample.work, Work::Idle | Work::Observing)) {
            times.samples += 1;
            let kind = profile.stack(sample).next().map(|top| profile.function(top.function).kind);
            match (sample.work, kind) {
                (Work::Running(_), Some(FunctionKind::BuiltIn | FunctionKind::Regexp)) => times.built_ins += 1,
                (work, _) => *times.by_work.entry(work).or_default() += 1,
            }
            on_stack.clear();
            for frame in profile.stack(sample).filter(|frame| on_stack.insert(frame.function)) {
                times.functions.entry(frame.function).or_default().total += 1;
            }
            let Some(top) = profile.stack(sample).next() else { continue };
            let mut sites = profile.stack(sample).map(|frame| profile.site(frame));
            let (own_site, calling_site) = (sites.next().flatten(), sites.next().flatten());
            if let (Work::Compiling | Work::Running(Tier::Interpreter | Tier::Baseline), Some(site)) =
                (sample.work, own_site)
            {
                times.slow_moments.entry(site.code.cell().address()).or_default().push(sample.at);
            }
            let Work::Running(tier) = sample.work else { continue };
            times.functions.entry(top.function).or_default().own[tier as usize] += 1;
            let is_built_in = profile.function(top.function).kind == FunctionKind::BuiltIn;
            if let Some(site) = if is_built_in { calling_site } else { own_site } {
                *times.sites.entry(site).or_default() += 1;
            }
            if let Some(site) = calling_site.filter(|_| !is_built_in && !top.is_inlined) {
                *times.callees.entry(site).or_default() += 1;
            }
        }
        times
    }

    pub fn milliseconds(&self, samples: f64) -> f64 {
        samples * self.interval.as_secs_f64() * 1e3
    }

    pub fn share(&self, samples: u64) -> f64 {
        samples as f64 / self.samples.max(1) as f64
    }

    pub fn share_of_milliseconds(&self, milliseconds: f64) -> f64 {
        (milliseconds / self.milliseconds(self.samples.max(1) as f64)).min(1.0)
    }

    pub fn shares(&self) -> Shares {
        let share = |work| self.share(self.by_work.get(&work).copied().unwrap_or(0));
        let [interpreter, baseline, optimizing] = Tier::ALL.map(Work::Running).map(share);
        let [compiler, collector, other] = [Work::Compiling, Work::Collecting, Work::Engine].map(share);
        Shares { interpreter, baseline, optimizing, built_ins: self.share(self.built_ins), compiler, collector, other }
    }
}
