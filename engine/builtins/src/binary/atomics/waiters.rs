//! Who is waiting on which address, across all the engines of the process.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

type Queues = BTreeMap<usize, VecDeque<Arc<Signal>>>;

static QUEUES: Mutex<Queues> = Mutex::new(BTreeMap::new());

fn queues() -> MutexGuard<'static, Queues> {
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Signal {
    is_notified: AtomicBool,
    thread: Thread,
}

/// A place in the queue for an address. Notifying it unparks the thread that made it, and dropping it leaves the queue.
pub(super) struct Waiter {
    address: usize,
    signal: Arc<Signal>,
}

impl Waiter {
    /// Joins the queue if `should_wait` says so. No notification can come between the two.
    pub(super) fn join_if(address: usize, should_wait: impl FnOnce() -> bool) -> Option<Waiter> {
        let mut queues = queues();
        should_wait().then(|| {
            let signal = Arc::new(Signal { is_notified: false.into(), thread: thread::current() });
            queues.entry(address).or_default().push_back(signal.clone());
            Waiter { address, signal }
        })
    }

    pub(super) fn is_notified(&self) -> bool {
        self.signal.is_notified.load(SeqCst)
    }

    /// Leaves the queue, and says whether a notification came first.
    pub(super) fn leave(&self) -> bool {
        edit_queue(self.address, |queue| {
            if !self.is_notified() {
                queue.retain(|signal| !Arc::ptr_eq(signal, &self.signal));
            }
            self.is_notified()
        })
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.leave();
    }
}

fn edit_queue<R>(address: usize, edit: impl FnOnce(&mut VecDeque<Arc<Signal>>) -> R) -> R {
    let mut queues = queues();
    let mut queue = queues.remove(&address).unwrap_or_default();
    let result = edit(&mut queue);
    if !queue.is_empty() {
        queues.insert(address, queue);
    }
    result
}

/// Wakes up to `count` of those who have waited longest, and says how many.
pub(super) fn notify(address: usize, count: usize) -> usize {
    edit_queue(address, |queue| {
        let count = count.min(queue.len());
        for signal in queue.drain(..count) {
            signal.is_notified.store(true, SeqCst);
            signal.thread.unpark();
        }
        count
    })
}
