//! What each vector operator computes, lane by lane.

use std::array::from_fn;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Sub};

use wasmparser::Operator::{self, *};

use super::arithmetic::Float;
use super::cpu::{Cpu, Instruction, Operand, conjure, handler};
use super::operands::Source;
use super::translate::Translator;

/// An argument of a vector operator: an operand, a lane's number, or nothing.
trait Argument: Copy {
    const IS_OPERAND: bool;
    fn read(cpu: &Cpu, field: u32) -> Self;
}

impl<T: Operand> Argument for T {
    const IS_OPERAND: bool = true;

    fn read(cpu: &Cpu, field: u32) -> T {
        cpu.get(field)
    }
}

#[derive(Clone, Copy)]
struct Lane(usize);

impl Argument for Lane {
    const IS_OPERAND: bool = false;

    fn read(_: &Cpu, field: u32) -> Lane {
        Lane(field as usize)
    }
}

/// Apart from its handler, so that the arrays it lends out are not the handler's locals.
#[inline(never)]
fn compute<A: Argument, B: Argument, C: Argument, R: Operand, F: Fn(A, B, C) -> R + Copy>(
    vm: crate::runtime::Vm,
    ip: *const Instruction,
    frame: *mut u64,
) {
    let cpu = Cpu::at(vm, ip, frame);
    let &Instruction { a, b, c, .. } = cpu.instruction();
    cpu.put(a, conjure::<F>()(A::read(&cpu, b), B::read(&cpu, c as u32), C::read(&cpu, (c >> 32) as u32)));
}

/// A vector with lanes of `T`.
trait Lanes<T>: Operand + AsRef<[T]> + AsMut<[T]> + Default {}

impl<T, const N: usize> Lanes<T> for [T; N] where [T; N]: Operand + Default {}

/// An integer or float that is the lane of one kind of vector.
trait Element: Copy {
    type Vector: Lanes<Self>;
    const ZEROS: Self;
    const ONES: Self;
}

macro_rules! elements {
    ($($type:ty: $ones:expr),*) => {$(
        impl Element for $type {
            type Vector = [$type; 16 / size_of::<$type>()];
            const ZEROS: Self = 0 as $type;
            const ONES: Self = $ones;
        }
    )*};
}

elements!(u8: !0, i8: !0, u16: !0, i16: !0, u32: !0, i32: !0, u64: !0, i64: !0);
elements!(f32: f32::from_bits(!0), f64: f64::from_bits(!0));

#[inline(always)]
fn build<T: Element>(lane: impl Fn(usize) -> T) -> T::Vector {
    let mut vector = T::Vector::default();
    vector.as_mut().iter_mut().enumerate().for_each(|(index, slot)| *slot = lane(index));
    vector
}

fn pseudo_minimum<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

fn pseudo_maximum<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { b } else { a }
}

