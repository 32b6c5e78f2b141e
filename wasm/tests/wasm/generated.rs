//! Random programs, whose results every tier must agree on. They aim at what the interpreter's translator defers or
//! fuses: pending reads of locals, accumulators, and values carried by branches.

use fastrand::Rng;
use tierup_wasm::Value;

use crate::{MODES, Program};

const LOCALS: usize = 6;

struct Generator {
    random: Rng,
    /// How many labels that take an `i32` enclose this point.
    labels: usize,
}

impl Generator {
    fn pick(&mut self, choices: &'static str) -> &'static str {
        self.random.choice(choices.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn labelled(&mut self, depth: u32) -> String {
        self.labels += 1;
        let body = self.value(depth);
        self.labels -= 1;
        body
    }

    /// Instructions that push one `i32`.
    fn value(&mut self, depth: u32) -> String {
        let (local, constant) = (self.random.usize(..LOCALS), self.random.i32(-3..40));
        let label = self.random.usize(..self.labels);
        let Some(depth) = depth.checked_sub(1) else {
            return if self.random.u8(..3) == 0 {
                format!("i32.const {constant}")
            } else {
                format!("local.get {local}")
            };
        };
        let depth = if self.random.u8(..4) == 0 { depth / 2 } else { depth };
        let (a, b) = (self.value(depth), self.value(depth / 2));
        let (a, b) = if self.random.bool() { (a, b) } else { (b, a) };
        match self.random.u8(..16) {
            0..4 => format!("{a} {b} i32.{}", self.pick("add add sub mul and xor shl rotr lt_s ge_u eq")),
            4 => format!("{a} {b} local.tee {local} i32.add"),
            5 => format!("{a} {b} local.set {local} i32.{}", self.pick("eqz popcnt extend8_s")),
            6 => format!("{a} {b} {} select", self.value(depth / 2)),
            7 => format!(
                "{a} {b} i32.{} if (result i32) {} else {} end i32.const 1 i32.add",
                self.pick("and lt_u"),
                self.labelled(depth / 2),
                self.labelled(depth / 2)
            ),
            8 => format!("{a} block (result i32) {} end i32.xor", self.labelled(depth)),
            9 => format!("{a} {b} i32.const 7 i32.and i32.eqz br_if {label}"),
            10 => format!("{a} {b} i32.const {constant} i32.shl i32.add"),
            11 => format!(
                "{a} i32.const 252 i32.and {b} i32.store local.get {local} i32.const 255 i32.and i32.const 3 i32.add i32.load16_s"
            ),
            12 => format!(
                "{a} f64.convert_i32_s {b} f64.convert_i32_u f64.sub i64.reinterpret_f64 i64.const 30 i64.shr_u i32.wrap_i64"
            ),
            13 => format!("{a} {b} call $swap i32.sub"),
            14 => format!("{a} i32x4.splat {b} i32x4.replace_lane 1 i64x2.extract_lane 0 i64.popcnt i32.wrap_i64"),
            _ => format!(
                "{}{a} {b} local.set {local}{}",
                format!("local.get {local} ").repeat(40),
                " i32.add".repeat(40)
            ),
        }
    }
}

#[test]
fn every_tier_agrees_on_random_programs() {
    for seed in 0..40 {
        let mut generator = Generator { random: Rng::with_seed(seed), labels: 1 };
        let steps: String = (0..LOCALS)
            .map(|local| format!("block (result i32) {} end local.set {local}\n", generator.value(5)))
            .collect();
        let text = format!(
            r#"(module (memory 1)
              (func $swap (param i32 i32) (result i32 i32) local.get 1 local.get 0)
              (func (export "run") (param i32 i32) (result i32) (local i32 i32 i32 i32) (local $turn i32) (local $hash i32)
                loop {steps}
                  (local.set $hash (i32.add (i32.mul (local.get $hash) (i32.const 31)) (i32.xor (local.get 0) (local.get 5))))
                  (local.set 1 (i32.add (local.get 1) (local.get $hash)))
                  (br_if 0 (i32.lt_u (local.tee $turn (i32.add (local.get $turn) (i32.const 1))) (i32.const 400)))
                end local.get $hash))"#
        );
        let results =
            MODES.map(|mode| Program::new(mode, &text).call("run", &[Value::I32(12345), Value::I32(-7)]).unwrap());
        assert!(results.iter().all(|result| *result == results[0]), "seed {seed}: {results:?}\n{text}");
    }
}
