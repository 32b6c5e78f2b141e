//! `Temporal.PlainYearMonth`.

use temporal_rs::PlainYearMonth;
use temporal_rs::parsed_intermediates::ParsedDate;
use temporal_rs::partial::PartialYearMonth;
use tierup_vm::{Call, Value, Vm};

use crate::class::{Fallible, slots_of};
use crate::convert::{self, Integer, optional};
use crate::fields::{Fields, Wanted};
use crate::options::{self, Options};

class! {
    PlainYearMonth, 2,
    statics: [function!("compare", 2, |vm, call| of(vm, call.arg(0))?.compare_iso(&of(vm, call.arg(1))?))],
    groups: [year_and_month, calendar_sums, differences],
    members: [
        method!("with", 1, |vm, call, this| {
            let fields = Fields::changes(vm, call.arg(0), this.calendar(), Wanted::YearMonth)?;
            this.with(fields.date.clone().into(), fields.overflow(vm, call.arg(1))?)?
        }),
        method!("equals", 1, |vm, call, this| this == of(vm, call.arg(0))?),
        method!("toPlainDate", 1, |vm, call, this| {
            this.to_plain_date(Some(Fields::missing(vm, call.arg(0), this.calendar(), Wanted::Day)?))?
        }),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<PlainYearMonth> {
    let [year, month] = convert::integer_args(vm, call, 2)?;
    let calendar = convert::calendar_id(vm, call.arg(2))?;
    let day = optional(vm, call.arg(3), |vm, day| Ok(Integer(convert::truncated(vm, day)?).narrow()?))?;
    Ok(PlainYearMonth::try_new(year.narrow()?, month.narrow()?, day, calendar)?)
}

fn convert(vm: &mut Vm, item: Value, options: Value) -> Fallible<PlainYearMonth> {
    if let Some(year_month) = slots_of(item) {
        return options::unaffected(vm, options, year_month);
    }
    let Some(object) = item.as_object() else {
        let parsed = ParsedDate::year_month_from_utf8(convert::string(vm, item)?.as_bytes())?;
        return Ok(PlainYearMonth::from_parsed(options::unaffected(vm, options, parsed)?)?);
    };
    let fields = Fields::of(vm, object, Wanted::YearMonth)?;
    let overflow = fields.overflow(vm, options)?;
    let partial = PartialYearMonth { calendar_fields: fields.date.into(), calendar: fields.calendar };
    Ok(PlainYearMonth::from_partial(partial, overflow)?)
}

fn print(vm: &mut Vm, year_month: &PlainYearMonth, options: Value) -> Fallible<String> {
    Ok(year_month.to_ixdtf_string(Options::of(vm, options)?.calendar_name(vm)?))
}
