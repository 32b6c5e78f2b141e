//! Time values and their calendar fields, over the whole range of a `Date`, which is wider than that of `jiff`.
//!
//! <https://tc39.es/ecma262/#sec-overview-of-date-objects-and-definitions-of-abstract-operations>

use tierup_vm::ops::math;

pub(super) const MS_PER_MINUTE: i64 = 60_000;
pub(super) const MS_PER_HOUR: i64 = 60 * MS_PER_MINUTE;
pub(super) const MS_PER_DAY: i64 = 24 * MS_PER_HOUR;
/// The calendar, weekdays included, repeats every 400 years.
pub(super) const DAYS_PER_ERA: i64 = 146_097;
/// From 1 March of the year 0, where an era starts, to the Unix epoch. Counting from March puts leap days last.
const EPOCH_DAY: i64 = 719_468;
pub(super) const MAX_TIME: f64 = 8.64e15;

pub(super) const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// In the order of the constructor's arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
}

/// A number for each [`Field`].
pub(super) type Fields<T> = [T; 7];

#[inline]
pub(super) fn decompose(time: i64) -> Fields<i64> {
    let (days, within) = (time.div_euclid(MS_PER_DAY) + EPOCH_DAY, time.rem_euclid(MS_PER_DAY));
    let day_of_era = days.rem_euclid(DAYS_PER_ERA);
    let year_of_era = (4 * day_of_era + 3 + 4 * (day_of_era / 36_524).min(3)) / 1461;
    let day_of_year = day_of_era - days_before_year(year_of_era);
    let from_march = (5 * day_of_year + 2) / 153;
    [
        days.div_euclid(DAYS_PER_ERA) * 400 + year_of_era + i64::from(from_march >= 10),
        (from_march + 2) % 12,
        day_of_year - days_before_month(from_march) + 1,
        within / MS_PER_HOUR,
        within / MS_PER_MINUTE % 60,
        within / 1000 % 60,
        within % 1000,
    ]
}

fn days_before_year(year_of_era: i64) -> i64 {
    365 * year_of_era + year_of_era / 4 - year_of_era / 100
}

fn days_before_month(from_march: i64) -> i64 {
    (153 * from_march + 2) / 5
}

/// From 0 for Sunday.
pub(super) fn weekday(time: i64) -> i64 {
    (time.div_euclid(MS_PER_DAY) + 4).rem_euclid(7)
}

/// `MakeDate(MakeDay(…), MakeTime(…))`. Fields may be out of their ranges.
pub(super) fn compose(fields: Fields<f64>) -> f64 {
    let [year, month, day, hour, minute, second, millisecond] = fields.map(|field| math::trunc(field));
    let months_from_march = year * 12.0 + month - 2.0;
    if !fields.iter().all(|field| field.is_finite()) || months_from_march.is_nan() || months_from_march.abs() > 1e14 {
        return f64::NAN;
    }
    let (year, from_march) = ((months_from_march as i64).div_euclid(12), (months_from_march as i64).rem_euclid(12));
    let first_day =
        year.div_euclid(400) * DAYS_PER_ERA + days_before_year(year.rem_euclid(400)) + days_before_month(from_march);
    let time = hour * MS_PER_HOUR as f64 + minute * MS_PER_MINUTE as f64 + second * 1000.0 + millisecond;
    ((first_day - EPOCH_DAY) as f64 + day - 1.0) * MS_PER_DAY as f64 + time
}

/// <https://tc39.es/ecma262/#sec-timeclip>, with nothing for NaN.
pub(super) fn clip(time: f64) -> Option<i64> {
    (time.abs() <= MAX_TIME).then_some(time as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_of_an_era_agrees_with_jiff() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for day in -EPOCH_DAY - 400..-EPOCH_DAY + DAYS_PER_ERA + 400 {
            let (time, date) = (day * MS_PER_DAY, epoch + jiff::SignedDuration::from_hours(24 * day));
            let fields = decompose(time);
            assert_eq!(fields[..3], [date.year().into(), i64::from(date.month() - 1), date.day().into()]);
            assert_eq!(weekday(time), i64::from(date.weekday().to_sunday_zero_offset()));
            assert_eq!(compose(fields.map(|field| field as f64)), time as f64);
        }
    }
}
