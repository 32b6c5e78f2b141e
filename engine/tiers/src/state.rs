//! What is kept for each function that has got warm.

use std::any::Any;
use std::cell::{Cell, LazyCell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_backend::{FunctionLabel, Settings, Tier};
use tierup_bytecode::BytecodeOffset;
use tierup_codegen::baseline::Baseline;
use tierup_optimizer::{Anchors, ExitTable, History, Reason, Stamp};
use tierup_vm::tiering::Entry;
use tierup_vm::{Code, Gc, Trace, Tracer, Vm};

/// One piece of optimized code.
pub(crate) struct Version {
    pub function: Gc<Code>,
    pub anchors: Anchors,
    pub loop_entry: Option<BytecodeOffset>,
    /// Compiled with no feedback, under `eager`, for one call only.
    pub is_blind: bool,
    pub stamp: Stamp,
    pub failed_guards: Cell<u32>,
    pub hold: Cell<Hold>,
    pub installed: OnceCell<(tierup_backend::Code, ExitTable)>,
}
tierup_vm::trace_fields!(Version { function, anchors });

/// For how long a version keeps alive the constants that were folded into it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hold {
    /// For a profile.
    Forever,
    WhileItMayRun,
    /// A collection has found that it cannot run again. Its anchors dangle.
    Ended,
}

/// What a compile is for. A function has at most one job of each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    Baseline,
    Start,
    Loop,
}

impl Lane {
    pub fn of_optimized(loop_entry: Option<BytecodeOffset>) -> Lane {
        if loop_entry.is_some() { Lane::Loop } else { Lane::Start }
    }
}

/// Tells whether the native stack has an address in a piece of code. It reads the stack when it is first asked.
fn running_test() -> impl Fn(&tierup_backend::Code) -> bool {
    let stack = LazyCell::new(tierup_heap::native_stack_words);
    move |code| {
        let next = stack.get(stack.partition_point(|&word| word < code.entry() as usize));
        // A call that never returns may be the code's last instruction.
        next.is_some_and(|&word| word <= code.entry() as usize + code.metadata().size)
    }
}

impl Version {
    fn code(&self) -> &tierup_backend::Code {
        &self.installed.get().expect("the version is installed").0
    }

    pub fn entry(&self) -> Entry {
        // SAFETY: the code was compiled with the signature of an entry.
        unsafe { std::mem::transmute(self.code().entry()) }
    }

    /// Counts a failed guard, and says whether the settings for testing keep the code in use even so. Code for a loop
    /// never stays: the interpreter would enter it again, each time deeper in the native stack.
    pub fn outlives(&self, reason: Reason, settings: &Settings) -> bool {
        let count = || self.failed_guards.replace(self.failed_guards.get().saturating_add(1));
        self.loop_entry.is_none() && (reason == Reason::Forced || count() < settings.js_tolerated_deopts)
    }
}

pub(crate) struct State {
    pub label: FunctionLabel,
    /// Calls and loop turns since the last setback.
    pub heat: Cell<u64>,
    /// What the budget was last set to.
    granted: Cell<i32>,
    /// Loop turns since a call was last seen.
    pub unbroken_turns: Cell<u64>,
    /// The next call is to be reported as hot.
    pub is_watching: Cell<bool>,
    /// How often optimized code has been discarded, and how often that was for reaching new code.
    pub setbacks: Cell<u32>,
    pub surprises: Cell<u32>,
    pub has_given_up: Cell<bool>,
    pub baseline_failed: Cell<bool>,
    has_run: [Cell<bool>; 3],
    /// The key of the job that is under way in each [`Lane`].
    jobs: [Cell<Option<u64>>; 3],
    /// A version that has been replaced stays until [`State::drop_retired`] finds that no frame is running it.
    pub baselines: RefCell<Vec<Rc<Baseline>>>,
    pub versions: RefCell<Vec<Rc<Version>>>,
    pub optimized: RefCell<Option<Rc<Version>>>,
    pub loop_entries: RefCell<FxHashMap<BytecodeOffset, Rc<Version>>>,
    pub history: Rc<History>,
}

impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        let (baselines, versions, is_running) = (self.baselines.borrow(), self.versions.borrow(), running_test());
        baselines.iter().for_each(|baseline| baseline.trace(tracer));
        for version in versions.iter() {
            // The function may never be compiled again, so what discarded code names cannot wait for `drop_retired`.
            let is_retired = version.hold.get() == Hold::WhileItMayRun && Rc::strong_count(version) == 1;
            if is_retired && !is_running(version.code()) {
                version.hold.set(Hold::Ended);
            }
            match version.hold.get() {
                Hold::Ended => version.function.trace(tracer),
                _ => version.trace(tracer),
            }
        }
        let code =
            baselines.iter().map(|baseline| baseline.code()).chain(versions.iter().map(|version| version.code()));
        tracer.count_external(code.map(tierup_backend::Code::footprint).sum());
    }
}

