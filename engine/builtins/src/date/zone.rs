//! The system's time zone, which is read on first use and then kept.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::calendar::{DAYS_PER_ERA, MAX_TIME, MS_PER_DAY};

struct System {
    rules: TimeZone,
    /// The offset of a zone that never had another, such as the UTC of most servers.
    constant_offset: Option<i64>,
}

static SYSTEM: LazyLock<System> = LazyLock::new(|| {
    let rules = TimeZone::system();
    let never_changes = rules.following(Timestamp::MIN).next().is_none();
    System { constant_offset: never_changes.then(|| milliseconds(rules.to_offset(Timestamp::UNIX_EPOCH))), rules }
});

/// A moment with the same offset as `time` that `jiff` can hold: whole eras earlier, or before any zone's first rule.
fn equivalent(time: i64) -> Timestamp {
    const ERA: i64 = DAYS_PER_ERA * MS_PER_DAY;
    let time = if time > 2 * ERA { ERA + time % ERA } else { time.max(-ERA) };
    Timestamp::from_second(time.div_euclid(1000)).expect("it is within three eras of 1970")
}

fn milliseconds(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * 1000
}

/// What local time is ahead of UTC by, in milliseconds.
pub(super) fn offset_at(time: i64) -> i64 {
    SYSTEM.constant_offset.unwrap_or_else(|| milliseconds(SYSTEM.rules.to_offset(equivalent(time))))
}

pub(super) fn name_at(time: i64) -> String {
    match SYSTEM.rules.to_offset_info(equivalent(time)).abbreviation() {
        "UTC" => "Coordinated Universal Time".into(),
        abbreviation => abbreviation.into(),
    }
}

/// <https://tc39.es/ecma262/#sec-utc-t>. A local time that is skipped or repeated takes the earlier offset.
pub(super) fn local_to_utc(local: f64) -> f64 {
    if local.is_nan() || local.abs() > MAX_TIME + MS_PER_DAY as f64 {
        return f64::NAN;
    }
    if let Some(offset) = SYSTEM.constant_offset {
        return local - offset as f64;
    }
    let (AmbiguousOffset::Unambiguous { offset }
    | AmbiguousOffset::Gap { before: offset, .. }
    | AmbiguousOffset::Fold { before: offset, .. }) =
        SYSTEM.rules.to_ambiguous_timestamp(Offset::UTC.to_datetime(equivalent(local as i64))).offset();
    local - milliseconds(offset) as f64
}
