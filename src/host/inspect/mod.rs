//! Values in words, as Node.js shows them. It calls no getter of a shown property and no proxy trap, and its output is
//! bounded by depth and by the number of items.

mod format;
mod kinds;
mod layout;

use tierup_builtins::promise::attempt;
use tierup_vm::{JsResult, Kind, List, Object, Property, PropertyKey, Value, Vm, key};

pub use format::format;

pub const DEFAULT_DEPTH: usize = 2;
const MAX_ITEMS: usize = 100;
const MAX_STRING: usize = 10_000;
/// An object shares a line with fewer than this many levels of objects inside it.
const INLINE_LEVELS: usize = 3;

pub fn inspect(vm: &mut Vm, value: Value) -> JsResult<String> {
    inspect_to_depth(vm, value, DEFAULT_DEPTH)
}

pub fn inspect_to_depth(vm: &mut Vm, value: Value, max_depth: usize) -> JsResult<String> {
    Inspector::new(vm, max_depth).value(value)
}

/// An exception that ends a program. An error with no frames goes without its brackets.
pub fn inspect_uncaught(vm: &mut Vm, value: Value) -> JsResult<String> {
    Inspector { is_uncaught: true, ..Inspector::new(vm, DEFAULT_DEPTH) }.value(value)
}

struct Inspector<'a> {
    vm: &'a mut Vm,
    max_depth: usize,
    indent: usize,
    /// The objects that are being shown, outermost first.
    open: List,
    /// Those that turned out to hold themselves, in the order of their numbers.
    circular: List,
    /// The depth of the object that was opened last.
    last_depth: usize,
    is_uncaught: bool,
}

/// `... 3 more items`
fn more(count: usize, noun: &str) -> String {
    format!("... {count} more {noun}{}", if count == 1 { "" } else { "s" })
}

impl Inspector<'_> {
    fn new(vm: &mut Vm, max_depth: usize) -> Inspector<'_> {
        Inspector {
            vm,
            max_depth,
            indent: 0,
            open: List::new(),
            circular: List::new(),
            last_depth: 0,
            is_uncaught: false,
        }
    }

    fn value(&mut self, value: Value) -> JsResult<String> {
        if let Some(string) = value.as_string() {
            let units: Vec<u16> = string.chars().units().take(MAX_STRING).collect();
            let left_out = (string.len() > MAX_STRING).then(|| more(string.len() - MAX_STRING, "character"));
            return Ok(layout::string(&units, self.indent) + &left_out.unwrap_or_default());
        }
        match value.as_object() {
            Some(object) => self.object(object),
            None if value.as_number().is_some_and(|number| number == 0.0 && number.is_sign_negative()) => {
                Ok("-0".into())
            }
            None if value.as_bigint().is_some() => Ok(super::to_text(self.vm, value)? + "n"),
            None => Ok(value.to_string()),
        }
    }

    fn nested(&mut self, value: Value) -> JsResult<String> {
        self.indent += 2;
        let text = self.value(value);
        self.indent -= 2;
        text
    }

    fn object(&mut self, object: Object) -> JsResult<String> {
        self.vm.check_stack()?;
        if object.kind().is_proxy() {
            let target = object.field(0).as_object().filter(|_| object.field(1).is_object());
            return target
                .map_or(Ok("<Revoked Proxy>".into()), |target| Ok(format!("Proxy({})", self.object(target)?)));
        }
        let number = |circular: &List| circular.iter().position(|&other| other == object.into()).map(|index| index + 1);
        if self.open.contains(&object.into()) {
            if number(&self.circular).is_none() {
                self.circular.push(self.vm, object);
            }
            return Ok(format!("[Circular *{}]", number(&self.circular).unwrap_or_default()));
        }
        if let Some(text) = self.custom(object)? {
            return Ok(text);
        }
        let class = Class::of(self.vm, object)?;
        let keys = self.shown_keys(object)?;
        let (mut block, item_count) = self.heading(object, &class)?;
        if keys.is_empty() && item_count == 0 {
            let close = if block.open.ends_with('[') { "]" } else { "}" };
            return Ok(if block.base.is_empty() { block.open + close } else { block.base });
        }
        let depth = self.open.len();
        if depth > self.max_depth {
            return Ok(class.summary());
        }
        self.open.push(self.vm, object);
        self.last_depth = depth;
        let items = self.items(object, item_count)?;
        block.entries = items.entries;
        for &key in keys.iter() {
            block.entries.extend(self.property(object, PropertyKey::from_raw(key))?);
        }
        self.open.pop();
        if let Some(number) = number(&self.circular) {
            block.base = format!("<ref *{number}> {}", block.base).trim_end().to_owned();
        }
        let count = block.entries.len();
        if block.open.ends_with('[') && count > 6 {
            let grouped = count - usize::from(count > MAX_ITEMS);
            if let Some(rows) =
                layout::columns(&block.entries[..grouped], self.indent, items.are_numbers && keys.is_empty())
            {
                block.entries.splice(..grouped, rows);
            }
        }
        let may_use_one_line = self.last_depth - depth < INLINE_LEVELS && block.entries.len() == count;
        Ok(block.render(self.indent, may_use_one_line))
    }

    /// What an object says of itself, by the method that Node.js defines for that.
    fn custom(&mut self, object: Object) -> JsResult<Option<String>> {
        let name = tierup_vm::JsString::from_str(self.vm, "nodejs.util.inspect.custom");
        let key = tierup_builtins::symbol::registered(self.vm, name).into();
        let method = inherited(self.vm, object, key).filter(|method| method.is_callable());
        let is_prototype = constructor_of(self.vm, object).is_some();
        let Some(method) = method.filter(|_| !is_prototype) else { return Ok(None) };
        let arguments = [self.max_depth.saturating_sub(self.open.len()).into(), Object::new(self.vm).into()];
        match self.vm.call(method, object.into(), &arguments)? {
            same if same == object.into() => Ok(None),
            text if text.is_string() => super::to_text(self.vm, text).map(|text| Some(self.indented(&text))),
            other => self.value(other).map(Some),
        }
    }

    fn indented(&self, text: &str) -> String {
        text.replace('\n', &format!("\n{:1$}", "", self.indent))
    }

    fn shown_keys(&mut self, object: Object) -> JsResult<List> {
        let (vm, kind) = (&mut *self.vm, object.kind());
        let has_items = kinds::is_list(kind) || kind == Kind::StringObject;
        let all = if kind.is_typed_array() { object.ordinary_own_keys(vm, 0) } else { object.own_keys(vm)? };
        let mut keys = List::new();
        for key in
            all.iter().map(|&key| PropertyKey::from_raw(key)).filter(|key| !has_items || key.as_index().is_none())
        {
            let is_shown = match kind {
                Kind::ModuleNamespace => key.as_symbol().is_none(),
                Kind::Error if [key!(vm, "name"), key!(vm, "message"), key!(vm, "stack")].contains(&key) => false,
                _ => object.get_own_property(vm, key)?.is_some_and(Property::is_enumerable),
            };
            if is_shown {
                keys.push(vm, key.raw());
            }
        }
        for key in [key!(vm, "cause"), key!(vm, "errors")].into_iter().filter(|_| kind == Kind::Error) {
            if !keys.contains(&key.raw()) && object.has_own_property(vm, key)? {
                keys.push(vm, key.raw());
            }
        }
        Ok(keys)
    }

    fn property(&mut self, object: Object, key: PropertyKey) -> JsResult<Option<String>> {
        let name = key.to_string();
        let property = match attempt(self.vm, |vm| object.get_own_property(vm, key))? {
            Ok(Some(property)) => property,
            Ok(None) => return Ok(None),
            Err(_) => return Ok(Some(format!("{name}: <uninitialized>"))),
        };
        let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
        let name = match key.to_value(self.vm).as_string() {
            _ if !property.is_enumerable() => format!("[{name}]"),
            Some(text) if !is_word => layout::quote(&text.chars().units().collect::<Vec<_>>()),
            _ => name,
        };
        Ok(Some(format!("{name}: {}", self.contents(property)?)))
    }

    fn contents(&mut self, property: Property) -> JsResult<String> {
        let Some(accessor) = property.accessor() else { return self.nested(property.value) };
        Ok(match (accessor.getter().is_callable(), accessor.setter().is_callable()) {
            (true, true) => "[Getter/Setter]",
            (true, false) => "[Getter]",
            (false, true) => "[Setter]",
            (false, false) => "undefined",
        }
        .to_owned())
    }
}

