//! Options objects. Each function reads its options in alphabetical order, and leaves checking them to the library.

use std::str::FromStr;

use temporal_rs::options::{
    DifferenceSettings, DisplayCalendar, Overflow, RoundingIncrement, RoundingMode, RoundingOptions,
    ToStringRoundingOptions, Unit,
};
use temporal_rs::parsers::Precision;
use tierup_vm::{Chars, Object, PropertyKey, Value, Vm, key};

use crate::class::Fallible;
use crate::convert::truncated;
use crate::fields::property;

#[derive(Clone, Copy)]
pub(crate) enum Options {
    None,
    Object(Object),
    /// A string that stands for one option.
    Shorthand(PropertyKey, Value),
}

impl Options {
    /// <https://tc39.es/proposal-temporal/#sec-getoptionsobject>
    pub(crate) fn of(vm: &mut Vm, value: Value) -> Fallible<Options> {
        if value.is_undefined() { Ok(Options::None) } else { Options::object(vm, value) }
    }

    fn object(vm: &mut Vm, value: Value) -> Fallible<Options> {
        Ok(Options::Object(value.as_object().ok_or_else(|| vm.type_error(format!("Expected options, not {value}")))?))
    }

    /// Options that must be given, or else just the string for `key`.
    pub(crate) fn or_shorthand(vm: &mut Vm, value: Value, key: PropertyKey) -> Fallible<Options> {
        if value.is_string() { Ok(Options::Shorthand(key, value)) } else { Options::object(vm, value) }
    }

    pub(crate) fn get<T>(
        self,
        vm: &mut Vm,
        key: PropertyKey,
        convert: impl FnOnce(&mut Vm, Value) -> Fallible<T>,
    ) -> Fallible<Option<T>> {
        match self {
            Options::Object(object) => property(vm, object, key, convert),
            Options::Shorthand(given, value) if given == key => convert(vm, value).map(Some),
            _ => Ok(None),
        }
    }

    /// An option that is one of some strings.
    pub(crate) fn choice<T: FromStr>(self, vm: &mut Vm, key: PropertyKey) -> Fallible<Option<T>> {
        self.get(vm, key, |vm, value| {
            let text = value.to_js_string(vm)?.to_string();
            text.parse().map_err(|_| vm.range_error(format!("\"{text}\" is not a valid {key}")).into())
        })
    }

    pub(crate) fn required_choice<T: FromStr>(self, vm: &mut Vm, key: PropertyKey) -> Fallible<T> {
        self.choice(vm, key)?.ok_or_else(|| vm.range_error(format!("The {key} option is required")).into())
    }

    fn mode_and_smallest_unit(self, vm: &mut Vm) -> Fallible<(Option<RoundingMode>, Option<Unit>)> {
        Ok((self.choice(vm, key!(vm, "roundingMode"))?, self.choice(vm, key!(vm, "smallestUnit"))?))
    }

    /// The options of `round` that come after `largestUnit` and `relativeTo`.
    pub(crate) fn rounding(self, vm: &mut Vm, largest_unit: Option<Unit>) -> Fallible<RoundingOptions> {
        let mut rounding = RoundingOptions::default();
        rounding.largest_unit = largest_unit;
        rounding.increment = self.get(vm, key!(vm, "roundingIncrement"), |vm, value| {
            Ok(RoundingIncrement::try_from(truncated(vm, value)?)?)
        })?;
        (rounding.rounding_mode, rounding.smallest_unit) = self.mode_and_smallest_unit(vm)?;
        Ok(rounding)
    }

    pub(crate) fn calendar_name(self, vm: &mut Vm) -> Fallible<DisplayCalendar> {
        Ok(self.choice(vm, key!(vm, "calendarName"))?.unwrap_or_default())
    }

    /// <https://tc39.es/proposal-temporal/#sec-temporal-gettemporalfractionalseconddigitsoption>
    pub(crate) fn digits(self, vm: &mut Vm) -> Fallible<Precision> {
        let precision = self.get(vm, key!(vm, "fractionalSecondDigits"), |vm, value| match value.as_number() {
            Some(digits @ 0.0..10.0) => Ok(Precision::Digit(digits as u8)),
            None if value.to_js_string(vm)?.chars() == Chars::Latin1(b"auto") => Ok(Precision::Auto),
            _ => Err(vm.range_error(format!("fractionalSecondDigits must be 0 to 9 or \"auto\", not {value}")).into()),
        })?;
        Ok(precision.unwrap_or_default())
    }

    /// How `toString` rounds, given the result of [`Options::digits`].
    pub(crate) fn printing_with(self, vm: &mut Vm, precision: Precision) -> Fallible<ToStringRoundingOptions> {
        let (rounding_mode, smallest_unit) = self.mode_and_smallest_unit(vm)?;
        Ok(ToStringRoundingOptions { precision, smallest_unit, rounding_mode })
    }

    pub(crate) fn printing(self, vm: &mut Vm) -> Fallible<ToStringRoundingOptions> {
        let precision = self.digits(vm)?;
        self.printing_with(vm, precision)
    }
}

pub(crate) fn overflow(vm: &mut Vm, options: Value) -> Fallible<Overflow> {
    Ok(Options::of(vm, options)?.choice(vm, key!(vm, "overflow"))?.unwrap_or_default())
}

/// Gives back an instance or a parsed string, for which `overflow` is checked but has no effect.
pub(crate) fn unaffected<T>(vm: &mut Vm, options: Value, value: T) -> Fallible<T> {
    overflow(vm, options).map(|_| value)
}

/// <https://tc39.es/proposal-temporal/#sec-temporal-getdifferencesettings>
pub(crate) fn difference(vm: &mut Vm, options: Value) -> Fallible<DifferenceSettings> {
    let options = Options::of(vm, options)?;
    let mut settings = DifferenceSettings::default();
    settings.largest_unit = options.choice(vm, key!(vm, "largestUnit"))?;
    let rest = options.rounding(vm, None)?;
    (settings.increment, settings.rounding_mode, settings.smallest_unit) =
        (rest.increment, rest.rounding_mode, rest.smallest_unit);
    Ok(settings)
}

/// The argument of `round`, for every class but `Duration`.
pub(crate) fn rounding(vm: &mut Vm, options: Value) -> Fallible<RoundingOptions> {
    Options::or_shorthand(vm, options, key!(vm, "smallestUnit"))?.rounding(vm, None)
}
