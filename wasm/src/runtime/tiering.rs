//! Decides what is compiled, and when a function starts to use the result.
//!
//! Each function has a budget of work, which calls and loop turns spend. When it runs out, the function is queued for
//! the next tier and gets a small budget, so that it soon looks again. A function takes up new code only on one of
//! its own calls; and an interpreted loop, only at its own head.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tierup_backend::{Backend, Code, CompileQueue, Effort, Event, Finished, Job, Target, Tier};

use super::native::{self, Origin};
use super::{Function, Owned, Store, Vm};
use crate::compiler::{self, Request, Trampolines};
use crate::interpreter::{self, Bytecode, Instruction};
use crate::lower::{self, ir::LoopId};
use crate::module::{FuncIndex, ModuleInfo};

/// The work between looks at the queue while a compile is under way.
const RECHECK_BUDGET: i64 = 20_000;
const UNLIMITED: i64 = i64::MAX / 2;
/// What a compile costs whatever the function's size, in the same unit as that size.
const FIXED_COMPILE_BYTES: i64 = 100;

/// How a call should be run.
pub(crate) enum Route {
    Host,
    Native,
    Interpret(Vm),
}

enum Compile {
    Queued,
    Ready(Code),
    Failed,
}

/// The tier to compile for, and the loop to enter, if not the start.
type Goal = (Tier, Option<LoopId>);

#[derive(Default)]
struct FunctionState {
    bytecode: OnceCell<Rc<Bytecode>>,
    compiles: RefCell<Vec<(Goal, Compile)>>,
    /// One bit for each tier.
    has_run_in: Cell<u8>,
}

/// The code of one module in one store, which its instances share.
pub(crate) struct ModuleState {
    pub info: Arc<ModuleInfo>,
    functions: Box<[FunctionState]>,
    /// By the address of the first instruction.
    pub bytecode: RefCell<BTreeMap<usize, Rc<Bytecode>>>,
}

impl ModuleState {
    fn function(&self, index: FuncIndex) -> &FunctionState {
        &self.functions[index.0 as usize]
    }
}

struct Key {
    /// In [`Tiering::modules`].
    module: usize,
    function: FuncIndex,
    goal: Goal,
}

pub(crate) struct Tiering {
    queue: CompileQueue<Key, Arc<Origin>>,
    modules: RefCell<Vec<Rc<ModuleState>>>,
    /// Functions whose signature has no way out of compiled code yet, because no compiled code calls it.
    without_entry: RefCell<Vec<Owned<Function>>>,
    exits_seen: Cell<usize>,
}

impl Tiering {
    pub fn new(backend: &Backend) -> Self {
        let (modules, without_entry, exits_seen) = Default::default();
        Self { queue: CompileQueue::new(backend, None), modules, without_entry, exits_seen }
    }

    pub fn module_state(&self, info: &Arc<ModuleInfo>) -> Rc<ModuleState> {
        let mut modules = self.modules.borrow_mut();
        modules.iter().find(|state| Arc::ptr_eq(&state.info, info)).cloned().unwrap_or_else(|| {
            let functions = info.functions.iter().map(|_| FunctionState::default()).collect();
            modules.push(Rc::new(ModuleState { info: info.clone(), functions, bytecode: RefCell::default() }));
            modules[modules.len() - 1].clone()
        })
    }
}

/// Says whether the function now has an entry.
fn try_link(function: Owned<Function>) -> bool {
    if function.entry.get().is_null() {
        function.entry.set(function.signature().trampolines.exit().unwrap_or_default());
    }
    !function.entry.get().is_null()
}

impl Store {
    /// Sees to it that a new function has an entry before any compiled code can call it.
    pub(super) fn link_entry(&self, function: Owned<Function>) {
        if self.backend.settings().max_tier > Tier::Interpreter && !try_link(function) {
            self.tiering.without_entry.borrow_mut().push(function);
        }
    }

    #[inline]
    pub(crate) fn route(&self, function: Owned<Function>) -> Route {
        let Some(vm) = function.context else { return Route::Host };
        if function.budget.get() < 0 {
            self.reconsider(vm, function);
        }
        if function.start.get().is_null() { Route::Native } else { Route::Interpret(vm) }
    }

    #[cold]
    fn reconsider(&self, vm: Vm, function: Owned<Function>) {
        let settings = self.backend.settings();
        let state = vm.module.function(function.index);
        let has_hot_loop = state.compiles.borrow().iter().any(|((_, entry), _)| entry.is_some());
        let wanted = match function.tier.get() {
            _ if settings.eager => settings.max_tier,
            None => Tier::Interpreter,
            Some(Tier::Interpreter) if !has_hot_loop => Tier::Baseline.min(settings.max_tier),
            Some(_) => settings.max_tier,
        };
        self.collect_compiles();
        let is_queued = |(goal, compile): &(Goal, Compile)| goal.1.is_none() && matches!(compile, Compile::Queued);
        if wanted > Tier::Interpreter && !state.compiles.borrow().iter().any(is_queued) {
            self.request(vm, function.index, (wanted, None));
        }
        let compiles = state.compiles.borrow();
        let ready = compiles.iter().filter_map(|compile| match compile {
            ((tier, None), Compile::Ready(code)) => Some((*tier, code.entry())),
            _ => None,
        });
        let best = ready.max();
        let tier = best.map_or(Tier::Interpreter, |(tier, _)| tier);
        if function.tier.replace(Some(tier)) == Some(tier) {
            return function.budget.set(if compiles.iter().any(is_queued) { RECHECK_BUDGET } else { UNLIMITED });
        }
        match best {
            Some((_, entry)) => {
                function.entry.set(entry);
                function.start.set(std::ptr::null());
            }
            None => function.start.set(self.bytecode(vm, function.index)),
        }
        self.note_run(vm, function.index, tier);
        let threshold = match tier {
            _ if tier == settings.max_tier || settings.eager => return function.budget.set(UNLIMITED),
            Tier::Interpreter => settings.wasm_baseline_threshold,
            _ => settings.wasm_optimize_threshold,
        };
        function.budget.set(i64::from(threshold) * (vm.info().body_bytes(function.index) as i64 + FIXED_COMPILE_BYTES));
    }

