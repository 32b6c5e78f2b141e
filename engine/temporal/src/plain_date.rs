//! `Temporal.PlainDate`.

use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::{PlainDate, ZonedDateTime};
use tierup_vm::{Call, Value, Vm, key};

use crate::class::{Fallible, slots_of};
use crate::convert::{self, optional};
use crate::fields::{Fields, Wanted, property};
use crate::options::{self, Options};
use crate::plain_time;
use crate::zones::ZONES;

class! {
    PlainDate, 3,
    statics: [function!("compare", 2, |vm, call| of(vm, call.arg(0))?.compare_iso(&of(vm, call.arg(1))?))],
    groups: [year_and_month, day_and_week, calendar_sums, differences],
    members: [
        method!("with", 1, |vm, call, this| {
            let fields = Fields::changes(vm, call.arg(0), this.calendar(), Wanted::Date)?;
            this.with(fields.date.clone(), fields.overflow(vm, call.arg(1))?)?
        }),
        method!("equals", 1, |vm, call, this| this == of(vm, call.arg(0))?),
        method!("toPlainYearMonth", 0, |_, _, this| this.to_plain_year_month()?),
        method!("toPlainMonthDay", 0, |_, _, this| this.to_plain_month_day()?),
        method!("toPlainDateTime", 0, |vm, call, this| {
            this.to_plain_date_time(optional(vm, call.arg(0), plain_time::of)?)?
        }),
        method!("toZonedDateTime", 1, |vm, call, this| to_zoned(vm, &this, call.arg(0))?),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<PlainDate> {
    let [year, month, day] = convert::integer_args(vm, call, 3)?;
    let calendar = convert::calendar_id(vm, call.arg(3))?;
    Ok(PlainDate::try_new(year.narrow()?, month.narrow()?, day.narrow()?, calendar)?)
}

/// The date of an instance that has one.
pub(crate) fn own_date(value: Value) -> Option<PlainDate> {
    slots_of(value).or_else(|| Some(convert::own_date_time(value)?.to_plain_date()))
}

fn convert(vm: &mut Vm, item: Value, options: Value) -> Fallible<PlainDate> {
    if let Some(date) = own_date(item) {
        return options::unaffected(vm, options, date);
    }
    let Some(object) = item.as_object() else {
        let parsed = ParsedDate::from_utf8(convert::string(vm, item)?.as_bytes())?;
        return Ok(PlainDate::from_parsed(options::unaffected(vm, options, parsed)?)?);
    };
    let fields = Fields::of(vm, object, Wanted::Date)?;
    Ok(PlainDate::from_partial(fields.partial_date(), fields.overflow(vm, options)?)?)
}

fn print(vm: &mut Vm, date: &PlainDate, options: Value) -> Fallible<String> {
    Ok(date.to_ixdtf_string(Options::of(vm, options)?.calendar_name(vm)?))
}

fn to_zoned(vm: &mut Vm, date: &PlainDate, item: Value) -> Fallible<ZonedDateTime> {
    let (zone, time) = if let Some(object) = item.as_object()
        && let Some(zone) = property(vm, object, key!(vm, "timeZone"), convert::time_zone)?
    {
        (zone, property(vm, object, key!(vm, "plainTime"), plain_time::of)?)
    } else {
        (convert::time_zone(vm, item)?, None)
    };
    Ok(date.to_zoned_date_time_with_provider(zone, time, ZONES)?)
}
