//! Modules from wasm-smith. Every function is called with odd arguments in each tier, and in a mixture of them, and
//! the results, traps, globals, tables and memories must be those of the interpreter.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hasher};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::sync::{LazyLock, Mutex};

use fastrand::Rng;
use tierup_backend::{Backend, Stats};
use tierup_wasm::{
    Error, Extern, ExternType, Func, Global, Instance, Memory, Module, Ref, Store, Table, Tag, TrapKind, ValType, Value,
};

use super::adapter::{FUEL, adapt};
use super::{Case, Fails, Outcome, Subject, added_settings, compare, settings, shrink_bytes};

pub static SUBJECT: Subject =
    Subject { name: "webassembly", extension: "wasm", usual_seeds: 0..500, generate, check, shrink };

/// Names the executable that `tests/wasm-smith` builds.
const GENERATOR_VARIABLE: &str = "TIERUP_WASM_SMITH";
const FUEL_PER_CALL: i32 = 150;
const ROUNDS: usize = 6;

pub fn generator() -> Option<Command> {
    std::env::var_os(GENERATOR_VARIABLE).map(Command::new)
}

fn smith(entropy: &[u8]) -> std::io::Result<Vec<u8>> {
    static PROCESS: LazyLock<Mutex<Child>> = LazyLock::new(|| {
        let mut command = generator().unwrap_or_else(|| panic!("{GENERATOR_VARIABLE} is not set"));
        // It would complain of a broken pipe whenever a worker is replaced.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Mutex::new(command.spawn().expect("the generator starts"))
    });
    let process = &mut *PROCESS.lock().unwrap();
    let (input, output) = process.stdin.as_mut().zip(process.stdout.as_mut()).expect("both are piped");
    let mut length = (entropy.len() as u32).to_le_bytes();
    input.write_all(&[&length, entropy].concat())?;
    output.read_exact(&mut length)?;
    let mut module = vec![0; u32::from_le_bytes(length) as usize];
    output.read_exact(&mut module).map(|()| module)
}

fn case_from(seed: u64, entropy: &[u8]) -> Option<Case> {
    let bytes = Some(smith(entropy).expect("the generator answers")).filter(|bytes| !bytes.is_empty())?;
    let mut random = Rng::with_seed(seed);
    let thresholds = [("baseline", 2), ("optimize", 5), ("loop", 3)];
    let mode = thresholds.map(|(name, end)| format!("wasm.{name}-threshold={}", random.u32(0..end))).join(",");
    let mode = format!("{mode},wasm.slice={}", random.u32(20..600));
    Some(Case { mode, input: adapt(&bytes, random.u8(..3) > 0)? })
}

/// The seed's case, and the bytes that it came from.
fn plan(seed: u64) -> (Case, Vec<u8>) {
    let mut random = Rng::with_seed(seed);
    loop {
        let mut entropy = vec![0; random.usize(600..4000)];
        random.fill(&mut entropy);
        if let Some(case) = case_from(seed, &entropy) {
            return (case, entropy);
        }
    }
}

fn generate(seed: u64) -> Case {
    plan(seed).0
}

fn shrink(seed: u64, fails: Fails) -> Case {
    let (mut smallest, entropy) = plan(seed);
    shrink_bytes(entropy, |entropy| {
        let case = case_from(seed, entropy).filter(|case| case.input.len() <= smallest.input.len());
        case.filter(|case| fails(case)).map(|case| smallest = case).is_some()
    });
    smallest
}

fn check(case: &Case) -> Outcome {
    let module = match Module::new("generated.wasm", case.input.clone()) {
        Ok(module) => module,
        Err(error) => return Outcome::Failed(error.to_string()),
    };
    let Some((expected, _)) = run(&module, "tier=interpreter") else { return Outcome::LeftOut };
    let mut all = Vec::new();
    for mode in ["tier=baseline,eager=true", "eager=true", &case.mode] {
        let (observed, stats) = run(&module, &format!("{mode},{}", added_settings())).unwrap_or_default();
        if let Err(problem) = compare(&expected, &observed, &stats) {
            return Outcome::Failed(format!("under {mode}, {problem}"));
        }
        all.push(stats);
    }
    let any = |text: &str| expected.iter().any(|line| line.contains(text));
    Outcome::passed(&[
        ("ran baseline code", all[0].functions.baseline > 0),
        ("ran optimized code", all[1].functions.optimizing > 0),
        ("moved up a tier while running", all[2].functions.baseline + all[2].functions.optimizing > 0),
        ("entered compiled code at a loop", all[2].osr_entries > 0),
        ("had a call return", any(" gave ")),
        ("had a call trap", any("trap: ")),
        ("had a call throw", any(" threw ")),
    ])
}

