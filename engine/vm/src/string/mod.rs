//! Strings: Latin-1 or UTF-16, and flat, sliced or ropes.
//!
//! Every string has a length and a pointer to its units, which is null only in a rope that has not been flattened.
//! A flat string's units follow that pointer in its own cell. A slice, or a flattened rope, points into the cell in
//! `left` and keeps it alive.

mod atoms;
mod builder;
mod chars;
mod rope;

use std::fmt;
use std::mem::offset_of;
use std::ops::Range;

use tierup_heap::{CellPtr, Header, Scan};

pub(crate) use atoms::Atoms;
pub use builder::StringBuilder;
pub use chars::Chars;

use crate::value::cell_wrapper;
use crate::{JsResult, Kind, ShapeId, Vm, key};

#[repr(C)]
struct Layout {
    header: Header,
    length: u32,
    /// 0 until it is computed.
    hash: u32,
    data: *mut u8,
    left: Option<CellPtr>,
    right: Option<CellPtr>,
}

const INLINE_OFFSET: usize = offset_of!(Layout, left);
/// Anything shorter is copied, not linked: the copy is no larger than the link.
const MIN_LINKED_LENGTH: usize = 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct JsString(pub(crate) CellPtr);
cell_wrapper!(JsString);

impl JsString {
    pub const MAX_LENGTH: usize = (1 << 29) - 24;
    pub const LENGTH_OFFSET: usize = offset_of!(Layout, length);
    pub const HASH_OFFSET: usize = offset_of!(Layout, hash);
    pub const DATA_OFFSET: usize = offset_of!(Layout, data);
    /// Header flag: the units are 16 bits wide.
    pub const WIDE: u8 = 1;
    /// Header flag: no other atom has the same units.
    pub const ATOM: u8 = 2;
    /// Header flag: an atom that spells an array index, and so is not a property key.
    pub const INDEX: u8 = 4;

    #[inline(always)]
    fn layout(self) -> *mut Layout {
        self.0.as_ptr()
    }

    /// A flat string whose units the caller goes on to write.
    #[inline(always)]
    fn allocate(vm: &Vm, length: usize, wide: bool) -> (JsString, *mut u8) {
        let header = Header::new(ShapeId::STRING.0, Kind::String as u8, wide.into(), Scan::NOTHING);
        // At least one byte, so that `data` points into this cell and not at the next.
        let string = JsString(vm.heap.allocate(header, INLINE_OFFSET + (length << u8::from(wide)).max(1)));
        let data = (string.0.address() + INLINE_OFFSET) as *mut u8;
        // SAFETY: the cell is fresh and has these fields.
        unsafe { ((*string.layout()).length, (*string.layout()).data) = (length as u32, data) };
        (string, data)
    }

    #[inline(always)]
    fn link(vm: &Vm, length: usize, wide: bool, data: *mut u8, left: CellPtr, right: Option<CellPtr>) -> JsString {
        let header = Header::new(ShapeId::STRING.0, Kind::String as u8, wide.into(), Scan::words_from(3));
        let string = JsString(vm.heap.allocate(header, size_of::<Layout>()));
        // SAFETY: the cell is fresh and holds a whole layout.
        unsafe {
            string.layout().write(Layout { header, length: length as u32, hash: 0, data, left: Some(left), right })
        };
        string
    }

    /// A copy of `chars`, in the narrowest representation. The caller keeps within [`JsString::MAX_LENGTH`].
    #[inline(always)]
    pub fn new(vm: &Vm, chars: Chars<'_>) -> JsString {
        match chars.get(0) {
            Some(unit) if chars.len() == 1 && unit < 256 => JsString::from_unit(vm, unit),
            None => JsString::empty(vm),
            _ => JsString::copy(vm, chars),
        }
    }

    /// Like [`JsString::new`], for units that may be too many.
    pub fn checked(vm: &mut Vm, chars: Chars<'_>) -> JsResult<JsString> {
        if chars.len() > JsString::MAX_LENGTH { Err(vm.string_too_long()) } else { Ok(JsString::new(vm, chars)) }
    }

    #[inline]
    pub fn empty(vm: &Vm) -> JsString {
        key!(vm, "").as_string().expect("the key is a name")
    }

    /// A string whose units `fill` writes. The caller keeps within [`JsString::MAX_LENGTH`].
    #[inline]
    pub fn from_latin1_with(vm: &Vm, length: usize, fill: impl FnOnce(&mut [u8])) -> JsString {
        let (string, data) = JsString::allocate(vm, length, false);
        // SAFETY: the string is fresh, and has this many zeroed bytes.
        fill(unsafe { std::slice::from_raw_parts_mut(data, length) });
        string
    }

