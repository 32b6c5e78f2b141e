//! `WebAssembly.Instance`, and the reading of imports.

use tierup_vm::{Gc, Intrinsic, JsResult, Kind, Member, Object, PropertyKey, Value, Vm, trace_fields};
use tierup_wasm::{Extern, ExternType, Global, GlobalType, Import, Instance, ValType};

use super::errors::{OrThrow, link_error};
use super::{Bridge, attribute, convert, function, module};

pub(crate) static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Instance",
    1,
    |vm, call| call.expect_new(vm).and_then(|new_target| create(vm, call.arg(0), call.arg(1), Some(new_target))),
    &[Member::prototype(&PROTOTYPE)],
);

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Instance.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        attribute("exports", |vm, call| {
            let exports = call.this.as_object().and_then(Object::host_data::<Exports>);
            Ok(exports.ok_or_else(|| call.wrong_receiver(vm))?.0.into())
        }),
        Member::to_string_tag("WebAssembly.Instance"),
    ],
);

struct Exports(Object);
trace_fields!(Exports { 0 });

pub(super) fn create(vm: &mut Vm, module: Value, imports: Value, new_target: Option<Object>) -> JsResult<Value> {
    let (module, bridge) = (module::require(vm, module)?, Bridge::of(vm)?);
    let is_omitted = imports.is_undefined() && module.imports().is_empty();
    if !imports.is_object() && !is_omitted {
        return Err(vm.type_error(format!("the imports must be an object, not {imports}")));
    }
    bridge.store().collect_if_due();
    let pin = bridge.store().pin();
    let imports = module.imports().iter().map(|import| read_import(vm, bridge, imports, import));
    let imports = imports.collect::<JsResult<Vec<_>>>()?;
    let instance = Instance::unstarted(bridge.store(), &module, &imports).or_throw(vm)?;
    // A start function may be the whole program, so things are freed while it runs.
    drop(pin);
    instance.start(bridge.store()).or_throw(vm)?;
    let _pin = bridge.store().pin();
    let exports = Object::with_prototype(vm, Kind::Object, None, &[]);
    for (export, target) in module.exports().iter().zip(instance.exports(bridge.store())) {
        let wrapper = super::wrap(vm, target)?;
        exports.create_data_property_or_throw(vm, PropertyKey::from_str(vm, &export.name), wrapper)?;
    }
    exports.ordinary_restrict(vm, true);
    let prototype = vm.prototype_from_constructor(new_target, &PROTOTYPE)?;
    Ok(Object::new_host(vm, Some(prototype), Exports(exports)).into())
}

/// The store checks the type of what this finds.
fn read_import(
    vm: &mut Vm,
    bridge: Gc<Bridge>,
    imports: Value,
    Import { module, name, ty }: &Import,
) -> JsResult<Extern> {
    let namespace = imports.get(vm, PropertyKey::from_str(vm, module))?;
    if !namespace.is_object() {
        return Err(
            vm.type_error(format!("import {module:?} {name:?}: imports[{module:?}] is {namespace}, not an object"))
        );
    }
    let value = namespace.get(vm, PropertyKey::from_str(vm, name))?;
    let found = match (*ty, super::unwrap(value)) {
        (ExternType::Global(_), found @ Some(Extern::Global(_))) => found,
        (ExternType::Global(ty), _) => constant(vm, bridge, value, ty)?.map(Extern::Global),
        (ExternType::Func(ty), None) if value.is_callable() => Some(Extern::Func(function::import(bridge, value, ty))),
        (_, found) => found,
    };
    found.ok_or_else(|| link_error(vm, &format!("import {module:?} {name:?}: expected {ty}, found {value}")))
}

/// A global for a plain value, if the value suits the type.
fn constant(vm: &mut Vm, bridge: Gc<Bridge>, value: Value, ty: GlobalType) -> JsResult<Option<Global>> {
    let is_suitable = match ty.content {
        ValType::I32 | ValType::F32 | ValType::F64 => value.is_number(),
        ValType::I64 => value.as_bigint().is_some(),
        other => convert::is_visible(other),
    };
    if ty.mutable || !is_suitable {
        return Ok(None);
    }
    match tierup_builtins::promise::attempt(vm, |vm| convert::to_wasm(vm, bridge, value, ty.content))? {
        Ok(value) => Global::new(bridge.store(), ty, &value).or_throw(vm).map(Some),
        Err(_) => Ok(None),
    }
}
