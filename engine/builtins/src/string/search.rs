//! Finding one string in another, in linear time.
//!
//! Both are searched as bytes in the haystack's representation; a hit in the middle of a UTF-16 unit is passed over.
//! Each such hit costs the needle's length, so long needles in UTF-16 are searched unit by unit instead.

use memchr::memmem;
use smallvec::SmallVec;
use tierup_vm::{Call, Chars, JsResult, JsString, Value, Vm};

use super::{clamped, this_string};
use crate::regexp::is_regexp;

/// Candidates for a needle's first byte are checked one by one up to this many, before a full search is set up.
const QUICK_TRIES: usize = 4;

const MAX_WIDE_BYTE_NEEDLE: usize = 32;

fn needs_unit_search(haystack: Chars<'_>, needle: Chars<'_>) -> bool {
    matches!(haystack, Chars::Utf16(_)) && (MAX_WIDE_BYTE_NEEDLE + 1..=haystack.len()).contains(&needle.len())
}

/// Knuth, Morris and Pratt's search. Gives how many units it had read at the end of each occurrence.
fn unit_search(haystack: impl Iterator<Item = u16>, needle: Vec<u16>) -> impl Iterator<Item = usize> {
    // For each prefix of the needle, the longest shorter prefix that it ends with.
    let mut borders = vec![0];
    let extend = |needle: &[u16], borders: &[usize], mut matched: usize, unit: u16| {
        while matched > 0 && needle[matched] != unit {
            matched = borders[matched - 1];
        }
        matched + usize::from(needle[matched] == unit)
    };
    for (index, &unit) in needle[1..].iter().enumerate() {
        borders.push(extend(&needle, &borders, borders[index], unit));
    }
    let mut matched = 0;
    haystack.zip(1..).filter_map(move |(unit, read)| {
        matched = extend(&needle, &borders, if matched == needle.len() { 0 } else { matched }, unit);
        (matched == needle.len()).then_some(read)
    })
}

/// Gives `search` the bytes of both strings and the log of the unit size, unless the needle cannot occur.
#[inline(always)]
fn as_bytes<R>(haystack: Chars<'_>, needle: Chars<'_>, search: impl FnOnce(&[u8], &[u8], usize) -> R) -> Option<R> {
    let converted: SmallVec<[u8; 64]>;
    let needle = match (haystack, needle) {
        _ if needle.len() > haystack.len() => return None,
        (Chars::Latin1(_), Chars::Utf16(units)) => {
            converted = units.iter().map(|&unit| u8::try_from(unit).ok()).collect::<Option<_>>()?;
            &converted
        }
        (Chars::Utf16(_), Chars::Latin1(bytes)) => {
            converted = bytes.iter().flat_map(|&byte| u16::from(byte).to_ne_bytes()).collect();
            &converted
        }
        _ => needle.bytes(),
    };
    Some(search(haystack.bytes(), needle, usize::from(matches!(haystack, Chars::Utf16(_)))))
}

/// Calls `visit` with the start of each occurrence that does not overlap the one before, while it returns true.
#[inline(always)]
pub fn find_each(haystack: Chars<'_>, needle: Chars<'_>, mut visit: impl FnMut(usize) -> bool) {
    if needle.is_empty() {
        (0..=haystack.len()).all(visit);
        return;
    }
    if needs_unit_search(haystack, needle) {
        unit_search(haystack.units(), needle.units().collect()).all(|end| visit(end - needle.len()));
        return;
    }
    as_bytes(haystack, needle, |haystack, needle, shift| {
        if let [byte] = *needle {
            memchr::memchr_iter(byte, haystack).all(visit);
            return;
        }
        let (mut at, mut misses) = (0, 0);
        let mut finder = None;
        loop {
            let found = match misses < QUICK_TRIES {
                true => memchr::memchr(needle[0], &haystack[at..]),
                false => finder.get_or_insert_with(|| memmem::Finder::new(needle)).find(&haystack[at..]),
            };
            let Some(start) = found.map(|offset| at + offset) else { return };
            if start & shift != 0 || !haystack[start..].starts_with(needle) {
                (at, misses) = (start + 1, misses + 1);
            } else if visit(start >> shift) {
                at = start + needle.len();
            } else {
                return;
            }
        }
    });
}

