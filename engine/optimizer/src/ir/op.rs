//! The operations of the IR. They are close to the machine: the graph builder has already chosen a meaning for each
//! bytecode, and spelled it out as tests, guards, loads and arithmetic.

use tierup_backend::Helper;

use super::{Field, Graph, LayoutId, Location, Node, ShapeSet, Type};

/// How a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rep {
    None,
    /// A boxed value, or a pointer to any cell.
    Tagged,
    Int32,
    Float64,
    Bool,
    /// An address outside the heap.
    Word,
}

impl Rep {
    pub fn any_type(self) -> Type {
        match self {
            Rep::None => Type::empty(),
            Rep::Tagged => Type::all(),
            Rep::Int32 => Type::INT32,
            Rep::Float64 => Type::NUMBER,
            Rep::Bool => Type::BOOLEAN,
            Rep::Word => Type::INTERNAL,
        }
    }
}

/// Unchecked division and remainder give 0 for a divisor of 0, as `(a / b) | 0` does. Shifts use five bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    UnsignedDiv,
    UnsignedRem,
    And,
    Or,
    Xor,
    Shl,
    Sar,
    Shr,
}

impl IntOp {
    pub fn evaluate(self, a: i32, b: i32) -> i32 {
        match self {
            IntOp::Add => a.wrapping_add(b),
            IntOp::Sub => a.wrapping_sub(b),
            IntOp::Mul => a.wrapping_mul(b),
            IntOp::Div | IntOp::Rem | IntOp::UnsignedDiv | IntOp::UnsignedRem if b == 0 => 0,
            IntOp::Div => a.wrapping_div(b),
            IntOp::Rem => a.wrapping_rem(b),
            IntOp::UnsignedDiv => (a as u32 / b as u32) as i32,
            IntOp::UnsignedRem => (a as u32 % b as u32) as i32,
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::Shl => a.wrapping_shl(b as u32),
            IntOp::Sar => a.wrapping_shr(b as u32),
            IntOp::Shr => (a as u32).wrapping_shr(b as u32) as i32,
        }
    }

    /// JavaScript's result for one of the five operations that can be checked.
    pub fn exact(self, a: f64, b: f64) -> f64 {
        match self {
            IntOp::Add => a + b,
            IntOp::Sub => a - b,
            IntOp::Mul => a * b,
            IntOp::Div => a / b,
            _ => a % b,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Rounds to the nearest 32-bit float.
    Single,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Equal,
    Less,
    LessEqual,
    /// Unsigned.
    Below,
    BelowEqual,
}

impl Condition {
    pub fn unsigned(self) -> Condition {
        match self {
            Condition::Less => Condition::Below,
            Condition::LessEqual => Condition::BelowEqual,
            other => other,
        }
    }

    pub fn evaluate(self, a: i32, b: i32) -> bool {
        match self {
            Condition::Equal => a == b,
            Condition::Less => a < b,
            Condition::LessEqual => a <= b,
            Condition::Below => (a as u32) < b as u32,
            Condition::BelowEqual => a as u32 <= b as u32,
        }
    }
}

/// What an operation does besides giving a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// The same inputs always give the same value.
    Pure,
    Guard,
    Reads(Location),
    /// Gives a new cell or reads memory that the IR does not track. It can be dropped, but not moved or shared.
    Fresh,
    Writes(Location),
    /// May run arbitrary code, or throw.
    Anything,
    Control,
}

/// A Rust function that compiled code calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub helper: &'static Helper,
    pub effect: Effect,
    pub rep: Rep,
    pub ty: Type,
}

