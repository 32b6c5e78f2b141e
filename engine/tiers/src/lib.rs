//! When JavaScript moves between tiers.
//!
//! A function's *heat* is its calls plus its loop turns. At one threshold it is sent to the baseline compiler, and at
//! a higher one to the optimizer, which compiles it from its start once it is called again, or from a loop if one call
//! keeps running. Code is installed when the program next polls. A failed guard discards the function's optimized code
//! and starts its heat over, against a threshold that grows with each failure.

mod deopt;
pub mod inspect;
mod jobs;
mod listing;
mod state;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_backend::{CompileQueue, Event, Interrupt, Settings, Tier};
use tierup_bytecode::BytecodeOffset;
use tierup_optimizer::ExitTable;
use tierup_vm::tiering::{Compilers, Entry, IDLE_BUDGET};
use tierup_vm::{Code, Frame, Function, Gc, Trace, Tracer, Value, Vm, interpreter};

use jobs::Pending;
pub use listing::{Listing, Origin, Recorder, Stage};
use state::{Lane, State, Version};

/// The budget while a loop entry is waiting to be taken. It is prime, so that it runs out in every loop of a nest.
const SHORT_BUDGET: u64 = 61;
/// The budget while a job is waiting, so that the queue hears how hot the function still is.
const WAITING_BUDGET: u64 = 500;
/// The optimizer's threshold rises by half for each waiting job, or for each so many functions already optimized.
const FUNCTIONS_PER_STEP: u64 = 16;
const MAX_STEPS: u64 = 22;
/// Under `eager`, the runs that gather feedback before a function is compiled again.
const EAGER_RUNS: u64 = 3;

/// Gives an engine the compiled tiers that its settings allow.
pub fn install(vm: &mut Vm) {
    if vm.backend.settings().max_tier > Tier::Interpreter {
        vm.set_compilers(Tiers::new(vm, false));
    }
}

struct Tiers {
    queue: CompileQueue<u64, Option<ExitTable>>,
    pending: RefCell<FxHashMap<u64, Pending>>,
    /// Counts jobs, and so orders them.
    clock: Cell<u64>,
    /// How many functions have been sent to the optimizer.
    optimized: Cell<u64>,
    /// For a listing: one closure of every function that has run.
    functions: Option<RefCell<Vec<Function>>>,
}

impl Tiers {
    /// The heat at which each compiler is asked, if it may be.
    fn thresholds(&self, settings: &Settings, code: &Code, state: &State) -> (Option<u64>, Option<u64>) {
        let size = code.linked().bytecode.instructions.len();
        let (baseline, optimizing) = match settings.eager {
            true => (0, EAGER_RUNS),
            // A turn of a loop is only a small part of a large function, but the whole of it has to be compiled.
            false => [settings.js_baseline_threshold, settings.js_optimize_threshold]
                .map(|threshold| u64::from(threshold) * (400 + size as u64) / 400)
                .into(),
        };
        // While the compiler is behind, a function may as well gather more feedback before its graph is built.
        let is_submitted = [Lane::Start, Lane::Loop].into_iter().any(|lane| state.job(lane).get().is_some());
        let backlog = if is_submitted { 0 } else { self.pending.borrow().len() as u64 };
        // A program with many warm functions spends little time in each, so each has less to gain.
        let breadth = if settings.eager { 0 } else { self.optimized.get() / FUNCTIONS_PER_STEP };
        let optimizing =
            (optimizing * (2 + backlog.max(breadth).min(MAX_STEPS)) / 2) << (state.setbacks.get() / 2).min(24);
        let optimizes = settings.max_tier == Tier::Optimizing
            && size <= settings.js_max_optimized_size
            && !state.has_given_up.get();
        let compiles = settings.max_tier >= Tier::Baseline
            && size <= settings.js_max_baseline_size
            && !state.baseline_failed.get();
        ((compiles && !(settings.eager && optimizes)).then_some(baseline), optimizes.then_some(optimizing))
    }

    fn new(vm: &Vm, records_functions: bool) -> Rc<Tiers> {
        let queue = CompileQueue::new(&vm.backend, Some(Interrupt::JsCodeReady));
        let functions = records_functions.then(RefCell::default);
        Rc::new(Tiers { queue, pending: RefCell::default(), clock: Cell::new(0), optimized: Cell::new(0), functions })
    }

    /// Asks for baseline code if it is time to. Says whether it is time for optimized code.
    fn warm_up(&self, vm: &mut Vm, code: Gc<Code>, state: &State) -> bool {
        let (baseline, optimizing) = self.thresholds(vm.backend.settings(), &code, state);
        let is_hot = optimizing.is_some_and(|threshold| state.heat.get() >= threshold);
        let is_wanted = state
            .baseline()
            .is_none_or(|current| current.is_stale() || (vm.backend.settings().eager && current.is_first()));
        let is_optimized =
            state.optimized.borrow().is_some() || (is_hot && vm.backend.settings().compiles_synchronously());
        if is_wanted && !is_optimized && baseline.is_some_and(|threshold| state.heat.get() >= threshold) {
            self.request_baseline(vm, code, state);
        }
        is_hot
    }

    fn refill(&self, vm: &Vm, code: &Code, state: &State, most: u64) {
        let (baseline, optimizing) = self.thresholds(vm.backend.settings(), code, state);
        let next = [baseline, optimizing].into_iter().flatten().filter(|&threshold| threshold > state.heat.get()).min();
        let is_learning = vm.backend.settings().eager && state.baseline().is_some_and(|it| it.is_first());
        let most = if state.jobs().next().is_some() { most.min(WAITING_BUDGET) } else { most };
        let budget = next.map_or(most, |next| most.min(next - state.heat.get()));
        state.grant(code, if is_learning { EAGER_RUNS } else { budget });
    }

