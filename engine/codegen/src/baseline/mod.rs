//! The baseline compiler.
//!
//! Baseline code works on the interpreter's frame, and writes every result to it. It has code only for what the
//! feedback says has happened, which is what makes it affordable with Cranelift: a check that fails, or a path that
//! has never run, takes a *side exit* to [`side_exit`], which runs instructions generically on the same frame until it
//! reaches a place where the code can be entered again. That records feedback as the interpreter would, and loses no
//! state, so nothing is ever deoptimized. Between two such places the code never merges with a slow path, so values
//! and their types stay in machine registers. When its side exits get busy, a function is compiled again.

mod access;
mod arithmetic;
mod branches;
mod calls;
mod compile;
mod literals;
mod plan;
mod properties;
mod registers;
mod side_exit;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use tierup_bytecode::{BytecodeOffset, Instruction, JumpTable};
use tierup_vm::tiering::Entry;
use tierup_vm::{Code, Frame, FrameInfo, Gc, Op, Trace, Tracer, Value, Vm, Watchpoint};

use crate::Machine;
use plan::{Plan, Planner};

/// The argument count that tells baseline code to take over a frame, at the resume point in its first argument.
const TAKE_OVER: usize = usize::MAX;

/// A place where baseline code can be entered, as an index into its table of them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ResumePoint(u32);

impl ResumePoint {
    /// Returns the value that is in the frame's `this` register.
    const RETURN: ResumePoint = ResumePoint(0);
}

/// One compiled version of a function. It must outlive every frame that runs it.
pub struct Baseline {
    code: OnceCell<tierup_backend::Code>,
    plans: Vec<Plan>,
    resume_points: Vec<Option<ResumePoint>>,
    /// The cells and watchpoints that the code names.
    values: Vec<Value>,
    _guards: Vec<Watchpoint>,
    /// How often each instruction took its side exit.
    exits: Vec<Cell<u32>>,
    /// The instructions that may still run generically before this is stale.
    patience: Cell<i64>,
    generation: u32,
}

/// All that a compiler thread needs to make one version's CLIF.
pub struct BaselineJob {
    machine: Machine,
    instructions: Vec<Instruction>,
    plans: Vec<Plan>,
    resume_points: Vec<Option<ResumePoint>>,
    jump_tables: Vec<JumpTable>,
    /// From each instruction to its cache, if it has one.
    cache_distances: Vec<u32>,
    /// The address of the probe of each instruction that has one. It is empty if nothing observes the engine.
    probes: Vec<Option<usize>>,
    has_locations: bool,
    parameter_count: u16,
    uses_arguments: bool,
    frame_size: usize,
    /// The addresses of the version, of its function's code, and of that code's first instruction.
    version: usize,
    code: usize,
    ops: usize,
}

impl Baseline {
    /// Takes a snapshot of linked code's feedback. `previous` is the version that this one is to replace.
    pub fn prepare(vm: &mut Vm, code: Gc<Code>, previous: Option<&Baseline>) -> (Rc<Baseline>, BaselineJob) {
        let bytecode = code.linked().bytecode.clone();
        let mut planner = Planner::new(vm, code, previous);
        let (plans, resume_points) = planner.plan_function();
        let generation = previous.map_or(0, |previous| previous.generation + 1);
        let compiled = plans.iter().filter(|plan| plan.is_compiled()).count() as i64;
        let version = Rc::new(Baseline {
            code: OnceCell::new(),
            exits: vec![Cell::new(0); plans.len()],
            plans: plans.clone(),
            resume_points: resume_points.clone(),
            values: planner.values,
            _guards: planner.guards,
            // A compile costs about as much as running each of its instructions generically a thousand times, but
            // it happens on another core.
            patience: Cell::new((2000 + 200 * compiled) << generation.min(20)),
            generation,
        });
        let job = BaselineJob {
            machine: Machine::of(vm),
            instructions: bytecode.instructions.clone(),
            plans,
            resume_points,
            jump_tables: bytecode.jump_tables.clone(),
            cache_distances: code.linked().ops().iter().map(Op::cache_distance).collect(),
            probes: vm.observer().map_or(Vec::new(), |observer| {
                let sites = (0..bytecode.instructions.len() as u32).map(BytecodeOffset);
                sites.map(|offset| Some(observer.probe(FrameInfo { code, offset })? as usize)).collect()
            }),
            has_locations: vm.backend.settings().keeps_locations(),
            parameter_count: bytecode.parameter_count,
            uses_arguments: bytecode.uses_arguments,
            frame_size: code.frame_size(),
            version: Rc::as_ptr(&version) as usize,
            code: code.cell().address(),
            ops: code.linked().op_address(BytecodeOffset(0)) as usize,
        };
        (version, job)
    }

    /// Takes the machine code that was made from this version's job.
    pub fn install(&self, code: tierup_backend::Code) {
        self.code.get_or_init(|| code);
    }

    /// The machine code of an installed version.
    pub fn code(&self) -> &tierup_backend::Code {
        self.code.get().expect("the version is installed")
    }

    /// Whether this replaces no other version.
    pub fn is_first(&self) -> bool {
        self.generation == 0
    }

    /// The entry of an installed version.
    pub fn entry(&self) -> Entry {
        // SAFETY: the code was compiled with `entry_signature`.
        unsafe { std::mem::transmute(self.code().entry()) }
    }

    /// Whether so much has run outside the compiled paths that compiling again would pay.
    pub fn is_stale(&self) -> bool {
        self.patience.get() < 0
    }

    /// Runs a frame from a loop to its end, and leaves it on the stack.
    ///
    /// # Safety
    /// `frame` is the top frame, of this version's function, and is at the `Loop` at `offset`.
    pub unsafe fn finish_frame(&self, vm: &mut Vm, frame: *mut Frame, offset: BytecodeOffset) -> Value {
        let point = self.resume_points[offset.index()].expect("every loop is a resume point");
        // SAFETY: the caller's promise. The two words are not values, and the code does not take them for any.
        unsafe {
            let (point, frame) = (Value::from_bits(point.0.into()), Value::from_bits(frame as u64));
            vm.keeping_frame(|| self.entry()(Value::UNDEFINED, Value::UNDEFINED, TAKE_OVER, point, frame, frame))
        }
    }
}

impl Trace for Baseline {
    fn trace(&self, tracer: &mut Tracer) {
        self.values.trace(tracer);
    }
}
