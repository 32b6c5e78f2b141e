//! Stopping an engine from another thread, at once or after a time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle, Thread};
use std::time::Duration;

use tierup_backend::{Backend, Interrupt};

/// Why an engine was asked to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Interrupted,
    Timeout(Duration),
    Exit(i32),
}

struct Request {
    reason: Stop,
    /// It has ended a call, or another request has joined it, so it cannot be withdrawn.
    is_firm: bool,
}

/// Ends whatever an engine is running, in a way that scripts cannot catch. It can be sent to any thread.
#[derive(Clone)]
pub struct Interrupter {
    backend: Backend,
    /// Unparked, since the engine may be waiting for a timer.
    thread: Thread,
    request: Arc<Mutex<Option<Request>>>,
}

/// A time limit that holds until this is dropped.
#[must_use = "the limit ends when this is dropped"]
pub struct Watchdog {
    interrupter: Interrupter,
    limit: Duration,
    /// The way to cancel the thread that waits, and that thread, which says whether the time ran out.
    timer: Option<(mpsc::Sender<()>, JoinHandle<bool>)>,
}

impl Drop for Watchdog {
    /// A limit that ran out between calls must not end a later one.
    fn drop(&mut self) {
        let Some((cancel, thread)) = self.timer.take() else { return };
        drop(cancel);
        if thread.join().unwrap_or(false) {
            self.interrupter.withdraw(Stop::Timeout(self.limit));
        }
    }
}

impl Interrupter {
    /// For an engine that runs on the calling thread.
    #[doc(hidden)]
    pub fn new(backend: Backend) -> Interrupter {
        Interrupter { backend, thread: thread::current(), request: Arc::default() }
    }

    /// The call that is running, or else the next one, ends with [`Error::Interrupted`](crate::Error::Interrupted).
    pub fn interrupt(&self) {
        self.stop(Stop::Interrupted);
    }

    /// Interrupts after `limit`, with [`Error::Timeout`](crate::Error::Timeout).
    pub fn after(self, limit: Duration) -> std::io::Result<Watchdog> {
        let ((cancel, cancelled), interrupter) = (mpsc::channel(), self.clone());
        let thread = thread::Builder::new().name("watchdog".into()).spawn(move || {
            let has_run_out = cancelled.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
            if has_run_out {
                self.stop(Stop::Timeout(limit));
            }
            has_run_out
        })?;
        Ok(Watchdog { interrupter, limit, timer: Some((cancel, thread)) })
    }

    fn request(&self) -> MutexGuard<'_, Option<Request>> {
        self.request.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn stop(&self, reason: Stop) {
        let mut request = self.request();
        let is_firm = request.is_some();
        request.get_or_insert(Request { reason, is_firm }).is_firm = is_firm;
        self.backend.limit().raise(Interrupt::Terminate);
        self.thread.unpark();
    }

    /// Does nothing on another thread than the engine's, where a call may be ending at this moment.
    fn withdraw(&self, reason: Stop) {
        let (mut request, is_own_thread) = (self.request(), thread::current().id() == self.thread.id());
        if request.take_if(|request| is_own_thread && !request.is_firm && request.reason == reason).is_some() {
            self.backend.limit().take(Interrupt::Terminate);
        }
    }

    /// Why the call that has just ended was stopped.
    pub(crate) fn deliver(&self) -> Option<Stop> {
        self.request().as_mut().map(|request| {
            request.is_firm = true;
            request.reason
        })
    }

    pub(crate) fn reset(&self) {
        *self.request() = None;
    }
}
