//! `Temporal`, over the `temporal_rs` crate.
//!
//! That crate does the arithmetic, parsing and printing. This one reads arguments and options, in the order that the
//! specification makes observable, and wraps the results. Nothing is set up until a program touches it.
//!
//! <https://tc39.es/proposal-temporal/>

#![forbid(unsafe_code)]

#[macro_use]
mod class;
#[macro_use]
mod groups;

mod convert;
mod duration;
mod fields;
mod instant;
mod lunisolar;
mod now;
mod options;
mod plain_date;
mod plain_date_time;
mod plain_month_day;
mod plain_time;
mod plain_year_month;
mod zoned_date_time;
mod zones;

use tierup_vm::{Intrinsic, JsResult, Member, Value, Vm};

pub static GLOBALS: [Member; 1] = [Member::intrinsic("Temporal", &TEMPORAL)];

static TEMPORAL: Intrinsic = Intrinsic::object(
    "Temporal",
    &[
        Member::intrinsic("Now", &now::NOW),
        Member::intrinsic("PlainDate", &plain_date::CONSTRUCTOR),
        Member::intrinsic("PlainTime", &plain_time::CONSTRUCTOR),
        Member::intrinsic("PlainDateTime", &plain_date_time::CONSTRUCTOR),
        Member::intrinsic("ZonedDateTime", &zoned_date_time::CONSTRUCTOR),
        Member::intrinsic("Duration", &duration::CONSTRUCTOR),
        Member::intrinsic("Instant", &instant::CONSTRUCTOR),
        Member::intrinsic("PlainYearMonth", &plain_year_month::CONSTRUCTOR),
        Member::intrinsic("PlainMonthDay", &plain_month_day::CONSTRUCTOR),
        Member::to_string_tag("Temporal"),
    ],
);

/// The `Temporal.Instant` for a `Date`'s time value.
pub fn instant_from_milliseconds(vm: &mut Vm, milliseconds: Value) -> JsResult<Value> {
    class::run(vm, |vm| instant::from_milliseconds(vm, milliseconds))
}
