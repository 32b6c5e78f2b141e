//! Property keys, and keys for names that Rust code spells out.

use std::fmt;
use std::hash::{Hash, Hasher};

use tierup_heap::{Trace, Tracer};

use crate::{Chars, JsString, StaticSlot, Symbol, SymbolKind, Value, Vm};

/// An array index, an atom that is not one, or a symbol. Equal keys have equal bits.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct PropertyKey(Value);

/// The key for a name: `key!(vm, "length")`, or `key!(vm, "@@iterator")` for a well-known symbol.
#[macro_export]
macro_rules! key {
    ($vm:expr, $name:literal) => {{
        static SLOT: $crate::StaticSlot = $crate::StaticSlot::new();
        $vm.static_key(&SLOT, $name)
    }};
}

impl PropertyKey {
    /// `index` is below 2^32 - 1.
    #[inline(always)]
    pub const fn index(index: u32) -> PropertyKey {
        PropertyKey(Value::int32(index as i32))
    }

    /// The key for any integer index, such as those of array-likes, which go up to 2^53.
    #[inline]
    pub fn from_u64(vm: &Vm, index: u64) -> PropertyKey {
        match u32::try_from(index) {
            Ok(index) if index < u32::MAX => PropertyKey::index(index),
            _ => PropertyKey::from_str(vm, itoa::Buffer::new().format(index)),
        }
    }

    #[inline]
    pub fn from_string(vm: &Vm, string: JsString) -> PropertyKey {
        PropertyKey::from_name(string.into()).unwrap_or_else(|| match string.chars().as_array_index() {
            Some(index) => PropertyKey::index(index),
            None => PropertyKey(string.intern(vm).into()),
        })
    }

    pub fn from_chars(vm: &Vm, chars: Chars<'_>) -> PropertyKey {
        chars.as_array_index().map_or_else(|| PropertyKey(vm.intern(chars).into()), PropertyKey::index)
    }

    pub fn from_str(vm: &Vm, text: &str) -> PropertyKey {
        match text.is_ascii() {
            true => PropertyKey::from_chars(vm, Chars::Latin1(text.as_bytes())),
            false => PropertyKey::from_string(vm, JsString::from_str(vm, text)),
        }
    }

    /// The key, if `value` already is one that is not an index.
    #[inline(always)]
    pub fn from_name(value: Value) -> Option<PropertyKey> {
        let is_key = match value.as_string() {
            Some(string) => string.0.flags() & (JsString::ATOM | JsString::INDEX) == JsString::ATOM,
            None => value.as_symbol().is_some(),
        };
        is_key.then_some(PropertyKey(value))
    }

    /// Undoes [`PropertyKey::raw`].
    #[inline(always)]
    pub const fn from_raw(raw: Value) -> PropertyKey {
        PropertyKey(raw)
    }

    /// The key in a form that a `List` or a field can hold. It is not the key as programs see it.
    #[inline(always)]
    pub const fn raw(self) -> Value {
        self.0
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_int32().map(|index| index as u32)
    }

    /// The atom, for a key that is neither an index nor a symbol.
    #[inline(always)]
    pub fn as_string(self) -> Option<JsString> {
        self.0.as_string()
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.0.as_symbol()
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.as_symbol().is_some_and(|symbol| symbol.kind() == SymbolKind::Private)
    }

    /// The key as programs see it: a string or a symbol.
    #[inline]
    pub fn to_value(self, vm: &Vm) -> Value {
        self.as_index().map_or(self.0, |index| vm.number_to_string(index.into()).into())
    }

    #[inline(always)]
    pub fn hash_code(self) -> u32 {
        match self.as_index() {
            Some(index) => index.wrapping_mul(0x9E37_79B9).rotate_left(16),
            // SAFETY: atoms and symbols keep their hash at the same offset.
            None => unsafe { *((self.0.bits() as usize + JsString::HASH_OFFSET) as *const u32) },
        }
    }
}

impl From<Symbol> for PropertyKey {
    #[inline(always)]
    fn from(symbol: Symbol) -> PropertyKey {
        PropertyKey(symbol.into())
    }
}

impl Hash for PropertyKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u32(self.hash_code());
    }
}

impl Trace for PropertyKey {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
    }
}

impl fmt::Display for PropertyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_index(), self.as_string()) {
            (Some(index), _) => index.fmt(f),
            (_, Some(string)) => string.fmt(f),
            _ => self.0.fmt(f),
        }
    }
}

impl fmt::Debug for PropertyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Vm {
    #[doc(hidden)]
    #[inline(always)]
    pub fn static_key(&self, slot: &StaticSlot, name: &'static str) -> PropertyKey {
        #[cold]
        fn fill(vm: &Vm, slot: &StaticSlot, name: &'static str) -> Value {
            let key = vm.key_for(name).raw();
            slot.fill(&mut vm.statics.borrow_mut(), key);
            key
        }
        // SAFETY: the table is borrowed mutably only for the length of `fill`.
        PropertyKey(slot.get(unsafe { &*self.statics.as_ptr() }).unwrap_or_else(|| fill(self, slot, name)))
    }

    /// The key for a name, where `@@name` stands for the well-known symbol `Symbol.name`.
    pub fn key_for(&self, name: &'static str) -> PropertyKey {
        name.strip_prefix("@@").map_or_else(|| PropertyKey::from_str(self, name), |name| self.well_known(name).into())
    }

    /// The symbol `Symbol.name`.
    pub fn well_known(&self, name: &'static str) -> Symbol {
        let found = self.well_known_symbols.borrow().get(name).copied();
        found.unwrap_or_else(|| {
            let description = JsString::from_str(self, &format!("Symbol.{name}"));
            let symbol = Symbol::new(self, Some(description), SymbolKind::Unique);
            self.well_known_symbols.borrow_mut().insert(name, symbol);
            symbol
        })
    }
}
