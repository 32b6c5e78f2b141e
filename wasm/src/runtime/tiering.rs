//! Decides what is compiled, and when a function starts to use the result.
//!
//! Calls and loop turns spend a function's budget, which is a short slice of work. Each time it runs out, the work is
//! added up and the function gets a look: it may take up code that is ready, or ask for some. A compile is worth its
//! cost when the work so far is large against the function's size, and the same ratio says who goes first. Nothing
//! waits in line: a function that finds the compilers busy asks again at its next look, if it is still running.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use tierup_backend::{Architecture, Backend, Code, CompileQueue, Event, Finished, Settings, Tier};

use super::native::{self, Origin};
use super::stack_words::StackWords;
use super::{Function, Owned, Store, Vm};
use crate::Module;
use crate::cache::{self, ModuleCache};
use crate::compiler::{self, Request, Trampolines};
use crate::interpreter::{self, Bytecode};
use crate::lower::{self, ir::LoopId};
use crate::module::{FuncIndex, ModuleInfo};

const UNLIMITED: i64 = i64::MAX / 2;
/// What a compile costs whatever the function's size, in the same unit as that size.
const FIXED_COMPILE_BYTES: u64 = 100;

/// A function no larger than this is optimized so quickly that its loops skip baseline code.
const SMALL_BYTES: usize = 600;
/// Leaving baseline code gains this many times less than leaving the interpreter.
const OPTIMIZING_DISCOUNT: u64 = 16;

/// How a call should be run.
pub(crate) enum Route {
    Host,
    Native,
    Interpret(Vm),
}

#[derive(Default)]
struct FunctionState {
    bytecode: OnceCell<Rc<Bytecode>>,
    work: Cell<u64>,
    /// The work since the function was last called, or last got a way into its loops.
    work_in_one_call: Cell<u64>,
    is_compiling: Cell<bool>,
    has_failed: Cell<bool>,
    /// The best code that starts at the function's start.
    best: Cell<Option<(Tier, *const u8)>>,
    loop_entries: RefCell<Vec<LoopCode>>,
    /// One bit for each tier.
    has_run_in: Cell<u8>,
}

/// Code that starts at a loop: the one named, or any outermost one.
#[derive(Clone, Copy)]
struct LoopCode {
    hot: LoopId,
    tier: Tier,
    entry: *const u8,
}

impl FunctionState {
    fn best_at(&self, id: LoopId, is_outermost: bool) -> Option<LoopCode> {
        let entries = self.loop_entries.borrow();
        entries.iter().filter(|code| code.hot == id || is_outermost).max_by_key(|code| code.tier).copied()
    }
}

/// The code of one module in one store, which its instances share.
pub(crate) struct ModuleState {
    pub info: Arc<ModuleInfo>,
    functions: Box<[OnceCell<Box<FunctionState>>]>,
    /// By the address of the first instruction.
    pub bytecode: RefCell<BTreeMap<usize, Rc<Bytecode>>>,
    code: RefCell<Vec<Code>>,
    /// Alive for as long as more instances can be made.
    source: Weak<()>,
    /// Whether the latest collection found a frame of its compiled code, which can outlive its instance.
    is_running: Cell<bool>,
    cache: Option<ModuleCache>,
    /// Ways into loops that came from the cache, until they are asked for.
    spare_loop_entries: RefCell<Vec<(Request, Code)>>,
}

impl ModuleState {
    fn function(&self, index: FuncIndex) -> &FunctionState {
        self.functions[index.0 as usize].get_or_init(Box::default)
    }

    /// Makes installed code the function's, from its next look on.
    fn adopt(&self, request: Request, code: Code) {
        let state = self.function(request.function);
        match request.entry {
            Some(id) => {
                state.loop_entries.borrow_mut().push(LoopCode { hot: id, tier: request.tier, entry: code.entry() });
                state.work_in_one_call.set(0);
                state.bytecode.get().inspect(|bytecode| bytecode.leave_at_loops(id));
            }
            None => state.best.set(Some((request.tier, code.entry()))),
        }
        self.code.borrow_mut().push(code);
    }

    fn restore_cached_code(&self, backend: &Backend) {
        for (request, code) in self.cache.iter().flat_map(|cache| cache.install(backend, &self.info)) {
            match request.entry {
                Some(_) => self.spare_loop_entries.borrow_mut().push((request, code)),
                None => self.adopt(request, code),
            }
        }
    }

