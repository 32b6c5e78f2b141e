//! `Reflect`.
//!
//! <https://tc39.es/ecma262/#sec-reflect-object>

use tierup_vm::{Call, Descriptor, Intrinsic, JsResult, Member, Object, PropertyKey, Value, Vm};

use crate::{function, object};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Reflect", &REFLECT)];

static REFLECT: Intrinsic = Intrinsic::object(
    "Reflect",
    &[
        Member::method("defineProperty", 3, |vm, call| {
            let (target, key) = target_and_key(vm, call)?;
            let descriptor = Descriptor::from_value(vm, call.arg(2))?;
            Ok(target.define_own_property(vm, key, descriptor)?.into())
        }),
        Member::method("deleteProperty", 2, |vm, call| {
            let (target, key) = target_and_key(vm, call)?;
            Ok(target.delete(vm, key)?.into())
        }),
        Member::method("apply", 3, |vm, call| function::apply_list(vm, call.arg(0), call.arg(1), call.arg(2))),
        Member::method("construct", 2, construct),
        Member::method("get", 2, |vm, call| {
            let (target, key) = target_and_key(vm, call)?;
            target.get_with(vm, key, call.args.get(2).copied().unwrap_or(target.into()))
        }),
        Member::method("getOwnPropertyDescriptor", 2, |vm, call| {
            let (target, key) = target_and_key(vm, call)?;
            object::describe_property(vm, target, key)
        }),
        Member::method("getPrototypeOf", 1, |vm, call| {
            let target = call.object_arg(vm, 0)?;
            object::prototype_of(vm, target.into())
        }),
        Member::method("has", 2, |vm, call| {
            let (target, key) = target_and_key(vm, call)?;
            Ok(target.has_property(vm, key)?.into())
        }),
        Member::method("isExtensible", 1, |vm, call| Ok(call.object_arg(vm, 0)?.is_extensible(vm)?.into())),
        Member::method("ownKeys", 1, |vm, call| {
            let target = call.object_arg(vm, 0)?;
            object::own_keys_array(vm, target, |_| true)
        }),
        Member::method("preventExtensions", 1, |vm, call| Ok(call.object_arg(vm, 0)?.prevent_extensions(vm)?.into())),
        Member::method("set", 3, |vm, call| {
            let (target, key) = target_and_key(vm, call)?;
            Ok(target.set_with(vm, key, call.arg(2), call.args.get(3).copied().unwrap_or(target.into()))?.into())
        }),
        Member::method("setPrototypeOf", 2, |vm, call| {
            let target = call.object_arg(vm, 0)?;
            let prototype = object::to_prototype(vm, call.arg(1))?;
            Ok(target.set_prototype_of(vm, prototype)?.into())
        }),
        Member::to_string_tag("Reflect"),
    ],
);

fn target_and_key(vm: &mut Vm, call: &Call<'_>) -> JsResult<(Object, PropertyKey)> {
    Ok((call.object_arg(vm, 0)?, call.arg(1).to_property_key(vm)?))
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let mut constructor = |value: Value| {
        value.as_object().filter(|object| object.is_constructor()).ok_or_else(|| vm.not_a_constructor(value))
    };
    let target = constructor(call.arg(0))?;
    let new_target = call.args.get(2).copied().map(constructor).transpose()?;
    let args = call.arg(1).to_argument_list(vm)?;
    Ok(vm.construct(target, &args, new_target)?.into())
}
