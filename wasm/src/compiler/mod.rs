//! The one translator to CLIF, for both compiled tiers. Baseline code counts its work; optimized code inlines.
//!
//! A compiled function takes its own record, then its parameters, in the `Tail` convention. It reaches its instance
//! only through that record, so all instances of a module share its code.

#![forbid(unsafe_code)]

mod access;
mod arithmetic;
mod calls;
mod control;
mod counting;
mod trampolines;
mod vector;

use std::sync::Arc;

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, TrapCode, Value, types};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use tierup_backend::{Architecture, Backend, CompileError, Effort, Job, Settings, Target, Tier};

pub(crate) use trampolines::Trampolines;

use crate::TrapKind;
use crate::cache::{self, Address};
use crate::lower::ir::{Body, LoopId, Op, Position};
use crate::lower::{self, Options};
use crate::module::{ContextOffset, FuncIndex, Layout, ModuleInfo};
use crate::runtime::native::{Helpers, Origin};
use crate::types::Kind;

/// Past this, compiling takes seconds, and the function stays in the interpreter.
const MAX_BODY_BYTES: usize = 1 << 20;
/// Building SSA form takes memory in proportion to locals times blocks.
const MAX_LOCALS_TIMES_LABELS: usize = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Request {
    pub function: FuncIndex,
    pub tier: Tier,
    /// Makes code that takes an interpreter frame in place of parameters, and starts at a loop: the one whose id
    /// follows the declared locals, which is any that [`LoopEntry::serves`](lower::ir::LoopEntry::serves) this one.
    pub entry: Option<LoopId>,
}

impl Request {
    pub fn target(self) -> Target {
        // Cranelift's middle setting costs three quarters of its highest, which would make baseline pointless.
        Target::new(if self.tier == Tier::Optimizing { Effort::Full } else { Effort::Minimal })
    }

    pub fn job(self, module: &ModuleInfo) -> Job {
        Job { function: module.label(self.function), tier: Some(self.tier), target: self.target() }
    }

    pub fn lower<'a>(self, settings: &Settings, module: &'a ModuleInfo) -> Body<'a> {
        let inlines = self.tier == Tier::Optimizing && settings.optimizer_inlining;
        let inline_bytes = if inlines { settings.wasm_inline_bytes as usize } else { 0 };
        let options = Options { fuse_table_calls: false, poll: settings.wasm_interruptible, inline_bytes };
        lower::function(module, self.function, options)
    }
}

/// Translates a function, and makes the trampolines that its code will need.
pub(crate) fn build(
    backend: &Backend,
    module: &Arc<ModuleInfo>,
    request: Request,
    architecture: Architecture,
) -> Result<(ir::Function, Arc<Origin>), CompileError> {
    if module.body_bytes(request.function) > MAX_BODY_BYTES {
        return Err(CompileError::TooLarge);
    }
    let settings = backend.settings();
    let body = request.lower(settings, module);
    if body.locals.len() * body.labels.len() > MAX_LOCALS_TIMES_LABELS {
        return Err(CompileError::TooLarge);
    }

    let own = module.function_type(request.function).signature();
    Trampolines::prepare_entry(backend, own)?;
    for op in &body.ops {
        if let Op::Call(call) = op {
            Trampolines::prepare_exit(backend, call.signature)?;
        }
    }
    let params: &[Kind] = if request.entry.is_some() { &[Kind::I64] } else { &own.params };
    let mut addresses = Vec::new();
    let mut function = define(signature(params, &own.results), request.target(), |builder, params| {
        let counts = request.tier < settings.max_tier && !settings.eager;
        let translator = Translator::new(builder, &body, &module.layout, request, counts, params[0]);
        addresses = Translator { is_profiled: settings.profile, architecture, ..translator }.run(&params[1..]);
    })?;
    let links = (!settings.cache.is_empty()).then(|| cache::relocate(&mut function, module, &body, addresses));
    let start = Position(module.body(request.function).map_or(0, |span| span.start));
    Ok((
        function,
        Arc::new(Origin { module: module.clone(), start, inlined: body.inlined, links: links.unwrap_or_default() }),
    ))
}

