//! The backend from the outside: settings, counters, the limit word, and CLIF that really runs.

use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use tierup_backend::clif::{AbiParam, Function, InstBuilder, SourceLoc, types};
use tierup_backend::settings::SettingError;
use tierup_backend::*;

helper_table! {
    struct Helpers;
    fn triple(value: i64) -> i64 { value * 3 }
}

fn job() -> Job {
    let function = FunctionLabel::new(Language::Js, "f");
    Job { function, tier: Some(Tier::Baseline), target: Target::new(Effort::Quick) }
}

fn triple_plus(addend: i64) -> Function {
    let mut function = Function::new();
    function.signature.call_conv = Helper::CONVENTION;
    function.signature.params.push(AbiParam::new(types::I64));
    function.signature.returns.push(AbiParam::new(types::I64));
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.set_srcloc(SourceLoc::new(7));
    let argument = builder.block_params(entry)[0];
    let tripled = Helpers::triple.call(&mut builder, &[argument]).unwrap();
    let addend = builder.ins().iconst(types::I64, addend);
    let sum = builder.ins().iadd(tripled, addend);
    builder.ins().return_(&[sum]);
    function
}

fn run(code: &Code, argument: i64) -> i64 {
    // SAFETY: every function here has this signature, and `code` keeps it installed.
    let function = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(code.entry()) };
    function(argument)
}

#[test]
fn installed_code_runs_and_is_found_by_address_until_dropped() {
    let backend = Backend::default();
    let (mut compiled, ()) = backend.compile(&job(), || Ok((triple_plus(1), ()))).unwrap();
    compiled.set_payload(std::sync::Arc::new("owner"));
    let code = backend.install(vec![compiled]).unwrap().remove(0);
    assert_eq!(run(&code, 5), 16);
    let start = code.entry() as usize;
    let found = lookup(start + 1).unwrap();
    assert_eq!(found.payload::<&str>(), Some(&"owner"));
    assert!((start..start + found.size).any(|pc| found.source_location(pc) == Some(7)));
    drop(code);
    assert!(lookup(start).is_none_or(|other| other.payload::<&str>().is_none()));
}

#[test]
fn a_background_job_raises_its_interrupt() {
    let backend = Backend::default();
    let queue = CompileQueue::new(&backend, Some(Interrupt::JsCodeReady));
    queue.submit("key", job(), 1, || Ok((triple_plus(2), ())));
    while !backend.limit().take(Interrupt::JsCodeReady) {
        std::thread::yield_now();
    }
    let (code, ()) = queue.install_finished().remove(0).outcome.unwrap();
    assert_eq!(run(&code, 1), 5);
    assert_eq!(backend.events().stats().compiles.baseline, 1);
}

#[test]
fn a_panicking_job_is_an_event_and_spares_its_batch() {
    let backend = Backend::new(Settings { deterministic: true, ..Settings::default() });
    let queue = CompileQueue::new(&backend, None);
    queue.submit(0, job(), 1, || panic!("on purpose"));
    queue.submit(1, job(), 1, || Ok((triple_plus(4), ())));
    let finished = queue.install_finished();
    assert!(finished[0].outcome.is_err());
    assert_eq!(run(&finished[1].outcome.as_ref().unwrap().0, 1), 7);
    assert!(backend.events().stats().failed_compiles[0].cause.contains("on purpose"));
}

#[test]
fn an_interrupt_fails_the_poll_until_it_is_taken() {
    let limit = Limit::default();
    limit.set_stack_limit(100);
    assert!(limit.is_reached(99) && !limit.is_reached(100));
    limit.raise(Interrupt::Terminate);
    limit.mute();
    assert!(limit.is_reached(1000) && !limit.take(Interrupt::JsCodeReady) && limit.is_reached(1000));
    assert!(limit.take(Interrupt::Terminate) && !limit.is_reached(1000));
}

#[test]
fn settings_parse_and_suggest() {
    let mut settings = Settings::default();
    settings.apply("gc.stress=5").unwrap();
    assert_eq!(settings.gc_stress, 5);
    let unknown = SettingError::UnknownKey { key: "gc.stres".into(), nearest: "gc.stress" };
    assert_eq!(settings.apply("gc.stres=1"), Err(unknown));
    assert!(matches!(settings.apply("gc.stress=often"), Err(SettingError::BadValue { .. })));
    assert!(settings.listing().contains("gc.stress"));
}

#[test]
fn deopts_are_counted_by_site_and_reason() {
    let events = Events::new(true);
    for reason in ["not-int32", "overflow", "not-int32"] {
        events.record(Event::Deopt { site: job().function, reason });
    }
    let counts: Vec<_> = events.stats().deopts.into_iter().map(|row| (row.reason, row.count)).collect();
    assert_eq!(counts, [("not-int32".to_owned(), 2), ("overflow".to_owned(), 1)]);
    assert_eq!(events.chrome_trace()["traceEvents"][1]["name"], "deopt f: overflow");
}
