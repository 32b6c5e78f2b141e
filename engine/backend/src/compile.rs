//! Turns one CLIF function into machine code that is not yet installed. Any thread may do this.
//!
//! A compile never takes the program down: a failure or a panic becomes an event, and the function stays in its tier.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::print_errors::pretty_verifier_error;
use cranelift_codegen::{Context, ir};
use cranelift_module::{FuncId, ModuleReloc};

use crate::{Backend, Code, CodeMetadata, Event, FunctionLabel, Target, Tier};

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompileError {
    #[error("the function is too large to compile")]
    TooLarge,
    /// The client no longer wants the result. This is not an event.
    #[error("the compile was cancelled")]
    Cancelled,
    #[error("cannot compile this: {0}")]
    Unsupported(String),
    #[error("the compiler failed: {0}")]
    Internal(String),
    #[error("cannot install code: {0}")]
    Memory(String),
}

/// What to call a compile, and how to do it.
#[derive(Clone, Debug)]
pub struct Job {
    pub function: FunctionLabel,
    /// `None` for a stub or trampoline, which is not counted as a compile.
    pub tier: Option<Tier>,
    pub target: Target,
}

/// Machine code on its way to [`Backend::install`].
pub struct Compiled {
    pub(crate) bytes: Vec<u8>,
    pub(crate) alignment: u64,
    pub(crate) relocations: Vec<ModuleReloc>,
    pub(crate) metadata: CodeMetadata,
    pub(crate) target: Target,
}

impl Compiled {
    /// Attaches something for [`CodeMetadata::payload`] to return.
    pub fn set_payload(&mut self, payload: Arc<dyn Any + Send + Sync>) {
        self.metadata.payload = Some(payload);
    }
}

impl Backend {
    /// Runs `build` and compiles its function on this thread, recording the time of both as one event.
    ///
    /// The function may refer to library calls and to itself (`u0:0`), and reaches everything else by address.
    pub fn compile<T>(
        &self,
        job: &Job,
        build: impl FnOnce() -> Result<(ir::Function, T), CompileError>,
    ) -> Result<(Compiled, T), CompileError> {
        let (start, _compiling) = (Instant::now(), crate::sampler::Activity::Compiling.begin());
        let work = AssertUnwindSafe(|| {
            let (function, extra) = build()?;
            Ok((self.generate(job, function)?, extra))
        });
        let outcome = catch_unwind(work).unwrap_or_else(|panic| Err(CompileError::Internal(panic_message(&*panic))));
        if let Some(tier) = job.tier.filter(|_| !matches!(outcome, Err(CompileError::Cancelled))) {
            let (function, duration) = (job.function.clone(), start.elapsed());
            self.events().record(match &outcome {
                Ok((compiled, _)) => Event::Compiled { function, tier, duration, code_bytes: compiled.bytes.len() },
                Err(error) => Event::CompileFailed { function, tier, duration, cause: error.to_string() },
            });
        }
        outcome
    }

    /// Compiles and installs one function on this thread.
    pub fn compile_now(&self, job: &Job, function: ir::Function) -> Result<Code, CompileError> {
        let (compiled, ()) = self.compile(job, || Ok((function, ())))?;
        Ok(self.install(vec![compiled])?.remove(0))
    }

    fn generate(&self, job: &Job, function: ir::Function) -> Result<Compiled, CompileError> {
        let mut context = Context::for_function(function);
        self.run_cranelift(&**job.target.isa()?, &mut context)?;
        let code = context.compiled_code().expect("the compile succeeded");
        let relocation = |relocation| ModuleReloc::from_mach_reloc(relocation, &context.func, FuncId::from_u32(0));
        Ok(Compiled {
            bytes: code.code_buffer().to_vec(),
            alignment: code.buffer.alignment.into(),
            relocations: code.buffer.relocs().iter().map(relocation).collect(),
            metadata: CodeMetadata::new(job.function.clone(), job.tier.unwrap_or(Tier::Baseline), code),
            target: job.target,
        })
    }

    pub(crate) fn run_cranelift(&self, isa: &dyn TargetIsa, context: &mut Context) -> Result<(), CompileError> {
        if context.func.dfg.num_insts() > self.settings().backend_max_instructions {
            return Err(CompileError::TooLarge);
        }
        if self.settings().backend_verify {
            let report = |errors| CompileError::Internal(pretty_verifier_error(&context.func, None, errors));
            context.verify(isa).map_err(report)?;
        }
        let outcome = context.compile(isa, &mut ControlPlane::default());
        outcome.map(drop).map_err(|error| CompileError::Internal(error.inner.to_string()))
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    text.unwrap_or("a panic").to_owned()
}
