//! What the host's JavaScript files cannot do for themselves. Programs have no way to this object.

mod files;
pub(super) mod text;
mod urls;

use std::io::IsTerminal;

use tierup_builtins::binary::{Buffer, bytes_of};
use tierup_vm::{Call, Intrinsic, JsResult, List, Member, Object, PropertyKey, Value, Vm, key};

use super::console::Stream;
use super::event_loop::{self, Callback};
use super::{from_text, inspect, internal, shell, to_text};

pub(super) static NATIVE: Intrinsic = Intrinsic::object(
    "native",
    &[
        Member::intrinsic("files", &files::FILES),
        Member::intrinsic("text", &text::TEXT),
        Member::intrinsic("urls", &urls::URLS),
        Member::method("load", 1, |vm, call| {
            let name = to_text(vm, call.arg(0))?;
            internal::node_module(&name).ok_or_else(|| vm.type_error(format!("There is no module {name}")))?.exports(vm)
        }),
        Member::method("createRequire", 1, |vm, call| super::modules::commonjs::new_require(vm, call.arg(0))),
        Member::method("kindOf", 1, |vm, call| match call.arg(0).as_object() {
            Some(object) => from_text(vm, &format!("{:?}", object.kind())),
            None => Ok(Value::UNDEFINED),
        }),
        Member::method("detach", 1, |vm, call| {
            let buffer = Buffer::from_value(call.arg(0)).ok_or_else(|| vm.type_error("Not an ArrayBuffer"))?;
            buffer.detach(vm).map(|()| Value::UNDEFINED)
        }),
        Member::method("inspect", 2, inspect_with_options),
        Member::method("format", 0, |vm, call| inspect::format(vm, call.args).and_then(|text| from_text(vm, &text))),
        Member::method("write", 2, write),
        Member::method("isTerminal", 1, |_, call| Ok(is_terminal(call.arg(0)).into())),
        Member::method("exit", 1, shell::quit),
        Member::method("nextTick", 1, |vm, call| {
            let callback = Callback::new(vm, call.arg(0), call.rest(1))?;
            event_loop::next_tick(vm, callback);
            Ok(Value::UNDEFINED)
        }),
        Member::method("argv", 0, super::node::argv),
        Member::method("environment", 0, environment),
        Member::method("heapUsed", 0, |vm, _| Ok(vm.heap.used_bytes().into())),
        Member::computed("pid", |_| std::process::id().into()),
        Member::text("os", std::env::consts::OS),
        Member::text("architecture", std::env::consts::ARCH),
        Member::text("version", env!("CARGO_PKG_VERSION")),
    ],
);

/// An array of strings.
pub(super) fn text_array(vm: &mut Vm, texts: impl IntoIterator<Item = impl AsRef<str>>) -> JsResult<Value> {
    let mut list = List::new();
    for text in texts {
        let text = from_text(vm, text.as_ref())?;
        list.push(vm, text);
    }
    Ok(Object::array_from_list(vm, list).into())
}

/// `inspect(value, { depth })`, where a null depth has no limit.
pub(super) fn inspect_with_options(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let depth = call.arg(1).as_object().map(|options| options.get(vm, key!(vm, "depth"))).transpose()?;
    let depth = match depth.unwrap_or_default() {
        Value::NULL => usize::MAX,
        depth => depth.as_number().map_or(inspect::DEFAULT_DEPTH, |depth| depth as usize),
    };
    inspect::inspect_to_depth(vm, call.arg(0), depth).and_then(|text| from_text(vm, &text))
}

fn stream(descriptor: Value) -> Stream {
    if descriptor.as_number() == Some(2.0) { Stream::Error } else { Stream::Output }
}

fn is_terminal(descriptor: Value) -> bool {
    match stream(descriptor) {
        Stream::Output => std::io::stdout().is_terminal(),
        Stream::Error => std::io::stderr().is_terminal(),
    }
}

fn write(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    match bytes_of(call.arg(1)) {
        Some(bytes) => stream(call.arg(0)).write(vm, bytes),
        None => to_text(vm, call.arg(1)).and_then(|text| stream(call.arg(0)).write(vm, text.as_bytes())),
    }
}

fn environment(vm: &mut Vm, _: &Call<'_>) -> JsResult<Value> {
    let object = Object::new(vm);
    for (name, value) in std::env::vars_os() {
        let value = from_text(vm, &value.to_string_lossy())?;
        object.create_data_property(vm, PropertyKey::from_str(vm, &name.to_string_lossy()), value)?;
    }
    Ok(object.into())
}
