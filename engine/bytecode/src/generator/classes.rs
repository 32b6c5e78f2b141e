//! Classes and private names.
//!
//! What a class's functions share sits at the start of its body's scope cell. A private field's variable holds its
//! private symbol; a private method's holds the function, and objects carry one brand for all the methods of a class.
//! Instance fields become a function that the constructor calls; static fields and blocks run in place.

use tierup_syntax::Name;
use tierup_syntax::ast::{Class, ClassMember, Expr, Key, MemberKind, MethodKind};
use tierup_syntax::scope::{PrivateKind, Scope, VariableKind};

use super::literals::{Naming, PropertyKey};
use super::scopes::{Environment, Layout, Place, Slot};
use super::{Argument, Body, Generator};
use crate::{FunctionFlags, FunctionInfo, Instruction, MethodFlags, Register, Runtime, Special, Text};

/// The prototype. The next slot is the constructor, the home of static members.
const HOME: u32 = 0;
/// The brand of instances. The next slot is the brand of the constructor.
const BRAND: u32 = 2;
const FIELDS: u32 = 4;
/// The computed keys of fields follow, one slot for each.
const FIRST_KEY: u32 = 5;

fn has_computed_key(member: &ClassMember<'_>) -> bool {
    matches!(member.kind, MemberKind::Field(Key::Computed(_), _))
}

fn has_brand(class: &Class<'_>, is_static: bool) -> bool {
    class
        .members
        .iter()
        .any(|member| member.is_static == is_static && matches!(member.kind, MemberKind::Method(Key::Private(_), ..)))
}

impl<'a> Generator<'a> {
    pub(super) fn class(&mut self, class: &'a Class<'a>, naming: &Naming, dst: Register) {
        if self.must_stop() {
            return;
        }
        let was_strict = std::mem::replace(&mut self.strict, true);
        let outside = self.enter(class.scope, Layout::default());
        let (constructor, prototype, heritage) = (self.temporary(), self.temporary(), self.temporary());
        match class.heritage {
            Some(expression) => self.into(expression, heritage),
            None => self.load_special(heritage, Special::Empty),
        }
        self.asm.position = class.heritage.map_or(class.span.start, |heritage| heritage.span.start);
        self.runtime(Runtime::NewClassPrototype, prototype, &[heritage.into()]);

        let shares = class.constructor.is_some_and(|id| self.may_use_home(id))
            || class.members.iter().any(|member| match member.kind {
                MemberKind::Method(key, _, id) => matches!(key, Key::Private(_)) || self.may_use_home(id),
                _ => true,
            });
        let reserved =
            if shares { FIRST_KEY + class.members.iter().filter(|it| has_computed_key(it)).count() as u32 } else { 0 };
        self.enter(class.body_scope, Layout { reserved, ..Layout::default() });
        let level = self.environment.level;
        let home = |is_static: bool| shares.then_some(Slot { level, index: HOME + u32::from(is_static) });
        let name = self.naming_text(class.name, naming);
        self.private_names(class, &name);

        let is_field = |member: &ClassMember| !member.is_static && matches!(member.kind, MemberKind::Field(..));
        let fields =
            (has_brand(class, false) || class.members.iter().any(is_field)).then_some(Slot { level, index: FIELDS });
        let environment = Environment { home: home(false), fields, ..self.environment.closed_at(class.span.start) };
        let info = self.constructor(class, name, environment.clone());
        self.new_closure(constructor, info);
        if let (None, &Naming::Computed(key)) = (class.name, naming) {
            self.perform(Runtime::SetFunctionName, &[constructor.into(), key.into()]);
        }
        self.perform(Runtime::LinkClass, &[constructor.into(), prototype.into(), heritage.into()]);
        for (slot, object) in [(home(false), prototype), (home(true), constructor)] {
            slot.into_iter().for_each(|slot| self.set_slot(slot, object));
        }

        let mut next_key = Slot { level, index: FIRST_KEY };
        for member in class.members {
            self.asm.position = member.position;
            self.scoped(|this| match member.kind {
                MemberKind::Method(key @ Key::Private(name), kind, id) => {
                    let (function, (slot, _)) = (this.temporary(), this.private(name));
                    this.method(function, id, &this.key_naming(key, None, kind), home(member.is_static));
                    this.set_slot(Slot { index: slot.index + u32::from(kind == MethodKind::Setter), ..slot }, function);
                }
                MemberKind::Method(key, kind, id) => {
                    let object = if member.is_static { constructor } else { prototype };
                    this.define_method(object, key, kind, id, home(member.is_static), MethodFlags::empty());
                }
                MemberKind::Field(key @ Key::Computed(_), _) => {
                    let key = this.converted_key(key);
                    let key = this.key_register(key);
                    this.set_slot(next_key, key);
                    next_key.index += 1;
                }
                _ => {}
            });
        }
        if let Some(fields) = fields {
            let flags = FunctionFlags::STRICT | FunctionFlags::METHOD;
            let info =
                self.eager_function("<instance_members_initializer>".into(), flags, class, environment, |this| {
                    this.initialize_members(class, level, false, Register::THIS);
                    this.emit(Instruction::ReturnUndefined {});
                });
            self.new_closure(heritage, info);
            self.set_slot(fields, heritage);
        }
        if let Some(name) = class.name {
            self.initialize(name, constructor);
        }
        let outer = (std::mem::replace(&mut self.environment.home, home(true)), self.completion.take());
        self.initialize_members(class, level, true, constructor);
        (self.environment.home, self.completion) = outer;
        self.copy(dst, constructor);
        self.leave(outside);
        self.strict = was_strict;
    }

