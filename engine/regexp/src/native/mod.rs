//! Compiles a [`Program`] to one native function that both looks for starting positions and matches.
//!
//! The function keeps the interpreter's slots and frames. It never grows the stack: it reports that the stack is full,
//! and the attempt is run again with a larger one.

mod characters;
mod frames;
mod instructions;
mod search;

use std::collections::HashMap;
use std::sync::atomic::AtomicU32;

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, Signature, UserFuncName, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use tierup_backend::{Code, CompileError, Effort, Helper, Limit, Target};

use crate::char_set::CharSet;
use crate::matcher::{MatchError, Memory};
use crate::program::{Frame, Program, Set, UNSET};
use crate::subject::Unit;
use frames::Top;

#[derive(Clone, Copy)]
#[repr(u32)]
enum Outcome {
    NoMatch,
    Match,
    /// Slot 0 holds the start of the attempt that ran out of frames.
    StackFull,
    Terminated,
}

/// What generated code reads only now and then.
#[repr(C)]
struct Environment {
    stack: *mut Frame,
    stack_end: *mut Frame,
    interrupts: *const AtomicU32,
}

type Entry = unsafe extern "C" fn(*const u8, usize, usize, *mut u32, *const Environment) -> Outcome;

/// Sets whose addresses are in the code.
pub type Tables = HashMap<CharSet, Box<Set>>;

/// Also holds addresses inside its program, and so is stored beside it.
pub struct NativeCode {
    code: Code,
    _tables: Tables,
    wide: bool,
    slot_count: usize,
}

impl NativeCode {
    pub fn new(code: Code, tables: Tables, program: &Program, wide: bool) -> NativeCode {
        NativeCode { code, _tables: tables, wide, slot_count: program.slot_count as usize }
    }

    #[inline(always)]
    pub fn search<U: Unit>(
        &self,
        text: &[U],
        mut at: usize,
        memory: &mut Memory,
        limit: &Limit,
    ) -> Result<bool, MatchError> {
        let Memory { slots, stack, .. } = memory;
        assert!(U::WIDE == self.wide && at <= text.len() && slots.len() >= self.slot_count);
        loop {
            let frames = stack.as_mut_ptr();
            let stack_end = frames.wrapping_add(stack.capacity());
            let environment = Environment { stack: frames, stack_end, interrupts: limit.pending_flags() };
            // SAFETY: `translate` made this code with the signature of `Entry`, for units of this width. Given a start
            // inside the text it reads only the text, and writes only its own slots and frames below `stack_end`.
            let outcome = unsafe {
                let entry = std::mem::transmute::<*const u8, Entry>(self.code.entry());
                entry(text.as_ptr().cast(), text.len(), at, slots.as_mut_ptr(), &environment)
            };
            match outcome {
                Outcome::NoMatch => return Ok(false),
                Outcome::Match => return Ok(true),
                Outcome::Terminated => return Err(MatchError::Terminated),
                Outcome::StackFull => {
                    at = slots[0] as usize;
                    slots.fill(UNSET);
                    Memory::grow(stack)?;
                }
            }
        }
    }
}

struct Translator<'a> {
    b: FunctionBuilder<'a>,
    program: &'a Program,
    wide: bool,
    tables: Tables,
    text: Value,
    length: Value,
    slots: Value,
    environment: Value,
    /// The position in the text, in units.
    at: Variable,
    /// Just past the top frame.
    stack: Variable,
    /// The start of each instruction.
    blocks: Vec<Block>,
    /// For each instruction that pushes a frame, the code that takes the frame back.
    resumes: Vec<Option<Block>>,
    tops: Vec<Top>,
    /// Goes on from whichever frame is on top.
    dispatch: Block,
    attempt_failed: Block,
    exits: [Block; 4],
}

pub fn translate(program: &Program, wide: bool, unicode: bool) -> Result<(ir::Function, Tables), CompileError> {
    let mut signature = Signature::new(Helper::CONVENTION);
    signature.params.extend([AbiParam::new(I64); 5]);
    signature.returns.push(AbiParam::new(I32));
    let mut function = ir::Function::with_name_signature(UserFuncName::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut function, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let [text, length, start, slots, environment] = std::array::from_fn(|index| b.block_params(entry)[index]);
    let mut translator = Translator {
        program,
        wide,
        tables: Tables::new(),
        text,
        length,
        slots,
        environment,
        at: b.declare_var(I64),
        stack: b.declare_var(I64),
        blocks: program.ops.iter().map(|_| b.create_block()).collect(),
        resumes: (0..program.ops.len()).map(|pc| frames::pushes(program, pc, wide).then(|| b.create_block())).collect(),
        tops: frames::tops(program, wide),
        dispatch: b.create_block(),
        attempt_failed: b.create_block(),
        exits: std::array::from_fn(|_| b.create_block()),
        b,
    };
    translator.search(start, unicode);
    translator.instructions();
    translator.dispatcher();
    let Translator { mut b, tables, exits, .. } = translator;
    for outcome in [Outcome::Match, Outcome::NoMatch, Outcome::StackFull, Outcome::Terminated] {
        b.switch_to_block(exits[outcome as usize]);
        let code = b.ins().iconst(I32, outcome as i64);
        b.ins().return_(&[code]);
    }
    b.seal_all_blocks();
    b.finalize(Target::new(Effort::Quick).isa()?.frontend_config());
    Ok((function, tables))
}

impl Translator<'_> {
    fn exit(&self, outcome: Outcome) -> Block {
        self.exits[outcome as usize]
    }

    fn at(&mut self) -> Value {
        self.b.use_var(self.at)
    }

    fn go_to(&mut self, at: Value) {
        self.b.def_var(self.at, at);
    }

    fn plus(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 { value } else { self.b.ins().iadd_imm_s(value, amount) }
    }

    fn jump(&mut self, target: Block) {
        self.b.ins().jump(target, &[]);
    }

    /// Falls into `block` and goes on there.
    fn enter(&mut self, block: Block) {
        self.jump(block);
        self.b.switch_to_block(block);
    }

    fn label(&mut self) -> Block {
        let block = self.b.create_block();
        self.enter(block);
        block
    }

    fn jump_if(&mut self, condition: Value, target: Block) {
        let next = self.b.create_block();
        self.b.ins().brif(condition, target, &[], next, &[]);
        self.b.switch_to_block(next);
    }

    fn jump_on(&mut self, left: Value, relation: ir::condcodes::IntCC, right: Value, target: Block) {
        let condition = self.b.ins().icmp(relation, left, right);
        self.jump_if(condition, target);
    }

    fn jump_on_constant(&mut self, left: Value, relation: ir::condcodes::IntCC, right: u32, target: Block) {
        let condition = self.b.ins().icmp_imm_u(relation, left, i64::from(right));
        self.jump_if(condition, target);
    }

    /// Emits `body` as a path that rarely runs, taken if `condition` holds. It must end in a jump.
    fn rarely(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let (rare, next) = (self.b.create_block(), self.b.create_block());
        self.b.ins().brif(condition, rare, &[], next, &[]);
        self.b.set_cold_block(rare);
        self.b.switch_to_block(rare);
        body(self);
        self.b.switch_to_block(next);
    }

    fn address<T>(&mut self, pointer: *const T) -> Value {
        self.b.ins().iconst(I64, pointer as i64)
    }
}
