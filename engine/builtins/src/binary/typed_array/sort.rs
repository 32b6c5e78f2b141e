//! `sort` and `toSorted`. Without a comparator, elements are sorted as integers that are in the same order.

use tierup_vm::{Call, JsResult, Kind, List, Value, Vm, keep_alive};

use super::convert::{is_float, store_numeric};
use super::validate;
use crate::array::sort::{comparator, merge_sort, precedes};
use crate::binary::View;
use crate::binary::view::{Word, with_word};

/// From this many elements for each byte of one, counting is faster than comparing.
const RADIX_THRESHOLD: usize = 128;
/// A longer array is first divided around its median, so that the sort can be interrupted and needs little memory.
const STEP: usize = 1 << 23;

/// Sorts the array that `choose` gives for the receiver: that itself, or a copy.
pub(super) fn sort(vm: &mut Vm, call: &Call<'_>, choose: fn(&mut Vm, View) -> JsResult<View>) -> JsResult<Value> {
    let comparator = comparator(vm, call)?;
    let (array, length) = validate(vm, call.this)?;
    let array = choose(vm, array)?;
    if comparator.is_undefined() {
        // Another thread could change a shared array under the sort, which then would not end well.
        with_word!(array.kind(), W => if array.buffer().is_shared() {
            let mut copy = array.words::<W>().to_vec();
            sort_words(vm, array.kind(), &mut copy)?;
            array.words()[..copy.len()].copy_from_slice(&copy);
        } else {
            sort_words::<W>(vm, array.kind(), array.words())?;
        });
        return Ok(array.into());
    }

    if !vm.heap.has_room_for(2 * length * size_of::<Value>()) {
        return Err(vm.range_error("Sorting with a comparison function would pass the heap limit (--max-heap)"));
    }
    let mut elements = List::with_capacity(vm, length);
    (0..length).for_each(|index| elements.push(vm, array.get(vm, index)));
    let _still = vm.heap.hold_still();
    let mut sorted = elements.to_vec();
    merge_sort(&mut sorted, |left, right| precedes(vm, comparator, left, right))?;
    store_numeric(&sorted, array, 0);
    keep_alive(elements.into_store());
    Ok(array.into())
}

fn sort_words<W: Word>(vm: &mut Vm, kind: Kind, words: &mut [W]) -> JsResult<()> {
    let sign = !(W::max_value() >> 1);
    if is_float(kind) {
        // Every NaN goes last, so it loses its sign.
        let infinity = W::truncate(kind.encode(f64::INFINITY.into()));
        let key = |word: W| if word < sign || word & !sign > infinity { word | sign } else { !word };
        sort_by_key(vm, words, key, |key| if key < sign { !key } else { key ^ sign })
    } else {
        let is_signed = matches!(kind, Kind::Int8Array | Kind::Int16Array | Kind::Int32Array | Kind::BigInt64Array);
        let bias = if is_signed { sign } else { W::zero() };
        sort_by_key(vm, words, |word| word ^ bias, |key| key ^ bias)
    }
}

fn sort_by_key<W: Word>(
    vm: &mut Vm,
    words: &mut [W],
    to_key: impl Fn(W) -> W,
    from_key: impl Fn(W) -> W,
) -> JsResult<()> {
    words.iter_mut().for_each(|word| *word = to_key(*word));
    let outcome = sort_keys(vm, words);
    words.iter_mut().for_each(|key| *key = from_key(*key));
    outcome
}

/// An interruption leaves the same words in some order.
fn sort_keys<W: Word>(vm: &mut Vm, words: &mut [W]) -> JsResult<()> {
    if words.len() > STEP {
        vm.check_stack()?;
        let (lower, _, upper) = words.select_nth_unstable(words.len() / 2);
        return sort_keys(vm, lower).and_then(|()| sort_keys(vm, upper));
    }
    if size_of::<W>() < 8 && words.len() >= RADIX_THRESHOLD * size_of::<W>() && !words.is_sorted() {
        radix_sort(words);
    } else {
        words.sort_unstable();
    }
    Ok(())
}

fn radix_sort<W: Word>(words: &mut [W]) {
    let mut spare = vec![W::zero(); words.len()];
    for shift in (0..8 * size_of::<W>()).step_by(8) {
        let digit = |word: W| usize::from((word >> shift).into() as u8);
        let mut starts = [0; 256];
        words.iter().for_each(|&word| starts[digit(word)] += 1);
        if starts.contains(&words.len()) {
            continue;
        }
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        for &word in &*words {
            spare[starts[digit(word)]] = word;
            starts[digit(word)] += 1;
        }
        words.copy_from_slice(&spare);
    }
}
