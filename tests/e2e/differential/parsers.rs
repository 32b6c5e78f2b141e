//! Mutation fuzzing of the parsers that this project wrote. Damaged input may be refused, but must not cause a panic, a
//! crash or a hang, and what is accepted must pass the checks in `parsers.js`.

use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;
use tierup::{Engine, Error, Options, Settings};
use tierup_bytecode::{CompileOptions, FunctionInfo, Source, StackLimit, compile_module, compile_script};

use super::program::Program;
use super::{Case, Fails, Outcome, Subject, added_settings, settings, shrink_bytes};

pub static SUBJECT: Subject =
    Subject { name: "parsers", extension: "txt", usual_seeds: 0..3000, generate, check, shrink };

/// Backtracking is exponential by the language's rules, so a search may be cut short. Parsing is never interrupted.
const SEARCH_TIME: Duration = Duration::from_millis(500);

/// What `samples.txt` has for one parser.
struct Target {
    name: &'static str,
    samples: Vec<&'static str>,
}

static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let target = |section: &'static str| {
        let mut lines = section.lines();
        Target { name: lines.next().expect("a section has a name"), samples: lines.map(str::trim_start).collect() }
    };
    include_str!("samples.txt").split("\n\n").skip(1).map(target).collect()
});

/// The statements at the top level of the programs in `tests/js`, roughly.
static STATEMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/js")).sort_by_file_name().into_iter();
    let scripts = files.flatten().filter(|file| file.path().extension().is_some_and(|it| it == "js" || it == "mjs"));
    let mut statements = Vec::<String>::new();
    for text in scripts.filter_map(|file| std::fs::read_to_string(file.path()).ok()) {
        for line in text.split_inclusive('\n').filter(|line| !line.starts_with(['/', '\n'])) {
            match statements.last_mut().filter(|_| line.starts_with([' ', '}', ')', ']'])) {
                Some(last) => last.push_str(line),
                None => statements.push(line.to_owned()),
            }
        }
    }
    statements
});

const ODD_TEXTS: [&str; 24] = [
    "\0",
    "\n",
    "\r",
    " ",
    "\\",
    "\u{2028}",
    "\u{feff}",
    "é",
    "İ",
    "€",
    "😀",
    "\\u{",
    "\\ud800",
    "0",
    "-",
    "+",
    ".",
    "e",
    "99999999999999999999",
    "4294967295",
    "2147483648",
    "65536",
    "%",
    "\u{7f}",
];

fn sample(target: &Target, random: &mut Rng) -> String {
    match (target.name, random.u8(..8)) {
        ("script" | "module", 0) => Program::generate(random).to_string(),
        ("script" | "module", 1..4) => STATEMENTS[random.usize(..STATEMENTS.len())].clone(),
        _ => target.samples[random.usize(..target.samples.len())].to_owned(),
    }
}

/// Words, and single other characters.
fn tokens(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric()).map(String::from_iter).collect()
}

fn mutate(text: &mut Vec<String>, other: &[String], random: &mut Rng) {
    let mut span = |length: usize| {
        let start = random.usize(..=length);
        start..length.min(start + [0, 1, 1, 1, 2, 3, 5, 12][random.usize(..8)])
    };
    let (here, elsewhere, there) = (span(text.len()), span(text.len()), span(other.len()));
    let replacement =
        match random.u8(..16) {
            0 => return text.truncate(here.start),
            1..3 => Vec::new(),
            3..5 => vec![ODD_TEXTS[random.usize(..ODD_TEXTS.len())].to_owned()],
            5 => vec![char::from(random.u8(..128)).to_string()],
            6 => vec![text[here.clone()].concat().repeat(
                [2, 2, 3, 20, 300, 3000][random.usize(..6)].min(9000 / (1 + text[here.clone()].concat().len())),
            )],
            7 => vec![text[here.clone()].concat().chars().skip(1).collect()],
            8 => other.to_vec(),
            9..12 => text[elsewhere].to_vec(),
            _ => other[there].to_vec(),
        };
    text.splice(here, replacement);
}

