//! Reads a module's sections, each after the validator has accepted it, then validates the bodies in parallel.

use std::ops::Range;

use rayon::prelude::*;
use wasmparser::{self as wp, Operator, Payload, ValidPayload, WasmFeatures};

use super::{Constant, DataSegment, ElementSegment, Export, FuncIndex, Import, Layout, ModuleInfo, SegmentMode, Span};
use crate::types::{Composite, DefinedType, Definition, Storage};
use crate::{Error, ExternType, FuncType, GlobalType, HeapType, Limits, MemoryType, RefType, Result};
use crate::{TableType, TypeId, ValType};

const MAX_MODULE_BYTES: usize = 1 << 30;

/// Below this, starting threads costs more than it saves.
const PARALLEL_BYTES: usize = 96 << 10;

type Unchecked<'a> = (wp::FuncToValidate<wp::ValidatorResources>, wp::FunctionBody<'a>);

pub(super) fn decode(name: &str, bytes: Vec<u8>, features: WasmFeatures) -> Result<ModuleInfo> {
    let refuse = |offset, message: &str| Err(Error::Invalid { offset, message: message.to_owned() });
    if bytes.len() > MAX_MODULE_BYTES {
        return refuse(MAX_MODULE_BYTES as u64, "a module may be at most 1 GiB");
    }
    if wp::Parser::is_component(&bytes) {
        return refuse(4, "this is a WebAssembly component; only core modules run here (build for wasm32-wasip1)");
    }
    let mut module = ModuleInfo { name: name.into(), ..ModuleInfo::default() };
    let mut validator = wp::Validator::new_with_features(features);
    let mut parser = wp::Parser::new(0);
    parser.set_features(features);
    let mut unchecked = Vec::new();
    for payload in parser.parse_all(&bytes) {
        let payload = payload?;
        if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
            module.bodies.push(span(body.range()));
            unchecked.push((function, body));
        }
        module.read_section(payload)?;
    }
    validate_bodies(unchecked)?;
    module.layout = Layout::new(&module);
    module.bytes = bytes;
    Ok(module)
}

fn validate_bodies(bodies: Vec<Unchecked>) -> wp::Result<()> {
    let first_error = |allocations: &mut wp::FuncValidatorAllocations, (function, body): Unchecked| {
        let mut validator = function.into_validator(std::mem::take(allocations));
        let outcome = validator.validate(&body);
        *allocations = validator.into_allocations();
        outcome.err()
    };
    let error = if bodies.iter().map(|(_, body)| body.as_bytes().len()).sum::<usize>() < PARALLEL_BYTES {
        let mut allocations = Default::default();
        bodies.into_iter().find_map(|body| first_error(&mut allocations, body))
    } else {
        bodies.into_par_iter().map_init(Default::default, first_error).find_map_first(|error| error)
    };
    error.map_or(Ok(()), Err)
}

fn span(range: Range<u64>) -> Span {
    range.start as u32..range.end as u32
}

fn constant(expression: &wp::ConstExpr) -> wp::Result<Constant> {
    let mut operators = expression.get_operators_reader();
    let first = operators.read()?;
    Ok(match first {
        Operator::I32Const { value } if operators.is_end_then_eof() => Constant::Bits((value as u32).into()),
        Operator::I64Const { value } if operators.is_end_then_eof() => Constant::Bits(value as u64),
        Operator::RefNull { .. } if operators.is_end_then_eof() => Constant::Bits(0),
        Operator::RefFunc { function_index: index } if operators.is_end_then_eof() => {
            Constant::Function(FuncIndex(index))
        }
        _ => Constant::Code(span(expression.get_binary_reader().range())),
    })
}

fn memory_type(ty: wp::MemoryType) -> MemoryType {
    MemoryType { limits: Limits { minimum: ty.initial, maximum: ty.maximum, is_64: ty.memory64 }, shared: ty.shared }
}

