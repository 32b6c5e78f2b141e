//! The limits on time and memory, inside operations that run no JavaScript, and Ctrl-C at the prompt.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use tierup::{Engine, Error, Options, Settings};

use crate::command_line::run_file;

crate::tests! {
    fn long_built_ins_can_be_interrupted() {
        let mut engine = Engine::new(Options::default()).unwrap();
        for code in [
            "3n ** 600000000n",
            "String((1n << 100000000n) / 3n)",
            "BigInt('7'.repeat(3e7))",
            "Array(1e6).fill('x'.repeat(1e7) + 'a').indexOf('x'.repeat(1e7) + 'b')",
            "Array(1e5).fill('x'.repeat(1e7)).map((text, at) => text.slice(at % 7)).sort()",
            "'é'.repeat(5e6).localeCompare('É'.repeat(5e6))",
            "'Σ'.repeat(5e6).toLowerCase()",
            "JSON.stringify('\\0'.repeat(5e7))",
            "RegExp.escape(' '.repeat(1e7))",
            "'x'.repeat(1e6).replaceAll('', '$&'.repeat(1e4))",
            "/(a+)+b/.test('a'.repeat(60))",
        ] {
            let _limit = engine.interrupter().after(Duration::from_millis(50)).unwrap();
            assert!(matches!(engine.eval(code), Err(Error::Timeout(_))), "{code}");
        }
    }

    fn long_strings_collate_as_short_ones_do() {
        let code = "const long = 'é'.repeat(2 ** 22); print(long.localeCompare('f'), 'f'.localeCompare(long))";
        run_file("a.js", code.as_bytes(), &[]).prints("-1 1\n");
    }

    fn the_process_ends_if_an_operation_cannot_be_interrupted() {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tierup"));
        let command = command.args(["run", "--timeout", "50ms", "-e", "read('/dev/stdin')"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _kept_open = child.stdin.take();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("time limit of 50ms"));
    }

    fn large_results_and_memory_outside_the_heap_count_towards_its_limit() {
        for code in [
            "'x'.repeat(5e8)",
            "Array(500).fill('x'.repeat(1e6)).join()",
            "JSON.stringify(Array(500).fill('x'.repeat(1e6)))",
            "'x'.repeat(1e6).replaceAll('x', 'y'.repeat(500))",
            "let text = 'x'.repeat(1e6); for (let i = 0; i < 5; i++) text += text; text.indexOf('y')",
            "Array(500).fill('x'.repeat(1e6)).values().join()",
            "new Uint8Array(500).join('x'.repeat(1e6))",
            "String.raw({ raw: Array(500).fill('x'.repeat(1e6)) })",
            "'x'.repeat(1e6).replace(/$/, '$`'.repeat(500))",
            "new RegExp('\\\\p{RGI_Emoji}'.repeat(500), 'v')",
            "Object.keys(new Uint8Array(4e6))",
            "const all = []; for (let i = 0; i < 500; i++) all.push(Function(`/*${'x'.repeat(1e5)}*/`))",
            "const all = new FinalizationRegistry(print); for (let i = 0; i < 1e6; i++) all.register(all, 0)",
        ] {
            let settings = Settings { gc_max_bytes: 8 << 20, ..Settings::default() };
            let mut engine = Engine::new(Options { settings, ..Options::default() }).unwrap();
            assert!(matches!(engine.eval(&format!("try {{ {code} }} catch {{}}")), Err(Error::OutOfMemory { .. })), "{code}");
        }
    }

    fn spare_room_and_caches_do_not_fill_the_heap() {
        let code = b"for (let i = 0; i < 300; i++) new RegExp(`[${'a'.repeat(1000)}${i}]`);
                     new ArrayBuffer(6e6, { maxByteLength: 1e9 }).resize(6.1e6); print('fits')";
        run_file("a.js", code, &["--max-heap", "16MiB"]).prints("fits\n");
    }

    fn buffers_memories_and_tables_past_the_heap_limit_are_refused() {
        for code in [
            "new ArrayBuffer(1e8)",
            "new SharedArrayBuffer(0, { maxByteLength: 1e8 }).grow(1e8)",
            "new WebAssembly.Memory({ initial: 1000 })",
            "new WebAssembly.Table({ element: 'anyfunc', initial: 5e6 })",
        ] {
            run_file("a.js", code.as_bytes(), &["--max-heap", "16MiB"]).fails(1, &["RangeError", "--max-heap"]);
        }
        let dropped = b"for (let i = 0; i < 50; i++) new WebAssembly.Memory({ initial: 30 }); print('freed')";
        run_file("a.js", dropped, &["--max-heap", "16MiB"]).prints("freed\n");
        let module = br#"(module (memory 1) (func (export "grow") (result i32) (memory.grow (i32.const 1000))))"#;
        run_file("a.wat", module, &["--invoke", "grow", "--max-heap", "16MiB"]).prints("-1\n");
    }

    fn a_spike_is_freed_during_one_long_wait() {
        let mut engine = Engine::new(Options::default()).unwrap();
        let spike = "var spike = Array.from({ length: 40 }, () => new Array(1 << 17).fill(0)); gc(); spike.fill(0);";
        engine.eval(spike).unwrap();
        assert!(engine.heap_bytes() > 32 << 20);
        engine.eval("setTimeout(() => {}, 2000)").unwrap();
        engine.run_event_loop().unwrap();
        assert!(engine.heap_bytes() < 8 << 20, "{}", engine.heap_bytes());
    }

    fn ctrl_c_ends_the_running_input_and_keeps_the_session() {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tierup"));
        let command = command.args(["repl", "--timeout", "60s"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"var kept = 6; print('running'); for (;;);\nkept * 7\n").unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "running");
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        assert_eq!(lines.next().unwrap(), "42");
        assert!(child.wait().unwrap().success());
    }
}
