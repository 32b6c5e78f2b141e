//! Types as the machine sees them: references are 64-bit integers.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::ValType;
use crate::compiler::Trampolines;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    I32,
    I64,
    F32,
    F64,
    V128,
}

impl Kind {
    pub fn bytes(self) -> u8 {
        match self {
            Kind::I32 | Kind::F32 => 4,
            Kind::I64 | Kind::F64 => 8,
            Kind::V128 => 16,
        }
    }

    /// How many 8-byte slots of the value stack a value takes. A 32-bit value is zero-extended in its slot.
    pub fn slots(self) -> u32 {
        if self == Kind::V128 { 2 } else { 1 }
    }

    pub fn total_slots(kinds: &[Kind]) -> u32 {
        kinds.iter().map(|kind| kind.slots()).sum()
    }
}

/// There is one of these in the process for each calling signature. A function type and its subtypes share it.
pub(crate) struct Signature {
    pub params: Box<[Kind]>,
    pub results: Box<[Kind]>,
    /// Room for the parameters, and later the results, on the value stack.
    pub slots: u32,
    pub trampolines: Trampolines,
}

impl Signature {
    pub fn intern(params: &[ValType], results: &[ValType]) -> &'static Signature {
        type Table = FxHashMap<[Box<[Kind]>; 2], &'static Signature>;
        static SIGNATURES: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
        let key = [params, results].map(|types| types.iter().map(|ty| ty.kind()).collect());
        SIGNATURES.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with_key(|[params, results]| {
            Box::leak(Box::new(Signature {
                params: params.clone(),
                results: results.clone(),
                slots: Kind::total_slots(params).max(Kind::total_slots(results)),
                trampolines: Trampolines::default(),
            }))
        })
    }
}
