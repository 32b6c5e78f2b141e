//! A script of your own under criterion, in each tier: `cargo run --release --example criterion -- --bench`.

use criterion::Criterion;
use tierup::{Engine, Options, Settings, Tier};

fn main() -> Result<(), tierup::Error> {
    let mut criterion = Criterion::default().configure_from_args();
    for max_tier in Tier::ALL {
        let settings = Settings { max_tier, ..Settings::default() };
        let mut engine = Engine::new(Options { settings, ..Options::default() })?;
        let run = engine.eval("const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); () => fib(20)")?;
        criterion.bench_function(max_tier.name(), |bencher| bencher.iter(|| engine.call(&run, &[]).unwrap()));
    }
    Ok(())
}
