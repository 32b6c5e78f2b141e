//! Generators and async functions.

use tierup_vm::{Intrinsic, Member};

pub(crate) static GLOBALS: [Member; 0] = [];
pub static FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object("GeneratorFunction.prototype", &[]);
pub static PROTOTYPE: Intrinsic = Intrinsic::object("GeneratorPrototype", &[]);
pub static ASYNC_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object("AsyncFunction.prototype", &[]);
pub static ASYNC_GENERATOR_FUNCTION_PROTOTYPE: Intrinsic = Intrinsic::object("AsyncGeneratorFunction.prototype", &[]);
pub static ASYNC_GENERATOR_PROTOTYPE: Intrinsic = Intrinsic::object("AsyncGeneratorPrototype", &[]);
