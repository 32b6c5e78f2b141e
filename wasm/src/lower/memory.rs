//! Loads, stores, bulk operations and atomics.
//!
//! A memory belongs to one store and a store to one thread, so an atomic instruction is a plain one with a check of
//! its alignment.

use std::mem::offset_of;

use wasmparser::{MemArg, MemArgTarget, Operator};

use super::Lowering;
use super::ir::{Access, Local, Op, Place, Region};
use crate::TrapKind;
use crate::runtime::{MemoryData, PAGE_BITS, operations};
use crate::types::Kind::{self, F32, F64, I32, I64, V128};

/// The longest `memory.copy` of a constant length that becomes loads and stores.
const MAX_INLINE_COPY: u64 = 96;

fn memory_index(memarg: MemArg) -> u32 {
    match memarg.target {
        MemArgTarget::Memory(index) => index,
        MemArgTarget::Array(_) => unreachable!("validation refuses array targets"),
    }
}

/// Matches the seven widths of one atomic instruction.
macro_rules! widths {
    ($operator:expr, $($name:ident)*) => {
        match *$operator {
            $(Operator::$name { memarg } => {
                Some((memarg, if stringify!($name).starts_with("I32") { I32 } else { I64 }))
            })*
            _ => None,
        }
        .map(|(memarg, kind)| (memarg, Access::unsigned(kind, 1 << memarg.max_align)))
    };
}

impl<'a> Lowering<'a> {
    #[inline]
    pub(super) fn memory(&mut self, operator: &Operator) -> bool {
        use Operator::*;
        let unsigned = |kind, memarg: MemArg| Access::unsigned(kind, 1 << memarg.max_align);
        let signed = |kind, memarg: MemArg| Access::signed(kind, 1 << memarg.max_align);
        match *operator {
            I32Load { memarg: m } | I32Load8U { memarg: m } | I32Load16U { memarg: m } => {
                self.load(m, unsigned(I32, m));
            }
            I64Load { memarg: m } | I64Load8U { memarg: m } | I64Load16U { memarg: m } | I64Load32U { memarg: m } => {
                self.load(m, unsigned(I64, m));
            }
            I32Load8S { memarg: m } | I32Load16S { memarg: m } => self.load(m, signed(I32, m)),
            I64Load8S { memarg: m } | I64Load16S { memarg: m } | I64Load32S { memarg: m } => {
                self.load(m, signed(I64, m));
            }
            F32Load { memarg } => self.load(memarg, Access::whole(F32)),
            F64Load { memarg } => self.load(memarg, Access::whole(F64)),
            V128Load { memarg } => self.load(memarg, Access::whole(V128)),
            I32Store { memarg: m } | I32Store8 { memarg: m } | I32Store16 { memarg: m } => {
                self.store(m, unsigned(I32, m));
            }
            I64Store { memarg: m } | I64Store8 { memarg: m } | I64Store16 { memarg: m } | I64Store32 { memarg: m } => {
                self.store(m, unsigned(I64, m));
            }
            F32Store { memarg } => self.store(memarg, Access::whole(F32)),
            F64Store { memarg } => self.store(memarg, Access::whole(F64)),
            V128Store { memarg } => self.store(memarg, Access::whole(V128)),
            MemorySize { mem } => {
                self.context_word(self.module.layout.memory(mem));
                self.load_word(offset_of!(MemoryData, length), Region::Table);
                self.with_i64(I64ShrU, PAGE_BITS.into());
                self.narrow(self.index_kind(mem));
            }
            MemoryGrow { mem } => {
                self.runtime(operations::memory_grow, 1, &[mem.into()], Some(I64));
                self.narrow(self.index_kind(mem));
            }
            MemoryFill { mem } if self.is_direct(mem) => self.emit(Op::Fill),
            MemoryFill { mem } => self.runtime(operations::memory_fill, 3, &[mem.into()], None),
            MemoryCopy { dst_mem, src_mem } => self.copy(dst_mem, src_mem),
            MemoryInit { data_index, mem } => {
                self.runtime(operations::memory_init, 3, &[mem.into(), data_index.into()], None);
            }
            DataDrop { data_index } => self.runtime(operations::data_drop, 0, &[data_index.into()], None),
            _ => return self.atomic(operator),
        }
        true
    }

