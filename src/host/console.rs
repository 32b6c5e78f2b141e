//! `console`, and the two output streams.

use std::io::Write;

use tierup_vm::{Call, ErrorKind, Intrinsic, JsResult, Member, Value, Vm};

use super::inspect::inspect;

pub(super) static GLOBALS: [Member; 1] = [Member::intrinsic("console", &CONSOLE)];

static CONSOLE: Intrinsic = Intrinsic::object("console", &[Member::method("log", 0, log)]);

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

fn log(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut words = Vec::new();
    for &value in call.args {
        words.push(value.as_string().map_or_else(|| inspect(vm, value), |text| Ok(text.to_string()))?);
    }
    Stream::Output.write(vm, (words.join(" ") + "\n").as_bytes())
}
