//! `Temporal.PlainTime`.

use temporal_rs::{Calendar, PlainTime};
use tierup_vm::{Call, Value, Vm};

use crate::class::{Fallible, slots_of};
use crate::convert::{self, Integer};
use crate::fields::{Fields, Wanted};
use crate::options::{self, Options};

class! {
    PlainTime, 0,
    statics: [function!("compare", 2, |vm, call| of(vm, call.arg(0))?.cmp(&of(vm, call.arg(1))?))],
    groups: [time_of_day, exact_sums, differences, rounding],
    members: [
        method!("with", 1, |vm, call, this| {
            let fields = Fields::changes(vm, call.arg(0), &Calendar::ISO, Wanted::Time)?;
            this.with(fields.time, fields.overflow(vm, call.arg(1))?)?
        }),
        method!("equals", 1, |vm, call, this| this == of(vm, call.arg(0))?),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<PlainTime> {
    from_integers(convert::integer_args(vm, call, 0)?)
}

pub(crate) fn from_integers([hour, minute, second, milli, micro, nano]: [Integer; 6]) -> Fallible<PlainTime> {
    let (hour, minute, second) = (hour.narrow()?, minute.narrow()?, second.narrow()?);
    Ok(PlainTime::try_new(hour, minute, second, milli.narrow()?, micro.narrow()?, nano.narrow()?)?)
}

fn convert(vm: &mut Vm, item: Value, options: Value) -> Fallible<PlainTime> {
    if let Some(time) = slots_of(item).or_else(|| Some(convert::own_date_time(item)?.to_plain_time())) {
        return options::unaffected(vm, options, time);
    }
    let Some(object) = item.as_object() else {
        let parsed = convert::string(vm, item)?.parse()?;
        return options::unaffected(vm, options, parsed);
    };
    let fields = Fields::read(vm, object, Calendar::ISO, Wanted::Time)?.non_empty(vm)?;
    Ok(PlainTime::from_partial(fields.time, fields.overflow(vm, options)?)?)
}

fn print(vm: &mut Vm, time: &PlainTime, options: Value) -> Fallible<String> {
    Ok(time.to_ixdtf_string(Options::of(vm, options)?.printing(vm)?)?)
}