    fn private_names(&mut self, class: &Class<'a>, class_name: &Text) {
        let symbol = self.temporary();
        let new_symbol = |this: &mut Self, description: Text, slot: Slot| {
            let description = this.asm.string(description);
            this.runtime(Runtime::NewPrivateName, symbol, &[description.into()]);
            this.set_slot(slot, symbol);
        };
        for is_static in [false, true].into_iter().filter(|&is_static| has_brand(class, is_static)) {
            new_symbol(
                self,
                class_name.clone(),
                Slot { level: self.environment.level, index: BRAND + u32::from(is_static) },
            );
        }
        for field in class.body_scope.variables.iter().filter(|it| it.kind == VariableKind::Private(PrivateKind::Field))
        {
            new_symbol(self, self.name_text(field.name), self.private(field.name).0);
        }
    }

    fn constructor(&mut self, class: &Class<'a>, name: Text, environment: Environment) -> FunctionInfo {
        if let Some(id) = class.constructor {
            return FunctionInfo {
                span: class.span.start..class.span.end,
                ..self.lazy_function(id, &Naming::Text(name), environment)
            };
        }
        let mut flags = FunctionFlags::STRICT | FunctionFlags::CLASS_CONSTRUCTOR;
        flags.set(FunctionFlags::DERIVED, class.heritage.is_some());
        self.eager_function(name.clone(), flags, class, environment, |this| {
            let new_target = this.take_new_target(&name);
            if class.heritage.is_some() {
                let parent = this.temporary();
                this.emit(Instruction::GetPrototype { dst: parent, object: Register::CALLEE });
                this.construct_forwarding(parent, new_target, Register::THIS);
            }
            this.initialize_fields(Register::THIS);
            this.emit(Instruction::Return { src: Register::THIS });
        })
    }

