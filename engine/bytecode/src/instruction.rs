//! The instruction set, declared once. Operand roles, liveness and printing all derive from this declaration.
//!
//! An instruction is a 12-byte Rust enum, so there is nothing to encode or decode. Operand types `In`, `Out` and
//! `InOut` are registers, and `Ins` is a run of registers that are read.

use serde::{Deserialize, Serialize};

use crate::{
    Access, Comparison, ConstantIndex, FunctionIndex, Jump, Register, Registers, Runtime, Special, TableIndex, TypeTest,
};

type In = Register;
type Out = Register;
type InOut = Register;
type Ins = Registers;

/// How an instruction uses a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Read,
    Write,
}

macro_rules! visit_registers {
    (In, $field:ident, $visit:ident) => {
        $visit($field, Role::Read)
    };
    (Out, $field:ident, $visit:ident) => {
        $visit($field, Role::Write)
    };
    (InOut, $field:ident, $visit:ident) => {{
        $visit($field, Role::Read);
        $visit($field, Role::Write)
    }};
    (Ins, $field:ident, $visit:ident) => {
        $field.iter().for_each(|register| $visit(register, Role::Read))
    };
    ($other:ident, $field:ident, $visit:ident) => {
        let _ = $field;
    };
}

macro_rules! return_if_jump {
    (Jump, $field:ident) => {
        return Some($field)
    };
    ($other:ident, $field:ident) => {
        let _ = $field;
    };
}

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $ty:ident),* })*) => {
        /// One instruction. Fields are laid out in the order in which they are declared.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[repr(u8)]
        pub enum Instruction {
            $($(#[$doc])* $name { $($field: $ty),* },)*
        }

        impl Instruction {
            /// The name of every instruction.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                }
            }

            /// Calls `visit` for each register that is read or written.
            #[inline]
            pub fn for_each_register(&self, mut visit: impl FnMut(Register, Role)) {
                match *self {
                    $(Self::$name { $($field),* } => { $(visit_registers!($ty, $field, visit);)* })*
                }
            }

            /// The branch target, if there is one. Those of `Switch` are in its table.
            #[inline]
            pub fn jump_mut(&mut self) -> Option<&mut Jump> {
                match self {
                    $(Self::$name { $($field),* } => { $(return_if_jump!($ty, $field);)* })*
                }
                None
            }

            /// Calls `visit` with each operand's name and value.
            pub fn for_each_operand(&self, mut visit: impl FnMut(&'static str, &dyn std::fmt::Debug)) {
                match self {
                    $(Self::$name { $($field),* } => { $(visit(stringify!($field), $field);)* })*
                }
            }
        }
    };
}

instructions! {
    Move { dst: Out, src: In }
    LoadInt { dst: Out, value: i32 }
    LoadSpecial { value: Special, dst: Out }
    /// Loads a number, string, big integer or well-known symbol.
    LoadConstant { dst: Out, constant: ConstantIndex }

    Add { dst: Out, lhs: In, rhs: In }
    Sub { dst: Out, lhs: In, rhs: In }
    Mul { dst: Out, lhs: In, rhs: In }
    Div { dst: Out, lhs: In, rhs: In }
    Rem { dst: Out, lhs: In, rhs: In }
    Pow { dst: Out, lhs: In, rhs: In }
    BitAnd { dst: Out, lhs: In, rhs: In }
    BitOr { dst: Out, lhs: In, rhs: In }
    BitXor { dst: Out, lhs: In, rhs: In }
    /// `<<`
    Shl { dst: Out, lhs: In, rhs: In }
    /// `>>`
    Sar { dst: Out, lhs: In, rhs: In }
    /// `>>>`
    Shr { dst: Out, lhs: In, rhs: In }
    AddInt { dst: Out, lhs: In, rhs: i32 }
    SubInt { dst: Out, lhs: In, rhs: i32 }
    MulInt { dst: Out, lhs: In, rhs: i32 }
    DivInt { dst: Out, lhs: In, rhs: i32 }
    RemInt { dst: Out, lhs: In, rhs: i32 }
    BitAndInt { dst: Out, lhs: In, rhs: i32 }
    BitOrInt { dst: Out, lhs: In, rhs: i32 }
    BitXorInt { dst: Out, lhs: In, rhs: i32 }
    ShlInt { dst: Out, lhs: In, rhs: i32 }
    SarInt { dst: Out, lhs: In, rhs: i32 }
    ShrInt { dst: Out, lhs: In, rhs: i32 }

    /// Converts to a number or big integer, then adds one.
    Increment { dst: Out, src: In }
    Decrement { dst: Out, src: In }
    Negate { dst: Out, src: In }
    BitNot { dst: Out, src: In }
    /// Unary `+`.
    ToNumber { dst: Out, src: In }
    ToNumeric { dst: Out, src: In }
    ToString { dst: Out, src: In }
    /// Turns an object into a primitive, so that a key used twice is converted once. Other values pass through.
    /// Before converting, it throws the `TypeError` of a property access if `object` is nullish.
    ToPropertyKey { dst: Out, src: In, object: In }
    Not { dst: Out, src: In }
    TypeOf { dst: Out, src: In }
    /// Gives whether the comparison's result equals `when`.
    Compare { op: Comparison, dst: Out, lhs: In, rhs: In, when: bool }
    InstanceOf { dst: Out, lhs: In, rhs: In }
    /// `key in object`
    HasProperty { dst: Out, key: In, object: In }

    /// Heads a loop: counts work, polls for interrupts, and is where compiled code can be entered mid-run.
    Loop {}
    Jump { target: Jump }
    JumpIfTrue { src: In, target: Jump }
    JumpIfFalse { src: In, target: Jump }
    /// Like every branch with `when`, jumps if the test's result equals `when`.
    JumpIfLess { when: bool, lhs: In, rhs: In, target: Jump }
    JumpIfLessEqual { when: bool, lhs: In, rhs: In, target: Jump }
    JumpIfGreater { when: bool, lhs: In, rhs: In, target: Jump }
    JumpIfGreaterEqual { when: bool, lhs: In, rhs: In, target: Jump }
    JumpIfEqual { when: bool, lhs: In, rhs: In, target: Jump }
    JumpIfStrictEqual { when: bool, lhs: In, rhs: In, target: Jump }
    JumpIfLessInt { when: bool, lhs: In, rhs: i32, target: Jump }
    JumpIfLessEqualInt { when: bool, lhs: In, rhs: i32, target: Jump }
    JumpIfGreaterInt { when: bool, lhs: In, rhs: i32, target: Jump }
    JumpIfGreaterEqualInt { when: bool, lhs: In, rhs: i32, target: Jump }
    JumpIfEqualInt { when: bool, lhs: In, rhs: i32, target: Jump }
    JumpIfStrictEqualInt { when: bool, lhs: In, rhs: i32, target: Jump }
    /// Strict equality with a string constant.
    JumpIfString { when: bool, src: In, constant: ConstantIndex, target: Jump }
    JumpIfSpecial { when: bool, src: In, value: Special, target: Jump }
    JumpIfNullish { when: bool, src: In, target: Jump }
    JumpIfType { when: bool, src: In, test: TypeTest, target: Jump }
    /// Jumps through a table if `src` is a number that the table covers, and falls through otherwise.
    Switch { src: In, table: TableIndex }

    /// Makes a scope of `size` slots. The first `undefined` of them hold `undefined`, and the rest are empty.
    NewScope { dst: Out, parent: In, undefined: u16, size: u32 }
    /// Copies a scope, for the next iteration of a loop.
    CloneScope { dst: Out, src: In }
    /// Loads the scope that the callee closed over, which is `undefined` at the top level of a script.
    LoadOuterScope { dst: Out }
    /// Reads a slot of the scope in a register.
    GetScoped { access: Access, dst: Out, scope: In, slot: u32 }
    SetScoped { scope: In, src: In, slot: u32 }
    /// Reads a slot of the scope `depth` parents above the one that the callee closed over.
    GetOuter { access: Access, dst: Out, depth: u16, slot: u32 }
    SetOuter { src: In, depth: u16, slot: u32 }
    /// Throws a `ReferenceError` for the empty value, naming the identifier at this instruction's source position.
    CheckInitialized { src: In }
    /// Reads a global binding. A missing one throws, unless this is the operand of `typeof`.
    GetGlobal { in_typeof: bool, dst: Out, name: ConstantIndex }
    SetGlobal { strict: bool, src: In, name: ConstantIndex }

    /// Reads a property whose name is not an array index.
    GetProperty { dst: Out, object: In, name: ConstantIndex }
    /// `GetProperty` for a value that is about to be called, and so is most likely on a prototype.
    GetMethod { dst: Out, object: In, name: ConstantIndex }
    /// `GetProperty` of `length`.
    GetLength { dst: Out, object: In }
    /// Looks a name up from `object`, with `this` as the receiver of a getter.
    GetSuper { dst: Out, object: In, this: In, name: ConstantIndex }
    SetProperty { strict: bool, object: In, src: In, name: ConstantIndex }
    /// Defines an own data property as a literal or a class field does, throwing if the object refuses.
    DefineProperty { object: In, src: In, name: ConstantIndex }
    GetElement { dst: Out, object: In, key: In }
    /// `GetElement` with a constant key that is not negative.
    GetIndex { dst: Out, object: In, index: i32 }
    SetElement { strict: bool, object: In, key: In, src: In }
    /// `DefineProperty` with a computed key.
    DefineElement { object: In, key: In, src: In }
    /// Reads the own property named by the private symbol in `key`, and throws a `TypeError` if there is none.
    GetPrivate { dst: Out, object: In, key: In }
    SetPrivate { object: In, key: In, src: In }
    /// Adds a private field or brand, and throws a `TypeError` if it is already there.
    DefinePrivate { object: In, key: In, src: In }
    /// The prototype of a home object or class constructor, which is never a proxy.
    GetPrototype { dst: Out, object: In }

    /// Makes an object with the names of a `Constant::Keys`, one for each of `values`.
    NewObject { dst: Out, values: Ins, keys: ConstantIndex }
    NewArray { dst: Out, values: Ins }
    /// Makes an array from a `Constant::Array`.
    CloneArray { dst: Out, constant: ConstantIndex }
    /// Appends to an array that a literal or an argument list is still building.
    Append { array: In, src: In }
    /// Makes a regular expression from a `Constant::RegExp`.
    NewRegExp { dst: Out, constant: ConstantIndex }
    NewClosure { dst: Out, scope: In, function: FunctionIndex }
    /// Makes an `arguments` object that is not tied to the parameters. The function must set `uses_arguments`.
    NewArguments { dst: Out }
    /// Makes an array of the arguments after the first `skip`. The function must set `uses_arguments`.
    NewRest { dst: Out, skip: u16 }

    /// Calls with `undefined` as `this` and the first `count` of `a`, `b` and `c`. Unused ones name the callee register.
    CallFunction { count: u8, dst: Out, callee: In, a: In, b: In, c: In }
    /// Calls with the first `count` of `a` and `b`. Unused ones name the callee register.
    CallMethod { count: u8, dst: Out, callee: In, this: In, a: In, b: In }
    Call { dst: Out, callee: In, this: In, args: Ins }
    /// Calls with the elements of an array that has no holes and that the program cannot reach.
    CallSpread { dst: Out, callee: In, this: In, array: In }
    /// First step of `new`, after the arguments: checks that `callee` is a constructor, and gives the new object if it
    /// is a base constructor written in JavaScript, or else the empty value.
    CreateThis { dst: Out, callee: In, new_target: In }
    /// Second step of `new`. The first of `args` is the result of `CreateThis`.
    Construct { dst: Out, callee: In, new_target: In, args: Ins }
    /// Last step of `new`: gives `result` if it is an object, and otherwise `this`. A derived constructor makes sure
    /// by itself that it returns an object.
    ConstructResult { dst: Out, result: In, this: In }
    /// Calls a rare operation.
    CallRuntime { function: Runtime, dst: Out, args: Ins }
    /// Takes `new.target` from the caller. It is the first instruction of a function that sets `uses_new_target`.
    TakeNewTarget { dst: Out }
    /// Turns a sloppy function's `this` into an object.
    CoerceThis { this: InOut }
    Return { src: In }
    ReturnUndefined {}
    Throw { src: In }
    Debugger {}

    /// Jumps if iterating `src` can be done by index without anyone seeing the difference. The iteration then keeps
    /// `src` as its iterator and the integer 0 in place of the `next` method, and needs no closing.
    JumpIfFastIterable { src: In, target: Jump }
    /// If `next` is such an index, or the untouched method of a built-in iterator, gives the next value (the empty
    /// value at the end) and jumps. Otherwise gives the empty value and falls through to code that calls `next`.
    /// That code must keep a `next` property that is a number from being taken for an index.
    IteratorStep { dst: Out, iterator: In, next: InOut, target: Jump }
    /// Gives the state of a `for`-`in` loop over `object`, which is an object.
    ForInPrepare { dst: Out, object: In }
    /// Gives the next key that still exists, or the empty value. `index` starts as the integer 0.
    ForInNext { dst: Out, object: In, state: In, index: InOut }
}

const _: () = assert!(size_of::<Instruction>() == 12);

impl Instruction {
    /// The branch target, if there is one. Those of `Switch` are in its table.
    pub fn jump(mut self) -> Option<Jump> {
        self.jump_mut().copied()
    }

    /// Whether execution can go on with the next instruction.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Jump { .. } | Self::Return { .. } | Self::ReturnUndefined {} | Self::Throw { .. })
    }
}
