//! Watchpoints: facts that caches and compiled code assume instead of checking.
//!
//! A watchpoint holds until it is fired, and then never again. Firing one fires all that depend on it, so a piece of
//! optimized code is itself just a watchpoint that depends on everything that it assumed.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

type Action = Box<dyn FnOnce(&'static str)>;

struct Shared {
    holds: Cell<bool>,
    dependents: RefCell<Vec<Weak<Shared>>>,
    on_fire: Cell<Option<Action>>,
}

#[derive(Clone)]
pub struct Watchpoint(Rc<Shared>);

impl Watchpoint {
    pub fn new() -> Watchpoint {
        Watchpoint(Rc::new(Shared { holds: Cell::new(true), dependents: RefCell::default(), on_fire: Cell::new(None) }))
    }

    #[inline(always)]
    pub fn holds(&self) -> bool {
        self.0.holds.get()
    }

    /// The byte that is 1 while this holds. It stays where it is while any clone lives.
    pub fn flag(&self) -> *const bool {
        self.0.holds.as_ptr()
    }

    /// Makes this fire when `other` does, or now if it already has.
    pub fn depend_on(&self, other: &Watchpoint) {
        if !other.holds() {
            return self.fire("an assumption had already ended");
        }
        let mut dependents = other.0.dependents.borrow_mut();
        if dependents.len() == dependents.capacity() {
            dependents.retain(|dependent| dependent.upgrade().is_some_and(|dependent| dependent.holds.get()));
            let live = dependents.len();
            dependents.reserve(live);
        }
        dependents.push(Rc::downgrade(&self.0));
    }

    /// Sets what to do on firing. The action gets the cause, and must not allocate in the heap or run the program.
    pub fn on_fire(&self, action: impl FnOnce(&'static str) + 'static) {
        self.0.on_fire.set(Some(Box::new(action)));
    }

    pub fn fire(&self, cause: &'static str) {
        let mut pending = vec![self.0.clone()];
        while let Some(shared) = pending.pop() {
            shared.holds.set(false);
            pending.extend(shared.dependents.take().iter().filter_map(Weak::upgrade));
            if let Some(action) = shared.on_fire.take() {
                action(cause);
            }
        }
    }

    /// Whether anything but this handle cares.
    pub(crate) fn is_observed(&self) -> bool {
        Rc::strong_count(&self.0) > 1 || self.0.dependents.borrow().iter().any(|dependent| dependent.strong_count() > 0)
    }
}

impl Default for Watchpoint {
    fn default() -> Watchpoint {
        Watchpoint::new()
    }
}
