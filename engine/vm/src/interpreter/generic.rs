//! Every instruction in full, on a frame, with its feedback. The interpreter and baseline code come here for whatever
//! their fast paths do not cover. Only returns and unconditional jumps are left to them.

use tierup_bytecode::{Access, BinaryOp, Comparison, Instruction, Jump, JumpTable, Operand, Register, Registers};

use crate::cache::{CallCache, ConstructCache, ElementCache, GlobalCache, PropertyCache, Seen};
use crate::{Frame, Function, JsResult, Object, Op, Scope, Shape, Store, Throw, Value, Vm, ops, runtime};

/// What [`execute`] returns.
pub const NEXT: u32 = 0;
pub const JUMP: u32 = 1;
pub const THROWN: u32 = 2;

/// The error for a binding that is used before it is initialized, at the top frame's position.
#[cold]
pub fn uninitialized(vm: &mut Vm) -> Throw {
    let name = vm.frames().next().map(|frame| frame.code.info.source.name_at(frame.position()));
    vm.reference_error(format!("Cannot access '{}' before initialization", name.unwrap_or_default()))
}

/// Gives the result of a binary operator, and records its operands.
///
/// # Safety
/// `op` is an instruction that keeps [`Seen`] bits.
#[inline(never)]
pub unsafe extern "C" fn binary(vm: &mut Vm, op: *mut Op, operator: BinaryOp, lhs: Value, rhs: Value) -> Value {
    // SAFETY: the caller's promise.
    unsafe { recording(op, Seen::of_pair(lhs, rhs), || ops::binary(vm, operator, lhs, rhs)) }
}

/// Runs an operation on operands of the given kinds, and records them, and any overflow.
#[inline(always)]
unsafe fn recording(op: *mut Op, operands: Seen, operation: impl FnOnce() -> JsResult<Value>) -> Value {
    // SAFETY: `op` keeps `Seen` bits.
    let record = |seen| unsafe { (*op).record(seen) };
    record(operands);
    let result = Value::from_result(operation());
    if operands == Seen::INT32 && !result.is_int32() {
        record(Seen::OVERFLOW);
    }
    result
}

/// Runs the instruction at `op` on `frame`, the top frame, and says what comes next.
///
/// # Safety
/// `op` is an instruction of the frame's function, and is not a return, `Jump`, `Loop` or `Switch`.
#[inline(never)]
pub unsafe extern "C" fn execute(vm: &mut Vm, frame: *mut Frame, op: *mut Op) -> u32 {
    // SAFETY: the caller's promise.
    unsafe {
        (*frame).site = op;
        if vm.observer.is_some() {
            vm.show_observer(frame, op);
        }
        step(vm, frame, op).map_or(THROWN, u32::from)
    }
}

