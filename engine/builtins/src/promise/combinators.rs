//! `Promise.all`, `allSettled`, `any` and `race`.

use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Attributes, Call, Gc, JsResult, JsString, List, Native, Object, Store, Trace, Tracer, Value, Vm, key};

use super::reaction::{Continuation, Outcome};
use super::resolution::{Capability, as_plain, attempt, when_settled};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

impl Combinator {
    /// Whether an element's outcome waits for the others. If not, it decides the result at once.
    fn collects(self, is_fulfilled: bool) -> bool {
        match self {
            Combinator::All => is_fulfilled,
            Combinator::AllSettled => true,
            Combinator::Any => !is_fulfilled,
            Combinator::Race => false,
        }
    }
}

struct Gathering {
    combinator: Combinator,
    /// The result's resolve and reject functions.
    functions: [Value; 2],
    /// Empty for each element that has not reported.
    values: List,
    /// The elements that have not reported, plus one while there may be more.
    remaining: usize,
}

impl Trace for Gathering {
    fn trace(&self, tracer: &mut Tracer) {
        self.functions.trace(tracer);
        self.values.trace(tracer);
    }
}

/// <https://tc39.es/ecma262/#sec-promise.all> and its kin.
pub(super) fn combine(vm: &mut Vm, call: &Call<'_>, combinator: Combinator) -> JsResult<Value> {
    let (capability, functions) = Capability::new(vm, call.this)?.exposed(vm);
    let gathering = Gc::new(&vm.heap, Gathering { combinator, functions, values: List::new(), remaining: 1 });
    let is_usual = call.this == vm.intrinsic(&super::CONSTRUCTOR).into();
    let started = attempt(vm, |vm| {
        let resolve = call.this.get(vm, key!(vm, "resolve"))?;
        if !resolve.is_callable() {
            return Err(vm.not_callable(resolve));
        }
        IteratorRecord::open(vm, call.arg(0))?.for_each(vm, |vm, element| {
            let index = gathering.values.len();
            gathering.edit().values.push(vm, Value::EMPTY);
            let promise = vm.call(resolve, call.this, &[element])?;
            gathering.edit().remaining += 1;
            match as_plain(vm, promise).filter(|_| is_usual) {
                Some(promise) => when_settled(vm, promise, &REPORT, [gathering.into(), index.into()]),
                None => {
                    let handlers = handlers(vm, gathering, index);
                    promise.invoke(vm, key!(vm, "then"), &handlers)?;
                }
            }
            Ok(())
        })?;
        match count_down(vm, gathering) {
            Some(Err(error)) => Err(vm.throw(error)),
            Some(values) => capability.complete(vm, values),
            None => Ok(()),
        }
    })?;
    if let Err(reason) = started {
        capability.complete(vm, Err(reason))?;
    }
    Ok(capability.promise())
}

static REPORT: Continuation = Continuation(|vm, element, outcome| report(vm, element, outcome).map(drop));

/// The arguments for an element's `then`.
fn handlers(vm: &mut Vm, gathering: Gc<Gathering>, index: usize) -> [Value; 2] {
    fn handle(vm: &mut Vm, call: &Call<'_>, outcome: Outcome) -> JsResult<Value> {
        let element = Store::from_value(call.captured()).expect("a handler knows its element");
        report(vm, [element.get(0), element.get(1)], outcome)
    }
    static HANDLERS: [Native; 2] = [
        Native::new("", 1, |vm, call| handle(vm, call, Ok(call.arg(0)))),
        Native::new("", 1, |vm, call| handle(vm, call, Err(call.arg(0)))),
    ];
    let element = Store::with_values(vm, &[gathering.into(), index.into()], 0);
    [0, 1].map(|side| match gathering.combinator.collects(side == 0) {
        true => HANDLERS[side].closure(vm, element).into(),
        false => gathering.functions[side],
    })
}

fn report(vm: &mut Vm, [gathering, index]: [Value; 2], outcome: Outcome) -> JsResult<Value> {
    let gathering = gathering.as_gc::<Gathering>().expect("an element knows its gathering");
    let index = index.as_number().expect("an element knows its index") as usize;
    let result = if !gathering.combinator.collects(outcome.is_ok()) {
        Some(outcome)
    } else if gathering.values[index].is_empty() {
        let (Ok(value) | Err(value)) = outcome;
        let value = if gathering.combinator == Combinator::AllSettled { describe(vm, outcome) } else { value };
        gathering.edit().values.set(index, value);
        count_down(vm, gathering)
    } else {
        None
    };
    let Some(result @ (Ok(argument) | Err(argument))) = result else { return Ok(Value::UNDEFINED) };
    vm.call(gathering.functions[usize::from(result.is_err())], Value::UNDEFINED, &[argument])
}

/// The result, once every element has reported.
fn count_down(vm: &mut Vm, gathering: Gc<Gathering>) -> Option<Outcome> {
    gathering.edit().remaining -= 1;
    if gathering.remaining > 0 || gathering.combinator == Combinator::Race {
        return None;
    }
    let values = Object::new_array(vm, &gathering.values).into();
    if gathering.combinator != Combinator::Any {
        return Some(Ok(values));
    }
    let prototype = vm.intrinsic(&crate::error::AGGREGATE_PROTOTYPE);
    let message = JsString::from_str(vm, "All promises were rejected");
    let error = vm.new_error_with_prototype(prototype, Some(message), None);
    error.put(vm, key!(vm, "errors"), values, Attributes::HIDDEN);
    Some(Err(error.into()))
}

/// An element of the result of `allSettled`.
fn describe(vm: &mut Vm, outcome: Outcome) -> Value {
    let (status, key, value) = match outcome {
        Ok(value) => (key!(vm, "fulfilled"), key!(vm, "value"), value),
        Err(reason) => (key!(vm, "rejected"), key!(vm, "reason"), reason),
    };
    let object = Object::new(vm);
    object.put(vm, key!(vm, "status"), status.to_value(vm), Attributes::PLAIN);
    object.put(vm, key, value, Attributes::PLAIN);
    object.into()
}
