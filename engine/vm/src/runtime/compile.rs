//! From source text to running code: scripts, `eval`, the `Function` constructor, and functions on their first call.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_backend::Interrupt;
use tierup_bytecode::{
    Bytecode, CompileError, CompileErrorKind, CompileOptions, EvalSite, FunctionInfo, Source, StackLimit,
};
use tierup_syntax::wtf8_from_utf16;

use crate::{Code, Function, Gc, Intrinsic, JsResult, JsString, Object, Throw, Trace, Tracer, Value, Vm};

/// <https://tc39.es/ecma262/#sec-eval-x>
pub static EVAL: Intrinsic = Intrinsic::function("eval", 1, |vm, call| eval(vm, call.arg(0), None), &[]);

/// The last error of the front end, and where in the source it is.
#[derive(Default)]
struct LastError(RefCell<Option<(Object, Rc<Source>, u32)>>);

impl Trace for LastError {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.borrow().iter().for_each(|(error, ..)| error.trace(tracer));
    }
}

/// The source and the byte offset that `error` is about, if it is the one that compiling last failed with.
pub fn compile_error_place(vm: &Vm, error: Object) -> Option<(Rc<Source>, u32)> {
    let last = vm.state::<LastError>().0.borrow().clone();
    last.filter(|last| last.0 == error).map(|(_, source, position)| (source, position))
}

fn throw_compile_error(vm: &mut Vm, source: &Rc<Source>, error: CompileError) -> Throw {
    let kind = match error.kind {
        CompileErrorKind::Syntax => crate::ErrorKind::Syntax,
        CompileErrorKind::Limit => crate::ErrorKind::Range,
        CompileErrorKind::Interrupted => return vm.terminate(),
    };
    let exception = vm.new_error(kind, &error.message);
    vm.state::<LastError>().edit().0.replace(Some((exception, source.clone(), error.position)));
    vm.throw(exception)
}

impl Vm {
    /// Runs one of the bytecode crate's `compile_` functions, and throws its error.
    pub fn compile<T>(
        &mut self,
        source: Rc<Source>,
        compile: impl FnOnce(Rc<Source>, CompileOptions) -> Result<T, CompileError>,
    ) -> JsResult<T> {
        let _compiling = tierup_backend::sampler::Activity::Compiling.begin();
        self.heap.add_external(self.sources.borrow_mut().add(&source));
        let debuggable = (self.is_debuggable)(&source);
        self.run_front_end(&source, |options| compile(source.clone(), CompileOptions { debuggable, ..options }))
    }

    fn run_front_end<T>(
        &mut self,
        source: &Rc<Source>,
        run: impl FnOnce(CompileOptions) -> Result<T, CompileError>,
    ) -> JsResult<T> {
        let result = run(CompileOptions {
            stack_limit: StackLimit(self.limit().stack_limit()),
            is_interrupted: &|| self.limit().is_pending(Interrupt::Terminate),
            check_regexp: self.library.check_regexp,
            debuggable: false,
        });
        result.map_err(|error| throw_compile_error(self, source, error))
    }

    /// A closure of compiled source text in the current realm. `scope` is a `Scope` or `undefined`.
    pub fn close_over(&mut self, info: Rc<FunctionInfo>, scope: Value) -> Function {
        let code = Code::new(self, info);
        Function::new(self, code, scope)
    }

    /// Runs a script in the current realm, and gives its completion value.
    pub fn run_script(&mut self, source: Rc<Source>) -> JsResult<Value> {
        let info = self.compile(source, tierup_bytecode::compile_script)?;
        self.run_program(info)
    }

    fn run_program(&mut self, info: Rc<FunctionInfo>) -> JsResult<Value> {
        let function = self.close_over(info, Value::UNDEFINED);
        self.call(function, self.global().into(), &[])
    }

