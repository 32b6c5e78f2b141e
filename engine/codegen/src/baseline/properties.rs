//! Named properties in baseline code: tests of the shape, and the steps of each cache entry's recipe.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use tierup_bytecode::Register;
use tierup_heap::Header;
use tierup_vm::cache::Action;
use tierup_vm::{JsString, Object, Store, TypedArray};

use super::compile::Compiler;
use super::plan::Recipe;
use crate::Type;
use crate::recipes::{self, Steps};

impl Compiler<'_> {
    /// Runs `apply` on the recipe for the shape that `object` has, and gives what that gives.
    fn by_shape(
        &mut self,
        object: Register,
        recipes: &[Recipe],
        mut apply: impl FnMut(&mut Self, Value, &Recipe) -> Value,
    ) -> Value {
        let cell = self.read_as(object, Type::CELL);
        let mut guarded = |this: &mut Self, recipe: &Recipe| {
            recipe.guard.inspect(|&guard| this.miss_unless_holds(guard));
            apply(this, cell, recipe)
        };
        if let Some(recipe) = recipes.iter().find(|recipe| self.known(object).shape == Some(recipe.shape)) {
            return guarded(self, recipe);
        }
        let shape = self.code.load(types::I32, cell, Header::TAG_OFFSET as i32);
        let (last, others) = recipes.split_last().expect("a plan has a recipe");
        let merge = (!others.is_empty()).then(|| self.code.merge(types::I64));
        for recipe in others {
            let (differs, next) =
                (self.code.ins().icmp_imm_u(IntCC::NotEqual, shape, i64::from(recipe.shape)), self.code.block());
            self.code.jump_if(differs, next);
            let value = guarded(self, recipe);
            merge.inspect(|&(done, _)| self.code.jump(done, &[value]));
            self.code.switch_to(next);
        }
        self.miss_unless_equal(shape, last.shape.into());
        let Some((done, result)) = merge else {
            self.known(object).shape = Some(last.shape);
            return guarded(self, last);
        };
        let value = guarded(self, last);
        self.code.finish_at(done, &[value]);
        result
    }

    pub fn get_named(&mut self, dst: Register, object: Register, recipes: &[Recipe]) {
        let value = self.by_shape(object, recipes, |compiler, cell, recipe| {
            let steps = &mut Entry { compiler, recipe, stored: Type::empty() };
            recipes::read(steps, cell).expect("a plan has no accessors")
        });
        self.write(dst, value, Type::VALUE);
    }

    pub fn set_named(&mut self, object: Register, src: Register, recipes: &[Recipe]) {
        let (value, stored) = (self.read(src), self.known(src).ty);
        let mut next_shape = None;
        self.by_shape(object, recipes, |compiler, cell, recipe| {
            recipes::write(&mut Entry { compiler, recipe, stored }, cell, value).expect("a plan has no accessors");
            if matches!(recipe.action, Action::AddInline | Action::AddOutOfLine) {
                next_shape = Some(recipe.value as u32);
            }
            value
        });
        if next_shape.is_some() {
            self.known.iter_mut().for_each(|known| known.shape = None);
            self.known(object).shape = next_shape.filter(|_| recipes.len() == 1);
        }
    }
}

struct Entry<'a, 'c> {
    compiler: &'a mut Compiler<'c>,
    recipe: &'a Recipe,
    /// The type of the value that is written, if one is.
    stored: Type,
}

impl Steps for Entry<'_, '_> {
    type Value = Value;

    fn action(&self) -> Action {
        self.recipe.action
    }

    fn constant(&mut self) -> Value {
        self.compiler.code.word(self.recipe.value)
    }

    fn string_length(&mut self, string: Value) -> Value {
        let length = self.compiler.code.load(types::I32, string, JsString::LENGTH_OFFSET as i32);
        self.compiler.code.box_int32(length)
    }

    fn typed_array_length(&mut self, array: Value) -> Value {
        let this = &mut *self.compiler;
        let length = this.code.load(types::I64, array, TypedArray::LENGTH_OFFSET as i32);
        let is_huge = this.code.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, length, i64::from(i32::MAX));
        this.miss_if(is_huge);
        this.code.ins().bor_imm_s(length, tierup_vm::Value::NUMBER_TAG as i64)
    }

    fn slots(&mut self, object: Value) -> Value {
        self.compiler.code.load(types::I64, object, Object::SLOTS_OFFSET as i32)
    }

    fn slots_with_room(&mut self, object: Value) -> Value {
        let (slots, this) = (self.slots(object), &mut *self.compiler);
        this.miss_unless(slots);
        let capacity = this.code.load(types::I32, slots, Store::CAPACITY_OFFSET as i32);
        let index = (i64::from(self.recipe.offset) - Store::VALUES_OFFSET as i64) / 8;
        let is_full = this.code.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, capacity, index);
        this.miss_if(is_full);
        slots
    }

    fn load(&mut self, base: Value) -> Value {
        self.compiler.code.load(types::I64, base, self.recipe.offset)
    }

    fn load_if_made(&mut self, base: Value) -> Value {
        let value = self.load(base);
        self.compiler.miss_unless(value);
        value
    }

    fn store(&mut self, base: Value, value: Value) {
        self.compiler.code.store(value, base, self.recipe.offset);
        self.compiler.code.write_barrier(base, base, self.recipe.offset, value, self.stored);
    }

    fn add(&mut self, object: Value, base: Value, value: Value) {
        let code = &mut self.compiler.code;
        code.store(value, base, self.recipe.offset);
        let shape = code.int32(self.recipe.value as i32);
        code.store(shape, object, Header::TAG_OFFSET as i32);
        // The new shape is a reference too, and may be younger than the object. This remembers the whole object.
        code.write_barrier(object, object, 0, object, Type::OBJECT);
        if base != object {
            code.write_barrier(base, base, self.recipe.offset, value, self.stored);
        }
    }
}
