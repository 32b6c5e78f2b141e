//! Watches a run: which cases each instruction meets and how often, each deopt, and where shapes and holes are made.
//!
//! The interpreter shows an instruction's first runs, and any later one that its fast path does not cover. An
//! instruction that has met several cases, or a slow one, also gets a probe in compiled code, which shows one run in
//! about a hundred. So counts are estimates, but no case that changed the engine's feedback is missed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use rustc_hash::FxHashMap;
use tierup_backend::sampler::Activity;
use tierup_bytecode::Instruction as I;
use tierup_vm::cache::{Action, CallState, ElementSeen, Seen};
use tierup_vm::{
    Code, FrameInfo, Gc, Kind, Object, Observer, Operands, Probe, PropertyKey, RawFrame, Shape, Value, Vm,
    observed_registers,
};

use super::case::{Case, Found, Role, Type, indexing, length_of};

const FIRST_RUNS: u32 = 48;
/// The runs after a deopt in which to look for what caused it.
const RUNS_AFTER_DEOPT: u32 = 4;
const MAX_CASES: usize = 64;
/// A probe skips a random number of runs below this, so that it does not keep in step with a pattern in the data.
const MAX_SKIP: u64 = 200;
const MAX_HOLEY_ARRAYS: usize = 1 << 16;

/// One run of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub case: Case,
    /// Objects are replaced by the empty value.
    pub operands: Operands,
    pub shape: Option<Shape>,
    /// An index, and the length of what it was used on.
    pub index: Option<(f64, usize)>,
    /// The call that the function was running for.
    pub caller: Option<FrameInfo>,
    /// For a hole, what made it.
    pub maker: Option<FrameInfo>,
}

pub(super) struct Tally {
    pub first: Sighting,
    pub count: u64,
}

pub(super) struct Watch {
    probe: Probe,
    /// The runs that the probe's next sample stands for.
    weight: Cell<u64>,
    runs_wanted: Cell<u32>,
    /// All runs, including those on a new object, which optimized code does not show.
    pub runs: Cell<u64>,
    /// The latest deopt here, and for how many more runs its cause is looked for.
    deopt: Cell<Option<(usize, u32)>>,
    /// In the order in which they were first met.
    pub tallies: RefCell<Vec<Tally>>,
}

pub(super) struct Deopt {
    pub at: Instant,
    /// What had been compiled. The site may be in a function that was inlined there.
    pub function: Gc<Code>,
    pub site: FrameInfo,
    pub reason: &'static str,
    /// The guard failed before the loop that the site is in.
    was_moved: bool,
    /// How many cases the site had met.
    pub known_cases: usize,
    pub arrived: Option<Sighting>,
}

impl Deopt {
    /// Whether the program did nothing new at the site, and only the optimizer's guess about a loop was wrong.
    pub fn is_false_alarm(&self, record: &Record) -> bool {
        let is_known = |case| {
            record.watches[&self.site].tallies.borrow()[..self.known_cases].iter().any(|tally| tally.first.case == case)
        };
        self.was_moved && self.reason != "invalidated" && self.arrived.is_none_or(|arrived| is_known(arrived.case))
    }
}

pub(super) struct Invalidation {
    pub at: Instant,
    pub function: Gc<Code>,
    pub cause: &'static str,
    pub by: Option<RawFrame>,
}

#[derive(Default)]
pub(super) struct Record {
    pub watches: FxHashMap<FrameInfo, Rc<Watch>>,
    pub deopts: Vec<Deopt>,
    pub invalidations: Vec<Invalidation>,
    /// What gave objects a property, by the address of their prototype, its name, and how many they had before.
    pub additions: FxHashMap<(u64, u64, usize), FrameInfo>,
    /// What deleted a property, and which, by the address of the object's prototype.
    pub deletions: FxHashMap<u64, Vec<(FrameInfo, Value)>>,
    /// What left holes in an array, by its address; and in any array, by its length.
    holes_by_array: FxHashMap<u64, FrameInfo>,
    holes_by_length: FxHashMap<usize, FrameInfo>,
    latest_hole: Option<FrameInfo>,
}

#[derive(Default)]
pub(super) struct Witness {
    pub record: RefCell<Record>,
    random: Cell<u64>,
}

/// The cells that the record names.
#[derive(Default)]
struct Kept(Vec<Value>);
tierup_vm::trace_fields!(Kept { 0 });

fn keep(vm: &Vm, values: impl IntoIterator<Item = Value>) {
    vm.state::<Kept>().edit().0.extend(values.into_iter().filter(|value| value.as_cell().is_some()));
}

