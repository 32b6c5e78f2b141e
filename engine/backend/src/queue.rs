//! Background compiles, hottest first, on one rayon pool that starts with the first job.
//!
//! A job owns everything it reads. Its result waits until the thread that runs the program collects it, so that thread
//! alone decides when code changes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use cranelift_codegen::ir;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Backend, Code, CompileError, Compiled, Interrupt, Job, lock};

/// Compilers recurse over dominator trees and inlined calls.
const WORKER_STACK_BYTES: usize = 32 << 20;

type Task = Box<dyn FnOnce() + Send>;

/// One engine's jobs that have not started, ordered by hotness and then by age.
#[derive(Default)]
pub(crate) struct Waiting(Mutex<Tasks>);

#[derive(Default)]
struct Tasks {
    submitted: u64,
    by_priority: BTreeMap<Ticket, Task>,
}

/// A job's place in the queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket {
    hotness: u64,
    age: Reverse<u64>,
}

/// The end of a job that was submitted under `key`.
pub struct Finished<K, T, C = Code> {
    pub key: K,
    pub outcome: Result<(C, T), CompileError>,
}

struct Mailbox<K, T> {
    has_mail: AtomicBool,
    finished: Mutex<Vec<Finished<K, T, Compiled>>>,
}

/// One client's view of the engine's queue. `K` tells the client's jobs apart, and `T` is whatever a job produces
/// besides code. Jobs that have not started when the queue is dropped are skipped.
pub struct CompileQueue<K, T = ()> {
    backend: Backend,
    interrupt: Option<Interrupt>,
    mailbox: Arc<Mailbox<K, T>>,
}

impl<K: Send + 'static, T: Send + 'static> CompileQueue<K, T> {
    /// `interrupt` is raised whenever a background job ends; without one, poll [`CompileQueue::has_finished`].
    pub fn new(backend: &Backend, interrupt: Option<Interrupt>) -> Self {
        let mailbox = Arc::new(Mailbox { has_mail: AtomicBool::new(false), finished: Mutex::default() });
        Self { backend: backend.clone(), interrupt, mailbox }
    }

    /// Queues a job. When the settings ask for synchronous compiles, it has finished by the time this returns.
    pub fn submit(
        &self,
        key: K,
        job: Job,
        hotness: u64,
        build: impl FnOnce() -> Result<(ir::Function, T), CompileError> + Send + 'static,
    ) -> Ticket {
        let mut ticket = Ticket { hotness, age: Reverse(0) };
        let synchronous = self.backend.settings().compiles_synchronously();
        let interrupt = self.interrupt.filter(|_| !synchronous);
        let (backend, mailbox) = (self.backend.clone(), Arc::downgrade(&self.mailbox));
        let task = move || {
            let Some(mailbox) = mailbox.upgrade() else { return };
            let outcome = backend.compile(&job, build);
            lock(&mailbox.finished).push(Finished { key, outcome });
            mailbox.has_mail.store(true, Ordering::SeqCst);
            if let Some(interrupt) = interrupt {
                backend.limit().raise(interrupt);
            }
        };
        match pool(self.backend.settings().backend_threads) {
            // Even a synchronous job runs on a worker, since the program may have used nearly all of this stack.
            Some(pool) if synchronous => pool.install(task),
            Some(pool) => {
                let mut waiting = lock(&self.backend.0.waiting.0);
                waiting.submitted += 1;
                ticket.age = Reverse(waiting.submitted);
                waiting.by_priority.insert(ticket, Box::new(task));
                let backend = self.backend.clone();
                pool.spawn(move || {
                    let hottest = lock(&backend.0.waiting.0).by_priority.pop_last();
                    if let Some((_, task)) = hottest {
                        task();
                    }
                });
            }
            None => task(),
        }
        ticket
    }

    /// Adds to the hotness of a job, if it has not started.
    pub fn promote(&self, ticket: &mut Ticket, more: u64) {
        let mut waiting = lock(&self.backend.0.waiting.0);
        if let Some(task) = waiting.by_priority.remove(ticket) {
            ticket.hotness = ticket.hotness.saturating_add(more);
            waiting.by_priority.insert(*ticket, task);
        }
    }

    #[inline]
    pub fn has_finished(&self) -> bool {
        self.mailbox.has_mail.load(Ordering::Relaxed)
    }

    /// The jobs that have ended, not yet installed, for a client that may discard some or attach payloads.
    pub fn take_finished(&self) -> Vec<Finished<K, T, Compiled>> {
        self.mailbox.has_mail.store(false, Ordering::SeqCst);
        std::mem::take(&mut *lock(&self.mailbox.finished))
    }

    /// The jobs that have ended, installed as one batch.
    pub fn install_finished(&self) -> Vec<Finished<K, T>> {
        self.install(self.take_finished())
    }

    /// Installs what [`CompileQueue::take_finished`] returned as one batch.
    pub fn install(&self, finished: Vec<Finished<K, T, Compiled>>) -> Vec<Finished<K, T>> {
        let mut batch = Vec::new();
        let split = |Finished { key, outcome }| {
            let extra: Result<T, CompileError> = Result::map(outcome, |(compiled, extra)| {
                batch.push(compiled);
                extra
            });
            (key, extra)
        };
        let extras: Vec<_> = finished.into_iter().map(split).collect();
        let mut installed = self.backend.install(batch).map(Vec::into_iter);
        let join = |(key, extra): (K, Result<T, CompileError>)| {
            let outcome = extra.and_then(|extra| match &mut installed {
                Ok(codes) => Ok((codes.next().expect("one handle for each function"), extra)),
                Err(error) => Err(error.clone()),
            });
            Finished { key, outcome }
        };
        extras.into_iter().map(join).collect()
    }
}

/// `None` where threads cannot be started; jobs then run on the caller's thread.
fn pool(threads: usize) -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || {
        let spare_cores = || std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 8));
        ThreadPoolBuilder::new()
            .num_threads(if threads == 0 { spare_cores() } else { threads.min(64) })
            .stack_size(WORKER_STACK_BYTES)
            .thread_name(|index| format!("compiler-{index}"))
            .build()
            .ok()
    };
    POOL.get_or_init(start).as_ref()
}
