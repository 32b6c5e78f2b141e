//! The frame of a baseline compile: the prologue, the walk over the instructions, misses and side exits.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, Block, InstBuilder, Value, types};
use cranelift_frontend::FunctionBuilderContext;
use tierup_backend::Helper;
use tierup_bytecode::{BytecodeOffset, Instruction, Jump, Operand, Register, Role};
use tierup_vm::interpreter::{self, generic};
use tierup_vm::tiering::REGISTER_ARGUMENTS;
use tierup_vm::{Code, Frame, Op, Value as Js, Vm};

use super::plan::Fast;
use super::registers::Known;
use super::side_exit::{Slow, THROWN};
use super::{BaselineJob, TAKE_OVER};
use crate::{Emitter, Helpers, Type, entry_signature};

pub(super) struct Compiler<'a> {
    pub code: Emitter<'a>,
    pub job: &'a BaselineJob,
    pub frame: Value,
    pub offset: BytecodeOffset,
    pub known: Vec<Known>,
    /// The block of each resume point, in the order of their table.
    resume_blocks: Vec<Block>,
    /// Takes the offset to run generically from.
    side_exit: Block,
    /// Takes the resume point to go on at.
    resume: Block,
    pub thrown: Block,
    /// Takes the result.
    epilogue: Block,
    /// Where the current instruction goes when its fast path does not apply.
    miss: Option<Block>,
    /// Whether control can reach the end of what has been emitted.
    pub is_open: bool,
}

impl BaselineJob {
    pub fn build(&self) -> ir::Function {
        let (mut function, mut context) = (ir::Function::new(), FunctionBuilderContext::new());
        function.signature = entry_signature();
        let (mut code, parameters) = Emitter::new(&mut function, &mut context, &self.machine);
        let point_count = 1 + self.resume_points.iter().flatten().count();
        let mut compiler = Compiler {
            resume_blocks: (0..point_count).map(|_| code.block()).collect(),
            side_exit: code.cold_block(),
            resume: code.cold_block(),
            thrown: code.cold_block(),
            epilogue: code.merge(types::I64).0,
            code,
            job: self,
            frame: parameters[0],
            offset: BytecodeOffset(0),
            known: Vec::new(),
            miss: None,
            is_open: true,
        };
        compiler.code.builder.append_block_param(compiler.side_exit, types::I32);
        compiler.code.builder.append_block_param(compiler.resume, types::I32);
        compiler.prologue(&parameters);
        (0..self.instructions.len()).for_each(|index| compiler.instruction(BytecodeOffset(index as u32)));
        compiler.shared_blocks();
        function
    }
}