fn generate(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    // The first four have the largest grammars.
    let count = if random.bool() { 4 } else { TARGETS.len() };
    let target = &TARGETS[random.usize(..count)];
    let mut text = tokens(&sample(target, &mut random));
    for _ in 0..[1, 1, 1, 2, 2, 3, 6][random.usize(..7)] {
        mutate(&mut text, &tokens(&sample(target, &mut random)), &mut random);
    }
    Case { mode: target.name.to_owned(), input: text.concat().into() }
}

fn shrink(seed: u64, fails: Fails) -> Case {
    let Case { mode, input } = generate(seed);
    let input = shrink_bytes(input, |input| fails(&Case { mode: mode.clone(), input: input.to_vec() }));
    Case { mode, input }
}

fn check(case: &Case) -> Outcome {
    let text = String::from_utf8_lossy(&case.input);
    let (stack_limit, debuggable) = (StackLimit::below_here(1 << 20), text.len().is_multiple_of(4));
    let options = CompileOptions { debuggable, ..CompileOptions::new(stack_limit) };
    let source = || Source::new("fuzzed", &*text);
    let is_accepted = match &case.mode[..] {
        "script" => compile_script(source(), options).is_ok_and(|script| compile_all(script, options)),
        "module" => compile_module(source(), options).is_ok_and(|module| compile_all(module.function, options)),
        "setting" => Settings::default().apply(&text).is_ok(),
        "wat" => damage_and_decode(&text),
        name => match call_built_in(name, &text) {
            Ok(is_accepted) => is_accepted,
            Err(Error::Timeout(_) | Error::OutOfMemory { .. }) if name == "regexp" => return Outcome::LeftOut,
            Err(error) => return Outcome::Failed(error.to_string()),
        },
    };
    Outcome::passed(&[(&format!("{} {}", case.mode, if is_accepted { "accepted" } else { "refused" }), true)])
}

/// Generates and verifies the bytecode of a function and of all those inside it.
fn compile_all(function: Rc<FunctionInfo>, options: CompileOptions) -> bool {
    let mut pending = vec![function];
    while let Some(function) = pending.pop() {
        let bytecode = match function.compile(options) {
            Ok(bytecode) => bytecode,
            Err(error) if error.kind == tierup_bytecode::CompileErrorKind::Syntax => panic!("a late error: {error:?}"),
            Err(_) => return false,
        };
        bytecode.verify().unwrap_or_else(|problem| panic!("{problem}\n{bytecode}"));
        pending.extend(bytecode.functions.iter().cloned());
    }
    true
}

/// Decodes a module's text, and then its binary form with each of some bytes changed.
fn damage_and_decode(text: &str) -> bool {
    let (bytes, mut random) = (wat::parse_str(text).unwrap_or_default(), Rng::with_seed(text.len() as u64));
    for position in random.choose_multiple(0..bytes.len(), 16) {
        let mut damaged = bytes.clone();
        damaged[position] ^= 1 << random.u8(..8);
        let _ = tierup_wasm::Module::new("fuzzed.wasm", damaged);
    }
    tierup_wasm::Module::new("fuzzed.wat", text.into()).is_ok()
}

fn call_built_in(name: &str, text: &str) -> Result<bool, Error> {
    let settings = settings(&format!("regexp.compile-threshold=40,{}", added_settings()));
    let timeout = (name == "regexp").then_some(SEARCH_TIME);
    let mut engine = Engine::new(Options { settings, timeout, node: true, ..Options::default() })?;
    let (check, arguments) = (engine.eval(include_str!("parsers.js"))?, [engine.to_js(name)?, engine.to_js(text)?]);
    let is_accepted = engine.call(&check, &arguments)?;
    engine.to_rust(&is_accepted)
}
