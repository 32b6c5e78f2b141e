//! Property bags such as `{ year, month, day }`, whose fields are read in alphabetical order.
//!
//! <https://tc39.es/proposal-temporal/#sec-temporal-preparecalendarfields>

use temporal_rs::fields::{CalendarFields, DateTimeFields, ZonedDateTimeFields};
use temporal_rs::options::Overflow;
use temporal_rs::partial::{PartialDate, PartialTime, PartialZonedDateTime};
use temporal_rs::{Calendar, MonthCode, PlainTime, TemporalError, TimeZone, TinyAsciiStr, UtcOffset};
use tierup_vm::{Object, PropertyKey, Value, Vm, key};

use crate::class::{Fallible, slots_of};
use crate::convert::{self, optional, primitive_string, truncated};
use crate::{lunisolar, options};

/// Which fields to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Year,
    Day,
    YearMonth,
    Date,
    Time,
    DateTime,
    DateTimeAndOffset,
    /// The time zone may be missing.
    RelativeTo,
    Zoned,
}

#[derive(Default)]
pub(crate) struct Fields {
    pub calendar: Calendar,
    pub date: CalendarFields,
    pub time: PartialTime,
    offset: Option<UtcOffset>,
    pub time_zone: Option<TimeZone>,
    /// The library's fields are unsigned, so a negative one is kept as 0, and remembered here.
    has_negative_time: bool,
}

/// A property, converted unless it is `undefined`.
pub(crate) fn property<T>(
    vm: &mut Vm,
    object: Object,
    key: PropertyKey,
    convert: impl FnOnce(&mut Vm, Value) -> Fallible<T>,
) -> Fallible<Option<T>> {
    let value = object.get(vm, key)?;
    optional(vm, value, convert)
}

fn positive(vm: &mut Vm, value: Value) -> Fallible<u8> {
    match truncated(vm, value)? {
        integer @ 1.0.. => Ok(integer as u8),
        _ => Err(vm.range_error(format!("A month or day must be at least 1, not {value}")).into()),
    }
}

fn year(vm: &mut Vm, value: Value) -> Fallible<i32> {
    Ok(truncated(vm, value)? as i32)
}

fn era(vm: &mut Vm, value: Value) -> Fallible<TinyAsciiStr<19>> {
    let name = value.to_js_string(vm)?.to_string();
    name.parse().map_err(|_| vm.range_error(format!("There is no era called {name}")).into())
}

fn month_code(vm: &mut Vm, value: Value) -> Fallible<MonthCode> {
    match primitive_string(vm, value)?.as_str() {
        "M00" => Err(vm.range_error("M00 is not a month code").into()),
        code => Ok(code.parse()?),
    }
}

impl Fields {
    /// Reads the calendar that a bag names, and then its fields.
    pub(crate) fn of(vm: &mut Vm, object: Object, wanted: Wanted) -> Fallible<Fields> {
        let calendar = convert::calendar_of(vm, object)?;
        Fields::read(vm, object, calendar, wanted)
    }

