//! Schoolbook arithmetic on magnitudes, lowest digit first. Inputs have no leading zero, and outputs start as zeros.

use std::cmp::Ordering;
use std::iter::repeat;

use smallvec::{SmallVec, smallvec};

#[inline]
pub(super) fn compare(lhs: &[u64], rhs: &[u64]) -> Ordering {
    lhs.len().cmp(&rhs.len()).then_with(|| lhs.iter().rev().cmp(rhs.iter().rev()))
}

/// Adds or subtracts, as `step` does for one digit. `out` is longer than `long`, or else no carry is left over.
#[inline]
pub(super) fn ripple(out: &mut [u64], long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) {
    let mut carry = false;
    for ((out, &lhs), &rhs) in out.iter_mut().zip(long).zip(short) {
        (*out, carry) = step(lhs, rhs, carry);
    }
    for (out, &lhs) in out.iter_mut().zip(long).skip(short.len()) {
        (*out, carry) = step(lhs, 0, carry);
    }
    if carry {
        out[long.len()] = 1;
    }
}

pub(super) fn multiply(out: &mut [u64], long: &[u64], short: &[u64]) {
    for (offset, &factor) in short.iter().enumerate() {
        let mut carry = 0;
        for (out, &digit) in out[offset..].iter_mut().zip(long) {
            (*out, carry) = digit.carrying_mul_add(factor, *out, carry);
        }
        out[offset + long.len()] = carry;
    }
}

fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

/// `bits` is below 64. What does not fit `out` is lost.
pub(super) fn shift_left(out: &mut [u64], digits: &[u64], bits: u32) {
    let mut lower = 0;
    for (out, &digit) in out.iter_mut().zip(digits.iter().chain(&[0])) {
        (*out, lower) = ((join(digit, lower) << (bits % 64) >> 64) as u64, digit);
    }
}

/// `bits` is below 64.
pub(super) fn shift_right(out: &mut [u64], digits: &[u64], bits: u32) {
    let mut higher = 0;
    for (out, &digit) in out.iter_mut().zip(digits).rev() {
        (*out, higher) = ((join(higher, digit) >> (bits % 64)) as u64, digit);
    }
}

/// `out` has room for the carry.
pub(super) fn increment(out: &mut [u64]) {
    for digit in out {
        *digit = digit.wrapping_add(1);
        if *digit != 0 {
            break;
        }
    }
}

/// The digits, negated in two's complement if asked, and then endlessly extended.
pub(super) fn complemented(digits: impl Iterator<Item = u64>, negate: bool) -> impl Iterator<Item = u64> {
    let (mask, mut carry) = (u64::from(negate).wrapping_neg(), negate);
    digits.chain(repeat(0)).map(move |mut digit| {
        (digit, carry) = (digit ^ mask).overflowing_add(carry.into());
        digit
    })
}

/// Knuth's algorithm D. The dividend is no shorter than the divisor, and either output may be empty if unwanted.
pub(super) fn divide(quotient: &mut [u64], remainder: &mut [u64], dividend: &[u64], divisor: &[u64]) {
    let length = divisor.len();
    let shift = divisor[length - 1].leading_zeros();
    let mut scratch: SmallVec<[u64; 32]> = smallvec![0; length + dividend.len() + 1];
    let (scaled, rest) = scratch.split_at_mut(length);
    shift_left(scaled, divisor, shift);
    shift_left(rest, dividend, shift);
    let (top, second) = (scaled[length - 1], if length > 1 { scaled[length - 2] } else { 0 });
    for position in (0..=dividend.len() - length).rev() {
        let window = &mut rest[position..=position + length];
        let (head, third) = (join(window[length], window[length - 1]), if length > 1 { window[length - 2] } else { 0 });
        let mut guess = u64::try_from(head / u128::from(top)).unwrap_or(u64::MAX);
        while let Ok(left) = u64::try_from(head - u128::from(guess) * u128::from(top))
            && u128::from(guess) * u128::from(second) > join(left, third)
        {
            guess -= 1;
        }
        let mut borrow = 0;
        for (out, &digit) in window.iter_mut().zip(&*scaled) {
            let (low, high) = digit.carrying_mul(guess, borrow);
            let (difference, wrapped) = out.overflowing_sub(low);
            (*out, borrow) = (difference, high + u64::from(wrapped));
        }
        // The guess is at most one too large.
        if window[length] < borrow {
            guess -= 1;
            let mut carry = false;
            window.iter_mut().zip(&*scaled).for_each(|(out, &digit)| (*out, carry) = out.carrying_add(digit, carry));
        }
        if let Some(out) = quotient.get_mut(position) {
            *out = guess;
        }
    }
    shift_right(remainder, &rest[..length], shift);
}