    /// The function that `Function(...args)` makes, with the default prototype of its kind. `keywords` is `function`,
    /// `function*`, `async function` or `async function*`.
    pub fn create_dynamic_function(&mut self, keywords: &str, args: &[Value]) -> JsResult<Object> {
        let (parameters, body) = args.split_at(args.len().saturating_sub(1));
        let mut text = format!("{keywords} anonymous(").into_bytes();
        for (index, parameter) in parameters.iter().enumerate() {
            text.extend((index > 0).then_some(b','));
            text.extend(source_text(parameter.to_js_string(self)?));
        }
        let parameters_end = text.len() as u32 + 1;
        text.extend(b"\n) {\n");
        if let Some(body) = body.first() {
            text.extend(source_text(body.to_js_string(self)?));
        }
        text.extend(b"\n}");
        let info = self.compile(Source::new(self.dynamic_source_name(), text), |source, options| {
            tierup_bytecode::compile_dynamic_function(source, parameters_end, options)
        })?;
        self.run_program(info).map(super::object)
    }

    /// Code made at run time imports relative to the file that made it, so its name keeps that file's.
    fn dynamic_source_name(&self) -> String {
        let caller = self.frames().next().map_or(String::new(), |frame| frame.code.info.source.name.clone());
        format!("{}{}", caller.trim_end_matches(Source::DYNAMIC_SUFFIX), Source::DYNAMIC_SUFFIX)
    }
}

fn source_text(text: JsString) -> Vec<u8> {
    match text.chars() {
        crate::Chars::Latin1(bytes) if bytes.is_ascii() => bytes.to_vec(),
        chars => wtf8_from_utf16(chars.units()),
    }
}

/// <https://tc39.es/ecma262/#sec-performeval>. A direct one has its site and the scope there.
fn eval(vm: &mut Vm, text: Value, direct: Option<(&Rc<EvalSite>, Value)>) -> JsResult<Value> {
    let Some(text) = text.as_string() else { return Ok(text) };
    let (site, scope) = direct.unzip();
    let (cache, text) = (vm.state::<EvalCache>(), source_text(text));
    // Each evaluation of a tagged template must give an array of its own.
    let key = site.filter(|_| text.len() <= EvalCache::LONGEST && !text.contains(&b'`'));
    let key = key.map(|site| (Rc::as_ptr(site), text.clone()));
    let known =
        key.as_ref().and_then(|key| cache.0.get(key)).map(|&(code, _)| code).filter(|code| code.realm == vm.realm());
    let code = match known {
        Some(code) => code,
        None => {
            let (source, within) = (Source::new(vm.dynamic_source_name(), text), site.map(Rc::as_ref));
            let info = vm.compile(source, |source, options| tierup_bytecode::compile_eval(source, within, options))?;
            let code = Code::new(vm, info);
            if let Some((key, site)) = key.zip(site) {
                cache.edit().insert(key, code, site.clone());
            }
            code
        }
    };
    let function = Function::new(vm, code, scope.unwrap_or_default());
    vm.call(function, vm.global().into(), &[])
}

/// The code of recent short texts given to direct `eval`, by site and text. An entry keeps its site, and so its key.
#[derive(Default)]
struct EvalCache(FxHashMap<EvalKey, (Gc<Code>, Rc<EvalSite>)>);
type EvalKey = (*const EvalSite, Vec<u8>);

impl EvalCache {
    const LONGEST: usize = 256;
    const CAPACITY: usize = 128;

    fn insert(&mut self, key: EvalKey, code: Gc<Code>, site: Rc<EvalSite>) {
        if self.0.len() == Self::CAPACITY {
            self.0.clear();
        }
        self.0.insert(key, (code, site));
    }
}

impl Trace for EvalCache {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.values().for_each(|(code, _)| code.trace(tracer));
    }
}

pub(super) fn direct_eval(vm: &mut Vm, text: Value, scope: Value, caller: Value, site: Value) -> JsResult<Value> {
    let code = Function(super::object(caller)).code();
    let site = code.linked().bytecode.eval_sites[super::count(site)].clone();
    eval(vm, text, Some((&site, scope)))
}

/// Compiles a function on its first call.
pub(crate) fn compile_lazily(vm: &mut Vm, info: &FunctionInfo) -> JsResult<Bytecode> {
    vm.run_front_end(&info.source, |options| info.compile(options))
}
