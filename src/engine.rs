//! Making an engine, and what can be chosen about it.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use tierup_backend::{Backend, Settings};
use tierup_vm::{OwnedVm, Vm};

use crate::{Context, Encoding, Error, Watchdog, host};

/// What happens when a rejected promise has no handler by the end of a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum UnhandledRejections {
    /// The program ends as if it had thrown the reason
    #[default]
    Throw,
    /// Nothing
    None,
}

/// What an [`Engine`] starts with.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Tiers, thresholds and the heap's limit.
    pub settings: Settings,
    /// Ends whatever is running this long after the engine starts.
    pub timeout: Option<Duration>,
    pub unhandled_rejections: UnhandledRejections,
    /// The encoding of source files that have no byte order mark.
    pub encoding: Encoding,
    /// Gives scripts `require`, `process` and `Buffer`.
    pub node: bool,
    /// What scripts see as `arguments`.
    pub arguments: Vec<String>,
}

/// A heap, a realm with the host's globals, and an event loop. See [`Context`] for what it can do.
pub struct Engine {
    _watchdog: Option<Watchdog>,
    vm: OwnedVm,
}

impl Drop for Engine {
    fn drop(&mut self) {
        host::webassembly::shut_down(&self.vm);
    }
}

impl Engine {
    /// Starts an engine for the calling thread.
    pub fn new(mut options: Options) -> Result<Engine, Error> {
        options.settings.wasm_interruptible |= options.timeout.is_some();
        let backend = Backend::new(options.settings.clone());
        let mut vm = Vm::start(backend, &host::LIBRARY).map_err(Error::Start)?;
        tierup_tiers::install(&mut vm);
        let timeout = options.timeout;
        Context::of(&mut vm).enter(|vm| host::start(vm, options))?;
        let watchdog = timeout.map(|limit| Context::of(&mut vm).interrupter().after(limit));
        Ok(Engine { _watchdog: watchdog.transpose().map_err(Error::Start)?, vm })
    }
}

impl Deref for Engine {
    type Target = Context;

    fn deref(&self) -> &Context {
        Context::of_shared(&self.vm)
    }
}

impl DerefMut for Engine {
    fn deref_mut(&mut self) -> &mut Context {
        Context::of(&mut self.vm)
    }
}
