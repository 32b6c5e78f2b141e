//! Executable memory. Code is installed in batches, is never writable and executable at once, and is freed when the
//! last handle on its batch drops. Whoever runs code must hold a [`Code`] for as long as a frame uses it.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use cranelift_codegen::ir::Signature;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, ModuleRelocTarget, ModuleResult, default_libcall_names};

use crate::{Backend, CodeMetadata, CompileError, Compiled, Helper, metadata};

/// A handle on one installed function.
#[derive(Clone)]
pub struct Code {
    metadata: Arc<CodeMetadata>,
    _batch: Arc<Batch>,
}

impl Code {
    #[inline]
    pub fn entry(&self) -> *const u8 {
        self.metadata.start as *const u8
    }

    /// About how much memory the code and the tables beside it take.
    pub fn footprint(&self) -> usize {
        4 * self.metadata.size + 4096
    }

    pub fn metadata(&self) -> &CodeMetadata {
        &self.metadata
    }
}

impl std::fmt::Debug for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Code({} at {:p})", self.metadata.function.name, self.entry())
    }
}

pub(crate) struct Batch {
    /// The lock only makes the batch `Sync`; the module is not touched again until it is freed.
    module: Mutex<Option<JITModule>>,
    starts: Vec<usize>,
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.starts.iter().copied().for_each(metadata::unregister);
        if let Some(module) = self.module.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // SAFETY: the last handle is gone, and whoever runs code holds a handle while it does.
            unsafe { module.free_memory() }
        }
    }
}

impl Backend {
    /// Makes functions executable and enters them in the map from program counters. They share pages, so one call
    /// with many functions takes far less memory than many calls.
    pub fn install(&self, functions: Vec<Compiled>) -> Result<Vec<Code>, CompileError> {
        let Some(first) = functions.first() else { return Ok(Vec::new()) };
        let _compiling = crate::sampler::Activity::Compiling.begin();
        let mut module = JITModule::new(JITBuilder::with_isa(first.target.isa()?.clone(), default_libcall_names()));
        let starts = define(&mut module, &functions, self.settings().backend_perf_map);
        let mut batch = Batch { module: Mutex::new(Some(module)), starts: Vec::new() };
        batch.starts = starts.map_err(|error| CompileError::Memory(error.to_string()))?;
        let batch = Arc::new(batch);
        if self.settings().profile {
            crate::lock(&self.0.kept_code).push(batch.clone());
        }
        let publish = |(Compiled { mut metadata, .. }, &start)| {
            metadata.start = start;
            if self.settings().backend_perf_map {
                // A profile without names is no reason to stop the program.
                let _ = write_perf_map(&metadata);
            }
            let metadata = Arc::new(metadata);
            metadata::register(metadata.clone());
            Code { metadata, _batch: batch.clone() }
        };
        Ok(functions.into_iter().zip(&batch.starts).map(publish).collect())
    }
}

#[expect(clippy::result_large_err, reason = "the error type is Cranelift's")]
fn define(module: &mut JITModule, functions: &[Compiled], are_named: bool) -> ModuleResult<Vec<usize>> {
    // Signatures matter only to calls by name between functions, and there are none.
    let signature = Signature::new(Helper::CONVENTION);
    let mut ids: Vec<FuncId> = Vec::with_capacity(functions.len());
    for function in functions {
        // Under `perf record`, Cranelift writes its own name for each function to the map, and perf shows that one.
        let name = are_named.then(|| perf_name(&function.metadata));
        let id = match name
            .map(|name| if module.get_name(&name).is_some() { format!("{name}#{}", ids.len()) } else { name })
        {
            Some(name) => module.declare_function(&name, Linkage::Local, &signature)?,
            None => module.declare_anonymous_function(&signature)?,
        };
        let mut relocations = function.relocations.clone();
        for relocation in &mut relocations {
            match &mut relocation.name {
                ModuleRelocTarget::User { index, .. } => *index = id.as_u32(),
                ModuleRelocTarget::FunctionOffset(function, _) => *function = id,
                _ => {}
            }
        }
        module.define_function_bytes(id, function.alignment.max(32), &function.bytes, &relocations)?;
        ids.push(id);
    }
    module.finalize_definitions()?;
    Ok(ids.into_iter().map(|id| module.get_finalized_function(id) as usize).collect())
}

fn perf_name(CodeMetadata { function, tier, .. }: &CodeMetadata) -> String {
    format!("{tier}:{}:{}", function.name.escape_debug(), function.line)
}

fn write_perf_map(code: &CodeMetadata) -> io::Result<()> {
    let mut map = OpenOptions::new().create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id()))?;
    let line = format!("{:x} {:x} {}\n", code.start, code.size, perf_name(code));
    map.write_all(line.as_bytes())
}
