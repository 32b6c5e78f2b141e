//! `Date.parse`: the standard format, and failing that the loose ones that programs expect of V8, such as
//! `Dec 25, 1995 1:30 PM EST`, `12/25/95` and `1995-12-25 13:30`.

use smallvec::SmallVec;
use tierup_vm::Chars;
use tierup_vm::ops::is_white_space;

use super::calendar::{self, MONTHS, MS_PER_MINUTE};
use super::zone;

/// The names of zones, with the hours by which each is ahead of UTC.
const ZONES: [(&str, i64); 12] = [
    ("z", 0),
    ("ut", 0),
    ("utc", 0),
    ("gmt", 0),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

/// A time value that is yet to be clipped, or NaN.
pub(super) fn parse(chars: Chars<'_>) -> f64 {
    let fold = |unit| if is_white_space(unit) { b' ' } else { u8::try_from(unit).unwrap_or(u8::MAX) };
    let text: SmallVec<[u8; 64]> = chars.units().map(|unit| fold(unit).to_ascii_lowercase()).collect();
    let mut parser = Parser { rest: &text, ..Parser::default() };
    parser.read().and_then(|()| parser.time_value()).unwrap_or(f64::NAN)
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    /// The numbers of the date, in the order written.
    date: SmallVec<[i64; 3]>,
    /// The date is a year, a month and a day, and its year means what it says.
    is_standard: bool,
    /// From 1.
    named_month: Option<i64>,
    /// From hours to milliseconds, as far as they were written.
    time: SmallVec<[i64; 4]>,
    /// A colon has promised another part of the time.
    is_in_time: bool,
    /// 0 for AM and 12 for PM.
    half_day: Option<i64>,
    offset_minutes: Option<i64>,
}

/// Only the first nine significant digits count.
fn value_of(digits: &[u8]) -> i64 {
    digits.iter().skip_while(|&&digit| digit == b'0').take(9).fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'))
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, accepts: impl Fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.iter().take_while(|byte| accepts(byte)).count());
        taken
    }

    fn digits(&mut self) -> &'a [u8] {
        self.take_while(u8::is_ascii_digit)
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn sign(&mut self) -> Option<i64> {
        if self.eat(b'+') { Some(1) } else { self.eat(b'-').then_some(-1) }
    }

    /// Takes a number only if it has exactly `count` digits and is within `range`.
    fn fixed(&mut self, count: usize, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        let start = self.rest;
        let digits = self.digits();
        let value = Some(value_of(digits)).filter(|value| digits.len() == count && range.contains(value));
        if value.is_none() {
            self.rest = start;
        }
        value
    }

    fn milliseconds(&mut self) -> Option<i64> {
        let digits = Some(self.digits()).filter(|digits| !digits.is_empty())?;
        Some(value_of(&digits[..digits.len().min(3)]) * 10_i64.pow(3 - digits.len().min(3) as u32))
    }

    fn read(&mut self) -> Option<()> {
        if self.standard_date()? {
            if self.rest.is_empty() {
                (self.is_standard, self.offset_minutes) = (true, Some(0));
            } else if self.rest[0] == b't' && !self.rest.get(1).is_some_and(u8::is_ascii_alphabetic) {
                self.eat(b't');
                self.is_standard = true;
                return self.standard_time();
            }
        }
        self.loose()
    }

    /// Takes as much of `YYYY-MM-DD` as there is, and says whether it ended where that format may.
    fn standard_date(&mut self) -> Option<bool> {
        let year = match self.sign() {
            Some(sign) => match self.fixed(6, 0..=999_999) {
                Some(0) if sign < 0 => return None,
                year => year.map(|year| sign * year),
            },
            None => self.fixed(4, 0..=9999),
        };
        self.date.extend(year);
        for most in [12, 31] {
            if year.is_some() && self.eat(b'-') {
                let Some(number) = self.fixed(2, 1..=most) else { return Some(false) };
                self.date.push(number);
            }
        }
        Some(year.is_some())
    }

    fn standard_time(&mut self) -> Option<()> {
        let hour = self.fixed(2, 0..=24)?;
        let minute = self.eat(b':').then(|| self.fixed(2, 0..=59))??;
        self.time.extend([hour, minute]);
        if self.eat(b':') {
            let second = self.fixed(2, 0..=59)?;
            let millisecond = if self.eat(b'.') { self.milliseconds()? } else { 0 };
            self.time.extend([second, millisecond]);
        }
        if self.eat(b'z') {
            self.offset_minutes = Some(0);
        } else if let Some(sign) = self.sign() {
            let (hours, minutes) = match self.fixed(4, 0..=2359) {
                Some(both) => (both / 100, both % 100),
                None => (self.fixed(2, 0..=23)?, self.eat(b':').then(|| self.fixed(2, 0..=59))??),
            };
            self.offset_minutes = Some(sign * (hours * 60 + (minutes < 60).then_some(minutes)?));
        }
        self.rest.is_empty().then_some(())
    }

    fn has_number(&self) -> bool {
        !(self.date.is_empty() && self.time.is_empty())
    }

    fn loose(&mut self) -> Option<()> {
        while let Some(&byte) = self.rest.first() {
            match byte {
                b'0'..=b'9' => self.loose_number()?,
                b'A'.. => self.word()?,
                b'(' => self.skip_comment(),
                b'+' | b'-' if self.offset_minutes == Some(0) || !self.time.is_empty() => self.loose_offset()?,
                b'+' | b'-' | b')' if self.has_number() => return None,
                _ => self.rest = &self.rest[1..],
            }
        }
        Some(())
    }

    fn skip_comment(&mut self) {
        let mut depth = 0;
        let end = self.rest.iter().position(|&byte| {
            depth += isize::from(byte == b'(') - isize::from(byte == b')');
            depth == 0
        });
        self.rest = end.map_or(&[], |end| &self.rest[end + 1..]);
    }

    fn loose_number(&mut self) -> Option<()> {
        let number = value_of(self.digits());
        let continues_time = self.is_in_time && number < if self.time.len() < 3 { 60 } else { 1000 };
        if self.eat(b':') {
            (self.time.is_empty() || self.is_in_time && self.time.len() < 3).then(|| self.time.push(number))?;
            self.is_in_time = true;
        } else if continues_time {
            self.time.push(number);
            self.is_in_time = false;
            if self.eat(b'.') {
                let millisecond = self.milliseconds()?;
                (self.time.len() < 4).then(|| self.time.push(millisecond))?;
            } else if !matches!(self.rest.first(), None | Some(b' ' | b'z' | b'+' | b'-')) {
                return None;
            }
        } else {
            (self.date.len() < 3).then(|| self.date.push(number))?;
            self.eat(b'-');
        }
        Some(())
    }

    fn word(&mut self) -> Option<()> {
        let word = self.take_while(|&byte| byte >= b'A');
        let is_month = |name: &&str| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()));
        let zone = ZONES.iter().find(|(name, _)| name.as_bytes() == word);
        if matches!(word, b"am" | b"pm") && !self.time.is_empty() {
            self.half_day = Some(if word == b"pm" { 12 } else { 0 });
        } else if let Some(month) = MONTHS.iter().position(is_month) {
            self.named_month = Some(month as i64 + 1);
            self.eat(b'-');
        } else if let Some((_, hours)) = zone.filter(|_| self.has_number()) {
            self.offset_minutes = Some(hours * 60);
        } else if self.has_number() || self.rest.first().is_some_and(u8::is_ascii_digit) {
            // Other words, such as weekdays, may only come first.
            return None;
        }
        Some(())
    }

    fn loose_offset(&mut self) -> Option<()> {
        let sign = self.sign()?;
        let digits = self.digits();
        let number = value_of(digits);
        let minutes = match digits.len() {
            _ if self.eat(b':') => number * 60 + Some(value_of(self.digits())).filter(|&minutes| minutes < 60)?,
            1 | 2 => number * 60,
            3 | 4 => number / 100 * 60 + number % 100,
            _ => return None,
        };
        self.offset_minutes = Some(sign * minutes);
        Some(())
    }

    fn time_value(&self) -> Option<f64> {
        let first = *self.date.first()?;
        let [second, third] = [1, 2].map(|index| self.date.get(index).copied().unwrap_or(1));
        let is_day = |number| (1..=31).contains(&number);
        let (year, month, day) = match (self.named_month, self.is_standard || !is_day(first)) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let year = match year {
            0..50 if !self.is_standard => year + 2000,
            50..100 if !self.is_standard => year + 1900,
            _ => year,
        };
        let [hour, minute, second, millisecond] = [0, 1, 2, 3].map(|index| self.time.get(index).copied().unwrap_or(0));
        let hour = self.half_day.map_or(Some(hour), |half| (hour <= 12).then_some(hour % 12 + half))?;
        let is_time = hour < 24 && minute < 60 && second < 60 || [hour, minute, second, millisecond] == [24, 0, 0, 0];
        if !(is_time && is_day(day) && (1..=12).contains(&month)) {
            return None;
        }
        let local = calendar::compose([year, month - 1, day, hour, minute, second, millisecond].map(|n| n as f64));
        Some(self.offset_minutes.map_or_else(|| zone::local_to_utc(local), |by| local - (by * MS_PER_MINUTE) as f64))
    }
}
