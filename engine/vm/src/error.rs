//! Throwing, catching, and making the standard errors.

use crate::{Attributes, JsString, Kind, Object, Property, PropertyKey, StackTrace, Value, Vm, key};

/// Says that an exception is pending in the engine. Pass it on, or [`Vm::catch`] it.
#[derive(Debug)]
#[must_use]
pub struct Throw(());

pub type JsResult<T> = Result<T, Throw>;

impl Value {
    /// Turns a result into what generated code expects.
    #[inline(always)]
    pub fn from_result(result: JsResult<impl Into<Value>>) -> Value {
        result.map_or(Value::EXCEPTION, Into::into)
    }

    /// Turns what generated code returned into a result.
    #[inline(always)]
    pub fn into_result(self) -> JsResult<Value> {
        if self == Value::EXCEPTION { Err(Throw(())) } else { Ok(self) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Error,
    Eval,
    Range,
    Reference,
    Syntax,
    Type,
    Uri,
}

impl Vm {
    #[cold]
    pub fn throw(&mut self, exception: impl Into<Value>) -> Throw {
        (self.exception, self.new_target) = (exception.into(), Value::UNDEFINED);
        Throw(())
    }

    /// Takes the pending exception. A termination cannot be caught, and is passed on.
    pub fn catch(&mut self, throw: Throw) -> JsResult<Value> {
        if self.is_terminating { Err(throw) } else { Ok(std::mem::take(&mut self.exception)) }
    }

    /// Ends the program with an exception that it cannot catch.
    pub fn terminate(&mut self) -> Throw {
        self.is_terminating = true;
        self.throw(Value::UNDEFINED)
    }

    pub fn is_terminating(&self) -> bool {
        self.is_terminating
    }

    /// An error object with a `stack`, which leaves out the frames up to that of `hide_up_to`.
    pub fn new_error_with_prototype(
        &mut self,
        prototype: Object,
        message: Option<JsString>,
        hide_up_to: Option<Object>,
    ) -> Object {
        let error = Object::with_prototype(self, Kind::Error, Some(prototype), &[]);
        error.add_property(
            self,
            key!(self, "stack"),
            Property::new(Value::EMPTY, Attributes::HIDDEN | Attributes::LAZY),
        );
        message.inspect(|&message| error.put(self, key!(self, "message"), message, Attributes::HIDDEN));
        error.set_field(0, StackTrace::capture(self, hide_up_to));
        error
    }

    pub fn new_error(&mut self, kind: ErrorKind, message: &str) -> Object {
        let prototype = self.intrinsic(self.library.error_prototypes[kind as usize]);
        let error = self.new_error_with_prototype(prototype, Some(JsString::from_str(self, message)), None);
        // The program may not run here, so its formatter waits until the stack is read.
        let constructor = self.intrinsic(self.library.error_constructor);
        let formatter = constructor.named_property(self, key!(self, "prepareStackTrace"));
        if formatter.is_some_and(|formatter| !formatter.value.is_undefined()) {
            let accessor = self.per_realm(self.library.deferred_stack);
            error.put(self, key!(self, "stack"), accessor, Attributes::ACCESSOR | Attributes::CONFIGURABLE);
        }
        error
    }

    #[cold]
    #[inline(never)]
    pub fn throw_error(&mut self, kind: ErrorKind, message: &str) -> Throw {
        let error = self.new_error(kind, message);
        self.throw(error)
    }

    #[cold]
    pub fn type_error(&mut self, message: impl AsRef<str>) -> Throw {
        self.throw_error(ErrorKind::Type, message.as_ref())
    }

    #[cold]
    pub fn range_error(&mut self, message: impl AsRef<str>) -> Throw {
        self.throw_error(ErrorKind::Range, message.as_ref())
    }

    #[cold]
    pub fn reference_error(&mut self, message: impl AsRef<str>) -> Throw {
        self.throw_error(ErrorKind::Reference, message.as_ref())
    }

    #[cold]
    pub fn syntax_error(&mut self, message: impl AsRef<str>) -> Throw {
        self.throw_error(ErrorKind::Syntax, message.as_ref())
    }

    #[cold]
    pub fn stack_overflow(&mut self) -> Throw {
        self.range_error("Maximum call stack size exceeded")
    }

    #[cold]
    pub fn string_too_long(&mut self) -> Throw {
        self.range_error("Invalid string length")
    }

    #[cold]
    pub fn not_callable(&mut self, value: Value) -> Throw {
        self.type_error(format!("{value} is not a function"))
    }

    #[cold]
    pub fn not_a_constructor(&mut self, value: Value) -> Throw {
        self.type_error(format!("{value} is not a constructor"))
    }

    /// The error for an assignment that `[[Set]]` refused.
    #[cold]
    pub fn refused_assignment(&mut self, receiver: Value, key: PropertyKey) -> Throw {
        let Some(object) = receiver.as_object() else {
            return self.type_error(format!("Cannot create property '{key}' on {receiver}"));
        };
        let mut chain = std::iter::successors(Some(object), |object| object.prototype());
        let message = match chain.find_map(|object| object.ordinary_get_own_property(self, key)) {
            _ if object.kind().is_proxy() => format!("'set' on proxy: trap returned falsish for property '{key}'"),
            Some(found) if found.accessor().is_some() => {
                format!("Cannot set property {key} of {receiver} which has only a getter")
            }
            None if !object.shape().extensible => format!("Cannot add property {key}, object is not extensible"),
            _ => format!("Cannot assign to read only property '{key}' of object '{receiver}'"),
        };
        self.type_error(message)
    }
}
