//! Turns the syntax tree of one function into bytecode, in a single walk.
//!
//! Temporaries are allocated like a stack. An expression can be asked for its value in any register (`value`), in a
//! given one (`into`), for its effects alone (`effect`) or for a jump (`branch`), which is what avoids most moves.
//! Failing (too deep, too many registers, an interrupt) is noted and the walk unwinds by itself; the code is then
//! thrown away.

mod assembler;
mod calls;
mod classes;
mod conditions;
mod control;
mod coroutines;
mod entry;
mod expressions;
mod iteration;
mod literals;
mod loops;
mod patterns;
mod prologue;
mod references;
mod scopes;
mod statements;
mod stops;
mod top_level;
mod variables;

pub use entry::{
    Body, EvalSite, compile_dynamic_function, compile_eval, compile_function_body, compile_module, compile_script,
};
pub use stops::{Address, Stop, StopKind, VisibleScope};

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_syntax::ast::Code;
use tierup_syntax::{Error, Guard, Name, Names};

use self::assembler::{Assembler, Label};
use self::control::Control;
use self::coroutines::Coroutine;
use self::scopes::Environment;
use crate::{
    Bytecode, ConstantIndex, FunctionFlags, FunctionInfo, Instruction, Register, Registers, Runtime, Source, Special,
    Text,
};

/// What all the functions of one source text share.
#[derive(Clone)]
struct Unit {
    source: Rc<Source>,
    names: Rc<RefCell<Names>>,
    debuggable: bool,
}

/// An argument of a run-time function.
#[derive(Clone, Copy)]
enum Argument {
    Register(Register),
    Int(i32),
    Special(Special),
    Constant(ConstantIndex),
}

impl From<Register> for Argument {
    fn from(register: Register) -> Self {
        Argument::Register(register)
    }
}

impl From<ConstantIndex> for Argument {
    fn from(constant: ConstantIndex) -> Self {
        Argument::Constant(constant)
    }
}

impl From<bool> for Argument {
    fn from(value: bool) -> Self {
        Argument::Special(if value { Special::True } else { Special::False })
    }
}

struct Generator<'a> {
    unit: &'a Unit,
    names: &'a Names,
    code: &'a Code<'a>,
    guard: Guard<'a>,
    flags: FunctionFlags,
    /// Differs from `flags` within a class in sloppy code.
    strict: bool,
    asm: Assembler,
    /// For each register in use, the variable it holds. Such a register must only be written with a finished value.
    registers: Vec<Option<Name>>,
    register_count: u16,
    parameter_count: u16,
    /// Registers of `var`s, which start as `undefined` if some path reads them first.
    vars: Vec<Register>,
    /// Receives `new.target` on entry.
    new_target: Option<Register>,
    uses_arguments: bool,
    environment: Environment,
    /// The number of scope cells around the function.
    outer_level: u32,
    /// The registers that hold the function's own open scope cells, outermost first.
    cells: Vec<Register>,
    controls: Vec<Control>,
    /// Labels waiting for the statement they name.
    labels: Vec<Name>,
    /// The lexical variables of `switch` statements that the cases being generated have initialized.
    initialized_in_cases: Vec<Name>,
    /// The number of handler ranges that are open.
    handler_depth: u32,
    /// The resources of the innermost scope with a `using` declaration.
    resources: Option<Register>,
    /// The value of the last statement of a script or `eval`.
    completion: Option<Register>,
    /// Where a derived constructor's `return`s go with their value, outside any `try`.
    epilogue: Option<(Label, Register)>,
    /// An `arguments` that is tied to the parameters only once the program's own code is given it.
    untied_arguments: Option<prologue::Tie>,
    coroutine: Option<Coroutine>,
    name_constants: FxHashMap<Name, ConstantIndex>,
    functions: Vec<Rc<FunctionInfo>>,
    eval_sites: Vec<Rc<EvalSite>>,
    activation: Option<stops::Activation>,
    stops: Vec<Rc<Stop>>,
    error: Option<Error>,
}

