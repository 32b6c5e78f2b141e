//! `Temporal.ZonedDateTime`.

use temporal_rs::options::{Disambiguation, OffsetDisambiguation};
use temporal_rs::parsed_intermediates::ParsedZonedDateTime;
use temporal_rs::{TimeZone, ZonedDateTime};
use tierup_vm::{Call, Value, Vm, key};

use crate::class::{Fallible, ToJs, slots_of};
use crate::convert::{self, optional};
use crate::fields::{Fields, Wanted};
use crate::options::{self, Options};
use crate::plain_time;
use crate::zones::ZONES;

class! {
    ZonedDateTime, 2,
    statics: [function!("compare", 2, |vm, call| of(vm, call.arg(0))?.compare_instant(&of(vm, call.arg(1))?))],
    groups: [year_and_month, day_and_week, time_of_day, epoch],
    members: [
        calendar_sums!("add", add_with_provider, ZONES),
        calendar_sums!("subtract", subtract_with_provider, ZONES),
        differences!("until", until_with_provider, ZONES),
        differences!("since", since_with_provider, ZONES),
        method!("round", 1, |vm, call, this| this.round_with_provider(options::rounding(vm, call.arg(0))?, ZONES)?),
        getter!("timeZoneId", |this| this.time_zone().identifier()?),
        getter!("hoursInDay", |this| this.hours_in_day_with_provider(ZONES)?),
        getter!("offset", |this| this.offset()),
        getter!("offsetNanoseconds", |this| this.offset_nanoseconds()),
        method!("with", 1, |vm, call, this| {
            let fields = Fields::changes(vm, call.arg(0), this.calendar(), Wanted::DateTimeAndOffset)?;
            let (disambiguation, offset) = resolution(vm, call.arg(1), OffsetDisambiguation::Prefer)?;
            let overflow = fields.overflow(vm, call.arg(1))?;
            this.with_with_provider(fields.partial_zoned().fields, Some(disambiguation), Some(offset), overflow, ZONES)?
        }),
        method!("withPlainTime", 0, |vm, call, this| {
            this.with_plain_time_and_provider(optional(vm, call.arg(0), plain_time::of)?, ZONES)?
        }),
        method!("withTimeZone", 1, |vm, call, this| this.with_timezone(convert::time_zone(vm, call.arg(0))?)?),
        method!("equals", 1, |vm, call, this| this.equals(&of(vm, call.arg(0))?)?),
        method!("startOfDay", 0, |_, _, this| this.start_of_day_with_provider(ZONES)?),
        method!("getTimeZoneTransition", 1, |vm, call, this| {
            let key = key!(vm, "direction");
            let direction = Options::or_shorthand(vm, call.arg(0), key)?.required_choice(vm, key)?;
            this.get_time_zone_transition(direction)?.map_or(Ok(Value::NULL), |transition| transition.to_js(vm))?
        }),
        method!("toInstant", 0, |_, _, this| this.to_instant()),
        method!("toPlainDate", 0, |_, _, this| this.to_plain_date()),
        method!("toPlainTime", 0, |_, _, this| this.to_plain_time()),
        method!("toPlainDateTime", 0, |_, _, this| this.to_plain_date_time()),
    ],
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<ZonedDateTime> {
    let instant = convert::nanoseconds(vm, call.arg(0))?;
    let zone = TimeZone::try_from_identifier_str(&convert::string(vm, call.arg(1))?)?;
    Ok(ZonedDateTime::try_new_from_instant(instant, zone, convert::calendar_id(vm, call.arg(2))?)?)
}

/// The options that say which instant a local time means.
fn resolution(
    vm: &mut Vm,
    options: Value,
    usual_offset: OffsetDisambiguation,
) -> Fallible<(Disambiguation, OffsetDisambiguation)> {
    let options = Options::of(vm, options)?;
    let disambiguation = options.choice(vm, key!(vm, "disambiguation"))?.unwrap_or_default();
    Ok((disambiguation, options.choice(vm, key!(vm, "offset"))?.unwrap_or(usual_offset)))
}

fn convert(vm: &mut Vm, item: Value, options: Value) -> Fallible<ZonedDateTime> {
    let resolution = |vm: &mut Vm| resolution(vm, options, OffsetDisambiguation::Reject);
    if let Some(zoned) = slots_of(item) {
        resolution(vm)?;
        return options::unaffected(vm, options, zoned);
    }
    let Some(object) = item.as_object() else {
        let parsed = ParsedZonedDateTime::from_utf8(convert::string(vm, item)?.as_bytes())?;
        let (disambiguation, offset) = resolution(vm)?;
        options::overflow(vm, options)?;
        return Ok(ZonedDateTime::from_parsed_with_provider(parsed, disambiguation, offset, ZONES)?);
    };
    let fields = Fields::of(vm, object, Wanted::Zoned)?;
    let (disambiguation, offset) = resolution(vm)?;
    let overflow = fields.overflow(vm, options)?;
    let partial = fields.partial_zoned();
    Ok(ZonedDateTime::from_partial_with_provider(partial, overflow, Some(disambiguation), Some(offset), ZONES)?)
}

fn print(vm: &mut Vm, zoned: &ZonedDateTime, options: Value) -> Fallible<String> {
    let options = Options::of(vm, options)?;
    let calendar_name = options.calendar_name(vm)?;
    let digits = options.digits(vm)?;
    let offset = options.choice(vm, key!(vm, "offset"))?.unwrap_or_default();
    let printing = options.printing_with(vm, digits)?;
    let zone_name = options.choice(vm, key!(vm, "timeZoneName"))?.unwrap_or_default();
    Ok(zoned.to_ixdtf_string(offset, zone_name, calendar_name, printing)?)
}
