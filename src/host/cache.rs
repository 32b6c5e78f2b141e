//! Compiling a file through the code cache. Text that a program makes as it runs does not come here.

use std::rc::Rc;

use tierup_bytecode::image::{self, Program};
use tierup_bytecode::{CompileError, CompileOptions, Source};
use tierup_vm::{JsResult, Vm};

/// Like [`Vm::compile`]. `goal` tells apart the ways in which one text can be compiled.
pub(super) fn compile_file<P: Program>(
    vm: &mut Vm,
    source: Rc<Source>,
    goal: &str,
    compile: impl FnOnce(Rc<Source>, CompileOptions) -> Result<P, CompileError>,
) -> JsResult<P> {
    let entry = vm.backend.cache_entry("bytecode", &[goal.as_bytes(), &source.text]);
    let Some(entry) = entry.filter(|_| !(vm.is_debuggable)(&source)) else { return vm.compile(source, compile) };
    if let Some(bytes) = entry.read() {
        return image::decode(&source, bytes).map_or_else(|| vm.compile(source, compile), Ok);
    }
    let program = vm.compile(source.clone(), compile)?;
    // An empty entry says that the file has no image, so that later runs do not try again.
    let bytes = image::encode(&program, vm.limit().stack_limit()).unwrap_or_default();
    entry.write(&bytes);
    Ok(image::decode(&source, bytes).unwrap_or(program))
}
