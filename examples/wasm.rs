//! A WebAssembly module that calls a Rust function, and the events that it causes as it gets hot.

use tierup::{Engine, Event, Options, Settings};

const MODULE: &str = r#"
    (module
      (import "host" "weight" (func $weight (param i32) (result i32)))
      (func (export "total") (param $n i32) (result i32) (local $sum i32)
        (loop $next
          (local.set $sum (i32.add (local.get $sum) (call $weight (local.get $n))))
          (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
        (local.get $sum)))"#;

fn main() -> Result<(), tierup::Error> {
    let settings = Settings { deterministic: true, ..Settings::default() };
    let mut engine = Engine::new(Options { settings, ..Options::default() })?;
    let events = engine.events().subscribe();

    let weight = engine.function(|context, arguments| {
        let n = arguments.first().and_then(|n| n.as_number()).unwrap_or(0.0);
        Ok(context.number(n % 3.0))
    });
    let (imports, host) = (engine.object(), engine.object());
    engine.set(&host, "weight", &weight)?;
    engine.set(&imports, "host", &host)?;

    let module = engine.wasm_module(MODULE)?;
    let exports = engine.wasm_exports(&module, Some(&imports))?;
    let count = engine.number(30_000.0);
    let total = engine.call_method(&exports, "total", &[count])?;
    assert_eq!(total.as_number(), Some(30_000.0));

    for timed in events.try_iter() {
        if let Event::Compiled { function, tier, code_bytes, .. } = timed.event {
            println!("{:?}: {} compiled by the {tier} tier, {code_bytes} bytes", timed.at, function.name);
        }
    }
    Ok(())
}
