//! The interpreter.
//!
//! Each instruction holds the address of its handler, a small function that ends by calling the next instruction's.
//! In an optimized build those calls are jumps, so the engine, the frame and the program counter never leave their
//! registers; in any other, handlers return to a loop instead.
//!
//! A handler covers only what its instruction has met so far. For anything else it *misses*: the instruction runs in
//! [`generic`], which baseline code calls too and which records feedback, and [`select`] then picks a handler that fits
//! the new feedback. So fast paths record almost nothing. Calls between interpreted functions do not recurse in Rust.

mod cursor;
mod frames;
pub mod generic;
mod handlers;
mod select;
mod transfers;

pub(crate) use cursor::{Handler, OBSERVED};
pub use frames::{ResumeFrame, enter, push_frame, resume};
pub(crate) use select::first_handler;
pub use transfers::catch;
