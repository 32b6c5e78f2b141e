//! Numbers as text: to a given count of digits, in another radix, and with thousands separated.

use std::fmt::{self, Write};
use std::iter::repeat_n;

use smallvec::SmallVec;
use tierup_vm::{Chars, JsString, Vm};

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
/// No double has more significant decimal digits.
const MAX_EXACT_DIGITS: usize = 767;

/// Short ASCII text, built without allocating.
#[derive(Default)]
pub(crate) struct Ascii(SmallVec<[u8; 64]>);

impl Ascii {
    pub(crate) fn of(arguments: fmt::Arguments<'_>) -> Ascii {
        let mut text = Ascii::default();
        text.append(arguments);
        text
    }

    fn signed(is_negative: bool) -> Ascii {
        Ascii(is_negative.then_some(b'-').into_iter().collect())
    }

    pub(crate) fn append(&mut self, arguments: fmt::Arguments<'_>) {
        self.write_fmt(arguments).expect("writing to memory cannot fail");
    }

    #[inline]
    pub(crate) fn push_str(&mut self, text: &str) {
        // The pieces are too short to repay a call to copy them.
        text.bytes().for_each(|byte| self.0.push(byte));
    }

    /// Adds an integer, with zeros in front up to `width`.
    pub(crate) fn push_padded(&mut self, integer: u32, width: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(integer);
        self.0.extend(repeat_n(b'0', width.saturating_sub(digits.len())));
        self.push_str(digits);
    }

    /// Adds digits with a point after the first `whole`, if any follow.
    fn push_with_point(&mut self, digits: &[u8], whole: usize) {
        let (before, after) = digits.split_at(whole);
        self.0.extend_from_slice(before);
        self.0.extend((!after.is_empty()).then_some(b'.'));
        self.0.extend_from_slice(after);
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("the text is ASCII")
    }

    pub(crate) fn finish(&self, vm: &Vm) -> JsString {
        JsString::new(vm, Chars::Latin1(&self.0))
    }
}

impl Write for Ascii {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

/// A finite number as `d.ddd × 10^exponent`.
pub(super) struct Decimal {
    is_negative: bool,
    digits: SmallVec<[u8; 64]>,
    exponent: i32,
}

impl Decimal {
    /// To `count` digits with ties away from zero, or to the fewest that identify the number.
    pub(super) fn new(number: f64, count: Option<usize>) -> Decimal {
        let mut decimal = Decimal::shortest(number);
        let Some(count) = count else { return decimal };
        // The shortest digits round as the exact ones do, unless they are a tie or too few to stand for them.
        let is_tie = decimal.digits.get(count..) == Some(b"5");
        if !is_tie && count <= f64::DIGITS as usize && number.is_normal() {
            decimal.digits.resize(count + 1, b'0');
            decimal.round(count);
            return decimal;
        }
        // Rust rounds ties to even. One more digit shows the way to round, unless it is a 5.
        decimal = Decimal::parse(number, Ascii::of(format_args!("{:.count$e}", number.abs())).as_str());
        if decimal.digits[count] == b'5' {
            decimal = Decimal::parse(number, &format!("{:.MAX_EXACT_DIGITS$e}", number.abs()));
        }
        decimal.round(count);
        decimal
    }

    fn shortest(number: f64) -> Decimal {
        let mut decimal = Decimal::parse(number, ryu_js::Buffer::new().format(number.abs()));
        decimal.digits.truncate(decimal.digits.iter().rposition(|&digit| digit != b'0').unwrap_or(0) + 1);
        decimal
    }

    fn parse(number: f64, magnitude: &str) -> Decimal {
        let (digits, exponent) = magnitude.split_once('e').unwrap_or((magnitude, "0"));
        let whole = digits.find('.').unwrap_or(digits.len());
        let digits = digits.bytes().filter(|&byte| byte != b'.');
        let zeros = digits.clone().position(|digit| digit != b'0').unwrap_or(0);
        Decimal {
            is_negative: number < 0.0,
            digits: digits.skip(zeros).collect(),
            exponent: exponent.parse::<i32>().expect("the exponent is an integer") + whole as i32 - 1 - zeros as i32,
        }
    }

    fn round(&mut self, count: usize) {
        let rounds_up = self.digits[count] >= b'5';
        self.digits.truncate(count);
        if rounds_up {
            match self.digits.iter().rposition(|&digit| digit != b'9') {
                Some(last) => {
                    self.digits[last] += 1;
                    self.digits[last + 1..].fill(b'0');
                }
                None => {
                    self.digits.fill(b'0');
                    self.digits[0] = b'1';
                    self.exponent += 1;
                }
            }
        }
    }

