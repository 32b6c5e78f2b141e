//! Stack traces: captured cheaply when an error is made, and put into words only if someone reads them.

use std::fmt::Write;

use tierup_bytecode::{BytecodeOffset, FunctionFlags, Instruction, Source};

use crate::{FrameInfo, JsString, List, Object, PropertyKey, Store, StringBuilder, Value, Vm, key};

/// The error's name and message when it was made, then the code and offset of each frame. The offset is negative,
/// as its complement, in a frame that was called by `new`.
#[derive(Clone, Copy)]
pub struct StackTrace(Store);

impl From<StackTrace> for Value {
    fn from(trace: StackTrace) -> Value {
        trace.0.into()
    }
}

/// A string that an object has or inherits as a plain value. Finding it runs none of the program.
fn inherited_string(vm: &mut Vm, object: Object, key: PropertyKey) -> Value {
    let mut chain = std::iter::successors(Some(object), |object| object.prototype());
    let found = chain.find_map(|object| object.named_property(vm, key));
    found.map(|property| property.value).filter(|value| value.is_string()).unwrap_or_default()
}

impl StackTrace {
    /// The stack as it is now, for `error`, without the frames up to the innermost call of `hide_up_to`.
    pub fn capture(vm: &mut Vm, error: Object, hide_up_to: Option<Object>) -> StackTrace {
        let constructor = vm.intrinsic(vm.library.error_constructor);
        let limit = constructor.named_property(vm, key!(vm, "stackTraceLimit"));
        let limit = limit.and_then(|limit| limit.value.as_number()).unwrap_or(0.0) as usize;
        let hidden = hide_up_to.and_then(|function| Value::from(function).as_function());
        let skipped = hidden.and_then(|function| vm.frames().position(|frame| frame.code == function.code()));
        let mut items = List::with_capacity(vm, 2 + 2 * limit.min(10));
        for key in [key!(vm, "name"), key!(vm, "message")] {
            let part = inherited_string(vm, error, key);
            items.push(vm, part);
        }
        let frames = vm.frames().skip(skipped.map_or(0, |position| position + 1));
        let mut frames = frames.filter(|frame| frame.code.info.source.name != Source::BUILTIN_NAME).peekable();
        while let Some(frame) = frames.next().filter(|_| items.len() / 2 <= limit) {
            let is_new = frame.code.flags.is_constructor()
                && frames.peek().is_some_and(|caller| matches!(caller.instruction(), Instruction::Construct { .. }));
            items.push(vm, frame.code);
            items.push(vm, if is_new { !(frame.offset.0 as i32) } else { frame.offset.0 as i32 });
        }
        StackTrace(items.into_store())
    }

    /// The trace that an error object was made with.
    pub fn of(error: Object) -> Option<StackTrace> {
        (error.kind() == crate::Kind::Error).then(|| Store::from_value(error.field(0)).map(StackTrace))?
    }

    /// Each frame, innermost first, and whether `new` called it.
    pub fn frames(self) -> impl Iterator<Item = (FrameInfo, bool)> {
        self.0.values()[2..].chunks_exact(2).map_while(|pair| {
            let (code, offset) = (pair[0].as_gc()?, pair[1].as_int32()?);
            Some((FrameInfo { code, offset: BytecodeOffset(offset.max(!offset) as u32) }, offset < 0))
        })
    }

    /// The text of `error.stack`, in V8's layout.
    pub fn to_text(self, vm: &Vm) -> JsString {
        let mut text = StringBuilder::new();
        let name = self.0.get(0).as_string().unwrap_or_else(|| JsString::from_str(vm, "Error"));
        text.push_string(name);
        if let Some(message) = self.0.get(1).as_string().filter(|message| !message.is_empty()) {
            text.push_str(if name.is_empty() { "" } else { ": " });
            text.push_string(message);
        }
        for (frame, is_new) in self.frames() {
            // Writing to a builder cannot fail.
            let _ = write!(text, "\n    at {}", frame.describe(is_new));
        }
        JsString::new(vm, text.chars())
    }
}

impl FrameInfo {
    pub fn instruction(self) -> Instruction {
        self.code.linked().bytecode.instructions[self.offset.index()]
    }

    /// The byte offset in the source.
    pub fn position(self) -> u32 {
        self.code.linked().bytecode.positions[self.offset.index()]
    }

    /// One line of a stack trace, without the `at`.
    pub fn describe(self, is_new: bool) -> String {
        let info = &self.code.info;
        let (line, column) = info.source.line_column(self.position());
        let place = format!("{}:{line}:{column}", info.source.name);
        match info.display_name().to_string() {
            name if is_new => format!("new {} ({place})", if name.is_empty() { "<anonymous>" } else { &name }),
            name if name.is_empty() || info.flags.contains(FunctionFlags::TOP_LEVEL) => place,
            name => format!("{name} ({place})"),
        }
    }
}

impl Object {
    pub(crate) fn make_error_stack(self, vm: &mut Vm) -> Value {
        StackTrace::of(self).map_or(Value::UNDEFINED, |trace| trace.to_text(vm).into())
    }
}

/// The last value with no stack of its own that a `throw` statement threw, and the innermost frames at that time.
#[derive(Default)]
struct LastThrow(Value, Vec<FrameInfo>);

impl crate::Trace for LastThrow {
    fn trace(&self, tracer: &mut crate::Tracer) {
        self.0.trace(tracer);
        self.1.iter().for_each(|frame| frame.code.trace(tracer));
    }
}

impl Vm {
    /// Throws for the `Throw` instruction, so that the host can say where an uncaught value came from.
    pub fn throw_statement(&mut self, exception: Value) -> crate::Throw {
        if exception.as_kind(crate::Kind::Error).is_none() {
            let mut last = self.state::<LastThrow>().edit();
            last.0 = exception;
            last.1.clear();
            last.1.extend(self.frames().take(10));
        }
        self.throw(exception)
    }

    /// Where a value that is not an error was thrown, if it was the last such.
    pub fn frames_of_throw(&self, exception: Value) -> Vec<FrameInfo> {
        let last = self.state::<LastThrow>();
        if last.0 == exception { last.1.clone() } else { Vec::new() }
    }
}
