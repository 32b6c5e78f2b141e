//! The kinds of cell. An object's kind says which internal fields and methods it has.

use tierup_heap::{BOXED_KIND, CellPtr};

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident $(= $value:expr)?, $fields:literal;)*) => {
        /// The order matters: objects come after all else, typed arrays start the exotic ones, and callables end them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Kind {
            $($(#[$doc])* $name $(= $value)?,)*
        }

        impl Kind {
            const ALL: &[Kind] = &[$(Kind::$name),*];

            /// How many internal fields an object of this kind has.
            #[inline(always)]
            pub const fn field_count(self) -> usize {
                match self {
                    $(Kind::$name => $fields,)*
                }
            }
        }
    };
}

kinds! {
    Boxed = BOXED_KIND, 0;
    Store, 0;
    Bytes, 0;
    Scope, 0;
    Accessor, 0;
    String, 0;
    Symbol, 0;
    BigInt, 0;

    Object = 32, 0;
    Array, 0;
    Arguments, 0;
    /// The stack as it was captured.
    Error, 1;
    /// Each wrapper's field is its primitive.
    BooleanObject, 1;
    NumberObject, 1;
    SymbolObject, 1;
    BigIntObject, 1;
    Date, 2;
    RegExp, 2;
    Map, 3;
    Set, 3;
    WeakMap, 1;
    WeakSet, 1;
    WeakRef, 1;
    Promise, 4;
    Generator, 4;
    AsyncGenerator, 6;
    ArrayBuffer, 2;
    SharedArrayBuffer, 2;
    /// Laid out like a typed array.
    DataView, 5;
    ArrayIterator, 3;
    StringIterator, 2;
    MapIterator, 4;
    SetIterator, 4;
    /// Any other class: its field is a `Gc<T>`, and `T` is its brand. See `Object::host_data`.
    Host, 1;

    /// See `TypedArray` for the fields.
    Int8Array, 5;
    Uint8Array, 5;
    Uint8ClampedArray, 5;
    Int16Array, 5;
    Uint16Array, 5;
    Int32Array, 5;
    Uint32Array, 5;
    Float32Array, 5;
    Float64Array, 5;
    Float16Array, 5;
    BigInt64Array, 5;
    BigUint64Array, 5;
    StringObject, 1;
    MappedArguments, 2;
    ModuleNamespace, 1;
    /// The target and the handler.
    Proxy, 2;

    /// The target, the handler, and whether the target is a constructor.
    CallableProxy, 3;
    /// The scope and the code.
    Function, 2;
    /// The definition, the realm, and a captured value.
    NativeFunction, 3;
    /// The target, `this`, and the arguments.
    BoundFunction, 3;
}

impl Kind {
    /// Every kind of object. There are fewer than 64, so that a set of them fits a word.
    pub const OBJECTS: &[Kind] = Kind::ALL.split_at(Kind::BigInt as usize).1;

    #[inline(always)]
    pub(crate) fn of(cell: CellPtr) -> Kind {
        // SAFETY: every cell that a value can point to was allocated with one of these kinds.
        unsafe { std::mem::transmute(cell.kind()) }
    }

    #[inline(always)]
    pub fn is_callable(self) -> bool {
        self >= Kind::CallableProxy
    }

    #[inline(always)]
    pub fn is_typed_array(self) -> bool {
        (Kind::Int8Array..=Kind::BigUint64Array).contains(&self)
    }

    #[inline(always)]
    pub fn is_proxy(self) -> bool {
        matches!(self, Kind::Proxy | Kind::CallableProxy)
    }

    /// Whether some internal method differs from the ordinary one. Arrays do not count.
    #[inline(always)]
    pub fn is_exotic(self) -> bool {
        (Kind::Int8Array..=Kind::CallableProxy).contains(&self)
    }

    /// Whether even properties whose names are not numbers escape the shape.
    #[inline(always)]
    pub fn intercepts_names(self) -> bool {
        (Kind::ModuleNamespace..=Kind::CallableProxy).contains(&self)
    }
}
