//! A JavaScript and WebAssembly engine with three tiers.
//!
//! ```
//! let mut engine = tierup::Engine::new(tierup::Options::default())?;
//! let sum = engine.eval("[1, 2, 3].reduce((a, b) => a + b)")?;
//! assert_eq!(engine.inspect(&sum)?, "6");
//! # Ok::<(), tierup::Error>(())
//! ```
//!
//! An [`Engine`] belongs to the thread that made it, and any number may run side by side. Most methods are on
//! [`Context`], which an engine dereferences to.
//!
//! Neither an engine nor a handle can be sent to another thread:
//!
//! ```compile_fail,E0277
//! fn send(_: impl Send) {}
//! send(tierup::Engine::new(tierup::Options::default()));
//! ```
//!
//! Items that these pages hide serve the `tierup` command. They expose the engine's insides, and are not safe to use.

mod context;
mod convert;
mod engine;
mod error;
#[doc(hidden)]
pub mod explain;
mod handle;
#[doc(hidden)]
pub mod host;
mod interrupt;
#[doc(hidden)]
pub mod profile;
mod source;
mod wasm;

pub use context::{Context, Realm};
pub use engine::{Engine, Options, UnhandledRejections};
pub use error::{Error, Exception, Location};
pub use handle::Handle;
pub use interrupt::{Interrupter, Watchdog};
pub use source::{Encoding, read_source};
pub use tierup_backend::events::{CollectionKind, TimedEvent};
pub use tierup_backend::{Event, Events, FunctionLabel, Language, Settings, Stats, Tier};
