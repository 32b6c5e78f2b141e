//! Calls to Rust and to JavaScript, and polls of the limit word.

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature, Value, types};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use smallvec::SmallVec;
use tierup_backend::{Backend, Effort, FunctionLabel, Helper, Interrupt, Job, Language, Target};
use tierup_vm::tiering::REGISTER_ARGUMENTS;
use tierup_vm::{Code, Frame, Function, Value as Js, Vm};

use super::Emitter;

/// The signature of `tiering::Entry`.
pub fn entry_signature() -> Signature {
    let mut signature = Signature::new(Helper::CONVENTION);
    signature.params.extend([AbiParam::new(types::I64); 3 + REGISTER_ARGUMENTS]);
    signature.returns.push(AbiParam::new(types::I64));
    signature
}

/// The helper's parameters, then where to put its result.
fn stub_signature(helper: &Helper) -> Signature {
    let mut signature = Signature { call_conv: CallConv::PreserveAll, returns: Vec::new(), ..helper.signature() };
    signature.params.extend(helper.result.map(|_| AbiParam::new(types::I64)));
    signature
}

/// The address of a function that saves every register on the stack, where the collector sees it, and calls `helper`.
fn preserving_stub(helper: &Helper) -> usize {
    static STUBS: Mutex<Vec<(Helper, tierup_backend::Code)>> = Mutex::new(Vec::new());
    let mut stubs = STUBS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, code)) = stubs.iter().find(|(known, _)| known == helper) {
        return code.entry() as usize;
    }
    let (mut function, mut context) = (ir::Function::new(), FunctionBuilderContext::new());
    function.signature = stub_signature(helper);
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let parameters = builder.block_params(entry).to_vec();
    let (arguments, out) = parameters.split_at(helper.parameters.len());
    if let Some(result) = helper.call(&mut builder, arguments) {
        builder.ins().store(MemFlagsData::trusted(), result, out[0], 0);
    }
    builder.ins().return_(&[]);
    let job =
        Job { function: FunctionLabel::new(Language::Js, helper.name), tier: None, target: Target::new(Effort::Quick) };
    let code = Backend::default().compile_now(&job, function).expect("a stub compiles wherever its caller does");
    stubs.push((*helper, code.clone()));
    code.entry() as usize
}

impl Emitter<'_> {
    /// Calls a helper. If it has no result, the value means nothing.
    pub fn call(&mut self, helper: &Helper, arguments: &[Value]) -> Value {
        helper.call(&mut self.builder, arguments).unwrap_or(arguments[0])
    }

    /// Like [`Emitter::call`], for a rare path: the call is slower, but costs the code around it no spills.
    pub fn call_preserving(&mut self, helper: &Helper, arguments: &[Value]) -> Value {
        let stub = self.word(preserving_stub(helper) as u64);
        let Some(result) = helper.result else {
            self.call_indirect(stub_signature(helper), stub, arguments);
            return arguments[0];
        };
        let scratch = self.scratch();
        let out = self.ins().stack_addr(types::I64, scratch, 0);
        self.call_indirect(stub_signature(helper), stub, &[arguments, &[out]].concat());
        self.load(result, out, 0)
    }

    /// Counts down the [`Probe`](tierup_vm::Probe) at an address, and shows it the operands when that runs out.
    pub fn probe(&mut self, address: usize, operands: &[Value]) {
        let probe = self.word(address as u64);
        let countdown = self.load(types::I32, probe, 0);
        let left = self.ins().iadd_imm_s(countdown, -1);
        self.store(left, probe, 0);
        let is_due = self.ins().icmp_imm_s(ir::condcodes::IntCC::SignedLessThan, left, 0);
        let (sample, next) = (self.cold_block(), self.block());
        self.branch(is_due, sample, next);
        self.switch_to(sample);
        let vm = self.vm();
        self.call_preserving(&crate::Helpers::observe, &[&[vm, probe], operands].concat());
        self.finish_at(next, &[]);
    }

    /// A stack slot of `words` words.
    pub fn stack_slot(&mut self, words: usize) -> ir::StackSlot {
        self.builder.create_sized_stack_slot(ir::StackSlotData::new(
            ir::StackSlotKind::ExplicitSlot,
            8 * words as u32,
            3,
        ))
    }

    fn scratch(&mut self) -> ir::StackSlot {
        let slot = self.scratch.unwrap_or_else(|| self.stack_slot(1));
        *self.scratch.insert(slot)
    }

    fn call_indirect(&mut self, signature: Signature, address: Value, arguments: &[Value]) -> Option<Value> {
        let known = self.builder.func.dfg.signatures.iter().find(|(_, known)| **known == signature).map(|row| row.0);
        let signature = known.unwrap_or_else(|| self.builder.import_signature(signature));
        let call = self.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call).first().copied()
    }

    /// Writes the arguments from `first` on to their places above the VM stack's top.
    pub fn pass_arguments(&mut self, arguments: &[Value], first: usize) {
        if arguments.len() > first {
            let top = self.load_vm(Vm::STACK_TOP_OFFSET);
            for (index, &argument) in arguments.iter().enumerate().skip(first) {
                self.store(argument, top, (Frame::ARGUMENTS_OFFSET + 8 * index) as i32);
            }
        }
    }

    /// The entry of a function that is written in JavaScript.
    pub fn entry_of(&mut self, function: Value) -> Value {
        let code = self.load(types::I64, function, Function::CODE_OFFSET as i32);
        self.load(types::I64, code, Code::ENTRY_OFFSET as i32)
    }

    /// Calls through an entry. The result may be the exception sentinel.
    pub fn call_entry(&mut self, entry: Value, callee: Value, this: Value, arguments: &[Value]) -> Value {
        self.pass_arguments(arguments, REGISTER_ARGUMENTS);
        let mut values = SmallVec::<[Value; 6]>::from_slice(&[callee, this, self.word(arguments.len() as u64)]);
        for index in 0..REGISTER_ARGUMENTS {
            values.push(arguments.get(index).copied().unwrap_or_else(|| self.constant(Js::UNDEFINED)));
        }
        self.call_indirect(entry_signature(), entry, &values).expect("an entry has a result")
    }

    /// Whether the native stack is exhausted or an interrupt is pending.
    pub fn limit_is_reached(&mut self) -> Value {
        let (word, stack_pointer) =
            (self.word(self.machine.limit_word as u64), self.ins().get_stack_pointer(types::I64));
        // Atomic, so that no earlier load of the word is reused.
        let limit = self.ins().atomic_load(types::I64, MemFlagsData::trusted(), word);
        self.ins().icmp(IntCC::UnsignedLessThan, stack_pointer, limit)
    }

    /// Not zero if the program is to be terminated.
    pub fn termination_is_pending(&mut self) -> Value {
        let flags = self.word(self.machine.pending_interrupts as u64);
        let flags = self.ins().atomic_load(types::I32, MemFlagsData::trusted(), flags);
        self.ins().band_imm_u(flags, Interrupt::Terminate as i64)
    }
}
