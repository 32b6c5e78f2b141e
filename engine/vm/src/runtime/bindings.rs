//! Variables that are found by name: globals, the properties of `with` objects, and those that `eval` declares.

use tierup_bytecode::holder;

use super::name;
use crate::{Attributes, Descriptor, JsResult, Kind, Object, Property, PropertyKey, Scope, Throw, Value, Vm, key, ops};

fn is_lexical(vm: &Vm, key: PropertyKey) -> bool {
    vm.realm().lexicals().shape().find(key).is_some()
}

fn redeclared(vm: &mut Vm, key: PropertyKey) -> Throw {
    vm.syntax_error(format!("Identifier '{key}' has already been declared"))
}

fn var_attributes(deletable: bool) -> Attributes {
    if deletable { Attributes::PLAIN } else { Attributes::WRITABLE | Attributes::ENUMERABLE }
}

/// <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation>: nothing is declared unless everything can be.
pub fn declare_globals(vm: &mut Vm, names: [&[Value]; 5], deletable: bool) -> JsResult<()> {
    let [lets, consts, functions, vars, hoisted] = names;
    let global = vm.global();
    for &lexical in lets.iter().chain(consts) {
        let key = name(vm, lexical);
        if is_lexical(vm, key) || global.get_own_property(vm, key)?.is_some_and(|found| !found.is_configurable()) {
            return Err(redeclared(vm, key));
        }
    }
    if let Some(key) = functions.iter().chain(vars).map(|&var| name(vm, var)).find(|&key| is_lexical(vm, key)) {
        return Err(redeclared(vm, key));
    }
    let is_extensible = global.is_extensible(vm)?;
    for (index, &var) in functions.iter().chain(vars).enumerate() {
        let key = name(vm, var);
        let takes_function = |found: Property| found.is_configurable() || found.is_writable() && found.is_enumerable();
        let existing = global.get_own_property(vm, key)?;
        if !existing.map_or(is_extensible, |found| index >= functions.len() || takes_function(found)) {
            return Err(vm.type_error(format!("Cannot declare the global '{key}'")));
        }
    }

    for (names, attributes) in [(lets, Attributes::WRITABLE), (consts, Attributes::empty())] {
        for &lexical in names {
            let key = name(vm, lexical);
            vm.realm().lexicals().put(vm, key, Value::EMPTY, attributes);
            // Sites that found a property of the global object must now find this binding.
            global.notify(key, "a lexical global was declared");
        }
    }
    if !lets.is_empty() || !consts.is_empty() {
        global.notify_layout("a lexical global was declared");
    }
    for &var in hoisted.iter().chain(functions).chain(vars) {
        let key = name(vm, var);
        if is_extensible && !is_lexical(vm, key) && !global.has_own_property(vm, key)? {
            global.put(vm, key, Value::UNDEFINED, var_attributes(deletable));
        }
    }
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-createglobalfunctionbinding>
pub fn define_function(vm: &mut Vm, key: PropertyKey, function: Value, deletable: bool) -> JsResult<()> {
    let global = vm.global();
    let is_fixed = global.get_own_property(vm, key)?.is_some_and(|found| !found.is_configurable());
    global.define_or_throw(vm, key, Descriptor::data(function, var_attributes(deletable && !is_fixed)))
}

pub fn initialize_global(vm: &Vm, key: PropertyKey, value: Value) {
    let lexicals = vm.realm().lexicals();
    let (slot, _) = lexicals.shape().find(key).expect("the script declared it");
    lexicals.set_slot(slot, value);
}

pub fn assign_hoisted(vm: &mut Vm, key: PropertyKey, function: Value) -> JsResult<()> {
    if is_lexical(vm, key) { Ok(()) } else { ops::set_property(vm, vm.global().into(), key, function, false) }
}

pub fn delete_global(vm: &mut Vm, key: PropertyKey) -> JsResult<bool> {
    Ok(!is_lexical(vm, key) && vm.global().delete(vm, key)?)
}

/// <https://tc39.es/ecma262/#sec-object-environment-records-hasbinding-n>
pub fn has(vm: &mut Vm, holder: Object, key: PropertyKey, is_with: bool) -> JsResult<bool> {
    let found = holder.has_property(vm, key)?;
    if !found || !is_with {
        return Ok(found);
    }
    match holder.get(vm, key!(vm, "@@unscopables"))?.as_object() {
        Some(unscopables) => Ok(!unscopables.get(vm, key)?.to_boolean()),
        None => Ok(true),
    }
}

/// `Runtime::FindHolder`
pub fn find_holder(vm: &mut Vm, mut cell: Value, mut depth: usize, count: usize, key: PropertyKey) -> JsResult<Value> {
    let scope = |cell| Scope::from_value(cell).expect("the generator counted the scopes");
    for _ in 0..count {
        cell = (0..depth).fold(cell, |cell, _| scope(cell).parent());
        if let Some(object) = scope(cell).get(holder::OBJECT).as_object()
            && has(vm, object, key, scope(cell).get(holder::IS_WITH) == Value::TRUE)?
        {
            return Ok(cell);
        }
        depth = super::count(scope(cell).get(holder::NEXT));
    }
    Ok(Value::UNDEFINED)
}

/// A binding can vanish between being found and being used, which strict code is told of.
fn still_exists(vm: &mut Vm, holder: Object, key: PropertyKey, strict: bool) -> JsResult<bool> {
    match holder.has_property(vm, key)? {
        false if strict => Err(vm.reference_error(format!("{key} is not defined"))),
        exists => Ok(exists),
    }
}

pub fn get(vm: &mut Vm, holder: Object, key: PropertyKey, strict: bool) -> JsResult<Value> {
    if still_exists(vm, holder, key, strict)? { holder.get(vm, key) } else { Ok(Value::UNDEFINED) }
}

pub fn set(vm: &mut Vm, holder: Object, key: PropertyKey, value: Value, strict: bool) -> JsResult<()> {
    still_exists(vm, holder, key, strict)?;
    ops::set_property(vm, holder.into(), key, value, strict)
}

pub fn declare_variables(vm: &Vm, variables: Value, names: &[Value]) -> Object {
    let variables = variables.as_object().unwrap_or_else(|| Object::with_prototype(vm, Kind::Object, None, &[]));
    for key in names.iter().map(|&var| name(vm, var)).filter(|&key| variables.shape().find(key).is_none()) {
        variables.put(vm, key, Value::UNDEFINED, Attributes::PLAIN);
    }
    variables
}
