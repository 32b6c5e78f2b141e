//! `tierup explain`, and the programs in the manual's list of deopt reasons.
//!
//! `tests/explain/KIND.js` has one slowdown of that kind. Comments mark its `slow` line and its `cause`, and one of them
//! gives the line as it is once the advice has been followed.

use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};
use tierup_optimizer::Reason;

use crate::command_line::tierup;
use crate::profiles::SPINNER;

fn explain(options: &[&str], files: &[(&str, &[u8])]) -> Value {
    let run = tierup(&[&["explain", "--format", "json", "--deterministic", files[0].0], options].concat(), files, "");
    assert!(run.output.status.success(), "{}", String::from_utf8_lossy(&run.output.stderr));
    serde_json::from_slice(&run.output.stdout).unwrap()
}

fn of_script(text: &str) -> Value {
    explain(&[], &[("a.js", text.as_bytes())])
}

fn find<'a>(list: &'a Value, field: &str, wanted: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|entry| entry[field] == wanted);
    found.unwrap_or_else(|| panic!("nothing has {field} {wanted} in {list:#}"))
}

fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn example_of(reason: Reason) -> String {
    let page = read("docs/deopts.md");
    let section = page.split_once(&format!("## `{}`", reason.name())).unwrap_or_else(|| panic!("{reason:?}")).1;
    section.split_once("```js\n").unwrap().1.split_once("```").unwrap().0.to_owned()
}

/// Its second line deoptimizes, and comes from line 10, column 5 of `src/a.ts`, where the function is called `sum`.
const BUILT: &str = "function f(a, b) {\nreturn a + b }\nfor (let i = 0; i < 20000; i++) f(i, 1);\nf(0.5, 1);\n";

fn source_map(content: Option<&str>) -> String {
    let mappings = "AAQA,SAASA;AACL";
    json!({ "version": 3, "sources": ["../src/a.ts"], "sourcesContent": [content], "names": ["sum"], "mappings": mappings }).to_string()
}

