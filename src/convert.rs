//! Making JavaScript values and functions from Rust ones, and reading them back.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tierup_builtins::{binary, json};
use tierup_vm::{Call, Gc, JsResult, Native, Object, Value, Vm, trace_fields};

use crate::host::{Host, from_text, to_text};
use crate::{Context, Error, Handle};

type Closure = dyn Fn(&mut Context, &[Handle]) -> Result<Handle, Error>;

/// Has its closure until it is dropped.
struct Callback(Option<Box<Closure>>);
trace_fields!(Callback {});

impl Drop for Callback {
    /// The collector drops this and must not be left half done, so a panic in what the closure captured stops here.
    fn drop(&mut self) {
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| self.0 = None)));
    }
}

fn call_closure(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (host, callback) = (Host::of(vm), call.captured().as_gc::<Callback>().expect("the function has a callback"));
    let closure = callback.0.as_ref().expect("the callback is alive");
    let arguments: Vec<Handle> = call.args.iter().map(|&argument| Handle::new(vm, argument)).collect();
    host.edit().open_callbacks += 1;
    // Generated code cannot be unwound, so a panic ends the script first, and goes on from where that was entered.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let result = closure(Context::of(vm), &arguments);
        result.map(|result| result.get(vm))
    }));
    host.edit().open_callbacks -= 1;
    tierup_heap::keep_alive(callback);
    let outcome = outcome.map_err(|panic| {
        host.edit().panic = Some(panic);
        vm.terminate()
    });
    match outcome? {
        Ok(result) if !vm.is_terminating() => Ok(result),
        Ok(_) => Err(vm.terminate()),
        Err(error) => Err(error.rethrow(vm)),
    }
}

impl Context {
    /// `undefined`
    pub fn undefined(&mut self) -> Handle {
        Handle::new(self.vm(), Value::UNDEFINED)
    }

    /// Any number, where [`Context::to_js`] makes `null` of those that JSON lacks.
    pub fn number(&mut self, number: f64) -> Handle {
        Handle::new(self.vm(), Value::number(if number.is_nan() { f64::NAN } else { number }))
    }

    /// `{}`
    pub fn object(&mut self) -> Handle {
        let object = Object::new(self.vm());
        Handle::new(self.vm(), object.into())
    }

    /// The value that `JSON.parse` would make of a Rust value's JSON.
    pub fn to_js<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Handle, Error> {
        let text = serde_json::to_string(value)?;
        self.enter_for_value(|vm| from_text(vm, &text)?.to_js_string(vm).and_then(|text| json::parse(vm, text)))
    }

    /// The Rust value that `JSON.stringify` of a value describes. `undefined` counts as `null`.
    pub fn to_rust<T: DeserializeOwned>(&mut self, value: &Handle) -> Result<T, Error> {
        let text = self.enter(|vm| json::stringify(vm, value.get(vm), Value::UNDEFINED, Value::UNDEFINED))?;
        Ok(serde_json::from_str(&text.as_string().map_or("null".to_owned(), |text| text.to_string()))?)
    }

    /// `` `${value}` ``
    pub fn to_text(&mut self, value: &Handle) -> Result<String, Error> {
        self.enter(|vm| to_text(vm, value.get(vm)))
    }

    /// A `Uint8Array` with a copy of some bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<Handle, Error> {
        self.enter_for_value(|vm| binary::new_uint8_array(vm, bytes).map(Value::from))
    }

    /// A copy of the bytes of a buffer or a view.
    pub fn to_bytes(&mut self, value: &Handle) -> Option<Vec<u8>> {
        binary::bytes_of(value.get(self.vm())).map(|bytes| bytes.to_vec())
    }

    /// A function that calls a Rust closure with its arguments. An error that the closure returns is thrown.
    pub fn function(&mut self, closure: impl Fn(&mut Context, &[Handle]) -> Result<Handle, Error> + 'static) -> Handle {
        static FUNCTION: Native = Native::new("", 0, call_closure);
        let vm = self.vm();
        let callback = Gc::new(&vm.heap, Callback(Some(Box::new(closure))));
        let function = FUNCTION.closure(vm, callback);
        Handle::new(vm, function.into())
    }
}
