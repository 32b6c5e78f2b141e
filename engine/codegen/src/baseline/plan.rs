//! The snapshot of feedback that a compile works from: for each instruction, the one fast path worth having.

use smallvec::SmallVec;
use tierup_bytecode::{BytecodeOffset, Comparison, FunctionFlags, Instruction};
use tierup_vm::cache::{Action, CallCache, CallState, ConstructCache, ElementCache, ElementSeen, PropertyCache, Seen};
use tierup_vm::{Code, Gc, Kind, Op, Shape, Value, Vm, Watchpoint};

use super::{Baseline, ResumePoint};
use crate::{Storage, Type};

const NUMBERS: Seen = Seen::INT32.union(Seen::DOUBLE).union(Seen::OVERFLOW);
/// A site with more shapes than this calls its cache.
const MAX_SHAPES: usize = 4;
/// Larger literals and scopes are made by a call.
const MAX_INLINE_VALUES: usize = 16;
/// A fast path that has missed this often, with nothing new to learn, gets a slow path of its own.
const MANY_EXITS: u32 = 16;

/// An entry of a property cache, as plain numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Recipe {
    pub shape: u32,
    pub action: Action,
    pub offset: i32,
    /// The entry's value; for an adding entry, the id of the next shape.
    pub value: u64,
    /// The address of the guard's flag.
    pub guard: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Allocation {
    pub header: u64,
    pub size: usize,
}

#[derive(Clone, PartialEq)]
pub(super) enum Fast {
    /// Control never gets here in compiled code.
    Unreached,
    /// It has never run: take the side exit.
    Cold,
    /// Call the generic operation.
    Generic,
    /// It needs no feedback.
    Plain,
    Seen(Seen),
    Constant(u64, Type),
    Recipes(SmallVec<[Recipe; 1]>),
    /// The same, for a computed key that is always this one.
    Named(u64, SmallVec<[Recipe; 1]>),
    /// Elements that exist, in an object of this kind or of any.
    Dense(Option<Kind>),
    /// Stores to an array that may add an element. The address is that of `no_indexed_prototypes`' flag.
    Growing(usize),
    Typed {
        kind: Kind,
        storage: Storage,
        saw_double: bool,
    },
    Global {
        guard: usize,
        address: usize,
        cell: usize,
    },
    /// `callee` is the function, unless any closure of `code` may come.
    KnownCode {
        callee: Option<u64>,
        code: usize,
        uses_new_target: bool,
    },
    KnownNative(u64),
    AnyCallee,
    Allocate(Allocation),
    Closure(Allocation, u64),
    This {
        constructor: u64,
        prototype: u64,
        object: Allocation,
    },
}

#[derive(Clone, PartialEq)]
pub(super) struct Plan {
    pub fast: Fast,
    /// Misses are usual here, so they call the generic operation in line instead of taking the side exit.
    pub may_miss: bool,
}

impl Plan {
    pub fn is_compiled(&self) -> bool {
        !matches!(self.fast, Fast::Unreached | Fast::Cold)
    }
}

pub(super) struct Planner<'a> {
    vm: &'a mut Vm,
    code: Gc<Code>,
    previous: Option<&'a Baseline>,
    pub values: Vec<Value>,
    pub guards: Vec<Watchpoint>,
    may_miss: bool,
}

impl<'a> Planner<'a> {
    pub fn new(vm: &'a mut Vm, code: Gc<Code>, previous: Option<&'a Baseline>) -> Self {
        Planner { vm, code, previous, values: Vec::new(), guards: Vec::new(), may_miss: false }
    }

    /// Plans all that can be reached from the start, a loop or a handler without passing something that never ran.
    pub fn plan_function(&mut self) -> (Vec<Plan>, Vec<Option<ResumePoint>>) {
        let code = self.code;
        let (linked, mut next_point) = (code.linked(), ResumePoint::RETURN.0);
        let mut is_entered = vec![false; linked.ops().len()];
        linked.bytecode.handlers.iter().for_each(|handler| is_entered[handler.target.index()] = true);
        let (mut plans, mut resume_points, mut is_reached) = (Vec::new(), Vec::new(), true);
        for (index, op) in linked.ops().iter().enumerate() {
            let is_entry = is_entered[index] || matches!(op.instruction, Instruction::Loop {});
            is_reached |= is_entry;
            let plan = if is_reached { self.plan(index, op) } else { Plan { fast: Fast::Unreached, may_miss: false } };
            next_point += u32::from(is_entry);
            resume_points.push(is_entry.then_some(ResumePoint(next_point)));
            if plan.is_compiled() {
                linked
                    .bytecode
                    .for_each_target(BytecodeOffset(index as u32), |target| is_entered[target.index()] = true);
            }
            is_reached = plan.is_compiled() && op.instruction.falls_through();
            plans.push(plan);
        }
        (plans, resume_points)
    }