    pub(crate) fn read(vm: &mut Vm, object: Object, calendar: Calendar, wanted: Wanted) -> Fallible<Fields> {
        let has_zone = matches!(wanted, Wanted::RelativeTo | Wanted::Zoned);
        let has_offset = has_zone || wanted == Wanted::DateTimeAndOffset;
        let has_time = has_offset || matches!(wanted, Wanted::Time | Wanted::DateTime);
        let has_year = !matches!(wanted, Wanted::Time | Wanted::Day);
        let has_month = has_year && wanted != Wanted::Year;
        let has_day = wanted == Wanted::Day || has_month && wanted != Wanted::YearMonth;
        let has_era = has_year && !calendar.is_iso() && !lunisolar::is_lunisolar(&calendar);

        let mut fields = Fields { calendar, ..Fields::default() };
        let mut has_negative_time = false;
        let mut time = |vm: &mut Vm, value| {
            let integer = truncated(vm, value)?;
            has_negative_time |= integer < 0.0;
            Ok(integer)
        };
        macro_rules! read {
            ($($is_wanted:ident $name:literal $($place:ident).+ = $convert:expr;)*) => {$(
                if $is_wanted {
                    fields.$($place).+ = property(vm, object, key!(vm, $name), $convert)?;
                }
            )*};
        }
        read! {
            has_day "day" date.day = positive;
            has_era "era" date.era = era;
            has_era "eraYear" date.era_year = year;
            has_time "hour" time.hour = |vm, value| time(vm, value).map(|hour| hour as u8);
            has_time "microsecond" time.microsecond = |vm, value| time(vm, value).map(|micro| micro as u16);
            has_time "millisecond" time.millisecond = |vm, value| time(vm, value).map(|milli| milli as u16);
            has_time "minute" time.minute = |vm, value| time(vm, value).map(|minute| minute as u8);
            has_month "month" date.month = positive;
            has_month "monthCode" date.month_code = month_code;
            has_time "nanosecond" time.nanosecond = |vm, value| time(vm, value).map(|nano| nano as u16);
            has_offset "offset" offset = |vm, value| Ok(primitive_string(vm, value)?.parse()?);
            has_time "second" time.second = |vm, value| time(vm, value).map(|second| second as u8);
            has_zone "timeZone" time_zone = convert::time_zone;
        }
        if wanted == Wanted::Zoned && fields.time_zone.is_none() {
            return Err(vm.type_error("The timeZone property is required").into());
        }
        read! { has_year "year" date.year = year; }
        Ok(Fields { has_negative_time, ..fields })
    }

    /// The argument of a `with` method.
    pub(crate) fn changes(vm: &mut Vm, value: Value, calendar: &Calendar, wanted: Wanted) -> Fallible<Fields> {
        let is_instance = convert::own_calendar(value).is_some() || slots_of::<PlainTime>(value).is_some();
        let object = value.as_object().filter(|_| !is_instance);
        let object = object.ok_or_else(|| vm.type_error(format!("Expected a plain object of fields, not {value}")))?;
        for key in [key!(vm, "calendar"), key!(vm, "timeZone")] {
            if !object.get(vm, key)?.is_undefined() {
                return Err(vm.type_error(format!("The with method cannot change the {key}")).into());
            }
        }
        Fields::read(vm, object, calendar.clone(), wanted)?.non_empty(vm)
    }

    pub(crate) fn non_empty(self, vm: &mut Vm) -> Fallible<Fields> {
        if self.date.is_empty() && self.time.is_empty() && self.offset.is_none() {
            return Err(vm.type_error("The object has none of the fields that are expected").into());
        }
        Ok(self)
    }

    /// The argument of a `toPlainDate` method, which supplies what the receiver lacks.
    pub(crate) fn missing(vm: &mut Vm, value: Value, calendar: &Calendar, wanted: Wanted) -> Fallible<CalendarFields> {
        let object = value.as_object().ok_or_else(|| vm.type_error(format!("Expected an object, not {value}")))?;
        Ok(Fields::read(vm, object, calendar.clone(), wanted)?.date)
    }

    /// Reads the `overflow` option, and applies the part of it that the library cannot.
    pub(crate) fn overflow(&self, vm: &mut Vm, options: Value) -> Fallible<Option<Overflow>> {
        match options::overflow(vm, options)? {
            Overflow::Reject if self.has_negative_time => {
                Err(TemporalError::range().with_message("A time field is negative").into())
            }
            overflow => Ok(Some(overflow)),
        }
    }

    pub(crate) fn partial_date(&self) -> PartialDate {
        PartialDate { calendar_fields: self.date.clone(), calendar: self.calendar.clone() }
    }

    pub(crate) fn date_time(&self) -> DateTimeFields {
        DateTimeFields { calendar_fields: self.date.clone(), time: self.time }
    }

    pub(crate) fn partial_zoned(&self) -> PartialZonedDateTime {
        let fields = ZonedDateTimeFields { calendar_fields: self.date.clone(), time: self.time, offset: self.offset };
        PartialZonedDateTime { fields, timezone: self.time_zone, calendar: self.calendar.clone() }
    }
}