/// Says whether to jump.
#[inline(always)]
unsafe fn step(vm: &mut Vm, frame: *mut Frame, op: *mut Op) -> JsResult<bool> {
    use Instruction as I;
    // SAFETY: the generator keeps registers inside the frame, writes them before they are read, and puts scopes,
    // arrays and objects where instructions expect them. Linking gave each instruction its kind of cache.
    unsafe {
        let place = |register: Register| Frame::registers(frame).add(register.index());
        let get = |register| *place(register);
        let run = |registers: Registers| std::slice::from_raw_parts(place(registers.first), registers.count.into());
        let as_object = |register| *place(register).cast::<Object>();
        let as_scope = |register| *place(register).cast::<Scope>();
        let outer = |depth| {
            let first = Frame::function(frame).scope();
            std::mem::transmute::<Value, Scope>(
                (0..depth).fold(first, |scope, _| std::mem::transmute::<Value, Scope>(scope).parent()),
            )
        };
        let operand = |operand| match operand {
            Operand::Register(register) => get(register),
            Operand::Int(int) => Value::int32(int),
        };
        let unary = |vm: &mut Vm, src, operation: fn(&mut Vm, Value) -> JsResult<Value>| {
            recording(op, Seen::of(get(src)), || operation(vm, get(src))).into_result()
        };
        let compare = |vm: &mut Vm, comparison: Comparison, lhs: Value, rhs: Value| {
            (*op).record(Seen::of_pair(lhs, rhs));
            ops::compare(vm, comparison, lhs, rhs)
        };
        let checked =
            |vm: &mut Vm, value: Value, access: Access| match value.is_empty() && access.contains(Access::CHECKED) {
                true => Err(uninitialized(vm)),
                false => Ok(value),
            };
        let truth = |value: Value| {
            if value.as_bool().is_none() {
                (*op).record(Seen::of(value));
            }
            value.to_boolean()
        };
        let property = || Op::cache::<PropertyCache>(op);
        let element = || Op::cache::<ElementCache>(op);
        let constant = || *Op::cache::<Value>(op);

        let instruction = (*op).instruction;
        let (dst, value): (Register, Value) = match instruction {
            I::Move { dst, src } => (dst, get(src)),
            I::LoadInt { dst, value } => (dst, value.into()),
            I::LoadSpecial { dst, value } => (dst, Value::special(value)),
            I::LoadConstant { dst, .. } => (dst, constant()),

            I::Increment { dst, src } => (dst, unary(vm, src, |vm, value| ops::step(vm, value, 1))?),
            I::Decrement { dst, src } => (dst, unary(vm, src, |vm, value| ops::step(vm, value, -1))?),
            I::Negate { dst, src } => (dst, unary(vm, src, ops::negate)?),
            I::BitNot { dst, src } => (dst, unary(vm, src, ops::bit_not)?),
            I::ToNumber { dst, src } => (dst, unary(vm, src, |vm, value| Ok(value.to_number(vm)?.into()))?),
            I::ToNumeric { dst, src } => (dst, unary(vm, src, |vm, value| value.to_numeric(vm))?),
            I::ToString { dst, src } => (dst, unary(vm, src, |vm, value| Ok(value.to_js_string(vm)?.into()))?),
            I::ToPropertyKey { dst, src, object } if get(object).is_nullish() => {
                (dst, ops::get_element(vm, get(object), get(src))?)
            }
            I::ToPropertyKey { dst, src, .. } => (dst, unary(vm, src, ops::to_element_key)?),
            I::Not { dst, src } => (dst, (!truth(get(src))).into()),
            I::TypeOf { dst, src } => (dst, ops::type_of(vm, get(src))),
            I::Compare { op, dst, lhs, rhs, when } => (dst, (compare(vm, op, get(lhs), get(rhs))? == when).into()),
            I::InstanceOf { dst, lhs, rhs } => {
                let method = if get(rhs).is_object() { property().get(vm, get(rhs))? } else { Value::UNDEFINED };
                (dst, ops::instance_of_with(vm, get(lhs), get(rhs), method)?.into())
            }
            I::HasProperty { dst, key, object } => (dst, ops::has_element(vm, get(key), get(object))?.into()),

            I::JumpIfTrue { src, .. } => return Ok(truth(get(src))),
            I::JumpIfFalse { src, .. } => return Ok(!truth(get(src))),
            I::JumpIfString { when, src, .. } => return Ok(ops::strict_equals(get(src), constant()) == when),
            I::JumpIfSpecial { when, src, value, .. } => return Ok((get(src) == Value::special(value)) == when),
            I::JumpIfNullish { when, src, .. } => return Ok(get(src).is_nullish() == when),
            I::JumpIfType { when, src, test, .. } => return Ok(ops::has_type(get(src), test) == when),

            I::NewScope { dst, parent, undefined, size } => {
                (dst, Scope::new(vm, get(parent), size, undefined.into()).into())
            }
            I::CloneScope { dst, src } => (dst, as_scope(src).duplicate(vm).into()),
            I::LoadOuterScope { dst } => (dst, Frame::function(frame).scope()),
            I::GetScoped { access, dst, scope, slot } => (dst, checked(vm, as_scope(scope).get(slot), access)?),
            I::GetOuter { access, dst, depth, slot } => (dst, checked(vm, outer(depth).get(slot), access)?),
            I::SetScoped { scope, src, slot } => {
                as_scope(scope).set(slot, get(src));
                return Ok(false);
            }
            I::SetOuter { src, depth, slot } => {
                outer(depth).set(slot, get(src));
                return Ok(false);
            }
            I::CheckInitialized { src } => return done(checked(vm, get(src), Access::CHECKED)),
            I::GetGlobal { in_typeof, dst, .. } => (dst, Op::cache::<GlobalCache>(op).get(vm, in_typeof)?),
            I::SetGlobal { strict, src, .. } => return done(Op::cache::<GlobalCache>(op).set(vm, get(src), strict)),

            I::GetProperty { dst, object, .. } | I::GetMethod { dst, object, .. } | I::GetLength { dst, object } => {
                (dst, property().get(vm, get(object))?)
            }
            I::GetSuper { dst, object, this, .. } => (dst, property().get_with(vm, get(object), get(this))?),
            I::SetProperty { strict, object, src, .. } => {
                return done(property().set(vm, get(object), get(src), strict));
            }
            I::DefineProperty { object, src, .. } => return done(property().define(vm, get(object), get(src))),
            I::GetElement { dst, object, key } => (dst, element().get(vm, get(object), get(key))?),
            I::GetIndex { dst, object, index } => (dst, element().get(vm, get(object), index.into())?),
            I::SetElement { strict, object, key, src } => {
                return done(element().set(vm, get(object), get(key), get(src), strict));
            }
            I::DefineElement { object, key, src } => {
                return done(element().define(vm, get(object), get(key), get(src)));
            }
            I::GetPrivate { dst, object, key } => (dst, element().get_private(vm, get(object), get(key))?),
            I::SetPrivate { object, key, src } => {
                return done(element().set_private(vm, get(object), get(key), get(src), false));
            }
            I::DefinePrivate { object, key, src } => {
                return done(element().set_private(vm, get(object), get(key), get(src), true));
            }
            I::GetPrototype { dst, object } => (dst, as_object(object).prototype().map_or(Value::NULL, Value::from)),

            I::NewObject { dst, values, .. } => {
                (dst, Object::with_values(vm, *Op::cache::<Shape>(op), run(values)).into())
            }
            I::NewArray { dst, values } => (dst, Object::new_array(vm, run(values)).into()),
            I::CloneArray { dst, .. } => (dst, clone_array(vm, *Op::cache::<Store>(op)).into()),
            I::Append { array, src } => return done(as_object(array).append(vm, get(src))),
            I::NewRegExp { dst, .. } => (dst, new_regexp(vm, *Op::cache::<Store>(op))?.into()),
            I::NewClosure { dst, scope, .. } => (dst, Function::new(vm, *Op::cache(op), get(scope)).into()),
            I::NewArguments { dst } => {
                (dst, ops::new_arguments(vm, Frame::function(frame), Frame::arguments(frame)).into())
            }
            I::NewRest { dst, skip } => {
                (dst, Object::new_array(vm, Frame::arguments(frame).get(skip.into()..).unwrap_or_default()).into())
            }

            I::CallSpread { dst, callee, this, array } => {
                Op::cache::<CallCache>(op).record(vm, get(callee));
                (dst, call_spread(vm, get(callee), get(this), as_object(array))?)
            }
            I::CreateThis { dst, callee, new_target } => {
                (dst, Op::cache::<ConstructCache>(op).create_this(vm, get(callee), get(new_target))?)
            }
            I::ConstructResult { dst, result, this } => {
                (dst, if get(result).is_object() { get(result) } else { get(this) })
            }
            I::CallRuntime { function, dst, args } => (dst, runtime::call(vm, function, run(args))?),
            I::TakeNewTarget { dst } => (dst, std::mem::take(&mut vm.new_target)),
            I::CoerceThis { this } => (this, unary(vm, this, |vm, value| Ok(ops::coerce_this(vm, value)?.into()))?),
            I::Throw { src } => return Err(vm.throw_statement(get(src))),
            I::Debugger {} => return Ok(false),

            I::JumpIfFastIterable { src, .. } => {
                let is_fast = ops::is_fast_iterable(vm, get(src));
                (*op).record(if is_fast { Seen::INT32 } else { Seen::GENERIC });
                return Ok(is_fast);
            }
            I::IteratorStep { dst, iterator, next, .. } => {
                let value = ops::iterator_step(vm, get(iterator), &mut *place(next))?;
                (*op).record(if value.is_some() { Seen::of(get(next)) } else { Seen::GENERIC });
                *place(dst) = value.unwrap_or(Value::EMPTY);
                return Ok(value.is_some());
            }
            I::ForInPrepare { dst, object } => (dst, ops::for_in_prepare(vm, as_object(object))?.into()),
            I::ForInNext { dst, object, state, index } => {
                (dst, ops::for_in_next(vm, as_object(object), *place(state).cast(), &mut *place(index))?)
            }

            _ => match (instruction.as_binary(), instruction.as_compare_branch()) {
                (Some((operator, dst, lhs, rhs)), _) => {
                    (dst, binary(vm, op, operator, get(lhs), operand(rhs)).into_result()?)
                }
                (_, Some((comparison, lhs, rhs, when, _))) => {
                    return Ok(compare(vm, comparison, get(lhs), operand(rhs))? == when);
                }
                _ => {
                    let call = instruction.as_call().expect("only calls are left");
                    let (callee, this) = (get(call.callee), call.this.map(get).unwrap_or_default());
                    Op::cache::<CallCache>(op).record(vm, callee);
                    call.args.iter().enumerate().for_each(|(index, &arg)| *vm.outgoing().add(index) = get(arg));
                    let result = ops::call_prepared(vm, callee, this, call.args.len(), call.new_target.map(get));
                    (call.dst, result.into_result()?)
                }
            },
        };
        *place(dst) = value;
        Ok(false)
    }
}

