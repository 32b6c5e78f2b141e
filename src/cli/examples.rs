//! The examples at the end of each command's `--help`.

/// A command, and for each example its arguments and what they do.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "run",
        &[
            ("app.js -- input.txt", "Run a script with an argument"),
            ("-e 'print(6 * 7)'", "Run some text"),
            ("--max-heap 256MiB --timeout 10s app.mjs", "Run a module within limits"),
            ("--dir . app.wasm", "Run a WASI command that can see this folder"),
            ("--invoke add math.wat -- 2 3", "Call an export"),
        ],
    ),
    (
        "bench",
        &[
            ("", "Measure the built-in suite under each tier"),
            ("parse.js --budget 20s", "Measure a file of your own"),
            ("--config baseline,optimizing --filter nbody", "Choose configurations and benchmarks"),
        ],
    ),
    (
        "compare",
        &[
            ("old.json new.json", "Fail if a benchmark got slower"),
            ("results.json --config baseline,optimizing", "Compare two configurations"),
            ("old.json new.json --format markdown", "Write a table for a pull request"),
        ],
    ),
    ("report", &[("a/results.json b/results.json --out merged", "Merge two shards into one report")]),
    (
        "dump",
        &[
            ("bytecode app.js", "Print the bytecode of every function"),
            ("ir app.js --function sum", "Run the file, then print one function's optimized IR"),
            ("ir app.js --after unboxing", "Print it after one pass"),
            ("asm math.wat --target aarch64", "Print machine code for another processor"),
        ],
    ),
    (
        "wast",
        &[("testsuite", "Run every script in a folder"), ("--tier baseline i32.wast", "Run one without the optimizer")],
    ),
    ("repl", &[("", "Start a prompt"), ("--node", "Start one that has require and process")]),
    ("debug", &[("app.js -- input.txt", "Stop at the first statement, and read commands")]),
    ("explain", &[("app.js", "Say where the time went"), ("--all --format json app.js", "Give all of it to a tool")]),
    ("settings", &[("| grep optimizer", "List the optimizer's passes")]),
    ("completions", &[("bash > ~/.local/share/bash-completion/completions/tierup", "Install them for Bash")]),
];

/// Gives each subcommand its examples.
pub fn attach(command: clap::Command) -> clap::Command {
    EXAMPLES.iter().fold(command, |command, (name, examples)| {
        let width = examples.iter().map(|(arguments, _)| arguments.len()).max().unwrap_or(0);
        let line = |(arguments, effect): &(&str, &str)| format!("\n  tierup {name} {arguments:width$}  {effect}");
        let text = examples.iter().map(line).collect::<String>();
        command.mut_subcommand(name, |subcommand| {
            let own = subcommand.get_after_help().map(|own| format!("{}\n\n", own.to_string().trim_end()));
            subcommand.after_help(format!("{}Examples:{text}", own.unwrap_or_default()))
        })
    })
}
