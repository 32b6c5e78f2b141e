//! The rare operations behind `CallRuntime`, and the ways from source text to a function.
//!
//! Only the bytecode generator emits these calls, so arguments that it supplies itself are trusted to be of the types
//! that [`Runtime`] lists.

mod bindings;
mod classes;
mod compile;
mod coroutine;
mod iteration;
mod mapped_arguments;
mod objects;
pub mod resources;

pub(crate) use compile::compile_lazily;
pub use compile::{EVAL, compile_error_place};
pub use coroutine::{ResumeMode, Step};
pub(crate) use mapped_arguments::MappedArguments;
pub use mapped_arguments::only_reads_arguments;

use tierup_bytecode::{MethodFlags, Runtime};

use crate::{JsResult, Object, PropertyKey, Symbol, SymbolKind, Value, Vm, ops};

fn object(value: Value) -> Object {
    value.as_object().expect("the generator passes an object")
}

/// The elements of an array that the generator made.
fn items<'a>(array: Value) -> &'a [Value] {
    let array = object(array);
    &array.elements().values()[..array.array_length() as usize]
}

fn count(value: Value) -> usize {
    value.as_int32().unwrap_or(0) as usize
}

fn name(vm: &Vm, value: Value) -> PropertyKey {
    PropertyKey::from_string(vm, value.as_string().expect("the generator passes a name"))
}

pub fn call(vm: &mut Vm, function: Runtime, args: &[Value]) -> JsResult<Value> {
    let flag = |index: usize| args[index] == Value::TRUE;
    let done = |()| Value::UNDEFINED;
    match function {
        Runtime::ThrowTypeError => Err(vm.type_error(name(vm, args[0]).to_string())),
        Runtime::ThrowReferenceError => Err(vm.reference_error(name(vm, args[0]).to_string())),
        Runtime::ToObject => args[0].to_object(vm).map(Value::from),
        Runtime::Delete => objects::delete(vm, args[0], args[1], flag(2)).map(Value::from),
        Runtime::CloneObject => objects::clone(vm, args[0]).map(Value::from),
        Runtime::CopyProperties => objects::copy_properties(vm, object(args[0]), args[1], &args[2..]).map(done),
        Runtime::SetLiteralPrototype => {
            if args[1].is_object() || args[1].is_null() {
                object(args[0]).replace_prototype(vm, args[1].as_object());
            }
            Ok(Value::UNDEFINED)
        }
        Runtime::DefineMethod => {
            let flags = MethodFlags::from_bits_truncate(args[3].as_int32().unwrap_or(0));
            classes::define_method(vm, object(args[0]), args[1], object(args[2]), flags).map(done)
        }
        Runtime::SetFunctionName => {
            let key = args[1].to_property_key(vm)?;
            classes::set_function_name(vm, object(args[0]), "", key).map(done)
        }
        Runtime::ConstructSpread => match args[0].as_object().filter(|callee| callee.is_constructor()) {
            Some(callee) => vm.construct(callee, items(args[2]), args[1].as_object()).map(Value::from),
            None => Err(vm.not_a_constructor(args[0])),
        },
        Runtime::OnlyReadsArguments => Ok(only_reads_arguments(args[0], args[1]).into()),
        Runtime::MapArguments => Ok(mapped_arguments::map(vm, object(args[0]), args[1], object(args[2])).into()),
        Runtime::PoisonCallee => {
            ops::forbid_callee(vm, object(args[0]));
            Ok(Value::UNDEFINED)
        }

        Runtime::NewClassPrototype => classes::new_prototype(vm, args[0]).map(Value::from),
        Runtime::LinkClass => {
            classes::link(vm, object(args[0]), object(args[1]), args[2]);
            Ok(Value::UNDEFINED)
        }
        Runtime::NewPrivateName => Ok(Symbol::new(vm, args[0].as_string(), SymbolKind::Private).into()),
        Runtime::GetSuper => {
            let (base, key) = (args[0].to_object(vm)?, args[2].to_property_key(vm)?);
            base.get_with(vm, key, args[1])
        }
        Runtime::SetSuper => {
            let (base, key) = (args[0].to_object(vm)?, args[2].to_property_key(vm)?);
            let refused = !base.set_with(vm, key, args[3], args[1])? && flag(4);
            if refused { Err(vm.refused_assignment(args[1], key)) } else { Ok(Value::UNDEFINED) }
        }

        Runtime::GlobalThis => Ok(vm.global().into()),
        Runtime::DeclareGlobals => {
            bindings::declare_globals(vm, std::array::from_fn(|index| items(args[index])), flag(5)).map(done)
        }
        Runtime::DefineGlobalFunction => bindings::define_function(vm, name(vm, args[0]), args[1], flag(2)).map(done),
        Runtime::InitializeGlobal => {
            bindings::initialize_global(vm, name(vm, args[0]), args[1]);
            Ok(Value::UNDEFINED)
        }
        Runtime::AssignHoistedGlobal => bindings::assign_hoisted(vm, name(vm, args[0]), args[1]).map(done),
        Runtime::DeleteGlobal => bindings::delete_global(vm, name(vm, args[0])).map(Value::from),
        Runtime::HasBinding => bindings::has(vm, object(args[0]), name(vm, args[1]), flag(2)).map(Value::from),
        Runtime::FindHolder => bindings::find_holder(vm, args[0], count(args[1]), count(args[2]), name(vm, args[3])),
        Runtime::GetBinding => bindings::get(vm, object(args[0]), name(vm, args[1]), flag(2)),
        Runtime::SetBinding => bindings::set(vm, object(args[0]), name(vm, args[1]), args[2], flag(3)).map(done),
        Runtime::DeclareVariables => Ok(bindings::declare_variables(vm, args[0], items(args[1])).into()),
        Runtime::IsEval => Ok((args[0] == vm.intrinsic(&EVAL).into()).into()),
        Runtime::DirectEval => compile::direct_eval(vm, args[0], args[1], args[2], args[3]),

        Runtime::ThrowNotIterable => Err(iteration::not_iterable(vm, args[0])),
        Runtime::GetAsyncIterator => iteration::get_async_iterator(vm, args[0]),
        Runtime::IteratorNext => Ok(iteration::record(args).step(vm)?.unwrap_or(Value::EMPTY)),
        Runtime::CloseIterator => iteration::record(args).close(vm, Ok(Value::UNDEFINED)),
        Runtime::AbandonIterator => {
            iteration::record(args).close(vm, Ok(Value::UNDEFINED)).or_else(|throw| vm.catch(throw))
        }
        Runtime::AppendSpread => iteration::append_spread(vm, object(args[0]), args[1]).map(done),
        Runtime::TakeValues => iteration::take(vm, args[0], count(args[1])).map(Value::from),

        Runtime::AddResource => resources::add(vm, object(args[0]), args[1], flag(2)).map(done),
        Runtime::DisposeResources => resources::dispose(vm, object(args[0]), args[1]),

        Runtime::NewGenerator
        | Runtime::NewAsyncGenerator
        | Runtime::StartAsync
        | Runtime::AsyncFromSyncIterator
        | Runtime::CallForPromise
        | Runtime::DynamicImport
        | Runtime::ImportMeta
        | Runtime::DebugEnter
        | Runtime::DebugStop
        | Runtime::DebugLeave
        | Runtime::DebugUnwind => (vm.library.runtime)(vm, function, args),
    }
}
