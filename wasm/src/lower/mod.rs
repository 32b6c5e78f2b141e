//! Turns a validated function into the language of [`ir`], inlining calls on the way if asked.

#![forbid(unsafe_code)]

mod assigned;
mod calls;
mod control;
mod exceptions;
pub(crate) mod ir;
pub(crate) mod liveness;
mod memory;
mod objects;
mod tables;
mod vector;

use smallvec::SmallVec;
use wasmparser::{FunctionBody, Operator, OperatorsReader};

use self::control::Frame;
use self::ir::{Access, Body, InlinedPosition, Local, Op, Place, Position, Region};
use crate::TrapKind;
use crate::module::{Constant, ContextOffset, FuncIndex, ModuleInfo, Span};
use crate::runtime::Operation;
use crate::types::Kind;

const VALID: &str = "the module was validated";

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    /// Use [`Op::TableFunction`], which only the interpreter has.
    pub fuse_table_calls: bool,
    /// Look for interrupts on entry, in loops and after bulk operations.
    pub poll: bool,
    /// The largest body to inline, in bytes; 0 for none.
    pub inline_bytes: usize,
}

pub(crate) fn function(module: &ModuleInfo, function: FuncIndex, options: Options) -> Body<'_> {
    let signature = module.function_type(function).signature();
    let bytes = module.body_bytes(function);
    let mut lowering = Lowering::new(module, options, &signature.results, bytes);
    lowering.position = Position(module.body(function).expect("imports have no code").start);
    lowering.body.locals.extend(&signature.params);
    lowering.body.params = signature.params.len();
    let code = lowering.declare_locals(function);
    lowering.body.declared_locals = lowering.body.locals.len();
    lowering.active.push(function);
    lowering.poll();
    lowering.finish(code)
}

/// A constant expression, as a function with no parameters.
pub(crate) fn expression<'a>(module: &'a ModuleInfo, code: &Span, result: Kind) -> Body<'a> {
    Lowering::new(module, Options::default(), &[result], code.len()).finish(OperatorsReader::new(module.reader(code)))
}

/// Whether an instruction's work grows with an operand.
fn is_bulk(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, MemoryFill { .. } | MemoryCopy { .. } | MemoryInit { .. })
        || matches!(operator, TableFill { .. } | TableCopy { .. } | TableInit { .. } | TableGrow { .. })
        || matches!(operator, ArrayNew { .. } | ArrayNewDefault { .. } | ArrayNewData { .. } | ArrayNewElem { .. })
        || matches!(operator, ArrayFill { .. } | ArrayCopy { .. } | ArrayInitData { .. } | ArrayInitElem { .. })
}

/// The function whose instructions are being read: the outermost one, or one that is inlined.
#[derive(Clone, Copy, Default)]
struct Source {
    first_local: u32,
    /// The index of its outermost frame.
    first_frame: usize,
    call_site: Option<Position>,
}

struct Lowering<'a> {
    module: &'a ModuleInfo,
    options: Options,
    body: Body<'a>,
    frames: Vec<Frame>,
    source: Source,
    /// The outermost function and those being inlined into it.
    active: SmallVec<[FuncIndex; 4]>,
    /// How many more bytes may be inlined.
    inline_budget: usize,
    loop_depth: u32,
    open_catch_clauses: u32,
    position: Position,
    /// Whether control can reach this point. Nothing is emitted while it cannot.
    is_live: bool,
    /// Blocks that were opened in unreachable code and have not ended.
    dead_blocks: u32,
    /// Locals that hold a value within one instruction's expansion, and how many of them it has taken.
    scratch: Vec<Local>,
    scratch_taken: usize,
}

impl<'a> Lowering<'a> {
    fn new(module: &'a ModuleInfo, options: Options, results: &[Kind], bytes: usize) -> Self {
        let (ops, positions) = (Vec::with_capacity(bytes / 2), Vec::with_capacity(bytes / 2));
        Self {
            module,
            options,
            body: Body { ops, positions, results: results.into(), ..Body::default() },
            frames: Vec::new(),
            source: Source::default(),
            active: SmallVec::new(),
            inline_budget: calls::inline_budget(options, bytes),
            loop_depth: 0,
            open_catch_clauses: 0,
            position: Position::default(),
            is_live: true,
            dead_blocks: 0,
            scratch: Vec::new(),
            scratch_taken: 0,
        }
    }

