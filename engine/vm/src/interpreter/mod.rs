//! The interpreter.
//!
//! [`dispatch`] is one loop over one `match`, with only the common case of each instruction in it. Everything else
//! goes to [`generic`], which baseline code calls too. Calls between interpreted functions push a frame and stay in
//! the loop.

mod dispatch;
mod frames;
pub mod generic;
mod transfers;

pub use frames::{ResumeFrame, enter, push_frame, resume};
pub use transfers::catch;
