//! Runs each program under `tests/js` that has a `NAME.out` beside it, in every mode, and compares what it prints.
//!
//! Comments among a program's first lines can adjust that: `// tierup: --node` adds options, and `// skip: stress`
//! leaves out modes. A program runs in its own folder, so the file names in its output have no path.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use tierup::Stats;

pub const MODES: [(&str, &str); 7] = [
    ("interpreter", "--tier interpreter"),
    ("baseline", "--tier baseline --deterministic"),
    ("optimizing", "--tier optimizing --deterministic"),
    ("eager-baseline", "--tier baseline --eager"),
    ("eager-optimizing", "--tier optimizing --eager"),
    ("stress", "--deterministic --set gc.stress=101 --set gc.verify=true --set gc.move=true"),
    ("failing-guards", "--deterministic --set js.optimize-threshold=30 --set js.fail-guards=23"),
];

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/js");
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry.expect("the folder of tests is readable").into_path();
        if path.extension().is_none_or(|extension| extension == "out") || !path.with_extension("out").exists() {
            continue;
        }
        let name = path.strip_prefix(&root).expect("the path is below the root").display().to_string();
        let (options, skipped) = (directive(&path, "tierup:"), directive(&path, "skip:"));
        for (mode, flags) in MODES.into_iter().filter(|(mode, _)| !skipped.iter().any(|skipped| skipped == mode)) {
            let flags = flags.split(' ').map(String::from).chain(options.clone()).collect();
            let path = path.clone();
            trials.push(Trial::test(format!("{name}::{mode}"), move || check(path, flags)));
        }
    }
    trials
}

/// The words after a marker in the first lines of a file.
fn directive(path: &Path, marker: &str) -> Vec<String> {
    let bytes = std::fs::read(path).expect("the test is readable");
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().take(5).filter_map(|line| line.trim_start_matches(['/', ';', ' ']).strip_prefix(marker));
    lines.flat_map(str::split_whitespace).map(String::from).collect()
}

fn check(path: PathBuf, flags: Vec<String>) -> Result<(), Failed> {
    let stats = tempfile::NamedTempFile::new()?;
    let output = Command::new(env!("CARGO_BIN_EXE_tierup"))
        .current_dir(path.parent().expect("a file has a folder"))
        .env("TZ", "UTC")
        .args(["run", "--timeout", "120s", "--stats"])
        .arg(stats.path())
        .arg(path.file_name().expect("a file has a name"))
        .args(flags)
        .output()?;
    let (printed, expected) =
        (String::from_utf8_lossy(&output.stdout), std::fs::read_to_string(path.with_extension("out"))?);
    if !output.status.success() {
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    if printed != expected {
        let same = printed.lines().zip(expected.lines()).take_while(|(printed, expected)| printed == expected).count();
        let line = |text: &str| text.lines().nth(same).unwrap_or("(the end)").to_owned();
        return Err(format!("line {}\nexpected: {}\n printed: {}", same + 1, line(&expected), line(&printed)).into());
    }
    let stats: Stats = serde_json::from_slice(&std::fs::read(stats.path())?)?;
    match stats.failed_compiles.first() {
        Some(failure) => Err(format!("a compile failed: {failure:?}").into()),
        None => Ok(()),
    }
}