    /// A function that has no text of its own to parse later.
    fn eager_function(
        &mut self,
        name: Text,
        flags: FunctionFlags,
        class: &Class<'a>,
        environment: Environment,
        emit: impl FnOnce(&mut Generator<'a>),
    ) -> FunctionInfo {
        let mut inner = Box::new(Generator::new(self.unit, self.names, self.code, flags, environment, self.guard));
        inner.asm.position = class.span.start;
        emit(&mut inner);
        let bytecode = inner.finish(class.span.start).map_err(|error| self.fail(error)).unwrap_or_default();
        let (source, span) = (self.unit.source.clone(), class.span.start..class.span.end);
        FunctionInfo { source, name, inferred_name: None, length: 0, flags, span, body: Body::ready(bytecode) }
    }

    /// Brands `object` and runs the fields and blocks of one side of the class, whose cell is at `level`.
    fn initialize_members(&mut self, class: &'a Class<'a>, level: u32, is_static: bool, object: Register) {
        if has_brand(class, is_static) {
            let key = self.fixed_slot(Slot { level, index: BRAND + u32::from(is_static) });
            self.emit(Instruction::DefinePrivate { object, key, src: key });
        }
        let mut next_key = FIRST_KEY;
        for member in class.members {
            let key_slot = has_computed_key(member).then_some(Slot { level, index: next_key });
            next_key += u32::from(key_slot.is_some());
            self.scoped(|this| match member.kind {
                _ if member.is_static != is_static => {}
                MemberKind::Field(key, value) => this.field(object, key, key_slot, value, member.position),
                MemberKind::StaticBlock(block) => {
                    this.in_initializer(block.scope, object, |this| this.statements(block.body))
                }
                MemberKind::Method(..) => {}
            });
        }
    }

    fn field(
        &mut self,
        object: Register,
        key: Key<'a>,
        key_slot: Option<Slot>,
        value: Option<(&'a Scope<'a>, Expr<'a>)>,
        position: u32,
    ) {
        let converted = match (key, key_slot) {
            (Key::Private(name), _) => PropertyKey::Register(self.fixed_slot(self.private(name).0)),
            (_, Some(slot)) => PropertyKey::Register(self.fixed_slot(slot)),
            _ => self.converted_key(key),
        };
        let define = |this: &mut Self, src| {
            this.asm.position = position;
            match (key, converted) {
                (Key::Private(_), PropertyKey::Register(key)) => {
                    this.emit(Instruction::DefinePrivate { object, key, src })
                }
                _ => this.define(object, converted, src),
            }
        };
        match value {
            Some((scope, value)) => self.in_initializer(scope, object, |this| {
                let src = this.keyed_value(key, Some(converted), value);
                define(this, src);
            }),
            None => {
                let src = self.undefined();
                define(self, src);
            }
        }
    }

    fn in_initializer(&mut self, scope: &'a Scope<'a>, this: Register, emit: impl FnOnce(&mut Self)) {
        let place =
            |variable: &tierup_syntax::scope::Variable| (variable.name == Name::THIS).then_some(Place::Register(this));
        let outside = self.enter(scope, Layout { place: Some(&place), ..Layout::default() });
        for variable in scope.variables.iter().filter(|variable| variable.kind == VariableKind::Implicit) {
            let value = if variable.name == Name::THIS { this.into() } else { Argument::Special(Special::Undefined) };
            self.initialize_with(variable.name, |generator, dst| generator.load_argument(dst, value));
        }
        self.make_functions(scope);
        self.with_resources(scope, emit);
        self.leave(outside);
    }

    fn private(&self, name: Name) -> (Slot, PrivateKind) {
        let resolution = self.resolve(name);
        match (resolution.place, resolution.kind) {
            (Place::Slot(slot), VariableKind::Private(kind)) => (slot, kind),
            _ => unreachable!("the parser checked that the private name is declared"),
        }
    }

    /// The private symbol that objects with the member `name` have: the field's own, or the class's brand.
    fn private_key(&mut self, name: Name) -> Register {
        self.fixed_slot(match self.private(name) {
            (slot, PrivateKind::Field) => slot,
            (slot, PrivateKind::Method { is_static } | PrivateKind::Accessor { is_static, .. }) => {
                Slot { index: BRAND + u32::from(is_static), ..slot }
            }
        })
    }

    fn throw_about_private(&mut self, name: Name, problem: &str) {
        self.throw(Runtime::ThrowTypeError, &format!("'{}' {problem}", self.names.text(name)));
    }

    pub(super) fn get_private(&mut self, dst: Register, object: Register, name: Name) {
        let ((slot, kind), key) = (self.private(name), self.private_key(name));
        self.emit(Instruction::GetPrivate { dst: if kind == PrivateKind::Field { dst } else { key }, object, key });
        match kind {
            PrivateKind::Field => {}
            PrivateKind::Method { .. } => self.get_slot(dst, slot, crate::Access::SET_ONCE),
            PrivateKind::Accessor { get: true, .. } => {
                let getter = self.fixed_slot(slot);
                self.call_method(dst, getter, object, &[]);
            }
            PrivateKind::Accessor { .. } => self.throw_about_private(name, "was defined without a getter"),
        }
    }

    pub(super) fn set_private(&mut self, object: Register, name: Name, src: Register) {
        let ((slot, kind), key) = (self.private(name), self.private_key(name));
        if kind == PrivateKind::Field {
            return self.emit(Instruction::SetPrivate { object, key, src });
        }
        self.emit(Instruction::GetPrivate { dst: key, object, key });
        match kind {
            PrivateKind::Accessor { set: true, .. } => {
                let setter = self.fixed_slot(Slot { index: slot.index + 1, ..slot });
                self.call_method(key, setter, object, &[src]);
            }
            PrivateKind::Accessor { .. } => self.throw_about_private(name, "was defined without a setter"),
            _ => self.throw_about_private(name, "is a private method, and is not writable"),
        }
    }

    pub(super) fn private_in(&mut self, name: Name, object: Expr<'a>, dst: Register) {
        let (object, key) = (self.value(object), self.private_key(name));
        self.emit(Instruction::HasProperty { dst, key, object });
    }
}
