//! Sorts what an instruction meets into a few cases, which are what counts are kept of.

use tierup_bytecode::{BinaryOp, Instruction as I, Operand};
use tierup_vm::{Code, Gc, Kind, Object, ObjectFlags, Operands, Shape, TypedArray, Value};

/// A value's type, with numbers told apart as the compilers tell them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Integer,
    /// A small whole number that came out of floating-point work.
    WholeFloat,
    /// A fraction, a whole number beyond 32 bits, minus zero or NaN.
    Float,
    String,
    Boolean,
    Undefined,
    Null,
    BigInt,
    Symbol,
    Object,
}

impl Type {
    pub fn of(value: Value) -> Option<Type> {
        Some(match (value.non_empty()?.kind(), value.as_double()) {
            (Some(Kind::String), _) => Type::String,
            (Some(Kind::BigInt), _) => Type::BigInt,
            (Some(Kind::Symbol), _) => Type::Symbol,
            (Some(_), _) => Type::Object,
            (_, Some(double)) if Value::number(double).is_int32() => Type::WholeFloat,
            (_, Some(_)) => Type::Float,
            _ if value.is_int32() => Type::Integer,
            _ if value.is_undefined() => Type::Undefined,
            _ if value.is_null() => Type::Null,
            _ => Type::Boolean,
        })
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Type::Integer | Type::WholeFloat)
    }

    pub fn is_number(self) -> bool {
        self.is_whole() || self == Type::Float
    }
}

/// What an index found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Found {
    Element,
    Hole,
    PastEnd,
    Negative,
    /// The index is a fraction or NaN.
    NoIndex,
    /// A write that fills a hole, or adds an element at the end.
    Growth,
    /// A write beyond the end, which leaves holes before it.
    Gap,
    /// The array keeps its elements in a hash table.
    Sparse,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Shape(Shape),
    /// An object that keeps its properties in a hash table of its own, by its prototype.
    Dictionary(Option<Object>),
    /// A receiver or callee that is no object.
    Primitive(Type),
    Index(Kind, Found),
    /// A computed key that is no number.
    Key(Type),
    Operands(Type, Option<Type>),
    /// Integers, of which the result is none.
    Overflow,
    Function(Gc<Code>),
    /// A built-in, with the type of its first argument.
    BuiltIn(&'static str, Option<Type>),
    /// A bound function or a proxy.
    Wrapper(Kind),
    Deletion,
    /// Anything past the most cases that a site keeps.
    Other,
}

/// What an instruction does, as far as its speed goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Property,
    Read,
    Write,
    Call,
    Arithmetic,
    Equality,
    Deletion,
    Iteration,
}

impl Role {
    pub fn of(instruction: &I) -> Role {
        use tierup_bytecode::Comparison::{Equal, StrictEqual};
        match instruction {
            I::GetProperty { .. } | I::GetMethod { .. } | I::GetLength { .. } | I::GetPrivate { .. } => Role::Property,
            I::SetProperty { .. } | I::DefineProperty { .. } | I::SetPrivate { .. } => Role::Property,
            I::GetElement { .. } | I::GetIndex { .. } | I::HasProperty { .. } => Role::Read,
            I::SetElement { .. } => Role::Write,
            I::CallRuntime { .. } => Role::Deletion,
            I::IteratorStep { .. } => Role::Iteration,
            I::Compare { op: Equal | StrictEqual, .. } | I::Switch { .. } => Role::Equality,
            _ if matches!(instruction.as_compare_branch(), Some((Equal | StrictEqual, ..))) => Role::Equality,
            _ if instruction.as_call().is_some() => Role::Call,
            _ => Role::Arithmetic,
        }
    }
}

pub(super) fn length_of(value: Value) -> Option<usize> {
    let array = || value.as_kind(Kind::Array).map(|array| array.array_length() as usize);
    let typed = || TypedArray::from_value(value).map(TypedArray::length);
    value.as_string().map(|string| string.len()).or_else(array).or_else(typed)
}

/// An early hole in an array that a built-in method is about to go through.
fn first_hole(method: Value, array: Object) -> Option<u32> {
    const REACH: u32 = 64;
    let (owner, name) = method.as_object()?.builtin_name()?;
    let reads_all = owner == "Array.prototype" && !matches!(name, "fill" | "push" | "pop" | "at");
    (0..array.array_length().min(REACH))
        .take_while(|_| reads_all)
        .find(|&index| array.dense_element(index as usize).is_none())
}