/// <https://tc39.es/ecma262/#sec-stringindexof>. `from` is at most the haystack's length.
pub fn find(haystack: Chars<'_>, needle: Chars<'_>, from: usize) -> Option<usize> {
    let mut found = None;
    find_each(haystack.slice(from..haystack.len()), needle, |start| found.replace(from + start).is_some());
    found
}

fn find_last(haystack: Chars<'_>, needle: Chars<'_>) -> Option<usize> {
    if needs_unit_search(haystack, needle) {
        return Some(haystack.len() - unit_search(haystack.units().rev(), needle.units().rev().collect()).next()?);
    }
    as_bytes(haystack, needle, |mut haystack, needle, shift| {
        if let [byte] = *needle {
            return memchr::memrchr(byte, haystack);
        }
        let finder = memmem::FinderRev::new(needle);
        loop {
            // A reverse search has no vector loop of its own, so first skip what lacks the needle's first byte.
            let last_start = haystack.len().checked_sub(needle.len())?;
            let candidate =
                needle.first().map_or(Some(last_start), |&byte| memchr::memrchr(byte, &haystack[..=last_start]))?;
            let start = finder.rfind(&haystack[..candidate + needle.len()])?;
            if start & shift == 0 {
                return Some(start >> shift);
            }
            haystack = &haystack[..start + needle.len() - 1];
        }
    })?
}

fn index_value(found: Option<usize>) -> Value {
    Value::int32(found.map_or(-1, |index| index as i32))
}

pub(super) fn index_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (string, needle) = (this_string(vm, call)?, call.arg(0).to_js_string(vm)?);
    let from = clamped(vm, call.arg(1), string.len(), 0)?;
    Ok(index_value(find(string.chars(), needle.chars(), from)))
}

pub(super) fn last_index_of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (string, needle) = (this_string(vm, call)?, call.arg(0).to_js_string(vm)?);
    let position = call.arg(1).to_number(vm)?;
    let last_start = if position.is_nan() { usize::MAX } else { position as usize };
    let end = last_start.saturating_add(needle.len()).min(string.len());
    Ok(index_value(find_last(string.chars().slice(0..end), needle.chars())))
}

/// `this`, and a first argument that may not be a regular expression.
#[inline(always)]
fn operands(vm: &mut Vm, call: &Call<'_>, method: &str) -> JsResult<(JsString, JsString)> {
    let string = this_string(vm, call)?;
    if is_regexp(vm, call.arg(0))? {
        return Err(
            vm.type_error(format!("First argument to String.prototype.{method} must not be a regular expression"))
        );
    }
    Ok((string, call.arg(0).to_js_string(vm)?))
}

pub(super) fn includes(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (string, needle) = operands(vm, call, "includes")?;
    let from = clamped(vm, call.arg(1), string.len(), 0)?;
    Ok(find(string.chars(), needle.chars(), from).is_some().into())
}

pub(super) fn starts_with(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (string, needle) = operands(vm, call, "startsWith")?;
    let start = clamped(vm, call.arg(1), string.len(), 0)?;
    let end = start + needle.len();
    Ok((end <= string.len() && string.chars().slice(start..end) == needle.chars()).into())
}

pub(super) fn ends_with(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (string, needle) = operands(vm, call, "endsWith")?;
    let end = clamped(vm, call.arg(1), string.len(), string.len())?;
    Ok(end.checked_sub(needle.len()).is_some_and(|start| string.chars().slice(start..end) == needle.chars()).into())
}