impl<'a> Generator<'a> {
    fn new(
        unit: &'a Unit,
        names: &'a Names,
        code: &'a Code<'a>,
        flags: FunctionFlags,
        environment: Environment,
        guard: Guard<'a>,
    ) -> Self {
        Generator {
            unit,
            names,
            code,
            guard,
            flags,
            strict: flags.contains(FunctionFlags::STRICT),
            asm: Assembler::default(),
            registers: vec![None, Some(Name::THIS)],
            register_count: Register::FIRST_PARAMETER.0,
            parameter_count: 0,
            vars: Vec::new(),
            new_target: None,
            uses_arguments: false,
            outer_level: environment.level,
            environment,
            cells: Vec::new(),
            controls: Vec::new(),
            labels: Vec::new(),
            initialized_in_cases: Vec::new(),
            handler_depth: 0,
            resources: None,
            completion: None,
            epilogue: None,
            untied_arguments: None,
            coroutine: None,
            name_constants: FxHashMap::default(),
            functions: Vec::new(),
            eval_sites: Vec::new(),
            activation: None,
            stops: Vec::new(),
            error: None,
        }
    }

    fn finish(mut self, start_position: u32) -> Result<Bytecode, Error> {
        self.end_activation();
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut prefix = Vec::from_iter(self.new_target.map(|dst| Instruction::TakeNewTarget { dst }));
        let insertions = self.rewrite_suspensions(&mut prefix);
        let unwritten = self.vars.iter().filter(|&&register| self.asm.may_be_read_unwritten(register));
        prefix.extend(unwritten.map(|&dst| Instruction::LoadSpecial { value: Special::Undefined, dst }));
        let assembled = self.asm.assemble(&prefix, start_position, &insertions);
        Ok(Bytecode {
            constants: self.asm.constants,
            functions: self.functions,
            eval_sites: self.eval_sites,
            stops: self.stops,
            register_count: self.register_count,
            parameter_count: self.parameter_count,
            uses_arguments: self.uses_arguments,
            uses_new_target: self.new_target.is_some(),
            ..assembled
        })
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Whether to give up instead of descending further.
    #[inline]
    fn must_stop(&mut self) -> bool {
        if self.guard.is_due(self.asm.position) {
            self.check_guard();
        }
        self.error.is_some()
    }

    #[cold]
    fn check_guard(&mut self) {
        if let Err(error) = self.guard.check(self.asm.position) {
            self.fail(error);
        }
    }

    #[inline]
    fn emit(&mut self, instruction: Instruction) {
        self.asm.emit(instruction);
    }

    fn emit_at(&mut self, position: u32, instruction: Instruction) {
        self.asm.position = position;
        self.emit(instruction);
    }

    fn jump(&mut self, target: Label) {
        self.emit(Instruction::Jump { target });
    }

    fn jump_if_special(&mut self, when: bool, src: Register, value: Special, target: Label) {
        self.emit(Instruction::JumpIfSpecial { when, src, value, target });
    }

    /// Emits code that the jump made by `skip` passes over.
    fn unless(&mut self, skip: impl FnOnce(Label) -> Instruction, emit: impl FnOnce(&mut Self)) {
        let after = self.asm.label();
        self.emit(skip(after));
        emit(self);
        self.asm.bind(after);
    }

    /// Emits code that runs only if `src` is `value`.
    fn if_special(&mut self, src: Register, value: Special, emit: impl FnOnce(&mut Self)) {
        self.unless(|target| Instruction::JumpIfSpecial { when: false, src, value, target }, emit);
    }

    fn temporaries(&mut self, count: usize) -> Registers {
        let (first, end) = (self.registers.len(), self.registers.len() + count);
        let Ok(register_count) = u16::try_from(end) else {
            self.fail(Error::limit(self.asm.position, "Function needs more than 65,535 registers"));
            return Registers { first: Register::CALLEE, count: count as u16 };
        };
        self.registers.resize(end, None);
        self.register_count = self.register_count.max(register_count);
        Registers { first: Register(first as u16), count: count as u16 }
    }

    fn temporary(&mut self) -> Register {
        self.temporaries(1).first
    }

    /// Frees the temporaries that `emit` allocates.
    #[inline]
    fn scoped<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.registers.len();
        let result = emit(self);
        self.registers.truncate(mark);
        result
    }

