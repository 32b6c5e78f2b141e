//! The feedback of calls, and the cache that makes the object for `new`.

use std::mem::offset_of;

use tierup_bytecode::FunctionFlags;
use tierup_heap::{Gc, Header, Trace, Tracer};

use super::Owner;
use crate::{Code, Function, JsResult, Object, Shape, Value, Vm, ops};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CallState {
    NeverRan,
    /// Always `CallCache::callee`.
    OneCallee,
    /// Closures of the same code as `CallCache::callee`.
    OneCode,
    Many,
}

#[repr(C)]
pub struct CallCache {
    /// The first callee.
    pub callee: Value,
    /// Wraps around.
    pub count: u32,
    pub state: CallState,
    owner: Owner,
}
tierup_heap::trace_fields!(CallCache { callee });

impl CallCache {
    pub const COUNT_OFFSET: usize = offset_of!(CallCache, count);

    pub(crate) fn new(code: Gc<Code>) -> CallCache {
        CallCache { callee: Value::EMPTY, count: 0, state: CallState::NeverRan, owner: Owner::new(code) }
    }

    #[inline(always)]
    pub fn record(&mut self, vm: &Vm, callee: Value) {
        if !self.try_record(callee) {
            self.record_other(vm, callee);
            self.try_record(callee);
        }
    }

    /// Counts a call if the state already covers its callee, and says whether it does.
    #[inline(always)]
    pub(crate) fn try_record(&mut self, callee: Value) -> bool {
        // SAFETY: in that state, the first callee is a function.
        let first_code = || unsafe { std::mem::transmute::<Value, Function>(self.callee) }.code();
        let is_covered = self.callee == callee
            || self.state == CallState::Many
            || self.state == CallState::OneCode
                && callee.as_function().is_some_and(|function| function.code() == first_code());
        if is_covered {
            self.count = self.count.wrapping_add(1);
        }
        is_covered
    }

    #[inline(never)]
    pub(crate) fn record_other(&mut self, vm: &Vm, callee: Value) {
        let code = |function: Value| function.as_function().map(Function::code);
        if self.state == CallState::NeverRan {
            (self.callee, self.state) = (callee, CallState::OneCallee);
            self.owner.changed(vm);
        } else if code(callee).is_some() && code(callee) == code(self.callee) {
            self.state = CallState::OneCode;
        } else {
            self.state = CallState::Many;
        }
    }
}

/// Remembers the object that was made for one prototype.
#[repr(C)]
pub struct ConstructCache {
    /// The prototype. Until the shape is settled it is the exception sentinel, so that every call is a miss.
    pub prototype: Value,
    pub header: Header,
    pub size: usize,
    /// The shape that was used last, settled or not.
    pub shape: Option<Shape>,
    /// The `new.target`s.
    pub targets: CallCache,
}

impl Trace for ConstructCache {
    fn trace(&self, tracer: &mut Tracer) {
        self.prototype.trace(tracer);
        self.shape.trace(tracer);
        self.targets.trace(tracer);
    }
}

impl ConstructCache {
    pub(crate) fn new(code: Gc<Code>) -> ConstructCache {
        let (prototype, header) = (Value::EXCEPTION, crate::Store::header(0));
        ConstructCache { prototype, header, size: 0, shape: None, targets: CallCache::new(code) }
    }

    /// `CreateThis`.
    #[inline(never)]
    pub fn create_this(&mut self, vm: &mut Vm, callee: Value, new_target: Value) -> JsResult<Value> {
        self.targets.record(vm, new_target);
        let is_constructor = |function: &Function| function.code().flags.is_constructor();
        let (Some(function), Some(target)) = (callee.as_function().filter(is_constructor), new_target.as_function())
        else {
            return ops::create_this(vm, callee, new_target);
        };
        if function.code().flags.contains(FunctionFlags::DERIVED) {
            return Ok(Value::EMPTY);
        }
        // SAFETY: a `new.target` is a constructor, and so has this slot.
        if unsafe { *target.0.word(Function::PROTOTYPE_OFFSET) } == self.prototype {
            return Ok(Object::allocate(vm, self.header, self.size).into());
        }
        let this = ops::create_this(vm, callee, new_target)?;
        if let Some(shape) = this.as_object().map(Object::shape) {
            let prototype = shape.prototype.filter(|_| shape.is_settled());
            self.prototype = prototype.map_or(Value::EXCEPTION, Value::from);
            (self.header, self.size, self.shape) = (shape.object_header(), shape.object_size(), Some(shape));
            self.targets.owner.changed(vm);
        }
        Ok(this)
    }
}
