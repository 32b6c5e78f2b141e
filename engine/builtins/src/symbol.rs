//! `Symbol`.
//!
//! <https://tc39.es/ecma262/#sec-symbol-objects>

use tierup_vm::{
    Attributes, Call, Intrinsic, JsResult, JsString, Kind, Member, Object, PropertyKey, StringBuilder, Symbol,
    SymbolKind, Value, Vm, trace_fields,
};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Symbol", &CONSTRUCTOR)];

macro_rules! well_known {
    ($name:literal) => {
        Member::computed($name, |vm| vm.well_known($name).into()).with(Attributes::empty())
    };
}

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Symbol",
    0,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("for", 1, symbol_for),
        Member::method("keyFor", 1, key_for),
        well_known!("asyncIterator"),
        well_known!("hasInstance"),
        well_known!("isConcatSpreadable"),
        well_known!("iterator"),
        well_known!("match"),
        well_known!("matchAll"),
        well_known!("replace"),
        well_known!("search"),
        well_known!("species"),
        well_known!("split"),
        well_known!("toPrimitive"),
        well_known!("toStringTag"),
        well_known!("unscopables"),
        well_known!("dispose"),
        well_known!("asyncDispose"),
    ],
);

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Symbol.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("toString", 0, |vm, call| {
            let symbol = this_symbol(vm, call)?;
            Ok(descriptive_string(vm, symbol)?.into())
        }),
        Member::method("valueOf", 0, value_of),
        Member::getter("description", |vm, call| {
            Ok(this_symbol(vm, call)?.description().map_or(Value::UNDEFINED, Value::from))
        }),
        Member::method("@@toPrimitive", 1, value_of).with(Attributes::CONFIGURABLE),
        Member::to_string_tag("Symbol"),
    ],
);

/// The symbols that `Symbol.for` has made, as the properties of an object.
#[derive(Default)]
struct Registry(Option<Object>);
trace_fields!(Registry { 0 });

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.new_target.is_some() {
        return Err(vm.type_error("Symbol is not a constructor"));
    }
    let description = (!call.arg(0).is_undefined()).then(|| call.arg(0).to_js_string(vm)).transpose()?;
    Ok(Symbol::new(vm, description, SymbolKind::Unique).into())
}

fn symbol_for(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let name = call.arg(0).to_js_string(vm)?;
    Ok(registered(vm, name).into())
}

/// `Symbol.for(name)`
pub fn registered(vm: &mut Vm, name: JsString) -> Symbol {
    let key = PropertyKey::from_string(vm, name);
    let registry = *vm.state::<Registry>().edit().0.get_or_insert_with(|| {
        let registry = Object::new(vm);
        registry.make_dictionary(vm);
        registry
    });
    registry.ordinary_get_own_property(vm, key).and_then(|property| property.value.as_symbol()).unwrap_or_else(|| {
        let symbol = Symbol::new(vm, Some(name), SymbolKind::Registered);
        registry.put(vm, key, symbol, Attributes::PLAIN);
        symbol
    })
}

fn key_for(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let symbol = call.arg(0).as_symbol().ok_or_else(|| vm.type_error(format!("{} is not a symbol", call.arg(0))))?;
    Ok(symbol.description().filter(|_| symbol.kind() == SymbolKind::Registered).map_or(Value::UNDEFINED, Value::from))
}

fn this_symbol(vm: &mut Vm, call: &Call<'_>) -> JsResult<Symbol> {
    let value = call.this.as_kind(Kind::SymbolObject).map_or(call.this, |wrapper| wrapper.field(0));
    value.as_symbol().ok_or_else(|| call.wrong_receiver(vm))
}

fn value_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(this_symbol(vm, call)?.into())
}

/// <https://tc39.es/ecma262/#sec-symboldescriptivestring>
pub(crate) fn descriptive_string(vm: &mut Vm, symbol: Symbol) -> JsResult<JsString> {
    let mut text = StringBuilder::new();
    text.push_str("Symbol(");
    symbol.description().inspect(|&description| text.push_string(description));
    text.push_str(")");
    text.finish(vm)
}
