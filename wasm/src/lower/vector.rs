//! Vector instructions that are combinations of others. Each relaxed instruction becomes its deterministic form, so
//! that every tier and every processor gives the same result.

use wasmparser::MemArg;
use wasmparser::Operator::{self, *};

use super::Lowering;
use super::ir::{Access, Op};
use crate::types::Kind;

/// The scalar that holds what an instruction reads or writes.
fn scalar(memarg: MemArg) -> Access {
    Access::unsigned(if memarg.max_align == 3 { Kind::I64 } else { Kind::I32 }, 1 << memarg.max_align)
}

impl<'a> Lowering<'a> {
    #[inline]
    pub(super) fn vector(&mut self, operator: &Operator) -> bool {
        match *operator {
            V128Load8Splat { memarg } => self.load_then(memarg, [I8x16Splat]),
            V128Load16Splat { memarg } => self.load_then(memarg, [I16x8Splat]),
            V128Load32Splat { memarg } => self.load_then(memarg, [I32x4Splat]),
            V128Load64Splat { memarg } => self.load_then(memarg, [I64x2Splat]),
            V128Load8x8S { memarg } => self.load_then(memarg, [I64x2Splat, I16x8ExtendLowI8x16S]),
            V128Load8x8U { memarg } => self.load_then(memarg, [I64x2Splat, I16x8ExtendLowI8x16U]),
            V128Load16x4S { memarg } => self.load_then(memarg, [I64x2Splat, I32x4ExtendLowI16x8S]),
            V128Load16x4U { memarg } => self.load_then(memarg, [I64x2Splat, I32x4ExtendLowI16x8U]),
            V128Load32x2S { memarg } => self.load_then(memarg, [I64x2Splat, I64x2ExtendLowI32x4S]),
            V128Load32x2U { memarg } => self.load_then(memarg, [I64x2Splat, I64x2ExtendLowI32x4U]),
            V128Load32Zero { memarg } => self.load_into_zero(memarg, I32x4ReplaceLane { lane: 0 }),
            V128Load64Zero { memarg } => self.load_into_zero(memarg, I64x2ReplaceLane { lane: 0 }),
            V128Load8Lane { memarg, lane } => self.load_lane(memarg, I8x16ReplaceLane { lane }),
            V128Load16Lane { memarg, lane } => self.load_lane(memarg, I16x8ReplaceLane { lane }),
            V128Load32Lane { memarg, lane } => self.load_lane(memarg, I32x4ReplaceLane { lane }),
            V128Load64Lane { memarg, lane } => self.load_lane(memarg, I64x2ReplaceLane { lane }),
            V128Store8Lane { memarg, lane } => self.store_lane(memarg, I8x16ExtractLaneU { lane }),
            V128Store16Lane { memarg, lane } => self.store_lane(memarg, I16x8ExtractLaneU { lane }),
            V128Store32Lane { memarg, lane } => self.store_lane(memarg, I32x4ExtractLane { lane }),
            V128Store64Lane { memarg, lane } => self.store_lane(memarg, I64x2ExtractLane { lane }),

            I16x8ExtMulLowI8x16S => self.extend_then(I16x8ExtendLowI8x16S, I16x8Mul),
            I16x8ExtMulLowI8x16U => self.extend_then(I16x8ExtendLowI8x16U, I16x8Mul),
            I16x8ExtMulHighI8x16S => self.extend_then(I16x8ExtendHighI8x16S, I16x8Mul),
            I16x8ExtMulHighI8x16U => self.extend_then(I16x8ExtendHighI8x16U, I16x8Mul),
            I32x4ExtMulLowI16x8S => self.extend_then(I32x4ExtendLowI16x8S, I32x4Mul),
            I32x4ExtMulLowI16x8U => self.extend_then(I32x4ExtendLowI16x8U, I32x4Mul),
            I32x4ExtMulHighI16x8S => self.extend_then(I32x4ExtendHighI16x8S, I32x4Mul),
            I32x4ExtMulHighI16x8U => self.extend_then(I32x4ExtendHighI16x8U, I32x4Mul),
            I64x2ExtMulLowI32x4S => self.extend_then(I64x2ExtendLowI32x4S, I64x2Mul),
            I64x2ExtMulLowI32x4U => self.extend_then(I64x2ExtendLowI32x4U, I64x2Mul),
            I64x2ExtMulHighI32x4S => self.extend_then(I64x2ExtendHighI32x4S, I64x2Mul),
            I64x2ExtMulHighI32x4U => self.extend_then(I64x2ExtendHighI32x4U, I64x2Mul),

            I8x16RelaxedSwizzle => self.numeric(I8x16Swizzle),
            I32x4RelaxedTruncF32x4S => self.numeric(I32x4TruncSatF32x4S),
            I32x4RelaxedTruncF32x4U => self.numeric(I32x4TruncSatF32x4U),
            I32x4RelaxedTruncF64x2SZero => self.numeric(I32x4TruncSatF64x2SZero),
            I32x4RelaxedTruncF64x2UZero => self.numeric(I32x4TruncSatF64x2UZero),
            I8x16RelaxedLaneselect | I16x8RelaxedLaneselect | I32x4RelaxedLaneselect | I64x2RelaxedLaneselect => {
                self.numeric(V128Bitselect);
            }
            F32x4RelaxedMin => self.numeric(F32x4Min),
            F32x4RelaxedMax => self.numeric(F32x4Max),
            F64x2RelaxedMin => self.numeric(F64x2Min),
            F64x2RelaxedMax => self.numeric(F64x2Max),
            I16x8RelaxedQ15mulrS => self.numeric(I16x8Q15MulrSatS),
            F32x4RelaxedMadd => self.accumulate([F32x4Mul], F32x4Add),
            F64x2RelaxedMadd => self.accumulate([F64x2Mul], F64x2Add),
            F32x4RelaxedNmadd => self.accumulate([F32x4Mul, F32x4Neg], F32x4Add),
            F64x2RelaxedNmadd => self.accumulate([F64x2Mul, F64x2Neg], F64x2Add),
            I32x4RelaxedDotI8x16I7x16AddS => {
                self.accumulate([I16x8RelaxedDotI8x16I7x16S, I32x4ExtAddPairwiseI16x8S], I32x4Add);
            }
            _ => return false,
        }
        true
    }

