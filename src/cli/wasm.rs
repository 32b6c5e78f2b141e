//! The half of `tierup run` that runs a WebAssembly module.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tierup::Interrupter;
use tierup_backend::Backend;
use tierup_suites::benchmark::language_of;
use tierup_suites::results::Language;
use tierup_wasm::wasi::{self, Wasi};
use tierup_wasm::{Error, Instance, Module, Store, TrapKind, Value};

use super::options::EngineArgs;
use super::run::Args;

pub fn is_module(file: &Path) -> bool {
    language_of(file) == Some(Language::Wasm)
}

pub fn run(args: Args) -> Result<ExitCode> {
    let ([file], []) = (&args.files[..], &args.eval[..]) else {
        bail!("a WebAssembly module runs alone; put its arguments after --");
    };
    let backend = Backend::new(args.engine.settings()?);
    let _watchdog = args.engine.timeout.map(|limit| Interrupter::new(backend.clone()).after(limit)).transpose()?;
    let name = file.display().to_string();
    let module = load(file)?;
    // The process is about to end, which frees everything faster than dropping it does.
    let store = std::mem::ManuallyDrop::new(Store::new(&backend).map_err(|error| anyhow!("{error}"))?);
    let arguments = if args.invoke.is_none() { &args.arguments[..] } else { &[] };
    let wasi = world(&name, arguments, &args.engine)?;
    let deadline = super::deadline::Deadline::start(&args.engine, backend.events())?;
    let outcome = args.engine.with_store(&backend, &store, || {
        let _deadline = deadline;
        execute(&store, &module, wasi, &args)
    })?;
    let results = match outcome {
        Ok(results) => results,
        Err(error) => return failed(&name, error, &args.engine),
    };
    results.iter().try_for_each(|result| writeln!(std::io::stdout(), "{result}"))?;
    Ok(ExitCode::SUCCESS)
}

pub fn load(file: &Path) -> Result<Module> {
    let name = file.display().to_string();
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {name}"))?;
    Module::new(&name, bytes).map_err(|error| match error {
        Error::Text(located) => anyhow!(located),
        error => anyhow!("{name}: {error}"),
    })
}

pub fn world(name: &str, arguments: &[String], engine: &EngineArgs) -> Result<Wasi> {
    let mut wasi = Wasi::new([name].into_iter().chain(arguments.iter().map(String::as_str)));
    for directory in &engine.dir {
        let text = directory.to_string_lossy();
        let (folder, name) = text.split_once("::").map_or((&**directory, &*text), |(from, to)| (Path::new(from), to));
        wasi.open_directory(folder, name).with_context(|| format!("--dir: cannot open {}", folder.display()))?;
    }
    for variable in &engine.env {
        ensure!(!variable.is_empty() && !variable.starts_with('='), "--env: {variable:?} has no name");
        match variable.split_once('=') {
            Some((name, value)) => wasi.set_variable(name, value),
            None => std::env::var_os(variable).into_iter().for_each(|value| wasi.set_variable(variable, value)),
        }
    }
    Ok(wasi)
}

fn execute(store: &Rc<Store>, module: &Module, wasi: Wasi, args: &Args) -> Result<Vec<Value>, Error> {
    let instance = wasi.instantiate(store, module, |_| None)?;
    match &args.invoke {
        Some(name) => invoke(store, instance, name, &args.arguments),
        None => match wasi::run_command(store, instance) {
            Err(Error::Usage(message)) => Err(Error::Usage(format!("{message} (with --invoke NAME)"))),
            outcome => Err(Error::Exit(outcome?)),
        },
    }
}

fn invoke(store: &Store, instance: Instance, name: &str, arguments: &[String]) -> Result<Vec<Value>, Error> {
    let function = instance.function(store, name)?;
    let ty = function.ty(store);
    if ty.params().len() != arguments.len() {
        let (wanted, given) = (ty.params().len(), arguments.len());
        return Err(Error::Usage(format!("{name:?} has type {ty:?}: give {wanted} arguments after --, not {given}")));
    }
    let arguments = ty.params().iter().zip(arguments).map(|(&ty, text)| Value::parse(ty, text));
    function.call(store, &arguments.collect::<Result<Vec<_>, _>>()?)
}

pub fn failed(name: &str, error: Error, engine: &EngineArgs) -> Result<ExitCode> {
    match (error, engine.timeout) {
        (Error::Exit(status), _) => Ok(ExitCode::from(status as u8)),
        (Error::Trap(trap), Some(limit)) if trap.kind == TrapKind::Interrupted => {
            Err(tierup::Error::Timeout(limit).into())
        }
        (error @ (Error::Trap(_) | Error::Exception(_) | Error::Limit(_)), _) => {
            writeln!(std::io::stderr(), "error: {error}")?;
            Ok(ExitCode::FAILURE)
        }
        (error, _) => bail!("{name}: {error}"),
    }
}
