//! Constants, templates, arrays, objects and closures.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use tierup_syntax::ast::{
    BinaryOperator, Expr, ExprKind, FunctionId, Key, MethodKind, Property, Template, UnaryOperator,
};
use tierup_syntax::scope::Scope;
use tierup_syntax::{Name, split_regexp};

use super::references::is_primitive;
use super::scopes::{Environment, Layout, Slot};
use super::{Argument, Generator};
use crate::{
    Constant, ConstantIndex, FunctionIndex, FunctionInfo, Instruction, MethodFlags, Register, Registers, Runtime,
    Special, Text,
};

/// Longer literals are built a value at a time, so that frames stay small.
const MOST_VALUE_REGISTERS: usize = 128;

#[derive(Clone, Copy)]
pub enum PropertyKey {
    Name(ConstantIndex),
    Index(i32),
    Register(Register),
}

impl From<PropertyKey> for Argument {
    fn from(key: PropertyKey) -> Self {
        match key {
            PropertyKey::Name(name) => name.into(),
            PropertyKey::Index(index) => Argument::Int(index),
            PropertyKey::Register(register) => register.into(),
        }
    }
}

/// The name that an anonymous function takes from where it stands.
pub enum Naming {
    Name(Name),
    Text(Text),
    Computed(Register),
    /// It stays anonymous, but is shown under this name.
    Inferred(Text),
}

/// The most names in an inferred name such as `a.b.c`.
const LONGEST_PATH: usize = 4;

pub fn int32(number: f64) -> Option<i32> {
    Some(number as i32).filter(|&integer| f64::from(integer).to_bits() == number.to_bits())
}

/// The value of a number literal, or of simple arithmetic on such literals.
pub fn number_value(expression: Expr<'_>) -> Option<f64> {
    fn fold(expression: Expr<'_>, depth: u32) -> Option<f64> {
        match expression.kind {
            ExprKind::Number(number) => Some(number),
            ExprKind::Unary { operator, operand } if depth > 0 => match operator {
                UnaryOperator::Minus => Some(-fold(operand, depth - 1)?),
                UnaryOperator::Plus => fold(operand, depth - 1),
                UnaryOperator::BitNot => Some((!int32(fold(operand, depth - 1)?)?).into()),
                _ => None,
            },
            ExprKind::Binary { operator, left, right } if depth > 0 => {
                let (right, left) = (fold(right, depth - 1)?, fold(left, depth - 1)?);
                let result = match operator {
                    BinaryOperator::Add => left + right,
                    BinaryOperator::Subtract => left - right,
                    BinaryOperator::Multiply => left * right,
                    BinaryOperator::Divide => left / right,
                    BinaryOperator::BitOr => (int32(left)? | int32(right)?).into(),
                    BinaryOperator::ShiftLeft => int32(left)?.wrapping_shl(int32(right)? as u32).into(),
                    _ => return None,
                };
                Some(result).filter(|result| !result.is_nan())
            }
            _ => None,
        }
    }
    fold(expression, 4)
}

fn is_array_index(text: &[u8]) -> bool {
    let is_canonical = matches!(text, [b'0'] | [b'1'..=b'9', ..]) && text.len() <= 10;
    is_canonical && str::from_utf8(text).is_ok_and(|text| text.parse().is_ok_and(|index: u32| index != u32::MAX))
}

impl<'a> Generator<'a> {
    pub(super) fn literal(&mut self, literal: Expr<'a>, dst: Register) {
        self.asm.position = literal.span.start;
        let constant = match literal.kind {
            ExprKind::Null => return self.load_special(dst, Special::Null),
            ExprKind::Hole => return self.load_special(dst, Special::Empty),
            ExprKind::Boolean(truth) => return self.load_argument(dst, truth.into()),
            ExprKind::Template(template) => return self.template(template, dst),
            ExprKind::Array { elements, .. } => return self.array(elements, dst),
            ExprKind::Object { properties, .. } => return self.object(properties, dst),
            ExprKind::RegExp(text) => {
                let (pattern, flags) = split_regexp(text);
                let constant = self.asm.constant(Constant::RegExp { pattern: pattern.into(), flags: flags.into() });
                return self.emit(Instruction::NewRegExp { dst, constant });
            }
            ExprKind::String(text) => self.asm.string(text.into()),
            ExprKind::BigInt(text) => self.asm.constant(Constant::BigInt(text.to_string().replace('_', "").into())),
            _ => unreachable!("the parser allows this expression only where it is handled"),
        };
        self.load_argument(dst, constant.into());
    }

    pub(super) fn load_number(&mut self, dst: Register, number: f64) {
        let argument = int32(number).map_or_else(|| self.asm.number(number).into(), Argument::Int);
        self.load_argument(dst, argument);
    }

