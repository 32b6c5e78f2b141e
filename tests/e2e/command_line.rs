//! What a user sees of `tierup run`: exit statuses, error messages, limits and source encodings.

use std::process::Output;
use std::time::Duration;

use assert_cmd::Command;
use tempfile::TempDir;

pub struct Run {
    pub output: Output,
    folder: TempDir,
}

/// Runs `tierup` in a new folder that holds `files`.
pub fn tierup(arguments: &[&str], files: &[(&str, &[u8])], input: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_tierup"));
    command
        .current_dir(&folder)
        .env("XDG_DATA_HOME", folder.path())
        .args(arguments)
        .write_stdin(input)
        .timeout(Duration::from_secs(120));
    Run { output: command.output().unwrap(), folder }
}

fn eval(code: &str, options: &[&str]) -> Run {
    tierup(&[&["run", "-e", code], options].concat(), &[], "")
}

pub fn run_file(name: &str, bytes: &[u8], options: &[&str]) -> Run {
    tierup(&[&["run", name], options].concat(), &[(name, bytes)], "")
}

impl Run {
    #[track_caller]
    pub fn prints(&self, expected: &str) {
        assert_eq!(String::from_utf8_lossy(&self.output.stderr), "");
        assert_eq!(String::from_utf8_lossy(&self.output.stdout), expected);
        assert!(self.output.status.success());
    }

    #[track_caller]
    pub fn fails(&self, status: i32, parts: &[&str]) {
        let errors = String::from_utf8_lossy(&self.output.stderr);
        assert_eq!(self.output.status.code(), Some(status), "{errors}");
        parts.iter().for_each(|part| assert!(errors.contains(part), "{part:?} is not in:\n{errors}"));
    }

    fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&std::fs::read(self.folder.path().join(name)).unwrap()).unwrap()
    }
}

