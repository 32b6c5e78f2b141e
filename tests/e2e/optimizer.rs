//! What the optimizer makes of small functions, and how functions move between tiers.
//!
//! `tests/ir/PASS.js` shows one pass at work on its function `f`. After changing a pass, review the snapshots with
//! `cargo insta review`, or rewrite them with `INSTA_UPDATE=always`.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use tierup_backend::{Settings, Stats};
use tierup_bytecode::Instruction;

fn tierup(arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tierup"));
    let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn stats(program: &str, options: &[&str]) -> Stats {
    let (file, program) = (tempfile::NamedTempFile::new().unwrap(), format!("tests/js/optimizer/{program}.js"));
    tierup(&[&["run", "--deterministic", "--stats", file.path().to_str().unwrap(), &program], options].concat());
    serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap()
}

/// The IR without its frame states, which change whenever the bytecode generator does.
fn ir(pass: &str, is_on: bool) -> String {
    let (file, switch) = (format!("tests/ir/{pass}.js"), format!("optimizer.{pass}={is_on}"));
    let text = tierup(&[
        "dump",
        "ir",
        &file,
        "--no-source",
        "--function",
        "f",
        "--set",
        &switch,
        "--set",
        "backend.verify=true",
    ]);
    let starts_state = |word: &&str| word.starts_with('f') && word.contains('@');
    let shorten = |line: &str| line.split(' ').take_while(|word| !starts_state(word)).collect::<Vec<_>>().join(" ");
    text.lines().skip(1).map(shorten).collect::<Vec<_>>().join("\n")
}

/// The switches of the optimizer's own passes.
fn passes() -> impl Iterator<Item = &'static str> {
    let switches = Settings::default().entries().into_iter().filter(|entry| entry.value == "true");
    switches.filter_map(|entry| entry.key.strip_prefix("optimizer.")).filter(|&pass| pass != "cranelift")
}

pub fn snapshots() -> impl Iterator<Item = Trial> {
    passes().map(|pass| {
        Trial::test(format!("optimizer::ir::{pass}"), move || {
            let optimized = ir(pass, true);
            assert_ne!(optimized, ir(pass, false), "the pass changes nothing");
            insta::with_settings!({ snapshot_path => "../ir", prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(pass, optimized);
            });
            Ok(())
        })
    })
}

crate::tests! {
    fn a_failed_guard_is_counted_at_its_line_and_the_function_is_optimized_again() {
        let stats = stats("optimized-again", &["--set", "optimizer.inlining=false"]);
        let deopts: Vec<_> = stats.deopts.iter().filter(|deopt| deopt.function == "sum").collect();
        assert!(matches!(deopts[..], [deopt] if (deopt.line, &*deopt.reason, deopt.count) == (1, "not-int32", 1)), "{deopts:?}");
        assert!(stats.compiles.optimizing >= 4 && stats.osr_entries >= 2, "{stats:?}");
    }

    fn shifting_types_settle() {
        let stats = stats("shifting-types", &[]);
        assert!((1..=30).contains(&stats.total_deopts()) && stats.functions.optimizing == 2, "{stats:?}");
    }

    fn both_compilers_take_every_instruction() {
        let bytecode = tierup(&["dump", "bytecode", "tests/js/optimizer/every-instruction.js"]);
        let missing: Vec<_> = Instruction::NAMES.iter().filter(|&&name| !bytecode.split_whitespace().any(|word| word == name)).collect();
        assert!(missing.is_empty(), "every-instruction.js lacks {missing:?}");
        let all = stats("every-instruction", &["--tier", "interpreter"]).functions.interpreter;
        for tier in [tierup_backend::Tier::Baseline, tierup_backend::Tier::Optimizing] {
            let stats = stats("every-instruction", &["--eager", "--tier", tier.name(), "--set", "backend.verify=true"]);
            assert!(stats.functions[tier] >= all && stats.failed_compiles.is_empty(), "{stats:?}");
        }
    }

    fn each_pass_may_be_left_out() {
        let expected = tierup(&["run", "--tier", "interpreter", "tests/js/optimizer/loops.js"]);
        for pass in passes().chain(["cranelift"]) {
            let switch = format!("optimizer.{pass}=false");
            assert_eq!(tierup(&["run", "--eager", "--set", &switch, "tests/js/optimizer/loops.js"]), expected, "{switch}");
        }
    }

    fn the_manual_names_every_pass() {
        let manual = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/optimizer.md")).unwrap();
        for name in passes() {
            assert!(manual.contains(&format!("| `{name}` |")), "{name}");
        }
    }
}
