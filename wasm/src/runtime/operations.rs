//! The instructions that every tier leaves to Rust.
//!
//! Each takes its operands, then its immediates, as the value stack would hold them. The unsafe ones rely on
//! validation: a word that stands for an object, a type or an element really is one.

use std::time::{Duration, Instant};

use tierup_backend::Interrupt;

use super::objects::{Cell, ELEMENTS_OFFSET};
use super::{Vm, bounded};
use crate::types::DefinedType;
use crate::{Error, TrapKind};

type Outcome = Result<u64, TrapKind>;
pub(crate) type Operation = unsafe fn(Vm, &[u64]) -> Outcome;

const FAILED_TO_GROW: u64 = u64::MAX;

#[inline(always)]
fn words<const N: usize>(arguments: &[u64]) -> [u64; N] {
    *arguments.last_chunk().expect("the lowering passes every argument")
}

pub(crate) fn take_exception(vm: Vm, _: &[u64]) -> Outcome {
    match vm.store.take_error() {
        Error::Exception(exception) => Ok(exception.bits()),
        _ => unreachable!("only exceptions are caught"),
    }
}

/// No other thread can notify, so a wait that starts can only time out.
pub(crate) fn wait(vm: Vm, arguments: &[u64]) -> Outcome {
    const NOT_EQUAL: u64 = 1;
    const TIMED_OUT: u64 = 2;
    let [found, expected, nanoseconds] = words(arguments);
    if found != expected {
        return Ok(NOT_EQUAL);
    }
    if (nanoseconds as i64) < 0 {
        return Err(TrapKind::Deadlock);
    }
    vm.store.sleep(Duration::from_nanos(nanoseconds)).map(|()| TIMED_OUT)
}

impl super::Store {
    /// How long a blocked program may go without noticing that it was told to end.
    pub(crate) const NAP: Duration = Duration::from_millis(50);

    pub(crate) fn check_termination(&self) -> Result<(), TrapKind> {
        if self.backend.limit().is_pending(Interrupt::Terminate) { Err(TrapKind::Interrupted) } else { Ok(()) }
    }

    fn sleep(&self, duration: Duration) -> Result<(), TrapKind> {
        let start = Instant::now();
        while let Some(left) = duration.checked_sub(start.elapsed()) {
            self.check_termination()?;
            std::thread::sleep(left.min(Self::NAP));
        }
        Ok(())
    }
}

pub(crate) fn memory_grow(vm: Vm, arguments: &[u64]) -> Outcome {
    let [pages, memory] = words(arguments);
    Ok(vm.store.grow_memory(&vm.memory(memory), pages).unwrap_or(FAILED_TO_GROW))
}

pub(crate) fn memory_fill(vm: Vm, arguments: &[u64]) -> Outcome {
    let [start, value, count, memory] = words(arguments);
    vm.memory(memory).fill(start, value as u8, count).map(|()| 0)
}

pub(crate) fn memory_copy(vm: Vm, arguments: &[u64]) -> Outcome {
    let [to, from, count, to_memory, from_memory] = words(arguments);
    vm.memory(to_memory).copy(to, &vm.memory(from_memory), from, count).map(|()| 0)
}

fn data(vm: &Vm, segment: u64, start: u64, bytes: u64) -> Result<&[u8], TrapKind> {
    let segment = vm.data_segment(segment);
    Ok(&segment[bounded(start, bytes, segment.len() as u64).ok_or(TrapKind::MemoryOutOfBounds)?])
}

pub(crate) fn memory_init(vm: Vm, arguments: &[u64]) -> Outcome {
    let [to, from, count, memory, segment] = words(arguments);
    vm.memory(memory).write(to, data(&vm, segment, from, count)?).map(|()| 0)
}

pub(crate) fn data_drop(vm: Vm, arguments: &[u64]) -> Outcome {
    let [segment] = words(arguments);
    vm.dropped_data[segment as usize].set(true);
    Ok(0)
}

pub(crate) fn table_grow(vm: Vm, arguments: &[u64]) -> Outcome {
    let [value, count, table] = words(arguments);
    Ok(vm.store.grow_table(&vm.table(table), count, value).unwrap_or(FAILED_TO_GROW))
}

