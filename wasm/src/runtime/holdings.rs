//! What a store owns, what each such thing refers to, and when it is freed.
//!
//! In a store that frees what nothing can reach, each holding has an *anchor*: a cell of the collected heap that
//! stands for it. Tracing the anchor traces the holding, and a full collection that leaves the anchor dead frees it. In
//! a minor collection every holding is a root, so tables and globals need no write barrier.
//!
//! Frames and objects name holdings by their own addresses, and not by their anchors. So a full collection looks for
//! such addresses among the [`StackWords`], and hands the store each object that may have a function or a tag in it.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;
use std::rc::Weak;

use tierup_backend::system_memory;
use tierup_heap::{CellPtr, CollectionKind, Gc, Trace, Tracer};

use super::context::Block;
use super::objects;
use super::stack_words::StackWords;
use super::{Function, MemoryData, Owned, Store, TableData};
use crate::types::Category;
use crate::{Extern, FuncType, ValType};

/// Holdings may weigh this much before they alone cause a full collection.
pub(super) const LEAST_WEIGHT: usize = 64 << 20;
/// What any holding counts for, so that many small ones add up. It also bounds the address space of dead memories.
const FIXED_WEIGHT: usize = 64 << 10;

pub(crate) trait Holding: Any {
    /// What other holdings know it by.
    fn address(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }

    /// Roughly the bytes that freeing it gives back.
    fn bytes(&self) -> usize {
        0
    }

    /// Where the bytes lie that it owns apart from its own, if code can point at them.
    fn contents(&self) -> Range<usize> {
        0..0
    }

    fn trace(&self, _store: &Store, _tracer: &mut Tracer) {}
}

pub(super) struct Held {
    holding: Box<dyn Holding>,
    anchor: Option<Gc<Anchor>>,
}

impl Held {
    fn is_on(&self, stack: &StackWords) -> bool {
        let start = std::ptr::from_ref(&*self.holding).addr();
        stack.point_into(start..start + size_of_val(&*self.holding)) || stack.point_into(self.holding.contents())
    }
}

struct Anchor {
    store: Weak<Store>,
    address: u64,
}

impl Trace for Anchor {
    fn trace(&self, tracer: &mut Tracer) {
        if let Some(store) = self.store.upgrade() {
            store.held.borrow().get(&self.address).inspect(|held| held.holding.trace(&store, tracer));
        }
    }
}

/// Keeps everything that a store owns for as long as it lives.
pub struct Pin<'a>(&'a Cell<usize>);

impl Drop for Pin<'_> {
    fn drop(&mut self) {
        self.0.update(|pins| pins - 1);
    }
}

impl Store {
    /// Takes something that is freed once nothing reaches it.
    pub(crate) fn own<T: Holding>(&self, holding: T) -> Owned<T> {
        let owned = self.add_unanchored(holding);
        self.reserved.update(|reserved| reserved + owned.bytes());
        if self.frees_unreachable {
            self.weight.update(|weight| weight + FIXED_WEIGHT + owned.bytes());
            let anchor = Anchor { store: self.this.clone(), address: owned.address() };
            let anchor = self.heap().ok().map(|heap| Gc::new(heap, anchor));
            self.held.borrow_mut().entry(owned.address()).and_modify(|held| held.anchor = anchor);
        }
        owned
    }

    fn add_unanchored<T: Holding>(&self, holding: T) -> Owned<T> {
        let holding: Box<dyn Holding> = Box::new(holding);
        let mut held = self.held.borrow_mut();
        let held = held.entry(holding.address()).insert_entry(Held { holding, anchor: None }).into_mut();
        Owned(NonNull::from((&*held.holding as &dyn Any).downcast_ref().expect("it was just added")))
    }

    /// The cell that keeps `target` from being freed, if it can be.
    pub fn anchor(&self, target: Extern) -> Option<CellPtr> {
        self.anchor_at(target.owner(self))
    }

    fn anchor_at(&self, address: u64) -> Option<CellPtr> {
        Some(self.held.borrow().get(&address)?.anchor?.cell())
    }

