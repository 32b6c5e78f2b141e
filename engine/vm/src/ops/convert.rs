//! Type conversion.
//!
//! <https://tc39.es/ecma262/#sec-type-conversion>

use super::{string_to_bigint, string_to_number, to_int32};
use crate::{Attributes, BigInt, Chars, JsResult, JsString, Kind, Object, PropertyKey, Value, Vm, key};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Default,
    Number,
    String,
}

impl Value {
    #[inline(always)]
    pub fn to_boolean(self) -> bool {
        if let Some(boolean) = self.as_bool() {
            boolean
        } else if let Some(cell) = self.as_cell() {
            match Kind::of(cell) {
                Kind::String => !JsString(cell).is_empty(),
                Kind::BigInt => !BigInt(cell).is_zero(),
                _ => true,
            }
        } else if let Some(int) = self.as_int32() {
            int != 0
        } else {
            self.as_number().is_some_and(|number| number.abs() > 0.0)
        }
    }

    #[inline]
    pub fn to_primitive(self, vm: &mut Vm, hint: Hint) -> JsResult<Value> {
        self.as_object().map_or(Ok(self), |object| object.to_primitive(vm, hint))
    }

    #[inline]
    pub fn to_number(self, vm: &mut Vm) -> JsResult<f64> {
        self.as_number().map_or_else(|| self.convert_to_number(vm), Ok)
    }

    fn convert_to_number(self, vm: &mut Vm) -> JsResult<f64> {
        let primitive = self.to_primitive(vm, Hint::Number)?;
        match (primitive, primitive.as_string()) {
            (_, Some(string)) => Ok(string_to_number(string.chars())),
            (Value::UNDEFINED, _) => Ok(f64::NAN),
            (Value::NULL | Value::FALSE, _) => Ok(0.0),
            (Value::TRUE, _) => Ok(1.0),
            _ => primitive.as_number().ok_or_else(|| {
                let kind = if primitive.as_symbol().is_some() { "Symbol" } else { "BigInt" };
                vm.type_error(format!("Cannot convert a {kind} value to a number"))
            }),
        }
    }

    /// A number or a big integer.
    #[inline]
    pub fn to_numeric(self, vm: &mut Vm) -> JsResult<Value> {
        if self.is_number() || self.as_bigint().is_some() {
            return Ok(self);
        }
        let primitive = self.to_primitive(vm, Hint::Number)?;
        if primitive.as_bigint().is_some() { Ok(primitive) } else { primitive.to_number(vm).map(Value::number) }
    }

    #[inline]
    pub fn to_int32(self, vm: &mut Vm) -> JsResult<i32> {
        self.as_int32().map_or_else(|| self.to_number(vm).map(to_int32), Ok)
    }

    #[inline]
    pub fn to_uint32(self, vm: &mut Vm) -> JsResult<u32> {
        Ok(self.to_int32(vm)? as u32)
    }

    #[inline]
    pub fn to_integer_or_infinity(self, vm: &mut Vm) -> JsResult<f64> {
        if let Some(int) = self.as_int32() {
            return Ok(int.into());
        }
        let number = self.to_number(vm)?;
        // Adding zero turns -0 into +0.
        Ok(if number.is_nan() { 0.0 } else { super::math::trunc(number) + 0.0 })
    }

    #[inline]
    pub fn to_length(self, vm: &mut Vm) -> JsResult<u64> {
        Ok(self.to_integer_or_infinity(vm)?.clamp(0.0, MAX_SAFE_INTEGER) as u64)
    }

    /// `what` names the value in the error: "Invalid {what}".
    pub fn to_index(self, vm: &mut Vm, what: &str) -> JsResult<u64> {
        let integer = self.to_integer_or_infinity(vm)?;
        if (0.0..=MAX_SAFE_INTEGER).contains(&integer) {
            Ok(integer as u64)
        } else {
            Err(vm.range_error(format!("Invalid {what}")))
        }
    }

    /// A position from 0 to `length`, where a negative one counts from the end and `undefined` is `default`.
    #[inline]
    pub fn to_relative_index(self, vm: &mut Vm, length: u64, default: u64) -> JsResult<u64> {
        if self.is_undefined() {
            return Ok(default);
        }
        let relative = self.to_integer_or_infinity(vm)?;
        Ok(if relative < 0.0 { (length as f64 + relative) as u64 } else { length.min(relative as u64) })
    }

    pub fn to_bigint(self, vm: &mut Vm) -> JsResult<BigInt> {
        let primitive = self.to_primitive(vm, Hint::Number)?;
        if let Some(boolean) = primitive.as_bool() {
            return Ok(BigInt::from_i128(vm, boolean.into()));
        }
        let message = || format!("Cannot convert {primitive} to a BigInt");
        match primitive.as_string().map(|string| string_to_bigint(vm, string.chars())).transpose()? {
            Some(Some(value)) => BigInt::new(vm, &value),
            Some(None) => Err(vm.syntax_error(message())),
            None => primitive.as_bigint().ok_or_else(|| vm.type_error(message())),
        }
    }