    fn plan(&mut self, index: usize, op: &Op) -> Plan {
        self.may_miss = false;
        let mut fast = self.fast_path(op);
        let previous = self.previous.map(|previous| (&previous.plans[index], previous.exits[index].get()));
        let keeps_missing =
            previous.is_some_and(|(plan, exits)| plan.fast == fast && (plan.may_miss || exits >= MANY_EXITS));
        if fast == Fast::Cold && keeps_missing {
            fast = if op.instruction.as_call().is_some() { Fast::AnyCallee } else { Fast::Generic };
        }
        Plan { fast, may_miss: self.may_miss || keeps_missing }
    }

    fn keep(&mut self, value: impl Into<Value>) -> u64 {
        let value = value.into();
        self.values.push(value);
        value.bits()
    }

    fn guard(&mut self, guard: &Watchpoint) -> usize {
        self.guards.push(guard.clone());
        guard.flag() as usize
    }

    fn allocation(&mut self, shape: Shape) -> Allocation {
        self.keep(shape);
        Allocation { header: shape.object_header().bits(), size: shape.object_size() }
    }

    fn fast_path(&mut self, op: &Op) -> Fast {
        use Instruction as I;
        let constant = op.constant().copied().unwrap_or_default();
        match op.instruction {
            I::LoadConstant { .. } | I::JumpIfString { .. } => Fast::Constant(constant.bits(), Type::of(constant)),
            I::JumpIfTrue { .. } | I::JumpIfFalse { .. } | I::Not { .. } => {
                self.may_miss = op.seen().intersects(Seen::DOUBLE | Seen::BIGINT | Seen::SYMBOL);
                Fast::Seen(op.seen())
            }
            I::Compare { op: comparison, .. } => self.comparison(comparison, op.seen()),
            I::Increment { .. }
            | I::Decrement { .. }
            | I::Negate { .. }
            | I::BitNot { .. }
            | I::ToNumber { .. }
            | I::ToNumeric { .. }
            | I::ToPropertyKey { .. } => self.numeric(op.seen()),
            I::IteratorStep { .. } if op.seen() == Seen::INT32 => {
                self.may_miss = true;
                Fast::Plain
            }
            I::CoerceThis { .. } => {
                self.may_miss = !op.seen().is_empty();
                Fast::Plain
            }
            I::NewObject { values, .. } if usize::from(values.count) <= MAX_INLINE_VALUES => {
                Shape::from_value(constant).map_or(Fast::Generic, |shape| Fast::Allocate(self.allocation(shape)))
            }
            I::NewArray { values, .. } if usize::from(values.count) <= MAX_INLINE_VALUES => {
                self.code.realm.known_array_shape().map_or(Fast::Cold, |shape| Fast::Allocate(self.allocation(shape)))
            }
            I::NewScope { size, .. } if size as usize <= MAX_INLINE_VALUES => Fast::Plain,
            I::NewClosure { .. } => match constant.as_gc::<Code>().filter(|code| code.has_many_closures()) {
                Some(code) => {
                    // A closure has been made, so this allocates nothing.
                    let shape = Code::closure_shape(self.vm, code);
                    Fast::Closure(self.allocation(shape), constant.bits())
                }
                None => Fast::Generic,
            },
            I::Move { .. }
            | I::LoadInt { .. }
            | I::LoadSpecial { .. }
            | I::Loop {}
            | I::Jump { .. }
            | I::JumpIfSpecial { .. }
            | I::JumpIfNullish { .. }
            | I::JumpIfType { .. }
            | I::Switch { .. }
            | I::LoadOuterScope { .. }
            | I::GetScoped { .. }
            | I::SetScoped { .. }
            | I::GetOuter { .. }
            | I::SetOuter { .. }
            | I::CheckInitialized { .. }
            | I::ConstructResult { .. }
            | I::TakeNewTarget { .. }
            | I::Return { .. }
            | I::ReturnUndefined {}
            | I::Throw { .. } => Fast::Plain,
            I::InstanceOf { .. } | I::GetSuper { .. } | I::CallSpread { .. } | I::Pow { .. } => Fast::Generic,
            instruction => {
                if let Some((comparison, ..)) = instruction.as_compare_branch() {
                    self.comparison(comparison, op.seen())
                } else if instruction.as_binary().is_some() {
                    self.numeric(op.seen())
                } else {
                    self.cached(op).unwrap_or(Fast::Generic)
                }
            }
        }
    }

    fn comparison(&mut self, comparison: Comparison, seen: Seen) -> Fast {
        if NUMBERS.contains(seen) || !matches!(comparison, Comparison::Equal | Comparison::StrictEqual) {
            return self.numeric(seen);
        }
        self.may_miss = !(Seen::OBJECT | Seen::ODDBALL).contains(seen);
        Fast::Seen(seen)
    }

