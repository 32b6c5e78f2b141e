//! Reading and compiling the modules of a graph. Each realm has one module for each file.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use tierup_bytecode::{Source, Text};
use tierup_vm::{Gc, JsResult, PerRealm, PropertyKey, Scope, Trace, Tracer, Value, Vm, trace_fields};

use super::record::{Body, Module, Status, new_box};
use super::resolve::{self, Condition, Format, Target};
use crate::host::cache::compile_file;
use crate::host::{script, shell};

pub(super) struct Request {
    pub referrer: String,
    pub specifier: String,
    pub attributes: Vec<(String, String)>,
}
trace_fields!(Request {});

#[derive(Default)]
struct Registry(HashMap<String, Gc<Module>>);

impl Trace for Registry {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.values().for_each(|module| module.trace(tracer));
    }
}

/// The module with a name, which `make` makes the first time.
fn registered(
    vm: &mut Vm,
    name: String,
    make: impl FnOnce(&mut Vm, String) -> JsResult<Gc<Module>>,
) -> JsResult<Gc<Module>> {
    static REGISTRY: PerRealm = PerRealm::new(|vm| Gc::new(&vm.heap, Registry::default()).into());
    let registry = vm.per_realm(&REGISTRY).as_gc::<Registry>().expect("the definition makes a registry");
    if let Some(&module) = registry.0.get(&name) {
        return Ok(module);
    }
    let module = make(vm, name.clone())?;
    registry.edit().0.insert(name, module);
    Ok(module)
}

pub(super) fn from_text(vm: &mut Vm, path: &Path, text: String) -> JsResult<Gc<Module>> {
    registered(vm, path.to_string_lossy().into_owned(), |vm, name| compile(vm, name, text))
}

fn compile(vm: &mut Vm, name: String, text: String) -> JsResult<Gc<Module>> {
    let info = Rc::new(compile_file(vm, Source::new(name.clone(), text), "module", tierup_bytecode::compile_module)?);
    let module = Module::new(vm, name, Body::Source(info.clone()));
    let scope = Scope::new(vm, Value::UNDEFINED, info.slot_count, 0);
    scope.set(0, module.into());
    module.edit().scope = Some(scope);
    for export in &info.local_exports {
        let variable = Scope::from_value(scope.get(export.slot)).unwrap_or_else(|| new_box(vm, Value::EMPTY));
        scope.set(export.slot, variable.into());
        module.edit().exports.insert(export.name.clone(), variable);
    }
    module.edit().indirect_exports = info.indirect_exports.iter().map(|export| export.name.clone()).zip(0..).collect();
    Ok(module)
}

/// The module that a request names, without its dependencies.
pub(super) fn import(vm: &mut Vm, request: &Request) -> JsResult<Gc<Module>> {
    let Request { referrer, specifier, attributes } = request;
    for (key, value) in attributes {
        if key != "type" {
            return Err(vm.syntax_error(format!("The import attribute '{key}' of '{specifier}' is not supported")));
        } else if value != "json" {
            return Err(vm.type_error(format!("The module type '{value}' of '{specifier}' is not supported")));
        }
    }
    let path = match resolve::resolve(vm, referrer, specifier, Condition::Import)? {
        Target::File(path) => path,
        target @ Target::Internal(internal) => {
            return registered(vm, target.url(), |vm, name| {
                let (module, exports) = (Module::new(vm, name, Body::Synthetic), internal.exports(vm)?);
                export_properties(vm, module, exports).map(|()| module)
            });
        }
    };
    let format = resolve::format(&path);
    if attributes.is_empty() == (format == Format::Json) {
        let cause = if attributes.is_empty() { "needs" } else { "is not JSON, and cannot have" };
        return Err(vm.type_error(format!("The module '{specifier}' {cause} the import attribute type: \"json\"")));
    }
    registered(vm, path.to_string_lossy().into_owned(), |vm, name| {
        if format == Format::Json {
            let (module, value) = (Module::new(vm, name, Body::Synthetic), super::commonjs::read_json(vm, &path)?);
            Module::export_box(vm, module, &"default".into()).set(0, value);
            return Ok(module);
        }
        let text = shell::read_text(vm, &path)?;
        // Where nothing states the format, a file that neither imports nor exports anything may be taken either way.
        let is_guess = format == Format::Unstated && (text.contains("exports") || text.contains("require("));
        match format == Format::CommonJs || is_guess && !super::commonjs::is_really_module(vm, &text) {
            true => Ok(Module::new(vm, name, Body::CommonJs(path))),
            false => compile(vm, name, text),
        }
    })
}

/// Makes a value the module's default export, and each of its properties a named one.
pub(super) fn export_properties(vm: &mut Vm, module: Gc<Module>, exports: Value) -> JsResult<()> {
    let mut names: HashSet<Text> = module.exports.keys().cloned().collect();
    if let Some(object) = exports.as_object() {
        for key in object.own_keys(vm)?.iter().map(|&key| PropertyKey::from_raw(key)) {
            if object.get_own_property(vm, key)?.is_some_and(|property| property.is_enumerable()) {
                names.extend(key.as_string().map(|name| name.chars().units().collect::<Text>()));
            }
        }
    }
    let default = Text::from("default");
    for name in names.iter().filter(|&name| *name != default) {
        let key = PropertyKey::from_chars(vm, name.into());
        let value = if exports.is_nullish() { Value::UNDEFINED } else { exports.get(vm, key)? };
        Module::export_box(vm, module, name).set(0, value);
    }
    Module::export_box(vm, module, &default).set(0, exports);
    Ok(())
}

/// Loads all that a module imports, directly or not.
pub(super) fn dependencies(vm: &mut Vm, root: Gc<Module>) -> JsResult<()> {
    for_each_new(vm, root, |vm, module| {
        let Some(info) = module.info() else { return Ok(()) };
        for request in &info.requests[module.requested.len()..] {
            let attributes =
                request.attributes.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
            let wanted =
                Request { referrer: module.name.clone(), specifier: request.specifier.to_string(), attributes };
            let loaded = script::located(vm, &info.function.source, request.position, |vm| import(vm, &wanted))?;
            module.edit().requested.push(loaded);
        }
        Ok(())
    })
}

/// Visits each module of a graph that is not linked yet, before it looks at that module's dependencies.
pub(super) fn for_each_new(
    vm: &mut Vm,
    root: Gc<Module>,
    mut visit: impl FnMut(&mut Vm, Gc<Module>) -> JsResult<()>,
) -> JsResult<()> {
    // The registry keeps these alive.
    let (mut waiting, mut seen) = (vec![root], HashSet::new());
    while let Some(module) = waiting.pop() {
        if module.status == Status::New && seen.insert(module.name.clone()) {
            vm.check_stack()?;
            visit(vm, module)?;
            waiting.extend(module.requested.iter().rev());
        }
    }
    Ok(())
}
