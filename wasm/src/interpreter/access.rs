//! Loads and stores. The interpreter checks bounds itself, since nothing may unwind through its frames.

use super::cpu::{Class, Cpu, Exit, Handler, IMMEDIATE, Instruction, Operand, conjure, forms, handler};
use super::operands::Encoded;
use super::translate::Translator;
use crate::TrapKind;
use crate::lower::ir::{Access, Place};
use crate::module::ContextOffset;
use crate::runtime::{MemoryData, Owned};
use crate::types::Kind;

const IN_MEMORY: u8 = 0;
const AT_POINTER: u8 = 1;
const IN_CONTEXT: u8 = 2;

#[inline(always)]
fn in_memory<T>(cpu: &Cpu, index: u32, offset: u64) -> Option<*mut T> {
    let end = u64::from(index) + offset + size_of::<T>() as u64;
    (end <= cpu.memory_length).then(|| cpu.memory.wrapping_add(end as usize).cast::<T>().wrapping_sub(1))
}

/// The address that an instruction's `b` and an offset give, if a `T` there is in bounds.
#[inline(always)]
fn locate<T, const PLACE: u8, const FORM: u8>(cpu: &Cpu, offset: u64) -> Option<*mut T> {
    let operand = cpu.instruction().b.into();
    match PLACE {
        IN_MEMORY => in_memory(cpu, cpu.operand::<u32, FORM>(operand), offset),
        AT_POINTER => Some((cpu.operand::<u64, FORM>(operand) + offset) as *mut T),
        _ => Some((cpu.vm.to_bits() + offset) as *mut T),
    }
}

#[inline(always)]
fn finish_load<T: Copy, R: Operand, F: Fn(T) -> R + Copy>(cpu: Cpu, address: Option<*mut T>) -> Exit {
    match address {
        // SAFETY: the address was checked, here or by the lowering.
        Some(address) => cpu.finish(conjure::<F>()(unsafe { address.read_unaligned() })),
        None => cpu.trap(TrapKind::MemoryOutOfBounds),
    }
}

fn load<T: Copy, R: Operand, F: Fn(T) -> R + Copy, const PLACE: u8, const FORM: u8>() -> Handler {
    handler(|cpu| finish_load::<T, R, F>(cpu, locate::<T, PLACE, FORM>(&cpu, cpu.instruction().c)))
}

/// The index is a sum, and the offset is in the upper half of `c`.
fn load_from_sum<T: Copy, R: Operand, F: Fn(T) -> R + Copy, const LEFT: u8, const RIGHT: u8>() -> Handler {
    handler(|cpu| {
        let &Instruction { b, c, .. } = cpu.instruction();
        let index = cpu.operand::<u32, LEFT>(b.into()).wrapping_add(cpu.operand::<u32, RIGHT>(c));
        finish_load::<T, R, F>(cpu, in_memory(&cpu, index, c >> 32))
    })
}

/// Where a load finds its address.
#[derive(Clone, Copy)]
enum Address {
    Place(Place),
    /// In the first memory, at the sum of two operands and this.
    Sum(u32),
}

fn store<T: Operand, const PLACE: u8, const FORM: u8, const VALUE: u8>() -> Handler {
    handler(|cpu| {
        let Some(address) = locate::<T, PLACE, FORM>(&cpu, cpu.instruction().a.into()) else {
            return cpu.trap(TrapKind::MemoryOutOfBounds);
        };
        // SAFETY: as for a load.
        unsafe { address.write_unaligned(cpu.operand::<T, VALUE>(cpu.instruction().c)) };
        cpu.next()
    })
}

/// The instruction after this one is only more fields: the memory and the size of the access.
const ADDRESS: Handler = handler(|cpu| {
    let more = Cpu { ip: cpu.ip.wrapping_add(1), ..cpu };
    let (&Instruction { a: result, b, c: offset, .. }, &Instruction { b: memory, c: bytes, .. }) =
        (cpu.instruction(), more.instruction());
    // SAFETY: the translator names a memory.
    let memory: Owned<MemoryData> = *unsafe { cpu.vm.at(ContextOffset(memory)) };
    match memory.range(cpu.get(b), offset + bytes) {
        Ok(address) => {
            let integer = address as u64 + offset;
            cpu.put(result, integer);
            Cpu { integer, ..more }.next()
        }
        Err(kind) => cpu.trap(kind),
    }
});

