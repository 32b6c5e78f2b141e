//! Writes CLIF for JavaScript. An [`Emitter`] holds no reference into the heap, so any thread may use one.
//!
//! It uses block parameters and never `Variable`s, so blocks need no sealing.

mod calls;
mod memory;
mod storage;
mod values;

use cranelift_codegen::ir::{self, Block, BlockArg, InstBuilder, JumpTableData, MemFlagsData, Value, types};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, FunctionBuilderContext};
use smallvec::SmallVec;
use tierup_vm::Vm;

pub use calls::entry_signature;
pub use storage::Storage;

/// Larger cells are allocated by a call.
const MAX_INLINE_WORDS: usize = 64;

/// The addresses in one engine that its code refers to.
#[derive(Clone)]
pub struct Machine {
    pub vm: usize,
    limit_word: usize,
    pending_interrupts: usize,
    /// The allocator for each number of words, from one up.
    bumps: [usize; MAX_INLINE_WORDS],
}

impl Machine {
    pub fn of(vm: &Vm) -> Machine {
        Machine {
            vm: std::ptr::from_ref(vm) as usize,
            limit_word: vm.limit().word().as_ptr() as usize,
            pending_interrupts: vm.limit().pending_flags().as_ptr() as usize,
            bumps: std::array::from_fn(|words| vm.heap.bump(8 * (words + 1)) as usize),
        }
    }
}

pub struct Emitter<'a> {
    pub builder: FunctionBuilder<'a>,
    pub machine: &'a Machine,
    /// Whether the current block is cold, and so the blocks made from it should be.
    is_cold: bool,
    cold_blocks: cranelift_codegen::entity::EntitySet<Block>,
    /// Where register-preserving calls leave their results.
    scratch: Option<ir::StackSlot>,
}

impl<'a> Emitter<'a> {
    /// Starts in the entry block of `function`, whose signature is set, and gives its parameters.
    pub fn new(
        function: &'a mut ir::Function,
        context: &'a mut FunctionBuilderContext,
        machine: &'a Machine,
    ) -> (Self, Vec<Value>) {
        let mut builder = FunctionBuilder::new(function, context);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let parameters = builder.block_params(entry).to_vec();
        (Self { builder, machine, is_cold: false, cold_blocks: Default::default(), scratch: None }, parameters)
    }

    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'a> {
        self.builder.ins()
    }

    pub fn type_of(&self, value: Value) -> ir::Type {
        self.builder.func.dfg.value_type(value)
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.ins().iconst(types::I64, bits as i64)
    }

    pub fn int32(&mut self, value: i32) -> Value {
        self.ins().iconst(types::I32, i64::from(value as u32))
    }

    pub fn constant(&mut self, value: tierup_vm::Value) -> Value {
        self.word(value.bits())
    }

    pub fn vm(&mut self) -> Value {
        self.word(self.machine.vm as u64)
    }

    pub fn load(&mut self, ty: ir::Type, base: Value, offset: i32) -> Value {
        self.ins().load(ty, MemFlagsData::trusted(), base, offset)
    }

    pub fn store(&mut self, value: Value, base: Value, offset: i32) {
        self.ins().store(MemFlagsData::trusted(), value, base, offset);
    }

    /// Reads the word at one of the `Vm::…_OFFSET`s.
    pub fn load_vm(&mut self, offset: usize) -> Value {
        let vm = self.vm();
        self.load(types::I64, vm, offset as i32)
    }

    pub fn store_vm(&mut self, value: Value, offset: usize) {
        let vm = self.vm();
        self.store(value, vm, offset as i32);
    }

    /// A block that is as cold as the current one.
    pub fn block(&mut self) -> Block {
        if self.is_cold { self.cold_block() } else { self.builder.create_block() }
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        self.cold_blocks.insert(block);
        block
    }

    /// A block with one parameter.
    pub fn merge(&mut self, ty: ir::Type) -> (Block, Value) {
        let block = self.block();
        (block, self.builder.append_block_param(block, ty))
    }

    pub fn switch_to(&mut self, block: Block) {
        self.is_cold = self.cold_blocks.contains(block);
        self.builder.switch_to_block(block);
    }

    pub fn jump(&mut self, block: Block, arguments: &[Value]) {
        let arguments: SmallVec<[BlockArg; 8]> = arguments.iter().map(|&value| value.into()).collect();
        self.ins().jump(block, &arguments);
    }

    /// Jumps to `block` and continues there.
    pub fn finish_at(&mut self, block: Block, arguments: &[Value]) {
        self.jump(block, arguments);
        self.switch_to(block);
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.ins().brif(condition, yes, &[], no, &[]);
    }

    /// Jumps if `condition` is not zero, and otherwise continues in a new block.
    pub fn jump_if(&mut self, condition: Value, target: Block) {
        let next = self.block();
        self.branch(condition, target, next);
        self.switch_to(next);
    }

    pub fn jump_unless(&mut self, condition: Value, target: Block) {
        let next = self.block();
        self.branch(condition, next, target);
        self.switch_to(next);
    }

    /// Ends the block with a jump to the target at `index`, or to `default` if there is none.
    pub fn jump_through_table(&mut self, index: Value, default: Block, targets: &[Block]) {
        let dfg = &mut self.builder.func.dfg;
        let (default, targets) =
            (dfg.block_call(default, &[]), targets.iter().map(|&block| dfg.block_call(block, &[])));
        let table = JumpTableData::new(default, &targets.collect::<Vec<_>>());
        let table = self.builder.create_jump_table(table);
        self.ins().br_table(index, table);
    }

    /// Gives `usual`, or if `condition` is not zero what `rare` computes, out of line.
    pub fn rarely(&mut self, condition: Value, usual: Value, rare: impl FnOnce(&mut Self) -> Value) -> Value {
        let (cold, (done, result)) = (self.cold_block(), self.merge(self.type_of(usual)));
        self.ins().brif(condition, cold, &[], done, &[usual.into()]);
        self.switch_to(cold);
        let value = rare(self);
        self.finish_at(done, &[value]);
        result
    }
}
