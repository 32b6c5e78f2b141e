//! `Date`. Its first field is the time value. The second is the offset of local time then, or empty until needed.
//!
//! <https://tc39.es/ecma262/#sec-date-objects>

mod calendar;
mod format;
mod parse;
mod zone;

use tierup_vm::ops::Hint;
use tierup_vm::{Attributes, Call, Chars, Intrinsic, JsResult, JsString, Kind, Member, Object, Value, Vm, key};

use calendar::{Field, Fields, MS_PER_MINUTE};

pub(crate) static GLOBALS: [Member; 1] = [Member::intrinsic("Date", &CONSTRUCTOR)];

static CONSTRUCTOR: Intrinsic = Intrinsic::constructor(
    "Date",
    7,
    construct,
    &[
        Member::prototype(&PROTOTYPE),
        Member::method("now", 0, |vm, _| Ok(now(vm).into())),
        Member::method("parse", 1, |vm, call| Ok(clipped(parse::parse(call.arg(0).to_js_string(vm)?.chars())))),
        Member::method("UTC", 7, |vm, call| Ok(clipped(time_from_arguments(vm, call)?))),
    ],
);

macro_rules! getter {
    ($name:literal, $zone:ident, $read:expr) => {
        Member::method($name, 0, |vm, call| get(vm, call, Zone::$zone, $read))
    };
}

macro_rules! setter {
    ($name:literal, $zone:ident, $first:ident, $count:literal) => {
        Member::method($name, $count, |vm, call| set(vm, call, Zone::$zone, Field::$first, $count))
    };
}

macro_rules! formatter {
    ($name:literal, $zone:ident, $pattern:ident) => {
        Member::method($name, 0, |vm, call| to_text(vm, call, Zone::$zone, format::$pattern))
    };
}

pub static PROTOTYPE: Intrinsic = Intrinsic::object(
    "Date.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        formatter!("toString", Local, DATE_AND_TIME),
        formatter!("toDateString", Local, DATE),
        formatter!("toTimeString", Local, TIME),
        Member::method("toISOString", 0, to_iso_string),
        formatter!("toUTCString", Utc, UTC),
        Member::alias("toGMTString", "toUTCString"),
        getter!("getDate", Local, field(Field::Day)),
        setter!("setDate", Local, Day, 1),
        getter!("getDay", Local, calendar::weekday),
        getter!("getFullYear", Local, field(Field::Year)),
        setter!("setFullYear", Local, Year, 3),
        getter!("getHours", Local, field(Field::Hour)),
        setter!("setHours", Local, Hour, 4),
        getter!("getMilliseconds", Local, field(Field::Millisecond)),
        setter!("setMilliseconds", Local, Millisecond, 1),
        getter!("getMinutes", Local, field(Field::Minute)),
        setter!("setMinutes", Local, Minute, 3),
        getter!("getMonth", Local, field(Field::Month)),
        setter!("setMonth", Local, Month, 2),
        getter!("getSeconds", Local, field(Field::Second)),
        setter!("setSeconds", Local, Second, 2),
        Member::method("getTime", 0, time_value),
        Member::method("setTime", 1, |vm, call| Ok(Date::of(vm, call)?.set_time(call.arg(0).to_number(vm)?))),
        Member::method("getTimezoneOffset", 0, timezone_offset),
        getter!("getUTCDate", Utc, field(Field::Day)),
        setter!("setUTCDate", Utc, Day, 1),
        getter!("getUTCDay", Utc, calendar::weekday),
        getter!("getUTCFullYear", Utc, field(Field::Year)),
        setter!("setUTCFullYear", Utc, Year, 3),
        getter!("getUTCHours", Utc, field(Field::Hour)),
        setter!("setUTCHours", Utc, Hour, 4),
        getter!("getUTCMilliseconds", Utc, field(Field::Millisecond)),
        setter!("setUTCMilliseconds", Utc, Millisecond, 1),
        getter!("getUTCMinutes", Utc, field(Field::Minute)),
        setter!("setUTCMinutes", Utc, Minute, 3),
        getter!("getUTCMonth", Utc, field(Field::Month)),
        setter!("setUTCMonth", Utc, Month, 2),
        getter!("getUTCSeconds", Utc, field(Field::Second)),
        setter!("setUTCSeconds", Utc, Second, 2),
        Member::method("valueOf", 0, time_value),
        getter!("getYear", Local, |time| field(Field::Year)(time) - 1900),
        Member::method("setYear", 1, set_year),
        Member::method("toJSON", 1, to_json),
        Member::method("toTemporalInstant", 0, |vm, call| {
            time_value(vm, call).and_then(|time| tierup_temporal::instant_from_milliseconds(vm, time))
        }),
        formatter!("toLocaleString", Local, LOCALE_DATE_AND_TIME),
        formatter!("toLocaleDateString", Local, LOCALE_DATE),
        formatter!("toLocaleTimeString", Local, LOCALE_TIME),
        Member::method("@@toPrimitive", 1, to_primitive).with(Attributes::CONFIGURABLE),
    ],
);

#[derive(Clone, Copy)]
enum Zone {
    Local,
    Utc,
}

impl Zone {
    fn to_utc(self, time: f64) -> f64 {
        match self {
            Zone::Local => zone::local_to_utc(time),
            Zone::Utc => time,
        }
    }
}

#[derive(Clone, Copy)]
struct Date(Object);

impl Date {
    #[inline]
    fn of(vm: &mut Vm, call: &Call<'_>) -> JsResult<Date> {
        call.receiver(vm, Kind::Date).map(Date)
    }