    /// Runs a frame from a loop to its end in optimized code.
    fn enter_loop(vm: &mut Vm, frame: *mut Frame, code: Gc<Code>, version: &Version) -> Value {
        // SAFETY: the frame is the top one, and is at the loop that the version was compiled for. The words that are
        // passed are addresses outside the heap, which that code does not take for values.
        unsafe {
            let arguments = if code.linked().bytecode.uses_arguments { Frame::arguments(frame) } else { &[] };
            let [registers, start] =
                [Frame::registers(frame).cast_const(), arguments.as_ptr()].map(|p| Value::from_bits(p as u64));
            let unused = Value::UNDEFINED;
            vm.hiding_frame(|| version.entry()(registers, start, arguments.len(), unused, unused, unused))
        }
    }
}

impl Compilers for Tiers {
    fn initial_budget(&self, vm: &Vm, _code: &Code) -> i32 {
        let settings = vm.backend.settings();
        let first = settings.js_baseline_threshold.min(settings.js_optimize_threshold).min(IDLE_BUDGET as u32);
        if settings.eager || self.functions.is_some() { -1 } else { first as i32 }
    }

    fn function_is_hot(&self, vm: &mut Vm, function: Function) {
        let code = function.code();
        let (is_new, state) = (code.tier_state.get().is_none(), State::of(&code, || self.initial_budget(vm, &code)));
        self.promote(state, state.collect_heat(&code));
        state.unbroken_turns.set(0);
        self.functions.iter().filter(|_| is_new).for_each(|functions| functions.borrow_mut().push(function));
        let settings = vm.backend.settings();
        let is_blind = is_new && settings.eager && self.thresholds(settings, &code, state).1.is_some();
        if (self.warm_up(vm, code, state) || is_blind) && state.optimized.borrow().is_none() {
            self.request_optimized(vm, function, None, is_blind);
        }
        self.refill(vm, &code, state, IDLE_BUDGET as u64);
    }

    fn loop_is_hot(
        &self,
        vm: &mut Vm,
        frame: *mut Frame,
        offset: BytecodeOffset,
        running: Option<Entry>,
    ) -> Option<Value> {
        // SAFETY: the VM passes a live frame.
        let function = unsafe { Frame::function(frame) };
        let code = function.code();
        let state = State::of(&code, || self.initial_budget(vm, &code));
        let turns = state.collect_heat(&code);
        self.promote(state, turns);
        let is_hot = self.warm_up(vm, code, state);
        if is_hot {
            // Until the next call is seen, these turns may all belong to one call.
            let unbroken = state.unbroken_turns.get() + if state.watch_for_call(&code) { turns } else { 0 };
            let patience = self.thresholds(vm.backend.settings(), &code, state).1.unwrap_or(u64::MAX) / 2;
            let is_due = unbroken >= patience && !state.loop_entries.borrow().contains_key(&offset);
            state.unbroken_turns.set(if is_due { 0 } else { unbroken });
            if is_due {
                self.request_optimized(vm, function, Some(offset), false);
            }
        }
        let most = match (is_hot, state.loop_entries.borrow().is_empty()) {
            (true, false) => SHORT_BUDGET,
            (true, true) => WAITING_BUDGET,
            (false, _) => IDLE_BUDGET as u64,
        };
        self.refill(vm, &code, state, most);

        let version = state.loop_entries.borrow().get(&offset).cloned();
        let baseline = state
            .baseline()
            .filter(|baseline| running.is_none_or(|entry| !std::ptr::fn_addr_eq(entry, baseline.entry())));
        let tier = version.as_ref().map(|_| Tier::Optimizing).or(baseline.as_ref().map(|_| Tier::Baseline))?;
        state.note_ran(vm, &code, tier);
        vm.backend.events().record(Event::OsrEntry { function: state.label.clone(), tier });
        match version {
            Some(version) => Some(Tiers::enter_loop(vm, frame, code, &version)),
            // SAFETY: the VM passes the top frame, at the loop at `offset`.
            None => baseline.map(|baseline| unsafe { baseline.finish_frame(vm, frame, offset) }),
        }
    }

    fn install_finished(&self, vm: &mut Vm) {
        self.install(vm);
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.functions.trace(tracer);
        self.pending.borrow().values().for_each(|pending| pending.trace(tracer));
    }
}

/// The entry of a function whose next call is of interest: its code has changed, or its loops are hot.
///
/// # Safety
/// The call follows the convention of an `Entry`.
unsafe extern "C" fn notice_call(callee: Value, this: Value, count: usize, a0: Value, a1: Value, a2: Value) -> Value {
    let function = callee.as_function().expect("an entry is called with a function");
    let (code, vm) = (function.code(), Vm::of(function.0.cell()));
    let state = State::of(&code, || 0);
    if state.is_watching.replace(false)
        && let Some(compilers) = vm.compilers()
    {
        let report = |vm: &mut Vm, _: &[Value]| {
            compilers.function_is_hot(vm, function);
            Ok(())
        };
        // SAFETY: the caller has put the arguments in place. This keeps them there while the optimizer allocates.
        let _ = unsafe { vm.with_outgoing(count, report) };
    }
    let entry = state.choose_entry(vm, &code).unwrap_or(interpreter::enter);
    // SAFETY: the call is passed on as it came.
    unsafe { entry(callee, this, count, a0, a1, a2) }
}
