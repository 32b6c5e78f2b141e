//! WebAssembly as a user meets it: `tierup run` on a module, `tierup wast`, and the JavaScript API.

use crate::command_line::{Run, run_file, tierup};

const PROGRAM: &[u8] = br#"(module
  (import "wasi_snapshot_preview1" "environ_sizes_get" (func $variables (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (func (export "_start") (drop (call $variables (i32.const 0) (i32.const 4))) (call $exit (i32.load (i32.const 4))))
  (func $divide (export "divide") (param i32 i32) (result i32 f64)
    (i32.div_s (local.get 0) (local.get 1)) (f64.const 0.5))
  (func (export "spin") (loop $again (br $again))))"#;

fn run(options: &str) -> Run {
    run_file("program.wat", PROGRAM, &options.split(' ').collect::<Vec<_>>())
}

fn with_api_module(arguments: &[&str]) -> Run {
    let module = wat::parse_str(include_str!("../webassembly/api.wat")).unwrap();
    tierup(arguments, &[("api.wasm", &module), ("api.js", include_bytes!("../webassembly/api.js"))], "")
}

fn with_crossing_module(arguments: &[&str]) -> Run {
    let module = wat::parse_str(include_str!("../webassembly/crossing.wat")).unwrap();
    tierup(arguments, &[("crossing.wasm", &module), ("crossing.js", include_bytes!("../webassembly/crossing.js"))], "")
}

crate::tests! {
    fn an_export_is_called_with_arguments() {
        run("--invoke divide -- -7 0x2").prints("-3\n0.5\n");
        run("--invoke divide -- 1").fails(2, &["give 2 arguments"]);
        run("--invoke divide -- 1 x").fails(2, &["\"x\" is not a value of type i32"]);
        run("--invoke missing").fails(2, &["no function \"missing\"", "\"divide\""]);
    }

    fn a_trap_names_its_function() {
        run("--invoke divide -- 1 0").fails(1, &["integer divide by zero", "at divide (program.wat:wasm-function[3]"]);
    }

    fn a_command_gets_its_variables_and_sets_the_status() {
        run("--env A=bc").fails(5, &[]);
        run("--dir missing").fails(2, &["cannot open missing"]);
    }

    fn a_time_limit_ends_a_loop() {
        run("--invoke spin --timeout 50ms").fails(1, &["time limit"]);
        let script = "const host = { call() {}, two() {}, base: 0, jsTag: WebAssembly.JSTag };
            const { spin } = new WebAssembly.Instance(new WebAssembly.Module(read('api.wasm', 'binary')), { host }).exports;
            try { spin() } finally { quit(0) }";
        with_api_module(&["run", "--timeout", "200ms", "-e", script]).fails(1, &["time limit"]);
    }

    fn a_bad_module_is_refused() {
        run_file("bad.wasm", b"\0asm\x0d\0\x01\0", &[]).fails(2, &["bad.wasm", "component"]);
        run_file("bad.wat", b"(module (import \"env\" \"f\" (func)))", &[]).fails(2, &["unknown import \"env\" \"f\""]);
    }

    fn compiled_code_can_be_printed() {
        let dump = |stage, name| tierup(&["dump", stage, "p.wat", "--function", name], &[("p.wat", PROGRAM)], "");
        dump("clif", "missing").fails(2, &["no function named missing"]);
        dump("ast", "divide").fails(2, &["clif and asm"]);
        let text = String::from_utf8(dump("clif", "divide").output.stdout).unwrap();
        assert!(text.starts_with("function divide\n") && text.contains("sdiv"), "{text}");
    }

    fn scripts_are_counted() {
        let script: &[u8] = b"(module (func (export \"f\")))\n(assert_return (invoke \"f\"))";
        tierup(&["wast", "."], &[("a.wast", script), ("deeper/b.wast", script)], "").prints("4 passed, 0 failed\n");
        tierup(&["wast", "a.wast"], &[("a.wast", b"(assert_return (invoke \"f\"))")], "").fails(1, &[]);
        tierup(&["wast", "."], &[], "").fails(2, &["no .wast files"]);
    }

    // The expected output is that of Node.js.
    fn calls_stacks_and_lifetimes_cross_the_languages_in_every_mode() {
        for (_, flags) in crate::programs::MODES {
            let arguments: Vec<_> = ["run", "crossing.js"].into_iter().chain(flags.split(' ')).collect();
            with_crossing_module(&arguments).prints(include_str!("../webassembly/crossing.out"));
        }
    }

    fn instances_and_tags_last_as_long_as_an_object_or_a_frame_needs_them() {
        let module = wat::parse_str(include_str!("../webassembly/lifetimes.wat")).unwrap();
        let files = [("lifetimes.wasm", &*module), ("lifetimes.js", include_bytes!("../webassembly/lifetimes.js"))];
        for flags in ["--tier interpreter", "--tier baseline --eager", "--eager", "--set gc.move=true"] {
            let arguments: Vec<_> = ["run", "lifetimes.js"].into_iter().chain(flags.split(' ')).collect();
            tierup(&arguments, &files, "").prints("42,42,42,true\n43,43,43\ntrue,true\n");
        }
    }

    fn optimized_code_calls_webassembly_directly() {
        let dump = with_crossing_module(&["dump", "ir", "crossing.js", "--function", "quotients"]);
        let text = String::from_utf8(dump.output.stdout).unwrap();
        assert!(text.contains("throw_direct"), "{text}");
    }

    // More than there is address space for.
    fn memories_that_nothing_reaches_are_freed() {
        let script = "for (let i = 0; i < 20000; i++) new WebAssembly.Memory({ initial: 1 }); print('done')";
        tierup(&["run", "-e", script], &[], "").prints("done\n");
    }

    // The expected output is that of Node.js.
    fn the_javascript_api_works_in_every_mode() {
        for (_, flags) in crate::programs::MODES {
            let arguments: Vec<_> = ["run", "api.js"].into_iter().chain(flags.split(' ')).collect();
            with_api_module(&arguments).prints(include_str!("../webassembly/api.out"));
        }
    }
}
