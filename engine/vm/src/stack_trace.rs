//! Stack traces: captured cheaply when an error is made, and put into words only if someone reads them.

use std::fmt::Write;

use tierup_bytecode::{BytecodeOffset, FunctionFlags, Instruction, Source};

use crate::{
    Attributes, FrameInfo, JsString, Kind, List, Object, Property, PropertyKey, Store, StringBuilder, Symbol,
    SymbolKind, Value, Vm, key,
};

/// The code and offset of each frame. The offset is negative, as its complement, in a frame that was called by `new`.
/// A foreign frame has its text in place of the code.
#[derive(Clone, Copy)]
pub struct StackTrace(Store);

impl From<StackTrace> for Value {
    fn from(trace: StackTrace) -> Value {
        trace.0.into()
    }
}

/// A frame of another language.
pub struct ForeignFrame {
    /// The address of the JavaScript frame that it was called from, directly or not.
    pub above: usize,
    pub text: String,
}

#[derive(Default)]
struct TraceKey(Option<Symbol>);
crate::trace_fields!(TraceKey { 0 });

/// The private name under which an object that is not an error keeps its trace.
fn trace_key(vm: &Vm) -> PropertyKey {
    (*vm.state::<TraceKey>().edit().0.get_or_insert_with(|| Symbol::new(vm, None, SymbolKind::Private))).into()
}

/// A string that an object has or inherits as a plain value. Finding it runs none of the program.
fn inherited_string(vm: &mut Vm, object: Object, key: PropertyKey) -> Option<JsString> {
    let mut chain = std::iter::successors(Some(object), |object| object.prototype());
    chain.find_map(|object| object.named_property(vm, key))?.value.as_string()
}

impl StackTrace {
    /// The stack as it is now, without the frames up to the innermost call of `hide_up_to`.
    pub fn capture(vm: &mut Vm, hide_up_to: Option<Object>) -> StackTrace {
        let constructor = vm.intrinsic(vm.library.error_constructor);
        let limit = constructor.named_property(vm, key!(vm, "stackTraceLimit"));
        let limit = limit.and_then(|limit| limit.value.as_number()).unwrap_or(0.0) as usize;
        let hidden = hide_up_to.and_then(|function| Value::from(function).as_function());
        let skipped = hidden.and_then(|function| vm.frames().position(|frame| frame.code == function.code()));
        let mut items = List::with_capacity(vm, 1 + 2 * limit.min(10));
        let mut foreign = vm.foreign_frames.map_or(Vec::new(), |frames| frames(vm, limit)).into_iter().peekable();
        let mut frames = vm.frames_by_address();
        for (address, _) in frames.by_ref().take(skipped.map_or(0, |position| position + 1)) {
            while foreign.next_if(|frame| frame.above == address).is_some() {}
        }
        let mut frames = frames.peekable();
        let is_visible = |frame: &FrameInfo| frame.code.info.source.name != Source::BUILTIN_NAME;
        while items.len() / 2 < limit {
            let address = frames.peek().map(|&(address, _)| address);
            if let Some(frame) = foreign.next_if(|frame| address.is_none_or(|address| frame.above == address)) {
                items.push(vm, JsString::from_str(vm, &frame.text));
                items.push(vm, 0);
                continue;
            }
            let Some((_, frame)) = frames.next() else { break };
            if is_visible(&frame) {
                let is_new = frame.code.flags.is_constructor()
                    && frames
                        .peek()
                        .is_some_and(|(_, caller)| matches!(caller.instruction(), Instruction::Construct { .. }));
                items.push(vm, frame.code);
                items.push(vm, if is_new { !(frame.offset.0 as i32) } else { frame.offset.0 as i32 });
            }
        }
        StackTrace(items.into_store())
    }

    /// The trace that an error was made with, or that was attached to another object.
    pub fn of(error: Object) -> Option<StackTrace> {
        let attached = || error.shape().find(trace_key(Vm::of(error.cell()))).map(|(slot, _)| error.slot(slot));
        Store::from_value(if error.kind() == Kind::Error { error.field(0) } else { attached()? }).map(StackTrace)
    }

    /// Makes this an object's trace. Says whether its `stack` will then be made from it on first reading.
    pub fn attach(self, vm: &Vm, object: Object) -> bool {
        let stack = key!(vm, "stack");
        match object.kind() {
            Kind::Error => object.set_field(0, self),
            Kind::Object if object.shape().extensible => {
                if object.shape().find(stack).is_none() {
                    object.add_property(vm, stack, Property::new(Value::EMPTY, Attributes::HIDDEN | Attributes::LAZY));
                }
                object.put(vm, trace_key(vm), self, Attributes::HIDDEN);
            }
            _ => return false,
        }
        object.shape().find(stack).is_some_and(|(slot, _)| object.slot(slot).is_empty())
    }

    /// Each JavaScript frame, innermost first, and whether `new` called it.
    pub fn frames(self) -> impl Iterator<Item = (FrameInfo, bool)> {
        self.entries().filter_map(Result::ok)
    }

    /// The same, with the text of each foreign frame as an `Err`.
    fn entries(self) -> impl Iterator<Item = Result<(FrameInfo, bool), JsString>> {
        self.0.values().chunks_exact(2).map_while(|pair| {
            let offset = pair[1].as_int32()?;
            let Some(code) = pair[0].as_gc() else { return pair[0].as_string().map(Err) };
            Some(Ok((FrameInfo { code, offset: BytecodeOffset(offset.max(!offset) as u32) }, offset < 0)))
        })
    }

    /// The text of `error.stack`, in V8's layout. As in Node.js, it has the name and message that `error` has now.
    pub fn to_text(self, vm: &mut Vm, error: Object) -> JsString {
        let mut text = StringBuilder::new();
        let name = inherited_string(vm, error, key!(vm, "name")).unwrap_or_else(|| JsString::from_str(vm, "Error"));
        text.push_string(name);
        if let Some(message) = inherited_string(vm, error, key!(vm, "message")).filter(|message| !message.is_empty()) {
            text.push_str(if name.is_empty() { "" } else { ": " });
            text.push_string(message);
        }
        for entry in self.entries() {
            let line = entry.map_or_else(|text| text.to_string(), |(frame, is_new)| frame.describe(is_new));
            // Writing to a builder cannot fail.
            let _ = write!(text, "\n    at {line}");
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
        StackTrace::of(self).map_or(Value::UNDEFINED, |trace| trace.to_text(vm, self).into())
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
