//! What both JavaScript compilers share: how values, cells, frames and calls look in CLIF, and the Rust functions that
//! compiled code calls. The baseline compiler, which needs little else, is here too.

pub mod baseline;
mod emit;
mod helpers;
mod types;

pub use emit::{Emitter, Machine, entry_signature};
pub use helpers::Helpers;
pub use types::Type;
