//! Cranelift's set-up for this machine, made on first use and shared by the whole process.

use std::sync::OnceLock;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};

use crate::{Architecture, CompileError};

/// How hard Cranelift works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// No optimization and the single-pass register allocator: quickest to compile, slow to run.
    Minimal,
    /// No optimization, with the backtracking allocator.
    Quick,
    /// The mid-end's optimizations too.
    Full,
}

/// The flavour of code to generate. Frame pointers and inline stack probes are always on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub effort: Effort,
    /// Reserves Cranelift's pinned register. Such code neither saves nor restores it, so an entry stub must.
    pub pinned_register: bool,
}

impl Target {
    pub const fn new(effort: Effort) -> Self {
        Self { effort, pinned_register: false }
    }

    pub const fn pinned(effort: Effort) -> Self {
        Self { effort, pinned_register: true }
    }

    pub fn isa(self) -> Result<&'static OwnedTargetIsa, CompileError> {
        static ISAS: [[OnceLock<Result<OwnedTargetIsa, String>>; 2]; 3] = [const { [const { OnceLock::new() }; 2] }; 3];
        let isa = ISAS[self.effort as usize][usize::from(self.pinned_register)]
            .get_or_init(|| self.build(cranelift_native::builder()?, false));
        isa.as_ref().map_err(|cause| CompileError::Unsupported(cause.clone()))
    }

    /// For this processor or the plainest of an architecture. Its code says where its blocks start.
    pub(crate) fn isa_for_listing(self, architecture: Option<Architecture>) -> Result<OwnedTargetIsa, String> {
        let Some(name) = architecture.map(Architecture::name) else {
            return self.build(cranelift_native::builder()?, true);
        };
        let builder = isa::lookup_by_name(&format!("{name}-unknown-linux-gnu"));
        self.build(builder.map_err(|error| error.to_string())?, true)
    }

    fn build(self, processor: isa::Builder, notes_blocks: bool) -> Result<OwnedTargetIsa, String> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", if self.effort == Effort::Full { "speed" } else { "none" }),
            ("regalloc_algorithm", if self.effort == Effort::Minimal { "single_pass" } else { "backtracking" }),
            ("enable_pinned_reg", if self.pinned_register { "true" } else { "false" }),
            // The input is verified once, by a setting; this flag would verify again after every pass.
            ("enable_verifier", "false"),
            ("preserve_frame_pointers", "true"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("enable_multi_ret_implicit_sret", "true"),
            ("unwind_info", "false"),
            ("machine_code_cfg_info", if notes_blocks { "true" } else { "false" }),
            ("is_pic", "false"),
            ("use_colocated_libcalls", "false"),
        ] {
            flags.set(name, value).map_err(|error| error.to_string())?;
        }
        processor.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
    }
}
