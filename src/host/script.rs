//! From source text to running code, and back from an error to its place in the text.

use std::path::Path;
use std::rc::Rc;

use tierup_builtins::promise::attempt;
use tierup_bytecode::{FunctionInfo, Source, compile_script};
use tierup_vm::{JsResult, Object, Trace, Tracer, Value, Vm};

use super::modules::resolve::{self, Format};
use super::modules::{self, commonjs};

/// A compiled script. It holds nothing of any heap, so any engine of the thread can run it.
pub struct Script(Rc<FunctionInfo>);

impl Script {
    pub fn compile(vm: &mut Vm, name: &str, text: Vec<u8>) -> JsResult<Script> {
        vm.compile(Source::new(name, text), compile_script).map(Script)
    }

    pub fn run(&self, vm: &mut Vm) -> JsResult<Value> {
        let function = vm.close_over(self.0.clone(), Value::UNDEFINED);
        vm.call(function, vm.global().into(), &[])
    }
}

/// Runs a script in the current realm.
pub fn run(vm: &mut Vm, name: &str, text: Vec<u8>) -> JsResult<Value> {
    vm.run_script(Source::new(name, text))
}

/// The same for a file, which may be in the code cache.
pub(super) fn run_file(vm: &mut Vm, name: &str, text: String) -> JsResult<Value> {
    Script(super::cache::compile_file(vm, Source::new(name, text), "script", compile_script)?).run(vm)
}

/// Runs a file that the user named, in the way that its name and its package ask for.
pub(crate) fn run_main(vm: &mut Vm, path: &Path, text: String) -> JsResult<Value> {
    super::node::note_main(vm, path)?;
    let result = match resolve::format(path) {
        Format::Module => modules::run_main(vm, path, text),
        Format::CommonJs if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cjs")) => {
            commonjs::require_file(vm, &resolve::real_path(path), Some(text))
        }
        _ => run_file(vm, &path.to_string_lossy(), text),
    };
    result.or_else(|throw| super::node::uncaught(vm, throw).map(|()| Value::UNDEFINED))
}

/// A value as source text, with its lone surrogates kept.
pub fn source_text(vm: &mut Vm, value: Value) -> JsResult<Vec<u8>> {
    Ok(tierup_syntax::wtf8_from_utf16(value.to_js_string(vm)?.chars().units()))
}

/// The last error about an import, which no frame of the stack points to, and the place of that import.
#[derive(Default)]
struct ImportError(Option<(Object, Rc<Source>, u32)>);

impl Trace for ImportError {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|(error, ..)| error.trace(tracer));
    }
}

/// Runs something on behalf of the import at `position`, which is then the place of any error that has no better one.
pub(super) fn located<T>(
    vm: &mut Vm,
    source: &Rc<Source>,
    position: u32,
    run: impl FnOnce(&mut Vm) -> JsResult<T>,
) -> JsResult<T> {
    attempt(vm, run)?.map_err(|exception| {
        vm.state::<ImportError>().edit().0 = exception.as_object().map(|error| (error, source.clone(), position));
        vm.throw(exception)
    })
}

/// The source and offset that an error of compiling or importing is about.
pub(crate) fn error_place(vm: &Vm, error: Object) -> Option<(Rc<Source>, u32)> {
    tierup_vm::runtime::compile_error_place(vm, error).or_else(|| {
        let last = vm.state::<ImportError>().0.clone().filter(|last| last.0 == error);
        last.map(|(_, source, position)| (source, position))
    })
}

/// Whether text is a script, could become one with more lines, or neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completeness {
    Whole,
    Unfinished,
    Wrong,
}

pub fn completeness(vm: &mut Vm, text: &str) -> Completeness {
    let failure = vm.compile(Source::new("", text), |source, options| Ok(compile_script(source, options).err()));
    let Ok(Some(error)) = failure else { return Completeness::Whole };
    let spans_lines = ["Unterminated template", "Unterminated comment"].iter().any(|it| error.message.starts_with(it));
    if spans_lines || error.position as usize >= text.trim_end().len() {
        Completeness::Unfinished
    } else {
        Completeness::Wrong
    }
}
