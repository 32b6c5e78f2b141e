//! Calls, both to functions and into the runtime, and what a function does on entry.

use std::mem::offset_of;

use cranelift_codegen::ir::{self, BlockArg, ExceptionTableData, ExceptionTableItem, InstBuilder, Value, types};
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;
use tierup_backend::{Helper, Tier};

use super::access::{load_slots, store_slots};
use super::{ALREADY_FAILED, Translator, signature, trap_code};
use crate::TrapKind;
use crate::cache::Address;
use crate::lower::ir::Call;
use crate::module::ContextOffset;
use crate::runtime::activation::Activation;
use crate::runtime::native::Helpers;
use crate::runtime::{Function, Operation};
use crate::types::{Kind, Signature};

const ENTRY: i32 = offset_of!(Function, entry) as i32;

/// What has been declared in the CLIF function so far.
#[derive(Default)]
pub(super) struct Imports {
    signatures: FxHashMap<*const Signature, ir::SigRef>,
    itself: Option<ir::FuncRef>,
    /// Holds the arguments of runtime operations.
    arguments: Option<ir::StackSlot>,
}

/// The code that compiled code calls for a function.
pub(super) fn entry_of(builder: &mut FunctionBuilder, record: Value) -> Value {
    builder.ins().load(types::I64, ir::MemFlagsData::trusted(), record, ENTRY)
}

/// Calls code, going to `handler` if it throws. Returns its results, in a new block.
pub(super) fn try_call(
    builder: &mut FunctionBuilder,
    signature: ir::SigRef,
    code: Value,
    arguments: &[Value],
    handler: ir::Block,
) -> Vec<Value> {
    let next = builder.create_block();
    let results = builder.func.dfg.signatures[signature].returns.clone();
    let values: Vec<_> = results.iter().map(|result| builder.append_block_param(next, result.value_type)).collect();
    let returned: Vec<_> = (0..values.len() as u32).map(BlockArg::TryCallRet).collect();
    let dfg = &mut builder.func.dfg;
    let (normal, thrown) = (dfg.block_call(next, &returned), dfg.block_call(handler, &[]));
    let table =
        dfg.exception_tables.push(ExceptionTableData::new(signature, normal, [ExceptionTableItem::Default(thrown)]));
    builder.ins().try_call_indirect(code, arguments, table);
    builder.switch_to_block(next);
    builder.seal_block(next);
    values
}

impl Translator<'_, '_> {
    /// Has the prologue compare the stack pointer with the context's limit.
    pub(super) fn check_stack(&mut self) {
        let offset = self.distance(ContextOffset::NATIVE_STACK_LIMIT).into();
        let flags = self.builder.func.dfg.mem_flags.insert_unchecked(ir::MemFlagsData::trusted());
        let base = self.builder.create_global_value(ir::GlobalValueData::VMContext);
        let limit = ir::GlobalValueData::Load { base, offset, global_type: types::I64, flags };
        self.builder.func.stack_limit = Some(self.builder.create_global_value(limit));
    }

    pub(super) fn call(&mut self, Call { callee, signature: kinds, is_tail, handler }: Call) {
        let record = match callee {
            Some(index) => self.context_address(self.layout.function(index)),
            None => self.pop(),
        };
        let mut arguments = vec![record];
        arguments.extend(self.stack.drain(self.stack.len() - kinds.params.len()..));
        let import = || self.builder.import_signature(signature(&kinds.params, &kinds.results));
        let signature = *self.calls.signatures.entry(kinds).or_insert_with(import);
        // Nothing will replace optimized code, so it may call itself without looking at its record.
        let is_itself = callee == Some(self.request.function) && self.request.entry.is_none();
        let direct =
            (is_itself && self.request.tier == Tier::Optimizing && handler.is_none()).then(|| self.itself(signature));
        let call = match (direct, handler) {
            (Some(itself), _) if is_tail => self.builder.ins().return_call(itself, &arguments),
            (Some(itself), _) => self.builder.ins().call(itself, &arguments),
            (None, handler) => {
                let code = entry_of(self.builder, record);
                if let Some(handler) = handler {
                    let handler = self.destination(handler).0;
                    return self.stack.extend(try_call(self.builder, signature, code, &arguments, handler));
                } else if is_tail {
                    self.builder.ins().return_call_indirect(signature, code, &arguments)
                } else {
                    self.builder.ins().call_indirect(signature, code, &arguments)
                }
            }
        };
        self.stack.extend(self.builder.inst_results(call));
        self.is_live = !is_tail;
    }

    fn itself(&mut self, signature: ir::SigRef) -> ir::FuncRef {
        *self.calls.itself.get_or_insert_with(|| {
            let name = self.builder.func.declare_imported_user_function(ir::UserExternalName::new(0, 0));
            let name = ir::ExternalName::User(name);
            self.builder.import_function(ir::ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }

    /// Rust keeps no frame pointers, so a profiler must be told where the compiled frames end.
    pub(super) fn call_helper(&mut self, helper: &Helper, arguments: &[Value]) -> Option<Value> {
        if !self.is_profiled {
            return helper.call(self.builder, arguments);
        }
        let (flags, chain) = (ir::MemFlagsData::trusted(), self.fixed_word(ContextOffset::ACTIVATIONS));
        let activation = self.builder.ins().load(types::I64, flags, chain, 0);
        let note = |builder: &mut FunctionBuilder, value, offset: usize| {
            builder.ins().store(flags, value, activation, offset as i32);
        };
        let (code, frame) = (entry_of(self.builder, self.record), self.builder.ins().get_frame_pointer(types::I64));
        note(self.builder, code, offset_of!(Activation, pc));
        note(self.builder, frame, offset_of!(Activation, frame));
        let (result, zero) = (helper.call(self.builder, arguments), self.constant(Kind::I64, 0));
        note(self.builder, zero, offset_of!(Activation, frame));
        result
    }

    pub(super) fn runtime(&mut self, operation: Operation, arguments: u32, result: Option<Kind>) {
        let arguments = self.pop_many(arguments as usize);
        let create =
            || self.builder.create_sized_stack_slot(ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 8, 3));
        let slot = *self.calls.arguments.get_or_insert_with(create);
        let address = self.builder.ins().stack_addr(types::I64, slot, 0);
        let count = store_slots(self.builder, address, 0, &arguments);
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = (*size).max(8 * count);
        let vm = self.context_address(ContextOffset::START);
        let operation = self.fixed_address(Address::Function(operation as usize as u64));
        let count = self.constant(Kind::I64, count.into());
        let has_failed = self.call_helper(&Helpers::run_operation, &[vm, operation, address, count]);
        self.builder.ins().trapnz(has_failed.expect("it returns a truth"), ALREADY_FAILED);
        self.stack.extend(load_slots(self.builder, address, result.as_slice()));
    }

    pub(super) fn bulk(&mut self, helper: &Helper) {
        let arguments = [vec![self.fixed_word(self.layout.memory(0))], self.pop_many(3)].concat();
        let is_outside = self.call_helper(helper, &arguments).expect("it returns a truth");
        self.builder.ins().trapnz(is_outside, trap_code(TrapKind::MemoryOutOfBounds));
    }

    pub(super) fn throw(&mut self) {
        self.mark_cold();
        let (exception, frame) = (self.pop(), self.builder.ins().get_frame_pointer(types::I64));
        Helpers::throw.call(self.builder, &[exception, frame]);
        self.builder.ins().trap(ALREADY_FAILED);
        self.is_live = false;
    }
}
