//! Sending functions to the compilers, and installing what comes back.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tierup_backend::sampler::Activity;
use tierup_backend::{CompileError, Effort, Event, Finished, Job, Settings, Target, Ticket, Tier, clif};
use tierup_bytecode::BytecodeOffset;
use tierup_codegen::baseline::Baseline;
use tierup_optimizer::{Anchors, ExitTable, Plan, Request, Stamp};
use tierup_vm::{Code, Function, Gc, Trace, Tracer, Vm};

use crate::Tiers;
use crate::deopt::Exits;
use crate::state::{Hold, Lane, State, Version};

/// After this many exits for reaching new code, a function is compiled whole.
const MAX_SURPRISES: u32 = 4;

/// For ordering the queue, in bytecode instructions and in IR nodes: the most that one call or loop turn is taken to
/// run, what the call itself counts for, and what any compile costs besides its size.
const MAX_WORK_PER_TURN: usize = 80;
const CALL_WORK: usize = 8;
const FIXED_COST: usize = 60;
/// A new job counts as having waited through this many turns.
const FIRST_TURNS: u64 = 200;

/// A job whose result has not been installed. It keeps alive all that the job names.
pub(crate) struct Pending {
    function: Gc<Code>,
    product: Product,
    is_cancelled: Arc<AtomicBool>,
    ticket: Ticket,
    /// The hotness that each call or loop turn adds: the time that the job would save then, over what it costs.
    urgency: u64,
}

enum Product {
    Baseline(Rc<Baseline>),
    Optimized(Rc<Version>),
}

impl Product {
    fn lane(&self) -> Lane {
        match self {
            Product::Baseline(_) => Lane::Baseline,
            Product::Optimized(version) => Lane::of_optimized(version.loop_entry),
        }
    }
}

impl Trace for Pending {
    fn trace(&self, tracer: &mut Tracer) {
        self.function.trace(tracer);
        match &self.product {
            Product::Baseline(baseline) => baseline.trace(tracer),
            Product::Optimized(version) => version.trace(tracer),
        }
    }
}

pub(crate) fn target(settings: &Settings, tier: Tier) -> Target {
    Target::new(if tier == Tier::Optimizing && settings.optimizer_cranelift { Effort::Full } else { Effort::Quick })
}

pub(crate) fn prepare(
    vm: &mut Vm,
    function: Function,
    loop_entry: Option<BytecodeOffset>,
    is_blind: bool,
) -> (Plan, Anchors) {
    let history = |code: Gc<Code>| State::existing(&code).map(|state| state.history.clone());
    let surprises = State::existing(&function.code()).map_or(0, |state| state.surprises.get());
    let trusts_coverage = !is_blind && surprises < MAX_SURPRISES;
    let _still = vm.heap.hold_still();
    tierup_optimizer::prepare(vm, &Request { function, loop_entry, history: &history, trusts_coverage })
}

impl Tiers {
    pub(crate) fn request_baseline(&self, vm: &mut Vm, code: Gc<Code>, state: &State) {
        if state.job(Lane::Baseline).get().is_none() {
            let _compiling = Activity::Compiling.begin();
            let still = vm.heap.hold_still();
            let (baseline, job) = Baseline::prepare(vm, code, state.baseline().as_deref());
            drop(still);
            let cost = 2 * code.linked().bytecode.instructions.len();
            self.submit(vm, code, Product::Baseline(baseline), cost, move || Ok((job.build(), None)));
        }
    }

    pub(crate) fn request_optimized(
        &self,
        vm: &mut Vm,
        function: Function,
        loop_entry: Option<BytecodeOffset>,
        is_blind: bool,
    ) {
        let code = function.code();
        let state = State::of(&code, || 0);
        if state.job(Lane::of_optimized(loop_entry)).get().is_some() {
            return;
        }
        self.optimized.set(self.optimized.get() + u64::from(state.versions.borrow().is_empty()));
        let _compiling = Activity::Compiling.begin();
        let (plan, anchors) = prepare(vm, function, loop_entry, is_blind);
        let (stamp, failed_guards, installed) = (Stamp::now(), Cell::new(0), OnceCell::new());
        let hold = Cell::new(if keeps_all_code(vm) { Hold::Forever } else { Hold::WhileItMayRun });
        let version =
            Rc::new(Version { function: code, anchors, loop_entry, is_blind, stamp, failed_guards, hold, installed });
        let context = Rc::as_ptr(&version) as usize;
        self.submit(vm, code, Product::Optimized(version), plan.size(), move || {
            plan.finish(Exits::deoptimize, context).map(|(function, exits)| (function, Some(exits)))
        });
    }

