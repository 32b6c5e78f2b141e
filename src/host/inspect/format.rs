//! The arguments of `console.log` as one line, with `%s` and its kin filled in.

use tierup_vm::{JsResult, Kind, Object, Value, Vm, key};

use super::{DEFAULT_DEPTH, inspect, inspect_to_depth};
use crate::host::to_text;

pub fn format(vm: &mut Vm, arguments: &[Value]) -> JsResult<String> {
    let mut rest = arguments.iter().copied().peekable();
    let mut words = Vec::new();
    if let Some(template) = rest.next_if(|first| first.is_string() && arguments.len() > 1) {
        let (template, mut text) = (to_text(vm, template)?, String::new());
        let mut characters = template.chars().peekable();
        while let Some(character) = characters.next() {
            let takes =
                |next: &char| character == '%' && (*next == '%' || "sdifjoOc".contains(*next) && rest.len() > 0);
            match characters.next_if(takes) {
                Some('%') | None => text.push(character),
                Some(specifier) => text.push_str(&specified(vm, specifier, rest.next().unwrap_or_default())?),
            }
        }
        words.push(text);
    }
    for value in rest {
        words.push(if value.is_string() { to_text(vm, value)? } else { inspect(vm, value)? });
    }
    Ok(words.join(" "))
}

fn specified(vm: &mut Vm, specifier: char, value: Value) -> JsResult<String> {
    let number = match specifier {
        'c' => return Ok(String::new()),
        'j' => {
            let json = tierup_builtins::json::stringify(vm, value, Value::UNDEFINED, Value::UNDEFINED)?;
            return to_text(vm, json);
        }
        's' if value.is_string() || has_own_words(vm, value)? => return to_text(vm, value),
        's' => return inspect_to_depth(vm, value, 0),
        'o' => return inspect_to_depth(vm, value, 2 * DEFAULT_DEPTH),
        'O' => value,
        'd' | 'i' if value.as_bigint().is_some() => value,
        _ if value.as_symbol().is_some() => Value::NAN,
        'd' => value.to_number(vm)?.into(),
        'i' => Value::from(vm.global()).invoke(vm, key!(vm, "parseInt"), &[value])?,
        _ => Value::from(vm.global()).invoke(vm, key!(vm, "parseFloat"), &[value])?,
    };
    inspect(vm, number)
}

/// Whether a value is a function, or an object whose `toString` the program wrote.
fn has_own_words(vm: &mut Vm, value: Value) -> JsResult<bool> {
    let method = value.as_object().map(|object| object.get(vm, key!(vm, "toString"))).transpose()?;
    Ok(value.is_callable() || method.and_then(Value::as_object).map(Object::kind) == Some(Kind::Function))
}
