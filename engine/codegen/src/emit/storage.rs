//! The forms that a value takes in a field or in a typed array, and how each is read and written.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use tierup_vm::Kind;

use super::Emitter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Tagged,
    Word,
    /// A byte that is 0 or 1.
    Flag,
    /// A word that is read as an int32, with anything larger taken as the largest.
    Count,
    I8,
    U8,
    I16,
    U16,
    I32,
    F32,
    F64,
}

impl Storage {
    /// Buffers need not be aligned.
    pub const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

    /// That of a typed array's elements, if compiled code can access them. A `Uint32Array`'s are to be read as unsigned.
    pub fn of_elements(kind: Kind) -> Option<Storage> {
        Some(match kind {
            Kind::Int8Array => Storage::I8,
            Kind::Uint8Array | Kind::Uint8ClampedArray => Storage::U8,
            Kind::Int16Array => Storage::I16,
            Kind::Uint16Array => Storage::U16,
            Kind::Int32Array | Kind::Uint32Array => Storage::I32,
            Kind::Float32Array => Storage::F32,
            Kind::Float64Array => Storage::F64,
            _ => return None,
        })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Storage::F32 | Storage::F64)
    }

    pub fn size(self) -> u32 {
        match self {
            Storage::Flag | Storage::I8 | Storage::U8 => 1,
            Storage::I16 | Storage::U16 => 2,
            Storage::I32 | Storage::F32 => 4,
            Storage::Tagged | Storage::Word | Storage::Count | Storage::F64 => 8,
        }
    }
}

impl Emitter<'_> {
    /// An integer comes as an `i32`, and a float as an `f64` that may be any NaN.
    pub fn load_as(&mut self, storage: Storage, base: Value, offset: i32) -> Value {
        let (flags, ins) = (Storage::FLAGS, self.ins());
        match storage {
            Storage::Tagged | Storage::Word => ins.load(types::I64, flags, base, offset),
            Storage::Flag => ins.load(types::I8, flags, base, offset),
            Storage::Count => {
                let (count, most) = (ins.load(types::I64, flags, base, offset), self.word(i32::MAX as u64));
                let count = self.ins().umin(count, most);
                self.ins().ireduce(types::I32, count)
            }
            Storage::I8 => ins.sload8(types::I32, flags, base, offset),
            Storage::U8 => ins.uload8(types::I32, flags, base, offset),
            Storage::I16 => ins.sload16(types::I32, flags, base, offset),
            Storage::U16 => ins.uload16(types::I32, flags, base, offset),
            Storage::I32 => ins.load(types::I32, flags, base, offset),
            Storage::F32 => {
                let single = ins.load(types::F32, flags, base, offset);
                self.ins().fpromote(types::F64, single)
            }
            Storage::F64 => ins.load(types::F64, flags, base, offset),
        }
    }

    /// Takes a value of the type that [`Emitter::load_as`] gives, already clamped if need be.
    pub fn store_as(&mut self, storage: Storage, value: Value, base: Value, offset: i32) {
        let value = if storage == Storage::F32 { self.ins().fdemote(types::F32, value) } else { value };
        match storage {
            Storage::I8 | Storage::U8 => self.ins().istore8(Storage::FLAGS, value, base, offset),
            Storage::I16 | Storage::U16 => self.ins().istore16(Storage::FLAGS, value, base, offset),
            _ => self.ins().store(Storage::FLAGS, value, base, offset),
        };
    }
}
