//! `.wast` scripts: the project's own, and the specification's if `TIERUP_WASM_SPEC` names their folder.

use std::collections::BTreeMap;
use std::path::Path;

use tierup_backend::Backend;
use tierup_wasm::script;

use crate::{BASELINE, INTERPRETER, MODES, OPTIMIZING, backend};

/// Each failure's message, by `FILE:LINE`.
fn failures(backend: &Backend, folder: &Path) -> BTreeMap<String, String> {
    let (mut failures, mut passed) = (BTreeMap::new(), 0);
    for entry in walkdir::WalkDir::new(folder) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "wast") {
            let text = std::fs::read_to_string(&path).unwrap();
            let report = script::run(backend, &path, &text).unwrap_or_else(|error| panic!("{error}"));
            let name = path.strip_prefix(folder).unwrap().display();
            failures.extend(
                report.failures.into_iter().map(|failure| (format!("{name}:{}", failure.line), failure.message)),
            );
            passed += report.passed;
        }
    }
    assert!(passed > 0, "there are no scripts in {}", folder.display());
    assert_eq!(backend.events().stats().failed_compiles.len(), 0);
    failures
}

#[test]
fn own_scripts_pass_in_every_mode() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wasm/scripts");
    for mode in MODES {
        for extra in ["", "gc.stress=37 gc.verify=true wasm.interruptible=true"] {
            assert_eq!(failures(&backend(&format!("{mode} {extra}")), &folder), BTreeMap::new(), "{mode} {extra}");
        }
    }
}

#[test]
fn a_wrong_assertion_is_reported_with_its_line() {
    let text = "(module (func (export \"one\") (result i32) (i32.const 1)))\n\
        (assert_return (invoke \"one\") (i32.const 2))\n(assert_trap (invoke \"one\") \"unreachable\")\n\
        (assert_invalid (module) \"anything\")\n(thread $t)";
    let report = script::run(&backend(INTERPRETER), Path::new("wrong.wast"), text).unwrap();
    assert_eq!(report.passed, 1);
    assert_eq!(report.failures.iter().map(|failure| failure.line).collect::<Vec<_>>(), [2, 3, 4, 5]);
}

fn check_specification(mode: &str, extra: &str, listed: &str) {
    let Some(folder) = std::env::var_os("TIERUP_WASM_SPEC") else {
        return eprintln!("skipped: TIERUP_WASM_SPEC does not name a checkout of WebAssembly/testsuite");
    };
    let backend = backend(&format!("{mode} {extra}"));
    let mut unexpected = failures(&backend, folder.as_ref());
    for place in listed.lines().filter(|line| !line.starts_with('#')) {
        assert!(unexpected.remove(place).is_some(), "{place} passes now; take it off the list");
    }
    assert_eq!(unexpected, BTreeMap::new());
    let ran = backend.events().stats().functions;
    let tiers_used = [ran.interpreter, ran.baseline, ran.optimizing].map(|count| count > 0);
    assert_eq!(tiers_used, [INTERPRETER, BASELINE, OPTIMIZING].map(|tier| tier == mode));
}

#[test]
fn specification_in_the_interpreter() {
    check_specification(INTERPRETER, "", include_str!("expected-failures/interpreter.txt"));
}

#[test]
fn specification_in_baseline() {
    check_specification(BASELINE, "", include_str!("expected-failures/baseline.txt"));
}

#[test]
fn specification_in_optimizing() {
    check_specification(OPTIMIZING, "", include_str!("expected-failures/optimizing.txt"));
}

#[test]
fn specification_under_a_moving_collector() {
    let stress = "gc.stress=1 gc.verify=true gc.move=true";
    check_specification(OPTIMIZING, stress, include_str!("expected-failures/optimizing.txt"));
}