    fn submit(
        &self,
        vm: &mut Vm,
        function: Gc<Code>,
        product: Product,
        cost: usize,
        build: impl FnOnce() -> Result<(clif::Function, Option<ExitTable>), CompileError> + Send + 'static,
    ) {
        let (state, key, lane) = (State::of(&function, || 0), self.clock.replace(self.clock.get() + 1), product.lane());
        state.job(lane).set(Some(key));
        let tier = if lane == Lane::Baseline { Tier::Baseline } else { Tier::Optimizing };
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let work = function.linked().bytecode.instructions.len().min(MAX_WORK_PER_TURN) + CALL_WORK;
        let (urgency, flag) = ((work * 1024 / (cost + FIXED_COST)) as u64 + 1, is_cancelled.clone());
        let job = Job { function: state.label.clone(), tier: Some(tier), target: target(vm.backend.settings(), tier) };
        let ticket = self.queue.submit(key, job, urgency * FIRST_TURNS, move || match flag.load(Ordering::Relaxed) {
            true => Err(CompileError::Cancelled),
            false => build(),
        });
        self.pending.borrow_mut().insert(key, Pending { function, product, is_cancelled, ticket, urgency });
        if vm.backend.settings().compiles_synchronously() {
            self.install(vm);
        }
    }

    /// Moves a function's waiting jobs up the queue, since it has run `turns` more times without them.
    pub(crate) fn promote(&self, state: &State, turns: u64) {
        for key in state.jobs() {
            if let Some(job) = self.pending.borrow_mut().get_mut(&key) {
                self.queue.promote(&mut job.ticket, job.urgency * turns);
            }
        }
    }

    pub(crate) fn install(&self, vm: &Vm) {
        for Finished { key, outcome } in self.queue.install_finished() {
            let Some(Pending { function, product, .. }) = self.pending.borrow_mut().remove(&key) else { continue };
            let state = State::of(&function, || 0);
            state.job(product.lane()).set(None);
            outcome.iter().for_each(|(code, _)| vm.heap.add_external(code.footprint()));
            match (product, outcome) {
                (_, Err(CompileError::Cancelled)) => continue,
                (Product::Baseline(_), Err(_)) => state.baseline_failed.set(true),
                (Product::Optimized(_), Err(_)) => state.has_given_up.set(true),
                (Product::Baseline(baseline), Ok((code, _))) => {
                    baseline.install(code);
                    state.baselines.borrow_mut().push(baseline);
                }
                (Product::Optimized(version), Ok((code, exits))) => {
                    version.installed.get_or_init(|| (code, exits.unwrap_or_default()));
                    if let Some(overtaken) = state.job(Lane::Baseline).get().filter(|_| version.loop_entry.is_none()) {
                        self.pending.borrow()[&overtaken].is_cancelled.store(true, Ordering::Relaxed);
                    }
                    adopt(vm, state, version);
                }
            }
            function.cell().write_barrier();
            state.reconsider_entry(&function);
            if !keeps_all_code(vm) {
                state.drop_retired();
            }
        }
    }
}

/// A profile's samples are looked up in the code only when it ends.
fn keeps_all_code(vm: &Vm) -> bool {
    vm.backend.settings().profile || vm.observer().is_some()
}

fn adopt(vm: &Vm, state: &State, version: Rc<Version>) {
    if !version.anchors.validity.holds() {
        return state.set_back(&version.function);
    }
    let (weak, events) = (Rc::downgrade(&version), vm.backend.events().clone());
    version.anchors.validity.on_fire(move |cause| {
        let Some(version) = weak.upgrade() else { return };
        let state = State::of(&version.function, || 0);
        if state.discard(&version.function, &version) {
            events.record(Event::Invalidated { function: state.label.clone(), cause });
            let vm = &*Vm::of(version.function.cell());
            vm.observer().inspect(|observer| observer.invalidated(vm, version.function, cause));
        }
    });
    state.versions.borrow_mut().push(version.clone());
    match version.loop_entry {
        Some(offset) => drop(state.loop_entries.borrow_mut().insert(offset, version)),
        None => drop(state.optimized.replace(Some(version))),
    }
}
