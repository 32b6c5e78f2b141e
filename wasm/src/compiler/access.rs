//! Loads and stores: in linear memory, in the context, through pointers, and in slots of the value stack.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AliasRegion, AliasRegionData, Endianness, InstBuilder, MemFlagsData, Value, types};
use cranelift_frontend::FunctionBuilder;
use tierup_backend::Architecture;

use super::{Translator, clif_type, trap_code};
use crate::TrapKind;
use crate::lower::ir::{Access, Place, Region};
use crate::module::ContextOffset;
use crate::runtime::MemoryData;
use crate::types::Kind;

pub(super) const LITTLE_ENDIAN: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);
/// For addresses that are known to be valid.
const VALID: MemFlagsData = LITTLE_ENDIAN.with_notrap();

/// Cranelift's names for the first four of [`Region`].
pub(super) struct Regions([AliasRegion; 4]);

impl Regions {
    pub fn new(function: &mut ir::Function) -> Self {
        Self([(0, "memory"), (1, "global"), (2, "table"), (3, "object")].map(|(user_id, name)| {
            function.dfg.alias_regions.insert(AliasRegionData { user_id, description: name.into() })
        }))
    }

    pub fn flags(&self, region: Region) -> MemFlagsData {
        match region {
            Region::Fixed => VALID.with_aligned().with_readonly().with_can_move(),
            _ => VALID.with_alias_region(self.0.get(region as usize).copied()),
        }
    }
}

/// Reads values from consecutive slots.
pub(super) fn load_slots(builder: &mut FunctionBuilder, slots: Value, kinds: &[Kind]) -> Vec<Value> {
    let mut offset = 0;
    let load = |&kind: &Kind| {
        let value = builder.ins().load(clif_type(kind), VALID, slots, offset);
        offset += 8 * kind.slots() as i32;
        value
    };
    kinds.iter().map(load).collect()
}

/// Writes values to consecutive slots from `first`, and returns the slot after them.
pub(super) fn store_slots(builder: &mut FunctionBuilder, slots: Value, first: u32, values: &[Value]) -> u32 {
    let mut offset = 8 * first as i32;
    for &(mut value) in values {
        if builder.func.dfg.value_type(value) == types::F32 {
            value = builder.ins().bitcast(types::I32, MemFlagsData::new(), value);
        }
        if builder.func.dfg.value_type(value) == types::I32 {
            value = builder.ins().uextend(types::I64, value);
        }
        builder.ins().store(VALID, value, slots, offset);
        offset += builder.func.dfg.value_type(value).bytes() as i32;
    }
    offset as u32 / 8
}

impl Translator<'_, '_> {
    /// The distance from the function's record to something in its context.
    pub(super) fn distance(&self, offset: ContextOffset) -> i32 {
        offset.0.wrapping_sub(self.layout.function(self.request.function).0) as i32
    }

    pub(super) fn context_address(&mut self, offset: ContextOffset) -> Value {
        let distance = i64::from(self.distance(offset));
        self.builder.ins().iadd_imm_s(self.record, distance)
    }

    pub(super) fn fixed_word(&mut self, offset: ContextOffset) -> Value {
        let distance = self.distance(offset);
        self.builder.ins().load(types::I64, self.regions.flags(Region::Fixed), self.record, distance)
    }

    /// Pops a place's operand, if it has one.
    fn locate(&mut self, place: Place) -> (MemFlagsData, Value, i32) {
        match place {
            Place::Memory(offset) => {
                let index = self.pop();
                let index = self.builder.ins().uextend(types::I64, index);
                let address = self.builder.ins().iadd(self.memory_base, index);
                let flags = self.regions.flags(Region::Memory).with_trap_code(Some(ir::TrapCode::HEAP_OUT_OF_BOUNDS));
                match i32::try_from(offset) {
                    Ok(offset) => (flags, address, offset),
                    Err(_) => (flags, self.builder.ins().iadd_imm_u(address, i64::from(offset)), 0),
                }
            }
            Place::Context(offset, region) => (self.regions.flags(region), self.record, self.distance(offset)),
            Place::Pointer(offset, region) => (self.regions.flags(region), self.pop(), offset as i32),
        }
    }

    pub(super) fn load(&mut self, Access { kind, bytes, signed }: Access, place: Place) {
        let (flags, address, offset) = self.locate(place);
        let (ty, ins) = (clif_type(kind), self.builder.ins());
        self.stack.push(match (bytes, signed) {
            _ if matches!(place, Place::Pointer(0, Region::Volatile)) => ins.atomic_load(ty, flags, address),
            _ if bytes == kind.bytes() => ins.load(ty, flags, address, offset),
            (1, false) => ins.uload8(ty, flags, address, offset),
            (1, true) => ins.sload8(ty, flags, address, offset),
            (2, false) => ins.uload16(ty, flags, address, offset),
            (2, true) => ins.sload16(ty, flags, address, offset),
            (_, false) => ins.uload32(flags, address, offset),
            (_, true) => ins.sload32(flags, address, offset),
        });
    }

    pub(super) fn store(&mut self, Access { kind, bytes, .. }: Access, place: Place) {
        let value = self.pop();
        let (flags, address, offset) = self.locate(place);
        if self.architecture == Architecture::Aarch64 && bytes > 1 && matches!(place, Place::Memory(_)) {
            // There, a store that runs past the end of memory may write its first bytes before it faults.
            let ty = if bytes == kind.bytes() { Some(clif_type(kind)) } else { ir::Type::int(8 * u16::from(bytes)) };
            self.builder.ins().load(ty.expect("a narrow store is of an integer"), flags, address, offset);
        }
        match bytes {
            _ if bytes == kind.bytes() => self.builder.ins().store(flags, value, address, offset),
            1 => self.builder.ins().istore8(flags, value, address, offset),
            2 => self.builder.ins().istore16(flags, value, address, offset),
            _ => self.builder.ins().istore32(flags, value, address, offset),
        };
    }

    pub(super) fn address(&mut self, memory: ContextOffset, offset: u64, bytes: u8) {
        let (index, memory) = (self.pop(), self.fixed_word(memory));
        let mut field = |region, offset: usize| {
            self.builder.ins().load(types::I64, self.regions.flags(region), memory, offset as i32)
        };
        let base = field(Region::Fixed, std::mem::offset_of!(MemoryData, base));
        let length = field(Region::Table, std::mem::offset_of!(MemoryData, length));
        let out_of_bounds = trap_code(TrapKind::MemoryOutOfBounds);
        let reach = self.constant(Kind::I64, offset + u64::from(bytes));
        let end = self.builder.ins().uadd_overflow_trap(index, reach, out_of_bounds);
        let is_outside = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, end, length);
        self.builder.ins().trapnz(is_outside, out_of_bounds);
        let address = self.builder.ins().iadd(base, index);
        self.stack.push(self.builder.ins().iadd_imm_s(address, offset as i64));
    }
}