/// The receiver and index of an access by index, of a step of `for`-`of`, or of a call such as `charCodeAt`.
pub(super) fn indexing(instruction: &I, [first, second, third]: Operands) -> Option<(Value, f64)> {
    let reads_unit = || {
        let name = first.as_object().and_then(Object::builtin_name);
        matches!(name, Some(("String.prototype", "charCodeAt" | "charAt" | "codePointAt"))) && second.is_string()
    };
    match (*instruction, Role::of(instruction)) {
        (I::GetIndex { index, .. }, _) => Some((first, index.into())),
        (_, Role::Read | Role::Write) => Some((first, second.as_number()?)),
        (_, Role::Call) if reads_unit() => Some((second, third.as_number()?)),
        (_, Role::Call) => Some((second, first_hole(first, second.as_kind(Kind::Array)?)?.into())),
        (_, Role::Iteration) => {
            Some((first, second.as_number()?)).filter(|step| Some(step.1 as usize) < length_of(first))
        }
        _ => None,
    }
}

fn found(receiver: Value, index: f64, is_write: bool) -> Found {
    let (object, Some(length)) = (receiver.as_object(), length_of(receiver)) else { return Found::Element };
    let array = object.filter(|object| object.kind() == Kind::Array);
    match index as usize {
        _ if index < 0.0 => Found::Negative,
        _ if index.fract() != 0.0 => Found::NoIndex,
        _ if array.is_some_and(|array| array.flags().contains(ObjectFlags::SPARSE)) => Found::Sparse,
        index if array.is_some() && is_write && index > length => Found::Gap,
        index if array.is_some_and(|array| is_write && array.dense_element(index).is_none()) => Found::Growth,
        index if index >= length => Found::PastEnd,
        index if array.is_some_and(|array| array.dense_element(index).is_none()) => Found::Hole,
        _ => Found::Element,
    }
}

/// What an operator gives for two integers, if that may be no integer.
pub(super) fn integer_result(instruction: &I, [first, second, _]: Operands) -> Option<f64> {
    let left = f64::from(first.as_int32()?);
    let (operator, right) = match (instruction, instruction.as_binary()) {
        (I::Increment { .. }, _) => (BinaryOp::Add, 1),
        (I::Decrement { .. }, _) => (BinaryOp::Sub, 1),
        (I::Negate { .. }, _) => (BinaryOp::Mul, -1),
        (_, Some((operator, _, _, Operand::Int(right)))) => (operator, right),
        (_, binary) => (binary?.0, second.as_int32()?),
    };
    Some(match operator {
        BinaryOp::Add => left + f64::from(right),
        BinaryOp::Sub => left - f64::from(right),
        BinaryOp::Mul => left * f64::from(right),
        BinaryOp::Div => left / f64::from(right),
        BinaryOp::Rem => left % f64::from(right),
        BinaryOp::Shr => (left as i32 as u32).wrapping_shr(right as u32).into(),
        _ => return None,
    })
}

impl Case {
    /// There is none if compiled code did not show its first operand.
    pub fn of(instruction: &I, operands: Operands) -> Option<Case> {
        let ([first, second, third], role) = (operands, Role::of(instruction));
        let ty = Type::of(first)?;
        if let Some((receiver, index)) = indexing(instruction, operands)
            && let Some(kind) = receiver.kind()
        {
            let is_test = matches!(instruction, I::HasProperty { .. });
            return Some(Case::Index(
                kind,
                if is_test { Found::Element } else { found(receiver, index, role == Role::Write) },
            ));
        }
        Some(match (role, first.as_object()) {
            (Role::Deletion, _) => Case::Deletion,
            (Role::Arithmetic | Role::Equality, _) => match integer_result(instruction, operands) {
                Some(result) if !Value::number(result).is_int32() => Case::Overflow,
                _ => Case::Operands(ty, Type::of(second)),
            },
            (Role::Read | Role::Write, Some(_)) => Case::Key(Type::of(second)?),
            (_, None) => Case::Primitive(if ty.is_number() { Type::Integer } else { ty }),
            (Role::Call, Some(callee)) => match (first.as_function(), callee.native()) {
                (Some(function), _) => Case::Function(function.code()),
                (_, Some(native)) if let ("call" | "apply", Some(target)) = (native.name, second.as_function()) => {
                    Case::Function(target.code())
                }
                (_, Some(native)) => Case::BuiltIn(native.name, Type::of(third)),
                _ => Case::Wrapper(callee.kind()),
            },
            (Role::Iteration, Some(iterator)) => Case::Index(iterator.kind(), Found::Element),
            (Role::Property, Some(object)) if object.shape().is_dictionary => Case::Dictionary(object.prototype()),
            (Role::Property, Some(object)) => Case::Shape(object.shape()),
        })
    }

    /// Whether this is slow even at a site that meets nothing else.
    pub fn is_slow(self) -> bool {
        match self {
            Case::Index(_, found) => !matches!(found, Found::Element | Found::Growth),
            Case::Operands(left, Some(right)) => left.is_number() != right.is_number(),
            Case::Deletion | Case::BuiltIn("Array", Some(Type::Integer)) => true,
            _ => false,
        }
    }
}
