//! The JavaScript virtual machine: values, objects, the meaning of every operation, inline caches, and the
//! interpreter. The standard library and the two compilers are crates above it.
//!
//! # Writing Rust against the VM
//!
//! The collector scans native stacks, so a [`Value`], [`Object`], [`JsString`] or slice of one in a local variable
//! needs no rooting. One that is held only in a `Vec`, `Box` or map is invisible: use a [`List`], or put the container
//! in a [`Gc`] whose [`Trace`] visits it. Whatever can throw returns a [`JsResult`], with the exception kept in the
//! [`Vm`].

mod bigint;
pub mod cache;
mod clock;
mod code;
mod error;
mod frame;
mod function;
pub mod interpreter;
mod key;
mod kind;
mod limits;
mod object;
mod observe;
pub mod ops;
mod realm;
pub mod runtime;
mod scope;
mod shape;
mod stack_trace;
mod static_slot;
mod store;
mod string;
mod symbol;
pub mod tiering;
mod value;
mod vm;
mod watchpoint;

pub use bigint::BigInt;
pub use clock::Clock;
pub use code::{Code, Linked, Op};
pub use error::{ErrorKind, JsResult, Throw};
pub use frame::{Frame, FrameInfo, OptimizedSite};
pub use function::{Call, Function, Native, NativeFn, StepFn};
pub use key::PropertyKey;
pub use kind::Kind;
pub use object::{Accessor, Descriptor, Exotic, Lookup, Object, ObjectFlags, Property, SparseIndices, TypedArray};
pub use observe::{Observer, Operands, Probe, RawFrame, observed_registers};
pub use realm::{Assumption, Intrinsic, Library, Member, PerRealm, Realm};
pub use scope::Scope;
pub use shape::{Attributes, Location, Shape, ShapeData, ShapeId};
pub use stack_trace::{ForeignFrame, StackTrace};
pub use static_slot::StaticSlot;
pub use store::{List, Store};
pub use string::{Chars, JsString, StringBuilder};
pub use symbol::{Symbol, SymbolKind};
pub use tierup_heap::{Gc, Trace, Tracer, keep_alive, trace_fields};
pub use value::Value;
pub use vm::{OwnedVm, Vm};
pub use watchpoint::Watchpoint;
