//! References that keep a value alive from anywhere in Rust.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use tierup_heap::Roots;
use tierup_vm::{Trace, Tracer, Value, Vm};

use crate::host::Host;

/// One engine's handles, which are roots of its heap.
#[derive(Default)]
pub(crate) struct HandleTable {
    values: RefCell<Vec<Value>>,
    free: RefCell<Vec<usize>>,
}

impl Roots for HandleTable {
    fn trace(&self, tracer: &mut Tracer) {
        self.values.trace(tracer);
    }
}

/// A JavaScript value, kept alive until the handle is dropped. Giving it to another engine panics.
pub struct Handle {
    table: Rc<HandleTable>,
    index: usize,
}

impl Handle {
    #[doc(hidden)]
    pub fn new(vm: &Vm, value: Value) -> Handle {
        Handle::in_table(Host::of(vm).handles.clone(), value)
    }

    fn in_table(table: Rc<HandleTable>, value: Value) -> Handle {
        let mut values = table.values.borrow_mut();
        let index = table.free.borrow_mut().pop().unwrap_or_else(|| {
            values.push(Value::UNDEFINED);
            values.len() - 1
        });
        values[index] = value;
        drop(values);
        Handle { table, index }
    }

    #[doc(hidden)]
    pub fn get(&self, vm: &Vm) -> Value {
        assert!(Rc::ptr_eq(&self.table, &Host::of(vm).handles), "the handle belongs to another engine");
        self.bits()
    }

    /// The value, whose cell must not be looked at: the engine may be gone.
    fn bits(&self) -> Value {
        self.table.values.borrow()[self.index]
    }

    pub fn is_undefined(&self) -> bool {
        self.bits().is_undefined()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.bits().as_bool()
    }

    pub fn as_number(&self) -> Option<f64> {
        self.bits().as_number()
    }
}

impl Clone for Handle {
    fn clone(&self) -> Handle {
        Handle::in_table(self.table.clone(), self.bits())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.table.values.borrow_mut()[self.index] = Value::UNDEFINED;
        self.table.free.borrow_mut().push(self.index);
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({})", self.index)
    }
}