/// The arms for the operators that every shape of integer has, or every shape of float.
macro_rules! by_shape {
    ($this:ident, $operator:ident, integers $unsigned:ty, $signed:ty, $scalar:ty:
        $splat:ident $extract:ident $replace:ident $eq:ident $ne:ident $lt:ident $gt:ident $le:ident $ge:ident
        $abs:ident $neg:ident $all_true:ident $bitmask:ident $shl:ident $shr_s:ident $shr_u:ident $add:ident $sub:ident
    ) => {
        by_shape!($this, $operator, any $signed, $scalar: $splat $extract $replace $eq $ne $lt $gt $le $ge);
        match *$operator {
            $abs => return $this.map(<$signed>::wrapping_abs),
            $neg => return $this.map(<$signed>::wrapping_neg),
            $all_true => return $this.one(|a: <$signed as Element>::Vector| u32::from(!a.contains(&0))),
            $bitmask => {
                return $this.one(|a: <$signed as Element>::Vector| {
                    a.iter().rev().fold(0, |mask, &lane| mask << 1 | u32::from(lane < 0))
                });
            }
            $shl => return $this.shift(<$unsigned>::wrapping_shl),
            $shr_s => return $this.shift(<$signed>::wrapping_shr),
            $shr_u => return $this.shift(<$unsigned>::wrapping_shr),
            $add => return $this.zip(<$signed>::wrapping_add),
            $sub => return $this.zip(<$signed>::wrapping_sub),
            _ => {}
        }
    };
    ($this:ident, $operator:ident, ordered $unsigned:ty, $signed:ty:
        $lt:ident $gt:ident $le:ident $ge:ident $min_s:ident $min_u:ident $max_s:ident $max_u:ident
    ) => {
        match *$operator {
            $lt => return $this.mask(|a: $unsigned, b| a < b),
            $gt => return $this.mask(|a: $unsigned, b| a > b),
            $le => return $this.mask(|a: $unsigned, b| a <= b),
            $ge => return $this.mask(|a: $unsigned, b| a >= b),
            $min_s => return $this.zip(<$signed>::min),
            $min_u => return $this.zip(<$unsigned>::min),
            $max_s => return $this.zip(<$signed>::max),
            $max_u => return $this.zip(<$unsigned>::max),
            _ => {}
        }
    };
    ($this:ident, $operator:ident, narrow $unsigned:ty, $signed:ty:
        $extract:ident $add_s:ident $add_u:ident $sub_s:ident $sub_u:ident $average:ident
    ) => {
        match *$operator {
            $extract { lane } => return $this.extract(lane, |a: $unsigned| u32::from(a)),
            $add_s => return $this.zip(<$signed>::saturating_add),
            $add_u => return $this.zip(<$unsigned>::saturating_add),
            $sub_s => return $this.zip(<$signed>::saturating_sub),
            $sub_u => return $this.zip(<$unsigned>::saturating_sub),
            $average => return $this.zip(|a: $unsigned, b| (u32::from(a) + u32::from(b)).div_ceil(2) as $unsigned),
            _ => {}
        }
    };
    ($this:ident, $operator:ident, floats $type:ty:
        $splat:ident $extract:ident $replace:ident $eq:ident $ne:ident $lt:ident $gt:ident $le:ident $ge:ident
        $ceil:ident $floor:ident $trunc:ident $nearest:ident $abs:ident $neg:ident $sqrt:ident $add:ident $sub:ident
        $mul:ident $div:ident $min:ident $max:ident $pmin:ident $pmax:ident
    ) => {
        by_shape!($this, $operator, any $type, $type: $splat $extract $replace $eq $ne $lt $gt $le $ge);
        match *$operator {
            $ceil => return $this.map(|a: $type| a.rounded(<$type>::ceil)),
            $floor => return $this.map(|a: $type| a.rounded(<$type>::floor)),
            $trunc => return $this.map(|a: $type| a.rounded(<$type>::trunc)),
            $nearest => return $this.map(|a: $type| a.rounded(<$type>::round_ties_even)),
            $abs => return $this.map(<$type>::abs),
            $neg => return $this.map(<$type as Neg>::neg),
            $sqrt => return $this.map(<$type>::sqrt),
            $add => return $this.zip(<$type as Add>::add),
            $sub => return $this.zip(<$type as Sub>::sub),
            $mul => return $this.zip(<$type as Mul>::mul),
            $div => return $this.zip(<$type as Div>::div),
            $min => return $this.zip(<$type>::least),
            $max => return $this.zip(<$type>::greatest),
            $pmin => return $this.zip(pseudo_minimum::<$type>),
            $pmax => return $this.zip(pseudo_maximum::<$type>),
            _ => {}
        }
    };
    ($this:ident, $operator:ident, any $type:ty, $scalar:ty:
        $splat:ident $extract:ident $replace:ident $eq:ident $ne:ident $lt:ident $gt:ident $le:ident $ge:ident
    ) => {
        match *$operator {
            $splat => return $this.one(|a: $scalar| build(|_| a as $type)),
            $extract { lane } => return $this.extract(lane, |a: $type| a as $scalar),
            $replace { lane } => {
                return $this.general(lane, |mut a: <$type as Element>::Vector, b: $scalar, Lane(lane)| {
                    a[lane] = b as $type;
                    a
                });
            }
            $eq => return $this.mask(|a: $type, b| a == b),
            $ne => return $this.mask(|a: $type, b| a != b),
            $lt => return $this.mask(|a: $type, b| a < b),
            $gt => return $this.mask(|a: $type, b| a > b),
            $le => return $this.mask(|a: $type, b| a <= b),
            $ge => return $this.mask(|a: $type, b| a >= b),
            _ => {}
        }
    };
}

