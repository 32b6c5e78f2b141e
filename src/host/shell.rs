//! The globals that engine shells have in common.

use std::path::PathBuf;

use tierup_builtins::binary::Buffer;
use tierup_heap::CollectionKind;
use tierup_vm::{Call, Intrinsic, JsResult, JsString, List, Member, Object, Throw, Value, Vm};

use super::console::Stream;
use super::{Host, from_text, script, to_text};
use crate::Error;
use crate::interrupt::Stop;

pub(super) static GLOBALS: [Member; 11] = [
    Member::method("print", 1, |vm, call| print(vm, call, Stream::Output)),
    Member::method("printErr", 1, |vm, call| print(vm, call, Stream::Error)),
    Member::method("load", 1, load),
    Member::method("loadString", 1, |vm, call| {
        let text = to_text(vm, call.arg(0))?;
        script::run(vm, "[loadString]", text.into_bytes())
    }),
    Member::method("read", 1, read),
    Member::method("readFile", 1, read),
    Member::method("runString", 1, run_string),
    Member::method("quit", 1, quit),
    Member::method("gc", 0, |vm, _| {
        vm.clear_dead_registers();
        vm.heap.collect(CollectionKind::Major);
        Ok(Value::UNDEFINED)
    }),
    Member::computed("arguments", arguments),
    Member::intrinsic("performance", &PERFORMANCE),
];

static PERFORMANCE: Intrinsic = Intrinsic::object(
    "performance",
    &[
        Member::method("now", 0, |vm, _| Ok((vm.clock().read().as_secs_f64() * 1e3).into())),
        Member::computed("timeOrigin", |vm| (vm.clock().origin().as_secs_f64() * 1e3).into()),
    ],
);

fn print(vm: &mut Vm, call: &Call<'_>, stream: Stream) -> JsResult<Value> {
    let mut words = Vec::new();
    for &value in call.args {
        words.push(if value.as_symbol().is_some() { value.to_string() } else { to_text(vm, value)? });
    }
    stream.write(vm, (words.join(" ") + "\n").as_bytes())
}

fn arguments(vm: &mut Vm) -> Value {
    let mut list = List::new();
    Host::of(vm).options.arguments.iter().for_each(|argument| list.push(vm, JsString::from_str(vm, argument)));
    Object::array_from_list(vm, list).into()
}

/// Reads a text file for a script, which can catch the failure.
pub(super) fn read_text(vm: &mut Vm, path: &std::path::Path) -> JsResult<String> {
    let text = crate::read_source(path, Host::of(vm).options.encoding);
    text.map_err(|error| error.rethrow(vm))
}

fn load(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let name = to_text(vm, call.arg(0))?;
    let text = read_text(vm, name.as_ref())?;
    script::run_file(vm, &name, text)
}

fn read(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let path = PathBuf::from(to_text(vm, call.arg(0))?);
    if call.arg(1).as_string().is_some_and(|mode| mode.to_string() == "binary") {
        let bytes = std::fs::read(&path).map_err(|cause| Error::Read { path, cause }.rethrow(vm))?;
        return Ok(Buffer::from_bytes(vm, &bytes)?.0.into());
    }
    let text = read_text(vm, &path)?;
    from_text(vm, &text)
}

/// Runs text in a new realm, and gives that realm's global object.
fn run_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let text = script::source_text(vm, call.arg(0))?;
    let realm = super::new_realm(vm);
    vm.in_realm(realm, |vm| script::run(vm, "[runString]", text))?;
    Ok(realm.global().into())
}

pub(super) fn quit(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let status = call.arg(0).to_int32(vm)?;
    Err(exit(vm, status))
}

/// Ends the program.
pub fn exit(vm: &mut Vm, status: i32) -> Throw {
    Host::of(vm).interrupter().stop(Stop::Exit(status));
    vm.terminate()
}
