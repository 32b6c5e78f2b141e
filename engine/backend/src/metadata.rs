//! What is known about installed code, and the process-wide map that finds it from a program counter.
//!
//! Traps, exception handling, stack traces and profilers all read this one map.

use std::any::Any;
use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::sync::{Arc, PoisonError, RwLock};

use cranelift_codegen::ir::TrapCode;
use cranelift_codegen::{CompiledCode, ExceptionContextLoc, FinalizedMachExceptionHandler};
use serde::{Deserialize, Serialize};

use crate::{FunctionLabel, Tier};

/// Keyed by the address of the first byte. No generated code runs while the write lock is held.
static INSTALLED: RwLock<BTreeMap<usize, Arc<CodeMetadata>>> = RwLock::new(BTreeMap::new());

/// Finds the function that contains `pc`.
///
/// This allocates nothing. The handler of a signal that generated code raised may call it, since the faulting thread
/// cannot be holding the lock.
pub fn lookup(pc: usize) -> Option<Arc<CodeMetadata>> {
    containing(&INSTALLED.read().unwrap_or_else(PoisonError::into_inner), pc).cloned()
}

/// The tier of the code at `pc`, for a signal that may arrive anywhere. It gives up if the map is being changed.
pub fn tier_at(pc: usize) -> Option<Tier> {
    containing(&*INSTALLED.try_read().ok()?, pc).map(|code| code.tier)
}

fn containing(installed: &BTreeMap<usize, Arc<CodeMetadata>>, pc: usize) -> Option<&Arc<CodeMetadata>> {
    installed.range(..=pc).next_back().map(|(_, code)| code).filter(|code| code.contains(pc))
}

pub(crate) fn register(code: Arc<CodeMetadata>) {
    INSTALLED.write().unwrap_or_else(PoisonError::into_inner).insert(code.start, code);
}

pub(crate) fn unregister(start: usize) {
    // The entry is dropped after the lock is released, since its payload may own other code.
    let entry = INSTALLED.write().unwrap_or_else(PoisonError::into_inner).remove(&start);
    drop(entry);
}

/// One entry of a `try_call`'s exception table, in the table's order. Offsets count from the function's start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Handler {
    Tag {
        tag: u32,
        offset: u32,
    },
    Default {
        offset: u32,
    },
    #[serde(skip)]
    Context(ExceptionContextLoc),
}

/// A call that has exception handlers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    pub return_offset: u32,
    /// The frame pointer minus the stack pointer at the call.
    pub frame_offset: Option<u32>,
    pub handlers: Box<[Handler]>,
}

/// The stack slots that hold references at a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StackMap {
    pub return_offset: u32,
    pub frame_size: u32,
    /// Offsets from the stack pointer.
    pub slots: Box<[u32]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SourceRange {
    start: u32,
    end: u32,
    location: u32,
}

/// What is known of the places in a function, by their offsets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tables {
    /// With the bits of each `TrapCode`.
    traps: Box<[(u32, NonZeroU8)]>,
    call_sites: Box<[CallSite]>,
    stack_maps: Box<[StackMap]>,
    sources: Box<[SourceRange]>,
}

#[derive(Debug)]
pub struct CodeMetadata {
    pub function: FunctionLabel,
    pub tier: Tier,
    pub start: usize,
    pub size: usize,
    pub(crate) tables: Tables,
    pub(crate) payload: Option<Arc<dyn Any + Send + Sync>>,
}

impl CodeMetadata {
    pub(crate) fn new(function: FunctionLabel, tier: Tier, code: &CompiledCode) -> Self {
        let buffer = &code.buffer;
        let handler = |handler: &FinalizedMachExceptionHandler| match *handler {
            FinalizedMachExceptionHandler::Tag(tag, offset) => Handler::Tag { tag: tag.as_u32(), offset },
            FinalizedMachExceptionHandler::Default(offset) => Handler::Default { offset },
            FinalizedMachExceptionHandler::Context(location) => Handler::Context(location),
        };
        let call_sites = buffer.call_sites().filter(|site| !site.exception_handlers.is_empty()).map(|site| CallSite {
            return_offset: site.ret_addr,
            frame_offset: site.frame_offset,
            handlers: site.exception_handlers.iter().map(handler).collect(),
        });
        let stack_maps = buffer.user_stack_maps().iter().map(|(return_offset, frame_size, map)| StackMap {
            return_offset: *return_offset,
            frame_size: *frame_size,
            slots: map.entries().map(|(_, offset)| offset).collect(),
        });
        let sources = buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
        let sources =
            sources.map(|range| SourceRange { start: range.start, end: range.end, location: range.loc.bits() });
        let tables = Tables {
            traps: buffer.traps().iter().map(|trap| (trap.offset, trap.code.as_raw())).collect(),
            call_sites: call_sites.collect(),
            stack_maps: stack_maps.collect(),
            sources: sources.collect(),
        };
        Self::from_tables(function, tier, buffer.data().len(), tables)
    }

    pub(crate) fn from_tables(function: FunctionLabel, tier: Tier, size: usize, tables: Tables) -> Self {
        Self { function, tier, start: 0, size, tables, payload: None }
    }

    pub fn contains(&self, pc: usize) -> bool {
        pc.wrapping_sub(self.start) < self.size
    }

    /// What the owner attached with [`Compiled::set_payload`](crate::Compiled::set_payload), if it is a `T`.
    pub fn payload<T: Any>(&self) -> Option<&T> {
        self.payload.as_deref()?.downcast_ref()
    }

    /// Why the instruction at `pc` may trap.
    pub fn trap(&self, pc: usize) -> Option<TrapCode> {
        self.find(&self.tables.traps, pc, |trap| trap.0).map(|trap| TrapCode::from_raw(trap.1))
    }

    pub fn call_site(&self, return_address: usize) -> Option<&CallSite> {
        self.find(&self.tables.call_sites, return_address, |site| site.return_offset)
    }

    pub fn stack_map(&self, return_address: usize) -> Option<&StackMap> {
        self.find(&self.tables.stack_maps, return_address, |map| map.return_offset)
    }

    /// The bits of the `SourceLoc` of the instruction at `pc`. For a call, pass the return address minus one.
    pub fn source_location(&self, pc: usize) -> Option<u32> {
        let offset = self.offset(pc)?;
        let range = self.tables.sources.get(self.tables.sources.partition_point(|range| range.end <= offset))?;
        (range.start <= offset).then_some(range.location)
    }

    fn offset(&self, pc: usize) -> Option<u32> {
        u32::try_from(pc.checked_sub(self.start)?).ok()
    }

    fn find<'a, T>(&self, table: &'a [T], pc: usize, key: impl Fn(&T) -> u32) -> Option<&'a T> {
        table.binary_search_by_key(&self.offset(pc)?, key).ok().map(|index| &table[index])
    }
}
