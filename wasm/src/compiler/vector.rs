//! Vector operators. Each one's name says which lanes its vector operands have.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I16X8, I32, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use cranelift_frontend::FunctionBuilder;
use wasmparser::Operator::{self, *};

use super::Translator;
use super::access::LITTLE_ENDIAN;

pub(super) fn constant(builder: &mut FunctionBuilder, bytes: [u8; 16]) -> Value {
    let constant = builder.func.dfg.constants.insert(bytes.as_slice().into());
    builder.ins().vconst(I8X16, constant)
}

/// Gives a vector other lanes, and leaves a scalar as it is.
fn cast(builder: &mut FunctionBuilder, value: Value, lanes: Type) -> Value {
    let ty = builder.func.dfg.value_type(value);
    if ty.is_vector() && ty != lanes { builder.ins().bitcast(lanes, LITTLE_ENDIAN, value) } else { value }
}

/// The last shape in a name: `I16x8ExtendLowI8x16S` reads 8-bit lanes.
fn lanes_in_name(name: &str) -> Type {
    let shapes =
        [("I8x16", I8X16), ("I16x8", I16X8), ("I32x4", I32X4), ("I64x2", I64X2), ("F32x4", F32X4), ("F64x2", F64X2)];
    let found = shapes.into_iter().filter_map(|(shape, lanes)| Some((name.rfind(shape)?, lanes)));
    found.max_by_key(|&(position, _)| position).map_or(I8X16, |(_, lanes)| lanes)
}

fn name(operator: &Operator) -> &'static str {
    macro_rules! names {
        ($(@$proposal:ident $name:ident $({ $($field:ident: $type:ty),* })? => $visit:ident ($($notes:tt)*))*) => {
            match operator {
                $($name { .. } => stringify!($name),)*
                _ => "",
            }
        };
    }
    wasmparser::for_each_visit_simd_operator!(names)
}

/// Adds neighbouring lanes of a result that is twice as wide as its operands, and so comes in two halves.
fn add_pairs(builder: &mut FunctionBuilder, mut half: impl FnMut(&mut FunctionBuilder, bool) -> Value) -> Value {
    let (low, high) = (half(builder, false), half(builder, true));
    builder.ins().iadd_pairwise(low, high)
}

fn widen(builder: &mut FunctionBuilder, value: Value, is_signed: bool, is_high: bool) -> Value {
    match (is_signed, is_high) {
        (true, false) => builder.ins().swiden_low(value),
        (true, true) => builder.ins().swiden_high(value),
        (false, false) => builder.ins().uwiden_low(value),
        (false, true) => builder.ins().uwiden_high(value),
    }
}

