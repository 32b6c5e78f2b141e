//! The one way that calls cross between the embedder, the interpreter, compiled code and host functions.
//!
//! Arguments and results are passed on the value stack. A tail call that leaves a tier first leaves that tier's
//! activation, so chains of them stay in constant space.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use smallvec::SmallVec;
use tierup_backend::machine;

use super::activation::Runs;
use super::holdings::Holding;
use super::{Function, Owned, Route, Store};
use crate::module::FuncIndex;
use crate::{Error, FuncType, Result, TrapKind, ValType, Value, interpreter};

pub(crate) type Callback = dyn Fn(&Store, &[Value], &mut [Value]) -> Result<()>;

#[repr(C)]
pub(crate) struct HostFunction {
    record: Function,
    callback: Box<Callback>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    /// Compiled code, which can jump to other compiled code itself.
    Native,
    Other,
}

pub(crate) enum Outcome {
    Returned,
    /// The store's pending error says why.
    Failed,
    /// The caller should go on with this compiled function, whose arguments are in the slots.
    TailCall(Owned<Function>),
}

/// Carries a host function's panic past the WebAssembly frames that called it, which cannot be unwound.
#[derive(Debug, thiserror::Error)]
#[error("a host function panicked")]
pub(super) struct Panic(Box<dyn Any + Send>);

impl Panic {
    pub fn resume_if_any(error: Box<dyn std::error::Error>) -> Box<dyn std::error::Error> {
        error.downcast::<Panic>().map_or_else(|other| other, |panic| resume_unwind(panic.0))
    }
}

impl Holding for HostFunction {}

impl HostFunction {
    pub fn create(store: &Store, ty: FuncType, callback: Box<Callback>) -> Owned<Function> {
        let host = store.own(HostFunction { record: Function::new(ty, None, FuncIndex(u32::MAX)), callback });
        let function = Owned(host.0.cast());
        store.link_entry(function);
        function
    }
}

impl Store {
    /// Calls a function.
    ///
    /// # Safety
    /// `slots` is on the value stack, above everything in use, and holds arguments of the right types.
    pub(crate) unsafe fn invoke(&self, mut function: Owned<Function>, slots: *mut u64, caller: Caller) -> Outcome {
        if machine::stack_pointer() < self.native_stack_limit || slots > self.value_stack_limit() {
            self.fail(TrapKind::StackExhausted);
            return Outcome::Failed;
        }
        let top = self.stack_top.get();
        let outcome = loop {
            self.stack_top.set(slots.wrapping_add(function.signature().slots as usize));
            // SAFETY: the slots hold the arguments, at first by the caller's promise and then by validation.
            unsafe {
                match self.route(function) {
                    Route::Host => break self.activate(Runs::Host, None, || self.call_host(function, slots)),
                    Route::Native if caller == Caller::Native => break Outcome::TailCall(function),
                    Route::Native => break self.call_native(function, slots),
                    Route::Interpret(vm) => match interpreter::run(vm, function.start.get(), Some(function), slots) {
                        Outcome::TailCall(next) => function = next,
                        outcome => break outcome,
                    },
                }
            }
        };
        self.stack_top.set(top);
        outcome
    }

    unsafe fn call_host(&self, function: Owned<Function>, slots: *mut u64) -> Outcome {
        let ty = FuncType(function.ty);
        // SAFETY: a function with no context is the first field of a `HostFunction`.
        let host = unsafe { function.0.cast::<HostFunction>().as_ref() };
        // SAFETY: the slots hold the arguments.
        let arguments = unsafe { self.read_values(ty.params(), slots) };
        let mut results: SmallVec<[Value; 2]> = ty.results().iter().map(|&ty| Value::default_for(ty)).collect();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            (host.callback)(self, &arguments, &mut results)?;
            // SAFETY: the slots have room for the results.
            unsafe { self.write_values(ty.results(), &results, slots) }
        }));
        tierup_heap::keep_alive(function);
        match outcome.unwrap_or_else(|panic| Err(Error::Host(Box::new(Panic(panic))))) {
            Ok(()) => Outcome::Returned,
            Err(error) => {
                self.fail(error);
                Outcome::Failed
            }
        }
    }

    /// Calls a function for the embedder.
    pub(crate) fn call(&self, function: Owned<Function>, arguments: &[Value]) -> Result<SmallVec<[Value; 6]>> {
        let (ty, slots) = (FuncType(function.ty), self.stack_top.get());
        if slots.wrapping_add(ty.signature().slots as usize) > self.value_stack_limit() {
            return Err(TrapKind::StackExhausted.into());
        }
        // SAFETY: the top of the stack is free, it has room for the signature, and types are checked.
        unsafe {
            self.write_values(ty.params(), arguments, slots)?;
            match self.invoke(function, slots, Caller::Other) {
                Outcome::Returned => Ok(self.read_values(ty.results(), slots)),
                _ => Err(self.take_error()),
            }
        }
    }

    unsafe fn read_values(&self, types: &[ValType], mut slots: *const u64) -> SmallVec<[Value; 6]> {
        let read = |&ty: &ValType| {
            // SAFETY: the caller passes slots that hold these types; and one more slot can always be read.
            let value = unsafe { Value::from_slots(self, ty, slots.cast::<[u64; 2]>().read()) };
            slots = slots.wrapping_add(ty.kind().slots() as usize);
            value
        };
        types.iter().map(read).collect()
    }

    unsafe fn write_values(&self, types: &[ValType], values: &[Value], mut slots: *mut u64) -> Result<()> {
        Value::check_count(types, values)?;
        for (&ty, value) in types.iter().zip(values) {
            // SAFETY: the caller passes room for these types, and nothing above them is in use.
            unsafe { slots.cast::<[u64; 2]>().write(value.to_slots(self, ty)?) };
            slots = slots.wrapping_add(ty.kind().slots() as usize);
        }
        Ok(())
    }
}
