//! Symbols, which also serve as the keys of private class members.

use std::fmt;
use std::mem::offset_of;

use tierup_heap::{CellPtr, Header, Scan};

use crate::value::cell_wrapper;
use crate::{JsString, Kind, Vm};

#[repr(C)]
struct Layout {
    header: Header,
    unused: u32,
    hash: u32,
    description: Option<JsString>,
}

// A property key reads its hash without asking whether it is a string or a symbol.
const _: () = assert!(offset_of!(Layout, hash) == JsString::HASH_OFFSET);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum SymbolKind {
    Unique,
    /// Made by `Symbol.for`.
    Registered,
    /// A private name. Programs never see it, and neither prototypes nor proxies take part in looking it up.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Symbol(pub(crate) CellPtr);
cell_wrapper!(Symbol);

impl Symbol {
    pub fn new(vm: &Vm, description: Option<JsString>, kind: SymbolKind) -> Symbol {
        let header = Header::new(0, Kind::Symbol as u8, kind as u8, Scan::words_from(2));
        let cell = vm.heap.allocate(header, size_of::<Layout>());
        let serial = vm.symbol_count.replace(vm.symbol_count.get().wrapping_add(1));
        let hash = serial.wrapping_mul(0x9E37_79B9).rotate_left(16);
        // SAFETY: the cell is fresh and of the right size.
        unsafe { cell.as_ptr::<Layout>().write(Layout { header, unused: 0, hash, description }) };
        // Property keys are compared by address, in Rust's own tables too.
        cell.identity();
        Symbol(cell)
    }

    pub fn description(self) -> Option<JsString> {
        // SAFETY: the cell is a symbol.
        unsafe { (*self.0.as_ptr::<Layout>()).description }
    }

    #[inline]
    pub fn kind(self) -> SymbolKind {
        [SymbolKind::Unique, SymbolKind::Registered, SymbolKind::Private][usize::from(self.0.flags())]
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let description = self.description().map(|text| text.to_string()).unwrap_or_default();
        if self.kind() == SymbolKind::Private { f.write_str(&description) } else { write!(f, "Symbol({description})") }
    }
}
