//! `print` and `$262`, which tests expect of their host.

use tierup::Options;
use tierup::host::{self, script};
use tierup_builtins::binary::{self, Buffer};
use tierup_vm::{Call, Intrinsic, JsResult, Member, Value, Vm, key, trace_fields};

use crate::agents;

#[derive(Default)]
struct Printed(String);
trace_fields!(Printed {});

static GLOBALS: [Member; 2] = [Member::method("print", 1, print), Member::intrinsic("$262", &HOST)];

static HOST: Intrinsic = Intrinsic::object(
    "$262",
    &[
        Member::computed("global", |vm| vm.global().into()),
        Member::method("createRealm", 0, create_realm),
        Member::method("evalScript", 1, |vm, call| {
            let text = script::source_text(vm, call.arg(0))?;
            script::run(vm, "evalScript", text)
        }),
        Member::intrinsic("agent", &agents::AGENT),
        Member::method("detachArrayBuffer", 1, |vm, call| {
            let buffer = Buffer::from_value(call.arg(0)).ok_or_else(|| vm.type_error("Not an ArrayBuffer"))?;
            buffer.detach(vm).map(|()| Value::NULL)
        }),
        Member::method("gc", 0, |vm, _| Value::from(vm.global()).invoke(vm, key!(vm, "gc"), &[])),
    ],
);

pub fn install(vm: &mut Vm, options: &Options, can_block: bool) {
    agents::configure(vm, options);
    binary::set_can_block(vm, can_block);
    install_globals(vm);
}

fn install_globals(vm: &mut Vm) {
    // Tests of the global scope take it that there is no such variable.
    vm.global().ordinary_delete(vm, key!(vm, "arguments"));
    vm.install(vm.global(), &GLOBALS);
}

/// Ends the test, and gives what it printed.
pub fn finish(vm: &Vm) -> String {
    agents::stop_all(vm);
    std::mem::take(&mut vm.state::<Printed>().edit().0)
}

fn print(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let line = host::to_text(vm, call.arg(0))? + "\n";
    vm.state::<Printed>().edit().0.push_str(&line);
    Ok(Value::UNDEFINED)
}

fn create_realm(vm: &mut Vm, _: &Call<'_>) -> JsResult<Value> {
    let realm = host::new_realm(vm);
    vm.in_realm(realm, install_globals);
    realm.global().get(vm, key!(vm, "$262"))
}