impl Callee {
    /// A helper that may do anything, and gives a tagged value.
    pub fn acting(helper: &'static Helper, ty: Type) -> Callee {
        Callee { helper, effect: Effect::Anything, rep: Rep::Tagged, ty }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Removed,
    /// A removed allocation, which only frame states mention.
    Virtual,
    Constant(u64),
    /// A parameter of the native function.
    Parameter(u8, Rep),
    Phi,

    Box,
    /// These three take a tagged value that is known to be an int32 or, for the last two, any number.
    UnboxInt32,
    NumberToInt32,
    NumberToFloat64,
    Int32ToFloat64,
    Uint32ToFloat64,
    BoolToInt32,
    /// ECMAScript's ToInt32.
    TruncateFloat64,
    /// For a double that has passed `IsInt32Valued`.
    Float64ToInt32,

    /// Wraps around.
    Int(IntOp),
    /// Exits unless the result is an int32, which minus zero counts as if `minus_zero` is false.
    Checked {
        op: IntOp,
        minus_zero: bool,
    },
    /// Gives its int32, which a rounding had no need to change. It stays as a use, since a checked quotient that only
    /// `| 0` used would lose its check, and round towards zero.
    Rounded,
    CountLeadingZeros,
    Float(FloatOp),

    /// Of two int32s or two doubles.
    Compare(Condition),
    /// Whether two tagged values or words have the same bits.
    Same,
    /// `known` is what the value is known to be, which spares parts of the test.
    Is {
        wanted: Type,
        known: Type,
    },
    IsInt32Valued {
        any_zero: bool,
    },
    /// Whether the result of a call is the exception sentinel, which is outside every type.
    IsException,
    ToBoolean {
        known: Type,
    },
    /// Strict equality of a value of type `known` with a string.
    EqualsString {
        known: Type,
    },
    /// Of a cell. The type is that of everything with one of the shapes.
    HasShape(ShapeSet, Type),
    Not,
    /// `[condition, if true, if false]`
    Select,
    /// Exits unless the condition has this value.
    Guard(bool),

    /// `[base]` or `[base, index]`
    Load(Field),
    /// `[base, value]` or `[base, value, index]`
    Store(Field),
    /// One input for each field of the layout.
    Allocate(LayoutId),
    /// The address of a string's units. It flattens a rope.
    StringUnits,
    /// `[string, its units, index]`
    StringUnit,
    /// `[object, prototype]`: 0 if the one inherits from the other, or else the kind of the object that ends its chain.
    SearchPrototypes,
    Helper(Callee),
    /// Shows three values to the `Probe` at this address.
    Probe(usize),
    /// `[a, b, c, list...]` calls `helper(vm, a, b, c, count)`, with the list above the VM stack's top.
    CallWithList(Callee),
    /// `[code, callee, this, arguments...]`
    Call,
    /// Returns from the function if its input is the exception sentinel.
    Rethrow,
    /// Returns from the function if the program is being terminated.
    Poll,

    Jump,
    /// The first successor is taken if the input is true.
    Branch,
    /// Indexes `Graph::switch_tables`. The first successor takes values outside the table.
    Switch(u32),
    Return,
    Exit,
}

impl Op {
    pub const fn is(wanted: Type) -> Op {
        Op::Is { wanted, known: Type::all() }
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch(_) | Op::Return | Op::Exit)
    }

    pub fn may_exit(self) -> bool {
        matches!(self, Op::Guard(_) | Op::Checked { .. } | Op::Exit | Op::Jump)
    }

    /// Whether it may allocate. A test that is lowered where it is used counts against its guard or branch.
    pub fn may_collect(self) -> bool {
        matches!(
            self,
            Op::Allocate(_)
                | Op::StringUnits
                | Op::EqualsString { .. }
                | Op::Helper(_)
                | Op::Probe(_)
                | Op::CallWithList(_)
                | Op::Call
        )
    }

    pub fn is_removable(self) -> bool {
        matches!(self.effect(), Effect::Pure | Effect::Reads(_) | Effect::Fresh)
    }

    pub fn effect(self) -> Effect {
        match self {
            Op::Guard(_) => Effect::Guard,
            Op::Load(Field { location: Location::Immutable, .. }) => Effect::Pure,
            Op::Load(field) => Effect::Reads(field.location),
            Op::HasShape(..) | Op::SearchPrototypes => Effect::Reads(Location::Shape),
            Op::Store(field) => Effect::Writes(field.location),
            Op::Allocate(_) | Op::Phi => Effect::Fresh,
            Op::Helper(callee) | Op::CallWithList(callee) => callee.effect,
            Op::Call => Effect::Anything,
            Op::Rethrow | Op::Poll | Op::Probe(_) => Effect::Control,
            _ if self.is_terminator() => Effect::Control,
            _ => Effect::Pure,
        }
    }

    pub(super) fn result(self, graph: &Graph, inputs: &[Node]) -> (Rep, Type) {
        let rep = match self {
            Op::Box => return (Rep::Tagged, graph[inputs[0]].ty),
            Op::Select => return (graph[inputs[1]].rep, graph[inputs[1]].ty | graph[inputs[2]].ty),
            Op::Load(field) => return (field.rep(), field.ty),
            Op::Allocate(layout) => return (Rep::Tagged, graph[layout].ty),
            Op::Helper(callee) | Op::CallWithList(callee) => return (callee.rep, callee.ty),
            Op::StringUnits => Rep::Word,
            Op::StringUnit | Op::SearchPrototypes => Rep::Int32,
            Op::Call => return (Rep::Tagged, Type::VALUE),
            Op::Parameter(_, Rep::Tagged) => return (Rep::Tagged, Type::VALUE | Type::EMPTY),
            Op::Parameter(_, rep) => rep,
            Op::UnboxInt32 | Op::NumberToInt32 | Op::BoolToInt32 | Op::TruncateFloat64 | Op::Float64ToInt32 => {
                Rep::Int32
            }
            Op::Int(_) | Op::Checked { .. } | Op::Rounded | Op::CountLeadingZeros => Rep::Int32,
            Op::NumberToFloat64 | Op::Int32ToFloat64 | Op::Uint32ToFloat64 | Op::Float(_) => Rep::Float64,
            Op::Compare(_) | Op::Same | Op::Is { .. } | Op::IsInt32Valued { .. } | Op::ToBoolean { .. } => Rep::Bool,
            Op::HasShape(..) | Op::Not | Op::IsException | Op::EqualsString { .. } => Rep::Bool,
            _ => Rep::None,
        };
        (rep, rep.any_type())
    }
}