impl Translator<'_, '_> {
    pub(super) fn vector(&mut self, operator: &Operator) {
        let lanes = lanes_in_name(name(operator));
        macro_rules! unary {
            ($name:ident $(, $before:expr)*) => { self.one(lanes, |builder, a| builder.ins().$name($($before,)* a)) };
        }
        macro_rules! binary {
            ($name:ident $(, $before:expr)*) => {
                self.two(lanes, |builder, a, b| builder.ins().$name($($before,)* a, b))
            };
        }
        match *operator {
            I8x16Eq | I16x8Eq | I32x4Eq | I64x2Eq => binary!(icmp, IntCC::Equal),
            I8x16Ne | I16x8Ne | I32x4Ne | I64x2Ne => binary!(icmp, IntCC::NotEqual),
            I8x16LtS | I16x8LtS | I32x4LtS | I64x2LtS => binary!(icmp, IntCC::SignedLessThan),
            I8x16GtS | I16x8GtS | I32x4GtS | I64x2GtS => binary!(icmp, IntCC::SignedGreaterThan),
            I8x16LeS | I16x8LeS | I32x4LeS | I64x2LeS => binary!(icmp, IntCC::SignedLessThanOrEqual),
            I8x16GeS | I16x8GeS | I32x4GeS | I64x2GeS => binary!(icmp, IntCC::SignedGreaterThanOrEqual),
            I8x16LtU | I16x8LtU | I32x4LtU => binary!(icmp, IntCC::UnsignedLessThan),
            I8x16GtU | I16x8GtU | I32x4GtU => binary!(icmp, IntCC::UnsignedGreaterThan),
            I8x16LeU | I16x8LeU | I32x4LeU => binary!(icmp, IntCC::UnsignedLessThanOrEqual),
            I8x16GeU | I16x8GeU | I32x4GeU => binary!(icmp, IntCC::UnsignedGreaterThanOrEqual),
            F32x4Eq | F64x2Eq => binary!(fcmp, FloatCC::Equal),
            F32x4Ne | F64x2Ne => binary!(fcmp, FloatCC::NotEqual),
            F32x4Lt | F64x2Lt => binary!(fcmp, FloatCC::LessThan),
            F32x4Gt | F64x2Gt => binary!(fcmp, FloatCC::GreaterThan),
            F32x4Le | F64x2Le => binary!(fcmp, FloatCC::LessThanOrEqual),
            F32x4Ge | F64x2Ge => binary!(fcmp, FloatCC::GreaterThanOrEqual),
            I8x16Add | I16x8Add | I32x4Add | I64x2Add => binary!(iadd),
            I8x16Sub | I16x8Sub | I32x4Sub | I64x2Sub => binary!(isub),
            I16x8Mul | I32x4Mul | I64x2Mul => binary!(imul),
            I8x16AddSatS | I16x8AddSatS => binary!(sadd_sat),
            I8x16AddSatU | I16x8AddSatU => binary!(uadd_sat),
            I8x16SubSatS | I16x8SubSatS => binary!(ssub_sat),
            I8x16SubSatU | I16x8SubSatU => binary!(usub_sat),
            I8x16AvgrU | I16x8AvgrU => binary!(avg_round),
            I8x16MinS | I16x8MinS | I32x4MinS => binary!(smin),
            I8x16MinU | I16x8MinU | I32x4MinU => binary!(umin),
            I8x16MaxS | I16x8MaxS | I32x4MaxS => binary!(smax),
            I8x16MaxU | I16x8MaxU | I32x4MaxU => binary!(umax),
            F32x4Add | F64x2Add => binary!(fadd),
            F32x4Sub | F64x2Sub => binary!(fsub),
            F32x4Mul | F64x2Mul => binary!(fmul),
            F32x4Div | F64x2Div => binary!(fdiv),
            F32x4Min | F64x2Min => binary!(fmin),
            F32x4Max | F64x2Max => binary!(fmax),
            I8x16Abs | I16x8Abs | I32x4Abs | I64x2Abs => unary!(iabs),
            I8x16Neg | I16x8Neg | I32x4Neg | I64x2Neg => unary!(ineg),
            F32x4Abs | F64x2Abs => unary!(fabs),
            F32x4Neg | F64x2Neg => unary!(fneg),
            F32x4Sqrt | F64x2Sqrt => unary!(sqrt),
            F32x4Ceil | F64x2Ceil => unary!(ceil),
            F32x4Floor | F64x2Floor => unary!(floor),
            F32x4Trunc | F64x2Trunc => unary!(trunc),
            F32x4Nearest | F64x2Nearest => unary!(nearest),
            I8x16Shl | I16x8Shl | I32x4Shl | I64x2Shl => binary!(ishl),
            I8x16ShrS | I16x8ShrS | I32x4ShrS | I64x2ShrS => binary!(sshr),
            I8x16ShrU | I16x8ShrU | I32x4ShrU | I64x2ShrU => binary!(ushr),
            I16x8ExtendLowI8x16S | I32x4ExtendLowI16x8S | I64x2ExtendLowI32x4S => unary!(swiden_low),
            I16x8ExtendLowI8x16U | I32x4ExtendLowI16x8U | I64x2ExtendLowI32x4U => unary!(uwiden_low),
            I16x8ExtendHighI8x16S | I32x4ExtendHighI16x8S | I64x2ExtendHighI32x4S => unary!(swiden_high),
            I16x8ExtendHighI8x16U | I32x4ExtendHighI16x8U | I64x2ExtendHighI32x4U => unary!(uwiden_high),
            I8x16NarrowI16x8S | I16x8NarrowI32x4S => binary!(snarrow),
            I8x16NarrowI16x8U | I16x8NarrowI32x4U => binary!(unarrow),
            I16x8Q15MulrSatS => binary!(sqmul_round_sat),
            I8x16Swizzle => binary!(swizzle),
            I8x16Popcnt => unary!(popcnt),
            V128Not => unary!(bnot),
            V128And => binary!(band),
            V128Or => binary!(bor),
            V128Xor => binary!(bxor),
            V128AndNot => binary!(band_not),
            I8x16Bitmask | I16x8Bitmask | I32x4Bitmask | I64x2Bitmask => unary!(vhigh_bits, I32),
            V128AnyTrue => {
                unary!(vany_true);
                self.widen_truth();
            }
            I8x16AllTrue | I16x8AllTrue | I32x4AllTrue | I64x2AllTrue => {
                unary!(vall_true);
                self.widen_truth();
            }
            I32x4TruncSatF32x4S => unary!(fcvt_to_sint_sat, I32X4),
            I32x4TruncSatF32x4U => unary!(fcvt_to_uint_sat, I32X4),
            F32x4ConvertI32x4S => unary!(fcvt_from_sint, F32X4),
            F32x4ConvertI32x4U => unary!(fcvt_from_uint, F32X4),
            F32x4DemoteF64x2Zero => unary!(fvdemote),
            F64x2PromoteLowF32x4 => unary!(fvpromote_low),
            _ => self.composite(operator, lanes),
        }
        self.unary(|builder, result| cast(builder, result, I8X16));
    }

