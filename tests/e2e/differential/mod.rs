//! Differential testing and fuzzing. Each subject turns a seed into a case, and checks the case in a worker process,
//! so that a crash or a hang is a failure like any other. A case that fails is shrunk and saved.
//!
//! A few seeds run by default. `TIERUP_SEEDS=1000..2000` runs others, and reports the totals.

mod adapter;
mod campaign;
mod grammar;
mod javascript;
mod parsers;
mod program;
mod webassembly;
mod worker;

use std::ops::Range;

use libtest_mimic::Trial;
use serde::{Deserialize, Serialize};
use tierup::{Settings, Stats};

pub use worker::serve_if_asked;

/// Settings that are added to those of every case, such as `gc.stress=50,js.fail-guards=7`.
const SETTINGS_VARIABLE: &str = "TIERUP_SET";

/// Says whether a smaller case fails too.
type Fails<'a> = &'a mut dyn FnMut(&Case) -> bool;

struct Subject {
    name: &'static str,
    /// Of the file that a case is saved in.
    extension: &'static str,
    usual_seeds: Range<u64>,
    generate: fn(u64) -> Case,
    check: fn(&Case) -> Outcome,
    /// A smaller case than a seed's that still fails, in a form that `tierup` can run.
    shrink: fn(u64, Fails) -> Case,
}

static SUBJECTS: [&Subject; 3] = [&javascript::SUBJECT, &webassembly::SUBJECT, &parsers::SUBJECT];

#[derive(Clone, Serialize, Deserialize)]
struct Case {
    /// How the subject is to run the input.
    mode: String,
    input: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
enum Outcome {
    /// With what the case is to be counted under.
    Passed(Vec<String>),
    /// It met a limit, and so says nothing.
    LeftOut,
    Failed(String),
}

impl Outcome {
    fn passed(facts: &[(&str, bool)]) -> Outcome {
        Outcome::Passed(facts.iter().filter(|fact| fact.1).map(|fact| fact.0.to_owned()).collect())
    }
}

pub fn trials() -> impl Iterator<Item = Trial> {
    SUBJECTS.into_iter().map(|subject| {
        let is_missing = subject.name == webassembly::SUBJECT.name && webassembly::generator().is_none();
        Trial::test(format!("differential::{}", subject.name), || campaign::run(subject)).with_ignored_flag(is_missing)
    })
}

fn added_settings() -> String {
    std::env::var(SETTINGS_VARIABLE).unwrap_or_default()
}

/// From assignments with commas between them.
fn settings(assignments: &str) -> Settings {
    let mut settings =
        Settings { deterministic: true, backend_verify: false, gc_max_bytes: 16 << 20, ..Settings::default() };
    assignments.split(',').filter(|text| !text.is_empty()).for_each(|text| settings.apply(text).unwrap());
    settings
}

/// Fails if a compile did, or if two runs observed different things.
fn compare(expected: &[String], observed: &[String], stats: &Stats) -> Result<(), String> {
    if let Some(failure) = stats.failed_compiles.first() {
        return Err(format!("a compile failed: {failure:?}"));
    }
    let same = expected.iter().zip(observed).take_while(|(expected, observed)| expected == observed).count();
    match [expected, observed].map(|lines| lines.get(same).map(String::as_str)) {
        [None, None] => Ok(()),
        lines => {
            let [expected, observed] = lines.map(|line| line.unwrap_or("(the end)"));
            Err(format!("observation {} differs\nexpected: {expected}\nobserved: {observed}", same + 1))
        }
    }
}

/// Removes ever shorter runs of bytes, for as long as what is left `fails`.
fn shrink_bytes(mut bytes: Vec<u8>, mut fails: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    for run in std::iter::successors(Some(bytes.len() / 2), |&run| (run > 1).then_some(run / 2)) {
        for start in (0..bytes.len()).step_by(run.max(1)).rev() {
            let shorter = [&bytes[..start], &bytes[bytes.len().min(start + run)..]].concat();
            if fails(&shorter) {
                bytes = shorter;
            }
        }
    }
    bytes
}
