//! Loads, stores, allocation and strings as CLIF.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, Value, types};
use tierup_codegen::Helpers;
use tierup_heap::{Header, REGION_SIZE};
use tierup_vm::{JsString, Shape};

use super::Lowering;
use crate::ir::{Field, Layout, Node, Rep, Storage, Type};

impl Lowering<'_> {
    /// The address that the field's offset counts from. An index has passed a bounds check, so it is not negative.
    fn address(&mut self, base: Value, index: Option<&Node>, size: u32) -> Value {
        let Some(&index) = index else { return base };
        let index = self.value(index);
        let index = self.code.ins().uextend(types::I64, index);
        let distance = self.code.ins().ishl_imm_u(index, i64::from(size.ilog2()));
        self.code.ins().iadd(base, distance)
    }

    pub(super) fn load(&mut self, field: Field, inputs: &[Node]) -> Value {
        let base = self.value(inputs[0]);
        if field == Field::VIEW_DATA {
            self.keep_alive(base);
        }
        let address = self.address(base, inputs.get(1), field.storage.size());
        self.code.load_as(field.storage, address, field.offset)
    }

    pub(super) fn store(&mut self, field: Field, inputs: &[Node]) {
        let (base, value) = (self.value(inputs[0]), self.value(inputs[1]));
        let address = self.address(base, inputs.get(2), field.storage.size());
        self.code.store_as(field.storage, value, address, field.offset);
        if self.graph[inputs[0]].rep == Rep::Tagged && self.youngest != Some(inputs[0]) {
            // A shape id is a reference too.
            let known = if field == Field::SHAPE { Type::INTERNAL } else { self.graph[inputs[1]].ty & field.ty };
            self.code.write_barrier(base, address, field.offset, value, known);
        }
    }

    pub(super) fn allocate(&mut self, node: Node, layout: &Layout) -> Value {
        let (mut header, mut rest) = (layout.header.bits(), Vec::new());
        for (&field, &input) in layout.fields.iter().zip(&self.graph[node].inputs) {
            match self.graph.bits_of(input) {
                Some(bits) if (field.offset as usize) < size_of::<Header>() => {
                    let (mask, shift) = (u64::MAX >> (64 - 8 * field.storage.size()), 8 * field.offset);
                    header = header & !(mask << shift) | bits << shift;
                }
                Some(0) => {}
                _ => rest.push((field, input)),
            }
        }
        let header = self.code.word(header);
        let cell = self.code.allocate(header, layout.size);
        for (field, input) in rest {
            let value = self.value(input);
            self.code.store_as(field.storage, value, cell, field.offset);
        }
        self.youngest = Some(node);
        cell
    }

    pub(super) fn string_units(&mut self, string: Node) -> Value {
        let string = self.value(string);
        let units = self.code.load(types::I64, string, JsString::DATA_OFFSET as i32);
        let is_rope = self.code.ins().icmp_imm_s(IntCC::Equal, units, 0);
        self.code.rarely(is_rope, units, |code| {
            code.call_preserving(&Helpers::flatten, &[string]);
            code.load(types::I64, string, JsString::DATA_OFFSET as i32)
        })
    }

    pub(super) fn string_unit(&mut self, inputs: &[Node]) -> Value {
        let (string, units) = (self.value(inputs[0]), self.value(inputs[1]));
        let (wide, narrow, (done, unit)) = (self.code.block(), self.code.block(), self.code.merge(types::I32));
        let is_wide = self.code.string_flag(string, JsString::WIDE);
        self.code.branch(is_wide, wide, narrow);
        self.code.switch_to(wide);
        let address = self.address(units, inputs.get(2), 2);
        let loaded = self.code.load_as(Storage::U16, address, 0);
        self.code.jump(done, &[loaded]);
        self.code.switch_to(narrow);
        let address = self.address(units, inputs.get(2), 1);
        let loaded = self.code.load_as(Storage::U8, address, 0);
        self.code.finish_at(done, &[loaded]);
        unit
    }

    pub(super) fn branch_on_equal_string(&mut self, inputs: &[Node], known: Type, yes: clif::Block, no: clif::Block) {
        let (value, string) = (self.value(inputs[0]), self.value(inputs[1]));
        let (is_same, both_strings) = (self.code.ins().icmp(IntCC::Equal, value, string), self.code.block());
        self.code.jump_if(is_same, yes);
        self.code.branch_on_type(value, Type::STRING, known, both_strings, no);
        self.code.switch_to(both_strings);
        let atoms = [value, string].map(|string| self.code.string_flag(string, JsString::ATOM));
        let both_atoms = self.code.ins().band(atoms[0], atoms[1]);
        self.code.jump_if(both_atoms, no);
        let lengths = [value, string].map(|string| self.code.load(types::I32, string, JsString::LENGTH_OFFSET as i32));
        let (differ, compare) = (self.code.ins().icmp(IntCC::NotEqual, lengths[0], lengths[1]), self.code.cold_block());
        self.code.branch(differ, no, compare);
        self.code.switch_to(compare);
        let is_equal = self.code.call_preserving(&Helpers::strict_equals, &[value, string]);
        self.code.branch(is_equal, yes, no);
    }

    pub(super) fn search_prototypes(&mut self, object: Node, prototype: Node) -> Value {
        let (first, wanted) = (self.value(object), self.value(prototype));
        let heap = self.code.ins().band_imm_s(wanted, -(REGION_SIZE as i64));
        let ((step, current), (done, result)) = (self.code.merge(types::I64), self.code.merge(types::I32));
        self.code.finish_at(step, &[first]);
        let id = self.code.ins().uload32(Storage::FLAGS, current, Header::TAG_OFFSET as i32);
        let distance = self.code.ins().ishl_imm_u(id, 3);
        let shape = self.code.ins().iadd(heap, distance);
        let next = self.code.load(types::I64, shape, Shape::PROTOTYPE_OFFSET as i32);
        let (is_found, zero) = (self.code.ins().icmp(IntCC::Equal, next, wanted), self.code.int32(0));
        let (go_on, end) = (self.code.block(), self.code.block());
        self.code.ins().brif(is_found, done, &[zero.into()], go_on, &[]);
        self.code.switch_to(go_on);
        self.code.ins().brif(next, step, &[next.into()], end, &[]);
        self.code.switch_to(end);
        let kind = self.code.load_as(Field::KIND.storage, current, Field::KIND.offset);
        self.code.finish_at(done, &[kind]);
        result
    }
}
