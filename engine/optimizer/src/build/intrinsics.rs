//! Built-in functions that become IR, and those that are known to leave the rest of the heap alone.
//!
//! Each covers the common case behind guards. Once one has failed, the site makes an ordinary call.

use tierup_codegen::Helpers;
use tierup_vm::Object;

use super::Builder;
use super::calls::CallSite;
use crate::Reason;
use crate::ir::{Condition, Effect, Field, IntOp, Location, Node, Op, Type};

/// The longest array that `new Array(n)` allocates inline.
const MAX_INLINE_LENGTH: i32 = 16;

/// The result type of a method of strings that runs none of the program when its arguments are primitives.
fn harmless_string_method(name: &str) -> Option<Type> {
    Some(match name {
        "substring" | "substr" | "slice" | "toLowerCase" | "toUpperCase" | "trim" | "charAt" | "concat" => Type::STRING,
        "indexOf" | "lastIndexOf" | "charCodeAt" => Type::NUMBER,
        "startsWith" | "endsWith" | "includes" => Type::BOOLEAN,
        "codePointAt" => Type::NUMBER | Type::UNDEFINED,
        _ => return None,
    })
}

impl Builder<'_> {
    /// Gives nothing, having built nothing, if the call is not one that it knows.
    pub(super) fn intrinsic(&mut self, callee: Object, site: &CallSite) -> Option<Option<Node>> {
        let native = callee.native().filter(|native| native.prefix.is_empty())?;
        if callee.function_realm(self.vm).ok()? != self.frame().code.realm {
            return None;
        }
        if native.is_constructor {
            let is_array = native.name == "Array" && site.new_target.is_none_or(|target| target == site.callee);
            return is_array.then(|| self.array_constructor(&site.arguments))?.map(Some);
        }
        let (receiver, arguments) = (site.this, &site.arguments[..]);
        Some(match callee.builtin_name().filter(|_| site.new_target.is_none())? {
            ("Math", name) => Some(self.math(name, site)?),
            ("Function.prototype", "call") => {
                let this = arguments.first().copied().unwrap_or_else(|| self.undefined());
                let arguments = arguments.get(1..).unwrap_or_default().to_vec();
                self.call(CallSite { callee: receiver, this, new_target: None, arguments })
            }
            ("Function.prototype", "apply") => {
                let (&this, &list) = arguments.first().zip(arguments.get(1))?;
                let arguments = self.unpack(list).filter(|_| self.known(receiver) != Some(callee.into()))?;
                self.call(CallSite { callee: receiver, this, new_target: None, arguments })
            }
            ("String.prototype", name) => self.string_method(name, site)?,
            _ if self.has_ever_failed() => return None,
            ("String", "fromCharCode") if arguments.len() == 1 => {
                let code = self.truncated(arguments[0], Type::NUMBER);
                let unit = self.int_op(IntOp::And, code, 0xFFFF);
                self.string_of_unit(unit)
            }
            ("Array.prototype", "push") if arguments.len() == 1 && self.has_plain_holes() => {
                Some(self.push(receiver, arguments[0]))
            }
            ("Array.prototype", "pop") if self.has_plain_holes() => self.pop(receiver),
            ("Array.prototype", method) => self.array_loop(method, site)?,
            ("Array", "isArray") if arguments.len() == 1 => self.is_array(arguments[0]),
            ("Map.prototype" | "Set.prototype" | "WeakMap.prototype" | "WeakSet.prototype", name) => {
                // Their tables are nothing that the IR loads from, and a wrong receiver only throws.
                let (effect, ty) = match name {
                    "get" => (Effect::Fresh, Type::VALUE),
                    "has" => (Effect::Fresh, Type::BOOLEAN),
                    "set" | "add" | "delete" => (Effect::Writes(Location::Engine), Type::VALUE),
                    _ => return None,
                };
                Some(self.call_native(site, effect, ty))
            }
            _ => return None,
        })
    }

    fn string_method(&mut self, name: &str, site: &CallSite) -> Option<Option<Node>> {
        let ty = harmless_string_method(name)
            .filter(|_| !self.has_failed(Reason::NotString) && !self.has_failed(Reason::WrongType))?;
        let string = site.this;
        self.require(string, Type::STRING, Reason::NotString);
        let index = match site.arguments[..] {
            [] => Some(self.tagged_int(0)),
            [index] => Some(index).filter(|&index| self.ir.type_of(index).intersects(Type::NUMBER)),
            _ => None,
        };
        let (Some(index), "charCodeAt" | "charAt", false) = (index, name, self.has_failed(Reason::NotInt32)) else {
            site.arguments.iter().for_each(|&value| self.require(value, !Type::OBJECT, Reason::WrongType));
            return Some(Some(self.call_native(site, Effect::Fresh, ty)));
        };
        let (index, length) = (self.int32(index), self.load(Field::STRING_LENGTH, string));
        let is_inside = self.is_below(index, length);
        Some(self.choose(|this, join| {
            if this.has_failed(Reason::OutOfBounds) {
                this.case(join, is_inside, false, |this| {
                    let nothing = if ty == Type::STRING { this.vm.key_for("").raw() } else { tierup_vm::Value::NAN };
                    Some(this.constant(nothing))
                })?;
            }
            this.guard(is_inside, true, Reason::OutOfBounds);
            let unit = this.string_unit(string, index);
            if ty == Type::STRING { this.string_of_unit(unit) } else { Some(this.boxed(unit)) }
        }))
    }

    fn array_constructor(&mut self, arguments: &[Node]) -> Option<Node> {
        let &[length] = arguments else { return Some(self.new_array(arguments)) };
        if let Some(length @ 0..=MAX_INLINE_LENGTH) = self.known(length).and_then(|length| length.as_int32()) {
            return Some(self.array_with_length(&[], length as usize));
        }
        if self.has_ever_failed() {
            return None;
        }
        let length = self.int32(length);
        let is_modest = self.compare_with(Condition::Below, length, 1 << 20);
        self.guard(is_modest, true, Reason::OutOfBounds);
        Some(self.quiet(&Helpers::array_of_length, Type::ARRAY, &[length]))
    }

    fn push(&mut self, array: Node, value: Node) -> Node {
        self.require_fast_array(array);
        let length = self.fast_length(array);
        let fits = self.compare_with(Condition::Less, length, Object::MAX_DENSE_LENGTH as i32);
        self.guard(fits, true, Reason::OutOfBounds);
        let (elements, longer) = self.lengthen(array, length);
        self.store(Field::ELEMENT, &[elements, value, length]);
        longer
    }

    fn pop(&mut self, array: Node) -> Option<Node> {
        self.require_fast_array(array);
        let length = self.fast_length(array);
        let is_empty = self.compare_with(Condition::Equal, length, 0);
        self.choose(|this, join| {
            this.case(join, is_empty, true, |this| Some(this.undefined()))?;
            let last = this.int_op(IntOp::Sub, length, 1);
            let (value, elements) = (this.element(array, last), this.load(Field::ELEMENTS, array));
            let (hole, shorter) = (this.empty(), this.boxed(last));
            this.store(Field::ELEMENT, &[elements, hole, last]);
            this.store(Field::ARRAY_LENGTH, &[array, shorter]);
            Some(this.hole_to_undefined(value))
        })
    }

    fn is_array(&mut self, value: Node) -> Option<Node> {
        let truth = self.choose(|this, join| {
            let is_cell = this.test(value, Type::CELL);
            this.case(join, is_cell, false, |this| Some(this.flag(false)))?;
            let kind = this.load(Field::KIND, value);
            this.refuse_proxy(kind);
            Some(this.test(value, Type::ARRAY))
        })?;
        Some(self.ir.emit(Op::Box, &[truth]))
    }
}
