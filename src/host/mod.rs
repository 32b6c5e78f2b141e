//! What scripts get beyond the language: the shell's globals, the event loop and modules.
//!
//! Like the standard library, these are static tables that cost nothing until a script touches them.

mod cache;
mod console;
pub mod debug;
pub mod event_loop;
pub mod inspect;
mod internal;
pub mod modules;
mod natives;
pub(crate) mod node;
pub mod script;
mod shell;
mod timers;
mod web;
pub mod webassembly;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::{Rc, Weak};

use tierup_bytecode::{Runtime, Source};
use tierup_heap::Roots;
use tierup_vm::{Gc, JsResult, JsString, Library, Realm, Value, Vm, trace_fields};

pub use shell::exit;

use crate::error::ExceptionId;
use crate::handle::HandleTable;
use crate::{Interrupter, Options};

/// How the names of the host's own JavaScript sources start.
pub(crate) const INTERNAL_PREFIX: &str = "tierup:";

/// The standard library, with this host's modules.
pub(crate) static LIBRARY: Library = Library { runtime, ..tierup_builtins::LIBRARY };

fn runtime(vm: &mut Vm, function: Runtime, args: &[Value]) -> JsResult<Value> {
    match function {
        Runtime::DynamicImport => {
            let source = args[0].as_function().expect("the generator passes the callee").code().info.source.clone();
            modules::dynamic_import(vm, source.name.trim_end_matches(Source::DYNAMIC_SUFFIX), args[1], args[2])
        }
        Runtime::ImportMeta => modules::import_meta(vm, args[0]),
        Runtime::DebugEnter => Ok(debug::enter(vm, args)),
        Runtime::DebugStop => debug::stop(vm, args),
        Runtime::DebugLeave => debug::leave(vm, args),
        Runtime::DebugUnwind => Err(debug::unwind(vm, args)),
        _ => tierup_builtins::generator::runtime(vm, function, args),
    }
}

/// The host's state in one engine.
#[derive(Default)]
pub(crate) struct Host {
    pub options: Options,
    pub handles: Rc<HandleTable>,
    /// The file that the user named last.
    pub main: PathBuf,
    /// The last exception that became an error, and that error's id.
    pub last_exception: Value,
    pub last_exception_id: Option<ExceptionId>,
    /// How many calls of the embedder's functions have not returned.
    pub open_callbacks: usize,
    /// A panic of an embedder's function, on its way past the script that called it.
    pub panic: Option<Box<dyn std::any::Any + Send>>,
    interrupter: OnceCell<Interrupter>,
}
trace_fields!(Host { last_exception });

impl Host {
    pub fn of(vm: &Vm) -> Gc<Host> {
        vm.state()
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.get().expect("the host is started").clone()
    }
}

pub(crate) fn start(vm: &mut Vm, options: Options) -> JsResult<()> {
    let host = Host::of(vm);
    host.edit().options = options;
    host.interrupter.get_or_init(|| Interrupter::new(vm.backend.clone()));
    vm.heap.add_roots(Rc::downgrade(&host.handles) as Weak<dyn Roots>);
    install_globals(vm);
    node::note_main(vm, "[eval]".as_ref())
}

fn install_globals(vm: &mut Vm) {
    let global = vm.global();
    for members in [&shell::GLOBALS[..], &console::GLOBALS, &timers::GLOBALS, &web::GLOBALS, &webassembly::GLOBALS] {
        vm.install(global, members);
    }
}

/// Another realm, with the host's globals.
pub fn new_realm(vm: &mut Vm) -> Realm {
    let realm = vm.new_realm();
    vm.in_realm(realm, install_globals);
    realm
}

/// A value converted to a string, with lone surrogates replaced.
pub fn to_text(vm: &mut Vm, value: Value) -> JsResult<String> {
    Ok(value.to_js_string(vm)?.to_string())
}

/// A string value, or the error for one that is too long.
pub fn from_text(vm: &mut Vm, text: &str) -> JsResult<Value> {
    match text.len() > JsString::MAX_LENGTH {
        true => Err(vm.string_too_long()),
        false => Ok(JsString::from_str(vm, text).into()),
    }
}

/// Web IDL's methods are enumerable, unlike the language's own.
const fn operation(name: &'static str, length: u8, call: tierup_vm::NativeFn) -> tierup_vm::Member {
    tierup_vm::Member::method(name, length, call).with(tierup_vm::Attributes::PLAIN)
}
