//! The rare operations that `CallRuntime` names. No compiler looks inside them, so adding one takes a line here and
//! a function in the VM's `runtime` module.

/// A run-time function. Each comment gives the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Runtime {
    /// `(message)`
    ThrowTypeError,
}
