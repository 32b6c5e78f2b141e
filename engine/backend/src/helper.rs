//! Rust functions that generated code calls. Each is declared once, and its CLIF signature follows from its types.

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;

/// A Rust type that the C convention passes in one register, or `()`.
pub trait AbiType {
    /// `None` only for `()`.
    const CLIF: Option<ir::Type>;
}

macro_rules! abi_types {
    ($($clif:ident: $($type:ty),*;)*) => {
        $($(impl AbiType for $type { const CLIF: Option<ir::Type> = Some(types::$clif); })*)*
    };
}

abi_types! { I8: bool, u8; I16: u16; I32: u32, i32; I64: u64, i64, usize, isize; F32: f32; F64: f64; }

macro_rules! pointer_types {
    ($($type:ty),*) => { $(impl<T> AbiType for $type { const CLIF: Option<ir::Type> = Some(types::I64); })* };
}

pointer_types!(*const T, *mut T, &T, &mut T, std::ptr::NonNull<T>, Option<std::ptr::NonNull<T>>);

impl AbiType for () {
    const CLIF: Option<ir::Type> = None;
}

/// A row of a table made by [`helper_table!`](crate::helper_table).
#[derive(Clone, Copy, Debug)]
pub struct Helper {
    pub name: &'static str,
    pub address: *const (),
    pub parameters: &'static [Option<ir::Type>],
    pub result: Option<ir::Type>,
}

// SAFETY: the pointer is the address of a function, and is never dereferenced here.
unsafe impl Send for Helper {}
// SAFETY: as for `Send`.
unsafe impl Sync for Helper {}

impl PartialEq for Helper {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl Eq for Helper {}

impl std::hash::Hash for Helper {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl Helper {
    /// The convention of `extern "C"` on Linux, for either processor.
    pub const CONVENTION: CallConv = CallConv::SystemV;

    pub fn signature(&self) -> Signature {
        let parameter = |&ty: &ir::Type| if ty.bits() < 32 { AbiParam::new(ty).uext() } else { AbiParam::new(ty) };
        let mut signature = Signature::new(Self::CONVENTION);
        signature.params.extend(self.parameters.iter().flatten().map(parameter));
        signature.returns.extend(self.result.map(AbiParam::new));
        signature
    }

    /// Emits a call and returns its result, if there is one. The call is indirect, so it reaches any address.
    pub fn call(&self, builder: &mut FunctionBuilder, arguments: &[ir::Value]) -> Option<ir::Value> {
        let signature = self.signature();
        let known = builder.func.dfg.signatures.iter().find(|(_, known)| **known == signature).map(|(known, _)| known);
        let signature = known.unwrap_or_else(|| builder.import_signature(signature));
        let address = builder.ins().iconst(types::I64, self.address as i64);
        let call = builder.ins().call_indirect(signature, address, arguments);
        builder.inst_results(call).first().copied()
    }
}

/// Defines `extern "C"` functions, and a type with a [`Helper`] constant of the same name for each.
///
/// ```text
/// helper_table! {
///     pub struct Helpers;
///     /// The remainder, with the sign of the dividend.
///     fn remainder(left: f64, right: f64) -> f64 { left % right }
/// }
/// let result = Helpers::remainder.call(&mut builder, &[left, right]);
/// ```
#[macro_export]
macro_rules! helper_table {
    (
        $(#[$table_attribute:meta])* $visibility:vis struct $table:ident;
        $($(#[$attribute:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*
    ) => {
        $(#[$table_attribute])*
        $visibility struct $table;

        $($(#[$attribute])* extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body)*

        #[allow(non_upper_case_globals, unused_parens)]
        impl $table {
            $(pub const $name: $crate::Helper = $crate::Helper {
                name: stringify!($name),
                address: $name as *const (),
                parameters: &[$(<$type as $crate::AbiType>::CLIF),*],
                result: <($($result)?) as $crate::AbiType>::CLIF,
            };)*
        }
    };
}
