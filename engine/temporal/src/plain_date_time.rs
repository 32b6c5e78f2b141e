//! `Temporal.PlainDateTime`.

use temporal_rs::parsed_intermediates::ParsedDateTime;
use temporal_rs::partial::PartialDateTime;
use temporal_rs::{PlainDate, PlainDateTime};
use tierup_vm::{Call, Value, Vm, key};

use crate::class::{Fallible, slots_of};
use crate::convert::{self, optional};
use crate::fields::{Fields, Wanted};
use crate::options::{self, Options};
use crate::plain_time;
use crate::zones::ZONES;

class! {
    PlainDateTime, 3,
    statics: [function!("compare", 2, |vm, call| of(vm, call.arg(0))?.compare_iso(&of(vm, call.arg(1))?))],
    groups: [year_and_month, day_and_week, time_of_day, calendar_sums, differences, rounding],
    members: [
        method!("with", 1, |vm, call, this| {
            let fields = Fields::changes(vm, call.arg(0), this.calendar(), Wanted::DateTime)?;
            this.with(fields.date_time(), fields.overflow(vm, call.arg(1))?)?
        }),
        method!("withPlainTime", 0, |vm, call, this| this.with_time(optional(vm, call.arg(0), plain_time::of)?)?),
        method!("equals", 1, |vm, call, this| this == of(vm, call.arg(0))?),
        method!("toPlainDate", 0, |_, _, this| this.to_plain_date()),
        method!("toPlainTime", 0, |_, _, this| this.to_plain_time()),
        method!("toZonedDateTime", 1, |vm, call, this| {
            let zone = convert::time_zone(vm, call.arg(0))?;
            let disambiguation = Options::of(vm, call.arg(1))?.choice(vm, key!(vm, "disambiguation"))?;
            this.to_zoned_date_time_with_provider(zone, disambiguation.unwrap_or_default(), ZONES)?
        }),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<PlainDateTime> {
    let [year, month, day, time @ ..] = convert::integer_args::<9>(vm, call, 3)?;
    let calendar = convert::calendar_id(vm, call.arg(9))?;
    let date = PlainDate::try_new(year.narrow()?, month.narrow()?, day.narrow()?, calendar)?;
    Ok(date.to_plain_date_time(Some(plain_time::from_integers(time)?))?)
}

fn convert(vm: &mut Vm, item: Value, options: Value) -> Fallible<PlainDateTime> {
    if let Some(date_time) = convert::own_date_time(item) {
        return options::unaffected(vm, options, date_time);
    }
    if let Some(date) = slots_of::<PlainDate>(item) {
        return Ok(options::unaffected(vm, options, date)?.to_plain_date_time(None)?);
    }
    let Some(object) = item.as_object() else {
        let parsed = ParsedDateTime::from_utf8(convert::string(vm, item)?.as_bytes())?;
        return Ok(PlainDateTime::from_parsed(options::unaffected(vm, options, parsed)?)?);
    };
    let fields = Fields::of(vm, object, Wanted::DateTime)?;
    let partial = PartialDateTime { fields: fields.date_time(), calendar: fields.calendar.clone() };
    Ok(PlainDateTime::from_partial(partial, fields.overflow(vm, options)?)?)
}

fn print(vm: &mut Vm, date_time: &PlainDateTime, options: Value) -> Fallible<String> {
    let options = Options::of(vm, options)?;
    let calendar_name = options.calendar_name(vm)?;
    Ok(date_time.to_ixdtf_string(options.printing(vm)?, calendar_name)?)
}
