//! Picking an instruction's handler, from its operands and from its feedback so far.

use tierup_bytecode::{BinaryOp, Comparison, Instruction as I, Jump, Operand, TypeTest};

use super::cursor::{Handler, general, learn};
use super::handlers::variables::ANY_DEPTH;
use super::handlers::{arithmetic, branches, calls, elements, properties, variables};
use crate::cache::{Action, ElementCache, ElementSeen, PropertyCache, Seen};
use crate::{Kind, Op};

/// The instance of a handler for values that are known only now. Each value comes with the constants that it may be;
/// the last stands for all others.
macro_rules! instance {
    ($($path:ident)::+; $($choices:tt)*) => { instance!(@ $($path)::+ [] $($choices)*) };
    (@ $($path:ident)::+ [$($chosen:tt)*]) => { $($path)::+::<$($chosen),*> as Handler };
    (@ $($path:ident)::+ [$($chosen:tt)*] $value:expr => [$last:expr] $(, $($rest:tt)*)?) => {
        instance!(@ $($path)::+ [$($chosen)* { $last as _ }] $($($rest)*)?)
    };
    (@ $($path:ident)::+ [$($chosen:tt)*] $value:expr => [$first:expr, $($others:expr),+] $(, $($rest:tt)*)?) => {
        if $value == $first {
            instance!(@ $($path)::+ [$($chosen)*] $value => [$first] $(, $($rest)*)?)
        } else {
            instance!(@ $($path)::+ [$($chosen)*] $value => [$($others),+] $(, $($rest)*)?)
        }
    };
}

macro_rules! test_branch {
    ($handler:ident, $when:expr, $target:expr) => {
        instance!(branches::$handler; $when => [true, false], is_backward($target) => [true, false])
    };
}

macro_rules! by_comparison {
    ($handler:ident, $op:expr $(, $($rest:tt)*)?) => {{
        use Comparison::*;
        instance!(branches::$handler; $op => [Less, LessEqual, Greater, GreaterEqual, Equal, StrictEqual] $(, $($rest)*)?)
    }};
}

fn is_backward(jump: Jump) -> bool {
    jump.0 <= 0
}

/// The handler that an instruction starts with.
pub(crate) fn first_handler(instruction: &I) -> Handler {
    match *instruction {
        I::Move { .. } => variables::copy,
        I::LoadInt { .. } => variables::load_int,
        I::LoadSpecial { .. } => variables::load_special,
        I::LoadConstant { .. } => variables::load_constant,
        I::LoadOuterScope { .. } => variables::load_outer_scope,
        I::NewScope { .. } => variables::new_scope,
        I::NewClosure { .. } => variables::new_closure,
        I::GetScoped { .. } => variables::get_scoped,
        I::SetScoped { .. } => variables::set_scoped,
        I::GetOuter { depth, .. } => instance!(variables::get_outer; depth => [0, 1, 2, ANY_DEPTH]),
        I::SetOuter { depth, .. } => instance!(variables::set_outer; depth => [0, 1, ANY_DEPTH]),
        I::CheckInitialized { .. } => variables::check_initialized,

        I::Negate { .. } => arithmetic::negate,
        I::ToNumber { .. } | I::ToNumeric { .. } | I::ToPropertyKey { .. } => arithmetic::keep_number,
        I::Not { .. } => branches::not,
        I::Compare { op, .. } => by_comparison!(compare, op),
        I::Loop {} => branches::loop_header,
        I::Jump { target } => instance!(branches::jump; is_backward(target) => [true, false]),
        I::JumpIfString { when, target, .. } => test_branch!(string, when, target),
        I::JumpIfSpecial { when, target, .. } => test_branch!(special, when, target),
        I::JumpIfNullish { when, target, .. } => test_branch!(nullish, when, target),
        I::JumpIfType { test, .. } => {
            use TypeTest::*;
            instance!(branches::has_type; test => [Undefined, Boolean, Number, String, Symbol, BigInt, Function, Object, AnyObject, Int32])
        }
        I::Switch { .. } => branches::switch,

        I::GetPrivate { .. } => properties::get_private,
        I::SetPrivate { .. } | I::DefinePrivate { .. } => properties::set_private,
        I::NewObject { .. } => properties::new_object,
        I::InstanceOf { .. } => properties::instance_of,

        I::CallFunction { count, .. } => instance!(calls::function; count => [0, 1, 2, 3]),
        I::CallMethod { count, .. } => instance!(calls::method; count => [0, 1, 2]),
        I::Call { .. } => calls::many,
        I::Construct { .. } => calls::construct,
        I::CreateThis { .. } => calls::create_this,
        I::ConstructResult { .. } => calls::construct_result,
        I::TakeNewTarget { .. } => calls::take_new_target,
        I::CoerceThis { .. } => calls::coerce_this,
        I::Return { .. } => calls::return_value,
        I::ReturnUndefined {} => calls::return_undefined,
        _ => learn,
    }
}

