//! `Temporal.Instant`.

use temporal_rs::{Instant, ZonedDateTime};
use tierup_vm::{Call, Value, Vm, key};

use crate::class::{Fallible, slots_of};
use crate::convert;
use crate::options::Options;

class! {
    Instant, 1,
    statics: [
        function!("fromEpochMilliseconds", 1, |vm, call| from_milliseconds(vm, call.arg(0))?),
        function!("fromEpochNanoseconds", 1, |vm, call| construct(vm, call)?),
        function!("compare", 2, |vm, call| of(vm, call.arg(0))?.cmp(&of(vm, call.arg(1))?)),
    ],
    groups: [epoch, exact_sums, differences, rounding],
    members: [
        method!("equals", 1, |vm, call, this| this == of(vm, call.arg(0))?),
        method!("toZonedDateTimeISO", 1, |vm, call, this| {
            this.to_zoned_date_time_iso(convert::time_zone(vm, call.arg(0))?)?
        }),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<Instant> {
    convert::nanoseconds(vm, call.arg(0))
}

pub(crate) fn from_milliseconds(vm: &mut Vm, value: Value) -> Fallible<Instant> {
    Ok(Instant::from_epoch_milliseconds(convert::integral(vm, value)? as i64)?)
}

fn convert(vm: &mut Vm, item: Value, _options: Value) -> Fallible<Instant> {
    let own = slots_of(item).or_else(|| Some(slots_of::<ZonedDateTime>(item)?.to_instant()));
    own.map_or_else(|| Ok(convert::primitive_string(vm, item)?.parse()?), Ok)
}

fn print(vm: &mut Vm, instant: &Instant, options: Value) -> Fallible<String> {
    let options = Options::of(vm, options)?;
    let printing = options.printing(vm)?;
    Ok(instant.to_ixdtf_string(options.get(vm, key!(vm, "timeZone"), convert::time_zone)?, printing)?)
}
