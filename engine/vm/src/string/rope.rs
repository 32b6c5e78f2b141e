//! Concatenation in constant time, and flattening in linear time.
//!
//! A loop that appends to a string and reads it in turn would copy the whole string each time. So a rope whose
//! leftmost part was itself flattened gets a buffer with room to spare, and later ropes extend that in place.

use smallvec::SmallVec;
use tierup_heap::{CellPtr, Header, Scan};

use super::{Chars, JsString, MIN_LINKED_LENGTH};
use crate::{JsResult, Kind, Vm};

impl JsString {
    #[inline]
    pub fn concat(self, vm: &mut Vm, other: JsString) -> JsResult<JsString> {
        let (length, wide) = (self.len() + other.len(), self.is_wide() || other.is_wide());
        if self.is_empty() || other.is_empty() {
            Ok(if self.is_empty() { other } else { self })
        } else if length > JsString::MAX_LENGTH {
            Err(vm.string_too_long())
        } else if length >= MIN_LINKED_LENGTH {
            Ok(JsString::link(vm, length, wide, std::ptr::null_mut(), self.0, Some(other.0)))
        } else {
            let (string, data) = JsString::allocate(vm, length, wide);
            // SAFETY: the string has room for both parts.
            unsafe {
                self.chars().copy_to(data, wide);
                other.chars().copy_to(data.add(self.len() << u8::from(wide)), wide);
            }
            Ok(string)
        }
    }

    fn halves(self) -> Option<(JsString, JsString)> {
        // SAFETY: a string with no units yet is a rope, which has both halves.
        unsafe {
            let rope = self.layout();
            (*rope)
                .data
                .is_null()
                .then(|| (JsString((*rope).left.unwrap_unchecked()), JsString((*rope).right.unwrap_unchecked())))
        }
    }

    #[cold]
    pub(super) fn flatten<'a>(self) -> Chars<'a> {
        let (wide, shift) = (self.is_wide(), u8::from(self.is_wide()));
        let leftmost = std::iter::successors(Some(self), |rope| Some(rope.halves()?.0)).last().unwrap_or(self);
        let (buffer, data, copied) = leftmost.buffer_to_extend(self.len() << shift, wide);
        // Going right to left keeps the list short for ropes built by appending.
        let mut end = self.len();
        let mut pending = SmallVec::<[JsString; 32]>::from_slice(&[self]);
        while let Some(mut part) = pending.pop().filter(|_| end > copied) {
            while let Some((left, right)) = part.halves() {
                pending.push(left);
                part = right;
            }
            end -= part.len();
            if end >= copied {
                // SAFETY: the parts' lengths add up to the buffer's.
                unsafe { part.chars().copy_to(data.add(end << shift), wide) };
            }
        }
        // SAFETY: this is a rope, with a whole layout.
        unsafe { ((*self.layout()).data, (*self.layout()).left, (*self.layout()).right) = (data, Some(buffer), None) };
        self.0.write_barrier();
        self.chars()
    }

    /// A buffer for a string of `size` bytes that starts with this one: the cell, where the units go, and how many
    /// of them are there already. A buffer's tag is the number of bytes in use.
    fn buffer_to_extend(self, size: usize, wide: bool) -> (CellPtr, *mut u8, usize) {
        let holder = self.holder();
        let was_rope = holder.kind() == Kind::Bytes as u8;
        // SAFETY: this string is flat.
        let data = unsafe { (*self.layout()).data };
        if was_rope && self.is_wide() == wide {
            let start = data as usize - (holder.address() + 8);
            if start + (self.len() << u8::from(wide)) == holder.tag() as usize && 8 + start + size <= holder.size() {
                holder.set_tag((start + size) as u32);
                return (holder, data, self.len());
            }
        }
        let spare = if was_rope && 2 * (self.len() << u8::from(wide)) > size { size / 2 } else { 0 };
        let header = Header::new(size as u32, Kind::Bytes as u8, 0, Scan::NOTHING);
        let buffer = Vm::of(self.0).heap.allocate(header, 8 + size + spare);
        (buffer, (buffer.address() + 8) as *mut u8, 0)
    }
}
