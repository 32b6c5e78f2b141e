//! The debugger's half in the engine: it follows debuggable code, and decides when to pause.
//!
//! Debuggable code reports each call, statement and return through `CallRuntime`, in whatever tier it runs. From those
//! reports this keeps a stack of its own, in which a frame is a scope cell and a stop. It never reads a native frame, so
//! optimized and inlined frames are like any others, and a stack can be kept after an exception has unwound it.

mod breakpoints;
mod frame;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tierup_bytecode::{Source, StopKind};
use tierup_vm::{Gc, JsResult, Throw, Value, Vm, trace_fields};

pub use breakpoints::{Breakpoint, BreakpointId, Breakpoints, Place, names_file};
pub use frame::{Frame, ScopeValues, evaluate};

use super::{Host, INTERNAL_PREFIX};

/// A rejection is found to be unhandled only after other exceptions may have been thrown, so several stacks are kept.
const KEPT_THROWS: usize = 32;

/// Why the program has paused.
pub enum Cause {
    Step,
    Breakpoint(BreakpointId),
    /// The condition of a breakpoint threw this.
    FailedCondition(BreakpointId, Value),
    DebuggerStatement,
    Interrupt,
    /// The frame that was to be finished has returned this.
    Returned(Value),
}

/// How to go on. A depth counts frames from the outermost, which is 0.
#[derive(Clone, Copy, Default)]
pub enum Resume {
    #[default]
    Continue,
    /// To the next statement of any function.
    Step,
    /// To the next statement of the frame at this depth, or of a caller.
    Next(usize),
    /// Until the frame at this depth returns.
    Finish(usize),
}

/// The user's side of the debugger.
pub trait Client {
    /// `frames` has the outermost first, and is never empty. The program does not pause again until this returns.
    fn paused(&mut self, vm: &mut Vm, cause: Cause, frames: &[Frame]) -> JsResult<Resume>;
}

#[derive(Default)]
pub struct Debugger {
    pub breakpoints: Breakpoints,
    stack: Vec<Frame>,
    resume: Resume,
    /// The coroutine that `resume` was about when it was suspended. Stepping goes on once it is resumed.
    awaited: Option<Value>,
    /// Recent exceptions, the newest last, each with the stack that it was thrown from.
    throws: VecDeque<(Value, Vec<Frame>)>,
    /// The depth of the frame that the newest exception left last, until any frame reports something else.
    unwinding: Option<usize>,
    /// Taken while the program is paused.
    client: Option<Rc<RefCell<dyn Client>>>,
    interrupt: Arc<AtomicBool>,
}
trace_fields!(Debugger { stack, awaited, throws });

impl Debugger {
    pub fn of(vm: &Vm) -> Gc<Debugger> {
        vm.state()
    }

    /// Makes all of the program that is compiled from now on debuggable, and pauses at its first statement. Setting
    /// `interrupt` pauses it at the next one.
    pub fn attach(vm: &mut Vm, client: Rc<RefCell<dyn Client>>, interrupt: Arc<AtomicBool>) {
        vm.is_debuggable = |source| source.name != Source::BUILTIN_NAME && !source.name.starts_with(INTERNAL_PREFIX);
        *Debugger::of(vm).edit() =
            Debugger { client: Some(client), interrupt, resume: Resume::Step, ..Debugger::default() };
    }

    /// Lets the program run on without ever pausing.
    pub fn detach(vm: &Vm) {
        Debugger::of(vm).edit().client = None;
    }

    /// The stack from which the exception that ended the program was thrown, outermost first. It stays valid as long as
    /// the debugger is detached.
    pub fn stack_of_uncaught(vm: &Vm) -> Option<Vec<Frame>> {
        let exception = Host::of(vm).last_exception;
        Debugger::of(vm).throws.iter().rfind(|(thrown, _)| *thrown == exception).map(|(_, stack)| stack.clone())
    }
}

fn index(value: Value) -> usize {
    value.as_int32().expect("the generator passes an integer") as usize
}

pub(super) fn enter(vm: &mut Vm, args: &[Value]) -> Value {
    let code = args[0].as_function().expect("the generator passes the callee").code();
    let mut debugger = Debugger::of(vm).edit();
    let depth = debugger.stack.len();
    debugger.breakpoints.note_running(&code.info, vm.limit().stack_limit());
    debugger.stack.push(Frame::new(code, args[1], index(args[2])));
    debugger.unwinding = None;
    if debugger.client.is_some() && debugger.awaited.take_if(|awaited| *awaited == args[3]).is_some() {
        debugger.resume = match debugger.resume {
            Resume::Finish(_) => Resume::Finish(depth),
            _ => Resume::Next(depth),
        };
    }
    Value::int32(depth as i32)
}