    /// The time value of a valid date, and the zone's offset then.
    #[inline]
    fn time_and_offset(self, zone: Zone) -> Option<(i64, i64)> {
        let time = calendar::clip(self.0.field(0).as_number()?)?;
        let offset = match (zone, self.0.field(1).as_int32()) {
            (Zone::Utc, _) => 0,
            (Zone::Local, Some(known)) => known.into(),
            (Zone::Local, None) => {
                let offset = zone::offset_at(time);
                self.0.set_field(1, offset);
                offset
            }
        };
        Some((time, offset))
    }

    #[inline]
    fn time_in(self, zone: Zone) -> Option<i64> {
        self.time_and_offset(zone).map(|(time, offset)| time + offset)
    }

    fn set_time(self, time: f64) -> Value {
        self.0.set_field(0, clipped(time));
        self.0.set_field(1, Value::EMPTY);
        self.0.field(0)
    }
}

/// What `toISOString` gives, or nothing for an invalid date.
pub fn iso_string(vm: &Vm, date: Object) -> Option<JsString> {
    Some(format::format(format::ISO, Date(date).time_in(Zone::Utc)?, 0).finish(vm))
}

fn clipped(time: f64) -> Value {
    calendar::clip(time).map_or(Value::NAN, Value::from)
}

fn now(vm: &Vm) -> i64 {
    let time = vm.clock().unix_time();
    time.as_secs() as i64 * 1000 + i64::from(time.subsec_millis())
}

/// <https://tc39.es/ecma262/#sec-makefullyear>
fn full_year(year: f64) -> f64 {
    if (0.0..100.0).contains(&year.trunc()) { 1900.0 + year.trunc() } else { year }
}

fn time_from_arguments(vm: &mut Vm, call: &Call<'_>) -> JsResult<f64> {
    let mut fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, argument) in fields.iter_mut().zip(call.args) {
        *field = argument.to_number(vm)?;
    }
    fields[Field::Year as usize] = full_year(fields[Field::Year as usize]);
    Ok(calendar::compose(fields))
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    if call.new_target.is_none() {
        let time = now(vm);
        return Ok(format::format(format::DATE_AND_TIME, time, zone::offset_at(time)).finish(vm).into());
    }
    let time = match call.args {
        [] => now(vm) as f64,
        [value] => {
            let value = value.as_kind(Kind::Date).map_or(*value, |date| date.field(0));
            let primitive = value.to_primitive(vm, Hint::Default)?;
            primitive.as_string().map_or_else(|| primitive.to_number(vm), |text| Ok(parse::parse(text.chars())))?
        }
        _ => zone::local_to_utc(time_from_arguments(vm, call)?),
    };
    Ok(vm.create_from_constructor(call.new_target, &PROTOTYPE, Kind::Date, &[clipped(time)])?.into())
}

fn time_value(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    Ok(Date::of(vm, call)?.0.field(0))
}

fn timezone_offset(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let known = Date::of(vm, call)?.time_and_offset(Zone::Local);
    Ok(known.map_or(Value::NAN, |(_, offset)| (-offset as f64 / MS_PER_MINUTE as f64).into()))
}

#[inline]
fn field(field: Field) -> impl Fn(i64) -> i64 {
    move |time| calendar::decompose(time)[field as usize]
}

#[inline]
fn get(vm: &mut Vm, call: &Call<'_>, zone: Zone, read: impl Fn(i64) -> i64) -> JsResult<Value> {
    Ok(Date::of(vm, call)?.time_in(zone).map_or(Value::NAN, |time| read(time).into()))
}

fn fields_of(time: Option<i64>) -> Fields<f64> {
    calendar::decompose(time.unwrap_or(0)).map(|field| field as f64)
}

/// Sets up to `count` fields, from `first` on.
fn set(vm: &mut Vm, call: &Call<'_>, zone: Zone, first: Field, count: usize) -> JsResult<Value> {
    let date = Date::of(vm, call)?;
    let time = date.time_in(zone);
    let mut fields = fields_of(time);
    for index in 0..call.args.len().clamp(1, count) {
        fields[first as usize + index] = call.arg(index).to_number(vm)?;
    }
    // Only setting the year can make an invalid date valid.
    if time.is_none() && first != Field::Year {
        return Ok(Value::NAN);
    }
    Ok(date.set_time(zone.to_utc(calendar::compose(fields))))
}

/// <https://tc39.es/ecma262/#sec-date.prototype.setyear>
fn set_year(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let date = Date::of(vm, call)?;
    let mut fields = fields_of(date.time_in(Zone::Local));
    fields[Field::Year as usize] = full_year(call.arg(0).to_number(vm)?);
    Ok(date.set_time(zone::local_to_utc(calendar::compose(fields))))
}

fn to_text(vm: &mut Vm, call: &Call<'_>, zone: Zone, pattern: &str) -> JsResult<Value> {
    Ok(match Date::of(vm, call)?.time_and_offset(zone) {
        Some((time, offset)) => format::format(pattern, time, offset).finish(vm).into(),
        None => JsString::from_str(vm, "Invalid Date").into(),
    })
}

fn to_iso_string(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let date = Date::of(vm, call)?;
    iso_string(vm, date.0).map(Value::from).ok_or_else(|| vm.range_error("Invalid time value"))
}

fn to_json(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = Value::from(call.this.to_object(vm)?);
    if object.to_primitive(vm, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    object.invoke(vm, key!(vm, "toISOString"), &[])
}

fn to_primitive(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.object_receiver(vm)?;
    let is = |name: &[u8]| call.arg(0).as_string().is_some_and(|hint| hint.chars() == Chars::Latin1(name));
    if is(b"number") {
        object.ordinary_to_primitive(vm, Hint::Number)
    } else if is(b"string") || is(b"default") {
        object.ordinary_to_primitive(vm, Hint::String)
    } else {
        Err(vm.type_error(format!("Invalid hint: {}", call.arg(0))))
    }
}
