//! From a specifier to a file, by the rules of Node.js.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use oxc_resolver::{PackageType, ResolveError, ResolveOptions, Resolver};
use tierup_vm::{Attributes, ErrorKind, JsResult, JsString, Throw, Vm, key, trace_fields};
use url::Url;

use crate::host::internal::{self, Internal};

#[derive(Clone, Copy)]
pub enum Condition {
    Import,
    Require,
}

pub enum Target {
    File(PathBuf),
    /// One of the modules of Node.js that the host has.
    Internal(&'static Internal),
}

impl Target {
    pub fn url(&self) -> String {
        match self {
            Target::File(path) => Url::from_file_path(path).map_or_else(|()| path.display().to_string(), Into::into),
            Target::Internal(module) => format!("node:{}", module.name),
        }
    }
}

/// The resolver for each condition, with its cache of folders and `package.json` files.
#[derive(Default)]
struct Resolvers([OnceCell<Resolver>; 2]);
trace_fields!(Resolvers {});

fn with_resolver<T>(vm: &Vm, condition: Condition, run: impl FnOnce(&Resolver) -> T) -> T {
    run(vm.state::<Resolvers>().0[condition as usize].get_or_init(|| {
        Resolver::new(ResolveOptions {
            condition_names: vec!["node".into(), ["import", "require"][condition as usize].into()],
            extensions: vec![".js".into(), ".json".into()],
            builtin_modules: true,
            ..ResolveOptions::default()
        })
    }))
}

/// The path that identifies a file. One that does not exist is taken to be in the working folder.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

pub fn resolve(vm: &mut Vm, referrer: &str, specifier: &str, condition: Condition) -> JsResult<Target> {
    if let Some(module) = internal::node_module(specifier.strip_prefix("node:").unwrap_or(specifier)) {
        return Ok(Target::Internal(module));
    }
    let file = real_path(Path::new(referrer));
    let folder = file.parent().unwrap_or(&file);
    let message = match with_resolver(vm, condition, |resolver| resolver.resolve(folder, specifier)) {
        Ok(resolution) => return Ok(Target::File(resolution.into_path_buf())),
        Err(ResolveError::Builtin { resolved, .. }) => {
            format!(
                "Cannot load '{resolved}' from {referrer}: of the modules of Node.js there are only {}",
                internal::node_names()
            )
        }
        Err(ResolveError::NotFound(_)) => format!("Cannot find module '{specifier}' from {referrer}"),
        Err(cause) => format!("Cannot resolve '{specifier}' from {referrer}: {cause}"),
    };
    Err(coded_error(vm, ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND"][condition as usize], &message))
}

/// An error with a `code`, by which programs written for Node.js tell errors apart.
pub fn coded_error(vm: &mut Vm, code: &str, message: &str) -> Throw {
    let error = vm.new_error(ErrorKind::Error, message);
    error.put(vm, key!(vm, "code"), JsString::from_str(vm, code), Attributes::PLAIN);
    vm.throw(error)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Module,
    CommonJs,
    Json,
    /// Neither the extension nor a `package.json` says.
    Unstated,
}

pub fn format(path: &Path) -> Format {
    match path.extension().and_then(|extension| extension.to_str()).map(str::to_ascii_lowercase).as_deref() {
        Some("mjs") => Format::Module,
        Some("cjs") => Format::CommonJs,
        Some("json") => Format::Json,
        _ => match package_type(&real_path(path)) {
            Some(PackageType::Module) => Format::Module,
            Some(PackageType::CommonJs) => Format::CommonJs,
            None => Format::Unstated,
        },
    }
}

/// Every script's start pays for this, so it does without a resolver.
fn package_type(file: &Path) -> Option<PackageType> {
    let folders = file.ancestors().skip(1).take_while(|folder| !folder.ends_with("node_modules"));
    let manifest = folders.into_iter().find_map(|folder| std::fs::read(folder.join("package.json")).ok())?;
    match serde_json::from_slice::<serde_json::Value>(&manifest).ok()?.get("type")?.as_str()? {
        "module" => Some(PackageType::Module),
        "commonjs" => Some(PackageType::CommonJs),
        _ => None,
    }
}
