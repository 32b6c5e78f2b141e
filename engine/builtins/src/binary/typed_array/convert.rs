//! Moving many elements at once, converting them where the kinds differ. Nothing here runs the program.

use std::ops::Range;

use tierup_vm::{JsResult, Kind, Value, Vm, keep_alive};

use super::construct::check_same_content;
use crate::binary::View;

/// Evaluates an expression with a constant that equals `kind`, so that a loop in it is compiled for each kind.
macro_rules! with_constant_kind {
    ($kind:expr, $name:ident => $body:expr) => {
        with_constant_kind!($kind, $name => $body, Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array
            Int32Array Uint32Array Float16Array Float32Array Float64Array)
    };
    ($kind:expr, $name:ident => $body:expr, $($each:ident)*) => {
        match $kind {
            $(Kind::$each => {
                const $name: Kind = Kind::$each;
                $body
            })*
            _ => {
                const $name: Kind = Kind::BigUint64Array;
                $body
            }
        }
    };
}

/// Stores values from `start` on until one needs converting or the array ends. Says how many it stored.
pub(super) fn store_numeric(values: &[Value], target: View, start: usize) -> usize {
    let shift = target.kind().element_shift();
    let bytes = target.bytes().get_mut(start << shift..).unwrap_or_default();
    let values = &values[..values.len().min(bytes.len() >> shift)];
    let data = bytes.as_mut_ptr();
    with_constant_kind!(target.kind(), KIND => {
        // SAFETY: the bytes have room for all the values.
        values.iter().enumerate().take_while(|&(index, &value)| unsafe { KIND.write_element(data, index, value) }).count()
    })
}

fn load_numbers(kind: Kind, bytes: &[u8], values: &mut [Value]) {
    assert_eq!(bytes.len(), values.len() << kind.element_shift());
    with_constant_kind!(kind, KIND => {
        for (index, value) in values.iter_mut().enumerate() {
            // SAFETY: the bytes hold as many elements as there are values.
            *value = unsafe { KIND.read_number(bytes.as_ptr(), index) }.unwrap_or_default();
        }
    });
}

pub(super) fn is_float(kind: Kind) -> bool {
    matches!(kind, Kind::Float16Array | Kind::Float32Array | Kind::Float64Array)
}

fn keeps_bits(from: Kind, to: Kind) -> bool {
    from == to
        || from.element_shift() == to.element_shift()
            && !(is_float(from) || is_float(to) || from == Kind::Int8Array && to == Kind::Uint8ClampedArray)
}

/// Copies elements that are in bounds on both sides, as if through a temporary copy.
pub(super) fn copy_elements(
    vm: &mut Vm,
    source: View,
    range: Range<usize>,
    target: View,
    start: usize,
) -> JsResult<()> {
    const CHUNK: usize = 128;
    check_same_content(vm, source, target)?;
    let (shift, target_shift) = (source.kind().element_shift(), target.kind().element_shift());
    let from = &raw const source.bytes()[range.start << shift..range.end << shift];
    let to = &raw mut target.bytes()[start << target_shift..(start + range.len()) << target_shift];
    if keeps_bits(source.kind(), target.kind()) {
        // SAFETY: both ranges are in bounds and equally long, and they may overlap.
        unsafe { to.cast::<u8>().copy_from(from.cast(), from.len()) };
    } else {
        let overlaps = from.addr() < to.addr() + to.len() && to.addr() < from.addr() + from.len();
        // SAFETY: the range is in bounds, and is copied before anything in it is written.
        let (copy, from) = unsafe { (overlaps.then(|| (*from).to_vec()), &*from) };
        let mut values = [Value::UNDEFINED; CHUNK];
        for (index, bytes) in copy.as_deref().unwrap_or(from).chunks(CHUNK << shift).enumerate() {
            let values = &mut values[..bytes.len() >> shift];
            load_numbers(source.kind(), bytes, values);
            store_numeric(values, target, start + index * CHUNK);
        }
    }
    keep_alive(source);
    Ok(())
}