    /// The operators that are not one CLIF instruction on their operands.
    fn composite(&mut self, operator: &Operator, lanes: Type) {
        match *operator {
            V128Const { value } => self.stack.push(constant(self.builder, *value.bytes())),
            V128Bitselect => {
                let mask = self.pop();
                self.binary(|builder, a, b| builder.ins().bitselect(mask, a, b));
            }
            I8x16Shuffle { lanes } => {
                let mask = self.builder.func.dfg.immediates.push(lanes.as_slice().into());
                self.binary(|builder, a, b| builder.ins().shuffle(a, b, mask));
            }
            I8x16Splat | I16x8Splat | I32x4Splat | I64x2Splat | F32x4Splat | F64x2Splat => {
                self.reduce_to_lane(lanes);
                self.unary(|builder, a| builder.ins().splat(lanes, a));
            }
            I8x16ReplaceLane { lane }
            | I16x8ReplaceLane { lane }
            | I32x4ReplaceLane { lane }
            | I64x2ReplaceLane { lane }
            | F32x4ReplaceLane { lane }
            | F64x2ReplaceLane { lane } => {
                self.reduce_to_lane(lanes);
                self.two(lanes, |builder, a, b| builder.ins().insertlane(a, b, lane));
            }
            I32x4ExtractLane { lane }
            | I64x2ExtractLane { lane }
            | F32x4ExtractLane { lane }
            | F64x2ExtractLane { lane } => self.extract(lanes, lane),
            I8x16ExtractLaneS { lane } | I16x8ExtractLaneS { lane } => {
                self.extract(lanes, lane);
                self.unary(|builder, a| builder.ins().sextend(I32, a));
            }
            I8x16ExtractLaneU { lane } | I16x8ExtractLaneU { lane } => {
                self.extract(lanes, lane);
                self.unary(|builder, a| builder.ins().uextend(I32, a));
            }
            F32x4PMin | F64x2PMin | F32x4PMax | F64x2PMax => self.two(lanes, |builder, a, b| {
                let (less, more) = if matches!(operator, F32x4PMin | F64x2PMin) { (b, a) } else { (a, b) };
                let takes_second = builder.ins().fcmp(FloatCC::LessThan, less, more);
                let takes_second = cast(builder, takes_second, lanes);
                builder.ins().bitselect(takes_second, b, a)
            }),
            I16x8ExtAddPairwiseI8x16S | I32x4ExtAddPairwiseI16x8S => {
                self.one(lanes, |builder, a| add_pairs(builder, |builder, is_high| widen(builder, a, true, is_high)));
            }
            I16x8ExtAddPairwiseI8x16U | I32x4ExtAddPairwiseI16x8U => {
                self.one(lanes, |builder, a| add_pairs(builder, |builder, is_high| widen(builder, a, false, is_high)));
            }
            I32x4DotI16x8S | I16x8RelaxedDotI8x16I7x16S => self.two(lanes, |builder, a, b| {
                add_pairs(builder, |builder, is_high| {
                    let [a, b] = [a, b].map(|operand| widen(builder, operand, true, is_high));
                    builder.ins().imul(a, b)
                })
            }),
            F64x2ConvertLowI32x4S => self.one(lanes, |builder, a| {
                let wide = builder.ins().swiden_low(a);
                builder.ins().fcvt_from_sint(F64X2, wide)
            }),
            F64x2ConvertLowI32x4U => self.one(lanes, |builder, a| {
                let wide = builder.ins().uwiden_low(a);
                builder.ins().fcvt_from_uint(F64X2, wide)
            }),
            I32x4TruncSatF64x2SZero => self.one(lanes, |builder, a| {
                let (wide, zeros) = (builder.ins().fcvt_to_sint_sat(I64X2, a), wide_zeros(builder));
                builder.ins().snarrow(wide, zeros)
            }),
            I32x4TruncSatF64x2UZero => self.one(lanes, |builder, a| {
                let (wide, zeros) = (builder.ins().fcvt_to_uint_sat(I64X2, a), wide_zeros(builder));
                builder.ins().uunarrow(wide, zeros)
            }),
            _ => unreachable!("validation refuses {operator:?}"),
        }
    }

    fn one(&mut self, lanes: Type, apply: impl FnOnce(&mut FunctionBuilder, Value) -> Value) {
        self.unary(|builder, a| cast(builder, a, lanes));
        self.unary(apply);
    }

    fn two(&mut self, lanes: Type, apply: impl FnOnce(&mut FunctionBuilder, Value, Value) -> Value) {
        let right = self.pop();
        let right = cast(self.builder, right, lanes);
        self.one(lanes, |builder, left| apply(builder, left, right));
    }

    fn extract(&mut self, lanes: Type, lane: u8) {
        self.one(lanes, |builder, a| builder.ins().extractlane(a, lane));
    }

    fn reduce_to_lane(&mut self, lanes: Type) {
        if lanes.lane_bits() < 32 {
            self.unary(|builder, a| builder.ins().ireduce(lanes.lane_type(), a));
        }
    }
}

/// Cranelift matches this constant, with these lanes, as part of the narrowing conversions.
fn wide_zeros(builder: &mut FunctionBuilder) -> Value {
    let zeros = builder.func.dfg.constants.insert([0; 16].as_slice().into());
    builder.ins().vconst(I64X2, zeros)
}
