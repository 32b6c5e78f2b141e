//! Generated programs that warm a function up and then change what it assumed. Each runs in the interpreter and under
//! settings that its seed chooses, and must observe the same in both.

use std::cell::RefCell;
use std::time::Duration;

use fastrand::Rng;
use tierup::host::inspect::inspect;
use tierup::{Engine, Error, Options, Settings, Stats, Tier};
use tierup_vm::{Call, JsResult, List, Member, Value, Vm, trace_fields};

use super::program::Program;
use super::{Case, Fails, Outcome, Subject, added_settings, compare, settings};

pub static SUBJECT: Subject =
    Subject { name: "javascript", extension: "js", usual_seeds: 0..1000, generate, check, shrink };

/// A program that takes longer in the interpreter, or observes more, has a value that doubles on every call.
const REFERENCE_TIME: Duration = Duration::from_secs(2);
const MAX_OBSERVATION: usize = 20_000;

fn choose_mode(random: &mut Rng) -> String {
    let threshold = [4, 10, 22, 22, 22, 22][random.usize(..6)];
    let mut mode = match random.u8(..40) {
        0 => "tier=baseline,eager=true".to_owned(),
        1 => "eager=true".to_owned(),
        2..5 => format!("tier=baseline,js.baseline-threshold={threshold}"),
        5..7 => format!("js.baseline-threshold=2,js.optimize-threshold={threshold}"),
        _ => format!("js.baseline-threshold=1000000,js.optimize-threshold={threshold}"),
    };
    let extras = [
        // Code that outlives its failed guards meets every odd operand for the price of one compile.
        (0.7, format!("js.tolerated-deopts={}", [6, 1000, 1000, 1000][random.usize(..4)])),
        (0.2, format!("js.fail-guards={}", random.u32(2..40))),
        (0.65, "optimizer.cranelift=false".to_owned()),
        (0.15, format!("{}=false", random.choice(Settings::optimizer_passes()).expect("there are passes"))),
        (0.7, format!("js.array-loop-threshold={}", random.u32(1..20))),
        (0.01, format!("gc.stress={},gc.verify=true,gc.move=true", random.u32(40..200))),
        (0.02, "backend.verify=true".to_owned()),
    ];
    for (_, extra) in extras.iter().filter(|(share, _)| random.f32() < *share) {
        mode = format!("{mode},{extra}");
    }
    format!("{mode},{}", added_settings()).trim_end_matches(',').to_owned()
}

fn plan(seed: u64) -> (String, Program) {
    let mut random = Rng::with_seed(seed);
    (choose_mode(&mut random), Program::generate(&mut random))
}

fn generate(seed: u64) -> Case {
    let (mode, program) = plan(seed);
    Case { mode, input: program.to_string().into() }
}

fn shrink(seed: u64, fails: Fails) -> Case {
    let (mode, mut program) = plan(seed);
    program.shrink(&mut |program| fails(&Case { mode: mode.clone(), input: program.to_string().into() }));
    Case { mode, input: format!("{}{program}", include_str!("driver.js")).into() }
}

fn check(case: &Case) -> Outcome {
    let source = std::str::from_utf8(&case.input).expect("a program is text");
    let reference =
        Options { settings: settings("tier=interpreter"), timeout: Some(REFERENCE_TIME), ..Options::default() };
    let expected = match run(source, reference) {
        Ok((expected, _)) => expected,
        Err(Error::Timeout(_) | Error::OutOfMemory { .. } | Error::Exit(_)) => return Outcome::LeftOut,
        // Shrinking must not turn a fault into a program that merely lacks a declaration.
        Err(Error::Uncaught(error)) if error.text.contains("is not defined") => return Outcome::LeftOut,
        Err(error) => return Outcome::Failed(format!("in the interpreter: {error}")),
    };
    let settings = settings(&case.mode);
    let may_optimize = settings.max_tier == Tier::Optimizing;
    // The interpreter's live data was within the limit, but that of compiled code may differ a little.
    let settings = Settings { gc_max_bytes: 4 * settings.gc_max_bytes, ..settings };
    let (observed, stats) = match run(source, Options { settings, ..Options::default() }) {
        Ok(run) => run,
        Err(error) => return Outcome::Failed(error.to_string()),
    };
    if let Err(problem) = compare(&expected, &observed, &stats) {
        return Outcome::Failed(problem);
    }
    let reasons: Vec<String> = stats.deopts.iter().map(|deopt| format!("deopt: {}", deopt.reason)).collect();
    let mut facts = vec![
        ("allowed the optimizer", may_optimize),
        ("ran baseline code", stats.functions.baseline > 0),
        ("ran optimized code", stats.functions.optimizing > 0),
        ("deoptimized, not counting forced failures", stats.deopts.iter().any(|deopt| deopt.reason != "forced")),
        ("entered compiled code at a loop", stats.osr_entries > 0),
        ("had code invalidated", stats.invalidations > 0),
    ];
    facts.extend(reasons.iter().map(|reason| (reason.as_str(), true)));
    facts.sort_unstable();
    facts.dedup();
    Outcome::passed(&facts)
}

fn run(source: &str, options: Options) -> Result<(Vec<String>, Stats), Error> {
    let mut engine = Engine::new(options)?;
    let vm = engine.vm();
    vm.install(vm.global(), &DRIVER);
    engine.eval(source)?;
    Ok((engine.vm().state::<Driver>().observations.take(), engine.stats()))
}

/// The state of the functions that `driver.js` describes.
#[derive(Default)]
struct Driver {
    observations: RefCell<Vec<String>>,
    armed: Value,
    hooks_left: i32,
}
trace_fields!(Driver { armed });

static DRIVER: [Member; 4] = [
    Member::method("note", 1, |vm, call| note(vm, call.arg(0))),
    Member::method("repeat", 2, repeat),
    Member::method("arm", 2, |vm, call| {
        let (count, driver) = (call.arg(0).to_int32(vm)?, vm.state::<Driver>());
        (driver.edit().hooks_left, driver.edit().armed) = (count, call.arg(1));
        Ok(Value::UNDEFINED)
    }),
    Member::method("hook", 1, |vm, call| {
        let driver = vm.state::<Driver>();
        driver.edit().hooks_left -= 1;
        if driver.hooks_left == 0 {
            vm.call(driver.armed, Value::UNDEFINED, &[])?;
        }
        Ok(call.arg(0))
    }),
];

fn note(vm: &mut Vm, value: Value) -> JsResult<Value> {
    let is_long = value.as_string().is_some_and(|text| text.len() > MAX_OBSERVATION);
    match (!is_long).then(|| inspect(vm, value)).transpose()?.filter(|text| text.len() <= MAX_OBSERVATION) {
        Some(text) => vm.state::<Driver>().observations.borrow_mut().push(text),
        None => return Err(tierup::host::exit(vm, 1)),
    }
    Ok(Value::UNDEFINED)
}

fn repeat(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    for turn in 0..call.arg(0).to_int32(vm)? as u32 {
        let mut arguments = List::new();
        for column in call.rest(2) {
            let length = column.get(vm, vm.key_for("length"))?.to_int32(vm)? as u32;
            let argument = column.get(vm, tierup_vm::PropertyKey::from_u64(vm, (turn % length).into()))?;
            arguments.push(vm, argument);
        }
        let result = vm.call(call.arg(1), Value::UNDEFINED, &arguments).or_else(|throw| vm.catch(throw))?;
        note(vm, result)?;
    }
    Ok(Value::UNDEFINED)
}