    pub(super) fn exponential(&self) -> Ascii {
        let mut text = Ascii::signed(self.is_negative);
        text.push_with_point(&self.digits, 1);
        text.append(format_args!("e{:+}", self.exponent));
        text
    }

    /// Without an exponent, unless that would take many leading zeros or digits that are not known.
    pub(super) fn general(&self) -> Ascii {
        let mut text = Ascii::signed(self.is_negative);
        match usize::try_from(self.exponent) {
            Ok(exponent) if exponent < self.digits.len() => text.push_with_point(&self.digits, exponent + 1),
            Err(_) if self.exponent >= -6 => {
                text.push_str(&"0.00000"[..(1 - self.exponent) as usize]);
                text.0.extend_from_slice(&self.digits);
            }
            _ => return self.exponential(),
        }
        text
    }
}

/// Writes the digits of an integer at the end of `buffer`, and gives them.
#[inline]
fn integer_digits(buffer: &mut [u8; 64], mut integer: u64, radix: u32) -> &[u8] {
    let mut start = buffer.len();
    loop {
        let rest = if radix.is_power_of_two() { integer >> radix.trailing_zeros() } else { integer / u64::from(radix) };
        start -= 1;
        buffer[start] = DIGITS[(integer - rest * u64::from(radix)) as usize];
        integer = rest;
        if integer == 0 {
            return &buffer[start..];
        }
    }
}

pub(super) fn integer_in_radix(vm: &Vm, integer: u64, radix: u32) -> JsString {
    JsString::new(vm, Chars::Latin1(integer_digits(&mut [0; 64], integer, radix)))
}

/// A finite number, with as many digits as tell it from its neighbours.
pub(super) fn in_radix(number: f64, radix: u32) -> Ascii {
    let (magnitude, base) = (number.abs(), f64::from(radix));
    let mut whole = magnitude.floor();
    let mut fraction = magnitude - whole;
    let mut tolerance = ((magnitude.next_up() - magnitude) / 2.0).max(f64::from_bits(1));
    let mut places = SmallVec::<[u8; 64]>::new();
    while fraction >= tolerance {
        (fraction, tolerance) = (fraction * base, tolerance * base);
        let digit = fraction as u8;
        fraction -= f64::from(digit);
        places.push(digit);
        if (fraction > 0.5 || fraction == 0.5 && digit % 2 == 1) && fraction + tolerance > 1.0 {
            places.truncate(places.iter().rposition(|&digit| u32::from(digit) + 1 < radix).map_or(0, |last| last + 1));
            match places.last_mut() {
                Some(last) => *last += 1,
                None => whole += 1.0,
            }
            break;
        }
    }

    let mut digits = SmallVec::<[u8; 64]>::new();
    while whole / base >= (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        whole /= base;
        digits.push(b'0');
    }
    while whole >= (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        digits.push(DIGITS[(whole % base) as usize]);
        whole = (whole - whole % base) / base;
    }
    digits.extend(integer_digits(&mut [0; 64], whole as u64, radix).iter().copied().rev());
    digits.reverse();
    let whole_count = digits.len();
    digits.extend(places.iter().map(|&digit| DIGITS[usize::from(digit)]));
    let mut text = Ascii::signed(number < 0.0);
    text.push_with_point(&digits, whole_count);
    text
}

/// As in American English, which is the one locale there is.
pub(super) fn locale(number: f64) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    match number.abs() {
        magnitude if magnitude.is_nan() => "NaN".into(),
        f64::INFINITY => format!("{sign}∞"),
        magnitude => {
            const PLACES: usize = 3;
            let mut decimal = Decimal::shortest(magnitude);
            decimal.digits.insert_many(0, repeat_n(b'0', (-decimal.exponent).max(0) as usize));
            decimal.exponent = decimal.exponent.max(0);
            let count = decimal.exponent as usize + 1 + PLACES;
            decimal.digits.resize(count + 1, b'0');
            decimal.round(count);
            let digits = String::from_utf8_lossy(&decimal.digits);
            let (whole, fraction) = digits.split_at(decimal.exponent as usize + 1);
            format!("{sign}{}.{fraction}", group_thousands(whole)).trim_end_matches('0').trim_end_matches('.').into()
        }
    }
}

pub(crate) fn group_thousands(digits: &str) -> String {
    let (head, rest) = digits.split_at(digits.len().saturating_sub(1) % 3 + 1);
    head.chars()
        .chain(rest.as_bytes().chunks(3).flat_map(|group| b",".iter().chain(group)).map(|&byte| byte.into()))
        .collect()
}
