//! Reads a run's status, times and result from what its process did.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use wasmparser::ValType;

use super::Pair;
use crate::benchmark::Form;
use crate::config::Engine;
use crate::process::{Ending, Outcome, Said};
use crate::protocol::Record;
use crate::results::{Check, Event, Run, Status};
use crate::text::one_line;

/// How a Rust program exits after a panic.
const PANIC_STATUS: i32 = 101;

pub fn fill(run: &mut Run, outcome: Outcome, pair: &Pair, timeout: Duration) {
    let Outcome { ending, elapsed, peak_bytes, mut said } = outcome;
    let (mut start, mut first, mut end) = (Duration::ZERO, None, elapsed);
    let (mut iterating, mut thrown, mut origin_ms) = (false, None, 0.0);
    run.peak_bytes = peak_bytes;
    for (at, record) in std::mem::take(&mut said.records) {
        match record {
            Record::Start => start = at,
            Record::Iterating => iterating = true,
            Record::First => first = Some(at),
            Record::End => end = at,
            Record::Error { message } => thrown = Some(message),
            Record::Span { began_ms, ns } => {
                (origin_ms, run.iterations_ns) = (began_ms, vec![ns]);
                run.precompiled = pair.config.engine == Engine::Wasmtime;
            }
            Record::Done { result, began_ms, iterations_ns, batches } => {
                (run.result, origin_ms, run.iterations_ns) = (result, began_ms, iterations_ns);
                run.batches = if batches.iter().all(|&batch| batch == 1) { Vec::new() } else { batches };
            }
            Record::Engine { stats, events, peak_bytes } => {
                (run.stats, run.peak_bytes) = (stats, peak_bytes);
                let shift = |event: Event| Event { at_ns: event.at_ns - (origin_ms * 1e6) as i64, ..event };
                run.events = events.into_iter().map(shift).collect();
            }
        }
    }

    let unfinished = iterating && run.iterations_ns.is_empty();
    if let Some((status, error)) = failure(&ending, thrown, unfinished, &said, timeout) {
        (run.status, run.error) = (status, Some(error));
        run.iterations_ns.clear();
        return;
    }
    if run.iterations_ns.is_empty() {
        run.iterations_ns.push(end.saturating_sub(start).as_nanos() as f64);
    }
    // Node.js spends tens of milliseconds setting up its own library, which is not V8's work.
    let excused = if pair.config.engine == Engine::Node { start } else { Duration::ZERO };
    run.launch_ns = Some(first.unwrap_or(end).saturating_sub(excused).as_nanos() as u64);
    run.check = Some(settle_result(run, &said, pair, iterating));
    if run.deterministic {
        (run.iterations_ns, run.launch_ns, run.peak_bytes) = (Vec::new(), None, None);
    }
}

fn failure(
    ending: &Ending,
    thrown: Option<String>,
    unfinished: bool,
    said: &Said,
    timeout: Duration,
) -> Option<(Status, String)> {
    // JavaScriptCore prints exceptions on standard output.
    let lines: Vec<String> = match (&thrown, said.error_tail.is_empty()) {
        (Some(message), _) => message.lines().take(30).map(|line| one_line(line, 240)).collect(),
        (None, false) => said.error_tail.iter().cloned().collect(),
        (None, true) => String::from_utf8_lossy(&said.output_tail).lines().map(|line| one_line(line, 240)).collect(),
    };
    let Ending::Exited(exit) = ending else {
        let limit = humantime::format_duration(timeout);
        return Some((Status::Timeout, format!("no result after {limit}; --timeout raises the limit")));
    };
    let (status, summary) = match (exit.signal(), exit.code()) {
        (Some(_), _) => (Status::Crash, exit.to_string()),
        (_, Some(PANIC_STATUS)) => (Status::Crash, headline(&lines).unwrap_or_else(|| exit.to_string())),
        _ if thrown.is_some() => return Some((Status::Error, lines.join("\n"))),
        _ if !exit.success() => (Status::Error, headline(&lines).unwrap_or_else(|| exit.to_string())),
        _ if unfinished => (Status::Error, "the program ended before its iterations did".to_owned()),
        _ => return None,
    };
    Some((status, format!("{summary}\n{}", lines.join("\n")).trim_end().to_owned()))
}

/// The line that names the error, as opposed to the source line or the stack around it.
fn headline(lines: &[String]) -> Option<String> {
    let names_error = |line: &&String| {
        ["Error:", "error:", "Exception:", "Uncaught", "panicked at", "trap"].iter().any(|word| line.contains(word))
    };
    lines.iter().find(names_error).or(lines.last()).map(|line| line.trim().trim_start_matches("error: ").to_owned())
}

fn settle_result(run: &mut Run, said: &Said, pair: &Pair, iterating: bool) -> Check {
    let output = String::from_utf8_lossy(&said.output_tail);
    if let Form::WasmExport { results, .. } = &pair.benchmark.form {
        run.result = wasm_values(results, run.result.as_deref().unwrap_or(&output));
    } else if (!iterating || matches!(pair.benchmark.form, Form::WasiCommand { .. })) && said.output_bytes > 0 {
        let last_line = one_line(output.lines().last().unwrap_or_default(), 60);
        run.result =
            Some(format!("{} bytes of output, {}, ending {last_line:?}", said.output_bytes, said.output_digest.hex()));
        return Check::Output;
    } else if let (Form::WasiCommand { .. }, Some(last_line)) = (&pair.benchmark.form, said.error_tail.back()) {
        // Several of Sightglass's programs write only there.
        run.result = Some(format!("standard error {}, ending {:?}", said.error_digest.hex(), one_line(last_line, 60)));
        return Check::Output;
    }
    match run.result {
        Some(_) => Check::Value,
        None if pair.benchmark.checks_itself => Check::Own,
        None => Check::Unchecked,
    }
}

/// Engines print numbers in different ways, so the last values in `text` are read by their types and written again.
fn wasm_values(types: &[ValType], text: &str) -> Option<String> {
    let words: Vec<&str> = text.split([',', '\n', ' ', '[', ']']).filter(|word| !word.is_empty()).collect();
    let words = &words[words.len().checked_sub(types.len())?..];
    let value = |(kind, word): (&ValType, &&str)| match kind {
        ValType::I32 | ValType::I64 => Some((*word).to_owned()),
        // Adding zero drops the sign of a zero, which JavaScript does not print.
        ValType::F32 => Some((word.parse::<f32>().ok()? + 0.0).to_string()),
        ValType::F64 => Some((word.parse::<f64>().ok()? + 0.0).to_string()),
        ValType::V128 | ValType::Ref(_) => None,
    };
    let values: Vec<String> = types.iter().zip(words).filter_map(value).collect();
    (!values.is_empty()).then(|| values.join(","))
}