    fn template(&mut self, template: &Template<'a>, dst: Register) {
        let strings = template.strings.iter().map(|string| string.cooked.expect("only tagged templates lack a value"));
        let substitutions = template.substitutions.iter().map(|&it| Some(Err(it))).chain([None]);
        let pieces: Vec<_> = strings
            .zip(substitutions)
            .flat_map(|(string, substitution)| {
                [(!string.0.is_empty() || template.substitutions.is_empty()).then_some(Ok(string)), substitution]
            })
            .flatten()
            .collect();
        let (sum, next) = (self.scratch_for(dst), self.temporary());
        for (index, &piece) in pieces.iter().enumerate() {
            let result = if index + 1 == pieces.len() { dst } else { sum };
            let dst = if index == 0 { result } else { next };
            match piece {
                Ok(string) => {
                    let constant = self.asm.string(string.into());
                    self.load_argument(dst, constant.into());
                }
                Err(substitution) => self.scoped(|this| {
                    let src = this.value_with(substitution, Some(next));
                    this.emit_at(substitution.span.start, Instruction::ToString { dst, src });
                }),
            }
            if index > 0 {
                self.emit(Instruction::Add { dst: result, lhs: sum, rhs: next });
            }
        }
    }

    pub(super) fn array(&mut self, elements: &[Expr<'a>], dst: Register) {
        let constant = |element: &Expr| match element.kind {
            ExprKind::String(text) => Some(Constant::String(text.into())),
            _ => number_value(element).map(Constant::Number),
        };
        if elements.len() > 2
            && let Some(constants) = elements.iter().map(constant).collect()
        {
            let constant = self.asm.constant(Constant::Array(constants));
            return self.emit(Instruction::CloneArray { dst, constant });
        }
        let position = self.asm.position;
        let plain =
            elements.iter().take(MOST_VALUE_REGISTERS).take_while(|it| !matches!(it.kind, ExprKind::Spread(_))).count();
        let array = if plain == elements.len() { dst } else { self.scratch_for(dst) };
        self.scoped(|this| {
            let values = match elements[..plain] {
                [only] => Registers { first: this.value(only), count: 1 },
                _ => {
                    let values = this.temporaries(plain);
                    values.iter().zip(elements).for_each(|(dst, element)| this.into(element, dst));
                    values
                }
            };
            this.emit_at(position, Instruction::NewArray { dst: array, values });
        });
        for element in &elements[plain..] {
            self.scoped(|this| match element.kind {
                ExprKind::Spread(iterable) => {
                    let src = this.value(iterable);
                    this.asm.position = iterable.span.start;
                    this.perform(Runtime::AppendSpread, &[array.into(), src.into()]);
                }
                _ => {
                    let src = this.value(element);
                    this.emit(Instruction::Append { array, src });
                }
            });
        }
        self.copy(dst, array);
    }

    /// The text of a key that is known and is no array index.
    fn key_name(&self, key: Key<'a>) -> Option<Text> {
        match key {
            Key::Name(name) => Some(self.name_text(name)),
            Key::String(text) | Key::Computed(&tierup_syntax::ast::Expression { kind: ExprKind::String(text), .. }) => {
                (!is_array_index(text.0)).then(|| text.into())
            }
            _ => None,
        }
    }

    /// A computed key is not converted, and its register keeps its value up to `until`.
    pub(super) fn property_key(&mut self, key: Key<'a>, until: u32) -> PropertyKey {
        let number = match key {
            Key::Name(name) => return PropertyKey::Name(self.name_constant(name)),
            _ if let Some(text) = self.key_name(key) => return PropertyKey::Name(self.asm.string(text)),
            Key::Number(number) => number,
            Key::String(text) => text.to_string().parse().expect("the key is an array index"),
            Key::Computed(key) => match number_value(key) {
                Some(number) => number,
                None => return PropertyKey::Register(self.stable(key, until)),
            },
            Key::Private(_) => unreachable!("private names are not property keys"),
        };
        int32(number).filter(|&index| index >= 0).map(PropertyKey::Index).unwrap_or_else(|| {
            let dst = self.temporary();
            self.load_number(dst, number);
            PropertyKey::Register(dst)
        })
    }

    /// The key of a property being defined or destructured, converted at once and safe from later assignments.
    pub(super) fn converted_key(&mut self, key: Key<'a>) -> PropertyKey {
        match (self.property_key(key, 0), key) {
            (PropertyKey::Register(src), Key::Computed(expression)) => {
                let dst = self.scratch_for(src);
                if is_primitive(expression) {
                    self.copy(dst, src);
                } else {
                    self.emit_at(
                        expression.span.start,
                        Instruction::ToPropertyKey { dst, src, object: Register::CALLEE },
                    );
                }
                PropertyKey::Register(dst)
            }
            (converted, _) => converted,
        }
    }

    pub(super) fn key_register(&mut self, key: PropertyKey) -> Register {
        if let PropertyKey::Register(register) = key { register } else { self.loaded(key) }
    }

    /// The name of a function defined under a key.
    pub(super) fn key_naming(&self, key: Key<'a>, converted: Option<PropertyKey>, kind: MethodKind) -> Naming {
        let text = match (key, converted) {
            (Key::Computed(_), Some(PropertyKey::Register(register))) => return Naming::Computed(register),
            (Key::Name(name) | Key::Private(name), _) => self.name_text(name),
            (Key::String(text), _) => text.into(),
            (Key::Number(number), _) => ryu_js::Buffer::new().format(number).into(),
            (_, Some(PropertyKey::Index(index))) => index.to_string().as_str().into(),
            _ => self.key_name(key).expect("the key is a string"),
        };
        Naming::Text(match kind {
            MethodKind::Method => text,
            MethodKind::Getter => "get ".encode_utf16().chain(text.units()).collect(),
            MethodKind::Setter => "set ".encode_utf16().chain(text.units()).collect(),
        })
    }

    pub(super) fn define(&mut self, object: Register, key: PropertyKey, src: Register) {
        let instruction = match key {
            PropertyKey::Name(name) => Instruction::DefineProperty { object, src, name },
            _ => Instruction::DefineElement { object, key: self.key_register(key), src },
        };
        self.emit(instruction);
    }

    fn object(&mut self, properties: &[Property<'a>], dst: Register) {
        let uses_home = |it: &Property| matches!(*it, Property::Method(.., id) if self.may_use_home(id));
        let outside = properties
            .iter()
            .any(uses_home)
            .then(|| self.enter(Scope::EMPTY, Layout { reserved: 1, ..Layout::default() }));
        let home = outside.is_some().then_some(Slot { level: self.environment.level, index: 0 });

        let (position, mut seen) = (self.asm.position, FxHashSet::default());
        let keys: Box<[Text]> = (properties.iter().take(MOST_VALUE_REGISTERS))
            .map_while(|property| match *property {
                Property::Value(key, _) | Property::Method(key, MethodKind::Method, _) => {
                    self.key_name(key).filter(|name| seen.insert(name.clone()))
                }
                _ => None,
            })
            .collect();
        let (first, rest) =
            properties.split_at(if let [Property::Spread(_), ..] = properties { 1 } else { keys.len() });
        let object = if rest.is_empty() && home.is_none() { dst } else { self.scratch_for(dst) };
        self.scoped(|this| {
            if let [Property::Spread(source)] = first {
                let source = this.value(source);
                return this.runtime(Runtime::CloneObject, object, &[source.into()]);
            }
            let values = this.temporaries(first.len());
            for ((dst, property), name) in values.iter().zip(first).zip(&keys) {
                match *property {
                    Property::Value(_, value) if !this.is_anonymous_function(value) => this.into(value, dst),
                    Property::Value(_, value) => this.named_into(value, &Naming::Text(name.clone()), dst),
                    Property::Method(.., id) => this.method(dst, id, &Naming::Text(name.clone()), home),
                    _ => unreachable!("only these have plain keys"),
                }
            }
            let keys = this.asm.constant(Constant::Keys(keys));
            this.emit_at(position, Instruction::NewObject { dst: object, values, keys });
        });
        if let Some(home) = home {
            self.set_slot(home, object);
        }
        for property in rest {
            self.scoped(|this| this.add_property(object, property, home));
        }
        self.copy(dst, object);
        if let Some(outside) = outside {
            self.leave(outside);
        }
    }

    fn add_property(&mut self, object: Register, property: &Property<'a>, home: Option<Slot>) {
        match *property {
            Property::Value(key, value) => {
                let converted = self.converted_key(key);
                let src = self.keyed_value(key, Some(converted), value);
                self.define(object, converted, src);
            }
            Property::Method(key, kind, id) => self.define_method(object, key, kind, id, home, MethodFlags::ENUMERABLE),
            Property::Prototype(value) | Property::Spread(value) => {
                let is_spread = matches!(property, Property::Spread(_));
                let (function, src) =
                    (if is_spread { Runtime::CopyProperties } else { Runtime::SetLiteralPrototype }, self.value(value));
                self.perform(function, &[object.into(), src.into()]);
            }
        }
    }

    /// The value of a property or field, named after its key if it is an anonymous function.
    pub(super) fn keyed_value(&mut self, key: Key<'a>, converted: Option<PropertyKey>, value: Expr<'a>) -> Register {
        if !self.is_anonymous_function(value) {
            return self.value(value);
        }
        let dst = self.temporary();
        self.named_into(value, &self.key_naming(key, converted, MethodKind::Method), dst);
        dst
    }

    pub(super) fn define_method(
        &mut self,
        object: Register,
        key: Key<'a>,
        kind: MethodKind,
        id: FunctionId,
        home: Option<Slot>,
        mut flags: MethodFlags,
    ) {
        let (converted, function) = (self.converted_key(key), self.temporary());
        let naming = self.key_naming(key, Some(converted), kind);
        self.method(function, id, &naming, home);
        flags.set(MethodFlags::GETTER, kind == MethodKind::Getter);
        flags.set(MethodFlags::SETTER, kind == MethodKind::Setter);
        flags.set(MethodFlags::NEEDS_NAME, matches!(naming, Naming::Computed(_)));
        self.perform(
            Runtime::DefineMethod,
            &[object.into(), converted.into(), function.into(), Argument::Int(flags.bits())],
        );
    }

    pub(super) fn may_use_home(&self, id: FunctionId) -> bool {
        self.code.functions[id.0 as usize].may_use(Name::HOME)
    }

    pub(super) fn is_anonymous_function(&self, expression: Expr<'a>) -> bool {
        match expression.kind {
            ExprKind::Function(id) => self.code.functions[id.0 as usize].head.name.is_none(),
            ExprKind::Class(class) => class.name.is_none(),
            _ => false,
        }
    }

    /// The naming of `value` when it is assigned to `target`. `A.prototype.f` is shown as `A.f`.
    pub(super) fn target_naming(&self, target: Expr<'a>, value: Expr<'a>) -> Naming {
        match target.kind {
            ExprKind::Identifier(name) if !target.parenthesized => return Naming::Name(name),
            _ if !self.is_anonymous_function(value) => return Naming::Name(Name::EMPTY),
            _ => {}
        }
        let links = std::iter::successors(Some(target), |link| match link.kind {
            ExprKind::Member { object, .. }
            | ExprKind::PrivateMember { object, .. }
            | ExprKind::Index { object, .. } => Some(object),
            _ => None,
        });
        let mut path: Vec<String> = (links.take(LONGEST_PATH))
            .filter_map(|link| match link.kind {
                ExprKind::Member { name: Name::PROTOTYPE, .. } => None,
                ExprKind::Member { name, .. } | ExprKind::PrivateMember { name, .. } | ExprKind::Identifier(name) => {
                    Some(self.names.text(name).to_owned())
                }
                ExprKind::Index { index, .. } => {
                    Some(self.key_name(Key::Computed(index)).map_or("<computed>".to_owned(), |key| key.to_string()))
                }
                _ => None,
            })
            .collect();
        path.reverse();
        Naming::Inferred(path.join(".").as_str().into())
    }

    /// Like `into`, and gives an anonymous function or class its name.
    pub(super) fn named_into(&mut self, expression: Expr<'a>, naming: &Naming, dst: Register) {
        match expression.kind {
            ExprKind::Function(id) => {
                self.closure(dst, id, naming, expression.span.start);
                if let Naming::Computed(key) = *naming {
                    self.perform(Runtime::SetFunctionName, &[dst.into(), key.into()]);
                }
            }
            ExprKind::Class(class) => self.scoped(|this| this.class(class, naming, dst)),
            _ => self.into(expression, dst),
        }
    }

    pub(super) fn naming_text(&self, own_name: Option<Name>, naming: &Naming) -> Text {
        match (own_name, naming) {
            (Some(name), _) | (None, &Naming::Name(name)) => self.name_text(name),
            (None, Naming::Text(text)) => text.clone(),
            (None, Naming::Computed(_) | Naming::Inferred(_)) => "".into(),
        }
    }

    /// Makes a function that is not a method, as if at `position`.
    pub(super) fn closure(&mut self, dst: Register, id: FunctionId, naming: &Naming, position: u32) {
        let info = self.lazy_function(id, naming, self.environment.closed_at(position));
        self.new_closure(dst, info);
    }

    pub(super) fn method(&mut self, dst: Register, id: FunctionId, naming: &Naming, home: Option<Slot>) {
        let environment =
            Environment { home, ..self.environment.closed_at(self.code.functions[id.0 as usize].head.start) };
        let info = self.lazy_function(id, naming, environment);
        self.new_closure(dst, info);
    }

    pub(super) fn new_closure(&mut self, dst: Register, info: FunctionInfo) {
        let function = FunctionIndex(self.functions.len() as u32);
        self.functions.push(Rc::new(info));
        self.scoped(|this| {
            let scratch = this.scratch_for(dst);
            let scope = this.innermost_cell(scratch);
            this.emit(Instruction::NewClosure { dst, scope, function });
        });
    }
}
