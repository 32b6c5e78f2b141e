//! The interpreter's loop, and the fast path of each instruction.
//!
//! Its only state is the engine, the frame and the program counter, so that all three stay in machine registers. A
//! fast path never throws and never calls the program; whatever might leaves through `slow!`.

use tierup_bytecode::{BinaryOp, Comparison, Instruction, Register};
use tierup_heap::CellPtr;

use super::generic;
use super::transfers::{call_slowly, poll_loop, pop, unwind};
use crate::cache::{Action, CallCache, ElementCache, ElementSeen, GlobalCache, PropertyCache, Seen};
use crate::store::store_in;
use crate::{Frame, Function, JsString, Kind, Object, ObjectFlags, Op, Scope, Store, TypedArray, Value, Vm, ops};

/// Runs the top frame from its site, or unwinds from there, until a frame that returns to native code does.
///
/// # Safety
/// `frame` is the top frame, on the VM stack.
pub(super) unsafe fn run(vm: &mut Vm, mut frame: *mut Frame, mut is_throwing: bool) -> Value {
    use Instruction as I;
    // SAFETY: the generator keeps registers inside the frame and jumps inside the function, writes registers before
    // they are read, and puts scopes where instructions expect them. Linking gave each instruction its kind of cache.
    // No value that reaches a property access, a call or an operator is empty.
    unsafe {
        'unwind: loop {
            if is_throwing {
                frame = unwind(vm);
                if frame.is_null() {
                    return Value::EXCEPTION;
                }
            }
            is_throwing = true;
            let mut pc = (*frame).site;
            'dispatch: loop {
                macro_rules! reg {
                    ($register:expr) => {
                        *Frame::registers(frame).add($register.index())
                    };
                }
                macro_rules! next {
                    () => {{
                        pc = pc.add(1);
                        continue 'dispatch;
                    }};
                    ($dst:expr, $value:expr) => {{
                        let value: Value = $value;
                        reg!($dst) = value;
                        next!()
                    }};
                }
                macro_rules! jump {
                    ($target:expr) => {{
                        pc = pc.offset($target.0 as isize);
                        continue 'dispatch;
                    }};
                }
                macro_rules! branch {
                    ($condition:expr, $target:expr) => {{
                        if $condition {
                            // Keeps this a branch: a conditional move would make every later load wait for the test.
                            std::arch::asm!("", options(nomem, nostack, preserves_flags));
                            jump!($target)
                        }
                        next!()
                    }};
                }
                macro_rules! slow {
                    () => {{
                        if generic::execute(vm, frame, pc) == generic::THROWN {
                            continue 'unwind;
                        }
                        next!()
                    }};
                    ($target:expr) => {
                        match generic::execute(vm, frame, pc) {
                            generic::NEXT => next!(),
                            generic::JUMP => jump!($target),
                            _ => continue 'unwind,
                        }
                    };
                }
                // Calls something out of line that gives a `JsResult`.
                macro_rules! attempt {
                    ($call:expr) => {{
                        (*frame).site = pc;
                        let Ok(result) = $call else { continue 'unwind };
                        result
                    }};
                }
                macro_rules! saw_int32 {
                    () => {
                        (&raw mut (*pc).site).cast::<u8>().write(1)
                    };
                }
                macro_rules! binary {
                    ($op:ident, $dst:expr, $lhs:expr, $rhs:expr) => {{
                        let (lhs, rhs): (Value, Value) = (reg!($lhs), $rhs);
                        if lhs.is_int32() && rhs.is_int32() {
                            saw_int32!();
                            if let Some(result) = ops::int32_binary(BinaryOp::$op, lhs.bits() as i32, rhs.bits() as i32)
                            {
                                next!($dst, Value::int32(result))
                            }
                            (*pc).record(Seen::OVERFLOW);
                            next!(
                                $dst,
                                ops::number_binary(
                                    BinaryOp::$op,
                                    (lhs.bits() as i32).into(),
                                    (rhs.bits() as i32).into()
                                )
                            )
                        }
                        if let (Some(left), Some(right)) = (lhs.as_number(), rhs.as_number()) {
                            (*pc).record(Seen::DOUBLE);
                            next!($dst, ops::number_binary(BinaryOp::$op, left, right))
                        }
                        next!($dst, attempt!(generic::binary(vm, pc, BinaryOp::$op, lhs, rhs).into_result()))
                    }};
                }
                macro_rules! unary {
                    ($dst:expr, $src:expr, $operation:expr) => {{
                        if let Some(result) = reg!($src).as_int32().and_then($operation) {
                            saw_int32!();
                            next!($dst, Value::int32(result))
                        }
                        slow!()
                    }};
                }
                macro_rules! compare {
                    ($op:ident, $lhs:expr, $rhs:expr, $when:expr, $target:expr) => {
                        match try_compare(pc, Comparison::$op, reg!($lhs), $rhs) {
                            Some(result) => branch!(result == $when, $target),
                            None => slow!($target),
                        }
                    };
                }
                macro_rules! get_property {
                    ($dst:expr, $object:expr, $likeliest:ident) => {{
                        let (object, cache) = (reg!($object), Op::cache::<PropertyCache>(pc));
                        if object.is_cell() && cell(object).tag() == cache.first.shape.0 {
                            if cache.first.action == Action::$likeliest
                                && let Some(value) = cache.first.load(cell(object))
                            {
                                next!($dst, value)
                            }
                            if cache.first.action == Action::OutOfLine {
                                let slots = Object(cell(object)).slots().unwrap_unchecked();
                                next!($dst, *slots.0.as_ptr::<Value>().byte_add(cache.first.offset as usize))
                            }
                            if cache.first.action == Action::StringLength {
                                next!($dst, Value::int32(JsString(cell(object)).len() as i32))
                            }
                        }
                        next!($dst, attempt!(cache.get(vm, object)))
                    }};
                }
                // Stores through the first entry of a property cache, if that is simple.
                macro_rules! try_store {
                    ($cache:expr, $object:expr, $value:expr) => {{
                        let (entry, object, value) = (&$cache.first, $object, $value);
                        if object.is_cell() && cell(object).tag() == entry.shape.0 {
                            let slot = Object(cell(object)).word(entry.offset as usize);
                            if entry.action == Action::Inline {
                                store_in(cell(object), slot, value);
                                next!()
                            }
                            if entry.action == Action::AddInline && entry.guard.as_ref().unwrap_unchecked().holds() {
                                cell(object).set_tag(cell(entry.value).compress());
                                slot.write(value);
                                cell(object).write_barrier();
                                next!()
                            }
                        }
                    }};
                }
                macro_rules! get_element {
                    ($dst:expr, $object:expr, $key:expr) => {{
                        let (object, key, cache): (_, Value, _) = (reg!($object), $key, Op::cache::<ElementCache>(pc));
                        if key.is_int32() && object.is_cell() {
                            let (target, index) = (Object(cell(object)), key.bits() as i32 as usize);
                            if target.kind() >= Kind::Object {
                                cache.kinds |= ElementCache::bit(target.kind());
                                if let Some(value) = target.dense_element(index) {
                                    next!($dst, value)
                                }
                                if target.kind().is_typed_array()
                                    && let Some(value) = TypedArray(target).get_fast(index)
                                {
                                    next!($dst, value)
                                }
                            }
                        }
                        next!($dst, attempt!(cache.get(vm, object, key)))
                    }};
                }
                macro_rules! get_slot {
                    ($dst:expr, $scope:expr, $slot:expr) => {{
                        let value = *Scope(cell($scope)).slot($slot);
                        if value.is_empty() { slow!() } else { next!($dst, value) }
                    }};
                }
                macro_rules! set_slot {
                    ($scope:expr, $slot:expr, $src:expr) => {{
                        let scope = cell($scope);
                        store_in(scope, Scope(scope).slot($slot), reg!($src));
                        next!()
                    }};
                }
                // Calls, once the arguments are in place.
                macro_rules! call {
                    ($dst:expr, $callee:expr, $this:expr, $count:expr, $new_target:expr) => {{
                        let (callee, this, count, new_target): (Value, Value, usize, Option<Value>) =
                            (reg!($callee), $this, $count, $new_target);
                        (*frame).site = pc;
                        Op::cache::<CallCache>(pc).record(vm, callee);
                        if callee.is_cell() && cell(callee).kind() == Kind::Function as u8 {
                            let code = Function(Object(cell(callee))).code();
                            let (base, budget) = (vm.stack_top, code.budget.get() - 1);
                            let top = base.byte_add(code.frame_size());
                            if code.is_plain.get() && budget >= 0 && top <= vm.stack_end {
                                code.budget.set(budget);
                                if let Some(new_target) = new_target.filter(|_| code.uses_new_target.get()) {
                                    vm.new_target = new_target;
                                }
                                (*base.cast::<Frame>()).caller = frame;
                                frame = base.cast();
                                (*frame).base = base as usize;
                                (reg!(Register::CALLEE), reg!(Register::THIS)) = (callee, this);
                                let mut index = count;
                                while index < code.parameter_count.get().into() {
                                    base.byte_add(Frame::ARGUMENTS_OFFSET).add(index).write_volatile(Value::UNDEFINED);
                                    index += 1;
                                }
                                (vm.frame, vm.stack_top) = (frame, top);
                                pc = code.ops.get();
                                continue 'dispatch;
                            }
                        }
                        match call_slowly(vm, callee, this, count, new_target.unwrap_or(Value::EMPTY)) {
                            Value::EXCEPTION => continue 'unwind,
                            Value::EMPTY => {
                                frame = vm.frame;
                                pc = (*frame).site;
                                continue 'dispatch;
                            }
                            result => next!($dst, result),
                        }
                    }};
                }
                macro_rules! pass {
                    ($first:expr, $count:expr) => {
                        for index in 0..$count {
                            vm.outgoing().add(index).write_volatile(*Frame::registers(frame).add($first + index));
                        }
                    };
                }
                macro_rules! leave {
                    ($result:expr) => {{
                        let (result, base): (Value, _) = ($result, (*frame).base);
                        frame = (*frame).caller;
                        vm.frame = frame;
                        if base & Frame::RETURNS_TO_NATIVE != 0 {
                            vm.stack_top = (base - Frame::RETURNS_TO_NATIVE) as _;
                            return result;
                        }
                        vm.stack_top = base as _;
                        pc = (*frame).site;
                        // Every call instruction has its `dst` in the same place.
                        next!(*pc.cast::<Register>().add(1), result)
                    }};
                }

                match (*pc).instruction {
                    I::Move { dst, src } => next!(dst, reg!(src)),
                    I::LoadInt { dst, value } => next!(dst, Value::int32(value)),
                    I::LoadSpecial { dst, value } => next!(dst, Value::special(value)),
                    I::LoadConstant { dst, .. } => next!(dst, *Op::cache(pc)),

                    I::Add { dst, lhs, rhs } => binary!(Add, dst, lhs, reg!(rhs)),
                    I::Sub { dst, lhs, rhs } => binary!(Sub, dst, lhs, reg!(rhs)),
                    I::Mul { dst, lhs, rhs } => binary!(Mul, dst, lhs, reg!(rhs)),
                    I::Div { dst, lhs, rhs } => binary!(Div, dst, lhs, reg!(rhs)),
                    I::Rem { dst, lhs, rhs } => binary!(Rem, dst, lhs, reg!(rhs)),
                    I::BitAnd { dst, lhs, rhs } => binary!(BitAnd, dst, lhs, reg!(rhs)),
                    I::BitOr { dst, lhs, rhs } => binary!(BitOr, dst, lhs, reg!(rhs)),
                    I::BitXor { dst, lhs, rhs } => binary!(BitXor, dst, lhs, reg!(rhs)),
                    I::Shl { dst, lhs, rhs } => binary!(Shl, dst, lhs, reg!(rhs)),
                    I::Sar { dst, lhs, rhs } => binary!(Sar, dst, lhs, reg!(rhs)),
                    I::Shr { dst, lhs, rhs } => binary!(Shr, dst, lhs, reg!(rhs)),
                    I::AddInt { dst, lhs, rhs } => binary!(Add, dst, lhs, Value::int32(rhs)),
                    I::SubInt { dst, lhs, rhs } => binary!(Sub, dst, lhs, Value::int32(rhs)),
                    I::MulInt { dst, lhs, rhs } => binary!(Mul, dst, lhs, Value::int32(rhs)),
                    I::DivInt { dst, lhs, rhs } => binary!(Div, dst, lhs, Value::int32(rhs)),
                    I::RemInt { dst, lhs, rhs } => binary!(Rem, dst, lhs, Value::int32(rhs)),
                    I::BitAndInt { dst, lhs, rhs } => binary!(BitAnd, dst, lhs, Value::int32(rhs)),
                    I::BitOrInt { dst, lhs, rhs } => binary!(BitOr, dst, lhs, Value::int32(rhs)),
                    I::BitXorInt { dst, lhs, rhs } => binary!(BitXor, dst, lhs, Value::int32(rhs)),
                    I::ShlInt { dst, lhs, rhs } => binary!(Shl, dst, lhs, Value::int32(rhs)),
                    I::SarInt { dst, lhs, rhs } => binary!(Sar, dst, lhs, Value::int32(rhs)),
                    I::ShrInt { dst, lhs, rhs } => binary!(Shr, dst, lhs, Value::int32(rhs)),

                    I::Increment { dst, src } => unary!(dst, src, |int| int.checked_add(1)),
                    I::Decrement { dst, src } => unary!(dst, src, |int| int.checked_sub(1)),
                    I::BitNot { dst, src } => unary!(dst, src, |int| Some(!int)),
                    I::Negate { dst, src } => {
                        if let Some(number) = reg!(src).as_number().filter(|_| !reg!(src).is_int32()) {
                            (*pc).record(Seen::DOUBLE);
                            next!(dst, Value::double(-number))
                        }
                        unary!(dst, src, |int| ops::int32_binary(BinaryOp::Mul, int, -1))
                    }
                    I::ToNumber { dst, src } | I::ToNumeric { dst, src } | I::ToPropertyKey { dst, src, .. } => {
                        if reg!(src).is_number() && !reg!(src).is_int32() {
                            (*pc).record(Seen::DOUBLE);
                            next!(dst, reg!(src))
                        }
                        unary!(dst, src, Some)
                    }
                    I::Not { dst, src } => next!(dst, (!generic::truth(pc, reg!(src))).into()),
                    I::Compare { op, dst, lhs, rhs, when } => match try_compare(pc, op, reg!(lhs), reg!(rhs)) {
                        Some(result) => next!(dst, (result == when).into()),
                        None => slow!(),
                    },

                    I::Loop {} => {
                        (*pc).site -= 1;
                        if (*pc).site != 0 {
                            next!()
                        }
                        match attempt!(poll_loop(vm, frame, pc)) {
                            None => next!(),
                            Some(Value::EXCEPTION) => {
                                if pop(vm) {
                                    return Value::EXCEPTION;
                                }
                                continue 'unwind;
                            }
                            Some(result) => leave!(result),
                        }
                    }
                    I::Jump { target } => jump!(target),
                    I::JumpIfTrue { src, target } => branch!(generic::truth(pc, reg!(src)), target),
                    I::JumpIfFalse { src, target } => branch!(!generic::truth(pc, reg!(src)), target),
                    I::JumpIfLess { when, lhs, rhs, target } => compare!(Less, lhs, reg!(rhs), when, target),
                    I::JumpIfLessEqual { when, lhs, rhs, target } => compare!(LessEqual, lhs, reg!(rhs), when, target),
                    I::JumpIfGreater { when, lhs, rhs, target } => compare!(Greater, lhs, reg!(rhs), when, target),
                    I::JumpIfGreaterEqual { when, lhs, rhs, target } => {
                        compare!(GreaterEqual, lhs, reg!(rhs), when, target)
                    }
                    I::JumpIfEqual { when, lhs, rhs, target } => compare!(Equal, lhs, reg!(rhs), when, target),
                    I::JumpIfStrictEqual { when, lhs, rhs, target } => {
                        compare!(StrictEqual, lhs, reg!(rhs), when, target)
                    }
                    I::JumpIfLessInt { when, lhs, rhs, target } => compare!(Less, lhs, rhs.into(), when, target),
                    I::JumpIfLessEqualInt { when, lhs, rhs, target } => {
                        compare!(LessEqual, lhs, rhs.into(), when, target)
                    }
                    I::JumpIfGreaterInt { when, lhs, rhs, target } => compare!(Greater, lhs, rhs.into(), when, target),
                    I::JumpIfGreaterEqualInt { when, lhs, rhs, target } => {
                        compare!(GreaterEqual, lhs, rhs.into(), when, target)
                    }
                    I::JumpIfEqualInt { when, lhs, rhs, target } => compare!(Equal, lhs, rhs.into(), when, target),
                    I::JumpIfStrictEqualInt { when, lhs, rhs, target } => {
                        compare!(StrictEqual, lhs, rhs.into(), when, target)
                    }
                    I::JumpIfString { when, src, target, .. } => {
                        let (value, constant) = (reg!(src), *Op::cache::<JsString>(pc));
                        let equal = value.as_string().is_some_and(|string| {
                            string == constant
                                || !string.is_atom()
                                    && string.len() == constant.len()
                                    && equal_strings(string, constant)
                        });
                        branch!(equal == when, target)
                    }
                    I::JumpIfSpecial { when, src, value, target } => {
                        branch!((reg!(src) == Value::special(value)) == when, target)
                    }
                    I::JumpIfNullish { when, src, target } => branch!(reg!(src).is_nullish() == when, target),
                    I::JumpIfType { when, src, test, target } => {
                        branch!(ops::has_type(reg!(src), test) == when, target)
                    }
                    I::Switch { src, table } => {
                        let code = Frame::function(frame).code();
                        jump!(generic::switch_target(&code.linked().bytecode.jump_tables[table.index()], reg!(src)))
                    }

                    I::LoadOuterScope { dst } => next!(dst, Frame::function(frame).scope()),
                    I::GetScoped { dst, scope, slot, .. } => get_slot!(dst, reg!(scope), slot),
                    I::GetOuter { dst, depth, slot, .. } => get_slot!(dst, outer_scope(frame, depth), slot),
                    I::SetScoped { scope, src, slot } => set_slot!(reg!(scope), slot, src),
                    I::SetOuter { src, depth, slot } => set_slot!(outer_scope(frame, depth), slot, src),
                    I::CheckInitialized { src } => {
                        if reg!(src).is_empty() {
                            slow!()
                        } else {
                            next!()
                        }
                    }
                    I::GetGlobal { dst, .. } => match Op::cache::<GlobalCache>(pc).try_get() {
                        Some(value) => next!(dst, value),
                        None => slow!(),
                    },
                    I::SetGlobal { src, .. } => {
                        if Op::cache::<GlobalCache>(pc).try_set(reg!(src)) {
                            next!()
                        } else {
                            slow!()
                        }
                    }

                    I::GetProperty { dst, object, .. } => get_property!(dst, object, Inline),
                    I::GetLength { dst, object } => get_property!(dst, object, Inline),
                    I::GetMethod { dst, object, .. } => get_property!(dst, object, Constant),
                    I::SetProperty { strict, object, src, .. } => {
                        let cache = Op::cache::<PropertyCache>(pc);
                        try_store!(cache, reg!(object), reg!(src));
                        attempt!(cache.set(vm, reg!(object), reg!(src), strict));
                        next!()
                    }
                    I::DefineProperty { object, src, .. } => {
                        try_store!(Op::cache::<PropertyCache>(pc), reg!(object), reg!(src));
                        slow!()
                    }
                    I::GetElement { dst, object, key } => get_element!(dst, object, reg!(key)),
                    I::GetIndex { dst, object, index } => get_element!(dst, object, Value::int32(index)),
                    I::SetElement { strict, object, key, src } => {
                        let (object, key, value, cache) =
                            (reg!(object), reg!(key), reg!(src), Op::cache::<ElementCache>(pc));
                        if key.is_int32() && object.is_cell() && cell(object).kind() >= Kind::Object as u8 {
                            let (target, index) = (Object(cell(object)), key.bits() as i32 as usize);
                            cache.kinds |= ElementCache::bit(target.kind());
                            let elements: Store = target.elements();
                            if index < elements.capacity() {
                                let slot = elements.as_ptr().add(index);
                                if !(*slot).is_empty() && !target.flags().contains(ObjectFlags::FROZEN) {
                                    store_in(elements.0, slot, value);
                                    next!()
                                }
                                if target.is_fast_array(vm) && index <= target.array_length() as usize {
                                    cache.seen |= ElementSeen::GROWTH;
                                    target.store_array_length(target.array_length().max(index as u32 + 1));
                                    store_in(elements.0, slot, value);
                                    next!()
                                }
                            } else if target.kind().is_typed_array()
                                && (value.is_int32()
                                    || value.is_number() && cache.seen.contains(ElementSeen::DOUBLE_VALUE))
                                && TypedArray(target).set_fast(index, value)
                            {
                                next!()
                            }
                        }
                        attempt!(cache.set(vm, object, key, value, strict));
                        next!()
                    }
                    I::GetPrivate { dst, object, key } => {
                        let (object, cache) = (reg!(object), &Op::cache::<ElementCache>(pc).named);
                        let is_hit = object.is_cell()
                            && cell(object).tag() == cache.first.shape.0
                            && cache.key.raw() == reg!(key);
                        if is_hit && cache.first.action == Action::Inline {
                            next!(dst, *Object(cell(object)).word(cache.first.offset as usize))
                        }
                        slow!()
                    }
                    I::SetPrivate { object, key, src } | I::DefinePrivate { object, key, src } => {
                        let cache = &Op::cache::<ElementCache>(pc).named;
                        if cache.key.raw() == reg!(key) {
                            try_store!(cache, reg!(object), reg!(src));
                        }
                        slow!()
                    }

                    I::CallFunction { count, dst, callee, a, b, c } => {
                        let args = vm.outgoing();
                        (*args, *args.add(1), *args.add(2)) = (reg!(a), reg!(b), reg!(c));
                        call!(dst, callee, Value::UNDEFINED, count.into(), None)
                    }
                    I::CallMethod { count, dst, callee, this, a, b } => {
                        let args = vm.outgoing();
                        (*args, *args.add(1)) = (reg!(a), reg!(b));
                        call!(dst, callee, reg!(this), count.into(), None)
                    }
                    I::Call { dst, callee, this, args } => {
                        pass!(args.first.index(), usize::from(args.count));
                        call!(dst, callee, reg!(this), args.count.into(), None)
                    }
                    I::Construct { dst, callee, new_target, args } => {
                        pass!(args.first.index() + 1, usize::from(args.count) - 1);
                        call!(dst, callee, reg!(args.first), usize::from(args.count) - 1, Some(reg!(new_target)))
                    }
                    I::CreateThis { dst, callee, new_target } => {
                        let cache = Op::cache::<crate::cache::ConstructCache>(pc);
                        next!(dst, attempt!(cache.create_this(vm, reg!(callee), reg!(new_target))))
                    }
                    I::ConstructResult { dst, result, this } => {
                        next!(dst, if reg!(result).is_object() { reg!(result) } else { reg!(this) })
                    }
                    I::TakeNewTarget { dst } => next!(dst, std::mem::take(&mut vm.new_target)),
                    I::CoerceThis { this } => {
                        if reg!(this).is_object() {
                            next!()
                        } else {
                            slow!()
                        }
                    }
                    I::Return { src } => leave!(reg!(src)),
                    I::ReturnUndefined {} => leave!(Value::UNDEFINED),

                    I::IteratorStep { dst, iterator, next, target } => {
                        if let Some(index) = reg!(next).as_int32()
                            && let Some(value) =
                                reg!(iterator).as_object().and_then(|array| array.dense_element(index as usize))
                        {
                            saw_int32!();
                            (reg!(next), reg!(dst)) = (Value::int32(index + 1), value);
                            jump!(target)
                        }
                        slow!(target)
                    }
                    I::JumpIfFastIterable { target, .. } => slow!(target),

                    I::Pow { .. }
                    | I::ToString { .. }
                    | I::TypeOf { .. }
                    | I::InstanceOf { .. }
                    | I::HasProperty { .. }
                    | I::NewScope { .. }
                    | I::CloneScope { .. }
                    | I::GetSuper { .. }
                    | I::DefineElement { .. }
                    | I::GetPrototype { .. }
                    | I::NewObject { .. }
                    | I::NewArray { .. }
                    | I::CloneArray { .. }
                    | I::Append { .. }
                    | I::NewRegExp { .. }
                    | I::NewClosure { .. }
                    | I::NewArguments { .. }
                    | I::NewRest { .. }
                    | I::CallSpread { .. }
                    | I::CallRuntime { .. }
                    | I::Throw { .. }
                    | I::Debugger {}
                    | I::ForInPrepare { .. }
                    | I::ForInNext { .. } => slow!(),
                }
            }
        }
    }
}

