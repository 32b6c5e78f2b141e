//! A frame as the debugger sees it: its variables, and evaluating code as if it stood there.

use std::rc::Rc;

use tierup_builtins::promise::attempt;
use tierup_bytecode::{Address, CompileOptions, Instruction, Runtime, Source, Stop, compile_eval};
use tierup_syntax::scope::ScopeKind;
use tierup_vm::{Code, FrameInfo, Gc, JsResult, Scope, Value, Vm, trace_fields};

#[derive(Clone, Copy)]
pub struct Frame {
    pub code: Gc<Code>,
    /// The innermost scope cell, or `undefined`.
    scope: Value,
    stop: usize,
    /// The call that the frame is waiting for, where that is known.
    call: Option<u32>,
}
trace_fields!(Frame { code, scope });

/// One scope of a frame's chain, with its values in words.
pub struct ScopeValues {
    pub title: &'static str,
    /// It belongs to the frame's own function.
    pub is_local: bool,
    pub variables: Vec<(String, String)>,
}

impl Frame {
    pub(super) fn new(code: Gc<Code>, scope: Value, stop: usize) -> Frame {
        Frame { code, scope, stop, call: None }
    }

    pub(super) fn stop(&self) -> &Stop {
        &self.code.linked().bytecode.stops[self.stop]
    }

    pub fn source(&self) -> &Rc<Source> {
        &self.code.info.source
    }

    /// The byte offset in the source.
    pub fn position(&self) -> u32 {
        self.call.unwrap_or(self.stop().position)
    }

    /// Gives each frame of `stack` the position of its twin among the engine's, which come innermost first.
    pub(super) fn with_exact_positions(stack: &[Frame], running: impl Iterator<Item = FrameInfo>) -> Vec<Frame> {
        // The first call of an async function is still there while its body runs, in a frame of its own.
        let starts_body =
            |it: &FrameInfo| matches!(it.instruction(), Instruction::CallRuntime { function: Runtime::StartAsync, .. });
        let mut running = running.filter(|frame| !starts_body(frame));
        let mut frames = stack.to_vec();
        for frame in frames.iter_mut().rev() {
            frame.call = running.find(|twin| twin.code == frame.code).map(FrameInfo::position);
        }
        frames
    }

    fn read(&self, vm: &mut Vm, name: &str, address: Address) -> JsResult<Value> {
        let Address::Slot { depth, index, is_boxed } = address else {
            return Ok(evaluate(vm, None, name)?.unwrap_or(Value::EMPTY));
        };
        let cell = |value| Scope::from_value(value).expect("the stop describes the scope cells");
        let value = (0..depth).fold(cell(self.scope), |scope, _| cell(scope.parent())).get(index);
        Ok(if is_boxed { cell(value).get(0) } else { value })
    }

    /// The scopes that hold anything, innermost first.
    pub fn scopes(&self, vm: &mut Vm) -> JsResult<Vec<ScopeValues>> {
        let (mut scopes, mut body): (Vec<_>, _) = (Vec::new(), Vec::new());
        for scope in self.stop().scopes() {
            let mut variables = Vec::new();
            let object = scope.object.map(|address| ("(object)".to_owned(), address));
            for (name, address) in scope.variables.into_iter().chain(object) {
                let value = self.read(vm, &name, address)?;
                let says_nothing = value.is_undefined() || value == vm.global().into();
                if !(says_nothing && matches!(&*name, "this" | "(object)")) {
                    variables.push((name, summary(vm, value)?));
                }
            }
            // To the user, a function's body and its parameters are one scope.
            if scope.kind == ScopeKind::Body {
                body = variables;
                continue;
            }
            variables.append(&mut body);
            let title = match scope.kind {
                ScopeKind::Script => "Global",
                ScopeKind::Module => "Module",
                ScopeKind::Eval => "Eval",
                ScopeKind::Block | ScopeKind::Switch => "Block",
                ScopeKind::Catch => "Catch",
                ScopeKind::With => "With",
                _ if scope.is_outer => "Closure",
                _ => "Local",
            };
            if !variables.is_empty() {
                scopes.push(ScopeValues { title, is_local: !scope.is_outer, variables });
            }
        }
        Ok(scopes)
    }
}

fn summary(vm: &mut Vm, value: Value) -> JsResult<String> {
    if value.is_empty() {
        return Ok("<uninitialized>".to_owned());
    }
    Ok(attempt(vm, |vm| crate::host::inspect::inspect_to_depth(vm, value, 0))?.unwrap_or_else(|_| value.to_string()))
}

/// Runs `text` as a direct `eval` in the frame would, or else in the global scope. Gives its value or its exception.
pub fn evaluate(vm: &mut Vm, frame: Option<Frame>, text: &str) -> JsResult<Result<Value, Value>> {
    let realm = frame.map_or(vm.realm(), |frame| frame.code.realm);
    let compile = |source, options: CompileOptions| {
        let site = frame.as_ref().map(|frame| &frame.stop().site);
        compile_eval(source, site, CompileOptions { debuggable: false, ..options })
    };
    // The name lets `import()` find files beside the frame's own.
    let name = frame.map_or("[debugger]".to_owned(), |it| format!("{}{}", it.source().name, Source::DYNAMIC_SUFFIX));
    vm.in_realm(realm, |vm| {
        attempt(vm, |vm| {
            let info = vm.compile(Source::new(name, text), compile)?;
            let function = vm.close_over(info, frame.map_or(Value::UNDEFINED, |frame| frame.scope));
            vm.call(function, vm.global().into(), &[])
        })
    })
}
