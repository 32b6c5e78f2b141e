//! The protocol between a suspended generator, async function or module and whatever resumes it.
//!
//! The state is a scope cell. To resume, write [`POINT`], [`MODE`] and [`VALUE`], set [`SUSPENSION`] to `undefined`,
//! and call [`CALLEE`] with the cell as `new.target`. If `SUSPENSION` is still `undefined` afterwards, it has finished.

/// The slot of the function.
pub const CALLEE: u32 = 0;
/// The slot of an integer that [`Suspension::decode`] reads.
pub const SUSPENSION: u32 = 1;
/// The slot of the point to resume at.
pub const POINT: u32 = 2;
/// The slot of a [`ResumeMode`].
pub const MODE: u32 = 3;
/// The slot of the value to resume with.
pub const VALUE: u32 = 4;
pub(crate) const FIRST_SAVED_REGISTER: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResumeMode {
    Next,
    Throw,
    Return,
}

/// What the value returned on suspending is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspension {
    Yield,
    /// An iterator result to pass on untouched, from `yield*` in a synchronous generator.
    Delegate,
    Await,
}

impl Suspension {
    pub(crate) fn encode(self, point: usize) -> i32 {
        (point as i32) << 2 | self as i32
    }

    /// The kind of suspension and the point to resume at.
    pub fn decode(word: i32) -> (Suspension, i32) {
        let kind = match word & 3 {
            0 => Suspension::Yield,
            1 => Suspension::Delegate,
            _ => Suspension::Await,
        };
        (kind, word >> 2)
    }
}
