//! The small functions, for each signature, that lead into and out of compiled code. They are
//! made when compiled code first needs them, and shared by the whole process.

use std::mem::offset_of;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Value, types};
use cranelift_frontend::FunctionBuilder;
use tierup_backend::{Backend, Code, CompileError, Effort, FunctionLabel, Helper, Job, Language, Target};

use super::access::{load_slots, store_slots};
use super::calls::{entry_of, try_call};
use super::{ALREADY_FAILED, define, signature};
use crate::runtime::activation::{Activation, Runs};
use crate::runtime::native::{FAILED, Helpers, RETURNED};
use crate::runtime::{Context, Function};
use crate::types::{Kind, Signature};

type Trampoline = OnceLock<Result<Code, CompileError>>;

#[derive(Default)]
pub(crate) struct Trampolines {
    enter: Trampoline,
    spread: Trampoline,
    exit: Trampoline,
    direct: Trampoline,
    direct_helper: OnceLock<Helper>,
}

static EXITS_BUILT: AtomicUsize = AtomicUsize::new(0);

fn entry(trampoline: &Trampoline) -> Option<*const u8> {
    Some(trampoline.get()?.as_ref().ok()?.entry())
}

fn prepare(
    backend: &Backend,
    trampoline: &Trampoline,
    name: &str,
    signature: impl FnOnce() -> ir::Signature,
    fill: impl FnOnce(&mut FunctionBuilder, &[Value]),
) -> Result<(), CompileError> {
    let compile = || {
        let target = Target::new(Effort::Quick);
        let job = Job { function: FunctionLabel::new(Language::Wasm, name), tier: None, target };
        backend.compile_now(&job, define(signature(), target, fill)?)
    };
    trampoline.get_or_init(compile).as_ref().map(drop).map_err(Clone::clone)
}

/// The signature of code that takes a record and slots.
fn from_slots(kinds: &Signature) -> ir::Signature {
    signature(&[Kind::I64], &kinds.results)
}

impl Trampolines {
    /// A C function that takes code, a record and slots. It runs the code on the other two, stores the results in the
    /// slots, and says whether it returned. It catches everything.
    pub fn enter(&self) -> *const u8 {
        entry(&self.enter).expect("compiled functions have their trampolines")
    }

    /// Takes a record and slots, and jumps to the record's entry with the arguments that are in the slots.
    pub fn spread(&self) -> *const u8 {
        entry(&self.spread).expect("compiled functions have their trampolines")
    }

    /// Stands in for the code of a function that is not compiled.
    pub fn exit(&self) -> Option<*const u8> {
        entry(&self.exit)
    }

    /// Changes after any signature gets its exit.
    pub fn exits_built() -> usize {
        EXITS_BUILT.load(Ordering::SeqCst)
    }

    pub fn prepare_entry(backend: &Backend, kinds: &Signature) -> Result<(), CompileError> {
        let c_signature = || ir::Signature {
            params: vec![AbiParam::new(types::I64); 3],
            returns: vec![AbiParam::new(types::I8).uext()],
            call_conv: Helper::CONVENTION,
        };
        prepare(backend, &kinds.trampolines.enter, "enter", c_signature, |builder, params| {
            let (callee, caught) = (builder.import_signature(from_slots(kinds)), builder.create_block());
            let results = try_call(builder, callee, params[0], &params[1..], caught);
            store_slots(builder, params[2], 0, &results);
            let has_returned = builder.ins().iconst(types::I8, 1);
            builder.ins().return_(&[has_returned]);
            builder.switch_to_block(caught);
            let has_returned = builder.ins().iconst(types::I8, 0);
            builder.ins().return_(&[has_returned]);
        })?;
        let spread = |builder: &mut FunctionBuilder, params: &[Value]| {
            let arguments = [vec![params[0]], load_slots(builder, params[1], &kinds.params)].concat();
            let callee = builder.import_signature(signature(&kinds.params, &kinds.results));
            let code = entry_of(builder, params[0]);
            builder.ins().return_call_indirect(callee, code, &arguments);
        };
        prepare(backend, &kinds.trampolines.spread, "spread", || from_slots(kinds), spread)
    }

