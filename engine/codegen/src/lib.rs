//! What both JavaScript compilers share: how values, cells, frames and calls look in CLIF, what the entries of a
//! property cache do, and the Rust functions that compiled code calls. The baseline compiler is here too.

pub mod baseline;
mod emit;
pub mod recipes;
mod runtime_calls;
mod types;

pub use emit::{Emitter, Machine, Storage, entry_signature};
pub use runtime_calls::Helpers;
pub use types::Type;
