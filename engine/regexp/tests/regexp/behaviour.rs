//! Corners of the grammar that random patterns do not reach, and the limits.

use tierup_backend::{Backend, Interrupt, Settings, Tier};
use tierup_regexp::{MatchError, Matcher};

use crate::{Tiers, backend, regex, utf16};

/// `expected` is the text of each group, joined by commas, with `-` for one that did not match.
#[track_caller]
fn check(pattern: &str, flags: &str, subject: &str, expected: Option<&str>) {
    let text = utf16(subject);
    for groups in Tiers::new(pattern, flags).search(&text, 0) {
        let show = |group: Option<_>| group.map_or("-".to_owned(), |range| String::from_utf16_lossy(&text[range]));
        let found = groups.map(|groups| groups.into_iter().map(show).collect::<Vec<_>>().join(","));
        assert_eq!(found.as_deref(), expected, "/{pattern}/{flags} on {subject:?}");
    }
}

#[test]
fn loops_reset_their_groups_and_reject_empty_turns() {
    check("(z)((a+)?(b+)?(c))*", "", "zaacbbbcac", Some("zaacbbbcac,z,ac,a,-,c"));
    check("(a*)*", "", "b", Some(",-"));
    check("(?=(a))??ab", "", "ab", Some("ab,-"));
    check("(a|ab\\1)c", "", "abc", Some("abc,ab"));
    check("(?:){4000000000}a", "", "a", Some("a"));
}

#[test]
fn annex_b_reads_odd_escapes_as_text() {
    check("\\8\\101\\c1[\\c1]\\k\\u{2}]{", "", "8A\\c1\u{11}kuu]{", Some("8A\\c1\u{11}kuu]{"));
    check("[\\d-x]+", "", "a1-x", Some("1-x"));
}

#[test]
fn names_may_repeat_across_alternatives() {
    check("(?:(?<x>a)|(?<x>b))\\k<x>", "", "abb", Some("bb,-,b"));
}

#[test]
fn modifiers_apply_inside_their_group() {
    check("(?i:a)b", "", "AB Ab", Some("Ab"));
    check("a(?-i:b)", "i", "AB Ab", Some("Ab"));
}

#[test]
fn case_folding_depends_on_the_mode() {
    check("\\w", "i", "\u{17F}", None);
    check("\\w\\b", "iu", "\u{17F}", Some("\u{17F}"));
    check("\\P{Lu}", "iu", "A", Some("A"));
    check("\\P{Lu}", "iv", "A", None);
    check("(𐐀)\\1", "iu", "𐐀𐐨", Some("𐐀𐐨,𐐀"));
    check("\u{390}", "iu", "\u{1FD3}", Some("\u{1FD3}"));
    check("ÿµ", "i", "ŸΜ", Some("ŸΜ"));
}

#[test]
fn set_expressions_prefer_longer_strings() {
    check("[\\p{L}--[a-c]]+", "v", "abdé1", Some("dé"));
    check("[\\q{ab|abc|}x]", "v", "abc", Some("abc"));
    check("[\\q{ab|cd}&&\\q{CD}]", "iv", "abcD", Some("cD"));
    check("\\p{RGI_Emoji_Flag_Sequence}", "v", "x🇧🇪", Some("🇧🇪"));
}

#[test]
fn a_lone_surrogate_is_not_half_a_pair() {
    check("\\ude00", "u", "😀", None);
    check("\\ud83d", "u", "😀", None);
    let found = Tiers::new("\\ude00+", "u").search(&[0xD83D, 0xDE00, 0xDE00], 0);
    assert!(found.into_iter().all(|groups| groups.unwrap()[0] == Some(2..3)));
    check("\\ude00", "", "😀", Some("\u{FFFD}"));
}

#[test]
fn bad_patterns_name_their_cause() {
    for (pattern, flags, message) in [
        ("(", "", "Unterminated group"),
        ("a**", "", "Nothing to repeat"),
        ("(?<=a)*", "", "Nothing to repeat"),
        ("[b-a]", "", "Range out of order"),
        ("\\-", "u", "Invalid escape"),
        ("\\p{Script=Latf}", "u", "Invalid property name"),
        ("(?<a>.)(?<a>.)", "", "Duplicate capture group name"),
        ("(?<a>.)\\k<b>", "", "Invalid named capture referenced"),
        ("[^\\q{ab}]", "v", "may contain strings"),
        ("[a&&b--c]", "v", "Invalid set operation"),
        ("(?i-i:a)", "", "Repeated flag"),
        ("a", "uv", "exclude each other"),
        (&"(".repeat(100_000), "", "nested more than 256 deep"),
        (&("(?<n>a)|".repeat(2000) + &"\\k<n>".repeat(2000)), "", "too large"),
        (&"[".repeat(100_000), "v", "nested more than 256 deep"),
    ] {
        let error = regex(pattern, flags).err().unwrap_or_else(|| panic!("/{pattern}/{flags} was accepted"));
        assert!(error.message.contains(message), "/{pattern}/{flags}: {error}");
    }
}

#[test]
fn deep_patterns_need_little_of_the_callers_stack() {
    let search = || {
        for (open, close) in [("[", "]"), ("(", ")?"), ("(?=", ")")] {
            let deep = regex(&(open.repeat(256) + "a" + &close.repeat(256)), "v").unwrap();
            assert!(Matcher::new(&backend(Tier::Interpreter)).search(&deep, b"a", 0).unwrap().is_some());
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(search).unwrap().join().unwrap();
}

#[test]
fn the_stack_grows_up_to_its_limit() {
    let subject = "ab".repeat(5000);
    check("(?:(a)b?)*", "", &subject, Some(&format!("{subject},a")));
    for tier in [Tier::Interpreter, Tier::Optimizing] {
        let greedy = regex("(?:a?){100000000}", "").unwrap();
        assert_eq!(Matcher::new(&backend(tier)).search(&greedy, b"b", 0).err(), Some(MatchError::StackFull));
    }
}

#[test]
fn a_pattern_turns_native_once_it_has_done_enough_work() {
    let mut matcher = Matcher::new(&Backend::new(Settings { deterministic: true, ..Settings::default() }));
    let pattern = regex("^(a|aa)+\\b.", "").unwrap();
    for (length, is_native) in [(3, false), (3, false), (25, false), (3, true)] {
        assert!(matcher.search(&pattern, &vec![b'a'; length], 0).unwrap().is_none());
        assert_eq!(pattern.is_native::<u8>(), is_native);
    }
}

#[test]
fn termination_ends_a_runaway_match() {
    for tier in [Tier::Interpreter, Tier::Optimizing] {
        for pattern in ["^(a+)+\\b.", "^.*.*.*.*.*.*.*.*.*\\b.\\b"] {
            let backend = backend(tier);
            backend.limit().raise(Interrupt::Terminate);
            let found = Matcher::new(&backend).search(&regex(pattern, "").unwrap(), &[b'a'; 200], 0).err();
            assert_eq!(found, Some(MatchError::Terminated));
        }
    }
}