impl State {
    pub fn existing(code: &Code) -> Option<&State> {
        (&**code.tier_state.get()? as &dyn Any).downcast_ref()
    }

    /// `granted` gives the budget that the function started with.
    pub fn of(code: &Code, granted: impl FnOnce() -> i32) -> &State {
        code.tier_state.get_or_init(|| {
            Box::new(State {
                label: code.label(),
                heat: Cell::new(0),
                granted: Cell::new(granted()),
                unbroken_turns: Cell::new(0),
                is_watching: Cell::new(false),
                setbacks: Cell::new(0),
                surprises: Cell::new(0),
                has_given_up: Cell::new(false),
                baseline_failed: Cell::new(false),
                has_run: Default::default(),
                jobs: Default::default(),
                baselines: RefCell::default(),
                versions: RefCell::default(),
                optimized: RefCell::default(),
                loop_entries: RefCell::default(),
                history: Rc::default(),
            })
        });
        State::existing(code).expect("nothing else keeps state on code")
    }

    pub fn job(&self, lane: Lane) -> &Cell<Option<u64>> {
        &self.jobs[lane as usize]
    }

    pub fn jobs(&self) -> impl Iterator<Item = u64> {
        self.jobs.iter().filter_map(Cell::get)
    }

    pub fn baseline(&self) -> Option<Rc<Baseline>> {
        self.baselines.borrow().last().cloned()
    }

    /// Frees each version that has been replaced or discarded, unless the native stack has an address in its
    /// code. The function's entry must be about to be chosen afresh.
    pub fn drop_retired(&self) {
        let is_running = running_test();
        // Whatever is in use has a second owner. The last of each kind stays, to say that there has been one.
        let (_baseline, _version) = (self.baseline(), self.versions.borrow().last().cloned());
        self.baselines.borrow_mut().retain(|it| Rc::strong_count(it) > 1 || is_running(it.code()));
        self.versions.borrow_mut().retain(|it| Rc::strong_count(it) > 1 || is_running(it.code()));
    }

    /// Adds what has been spent of the budget to the heat, and gives it.
    pub fn collect_heat(&self, code: &Code) -> u64 {
        let spent = self.granted.replace(code.budget.get()).saturating_sub(code.budget.get()).max(0) as u64;
        self.heat.set(self.heat.get() + spent);
        spent
    }

    pub fn grant(&self, code: &Code, budget: u64) {
        self.granted.set(budget as i32);
        code.budget.set(budget as i32);
    }

    /// Asks to hear of the next call, and says whether that had already been asked.
    pub fn watch_for_call(&self, code: &Code) -> bool {
        self.reconsider_entry(code);
        self.is_watching.replace(true)
    }

    /// Makes the next call choose its entry afresh.
    pub fn reconsider_entry(&self, code: &Code) {
        code.set_entry(Some(crate::notice_call));
    }

    /// The best compiled code for a call that is starting. Later calls go straight there.
    pub fn choose_entry(&self, vm: &Vm, code: &Code) -> Option<Entry> {
        let blind = self.optimized.borrow_mut().take_if(|version| version.is_blind);
        let optimized =
            blind.as_ref().or(self.optimized.borrow().as_ref()).map(|version| (version.entry(), Tier::Optimizing));
        let best = optimized.or_else(|| self.baseline().map(|baseline| (baseline.entry(), Tier::Baseline)));
        let entry = best.inspect(|&(_, tier)| self.note_ran(vm, code, tier)).map(|(entry, _)| entry);
        code.set_entry(entry.filter(|_| blind.is_none()));
        entry
    }

    pub fn note_ran(&self, vm: &Vm, code: &Code, tier: Tier) {
        if !self.has_run[tier as usize].replace(true) {
            vm.backend.events().first_ran(tier, || code.label());
        }
    }

    /// Stops using a version and any others, which would fail in the same way. Says whether it was still in use.
    pub fn discard(&self, code: &Code, version: &Version) -> bool {
        let is_it = |other: &Rc<Version>| std::ptr::eq(&**other, version);
        let is_current = self.optimized.borrow().iter().chain(self.loop_entries.borrow().values()).any(is_it);
        if is_current {
            self.optimized.take();
            self.loop_entries.take();
            self.set_back(code);
        }
        is_current
    }

    pub fn set_back(&self, code: &Code) {
        self.setbacks.set(self.setbacks.get() + 1);
        self.heat.set(0);
        self.unbroken_turns.set(0);
        self.grant(code, 0);
        self.reconsider_entry(code);
    }
}
