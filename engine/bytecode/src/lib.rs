//! The register bytecode that every tier runs, and the generator that makes it from source.
//!
//! Nothing here knows the heap: a [`Bytecode`] is plain data, which the VM links into executable form.
//!
//! # What the generator guarantees
//!
//! - A frame's registers are the callee, `this`, the parameters, then locals and temporaries. Only the first three
//!   groups are set on entry, and **no path reads any other register before writing it**, so calls clear nothing.
//!   The callee register is never written.
//! - Control flow is reducible. Every backward jump targets a [`Instruction::Loop`], and a loop is entered only there.
//! - An instruction that throws has not written its outputs, and it may name one register as input and output.
//! - The *empty* value marks an uninitialized binding or the end of an iteration. Only moves, scope accesses,
//!   `JumpIfSpecial`, `CheckInitialized`, array literals (as a hole), the `Construct` family and run-time functions
//!   that say so ever see it.
//! - Scripts, `eval` code and modules are functions too, called with their `this` and no arguments.
//!
//! # Generators and async functions
//!
//! No tier knows about them. A resumable function starts with `TakeNewTarget`, which gives `undefined` on the first
//! call and the suspended state on each resumption. To suspend, it stores its live registers and a resume point in a
//! scope cell and returns. To resume, it loads them and dispatches with `Switch`, passing through the header of each
//! loop on the way.

pub mod coroutine;
mod function;
mod generator;
pub mod holder;
pub mod image;
mod instruction;
mod liveness;
pub mod module;
mod operand;
mod print;
mod runtime;
mod source;
mod verify;
mod view;

pub use function::{Bytecode, Constant, FunctionFlags, FunctionInfo, Handler, JumpTable, Text};
pub use generator::{
    Address, Body, EvalSite, Stop, StopKind, VisibleScope, compile_dynamic_function, compile_eval,
    compile_function_body, compile_module, compile_script,
};
pub use instruction::{Instruction, Role};
pub use liveness::{Liveness, RegisterSet};
pub use module::ModuleInfo;
pub use operand::{
    Access, BytecodeOffset, Comparison, ConstantIndex, FunctionIndex, Jump, Register, Registers, Special, TableIndex,
    TypeTest,
};
pub use runtime::{MethodFlags, Runtime};
pub use source::Source;
pub use tierup_syntax::{Error as CompileError, ErrorKind as CompileErrorKind, Options as CompileOptions, StackLimit};
pub use view::{BinaryOp, CallView, Operand};
