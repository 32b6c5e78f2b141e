//! The public API: what it refuses, and host functions.

use tierup_wasm::{Error, Extern, Func, FuncType, Instance, Module, Object, Store, Tag, TrapKind, ValType, Value};

use crate::{INTERPRETER, MODES, Program, backend, module};

fn refusal(bytes: &[u8]) -> String {
    Module::new("bad.wasm", bytes.to_vec()).err().expect("the module is refused").to_string()
}

#[test]
fn bad_modules_are_refused_with_place_and_cause() {
    assert!(refusal(b"\0asm\x0d\0\x01\0").contains("component"));
    assert!(refusal(b"").starts_with("invalid module at offset 0x0"));
    assert!(refusal(b"\0asm\x01\0\0\0\x01\x7f").starts_with("invalid module at offset 0x"));
    assert!(refusal(b"(module (func (result i32) (i64.const 1)))").contains("type mismatch"));
    assert!(refusal(b"(module\n  (funk))").contains("bad.wasm:2:4"));
    assert!(refusal(b"\xff\xfe").contains("neither"));
}

#[test]
fn damaged_modules_never_panic() {
    let binary = wat::parse_str(
        r#"(module (type $s (struct (field i8))) (memory 1) (table 2 funcref) (global anyref (struct.new_default $s))
          (tag) (func $f (export "f") (param i32) (result i32) (block (br_table 0 0 (local.get 0))) (i32.const 1))
          (elem (i32.const 0) $f) (data (i32.const 1) "x"))"#,
    )
    .unwrap();
    // Damage can make a loop endless, so each call is translated and then ends at its first poll.
    let backend = backend("tier=interpreter wasm.interruptible=true");
    backend.limit().raise(tierup_backend::Interrupt::Terminate);
    let (mut random, mut translated) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut bytes = binary.clone();
        bytes[random.usize(8..binary.len())] = random.u8(..);
        if let Ok(module) = Module::from_binary("damaged", bytes) {
            let store = Store::new(&backend).unwrap();
            let outcome = Instance::new(&store, &module, &[]).and_then(|instance| instance.function(&store, "f"));
            let outcome = outcome.and_then(|function| function.call(&store, &[Value::I32(0)]));
            translated += usize::from(matches!(outcome, Err(Error::Trap(trap)) if trap.kind == TrapKind::Interrupted));
        }
    }
    assert!(translated > 0);
}

#[test]
fn wrong_arguments_are_refused() {
    let program = Program::new(INTERPRETER, r#"(module (func (export "f") (param (ref struct))))"#);
    let host = Value::Ref(tierup_wasm::Ref::Object(Object::from_id(&program.store, 1).unwrap()));
    for arguments in [&[][..], &[Value::I64(0)], &[Value::Ref(tierup_wasm::Ref::Null)], &[host]] {
        assert!(matches!(program.call("f", arguments), Err(Error::Usage(_))));
    }
    assert!(program.call("g", &[]).unwrap_err().to_string().contains("try \"f\""));
}

#[test]
fn host_functions_can_call_back_throw_and_fail() {
    let text = r#"(module
      (import "" "tag" (tag $tag (param i32)))
      (import "" "host" (func $host (param funcref i32) (result i32)))
      (func $run (export "run") (param i32) (result i32)
        (block $caught (result i32) (try_table (result i32) (catch $tag $caught) (call $host (ref.func $run) (local.get 0))))
        (i32.add (i32.const 1))))"#;
    for mode in MODES {
        let store = Store::new(&backend(mode)).unwrap();
        let tag = Tag::new(&store, &[ValType::I32]);
        let ty = FuncType::new(&[ValType::Ref(tierup_wasm::RefType::FUNCREF), ValType::I32], &[ValType::I32]);
        let host = Func::new(&store, ty, move |store, arguments, results| match *arguments {
            [_, Value::I32(0)] => Err(Error::Exception(Object::new_exception(store, tag, &[Value::I32(100)])?)),
            [_, Value::I32(-1)] => Err(Error::Host("refused".into())),
            [Value::Ref(tierup_wasm::Ref::Func(run)), Value::I32(depth)] => {
                results.clone_from_slice(&run.call(store, &[Value::I32(depth - 1)])?);
                Ok(())
            }
            _ => unreachable!(),
        });
        let instance = Instance::new(&store, &module(text), &[Extern::Tag(tag), Extern::Func(host)]).unwrap();
        let run = |depth| instance.function(&store, "run").unwrap().call(&store, &[Value::I32(depth)]);
        assert!(matches!(run(i32::MAX), Err(Error::Trap(trap)) if trap.kind == TrapKind::StackExhausted));
        assert_eq!(run(-1).unwrap_err().to_string(), "refused");
        assert_eq!(run(5).unwrap(), [Value::I32(106)]);
    }
}

#[test]
fn a_host_function_s_panic_passes_through_code_that_cannot_catch_it() {
    let text = r#"(module (import "" "host" (func $host))
      (func (export "run") (block $caught (try_table (catch_all $caught) (call $host)))))"#;
    for mode in MODES {
        let store = Store::new(&backend(mode)).unwrap();
        let host = Func::new(&store, FuncType::new(&[], &[]), |_, _, _| std::panic::resume_unwind(Box::new(7)));
        let run = Instance::new(&store, &module(text), &[Extern::Func(host)]).unwrap().function(&store, "run").unwrap();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run.call(&store, &[])));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&7));
        store.clear();
    }
}

#[test]
fn an_interrupt_is_noticed_after_a_bulk_operation() {
    let text = r#"(module (import "" "stop" (func $stop)) (memory 1)
      (func (export "run") (call $stop) (memory.fill (i32.const 0) (i32.const 1) (i32.const 9))))"#;
    for mode in MODES {
        let store = Store::new(&backend(&format!("{mode} wasm.interruptible=true"))).unwrap();
        let stop = Func::new(&store, FuncType::new(&[], &[]), |store, _, _| {
            store.backend().limit().raise(tierup_backend::Interrupt::Terminate);
            Ok(())
        });
        let run = Instance::new(&store, &module(text), &[Extern::Func(stop)]).unwrap().function(&store, "run").unwrap();
        assert!(matches!(run.call(&store, &[]), Err(Error::Trap(trap)) if trap.kind == TrapKind::Interrupted));
    }
}

#[test]
fn clearing_a_store_gives_back_its_allowance() {
    let store = Store::new(&backend("wasm.max-bytes=1000000")).unwrap();
    let instantiate = || Instance::new(&store, &module("(module (memory 10))"), &[]);
    instantiate().unwrap();
    assert!(matches!(instantiate(), Err(Error::Limit(_))));
    store.clear();
    instantiate().unwrap();
}