fn argument(ty: ValType, random: &mut Rng) -> Value {
    const INTEGERS: [i64; 12] = [0, 0, 1, 2, 7, -1, 64, 65535, 1 << 31, (1 << 31) - 1, i64::MIN, i64::MAX];
    const FLOATS: [f64; 9] = [0.0, -0.0, 1.0, -1.5, 2.5, 2147483648.0, 1e19, f64::INFINITY, f64::NAN];
    let integer = INTEGERS.get(random.usize(..16)).copied().unwrap_or_else(|| random.i64(..));
    let float = FLOATS.get(random.usize(..12)).copied().unwrap_or(integer as f64 / 1024.0);
    match ty {
        ValType::I32 => Value::I32(integer as i32),
        ValType::I64 => Value::I64(integer),
        ValType::F32 => Value::F32(float as f32),
        ValType::F64 => Value::F64(float),
        ValType::V128 => Value::V128(random.u128(..) >> random.u32(..128)),
        ValType::Ref(_) => Value::Ref(Ref::Null),
    }
}

fn describe(store: &Store, values: &[Value]) -> String {
    let describe = |value: &Value| match value {
        Value::F32(float) => format!("{:#x}", float.to_bits()),
        Value::F64(float) => format!("{:#x}", float.to_bits()),
        Value::Ref(Ref::Func(function)) => format!("function {:?}", function.index(store)),
        _ => value.to_string(),
    };
    values.iter().map(describe).collect::<Vec<_>>().join(" ")
}

fn describe_failure(store: &Store, error: Error) -> String {
    match error {
        Error::Exception(thrown) => format!("threw {}", describe(store, &thrown.exception(store).unwrap().1)),
        // Compiled code may merge a load with the instruction that uses it, and then has only the latter's offset.
        Error::Trap(mut trap) if trap.kind == TrapKind::MemoryOutOfBounds => {
            trap.frames.iter_mut().take(1).for_each(|frame| frame.offset = 0);
            trap.to_string()
        }
        error => error.to_string(),
    }
}

type Log = Rc<RefCell<Vec<String>>>;

fn import(store: &Store, ty: ExternType, log: Log) -> tierup_wasm::Result<Extern> {
    Ok(match ty {
        ExternType::Func(ty) => Extern::Func(Func::new(store, ty, move |store, arguments, _| {
            log.borrow_mut().push(format!("an import got {}", describe(store, arguments)));
            Ok(())
        })),
        ExternType::Table(ty) => Extern::Table(Table::new(store, ty, &Ref::Null)?),
        ExternType::Memory(ty) => Extern::Memory(Memory::new(store, ty)?),
        ExternType::Global(ty) => Extern::Global(Global::new(store, ty, &Value::default_for(ty.content))?),
        ExternType::Tag(ty) => Extern::Tag(Tag::new(store, ty.params())),
    })
}

fn state_of(store: &Store, export: Extern) -> Option<String> {
    Some(match export {
        Extern::Func(_) | Extern::Tag(_) => return None,
        Extern::Global(global) => describe(store, &[global.get(store)]),
        Extern::Table(table) => {
            describe(store, &(0..).map_while(|index| table.get(store, index).ok()).map(Value::Ref).collect::<Vec<_>>())
        }
        Extern::Memory(memory) => {
            let mut hasher = DefaultHasher::new();
            // SAFETY: the store is alive, and runs nothing meanwhile.
            hasher.write(unsafe { memory.bytes(store).as_ref() });
            format!("memory {:x}", hasher.finish())
        }
    })
}

/// What can be observed of a module, unless it wants imports that cannot be made.
fn run(module: &Module, mode: &str) -> Option<(Vec<String>, Stats)> {
    let (store, log) = (Store::new(&Backend::new(settings(mode))).expect("a store can be made"), Log::default());
    let imports = module.imports().iter().map(|wanted| import(&store, wanted.ty, log.clone()).ok());
    match Instance::new(&store, module, &imports.collect::<Option<Vec<_>>>()?) {
        Ok(instance) => exercise(&store, instance, &log),
        Err(Error::Link(_)) => return None,
        Err(error) => log.borrow_mut().push(format!("instantiating: {}", describe_failure(&store, error))),
    }
    Some((log.take(), store.backend().events().stats()))
}

fn exercise(store: &Store, instance: Instance, log: &Log) {
    let Some(Extern::Global(fuel)) = instance.export(store, FUEL) else { panic!("the fuel is not exported") };
    let (exports, mut random) = (instance.exports(store), Rng::with_seed(1));
    for export in (0..ROUNDS).flat_map(|_| &exports) {
        let Extern::Func(function) = export else { continue };
        fuel.set(store, &Value::I32(FUEL_PER_CALL)).expect("the fuel is a mutable i32");
        let arguments: Vec<_> = function.ty(store).params().iter().map(|&ty| argument(ty, &mut random)).collect();
        let outcome = match function.call(store, &arguments) {
            Ok(results) => format!("gave {}", describe(store, &results)),
            Err(error) => describe_failure(store, error),
        };
        log.borrow_mut().push(format!("{:?} ({}) {outcome}", function.index(store), describe(store, &arguments)));
        let globals = exports.iter().filter(|export| matches!(export, Extern::Global(_)));
        log.borrow_mut().extend(globals.filter_map(|&global| state_of(store, global)));
    }
    log.borrow_mut().extend(exports.iter().filter_map(|&export| state_of(store, export)));
}
