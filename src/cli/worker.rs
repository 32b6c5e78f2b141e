//! `tierup worker`: one process of `tierup bench`. It runs one benchmark, and then reports what the engine did.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result};
use tierup::{Event, Events, Tier};
use tierup_backend::Backend;
use tierup_backend::events::{CollectionKind, TimedEvent};
use tierup_suites::protocol::{self, Job, Plan, Record, Sampling};
use tierup_suites::results::{self, EventKind};
use tierup_wasm::wasi::{self, Wasi};
use tierup_wasm::{Extern, Func, FuncType, Module, Store, Value};

use super::options::EngineArgs;
use super::wasm;

#[derive(clap::Args)]
pub struct Args {
    /// What to run, as JSON
    plan: String,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        protocol::end_with_harness();
        let Plan { settings, job } = serde_json::from_str(&self.plan).context("the plan is not from this tierup")?;
        let engine = EngineArgs { set: settings, ..EngineArgs::default() };
        match job {
            Job::Driver(driver) => engine.with_engine(Vec::new(), |engine| {
                let outcome = engine.run_file(&driver);
                report(engine.events())?;
                Ok(outcome.map(|_| ExitCode::SUCCESS)?)
            }),
            Job::Wasm { module, dirs, sampling } => {
                let (origin, backend) = (Instant::now(), Backend::new(engine.settings()?));
                let name = module.display().to_string();
                let bytes = std::fs::read(&module).with_context(|| format!("cannot read {name}"))?;
                // Not its whole path, which a program may print, and which differs between checkouts.
                let wasi = wasm::world("benchmark", &[], &EngineArgs { dir: dirs, ..EngineArgs::default() })?;
                let outcome = Store::new(&backend)
                    .map(ManuallyDrop::new)
                    .and_then(|store| run_wasm(&store, &Module::new(&name, bytes)?, wasi, sampling, origin));
                report(backend.events())?;
                outcome.map_or_else(|error| wasm::failed(&name, error, &engine), |()| Ok(ExitCode::SUCCESS))
            }
        }
    }
}

fn run_wasm(
    store: &Store,
    module: &Module,
    wasi: Wasi,
    sampling: Option<Sampling>,
    origin: Instant,
) -> tierup_wasm::Result<()> {
    // When `bench.start` and `bench.end` were called.
    let marks: Rc<[Cell<Option<Instant>>; 2]> = Rc::default();
    let instance = wasi.instantiate(store, module, |import| {
        let index = ["start", "end"].iter().position(|name| import.module == "bench" && import.name == *name)?;
        let marks = Rc::clone(&marks);
        Some(Extern::Func(Func::new(store, FuncType::new(&[], &[]), move |_, _, _| {
            marks[index].set(Some(Instant::now()));
            Ok(())
        })))
    })?;
    if let Some(sampling) = sampling {
        let run = instance.function(store, "run")?;
        let describe = |values: Vec<Value>| Some(values.iter().map(Value::to_string).collect::<Vec<_>>().join(","));
        return sampling.measure(origin, || run.call(store, &[]), describe);
    }
    let start = Instant::now();
    let status = wasi::run_command(store, instance)?;
    let (start, end) = (marks[0].get().unwrap_or(start), marks[1].get().unwrap_or_else(Instant::now));
    Record::Span { began_ms: (start - origin).as_secs_f64() * 1e3, ns: (end - start).as_nanos() as f64 }.send();
    if status == 0 { Ok(()) } else { Err(tierup_wasm::Error::Exit(status)) }
}

fn report(events: &Events) -> Result<()> {
    Record::End.send();
    let peak_bytes = tierup_suites::session::peak_bytes("self");
    let stats = serde_json::from_value(serde_json::to_value(events.stats())?)?;
    Record::Engine { stats, events: results::thin(events.timeline().iter().filter_map(mark)), peak_bytes }.send();
    Ok(())
}

/// The events that a warm-up curve shows.
fn mark(timed: &TimedEvent) -> Option<results::Event> {
    let (kind, duration, what) = match &timed.event {
        Event::Compiled { function, tier, duration, .. } => {
            let kind = if *tier == Tier::Baseline { EventKind::Baseline } else { EventKind::Optimizing };
            (kind, *duration, function.name.to_string())
        }
        Event::Deopt { site, reason, .. } if !site.file.contains(protocol::DRIVER_NAME) => {
            (EventKind::Deopt, Default::default(), format!("{}: {reason}", site.name))
        }
        Event::Collection { kind, pause } => {
            let kind = if *kind == CollectionKind::Minor { EventKind::MinorGc } else { EventKind::MajorGc };
            (kind, *pause, String::new())
        }
        _ => return None,
    };
    Some(results::Event { kind, at_ns: timed.at.as_nanos() as i64, duration_ns: duration.as_nanos() as u64, what })
}