pub(super) fn stop(vm: &mut Vm, args: &[Value]) -> JsResult<Value> {
    let (debugger, depth) = (Debugger::of(vm), index(args[0]));
    let frame = Frame::new(debugger.stack[depth].code, args[1], index(args[2]));
    {
        let mut debugger = debugger.edit();
        debugger.stack.truncate(depth);
        debugger.stack.push(frame);
        debugger.unwinding = None;
    }
    let is_stepping = match debugger.resume {
        Resume::Step => true,
        Resume::Next(deepest) => depth <= deepest && debugger.awaited.is_none(),
        Resume::Continue | Resume::Finish(_) => false,
    };
    let cause = match frame.stop().kind {
        StopKind::Debugger => Some(Cause::DebuggerStatement),
        _ if debugger.interrupt.load(Ordering::Relaxed) => Some(Cause::Interrupt),
        _ => is_stepping.then_some(Cause::Step),
    };
    if cause.is_none() && debugger.breakpoints.at(frame).next().is_none() {
        return Ok(Value::UNDEFINED);
    }
    pause(vm, 0, |vm| Ok(reached_breakpoint(vm, frame)?.or(cause)))
}

fn reached_breakpoint(vm: &mut Vm, frame: Frame) -> JsResult<Option<Cause>> {
    let here: Vec<_> = Debugger::of(vm).breakpoints.at(frame).map(|it| (it.id, it.condition.clone())).collect();
    for (id, condition) in here {
        match condition.map_or(Ok(Ok(Value::TRUE)), |text| evaluate(vm, Some(frame), &text))? {
            Ok(value) if value.to_boolean() => return Ok(Some(Cause::Breakpoint(id))),
            Ok(_) => {}
            Err(exception) => return Ok(Some(Cause::FailedCondition(id, exception))),
        }
    }
    Ok(None)
}

pub(super) fn leave(vm: &mut Vm, args: &[Value]) -> JsResult<Value> {
    let (debugger, depth, coroutine) = (Debugger::of(vm), index(args[0]), args[2]);
    debugger.edit().stack.truncate(depth);
    match stepping_in(debugger, depth) {
        Some(_) if !coroutine.is_undefined() => debugger.edit().awaited = Some(coroutine),
        Some(Resume::Finish(_)) if depth > 0 => return pause(vm, 1, |_| Ok(Some(Cause::Returned(args[1])))),
        Some(_) => step_out(debugger, depth),
        None => {}
    }
    Ok(Value::UNDEFINED)
}

pub(super) fn unwind(vm: &mut Vm, args: &[Value]) -> Throw {
    let (debugger, depth, exception) = (Debugger::of(vm), index(args[0]), args[1]);
    let is_under_way = debugger.throws.back().is_some_and(|(last, _)| *last == exception)
        && (exception.is_object() || debugger.unwinding == Some(depth + 1));
    if debugger.client.is_some() && !is_under_way {
        let mut debugger = debugger.edit();
        if debugger.throws.len() == KEPT_THROWS {
            debugger.throws.pop_front();
        }
        let stack = debugger.stack[..=depth].to_vec();
        debugger.throws.push_back((exception, stack));
    }
    debugger.edit().stack.truncate(depth);
    debugger.edit().unwinding = Some(depth);
    if stepping_in(debugger, depth).is_some() {
        step_out(debugger, depth);
    }
    vm.throw(exception)
}

/// The step that is under way, if it is about the frame at `depth`.
fn stepping_in(debugger: Gc<Debugger>, depth: usize) -> Option<Resume> {
    let is_about = matches!(debugger.resume, Resume::Next(it) | Resume::Finish(it) if it == depth);
    (is_about && debugger.awaited.is_none() && debugger.client.is_some()).then_some(debugger.resume)
}

fn step_out(debugger: Gc<Debugger>, depth: usize) {
    debugger.edit().resume = depth.checked_sub(1).map_or(Resume::Step, Resume::Next);
}

/// Pauses if `cause` gives one. The innermost `gone` frames of the engine have left the debugger's stack already.
fn pause(vm: &mut Vm, gone: usize, cause: impl FnOnce(&mut Vm) -> JsResult<Option<Cause>>) -> JsResult<Value> {
    let debugger = Debugger::of(vm);
    let Some(client) = debugger.edit().client.take() else { return Ok(Value::UNDEFINED) };
    if let Some(cause) = cause(vm)? {
        let frames = Frame::with_exact_positions(&debugger.stack, vm.frames().skip(gone));
        let resume = client.borrow_mut().paused(vm, cause, &frames)?;
        let mut debugger = debugger.edit();
        (debugger.resume, debugger.awaited) = (resume, None);
        debugger.interrupt.store(false, Ordering::Relaxed);
    }
    debugger.edit().client = Some(client);
    Ok(Value::UNDEFINED)
}
