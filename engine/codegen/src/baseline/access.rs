//! Variables, properties and elements in baseline code.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use tierup_bytecode::{Access, Instruction, Operand, Register};
use tierup_heap::Header;
use tierup_vm::{Function, Kind, Object, ObjectFlags, Scope, Store, TypedArray};

use super::compile::Compiler;
use super::plan::Fast;
use crate::Type;

fn slot_offset(slot: u32) -> i32 {
    Scope::SLOTS_OFFSET as i32 + 8 * slot as i32
}

impl Compiler<'_> {
    /// Emits the instruction if it reads or writes a variable, property or element, and says whether it did.
    pub fn access(&mut self, instruction: Instruction, fast: &Fast) -> bool {
        use Instruction as I;
        match (instruction, fast) {
            (I::LoadOuterScope { dst }, _) => {
                let scope = self.outer_scope(0);
                self.write(dst, scope, Type::VALUE);
            }
            (I::GetScoped { access, dst, scope, slot }, _) => {
                let scope = self.read(scope);
                self.get_slot(dst, scope, slot, access);
            }
            (I::GetOuter { access, dst, depth, slot }, _) => {
                let scope = self.outer_scope(depth);
                self.get_slot(dst, scope, slot, access);
            }
            (I::SetScoped { scope, src, slot }, _) => {
                let scope = self.read(scope);
                self.store_register(scope, scope, slot_offset(slot), src);
            }
            (I::SetOuter { src, depth, slot }, _) => {
                let scope = self.outer_scope(depth);
                self.store_register(scope, scope, slot_offset(slot), src);
            }
            (I::GetGlobal { dst, .. }, &Fast::Global { guard, address, .. }) => {
                self.miss_unless_holds(guard);
                let address = self.code.word(address as u64);
                let value = self.code.load(types::I64, address, 0);
                self.write(dst, value, Type::VALUE);
            }
            (I::SetGlobal { src, .. }, &Fast::Global { guard, address, cell }) => {
                self.miss_unless_holds(guard);
                let (cell, address) = (self.code.word(cell as u64), self.code.word(address as u64));
                self.store_register(cell, address, 0, src);
            }
            (
                I::GetProperty { dst, object, .. } | I::GetMethod { dst, object, .. } | I::GetLength { dst, object },
                Fast::Recipes(recipes),
            ) => {
                self.get_named(dst, object, recipes);
            }
            (I::SetProperty { object, src, .. } | I::DefineProperty { object, src, .. }, Fast::Recipes(recipes)) => {
                self.set_named(object, src, recipes);
            }
            (I::GetElement { dst, object, key } | I::GetPrivate { dst, object, key }, Fast::Named(name, recipes)) => {
                let key = self.read(key);
                self.miss_unless_equal(key, *name);
                self.get_named(dst, object, recipes);
            }
            (
                I::SetElement { object, key, src, .. }
                | I::DefineElement { object, key, src }
                | I::SetPrivate { object, key, src }
                | I::DefinePrivate { object, key, src },
                Fast::Named(name, recipes),
            ) => {
                let key = self.read(key);
                self.miss_unless_equal(key, *name);
                self.set_named(object, src, recipes);
            }
            (I::GetElement { dst, object, key }, _) => self.get_element(dst, object, Operand::Register(key), fast),
            (I::GetIndex { dst, object, index }, _) => self.get_element(dst, object, Operand::Int(index), fast),
            (I::SetElement { object, key, src, .. }, _) => self.set_element(object, key, src, fast),
            (I::IteratorStep { dst, iterator, next, target }, _) => {
                let cursor = self.read_int32(Operand::Register(next));
                let (array, index) = self.indexed(iterator, Operand::Register(next), Some(Kind::Array));
                let value = self.dense_element(array, index).2;
                self.miss_unless(value);
                let advanced = self.code.ins().iadd_imm_s(cursor, 1);
                self.write_number(next, advanced);
                self.write(dst, value, Type::VALUE);
                // The instruction can also fall through, so the block after it must exist.
                let always = self.code.int32(1);
                self.code.jump_if(always, self.target(target));
            }
            _ => return false,
        }
        true
    }

    fn outer_scope(&mut self, depth: u16) -> Value {
        let callee = self.read(Register::CALLEE);
        let first = self.code.load(types::I64, callee, Function::SCOPE_OFFSET as i32);
        (0..depth).fold(first, |scope, _| self.code.load(types::I64, scope, Scope::PARENT_OFFSET as i32))
    }

    fn get_slot(&mut self, dst: Register, scope: Value, slot: u32, access: Access) {
        let value = self.code.load(types::I64, scope, slot_offset(slot));
        if access.contains(Access::CHECKED) {
            self.miss_unless(value);
        }
        self.write(dst, value, Type::all());
    }

    /// Stores a register at `offset` from `base`, which is in `cell`.
    fn store_register(&mut self, cell: Value, base: Value, offset: i32, src: Register) {
        let (value, known) = (self.read(src), self.known(src).ty);
        self.code.store(value, base, offset);
        self.code.write_barrier(cell, base, offset, value, known);
    }

    /// An object of the given kind or of any, and an index for it, in which a negative number is huge.
    fn indexed(&mut self, object: Register, key: Operand, kind: Option<Kind>) -> (Value, Value) {
        let index = self.read_int32(key);
        let cell = match kind {
            None => self.read_as(object, Type::OBJECT),
            Some(Kind::Array) => self.read_as(object, Type::ARRAY),
            Some(kind) => {
                let cell = self.read_as(object, Type::CELL);
                let actual = self.code.load(types::I8, cell, Header::KIND_OFFSET as i32);
                self.miss_unless_equal(actual, kind as u64);
                cell
            }
        };
        (cell, self.code.ins().sextend(types::I64, index))
    }

    fn element_address(&mut self, base: Value, index: Value, length: Value, shift: u8) -> Value {
        let is_outside = self.code.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, index, length);
        self.miss_if(is_outside);
        let distance = self.code.ins().ishl_imm_u(index, i64::from(shift));
        self.code.ins().iadd(base, distance)
    }

    /// The store of elements, the element's address less [`Store::VALUES_OFFSET`], and what is there.
    fn dense_element(&mut self, object: Value, index: Value) -> (Value, Value, Value) {
        let elements = self.code.load(types::I64, object, Object::ELEMENTS_OFFSET as i32);
        let capacity = self.code.ins().uload32(MemFlagsData::trusted(), elements, Store::CAPACITY_OFFSET as i32);
        let address = self.element_address(elements, index, capacity, 3);
        (elements, address, self.code.load(types::I64, address, Store::VALUES_OFFSET as i32))
    }

    fn typed_element(&mut self, object: Register, key: Operand, kind: Kind) -> Value {
        let (array, index) = self.indexed(object, key, Some(kind));
        let data = self.code.load(types::I64, array, TypedArray::DATA_OFFSET as i32);
        let length = self.code.load(types::I64, array, TypedArray::LENGTH_OFFSET as i32);
        self.element_address(data, index, length, kind.element_shift())
    }

    fn get_element(&mut self, dst: Register, object: Register, key: Operand, fast: &Fast) {
        let &Fast::Typed { kind, storage, .. } = fast else {
            let (object, index) = self.indexed(object, key, if let Fast::Dense(kind) = *fast { kind } else { None });
            let value = self.dense_element(object, index).2;
            self.miss_unless(value);
            return self.write(dst, value, Type::VALUE);
        };
        let address = self.typed_element(object, key, kind);
        let element = self.code.load_as(storage, address, 0);
        let (boxed, ty) = match kind {
            Kind::Uint32Array => (self.code.box_uint32(element), Type::NUMBER),
            _ if storage.is_float() => (self.code.box_foreign_float64(element), Type::DOUBLE),
            _ => return self.write_number(dst, element),
        };
        self.write(dst, boxed, ty);
    }

    fn set_element(&mut self, object: Register, key: Register, src: Register, fast: &Fast) {
        let (key, operand) = (Operand::Register(key), Operand::Register(src));
        if let &Fast::Typed { kind, storage, saw_double } = fast {
            let element = match (storage.is_float(), saw_double) {
                (true, _) => self.read_float64(operand),
                (false, true) => self.read_truncated(operand),
                (false, false) => self.read_int32(operand),
            };
            let address = self.typed_element(object, key, kind);
            return self.code.store_as(storage, element, address, 0);
        }
        let (target, index) =
            self.indexed(object, key, if let Fast::Dense(kind) = *fast { kind } else { Some(Kind::Array) });
        let (elements, address, old) = self.dense_element(target, index);
        let flags = self.code.load(types::I8, target, Header::FLAGS_OFFSET as i32);
        if let Fast::Growing(guard) = *fast {
            self.miss_if(flags);
            self.miss_unless_holds(guard);
            let (length, index) =
                (self.code.load(types::I32, target, Object::ARRAY_LENGTH_OFFSET as i32), self.read_int32(key));
            let leaves_gap = self.code.ins().icmp(IntCC::UnsignedGreaterThan, index, length);
            self.miss_if(leaves_gap);
            let past = self.code.ins().iadd_imm_s(index, 1);
            let length = self.code.ins().umax(length, past);
            let length = self.code.box_int32(length);
            self.code.store(length, target, Object::ARRAY_LENGTH_OFFSET as i32);
        } else {
            let is_frozen = self.code.ins().band_imm_u(flags, i64::from(ObjectFlags::FROZEN.bits()));
            self.miss_if(is_frozen);
            self.miss_unless(old);
        }
        self.store_register(elements, address, Store::VALUES_OFFSET as i32, src);
    }
}