fn chain(object: Object) -> impl Iterator<Item = Object> {
    std::iter::successors(Some(object), |object| object.prototype())
}

/// A property that an object has or inherits, if it is a plain value.
fn inherited(vm: &mut Vm, object: Object, key: PropertyKey) -> Option<Value> {
    let found = chain(object).find_map(|holder| holder.ordinary_get_own_property(vm, key));
    found.filter(|property| property.accessor().is_none()).map(|property| property.value)
}

/// The constructor that an object names as its own, and is the prototype of.
fn constructor_of(vm: &mut Vm, prototype: Object) -> Option<Object> {
    let constructor = prototype.ordinary_get_own_property(vm, key!(vm, "constructor"))?.value.as_object()?;
    (inherited(vm, constructor, key!(vm, "prototype")) == Some(prototype.into())).then_some(constructor)
}

fn name_of(vm: &mut Vm, function: Object) -> Option<String> {
    Some(inherited(vm, function, key!(vm, "name"))?.as_string()?.to_string()).filter(|name| !name.is_empty())
}

/// What an object is called.
struct Class {
    name: String,
    /// The `Symbol.toStringTag`, in brackets after a space, if it says more.
    tag: String,
}

impl Class {
    fn of(vm: &mut Vm, object: Object) -> JsResult<Class> {
        let name =
            chain(object).skip(1).find_map(|prototype| constructor_of(vm, prototype).and_then(|it| name_of(vm, it)));
        let has_proxy = chain(object).any(|link| link.kind().is_proxy());
        let tag = (!has_proxy).then(|| attempt(vm, |vm| object.get(vm, key!(vm, "@@toStringTag")))).transpose()?;
        let tag = tag.and_then(|tag| tag.ok()?.as_string()).map(|tag| tag.to_string());
        let tag = tag.filter(|tag| !tag.is_empty() && Some(tag) != name.as_ref());
        Ok(match name {
            _ if object.kind() == Kind::ModuleNamespace => {
                Class { name: "[Module: null prototype]".into(), tag: String::new() }
            }
            name => Class {
                name: name.unwrap_or_else(|| match object.prototype() {
                    Some(_) => "Object".to_owned(),
                    None => format!("[{:?}: null prototype]", object.kind()),
                }),
                tag: tag.map(|tag| format!(" [{tag}]")).unwrap_or_default(),
            },
        })
    }

    /// All that is shown of an object that is too deep.
    fn summary(&self) -> String {
        let Class { name, tag } = self;
        if name.starts_with('[') { format!("{name}{tag}") } else { format!("[{name}{tag}]") }
    }
}
