//! The weak table of atoms: strings that are equal only if they are the same cell.

use hashbrown::HashTable;
use tierup_heap::{CollectionKind, Tracer};

use super::{Chars, JsString};
use crate::{Value, Vm};

#[derive(Default)]
pub(crate) struct Atoms {
    table: HashTable<JsString>,
    /// Those added since the last collection, which are all that a minor one can free.
    young: Vec<JsString>,
}

/// Fills the high bits, which the table takes its tags from.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Atoms {
    fn find(&self, chars: Chars<'_>, hash: u32) -> Option<JsString> {
        self.table.find(spread(hash), |atom| atom.chars() == chars).copied()
    }

    fn insert(&mut self, string: JsString) -> JsString {
        let index = if string.chars().as_array_index().is_some() { JsString::INDEX } else { 0 };
        string.0.set_flags(string.0.flags() | JsString::ATOM | index);
        self.table.insert_unique(spread(string.hash()), string, |atom| spread(atom.hash()));
        self.young.push(string);
        string
    }

    pub fn sweep(&mut self, tracer: &Tracer) {
        let is_live = |atom: JsString| tracer.is_live(Value::from(atom).bits());
        if tracer.kind() == CollectionKind::Major {
            self.young.clear();
            self.table.retain(|atom| is_live(*atom));
        }
        for dead in self.young.drain(..).filter(|&atom| !is_live(atom)) {
            if let Ok(entry) = self.table.find_entry(spread(dead.hash()), |&atom| atom == dead) {
                entry.remove();
            }
        }
    }
}

impl Vm {
    /// The atom with these units.
    pub fn intern(&self, chars: Chars<'_>) -> JsString {
        let hash = chars.hash();
        let found = self.atoms.borrow().find(chars, hash);
        found.unwrap_or_else(|| self.add_atom(chars, hash))
    }

    fn add_atom(&self, chars: Chars<'_>, hash: u32) -> JsString {
        let string = JsString::copy(self, chars);
        // SAFETY: every string has a hash field.
        unsafe { (*string.layout()).hash = hash };
        self.atoms.borrow_mut().insert(string)
    }
}

impl JsString {
    /// The atom with this string's units.
    #[inline]
    pub fn intern(self, vm: &Vm) -> JsString {
        if self.is_atom() {
            return self;
        }
        let (chars, hash) = (self.chars(), self.hash());
        let found = vm.atoms.borrow().find(chars, hash);
        // A slice is copied, or the atom would keep a much longer string alive.
        found.unwrap_or_else(|| match self.holder() == self.0 {
            true => vm.atoms.borrow_mut().insert(self),
            false => vm.add_atom(chars, hash),
        })
    }
}
