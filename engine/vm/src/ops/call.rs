//! Calling and constructing anything, from Rust and from generated code.

use tierup_bytecode::{FunctionFlags, Instruction};

use crate::tiering::REGISTER_ARGUMENTS;
use crate::{Call, Code, Frame, Function, JsResult, Kind, Object, Shape, Store, Throw, Value, Vm};

impl Vm {
    /// Where the arguments of the next call go.
    #[inline(always)]
    pub(crate) fn outgoing(&self) -> *mut Value {
        self.stack_top.wrapping_byte_add(Frame::ARGUMENTS_OFFSET)
    }

    /// Writes the arguments from `first` on to their places for the next call.
    #[inline(always)]
    pub(crate) fn write_outgoing(&mut self, args: &[Value], first: usize) -> JsResult<()> {
        if args.len() > first {
            if self.outgoing().wrapping_add(args.len()) > self.stack_end {
                return Err(self.stack_overflow());
            }
            // SAFETY: the stack has room, as just checked.
            unsafe { self.outgoing().add(first).copy_from(args[first..].as_ptr(), args.len() - first) };
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-call>
    #[inline]
    pub fn call(&mut self, callee: impl Into<Value>, this: Value, args: &[Value]) -> JsResult<Value> {
        let callee = callee.into();
        match callee.as_function() {
            Some(function) => self.call_function(function, this, args),
            None => self.call_other(callee, this, args),
        }
    }

    #[inline]
    fn call_function(&mut self, function: Function, this: Value, args: &[Value]) -> JsResult<Value> {
        self.write_outgoing(args, REGISTER_ARGUMENTS)?;
        let arg = |index: usize| args.get(index).copied().unwrap_or(Value::UNDEFINED);
        // SAFETY: the call follows the convention in `tiering`.
        unsafe { function.code().entry()(function.into(), this, args.len(), arg(0), arg(1), arg(2)) }.into_result()
    }

    /// Calls a function that starts with `TakeNewTarget`, and gives it `new_target`. This is how constructors are
    /// called, and how generators are resumed.
    #[inline]
    pub fn call_with_new_target(
        &mut self,
        function: Function,
        this: Value,
        args: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        Code::ensure_linked(self, function.code())?;
        if function.code().uses_new_target.get() {
            self.new_target = new_target;
        }
        self.call_function(function, this, args)
    }

    #[inline(always)]
    fn call_native(&mut self, call: &Call<'_>, native: &crate::Native) -> JsResult<Value> {
        self.check_stack()?;
        match self.has_many_realms {
            true => self.in_realm(call.callee.native_realm(), |vm| (native.call)(vm, call)),
            false => (native.call)(self, call),
        }
    }

    #[inline]
    fn call_other(&mut self, callee: Value, this: Value, args: &[Value]) -> JsResult<Value> {
        let Some(object) = callee.as_object() else { return Err(self.not_callable(callee)) };
        match object.native() {
            Some(native) => self.call_native(&Call { callee: object, this, new_target: None, args }, native),
            None => self.call_wrapper(object, this, args),
        }
    }

    #[inline(never)]
    fn call_wrapper(&mut self, callee: Object, this: Value, args: &[Value]) -> JsResult<Value> {
        self.check_stack()?;
        match (callee.kind(), callee.exotic()) {
            (Kind::BoundFunction, _) => {
                self.with_bound_arguments(callee, args, |vm, args| vm.call(callee.field(0), callee.field(1), args))
            }
            (Kind::CallableProxy, Some(proxy)) => proxy.call(self, callee, this, args),
            _ => Err(self.not_callable(callee.into())),
        }
    }

    /// A bound function's third field is a store of its arguments, or empty.
    fn with_bound_arguments<R>(
        &mut self,
        bound: Object,
        args: &[Value],
        run: impl FnOnce(&mut Vm, &[Value]) -> R,
    ) -> R {
        let Some(leading) = Store::from_value(bound.field(2)) else { return run(self, args) };
        let mut all: smallvec::SmallVec<[Value; 8]> =
            leading.values().iter().map_while(|value| value.non_empty()).collect();
        all.extend_from_slice(args);
        let _still = all.spilled().then(|| self.heap.hold_still());
        let result = run(self, &all);
        // The copy may be where the collector does not look.
        crate::keep_alive((leading, args));
        result
    }

    /// <https://tc39.es/ecma262/#sec-construct>. With no `new_target`, it is the callee.
    pub fn construct(&mut self, callee: Object, args: &[Value], new_target: Option<Object>) -> JsResult<Object> {
        let new_target = new_target.unwrap_or(callee);
        let result = if let Some(function) = Value::from(callee).as_function() {
            let this = create_this(self, callee.into(), new_target.into())?;
            let result = self.call_with_new_target(function, this, args, new_target.into())?;
            if result.is_object() { result } else { this }
        } else if let Some(native) = callee.native().filter(|native| native.is_constructor) {
            self.call_native(&Call { callee, this: Value::UNDEFINED, new_target: Some(new_target), args }, native)?
        } else if callee.kind() != Kind::BoundFunction && !callee.is_constructor() {
            return Err(self.not_a_constructor(callee.into()));
        } else {
            // A bound function's target is checked in its turn, or a chain of them would take quadratic time.
            self.check_stack()?;
            return match callee.exotic() {
                Some(proxy) => proxy.construct(self, callee, args, new_target),
                None => self.with_bound_arguments(callee, args, |vm, args| {
                    vm.construct(callee.bound_target(), args, Some(new_target).filter(|&target| target != callee))
                }),
            };
        };
        result.as_object().ok_or_else(|| self.type_error("Derived constructors may only return object or undefined"))
    }

    /// The error for calling or constructing something unfit, named as the source names it where that is known.
    #[cold]
    fn unfit_callee(&mut self, callee: Value, wanted: &str) -> Throw {
        let frame = self.frames().next().filter(|frame| {
            let instruction = frame.instruction();
            matches!(instruction, Instruction::CreateThis { .. } | Instruction::CallSpread { .. })
                || instruction.as_call().is_some()
        });
        let name = frame.and_then(|frame| frame.code.info.source.callee_at(frame.position()));
        self.type_error(format!("{} is not a {wanted}", name.unwrap_or_else(|| callee.to_string())))
    }
}

/// `CreateThis`, with no cache.
pub fn create_this(vm: &mut Vm, callee: Value, new_target: Value) -> JsResult<Value> {
    if !callee.is_constructor() {
        return Err(vm.unfit_callee(callee, "constructor"));
    }
    if callee.as_function().is_none_or(|function| function.code().flags.contains(FunctionFlags::DERIVED)) {
        return Ok(Value::EMPTY);
    }
    let prototype = vm.prototype_from_constructor(new_target.as_object(), vm.library.object_prototype)?;
    Ok(Object::from_shape(vm, Shape::instance_root(vm, Some(prototype))).into())
}

/// Calls, or with a `new_target` does the `Construct` step on, a callee whose `count` arguments are all in place.
///
/// # Safety
/// They are, and the top frame's site is up to date.
#[inline(always)]
pub(crate) unsafe fn call_prepared(
    vm: &mut Vm,
    callee: Value,
    this: Value,
    count: usize,
    new_target: Option<Value>,
) -> Value {
    let (top, outgoing) = (vm.stack_top, vm.outgoing());
    vm.stack_top = outgoing.wrapping_add(count);
    // SAFETY: the caller's promise. The arguments are now below the top, so nothing overwrites them.
    let args = unsafe { std::slice::from_raw_parts(outgoing, count) };
    let result = match (callee.as_object().filter(|object| object.kind().is_callable()), new_target) {
        _ if vm.stack_top > vm.stack_end => Err(vm.stack_overflow()),
        (Some(callee), None) if let Some(native) = callee.native() => {
            vm.call_native(&Call { callee, this, new_target: None, args }, native)
        }
        (Some(_), None) => vm.call(callee, this, args),
        (Some(object), Some(target)) => match callee.as_function() {
            Some(function) => vm.call_with_new_target(function, this, args, target),
            None => vm.construct(object, args, target.as_object()).map(Value::from),
        },
        (None, _) => Err(vm.unfit_callee(callee, "function")),
    };
    vm.stack_top = top;
    Value::from_result(result)
}

/// Like an `Entry`, but for any value as the callee, with all `count` arguments in place above the stack's top.
///
/// # Safety
/// As for an `Entry`.
pub unsafe extern "C" fn call_any(vm: &mut Vm, callee: Value, this: Value, count: usize) -> Value {
    // SAFETY: the caller's promise.
    unsafe { call_prepared(vm, callee, this, count, None) }
}

/// The `Construct` instruction, with all `count` arguments in place above the stack's top.
///
/// # Safety
/// As for an `Entry`.
pub unsafe extern "C" fn construct_any(
    vm: &mut Vm,
    callee: Value,
    this: Value,
    count: usize,
    new_target: Value,
) -> Value {
    // SAFETY: the caller's promise.
    unsafe { call_prepared(vm, callee, this, count, Some(new_target)) }
}