    /// Work for each byte of a function.
    fn heat(&self, index: FuncIndex, work: u64) -> u64 {
        work / (self.info.body_bytes(index) as u64 + FIXED_COMPILE_BYTES)
    }
}

pub(crate) struct Tiering {
    queue: CompileQueue<(Arc<ModuleInfo>, Request), Arc<Origin>>,
    jobs_running: Cell<usize>,
    max_jobs: OnceCell<usize>,
    /// The heat that a function needs to be next: that of the hottest one turned away, fading with each refusal.
    bar: Cell<u64>,
    /// By the address of each one's `info`.
    modules: RefCell<FxHashMap<usize, Rc<ModuleState>>>,
    /// Functions whose signature has no way out of compiled code yet, because no compiled code calls it.
    without_entry: RefCell<Vec<Owned<Function>>>,
    exits_seen: Cell<usize>,
}

impl Tiering {
    pub fn new(backend: &Backend) -> Self {
        let (jobs_running, max_jobs, bar, modules, without_entry, exits_seen) = Default::default();
        let queue = CompileQueue::new(backend, None);
        Self { queue, jobs_running, max_jobs, bar, modules, without_entry, exits_seen }
    }

    pub fn module_state(&self, backend: &Backend, Module(info, source): &Module) -> Rc<ModuleState> {
        let new = || {
            let functions = info.functions.iter().map(|_| OnceCell::new()).collect();
            let (bytecode, code, source) = (RefCell::default(), RefCell::default(), Arc::downgrade(source));
            let (cache, (is_running, spare_loop_entries)) = (ModuleCache::open(backend, info), Default::default());
            let state = ModuleState {
                info: info.clone(),
                functions,
                bytecode,
                code,
                source,
                is_running,
                cache,
                spare_loop_entries,
            };
            state.restore_cached_code(backend);
            self.link_waiting_functions();
            Rc::new(state)
        };
        self.modules.borrow_mut().entry(Arc::as_ptr(info) as usize).or_insert_with(new).clone()
    }

    pub fn module_at(&self, address: usize) -> Option<Rc<ModuleState>> {
        self.modules.borrow().get(&address).cloned()
    }

    pub(super) fn note_running_code(&self, stack: &StackWords) {
        let is_running =
            |code: &Code| stack.point_into(code.entry().addr()..code.entry().addr() + code.metadata().size);
        self.modules
            .borrow()
            .values()
            .for_each(|state| state.is_running.set(state.code.borrow().iter().any(is_running)));
    }

    /// Frees the code of each module that has no instance and can get none, unless it runs or a profile may name it.
    pub fn drop_unused_modules(&self, settings: &Settings) {
        let is_used = |state: &Rc<ModuleState>| Rc::strong_count(state) > 1 || state.source.strong_count() > 0;
        self.modules.borrow_mut().retain(|_, state| settings.profile || state.is_running.get() || is_used(state));
    }

    /// Forgets the functions that are about to be freed.
    pub fn retain_functions(&self, is_live: impl Fn(&Function) -> bool) {
        self.without_entry.borrow_mut().retain(|function| is_live(function));
    }

    /// Gives an entry to each function whose signature has got its way out of compiled code.
    fn link_waiting_functions(&self) {
        let exits = Trampolines::exits_built();
        if self.exits_seen.replace(exits) != exits {
            self.without_entry.borrow_mut().retain(|&function| !try_link(function));
        }
    }

