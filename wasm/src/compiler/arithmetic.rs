//! Scalar operators. CLIF's have WebAssembly's meaning, traps included.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type};
use wasmparser::Operator::{self, *};

use super::Translator;

impl Translator<'_, '_> {
    pub(super) fn numeric(&mut self, operator: &Operator) {
        macro_rules! unary {
            ($name:ident $(, $before:expr)*) => { self.unary(|builder, a| builder.ins().$name($($before,)* a)) };
        }
        macro_rules! binary {
            ($name:ident) => {
                self.binary(|builder, a, b| builder.ins().$name(a, b))
            };
        }
        match operator {
            I32Eqz | I64Eqz => {
                let operand = self.pop_condition();
                let is_zero = self.builder.ins().icmp_imm_u(IntCC::Equal, operand, 0);
                self.stack.push(self.builder.ins().uextend(I32, is_zero));
            }
            I32Eq | I64Eq => self.compare(IntCC::Equal),
            I32Ne | I64Ne => self.compare(IntCC::NotEqual),
            I32LtS | I64LtS => self.compare(IntCC::SignedLessThan),
            I32LtU | I64LtU => self.compare(IntCC::UnsignedLessThan),
            I32GtS | I64GtS => self.compare(IntCC::SignedGreaterThan),
            I32GtU | I64GtU => self.compare(IntCC::UnsignedGreaterThan),
            I32LeS | I64LeS => self.compare(IntCC::SignedLessThanOrEqual),
            I32LeU | I64LeU => self.compare(IntCC::UnsignedLessThanOrEqual),
            I32GeS | I64GeS => self.compare(IntCC::SignedGreaterThanOrEqual),
            I32GeU | I64GeU => self.compare(IntCC::UnsignedGreaterThanOrEqual),
            F32Eq | F64Eq => self.compare_floats(FloatCC::Equal),
            F32Ne | F64Ne => self.compare_floats(FloatCC::NotEqual),
            F32Lt | F64Lt => self.compare_floats(FloatCC::LessThan),
            F32Gt | F64Gt => self.compare_floats(FloatCC::GreaterThan),
            F32Le | F64Le => self.compare_floats(FloatCC::LessThanOrEqual),
            F32Ge | F64Ge => self.compare_floats(FloatCC::GreaterThanOrEqual),
            I32Clz | I64Clz => unary!(clz),
            I32Ctz | I64Ctz => unary!(ctz),
            I32Popcnt | I64Popcnt => unary!(popcnt),
            I32Add | I64Add => binary!(iadd),
            I32Sub | I64Sub => binary!(isub),
            I32Mul | I64Mul => binary!(imul),
            I32DivS | I64DivS => binary!(sdiv),
            I32DivU | I64DivU => binary!(udiv),
            I32RemS | I64RemS => binary!(srem),
            I32RemU | I64RemU => binary!(urem),
            I32And | I64And => binary!(band),
            I32Or | I64Or => binary!(bor),
            I32Xor | I64Xor => binary!(bxor),
            I32Shl | I64Shl => binary!(ishl),
            I32ShrS | I64ShrS => binary!(sshr),
            I32ShrU | I64ShrU => binary!(ushr),
            I32Rotl | I64Rotl => binary!(rotl),
            I32Rotr | I64Rotr => binary!(rotr),
            F32Abs | F64Abs => unary!(fabs),
            F32Neg | F64Neg => unary!(fneg),
            F32Ceil | F64Ceil => unary!(ceil),
            F32Floor | F64Floor => unary!(floor),
            F32Trunc | F64Trunc => unary!(trunc),
            F32Nearest | F64Nearest => unary!(nearest),
            F32Sqrt | F64Sqrt => unary!(sqrt),
            F32Add | F64Add => binary!(fadd),
            F32Sub | F64Sub => binary!(fsub),
            F32Mul | F64Mul => binary!(fmul),
            F32Div | F64Div => binary!(fdiv),
            F32Min | F64Min => binary!(fmin),
            F32Max | F64Max => binary!(fmax),
            F32Copysign | F64Copysign => binary!(fcopysign),
            I32WrapI64 => unary!(ireduce, I32),
            I64ExtendI32S => unary!(sextend, I64),
            I64ExtendI32U => unary!(uextend, I64),
            I32Extend8S => self.sign_extend(I8, I32),
            I32Extend16S => self.sign_extend(I16, I32),
            I64Extend8S => self.sign_extend(I8, I64),
            I64Extend16S => self.sign_extend(I16, I64),
            I64Extend32S => self.sign_extend(I32, I64),
            I32TruncF32S | I32TruncF64S => unary!(fcvt_to_sint, I32),
            I32TruncF32U | I32TruncF64U => unary!(fcvt_to_uint, I32),
            I64TruncF32S | I64TruncF64S => unary!(fcvt_to_sint, I64),
            I64TruncF32U | I64TruncF64U => unary!(fcvt_to_uint, I64),
            I32TruncSatF32S | I32TruncSatF64S => unary!(fcvt_to_sint_sat, I32),
            I32TruncSatF32U | I32TruncSatF64U => unary!(fcvt_to_uint_sat, I32),
            I64TruncSatF32S | I64TruncSatF64S => unary!(fcvt_to_sint_sat, I64),
            I64TruncSatF32U | I64TruncSatF64U => unary!(fcvt_to_uint_sat, I64),
            F32ConvertI32S | F32ConvertI64S => unary!(fcvt_from_sint, F32),
            F32ConvertI32U | F32ConvertI64U => unary!(fcvt_from_uint, F32),
            F64ConvertI32S | F64ConvertI64S => unary!(fcvt_from_sint, F64),
            F64ConvertI32U | F64ConvertI64U => unary!(fcvt_from_uint, F64),
            F32DemoteF64 => unary!(fdemote, F32),
            F64PromoteF32 => unary!(fpromote, F64),
            I32ReinterpretF32 => unary!(bitcast, I32, MemFlagsData::new()),
            I64ReinterpretF64 => unary!(bitcast, I64, MemFlagsData::new()),
            F32ReinterpretI32 => unary!(bitcast, F32, MemFlagsData::new()),
            F64ReinterpretI64 => unary!(bitcast, F64, MemFlagsData::new()),
            _ => self.vector(operator),
        }
    }

    fn compare(&mut self, condition: IntCC) {
        self.binary(|builder, a, b| builder.ins().icmp(condition, a, b));
        self.widen_truth();
    }

    fn compare_floats(&mut self, condition: FloatCC) {
        self.binary(|builder, a, b| builder.ins().fcmp(condition, a, b));
        self.widen_truth();
    }

    pub(super) fn widen_truth(&mut self) {
        self.unary(|builder, truth| builder.ins().uextend(I32, truth));
    }

    fn sign_extend(&mut self, from: Type, to: Type) {
        self.unary(|builder, a| builder.ins().ireduce(from, a));
        self.unary(|builder, a| builder.ins().sextend(to, a));
    }
}
