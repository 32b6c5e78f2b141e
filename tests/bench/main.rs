//! `tierup bench`, `compare` and `report`, as a user runs them.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use tierup_suites::results::{Check, Results, Run, Status};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        folder
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tierup"));
        command.current_dir(self.0.path()).args(line.split(' '));
        command
    }

    /// Checks the exit status, and gives both outputs.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }

    fn results(&self) -> anyhow::Result<Results> {
        Results::read(&self.0.path().join("tierup-report/results.json"))
    }

    fn first_run(&self, name: &str) -> Run {
        self.results().unwrap().runs.into_iter().find(|run| run.benchmark == name).unwrap()
    }
}

#[test]
fn every_form_of_benchmark_is_measured_and_checked() {
    let class = "class Benchmark { async init() { this.n = 4 } runIteration() { return this.n } validate() {} }";
    let forms = [
        (
            "plain.js",
            "let n; function setup() { n = 2 } function run() { return { b: n++, a: [-0, 1n] } }",
            r#"{"a":[-0,1n],"b":2}"#,
        ),
        ("lexical.js", "const run = () => new Map([['k', new Set([1])]]);", r#"Map(["k",Set(1)])"#),
        ("cyclic.js", "function run() { const a = {}; a.a = a; return a }", r##"{"a":#0}"##),
        ("async.js", "let n; async function setup() { n = await 3 } async function run() { return await n }", "3"),
        ("class.js", class, "4"),
        ("module.mjs", "import { n } from './_five.mjs'; export const run = () => n;", "5"),
        ("common.cjs", "exports.run = () => require('./_six.cjs');", "6"),
        ("export.wat", r#"(module (func (export "run") (result i64 f32) i64.const -7 f32.const 0.1))"#, "-7,0.1"),
    ];
    let others = [
        ("_five.mjs", "export const n = 5;"),
        ("_six.cjs", "module.exports = 6;"),
        ("whole.js", "let once = 1; setTimeout(() => print(once), 1);"),
        ("silent.js", "function run() {}"),
        ("command.wat", r#"(module (memory (export "memory") 1) (func (export "_start")))"#),
    ];
    let folder = Folder::with(&[&forms.map(|(name, text, _)| (name, text))[..], &others].concat());
    let table = folder.run("bench . --budget 1ms --config interpreter,optimizing", 0);
    for (file, _, result) in forms {
        let run = folder.first_run(file.split('.').next().unwrap());
        assert_eq!((run.result.as_deref(), run.iterations_ns.len() > 1), (Some(result), true), "{file}");
    }
    assert_eq!(folder.first_run("whole").check, Some(Check::Output));
    assert!(folder.first_run("command").iterations_ns.len() > 1);
    assert!(table.contains("silent (unchecked)") && table.contains("index.html"), "{table}");
}

#[test]
fn failures_are_named_and_exit_1() {
    let cases = [
        ("throws.js", "function run() { null.x }", Status::Error, "TypeError"),
        ("rejects.js", "async function run() { throw new RangeError('late') }", Status::Error, "RangeError: late"),
        ("pending.js", "function run() { return new Promise(() => {}) }", Status::Error, "ended before"),
        ("syntax.js", "function run( {", Status::Error, "SyntaxError"),
        ("random.js", "function run() { return Math.random() }", Status::Wrong, "but its first process gave"),
        ("traps.wat", r#"(module (func (export "run") unreachable))"#, Status::Error, "unreachable"),
    ];
    let folder = Folder::with(&cases.map(|(name, text, ..)| (name, text)));
    folder.run("bench . --budget 1ms --config interpreter", 1);
    let runs = folder.results().unwrap().runs;
    for (file, _, status, words) in cases {
        let last = runs.iter().rfind(|run| file.starts_with(&run.benchmark)).unwrap();
        assert!(last.status == status && last.failure().contains(words), "{file}: {}", last.failure());
    }
}

#[test]
fn a_new_deopt_in_a_library_fails_the_gate_with_its_line() {
    let benchmark = "load('lib.js'); let calls = 0;
        function run() { const step = ++calls < 15 ? 1 : LATE; for (let i = 0; i < 3000; i++) add(i, step); return 1 }";
    let folder = Folder::with(&[
        ("tierup.toml", "config.base.root = 'base'\nconfig.head = {}"),
        ("sum.js", benchmark),
        ("lib.js", "const LATE = 'x';\nfunction add(a, b) { return a + b }"),
        ("base/sum.js", benchmark),
        ("base/lib.js", "const LATE = 1;\nfunction add(a, b) { return a + b }"),
    ]);
    folder.run("bench sum.js --config base,head --counts-only", 0);
    let verdict = folder.run("compare tierup-report/results.json --config base,head --metric counts", 1);
    assert!(verdict.contains("slower") && verdict.contains("lib.js:2:"), "{verdict}");
    folder.run("compare tierup-report/results.json --config base,head", 2);
    folder.run("report tierup-report/results.json --out again", 0);
    assert!(fs::read_to_string(folder.0.path().join("again/index.html")).unwrap().contains("function add(a, b)"));
}

#[test]
fn a_wrong_call_exits_2_and_says_what_to_do() {
    let folder = Folder::with(&[("a.js", ""), ("empty.wat", "(module)"), ("torn.json", "{\"format\": 1, \"runs\": [")]);
    for (line, advice) in [
        ("bench --filter nothing-is-called-this", "--list"),
        ("bench a.js --config optimising", "did you mean `optimizing`"),
        ("bench a.js --sweep optimizer.inlinng=true", "optimizer.inlining"),
        ("bench empty.wat", "neither `run` nor `_start`"),
        ("bench --shard 3/2", "from 1 to N"),
        ("compare torn.json torn.json", "torn.json is not a results file"),
        ("report absent.json", "cannot read absent.json"),
    ] {
        let message = folder.run(line, 2);
        assert!(message.contains(advice), "{line}: {message}");
    }
    let output = folder.command("bench a.js --config quickjs").env("PATH", "").output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("apt install quickjs"));
    let output = folder
        .command("bench octane")
        .env("PATH", "")
        .env("HOME", folder.0.path())
        .env_remove("XDG_CACHE_HOME")
        .output();
    assert!(String::from_utf8(output.unwrap().stderr).unwrap().contains("Install Node.js"));
    assert!(folder.results().is_err());
}

#[test]
fn an_interrupted_run_keeps_what_it_measured() {
    let folder = Folder::with(&[("a.js", "function run() { return 1 }"), ("b.js", "for (;;);")]);
    let mut command = folder.command("bench . --budget 1ms --config interpreter");
    let mut harness = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while folder.results().is_err() && harness.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", harness.id())]).status().unwrap();
    assert_eq!(harness.wait().unwrap().code(), Some(130));
    assert!(!folder.results().unwrap().sessions[0].complete);
    assert_eq!(folder.first_run("a").status, Status::Ok);
    assert!(folder.0.path().join("tierup-report/index.html").exists());
}

#[test]
fn the_core_suite_passes_its_own_checks_in_the_interpreter() {
    let folder = Folder::with(&[]);
    folder.run("bench --counts-only --config interpreter", 0);
    assert!(folder.results().unwrap().runs.iter().all(|run| run.check == Some(Check::Value)));
}