/// The outcome of an instruction that writes no register and does not jump.
#[inline(always)]
fn done<T>(result: JsResult<T>) -> JsResult<bool> {
    result.map(|_| false)
}

/// `CloneArray`, given the instruction's constant.
pub fn clone_array(vm: &mut Vm, elements: Store) -> Object {
    let values = elements.values();
    Object::new_array(vm, &values[..values.iter().rposition(|value| !value.is_empty()).map_or(0, |last| last + 1)])
}

/// `NewRegExp`, given the instruction's constant.
pub fn new_regexp(vm: &mut Vm, literal: Store) -> JsResult<Object> {
    (vm.library.new_regexp)(vm, literal)
}

/// `CallSpread`
pub fn call_spread(vm: &mut Vm, callee: Value, this: Value, array: Object) -> JsResult<Value> {
    let args = array.elements().values().get(..array.array_length() as usize).ok_or_else(|| vm.stack_overflow())?;
    vm.call(callee, this, args)
}

/// Where `Switch` goes for a value.
#[inline(always)]
pub fn switch_target(table: &JumpTable, value: Value) -> Jump {
    let exact = |number: f64| (f64::from(number as i32) == number).then_some(number as i32);
    let index = value.as_int32().or_else(|| exact(value.as_number()?)).and_then(|int| int.checked_sub(table.first));
    index.and_then(|index| table.targets.get(index as usize).copied()).unwrap_or(Jump(1))
}