/// Gives an instruction that has just run in full the handler for all that it has met.
#[inline(never)]
pub(super) fn update(op: &mut Op) {
    let seen = op.seen();
    let step = |by: i32| match seen.contains(Seen::DOUBLE) {
        true => instance!(arithmetic::step_double; by => [1, -1]),
        false if seen.contains(Seen::INT32) => instance!(arithmetic::step; by => [1, -1]),
        false => learn,
    };
    let truth = |when: bool, target| match seen {
        Seen::INT32 => test_branch!(int32_truth, when, target),
        _ if seen.is_empty() => test_branch!(boolean_truth, when, target),
        _ => test_branch!(truth, when, target),
    };
    let is_bound = || op.global_cache().is_some_and(|cache| cache.binding.is_some());
    op.handler = match op.instruction {
        I::Increment { .. } => step(1),
        I::Decrement { .. } => step(-1),
        I::BitNot { .. } if seen.contains(Seen::INT32) => arithmetic::bit_not,
        I::JumpIfTrue { target, .. } => truth(true, target),
        I::JumpIfFalse { target, .. } => truth(false, target),
        I::GetGlobal { .. } if is_bound() => variables::get_global,
        I::SetGlobal { .. } if is_bound() => variables::set_global,
        I::IteratorStep { .. } if seen.contains(Seen::INT32) => elements::step_array,
        I::GetProperty { .. } | I::GetMethod { .. } | I::GetLength { .. } => {
            get_named(op.property_cache().and_then(only_action))
        }
        I::SetProperty { .. } | I::DefineProperty { .. } => set_named(op.property_cache().and_then(only_action)),
        I::GetElement { .. } | I::GetIndex { .. } | I::SetElement { .. } => {
            element(op.instruction, op.element_cache().and_then(only_kind))
        }
        I::BitNot { .. } | I::GetGlobal { .. } | I::SetGlobal { .. } | I::IteratorStep { .. } => learn,
        I::Negate { .. } | I::ToNumber { .. } | I::ToNumeric { .. } | I::ToPropertyKey { .. } => return,
        instruction => match (instruction.as_binary(), instruction.as_compare_branch()) {
            (Some((op, _, _, rhs)), _) if op != BinaryOp::Pow => binary(op, matches!(rhs, Operand::Int(_)), seen),
            (_, Some((op, _, rhs, when, target))) => {
                let (int, back) = (matches!(rhs, Operand::Int(_)), is_backward(target));
                match seen {
                    Seen::INT32 => {
                        by_comparison!(int32, op, int => [true, false], when => [true, false], back => [true, false])
                    }
                    _ => by_comparison!(any, op, int => [true, false], when => [true, false], back => [false]),
                }
            }
            _ => general,
        },
    };
}

fn binary(op: BinaryOp, int: bool, seen: Seen) -> Handler {
    use BinaryOp::*;
    macro_rules! by_operator {
        ($handler:ident) => {
            instance!(arithmetic::$handler; op => [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Sar, Shr], int => [true, false])
        };
    }
    match seen {
        Seen::INT32 => by_operator!(int32),
        Seen::DOUBLE if matches!(op, Add | Sub | Mul | Div) => {
            instance!(arithmetic::double; op => [Add, Sub, Mul, Div], int => [true, false])
        }
        _ if (Seen::INT32 | Seen::DOUBLE | Seen::OVERFLOW).contains(seen) => by_operator!(number),
        _ => by_operator!(any),
    }
}

fn only_action(cache: &mut PropertyCache) -> Option<Action> {
    (cache.entries().count() == 1 && !cache.is_megamorphic).then_some(cache.first.action)
}

fn get_named(action: Option<Action>) -> Handler {
    use Action::*;
    match action {
        Some(action @ (Inline | OutOfLine | Constant | StringLength | TypedArrayLength)) => {
            instance!(properties::get; action => [Inline, OutOfLine, Constant, StringLength, TypedArrayLength])
        }
        _ => properties::get_any,
    }
}

fn set_named(action: Option<Action>) -> Handler {
    use Action::*;
    match action {
        Some(action @ (Inline | OutOfLine | AddInline)) => {
            instance!(properties::set; action => [Inline, OutOfLine, AddInline])
        }
        _ => properties::set_any,
    }
}

fn only_kind(cache: &mut ElementCache) -> Option<Kind> {
    cache.only_kind().filter(|_| (ElementSeen::GROWTH | ElementSeen::DOUBLE_VALUE).contains(cache.seen))
}

fn element(instruction: I, kind: Option<Kind>) -> Handler {
    use Kind::*;
    let kind = kind.map_or(0, |kind| kind as u8);
    macro_rules! by_kind {
        ($handler:ident) => {
            instance!(elements::$handler; kind => [
                Array as u8, Int8Array as u8, Uint8Array as u8, Int16Array as u8, Uint16Array as u8, Int32Array as u8,
                Uint32Array as u8, Float32Array as u8, Float64Array as u8, 0
            ])
        };
    }
    match instruction {
        I::GetElement { .. } => by_kind!(get),
        I::GetIndex { .. } => by_kind!(get_index),
        _ => by_kind!(set),
    }
}