    /// ToString. (`to_string` is Rust's, and describes a value for a message.)
    #[inline]
    pub fn to_js_string(self, vm: &mut Vm) -> JsResult<JsString> {
        self.as_string().map_or_else(|| self.convert_to_string(vm), Ok)
    }

    fn convert_to_string(self, vm: &mut Vm) -> JsResult<JsString> {
        let primitive = self.to_primitive(vm, Hint::String)?;
        if let Some(number) = primitive.as_number() {
            return Ok(vm.number_to_string(number));
        }
        if let Some(bigint) = primitive.as_bigint() {
            return bigint.to_js_string(vm, 10);
        }
        let text = match primitive {
            Value::UNDEFINED => key!(vm, "undefined").raw(),
            Value::NULL => key!(vm, "null").raw(),
            Value::TRUE => key!(vm, "true").raw(),
            Value::FALSE => key!(vm, "false").raw(),
            other => other,
        };
        text.as_string().ok_or_else(|| vm.type_error("Cannot convert a Symbol value to a string"))
    }

    #[inline]
    pub fn to_object(self, vm: &mut Vm) -> JsResult<Object> {
        self.as_object().map_or_else(|| self.wrap(vm), Ok)
    }

    fn wrap(self, vm: &mut Vm) -> JsResult<Object> {
        let prototype = vm.primitive_prototype(self);
        let prototype = prototype.ok_or_else(|| vm.type_error("Cannot convert undefined or null to object"))?;
        Ok(Object::new_wrapper(vm, prototype, self))
    }

    #[inline(always)]
    pub fn to_property_key(self, vm: &mut Vm) -> JsResult<PropertyKey> {
        match self.as_int32() {
            Some(index @ 0..) => Ok(PropertyKey::index(index as u32)),
            _ => PropertyKey::from_name(self).map_or_else(|| self.convert_to_key(vm), Ok),
        }
    }

    fn convert_to_key(self, vm: &mut Vm) -> JsResult<PropertyKey> {
        if let Some(number) = self.as_number().filter(|&number| f64::from(number as u32) == number) {
            return Ok(PropertyKey::from_u64(vm, number as u64));
        }
        let primitive = self.to_primitive(vm, Hint::String)?;
        if let Some(symbol) = primitive.as_symbol() {
            return Ok(symbol.into());
        }
        let string = primitive.to_js_string(vm)?;
        Ok(PropertyKey::from_string(vm, string))
    }
}

impl Object {
    /// The object for a primitive that is not `undefined` or `null`.
    pub fn new_wrapper(vm: &Vm, prototype: Object, primitive: Value) -> Object {
        let kind = match primitive.kind() {
            Some(Kind::String) => Kind::StringObject,
            Some(Kind::Symbol) => Kind::SymbolObject,
            Some(_) => Kind::BigIntObject,
            None if primitive.is_number() => Kind::NumberObject,
            None => Kind::BooleanObject,
        };
        let wrapper = Object::with_prototype(vm, kind, Some(prototype), &[primitive]);
        primitive.as_string().inspect(|string| wrapper.put(vm, key!(vm, "length"), string.len(), Attributes::empty()));
        wrapper
    }

    fn to_primitive(self, vm: &mut Vm, hint: Hint) -> JsResult<Value> {
        let Some(method) = Value::from(self).get_method(vm, key!(vm, "@@toPrimitive"))? else {
            return self.ordinary_to_primitive(vm, hint);
        };
        let name = match hint {
            Hint::Default => key!(vm, "default"),
            Hint::Number => key!(vm, "number"),
            Hint::String => key!(vm, "string"),
        };
        let result = vm.call(method, self.into(), &[name.raw()])?;
        if result.is_object() { Err(vm.type_error("Cannot convert object to primitive value")) } else { Ok(result) }
    }

    /// <https://tc39.es/ecma262/#sec-ordinarytoprimitive>
    pub fn ordinary_to_primitive(self, vm: &mut Vm, hint: Hint) -> JsResult<Value> {
        let (value_of, to_string) = (key!(vm, "valueOf"), key!(vm, "toString"));
        for name in if hint == Hint::String { [to_string, value_of] } else { [value_of, to_string] } {
            let method = self.get(vm, name)?;
            if method.is_callable() {
                let result = vm.call(method, self.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(vm.type_error("Cannot convert object to primitive value"))
    }
}

impl Vm {
    pub fn number_to_string(&self, number: f64) -> JsString {
        match Value::number(number).as_int32() {
            Some(int) => JsString::new(self, Chars::Latin1(itoa::Buffer::new().format(int).as_bytes())),
            None => JsString::new(self, Chars::Latin1(ryu_js::Buffer::new().format(number).as_bytes())),
        }
    }
}

/// `CoerceThis`
pub fn coerce_this(vm: &mut Vm, this: Value) -> JsResult<Object> {
    if this.is_nullish() { Ok(vm.global()) } else { this.to_object(vm) }
}

/// `ToPropertyKey`
pub fn to_element_key(vm: &mut Vm, key: Value) -> JsResult<Value> {
    key.to_primitive(vm, Hint::String)
}
