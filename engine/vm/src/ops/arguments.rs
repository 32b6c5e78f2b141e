//! Arguments objects that are not tied to parameters.

use tierup_bytecode::FunctionFlags;

use crate::{Accessor, Attributes, Function, Kind, Object, PerRealm, Shape, Store, Value, Vm, key};

fn shape(vm: &mut Vm, callee: Attributes) -> Value {
    let prototype = vm.intrinsic(vm.library.object_prototype);
    Shape::root(vm, Kind::Arguments, Some(prototype), 3)
        .with_property(vm, key!(vm, "length"), Attributes::HIDDEN)
        .with_property(vm, key!(vm, "callee"), callee)
        .with_property(vm, key!(vm, "@@iterator"), Attributes::HIDDEN)
        .into()
}

static SLOPPY_SHAPE: PerRealm = PerRealm::new(|vm| shape(vm, Attributes::HIDDEN));
static STRICT_SHAPE: PerRealm = PerRealm::new(|vm| shape(vm, Attributes::ACCESSOR));
static FORBIDDEN_CALLEE: PerRealm = PerRealm::new(|vm| {
    let thrower = vm.intrinsic(vm.library.throw_type_error).into();
    Accessor::new(vm, thrower, thrower).into()
});

/// Makes a sloppy function's arguments object like a strict one's, as parameters that are not simple require.
pub(crate) fn forbid_callee(vm: &mut Vm, arguments: Object) {
    let forbidden = vm.per_realm(&FORBIDDEN_CALLEE);
    arguments.put(vm, key!(vm, "callee"), forbidden, Attributes::ACCESSOR);
}

/// An arguments object's shape, its `callee` unless that is the function, and its iterator.
#[inline]
pub fn arguments_parts(vm: &mut Vm, is_strict: bool) -> (Shape, Option<Value>, Object) {
    let shape = vm.per_realm_shape(if is_strict { &STRICT_SHAPE } else { &SLOPPY_SHAPE });
    (shape, is_strict.then(|| vm.per_realm(&FORBIDDEN_CALLEE)), vm.intrinsic(vm.library.array_values))
}

/// `NewArguments`. Its `length` is in slot 0 and its values are dense elements.
pub fn new_arguments(vm: &mut Vm, callee: Function, args: &[Value]) -> Object {
    let (shape, forbidden, iterator) = arguments_parts(vm, callee.code().flags.intersects(FunctionFlags::STRICT));
    let callee = forbidden.unwrap_or(callee.into());
    let elements = Store::with_values(vm, args, 0);
    let object = Object::with_values(vm, shape, &[args.len().into(), callee, iterator.into()]);
    object.set_elements(elements);
    object
}
