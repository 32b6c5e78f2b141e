//! `WebAssembly.Module`.

use tierup_builtins::binary::{Buffer, bytes_of};
use tierup_vm::{Attributes, Call, Intrinsic, JsResult, JsString, List, Member, Object, Value, Vm, trace_fields};
use tierup_wasm::{ExternType, Module};

use super::errors::OrThrow;
use super::operation;
use crate::host::to_text;

/// What stack traces call a module, which has no file.
const NAME: &str = "wasm";

pub(super) static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Module",
    1,
    |vm, call| call.expect_new(vm).and_then(|new_target| compile(vm, call.arg(0), Some(new_target))),
    &[
        Member::prototype(&PROTOTYPE),
        operation("imports", 1, imports),
        operation("exports", 1, exports),
        operation("customSections", 2, custom_sections),
    ],
);

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "WebAssembly.Module.prototype",
    &[Member::intrinsic("constructor", &CONSTRUCTOR), Member::to_string_tag("WebAssembly.Module")],
);

struct Compiled(Module);
trace_fields!(Compiled {});

pub(super) fn of(value: Value) -> Option<Module> {
    Some(value.as_object()?.host_data::<Compiled>()?.0.clone())
}

pub(super) fn require(vm: &mut Vm, value: Value) -> JsResult<Module> {
    of(value).ok_or_else(|| vm.type_error(format!("{value} is not a WebAssembly.Module")))
}

fn copy_bytes(vm: &mut Vm, source: Value) -> JsResult<Vec<u8>> {
    let bytes = bytes_of(source).map(|bytes| bytes.to_vec());
    bytes.ok_or_else(|| vm.type_error(format!("{source} is not an ArrayBuffer or a view of one")))
}

pub(super) fn validate(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(Module::from_binary(NAME, copy_bytes(vm, call.arg(0))?).is_ok().into())
}

pub(crate) fn compile(vm: &mut Vm, source: Value, new_target: Option<Object>) -> JsResult<Value> {
    let bytes = copy_bytes(vm, source)?;
    vm.heap.add_external(bytes.len());
    let module = Module::from_binary(NAME, bytes).or_throw(vm)?;
    let prototype = vm.prototype_from_constructor(new_target, &PROTOTYPE)?;
    Ok(Object::new_host(vm, Some(prototype), Compiled(module)).into())
}

fn kind(ty: ExternType) -> &'static str {
    match ty {
        ExternType::Func(_) => "function",
        ExternType::Table(_) => "table",
        ExternType::Memory(_) => "memory",
        ExternType::Global(_) => "global",
        ExternType::Tag(_) => "tag",
    }
}

/// An array of objects whose properties are strings.
fn describe<'a, const N: usize>(
    vm: &mut Vm,
    keys: [&'static str; N],
    rows: impl Iterator<Item = [&'a str; N]>,
) -> Value {
    let mut list = List::new();
    for row in rows {
        let object = Object::new(vm);
        for (key, text) in keys.into_iter().zip(row) {
            object.put(vm, vm.key_for(key), JsString::from_str(vm, text), Attributes::PLAIN);
        }
        list.push(vm, object);
    }
    Object::array_from_list(vm, list).into()
}

fn imports(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let module = require(vm, call.arg(0))?;
    let rows = module.imports().iter().map(|import| [&*import.module, &*import.name, kind(import.ty)]);
    Ok(describe(vm, ["module", "name", "kind"], rows))
}

fn exports(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let module = require(vm, call.arg(0))?;
    Ok(describe(vm, ["name", "kind"], module.exports().iter().map(|export| [&*export.name, kind(export.ty)])))
}

fn custom_sections(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let module = require(vm, call.arg(0))?;
    let name = *call.args.get(1).ok_or_else(|| vm.type_error("customSections needs the name of a section"))?;
    let (name, mut list) = (to_text(vm, name)?, List::new());
    for section in module.custom_sections(&name) {
        let buffer = Buffer::from_bytes(vm, section)?;
        list.push(vm, buffer.0);
    }
    Ok(Object::array_from_list(vm, list).into())
}
