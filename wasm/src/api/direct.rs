//! Calls from another language's compiled code, with arguments in registers and no Rust in between.

use tierup_backend::{Helper, Tier};

use crate::compiler::Trampolines;
use crate::runtime::native;
use crate::{Error, Func, Store, ValType};

/// How to call one function. It holds for as long as the function does, on the store's thread.
#[derive(Clone, Copy)]
pub struct DirectCall {
    /// Takes `target` and then the arguments, and catches everything. An `f32` travels as an `f64`.
    pub code: &'static Helper,
    pub target: usize,
    /// True after a call that did not return, until [`Store::take_direct_failure`].
    pub has_failed: *const bool,
}

impl Func {
    /// Gives nothing unless the function takes 32-bit integers and floats, and returns at most one.
    pub fn direct(self, store: &Store) -> Option<DirectCall> {
        let (function, ty) = (self.0.get(store), self.ty(store));
        let is_plain = |ty: &ValType| matches!(ty, ValType::I32 | ValType::F32 | ValType::F64);
        let is_possible = ty.results().len() <= 1
            && ty.params().iter().chain(ty.results()).all(is_plain)
            && function.context.is_some()
            && store.backend.settings().max_tier > Tier::Interpreter;
        let code = is_possible.then(|| Trampolines::prepare_direct(&store.backend, function.signature()))?.ok()?;
        native::install_signal_handlers();
        store.link_entry(function);
        Some(DirectCall { code, target: function.to_bits() as usize, has_failed: store.has_failed.as_ptr() })
    }
}

impl Store {
    pub fn take_direct_failure(&self) -> Option<Error> {
        self.has_failed.take().then(|| self.take_error())
    }
}