crate::tests! {
    fn each_program_in_the_manual_causes_its_deopt() {
        for &reason in Reason::ALL {
            let program = example_of(reason);
            let options: &[_] = if reason == Reason::Forced { &["--set", "js.fail-guards=1000"] } else { &[] };
            let explanation = explain(options, &[("a.js", program.as_bytes())]);
            let deopt = find(&explanation["deopts"], "reason", reason.name());
            let line = program.lines().nth(deopt["line"].as_u64().unwrap() as usize - 1).unwrap();
            assert_eq!(deopt["source"], line.trim());
        }
    }

    fn a_deopt_says_what_was_assumed_and_what_arrived() {
        let cases = [
            (Reason::NotInt32, "32 bits", "0.5 (a floating-point number) with 1"),
            (Reason::NotNumber, "numbers", "\"3\" (a string)"),
            (Reason::Overflow, "32 bits", "10000000000"),
            (Reason::WrongShape, "{x, y}", "{x, y, z}, which also has `z`"),
            (Reason::WrongKey, "\"x\"", "\"y\""),
            (Reason::WrongCallee, "`double`", "`negate`"),
            (Reason::OutOfBounds, "within the length", "index 4 of an array of length 4"),
            (Reason::Hole, "every index", "index 2 of an array of length 4"),
        ];
        for (reason, assumed, arrived) in cases {
            let explanation = of_script(&example_of(reason));
            let deopt = find(&explanation["deopts"], "reason", reason.name());
            assert!(deopt["assumed"].as_str().unwrap().contains(assumed), "{deopt:#}");
            assert!(deopt["arrived"].as_str().unwrap().contains(arrived), "{deopt:#}");
            assert_eq!(deopt["properties"]["extra"] == json!(["z"]), reason == Reason::WrongShape);
        }
    }

    fn each_kind_of_slowdown_is_found_and_its_advice_removes_it() {
        for kind in ["changing-shape", "mixed-numbers", "mixed-types", "holes", "megamorphic-call", "out-of-bounds"] {
            let program = read(&format!("tests/explain/{kind}.js"));
            let marked = |mark: &str| json!(program.lines().position(|line| line.contains(mark)).map(|index| index + 1));
            let first = &of_script(&program)["findings"][0];
            assert_eq!([&first["kind"], &first["line"]], [&json!(kind), &marked("// slow")], "{first:#}");
            assert_eq!(first["causes"][0]["line"], marked("// cause"), "{first:#}");
            let fixed: Vec<_> = program.lines().map(|line| line.rsplit("Fixed: ").next().unwrap()).collect();
            assert_eq!(of_script(&fixed.join("\n"))["findings"], json!([]), "{kind}");
        }
    }

    fn a_slowdown_that_starts_late_in_code_compiled_whole_is_found() {
        let explanation = of_script(
            "const list = [1, 2, 3];
             function step(i) {
               let x = 0;
               if (i > 1e4) x += i * 2; if (i > 3e4) x += i * 3; if (i > 6e4) x += i * 4; if (i > 1e5) x += i * 5;
               if (i > 2e5) x += i * 6; if (i > 3e5) x += i * 7;
               return i > 6e5 && list[i % 5] ? x : 0;
             }
             for (let i = 0; i < 1e6; i++) step(i);",
        );
        assert_eq!(find(&explanation["findings"], "kind", "out-of-bounds")["line"], 6);
    }

    fn megamorphic_sites_and_calls_that_are_not_inlined_are_listed() {
        let explanation = of_script(&format!(
            "function* one() {{ yield 1; }}
             function large(x) {{ {} return x; }}
             function visit(node) {{ one(); return large(node.kind); }}
             const nodes = Array.from({{ length: 12 }}, (_, i) => ({{ ['p' + i]: 0, kind: i }}));
             for (let i = 0; i < 60000; i++) visit(nodes[i % 12]);",
            "x = (x * 3 + 1) & 255;".repeat(100)
        ));
        assert_eq!(find(&explanation["megamorphic"], "kind", "property")["variants"], 12);
        let why = |callee| find(&explanation["not_inlined"], "callee", callee)["why"].as_str().unwrap().to_owned();
        assert!(why("one").contains("generators") && why("large").contains("instructions, and the limit"));
    }

    fn a_function_that_is_not_optimized_has_its_reason() {
        let program = b"function spin() { let x = 0;
            for (let i = 0; i < 3e6; i++) x = (x + i) | 0; } spin();";
        let cases: [(&[&str], _); 2] =
            [(&["--tier", "baseline"], "highest tier allowed"), (&["--set", "js.max-optimized-size=5"], "takes at most 5")];
        for (options, why) in cases {
            let explanation = explain(options, &[("a.js", program)]);
            let spin = find(&explanation["functions"], "function", "spin");
            assert!(spin["tier"] == "baseline" && spin["why"].as_str().unwrap().contains(why), "{spin:#}");
        }
    }

    fn webassembly_functions_have_their_tiers() {
        for tier in ["interpreter", "baseline", "optimizing"] {
            let turns = if tier == "interpreter" { "1000000" } else { "30000000" };
            let explanation = explain(&["--tier", tier, "--invoke", "run", "--", turns], &[("a.wat", SPINNER.as_bytes())]);
            let spin = find(&explanation["functions"], "function", "spin");
            assert_eq!([&spin["language"], &spin["tier"]], ["wasm", tier]);
        }
    }

    fn source_maps_are_followed_inline_and_by_file() {
        let original = format!("{}function sum(a: number, b: number) {{\n    return a + b;\n}}", "\n".repeat(8));
        let data = base64::engine::general_purpose::STANDARD.encode(source_map(Some(&original)));
        let inline = format!("{BUILT}//# sourceMappingURL=data:application/json;base64,{data}");
        let (linked, map) = (format!("{BUILT}//# sourceMappingURL=a%20b.map\n"), source_map(None));
        let layouts: [&[(&str, &[u8])]; 2] = [
            &[("out/a.js", inline.as_bytes())],
            &[("out/a.js", linked.as_bytes()), ("out/a b.map", map.as_bytes()), ("src/a.ts", original.as_bytes())],
        ];
        for files in layouts {
            let explanation = explain(&[], files);
            let deopt = find(&explanation["deopts"], "reason", "not-int32");
            let place = json!(["file", "line", "column", "function", "source"].map(|field| &deopt[field]));
            assert_eq!(place, json!(["src/a.ts", 10, 5, "sum", "return a + b;"]));
            assert_eq!(deopt["generated"], json!({ "file": "out/a.js", "line": 2, "column": 10 }));
        }
    }

    fn a_source_map_that_cannot_be_read_is_a_note() {
        let explanation = of_script(&format!("{BUILT}//# sourceMappingURL=gone.map"));
        assert!(explanation["notes"].to_string().contains("gone.map"));
        assert_eq!(find(&explanation["deopts"], "reason", "not-int32")["line"], 2);
    }

    fn the_programs_output_and_failure_stay_out_of_the_explanation() {
        let program = format!("{BUILT}print(arguments[0]); throw new Error('late');");
        let run = tierup(&["explain", "--format", "json", "--deterministic", "a.js", "--", "given"], &[("a.js", program.as_bytes())], "");
        find(&serde_json::from_slice::<Value>(&run.output.stdout).unwrap()["deopts"], "reason", "not-int32");
        let errors = String::from_utf8(run.output.stderr).unwrap();
        assert!(run.output.status.code() == Some(1) && errors.starts_with("given\n") && errors.contains("late"), "{errors}");
        let missing = tierup(&["explain", "missing.js"], &[], "").output;
        assert_eq!((missing.status.code(), missing.stdout.len()), (Some(2), 0));
    }

    fn the_text_points_at_the_column_and_holds_no_control_characters() {
        let program = BUILT.replace("return a + b", "return a + b /* \x1b[2J */");
        let run = tierup(&["explain", "--deterministic", "a.js"], &[("a.js", program.as_bytes())], "");
        let text = String::from_utf8(run.output.stdout).unwrap();
        assert!(text.contains("a.js:2:10 in f: not-int32, once"), "{text}");
        assert!(text.contains("    | return a + b /* \u{fffd}[2J */ }\n    |          ^\n"), "{text}");
    }

    fn being_watched_changes_no_result() {
        for name in ["every-instruction", "broken-assumptions", "rebuilt-frames", "loops"] {
            let [program, expected] = ["js", "out"].map(|ending| read(&format!("tests/js/optimizer/{name}.{ending}")));
            let run = tierup(&["explain", "--deterministic", "a.js"], &[("a.js", program.as_bytes())], "");
            assert_eq!(String::from_utf8(run.output.stderr).unwrap(), expected, "{name}");
        }
    }
}
