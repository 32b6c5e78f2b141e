//! Calls in baseline code.

use cranelift_codegen::ir::{InstBuilder, Value, types};
use tierup_bytecode::CallView;
use tierup_vm::cache::CallCache;
use tierup_vm::{Code, Function, Value as Js, Vm};

use super::compile::Compiler;
use super::plan::Fast;
use crate::{Helpers, Type};

impl Compiler<'_> {
    pub fn call(&mut self, call: &CallView, fast: &Fast) {
        let callee = self.read(call.callee);
        match *fast {
            Fast::KnownCode { callee: Some(known), .. } | Fast::KnownNative(known) => {
                self.miss_unless_equal(callee, known)
            }
            Fast::KnownCode { code, .. } => {
                self.read_as(call.callee, Type::FUNCTION);
                let actual = self.code.load(types::I64, callee, Function::CODE_OFFSET as i32);
                self.miss_unless_equal(actual, code as u64);
            }
            _ => {}
        }
        let cache = self.cache();
        let count = self.code.load(types::I32, cache, CallCache::COUNT_OFFSET as i32);
        let count = self.code.ins().iadd_imm_s(count, 1);
        self.code.store(count, cache, CallCache::COUNT_OFFSET as i32);
        self.set_site();

        let this = call.this.map(|this| self.read(this)).unwrap_or_else(|| self.code.constant(Js::UNDEFINED));
        let new_target = call.new_target.map(|target| self.read(target));
        let arguments: Vec<Value> = call.args.iter().map(|&argument| self.read(argument)).collect();
        let result = match *fast {
            Fast::KnownCode { code, uses_new_target, .. } => {
                new_target
                    .filter(|_| uses_new_target)
                    .inspect(|&target| self.code.store_vm(target, Vm::NEW_TARGET_OFFSET));
                let code = self.code.word(code as u64);
                let entry = self.code.load(types::I64, code, Code::ENTRY_OFFSET as i32);
                self.code.call_entry(entry, callee, this, &arguments)
            }
            Fast::AnyCallee if new_target.is_none() => {
                let (function, other, (done, result)) =
                    (self.code.block(), self.code.block(), self.code.merge(types::I64));
                self.code.branch_on_type(callee, Type::FUNCTION, Type::VALUE, function, other);
                self.code.switch_to(other);
                let value = self.call_value(callee, this, &arguments, None);
                self.code.jump(done, &[value]);
                self.code.switch_to(function);
                let entry = self.code.entry_of(callee);
                let value = self.code.call_entry(entry, callee, this, &arguments);
                self.code.finish_at(done, &[value]);
                result
            }
            _ => self.call_value(callee, this, &arguments, new_target),
        };
        self.checked(result);
        self.write(call.dst, result, Type::VALUE);
    }

    fn call_value(&mut self, callee: Value, this: Value, arguments: &[Value], new_target: Option<Value>) -> Value {
        self.code.pass_arguments(arguments, 0);
        let (vm, count) = (self.code.vm(), self.code.word(arguments.len() as u64));
        let helper = if new_target.is_some() { &Helpers::construct } else { &Helpers::call };
        self.code.call(helper, &[vm, callee, this, new_target.unwrap_or(this), count])
    }
}