    /// Called when an interpreted loop has spent its function's budget. Returns code that finishes the call.
    #[cold]
    pub(crate) fn loop_is_hot(&self, vm: Vm, function: Owned<Function>, id: Option<LoopId>) -> Option<*const u8> {
        let tier = self.backend.settings().max_tier;
        let state = vm.module.function(function.index);
        self.collect_compiles();
        // A function that has been compiled keeps its own budget, and this frame was started before that.
        let is_interpreted = !function.start.get().is_null();
        let is_queued = |(goal, compile): &(Goal, Compile)| goal.1.is_some() && matches!(compile, Compile::Queued);
        if id.is_none() || !state.compiles.borrow().iter().any(is_queued) {
            self.request(vm, function.index, (tier, id));
        }
        let compiles = state.compiles.borrow();
        match compiles.iter().find(|(goal, _)| id.is_some() && *goal == (tier, id)) {
            Some((_, Compile::Ready(code))) => {
                // The next call should look for code of its own.
                function.budget.set(if is_interpreted { -1 } else { RECHECK_BUDGET });
                self.note_run(vm, function.index, tier);
                self.backend.events().record(Event::OsrEntry { function: vm.info().label(function.index), tier });
                Some(code.entry())
            }
            _ => {
                function.budget.set(RECHECK_BUDGET);
                None
            }
        }
    }

    fn note_run(&self, vm: Vm, function: FuncIndex, tier: Tier) {
        let (has_run_in, bit) = (&vm.module.function(function).has_run_in, 1 << tier as u8);
        if has_run_in.replace(has_run_in.get() | bit) & bit == 0 {
            self.backend.events().first_ran(tier, || vm.info().label(function));
        }
    }

    fn bytecode(&self, vm: Vm, function: FuncIndex) -> *const Instruction {
        let settings = self.backend.settings();
        let translate = || {
            let options = lower::Options { fuse_table_calls: true, poll: settings.wasm_interruptible, inline_bytes: 0 };
            let body = lower::function(vm.info(), function, options);
            let counted = (settings.max_tier > Tier::Interpreter).then_some(function);
            let bytecode = Rc::new(interpreter::translate(&body, &vm.info().layout, counted));
            vm.module.bytecode.borrow_mut().insert(bytecode.start() as usize, bytecode.clone());
            bytecode
        };
        vm.module.function(function).bytecode.get_or_init(translate).start()
    }

    /// Queues a compile, unless it has been asked for before.
    fn request(&self, vm: Vm, function: FuncIndex, goal: Goal) {
        let compiles = &vm.module.function(function).compiles;
        if compiles.borrow().iter().any(|(known, _)| *known == goal) {
            return;
        }
        compiles.borrow_mut().push((goal, Compile::Queued));
        let (tier, entry) = goal;
        let target = Target::new(if tier == Tier::Optimizing { Effort::Full } else { Effort::Quick });
        let job = Job { function: vm.info().label(function), tier: Some(tier), target };
        let module = self.tiering.modules.borrow().iter().position(|module| Rc::ptr_eq(module, &vm.module));
        let key = Key { module: module.expect("the store made the module's state"), function, goal };
        // Getting out of the interpreter gains the most.
        let hotness = if entry.is_some() { 2 } else { u64::from(vm.function(function).start.get().addr() != 0) };
        let (backend, module) = (self.backend.clone(), vm.module.info.clone());
        self.tiering.queue.submit(key, job, hotness, move || {
            compiler::build(&backend, &module, Request { function, tier, entry }, target)
        });
        self.collect_compiles();
    }

    fn collect_compiles(&self) {
        let Tiering { queue, modules, without_entry, exits_seen } = &self.tiering;
        if !queue.has_finished() {
            return;
        }
        native::install_signal_handlers();
        let mut finished = queue.take_finished();
        for (compiled, origin) in finished.iter_mut().filter_map(|job| job.outcome.as_mut().ok()) {
            compiled.set_payload(origin.clone());
        }
        let exits = Trampolines::exits_built();
        if exits_seen.replace(exits) != exits {
            without_entry.borrow_mut().retain(|&function| !try_link(function));
        }
        for Finished { key, outcome } in queue.install(finished) {
            let modules = modules.borrow();
            let mut compiles = modules[key.module].function(key.function).compiles.borrow_mut();
            let (_, compile) = compiles.iter_mut().find(|(goal, _)| *goal == key.goal).expect("it was requested");
            *compile = outcome.map_or(Compile::Failed, |(code, _)| Compile::Ready(code));
        }
    }
}
