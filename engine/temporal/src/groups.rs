//! Members that several classes have. The library's types share these methods by name only, so they are macros.

macro_rules! year_and_month {
    () => {
        [
            getter!("calendarId", |this| this.calendar().identifier()),
            getter!("era", |this| this.era()),
            getter!("eraYear", |this| this.era_year()),
            getter!("year", |this| this.year()),
            getter!("month", |this| this.month()),
            getter!("monthCode", |this| this.month_code()),
            getter!("daysInMonth", |this| this.days_in_month()),
            getter!("daysInYear", |this| this.days_in_year()),
            getter!("monthsInYear", |this| this.months_in_year()),
            getter!("inLeapYear", |this| this.in_leap_year()),
        ]
    };
}

macro_rules! day_and_week {
    () => {
        [
            getter!("day", |this| this.day()),
            getter!("dayOfWeek", |this| this.day_of_week()),
            getter!("dayOfYear", |this| this.day_of_year()),
            getter!("weekOfYear", |this| this.week_of_year()),
            getter!("yearOfWeek", |this| this.year_of_week()),
            getter!("daysInWeek", |this| this.days_in_week()),
            method!("withCalendar", 1, |vm, call, this| this
                .with_calendar($crate::convert::calendar(vm, call.arg(0))?)),
        ]
    };
}

macro_rules! time_of_day {
    () => {
        [
            getter!("hour", |this| this.hour()),
            getter!("minute", |this| this.minute()),
            getter!("second", |this| this.second()),
            getter!("millisecond", |this| this.millisecond()),
            getter!("microsecond", |this| this.microsecond()),
            getter!("nanosecond", |this| this.nanosecond()),
        ]
    };
}

macro_rules! epoch {
    () => {
        [
            getter!("epochMilliseconds", |this| this.epoch_milliseconds()),
            tierup_vm::Member::getter(
                "epochNanoseconds",
                with_receiver!(|vm, _, this| {
                    Value::from(tierup_vm::BigInt::from_i128(vm, this.epoch_nanoseconds().as_i128()))
                }),
            ),
        ]
    };
}

/// For the classes that take `overflow`, as months differ in length.
macro_rules! calendar_sums {
    () => {
        [calendar_sums!("add", add), calendar_sums!("subtract", subtract)]
    };
    ($name:literal, $method:ident $(, $zones:expr)?) => {
        method!($name, 1, |vm, call, this| {
            let duration = $crate::duration::of(vm, call.arg(0))?;
            this.$method(&duration, $crate::options::overflow(vm, call.arg(1))?.into() $(, $zones)?)?
        })
    };
}

macro_rules! exact_sums {
    () => {
        [
            method!("add", 1, |vm, call, this| this.add(&$crate::duration::of(vm, call.arg(0))?)?),
            method!("subtract", 1, |vm, call, this| this.subtract(&$crate::duration::of(vm, call.arg(0))?)?),
        ]
    };
}

macro_rules! differences {
    () => {
        [differences!("until", until), differences!("since", since)]
    };
    ($name:literal, $method:ident $(, $zones:expr)?) => {
        method!($name, 1, |vm, call, this| {
            let other = of(vm, call.arg(0))?;
            $crate::convert::check_same_calendar(&this, &other)?;
            let settings = $crate::options::difference(vm, call.arg(1))?;
            let difference = |settings| this.$method(&other, settings $(, $zones)?);
            $crate::lunisolar::check_difference(call.this, settings, difference)?;
            difference(settings)?
        })
    };
}

macro_rules! rounding {
    () => {
        [method!("round", 1, |vm, call, this| this.round($crate::options::rounding(vm, call.arg(0))?)?)]
    };
}
