//! Reading the options objects that some built-ins take.

use tierup_vm::{Chars, JsResult, PropertyKey, Value, Vm};

/// A property of `options`, which may be `undefined`.
pub(crate) fn get(vm: &mut Vm, options: Value, key: PropertyKey) -> JsResult<Value> {
    match options.as_object() {
        Some(options) => options.get(vm, key),
        None if options.is_undefined() => Ok(options),
        None => Err(vm.type_error(format!("The options must be an object, not {options}"))),
    }
}

/// What a value that must be one of some strings stands for. `undefined` is the first.
pub(crate) fn choose<T: Copy>(vm: &mut Vm, value: Value, choices: &[(&str, T)]) -> JsResult<T> {
    let is = |name: &str| value.as_string().is_some_and(|text| text.chars() == Chars::Latin1(name.as_bytes()));
    let chosen = choices.iter().find(|(name, _)| value.is_undefined() || is(name));
    chosen.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        vm.type_error(format!("{value} is not one of {}", names.join(", ")))
    })
}

/// An option that is one of some strings.
pub(crate) fn choice<T: Copy>(vm: &mut Vm, options: Value, key: PropertyKey, choices: &[(&str, T)]) -> JsResult<T> {
    get(vm, options, key).and_then(|value| choose(vm, value, choices))
}
