//! The limit on counting months in the Chinese and Korean calendars.
//!
//! The library takes quadratic time over that, up to many minutes, and cannot be interrupted. Its other calculations
//! take milliseconds over the whole range of dates.

use temporal_rs::options::{DifferenceSettings, RelativeTo, Unit};
use temporal_rs::{Calendar, Duration, PlainYearMonth, TemporalError, TemporalResult};
use tierup_vm::Value;

use crate::class::slots_of;
use crate::convert::own_calendar;

const MAX_YEARS: f64 = 10_000.0;

/// The days in each part of a duration, roughly, from years to nanoseconds.
const DAYS: [f64; 10] =
    [365.25, 29.53, 7.0, 1.0, 1.0 / 24.0, 1.0 / 1440.0, 1.0 / 864e2, 1.0 / 864e5, 1.0 / 864e8, 1.0 / 864e11];

pub(crate) fn is_lunisolar(calendar: &Calendar) -> bool {
    matches!(calendar.identifier(), "chinese" | "dangi")
}

/// The largest unit of a result, which is at least `usual` unless the options name one.
pub(crate) fn largest_unit(largest: Option<Unit>, smallest: Option<Unit>, usual: Unit) -> Unit {
    largest.filter(|&unit| unit != Unit::Auto).unwrap_or(smallest.map_or(usual, |smallest| smallest.max(usual)))
}

/// `span` is called only if the limit applies.
fn check(
    calendar: Option<&Calendar>,
    unit: Unit,
    span: impl FnOnce() -> TemporalResult<Duration>,
) -> TemporalResult<()> {
    if unit != Unit::Month || !calendar.is_some_and(is_lunisolar) {
        return Ok(());
    }
    let days: f64 = crate::duration::parts(&span()?).into_iter().zip(DAYS).map(|(count, days)| count * days).sum();
    match days.abs() <= MAX_YEARS * DAYS[0] {
        true => Ok(()),
        false => Err(TemporalError::range().with_message("This calendar counts months over at most 10,000 years")),
    }
}

/// For `until` and `since`, which `difference` does with other settings.
pub(crate) fn check_difference(
    this: Value,
    settings: DifferenceSettings,
    difference: impl FnOnce(DifferenceSettings) -> TemporalResult<Duration>,
) -> TemporalResult<()> {
    let mut in_years = DifferenceSettings::default();
    in_years.largest_unit = Some(Unit::Year);
    let usual = if slots_of::<PlainYearMonth>(this).is_some() { Unit::Year } else { Unit::Day };
    let unit = largest_unit(settings.largest_unit, settings.smallest_unit, usual);
    check(own_calendar(this).as_ref(), unit, || difference(in_years))
}

/// For a duration's `round` and `total`.
pub(crate) fn check_duration(duration: &Duration, start: Option<&RelativeTo>, unit: Unit) -> TemporalResult<()> {
    let calendar = start.map(|start| match start {
        RelativeTo::PlainDate(date) => date.calendar(),
        RelativeTo::ZonedDateTime(zoned) => zoned.calendar(),
    });
    check(calendar, unit, || Ok(*duration))
}
