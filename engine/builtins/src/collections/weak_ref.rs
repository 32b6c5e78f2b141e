//! `WeakRef`.
//!
//! <https://tc39.es/ecma262/#sec-weak-ref-objects>

use std::cell::Cell;

use tierup_vm::{Call, Gc, Intrinsic, JsResult, Kind, List, Member, Trace, Tracer, Value, Vm, trace_fields};

pub(super) static CONSTRUCTOR: Intrinsic =
    Intrinsic::constructor("WeakRef", 1, construct, &[Member::prototype(&PROTOTYPE)]);

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "WeakRef.prototype",
    &[
        Member::intrinsic("constructor", &CONSTRUCTOR),
        Member::method("deref", 0, |vm, call| {
            let reference = call.this.as_kind(Kind::WeakRef).and_then(|object| object.field(0).as_gc::<Reference>());
            Ok(reference.ok_or_else(|| call.wrong_receiver(vm))?.keep(vm))
        }),
        Member::to_string_tag("WeakRef"),
    ],
);

struct Reference {
    target: Value,
    /// The last turn in which the target was kept.
    kept_in: Cell<Option<u64>>,
}

impl Trace for Reference {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.defer();
    }

    fn sweep(&mut self, tracer: &Tracer) {
        if !tracer.is_live(self.target.bits()) {
            self.target = Value::UNDEFINED;
        }
    }
}

/// The targets that the program has seen in this turn of the event loop, which must outlive it.
#[derive(Default)]
struct Kept {
    targets: List,
    turn: u64,
}
trace_fields!(Kept { targets });

impl Reference {
    fn keep(&self, vm: &Vm) -> Value {
        let (target, kept) = (self.target, vm.state::<Kept>());
        if self.kept_in.replace(Some(kept.turn)) != Some(kept.turn) {
            kept.edit().targets.push(vm, target);
        }
        target
    }
}

/// <https://tc39.es/ecma262/#sec-clear-kept-objects>. The host calls this between tasks.
pub fn clear_kept_objects(vm: &Vm) {
    let kept = vm.state::<Kept>();
    *kept.edit() = Kept { targets: List::new(), turn: kept.turn + 1 };
}

fn construct(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    call.expect_new(vm)?;
    let target = super::weak::require_weak(vm, call.arg(0), "as the target of a WeakRef")?;
    let reference = Gc::new(&vm.heap, Reference { target, kept_in: Cell::new(None) });
    reference.keep(vm);
    Ok(vm.create_from_constructor(call.new_target, &PROTOTYPE, Kind::WeakRef, &[reference.into()])?.into())
}
