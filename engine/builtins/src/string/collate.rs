//! `localeCompare`.

use std::cmp::Ordering;
use std::sync::{LazyLock, mpsc};
use std::thread;
use std::time::Duration;

use icu_collator::CollatorBorrowed;
use tierup_vm::{Call, Chars, JsResult, Value, Vm};

use super::this_string;

/// The collator may take about a tenth of a second over this many units.
const MANY_UNITS: usize = 1 << 22;
/// What the collator keeps for each position at which two strings differ only in accents or case.
const BYTES_PER_TIE: usize = 16;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Unicode's root collation, which is also that of English.
static COLLATOR: LazyLock<CollatorBorrowed<'static>> =
    LazyLock::new(|| CollatorBorrowed::try_new(Default::default(), Default::default()).expect("the root is built in"));

/// Orders printable ASCII, in which the root collation has one weight for each character and breaks ties by case.
fn collate_ascii(left: &[u8], right: &[u8]) -> Option<Ordering> {
    static WEIGHTS: LazyLock<[u8; 256]> = LazyLock::new(|| {
        let mut order: Vec<u8> = (b' '..=b'~').collect();
        order.sort_by(|a, b| COLLATOR.compare_latin1(&[*a], &[*b]));
        let weight = |unit: u8| order.iter().position(|&known| known == unit.to_ascii_lowercase());
        std::array::from_fn(|unit| weight(unit as u8).map_or(0, |position| position as u8 + 1))
    });
    let (weights, mut by_case) = (&*WEIGHTS, Ordering::Equal);
    let weight = |unit: &u8| Some(weights[usize::from(*unit)]).filter(|&weight| weight != 0);
    for (a, b) in left.iter().zip(right) {
        match weight(a)?.cmp(&weight(b)?) {
            Ordering::Equal => by_case = by_case.then(b.cmp(a)),
            order => return Some(order),
        }
    }
    match left.get(right.len()).or(right.get(left.len())) {
        Some(next) => weight(next).map(|_| left.len().cmp(&right.len())),
        None => Some(by_case),
    }
}

/// The collator cannot be interrupted, so it gets copies on a thread of its own, which a program that is stopped leaves
/// to finish alone.
#[cold]
fn collate_long(vm: &mut Vm, left: Chars<'_>, right: Chars<'_>) -> JsResult<Ordering> {
    if left == right {
        return Ok(Ordering::Equal);
    }
    vm.check_room(2 * (left.len() + right.len()) + BYTES_PER_TIE * left.len().min(right.len()))?;
    let [left, right] = [left, right].map(|chars| chars.to_utf16().into_owned());
    let (sender, receiver) = mpsc::channel();
    // The sender goes with the closure, so a thread that cannot start shows as a closed channel.
    let _ = thread::Builder::new().spawn(move || sender.send(COLLATOR.compare_utf16(&left, &right)));
    loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(order) => return Ok(order),
            Err(mpsc::RecvTimeoutError::Timeout) => vm.check_stack()?,
            Err(_) => return Err(vm.range_error("Strings this long need a thread to compare, and none could start")),
        }
    }
}

pub fn locale_compare(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (left, right) = (this_string(vm, call)?, call.arg(0).to_js_string(vm)?);
    let order = match (left.chars(), right.chars()) {
        (Chars::Latin1(left), Chars::Latin1(right)) if let Some(order) = collate_ascii(left, right) => order,
        (left, right) if left.len() + right.len() >= MANY_UNITS => collate_long(vm, left, right)?,
        (Chars::Latin1(left), Chars::Latin1(right)) => COLLATOR.compare_latin1(left, right),
        (left, right) => COLLATOR.compare_utf16(&left.to_utf16(), &right.to_utf16()),
    };
    Ok(Value::int32(order as i32))
}
