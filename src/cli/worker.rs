//! `tierup worker`: one process of `tierup bench`. It runs one benchmark, and then reports what the engine did.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tierup::profile::ShareClock;
use tierup::{Event, Events, Tier};
use tierup_backend::Backend;
use tierup_backend::events::{CollectionKind, TimedEvent};
use tierup_suites::protocol::{self, Job, Plan, Record, Sampling};
use tierup_suites::results::{self, EventKind};
use tierup_wasm::wasi::{self, Wasi};
use tierup_wasm::{Error, Extern, Func, FuncType, Module, Store, Value};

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
                // SAFETY: the engine is never dropped.
                let clock = unsafe { ShareClock::start(Some(engine.vm())) }.ok();
                let outcome = engine.run_file(&driver);
                report(engine.events(), clock)?;
                Ok(outcome.map(|_| ExitCode::SUCCESS)?)
            }),
            Job::Wasm { module, dirs, sampling, repeat } => {
                let (origin, backend) = (Instant::now(), Backend::new(engine.settings()?));
                let name = module.display().to_string();
                let bytes = std::fs::read(&module).with_context(|| format!("cannot read {name}"))?;
                let args = EngineArgs { dir: dirs, ..EngineArgs::default() };
                // Not its whole path, which a program may print, and which differs between checkouts.
                let world = || wasm::world("benchmark", &[], &args).map_err(|error| Error::Host(error.into()));
                // SAFETY: there is no engine to outlive.
                let clock = unsafe { ShareClock::start(None) }.ok();
                let outcome = Store::new(&backend).map(ManuallyDrop::new).and_then(|store| {
                    let module = Module::new(&name, bytes)?;
                    match sampling {
                        Some(sampling) => call_export(&store, &module, world()?, sampling, origin),
                        None => repeat_command(&store, &module, world, repeat, origin),
                    }
                });
                report(backend.events(), clock)?;
                outcome.map_or_else(|error| wasm::failed(&name, error, &engine), |()| Ok(ExitCode::SUCCESS))
            }
        }
    }
}

fn call_export(store: &Store, module: &Module, wasi: Wasi, sampling: Sampling, origin: Instant) -> Result<(), Error> {
    let run = wasi.instantiate(store, module, |_| None)?.function(store, "run")?;
    let iterate = |count| {
        let start = Instant::now();
        (1..count).try_for_each(|_| run.call_with(store, &[], |_| ()))?;
        Ok((run.call(store, &[])?, start.elapsed()))
    };
    let describe = |values: Vec<Value>| Some(values.iter().map(Value::to_string).collect::<Vec<_>>().join(","));
    sampling.measure(origin, iterate, describe)
}

/// Each iteration has an instance of its own. They share compiled code, and only the first one's output is kept.
fn repeat_command(
    store: &Store,
    module: &Module,
    world: impl Fn() -> Result<Wasi, Error>,
    sampling: Sampling,
    origin: Instant,
) -> Result<(), Error> {
    let mut is_first = true;
    let mut run = || {
        let mut wasi = world()?;
        if !std::mem::take(&mut is_first) {
            store.clear();
            wasi.discard_output().map_err(|error| Error::Host(error.into()))?;
        }
        time_command(store, module, wasi)
    };
    sampling.measure(origin, |count| Ok(((), (0..count).map(|_| run()).sum::<Result<_, _>>()?)), |()| None)
}

fn time_command(store: &Store, module: &Module, wasi: Wasi) -> Result<Duration, Error> {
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
    let start = Instant::now();
    match wasi::run_command(store, instance)? {
        0 => Ok(marks[1].get().unwrap_or_else(Instant::now) - marks[0].get().unwrap_or(start)),
        status => Err(Error::Exit(status)),
    }
}

/// There is no clock if the system refused a timer, which is no reason to lose the timings.
fn report(events: &Events, clock: Option<ShareClock>) -> Result<()> {
    Record::End.send();
    let peak_bytes = tierup_suites::session::peak_bytes("self");
    let times = clock.into_iter().flat_map(ShareClock::finish).filter(|(_, time)| !time.is_zero());
    let time_ns = times.map(|(work, time)| (work.name().to_owned(), time.as_nanos() as u64)).collect();
    let stats = results::Stats { time_ns, ..serde_json::from_value(serde_json::to_value(events.stats())?)? };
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
