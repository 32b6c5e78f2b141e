//! The collector through its public interface, with cells of the tests' own.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use tierup_heap::{CellPtr, CollectionKind, Config, Gc, Header, Heap, Roots, Scan, Trace, Tracer, keep_alive};

fn heap(stress: u32) -> Heap {
    Heap::new(Config { stress, verify: true, ..Config::default() }).unwrap()
}

struct Node {
    value: u32,
    next: Option<Gc<Node>>,
    drops: Rc<Cell<u32>>,
}
tierup_heap::trace_fields!(Node { next });

impl Drop for Node {
    fn drop(&mut self) {
        self.drops.set(self.drops.get() + 1);
    }
}

#[test]
fn a_long_chain_survives_and_garbage_is_dropped() {
    let (heap, drops) = (heap(0), Rc::new(Cell::new(0)));
    let mut head = None;
    for value in 0..200_000 {
        head = Some(Gc::new(&heap, Node { value, next: head, drops: drops.clone() }));
        Gc::new(&heap, Node { value, next: None, drops: drops.clone() });
    }
    heap.collect(CollectionKind::Major);
    assert!((199_900..=200_000).contains(&drops.get()));
    assert!(std::iter::successors(head, |node| node.next).map(|node| node.value).eq((0..200_000).rev()));
}

#[test]
fn the_barrier_keeps_young_cells_of_small_and_large_old_arrays() {
    for length in [10, 20_000] {
        let heap = heap(997);
        let array = heap.allocate(Header::new(0, 2, 0, Scan::words_from(1)), 8 + length * 8);
        let slot = |index: usize| (array.address() + 8 + index * 8) as *mut CellPtr;
        heap.collect(CollectionKind::Minor);
        for index in 0..length {
            let item = heap.allocate(Header::new(index as u32, 3, 0, Scan::NOTHING), 16);
            // SAFETY: the index is inside the array.
            unsafe { slot(index).write(item) };
            array.write_barrier_at(slot(index) as usize);
        }
        heap.collect(CollectionKind::Minor);
        // SAFETY: as above.
        assert!((0..length).all(|index| unsafe { *slot(index) }.tag() == index as u32));
        keep_alive(array);
    }
}

struct Ephemerons(Vec<(Gc<Node>, Gc<Node>)>);

impl Trace for Ephemerons {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.defer();
    }

    fn trace_ephemerons(&self, tracer: &mut Tracer) {
        for (key, value) in &self.0 {
            tracer.visit_ephemeron(key.cell().address() as u64, &(value.cell().address() as u64));
        }
    }

    fn sweep(&mut self, tracer: &Tracer) {
        self.0.retain(|(key, _)| tracer.is_live(key.cell().address() as u64));
    }
}

struct Kept(RefCell<Vec<Gc<Node>>>);

impl Roots for Kept {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

#[test]
fn an_ephemeron_lives_only_through_its_key() {
    let (heap, drops) = (heap(0), Rc::new(Cell::new(0)));
    let kept = Rc::new(Kept(RefCell::default()));
    heap.add_roots(Rc::downgrade(&kept) as Weak<dyn Roots>);
    let table = Gc::new(&heap, Ephemerons(Vec::new()));
    for value in 0..1000 {
        let key = Gc::new(&heap, Node { value, next: None, drops: drops.clone() });
        let entry = Gc::new(&heap, Node { value, next: Some(key), drops: drops.clone() });
        table.edit().0.push((key, entry));
        if value % 2 == 0 {
            kept.0.borrow_mut().push(key);
        }
    }
    heap.collect(CollectionKind::Major);
    assert!((500..510).contains(&table.0.len()));
    assert!(table.0.iter().all(|(key, entry)| entry.next == Some(*key)));
}

/// A cell of a number, its first address, and the next cell.
fn link(heap: &Heap, number: u32, next: Option<CellPtr>) -> CellPtr {
    let cell = heap.allocate(Header::new(number, 2, 0, Scan::words_from(2)), 64);
    // SAFETY: the cell is fresh, and has these words.
    unsafe {
        cell.as_ptr::<usize>().add(1).cast::<[usize; 2]>().write([cell.address(), next.map_or(0, CellPtr::address)])
    };
    cell
}

/// The number of each cell of a chain, and whether it has moved.
fn walk(head: Option<CellPtr>) -> impl Iterator<Item = (u32, bool)> {
    // SAFETY: `link` wrote this word.
    let has_moved = |cell: CellPtr| unsafe { *cell.as_ptr::<usize>().add(1) } != cell.address();
    std::iter::successors(head, |&cell| next(cell)).map(move |cell| (cell.tag(), has_moved(cell)))
}

fn next(cell: CellPtr) -> Option<CellPtr> {
    // SAFETY: `link` wrote this word.
    unsafe { *cell.as_ptr::<Option<CellPtr>>().add(2) }
}

#[test]
fn only_cells_that_are_not_pinned_move() {
    let heap = Heap::new(Config { verify: true, move_everything: true, ..Config::default() }).unwrap();
    let (held, mut head) = (Gc::new(&heap, Vec::new()), None);
    for number in 0..3000 {
        let cell = *head.insert(link(&heap, number, head));
        match number % 3 {
            0 => held.edit().push(cell),
            1 => _ = cell.identity(),
            _ => {}
        }
    }
    let still = heap.hold_still();
    heap.collect(CollectionKind::Major);
    assert!(walk(head).all(|(_, has_moved)| !has_moved));
    drop(still);
    heap.collect(CollectionKind::Major);
    assert!(walk(head).map(|(number, _)| number).eq((0..3000).rev()));
    assert!(walk(head).all(|(number, has_moved)| !has_moved || number % 3 == 2));
    assert!(walk(head).filter(|&(_, has_moved)| has_moved).count() > 950);
    keep_alive(held);
}

#[test]
fn a_heap_is_compacted_once_it_is_mostly_holes() {
    let heap = Heap::new(Config::default()).unwrap();
    let mut head = None;
    for (count, should_move) in [(100_000, false), (1_000_000, true)] {
        for number in 0..count {
            let cell = link(&heap, number, head);
            head = Some(cell);
        }
        let mut kept = head;
        while let Some(cell) = kept {
            let twentieth = std::iter::successors(Some(cell), |&cell| next(cell)).nth(20);
            // SAFETY: `link` wrote this word. Skipping cells needs no barrier before a full collection.
            unsafe { cell.as_ptr::<Option<CellPtr>>().add(2).write(twentieth) };
            kept = twentieth;
        }
        heap.collect(CollectionKind::Major);
        assert_eq!(walk(head).filter(|&(_, has_moved)| has_moved).count() > 0, should_move);
    }
}

#[test]
fn memory_is_reused_after_a_spike() {
    let heap = Heap::new(Config::default()).unwrap();
    for size in (0..40_000).map(|round| 16 + round * 7919 % 70_000) {
        heap.allocate(Header::new(0, 3, 0, Scan::NOTHING), size);
    }
    assert!(heap.used_bytes() < 64 << 20);
}
