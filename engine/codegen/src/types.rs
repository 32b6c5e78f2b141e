//! Sets of the kinds of value that the compilers tell apart.

use std::fmt;

use tierup_bytecode::{Special, TypeTest};
use tierup_vm::{Kind, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Type: u16 {
        // Unions come before their members, so that printing prefers them.
        /// Anything but the empty value.
        const VALUE = 0x7FBF;
        const CELL = 0x7F80;
        const OBJECT = 0x7800;
        const CALLABLE = 0x6000;
        const NUMBER = 0x3;
        const BOOLEAN = 0xC;
        const NULLISH = 0x30;

        const INT32 = 1;
        const DOUBLE = 1 << 1;
        const TRUE = 1 << 2;
        const FALSE = 1 << 3;
        const UNDEFINED = 1 << 4;
        const NULL = 1 << 5;
        const EMPTY = 1 << 6;
        /// A cell that programs never see, such as a scope.
        const INTERNAL = 1 << 7;
        const STRING = 1 << 8;
        const SYMBOL = 1 << 9;
        const BIGINT = 1 << 10;
        const ARRAY = 1 << 11;
        const OTHER_OBJECT = 1 << 12;
        /// A function written in JavaScript.
        const FUNCTION = 1 << 13;
        const OTHER_CALLABLE = 1 << 14;
    }
}

impl Type {
    pub const ALWAYS_FALSY: Type = Type::FALSE.union(Type::NULLISH).union(Type::EMPTY);
    pub const ALWAYS_TRUTHY: Type = Type::TRUE.union(Type::OBJECT).union(Type::SYMBOL).union(Type::INTERNAL);

    pub fn of(value: Value) -> Type {
        match (value.kind(), value) {
            (Some(kind), _) => Type::of_kind(kind),
            _ if value.is_int32() => Type::INT32,
            _ if value.is_number() => Type::DOUBLE,
            (_, Value::TRUE) => Type::TRUE,
            (_, Value::FALSE) => Type::FALSE,
            (_, Value::NULL) => Type::NULL,
            (_, Value::EMPTY) => Type::EMPTY,
            _ => Type::UNDEFINED,
        }
    }

    pub fn of_kind(kind: Kind) -> Type {
        match kind {
            Kind::String => Type::STRING,
            Kind::Symbol => Type::SYMBOL,
            Kind::BigInt => Type::BIGINT,
            Kind::Array => Type::ARRAY,
            Kind::Function => Type::FUNCTION,
            _ if kind.is_callable() => Type::OTHER_CALLABLE,
            _ if kind >= Kind::Object => Type::OTHER_OBJECT,
            _ => Type::INTERNAL,
        }
    }

    pub fn of_special(special: Special) -> Type {
        Type::of(Value::special(special))
    }

    pub fn of_boolean(truth: bool) -> Type {
        if truth { Type::TRUE } else { Type::FALSE }
    }

    /// The values that pass a test.
    pub fn of_test(test: TypeTest) -> Type {
        match test {
            TypeTest::Undefined => Type::UNDEFINED,
            TypeTest::Boolean => Type::BOOLEAN,
            TypeTest::Number => Type::NUMBER,
            TypeTest::String => Type::STRING,
            TypeTest::Symbol => Type::SYMBOL,
            TypeTest::BigInt => Type::BIGINT,
            TypeTest::Function => Type::CALLABLE,
            TypeTest::Object => Type::NULL | Type::ARRAY | Type::OTHER_OBJECT,
            TypeTest::AnyObject => Type::OBJECT,
            TypeTest::Int32 => Type::INT32,
        }
    }

    /// Whether there is exactly one such value.
    pub fn is_singleton(self) -> bool {
        self.bits().is_power_of_two() && (Type::BOOLEAN | Type::NULLISH | Type::EMPTY).contains(self)
    }

    /// The same values, with each number in either representation.
    pub fn widened(self) -> Type {
        if self.intersects(Type::NUMBER) { self | Type::NUMBER } else { self }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join("|"))
    }
}
