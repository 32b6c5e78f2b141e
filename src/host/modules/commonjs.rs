//! CommonJS: `require`, and the function that each file is the body of.

use std::path::Path;
use std::rc::Rc;

use tierup_builtins::promise::attempt;
use tierup_bytecode::{CompileOptions, Source, compile_function_body, compile_module};
use tierup_vm::{Attributes, Call, JsResult, Kind, Native, Object, PerRealm, PropertyKey, Value, Vm, key};

use super::resolve::{self, Condition, Format, Target};
use crate::host::cache::compile_file;
use crate::host::{from_text, node, shell, to_text};

pub const PARAMETERS: [&str; 5] = ["exports", "require", "module", "__filename", "__dirname"];

/// `require.cache`, by real path.
static CACHE: PerRealm = PerRealm::new(|vm| Object::with_prototype(vm, Kind::Object, None, &[]).into());
/// Holds the `module` of the program's own file, as `main`.
static MAIN: PerRealm = PerRealm::new(|vm| Object::new(vm).into());

static REQUIRE: Native = Native::new("require", 1, |vm, call| match target(vm, call)? {
    Target::File(path) => require_file(vm, &path, None),
    Target::Internal(module) => module.exports(vm),
});

static RESOLVE: Native = Native::new("resolve", 1, |vm, call| match target(vm, call)? {
    Target::File(path) => from_text(vm, &path.to_string_lossy()),
    Target::Internal(_) => Ok(call.arg(0)),
});

fn target(vm: &mut Vm, call: &Call<'_>) -> JsResult<Target> {
    let specifier = call.arg(0).as_string().ok_or_else(|| vm.type_error("The module's name must be a string"))?;
    let referrer = to_text(vm, call.captured())?;
    resolve::resolve(vm, &referrer, &specifier.to_string(), Condition::Require)
}

/// The `require` of the file with this name.
pub fn new_require(vm: &mut Vm, file: Value) -> JsResult<Value> {
    let require = REQUIRE.closure(vm, file);
    let main = vm.per_realm(&MAIN).get(vm, key!(vm, "main"))?;
    let properties = [("resolve", RESOLVE.closure(vm, file).into()), ("main", main), ("cache", vm.per_realm(&CACHE))];
    properties.into_iter().for_each(|(name, value)| require.put(vm, vm.key_for(name), value, Attributes::PLAIN));
    Ok(require.into())
}

/// The values of [`PARAMETERS`] for a file.
pub fn environment(vm: &mut Vm, path: &Path, is_main: bool) -> JsResult<[Value; 5]> {
    let (module, exports) = (Object::new(vm), Object::new(vm).into());
    if is_main {
        vm.per_realm(&MAIN).to_object(vm)?.set(vm, key!(vm, "main"), module)?;
    }
    let file = from_text(vm, &path.to_string_lossy())?;
    let folder = from_text(vm, &path.parent().unwrap_or(path).to_string_lossy())?;
    let require = new_require(vm, file)?;
    for (name, value) in [("id", file), ("path", folder), ("exports", exports), ("filename", file)] {
        module.put(vm, vm.key_for(name), value, Attributes::PLAIN);
    }
    module.put(vm, key!(vm, "loaded"), false, Attributes::PLAIN);
    module.put(vm, key!(vm, "require"), require, Attributes::HIDDEN);
    Ok([exports, require, module.into(), file, folder])
}

/// Gives the exports of a file, which is run unless it has been. Only the program's own file comes with its `text`.
pub fn require_file(vm: &mut Vm, path: &Path, text: Option<String>) -> JsResult<Value> {
    node::enable(vm);
    let cache = vm.per_realm(&CACHE).to_object(vm)?;
    let key = PropertyKey::from_str(vm, &path.to_string_lossy());
    let mut module = cache.get(vm, key)?;
    if module.is_nullish() {
        let environment = environment(vm, path, text.is_some())?;
        module = environment[2];
        cache.set(vm, key, module)?;
        if let Err(exception) = attempt(vm, |vm| run(vm, path, text, &environment))? {
            cache.delete(vm, key)?;
            return Err(vm.throw(exception));
        }
    }
    module.get(vm, key!(vm, "exports"))
}

fn run(vm: &mut Vm, path: &Path, text: Option<String>, environment: &[Value; 5]) -> JsResult<()> {
    let (module, format) = (environment[2].to_object(vm)?, resolve::format(path));
    if format == Format::Json {
        let value = read_json(vm, path)?;
        return module.set(vm, key!(vm, "exports"), value);
    }
    let source = Source::new(path.to_string_lossy(), text.map_or_else(|| shell::read_text(vm, path), Ok)?);
    let text = || String::from_utf8_lossy(&source.text).into_owned();
    let compile = |source, options: CompileOptions| compile_function_body(source, &PARAMETERS, options);
    let compiled =
        (format != Format::Module).then(|| attempt(vm, |vm| compile_file(vm, source.clone(), "commonjs", compile)));
    match compiled.transpose()? {
        Some(Ok(info)) => {
            let function = vm.close_over(info, Value::UNDEFINED);
            vm.call(function, environment[0], environment)?;
        }
        Some(Err(error)) if format == Format::CommonJs || !is_really_module(vm, &text()) => return Err(vm.throw(error)),
        _ => {
            let namespace = super::require(vm, path, text())?;
            module.set(vm, key!(vm, "exports"), namespace)?;
        }
    }
    module.set(vm, key!(vm, "loaded"), true)
}

/// As in Node.js, a file of unstated format is a module if it parses only as one.
pub(super) fn is_really_module(vm: &mut Vm, text: &str) -> bool {
    let only_module = |source: Rc<Source>, options: CompileOptions| {
        Ok(compile_function_body(source.clone(), &PARAMETERS, options).is_err()
            && compile_module(source, options).is_ok())
    };
    vm.compile(Source::new("", text), only_module).unwrap_or(false)
}

pub(super) fn read_json(vm: &mut Vm, path: &Path) -> JsResult<Value> {
    let text = shell::read_text(vm, path)?;
    let text = from_text(vm, &text)?.to_js_string(vm)?;
    tierup_builtins::json::parse(vm, text).or_else(|throw| {
        let message = vm.catch(throw)?.get(vm, key!(vm, "message"))?;
        let message = to_text(vm, message)?;
        Err(vm.syntax_error(format!("{}: {message}", path.display())))
    })
}
