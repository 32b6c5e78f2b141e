//! Deopts as results hold them: V8's in the same form as ours, none of the driver's, each with its source line.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::protocol::DRIVER_NAME;
use crate::results::{Deopt, Excerpt, Run};

/// Characters kept on each side of the column, since a minified line has no end.
const CONTEXT: usize = 70;

/// Reads the output of `--trace-deopt-verbose`.
pub fn from_v8_trace(trace: &str) -> Vec<Deopt> {
    static BAILOUT: LazyLock<Regex> = LazyLock::new(|| {
        let heading = r"\[bailout \(kind: [\w-]+, reason: (.*?)\): begin\. .*?<JSFunction ?([^(>]*).*";
        Regex::new(&format!(r"{heading}\n\s*;;; deoptimize at <(?:file://)?(.*?):(\d+):(\d+)>"))
            .expect("a valid pattern")
    });
    let mut deopts: Vec<Deopt> = Vec::new();
    for (_, [reason, function, file, line, column]) in BAILOUT.captures_iter(trace).map(|found| found.extract()) {
        let deopt = Deopt {
            function: function.trim().to_owned(),
            file: file.to_owned(),
            line: line.parse().unwrap_or(0),
            column: column.parse().unwrap_or(0),
            reason: reason.to_owned(),
            count: 1,
            source: None,
        };
        match deopts.iter_mut().find(|known| known.place() == deopt.place() && known.reason == deopt.reason) {
            Some(known) => known.count += 1,
            None if file.starts_with("node:") => {}
            None => deopts.push(deopt),
        }
    }
    deopts
}

/// Names files from the first of `folders` that holds them, so that names are the same on every run.
pub fn locate(run: &mut Run, folders: &[&Path]) {
    let Some(deopts) = &mut run.stats.deopts else { return };
    deopts.retain(|deopt| !deopt.file.contains(DRIVER_NAME));
    let mut sources = HashMap::new();
    for deopt in deopts {
        let path = folders[0].join(&deopt.file);
        if let Some(short) = folders.iter().find_map(|folder| path.strip_prefix(folder).ok()) {
            deopt.file = short.to_string_lossy().into_owned();
        }
        if run.deterministic {
            let source =
                sources.entry(path).or_insert_with_key(|path| std::fs::read_to_string(path).unwrap_or_default());
            deopt.source = excerpt(source, deopt.line as usize, deopt.column as usize);
        }
    }
}

fn excerpt(source: &str, line: usize, column: usize) -> Option<Excerpt> {
    let (line, column) = (source.lines().nth(line.checked_sub(1)?)?, column.saturating_sub(1));
    let before: String = line.chars().take(column).skip(column.saturating_sub(CONTEXT)).collect();
    Some(Excerpt { before: before.trim_start().to_owned(), from: line.chars().skip(column).take(CONTEXT).collect() })
}
