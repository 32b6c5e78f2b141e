//! The timeline in Chrome's trace format: spans for compiles and collections, instants for the rest.

use std::time::Duration;

use serde_json::{Value, json};

use crate::events::{CollectionKind, Event, TimedEvent};

pub(crate) fn chrome(timeline: &[TimedEvent]) -> Value {
    json!({ "displayTimeUnit": "ms", "traceEvents": timeline.iter().map(entry).collect::<Vec<_>>() })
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
        "tid": worker.map_or(0, |index| index + 1),
        "args": event,
    });
    if let Some(span) = span {
        entry["dur"] = micros(span).into();
    }
    entry
}
