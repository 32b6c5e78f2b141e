//! That functions reach the tiers they should, and that traps look the same in all of them.

use tierup_backend::Interrupt;
use tierup_wasm::{Error, Trap, TrapKind, Value};

use crate::{MODES, Program};

const LOOPS: &str = r#"(module
  (func $mix (export "mix") (param i32 i32) (result i32) (i32.add (i32.rotl (local.get 0) (i32.const 5)) (local.get 1)))
  (func (export "calls") (param $n i32) (result i32) (local $hash i32)
    (if (i32.eqz (local.get $n)) (then (return (i32.const 0))))
    (i32.const 1)
    (loop $next
      (local.set $hash (call $mix (local.get $hash) (local.get $n)))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (i32.mul (local.get $hash)))
  (func (export "nested") (param $n i32) (result i32 f64) (local $i i32) (local $hash i32) (local $count f64)
    (loop $outer
      (local.set $i (i32.const 1000))
      (loop $inner
        (local.set $hash (i32.add (i32.rotl (local.get $hash) (i32.const 5)) (local.get $i)))
        (br_if $inner (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
      (local.set $count (f64.add (local.get $count) (f64.const 1)))
      (br_if $outer (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $hash) (local.get $count))
  (func (export "spin") (loop $again (br $again)))
  (func $tail (export "spin_in_calls") (return_call $tail)))"#;

fn hash(inputs: impl Iterator<Item = i32>) -> Value {
    Value::I32(inputs.fold(0, |hash: i32, input| hash.rotate_left(5).wrapping_add(input)))
}

#[test]
fn a_long_call_enters_compiled_code_in_its_loop() {
    let program = Program::new("deterministic=true", LOOPS);
    let expected = [hash((0..200).flat_map(|_| (1..=1000).rev())), Value::F64(200.0)];
    assert_eq!(program.call("nested", &[Value::I32(200)]).unwrap(), expected);
    let stats = program.store.backend().events().stats();
    assert_eq!((stats.osr_entries, stats.functions.interpreter, stats.functions.optimizing), (1, 1, 1));
}

#[test]
fn a_long_call_leaves_baseline_code_in_its_loop() {
    let program = Program::new("deterministic=true wasm.baseline-threshold=200 wasm.optimize-threshold=3000", LOOPS);
    let stats = || program.store.backend().events().stats();
    while stats().functions.baseline == 0 {
        program.call("nested", &[Value::I32(1)]).unwrap();
    }
    assert_eq!((stats().osr_entries, stats().functions.optimizing), (0, 0));
    let expected = [hash((0..200).flat_map(|_| (1..=1000).rev())), Value::F64(200.0)];
    assert_eq!(program.call("nested", &[Value::I32(200)]).unwrap(), expected);
    assert_eq!((stats().osr_entries, stats().functions.optimizing), (1, 1));
}

#[test]
fn a_function_that_is_called_often_passes_through_every_tier() {
    let program = Program::new("deterministic=true wasm.baseline-threshold=200 wasm.optimize-threshold=2000", LOOPS);
    assert_eq!(program.call("calls", &[Value::I32(50_000)]).unwrap(), [hash((1..=50_000).rev())]);
    let stats = program.store.backend().events().stats();
    assert!(stats.functions.baseline >= 1 && stats.functions.optimizing >= 1, "{stats:?}");
    assert_eq!(stats.osr_entries, 0, "the loop has an operand under it");
}

#[test]
fn a_function_that_was_never_interpreted_can_be_entered_at_a_loop() {
    let program = Program::new("deterministic=true wasm.baseline-threshold=0 wasm.optimize-threshold=100", LOOPS);
    let expected = [hash((0..200).flat_map(|_| (1..=1000).rev())), Value::F64(200.0)];
    for _ in 0..2 {
        assert_eq!(program.call("nested", &[Value::I32(200)]).unwrap(), expected);
    }
    let stats = program.store.backend().events().stats();
    assert!(stats.functions.interpreter == 0 && stats.osr_entries > 0, "{stats:?}");
}

#[test]
fn the_highest_tier_is_respected() {
    // Baseline code is made for the function, and to enter its loop.
    for (mode, compiles) in [("tier=interpreter", (0, 0)), ("tier=baseline deterministic=true", (2, 0))] {
        let program = Program::new(mode, LOOPS);
        program.call("nested", &[Value::I32(100)]).unwrap();
        let stats = program.store.backend().events().stats();
        assert_eq!((stats.compiles.baseline, stats.compiles.optimizing), compiles);
    }
}

fn trap(outcome: tierup_wasm::Result<Vec<Value>>) -> Trap {
    match outcome {
        Err(Error::Trap(trap)) => trap,
        other => panic!("expected a trap, found {other:?}"),
    }
}

#[test]
fn endless_code_can_be_interrupted() {
    for mode in MODES {
        for name in ["spin", "spin_in_calls"] {
            let program = Program::new(&format!("{mode} wasm.interruptible=true"), LOOPS);
            let backend = program.store.backend().clone();
            let interrupter = std::thread::spawn(move || {
                std::thread::sleep(std::time::Duration::from_millis(20));
                backend.limit().raise(Interrupt::Terminate);
            });
            assert_eq!(trap(program.call(name, &[])).kind, TrapKind::Interrupted);
            interrupter.join().unwrap();
        }
    }
}

#[test]
fn a_conditional_unreachable_has_its_own_offset_in_every_tier() {
    let text = r#"(module (func (export "check") (param i32) (if (local.get 0) (then unreachable))))"#;
    let traps = MODES.map(|mode| trap(Program::new(mode, text).call("check", &[Value::I32(1)])));
    assert!(traps.iter().all(|trap| *trap == traps[0]), "{traps:#?}");
}

#[test]
fn an_inlined_function_leaves_the_backtrace_when_it_makes_a_tail_call() {
    let text =
        r#"(module (func $fail unreachable) (func $pass (return_call $fail)) (func (export "run") (call $pass)))"#;
    for mode in MODES {
        let frames = trap(Program::new(mode, text).call("run", &[])).frames;
        assert_eq!(Vec::from_iter(frames.iter().map(|frame| &frame.function_name)), ["fail", "run"], "{mode}");
    }
}

#[test]
fn a_trap_has_the_same_backtrace_in_every_tier() {
    let text = r#"(module (memory 1)
      (func $read (param i32) (result i32) (i32.load (local.get 0)))
      (func $middle (param i32) (result i32) (i32.add (call $read (local.get 0)) (i32.const 1)))
      (func (export "scan") (local $at i32)
        (loop $next (drop (call $middle (local.tee $at (i32.add (local.get $at) (i32.const 4))))) (br $next))))"#;
    let traps = MODES.map(|mode| trap(Program::new(mode, text).call("scan", &[])));
    let names: Vec<_> = traps[0].frames.iter().map(|frame| frame.function_name.as_str()).collect();
    assert_eq!((traps[0].kind, names), (TrapKind::MemoryOutOfBounds, vec!["read", "middle", "scan"]));
    assert!(traps.iter().all(|trap| *trap == traps[0]), "{traps:#?}");
}
