//! Stopping an engine from another thread, at once or after a time.

use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::{self, Thread};
use std::time::Duration;

use tierup_backend::{Backend, Interrupt};

/// Why an engine was asked to stop.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    Interrupted,
    Timeout(Duration),
    Exit(i32),
}

/// Ends whatever an engine is running, in a way that scripts cannot catch. It can be sent to any thread.
#[derive(Clone)]
pub struct Interrupter {
    backend: Backend,
    /// Unparked, since the engine may be waiting for a timer.
    thread: Thread,
    reason: Arc<Mutex<Option<Stop>>>,
}

/// A time limit that holds until this is dropped.
pub struct Watchdog {
    _cancel: mpsc::Sender<()>,
}

impl Interrupter {
    /// For an engine that runs on the calling thread.
    pub fn new(backend: Backend) -> Interrupter {
        Interrupter { backend, thread: thread::current(), reason: Arc::default() }
    }

    /// The call that is running, or else the next one, ends with [`Error::Interrupted`](crate::Error::Interrupted).
    pub fn interrupt(&self) {
        self.stop(Stop::Interrupted);
    }

    /// Interrupts after `limit`, with [`Error::Timeout`](crate::Error::Timeout).
    pub fn after(self, limit: Duration) -> std::io::Result<Watchdog> {
        let (cancel, cancelled) = mpsc::channel();
        thread::Builder::new().name("watchdog".into()).spawn(move || {
            if cancelled.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
                self.stop(Stop::Timeout(limit));
            }
        })?;
        Ok(Watchdog { _cancel: cancel })
    }

    pub(crate) fn stop(&self, reason: Stop) {
        self.reason.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(reason);
        self.backend.limit().raise(Interrupt::Terminate);
        self.thread.unpark();
    }

    pub(crate) fn reason(&self) -> Option<Stop> {
        *self.reason.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn reset(&self) {
        *self.reason.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
