//! `JSON.stringify`.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tierup_vm::{Attributes, Chars, JsResult, Kind, List, Object, PropertyKey, Value, Vm, keep_alive, key, ops};

use super::RawJson;
use super::output::Output;

/// Up to this depth, a cycle is found by comparing with each open object.
const SHALLOW: usize = 24;

struct Writer<'a> {
    text: Output,
    replacer: Option<Value>,
    /// The only keys to write, in their raw form.
    allowed: Option<&'a [Value]>,
    gap: Chars<'a>,
    is_indented: bool,
    /// The objects that are being written. Each is also in a frame of the native stack.
    shallow: SmallVec<[Object; SHALLOW]>,
    deep: FxHashSet<u32>,
}

/// Gives a string, or `undefined`.
pub fn stringify(vm: &mut Vm, value: Value, replacer: Value, space: Value) -> JsResult<Value> {
    let allowed = match replacer.as_object() {
        Some(list) if list.is_array(vm)? => Some(allowed_keys(vm, list)?),
        _ => None,
    };
    let gap = gap(vm, space)?;
    let mut writer = Writer {
        text: Output::new(),
        replacer: replacer.is_callable().then_some(replacer),
        allowed: allowed.as_deref(),
        gap,
        is_indented: !gap.is_empty(),
        shallow: SmallVec::new(),
        deep: FxHashSet::default(),
    };
    let holder = Object::new(vm);
    if writer.replacer.is_some() {
        holder.put(vm, key!(vm, ""), value, Attributes::PLAIN);
    }
    let Some(value) = writer.prepare(vm, holder, key!(vm, ""), value)? else { return Ok(Value::UNDEFINED) };
    writer.write(vm, value)?;
    Ok(writer.text.finish(vm)?.into())
}

fn allowed_keys(vm: &mut Vm, list: Object) -> JsResult<List> {
    let (mut keys, mut seen) = (List::new(), FxHashSet::default());
    for index in 0..list.length_of_array_like(vm)? {
        vm.check_stack()?;
        let item = list.get_index(vm, index)?;
        if item.is_number() || matches!(item.kind(), Some(Kind::String | Kind::StringObject | Kind::NumberObject)) {
            let key = item.to_js_string(vm).map(|name| PropertyKey::from_string(vm, name))?;
            if seen.insert(key) {
                keys.push(vm, key.raw());
            }
        }
    }
    Ok(keys)
}

/// The primitive that stands for a wrapper object, or the value itself.
fn unwrap(vm: &mut Vm, value: Value) -> JsResult<Value> {
    Ok(match value.as_object().map(|object| (object.kind(), object)) {
        Some((Kind::NumberObject, _)) => value.to_number(vm)?.into(),
        Some((Kind::StringObject, _)) => value.to_js_string(vm)?.into(),
        Some((Kind::BooleanObject | Kind::BigIntObject, wrapper)) => wrapper.field(0),
        _ => value,
    })
}

fn gap<'a>(vm: &mut Vm, space: Value) -> JsResult<Chars<'a>> {
    const SPACES: &[u8] = b"          ";
    let space = unwrap(vm, space)?;
    let (chars, count) = match space.as_string() {
        Some(string) => (string.chars(), string.len()),
        None => (Chars::Latin1(SPACES), space.as_number().unwrap_or(0.0) as usize),
    };
    Ok(chars.slice(0..count.min(SPACES.len())))
}

