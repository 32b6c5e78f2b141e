//! Dates as text. The locale formats are those of American English.

use super::calendar::{self, MONTHS, MS_PER_MINUTE};
use super::zone;
use crate::number::format::Ascii;

const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/// In each, a letter stands for a field, as [`format`] lists them, and anything else for itself.
pub(super) const ISO: &str = "i-m-dTH:M:S.fZ";
pub(super) const UTC: &str = "a, d b Y H:M:S g";
pub(super) const DATE: &str = "a b d Y";
pub(super) const TIME: &str = "H:M:S gz";
pub(super) const DATE_AND_TIME: &str = "a b d Y H:M:S gz";
pub(super) const LOCALE_DATE: &str = "l";
pub(super) const LOCALE_TIME: &str = "I:M:S p";
pub(super) const LOCALE_DATE_AND_TIME: &str = "l, I:M:S p";

/// Writes `time` as it is where clocks are `offset` milliseconds ahead of UTC.
pub(super) fn format(pattern: &str, time: i64, offset: i64) -> Ascii {
    let [year, month, day, hour, minute, second, millisecond] = calendar::decompose(time + offset);
    let mut text = Ascii::default();
    for (index, letter) in pattern.bytes().enumerate() {
        let (prefix, number, width) = match letter {
            b'i' if year > 9999 => ("+", year, 6),
            b'i' if year < 0 => ("-", year, 6),
            b'i' | b'Y' => (if year < 0 { "-" } else { "" }, year, 4),
            b'm' => ("", month + 1, 2),
            b'd' => ("", day, 2),
            b'H' => ("", hour, 2),
            b'I' => ("", (hour + 11) % 12 + 1, 1),
            b'M' => ("", minute, 2),
            b'S' => ("", second, 2),
            b'f' => ("", millisecond, 3),
            b'l' => {
                text.append(format_args!("{}/{day}/{}", month + 1, if year > 0 { year } else { 1 - year }));
                continue;
            }
            b'z' => {
                let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / MS_PER_MINUTE);
                text.append(format_args!("{sign}{:02}{:02} ({})", minutes / 60, minutes % 60, zone::name_at(time)));
                continue;
            }
            _ => {
                text.push_str(match letter {
                    b'a' => WEEKDAYS[calendar::weekday(time + offset) as usize],
                    b'b' => MONTHS[month as usize],
                    b'g' => "GMT",
                    b'p' if hour < 12 => "AM",
                    b'p' => "PM",
                    _ => &pattern[index..=index],
                });
                continue;
            }
        };
        text.push_str(prefix);
        text.push_padded(number.unsigned_abs() as u32, width);
    }
    text
}