/// Builds a function, starting in its entry block with its parameters.
fn define(
    signature: ir::Signature,
    target: Target,
    fill: impl FnOnce(&mut FunctionBuilder, &[Value]),
) -> Result<ir::Function, CompileError> {
    let mut function = ir::Function::with_name_signature(ir::UserFuncName::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let params = builder.block_params(entry).to_vec();
    fill(&mut builder, &params);
    builder.seal_all_blocks();
    builder.finalize(target.isa()?.frontend_config());
    Ok(function)
}

/// Vectors are held as bytes, and cast around each operation.
fn clif_type(kind: Kind) -> ir::Type {
    match kind {
        Kind::I32 => types::I32,
        Kind::I64 => types::I64,
        Kind::F32 => types::F32,
        Kind::F64 => types::F64,
        Kind::V128 => types::I8X16,
    }
}

fn signature(params: &[Kind], results: &[Kind]) -> ir::Signature {
    let convert = |&kind: &Kind| AbiParam::new(clif_type(kind));
    let record = AbiParam::special(types::I64, ir::ArgumentPurpose::VMContext);
    let params = std::iter::once(record).chain(params.iter().map(convert)).collect();
    ir::Signature { params, returns: results.iter().map(convert).collect(), call_conv: CallConv::Tail }
}

/// Follows a runtime operation that has failed, and has said why.
const ALREADY_FAILED: TrapCode = TrapCode::unwrap_user(TrapKind::ALL.len() as u8 + 1);

fn trap_code(kind: TrapKind) -> TrapCode {
    TrapCode::unwrap_user(kind as u8 + 1)
}

pub(crate) fn trap_kind(code: TrapCode) -> Option<TrapKind> {
    match code {
        TrapCode::HEAP_OUT_OF_BOUNDS => Some(TrapKind::MemoryOutOfBounds),
        TrapCode::STACK_OVERFLOW => Some(TrapKind::StackExhausted),
        TrapCode::INTEGER_OVERFLOW => Some(TrapKind::IntegerOverflow),
        TrapCode::INTEGER_DIVISION_BY_ZERO => Some(TrapKind::DivideByZero),
        TrapCode::BAD_CONVERSION_TO_INTEGER => Some(TrapKind::InvalidConversion),
        _ => TrapKind::ALL.iter().copied().find(|&kind| trap_code(kind) == code),
    }
}

struct Translator<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    body: &'a Body<'a>,
    layout: &'a Layout,
    request: Request,
    /// Whether the code spends its function's budget.
    counts: bool,
    is_profiled: bool,
    architecture: Architecture,
    /// Found when the first way out of a loop needs it.
    liveness: Option<lower::liveness::Liveness>,
    record: Value,
    memory_base: Value,
    regions: access::Regions,
    locals: Vec<Variable>,
    stack: Vec<Value>,
    /// For each label that is open and used, its block and the stack's height below its values.
    targets: Vec<Option<(ir::Block, usize)>>,
    /// The heads of the loops that the code can be entered at.
    entry_loops: Vec<(LoopId, ir::Block)>,
    is_live: bool,
    calls: calls::Imports,
    /// The constants that are addresses, other than those of helpers.
    addresses: Vec<(Value, Address)>,
}

impl<'a, 'f> Translator<'a, 'f> {
    fn new(
        builder: &'a mut FunctionBuilder<'f>,
        body: &'a Body<'a>,
        layout: &'a Layout,
        request: Request,
        counts: bool,
        record: Value,
    ) -> Self {
        Self {
            regions: access::Regions::new(builder.func),
            locals: body.locals.iter().map(|&kind| builder.declare_var(clif_type(kind))).collect(),
            builder,
            body,
            layout,
            request,
            counts,
            is_profiled: false,
            architecture: Architecture::HOST,
            liveness: None,
            record,
            memory_base: record,
            stack: Vec::new(),
            targets: vec![None; body.labels.len()],
            entry_loops: Vec::new(),
            is_live: true,
            calls: calls::Imports::default(),
            addresses: Vec::new(),
        }
    }

    fn run(mut self, params: &[Value]) -> Vec<(Value, Address)> {
        self.check_stack();
        self.memory_base = self.fixed_word(ContextOffset::MEMORY_BASE);
        let declared = &self.body.locals[..self.body.declared_locals];
        let mut dispatch = None;
        if self.request.entry.is_some() {
            let mut values = access::load_slots(self.builder, params[0], &[declared, &[Kind::I32]].concat());
            dispatch = values.pop().map(|id| (id, self.builder.create_block()));
            self.define_locals(values);
            dispatch.into_iter().for_each(|(_, block)| self.skip_start(block));
        } else {
            self.count_call(params);
            let mut zeros = [None; 5];
            let zero = |&kind: &Kind| *zeros[kind as usize].get_or_insert_with(|| self.constant(kind, 0));
            let values = params.iter().copied().chain(declared[params.len()..].iter().map(zero)).collect();
            self.define_locals(values);
        }
        for (op, position) in self.body.ops.iter().zip(&self.body.positions) {
            self.builder.set_srcloc(ir::SourceLoc::new(position.0));
            self.op(op);
        }
        dispatch.into_iter().for_each(|(id, block)| self.jump_to_entry_loop(block, id));
        self.addresses
    }

