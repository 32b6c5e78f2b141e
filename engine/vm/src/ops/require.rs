//! The checks that built-ins make of their receivers and arguments, with the errors that they throw.

use crate::{Call, JsResult, Kind, Object, Throw, Value, Vm};

impl Call<'_> {
    /// `this`, which must be an object of the given kind.
    #[inline]
    pub fn receiver(&self, vm: &mut Vm, kind: Kind) -> JsResult<Object> {
        self.this.as_kind(kind).ok_or_else(|| self.wrong_receiver(vm))
    }

    /// `this`, which must be an object.
    #[inline]
    pub fn object_receiver(&self, vm: &mut Vm) -> JsResult<Object> {
        self.this.as_object().ok_or_else(|| self.wrong_receiver(vm))
    }

    #[cold]
    pub fn wrong_receiver(&self, vm: &mut Vm) -> Throw {
        vm.type_error(format!("Method {} called on incompatible receiver {}", self.callee_path(), self.this))
    }

    /// An argument that must be an object.
    #[inline]
    pub fn object_arg(&self, vm: &mut Vm, index: usize) -> JsResult<Object> {
        self.arg(index).as_object().ok_or_else(|| vm.type_error(format!("{} called on non-object", self.callee_path())))
    }

    /// An argument that must be a function.
    #[inline]
    pub fn function_arg(&self, vm: &mut Vm, index: usize) -> JsResult<Value> {
        self.arg(index).require_callable(vm)
    }

    /// Throws unless the callee was called with `new`.
    #[inline]
    pub fn expect_new(&self, vm: &mut Vm) -> JsResult<Object> {
        self.new_target.ok_or_else(|| vm.type_error(format!("Constructor {} requires 'new'", self.callee_path())))
    }

    /// Such as `Map.prototype.get`.
    #[cold]
    fn callee_path(&self) -> String {
        match self.callee.builtin_name() {
            Some((owner, name)) => format!("{owner}.{name}"),
            None => self.callee.native().map(|native| native.display_name()).unwrap_or_default(),
        }
    }
}

impl Value {
    #[inline]
    pub fn require_callable(self, vm: &mut Vm) -> JsResult<Value> {
        if self.is_callable() { Ok(self) } else { Err(vm.not_callable(self)) }
    }
}
