//! Random patterns and subjects must give what an independent matcher, regress, gives.

use fastrand::Rng;

use crate::{Tiers, utf16};

const ATOMS: &[&str] = &[
    "a", "a", "b", "b", "c", "A", "ab", "abc", " ", "é", "Σ", "😀", ".", ".", "[ab]", "[^a]", "[^b\\n]", "[a-c1]",
    "\\d", "\\w", "\\W", "\\s", "\\S", "[^]", "\\n",
];
const ASSERTIONS: &[&str] = &["^", "$", "\\b", "\\B"];
const COUNTS: &[&str] = &["*", "*", "+", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{3,5}"];
const LETTERS: &[&str] = &["a", "a", "a", "b", "b", "c", "A", "B", "1", " ", "\n", "É", "σ", "😀"];

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

fn repeats_a_group(pattern: &str) -> bool {
    [")*", ")+", "){"].iter().any(|repeat| pattern.contains(repeat))
}

fn disjunction(rng: &mut Rng, depth: u32, closed_groups: &mut u32) -> String {
    let count = if rng.u32(..3) == 0 { rng.usize(2..4) } else { 1 };
    let alternative = |_| (0..rng.u32(..4)).map(|_| term(rng, depth, closed_groups)).collect::<String>();
    (0..count).map(alternative).collect::<Vec<_>>().join("|")
}

fn term(rng: &mut Rng, depth: u32, closed_groups: &mut u32) -> String {
    let atom = match rng.u32(..if depth == 0 { 10 } else { 16 }) {
        0 => return pick(rng, ASSERTIONS).to_owned(),
        1 if *closed_groups > 0 && depth == 2 => format!("\\{}", rng.u32(1..=*closed_groups)),
        10 => {
            return format!(
                "({}{})",
                pick(rng, &["?=", "?!", "?<=", "?<!"]),
                disjunction(rng, depth - 1, closed_groups)
            );
        }
        11 | 12 => format!("(?:{})", disjunction(rng, depth - 1, closed_groups)),
        13.. => {
            let body = disjunction(rng, depth - 1, closed_groups);
            *closed_groups += 1;
            format!("({body})")
        }
        _ => pick(rng, ATOMS).to_owned(),
    };
    // Loops three deep can take the oracle minutes on a handful of letters.
    if rng.bool() || repeats_a_group(&atom) {
        atom
    } else {
        format!("{atom}{}{}", pick(rng, COUNTS), pick(rng, &["", "", "?"]))
    }
}

#[test]
fn random_patterns_match_as_regress_does() {
    let seeds = std::env::var("REGEXP_SEEDS").map_or(300, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let pattern = disjunction(rng, 2, &mut 0);
        let flags: String = ['i', 'm', 's', 'u'].into_iter().filter(|_| rng.u32(..3) == 0).collect();
        let unicode = flags.contains('u');
        let characters: Vec<u32> = if unicode {
            pattern.chars().map(u32::from).collect()
        } else {
            pattern.encode_utf16().map(u32::from).collect()
        };
        let oracle = regress::Regex::from_unicode(characters.into_iter(), &*flags).unwrap();
        let mut tiers = Tiers::new(&pattern, &flags);
        // Nested loops can take exponential time, so only flat patterns get subjects that fill vectors.
        let longest = if repeats_a_group(&pattern) { 7 } else { 60 };
        for _ in 0..20 {
            let letters = &LETTERS[rng.usize(..6)..rng.usize(8..=LETTERS.len())];
            let prefix = pick(rng, &["", "", "a", "b "]);
            let subject = prefix.to_owned() + &(0..rng.u32(..longest)).map(|_| pick(rng, letters)).collect::<String>();
            let (text, start) = (utf16(&subject), prefix.len());
            let expected = if unicode {
                oracle.find_from_utf16(&text, start).next()
            } else {
                oracle.find_from_ucs2(&text, start).next()
            };
            let expected = expected.map(|found| found.groups().collect());
            for (way, found) in tiers.search(&text, start).into_iter().enumerate() {
                assert_eq!(found, expected, "seed {seed}, way {way}: /{pattern}/{flags} on {subject:?} from {start}");
            }
        }
    }
}