crate::tests! {
    fn dump_prints_one_function_at_each_front_end_stage() {
        let dump = |arguments: &[&str], text: &[u8]| tierup(&[&["dump"], arguments].concat(), &[("a.js", text)], "");
        let stage = |stage| dump(&[stage, "a.js", "--function", "f", "--no-source"], b"throw 0;\nfunction f(a){return a}");
        stage("ast").prints("function f at 2:1\n(Parameter a)\nParameter\n  a\nReturn\n  a\n");
        stage("bytecode").prints("function f at 2:1\n1 parameters, 3 registers\n    0  Return src=r2\n");
        dump(&["tokens", "a.js"], b"/a/\n/ b").prints(
            "1:1       RegExp          /a/\n2:1       Slash           /\n2:3       Identifier      b\n",
        );
        dump(&["ast", "a.js", "--function", "g"], b"").fails(2, &["a.js has no function named g"]);
        dump(&["bytecode", "a.js"], b"\n  1 +;").fails(2, &["a.js:2:6: Unexpected token ';'"]);
    }

    fn scripts_share_a_global_scope_and_see_their_arguments() {
        let files: [(&str, &[u8]); 2] = [("a.js", b"let a = 1"), ("b.js", b"print(a, arguments)")];
        tierup(&["run", "a.js", "b.js", "--", "x", "-y"], &files, "").prints("1 x,-y\n");
    }

    fn an_extension_may_be_in_capitals() {
        run_file("A.MJS", b"print(await 1)", &[]).prints("1\n");
        run_file("A.CJS", b"print(typeof require)", &[]).prints("function\n");
        run_file("A.WAT", br#"(func (export "f") (result i32) (i32.const 7))"#, &["--invoke", "f"]).prints("7\n");
    }

    fn a_dash_reads_standard_input() {
        tierup(&["run", "-"], &[], "print(6 * 7)").prints("42\n");
    }

    fn a_syntax_error_shows_its_place() {
        run_file("bad.js", b"let a = 1;\nlet b = );", &[]).fails(1, &["bad.js:2:9\nlet b = );\n        ^\n", "SyntaxError"]);
    }

    fn an_uncaught_error_shows_its_place_and_stack() {
        run_file("a.js", b"function f() {\n  throw new RangeError('no');\n}\nf();", &[])
            .fails(1, &["a.js:2:9\n  throw new", "Uncaught RangeError: no\n    at f (a.js:2:9)\n    at a.js:4:1"]);
    }

    fn a_thrown_value_that_is_no_error_shows_its_place_and_stack() {
        run_file("a.js", b"function f() {\n  throw { code: 1 };\n}\nf();", &[])
            .fails(1, &["a.js:2:3\n  throw", "Uncaught { code: 1 }\n    at f (a.js:2:3)\n    at a.js:4:1"]);
    }

    fn a_script_written_for_node_or_as_a_module_gets_a_hint() {
        eval("require('fs')", &[]).fails(1, &["--node"]);
        eval("import 'a'", &[]).fails(1, &[".mjs"]);
        eval("print(typeof require('fs').readFileSync, typeof process.argv[0])", &["--node"]).prints("function string\n");
        eval("require('net')", &["--node"]).fails(1, &["node:net", "fs"]);
        eval("process.exitCode = 4", &["--node"]).fails(4, &[]);
    }

    fn packages_resolve_by_condition_and_type() {
        let files: [(&str, &[u8]); 7] = [
            ("package.json", br#"{"type": "module"}"#),
            ("main.js", b"import a from 'dual'; import b from './b.cjs'; import { c } from 'old'; print(a, b, c)"),
            ("b.cjs", b"module.exports = require('dual')"),
            ("node_modules/dual/package.json", br#"{"exports": {"import": "./m.mjs", "require": "./c.js"}}"#),
            ("node_modules/dual/m.mjs", b"export default 'imported'"),
            ("node_modules/dual/c.js", b"module.exports = 'required'"),
            ("node_modules/old/index.js", b"exports.c = 'named'"),
        ];
        tierup(&["run", "main.js"], &files, "").prints("imported required named\n");
    }

    fn a_failed_import_shows_its_place() {
        run_file("a.mjs", b"\nimport './absent.mjs'", &[]).fails(1, &["a.mjs:2:", "Cannot find module './absent.mjs'"]);
        run_file("a.mjs", b"import { x } from './a.mjs'", &[]).fails(1, &["a.mjs:1:", "export named 'x'"]);
        run_file("a.mjs", b"await new Promise(() => {})", &[]).fails(1, &["never settled"]);
    }

    fn the_prompt_takes_several_lines_and_survives_errors() {
        let run = tierup(&["repl"], &[], "function f() {\n  return `a\nb`\n}\nnull.x\n{ a: f() }\nawait Promise.resolve(_.a)\n");
        run.fails(0, &["Uncaught TypeError"]);
        assert_eq!(String::from_utf8_lossy(&run.output.stdout), "undefined\n{ a: 'a\\nb' }\n'a\\nb'\n");
    }

    fn a_huge_source_line_is_clipped() {
        let run = run_file("a.js", format!("{0}null.x;{0}", "0;".repeat(5000)).as_bytes(), &[]);
        run.fails(1, &["…", "null.x", "TypeError"]);
        assert!(run.output.stderr.len() < 1000);
    }

    fn a_wrong_call_or_file_is_status_2() {
        tierup(&["run", "absent.js"], &[], "").fails(2, &["cannot read absent.js"]);
        eval("", &["--set", "gc.stres=1"]).fails(2, &["gc.stress"]);
        eval("", &["--tier", "fast"]).fails(2, &["baseline"]);
        eval("", &["--encoding", "klingon"]).fails(2, &["windows-1252"]);
    }

    fn quit_sets_the_status_and_cannot_be_caught() {
        let run = eval("try { quit(7) } finally { print('no') }", &[]);
        run.fails(7, &[]);
        assert!(run.output.stdout.is_empty());
    }

    fn a_time_limit_ends_loops_and_waits() {
        for code in ["for (;;) try { for (;;); } catch {}", "setTimeout(print, 1e7)", "(async () => { for (;;) await 0 })()"] {
            eval(code, &["--timeout", "100ms"]).fails(1, &["time limit of 100ms"]);
        }
    }

    fn a_heap_limit_ends_a_program_that_hoards() {
        eval("for (var a = null;;) a = [a, a, a, a]", &["--max-heap", "16MiB"]).fails(1, &["heap limit of 16.0 MiB"]);
    }

    fn queued_jobs_and_timers_count_towards_the_heap_limit() {
        for code in ["for (;;) queueMicrotask(print)", "for (;;) setTimeout(print)"] {
            eval(code, &["--max-heap", "2MiB"]).fails(1, &["heap limit"]);
        }
    }

    fn an_unhandled_rejection_fails_unless_allowed() {
        let code = "Promise.reject(new Error('late')); setTimeout(() => print('on'))";
        eval(code, &[]).fails(1, &["Error: late"]);
        eval(code, &["--unhandled-rejections", "none"]).prints("on\n");
    }

    fn source_text_may_be_in_any_named_or_marked_encoding() {
        let utf16: Vec<u8> = "\u{FEFF}print('é😀')".encode_utf16().flat_map(u16::to_be_bytes).collect();
        run_file("a.js", &utf16, &[]).prints("é😀\n");
        run_file("a.js", b"print('\xE9')", &["--encoding", "latin1"]).prints("é\n");
        run_file("a.js", b"print('\xE9')", &[]).fails(2, &["offset 7", "--encoding"]);
        run_file("a.js", b"\xEF\xBB\xBFprint('\xE9')", &[]).fails(2, &["offset 10"]);
    }

    fn stats_and_a_trace_are_written_even_on_failure() {
        let run = eval("gc(); throw 1", &["--stats", "s.json", "--trace", "t.json", "--tier", "interpreter"]);
        run.fails(1, &["Uncaught 1"]);
        assert_eq!(run.json("s.json")["gc"]["major"], 1);
        assert!(run.json("t.json")["traceEvents"].as_array().unwrap().iter().any(|event| event["cat"] == "gc"));
    }

    fn every_command_has_examples_in_its_help() {
        let help = |arguments: &[&str]| String::from_utf8(tierup(arguments, &[], "").output.stdout).unwrap();
        let overview = help(&["--help"]);
        let rows = overview.lines().skip_while(|&line| line != "Commands:").skip(1);
        let commands: Vec<_> = rows.map_while(|row| row.split_whitespace().next()).filter(|&name| name != "help").collect();
        assert!(commands.contains(&"run"));
        for name in commands {
            assert!(help(&[name, "--help"]).contains(&format!("Examples:\n  tierup {name}")), "{name}");
        }
    }
}
