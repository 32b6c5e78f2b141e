//! `Object.prototype`.

use tierup_vm::{Accessor, Call, Descriptor, Intrinsic, JsResult, Kind, Member, StringBuilder, Value, Vm, key, ops};

use super::{CONSTRUCTOR, prototype_of};

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Object.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("__defineGetter__", 2, |vm, call| {
            define_accessor(vm, call, Descriptor { get: Some(call.arg(1)), ..Descriptor::default() })
        }),
        Member::method("__defineSetter__", 2, |vm, call| {
            define_accessor(vm, call, Descriptor { set: Some(call.arg(1)), ..Descriptor::default() })
        }),
        Member::method("hasOwnProperty", 1, |vm, call| {
            let key = call.arg(0).to_property_key(vm)?;
            Ok(call.this.to_object(vm)?.has_own_property(vm, key)?.into())
        }),
        Member::method("__lookupGetter__", 1, |vm, call| look_up_accessor(vm, call, Accessor::getter)),
        Member::method("__lookupSetter__", 1, |vm, call| look_up_accessor(vm, call, Accessor::setter)),
        Member::method("isPrototypeOf", 1, is_prototype_of),
        Member::method("propertyIsEnumerable", 1, |vm, call| {
            let key = call.arg(0).to_property_key(vm)?;
            Ok(call.this.to_object(vm)?.get_own_property(vm, key)?.is_some_and(|found| found.is_enumerable()).into())
        }),
        Member::method("toString", 0, |vm, call| tagged_string(vm, call.this)),
        Member::method("valueOf", 0, |vm, call| Ok(call.this.to_object(vm)?.into())),
        Member::accessor("__proto__", |vm, call| prototype_of(vm, call.this), set_proto),
        Member::method("toLocaleString", 0, |vm, call| call.this.invoke(vm, key!(vm, "toString"), &[])),
    ],
);

/// <https://tc39.es/ecma262/#sec-object.prototype.tostring>
pub(crate) fn tagged_string(vm: &mut Vm, value: Value) -> JsResult<Value> {
    let Some(holder) = value.as_object().or_else(|| vm.primitive_prototype(value)) else {
        return Ok(if value.is_null() { key!(vm, "[object Null]") } else { key!(vm, "[object Undefined]") }.raw());
    };
    let builtin = match holder.kind() {
        _ if holder.is_array(vm)? => key!(vm, "[object Array]"),
        kind if kind.is_callable() => key!(vm, "[object Function]"),
        Kind::Arguments | Kind::MappedArguments => key!(vm, "[object Arguments]"),
        Kind::Error => key!(vm, "[object Error]"),
        Kind::BooleanObject => key!(vm, "[object Boolean]"),
        Kind::NumberObject => key!(vm, "[object Number]"),
        Kind::StringObject => key!(vm, "[object String]"),
        Kind::Date => key!(vm, "[object Date]"),
        Kind::RegExp => key!(vm, "[object RegExp]"),
        _ => key!(vm, "[object Object]"),
    };
    let Some(tag) = ops::get_property(vm, value, key!(vm, "@@toStringTag"))?.as_string() else {
        return Ok(builtin.raw());
    };
    let mut text = StringBuilder::with_capacity(tag.len() + 9);
    text.push_str("[object ");
    text.push_string(tag);
    text.push_str("]");
    Ok(text.finish(vm)?.into())
}

fn is_prototype_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let Some(mut object) = call.arg(0).as_object() else { return Ok(Value::FALSE) };
    let this = call.this.to_object(vm)?;
    while let Some(prototype) = object.get_prototype_of(vm)? {
        if prototype == this {
            return Ok(Value::TRUE);
        }
        object = prototype;
    }
    Ok(Value::FALSE)
}

fn set_proto(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let prototype = call.arg(0);
    match call.this.as_object().filter(|_| prototype.is_object() || prototype.is_null()) {
        None if call.this.is_nullish() => Err(call.wrong_receiver(vm)),
        Some(object) if !object.set_prototype_of(vm, prototype.as_object())? => {
            Err(vm.type_error("Cyclic __proto__ value, or the object's prototype cannot change"))
        }
        _ => Ok(Value::UNDEFINED),
    }
}

fn define_accessor(vm: &mut Vm, call: &Call<'_>, half: Descriptor) -> JsResult<Value> {
    let object = call.this.to_object(vm)?;
    call.function_arg(vm, 1)?;
    let key = call.arg(0).to_property_key(vm)?;
    object.define_or_throw(vm, key, Descriptor { enumerable: Some(true), configurable: Some(true), ..half })?;
    Ok(Value::UNDEFINED)
}

fn look_up_accessor(vm: &mut Vm, call: &Call<'_>, half: fn(Accessor) -> Value) -> JsResult<Value> {
    let mut next = Some(call.this.to_object(vm)?);
    let key = call.arg(0).to_property_key(vm)?;
    while let Some(object) = next {
        if let Some(property) = object.get_own_property(vm, key)? {
            return Ok(property.accessor().map_or(Value::UNDEFINED, half));
        }
        next = object.get_prototype_of(vm)?;
    }
    Ok(Value::UNDEFINED)
}
