//! Calls both ways between Rust and JavaScript, with serde values, a promise and a time limit.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierup::{Engine, Error, Options};

#[derive(Serialize)]
struct Line {
    item: &'static str,
    count: u32,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Invoice {
    lines: usize,
    cents: u32,
}

const SCRIPT: &str = "
    async function invoice(lines) {
        const cents = lines.reduce((sum, line) => sum + line.count * priceOf(line.item), 0);
        return { lines: lines.length, cents };
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut engine = Engine::new(Options::default())?;
    let globals = engine.globals();

    let price_of = engine.function(|context, arguments| {
        let item = arguments.first().ok_or_else(|| Error::Message("priceOf needs an item".into()))?;
        match context.to_rust::<String>(item)?.as_str() {
            "tea" => context.to_js(&250),
            "cake" => context.to_js(&400),
            other => Err(Error::Message(format!("{other} is not for sale"))),
        }
    });
    engine.set(&globals, "priceOf", &price_of)?;
    engine.eval_named("invoice.js", SCRIPT.into())?;

    let lines = engine.to_js(&[Line { item: "tea", count: 2 }, Line { item: "cake", count: 1 }])?;
    let promise = engine.call_method(&globals, "invoice", &[lines])?;
    let result = engine.wait_for(&promise)?;
    let invoice: Invoice = engine.to_rust(&result)?;
    assert_eq!(invoice, Invoice { lines: 2, cents: 900 });
    println!("{invoice:?}");

    let _limit = engine.interrupter().after(Duration::from_millis(50))?;
    println!("{}", engine.eval("for (;;);").unwrap_err());
    Ok(())
}