pub(crate) fn table_fill(vm: Vm, arguments: &[u64]) -> Outcome {
    let [start, value, count, table] = words(arguments);
    vm.table(table).with(start, count, |cells| cells.iter().for_each(|cell| cell.set(value))).map(|()| 0)
}

pub(crate) fn table_copy(vm: Vm, arguments: &[u64]) -> Outcome {
    let [to, from, count, to_table, from_table] = words(arguments);
    let values: Vec<u64> = vm.table(from_table).with(from, count, |cells| cells.iter().map(|c| c.get()).collect())?;
    vm.table(to_table).write(to, &values).map(|()| 0)
}

fn elements(vm: &Vm, segment: u64, start: u64, count: u64) -> Result<std::cell::Ref<'_, [u64]>, TrapKind> {
    let segment = std::cell::Ref::map(vm.elements.borrow(), |segments| &segments[segment as usize]);
    let range = bounded(start, count, segment.len() as u64).ok_or(TrapKind::TableOutOfBounds)?;
    Ok(std::cell::Ref::map(segment, |segment| &segment[range]))
}

pub(crate) fn table_init(vm: Vm, arguments: &[u64]) -> Outcome {
    let [to, from, count, table, segment] = words(arguments);
    vm.table(table).write(to, &elements(&vm, segment, from, count)?).map(|()| 0)
}

pub(crate) fn element_drop(vm: Vm, arguments: &[u64]) -> Outcome {
    let [segment] = words(arguments);
    vm.elements.borrow_mut()[segment as usize] = Vec::new();
    Ok(0)
}

unsafe fn defined_type(address: u64) -> &'static DefinedType {
    // SAFETY: the lowering passes the address of a type, and types are never freed.
    unsafe { &*(address as *const DefinedType) }
}

unsafe fn array(reference: u64) -> Result<Cell, TrapKind> {
    // SAFETY: a validated array reference is null or live.
    if reference == 0 { Err(TrapKind::NullArray) } else { Ok(unsafe { Cell::from_bits(reference) }) }
}

pub(crate) unsafe fn is_subtype(_: Vm, arguments: &[u64]) -> Outcome {
    // SAFETY: both are types.
    let [actual, wanted] = words(arguments).map(|address| unsafe { defined_type(address) });
    Ok(actual.is_subtype_of(wanted).into())
}

pub(crate) unsafe fn remember_struct(_: Vm, arguments: &[u64]) -> Outcome {
    // SAFETY: the object was just stored to.
    unsafe { Cell::from_bits(arguments[0]) }.pointer().write_barrier();
    Ok(0)
}

pub(crate) unsafe fn remember_element(_: Vm, arguments: &[u64]) -> Outcome {
    let [array, address] = words(arguments);
    // SAFETY: the array was just stored to.
    unsafe { Cell::from_bits(array) }.pointer().write_barrier_at(address as usize + ELEMENTS_OFFSET as usize);
    Ok(0)
}

pub(crate) unsafe fn struct_new(vm: Vm, arguments: &[u64]) -> Outcome {
    // SAFETY: the argument is a type.
    vm.store.new_struct(unsafe { defined_type(arguments[0]) }).map(Cell::to_bits)
}

pub(crate) unsafe fn array_new_default(vm: Vm, arguments: &[u64]) -> Outcome {
    let [length, ty] = words(arguments);
    // SAFETY: the last argument is a type.
    vm.store.new_array(unsafe { defined_type(ty) }, length).map(Cell::to_bits)
}

/// Sets elements to the value that `value` starts with.
unsafe fn fill(array: Cell, start: u64, count: u64, value: &[u64]) -> Outcome {
    unsafe fn repeat<T: Copy>(to: *mut u8, count: u64, value: &[u64]) {
        // SAFETY: the caller checked the range, and passes enough words for a `T`. Elements are aligned for a `T`.
        unsafe {
            std::slice::from_raw_parts_mut(to.cast::<T>(), count as usize).fill(value.as_ptr().cast::<T>().read())
        }
    }
    let repeat = match array.element_bytes() {
        1 => repeat::<u8>,
        2 => repeat::<u16>,
        4 => repeat::<u32>,
        8 => repeat::<u64>,
        _ => repeat::<[u64; 2]>,
    };
    // SAFETY: the value has the elements' type.
    unsafe { array.write_elements(start, count, |to| repeat(to, count, value)) }.map(|()| array.to_bits())
}

