//! The steps of defining a class, and of defining the methods of classes and object literals.

use tierup_bytecode::MethodFlags;

use crate::{
    Attributes, Descriptor, Function, JsResult, Kind, Object, PropertyKey, Shape, StringBuilder, Value, Vm, key,
};

pub fn new_prototype(vm: &mut Vm, heritage: Value) -> JsResult<Object> {
    let parent = match heritage {
        Value::EMPTY => vm.realm().object_shape().prototype,
        Value::NULL => None,
        _ if !heritage.is_constructor() => {
            return Err(vm.type_error(format!("Class extends value {heritage} is not a constructor or null")));
        }
        _ => match heritage.get(vm, key!(vm, "prototype"))? {
            parent if parent.is_object() || parent.is_null() => parent.as_object(),
            parent => {
                let message = format!("Class extends value does not have valid prototype property {parent}");
                return Err(vm.type_error(message));
            }
        },
    };
    Ok(Object::from_shape(vm, Shape::root(vm, Kind::Object, parent, Object::DEFAULT_CAPACITY)))
}

pub fn link(vm: &Vm, constructor: Object, prototype: Object, heritage: Value) {
    constructor.set_slot(Function::PROTOTYPE_SLOT, prototype.into());
    prototype.put(vm, key!(vm, "constructor"), constructor, Attributes::HIDDEN);
    if let Some(parent) = heritage.as_object() {
        constructor.replace_prototype(vm, Some(parent));
    }
}

/// <https://tc39.es/ecma262/#sec-setfunctionname>, for a closure that was just made.
pub fn set_function_name(vm: &mut Vm, function: Object, prefix: &str, key: PropertyKey) -> JsResult<()> {
    let mut name = StringBuilder::new();
    name.push_str(prefix);
    match key.as_symbol().map(|symbol| symbol.description()) {
        Some(Some(description)) => {
            name.push_str("[");
            name.push_string(description);
            name.push_str("]");
        }
        Some(None) => {}
        None => name.push_string(key.to_value(vm).to_js_string(vm)?),
    }
    function.set_slot(Function::NAME_SLOT, name.finish(vm)?.into());
    Ok(())
}

pub fn define_method(vm: &mut Vm, holder: Object, key: Value, function: Object, flags: MethodFlags) -> JsResult<()> {
    let key = key.to_property_key(vm)?;
    let enumerable = Some(flags.contains(MethodFlags::ENUMERABLE));
    let common = Descriptor { enumerable, configurable: Some(true), ..Descriptor::default() };
    let value = Some(function.into());
    let (prefix, descriptor) = if flags.contains(MethodFlags::GETTER) {
        ("get ", Descriptor { get: value, ..common })
    } else if flags.contains(MethodFlags::SETTER) {
        ("set ", Descriptor { set: value, ..common })
    } else {
        ("", Descriptor { value, writable: Some(true), ..common })
    };
    if flags.contains(MethodFlags::NEEDS_NAME) {
        set_function_name(vm, function, prefix, key)?;
    }
    holder.define_or_throw(vm, key, descriptor)
}
