//! WebAssembly for an embedder. Modules, instances and their exports are the objects that scripts see, so the rest of
//! [`Context`] works on them.

use tierup_vm::{Value, key};

use crate::host::webassembly::{instance, module};
use crate::{Context, Error, Handle};

impl Context {
    /// A `WebAssembly.Module`, from the binary format or the text format.
    pub fn wasm_module(&mut self, source: impl AsRef<[u8]>) -> Result<Handle, Error> {
        let binary = wat::parse_bytes(source.as_ref()).map_err(|error| Error::Message(error.to_string()))?;
        let bytes = self.bytes(&binary)?;
        self.enter_for_value(|vm| module::compile(vm, bytes.get(vm), None))
    }

    /// Instantiates a module and gives its exports. `imports` has an object for each module that it imports from.
    pub fn wasm_exports(&mut self, module: &Handle, imports: Option<&Handle>) -> Result<Handle, Error> {
        self.enter_for_value(|vm| {
            let arguments = [module.get(vm), imports.map_or(Value::UNDEFINED, |imports| imports.get(vm))];
            let constructor = vm.intrinsic(&instance::CONSTRUCTOR);
            vm.construct(constructor, &arguments, None)?.get(vm, key!(vm, "exports"))
        })
    }
}