    /// Frees nothing until the result is dropped, so that handles may be held without their anchors.
    pub fn pin(&self) -> Pin<'_> {
        self.pins.update(|pins| pins + 1);
        Pin(&self.pins)
    }

    /// Refuses `bytes` more for a memory or a table if they pass the limit. Pages that are never touched cost nothing,
    /// so with no limit set, only a process that is large already is refused.
    pub(crate) fn require_room(&self, bytes: u64) -> crate::Result<()> {
        let (settings, total) = (self.backend.settings(), self.reserved.get().saturating_add(bytes as usize));
        let limit = match settings.wasm_max_bytes {
            0 if total <= settings.gc_max_bytes || !system_memory::is_scarce() => return Ok(()),
            0 => settings.gc_max_bytes,
            limit => limit,
        };
        let message = || format!("memories and tables would pass the limit of {limit} bytes (--max-heap)");
        if bytes == 0 || total <= limit { Ok(()) } else { Err(crate::Error::Limit(message())) }
    }

    /// Counts memory that a holding has gained.
    pub(crate) fn add_weight(&self, bytes: usize) {
        self.weight.update(|weight| weight.saturating_add(bytes));
        self.reserved.update(|reserved| reserved.saturating_add(bytes));
    }

    /// Frees what nothing reaches, if enough has been made since the last time. Call it before making more.
    pub fn collect_if_due(&self) {
        let is_tight = (1..2 * self.reserved.get()).contains(&self.backend.settings().wasm_max_bytes);
        if let Some(heap) = self.heap.get().filter(|_| self.can_free())
            && (is_tight || self.weight.get() > self.weight_limit.get().max(heap.used_bytes()))
        {
            heap.collect(CollectionKind::Major);
        }
    }

    fn can_free(&self) -> bool {
        self.frees_unreachable && self.pins.get() == 0
    }

    pub(super) fn trace_holdings(&self, tracer: &mut Tracer) {
        let keeps_all = tracer.kind() == CollectionKind::Minor || !self.can_free();
        let mut stack = StackWords::default();
        if !keeps_all && !tracer.is_pinning() {
            stack = StackWords::of(self);
            self.tiering.note_running_code(&stack);
        }
        for held in self.held.borrow().values().filter(|held| keeps_all || held.anchor.is_none() || held.is_on(&stack))
        {
            held.anchor.trace(tracer);
            held.holding.trace(self, tracer);
        }
    }

    /// Keeps the functions in an object, and an exception's tag.
    pub(super) fn trace_object(&self, object: objects::Cell, tracer: &mut Tracer) {
        if object.ty().category == Category::Exception {
            self.anchor_at(object.get(0)[0]).trace(tracer);
        }
        self.trace_functions(object.functions(), tracer);
    }

    pub(super) fn sweep_holdings(&self, tracer: &Tracer) {
        if tracer.kind() == CollectionKind::Major && !tracer.is_pinning() && self.can_free() {
            let is_live = |anchor: Option<CellPtr>| anchor.is_none_or(|cell| tracer.is_live(cell.address() as u64));
            self.tiering.retain_functions(|function| is_live(self.anchor_at(function.owner())));
            self.held.borrow_mut().retain(|_, held| is_live(held.anchor.map(Gc::cell)));
            self.tiering.drop_unused_modules(self.backend.settings());
            self.reserved.set(self.held.borrow().values().map(|held| held.holding.bytes()).sum());
            self.weight.set(self.reserved.get() + FIXED_WEIGHT * self.held.borrow().len());
            self.weight_limit.set(LEAST_WEIGHT + 2 * self.weight.get());
        }
    }

    fn trace_values(&self, ty: ValType, values: impl Iterator<Item = u64>, tracer: &mut Tracer) {
        if ty.is_traced() {
            values.for_each(|value| tracer.visit_word(&value));
        } else if matches!(ty, ValType::Ref(_)) && self.frees_unreachable && tracer.kind() == CollectionKind::Major {
            self.trace_functions(values, tracer);
        }
    }

    fn trace_functions(&self, references: impl Iterator<Item = u64>, tracer: &mut Tracer) {
        // SAFETY: a function reference is null or the address of a record.
        let functions = references.filter(|&bits| bits != 0).map(|bits| unsafe { Owned::<Function>::from_bits(bits) });
        functions.for_each(|function| self.anchor_at(function.owner()).trace(tracer));
    }
}

/// A global that belongs to no instance.
pub(crate) struct GlobalData {
    pub value: Cell<[u64; 2]>,
    pub ty: ValType,
}

impl GlobalData {
    pub fn cell(&self) -> Owned<Cell<[u64; 2]>> {
        Owned(NonNull::from(&self.value))
    }
}

impl Holding for GlobalData {
    fn trace(&self, store: &Store, tracer: &mut Tracer) {
        store.trace_values(self.ty, std::iter::once(self.value.get()[0]), tracer);
    }
}

/// A tag.
impl Holding for FuncType {}

impl Holding for MemoryData {
    fn bytes(&self) -> usize {
        self.length.get() as usize
    }

    fn contents(&self) -> Range<usize> {
        self.reservation()
    }
}

impl Holding for TableData {
    fn bytes(&self) -> usize {
        8 * self.length.get() as usize
    }

    fn contents(&self) -> Range<usize> {
        self.base.get().addr()..self.base.get().addr() + self.bytes()
    }

    fn trace(&self, store: &Store, tracer: &mut Tracer) {
        let ty = ValType::Ref(self.ty().element);
        let visit = |cells: &[Cell<u64>]| store.trace_values(ty, cells.iter().map(Cell::get), tracer);
        self.with(0, self.length.get(), visit).expect("a table is within itself");
    }
}

impl Holding for Block {
    fn address(&self) -> u64 {
        self.vm().to_bits()
    }

    fn bytes(&self) -> usize {
        self.vm().info().layout.size as usize
    }

    fn contents(&self) -> Range<usize> {
        self.address() as usize..self.address() as usize + self.bytes()
    }

    fn trace(&self, store: &Store, tracer: &mut Tracer) {
        let vm = self.vm();
        if store.frees_unreachable && tracer.kind() == CollectionKind::Major {
            vm.imports.iter().for_each(|&import| store.anchor(import).trace(tracer));
            vm.parts.borrow().iter().for_each(|&part| store.anchor_at(part).trace(tracer));
        }
        for (index, ty) in (0..).zip(&vm.info().globals).filter(|&(index, _)| vm.info().global_value(index).is_some()) {
            store.trace_values(ty.content, std::iter::once(vm.own_global(index).get()[0]), tracer);
        }
        for (items, segment) in vm.elements.borrow().iter().zip(&vm.info().elements) {
            store.trace_values(ValType::Ref(segment.ty), items.iter().copied(), tracer);
        }
    }
}
