//! Reading and writing the frame's registers, and remembering what is known about them until control merges.

use cranelift_codegen::ir::{InstBuilder, Value, types};
use tierup_bytecode::{Operand, Register};
use tierup_vm::{Frame, Value as Js};

use super::compile::Compiler;
use crate::Type;

/// Remembering more would only make the register allocator spill what the frame already holds.
const MAX_KNOWN: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Known {
    register: Register,
    boxed: Option<Value>,
    /// The int32 or the double, for a number.
    pub raw: Option<Value>,
    pub ty: Type,
    pub shape: Option<u32>,
}

fn offset(register: Register) -> i32 {
    (Frame::REGISTERS_OFFSET + 8 * register.index()) as i32
}

impl Compiler<'_> {
    pub fn known(&mut self, register: Register) -> &mut Known {
        let known = match self.known.iter().position(|known| known.register == register) {
            Some(index) => self.known.remove(index),
            None => Known { register, boxed: None, raw: None, ty: Type::all(), shape: None },
        };
        if self.known.len() == MAX_KNOWN {
            self.known.remove(0);
        }
        self.known.push(known);
        self.known.last_mut().expect("it was just pushed")
    }

    /// After a call, no value is in a machine register and any object may have changed.
    pub fn forget_values(&mut self) {
        self.known.iter_mut().for_each(|known| (known.boxed, known.raw, known.shape) = (None, None, None));
    }

    /// The value as it is in the frame.
    pub fn read(&mut self, register: Register) -> Value {
        self.known(register).boxed.unwrap_or_else(|| {
            let value = self.code.load(types::I64, self.frame, offset(register));
            *self.known(register).boxed.insert(value)
        })
    }

    pub fn read_operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => self.read(register),
            Operand::Int(int) => self.code.constant(Js::int32(int)),
        }
    }

    pub fn type_of(&mut self, operand: Operand) -> Type {
        match operand {
            Operand::Register(register) => self.known(register).ty,
            Operand::Int(_) => Type::INT32,
        }
    }

    /// The value, which misses unless it is of type `wanted`.
    pub fn read_as(&mut self, register: Register, wanted: Type) -> Value {
        let (value, known) = (self.read(register), self.known(register).ty - Type::EMPTY);
        if !wanted.contains(known) {
            let (next, miss) = (self.code.block(), self.miss());
            self.code.branch_on_type(value, wanted, known, next, miss);
            self.code.switch_to(next);
            // A test that can never pass leaves code that never runs, but that must still be well typed.
            self.known(register).ty = if known.intersects(wanted) { known & wanted } else { wanted };
        }
        value
    }

    fn raw(&mut self, register: Register, ty: cranelift_codegen::ir::Type) -> Option<Value> {
        self.known(register).raw.filter(|&raw| self.code.type_of(raw) == ty)
    }

    pub fn read_int32(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Int(int) => self.code.int32(int),
            Operand::Register(register) => self.raw(register, types::I32).unwrap_or_else(|| {
                let value = self.read_as(register, Type::INT32);
                self.code.unbox_int32(value)
            }),
        }
    }

    pub fn read_float64(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Int(int) => self.code.ins().f64const(f64::from(int)),
            Operand::Register(register) if self.known(register).ty == Type::INT32 => {
                let int = self.read_int32(operand);
                self.code.ins().fcvt_from_sint(types::F64, int)
            }
            Operand::Register(register) => self.raw(register, types::F64).unwrap_or_else(|| {
                let value = self.read_as(register, Type::NUMBER);
                let float = match self.known(register).ty {
                    Type::DOUBLE => self.code.unbox_double(value),
                    _ => self.code.number_to_float64(value),
                };
                *self.known(register).raw.insert(float)
            }),
        }
    }

    /// Any number, after ToInt32.
    pub fn read_truncated(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) if self.known(register).ty != Type::INT32 => {
                match self.raw(register, types::F64) {
                    Some(float) => self.code.truncate_float64(float),
                    None => {
                        let value = self.read_as(register, Type::NUMBER);
                        self.code.number_to_int32(value)
                    }
                }
            }
            _ => self.read_int32(operand),
        }
    }

    pub fn write(&mut self, register: Register, value: Value, ty: Type) {
        self.code.store(value, self.frame, offset(register));
        *self.known(register) = Known { register, boxed: Some(value), raw: None, ty, shape: None };
    }

    /// Writes an unboxed int32 or double.
    pub fn write_number(&mut self, register: Register, raw: Value) {
        let (boxed, ty) = match self.code.type_of(raw) {
            types::I32 => (self.code.box_int32(raw), Type::INT32),
            _ => (self.code.box_float64(raw), Type::DOUBLE),
        };
        self.write(register, boxed, ty);
        self.known(register).raw = Some(raw);
    }

    pub fn write_constant(&mut self, register: Register, bits: u64, ty: Type) {
        let value = self.code.word(bits);
        self.write(register, value, ty);
    }

    pub fn copy(&mut self, dst: Register, src: Register) {
        let value = self.read(src);
        let known = *self.known(src);
        self.code.store(value, self.frame, offset(dst));
        *self.known(dst) = Known { register: dst, ..known };
    }

    pub fn forget(&mut self, register: Register) {
        self.known.retain(|known| known.register != register);
    }
}