pub(super) fn address_of(prototype: Option<Object>) -> u64 {
    prototype.map_or(0, |prototype| Value::from(prototype).bits())
}

impl Record {
    fn watch(&mut self, site: FrameInfo) -> Rc<Watch> {
        let new = || Watch {
            probe: Probe { countdown: Cell::new(0), site },
            weight: Cell::new(1),
            runs_wanted: Cell::new(FIRST_RUNS),
            runs: Cell::new(0),
            deopt: Cell::new(None),
            tallies: RefCell::default(),
        };
        self.watches.entry(site).or_insert_with(|| Rc::new(new())).clone()
    }

    fn sighting(&self, vm: &Vm, site: FrameInfo, case: Case, operands: Operands) -> Sighting {
        let shape = operands[0].as_object().map(Object::shape);
        let indexed = indexing(&site.instruction(), operands);
        let receiver = indexed.map_or(0, |(receiver, _)| receiver.bits());
        let index = indexed.and_then(|(receiver, index)| Some((index, length_of(receiver)?)));
        let maker =
            index.filter(|_| matches!(case, Case::Index(_, Found::Hole | Found::Sparse))).and_then(|(_, length)| {
                let known = self.holes_by_array.get(&receiver).or(self.holes_by_length.get(&length));
                known.copied().or(self.latest_hole)
            });
        let operands = operands.map(|value| if Type::of(value) == Some(Type::Object) { Value::EMPTY } else { value });
        let code = if let Case::Function(code) = case { Some(code.into()) } else { None };
        keep(vm, operands.into_iter().chain(shape.map(Value::from)).chain(code));
        Sighting { case, operands, shape, index, caller: None, maker }
    }

    /// Notes an instruction that changes an object's shape or leaves holes, for those that later meet the result.
    fn note_change(&mut self, vm: &Vm, site: FrameInfo, case: Case, [target, key, value]: Operands) {
        let (Some(object), instruction) = (target.as_object(), site.instruction()) else { return };
        let is_array = object.kind() == Kind::Array;
        let name = match instruction {
            I::SetProperty { .. } | I::DefineProperty { .. } => {
                site.code.linked().op(site.offset).property_cache().map(|cache| cache.key)
            }
            I::SetElement { .. } => key.as_string().map(|name| PropertyKey::from_string(vm, name)),
            _ => None,
        };
        let lengthens = is_array
            && name == Some(vm.key_for("length"))
            && value.as_number().is_some_and(|length| length > object.array_length().into());
        if self.holes_by_array.len() + self.holes_by_length.len() > MAX_HOLEY_ARRAYS {
            (self.holes_by_array, self.holes_by_length) = Default::default();
        }
        if lengthens || case == Case::Index(Kind::Array, Found::Gap) || case == Case::Deletion && is_array {
            self.holes_by_array.insert(target.bits(), site);
            self.latest_hole = Some(site);
        } else if let (Case::BuiltIn("Array", _), Some(length)) = (case, value.as_int32()) {
            self.holes_by_length.insert(length as usize, site);
        } else if case == Case::Deletion {
            let known = self.deletions.entry(address_of(object.prototype())).or_default();
            if !known.iter().any(|known| known.0 == site) {
                keep(vm, [key, object.shape().into()]);
                known.push((site, key));
            }
        } else if let Some(name) =
            name.filter(|&name| !object.shape().is_dictionary && object.shape().find(name).is_none())
        {
            let place = (address_of(object.prototype()), name.raw().bits(), object.shape().slot_count());
            if self.additions.insert(place, site).is_none() {
                keep(vm, [name.raw(), object.shape().into()]);
            }
        }
    }

    fn count(
        &mut self,
        vm: &Vm,
        watch: &Watch,
        operands: Operands,
        weight: u64,
        caller: impl Fn() -> Option<FrameInfo>,
    ) {
        let (site, mut tallies) = (watch.probe.site, watch.tallies.borrow_mut());
        watch.runs.update(|runs| runs + weight);
        let Some(met) = Case::of(&site.instruction(), operands) else { return };
        let position = |case| tallies.iter().position(|tally| tally.first.case == case);
        let case = if position(met).is_none() && tallies.len() >= MAX_CASES { Case::Other } else { met };
        let index = position(case).unwrap_or_else(|| {
            tallies.push(Tally {
                first: Sighting { caller: caller(), ..self.sighting(vm, site, case, operands) },
                count: 0,
            });
            tallies.len() - 1
        });
        tallies[index].count += weight;
        if let Some((deopt, runs @ 1..)) = watch.deopt.get() {
            let is_new = index >= self.deopts[deopt].known_cases;
            if is_new || self.deopts[deopt].arrived.is_none() {
                self.deopts[deopt].arrived = Some(self.sighting(vm, site, met, operands));
            }
            watch.deopt.set(Some((deopt, if is_new { 0 } else { runs - 1 })));
        }
        self.note_change(vm, site, met, operands);
    }
}

