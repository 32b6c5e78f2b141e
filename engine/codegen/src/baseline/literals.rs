//! Making objects, arrays, scopes and closures in baseline code, and the steps of `new` around its call.

use cranelift_codegen::ir::{Value, types};
use tierup_bytecode::{Instruction, Registers};
use tierup_heap::rounded_size;
use tierup_vm::{Function, Object, Scope, Store, Value as Js, Vm};

use super::compile::Compiler;
use super::plan::{Allocation, Fast};
use crate::Type;

impl Compiler<'_> {
    /// Emits the instruction if it is one of those, and says whether it was.
    pub fn making(&mut self, instruction: Instruction, fast: &Fast) -> bool {
        use Instruction as I;
        let (dst, value, ty) = match (instruction, fast) {
            (I::NewObject { dst, values, .. }, &Fast::Allocate(allocation)) => {
                let object = self.object(allocation, None);
                self.fill(object, Object::FIELDS_OFFSET, values);
                self.write(dst, object, Type::OTHER_OBJECT);
                self.known(dst).shape = Some(allocation.header as u32);
                return true;
            }
            (I::NewArray { dst, values }, &Fast::Allocate(allocation)) => {
                let elements = (values.count > 0).then(|| {
                    let size = rounded_size(Store::VALUES_OFFSET + 8 * usize::from(values.count));
                    let store = self.cell(Allocation { header: Store::header(size as u32 / 8 - 1).bits(), size });
                    self.fill(store, Store::VALUES_OFFSET, values);
                    store
                });
                let array = self.object(allocation, elements);
                self.initialize(array, Object::ARRAY_LENGTH_OFFSET, Js::int32(values.count.into()).bits());
                (dst, array, Type::ARRAY)
            }
            (I::NewScope { dst, parent, undefined, size }, _) => {
                let scope = self.cell(Allocation {
                    header: Scope::header(size).bits(),
                    size: Scope::SLOTS_OFFSET + 8 * size as usize,
                });
                self.fill(scope, Scope::PARENT_OFFSET, Registers { first: parent, count: 1 });
                (0..usize::from(undefined))
                    .for_each(|slot| self.initialize(scope, Scope::SLOTS_OFFSET + 8 * slot, Js::UNDEFINED.bits()));
                (dst, scope, Type::INTERNAL)
            }
            (I::NewClosure { dst, scope, .. }, &Fast::Closure(allocation, code)) => {
                let function = self.object(allocation, None);
                self.fill(function, Function::SCOPE_OFFSET, Registers { first: scope, count: 1 });
                self.initialize(function, Function::CODE_OFFSET, code);
                (dst, function, Type::FUNCTION)
            }
            (I::CreateThis { dst, callee, new_target }, &Fast::This { constructor, prototype, object }) => {
                let function = self.read(callee);
                self.miss_unless_equal(function, constructor);
                if new_target != callee {
                    let target = self.read(new_target);
                    self.miss_unless_equal(target, constructor);
                }
                let current = self.code.load(types::I64, function, Function::PROTOTYPE_OFFSET as i32);
                self.miss_unless_equal(current, prototype);
                (dst, self.object(object, None), Type::OTHER_OBJECT)
            }
            (I::ConstructResult { dst, result, this }, _) => {
                let (result, this) = (self.read(result), self.read(this));
                let (returned, created, (done, value)) =
                    (self.code.block(), self.code.block(), self.code.merge(types::I64));
                self.code.branch_on_type(result, Type::OBJECT, Type::VALUE, returned, created);
                self.code.switch_to(returned);
                self.code.jump(done, &[result]);
                self.code.switch_to(created);
                self.code.finish_at(done, &[this]);
                (dst, value, Type::OBJECT)
            }
            (I::TakeNewTarget { dst }, _) => {
                let (target, none) = (self.code.load_vm(Vm::NEW_TARGET_OFFSET), self.code.constant(Js::UNDEFINED));
                self.code.store_vm(none, Vm::NEW_TARGET_OFFSET);
                (dst, target, Type::VALUE)
            }
            _ => return false,
        };
        self.write(dst, value, ty);
        true
    }

    fn cell(&mut self, Allocation { header, size }: Allocation) -> Value {
        let header = self.code.word(header);
        self.code.allocate(header, size)
    }

    fn object(&mut self, allocation: Allocation, elements: Option<Value>) -> Value {
        let object = self.cell(allocation);
        let elements = elements.unwrap_or_else(|| self.code.constant(Store::empty().into()));
        self.code.store(elements, object, Object::ELEMENTS_OFFSET as i32);
        object
    }

    fn initialize(&mut self, cell: Value, offset: usize, bits: u64) {
        let word = self.code.word(bits);
        self.code.store(word, cell, offset as i32);
    }

    /// Copies registers into a cell that is still young.
    fn fill(&mut self, cell: Value, offset: usize, values: Registers) {
        for (index, register) in values.iter().enumerate() {
            let value = self.read(register);
            self.code.store(value, cell, (offset + 8 * index) as i32);
        }
    }
}