    fn finish(mut self, code: OperatorsReader<'a>) -> Body<'a> {
        let results = self.body.results.clone();
        self.read(code, &results);
        self.leave(Op::Return);
        self.body
    }

    /// Adds a function's declared locals, and returns its instructions.
    fn declare_locals(&mut self, function: FuncIndex) -> OperatorsReader<'a> {
        let body = FunctionBody::new(self.module.reader(self.module.body(function).expect("imports have no code")));
        for group in body.get_locals_reader().expect(VALID) {
            let (count, ty) = group.expect(VALID);
            self.body.locals.extend(std::iter::repeat_n(self.module.val_type(ty).kind(), count as usize));
        }
        body.get_operators_reader().expect(VALID)
    }

    fn read(&mut self, mut code: OperatorsReader<'a>, results: &[Kind]) {
        self.open_block(&[], results);
        while !code.eof() {
            let (operator, offset) = code.read_with_offset().expect(VALID);
            if !self.is_live && self.skips(&operator) {
                continue;
            }
            self.position = match self.source.call_site {
                None => Position(offset as u32),
                Some(caller) => {
                    self.body.inlined.push(InlinedPosition { offset: offset as u32, caller });
                    Position(Position::FIRST_INLINED + self.body.inlined.len() as u32 - 1)
                }
            };
            self.scratch_taken = 0;
            self.operator(operator);
        }
    }

    fn operator(&mut self, operator: Operator<'a>) {
        use Operator::*;
        let first_local = self.source.first_local;
        match operator {
            LocalGet { local_index } => self.get(Local(first_local + local_index)),
            LocalSet { local_index } => self.emit(Op::LocalSet(Local(first_local + local_index))),
            LocalTee { local_index } => self.emit(Op::LocalTee(Local(first_local + local_index))),
            I32Const { value } => self.i32(value as u32),
            I64Const { value } => self.i64(value as u64),
            F32Const { value } => self.emit(Op::Const(Kind::F32, value.bits().into())),
            F64Const { value } => self.emit(Op::Const(Kind::F64, value.bits())),
            GlobalGet { global_index } => self.global_get(global_index),
            GlobalSet { global_index } => self.global_set(global_index),
            Drop => self.emit(Op::Drop),
            Select | TypedSelect { .. } => self.emit(Op::Select),
            Nop => {}
            // The commonest of those that nothing below would claim.
            I32Add | I32Sub | I32And | I32Or | I32Shl | I32ShrU | I32Eqz | I32Eq | I32Ne | I32LtU | I32GtU => {
                self.numeric(operator);
            }
            _ => {
                let is_expanded = self.control(&operator)
                    || self.memory(&operator)
                    || self.call(&operator)
                    || self.table(&operator)
                    || self.exception(&operator)
                    || self.object(&operator)
                    || self.vector(&operator);
                if !is_expanded {
                    self.numeric(operator);
                } else if self.options.poll && is_bulk(&operator) {
                    self.poll();
                }
            }
        }
    }

    fn global_get(&mut self, index: u32) {
        let (ty, offset) = (self.module.globals[index as usize], self.module.layout.global(index));
        let access = Access::whole(ty.content.kind());
        let region = if ty.mutable { Region::Global } else { Region::Fixed };
        match self.module.global_value(index) {
            Some(&Constant::Bits(bits)) if !ty.mutable => self.emit(Op::Const(access.kind, bits)),
            Some(_) => self.emit(Op::Load(access, Place::Context(offset, region))),
            None => {
                self.context_word(offset);
                self.emit(Op::Load(access, Place::Pointer(0, region)));
            }
        }
    }

    fn global_set(&mut self, index: u32) {
        let access = Access::whole(self.module.globals[index as usize].content.kind());
        let offset = self.module.layout.global(index);
        if self.module.global_value(index).is_some() {
            return self.emit(Op::Store(access, Place::Context(offset, Region::Global)));
        }
        let value = self.spill(access.kind);
        self.context_word(offset);
        self.get(value);
        self.emit(Op::Store(access, Place::Pointer(0, Region::Global)));
    }

    fn poll(&mut self) {
        if self.options.poll {
            self.context_word(ContextOffset::PENDING_INTERRUPTS);
            self.emit(Op::Load(Access::whole(Kind::I32), Place::Pointer(0, Region::Volatile)));
            self.with_i32(Operator::I32And, tierup_backend::Interrupt::Terminate as u32);
            self.emit(Op::TrapIf(TrapKind::Interrupted));
        }
    }

