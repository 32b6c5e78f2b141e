//! The types of instruction operands.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A slot in a function's frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Register(pub u16);

impl Register {
    pub const CALLEE: Register = Register(0);
    pub const THIS: Register = Register(1);
    pub const FIRST_PARAMETER: Register = Register(2);

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Register::CALLEE => f.write_str("callee"),
            Register::THIS => f.write_str("this"),
            Register(index) => write!(f, "r{index}"),
        }
    }
}

/// A run of consecutive registers.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[repr(C)]
pub struct Registers {
    pub first: Register,
    pub count: u16,
}

impl Registers {
    pub const NONE: Registers = Registers { first: Register::CALLEE, count: 0 };

    pub fn iter(self) -> impl ExactSizeIterator<Item = Register> + DoubleEndedIterator {
        (0..self.count).map(move |i| Register(self.first.0 + i))
    }
}

impl fmt::Debug for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default, Serialize, Deserialize)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}

index_types! {
    /// The position of an instruction, counted in instructions.
    BytecodeOffset "@";
    /// An entry of `Bytecode::constants`.
    ConstantIndex "k";
    /// An entry of `Bytecode::functions`.
    FunctionIndex "f";
    /// An entry of `Bytecode::jump_tables`.
    TableIndex "t";
}

impl BytecodeOffset {
    pub const fn next(self) -> BytecodeOffset {
        BytecodeOffset(self.0 + 1)
    }
}

/// A branch target, in instructions from the branch itself.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Jump(pub i32);

impl Jump {
    pub const fn target(self, from: BytecodeOffset) -> BytecodeOffset {
        BytecodeOffset(from.0.wrapping_add_signed(self.0))
    }
}

impl fmt::Debug for Jump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:+}", self.0)
    }
}

/// The values that have no payload. Each discriminant is the value's encoding in the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Special {
    Empty = 0,
    Null = 0x2,
    False = 0x6,
    True = 0x7,
    Undefined = 0xA,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Comparison {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    StrictEqual,
}

/// What `JumpIfType` asks. All but the last two are `typeof x === "…"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum TypeTest {
    Undefined,
    Boolean,
    Number,
    String,
    Symbol,
    BigInt,
    Function,
    /// `null`, or an object that cannot be called.
    Object,
    /// Any object, callable or not.
    AnyObject,
    /// A number in the int32 representation: the cursor of a fast iteration.
    Int32,
}

bitflags::bitflags! {
    /// What is known about a scope slot that is read.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Access: u8 {
        /// The binding may be uninitialized: reading the empty value throws, as `CheckInitialized` does.
        const CHECKED = 1;
        /// Once the slot holds anything but `undefined` or the empty value, it never changes.
        const SET_ONCE = 2;
    }
}
