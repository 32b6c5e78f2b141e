//! References, casts, structs and arrays, on the representation that [`crate::runtime::objects`] describes.

use std::mem::offset_of;

use tierup_heap::{Bump, Header, STATE_OLD, rounded_size};
use wasmparser::Operator::{self, *};

use super::Lowering;
use super::ir::{Access, Local, Op, Place, Region};
use crate::runtime::objects::{FIELDS_OFFSET, TYPE_OFFSET};
use crate::runtime::{Operation, operations};
use crate::types::{Category, DISPLAY_DEPTH, DefinedType, Field, Kind};
use crate::{HeapType, RefType, TrapKind};

impl Lowering<'_> {
    #[inline]
    pub(super) fn object(&mut self, operator: &Operator) -> bool {
        let module = self.module;
        let reference = |nullable, heap| RefType { nullable, heap: module.heap_type(heap) };
        match *operator {
            RefNull { .. } => self.i64(0),
            RefIsNull => self.numeric(I64Eqz),
            RefEq => self.numeric(I64Eq),
            RefAsNonNull => self.check_non_null(TrapKind::NullReference),
            AnyConvertExtern | ExternConvertAny => {}
            BrOnNull { relative_depth } => {
                let reference = self.keep(Kind::I64);
                self.numeric(I64Eqz);
                self.branch_if(self.frame(relative_depth).label);
                self.get(reference);
            }
            BrOnNonNull { relative_depth } => {
                let reference = self.keep(Kind::I64);
                self.get(reference);
                self.with_i64(I64Ne, 0);
                self.branch_if(self.frame(relative_depth).label);
                self.emit(Op::Drop);
            }
            RefI31 => {
                self.with_i32(I32Shl, 1);
                self.with_i32(I32Or, 1);
                self.widen(Kind::I32);
            }
            I31GetS | I31GetU => {
                self.check_non_null(TrapKind::NullI31);
                self.narrow(Kind::I32);
                self.with_i32(if matches!(operator, I31GetS) { I32ShrS } else { I32ShrU }, 1);
            }
            RefTestNonNull { hty } | RefTestNullable { hty } => {
                let value = self.spill(Kind::I64);
                self.test(value, reference(matches!(operator, RefTestNullable { .. }), hty));
            }
            RefCastNonNull { hty } | RefCastNullable { hty } => {
                let value = self.spill(Kind::I64);
                self.test(value, reference(matches!(operator, RefCastNullable { .. }), hty));
                self.numeric(I32Eqz);
                self.emit(Op::TrapIf(TrapKind::CastFailure));
                self.get(value);
            }
            BrOnCast { relative_depth, to_ref_type, .. } | BrOnCastFail { relative_depth, to_ref_type, .. } => {
                let value = self.keep(Kind::I64);
                self.test(value, module.ref_type(to_ref_type));
                if matches!(operator, BrOnCastFail { .. }) {
                    self.numeric(I32Eqz);
                }
                self.branch_if(self.frame(relative_depth).label);
            }
            _ => return self.aggregate(operator),
        }
        true
    }

    #[inline]
    fn aggregate(&mut self, operator: &Operator) -> bool {
        let module = self.module;
        let ty = |index: u32| module.types[index as usize];
        let (array, nothing) = (Some(Kind::I64), None);
        match *operator {
            StructNew { struct_type_index } => {
                self.allocate_inline(struct_type_index);
                self.fill_struct(ty(struct_type_index));
            }
            StructNewDefault { struct_type_index } => self.allocate_inline(struct_type_index),
            StructGet { struct_type_index: index, field_index }
            | StructGetS { struct_type_index: index, field_index }
            | StructGetU { struct_type_index: index, field_index } => {
                self.check_non_null(TrapKind::NullStruct);
                self.load_field(ty(index).fields[field_index as usize], matches!(operator, StructGetS { .. }));
            }
            StructSet { struct_type_index, field_index } => {
                let field = ty(struct_type_index).fields[field_index as usize];
                let value = self.spill(field.storage.unpacked().kind());
                let object = self.spill_non_null(TrapKind::NullStruct);
                self.get(object);
                self.store_field(field, value);
                self.write_barrier(field, &[object], operations::remember_struct);
            }
            ArrayGet { array_type_index: index }
            | ArrayGetS { array_type_index: index }
            | ArrayGetU { array_type_index: index } => {
                let element = ty(index).fields[0];
                self.element_address(element);
                self.load_field(element, matches!(operator, ArrayGetS { .. }));
            }
            ArraySet { array_type_index } => {
                let element = ty(array_type_index).fields[0];
                let value = self.spill(element.storage.unpacked().kind());
                let object = self.element_address(element);
                let address = self.keep(Kind::I64);
                self.store_field(element, value);
                self.write_barrier(element, &[object, address], operations::remember_element);
            }
            ArrayLen => {
                self.check_non_null(TrapKind::NullArray);
                self.array_length();
            }
            ArrayNew { array_type_index: index } => self.typed_runtime(operations::array_new, 2, ty(index), &[], array),
            ArrayNewDefault { array_type_index: index } => {
                self.typed_runtime(operations::array_new_default, 1, ty(index), &[], array);
            }
            ArrayNewFixed { array_type_index: index, array_size } => {
                self.typed_runtime(operations::array_new_fixed, array_size, ty(index), &[], array);
            }
            ArrayNewData { array_type_index: index, array_data_index: segment } => {
                self.typed_runtime(operations::array_new_data, 2, ty(index), &[segment.into()], array);
            }
            ArrayNewElem { array_type_index: index, array_elem_index: segment } => {
                self.typed_runtime(operations::array_new_elements, 2, ty(index), &[segment.into()], array);
            }
            ArrayFill { .. } => self.runtime(operations::array_fill, 4, &[], nothing),
            ArrayCopy { .. } => self.runtime(operations::array_copy, 5, &[], nothing),
            ArrayInitData { array_data_index: segment, .. } => {
                self.runtime(operations::array_init_data, 4, &[segment.into()], nothing);
            }
            ArrayInitElem { array_elem_index: segment, .. } => {
                self.runtime(operations::array_init_elements, 4, &[segment.into()], nothing);
            }
            _ => return false,
        }
        true
    }

    /// Like [`Self::runtime`], with a type between the operands and the immediates.
    fn typed_runtime(
        &mut self,
        operation: Operation,
        operands: u32,
        ty: &'static DefinedType,
        immediates: &[u64],
        result: Option<Kind>,
    ) {
        self.emit(Op::Type(ty));
        self.runtime(operation, operands + 1, immediates, result);
    }

    pub(super) fn allocate_struct(&mut self, ty: &'static DefinedType) {
        self.typed_runtime(operations::struct_new, 0, ty, &[], Some(Kind::I64));
    }

    /// Takes the next cell of the heap's run of zeroed ones, unless the run is used up.
    fn allocate_inline(&mut self, type_index: u32) {
        let ty = self.module.types[type_index as usize];
        if !ty.is_small_struct() {
            return self.allocate_struct(ty);
        }
        let (done, used_up) = (self.block(0, &[Kind::I64]), self.block(0, &[]));
        self.context_word(self.module.layout.allocator(type_index));
        let allocator = self.keep(Kind::I64);
        self.load_word(offset_of!(Bump, cursor), Region::Object);
        let object = self.keep(Kind::I64);
        self.get(allocator);
        self.load_word(offset_of!(Bump, limit), Region::Object);
        self.numeric(I64Eq);
        self.branch_if(used_up);
        self.get(allocator);
        self.get(object);
        self.with_i64(I64Add, rounded_size(ty.size as usize) as u64);
        self.emit(Op::Store(Access::WORD, Place::Pointer(offset_of!(Bump, cursor) as u32, Region::Object)));
        for (offset, word) in [(0, Op::Const(Kind::I64, ty.header.bits())), (TYPE_OFFSET, Op::Type(ty))] {
            self.get(object);
            self.emit(word);
            self.emit(Op::Store(Access::WORD, Place::Pointer(offset, Region::Object)));
        }
        self.get(object);
        self.branch(done);
        self.bind(used_up);
        self.allocate_struct(ty);
        self.bind(done);
    }

    /// Stores the values under a new object in its fields. It is young, so the stores need no barrier.
    pub(super) fn fill_struct(&mut self, ty: &'static DefinedType) {
        let object = self.spill(Kind::I64);
        let taken = self.scratch_taken;
        for &field in ty.fields.iter().rev() {
            self.scratch_taken = taken;
            let value = self.spill(field.storage.unpacked().kind());
            self.get(object);
            self.store_field(field, value);
        }
        self.get(object);
    }

    fn load_field(&mut self, field: Field, signed: bool) {
        self.emit(Op::Load(Access::field(field, signed), Place::Pointer(field.offset, Region::Object)));
    }

    fn store_field(&mut self, field: Field, value: Local) {
        self.get(value);
        self.emit(Op::Store(Access::field(field, false), Place::Pointer(field.offset, Region::Object)));
    }

    /// The object is the first of the arguments.
    fn write_barrier(&mut self, field: Field, arguments: &[Local], remember: Operation) {
        if field.traced {
            let done = self.block(0, &[]);
            self.get(arguments[0]);
            let state = Place::Pointer(Header::STATE_OFFSET as u32, Region::Object);
            self.emit(Op::Load(Access::unsigned(Kind::I32, 1), state));
            self.with_i32(I32Ne, STATE_OLD.into());
            self.branch_if(done);
            arguments.iter().for_each(|&argument| self.get(argument));
            self.runtime(remember, arguments.len() as u32, &[], None);
            self.bind(done);
        }
    }

    fn array_length(&mut self) {
        self.emit(Op::Load(Access::whole(Kind::I32), Place::Pointer(FIELDS_OFFSET, Region::Object)));
    }

    /// Replaces an array and an index with the element's address, less the offset of the first. Returns the array.
    fn element_address(&mut self, element: Field) -> Local {
        let index = self.spill(Kind::I32);
        let array = self.spill_non_null(TrapKind::NullArray);
        self.get(index);
        self.get(array);
        self.array_length();
        self.numeric(I32GeU);
        self.emit(Op::TrapIf(TrapKind::ArrayOutOfBounds));
        self.get(array);
        self.get(index);
        self.widen(Kind::I32);
        self.with_i64(I64Shl, element.storage.bytes().ilog2().into());
        self.numeric(I64Add);
        array
    }

    /// Pushes whether a reference has a type.
    fn test(&mut self, value: Local, RefType { nullable, heap }: RefType) {
        let done = self.block(0, &[Kind::I32]);
        let answer_if = |this: &mut Self, answer: bool, condition: fn(&mut Self)| {
            this.i32(answer.into());
            this.get(value);
            condition(this);
            this.branch_if(done);
            this.emit(Op::Drop);
        };
        answer_if(self, nullable, |this| this.numeric(I64Eqz));
        if heap.top() == HeapType::Any && heap != HeapType::Any {
            answer_if(self, HeapType::I31.is_subtype_of(heap), |this| {
                this.narrow(Kind::I32);
                this.with_i32(I32And, 1);
            });
        }
        match heap {
            HeapType::Defined(id) => {
                self.get(value);
                self.has_defined_type(id.get());
            }
            HeapType::Struct => self.compare_category(value, I32Eq, Category::Struct),
            HeapType::Array => self.compare_category(value, I32Eq, Category::Array),
            HeapType::Eq => self.compare_category(value, I32Ne, Category::Host),
            _ => self.i32((heap == heap.top()).into()),
        }
        self.bind(done);
    }

    fn compare_category(&mut self, object: Local, comparison: Operator<'static>, category: Category) {
        self.get(object);
        self.load_word(TYPE_OFFSET as usize, Region::Object);
        let place = Place::Pointer(offset_of!(DefinedType, category) as u32, Region::Object);
        self.emit(Op::Load(Access::unsigned(Kind::I32, 1), place));
        self.with_i32(comparison, category as u32);
    }

    /// Replaces an object or a function with whether it has this type or a subtype.
    pub(super) fn has_defined_type(&mut self, ty: &'static DefinedType) {
        self.load_word(TYPE_OFFSET as usize, Region::Object);
        if ty.is_final {
            self.emit(Op::Type(ty));
            self.numeric(I64Eq);
        } else if usize::from(ty.depth) < DISPLAY_DEPTH {
            let ancestor = offset_of!(DefinedType, display) as u32 + 4 * u32::from(ty.depth);
            self.emit(Op::Load(Access::whole(Kind::I32), Place::Pointer(ancestor, Region::Object)));
            self.with_i32(I32Eq, ty.id.0);
        } else {
            self.typed_runtime(operations::is_subtype, 1, ty, &[], Some(Kind::I32));
        }
    }
}
