//! Arguments that are not instances of a class: integers, strings, calendars and time zones.

use temporal_rs::{
    Calendar, Instant, PlainDate, PlainDateTime, PlainMonthDay, PlainTime, PlainYearMonth, TemporalError, TimeZone,
    ZonedDateTime,
};
use tierup_vm::ops::Hint;
use tierup_vm::{Call, Object, Value, Vm, key};

use crate::class::{Fallible, slots_of};

/// Converts a value unless it is `undefined`.
pub(crate) fn optional<T>(
    vm: &mut Vm,
    value: Value,
    convert: impl FnOnce(&mut Vm, Value) -> Fallible<T>,
) -> Fallible<Option<T>> {
    (!value.is_undefined()).then(|| convert(vm, value)).transpose()
}

/// <https://tc39.es/proposal-temporal/#sec-tointegerwithtruncation>
pub(crate) fn truncated(vm: &mut Vm, value: Value) -> Fallible<f64> {
    match value.to_number(vm)? {
        number if number.is_finite() => Ok(number.trunc()),
        number => Err(vm.range_error(format!("{} is not a finite number", Value::from(number))).into()),
    }
}

/// <https://tc39.es/proposal-temporal/#sec-tointegerifintegral>
pub(crate) fn integral(vm: &mut Vm, value: Value) -> Fallible<f64> {
    match value.to_number(vm)? {
        number if number.fract() == 0.0 => Ok(number),
        number => Err(vm.range_error(format!("{} is not an integer", Value::from(number))).into()),
    }
}

/// A constructor's first arguments as integers. Those from `required` on are 0 when left out.
pub(crate) fn integer_args<const N: usize>(vm: &mut Vm, call: &Call<'_>, required: usize) -> Fallible<[Integer; N]> {
    let mut integers = [Integer(0.0); N];
    for (index, integer) in integers.iter_mut().enumerate() {
        if index < required || !call.arg(index).is_undefined() {
            *integer = Integer(truncated(vm, call.arg(index))?);
        }
    }
    Ok(integers)
}

#[derive(Clone, Copy)]
pub(crate) struct Integer(pub f64);

impl Integer {
    /// As the type of some field, which holds every valid value of that field.
    pub(crate) fn narrow<T: TryFrom<i64>>(self) -> Result<T, TemporalError> {
        T::try_from(self.0 as i64).map_err(|_| TemporalError::range().with_message("A field is out of range"))
    }
}

/// The text of a value that must be a string already.
pub(crate) fn string(vm: &mut Vm, value: Value) -> Fallible<String> {
    let text = value.as_string().ok_or_else(|| vm.type_error(format!("Expected a string, not {value}")))?;
    Ok(text.to_string())
}

/// The text of a string, or of an object that converts to one.
pub(crate) fn primitive_string(vm: &mut Vm, value: Value) -> Fallible<String> {
    let primitive = value.to_primitive(vm, Hint::String)?;
    string(vm, primitive)
}

pub(crate) fn nanoseconds(vm: &mut Vm, value: Value) -> Fallible<Instant> {
    Ok(Instant::try_new(value.to_bigint(vm)?.to_i128().unwrap_or(i128::MAX))?)
}

pub(crate) trait MaybeCalendar {
    fn maybe_calendar(&self) -> Option<&Calendar> {
        None
    }
}

impl MaybeCalendar for Instant {}
impl MaybeCalendar for PlainTime {}

macro_rules! with_calendars {
    ($($class:ty),*) => {
        $(impl MaybeCalendar for $class {
            fn maybe_calendar(&self) -> Option<&Calendar> {
                Some(self.calendar())
            }
        })*

        /// The calendar of an instance of any class that has one.
        pub(crate) fn own_calendar(value: Value) -> Option<Calendar> {
            None$(.or_else(|| slots_of::<$class>(value).map(Calendar::from)))*
        }
    };
}
with_calendars!(PlainDate, PlainDateTime, PlainMonthDay, PlainYearMonth, ZonedDateTime);

pub(crate) fn check_same_calendar<T: MaybeCalendar>(one: &T, other: &T) -> Result<(), TemporalError> {
    let is_same = one.maybe_calendar() == other.maybe_calendar();
    is_same.then_some(()).ok_or(TemporalError::range().with_message("The two dates are in different calendars"))
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporalcalendaridentifier>
pub(crate) fn calendar(vm: &mut Vm, value: Value) -> Fallible<Calendar> {
    own_calendar(value).map_or_else(|| Ok(string(vm, value)?.parse()?), Ok)
}

/// A constructor's calendar argument, which can only be an identifier.
pub(crate) fn calendar_id(vm: &mut Vm, value: Value) -> Fallible<Calendar> {
    Ok(optional(vm, value, |vm, value| Ok(Calendar::try_from_utf8(string(vm, value)?.as_bytes())?))?
        .unwrap_or_default())
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-gettemporalcalendarslotvaluewithisodefault>
pub(crate) fn calendar_of(vm: &mut Vm, object: Object) -> Fallible<Calendar> {
    if let Some(calendar) = own_calendar(object.into()) {
        return Ok(calendar);
    }
    let value = object.get(vm, key!(vm, "calendar"))?;
    Ok(optional(vm, value, calendar)?.unwrap_or_default())
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-totemporaltimezoneidentifier>
pub(crate) fn time_zone(vm: &mut Vm, value: Value) -> Fallible<TimeZone> {
    match slots_of::<ZonedDateTime>(value) {
        Some(zoned) => Ok(*zoned.time_zone()),
        None => Ok(TimeZone::try_from_str(&string(vm, value)?)?),
    }
}

/// The date and time of an instance that has both.
pub(crate) fn own_date_time(value: Value) -> Option<PlainDateTime> {
    slots_of(value).or_else(|| Some(slots_of::<ZonedDateTime>(value)?.to_plain_date_time()))
}
