//! The layout of a scope cell with a *holder*: an object that is searched for variables at run time.
//!
//! Such cells are linked, so that the code for one name stays short however many holders are in its way.

/// The slot of the object of a `with`, or of the variables that `eval` has added (`undefined` if none).
pub const OBJECT: u32 = 0;
/// The slot that is `true` for a `with`.
pub const IS_WITH: u32 = 1;
/// The slot of how many parents up the next cell with a holder is, if there is one.
pub const NEXT: u32 = 2;
pub(crate) const SLOT_COUNT: u32 = 3;