impl Compiler<'_> {
    fn prologue(&mut self, parameters: &[Value]) {
        let (callee, this, count, arguments) = (parameters[0], parameters[1], parameters[2], &parameters[3..]);
        let (take_over, slow) = (self.code.cold_block(), self.code.cold_block());
        let is_take_over = self.code.ins().icmp_imm_s(IntCC::Equal, count, TAKE_OVER as i64);
        let base = self.code.load_vm(Vm::STACK_TOP_OFFSET);
        let place = if self.job.uses_arguments {
            let words = self.code.ins().ishl_imm_u(count, 3);
            let end = self.code.ins().iadd(base, words);
            self.code.ins().iadd_imm_s(end, Frame::ARGUMENTS_OFFSET as i64)
        } else {
            base
        };
        self.frame = self.code.ins().select(is_take_over, arguments[1], place);
        self.code.jump_if(is_take_over, take_over);
        let is_spent = self.spend_budget();
        self.code.jump_if(is_spent, slow);
        let is_reached = self.code.limit_is_reached();
        self.code.jump_if(is_reached, slow);
        let top = self.code.ins().iadd_imm_s(self.frame, self.job.frame_size as i64);
        let end = self.code.load_vm(Vm::STACK_END_OFFSET);
        let (overflows, body) = (self.code.ins().icmp(IntCC::UnsignedGreaterThan, top, end), self.code.block());
        self.code.branch(overflows, slow, body);

        self.code.switch_to(take_over);
        let point = self.code.ins().ireduce(types::I32, arguments[0]);
        self.code.jump(self.resume, &[point]);

        // The interpreter's entry knows how to refill the budget, serve the limit and report an overflow.
        self.code.switch_to(slow);
        let signature = self.code.builder.import_signature(entry_signature());
        let enter = self.code.word(interpreter::enter as *const () as u64);
        let call = self.code.ins().call_indirect(signature, enter, parameters);
        let result = self.code.builder.inst_results(call)[0];
        self.code.ins().return_(&[result]);

        self.code.switch_to(body);
        if self.job.uses_arguments {
            self.code.pass_arguments(arguments, 0);
            let vm = self.code.vm();
            self.code.call(&Slow::push_frame, &[vm, callee, this, count]);
            return;
        }
        let caller = self.code.load_vm(Vm::FRAME_OFFSET);
        self.code.store(caller, self.frame, Frame::CALLER_OFFSET as i32);
        self.code.store_vm(self.frame, Vm::FRAME_OFFSET);
        self.code.store_vm(top, Vm::STACK_TOP_OFFSET);
        self.write(Register::CALLEE, callee, Type::FUNCTION);
        self.write(Register::THIS, this, Type::all());
        for index in 0..self.job.parameter_count {
            let register = Register(Register::FIRST_PARAMETER.0 + index);
            let value = arguments[..REGISTER_ARGUMENTS].get(usize::from(index)).copied().unwrap_or_else(|| {
                let (given, missing) = (self.read(register), self.code.constant(Js::UNDEFINED));
                let is_given = self.code.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, count, i64::from(index));
                self.code.ins().select(is_given, given, missing)
            });
            self.write(register, value, Type::VALUE);
        }
    }

    /// Takes one from the function's budget, and says whether there was none left.
    fn spend_budget(&mut self) -> Value {
        let code = self.code.word(self.job.code as u64);
        let budget = self.code.load(types::I32, code, Code::BUDGET_OFFSET as i32);
        let left = self.code.ins().iadd_imm_s(budget, -1);
        self.code.store(left, code, Code::BUDGET_OFFSET as i32);
        self.code.ins().icmp_imm_s(IntCC::SignedLessThan, left, 0)
    }

    fn shared_blocks(&mut self) {
        self.code.builder.set_srcloc(ir::SourceLoc::default());
        self.code.switch_to(self.thrown);
        let marker = self.code.int32(THROWN as i32);
        self.code.finish_at(self.side_exit, &[marker]);
        let offset = self.code.builder.block_params(self.side_exit)[0];
        let (vm, version) = (self.code.vm(), self.code.word(self.job.version as u64));
        let point = self.code.call(&Slow::exit, &[vm, version, self.frame, offset]);
        self.code.finish_at(self.resume, &[point]);
        let point = self.code.builder.block_params(self.resume)[0];
        self.code.jump_through_table(point, self.resume_blocks[0], &self.resume_blocks);

        self.code.builder.set_cold_block(self.resume_blocks[0]);
        self.code.switch_to(self.resume_blocks[0]);
        self.known.clear();
        let result = self.read(Register::THIS);
        self.code.finish_at(self.epilogue, &[result]);
        let caller = self.code.load(types::I64, self.frame, Frame::CALLER_OFFSET as i32);
        self.code.store_vm(caller, Vm::FRAME_OFFSET);
        let base = match self.job.uses_arguments {
            true => self.code.load(types::I64, self.frame, Frame::BASE_OFFSET as i32),
            false => self.frame,
        };
        self.code.store_vm(base, Vm::STACK_TOP_OFFSET);
        let result = self.code.builder.block_params(self.epilogue)[0];
        self.code.ins().return_(&[result]);
    }

    pub fn target(&self, jump: Jump) -> Block {
        let point =
            self.job.resume_points[jump.target(self.offset).index()].expect("a jump's target is a resume point");
        self.resume_blocks[point.0 as usize]
    }

    /// The block for when the current instruction's fast path does not apply. Nothing may have been written yet.
    pub fn miss(&mut self) -> Block {
        let is_usual = self.job.plans[self.offset.index()].may_miss;
        *self
            .miss
            .get_or_insert_with(|| if is_usual { self.code.builder.create_block() } else { self.code.cold_block() })
    }

    pub fn miss_if(&mut self, condition: Value) {
        let miss = self.miss();
        self.code.jump_if(condition, miss);
    }

    pub fn miss_unless(&mut self, condition: Value) {
        let miss = self.miss();
        self.code.jump_unless(condition, miss);
    }

    pub fn miss_unless_equal(&mut self, value: Value, bits: u64) {
        let differs = self.code.ins().icmp_imm_u(IntCC::NotEqual, value, bits as i64);
        self.miss_if(differs);
    }

    /// Misses unless the watchpoint whose flag is at `address` holds.
    pub fn miss_unless_holds(&mut self, address: usize) {
        let flag = self.code.word(address as u64);
        let holds = self.code.load(types::I8, flag, 0);
        self.miss_unless(holds);
    }

    pub fn op_address(&self) -> usize {
        self.job.ops + self.offset.index() * size_of::<Op>()
    }

    /// Says where the frame is, before something that can throw or call. Gives the instruction's address.
    pub fn set_site(&mut self) -> Value {
        let op = self.code.word(self.op_address() as u64);
        self.code.store(op, self.frame, Frame::SITE_OFFSET as i32);
        op
    }

    /// The address of the current instruction's cache.
    pub fn cache(&mut self) -> Value {
        self.code.word((self.op_address() + self.job.cache_distances[self.offset.index()] as usize) as u64)
    }

    /// Goes on only if a call's result is not the exception sentinel.
    pub fn checked(&mut self, result: Value) -> Value {
        let has_thrown = self.code.is_exception(result);
        self.code.jump_if(has_thrown, self.thrown);
        self.forget_values();
        result
    }

    /// Calls a helper that takes the engine first and can throw.
    pub fn call_checked(&mut self, helper: &Helper, arguments: &[Value]) -> Value {
        let vm = self.code.vm();
        let result = self.code.call(helper, &[&[vm], arguments].concat());
        self.checked(result)
    }

    fn instruction(&mut self, offset: BytecodeOffset) {
        let (instruction, plan) = (self.job.instructions[offset.index()], &self.job.plans[offset.index()]);
        self.offset = offset;
        if let Some(point) = self.job.resume_points[offset.index()] {
            let block = self.resume_blocks[point.0 as usize];
            if self.is_open {
                self.code.jump(block, &[]);
            }
            if plan.fast == Fast::Cold {
                self.code.builder.set_cold_block(block);
            }
            self.code.switch_to(block);
            self.known.clear();
            self.is_open = true;
        }
        if self.job.has_locations {
            self.code.builder.set_srcloc(ir::SourceLoc::new(offset.0));
        }
        if !matches!(plan.fast, Fast::Unreached | Fast::Cold) {
            self.probe(&instruction);
        }
        match plan.fast {
            Fast::Unreached => {}
            Fast::Cold => self.take_side_exit(),
            Fast::Generic => self.generic(instruction),
            _ => {
                self.fast_path(instruction, &plan.fast);
                if let Some(miss) = self.miss.take() {
                    self.finish_miss(miss, instruction, plan.may_miss);
                }
            }
        }
    }

    fn probe(&mut self, instruction: &Instruction) {
        let Some(&Some(probe)) = self.job.probes.get(self.offset.index()) else { return };
        let operands = tierup_vm::observed_registers(instruction).unwrap_or_default().map(|register| match register {
            Some(register) => self.read(register),
            None => self.code.constant(Js::EMPTY),
        });
        self.code.probe(probe, &operands);
    }

    fn take_side_exit(&mut self) {
        let offset = self.code.int32(self.offset.0 as i32);
        self.code.jump(self.side_exit, &[offset]);
        self.is_open = false;
    }

    fn finish_miss(&mut self, miss: Block, instruction: Instruction, is_usual: bool) {
        let next = self.is_open.then(|| self.code.builder.create_block());
        next.inspect(|&next| self.code.jump(next, &[]));
        self.code.switch_to(miss);
        match next.filter(|_| is_usual && !matches!(instruction, Instruction::Loop {} | Instruction::Switch { .. })) {
            Some(next) => {
                self.known.clear();
                self.generic(instruction);
                self.code.jump(next, &[]);
                self.known.clear();
            }
            None => self.take_side_exit(),
        }
        self.is_open = next.is_some();
        next.inspect(|&next| self.code.switch_to(next));
    }

    /// Runs the current instruction by a call. The commonest have helpers of their own.
    fn generic(&mut self, instruction: Instruction) {
        use Instruction as I;
        let (dst, helper, arguments) = match (instruction, instruction.as_binary()) {
            (_, Some((_, dst, lhs, rhs))) => {
                (Some(dst), Slow::binary, vec![self.set_site(), self.read(lhs), self.read_operand(rhs)])
            }
            (
                I::GetProperty { dst, object, .. } | I::GetMethod { dst, object, .. } | I::GetLength { dst, object },
                _,
            ) => {
                self.set_site();
                let object = self.read(object);
                (Some(dst), Helpers::get_property, vec![self.cache(), object, object])
            }
            (I::SetProperty { strict, object, src, .. }, _) => {
                self.set_site();
                let strict = self.code.ins().iconst(types::I8, i64::from(strict));
                (None, Helpers::set_property, vec![self.cache(), self.read(object), self.read(src), strict])
            }
            (I::GetElement { dst, object, key }, _) => {
                self.set_site();
                (Some(dst), Helpers::get_element, vec![self.cache(), self.read(object), self.read(key)])
            }
            _ => return self.execute(instruction),
        };
        let result = self.call_checked(&helper, &arguments);
        dst.inspect(|&dst| self.write(dst, result, Type::VALUE));
    }

    fn execute(&mut self, instruction: Instruction) {
        let (vm, op) = (self.code.vm(), self.code.word(self.op_address() as u64));
        let outcome = self.code.call(&Slow::execute, &[vm, self.frame, op]);
        let has_thrown = self.code.ins().icmp_imm_u(IntCC::Equal, outcome, i64::from(generic::THROWN));
        self.code.jump_if(has_thrown, self.thrown);
        self.forget_values();
        instruction.for_each_register(|register, role| {
            if role == Role::Write {
                self.forget(register);
            }
        });
        instruction.jump().inspect(|&jump| self.code.jump_if(outcome, self.target(jump)));
    }

    fn leave(&mut self, result: Value) {
        self.code.jump(self.epilogue, &[result]);
        self.is_open = false;
    }

    fn fast_path(&mut self, instruction: Instruction, fast: &Fast) {
        use Instruction as I;
        match (instruction, fast) {
            (I::Move { dst, src }, _) => self.copy(dst, src),
            (I::LoadInt { dst, value }, _) => self.write_constant(dst, Js::int32(value).bits(), Type::INT32),
            (I::LoadSpecial { dst, value }, _) => {
                self.write_constant(dst, Js::special(value).bits(), Type::of_special(value))
            }
            (I::LoadConstant { dst, .. }, &Fast::Constant(bits, ty)) => self.write_constant(dst, bits, ty),
            (I::Loop {}, _) => {
                let is_spent = self.spend_budget();
                self.miss_if(is_spent);
            }
            (I::Return { src }, _) => {
                let result = self.read(src);
                self.leave(result);
            }
            (I::ReturnUndefined {}, _) => {
                let result = self.code.constant(Js::UNDEFINED);
                self.leave(result);
            }
            (I::Throw { .. }, _) => self.take_side_exit(),
            (I::CheckInitialized { src }, _) => {
                let value = self.read(src);
                self.miss_unless(value);
            }
            (I::CoerceThis { this }, _) => _ = self.read_as(this, Type::OBJECT),
            (I::Increment { dst, src }, &Fast::Seen(seen)) => self.step(dst, src, 1, seen),
            (I::Decrement { dst, src }, &Fast::Seen(seen)) => self.step(dst, src, -1, seen),
            (I::Negate { dst, src }, &Fast::Seen(seen)) => {
                self.binary(tierup_bytecode::BinaryOp::Mul, dst, src, Operand::Int(-1), seen)
            }
            (I::BitNot { dst, src }, &Fast::Seen(seen)) => {
                self.binary(tierup_bytecode::BinaryOp::BitXor, dst, src, Operand::Int(-1), seen)
            }
            (
                I::ToNumber { dst, src } | I::ToNumeric { dst, src } | I::ToPropertyKey { dst, src, .. },
                &Fast::Seen(seen),
            ) => {
                self.read_as(src, if seen == tierup_vm::cache::Seen::INT32 { Type::INT32 } else { Type::NUMBER });
                self.copy(dst, src);
            }
            _ => match (instruction.as_binary(), instruction.as_call(), fast) {
                (Some((op, dst, lhs, rhs)), _, &Fast::Seen(seen)) => self.binary(op, dst, lhs, rhs, seen),
                (_, Some(call), _) => self.call(&call, fast),
                _ => {
                    let is_done = self.branching(instruction, fast)
                        || self.access(instruction, fast)
                        || self.making(instruction, fast);
                    assert!(is_done, "the plan for {} has no code", instruction.name());
                }
            },
        }
    }
}
