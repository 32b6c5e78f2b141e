//! `Proxy`. The internal methods of proxies are in the VM.
//!
//! <https://tc39.es/ecma262/#sec-proxy-objects>

use tierup_vm::{Attributes, Call, Intrinsic, JsResult, Kind, Member, Native, Object, Value, Vm, key};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Proxy", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("Proxy", 2, construct, &[Member::method("revocable", 2, revocable)]);

static REVOKE: Native = Native::new("", 0, |_, call| {
    if let Some(proxy) = call.captured().as_object() {
        proxy.set_field(0, Value::NULL);
        proxy.set_field(1, Value::NULL);
    }
    Ok(Value::UNDEFINED)
});

fn create(vm: &mut Vm, target: Value, handler: Value) -> JsResult<Value> {
    if !target.is_object() || !handler.is_object() {
        return Err(vm.type_error("Cannot create proxy with a non-object as target or handler"));
    }
    let proxy = match target.is_callable() {
        true => {
            Object::with_prototype(vm, Kind::CallableProxy, None, &[target, handler, target.is_constructor().into()])
        }
        false => Object::with_prototype(vm, Kind::Proxy, None, &[target, handler]),
    };
    Ok(proxy.into())
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    call.expect_new(vm)?;
    create(vm, call.arg(0), call.arg(1))
}

fn revocable(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let proxy = create(vm, call.arg(0), call.arg(1))?;
    let revoke = REVOKE.closure(vm, proxy);
    let result = Object::new(vm);
    result.put(vm, key!(vm, "proxy"), proxy, Attributes::PLAIN);
    result.put(vm, key!(vm, "revoke"), revoke, Attributes::PLAIN);
    Ok(result.into())
}
