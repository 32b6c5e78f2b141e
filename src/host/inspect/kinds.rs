//! What is shown of each kind of object, besides its properties.

use tierup_builtins::binary::{Buffer, View};
use tierup_builtins::collections::Table;
use tierup_builtins::{date, promise, regexp};
use tierup_bytecode::FunctionFlags;
use tierup_vm::{JsResult, Kind, Object, PropertyKey, Value, Vm, key};

use super::layout::Block;
use super::{Class, Inspector, MAX_ITEMS, inherited, more, name_of};
use crate::host::to_text;

pub(super) fn is_list(kind: Kind) -> bool {
    kind == Kind::Array || kind.is_typed_array()
}

#[derive(Default)]
pub(super) struct Items {
    pub entries: Vec<String>,
    pub are_numbers: bool,
}

impl Inspector<'_> {
    /// The object with no entries, and how many items it has.
    pub(super) fn heading(&mut self, object: Object, class: &Class) -> JsResult<(Block, usize)> {
        let (Class { name, tag }, kind) = (class, object.kind());
        let open = |open: String, count| Ok((Block { open, ..Block::default() }, count));
        let base = match kind {
            Kind::Arguments | Kind::MappedArguments => return open("[Arguments] {".into(), 0),
            Kind::Array if name == "Array" && tag.is_empty() => {
                return open("[".into(), object.array_length() as usize);
            }
            _ if is_list(kind) => {
                let length = if kind == Kind::Array { object.array_length() as usize } else { View(object).length() };
                return open(format!("{name}({length}){tag} ["), length);
            }
            Kind::Map | Kind::Set => {
                let size = if kind == Kind::Map { Table::<2>(object).size() } else { Table::<1>(object).size() };
                return open(format!("{name}({size}){tag} {{"), size);
            }
            Kind::Promise
            | Kind::DataView
            | Kind::WeakMap
            | Kind::WeakSet
            | Kind::ArrayBuffer
            | Kind::SharedArrayBuffer => {
                return open(format!("{name}{tag} {{"), 1);
            }
            Kind::BooleanObject | Kind::NumberObject | Kind::StringObject | Kind::SymbolObject | Kind::BigIntObject => {
                format!("[{name}: {}]", self.value(object.field(0))?)
            }
            Kind::Date => date::iso_string(self.vm, object).map_or("Invalid Date".into(), |text| text.to_string()),
            Kind::RegExp => regexp::describe(self.vm, object)?.unwrap_or_default(),
            Kind::Error => error_text(self.vm, object, name).map(|text| match text.contains("\n    at ") {
                false if !self.is_uncaught || !self.open.is_empty() => format!("[{}]", self.indented(&text)),
                _ => self.indented(&text),
            })?,
            _ if kind.is_callable() => function_text(self.vm, object, name),
            _ if name == "Object" && tag.is_empty() => return open("{".into(), 0),
            _ => return open(format!("{name}{tag} {{"), 0),
        };
        Ok((Block { base, open: "{".into(), entries: Vec::new() }, 0))
    }

    pub(super) fn items(&mut self, object: Object, count: usize) -> JsResult<Items> {
        let entries = match object.kind() {
            kind if is_list(kind) => return self.elements(object, count),
            Kind::Map | Kind::Set => self.members(object, count)?,
            Kind::WeakMap | Kind::WeakSet => vec!["<items unknown>".into()],
            Kind::DataView => vec![
                format!("[byteLength]: {}", View(object).length()),
                format!("[byteOffset]: {}", View(object).byte_offset()),
                format!("[buffer]: {}", self.nested(View(object).buffer().0.into())?),
            ],
            Kind::Promise => vec![match promise::outcome(object) {
                None => "<pending>".into(),
                Some(Ok(value)) => self.nested(value)?,
                Some(Err(reason)) => format!("<rejected> {}", self.nested(reason)?),
            }],
            Kind::ArrayBuffer | Kind::SharedArrayBuffer => {
                let bytes = Buffer(object).bytes();
                let mut words: Vec<String> = bytes.iter().take(MAX_ITEMS).map(|byte| format!("{byte:02x}")).collect();
                words.extend((bytes.len() > MAX_ITEMS).then(|| more(bytes.len() - MAX_ITEMS, "byte")));
                vec![format!("[Uint8Contents]: <{}>", words.join(" ")), format!("[byteLength]: {}", bytes.len())]
            }
            _ => Vec::new(),
        };
        Ok(Items { entries, are_numbers: false })
    }

    fn elements(&mut self, list: Object, length: usize) -> JsResult<Items> {
        let (mut items, mut index, mut keys) = (Items { entries: Vec::new(), are_numbers: true }, 0, None);
        while index < length && items.entries.len() < MAX_ITEMS {
            if let Some(element) = list.get_own_property(self.vm, PropertyKey::from_u64(self.vm, index as u64))? {
                items.are_numbers &= element.value.is_number() || element.value.as_bigint().is_some();
                items.entries.push(self.contents(element)?);
                index += 1;
                continue;
            }
            // A run of holes may be billions long, so its end comes from the keys.
            let keys = keys.get_or_insert_with(|| list.ordinary_own_keys(self.vm, 0));
            let present = keys.iter().filter_map(|&key| PropertyKey::from_raw(key).as_index());
            let end = present.map(|at| at as usize).find(|&at| at > index).unwrap_or(length);
            items.entries.push(format!("<{} empty item{}>", end - index, if end - index == 1 { "" } else { "s" }));
            (index, items.are_numbers) = (end, false);
        }
        items.entries.extend((index < length).then(|| more(length - index, "item")));
        Ok(items)
    }

    fn members(&mut self, collection: Object, size: usize) -> JsResult<Vec<String>> {
        let mut entries = Vec::new();
        if collection.kind() == Kind::Map {
            for (key, value) in Table::<2>(collection).iter().take(MAX_ITEMS) {
                entries.push(format!("{} => {}", self.nested(key)?, self.nested(value)?));
            }
        } else {
            for (member, _) in Table::<1>(collection).iter().take(MAX_ITEMS) {
                entries.push(self.nested(member)?);
            }
        }
        entries.extend((size > MAX_ITEMS).then(|| more(size - MAX_ITEMS, "item")));
        Ok(entries)
    }
}

