//! One path from CLIF to running code, for both languages and both compiled tiers.
//!
//! A [`Backend`] is a cheap handle on one engine's settings, events, limit word and compile queue. A client builds a
//! CLIF function and hands it over, either at once ([`Backend::compile_now`]) or through a [`CompileQueue`], and gets
//! [`Code`] back. Nothing here knows JavaScript or WebAssembly, and no thread or compiler exists until it is needed.

pub mod cache;
mod code;
mod compile;
pub mod events;
mod helper;
mod isa;
mod limit;
mod listing;
pub mod machine;
mod metadata;
mod queue;
pub mod sampler;
pub mod settings;
pub mod stats;
pub mod system_memory;
mod trace;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use code::Code;
pub use compile::{CompileError, Compiled, Job};
pub use events::{Event, Events, FunctionLabel, Language};
pub use helper::{AbiType, Helper};
pub use isa::{Effort, Target};
pub use limit::{Interrupt, Limit};
pub use listing::{Architecture, Form, Line};
pub use metadata::{CallSite, CodeMetadata, Handler, StackMap, lookup, tier_at};
pub use queue::{CompileQueue, Finished, Ticket};
pub use settings::{Settings, Tier};
pub use stats::Stats;

pub use cranelift_codegen::ir as clif;

/// What the languages of one engine share. Clones refer to the same engine.
#[derive(Clone)]
pub struct Backend(Arc<Shared>);

struct Shared {
    settings: Settings,
    events: Events,
    limit: Limit,
    waiting: queue::Waiting,
    /// Under the `profile` setting, so that an address names the same code for good.
    kept_code: Mutex<Vec<Arc<code::Batch>>>,
}

impl Backend {
    pub fn new(settings: Settings) -> Self {
        let events = Events::new(settings.timeline);
        let (limit, waiting, kept_code) = Default::default();
        Self(Arc::new(Shared { settings, events, limit, waiting, kept_code }))
    }

    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    #[inline]
    pub fn events(&self) -> &Events {
        &self.0.events
    }

    #[inline]
    pub fn limit(&self) -> &Limit {
        &self.0.limit
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

/// A panic in a compile is only an event, so it must not make a lock unusable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
