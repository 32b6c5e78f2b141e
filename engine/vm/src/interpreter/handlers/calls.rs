//! Handlers for calls, `new` and returns.

use tierup_bytecode::{Instruction as I, Register};

use crate::cache::{CallCache, ConstructCache};
use crate::interpreter::cursor::{Cursor, cell, general, handlers, throw};
use crate::interpreter::transfers;
use crate::{Frame, Function, Kind, Object, Op, Value, Vm, ops};

/// Calls, once the `count` arguments are in place. The result goes to the instruction's first operand.
#[inline(always)]
pub(super) unsafe fn call(at: Cursor, callee: Value, this: Value, count: usize, new_target: Option<Value>) -> Value {
    // SAFETY: the callee is an operand, and the new frame is checked to fit.
    unsafe {
        at.save();
        let (vm, base) = (at.vm(), at.vm().stack_top);
        let entered = Cursor { frame: base.cast(), ..at };
        entered.set(Register::CALLEE, callee);
        entered.set(Register::THIS, this);
        if callee.is_cell() && cell(callee).kind() == Kind::Function as u8 {
            let code = Function(Object(cell(callee))).code();
            let (budget, top) = (code.budget.get() - 1, base.byte_add(code.frame_size()));
            if code.is_plain.get() && budget >= 0 && top <= vm.stack_end {
                code.budget.set(budget);
                if let Some(new_target) = new_target.filter(|_| code.uses_new_target.get()) {
                    vm.new_target = new_target;
                }
                ((*entered.frame).caller, (*entered.frame).base) = (at.frame, base as usize);
                (vm.frame, vm.stack_top) = (entered.frame, top);
                let mut index = count;
                while index < code.parameter_count.get().into() {
                    // Volatile keeps this short loop from being unrolled.
                    base.byte_add(Frame::ARGUMENTS_OFFSET).add(index).write_volatile(Value::UNDEFINED);
                    index += 1;
                }
                let has_object = this.is_cell() && (new_target.is_some() || cell(this).kind() >= Kind::Object as u8);
                return entered.go(if has_object { code.start_for_objects.get() } else { code.ops.get() });
            }
        }
        call_other(at.vm, at.frame, at.pc, count, new_target.unwrap_or(Value::EMPTY))
    }
}

/// Goes on with a call whose callee and `this` are in place too.
#[inline(never)]
unsafe fn call_other(vm: *mut Vm, frame: *mut Frame, pc: *mut Op, count: usize, new_target: Value) -> Value {
    // SAFETY: `call` has put everything in place.
    unsafe {
        let (at, next) = (Cursor { vm, frame, pc }, Cursor { vm, frame: (*vm).stack_top.cast(), pc });
        let (callee, this) = (next.get(Register::CALLEE), next.get(Register::THIS));
        let outcome = match callee.as_function() {
            Some(function) => transfers::call_slowly(at.vm(), function, this, count, new_target),
            None if new_target.is_empty() => ops::call_any(at.vm(), callee, this, count),
            None => ops::construct_any(at.vm(), callee, this, count, new_target),
        };
        match outcome {
            Value::EXCEPTION => at.to(throw),
            Value::EMPTY => Cursor { frame: (*vm).frame, ..at }.go((*(*vm).frame).site),
            result => at.write(*pc.cast::<Register>().add(1), result),
        }
    }
}

/// Counts the call, if its feedback already covers the callee, and says whether it does.
#[inline(always)]
unsafe fn is_expected(at: Cursor, callee: Value) -> bool {
    // SAFETY: the instruction is a call, and the callee is an operand.
    unsafe { at.cache::<CallCache>().try_record(callee) }
}

#[inline(always)]
unsafe fn pass(at: Cursor, first: Register, count: usize) {
    for index in 0..count {
        // SAFETY: the registers are in the frame, and the stack has slack for them. Volatile keeps the loop small.
        unsafe { at.vm().outgoing().add(index).write_volatile(*Frame::registers(at.frame).add(first.index() + index)) };
    }
}

handlers! {
    /// Records a callee that is news, and makes the call.
    #[cold]
    fn record(at, I::CallFunction { callee, .. } | I::CallMethod { callee, .. } | I::Call { callee, .. } | I::Construct { callee, .. }) {
        at.cache::<CallCache>().record_other(at.vm(), at.get(callee));
        at.go(at.pc)
    }

    fn function<const COUNT: usize>(at, I::CallFunction { callee, a, b, c, .. }) {
        if !is_expected(at, at.get(callee)) {
            return at.to(record);
        }
        (0..COUNT).for_each(|index| *at.vm().outgoing().add(index) = at.get([a, b, c][index]));
        call(at, at.get(callee), Value::UNDEFINED, COUNT, None)
    }

    fn method<const COUNT: usize>(at, I::CallMethod { callee, this, a, b, .. }) {
        if !is_expected(at, at.get(callee)) {
            return at.to(record);
        }
        (0..COUNT).for_each(|index| *at.vm().outgoing().add(index) = at.get([a, b][index]));
        call(at, at.get(callee), at.get(this), COUNT, None)
    }

    fn many(at, I::Call { callee, this, args, .. }) {
        if !is_expected(at, at.get(callee)) {
            return at.to(record);
        }
        pass(at, args.first, args.count.into());
        call(at, at.get(callee), at.get(this), args.count.into(), None)
    }

    fn construct(at, I::Construct { callee, new_target, args, .. }) {
        if !is_expected(at, at.get(callee)) {
            return at.to(record);
        }
        let count = usize::from(args.count) - 1;
        pass(at, Register(args.first.0 + 1), count);
        call(at, at.get(callee), at.get(args.first), count, Some(at.get(new_target)))
    }

    fn create_this(at, I::CreateThis { dst, callee, new_target }) {
        at.save();
        at.finish(dst, at.cache::<ConstructCache>().create_this(at.vm(), at.get(callee), at.get(new_target)))
    }

    fn construct_result(at, I::ConstructResult { dst, result, this }) {
        at.write(dst, if at.get(result).is_object() { at.get(result) } else { at.get(this) })
    }

    fn take_new_target(at, I::TakeNewTarget { dst }) {
        at.write(dst, std::mem::take(&mut at.vm().new_target))
    }

    fn coerce_this(at, I::CoerceThis { this }) {
        if at.get(this).is_object() { at.next() } else { at.to(general) }
    }

    fn return_value(at, I::Return { src }) {
        at.leave(at.get(src))
    }

    fn return_undefined(at, I::ReturnUndefined {}) {
        at.leave(Value::UNDEFINED)
    }
}
