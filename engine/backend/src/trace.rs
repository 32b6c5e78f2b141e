//! The timeline in Chrome's trace format: spans for compiles and collections, instants for the rest.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::events::{CollectionKind, Event, TimedEvent};

pub(crate) fn chrome(timeline: &[TimedEvent]) -> Value {
    let workers: BTreeSet<_> = timeline.iter().map(|timed| timed.worker).chain([None]).collect();
    let threads = workers.into_iter().map(|worker| {
        ("thread_name", worker, worker.map_or("program".to_owned(), |index| format!("compiler {}", index + 1)))
    });
    let names = threads.chain([("process_name", None, "tierup".to_owned())]).map(|(what, worker, name)| {
        json!({ "name": what, "ph": "M", "ts": 0, "pid": 1, "tid": thread(worker), "args": { "name": name } })
    });
    json!({ "displayTimeUnit": "ms", "traceEvents": timeline.iter().map(entry).chain(names).collect::<Vec<_>>() })
}

/// Perfetto takes thread 0 for the kernel's idle task.
fn thread(worker: Option<usize>) -> usize {
    worker.map_or(1, |index| index + 2)
}

fn entry(TimedEvent { at, worker, event }: &TimedEvent) -> Value {
    let (category, name, span) = match event {
        Event::FirstRan { function, tier } => ("tier", format!("{} runs: {tier}", function.name), None),
        Event::Compiled { function, tier, duration, .. } => {
            ("compile", format!("compile {}: {tier}", function.name), Some(*duration))
        }
        Event::CompileFailed { function, tier, duration, .. } => {
            ("compile", format!("failed to compile {}: {tier}", function.name), Some(*duration))
        }
        Event::OsrEntry { function, tier } => ("tier", format!("enter a loop of {}: {tier}", function.name), None),
        Event::Deopt { site, reason } => ("deopt", format!("deopt {}: {reason}", site.name), None),
        Event::Invalidated { function, cause } => ("deopt", format!("invalidate {}: {cause}", function.name), None),
        Event::Collection { kind: CollectionKind::Minor, pause } => ("gc", "minor collection".into(), Some(*pause)),
        Event::Collection { kind: CollectionKind::Major, pause } => ("gc", "major collection".into(), Some(*pause)),
    };
    let micros = |duration: Duration| duration.as_secs_f64() * 1e6;
    let mut entry = json!({
        "name": name,
        "cat": category,
        "ph": if span.is_some() { "X" } else { "i" },
        "ts": micros(at.saturating_sub(span.unwrap_or_default())),
        "pid": 1,
        "tid": thread(*worker),
        "args": event,
    });
    if let Some(span) = span {
        entry["dur"] = micros(span).into();
    }
    entry
}
