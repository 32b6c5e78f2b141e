//! `--cpu-profile` and `--trace`. Each program spins long enough for thousands of samples, of which a test needs one.

use serde_json::Value;

use crate::command_line::tierup;

/// `run` calls `spin`, which turns as often as it is told.
pub const SPINNER: &str = r#"(module
  (func $spin (param $left i32) (result i32) (local $x i32)
    (loop $again
      (local.set $x (i32.add (i32.mul (local.get $x) (i32.const 31)) (local.get $left)))
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (local.get $x))
  (func $run (export "run") (param i32) (result i32) (i32.add (call $spin (local.get 0)) (i32.const 1))))"#;

const CALLS_BACK: &str = r#"(module
  (import "host" "back" (func $back))
  (func $middle (export "middle") (call $back) (nop)))"#;

fn written(option: &str, arguments: &[&str], files: &[(&str, &[u8])]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = ["run", "--deterministic", "--set", "profile.interval-us=100", option, file.path().to_str().unwrap()];
    let run = tierup(&[&options, arguments].concat(), files, "");
    assert!(run.output.status.success(), "{}", String::from_utf8_lossy(&run.output.stderr));
    serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap()
}

/// The node at the end of a path of names from the root.
fn follow<'a>(profile: &'a Value, path: &[&str]) -> &'a Value {
    let nodes = profile["nodes"].as_array().unwrap();
    path.iter().fold(&nodes[0], |parent, name| {
        let mut children =
            nodes.iter().filter(|node| parent["children"].as_array().is_some_and(|all| all.contains(&node["id"])));
        children
            .find(|node| node["callFrame"]["functionName"] == *name)
            .unwrap_or_else(|| panic!("no {name} in {nodes:#?}"))
    })
}

crate::tests! {
    fn a_profile_has_the_stack_and_the_line_in_every_tier() {
        let program = b"function inner(x) {
              for (let i = 0; i < 50; i++) x = (Math.imul(x, 31) + i) | 0;
              return x;
            }
            function outer(turns) { let x = 0; while (turns--) x = inner(x); }
            outer(Number(arguments[0]));";
        for (tier, turns) in [("interpreter", "20000"), ("baseline", "40000"), ("optimizing", "400000")] {
            let profile = written("--cpu-profile", &["--tier", tier, "a.js", "--", turns], &[("a.js", program)]);
            let inner = follow(&profile, &["(top level)", "outer", "inner"]);
            assert!(inner["tierTicks"][tier].as_u64() > Some(0), "{inner}");
            assert!(inner["callFrame"]["url"].as_str().unwrap().ends_with("/a.js") && inner["callFrame"]["lineNumber"] == 0);
            assert!(inner["positionTicks"].as_array().unwrap().iter().any(|ticks| ticks["line"] == 2), "{inner}");
            let hits: u64 = profile["nodes"].as_array().unwrap().iter().map(|node| node["hitCount"].as_u64().unwrap()).sum();
            assert_eq!([&profile["samples"], &profile["timeDeltas"]].map(|list| list.as_array().unwrap().len() as u64), [hits; 2]);
        }
    }

    fn a_profile_follows_calls_between_the_languages() {
        let program = b"const load = (name, imports) => new WebAssembly.Instance(new WebAssembly.Module(read(name, 'binary')), imports).exports;
            const { run } = load('spinner.wasm');
            function back() { run(Number(turns)); }
            const { middle } = load('back.wasm', { host: { back } }), [turns] = arguments;
            function outer() { middle(); }
            for (let i = 0; i < 5; i++) outer();";
        let [spinner, back] = [SPINNER, CALLS_BACK].map(|text| wat::parse_str(text).unwrap());
        let files: [(&str, &[u8]); 3] = [("a.js", program), ("spinner.wasm", &spinner), ("back.wasm", &back)];
        for (tier, turns) in [("interpreter", "200000"), ("baseline", "5000000"), ("optimizing", "5000000")] {
            let profile = written("--cpu-profile", &["--eager", "--tier", tier, "a.js", "--", turns], &files);
            let spin = follow(&profile, &["(top level)", "outer", "middle", "back", "run", "spin"]);
            assert!(spin["tierTicks"][tier].as_u64() > Some(0), "{spin}");
        }
    }

    fn a_profile_names_built_ins_collections_and_waiting() {
        let program = b"const list = Array.from({ length: 1e5 }, (_, i) => ({ i }));
            for (let i = 0; i < 3; i++) JSON.stringify(list), gc();
            setTimeout(() => {}, 50);";
        let profile = written("--cpu-profile", &["--set", "deterministic=false", "a.js"], &[("a.js", program)]);
        follow(&profile, &["(top level)", "JSON.stringify"]);
        follow(&profile, &["(idle)"]);
        assert!(profile["nodes"].to_string().contains("(garbage collector)"));
    }

    fn runaway_recursion_can_be_profiled() {
        let program = b"function down(n) { return down(n + 1) + 1; } for (let i = 0; i < 20; i++) try { down(0); } catch {}";
        follow(&written("--cpu-profile", &["a.js"], &[("a.js", program)]), &["down", "down"]);
    }

    fn every_thread_of_a_trace_has_a_name() {
        let trace = written("--trace", &["a.js"], &[("a.js", b"for (let i = 0; i < 1e5; i++); gc();")]);
        let events = trace["traceEvents"].as_array().unwrap();
        let is_named = |event: &Value| events.iter().any(|name| name["name"] == "thread_name" && name["tid"] == event["tid"]);
        assert!(events.iter().all(is_named));
        assert!(["compile", "gc"].iter().all(|kind| events.iter().any(|event| event["cat"] == *kind && event["dur"].is_number())));
    }
}
