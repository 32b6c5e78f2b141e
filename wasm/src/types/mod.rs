//! WebAssembly's types, with defined types canonicalized so that they compare across modules.

mod registry;
mod signature;

use std::fmt;

pub use registry::TypeId;
pub(crate) use registry::{Category, Composite, DISPLAY_DEPTH, DefinedType, Definition, Field, Storage};
pub(crate) use signature::{Kind, Signature};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValType {
    I32,
    I64,
    F32,
    F64,
    V128,
    Ref(RefType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RefType {
    pub nullable: bool,
    pub heap: HeapType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HeapType {
    Func,
    NoFunc,
    Extern,
    NoExtern,
    Exn,
    NoExn,
    Any,
    Eq,
    Struct,
    Array,
    I31,
    None,
    Defined(TypeId),
}

impl ValType {
    pub(crate) fn kind(self) -> Kind {
        match self {
            ValType::I32 => Kind::I32,
            ValType::I64 | ValType::Ref(_) => Kind::I64,
            ValType::F32 => Kind::F32,
            ValType::F64 => Kind::F64,
            ValType::V128 => Kind::V128,
        }
    }

    pub fn is_subtype_of(self, other: ValType) -> bool {
        match (self, other) {
            (ValType::Ref(a), ValType::Ref(b)) => (b.nullable || !a.nullable) && a.heap.is_subtype_of(b.heap),
            _ => self == other,
        }
    }

    /// Whether a value of this type may point into the collected heap.
    pub(crate) fn is_traced(self) -> bool {
        matches!(self, ValType::Ref(reference) if reference.heap.top() != HeapType::Func)
    }
}

impl RefType {
    pub const FUNCREF: RefType = RefType { nullable: true, heap: HeapType::Func };
    pub const EXTERNREF: RefType = RefType { nullable: true, heap: HeapType::Extern };
    pub const ANYREF: RefType = RefType { nullable: true, heap: HeapType::Any };
}

impl HeapType {
    /// The root of this type's hierarchy.
    pub fn top(self) -> HeapType {
        match self {
            HeapType::Func | HeapType::NoFunc => HeapType::Func,
            HeapType::Extern | HeapType::NoExtern => HeapType::Extern,
            HeapType::Exn | HeapType::NoExn => HeapType::Exn,
            HeapType::Defined(id) => id.get().category.heap_type().top(),
            _ => HeapType::Any,
        }
    }

    pub fn is_subtype_of(self, other: HeapType) -> bool {
        use HeapType::*;
        match (self, other) {
            _ if self == other => true,
            (NoFunc | NoExtern | NoExn | None, _) => self.top() == other.top(),
            (Defined(a), Defined(b)) => a.get().is_subtype_of(b.get()),
            (Defined(a), _) => a.get().category.heap_type().is_subtype_of(other),
            (Struct | Array | I31, Eq | Any) | (Eq, Any) => true,
            _ => false,
        }
    }
}

/// The type of a function, or of a tag's payload.
#[derive(Clone, Copy)]
pub struct FuncType(pub(crate) &'static DefinedType);

impl FuncType {
    pub fn new(params: &[ValType], results: &[ValType]) -> Self {
        Self(DefinedType::standalone(Composite::Func { params: params.into(), results: results.into() }))
    }

    pub fn params(self) -> &'static [ValType] {
        self.parts().0
    }

    pub fn results(self) -> &'static [ValType] {
        self.parts().1
    }

    fn parts(self) -> (&'static [ValType], &'static [ValType]) {
        match &self.0.composite {
            Composite::Func { params, results } => (params, results),
            _ => unreachable!("validation ensures a function type"),
        }
    }

    pub(crate) fn signature(self) -> &'static Signature {
        self.0.signature.expect("function types have a signature")
    }
}

impl PartialEq for FuncType {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

/// The size of a memory in pages, or of a table in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub minimum: u64,
    pub maximum: Option<u64>,
    /// Whether indices are `i64`.
    pub is_64: bool,
}

impl Limits {
    fn satisfies(self, wanted: Limits) -> bool {
        self.is_64 == wanted.is_64
            && self.minimum >= wanted.minimum
            && wanted.maximum.is_none_or(|most| self.maximum.is_some_and(|maximum| maximum <= most))
    }

    pub(crate) fn index_kind(self) -> Kind {
        if self.is_64 { Kind::I64 } else { Kind::I32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryType {
    pub limits: Limits,
    pub shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableType {
    pub limits: Limits,
    pub element: RefType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalType {
    pub content: ValType,
    pub mutable: bool,
}

/// The type of an import or an export.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExternType {
    Func(FuncType),
    Table(TableType),
    Memory(MemoryType),
    Global(GlobalType),
    Tag(FuncType),
}

impl ExternType {
    /// Whether something of this type may be given for an import of type `wanted`.
    pub(crate) fn satisfies(self, wanted: ExternType) -> bool {
        use ExternType::*;
        match (self, wanted) {
            (Func(a), Func(b)) => a.0.is_subtype_of(b.0),
            (Table(a), Table(b)) => a.element == b.element && a.limits.satisfies(b.limits),
            (Memory(a), Memory(b)) => a.shared == b.shared && a.limits.satisfies(b.limits),
            (Global(a), Global(b)) if !a.mutable && !b.mutable => a.content.is_subtype_of(b.content),
            _ => self == wanted,
        }
    }
}

impl fmt::Display for ValType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            ValType::Ref(RefType { nullable, heap }) => {
                let null = if *nullable { "null " } else { "" };
                match heap {
                    HeapType::Defined(id) => format!("(ref {null}${:?})", id.get().category),
                    heap => format!("(ref {null}{heap:?})"),
                }
            }
            number => format!("{number:?}"),
        };
        f.write_str(&name.to_lowercase())
    }
}

impl fmt::Debug for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[ValType]| types.iter().map(ValType::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "({}) -> ({})", list(self.params()), list(self.results()))
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}..", if self.is_64 { "i64 " } else { "" }, self.minimum)?;
        self.maximum.map_or(Ok(()), |maximum| write!(f, "{maximum}"))
    }
}

impl fmt::Display for ExternType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ExternType::Func(ty) => write!(f, "function {ty:?}"),
            ExternType::Tag(ty) => write!(f, "tag {ty:?}"),
            ExternType::Table(ty) => write!(f, "table {} of {}", ty.limits, ValType::Ref(ty.element)),
            ExternType::Memory(ty) => write!(f, "{}memory {}", if ty.shared { "shared " } else { "" }, ty.limits),
            ExternType::Global(ty) => write!(f, "{}global {}", if ty.mutable { "mutable " } else { "" }, ty.content),
        }
    }
}