    fn define_locals(&mut self, values: Vec<Value>) {
        self.locals.iter().zip(values).for_each(|(&local, value)| self.builder.def_var(local, value));
    }

    fn op(&mut self, op: &Op) {
        match *op {
            Op::Block(label) => self.open(label),
            Op::If { otherwise, end } => self.open_if(otherwise, end),
            Op::Loop(label, id) => self.open_loop(label, id),
            Op::EndLoop(label) => self.end_loop(label),
            Op::Bind(label) => self.bind(label),
            Op::Br(label) => self.branch(label),
            Op::BrIf(label) => self.branch_if(label),
            Op::BrTable(ref range) => self.branch_table(self.body.targets(range)),
            Op::Return => {
                let results = self.pop_many(self.body.results.len());
                self.builder.ins().return_(&results);
                self.is_live = false;
            }
            Op::Trap(kind) => {
                self.mark_cold();
                // Cranelift folds a block that only traps into the branch to it, and the trap gets the branch's offset.
                self.builder.ins().sequence_point();
                self.builder.ins().trap(trap_code(kind));
                self.is_live = false;
            }
            Op::TrapIf(kind) => {
                let condition = self.pop_condition();
                self.builder.ins().trapnz(condition, trap_code(kind));
            }
            Op::Throw => self.throw(),
            Op::Call(call) => self.call(call),
            Op::TableFunction(..) => unreachable!("the lowering was not asked to fuse"),
            Op::Drop => drop(self.pop()),
            Op::Select => {
                let condition = self.pop_condition();
                self.binary(|builder, first, second| builder.ins().select(condition, first, second));
            }
            Op::LocalGet(local) => self.stack.push(self.builder.use_var(self.locals[local.0 as usize])),
            Op::LocalSet(local) | Op::LocalTee(local) => {
                let value = self.pop();
                self.builder.def_var(self.locals[local.0 as usize], value);
                self.stack.extend(matches!(op, Op::LocalTee(_)).then_some(value));
            }
            Op::Const(kind, bits) => {
                let value = self.constant(kind, bits);
                self.stack.push(value);
            }
            Op::Type(ty) => {
                let address = self.fixed_address(Address::Type(ty.address()));
                self.stack.push(address);
            }
            Op::ContextAddress(offset) => {
                let address = self.context_address(offset);
                self.stack.push(address);
            }
            Op::Address { memory, offset, bytes } => self.address(memory, offset, bytes),
            Op::Load(access, place) => self.load(access, place),
            Op::Store(access, place) => self.store(access, place),
            Op::Copy => self.bulk(&Helpers::memory_copy),
            Op::Fill => self.bulk(&Helpers::memory_fill),
            Op::Numeric(ref operator) => self.numeric(operator),
            Op::Runtime { operation, arguments, result } => self.runtime(operation, arguments, result),
        }
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        match kind {
            Kind::I32 | Kind::I64 => self.builder.ins().iconst(clif_type(kind), bits as i64),
            Kind::F32 => self.builder.ins().f32const(ir::immediates::Ieee32::with_bits(bits as u32)),
            Kind::F64 => self.builder.ins().f64const(ir::immediates::Ieee64::with_bits(bits)),
            Kind::V128 => vector::constant(self.builder, [0; 16]),
        }
    }

    /// Every address in compiled code comes from here or from calling a helper, so that the code cache can relocate it.
    fn fixed_address(&mut self, address: Address) -> Value {
        let (Address::Function(bits) | Address::Type(bits)) = address;
        let value = self.constant(Kind::I64, bits);
        self.addresses.push((value, address));
        value
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().expect("the code was validated")
    }

    fn pop_many(&mut self, count: usize) -> Vec<Value> {
        self.stack.split_off(self.stack.len() - count)
    }

    /// Pops a value that is only tested against zero, as narrow as it can be had.
    fn pop_condition(&mut self) -> Value {
        let value = self.pop();
        let dfg = &self.builder.func.dfg;
        match dfg.value_def(value).inst().map(|inst| dfg.insts[inst]) {
            Some(ir::InstructionData::Unary { opcode: ir::Opcode::Uextend, arg }) => arg,
            _ => value,
        }
    }

    fn unary(&mut self, apply: impl FnOnce(&mut FunctionBuilder, Value) -> Value) {
        let operand = self.pop();
        self.stack.push(apply(self.builder, operand));
    }

    fn binary(&mut self, apply: impl FnOnce(&mut FunctionBuilder, Value, Value) -> Value) {
        let right = self.pop();
        self.unary(|builder, left| apply(builder, left, right));
    }
}
