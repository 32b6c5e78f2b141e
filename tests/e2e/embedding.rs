//! The library's API, as a program that embeds the engine uses it.

use std::collections::BTreeMap;
use std::time::Duration;

use tierup::{Engine, Error, Options, Settings};

fn engine() -> Engine {
    let settings =
        Settings { gc_stress: 50, gc_verify: true, gc_move: true, gc_max_bytes: 32 << 20, ..Settings::default() };
    Engine::new(Options { settings, ..Options::default() }).unwrap()
}

fn text_of(engine: &mut Engine, code: &str) -> String {
    let value = engine.eval(code).unwrap();
    engine.to_text(&value).unwrap()
}

crate::tests! {
    fn handles_survive_collections_and_their_engine() {
        let mut engine = engine();
        let handles: Vec<_> = (0..50).map(|index| engine.eval(&format!("({{ n: 'v' + {index} }})")).unwrap()).collect();
        let kept = handles[49].clone();
        drop(handles);
        engine.collect_garbage();
        assert_eq!(engine.inspect(&kept).unwrap(), "{ n: 'v49' }");
        drop(engine);
        assert_eq!(kept.as_number(), None);
    }

    fn values_convert_both_ways() {
        let mut engine = engine();
        let original = BTreeMap::from([("é".to_owned(), vec![Some(1.5), None])]);
        let value = engine.to_js(&original).unwrap();
        assert_eq!(engine.to_rust::<BTreeMap<String, Vec<Option<f64>>>>(&value).unwrap(), original);
        assert!(matches!(engine.to_rust::<u8>(&value), Err(Error::Conversion(_))));
        let bytes = engine.bytes(&[1, 2, 3]).unwrap();
        let reversed = engine.call_method(&bytes, "toReversed", &[]).unwrap();
        assert_eq!(engine.to_bytes(&reversed).unwrap(), [3, 2, 1]);
    }

    fn exceptions_pass_through_a_rust_function_unchanged() {
        let mut engine = engine();
        let globals = engine.globals();
        let relay = engine.function(|context, arguments| match arguments.first() {
            Some(callback) => context.call(callback, &[]),
            None => Err(Error::Message("no callback".into())),
        });
        engine.set(&globals, "relay", &relay).unwrap();
        assert_eq!(text_of(&mut engine, "var token = {}; try { relay(() => { throw token }) } catch (e) { e === token }"), "true");
        assert_eq!(text_of(&mut engine, "try { relay() } catch (e) { e }"), "Error: no callback");
        assert!(matches!(engine.eval("try { relay(() => quit(3)) } catch {}"), Err(Error::Exit(3))));
    }

    fn the_thrown_value_can_be_read() {
        let mut engine = engine();
        let Err(Error::Uncaught(exception)) = engine.eval("throw { code: 7 }") else { panic!() };
        let thrown = engine.thrown(&exception).unwrap();
        assert_eq!(engine.get(&thrown, "code").unwrap().as_number(), Some(7.0));
    }

    fn a_panic_passes_through_a_script_that_cannot_catch_it() {
        let mut engine = engine();
        let (globals, fail) = (engine.globals(), engine.function(|_, _| std::panic::resume_unwind(Box::new(7))));
        engine.set(&globals, "fail", &fail).unwrap();
        let run = std::panic::AssertUnwindSafe(|| engine.eval("try { [1].map(fail) } catch { var caught = 1 }"));
        assert_eq!(std::panic::catch_unwind(run).unwrap_err().downcast_ref(), Some(&7));
        assert_eq!(text_of(&mut engine, "caught"), "undefined");
    }

    fn a_time_limit_passes_through_a_rust_function_that_a_job_called() {
        let mut engine = engine();
        let (globals, spin) = (engine.globals(), engine.function(|context, _| context.eval("for (;;);")));
        engine.set(&globals, "spin", &spin).unwrap();
        engine.eval("Promise.resolve().then(spin).catch(() => {})").unwrap();
        let _limit = engine.interrupter().after(Duration::from_millis(10)).unwrap();
        assert!(matches!(engine.run_jobs(), Err(Error::Timeout(_))));
        assert_eq!(text_of(&mut engine, "6 * 7"), "42");
    }

    fn a_time_limit_that_ran_out_between_calls_ends_with_its_watchdog() {
        let mut engine = engine();
        let limit = engine.interrupter().after(Duration::ZERO).unwrap();
        while !engine.vm().limit().is_pending(tierup_backend::Interrupt::Terminate) {
            std::thread::yield_now();
        }
        drop(limit);
        assert_eq!(text_of(&mut engine, "for (var i = 0; i < 9; i++); i"), "9");
    }

    fn what_belongs_to_another_engine_is_refused() {
        let (mut one, mut other) = (engine(), engine());
        let [Err(Error::Uncaught(first)), Err(_)] = [one.eval("throw 1"), other.eval("throw 2")] else { panic!() };
        assert!(other.thrown(&first).is_none());
        let object = one.object();
        drop(one);
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| other.get(&object, "a"))).is_err());
        assert_eq!(text_of(&mut other, "6 * 7"), "42");
    }

    fn a_panic_in_dropping_a_rust_function_leaves_the_collector_whole() {
        struct Fragile;
        impl Drop for Fragile {
            fn drop(&mut self) {
                std::panic::resume_unwind(Box::new(()));
            }
        }
        let mut engine = engine();
        for fragile in [(); 10].map(|()| std::rc::Rc::new(Fragile)) {
            engine.function(move |context, _| Ok(context.number(std::rc::Rc::strong_count(&fragile) as f64)));
        }
        engine.collect_garbage();
        assert_eq!(text_of(&mut engine, "6 * 7"), "42");
    }

    fn each_thread_has_its_own_engine() {
        let sum = |n: u32| move || text_of(&mut engine(), &format!("var s = 0; for (let i = 0; i < 1e5; i++) s += {n}; s"));
        let threads = [1, 2, 3].map(|n| std::thread::spawn(sum(n)));
        assert_eq!(threads.map(|thread| thread.join().unwrap()), ["100000", "200000", "300000"]);
    }

    fn a_subscriber_hears_events_as_they_happen() {
        let mut engine = Engine::new(Options::default()).unwrap();
        let events = engine.events().subscribe();
        engine.collect_garbage();
        assert!(events.try_iter().any(|timed| matches!(timed.event, tierup::Event::Collection { .. })));
    }

    fn a_bad_module_is_an_error() {
        assert!(engine().wasm_module("(module (func").unwrap_err().to_string().contains("expected"));
        assert!(engine().wasm_module(b"\0asm\x01\0\0\0\xff").unwrap_err().to_string().contains("CompileError"));
    }

    fn dead_functions_shapes_and_names_are_freed() {
        let settings = Settings { eager: true, max_tier: tierup::Tier::Baseline, ..Settings::default() };
        let mut engine = Engine::new(Options { settings, ..Options::default() }).unwrap();
        let round = "for (let i = 0; i < 100; i++, n++) Function(`return { name${n}: '${'x'.repeat(5000)}' }`)()";
        engine.eval("var n = 0").unwrap();
        let sizes = [(); 3].map(|()| {
            engine.eval(round).unwrap();
            engine.collect_garbage();
            engine.heap_bytes()
        });
        assert!(sizes[2] < sizes[0] + 200_000, "{sizes:?}");
    }

    fn an_error_gives_its_place() {
        let Err(Error::Uncaught(exception)) = engine().eval_named("a.js", "\n  throw 'plain'".into()) else { panic!() };
        let location = exception.location.unwrap();
        assert_eq!((location.file.as_str(), location.line, location.column), ("a.js", 2, 3));
    }

    fn waiting_for_a_promise_runs_the_event_loop() {
        let mut engine = engine();
        let mut wait = |code| engine.eval(code).and_then(|promise| engine.wait_for(&promise));
        assert_eq!(wait("new Promise(resolve => setTimeout(resolve, 1, 7))").unwrap().as_number(), Some(7.0));
        assert!(wait("Promise.reject(Error('why'))").unwrap_err().to_string().contains("why"));
        assert!(wait("new Promise(() => {})").unwrap_err().to_string().contains("never settled"));
    }

    fn realms_have_their_own_globals() {
        let mut engine = engine();
        let realm = engine.new_realm();
        let array = engine.in_realm(&realm, |context| context.eval("var inside = 1; []")).unwrap();
        let globals = engine.globals();
        engine.set(&globals, "foreign", &array).unwrap();
        assert_eq!(text_of(&mut engine, "[typeof inside, foreign instanceof Array]"), "undefined,false");
    }

    fn an_engine_runs_again_after_each_kind_of_termination() {
        let settings = Settings { gc_max_bytes: 16 << 20, ..Settings::default() };
        let mut engine = Engine::new(Options { settings, ..Options::default() }).unwrap();
        let interrupter = engine.interrupter();
        let thread = std::thread::spawn(move || interrupter.interrupt());
        assert!(matches!(engine.eval("for (;;);"), Err(Error::Interrupted)));
        thread.join().unwrap();
        let _limit = engine.interrupter().after(Duration::from_millis(10)).unwrap();
        assert!(matches!(engine.eval("for (;;);"), Err(Error::Timeout(_))));
        assert!(matches!(engine.eval("for (let a = [];;) a.push([a, a, a])"), Err(Error::OutOfMemory { .. })));
        assert_eq!(text_of(&mut engine, "6 * 7"), "42");
    }
}