    fn index_kind(&self, memory: u32) -> Kind {
        self.module.memories[memory as usize].limits.index_kind()
    }

    /// Whether an access can go through [`Place::Memory`].
    fn is_direct(&self, memory: u32) -> bool {
        memory == 0 && self.index_kind(memory) == I32
    }

    /// Makes the index on top of the stack into the operand of the place that is returned.
    fn place(&mut self, memarg: MemArg) -> Place {
        let memory = memory_index(memarg);
        if self.is_direct(memory) {
            return Place::Memory(memarg.offset as u32);
        }
        self.checked_address(memarg);
        Place::Pointer(0, Region::Memory)
    }

    fn checked_address(&mut self, memarg: MemArg) {
        let index = memory_index(memarg);
        self.widen(self.index_kind(index));
        // No memory is this large, and the cap keeps the sums in the bounds check from overflowing.
        let offset = memarg.offset.min(1 << 62);
        self.emit(Op::Address { memory: self.module.layout.memory(index), offset, bytes: 1 << memarg.max_align });
    }

    pub(super) fn load(&mut self, memarg: MemArg, access: Access) {
        let place = self.place(memarg);
        self.emit(Op::Load(access, place));
    }

    pub(super) fn store(&mut self, memarg: MemArg, access: Access) {
        let value = (!self.is_direct(memory_index(memarg))).then(|| self.spill(access.kind));
        let place = self.place(memarg);
        value.into_iter().for_each(|value| self.get(value));
        self.emit(Op::Store(access, place));
    }

    fn copy(&mut self, to_memory: u32, from_memory: u32) {
        if !self.is_direct(to_memory | from_memory) {
            return self.runtime(operations::memory_copy, 3, &[to_memory.into(), from_memory.into()], None);
        }
        let length = match self.body.ops.last() {
            Some(&Op::Const(_, length @ 1..=MAX_INLINE_COPY)) => length as u32,
            _ => return self.emit(Op::Copy),
        };
        self.unemit();
        let (from, to) = (self.spill(I32), self.spill(I32));
        let bytes = 1 << length.ilog2().min(4);
        let access = Access::unsigned(if bytes == 16 { V128 } else { I64 }, bytes as u8);
        // All is loaded before anything is stored, in case of overlap; and the highest piece is stored first, so that
        // a copy that ends out of bounds writes nothing.
        let offsets = (0..length.div_ceil(bytes)).map(|piece| (piece * bytes).min(length - bytes));
        for offset in offsets.clone() {
            self.get(to);
            self.get(from);
            self.emit(Op::Load(access, Place::Memory(offset)));
        }
        offsets.rev().for_each(|offset| self.emit(Op::Store(access, Place::Memory(offset))));
    }