    /// Whether a function this hot may have a compiler now.
    fn admits(&self, heat: u64) -> bool {
        // One job more than there are compiler threads keeps them all busy.
        let max_jobs =
            *self.max_jobs.get_or_init(|| std::thread::available_parallelism().map_or(2, usize::from).max(2));
        let (bar, is_busy) = (self.bar.get(), self.jobs_running.get() >= max_jobs);
        let is_admitted = !is_busy && heat >= bar;
        self.bar.set(if is_busy {
            bar.max(heat)
        } else if is_admitted {
            bar / 2
        } else {
            bar - bar.div_ceil(16)
        });
        is_admitted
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
    pub(crate) fn link_entry(&self, function: Owned<Function>) {
        if self.backend.settings().max_tier > Tier::Interpreter && !try_link(function) {
            self.tiering.without_entry.borrow_mut().push(function);
        }
    }

    #[inline]
    pub(crate) fn route(&self, function: Owned<Function>) -> Route {
        let Some(vm) = function.context else { return Route::Host };
        if function.budget.get() < 0 {
            self.look_at_call(vm, function);
        }
        if function.start.get().is_null() { Route::Native } else { Route::Interpret(vm) }
    }

    /// Adds up the work of the slice that has ended, starts another, and says whether it saw a call.
    fn account(&self, state: &FunctionState, function: Owned<Function>) -> bool {
        let slice = i64::from(self.backend.settings().wasm_slice);
        let spent = if function.tier.get().is_some() { (slice - function.budget.get()).max(0) as u64 } else { 0 };
        let was_called = function.was_called.take();
        function.budget.set(slice);
        state.work.update(|work| work + spent);
        state.work_in_one_call.update(|work| if was_called { 0 } else { work + spent });
        self.collect_compiles();
        was_called
    }

    #[cold]
    fn look_at_call(&self, vm: Vm, function: Owned<Function>) {
        let (settings, state) = (self.backend.settings(), vm.module.function(function.index));
        self.account(state, function);
        self.consider_compiling(vm, function.index);
        self.use_best_code(vm, function);
        if function.tier.get() == Some(settings.max_tier) || state.has_failed.get() {
            function.budget.set(UNLIMITED);
        }
    }

    fn use_best_code(&self, vm: Vm, function: Owned<Function>) {
        let best = vm.module.function(function.index).best.get();
        let tier = best.map_or(Tier::Interpreter, |(tier, _)| tier);
        if function.tier.replace(Some(tier)) != Some(tier) {
            match best {
                Some((_, entry)) => {
                    function.entry.set(entry);
                    function.start.set(std::ptr::null());
                }
                None => function.start.set(self.bytecode(vm, function.index).start()),
            }
            self.note_run(vm, function.index, tier);
        }
    }

    fn consider_compiling(&self, vm: Vm, function: FuncIndex) {
        let (settings, state) = (self.backend.settings(), vm.module.function(function));
        let heat = vm.module.heat(function, state.work.get());
        let tier = match heat {
            _ if settings.eager || heat >= settings.wasm_optimize_threshold.into() => settings.max_tier,
            _ if heat >= settings.wasm_baseline_threshold.into() => settings.max_tier.min(Tier::Baseline),
            _ => Tier::Interpreter,
        };
        match state.best.get() {
            None if tier > Tier::Interpreter => self.request(vm, Request { function, tier, entry: None }, heat),
            Some((best, _)) if tier > best => {
                self.request(vm, Request { function, tier, entry: None }, heat / OPTIMIZING_DISCOUNT)
            }
            _ => {}
        }
    }

    /// Called when a loop that runs in `tier` has spent its function's budget.
    #[cold]
    pub(crate) fn look_at_loop(&self, vm: Vm, function: Owned<Function>, id: Option<LoopId>, tier: Tier) {
        let state = vm.module.function(function.index);
        let was_called = self.account(state, function);
        match id {
            Some(id) if !was_called => self.consider_loop_entry(vm, function.index, id, tier),
            _ => self.consider_compiling(vm, function.index),
        }
        if was_called {
            // Loops may do so much of the work that no look ever falls on a call.
            self.use_best_code(vm, function);
        }
    }

    fn consider_loop_entry(&self, vm: Vm, function: FuncIndex, id: LoopId, running: Tier) {
        let (settings, state) = (self.backend.settings(), vm.module.function(function));
        let heat = vm.module.heat(function, state.work_in_one_call.get());
        let (tier, threshold, urgency) = match running {
            Tier::Interpreter if vm.info().body_bytes(function) > SMALL_BYTES => {
                (Tier::Baseline, settings.wasm_loop_threshold, heat)
            }
            Tier::Interpreter => (settings.max_tier, settings.wasm_loop_threshold, heat),
            _ => (settings.max_tier, settings.wasm_optimize_threshold, heat / OPTIMIZING_DISCOUNT),
        };
        // Each of these compiles the whole function again, so each must be earned more than the last.
        let has_start = state.best.get().is_some_and(|(best, _)| best >= tier);
        let earlier =
            state.loop_entries.borrow().iter().filter(|code| code.tier >= tier).count() + usize::from(has_start);
        if heat >> earlier.min(16) >= threshold.into() {
            self.request(vm, Request { function, tier, entry: Some(id) }, urgency);
        }
    }

    /// The same for baseline code. Gives better code that can finish its call from this loop, if there is any.
    pub(crate) fn look_at_compiled_loop(
        &self,
        function: Owned<Function>,
        id: LoopId,
        is_outermost: bool,
    ) -> Option<*const u8> {
        let vm = function.context?;
        self.look_at_loop(vm, function, Some(id), Tier::Baseline);
        let better = vm.module.function(function.index).best_at(id, is_outermost);
        better.filter(|code| code.tier > Tier::Baseline).map(|code| self.enter_loop(vm, function, code))
    }

    /// The code that finishes an interpreted call from one of the loops that have been given a way in.
    pub(crate) fn loop_entry(&self, vm: Vm, function: Owned<Function>, id: LoopId) -> *const u8 {
        let state = vm.module.function(function.index);
        // A loop that no code was made for was given its way in for being outermost.
        let code = state.best_at(id, false).or_else(|| state.best_at(id, true));
        self.enter_loop(vm, function, code.expect("the loop has a way in"))
    }

    fn enter_loop(&self, vm: Vm, function: Owned<Function>, LoopCode { tier, entry, .. }: LoopCode) -> *const u8 {
        if tier == self.backend.settings().max_tier {
            // The work that this code does goes uncounted, so the next call gets a look with a guess at it.
            function.budget.set(function.budget.get().min(0) - i64::from(self.backend.settings().wasm_slice));
        }
        self.note_run(vm, function.index, tier);
        self.backend.events().record(Event::OsrEntry { function: vm.info().label(function.index), tier });
        entry
    }

    fn note_run(&self, vm: Vm, function: FuncIndex, tier: Tier) {
        let (has_run_in, bit) = (&vm.module.function(function).has_run_in, 1 << tier as u8);
        if has_run_in.replace(has_run_in.get() | bit) & bit == 0 {
            self.backend.events().first_ran(tier, || vm.info().label(function));
        }
    }

    fn bytecode(&self, vm: Vm, function: FuncIndex) -> Rc<Bytecode> {
        let settings = self.backend.settings();
        let translate = || {
            let options = lower::Options { fuse_table_calls: true, poll: settings.wasm_interruptible, inline_bytes: 0 };
            let body = lower::function(vm.info(), function, options);
            let counted = (settings.max_tier > Tier::Interpreter).then_some(function);
            let bytecode = Rc::new(interpreter::translate(&body, &vm.info().layout, counted, settings.profile));
            vm.module.bytecode.borrow_mut().insert(bytecode.start() as usize, bytecode.clone());
            bytecode
        };
        vm.module.function(function).bytecode.get_or_init(translate).clone()
    }

    /// Starts a compile, if this function may have one now.
    fn request(&self, vm: Vm, request: Request, heat: u64) {
        let (settings, tiering, state) = (self.backend.settings(), &self.tiering, vm.module.function(request.function));
        let spare = vm.module.spare_loop_entries.borrow_mut().extract_if(.., |(spare, _)| *spare == request).next();
        if let Some((request, code)) = spare {
            return vm.module.adopt(request, code);
        }
        if state.is_compiling.get()
            || state.has_failed.get()
            || !settings.compiles_synchronously() && !tiering.admits(heat)
        {
            return;
        }
        state.is_compiling.set(true);
        tiering.jobs_running.update(|jobs| jobs + 1);
        let key = (vm.module.info.clone(), request);
        let (backend, module) = (self.backend.clone(), vm.module.info.clone());
        let build = move || compiler::build(&backend, &module, request, Architecture::HOST);
        tiering.queue.submit(key, request.job(vm.info()), heat, build);
        self.collect_compiles();
    }

    fn collect_compiles(&self) {
        let Tiering { queue, jobs_running, .. } = &self.tiering;
        if !queue.has_finished() {
            return;
        }
        native::install_signal_handlers();
        let mut finished = queue.take_finished();
        for Finished { key: (module, request), outcome } in &mut finished {
            let Ok((compiled, origin)) = outcome else { continue };
            let state = self.tiering.module_at(Arc::as_ptr(module) as usize);
            state.iter().flat_map(|state| &state.cache).for_each(|cache| cache.keep(*request, compiled, origin));
            cache::link(compiled, origin);
        }
        self.tiering.link_waiting_functions();
        for Finished { key: (module, request), outcome } in queue.install(finished) {
            jobs_running.update(|jobs| jobs - 1);
            let Some(module) = self.tiering.module_at(Arc::as_ptr(&module) as usize) else { continue };
            let state = module.function(request.function);
            state.is_compiling.set(false);
            state.has_failed.set(outcome.is_err());
            outcome.into_iter().for_each(|(code, _)| module.adopt(request, code));
        }
    }
}
