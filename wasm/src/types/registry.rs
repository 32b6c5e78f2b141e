//! The process-wide table of defined types. Equal recursion groups get the same ids, so type equality is a comparison
//! of numbers, and code can hold ids and addresses as constants. Entries are never freed.

use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use tierup_heap::Header;

use super::{HeapType, RefType, Signature, ValType};
use crate::runtime::objects::{self, FIELDS_OFFSET};

/// How many levels of supertypes a cast can test with one load.
pub(crate) const DISPLAY_DEPTH: usize = 8;

/// A function, struct or array type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct TypeId(pub(crate) u32);

impl TypeId {
    const RELATIVE: u32 = 1 << 31;
    const NONE: TypeId = TypeId(u32::MAX);

    /// Stands for a member of the group that is being defined.
    pub(crate) fn in_group(index: u32) -> Self {
        Self(Self::RELATIVE | index)
    }

    fn group_index(self) -> Option<u32> {
        self.0.checked_sub(Self::RELATIVE)
    }

    pub(crate) fn get(self) -> &'static DefinedType {
        REGISTRY.read().unwrap_or_else(PoisonError::into_inner).types[self.0 as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    I8,
    I16,
    Value(ValType),
}

impl Storage {
    pub fn unpacked(self) -> ValType {
        if let Storage::Value(ty) = self { ty } else { ValType::I32 }
    }

    pub fn bytes(self) -> u8 {
        match self {
            Storage::I8 => 1,
            Storage::I16 => 2,
            Storage::Value(ty) => ty.kind().bytes(),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Composite {
    Func {
        params: Box<[ValType]>,
        results: Box<[ValType]>,
    },
    /// Each field with its mutability.
    Struct(Box<[(Storage, bool)]>),
    Array(Storage, bool),
    /// The tag's address, then the payload.
    Exception(Box<[(Storage, bool)]>),
    /// One word that belongs to the embedder.
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Category {
    Struct,
    Array,
    Func,
    Exception,
    Host,
}

impl Category {
    pub fn heap_type(self) -> HeapType {
        match self {
            Category::Struct => HeapType::Struct,
            Category::Array => HeapType::Array,
            Category::Func => HeapType::Func,
            Category::Exception => HeapType::Exn,
            Category::Host => HeapType::Any,
        }
    }
}

impl Composite {
    fn category(&self) -> Category {
        match self {
            Composite::Func { .. } => Category::Func,
            Composite::Struct(_) => Category::Struct,
            Composite::Array(..) => Category::Array,
            Composite::Exception(_) => Category::Exception,
            Composite::Host => Category::Host,
        }
    }

    fn storage(&self) -> Vec<(Storage, bool)> {
        match self {
            Composite::Func { .. } => Vec::new(),
            Composite::Struct(fields) | Composite::Exception(fields) => fields.to_vec(),
            Composite::Array(element, mutable) => vec![(*element, *mutable)],
            Composite::Host => vec![(Storage::Value(ValType::I64), false)],
        }
    }

    fn map_ids(&self, map: impl Fn(TypeId) -> TypeId) -> Composite {
        let value = |ty: &ValType| match *ty {
            ValType::Ref(RefType { nullable, heap: HeapType::Defined(id) }) => {
                ValType::Ref(RefType { nullable, heap: HeapType::Defined(map(id)) })
            }
            other => other,
        };
        let storage = |storage| if let Storage::Value(ty) = storage { Storage::Value(value(&ty)) } else { storage };
        match self {
            Composite::Func { params, results } => Composite::Func {
                params: params.iter().map(value).collect(),
                results: results.iter().map(value).collect(),
            },
            Composite::Struct(fields) => Composite::Struct(fields.iter().map(|f| (storage(f.0), f.1)).collect()),
            Composite::Array(element, mutable) => Composite::Array(storage(*element), *mutable),
            Composite::Exception(_) | Composite::Host => self.clone(),
        }
    }
}

/// A member of a recursion group, which names the group's members with [`TypeId::in_group`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Definition {
    pub is_final: bool,
    pub parent: Option<TypeId>,
    pub composite: Composite,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub storage: Storage,
    /// From the start of the object. For an array, that of the first element.
    pub offset: u32,
    pub traced: bool,
}

impl Field {
    pub fn holds_functions(&self) -> bool {
        !self.traced && matches!(self.storage, Storage::Value(ValType::Ref(_)))
    }
}

#[repr(C)]
pub(crate) struct DefinedType {
    /// Where a struct's references are. The collector reads this, as the first thing that an object's type points to.
    traced_offsets: &'static [u32],
    /// This type's ancestor at each depth, itself included.
    pub display: [TypeId; DISPLAY_DEPTH],
    pub category: Category,
    pub is_final: bool,
    pub depth: u8,
    pub id: TypeId,
    parent: Option<&'static DefinedType>,
    pub composite: Composite,
    pub signature: Option<&'static Signature>,
    /// An array has one: its element.
    pub fields: Box<[Field]>,
    /// Of an object; for an array, without the elements.
    pub size: u32,
    /// The first word of each object.
    pub header: Header,
}

#[derive(Default)]
struct Registry {
    types: Vec<&'static DefinedType>,
    groups: FxHashMap<Vec<Definition>, u32>,
}

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);

impl DefinedType {
    pub fn intern_group(group: Vec<Definition>) -> Vec<&'static DefinedType> {
        let mut registry = REGISTRY.write().unwrap_or_else(PoisonError::into_inner);
        let count = group.len();
        let first = registry.groups.get(&group).copied().unwrap_or_else(|| registry.add(group));
        registry.types[first as usize..][..count].to_vec()
    }

    /// A final type in a group of its own.
    pub fn standalone(composite: Composite) -> &'static DefinedType {
        Self::intern_group(vec![Definition { is_final: true, parent: None, composite }])[0]
    }