    fn variable_in(&self, register: Register) -> Option<Name> {
        self.registers.get(register.index()).copied().flatten()
    }

    /// A register for unfinished values on the way to `dst`: `dst` itself, unless it is a variable.
    fn scratch_for(&mut self, dst: Register) -> Register {
        if self.variable_in(dst).is_some() { self.temporary() } else { dst }
    }

    fn copy(&mut self, dst: Register, src: Register) {
        if dst != src {
            self.emit(Instruction::Move { dst, src });
        }
    }

    fn load_special(&mut self, dst: Register, value: Special) {
        self.emit(Instruction::LoadSpecial { value, dst });
    }

    fn load_argument(&mut self, dst: Register, argument: Argument) {
        match argument {
            Argument::Register(src) => self.copy(dst, src),
            Argument::Int(value) => self.emit(Instruction::LoadInt { dst, value }),
            Argument::Special(value) => self.load_special(dst, value),
            Argument::Constant(constant) => self.emit(Instruction::LoadConstant { dst, constant }),
        }
    }

    /// A new temporary that holds `argument`.
    fn loaded(&mut self, argument: impl Into<Argument>) -> Register {
        let dst = self.temporary();
        self.load_argument(dst, argument.into());
        dst
    }

    fn undefined(&mut self) -> Register {
        self.loaded(Argument::Special(Special::Undefined))
    }

    fn runtime(&mut self, function: Runtime, dst: Register, arguments: &[Argument]) {
        let in_place = match *arguments {
            [Argument::Register(first), ..] => Some(Registers { first, count: arguments.len() as u16 }),
            _ => None,
        };
        let in_place = in_place.filter(|run| {
            arguments
                .iter()
                .zip(run.first.index()..)
                .all(|(&it, index)| matches!(it, Argument::Register(it) if it.index() == index))
        });
        self.scoped(|this| {
            let args = in_place.unwrap_or_else(|| {
                let args = this.temporaries(arguments.len());
                args.iter().zip(arguments).for_each(|(dst, &argument)| this.load_argument(dst, argument));
                args
            });
            this.emit(Instruction::CallRuntime { function, dst, args });
        });
    }

    /// Calls a run-time function for its effects.
    fn perform(&mut self, function: Runtime, arguments: &[Argument]) {
        self.scoped(|this| {
            let dst = this.temporary();
            this.runtime(function, dst, arguments);
        });
    }

    /// `function` is one of the run-time functions that throw their message.
    fn throw(&mut self, function: Runtime, message: &str) {
        let message = self.asm.string(Text::from(message));
        self.throw_with(function, message.into());
    }

    /// The `Throw` is never reached. It tells the compilers that the path is cold and does not rejoin the others.
    fn throw_with(&mut self, function: Runtime, argument: Argument) {
        self.scoped(|this| {
            let src = this.temporary();
            this.runtime(function, src, &[argument]);
            this.emit(Instruction::Throw { src });
        });
    }

    fn name_text(&self, name: Name) -> Text {
        if name == Name::DEFAULT_EXPORT { "default".into() } else { tierup_syntax::Text(self.names.bytes(name)).into() }
    }

    fn name_constant(&mut self, name: Name) -> ConstantIndex {
        if let Some(&constant) = self.name_constants.get(&name) {
            return constant;
        }
        let constant = self.asm.string(self.name_text(name));
        self.name_constants.insert(name, constant);
        constant
    }
}
