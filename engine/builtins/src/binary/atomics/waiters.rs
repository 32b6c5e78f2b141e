//! Who is waiting on which address, across all the engines of the process.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

/// An address, and a number that orders those who wait on it.
type Ticket = (usize, u64);
type Queues = BTreeMap<Ticket, Arc<Signal>>;

static QUEUES: Mutex<Queues> = Mutex::new(BTreeMap::new());
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);

fn queues() -> MutexGuard<'static, Queues> {
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Signal {
    is_notified: AtomicBool,
    thread: Thread,
}

/// A place in the queue for an address. Notifying it unparks the thread that made it, and dropping it leaves the queue.
pub(super) struct Waiter {
    ticket: Ticket,
    signal: Arc<Signal>,
}

impl Waiter {
    /// Joins the queue if `should_wait` says so. No notification can come between the two.
    pub(super) fn join_if(address: usize, should_wait: impl FnOnce() -> bool) -> Option<Waiter> {
        let mut queues = queues();
        should_wait().then(|| {
            let signal = Arc::new(Signal { is_notified: false.into(), thread: thread::current() });
            let ticket = (address, NEXT_NUMBER.fetch_add(1, SeqCst));
            queues.insert(ticket, signal.clone());
            Waiter { ticket, signal }
        })
    }

    pub(super) fn is_notified(&self) -> bool {
        self.signal.is_notified.load(SeqCst)
    }

    /// Leaves the queue, and says whether a notification came first.
    pub(super) fn leave(&self) -> bool {
        queues().remove(&self.ticket);
        self.is_notified()
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.leave();
    }
}

/// Wakes up to `count` of those who have waited longest, and says how many.
pub(super) fn notify(address: usize, count: usize) -> usize {
    let mut queues = queues();
    let waiting = queues.extract_if((address, 0)..(address + 1, 0), |_, _| true);
    waiting.take(count).fold(0, |woken, (_, signal)| {
        signal.is_notified.store(true, SeqCst);
        signal.thread.unpark();
        woken + 1
    })
}