    fn load_then<const N: usize>(&mut self, memarg: MemArg, steps: [Operator<'a>; N]) {
        self.load(memarg, scalar(memarg));
        steps.into_iter().for_each(|step| self.numeric(step));
    }

    fn load_into_zero(&mut self, memarg: MemArg, replace: Operator<'a>) {
        self.emit(Op::Const(Kind::V128, 0));
        self.load_lane(memarg, replace);
    }

    fn load_lane(&mut self, memarg: MemArg, replace: Operator<'a>) {
        let vector = self.spill(Kind::V128);
        self.load(memarg, scalar(memarg));
        let value = self.spill(scalar(memarg).kind);
        self.get(vector);
        self.get(value);
        self.numeric(replace);
    }

    fn store_lane(&mut self, memarg: MemArg, extract: Operator<'a>) {
        self.numeric(extract);
        self.store(memarg, scalar(memarg));
    }

    fn extend_then(&mut self, extend: Operator<'a>, combine: Operator<'a>) {
        let right = self.spill(Kind::V128);
        self.numeric(extend.clone());
        self.get(right);
        self.numeric(extend);
        self.numeric(combine);
    }

    /// Applies `steps` to the first two operands, and adds the third.
    fn accumulate<const N: usize>(&mut self, steps: [Operator<'a>; N], add: Operator<'a>) {
        let addend = self.spill(Kind::V128);
        steps.into_iter().for_each(|step| self.numeric(step));
        self.get(addend);
        self.numeric(add);
    }
}
