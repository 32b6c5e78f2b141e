//! The flags of a regular expression, and their spelling.

use std::fmt;

use crate::SyntaxError;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const HAS_INDICES = 1;
        const GLOBAL = 1 << 1;
        const IGNORE_CASE = 1 << 2;
        const MULTILINE = 1 << 3;
        const DOT_ALL = 1 << 4;
        const UNICODE = 1 << 5;
        const UNICODE_SETS = 1 << 6;
        const STICKY = 1 << 7;
    }
}

/// One letter for each bit, lowest first, which is also the order of `RegExp.prototype.flags`.
const LETTERS: &[u8; 8] = b"dgimsuvy";

impl Flags {
    pub fn parse(text: &[u16]) -> Result<Flags, SyntaxError> {
        let error = |message| SyntaxError { message, offset: 0 };
        let mut flags = Flags::empty();
        for &unit in text {
            let flag = Flags::from_letter(unit).ok_or(error("Invalid flags: expected letters from 'dgimsuvy'"))?;
            if flags.contains(flag) {
                return Err(error("Invalid flags: a flag is repeated"));
            }
            flags |= flag;
        }
        if flags.contains(Flags::UNICODE | Flags::UNICODE_SETS) {
            return Err(error("Invalid flags: 'u' and 'v' exclude each other"));
        }
        Ok(flags)
    }

    pub fn from_letter(unit: u16) -> Option<Flags> {
        LETTERS.iter().position(|&letter| u16::from(letter) == unit).map(|bit| Flags::from_bits_retain(1 << bit))
    }

    /// Whether pattern and subject are read as code points (`u` or `v`).
    #[inline]
    pub fn is_unicode(self) -> bool {
        self.intersects(Flags::UNICODE | Flags::UNICODE_SETS)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|flag| write!(f, "{}", char::from(LETTERS[flag.bits().trailing_zeros() as usize])))
    }
}
