//! The parts of the host that are written in JavaScript, in the `js` folder. A realm compiles each on first use.
//!
//! A file is the body of a function of `native` (see `natives`), which returns the file's exports.

use tierup_bytecode::{Source, compile_function_body};
use tierup_vm::{Attributes, Call, Descriptor, JsResult, Kind, Object, PerRealm, Value, Vm};

use super::{INTERNAL_PREFIX, natives};

pub struct Internal {
    pub name: &'static str,
    text: &'static str,
}

macro_rules! internal {
    ($name:literal) => {
        Internal { name: $name, text: include_str!(concat!("js/", $name, ".js")) }
    };
}

pub(super) static CLONE: Internal = internal!("clone");
pub(super) static ENCODING: Internal = internal!("encoding");
pub(super) static TABLE: Internal = internal!("table");
pub(super) static URL: Internal = internal!("url");
pub(super) static BUFFER: Internal = internal!("buffer");
pub(super) static PROCESS: Internal = internal!("process");

/// What programs can import under the names that Node.js gives them.
static NODE_MODULES: [&Internal; 8] = [
    &BUFFER,
    &internal!("fs"),
    &Internal { name: "fs/promises", text: "return native.load('fs').promises" },
    &internal!("module"),
    &internal!("path"),
    &PROCESS,
    &URL,
    &internal!("util"),
];

static LOADED: PerRealm = PerRealm::new(|vm| Object::with_prototype(vm, Kind::Object, None, &[]).into());

impl Internal {
    pub fn exports(&'static self, vm: &mut Vm) -> JsResult<Value> {
        if let Some(exports) = self.exports_if_loaded(vm)? {
            return Ok(exports);
        }
        let source = Source::new(format!("{INTERNAL_PREFIX}{}", self.name), self.text);
        let info = vm.compile(source, |source, options| compile_function_body(source, &["native"], options))?;
        let (function, native) = (vm.close_over(info, Value::UNDEFINED), vm.intrinsic(&natives::NATIVE));
        let exports = vm.call(function, Value::UNDEFINED, &[native.into()])?;
        vm.per_realm(&LOADED).to_object(vm)?.set(vm, vm.key_for(self.name), exports)?;
        Ok(exports)
    }

    pub(super) fn exports_if_loaded(&'static self, vm: &mut Vm) -> JsResult<Option<Value>> {
        Ok(Some(vm.per_realm(&LOADED).get(vm, vm.key_for(self.name))?).filter(|exports| !exports.is_undefined()))
    }
}

pub(super) fn node_module(name: &str) -> Option<&'static Internal> {
    NODE_MODULES.into_iter().find(|module| module.name == name)
}

pub(super) fn node_names() -> String {
    NODE_MODULES.map(|module| module.name).join(", ")
}

/// A global whose value comes from a file. It is an accessor until it is first read or written.
macro_rules! lazy_global {
    ($name:literal, $file:expr $(, $export:literal)?) => {
        tierup_vm::Member::accessor(
            $name,
            |vm, call| {
                let value = $file.exports(vm)?$(.get(vm, vm.key_for($export))?)?;
                $crate::host::internal::replace_accessor(vm, call, value)
            },
            |vm, call| $crate::host::internal::replace_accessor(vm, call, call.arg(0)),
        )
    };
}
pub(super) use lazy_global;

pub(super) fn replace_accessor(vm: &mut Vm, call: &Call<'_>, value: Value) -> JsResult<Value> {
    let key = vm.key_for(call.callee.native().expect("the accessor is native").name);
    vm.global().define_own_property(vm, key, Descriptor::data(value, Attributes::HIDDEN))?;
    Ok(value)
}