impl Translator<'_> {
    /// Pops a place's operand, if it has one. Returns the kind of place, the operand and the offset.
    fn pop_place(&mut self, place: Place) -> (usize, Encoded, u32) {
        match place {
            Place::Memory(offset) => {
                let index = self.pop();
                (IN_MEMORY.into(), self.encode(index, Class::Integer), offset)
            }
            Place::Pointer(offset, _) => (AT_POINTER.into(), self.pop_variable(Class::Integer), offset),
            Place::Context(offset, _) => (IN_CONTEXT.into(), Encoded { form: 0, field: 0 }, offset.0),
        }
    }

    pub(super) fn load(&mut self, access: Access, place: Place) {
        self.load_from(access, Address::Place(place));
    }

    pub(super) fn load_from_sum(&mut self, access: Access, offset: u32) {
        self.load_from(access, Address::Sum(offset));
    }

    fn load_from(&mut self, Access { kind, bytes, signed }: Access, place: Address) {
        match (kind, bytes, signed) {
            (Kind::F32, ..) => self.load_as(place, |value: f32| value),
            (Kind::F64, ..) => self.load_as(place, |value: f64| value),
            (Kind::V128, ..) => self.load_as(place, |value: u128| value),
            (Kind::I32, 1, true) => self.load_as(place, |value: i8| i32::from(value)),
            (Kind::I32, 2, true) => self.load_as(place, |value: i16| i32::from(value)),
            (Kind::I64, 1, true) => self.load_as(place, |value: i8| i64::from(value)),
            (Kind::I64, 2, true) => self.load_as(place, |value: i16| i64::from(value)),
            (Kind::I64, 4, true) => self.load_as(place, |value: i32| i64::from(value)),
            (_, 1, _) => self.load_as(place, |value: u8| value),
            (_, 2, _) => self.load_as(place, |value: u16| value),
            (_, 4, _) => self.load_as(place, |value: u32| value),
            _ => self.load_as(place, |value: u64| value),
        }
    }

    fn load_as<T: Copy, R: Operand, F: Fn(T) -> R + Copy>(&mut self, address: Address, _: F) {
        let place = match address {
            Address::Place(place) => place,
            Address::Sum(offset) => {
                let [left, right] = self.pop_pair(Class::Integer, true);
                let (handlers, result) = (forms!(pairs load_from_sum::<T, R, F>), self.result(R::CLASS));
                let rest = right.field | u64::from(offset) << 32;
                return self.emit(handlers[left.form][right.form], result, left.field as u32, rest);
            }
        };
        let in_context = load::<T, R, F, IN_CONTEXT, 0>();
        let handlers = [forms!(load::<T, R, F, IN_MEMORY>), forms!(load::<T, R, F, AT_POINTER>), [in_context; 3]];
        let (kind, operand, offset) = self.pop_place(place);
        let result = self.result(R::CLASS);
        self.emit(handlers[kind][operand.form], result, operand.field as u32, offset.into());
    }

    pub(super) fn store(&mut self, access: Access, place: Place) {
        match (access.kind, access.bytes) {
            (Kind::F32, _) => self.store_as::<f32>(place),
            (Kind::F64, _) => self.store_as::<f64>(place),
            (Kind::V128, _) => self.store_as::<u128>(place),
            (_, 1) => self.store_as::<u8>(place),
            (_, 2) => self.store_as::<u16>(place),
            (_, 4) => self.store_as::<u32>(place),
            _ => self.store_as::<u64>(place),
        }
    }

    fn store_as<T: Operand>(&mut self, place: Place) {
        let value = self.pop();
        let (kind, operand, offset) = self.pop_place(place);
        let handlers = match (kind as u8, operand.form as u8) {
            (IN_MEMORY, IMMEDIATE) => forms!(store::<T, IN_MEMORY, IMMEDIATE>),
            (IN_MEMORY, _) => forms!(pairs store::<T, IN_MEMORY>)[operand.form],
            (AT_POINTER, _) => forms!(pairs store::<T, AT_POINTER>)[operand.form],
            _ => forms!(store::<T, IN_CONTEXT, 0>),
        };
        let value = self.encode(value, T::CLASS);
        self.emit(handlers[value.form], offset, operand.field as u32, value.field);
    }

    /// A copy or a fill, with the slots of its operands in the three fields.
    pub(super) fn bulk<const IS_COPY: bool>(&mut self) {
        let (count, source, to) = (self.pop_slot(), self.pop_slot(), self.pop_slot());
        let run = handler(|cpu| {
            let &Instruction { a, b, c, .. } = cpu.instruction();
            let (memory, to, source, count) = (cpu.vm.memory(0), cpu.get(a), cpu.get(b), cpu.get(c as u32));
            match if IS_COPY { memory.copy(to, &memory, source, count) } else { memory.fill(to, source as u8, count) } {
                Ok(()) => cpu.reload().next(),
                Err(kind) => cpu.trap(kind),
            }
        });
        self.emit(run, to, source, count.into());
        self.accumulators = [None; 3];
    }

    pub(super) fn address(&mut self, memory: ContextOffset, offset: u64, bytes: u8) {
        let index = self.pop_slot();
        let result = self.result(Class::Integer);
        self.emit(ADDRESS, result, index, offset);
        self.emit(ADDRESS, 0, memory.0, bytes.into());
    }
}