    fn atomic(&mut self, operator: &Operator) -> bool {
        use Operator::{I32Add, I32And, I32Or, I32Sub, I32Xor, I64Add, I64And, I64Or, I64Sub, I64Xor};
        if let Some((memarg, access)) = widths!(operator, I32AtomicLoad I64AtomicLoad I32AtomicLoad8U
            I32AtomicLoad16U I64AtomicLoad8U I64AtomicLoad16U I64AtomicLoad32U)
        {
            let address = self.aligned_address(memarg);
            self.load_at(address, access);
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicStore I64AtomicStore I32AtomicStore8
            I32AtomicStore16 I64AtomicStore8 I64AtomicStore16 I64AtomicStore32)
        {
            self.modify(memarg, access, None);
            self.emit(Op::Drop);
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwXchg I64AtomicRmwXchg I32AtomicRmw8XchgU
            I32AtomicRmw16XchgU I64AtomicRmw8XchgU I64AtomicRmw16XchgU I64AtomicRmw32XchgU)
        {
            self.modify(memarg, access, None);
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwAdd I64AtomicRmwAdd I32AtomicRmw8AddU
            I32AtomicRmw16AddU I64AtomicRmw8AddU I64AtomicRmw16AddU I64AtomicRmw32AddU)
        {
            self.modify(memarg, access, Some((I32Add, I64Add)));
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwSub I64AtomicRmwSub I32AtomicRmw8SubU
            I32AtomicRmw16SubU I64AtomicRmw8SubU I64AtomicRmw16SubU I64AtomicRmw32SubU)
        {
            self.modify(memarg, access, Some((I32Sub, I64Sub)));
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwAnd I64AtomicRmwAnd I32AtomicRmw8AndU
            I32AtomicRmw16AndU I64AtomicRmw8AndU I64AtomicRmw16AndU I64AtomicRmw32AndU)
        {
            self.modify(memarg, access, Some((I32And, I64And)));
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwOr I64AtomicRmwOr I32AtomicRmw8OrU
            I32AtomicRmw16OrU I64AtomicRmw8OrU I64AtomicRmw16OrU I64AtomicRmw32OrU)
        {
            self.modify(memarg, access, Some((I32Or, I64Or)));
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwXor I64AtomicRmwXor I32AtomicRmw8XorU
            I32AtomicRmw16XorU I64AtomicRmw8XorU I64AtomicRmw16XorU I64AtomicRmw32XorU)
        {
            self.modify(memarg, access, Some((I32Xor, I64Xor)));
        } else if let Some((memarg, access)) = widths!(operator, I32AtomicRmwCmpxchg I64AtomicRmwCmpxchg
            I32AtomicRmw8CmpxchgU I32AtomicRmw16CmpxchgU I64AtomicRmw8CmpxchgU I64AtomicRmw16CmpxchgU
            I64AtomicRmw32CmpxchgU)
        {
            self.compare_exchange(memarg, access);
        } else {
            match *operator {
                Operator::MemoryAtomicWait32 { memarg } => self.wait(memarg, I32),
                Operator::MemoryAtomicWait64 { memarg } => self.wait(memarg, I64),
                Operator::MemoryAtomicNotify { memarg } => {
                    self.emit(Op::Drop);
                    self.aligned_address(memarg);
                    self.i32(0);
                }
                Operator::AtomicFence { .. } => {}
                _ => return false,
            }
        }
        true
    }

    fn aligned_address(&mut self, memarg: MemArg) -> Local {
        let kind = self.index_kind(memory_index(memarg));
        let index = self.keep(kind);
        self.widen(kind);
        self.with_i64(Operator::I64Add, memarg.offset);
        self.narrow(I32);
        self.with_i32(Operator::I32And, (1 << memarg.max_align) - 1);
        self.emit(Op::TrapIf(TrapKind::UnalignedAtomic));
        self.get(index);
        self.checked_address(memarg);
        self.spill(I64)
    }

    fn load_at(&mut self, address: Local, access: Access) {
        self.get(address);
        self.emit(Op::Load(access, Place::Pointer(0, Region::Memory)));
    }

    /// Stores the operand, or its combination with the old value, and pushes the old value.
    fn modify(&mut self, memarg: MemArg, access: Access, combine: Option<(Operator<'a>, Operator<'a>)>) {
        let operand = self.spill(access.kind);
        let address = self.aligned_address(memarg);
        self.load_at(address, access);
        let old = self.keep(access.kind);
        self.get(address);
        if let Some((narrow, wide)) = combine {
            self.get(old);
            self.get(operand);
            self.numeric(if access.kind == I32 { narrow } else { wide });
        } else {
            self.get(operand);
        }
        self.emit(Op::Store(access, Place::Pointer(0, Region::Memory)));
    }

    fn compare_exchange(&mut self, memarg: MemArg, access: Access) {
        let (replacement, expected) = (self.spill(access.kind), self.spill(access.kind));
        let address = self.aligned_address(memarg);
        self.load_at(address, access);
        let old = self.keep(access.kind);
        [address, replacement, old, expected].into_iter().for_each(|local| self.get(local));
        self.widen(access.kind);
        self.with_i64(Operator::I64And, u64::MAX >> (64 - 8 * u32::from(access.bytes)));
        self.get(old);
        self.widen(access.kind);
        self.numeric(Operator::I64Eq);
        self.emit(Op::Select);
        self.emit(Op::Store(access, Place::Pointer(0, Region::Memory)));
    }

    fn wait(&mut self, memarg: MemArg, kind: Kind) {
        let (timeout, expected) = (self.spill(I64), self.spill(kind));
        let address = self.aligned_address(memarg);
        if !self.module.memories[memory_index(memarg) as usize].shared {
            return self.leave(Op::Trap(TrapKind::UnsharedWait));
        }
        self.load_at(address, Access::whole(kind));
        self.get(expected);
        self.get(timeout);
        self.runtime(operations::wait, 3, &[], Some(I32));
    }
}