impl Writer<'_> {
    /// The first half of SerializeJSONProperty: what is written for a value, if anything.
    #[inline(always)]
    fn prepare(&mut self, vm: &mut Vm, holder: Object, key: PropertyKey, mut value: Value) -> JsResult<Option<Value>> {
        if value.kind().is_some_and(|kind| kind >= Kind::BigInt) {
            let method = ops::get_property(vm, value, key!(vm, "toJSON"))?;
            if method.is_callable() {
                value = vm.call(method, value, &[key.to_value(vm)])?;
            }
        }
        if let Some(replacer) = self.replacer {
            value = vm.call(replacer, holder.into(), &[key.to_value(vm), value])?;
        }
        Ok((!value.is_undefined() && !value.is_callable() && value.as_symbol().is_none()).then_some(value))
    }

    fn write(&mut self, vm: &mut Vm, value: Value) -> JsResult<()> {
        if let Some(string) = value.as_string() {
            return self.text.quote(vm, string.chars());
        } else if let Some(int) = value.as_int32() {
            self.text.ascii(itoa::Buffer::new().format(int));
        } else if let Some(number) = value.as_number().filter(|number| number.is_finite()) {
            self.text.ascii(ryu_js::Buffer::new().format_finite(number));
        } else if let Some(object) = value.as_object() {
            return self.write_object(vm, object);
        } else if value.as_bigint().is_some() {
            return Err(vm.type_error("Do not know how to serialize a BigInt"));
        } else {
            self.text.ascii(value.as_bool().map_or("null", |truth| if truth { "true" } else { "false" }));
        }
        Ok(())
    }

    #[inline(never)]
    fn write_object(&mut self, vm: &mut Vm, object: Object) -> JsResult<()> {
        if !matches!(object.kind(), Kind::Object | Kind::Array) {
            if let Some(raw) = object.host_data::<RawJson>() {
                self.text.chars(raw.0.chars());
                return Ok(());
            }
            let primitive = unwrap(vm, object.into())?;
            if !primitive.is_object() {
                return self.write(vm, primitive);
            }
        }
        vm.check_stack()?;
        let is_array = object.kind() == Kind::Array || object.kind().is_proxy() && object.is_array(vm)?;
        let is_deep = self.shallow.len() == SHALLOW;
        if self.shallow.contains(&object) || is_deep && !self.deep.insert(object.cell().identity()) {
            return Err(vm.type_error("Converting circular structure to JSON"));
        }
        if !is_deep {
            self.shallow.push(object);
        }
        self.text.byte(if is_array { b'[' } else { b'{' });
        let has_members = if is_array { self.write_elements(vm, object)? } else { self.write_members(vm, object)? };
        if is_deep {
            self.deep.remove(&object.cell().identity());
        } else {
            self.shallow.pop();
        }
        keep_alive(object);
        if has_members {
            self.new_line();
        }
        self.text.byte(if is_array { b']' } else { b'}' });
        Ok(())
    }

    #[inline(always)]
    fn new_line(&mut self) {
        if self.is_indented {
            self.text.byte(b'\n');
            (0..self.shallow.len() + self.deep.len()).for_each(|_| self.text.chars(self.gap));
        }
    }

    #[inline(always)]
    fn start_item(&mut self, vm: &mut Vm, follows_another: bool) -> JsResult<()> {
        if follows_another {
            self.text.byte(b',');
        }
        self.new_line();
        self.text.check(vm)
    }

    /// Says whether there were any.
    fn write_elements(&mut self, vm: &mut Vm, array: Object) -> JsResult<bool> {
        let length = array.length_of_array_like(vm)?;
        for index in 0..length {
            self.start_item(vm, index > 0)?;
            let value = array.get_index(vm, index)?;
            let value = self.prepare(vm, array, PropertyKey::from_u64(vm, index), value)?;
            self.write(vm, value.unwrap_or(Value::NULL))?;
        }
        Ok(length > 0)
    }

    /// Says whether there were any.
    fn write_members(&mut self, vm: &mut Vm, object: Object) -> JsResult<bool> {
        let (shape, mut has_members) = (object.shape(), false);
        if self.allowed.is_none() && crate::object::is_described_by_shape(object) {
            for (slot, key, attributes) in shape.properties() {
                if attributes.contains(Attributes::ENUMERABLE) && key.as_string().is_some() {
                    let is_in_slot = object.shape() == shape && !attributes.contains(Attributes::ACCESSOR);
                    let value =
                        if is_in_slot { object.slot_value(vm, slot, attributes) } else { object.get(vm, key)? };
                    has_members |= self.write_member(vm, object, key, value, has_members)?;
                }
            }
            return Ok(has_members);
        }

        let own = if self.allowed.is_none() { crate::object::enumerable_keys(vm, object)? } else { List::new() };
        for key in self.allowed.unwrap_or(&own).iter().map(|&raw| PropertyKey::from_raw(raw)) {
            let value = object.get(vm, key)?;
            has_members |= self.write_member(vm, object, key, value, has_members)?;
        }
        Ok(has_members)
    }

    /// Says whether it wrote anything.
    #[inline(always)]
    fn write_member(
        &mut self,
        vm: &mut Vm,
        holder: Object,
        key: PropertyKey,
        value: Value,
        follows_another: bool,
    ) -> JsResult<bool> {
        let Some(value) = self.prepare(vm, holder, key, value)? else { return Ok(false) };
        self.start_item(vm, follows_another)?;
        self.text.key(vm, key)?;
        self.text.byte(b':');
        if self.is_indented {
            self.text.byte(b' ');
        }
        self.write(vm, value).map(|()| true)
    }
}