/// # Safety
/// The value is a cell, and not empty.
#[inline(always)]
unsafe fn cell(value: Value) -> CellPtr {
    // SAFETY: the caller's promise.
    unsafe { CellPtr::from_address(value.bits() as usize) }
}

/// # Safety
/// The frame's function closed over that many scopes, and one more.
#[inline(always)]
unsafe fn outer_scope(frame: *mut Frame, depth: u16) -> Value {
    // SAFETY: the caller's promise. Volatile keeps the loop from being unrolled.
    unsafe {
        (0..depth).fold(Frame::function(frame).scope(), |scope, _| cell(scope).as_ptr::<Value>().add(1).read_volatile())
    }
}

#[inline(never)]
fn equal_strings(lhs: JsString, rhs: JsString) -> bool {
    lhs.equals(rhs)
}

/// Compares two numbers, or two objects for equality, and records that.
///
/// # Safety
/// `op` is an instruction that keeps [`Seen`] bits.
#[inline(always)]
unsafe fn try_compare(op: *mut Op, comparison: Comparison, lhs: Value, rhs: Value) -> Option<bool> {
    #[inline(always)]
    fn apply<T: PartialOrd>(comparison: Comparison, lhs: T, rhs: T) -> bool {
        match comparison {
            Comparison::Less => lhs < rhs,
            Comparison::LessEqual => lhs <= rhs,
            Comparison::Greater => lhs > rhs,
            Comparison::GreaterEqual => lhs >= rhs,
            Comparison::Equal | Comparison::StrictEqual => lhs == rhs,
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        if lhs.is_int32() && rhs.is_int32() {
            (&raw mut (*op).site).cast::<u8>().write(1);
            return Some(apply(comparison, lhs.bits() as i32, rhs.bits() as i32));
        }
        if let (Some(lhs), Some(rhs)) = (lhs.as_number(), rhs.as_number()) {
            (*op).record(Seen::DOUBLE);
            return Some(apply(comparison, lhs, rhs));
        }
        if matches!(comparison, Comparison::Equal | Comparison::StrictEqual) {
            let is_atom = |value: Value| value.as_string().is_some_and(JsString::is_atom);
            if lhs.is_object() && rhs.is_object() {
                (*op).record(Seen::OBJECT);
                return Some(lhs == rhs);
            } else if is_atom(lhs) && is_atom(rhs) {
                (*op).record(Seen::STRING);
                return Some(lhs == rhs);
            }
        }
        None
    }
}
