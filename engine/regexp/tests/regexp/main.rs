//! The matcher through its public interface, in both tiers and on both kinds of subject.

mod behaviour;
mod oracle;

use std::ops::Range;

use tierup_backend::{Backend, Settings, Tier};
use tierup_regexp::{Flags, Matcher, Regex, SyntaxError, Unit};

type Groups = Option<Vec<Option<Range<usize>>>>;

fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn regex(pattern: &str, flags: &str) -> Result<Regex, SyntaxError> {
    Regex::new(&utf16(pattern), Flags::parse(&utf16(flags))?)
}

fn backend(max_tier: Tier) -> Backend {
    Backend::new(Settings { max_tier, eager: true, backend_verify: true, ..Settings::default() })
}

/// One pattern in each tier.
struct Tiers([(Matcher, Regex); 2]);

impl Tiers {
    fn new(pattern: &str, flags: &str) -> Tiers {
        let regex = || regex(pattern, flags).unwrap_or_else(|error| panic!("/{pattern}/{flags}: {error}"));
        Tiers([Tier::Interpreter, Tier::Optimizing].map(|tier| (Matcher::new(&backend(tier)), regex())))
    }

    fn search_units<U: Unit>(&mut self, text: &[U], start: usize) -> [Groups; 2] {
        let results = self.0.each_mut().map(|(matcher, regex)| {
            let captures = matcher.search(regex, text, start).unwrap()?;
            Some((0..captures.group_count()).map(|group| captures.group(group)).collect())
        });
        assert!(!self.0[0].1.is_native::<U>());
        assert!(results[1].is_none() || self.0[1].1.is_native::<U>());
        results
    }

    /// The result in each tier, for each way of storing the text.
    fn search(&mut self, text: &[u16], start: usize) -> Vec<Groups> {
        let latin1: Option<Vec<u8>> = text.iter().map(|&unit| unit.try_into().ok()).collect();
        let narrow = latin1.map(|latin1| self.search_units(&latin1, start));
        self.search_units(text, start).into_iter().chain(narrow.into_iter().flatten()).collect()
    }
}
