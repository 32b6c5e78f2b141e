//! The cheapest kind of profile: only how much time goes to each tier, to compiling and to collecting. It needs no
//! setting and changes no code, so a benchmark can be timed under it.

use std::time::Duration;

use rustc_hash::FxHashMap;
use tierup_backend::machine::Registers;
use tierup_backend::sampler::{Activity, Probe, Sampler};
use tierup_backend::{Tier, tier_at};
use tierup_vm::Vm;
use tierup_wasm::Store;

use super::Work;

/// It is no round number, so that it keeps in step with nothing.
const INTERVAL: Duration = Duration::from_micros(3_989);

pub struct ShareClock(Sampler<Counter>);

struct Counter {
    vm: *const Vm,
    native_stack_end: usize,
    counts: [(Work, u64); 6],
}

impl ShareClock {
    /// # Safety
    /// The engine, if there is one, outlives the clock.
    pub unsafe fn start(vm: Option<&Vm>) -> std::io::Result<ShareClock> {
        let [interpreter, baseline, optimizing] = Tier::ALL.map(Work::Running);
        let counts = [interpreter, baseline, optimizing, Work::Compiling, Work::Collecting, Work::Engine];
        let (vm, native_stack_end) = (vm.map_or(std::ptr::null(), std::ptr::from_ref), tierup_heap::native_stack().end);
        Sampler::start(INTERVAL, Counter { vm, native_stack_end, counts: counts.map(|work| (work, 0)) }).map(ShareClock)
    }

    /// The time of each kind of work, idling apart.
    pub fn finish(self) -> FxHashMap<Work, Duration> {
        self.0.stop().counts.into_iter().map(|(work, count)| (work, INTERVAL.mul_f64(count as f64))).collect()
    }
}

// SAFETY: each of the questions that this asks is made for a signal handler.
unsafe impl Probe for Counter {
    fn sample(&mut self, registers: Registers) {
        let top_frame = || {
            // SAFETY: `start` was promised that the engine is still there.
            let mut frames = unsafe { self.vm.as_ref() }?.raw_frames(registers.stack_pointer..self.native_stack_end);
            frames.next().as_ref().map(super::resolve::tier_of)
        };
        let work = match Activity::current() {
            _ if tierup_heap::is_collecting() => Work::Collecting,
            Activity::Compiling => Work::Compiling,
            Activity::Idle | Activity::Observing => return,
            Activity::Running => tier_at(registers.pc)
                .or_else(Store::running_tier)
                .or_else(top_frame)
                .map_or(Work::Engine, Work::Running),
        };
        self.counts.iter_mut().filter(|count| count.0 == work).for_each(|count| count.1 += 1);
    }
}