impl ModuleInfo {
    fn read_section(&mut self, payload: Payload) -> wp::Result<()> {
        match payload {
            Payload::TypeSection(groups) => {
                for group in groups {
                    let definitions = group?.types().map(|ty| self.definition(ty)).collect();
                    self.types.extend(DefinedType::intern_group(definitions));
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let wp::Import { module, name, ty } = import?;
                    let ty = self.declare(ty);
                    self.imports.push(Import { module: module.to_owned(), name: name.to_owned(), ty });
                }
            }
            Payload::FunctionSection(types) => self.declare_all(types, wp::TypeRef::Func)?,
            Payload::MemorySection(types) => self.declare_all(types, wp::TypeRef::Memory)?,
            Payload::TagSection(types) => self.declare_all(types, wp::TypeRef::Tag)?,
            Payload::TableSection(tables) => {
                for table in tables {
                    let table = table?;
                    self.declare(wp::TypeRef::Table(table.ty));
                    self.table_values.push(match table.init {
                        wp::TableInit::RefNull => Constant::Bits(0),
                        wp::TableInit::Expr(expression) => constant(&expression)?,
                    });
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    self.declare(wp::TypeRef::Global(global.ty));
                    self.global_values.push(constant(&global.init_expr)?);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    self.exports.push(self.export(export?));
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(FuncIndex(func)),
            Payload::ElementSection(segments) => {
                for segment in segments {
                    self.elements.push(self.element_segment(segment?)?);
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let wp::Data { kind, data, range } = segment?;
                    let mode = match kind {
                        wp::DataKind::Passive => SegmentMode::Passive,
                        wp::DataKind::Active { memory_index, offset_expr } => {
                            SegmentMode::Active { target: memory_index, offset: constant(&offset_expr)? }
                        }
                    };
                    self.data.push(DataSegment { mode, bytes: span(range.end - data.len() as u64..range.end) });
                }
            }
            Payload::CustomSection(section) => {
                let contents = section.data_offset()..section.range().end;
                self.custom_sections.push((section.name().to_owned(), span(contents)));
            }
            _ => {}
        }
        Ok(())
    }

    fn declare_all<'a, T: wp::FromReader<'a>>(
        &mut self,
        section: wp::SectionLimited<'a, T>,
        wrap: fn(T) -> wp::TypeRef,
    ) -> wp::Result<()> {
        for ty in section {
            self.declare(wrap(ty?));
        }
        Ok(())
    }

    /// Adds an entry to the index space of its kind.
    fn declare(&mut self, ty: wp::TypeRef) -> ExternType {
        fn add<T: Copy>(space: &mut Vec<T>, ty: T) -> T {
            space.push(ty);
            ty
        }
        match ty {
            wp::TypeRef::Func(index) | wp::TypeRef::FuncExact(index) => {
                ExternType::Func(add(&mut self.functions, FuncType(self.types[index as usize])))
            }
            wp::TypeRef::Tag(tag) => {
                ExternType::Tag(add(&mut self.tags, FuncType(self.types[tag.func_type_idx as usize])))
            }
            wp::TypeRef::Memory(ty) => ExternType::Memory(add(&mut self.memories, memory_type(ty))),
            wp::TypeRef::Table(ty) => {
                let limits = Limits { minimum: ty.initial, maximum: ty.maximum, is_64: ty.table64 };
                let element = self.ref_type(ty.element_type);
                ExternType::Table(add(&mut self.tables, TableType { limits, element }))
            }
            wp::TypeRef::Global(ty) => {
                let content = self.val_type(ty.content_type);
                ExternType::Global(add(&mut self.globals, GlobalType { content, mutable: ty.mutable }))
            }
        }
    }

    fn export(&self, wp::Export { name, kind, index }: wp::Export) -> Export {
        let at = index as usize;
        let ty = match kind {
            wp::ExternalKind::Func | wp::ExternalKind::FuncExact => ExternType::Func(self.functions[at]),
            wp::ExternalKind::Table => ExternType::Table(self.tables[at]),
            wp::ExternalKind::Memory => ExternType::Memory(self.memories[at]),
            wp::ExternalKind::Global => ExternType::Global(self.globals[at]),
            wp::ExternalKind::Tag => ExternType::Tag(self.tags[at]),
        };
        Export { name: name.to_owned(), ty, index }
    }

    fn element_segment(&self, segment: wp::Element) -> wp::Result<ElementSegment> {
        let mode = match segment.kind {
            wp::ElementKind::Passive => SegmentMode::Passive,
            wp::ElementKind::Declared => SegmentMode::Declared,
            wp::ElementKind::Active { table_index, offset_expr } => {
                SegmentMode::Active { target: table_index.unwrap_or(0), offset: constant(&offset_expr)? }
            }
        };
        let (ty, items): (_, wp::Result<_>) = match segment.items {
            wp::ElementItems::Functions(indices) => {
                (RefType::FUNCREF, indices.into_iter().map(|index| Ok(Constant::Function(FuncIndex(index?)))).collect())
            }
            wp::ElementItems::Expressions(ty, items) => {
                (self.ref_type(ty), items.into_iter().map(|item| constant(&item?)).collect())
            }
        };
        Ok(ElementSegment { mode, ty, items: items? })
    }

    fn definition(&self, ty: &wp::SubType) -> Definition {
        let values = |types: &[wp::ValType]| types.iter().map(|&ty| self.val_type(ty)).collect();
        let storage = |field: &wp::FieldType| match field.element_type {
            wp::StorageType::I8 => Storage::I8,
            wp::StorageType::I16 => Storage::I16,
            wp::StorageType::Val(ty) => Storage::Value(self.val_type(ty)),
        };
        let composite = match &ty.composite_type.inner {
            wp::CompositeInnerType::Func(ty) => {
                Composite::Func { params: values(ty.params()), results: values(ty.results()) }
            }
            wp::CompositeInnerType::Struct(ty) => {
                Composite::Struct(ty.fields.iter().map(|field| (storage(field), field.mutable)).collect())
            }
            wp::CompositeInnerType::Array(ty) => Composite::Array(storage(&ty.0), ty.0.mutable),
            wp::CompositeInnerType::Cont(_) => unreachable!("validation refuses continuations"),
        };
        let parent = ty.supertype_idxs.first().map(|index| self.type_id(index.unpack()));
        Definition { is_final: ty.is_final, parent, composite }
    }

    /// An index past the known types names a member of the group that is being read.
    fn type_id(&self, index: wp::UnpackedIndex) -> TypeId {
        let index = index.as_module_index().expect("the parser gives module indices");
        self.types.get(index as usize).map_or_else(|| TypeId::in_group(index - self.types.len() as u32), |ty| ty.id)
    }

    pub fn val_type(&self, ty: wp::ValType) -> ValType {
        match ty {
            wp::ValType::I32 => ValType::I32,
            wp::ValType::I64 => ValType::I64,
            wp::ValType::F32 => ValType::F32,
            wp::ValType::F64 => ValType::F64,
            wp::ValType::V128 => ValType::V128,
            wp::ValType::Ref(ty) => ValType::Ref(self.ref_type(ty)),
        }
    }

    pub fn ref_type(&self, ty: wp::RefType) -> RefType {
        RefType { nullable: ty.is_nullable(), heap: self.heap_type(ty.heap_type()) }
    }

    pub fn heap_type(&self, ty: wp::HeapType) -> HeapType {
        use wp::AbstractHeapType as Abstract;
        match ty {
            wp::HeapType::Concrete(index) | wp::HeapType::Exact(index) => HeapType::Defined(self.type_id(index)),
            wp::HeapType::Abstract { ty, .. } => match ty {
                Abstract::Func => HeapType::Func,
                Abstract::NoFunc => HeapType::NoFunc,
                Abstract::Extern => HeapType::Extern,
                Abstract::NoExtern => HeapType::NoExtern,
                Abstract::Exn => HeapType::Exn,
                Abstract::NoExn => HeapType::NoExn,
                Abstract::Any => HeapType::Any,
                Abstract::Eq => HeapType::Eq,
                Abstract::Struct => HeapType::Struct,
                Abstract::Array => HeapType::Array,
                Abstract::I31 => HeapType::I31,
                Abstract::None => HeapType::None,
                Abstract::Cont | Abstract::NoCont => unreachable!("validation refuses continuations"),
            },
        }
    }
}
