//! Views that fold families of instructions into one form. The families exist to make the interpreter fast; a
//! compiler wants one case for each.

use smallvec::SmallVec;

use crate::{Comparison, Instruction, Jump, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Sar,
    Shr,
}

/// The right-hand side of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Int(i32),
}

/// A call or construction whose arguments are in registers.
pub struct CallView {
    pub dst: Register,
    pub callee: Register,
    /// `None` stands for `undefined`.
    pub this: Option<Register>,
    pub new_target: Option<Register>,
    pub args: SmallVec<[Register; 8]>,
}

impl Instruction {
    /// An arithmetic or bitwise instruction as `(op, dst, lhs, rhs)`.
    #[inline]
    pub fn as_binary(&self) -> Option<(BinaryOp, Register, Register, Operand)> {
        macro_rules! fold {
            ($($op:ident $($with_int:ident)?),*) => {
                match *self {
                    $(
                        Self::$op { dst, lhs, rhs } => Some((BinaryOp::$op, dst, lhs, Operand::Register(rhs))),
                        $(Self::$with_int { dst, lhs, rhs } => Some((BinaryOp::$op, dst, lhs, Operand::Int(rhs))),)?
                    )*
                    _ => None,
                }
            };
        }
        fold!(Add AddInt, Sub SubInt, Mul MulInt, Div DivInt, Rem RemInt, Pow, BitAnd BitAndInt, BitOr BitOrInt,
            BitXor BitXorInt, Shl ShlInt, Sar SarInt, Shr ShrInt)
    }

    /// A compare-and-branch as `(op, lhs, rhs, when, target)`.
    #[inline]
    pub fn as_compare_branch(&self) -> Option<(Comparison, Register, Operand, bool, Jump)> {
        macro_rules! fold {
            ($($op:ident $with_register:ident $with_int:ident),*) => {
                match *self {
                    $(
                        Self::$with_register { when, lhs, rhs, target } => {
                            Some((Comparison::$op, lhs, Operand::Register(rhs), when, target))
                        }
                        Self::$with_int { when, lhs, rhs, target } => {
                            Some((Comparison::$op, lhs, Operand::Int(rhs), when, target))
                        }
                    )*
                    _ => None,
                }
            };
        }
        fold!(
            Less JumpIfLess JumpIfLessInt,
            LessEqual JumpIfLessEqual JumpIfLessEqualInt,
            Greater JumpIfGreater JumpIfGreaterInt,
            GreaterEqual JumpIfGreaterEqual JumpIfGreaterEqualInt,
            Equal JumpIfEqual JumpIfEqualInt,
            StrictEqual JumpIfStrictEqual JumpIfStrictEqualInt
        )
    }

    pub fn as_call(&self) -> Option<CallView> {
        let (dst, callee, this, new_target, args) = match *self {
            Self::CallFunction { count, dst, callee, a, b, c } => {
                (dst, callee, None, None, [a, b, c][..count.into()].into())
            }
            Self::CallMethod { count, dst, callee, this, a, b } => {
                (dst, callee, Some(this), None, [a, b][..count.into()].into())
            }
            Self::Call { dst, callee, this, args } => (dst, callee, Some(this), None, args.iter().collect()),
            Self::Construct { dst, callee, new_target, args } => {
                (dst, callee, Some(args.first), Some(new_target), args.iter().skip(1).collect())
            }
            _ => return None,
        };
        Some(CallView { dst, callee, this, new_target, args })
    }
}