fn function_text(vm: &mut Vm, function: Object, class: &str) -> String {
    let name = name_of(vm, function);
    let flags = Value::from(function).as_function().map(|function| function.code().flags);
    if flags.is_some_and(|flags| flags.contains(FunctionFlags::CLASS_CONSTRUCTOR)) {
        let parent = function.prototype().and_then(|parent| name_of(vm, parent)).map(|name| format!(" extends {name}"));
        return format!("[class {}{}]", name.as_deref().unwrap_or("(anonymous)"), parent.unwrap_or_default());
    }
    let class = if function.prototype().is_some() { class } else { "Function (null prototype)" };
    name.map_or_else(|| format!("[{class} (anonymous)]"), |name| format!("[{class}: {name}]"))
}

/// The stack, under the name and message that the error has now.
fn error_text(vm: &mut Vm, error: Object, class: &str) -> JsResult<String> {
    let stack = error.get(vm, key!(vm, "stack"))?;
    let mut text = to_text(vm, if stack.is_string() { stack } else { error.into() })?;
    let name = inherited(vm, error, key!(vm, "name")).and_then(Value::as_string).map(|name| name.to_string());
    let name = name.filter(|name| name != "Error").or_else(|| class.ends_with("Error").then(|| class.to_owned()));
    if let Some(name) = name.filter(|_| text.split([':', '\n']).next() == Some("Error")) {
        text.replace_range(.."Error".len(), &name);
    }
    Ok(text)
}
