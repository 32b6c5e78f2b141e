//! End-to-end tests of the `tierup` binary and of the embedding API.

mod command_line;
mod differential;
mod embedding;
mod explain;
mod limits;
mod optimizer;
mod profiles;
mod programs;
mod transcripts;
mod webassembly;

use libtest_mimic::{Arguments, Trial};

/// The trials for a module's test functions, which panic to fail.
fn trials(group: &str, tests: &[(&str, fn())]) -> Vec<Trial> {
    let trial = |&(name, test): &(&str, fn())| {
        Trial::test(format!("{group}::{name}"), move || {
            test();
            Ok(())
        })
    };
    tests.iter().map(trial).collect()
}

/// Declares test functions, and lists them in `TESTS`.
macro_rules! tests {
    ($(fn $name:ident() $body:block)*) => {
        pub const TESTS: &[(&str, fn())] = &[$((stringify!($name), $name)),*];
        $(fn $name() $body)*
    };
}
use tests;

fn main() -> std::process::ExitCode {
    differential::serve_if_asked();
    let mut all = programs::trials();
    all.extend(trials("command_line", command_line::TESTS));
    all.extend(transcripts::trials());
    all.extend(differential::trials());
    all.extend(trials("embedding", embedding::TESTS));
    all.extend(trials("limits", limits::TESTS));
    all.extend(trials("explain", explain::TESTS));
    all.extend(trials("profiles", profiles::TESTS));
    all.extend(trials("webassembly", webassembly::TESTS));
    all.extend(trials("optimizer", optimizer::TESTS).into_iter().chain(optimizer::snapshots()));
    libtest_mimic::run(&Arguments::from_args(), all).exit_code()
}
