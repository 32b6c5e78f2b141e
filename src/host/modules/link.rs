//! Linking: finding the box behind each import, and making namespaces.
//!
//! <https://tc39.es/ecma262/#sec-moduledeclarationlinking>

use std::collections::HashSet;

use tierup_bytecode::Text;
use tierup_vm::{Chars, Gc, JsResult, Object, PropertyKey, Scope, Value, Vm};

use super::load::for_each_new;
use super::record::{Body, Module, Status, new_box};
use crate::host::script;

/// Links a whole graph, or nothing of it.
pub(super) fn link(vm: &mut Vm, root: Gc<Module>) -> JsResult<()> {
    for_each_new(vm, root, bind_imports)?;
    for_each_new(vm, root, |vm, module| {
        if let (Some(info), Some(scope)) = (module.info(), module.scope) {
            let function = vm.close_over(info.function.clone(), scope.into());
            let coroutine = vm.call(function, Value::UNDEFINED, &[])?;
            module.edit().coroutine = coroutine;
        }
        module.edit().status = Status::Linked;
        Ok(())
    })
}

fn bind_imports(vm: &mut Vm, module: Gc<Module>) -> JsResult<()> {
    let (Some(info), Some(scope)) = (module.info(), module.scope) else { return Ok(()) };
    let find = |vm: &mut Vm, request: usize, name: &Option<Text>, position: u32| {
        let cause = match resolve_import(vm, module.requested[request], name, &mut HashSet::new())? {
            Resolution::Found(variable) => return Ok(variable),
            Resolution::Missing => "does not provide an export",
            Resolution::Ambiguous => "has conflicting star exports",
        };
        let name = name.as_ref().map(Text::to_string).unwrap_or_default();
        let message = format!("The requested module '{}' {cause} named '{name}'", info.requests[request].specifier);
        script::located(vm, &info.function.source, position, |vm| Err(vm.syntax_error(message)))
    };
    for export in &info.indirect_exports {
        find(vm, export.request, &export.imported, export.position)?;
    }
    for import in &info.imports {
        scope.set(import.slot, find(vm, import.request, &import.name, import.position)?.into());
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Resolution {
    Found(Scope),
    Missing,
    Ambiguous,
}

/// The names of modules, with the exports that have been asked of them.
type Asked = HashSet<(String, Text)>;

fn resolve_import(vm: &mut Vm, module: Gc<Module>, name: &Option<Text>, asked: &mut Asked) -> JsResult<Resolution> {
    match name {
        Some(name) => resolve_export(vm, module, name, asked),
        None => namespace_box(vm, module).map(Resolution::Found),
    }
}

/// <https://tc39.es/ecma262/#sec-resolveexport>
fn resolve_export(vm: &mut Vm, module: Gc<Module>, name: &Text, asked: &mut Asked) -> JsResult<Resolution> {
    vm.check_stack()?;
    let grants_any = |module: &Module| matches!(module.body, Body::CommonJs(_)) && module.status < Status::Evaluated;
    if module.exports.contains_key(name) || grants_any(&module) {
        return Ok(Resolution::Found(Module::export_box(vm, module, name)));
    }
    let Some(info) = module.info().filter(|_| asked.insert((module.name.clone(), name.clone()))) else {
        return Ok(Resolution::Missing);
    };
    if let Some(export) = module.indirect_exports.get(name).map(|&index| &info.indirect_exports[index]) {
        return resolve_import(vm, module.requested[export.request], &export.imported, asked);
    }
    let starred = info.star_exports.iter().map(|&request| module.requested[request]);
    let (unknown, known): (Vec<_>, Vec<_>) =
        starred.filter(|_| *name != "default".into()).partition(|it| grants_any(it));
    let mut result = Resolution::Missing;
    for other in known {
        result = match (result, resolve_export(vm, other, name, asked)?) {
            (found, Resolution::Missing) | (Resolution::Missing, found) => found,
            (first, second) if first == second => first,
            _ => Resolution::Ambiguous,
        };
    }
    match unknown.first() {
        Some(&other) if result == Resolution::Missing => resolve_export(vm, other, name, asked),
        _ => Ok(result),
    }
}

pub(super) fn namespace(vm: &mut Vm, module: Gc<Module>) -> JsResult<Object> {
    Ok(namespace_box(vm, module)?.get(0).as_object().expect("the box holds the namespace"))
}

fn namespace_box(vm: &mut Vm, module: Gc<Module>) -> JsResult<Scope> {
    if let Some(variable) = module.namespace {
        return Ok(variable);
    }
    let namespace = Object::new_namespace(vm);
    let variable = new_box(vm, namespace.into());
    module.edit().namespace = Some(variable);
    if !matches!(module.body, Body::CommonJs(_)) || module.status == Status::Evaluated {
        fill_namespace(vm, module)?;
    }
    Ok(variable)
}

/// <https://tc39.es/ecma262/#sec-getmodulenamespace>
pub(super) fn fill_namespace(vm: &mut Vm, module: Gc<Module>) -> JsResult<()> {
    let namespace = namespace(vm, module)?;
    let (mut names, mut waiting, mut seen) = (Vec::new(), vec![module], HashSet::new());
    while let Some(next) = waiting.pop() {
        if seen.insert(next.name.clone()) {
            names.extend(next.exports.keys().chain(next.indirect_exports.keys()).cloned());
            waiting.extend(next.info().iter().flat_map(|info| &info.star_exports).map(|&star| next.requested[star]));
        }
    }
    names.sort_by(|a, b| Chars::from(a).compare(b.into()));
    names.dedup();
    for name in &names {
        if let Resolution::Found(variable) = resolve_export(vm, module, name, &mut HashSet::new())? {
            namespace.add_export(PropertyKey::from_chars(vm, name.into()), variable);
        }
    }
    Ok(())
}
