//! The last resort for `--timeout`: ending the process, when the program is in an operation that cannot be interrupted.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use tierup::{Error, Events};

use super::options::EngineArgs;

/// How long the engine has to stop by itself, which lets it write a profile too.
const GRACE: Duration = Duration::from_secs(1);

/// Holds until it is dropped.
pub struct Deadline {
    _cancel: mpsc::Sender<()>,
}

impl Deadline {
    pub fn start(args: &EngineArgs, events: &Events) -> std::io::Result<Option<Deadline>> {
        let Some(limit) = args.timeout else { return Ok(None) };
        let (stats, trace, events) = (args.stats.clone(), args.trace.clone(), events.clone());
        let (cancel, cancelled) = mpsc::channel();
        std::thread::Builder::new().name("deadline".into()).spawn(move || {
            if cancelled.recv_timeout(limit.saturating_add(GRACE)) == Err(RecvTimeoutError::Timeout) {
                // The time limit is the error that matters.
                let _ = EngineArgs { stats, trace, ..EngineArgs::default() }.write_reports(&events);
                let _ = writeln!(std::io::stderr(), "error: {}", Error::Timeout(limit));
                std::process::exit(1);
            }
        })?;
        Ok(Some(Deadline { _cancel: cancel }))
    }
}
