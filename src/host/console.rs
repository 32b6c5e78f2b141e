//! `console`, and the two output streams.

use std::collections::HashMap;
use std::io::Write;
use std::time::Duration;

use tierup_vm::{Call, ErrorKind, Intrinsic, JsResult, Member, Trace, Tracer, Value, Vm, key};

use super::inspect::format;
use super::{internal, natives, operation, to_text};

pub(super) static GLOBALS: [Member; 1] = [Member::intrinsic("console", &CONSOLE)];

static CONSOLE: Intrinsic = Intrinsic::object(
    "console",
    &[
        operation("log", 0, log),
        operation("info", 0, log),
        operation("debug", 0, log),
        operation("error", 0, warn),
        operation("warn", 0, warn),
        operation("dir", 0, |vm, call| {
            let text = natives::inspect_with_options(vm, call)?;
            print_values(vm, Stream::Output, &[text])
        }),
        operation("table", 0, |vm, call| {
            let table = internal::TABLE.exports(vm)?;
            let text = vm.call(table, Value::UNDEFINED, call.args)?;
            print_values(vm, Stream::Output, &[text])
        }),
        operation("trace", 0, trace),
        operation("assert", 0, assert),
        operation("group", 0, group),
        operation("groupCollapsed", 0, group),
        operation("groupEnd", 0, |vm, _| change(vm, |state| state.groups = state.groups.saturating_sub(1))),
        operation("count", 0, count),
        operation("countReset", 0, |vm, call| {
            label(vm, call).and_then(|label| change(vm, |state| state.counts.remove(&label)))
        }),
        operation("time", 0, |vm, call| {
            let (label, now) = (label(vm, call)?, vm.clock().read());
            change(vm, |state| state.timers.insert(label, now))
        }),
        operation("timeLog", 0, |vm, call| label(vm, call).and_then(|label| log_time(vm, &label))),
        operation("timeEnd", 0, |vm, call| {
            let label = label(vm, call)?;
            log_time(vm, &label)?;
            change(vm, |state| state.timers.remove(&label))
        }),
        Member::to_string_tag("console"),
    ],
);

#[derive(Clone, Copy)]
pub(super) enum Stream {
    Output,
    Error,
}

impl Stream {
    /// A reader that has gone away, as `head` does, ends the program quietly.
    pub fn write(self, vm: &mut Vm, bytes: &[u8]) -> JsResult<Value> {
        let written = match self {
            Stream::Output => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
            Stream::Error => std::io::stderr().write_all(bytes),
        };
        match written {
            Ok(()) => Ok(Value::UNDEFINED),
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Err(super::shell::exit(vm, 0)),
            Err(error) => Err(vm.throw_error(ErrorKind::Error, &format!("cannot write the output: {error}"))),
        }
    }
}

#[derive(Default)]
struct State {
    groups: usize,
    counts: HashMap<String, u64>,
    timers: HashMap<String, Duration>,
}

/// About what a counter or a timer takes.
const LABEL_BYTES: usize = 128;

impl State {
    fn bytes(&self) -> usize {
        LABEL_BYTES * (self.counts.len() + self.timers.len())
    }
}

impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.count_external(self.bytes());
    }
}

fn change<T>(vm: &Vm, change: impl FnOnce(&mut State) -> T) -> JsResult<Value> {
    let mut state = vm.state::<State>().edit();
    let before = state.bytes();
    change(&mut state);
    vm.heap.add_external(state.bytes().saturating_sub(before));
    Ok(Value::UNDEFINED)
}

fn print(vm: &mut Vm, stream: Stream, mut text: String) -> JsResult<Value> {
    let indent = "  ".repeat(vm.state::<State>().groups);
    if !indent.is_empty() {
        text = indent.clone() + &text.replace('\n', &format!("\n{indent}"));
    }
    stream.write(vm, (text + "\n").as_bytes())
}

fn print_values(vm: &mut Vm, stream: Stream, values: &[Value]) -> JsResult<Value> {
    format(vm, values).and_then(|text| print(vm, stream, text))
}

fn log(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    print_values(vm, Stream::Output, call.args)
}

fn warn(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    print_values(vm, Stream::Error, call.args)
}

fn trace(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let message = format(vm, call.args)?;
    let stack = vm.new_error(ErrorKind::Error, &message).get(vm, key!(vm, "stack"))?;
    let text = to_text(vm, stack)?.replacen("Error", "Trace", 1);
    print(vm, Stream::Error, text)
}

fn assert(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.arg(0).to_boolean() {
        return Ok(Value::UNDEFINED);
    }
    let message = format(vm, call.rest(1))?;
    print(vm, Stream::Error, format!("Assertion failed{}{message}", if message.is_empty() { "" } else { ": " }))
}

fn group(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if !call.args.is_empty() {
        log(vm, call)?;
    }
    change(vm, |state| state.groups += 1)
}

fn label(vm: &mut Vm, call: &Call<'_>) -> JsResult<String> {
    if call.arg(0).is_undefined() { Ok("default".to_owned()) } else { to_text(vm, call.arg(0)) }
}

fn count(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let label = label(vm, call)?;
    let count = *vm.state::<State>().edit().counts.entry(label.clone()).and_modify(|count| *count += 1).or_insert(1);
    print(vm, Stream::Output, format!("{label}: {count}"))
}

fn log_time(vm: &mut Vm, label: &str) -> JsResult<Value> {
    match vm.state::<State>().timers.get(label).map(|&start| (vm.clock().read() - start).as_secs_f64()) {
        Some(seconds) => print(vm, Stream::Output, format!("{label}: {:.3}ms", seconds * 1e3)),
        None => print(vm, Stream::Error, format!("Warning: No such label '{label}' for console.time()")),
    }
}
