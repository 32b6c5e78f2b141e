//! The harness against an engine that misbehaves. The engine here is `sh`, and a benchmark's text is what it does.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use tierup_suites::config::{Config, Project};
use tierup_suites::results::{Results, Status};
use tierup_suites::{catalog, harness};

/// Finds the benchmark's file in the driver that the plan names.
const ENGINE: &str = r#"#!/bin/sh
[ "$1" = worker ] || exit 0
driver=$(echo "$2" | sed 's/.*"driver":"\([^"]*\)".*/\1/')
. "$(sed -n 's/.*"files":\["\([^"]*\)".*/\1/p' "$driver")"
"#;

#[test]
fn each_fault_gets_its_status_and_the_rest_go_on() {
    let cases = [
        ("crashes", "kill -SEGV $$", Status::Crash),
        ("disagrees", r#"basename "$0""#, Status::Wrong),
        ("floods", "head -c 3000000 /dev/zero; head -c 3000000 /dev/zero >&2", Status::Ok),
        ("hangs", "sleep 600", Status::Timeout),
        ("leaves-a-child", r#"sleep 600 & echo $! > "$0.child""#, Status::Ok),
        ("never-finishes", r#"printf '\036tierup {"record": "iterating"}\n' >&2"#, Status::Error),
        ("throws", "echo 'at line 1' >&2; echo 'TypeError: no' >&2; echo '  at f' >&2; exit 1", Status::Error),
        ("works", "echo 42", Status::Ok),
    ];
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("cases");
    fs::create_dir(&folder).unwrap();
    for (name, text, _) in cases {
        fs::write(folder.join(format!("{name}.js")), text).unwrap();
    }
    let config = |name: &str| {
        let binary = root.path().join(name);
        fs::write(&binary, ENGINE)
            .and_then(|()| fs::set_permissions(&binary, fs::Permissions::from_mode(0o755)))
            .unwrap();
        Config { name: name.into(), binary: Some(binary), ..Config::default() }
    };
    let (project, out) = (Project::default(), root.path().join("out"));
    let benchmarks = catalog::find(&[folder.to_str().unwrap().to_owned()], &project, root.path()).unwrap();
    let options = harness::Options {
        budget: Duration::ZERO,
        open_gate_budget: Duration::ZERO,
        timeout: Duration::from_secs(3),
        counts_only: false,
        dirs: Vec::new(),
        commit: None,
        project: &project,
        scratch: root.path(),
        out: &out,
    };
    harness::measure(&benchmarks, vec![config("one"), config("two")], &options).unwrap();

    let runs = Results::read(&out.join("results.json")).unwrap().runs;
    for (name, _, status) in cases {
        let timed = runs.iter().filter(|run| run.benchmark == name && run.config == "two" && !run.deterministic);
        let expected = vec![status; if status == Status::Ok { 3 } else { 1 }];
        assert_eq!(timed.map(|run| run.status).collect::<Vec<_>>(), expected, "{name}");
    }
    assert_eq!(runs.iter().find(|run| run.benchmark == "throws").unwrap().failure(), "error: TypeError: no");
    let child = fs::read_to_string(root.path().join("two.child")).unwrap();
    // A child that nobody has reaped yet has no command line.
    assert!(fs::read(format!("/proc/{}/cmdline", child.trim())).unwrap_or_default().is_empty());
}
