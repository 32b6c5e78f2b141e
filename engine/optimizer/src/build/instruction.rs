//! The translation of each instruction. The match has no catch-all for a new one to fall into unnoticed.

use tierup_bytecode::{BinaryOp, Instruction, Jump, Operand, Register, Registers, Runtime, TableIndex};
use tierup_codegen::Helpers;
use tierup_vm::Vm;

use super::Builder;
use super::calls::CallSite;
use super::elements::Write;
use crate::Reason;
use crate::ir::{Field, IntOp, Location, Node, Op, Type};

impl Builder<'_> {
    fn operand(&mut self, operand: Operand) -> Node {
        match operand {
            Operand::Register(register) => self.get(register),
            Operand::Int(value) => self.tagged_int(value),
        }
    }

    fn run(&self, registers: Registers) -> Vec<Node> {
        registers.iter().map(|register| self.get(register)).collect()
    }

    pub(super) fn jump_if(&mut self, condition: Node, when: bool, target: Jump) -> Option<()> {
        let target = target.target(self.frame().offset);
        self.branch(condition, when, |this| this.jump(target))
    }

    fn jump_if_type(&mut self, register: Register, ty: Type, when: bool, target: Jump) -> Option<()> {
        let passes = self.test(self.get(register), ty);
        self.jump_if(passes, when, target)
    }

    /// Gives `None` if the next instruction is not reached from this one.
    pub(super) fn instruction(&mut self, instruction: Instruction) -> Option<()> {
        use Instruction as I;
        let (dst, value) = match instruction {
            I::Move { dst, src } => (dst, self.get(src)),
            I::LoadInt { dst, value } => (dst, self.tagged_int(value)),
            I::LoadSpecial { dst, value } => (dst, self.ir.graph.special(value)),
            I::LoadConstant { dst, .. } => (dst, self.constant(self.operand_constant())),

            I::Add { .. }
            | I::Sub { .. }
            | I::Mul { .. }
            | I::Div { .. }
            | I::Rem { .. }
            | I::Pow { .. }
            | I::BitAnd { .. }
            | I::BitOr { .. }
            | I::BitXor { .. }
            | I::Shl { .. }
            | I::Sar { .. }
            | I::Shr { .. }
            | I::AddInt { .. }
            | I::SubInt { .. }
            | I::MulInt { .. }
            | I::DivInt { .. }
            | I::RemInt { .. }
            | I::BitAndInt { .. }
            | I::BitOrInt { .. }
            | I::BitXorInt { .. }
            | I::ShlInt { .. }
            | I::SarInt { .. }
            | I::ShrInt { .. } => {
                let (op, dst, lhs, rhs) = instruction.as_binary().expect("the instruction is arithmetic");
                let rhs = self.operand(rhs);
                (dst, self.binary(op, self.get(lhs), rhs)?)
            }
            I::Increment { dst, src } => (dst, self.step(BinaryOp::Add, self.get(src))?),
            I::Decrement { dst, src } => (dst, self.step(BinaryOp::Sub, self.get(src))?),
            I::Negate { dst, src } => (dst, self.negate(self.get(src))?),
            I::BitNot { dst, src } => (dst, self.bit_not(self.get(src))?),
            I::ToNumber { dst, src } => (dst, self.numeric(&Helpers::to_number, Type::NUMBER, self.get(src))?),
            I::ToNumeric { dst, src } => {
                (dst, self.numeric(&Helpers::to_numeric, Type::NUMBER | Type::BIGINT, self.get(src))?)
            }
            I::ToString { dst, src } => (dst, self.string(self.get(src))?),
            I::ToPropertyKey { dst, src, object } => (dst, self.element_key(self.get(src), self.get(object))),
            I::Not { dst, src } => {
                let truth = self.truthiness(self.get(src))?;
                (dst, self.boolean(truth, false))
            }
            I::TypeOf { dst, src } => (dst, self.type_of(self.get(src))?),
            I::Compare { op, dst, lhs, rhs, when } => {
                let truth = self.comparison(op, self.get(lhs), self.get(rhs))?;
                (dst, self.boolean(truth, when))
            }
            I::InstanceOf { dst, lhs, rhs } => (dst, self.instance_of(self.get(lhs), self.get(rhs))?),
            I::HasProperty { dst, key, object } => (dst, self.has_property(self.get(object), self.get(key))?),

            I::Loop {} | I::Debugger {} => return Some(()),
            I::Jump { target } => {
                self.jump(target.target(self.frame().offset));
                return None;
            }
            I::JumpIfTrue { src, target } | I::JumpIfFalse { src, target } => {
                let truth = self.truthiness(self.get(src))?;
                return self.jump_if(truth, matches!(instruction, I::JumpIfTrue { .. }), target);
            }
            I::JumpIfLess { .. }
            | I::JumpIfLessEqual { .. }
            | I::JumpIfGreater { .. }
            | I::JumpIfGreaterEqual { .. }
            | I::JumpIfEqual { .. }
            | I::JumpIfStrictEqual { .. }
            | I::JumpIfLessInt { .. }
            | I::JumpIfLessEqualInt { .. }
            | I::JumpIfGreaterInt { .. }
            | I::JumpIfGreaterEqualInt { .. }
            | I::JumpIfEqualInt { .. }
            | I::JumpIfStrictEqualInt { .. } => {
                let (op, lhs, rhs, when, target) = instruction.as_compare_branch().expect("the instruction compares");
                let rhs = self.operand(rhs);
                let truth = self.comparison(op, self.get(lhs), rhs)?;
                return self.jump_if(truth, when, target);
            }
            I::JumpIfString { when, src, target, .. } => {
                let string = self.constant(self.operand_constant());
                let is_equal = self.equals_string(self.get(src), string);
                return self.jump_if(is_equal, when, target);
            }
            I::JumpIfSpecial { when, src, value, target } => {
                return self.jump_if_type(src, Type::of_special(value), when, target);
            }
            I::JumpIfNullish { when, src, target } => return self.jump_if_type(src, Type::NULLISH, when, target),
            I::JumpIfType { when, src, test, target } => {
                return self.jump_if_type(src, Type::of_test(test), when, target);
            }
            I::Switch { src, table } => return self.switch(self.get(src), table),

            I::NewScope { dst, parent, undefined, size } => (dst, self.new_scope(self.get(parent), size, undefined)),
            I::CloneScope { dst, src } => (dst, self.clone_scope(self.get(src))),
            I::LoadOuterScope { dst } => (dst, self.outer_scope(0)),
            I::GetScoped { access, dst, scope, slot } => (dst, self.get_scoped(self.get(scope), slot, access)?),
            I::GetOuter { access, dst, depth, slot } => {
                let scope = self.outer_scope(depth);
                (dst, self.get_scoped(scope, slot, access)?)
            }
            I::SetScoped { scope, src, slot } => {
                self.store(Field::scoped(slot), &[self.get(scope), self.get(src)]);
                return Some(());
            }
            I::SetOuter { src, depth, slot } => {
                let scope = self.outer_scope(depth);
                self.store(Field::scoped(slot), &[scope, self.get(src)]);
                return Some(());
            }
            I::CheckInitialized { src } => return self.check_initialized(self.get(src)),
            I::GetGlobal { in_typeof, dst, .. } => (dst, self.get_global(in_typeof)?),
            I::SetGlobal { strict, src, .. } => return self.set_global(self.get(src), strict),

            I::GetProperty { dst, object, .. } | I::GetMethod { dst, object, .. } | I::GetLength { dst, object } => {
                (dst, self.get_property(self.get(object), self.get(object))?)
            }
            I::GetSuper { dst, object, this, .. } => (dst, self.get_property(self.get(object), self.get(this))?),
            I::SetProperty { strict, object, src, .. } => {
                return self.set_property(self.get(object), self.get(src), Write::Assign { strict });
            }
            I::DefineProperty { object, src, .. } => {
                return self.set_property(self.get(object), self.get(src), Write::Define);
            }
            I::GetElement { dst, object, key } => (dst, self.get_element(self.get(object), self.get(key))?),
            I::GetIndex { dst, object, index } => {
                let key = self.tagged_int(index);
                (dst, self.get_element(self.get(object), key)?)
            }
            I::SetElement { strict, object, key, src } => {
                return self.write([object, key, src], Write::Assign { strict });
            }
            I::DefineElement { object, key, src } => return self.write([object, key, src], Write::Define),
            I::GetPrivate { dst, object, key } => (dst, self.get_private(self.get(object), self.get(key))?),
            I::SetPrivate { object, key, src } => {
                return self.write([object, key, src], Write::Private { define: false });
            }
            I::DefinePrivate { object, key, src } => {
                return self.write([object, key, src], Write::Private { define: true });
            }
            I::GetPrototype { dst, object } => (dst, self.get_prototype(self.get(object))),

            I::NewObject { dst, values, .. } => (dst, self.object_literal(&self.run(values))),
            I::NewArray { dst, values } => (dst, self.new_array(&self.run(values))),
            I::CloneArray { dst, .. } => (dst, self.clone_array()),
            I::Append { array, src } => {
                self.generic(&Helpers::append, Type::UNDEFINED, &[self.get(array), self.get(src)]);
                return Some(());
            }
            I::NewRegExp { dst, .. } => {
                let literal = self.constant(self.operand_constant());
                (dst, self.generic(&Helpers::new_regexp, Type::OTHER_OBJECT, &[literal]))
            }
            I::NewClosure { dst, scope, .. } => (dst, self.new_closure(self.get(scope))),
            I::NewArguments { dst } => (dst, self.new_arguments()),
            I::NewRest { dst, skip } => (dst, self.new_rest(skip)),

            I::CallFunction { .. } | I::CallMethod { .. } | I::Call { .. } | I::Construct { .. } => {
                let view = instruction.as_call().expect("the instruction is a call");
                let (undefined, arguments) = (self.undefined(), view.args.iter().map(|&arg| self.get(arg)).collect());
                let this = view.this.map_or(undefined, |this| self.get(this));
                let new_target = view.new_target.map(|target| self.get(target));
                (
                    view.dst,
                    self.call_instruction(CallSite { callee: self.get(view.callee), this, new_target, arguments })?,
                )
            }
            I::CallSpread { dst, callee, this, array } => {
                (dst, self.call_spread(self.get(callee), self.get(this), self.get(array))?)
            }
            I::CreateThis { dst, callee, new_target } => (dst, self.create_this(callee, new_target)?),
            I::ConstructResult { dst, result, this } => {
                let is_object = self.test(self.get(result), Type::OBJECT);
                (dst, self.ir.emit(Op::Select, &[is_object, self.get(result), self.get(this)]))
            }
            I::CallRuntime { function: close @ (Runtime::CloseIterator | Runtime::AbandonIterator), dst, args } => {
                (dst, self.close_iterator(close, &self.run(args))?)
            }
            I::CallRuntime { function, dst, args } => (dst, self.call_runtime(function, &self.run(args))),
            I::TakeNewTarget { dst } => (dst, self.frame().new_target.unwrap_or_else(|| self.take_new_target())),
            I::CoerceThis { this } => (this, self.coerce_this(self.get(this))?),
            I::Return { src } => return self.leave(self.get(src)),
            I::ReturnUndefined {} => {
                let undefined = self.undefined();
                return self.leave(undefined);
            }
            I::Throw { src } => {
                self.mark_cold();
                self.throw(self.get(src));
                return None;
            }

            I::JumpIfFastIterable { src, target } => return self.jump_if_fast_iterable(self.get(src), target),
            I::IteratorStep { dst, iterator, next, target } => {
                return self.iterator_step(dst, self.get(iterator), next, target);
            }
            I::ForInPrepare { dst, object } => {
                (dst, self.generic(&Helpers::for_in_prepare, Type::INTERNAL, &[self.get(object)]))
            }
            I::ForInNext { dst, object, state, index } => {
                (dst, self.for_in_next(self.get(object), self.get(state), index))
            }
        };
        self.set(dst, value);
        Some(())
    }

    fn write(&mut self, [object, key, value]: [Register; 3], how: Write) -> Option<()> {
        self.set_element(self.get(object), self.get(key), self.get(value), how)
    }

    /// Whether `truth` equals `when`, as a tagged value.
    pub(super) fn boolean(&mut self, truth: Node, when: bool) -> Node {
        let truth = if when { truth } else { self.ir.emit(Op::Not, &[truth]) };
        self.boxed(truth)
    }

    pub(super) const NEW_TARGET: Field = Field::tagged(Location::Engine, Vm::NEW_TARGET_OFFSET, Type::VALUE);

    fn take_new_target(&mut self) -> Node {
        let (vm, undefined) = (self.engine(), self.undefined());
        let target = self.load(Self::NEW_TARGET, vm);
        self.store(Self::NEW_TARGET, &[vm, undefined]);
        target
    }

    fn switch(&mut self, value: Node, table: TableIndex) -> Option<()> {
        let (bytecode, offset) = (self.bytecode(), self.frame().offset);
        let table = &bytecode.jump_tables[table.index()];
        let number = if self.has_failed(Reason::NotInt32) && !self.ir.is(value, Type::INT32) {
            self.switch_index(value, table.first)
        } else {
            self.int32(value)
        };
        let index = self.int_op(IntOp::Sub, number, table.first);
        if let Some(index) = self.ir.graph.int32_of(index) {
            self.jump(table.targets.get(index as usize).map_or(offset.next(), |jump| jump.target(offset)));
            return None;
        }
        let mut targets = vec![offset.next()];
        let mut position_of = rustc_hash::FxHashMap::from_iter([(offset.next(), 0)]);
        let successor = |jump: &Jump| {
            *position_of.entry(jump.target(offset)).or_insert_with(|| {
                targets.push(jump.target(offset));
                targets.len() as u32 - 1
            })
        };
        self.ir.graph.switch_tables.push(table.targets.iter().map(successor).collect());
        let op = Op::Switch(self.ir.graph.switch_tables.len() as u32 - 1);
        for (edge, target) in self.fan_out(op, index, targets.len()).into_iter().zip(targets) {
            self.resume(edge);
            self.jump(target);
        }
        None
    }
}
