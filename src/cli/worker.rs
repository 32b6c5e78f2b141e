//! `tierup worker`: one process of `tierup bench`. It runs one benchmark, and then reports what the engine did.

use std::process::ExitCode;

use anyhow::{Context, Result};
use tierup::{Event, Events, Tier};
use tierup_backend::events::{CollectionKind, TimedEvent};
use tierup_suites::protocol::{self, Job, Plan, Record};
use tierup_suites::results::{self, EventKind};

use super::options::EngineArgs;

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
            Job::Wasm { .. } => anyhow::bail!("this build runs no WebAssembly"),
        }
    }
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