impl Translator<'_> {
    pub(super) fn vector(&mut self, operator: &Operator) {
        by_shape!(self, operator, integers u8, i8, i32: I8x16Splat I8x16ExtractLaneS I8x16ReplaceLane I8x16Eq I8x16Ne
            I8x16LtS I8x16GtS I8x16LeS I8x16GeS I8x16Abs I8x16Neg I8x16AllTrue I8x16Bitmask I8x16Shl I8x16ShrS
            I8x16ShrU I8x16Add I8x16Sub);
        by_shape!(self, operator, integers u16, i16, i32: I16x8Splat I16x8ExtractLaneS I16x8ReplaceLane I16x8Eq I16x8Ne
            I16x8LtS I16x8GtS I16x8LeS I16x8GeS I16x8Abs I16x8Neg I16x8AllTrue I16x8Bitmask I16x8Shl I16x8ShrS
            I16x8ShrU I16x8Add I16x8Sub);
        by_shape!(self, operator, integers u32, i32, i32: I32x4Splat I32x4ExtractLane I32x4ReplaceLane I32x4Eq I32x4Ne
            I32x4LtS I32x4GtS I32x4LeS I32x4GeS I32x4Abs I32x4Neg I32x4AllTrue I32x4Bitmask I32x4Shl I32x4ShrS
            I32x4ShrU I32x4Add I32x4Sub);
        by_shape!(self, operator, integers u64, i64, i64: I64x2Splat I64x2ExtractLane I64x2ReplaceLane I64x2Eq I64x2Ne
            I64x2LtS I64x2GtS I64x2LeS I64x2GeS I64x2Abs I64x2Neg I64x2AllTrue I64x2Bitmask I64x2Shl I64x2ShrS
            I64x2ShrU I64x2Add I64x2Sub);
        by_shape!(self, operator, ordered u8, i8: I8x16LtU I8x16GtU I8x16LeU I8x16GeU I8x16MinS I8x16MinU I8x16MaxS
            I8x16MaxU);
        by_shape!(self, operator, ordered u16, i16: I16x8LtU I16x8GtU I16x8LeU I16x8GeU I16x8MinS I16x8MinU I16x8MaxS
            I16x8MaxU);
        by_shape!(self, operator, ordered u32, i32: I32x4LtU I32x4GtU I32x4LeU I32x4GeU I32x4MinS I32x4MinU I32x4MaxS
            I32x4MaxU);
        by_shape!(self, operator, narrow u8, i8: I8x16ExtractLaneU I8x16AddSatS I8x16AddSatU I8x16SubSatS I8x16SubSatU
            I8x16AvgrU);
        by_shape!(self, operator, narrow u16, i16: I16x8ExtractLaneU I16x8AddSatS I16x8AddSatU I16x8SubSatS I16x8SubSatU
            I16x8AvgrU);
        by_shape!(self, operator, floats f32: F32x4Splat F32x4ExtractLane F32x4ReplaceLane F32x4Eq F32x4Ne F32x4Lt
            F32x4Gt F32x4Le F32x4Ge F32x4Ceil F32x4Floor F32x4Trunc F32x4Nearest F32x4Abs F32x4Neg F32x4Sqrt F32x4Add
            F32x4Sub F32x4Mul F32x4Div F32x4Min F32x4Max F32x4PMin F32x4PMax);
        by_shape!(self, operator, floats f64: F64x2Splat F64x2ExtractLane F64x2ReplaceLane F64x2Eq F64x2Ne F64x2Lt
            F64x2Gt F64x2Le F64x2Ge F64x2Ceil F64x2Floor F64x2Trunc F64x2Nearest F64x2Abs F64x2Neg F64x2Sqrt F64x2Add
            F64x2Sub F64x2Mul F64x2Div F64x2Min F64x2Max F64x2PMin F64x2PMax);
        self.irregular(operator);
    }

    fn irregular(&mut self, operator: &Operator) {
        match *operator {
            V128Const { value } => self.vector_constant(value.i128() as u128),
            V128Not => self.one(<u128 as Not>::not),
            V128And => self.two(<u128 as BitAnd>::bitand),
            V128Or => self.two(<u128 as BitOr>::bitor),
            V128Xor => self.two(<u128 as BitXor>::bitxor),
            V128AndNot => self.two(|a: u128, b: u128| a & !b),
            V128Bitselect => self.general(0, |a: u128, b: u128, mask: u128| a & mask | b & !mask),
            V128AnyTrue => self.one(|a: u128| u32::from(a != 0)),
            I8x16Shuffle { lanes } => {
                self.vector_constant(u128::from_le_bytes(lanes));
                self.general(0, |a: [u8; 16], b: [u8; 16], lanes: [u8; 16]| {
                    lanes.map(|lane| [a, b].as_flattened()[usize::from(lane % 32)])
                });
            }
            I8x16Swizzle => {
                self.two(|a: [u8; 16], lanes: [u8; 16]| lanes.map(|lane| a.get(usize::from(lane)).map_or(0, |&a| a)));
            }
            I8x16Popcnt => self.map(|a: u8| a.count_ones() as u8),
            I16x8Mul => self.zip(u16::wrapping_mul),
            I32x4Mul => self.zip(u32::wrapping_mul),
            I64x2Mul => self.zip(u64::wrapping_mul),
            I16x8Q15MulrSatS => self.zip(|a: i16, b| ((i32::from(a) * i32::from(b) + 0x4000) >> 15).min(0x7fff) as i16),
            I8x16NarrowI16x8S => self.narrow(|a: i16| a.clamp(-0x80, 0x7f) as i8),
            I8x16NarrowI16x8U => self.narrow(|a: i16| a.clamp(0, 0xff) as u8),
            I16x8NarrowI32x4S => self.narrow(|a: i32| a.clamp(-0x8000, 0x7fff) as i16),
            I16x8NarrowI32x4U => self.narrow(|a: i32| a.clamp(0, 0xffff) as u16),
            I16x8ExtendLowI8x16S => self.map(|a: i8| i16::from(a)),
            I16x8ExtendLowI8x16U => self.map(|a: u8| u16::from(a)),
            I32x4ExtendLowI16x8S => self.map(|a: i16| i32::from(a)),
            I32x4ExtendLowI16x8U => self.map(|a: u16| u32::from(a)),
            I64x2ExtendLowI32x4S => self.map(|a: i32| i64::from(a)),
            I64x2ExtendLowI32x4U => self.map(|a: u32| u64::from(a)),
            I16x8ExtendHighI8x16S => self.extend_high::<i8, i16>(),
            I16x8ExtendHighI8x16U => self.extend_high::<u8, u16>(),
            I32x4ExtendHighI16x8S => self.extend_high::<i16, i32>(),
            I32x4ExtendHighI16x8U => self.extend_high::<u16, u32>(),
            I64x2ExtendHighI32x4S => self.extend_high::<i32, i64>(),
            I64x2ExtendHighI32x4U => self.extend_high::<u32, u64>(),
            I16x8ExtAddPairwiseI8x16S => self.add_pairs::<i8, i16>(),
            I16x8ExtAddPairwiseI8x16U => self.add_pairs::<u8, u16>(),
            I32x4ExtAddPairwiseI16x8S => self.add_pairs::<i16, i32>(),
            I32x4ExtAddPairwiseI16x8U => self.add_pairs::<u16, u32>(),
            I32x4DotI16x8S => self.two(|a: [i16; 8], b: [i16; 8]| -> [i32; 4] {
                let product = |lane: usize| i32::from(a[lane]) * i32::from(b[lane]);
                from_fn(|lane| product(2 * lane).wrapping_add(product(2 * lane + 1)))
            }),
            I16x8RelaxedDotI8x16I7x16S => self.two(|a: [i8; 16], b: [i8; 16]| -> [i16; 8] {
                let product = |lane: usize| i16::from(a[lane]) * i16::from(b[lane]);
                from_fn(|lane| product(2 * lane).wrapping_add(product(2 * lane + 1)))
            }),
            I32x4TruncSatF32x4S => self.map(|a: f32| a as i32),
            I32x4TruncSatF32x4U => self.map(|a: f32| a as u32),
            I32x4TruncSatF64x2SZero => self.map(|a: f64| a as i32),
            I32x4TruncSatF64x2UZero => self.map(|a: f64| a as u32),
            F32x4ConvertI32x4S => self.map(|a: i32| a as f32),
            F32x4ConvertI32x4U => self.map(|a: u32| a as f32),
            F64x2ConvertLowI32x4S => self.map(|a: i32| f64::from(a)),
            F64x2ConvertLowI32x4U => self.map(|a: u32| f64::from(a)),
            F32x4DemoteF64x2Zero => self.map(|a: f64| a as f32),
            F64x2PromoteLowF32x4 => self.map(|a: f32| f64::from(a)),
            _ => unreachable!("validation refuses {operator:?}"),
        }
    }

    pub(super) fn vector_constant(&mut self, bits: u128) {
        self.push(Source::Constant(bits as u64), false);
        self.push(Source::Constant((bits >> 64) as u64), false);
        self.settle_top(2);
        self.truncate(self.stack.len() - 2);
        self.push(Source::Slot(self.top()), true);
    }

    /// Any argument that is not an operand gets `lane`.
    fn general<A: Argument, B: Argument, C: Argument, R: Operand, F: Fn(A, B, C) -> R + Copy>(
        &mut self,
        lane: u8,
        _: F,
    ) {
        let mut field = |is_operand| if is_operand { self.pop_slot() } else { lane.into() };
        let (third, second, first) = (field(C::IS_OPERAND), field(B::IS_OPERAND), field(A::IS_OPERAND));
        let result = self.result(R::CLASS);
        self.accumulators = [None; 3];
        let run = handler(|cpu| {
            compute::<A, B, C, R, F>(cpu.vm, cpu.ip, cpu.frame);
            cpu.reload().next()
        });
        self.emit(run, result, first, u64::from(second) | u64::from(third) << 32);
    }

    fn one<A: Operand, R: Operand>(&mut self, apply: impl Fn(A) -> R + Copy) {
        self.general(0, move |a, _: Lane, _: Lane| apply(a));
    }

    fn two<A: Operand, B: Operand, R: Operand>(&mut self, apply: impl Fn(A, B) -> R + Copy) {
        self.general(0, move |a, b, _: Lane| apply(a, b));
    }

    fn extract<T: Element, R: Operand>(&mut self, lane: u8, convert: impl Fn(T) -> R + Copy) {
        self.general(lane, move |a: T::Vector, Lane(lane), _: Lane| convert(a.as_ref()[lane]));
    }

    /// Lanes that the operand lacks are zero, and those that the result lacks are dropped.
    fn map<T: Element, R: Element>(&mut self, apply: impl Fn(T) -> R + Copy) {
        self.one(move |a: T::Vector| build(|lane| a.as_ref().get(lane).map_or(R::ZEROS, |&a| apply(a))));
    }

    fn zip<T: Element>(&mut self, apply: impl Fn(T, T) -> T + Copy) {
        self.two(move |a: T::Vector, b: T::Vector| build(|lane| apply(a.as_ref()[lane], b.as_ref()[lane])));
    }

    fn mask<T: Element>(&mut self, test: impl Fn(T, T) -> bool + Copy) {
        self.zip(move |a, b| if test(a, b) { T::ONES } else { T::ZEROS });
    }

    fn shift<T: Element>(&mut self, apply: impl Fn(T, u32) -> T + Copy) {
        self.two(move |a: T::Vector, count: u32| build(|lane| apply(a.as_ref()[lane], count)));
    }

    fn narrow<T: Element, R: Element>(&mut self, saturate: impl Fn(T) -> R + Copy) {
        self.two(move |a: T::Vector, b: T::Vector| {
            let lanes = a.as_ref().len();
            build(|lane| saturate(if lane < lanes { a.as_ref()[lane] } else { b.as_ref()[lane - lanes] }))
        });
    }

    fn extend_high<T: Element, R: Element + From<T>>(&mut self) {
        self.one(|a: T::Vector| build(|lane| R::from(a.as_ref()[a.as_ref().len() / 2 + lane])));
    }

    fn add_pairs<T: Element, R: Element + From<T> + Add<Output = R>>(&mut self) {
        self.one(|a: T::Vector| build(|lane| R::from(a.as_ref()[2 * lane]) + R::from(a.as_ref()[2 * lane + 1])));
    }
}