    /// This string over and over, cut to `length` units. An empty string stays empty.
    pub fn cycle(self, vm: &mut Vm, length: usize) -> JsResult<JsString> {
        if length <= self.len() || self.is_empty() {
            return Ok(self.substring(vm, 0..length.min(self.len())));
        }
        if length > JsString::MAX_LENGTH {
            return Err(vm.string_too_long());
        }
        vm.check_room(length << u8::from(self.is_wide()))?;
        let unit = self.chars().bytes();
        let (string, data) = JsString::allocate(vm, length, self.is_wide());
        // SAFETY: the string is fresh, and has this many zeroed bytes.
        let bytes = unsafe { std::slice::from_raw_parts_mut(data, length << u8::from(self.is_wide())) };
        bytes[..unit.len()].copy_from_slice(unit);
        let mut filled = unit.len();
        while filled < bytes.len() {
            bytes.copy_within(..filled.min(bytes.len() - filled), filled);
            filled *= 2;
        }
        Ok(string)
    }

    #[inline]
    fn copy(vm: &Vm, chars: Chars<'_>) -> JsString {
        let wide = !chars.fits_latin1();
        let (string, data) = JsString::allocate(vm, chars.len(), wide);
        // SAFETY: the string has room for them.
        unsafe { chars.copy_to(data, wide) };
        string
    }

    pub fn from_str(vm: &Vm, text: &str) -> JsString {
        if text.is_ascii() {
            JsString::new(vm, Chars::Latin1(text.as_bytes()))
        } else {
            JsString::new(vm, Chars::Utf16(&text.encode_utf16().collect::<Vec<_>>()))
        }
    }

    #[inline]
    pub fn from_unit(vm: &Vm, unit: u16) -> JsString {
        match vm.single_units.get(usize::from(unit)) {
            Some(cached) => cached.get().unwrap_or_else(|| {
                let atom = vm.intern(Chars::Latin1(&[unit as u8]));
                cached.set(Some(atom));
                atom
            }),
            None => JsString::copy(vm, Chars::Utf16(&[unit])),
        }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        // SAFETY: every string has a length.
        unsafe { (*self.layout()).length as usize }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        self.0.flags() & Self::WIDE != 0
    }

    #[inline(always)]
    pub fn is_atom(self) -> bool {
        self.0.flags() & Self::ATOM != 0
    }

    /// The units, unless this is a rope.
    #[inline(always)]
    pub fn flat_chars<'a>(self) -> Option<Chars<'a>> {
        // SAFETY: `data` is null or points at `length` units, in a cell that the pointer itself keeps alive.
        unsafe {
            let data = (*self.layout()).data;
            (!data.is_null()).then(|| match self.is_wide() {
                false => Chars::Latin1(std::slice::from_raw_parts(data, self.len())),
                true => Chars::Utf16(std::slice::from_raw_parts(data.cast(), self.len())),
            })
        }
    }

    /// The units, which never move or change, and stay alive while the result is on the stack. Flattening a rope
    /// allocates.
    #[inline(always)]
    pub fn chars<'a>(self) -> Chars<'a> {
        self.flat_chars().unwrap_or_else(|| self.flatten())
    }

    #[inline]
    pub fn hash(self) -> u32 {
        // SAFETY: every string has a hash field.
        unsafe {
            if (*self.layout()).hash == 0 {
                (*self.layout()).hash = self.chars().hash();
            }
            (*self.layout()).hash
        }
    }

    /// Whether the two have the same units. `==` compares identity.
    #[inline]
    pub fn equals(self, other: JsString) -> bool {
        self == other
            || self.len() == other.len() && !(self.is_atom() && other.is_atom()) && self.chars() == other.chars()
    }

    /// The units in `range`, shared with this string if there are many.
    pub fn substring(self, vm: &Vm, range: Range<usize>) -> JsString {
        if range.len() == self.len() {
            return self;
        }
        let chars = self.chars().slice(range);
        let data = match chars {
            _ if chars.len() < MIN_LINKED_LENGTH => return JsString::new(vm, chars),
            Chars::Latin1(bytes) => bytes.as_ptr(),
            Chars::Utf16(units) => units.as_ptr().cast(),
        };
        JsString::link(vm, chars.len(), self.is_wide(), data.cast_mut(), self.holder(), None)
    }

    /// The cell that holds the units of a string that is not a rope.
    #[inline]
    fn holder(self) -> CellPtr {
        // SAFETY: a string whose units are not inline has a whole layout.
        unsafe {
            let inline = (*self.layout()).data as usize == self.0.address() + INLINE_OFFSET;
            if inline { self.0 } else { (*self.layout()).left.unwrap_unchecked() }
        }
    }
}

impl fmt::Display for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chars().fmt(f)
    }
}
