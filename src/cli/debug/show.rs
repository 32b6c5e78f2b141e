//! Places, source lines and values, as the debugger prints them.

use std::path::Path;

use tierup::host::debug::{Breakpoint, Frame, ScopeValues, evaluate};
use tierup::host::inspect::inspect;
use tierup_builtins::promise::attempt;
use tierup_bytecode::Source;
use tierup_vm::{JsResult, Value, Vm};

use crate::cli::excerpt;

/// How many lines `list` shows on either side.
const CONTEXT_LINES: u32 = 5;

/// `file:line:column`, with the file relative to the current folder if it is below it.
pub fn place(source: &Source, position: u32) -> String {
    let (path, (line, column)) = (Path::new(&source.name), source.line_column(position));
    let below = std::env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    format!("{}:{line}:{column}", below.unwrap_or(path).display())
}

pub fn frame(frame: &Frame) -> String {
    format!("{} at {}", frame.code.label().name, place(frame.source(), frame.position()))
}

/// The frame's line, with a mark.
pub fn current_line(frame: &Frame) -> String {
    let (line, column) = frame.source().line_column(frame.position());
    format!("> {line:>4}  {}", excerpt::line(frame.source(), line, column))
}

/// The lines around `middle`, with a mark on the frame's.
pub fn listing(source: &Source, middle: u32, frame: &Frame) -> Result<String, String> {
    let last = source.line_column(source.text.len().saturating_sub(1) as u32).0;
    if middle > last {
        return Err(format!("{} has only {last} lines", source.name));
    }
    let current = std::ptr::eq(source, &**frame.source()).then(|| source.line_column(frame.position()).0);
    let lines = middle.saturating_sub(CONTEXT_LINES).max(1)..=last.min(middle + CONTEXT_LINES);
    let row = |line| match current == Some(line) {
        true => current_line(frame),
        false => format!("  {line:>4}  {}", excerpt::line(source, line, 1)).trim_end().to_owned(),
    };
    Ok(lines.map(row).collect::<Vec<_>>().join("\n"))
}

pub fn breakpoint(breakpoint: &Breakpoint) -> String {
    let places: Vec<_> = breakpoint.stops.iter().map(|(source, position)| place(source, *position)).collect();
    let condition = breakpoint.condition.as_ref().map_or(String::new(), |text| format!(" if {text}"));
    match places.is_empty() {
        true => format!("Breakpoint {} at {}{condition}, once that is loaded", breakpoint.id.0, breakpoint.place),
        false => format!("Breakpoint {} at {}{condition}", breakpoint.id.0, places.join(", ")),
    }
}

pub fn scopes<'a>(scopes: impl Iterator<Item = &'a ScopeValues>) -> String {
    let mut lines = Vec::new();
    for scope in scopes {
        lines.push(format!("{}:", scope.title));
        lines.extend(scope.variables.iter().map(|(name, value)| format!("  {name} = {}", value.replace('\n', "\n  "))));
    }
    if lines.is_empty() { "No variables".to_owned() } else { lines.join("\n") }
}

pub fn value(vm: &mut Vm, value: Value) -> JsResult<String> {
    Ok(attempt(vm, |vm| inspect(vm, value))?.unwrap_or_else(|_| value.to_string()))
}

/// An exception without its stack, which would only show the debugger's own code.
pub fn exception(vm: &mut Vm, exception: Value) -> JsResult<String> {
    let text = value(vm, exception)?;
    Ok(format!("Uncaught {}", text.split("\n    at ").next().unwrap_or_default()))
}

/// The value of an expression in a frame, or what it threw. As at a prompt, a leading brace starts an object.
pub fn evaluation(vm: &mut Vm, frame: Frame, text: &str) -> JsResult<String> {
    let is_object = text.starts_with('{') && text.ends_with('}');
    match evaluate(vm, Some(frame), &if is_object { format!("({text})") } else { text.to_owned() })? {
        Ok(result) => value(vm, result),
        Err(thrown) => exception(vm, thrown),
    }
}
