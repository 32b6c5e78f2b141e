//! The engine's phases, one at a time, under criterion. They are short by default; its options make them longer.
//!
//! Each benchmark makes its engine only when it first runs, so that a filter skips the set-up too.

use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use tierup::{Engine, Handle, Options, Settings, Stats, Tier};
use tierup_backend::Backend;
use tierup_heap::CollectionKind;
use tierup_suites::catalog::core::{JS, WASM};
use tierup_syntax::{Arena, Goal, Names, StackLimit};
use tierup_wasm::{Func, Instance, Module, Store};

fn script() -> &'static str {
    str::from_utf8(JS.iter().find(|program| program.name == "ray-tracer").unwrap().contents).unwrap()
}

fn module() -> &'static [u8] {
    WASM.iter().find(|program| program.name == "lzss").unwrap().contents
}

/// A program in its own engine, with a `run` to call.
enum Program {
    Js(Engine, Handle),
    Wasm(Backend, Rc<Store>, Func),
}

impl Program {
    fn js(source: &str, settings: Settings) -> Self {
        let mut engine = Engine::new(Options { settings, ..Options::default() }).unwrap();
        engine.eval(source).unwrap();
        let run = engine.eval("if (typeof setup === 'function') setup(); run").unwrap();
        Self::Js(engine, run)
    }

    fn wasm(settings: Settings) -> Self {
        let backend = Backend::new(settings);
        let store = Store::new(&backend).unwrap();
        let instance = Instance::new(&store, &Module::new("lzss", module().to_vec()).unwrap(), &[]).unwrap();
        let run = instance.function(&store, "run").unwrap();
        Self::Wasm(backend, store, run)
    }

    fn run(&mut self) {
        match self {
            Self::Js(engine, run) => drop(engine.call(run, &[]).unwrap()),
            Self::Wasm(_, store, run) => drop(run.call(store, &[]).unwrap()),
        }
    }

    fn stats(&self) -> Stats {
        match self {
            Self::Js(engine, _) => engine.stats(),
            Self::Wasm(backend, ..) => backend.events().stats(),
        }
    }
}

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group
}

fn start(criterion: &mut Criterion) {
    group(criterion, "start").bench_function("js", |bencher| {
        bencher.iter(|| drop(Engine::new(Options::default()).unwrap().eval("1 + 1").unwrap()));
    });
}

/// The core suite's scripts, as far as loading takes them: their functions are checked, and not yet compiled.
fn parse(criterion: &mut Criterion) {
    let options = tierup_syntax::Options::new(StackLimit::below_here(1 << 20));
    let mut group = group(criterion, "parse");
    group.throughput(Throughput::Bytes(JS.iter().map(|program| program.contents.len() as u64).sum()));
    group.bench_function("js", |bencher| {
        bencher.iter(|| {
            for program in JS {
                let (arena, mut names) = (Arena::new(), Names::default());
                black_box(tierup_syntax::parse(program.contents, Goal::Script, &mut names, &arena, options).unwrap());
            }
        });
    });
}

fn validate(criterion: &mut Criterion) {
    let mut group = group(criterion, "validate");
    group.throughput(Throughput::Bytes(WASM.iter().map(|program| program.contents.len() as u64).sum()));
    group.bench_function("wasm", |bencher| {
        bencher.iter(|| {
            for program in WASM {
                black_box(Module::from_binary(program.name, program.contents.to_vec()).unwrap());
            }
        });
    });
}

/// A compiler needs the feedback of a running program, so this takes the engine's own account of its time.
fn compile(criterion: &mut Criterion) {
    let mut group = group(criterion, "compile");
    let js: fn(Settings) -> Program = |settings| Program::js(script(), settings);
    for (language, load) in [("js", js), ("wasm", Program::wasm)] {
        for tier in [Tier::Baseline, Tier::Optimizing] {
            let once = |_| {
                let eager = language == "wasm";
                let mut program = load(Settings { max_tier: tier, deterministic: true, eager, ..Settings::default() });
                program.run();
                Duration::from_nanos(program.stats().compile_ns[tier])
            };
            group.bench_function(format!("{language}/{tier}"), |bencher| {
                bencher.iter_custom(|count| (0..count).map(once).sum())
            });
        }
    }
}

/// A minor collection finds a tenth of 20,000 new objects alive, and a major one marks 200,000 old ones besides.
fn collect(criterion: &mut Criterion) {
    const HEAP: &str = "
        const old = Array.from({ length: 200000 }, (_, id) => ({ id })), young = [];
        function run() { for (let id = 0; id < 20000; id++) young[id % 2000] = { id, parent: old[id] }; }";
    let mut group = group(criterion, "collect");
    for (name, kind) in [("minor", CollectionKind::Minor), ("major", CollectionKind::Major)] {
        let mut program = None;
        let mut once = || {
            let program = program.get_or_insert_with(|| Program::js(HEAP, Settings::default()));
            program.run();
            let Program::Js(engine, _) = program else { unreachable!() };
            let start = Instant::now();
            engine.vm().heap.collect(kind);
            start.elapsed()
        };
        group.bench_function(name, |bencher| bencher.iter_custom(|count| (0..count).map(|_| once()).sum()));
    }
}

fn workload(criterion: &mut Criterion) {
    let mut group = group(criterion, "workload");
    let mut each_tier = |name: &str, load: &dyn Fn(Settings) -> Program| {
        for tier in Tier::ALL {
            let mut program = None;
            group.bench_function(format!("{name}/{tier}"), |bencher| {
                let program = program.get_or_insert_with(|| load(Settings { max_tier: tier, ..Settings::default() }));
                bencher.iter(|| program.run());
            });
        }
    };
    each_tier("js", &|settings| Program::js(script(), settings));
    each_tier("wasm", &Program::wasm);
    if let Some(file) = std::env::var_os("TIERUP_WORKLOAD") {
        each_tier("file", &|settings| Program::js(&std::fs::read_to_string(&file).unwrap(), settings));
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_millis(700))
        .sample_size(10)
        .nresamples(10_000)
        .without_plots()
        .configure_from_args();
    for phase in [start, parse, validate, compile, collect, workload] {
        phase(&mut criterion);
    }
    criterion.final_summary();
}
