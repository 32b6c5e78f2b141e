//! `Temporal.PlainMonthDay`.

use temporal_rs::PlainMonthDay;
use temporal_rs::options::Overflow;
use temporal_rs::parsed_intermediates::ParsedDate;
use tierup_vm::{Call, Value, Vm};

use crate::class::{Fallible, slots_of};
use crate::convert::{self, Integer, optional};
use crate::fields::{Fields, Wanted};
use crate::options::{self, Options};

class! {
    PlainMonthDay, 2,
    statics: [],
    groups: [],
    members: [
        getter!("calendarId", |this| this.calendar_id()),
        getter!("monthCode", |this| this.month_code()),
        getter!("day", |this| this.day()),
        method!("with", 1, |vm, call, this| {
            let fields = Fields::changes(vm, call.arg(0), this.calendar(), Wanted::Date)?;
            this.with(fields.date.clone(), fields.overflow(vm, call.arg(1))?)?
        }),
        method!("equals", 1, |vm, call, this| this == of(vm, call.arg(0))?),
        method!("toPlainDate", 1, |vm, call, this| {
            this.to_plain_date(Some(Fields::missing(vm, call.arg(0), this.calendar(), Wanted::Year)?))?
        }),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<PlainMonthDay> {
    let [month, day] = convert::integer_args(vm, call, 2)?;
    let calendar = convert::calendar_id(vm, call.arg(2))?;
    let year = optional(vm, call.arg(3), |vm, year| Ok(Integer(convert::truncated(vm, year)?).narrow()?))?;
    Ok(PlainMonthDay::new_with_overflow(month.narrow()?, day.narrow()?, calendar, Overflow::Reject, year)?)
}

fn convert(vm: &mut Vm, item: Value, options: Value) -> Fallible<PlainMonthDay> {
    if let Some(month_day) = slots_of(item) {
        return options::unaffected(vm, options, month_day);
    }
    let Some(object) = item.as_object() else {
        let parsed = ParsedDate::month_day_from_utf8(convert::string(vm, item)?.as_bytes())?;
        return Ok(PlainMonthDay::from_parsed(options::unaffected(vm, options, parsed)?)?);
    };
    let fields = Fields::of(vm, object, Wanted::Date)?;
    Ok(PlainMonthDay::from_partial(fields.partial_date(), fields.overflow(vm, options)?)?)
}

fn print(vm: &mut Vm, month_day: &PlainMonthDay, options: Value) -> Fallible<String> {
    Ok(month_day.to_ixdtf_string(Options::of(vm, options)?.calendar_name(vm)?))
}