    /// A site that has met numbers and other values too keeps its fast path for the numbers.
    fn numeric(&mut self, seen: Seen) -> Fast {
        self.may_miss = !NUMBERS.contains(seen);
        match seen & NUMBERS {
            _ if seen.is_empty() => Fast::Cold,
            numbers if numbers.is_empty() => Fast::Generic,
            numbers => Fast::Seen(numbers),
        }
    }

    fn cached(&mut self, op: &Op) -> Option<Fast> {
        if let Some(cache) = op.property_cache() {
            return Some(if cache.has_run() { Fast::Recipes(self.recipes(cache)?) } else { Fast::Cold });
        }
        if let Some(cache) = op.element_cache() {
            return self.element(cache, matches!(op.instruction, Instruction::SetElement { .. }));
        }
        if let Some(cache) = op.global_cache() {
            let Some(binding) = cache.binding.as_ref().filter(|binding| binding.guard.holds()) else {
                return (!cache.saw_uncacheable).then_some(Fast::Cold);
            };
            let (guard, cell) = (self.guard(&binding.guard), self.keep(binding.cell) as usize);
            return Some(Fast::Global { guard, address: binding.address as usize, cell });
        }
        op.call_cache().map(|cache| self.call(cache)).or_else(|| self.create_this(op.construct_cache()?))
    }

    fn recipes(&mut self, cache: &PropertyCache) -> Option<SmallVec<[Recipe; 1]>> {
        let entries = || cache.entries().filter(|entry| entry.holds());
        if cache.is_megamorphic {
            return None;
        }
        let mut recipes = SmallVec::new();
        for entry in
            entries().filter(|entry| !matches!(entry.action, Action::Call | Action::OwnAccessor)).take(MAX_SHAPES)
        {
            entry.receiver_shape(self.vm).map(|shape| self.keep(shape));
            let value = self.keep(entry.value);
            let adds = matches!(entry.action, Action::AddInline | Action::AddOutOfLine);
            self.may_miss |= entry.action == Action::AddOutOfLine;
            recipes.push(Recipe {
                shape: entry.shape.0,
                action: entry.action,
                offset: i32::try_from(entry.offset).ok()?,
                value: if adds { entry.next_shape()?.id().0.into() } else { value },
                guard: entry.guard.as_ref().map(|guard| self.guard(guard)),
            });
        }
        self.may_miss |= cache.saw_uncacheable || recipes.len() < entries().count();
        (!recipes.is_empty()).then_some(recipes)
    }

    fn element(&mut self, cache: &ElementCache, is_store: bool) -> Option<Fast> {
        if !cache.has_run() {
            return Some(Fast::Cold);
        }
        if cache.kinds == 0 {
            let recipes = (cache.seen == ElementSeen::NAME).then(|| self.recipes(&cache.named))??;
            return Some(Fast::Named(self.keep(cache.named.key.raw()), recipes));
        }
        self.may_miss = !(cache.seen - ElementSeen::DOUBLE_VALUE).is_empty();
        let saw_typed =
            Kind::OBJECTS.iter().any(|&kind| kind.is_typed_array() && cache.kinds & ElementCache::bit(kind) != 0);
        Some(match cache.only_kind() {
            Some(Kind::Uint8ClampedArray) if is_store => return None,
            Some(kind) if saw_typed => {
                let saw_double = cache.seen.contains(ElementSeen::DOUBLE_VALUE);
                Fast::Typed { kind, storage: Storage::of_elements(kind)?, saw_double }
            }
            Some(Kind::Array) if cache.seen.contains(ElementSeen::GROWTH) => {
                Fast::Growing(self.guard(&self.vm.no_indexed_prototypes.clone()))
            }
            kind => {
                self.may_miss |= saw_typed;
                Fast::Dense(kind)
            }
        })
    }

    fn call(&mut self, cache: &CallCache) -> Fast {
        let code = cache.callee.as_function().map(|function| function.code()).filter(|code| code.is_linked());
        match (cache.state, code) {
            (CallState::NeverRan, _) => Fast::Cold,
            (CallState::OneCallee | CallState::OneCode, Some(code)) => Fast::KnownCode {
                callee: (cache.state == CallState::OneCallee).then_some(cache.callee.bits()),
                code: code.cell().address(),
                uses_new_target: code.linked().bytecode.uses_new_target,
            },
            (CallState::OneCallee, None) => Fast::KnownNative(cache.callee.bits()),
            _ => Fast::AnyCallee,
        }
    }

    fn create_this(&mut self, cache: &ConstructCache) -> Option<Fast> {
        if cache.targets.state == CallState::NeverRan {
            return Some(Fast::Cold);
        }
        let constructor = cache.targets.callee.as_function().filter(|_| cache.targets.state == CallState::OneCallee)?;
        let is_base = !constructor.code().flags.contains(FunctionFlags::DERIVED);
        let shape = cache.shape.filter(|shape| is_base && shape.is_settled())?;
        let prototype = Value::from(shape.prototype?).bits();
        Some(Fast::This { constructor: cache.targets.callee.bits(), prototype, object: self.allocation(shape) })
    }
}