    #[inline(always)]
    fn emit(&mut self, op: Op<'a>) {
        if self.is_live {
            self.body.ops.push(op);
            self.body.positions.push(self.position);
        }
    }

    /// Emits an operation that control does not pass.
    fn leave(&mut self, op: Op<'a>) {
        self.emit(op);
        self.is_live = false;
    }

    fn numeric(&mut self, operator: Operator<'a>) {
        self.emit(Op::Numeric(operator));
    }

    fn i32(&mut self, value: u32) {
        self.emit(Op::Const(Kind::I32, value.into()));
    }

    fn i64(&mut self, value: u64) {
        self.emit(Op::Const(Kind::I64, value));
    }

    fn with_i32(&mut self, operator: Operator<'a>, right: u32) {
        self.i32(right);
        self.numeric(operator);
    }

    fn with_i64(&mut self, operator: Operator<'a>, right: u64) {
        self.i64(right);
        self.numeric(operator);
    }

    /// Makes the index on top of the stack an `i64`.
    fn widen(&mut self, kind: Kind) {
        if kind == Kind::I32 {
            self.numeric(Operator::I64ExtendI32U);
        }
    }

    /// The opposite of [`Self::widen`].
    fn narrow(&mut self, kind: Kind) {
        if kind == Kind::I32 {
            self.numeric(Operator::I32WrapI64);
        }
    }

    fn get(&mut self, local: Local) {
        self.emit(Op::LocalGet(local));
    }

    fn new_local(&mut self, kind: Kind) -> Local {
        self.body.locals.push(kind);
        Local(self.body.locals.len() as u32 - 1)
    }

    fn scratch(&mut self, kind: Kind) -> Local {
        let free = self.scratch_taken;
        let found = self.scratch[free..].iter().position(|local| self.body.locals[local.0 as usize] == kind);
        let index = found.map(|index| free + index).unwrap_or_else(|| {
            let local = self.new_local(kind);
            self.scratch.push(local);
            self.scratch.len() - 1
        });
        self.take_scratch(index)
    }

    fn take_scratch(&mut self, index: usize) -> Local {
        self.scratch.swap(self.scratch_taken, index);
        self.scratch_taken += 1;
        self.scratch[self.scratch_taken - 1]
    }

    /// Pops the top value into a local that holds it until the next instruction.
    fn spill(&mut self, kind: Kind) -> Local {
        // A value that was just read from a local is still there.
        if let (true, Some(&Op::LocalGet(local))) = (self.is_live, self.body.ops.last()) {
            self.unemit();
            if let Some(index) = self.scratch[self.scratch_taken..].iter().position(|&scratch| scratch == local) {
                self.take_scratch(self.scratch_taken + index);
            }
            return local;
        }
        let local = self.scratch(kind);
        self.emit(Op::LocalSet(local));
        local
    }

    fn unemit(&mut self) {
        self.body.ops.pop();
        self.body.positions.pop();
    }

    /// Like [`Self::spill`], but leaves the value on the stack too.
    fn keep(&mut self, kind: Kind) -> Local {
        let local = self.spill(kind);
        self.get(local);
        local
    }

    fn context_word(&mut self, offset: ContextOffset) {
        self.emit(Op::Load(Access::WORD, Place::Context(offset, Region::Fixed)));
    }

    fn load_word(&mut self, offset: usize, region: Region) {
        self.emit(Op::Load(Access::WORD, Place::Pointer(offset as u32, region)));
    }

    /// Pops a reference into a local, and traps if it is null.
    fn spill_non_null(&mut self, trap: TrapKind) -> Local {
        let reference = self.keep(Kind::I64);
        self.numeric(Operator::I64Eqz);
        self.emit(Op::TrapIf(trap));
        reference
    }

    fn check_non_null(&mut self, trap: TrapKind) {
        let reference = self.spill_non_null(trap);
        self.get(reference);
    }

    /// Calls into the runtime with `operands` values from the stack, followed by `immediates`.
    fn runtime(&mut self, operation: Operation, operands: u32, immediates: &[u64], result: Option<Kind>) {
        immediates.iter().for_each(|&immediate| self.i64(immediate));
        self.emit(Op::Runtime { operation, arguments: operands + immediates.len() as u32, result });
    }
}
