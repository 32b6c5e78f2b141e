//! Numbers, lists and cases as they are said in a sentence.

use tierup_vm::{FrameInfo, Kind, Value};

use super::case::{Case, Found, Type, integer_result};
use super::witness::Sighting;
use super::{Analysis, shapes};

const MAX_LISTED: usize = 4;

pub(super) fn count(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{},{:03}", count / 1000, count % 1000),
        _ => format!("{:.1} million", count as f64 / 1e6),
    }
}

/// A count that was sampled, to two digits.
pub(super) fn about(estimate: u64) -> String {
    let unit = 10_u64.pow(estimate.max(10).ilog10() - 1);
    if estimate < 100 { count(estimate) } else { format!("about {}", count((estimate + unit / 2) / unit * unit)) }
}

pub(super) fn times(number: u64) -> String {
    match number {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{} times", count(number)),
    }
}

pub(super) fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent < 0.1 => "<0.1%".to_owned(),
        percent if percent < 9.95 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("`{name}`")
}

/// As in "a, b and c". Repeats are dropped, and a long list is cut short.
pub(super) fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    if distinct.len() > MAX_LISTED + 1 {
        let more = distinct.drain(MAX_LISTED..).count();
        distinct.push(format!("{more} more"));
    }
    match distinct.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.join(", ")),
        _ => distinct.concat(),
    }
}

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Integer => "a small integer",
        Type::WholeFloat => "a whole number held as floating point",
        Type::Float => "a floating-point number",
        Type::String => "a string",
        Type::Boolean => "a boolean",
        Type::Undefined => "undefined",
        Type::Null => "null",
        Type::BigInt => "a BigInt",
        Type::Symbol => "a symbol",
        Type::Object => "an object",
    }
}

/// A value with its type, as in "1.5 (a floating-point number)".
pub(super) fn example(ty: Type, value: Value) -> String {
    match ty {
        Type::Undefined | Type::Null | Type::Object => type_name(ty).to_owned(),
        _ if value.as_double().is_some_and(|number| number == 0.0 && number.is_sign_negative()) => {
            "-0 (minus zero)".to_owned()
        }
        _ => format!("{value} ({})", type_name(ty)),
    }
}

pub(super) fn container(kind: Kind) -> String {
    match kind {
        Kind::Array => "an array".to_owned(),
        Kind::String => "a string".to_owned(),
        Kind::Int8Array | Kind::Int16Array | Kind::Int32Array => format!("an {kind:?}"),
        _ if kind.is_typed_array() => format!("a {kind:?}"),
        _ => "an object".to_owned(),
    }
}

impl Analysis<'_> {
    /// All the runs of a case, as what was assumed.
    pub(super) fn kind_of(&self, sighting: &Sighting) -> String {
        match (sighting.case, sighting.shape) {
            (Case::Shape(_) | Case::Dictionary(_), Some(shape)) => shapes::describe(self.vm, shape),
            (Case::Primitive(Type::Integer), _) => "a number".to_owned(),
            (Case::Primitive(ty) | Case::Operands(ty, None), _) => type_name(ty).to_owned(),
            (Case::Operands(Type::Integer, Some(Type::Integer)), _) => "small integers".to_owned(),
            (Case::Operands(left, Some(right)), _) => format!("{} with {}", type_name(left), type_name(right)),
            (Case::Overflow, _) => "small integers".to_owned(),
            (Case::Index(kind, _), _) => container(kind),
            (Case::Key(Type::String), _) => format!("the key {}", sighting.operands[1]),
            (Case::Key(ty), _) => format!("{} as the key", type_name(ty)),
            (Case::Function(code), _) => {
                let place = self.places.of_function(code);
                match &*place.function {
                    "(anonymous)" => format!("the function at {}:{}", place.line, place.column),
                    name => format!("{} (line {})", quoted(name), place.line),
                }
            }
            (Case::BuiltIn(name, _), _) => format!("the built-in {}", quoted(name)),
            (Case::Wrapper(Kind::BoundFunction), _) => "a bound function".to_owned(),
            _ => "something else".to_owned(),
        }
    }

    /// One run, with its values.
    pub(super) fn instance_of(&self, site: FrameInfo, sighting: &Sighting) -> String {
        let [first, second, third] = sighting.operands;
        match (sighting.case, sighting.index) {
            (Case::Index(kind, found), Some((index, length))) => {
                let (index, container) = (Value::number(index), container(kind));
                match found {
                    Found::Hole => {
                        format!("index {index} of {container} of length {length}, which has no element there")
                    }
                    Found::Sparse => {
                        format!("index {index} of an array that is so empty that it is kept as a hash table")
                    }
                    _ => format!("index {index} of {container} of length {length}"),
                }
            }
            (Case::Operands(left, None), _) => example(left, first),
            (Case::Operands(left, Some(right)), _) => {
                format!("{} with {}", example(left, first), example(right, second))
            }
            (Case::Overflow, _) => {
                let result = Value::number(integer_result(&site.instruction(), sighting.operands).unwrap_or(f64::NAN));
                format!("integers whose result is {}", example(Type::Float, result))
            }
            (Case::Primitive(ty), _) => example(Type::of(first).unwrap_or(ty), first),
            (Case::BuiltIn(name, Some(ty)), _) => format!("{} as the argument of {}", example(ty, third), quoted(name)),
            _ => self.kind_of(sighting),
        }
    }
}