    /// The code of a [`DirectCall`](crate::DirectCall).
    pub fn prepare_direct(backend: &Backend, kinds: &'static Signature) -> Result<&'static Helper, CompileError> {
        Self::prepare_exit(backend, kinds)?;
        let widened = |&kind: &Kind| Some(if kind == Kind::I32 { types::I32 } else { types::F64 });
        let helper = |address| {
            let parameters = std::iter::once(Some(types::I64)).chain(kinds.params.iter().map(widened));
            let result = kinds.results.first().and_then(widened);
            Helper { name: "wasm", address, parameters: parameters.collect::<Vec<_>>().leak(), result }
        };
        let (Trampolines { direct: code, direct_helper, .. }, own) = (&kinds.trampolines, || helper(&()).signature());
        prepare(backend, code, "direct", own, |builder, params| direct(builder, params, kinds))?;
        Ok(direct_helper.get_or_init(|| helper(entry(code).expect("it was just made").cast())))
    }

    pub fn prepare_exit(backend: &Backend, kinds: &Signature) -> Result<(), CompileError> {
        let is_new = kinds.trampolines.exit.get().is_none();
        let own = || signature(&kinds.params, &kinds.results);
        let outcome =
            prepare(backend, &kinds.trampolines.exit, "exit", own, |builder, params| exit(builder, params, kinds));
        EXITS_BUILT.fetch_add(is_new.into(), Ordering::SeqCst);
        outcome
    }
}

fn exit(builder: &mut FunctionBuilder, params: &[Value], kinds: &Signature) {
    let [returned, other, failed, tail_call] = [(); 4].map(|()| builder.create_block());
    let slots = Helpers::free_slots.call(builder, &[]).expect("it returns a pointer");
    store_slots(builder, slots, 0, &params[1..]);
    let frame = builder.ins().get_frame_pointer(types::I64);
    let outcome = Helpers::call_from_native.call(builder, &[params[0], slots, frame]).expect("it returns a word");
    let has_returned = builder.ins().icmp_imm_u(IntCC::Equal, outcome, RETURNED as i64);
    builder.ins().brif(has_returned, returned, &[], other, &[]);

    builder.switch_to_block(returned);
    let results = load_slots(builder, slots, &kinds.results);
    builder.ins().return_(&results);

    builder.switch_to_block(other);
    let has_failed = builder.ins().icmp_imm_u(IntCC::Equal, outcome, FAILED as i64);
    builder.ins().brif(has_failed, failed, &[], tail_call, &[]);

    builder.switch_to_block(failed);
    Helpers::unwind.call(builder, &[frame]);
    builder.ins().trap(ALREADY_FAILED);

    builder.switch_to_block(tail_call);
    let spread = Helpers::spread_trampoline.call(builder, &[outcome]).expect("it returns a pointer");
    let callee = builder.import_signature(from_slots(kinds));
    builder.ins().return_call_indirect(callee, spread, &[outcome, slots]);
}

/// Makes an activation on its own frame, as [`Store::activate`](crate::Store) does.
fn direct(builder: &mut FunctionBuilder, params: &[Value], kinds: &Signature) {
    let flags = ir::MemFlagsData::trusted();
    let load =
        |builder: &mut FunctionBuilder, base, offset: usize| builder.ins().load(types::I64, flags, base, offset as i32);
    let size = size_of::<Activation>() as u32;
    let slot = builder.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, size, 3));
    let activation = builder.ins().stack_addr(types::I64, slot, 0);
    let vm = load(builder, params[0], offset_of!(Function, context));
    let chain = load(builder, vm, offset_of!(Context, activations));
    let (previous, store) = (load(builder, chain, 0), load(builder, vm, offset_of!(Context, store)));
    let [runs, zero] = [Runs::Compiled as i64, 0].map(|word| builder.ins().iconst(types::I64, word));
    for (offset, value) in [
        (offset_of!(Activation, previous), previous),
        (offset_of!(Activation, store), store),
        (offset_of!(Activation, runs), runs),
        (offset_of!(Activation, frame), zero),
        (offset_of!(Activation, pc), zero),
        (offset_of!(Activation, vm), zero),
    ] {
        builder.ins().store(flags, value, activation, offset as i32);
    }
    builder.ins().store(flags, activation, chain, 0);

    let narrow = |(&value, &kind): (&Value, &Kind)| {
        if kind == Kind::F32 { builder.ins().fdemote(types::F32, value) } else { value }
    };
    let arguments: Vec<_> = [params[0]].into_iter().chain(params[1..].iter().zip(&kinds.params).map(narrow)).collect();
    let (callee, caught) = (builder.import_signature(signature(&kinds.params, &kinds.results)), builder.create_block());
    let code = entry_of(builder, params[0]);
    let mut results = try_call(builder, callee, code, &arguments, caught);
    if *kinds.results == [Kind::F32] {
        results[0] = builder.ins().fpromote(types::F64, results[0]);
    }
    builder.ins().store(flags, previous, chain, 0);
    builder.ins().return_(&results);

    builder.set_cold_block(caught);
    builder.switch_to_block(caught);
    Helpers::direct_call_failed.call(builder, &[]);
    builder.ins().store(flags, previous, chain, 0);
    let zero = |&kind: &Kind| {
        if kind == Kind::I32 { builder.ins().iconst(types::I32, 0) } else { builder.ins().f64const(0.0) }
    };
    let results: Vec<_> = kinds.results.iter().map(zero).collect();
    builder.ins().return_(&results);
}
