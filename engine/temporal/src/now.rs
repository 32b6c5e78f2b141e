//! `Temporal.Now`, from the same clock and time zone as `Date`.

use temporal_rs::{Instant, TimeZone, UtcOffset, ZonedDateTime};
use tierup_vm::{Call, Intrinsic, Member, Vm};

use crate::class::Fallible;
use crate::convert::{self, optional};

pub(crate) static NOW: Intrinsic = Intrinsic::object(
    "Temporal.Now",
    &[
        function!("instant", 0, |vm, _| instant(vm)?),
        function!("timeZoneId", 0, |_, _| system_zone().identifier()?),
        function!("plainDateTimeISO", 0, |vm, call| zoned(vm, call)?.to_plain_date_time()),
        function!("zonedDateTimeISO", 0, |vm, call| zoned(vm, call)?),
        function!("plainDateISO", 0, |vm, call| zoned(vm, call)?.to_plain_date()),
        function!("plainTimeISO", 0, |vm, call| zoned(vm, call)?.to_plain_time()),
        Member::to_string_tag("Temporal.Now"),
    ],
);

fn instant(vm: &Vm) -> Fallible<Instant> {
    Ok(Instant::try_new(vm.clock().unix_time().as_nanos() as i128)?)
}

/// A zone that has no name is known by its present offset.
fn system_zone() -> TimeZone {
    let system = jiff::tz::TimeZone::system();
    let named = system.iana_name().and_then(|name| TimeZone::try_from_identifier_str(name).ok());
    named.unwrap_or_else(|| match system.to_offset(jiff::Timestamp::now()).seconds() / 60 {
        0 => TimeZone::utc(),
        minutes => UtcOffset::from_minutes(minutes as i16).into(),
    })
}

fn zoned(vm: &mut Vm, call: &Call<'_>) -> Fallible<ZonedDateTime> {
    let zone = optional(vm, call.arg(0), convert::time_zone)?.unwrap_or_else(system_zone);
    Ok(instant(vm)?.to_zoned_date_time_iso(zone)?)
}
