//! `Temporal.Duration`.

use temporal_rs::options::{RelativeTo, Unit};
use temporal_rs::{Duration, PlainDate, ZonedDateTime};
use tierup_vm::{Call, Value, Vm, key};

use crate::class::{Fallible, create, slots_of};
use crate::convert::{self, integral, optional};
use crate::fields::{Fields, Wanted, property};
use crate::lunisolar;
use crate::options::Options;
use crate::plain_date::own_date;
use crate::zones::ZONES;

/// From years to nanoseconds, as the numbers that a program sees.
type Parts = [f64; 10];

class! {
    Duration, 0,
    statics: [function!("compare", 2, |vm, call| {
        let (one, other) = (of(vm, call.arg(0))?, of(vm, call.arg(1))?);
        let options = Options::of(vm, call.arg(2))?;
        one.compare_with_provider(&other, relative_to(vm, options)?, ZONES)?
    })],
    groups: [exact_sums],
    members: [
        getter!("years", |this| this.years()),
        getter!("months", |this| this.months()),
        getter!("weeks", |this| this.weeks()),
        getter!("days", |this| this.days()),
        getter!("hours", |this| this.hours()),
        getter!("minutes", |this| this.minutes()),
        getter!("seconds", |this| this.seconds()),
        getter!("milliseconds", |this| this.milliseconds()),
        getter!("microseconds", |this| this.microseconds() as f64),
        getter!("nanoseconds", |this| this.nanoseconds() as f64),
        getter!("sign", |this| this.sign() as i32),
        getter!("blank", |this| this.is_zero()),
        method!("with", 1, |vm, call, this| with_changes(vm, parts(&this), call.arg(0))?),
        method!("negated", 0, |_, _, this| this.negated()),
        method!("abs", 0, |_, _, this| this.abs()),
        method!("round", 1, |vm, call, this| {
            let options = Options::or_shorthand(vm, call.arg(0), key!(vm, "smallestUnit"))?;
            let largest_unit = options.choice(vm, key!(vm, "largestUnit"))?;
            let start = relative_to(vm, options)?;
            let rounding = options.rounding(vm, largest_unit)?;
            let usual = if this.years() != 0 { Unit::Year } else if this.months() != 0 { Unit::Month } else { Unit::Day };
            let unit = lunisolar::largest_unit(largest_unit, rounding.smallest_unit, usual);
            lunisolar::check_duration(&this, start.as_ref(), unit)?;
            this.round_with_provider(rounding, start, ZONES)?
        }),
        method!("total", 1, |vm, call, this| {
            let options = Options::or_shorthand(vm, call.arg(0), key!(vm, "unit"))?;
            let start = relative_to(vm, options)?;
            let unit = options.required_choice(vm, key!(vm, "unit"))?;
            lunisolar::check_duration(&this, start.as_ref(), unit)?;
            this.total_with_provider(unit, start, ZONES)?.as_inner()
        }),
    ],
}

// The library's results are exact, but a duration holds only what its getters can show.
to_js! {
    Duration => |vm, duration| create(vm, None, from_parts(parts(&duration))?);
}

pub(crate) fn parts(duration: &Duration) -> Parts {
    let date = [duration.years(), duration.months(), duration.weeks(), duration.days()];
    let time = [duration.hours(), duration.minutes(), duration.seconds(), duration.milliseconds()];
    let mut parts = [duration.nanoseconds() as f64; 10];
    parts.iter_mut().zip(date.into_iter().chain(time)).for_each(|(part, count)| *part = count as f64);
    parts[8] = duration.microseconds() as f64;
    parts
}

fn from_parts([large @ .., micro, nano]: Parts) -> Fallible<Duration> {
    let [years, months, weeks, days, hours, minutes, seconds, milli] = large.map(|part| part as i64);
    Ok(Duration::new(years, months, weeks, days, hours, minutes, seconds, milli, micro as i128, nano as i128)?)
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> Fallible<Duration> {
    let mut parts = Parts::default();
    for (part, &argument) in parts.iter_mut().zip(call.args) {
        *part = optional(vm, argument, integral)?.unwrap_or(0.0);
    }
    from_parts(parts)
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporalpartialdurationrecord>
fn with_changes(vm: &mut Vm, mut parts: Parts, bag: Value) -> Fallible<Duration> {
    let not_a_duration = |vm: &mut Vm| Err(vm.type_error(format!("{bag} has none of the fields of a duration")).into());
    let Some(object) = bag.as_object() else { return not_a_duration(vm) };
    let [years, months, weeks, days, hours, minutes, seconds, milli, micro, nano] = &mut parts;
    let mut has_any = false;
    for (key, part) in [
        (key!(vm, "days"), days),
        (key!(vm, "hours"), hours),
        (key!(vm, "microseconds"), micro),
        (key!(vm, "milliseconds"), milli),
        (key!(vm, "minutes"), minutes),
        (key!(vm, "months"), months),
        (key!(vm, "nanoseconds"), nano),
        (key!(vm, "seconds"), seconds),
        (key!(vm, "weeks"), weeks),
        (key!(vm, "years"), years),
    ] {
        if let Some(count) = property(vm, object, key, integral)? {
            (*part, has_any) = (count, true);
        }
    }
    if has_any { from_parts(parts) } else { not_a_duration(vm) }
}

fn convert(vm: &mut Vm, item: Value, _options: Value) -> Fallible<Duration> {
    match slots_of(item) {
        Some(duration) => Ok(duration),
        None if item.is_object() => with_changes(vm, Parts::default(), item),
        None => Ok(convert::string(vm, item)?.parse()?),
    }
}

fn print(vm: &mut Vm, duration: &Duration, options: Value) -> Fallible<String> {
    Ok(duration.as_temporal_string(Options::of(vm, options)?.printing(vm)?)?)
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-gettemporalrelativetooption>
fn relative_to(vm: &mut Vm, options: Options) -> Fallible<Option<RelativeTo>> {
    options.get(vm, key!(vm, "relativeTo"), |vm, value| {
        let own = slots_of::<ZonedDateTime>(value).map(RelativeTo::from).or_else(|| Some(own_date(value)?.into()));
        let object = match (own, value.as_object()) {
            (Some(own), _) => return Ok(own),
            (None, None) => return Ok(RelativeTo::try_from_str_with_provider(&convert::string(vm, value)?, ZONES)?),
            (None, Some(object)) => object,
        };
        let fields = Fields::of(vm, object, Wanted::RelativeTo)?;
        Ok(match fields.time_zone {
            Some(_) => {
                ZonedDateTime::from_partial_with_provider(fields.partial_zoned(), None, None, None, ZONES)?.into()
            }
            None => PlainDate::from_partial(fields.partial_date(), None)?.into(),
        })
    })
}
