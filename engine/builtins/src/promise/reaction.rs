//! What runs when a promise settles. A reaction is three words, so that it fits in a promise or a job as it is.

use tierup_vm::{JsResult, Value, Vm};

use super::Capability;

/// The value that a promise was fulfilled with, or the reason that it was rejected for.
pub type Outcome = Result<Value, Value>;

/// Rust code that waits for a promise, with two values of its own. It needs no function objects.
pub struct Continuation(pub fn(&mut Vm, [Value; 2], Outcome) -> JsResult<()>);

/// Two handlers (functions or `undefined`) and a [`Capability`] or `undefined`; or else the address of a
/// [`Continuation`] in the bits of a number, and its two values.
#[derive(Clone, Copy)]
pub(super) struct Reaction(pub [Value; 3]);

impl Reaction {
    #[inline]
    pub fn handlers(on_fulfilled: Value, on_rejected: Value, target: Option<Capability>) -> Reaction {
        let callable = |handler: Value| if handler.is_callable() { handler } else { Value::UNDEFINED };
        Reaction([callable(on_fulfilled), callable(on_rejected), target.map_or(Value::UNDEFINED, |target| target.0)])
    }

    #[inline]
    pub fn native(continuation: &'static Continuation, [first, second]: [Value; 2]) -> Reaction {
        Reaction([Value::double(f64::from_bits(std::ptr::from_ref(continuation) as u64)), first, second])
    }

    /// <https://tc39.es/ecma262/#sec-newpromisereactionjob>
    #[inline]
    pub fn run(self, vm: &mut Vm, outcome: Outcome) -> JsResult<()> {
        let [first, second, third] = self.0;
        if let Some(address) = first.as_number() {
            // SAFETY: only `Reaction::native` puts a number here.
            let continuation = unsafe { &*(address.to_bits() as *const Continuation) };
            return continuation.0(vm, [second, third], outcome);
        }
        let outcome = match outcome {
            Ok(value) if !first.is_undefined() => super::attempt(vm, |vm| vm.call(first, Value::UNDEFINED, &[value]))?,
            Err(why) if !second.is_undefined() => super::attempt(vm, |vm| vm.call(second, Value::UNDEFINED, &[why]))?,
            passed_on => passed_on,
        };
        if third.is_undefined() { Ok(()) } else { Capability(third).complete(vm, outcome) }
    }
}
