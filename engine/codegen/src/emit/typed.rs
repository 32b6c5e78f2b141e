//! The elements of typed arrays that hold numbers of a machine type.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use tierup_vm::Kind;

use super::Emitter;

impl Emitter<'_> {
    /// An element, as an `i32` or an `f64`. That of a `Uint32Array` is unsigned, and a float may be any NaN.
    pub fn load_typed(&mut self, kind: Kind, address: Value) -> Value {
        let (flags, ins) = (MemFlagsData::trusted(), self.ins());
        match kind {
            Kind::Int8Array => ins.sload8(types::I32, flags, address, 0),
            Kind::Uint8Array | Kind::Uint8ClampedArray => ins.uload8(types::I32, flags, address, 0),
            Kind::Int16Array => ins.sload16(types::I32, flags, address, 0),
            Kind::Uint16Array => ins.uload16(types::I32, flags, address, 0),
            Kind::Float32Array => {
                let single = ins.load(types::F32, flags, address, 0);
                self.ins().fpromote(types::F64, single)
            }
            Kind::Float64Array => ins.load(types::F64, flags, address, 0),
            _ => ins.load(types::I32, flags, address, 0),
        }
    }

    /// Stores an `i32`, already clamped if need be, or an `f64`.
    pub fn store_typed(&mut self, kind: Kind, address: Value, element: Value) {
        let element = if kind == Kind::Float32Array { self.ins().fdemote(types::F32, element) } else { element };
        match kind.element_shift() {
            0 => self.ins().istore8(MemFlagsData::trusted(), element, address, 0),
            1 => self.ins().istore16(MemFlagsData::trusted(), element, address, 0),
            _ => self.ins().store(MemFlagsData::trusted(), element, address, 0),
        };
    }
}
