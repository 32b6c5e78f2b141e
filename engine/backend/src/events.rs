//! The one stream of what an engine did. Counters, traces and explanations are views of it.
//!
//! Events mark rare changes of state, so recording one takes a lock. Counters are always kept; the events themselves
//! only under the `timeline` setting, so that a long run does not grow.

use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::stats::{Stats, Tally};
use crate::{Tier, trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Js,
    Wasm,
    Regexp,
}

/// A function, and a place in it, as a person would name them. Lines and columns start at 1; 0 is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct FunctionLabel {
    pub language: Language,
    pub name: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

impl FunctionLabel {
    /// A label with no place in a file.
    pub fn new(language: Language, name: impl Into<Arc<str>>) -> Self {
        Self { language, name: name.into(), file: Arc::default(), line: 0, column: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CollectionKind {
    Minor,
    Major,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// Sent once for each function and tier.
    FirstRan {
        function: FunctionLabel,
        tier: Tier,
    },
    Compiled {
        function: FunctionLabel,
        tier: Tier,
        duration: Duration,
        code_bytes: usize,
    },
    CompileFailed {
        function: FunctionLabel,
        tier: Tier,
        duration: Duration,
        cause: String,
    },
    /// Compiled code was entered in the middle of a loop.
    OsrEntry {
        function: FunctionLabel,
        tier: Tier,
    },
    /// A guard failed. The label gives the position of the operation, in the innermost inlined function.
    Deopt {
        site: FunctionLabel,
        reason: &'static str,
    },
    /// Optimized code was thrown away because an assumption ended.
    Invalidated {
        function: FunctionLabel,
        cause: &'static str,
    },
    Collection {
        kind: CollectionKind,
        pause: Duration,
    },
}

#[derive(Clone, Debug)]
pub struct TimedEvent {
    /// When the event ended, from the start of the engine.
    pub at: Duration,
    /// The compiler thread it happened on, if any.
    pub worker: Option<usize>,
    pub event: Event,
}

/// A handle on one engine's stream. Clones share it, across threads too.
#[derive(Clone)]
pub struct Events(Arc<Mutex<Log>>);

struct Log {
    start: Instant,
    tally: Tally,
    timeline: Option<Vec<TimedEvent>>,
    subscribers: Vec<mpsc::Sender<TimedEvent>>,
}

impl Log {
    fn is_heard(&self) -> bool {
        self.timeline.is_some() || !self.subscribers.is_empty()
    }
}

impl Events {
    pub fn new(keep_timeline: bool) -> Self {
        let log = Log {
            start: Instant::now(),
            tally: Tally::default(),
            timeline: keep_timeline.then(Vec::new),
            subscribers: Vec::new(),
        };
        Self(Arc::new(Mutex::new(log)))
    }

    pub fn record(&self, event: Event) {
        let log = &mut *self.log();
        log.tally.count(&event);
        if log.is_heard() {
            let timed = TimedEvent { at: log.start.elapsed(), worker: rayon::current_thread_index(), event };
            log.subscribers.retain(|subscriber| subscriber.send(timed.clone()).is_ok());
            if let Some(timeline) = &mut log.timeline {
                timeline.push(timed);
            }
        }
    }

    /// Every event from now on, as it happens, until the receiver is dropped. Any thread may read them.
    pub fn subscribe(&self) -> mpsc::Receiver<TimedEvent> {
        let (sender, receiver) = mpsc::channel();
        self.log().subscribers.push(sender);
        receiver
    }

    /// Records [`Event::FirstRan`], building the label only if someone wants it.
    pub fn first_ran(&self, tier: Tier, function: impl FnOnce() -> FunctionLabel) {
        let mut log = self.log();
        if !log.is_heard() {
            log.tally.count_function(tier);
        } else {
            drop(log);
            self.record(Event::FirstRan { function: function(), tier });
        }
    }

    pub(crate) fn count_cache_read(&self, is_hit: bool) {
        self.log().tally.count_cache_read(is_hit);
    }

    pub fn stats(&self) -> Stats {
        self.log().tally.stats().clone()
    }

    /// Every event so far; empty unless the `timeline` setting is on.
    pub fn timeline(&self) -> Vec<TimedEvent> {
        self.log().timeline.clone().unwrap_or_default()
    }

    /// The timeline in Chrome's trace format.
    pub fn chrome_trace(&self) -> serde_json::Value {
        trace::chrome(&self.timeline())
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        crate::lock(&self.0)
    }
}