    /// The layout of exceptions with this payload.
    pub fn exception(payload: &[ValType]) -> &'static DefinedType {
        let fields = [ValType::I64].iter().chain(payload).map(|&ty| (Storage::Value(ty), false));
        Self::standalone(Composite::Exception(fields.collect()))
    }

    pub fn address(&'static self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
    }

    /// Whether code allocates objects of this type by itself.
    pub fn is_small_struct(&self) -> bool {
        self.category == Category::Struct && self.size as usize <= tierup_heap::MAX_SMALL_SIZE
    }

    pub fn is_subtype_of(&self, other: &DefinedType) -> bool {
        std::iter::successors(Some(self), |ty| ty.parent).any(|ty| ty.id == other.id)
    }
}

impl Registry {
    fn add(&mut self, group: Vec<Definition>) -> u32 {
        let first = self.types.len() as u32;
        let absolute = |id: TypeId| id.group_index().map_or(id, |index| TypeId(first + index));
        for definition in &group {
            let id = TypeId(self.types.len() as u32);
            let parent = definition.parent.map(|parent| self.types[absolute(parent).0 as usize]);
            let depth = parent.map_or(0, |parent| parent.depth + 1);
            let mut display = parent.map_or([TypeId::NONE; DISPLAY_DEPTH], |parent| parent.display);
            if let Some(entry) = display.get_mut(usize::from(depth)) {
                *entry = id;
            }
            let composite = definition.composite.map_ids(absolute);
            let category = composite.category();
            let signature = match &composite {
                Composite::Func { params, results } => Some(Signature::intern(params, results)),
                _ => None,
            };
            let (fields, size) = lay_out(&composite, |id| match id.0.checked_sub(first) {
                Some(index) => group[index as usize].composite.category(),
                None => self.types[id.0 as usize].category,
            });
            let is_final = definition.is_final;
            let traced = fields.iter().filter(|field| field.traced).map(|field| field.offset);
            let traced_offsets = traced.collect::<Vec<_>>().leak();
            let header = objects::header(category, &fields);
            let ty = DefinedType {
                traced_offsets,
                display,
                category,
                is_final,
                depth,
                id,
                parent,
                composite,
                signature,
                fields,
                size,
                header,
            };
            self.types.push(Box::leak(Box::new(ty)));
        }
        self.groups.insert(group, first);
        first
    }
}

/// Fields go in declared order, so that a subtype's layout extends its parent's.
fn lay_out(composite: &Composite, category_of: impl Fn(TypeId) -> Category) -> (Box<[Field]>, u32) {
    let is_array = composite.category() == Category::Array;
    // An array's length comes first, in a word of its own.
    let mut size = FIELDS_OFFSET + if is_array { 8 } else { 0 };
    let place = |(storage, _): (Storage, bool)| {
        let bytes = u32::from(storage.bytes());
        let offset = size.next_multiple_of(bytes.min(8));
        size = offset + if is_array { 0 } else { bytes };
        let traced = match storage.unpacked() {
            ValType::Ref(RefType { heap: HeapType::Defined(id), .. }) => category_of(id) != Category::Func,
            other => other.is_traced(),
        };
        Field { storage, offset, traced }
    };
    (composite.storage().into_iter().map(place).collect(), size)
}