/// Whether the engine's own feedback has several cases, some of which may have come while nobody was looking.
fn has_mixed_feedback(site: FrameInfo) -> bool {
    let op = site.code.linked().op(site.offset);
    match (op.property_cache(), op.call_cache()) {
        (Some(cache), _) => cache.is_megamorphic || cache.entries().nth(1).is_some(),
        (_, Some(cache)) => cache.state == CallState::Many,
        _ => {
            Role::of(&op.instruction) == Role::Arithmetic && op.seen().contains(Seen::INT32) && op.seen() != Seen::INT32
        }
    }
}

/// Whether an instruction adds a property that its object was made with no room for.
pub(super) fn outgrows_objects(site: FrameInfo) -> bool {
    let cache = site.code.linked().op(site.offset).property_cache();
    cache.is_some_and(|cache| cache.entries().any(|entry| entry.action == Action::AddOutOfLine))
}

impl Observer for Witness {
    fn executing(&self, vm: &Vm, site: FrameInfo, operands: Operands) -> bool {
        let (_observing, mut record) = (Activity::Observing.begin(), self.record.borrow_mut());
        let watch = record.watch(site);
        record.count(vm, &watch, operands, 1, || vm.frames().nth(1));
        watch.runs_wanted.replace(watch.runs_wanted.get().saturating_sub(1)) == 1
    }

    fn probe(&self, site: FrameInfo) -> Option<*const Probe> {
        observed_registers(&site.instruction())?;
        let watch = self.record.borrow_mut().watch(site);
        let tallies = watch.tallies.borrow();
        let all = |test: fn(Case) -> bool| tallies.iter().all(|tally| test(tally.first.case));
        let is_harmless = match Role::of(&site.instruction()) {
            // Code that has not run may be compiled in its generic form, and would then never be seen.
            _ if tallies.is_empty() => false,
            Role::Equality => !tallies.iter().any(|tally| {
                matches!(tally.first.case, Case::Operands(Type::Float, _) | Case::Operands(_, Some(Type::Float)))
            }),
            Role::Read | Role::Write | Role::Iteration => {
                let cache = site.code.linked().op(site.offset).element_cache();
                let allows_misses =
                    cache.is_some_and(|cache| cache.seen.intersects(ElementSeen::GENERIC | ElementSeen::MISSING));
                all(|case| !case.is_slow()) && !allows_misses
            }
            _ => {
                tallies.len() < 2 && all(|case| !case.is_slow()) && !has_mixed_feedback(site) && !outgrows_objects(site)
            }
        };
        (!is_harmless || watch.deopt.get().is_some()).then_some(&raw const watch.probe)
    }

    fn sampled(&self, vm: &Vm, site: FrameInfo, operands: Operands) {
        let (_observing, mut record) = (Activity::Observing.begin(), self.record.borrow_mut());
        let watch = record.watch(site);
        self.random.set(self.random.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        let skipped = (self.random.get() >> 33) % MAX_SKIP;
        watch.probe.countdown.set(skipped as i32);
        record.count(vm, &watch, operands, watch.weight.replace(skipped + 1), || None);
    }

    fn deoptimized(&self, function: Gc<Code>, site: FrameInfo, reason: &'static str, was_moved: bool) {
        let mut record = self.record.borrow_mut();
        let (watch, at) = (record.watch(site), Instant::now());
        let known_cases = watch.tallies.borrow().len();
        if !matches!(reason, "unreached" | "invalidated") {
            watch.deopt.set(Some((record.deopts.len(), RUNS_AFTER_DEOPT)));
            watch.runs_wanted.set(RUNS_AFTER_DEOPT);
            watch.weight.update(|weight| weight.saturating_sub(watch.probe.countdown.replace(0) as u64).max(1));
            site.code.observe(site.offset);
        }
        record.deopts.push(Deopt { at, function, site, reason, was_moved, known_cases, arrived: None });
    }

    fn invalidated(&self, vm: &Vm, function: Gc<Code>, cause: &'static str) {
        // The top frame may not have said where it is, so it is read as a signal handler would.
        let by = vm.raw_frames(tierup_backend::machine::stack_pointer()..tierup_heap::native_stack().end).next();
        self.record.borrow_mut().invalidations.push(Invalidation { at: Instant::now(), function, cause, by });
    }
}
