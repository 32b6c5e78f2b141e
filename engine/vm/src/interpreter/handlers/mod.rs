//! The fast path of each instruction. None throws or calls the program without first saving its site.

pub(super) mod arithmetic;
pub(super) mod branches;
pub(super) mod calls;
pub(super) mod elements;
pub(super) mod properties;
pub(super) mod variables;