/// Sets elements from bytes that hold values of their type.
unsafe fn assign(array: Cell, start: u64, count: u64, from: *const u8) -> Outcome {
    let bytes = count as usize * array.element_bytes();
    // SAFETY: the caller passes `count` elements.
    unsafe { array.write_elements(start, count, |to| to.copy_from(from, bytes)) }.map(|()| array.to_bits())
}

pub(crate) unsafe fn array_new(vm: Vm, arguments: &[u64]) -> Outcome {
    let [length, _] = words(arguments);
    // SAFETY: the value comes first.
    unsafe { fill(array(array_new_default(vm, arguments)?)?, 0, length, arguments) }
}

pub(crate) unsafe fn array_new_fixed(vm: Vm, arguments: &[u64]) -> Outcome {
    let (&ty, values) = arguments.split_last().expect("the type comes last");
    // SAFETY: the values have the elements' type.
    unsafe {
        let ty = defined_type(ty);
        let values = values.chunks(ty.fields[0].storage.unpacked().kind().slots() as usize);
        let array = vm.store.new_array(ty, values.len() as u64)?;
        values.zip(0..).try_fold(array.to_bits(), |_, (value, index)| fill(array, index, 1, value))
    }
}

pub(crate) unsafe fn array_new_data(vm: Vm, arguments: &[u64]) -> Outcome {
    let [from, count, ty, segment] = words(arguments);
    // SAFETY: only arrays of numbers take data, and any bytes are a number.
    unsafe {
        let ty = defined_type(ty);
        let bytes = data(&vm, segment, from, count * u64::from(ty.fields[0].storage.bytes()))?;
        assign(vm.store.new_array(ty, count)?, 0, count, bytes.as_ptr())
    }
}

pub(crate) unsafe fn array_new_elements(vm: Vm, arguments: &[u64]) -> Outcome {
    let [from, count, ty, segment] = words(arguments);
    let values = elements(&vm, segment, from, count)?;
    // SAFETY: the segment's type is a subtype of the elements'.
    unsafe { assign(vm.store.new_array(defined_type(ty), count)?, 0, count, values.as_ptr().cast()) }
}

pub(crate) unsafe fn array_fill(_: Vm, arguments: &[u64]) -> Outcome {
    let [count] = words(arguments);
    // SAFETY: the operands are an array, an index, a value and the count.
    unsafe { fill(array(arguments[0])?, arguments[1], count, &arguments[2..]) }
}

pub(crate) unsafe fn array_copy(_: Vm, arguments: &[u64]) -> Outcome {
    let [to, to_start, from, from_start, count] = words(arguments);
    // SAFETY: the source's elements have a subtype of the destination's.
    unsafe {
        let (to, from) = (array(to)?, array(from)?);
        assign(to, to_start, count, from.elements(from_start, count)?.start)
    }
}

pub(crate) unsafe fn array_init_data(vm: Vm, arguments: &[u64]) -> Outcome {
    let [to, start, from, count, segment] = words(arguments);
    // SAFETY: as for `array_new_data`.
    unsafe {
        let to = array(to)?;
        to.elements(start, count)?;
        assign(to, start, count, data(&vm, segment, from, count * to.element_bytes() as u64)?.as_ptr())
    }
}

pub(crate) unsafe fn array_init_elements(vm: Vm, arguments: &[u64]) -> Outcome {
    let [to, start, from, count, segment] = words(arguments);
    // SAFETY: as for `array_new_elements`.
    unsafe {
        let to = array(to)?;
        to.elements(start, count)?;
        assign(to, start, count, elements(&vm, segment, from, count)?.as_ptr().cast())
    }
}
