//! V8's stack trace interface: `Error.captureStackTrace`, `Error.prepareStackTrace` and call sites.
//!
//! A `stack` is normally put into words when it is first read. That may not run the program, so a formatter is called
//! at once instead, if one is set when the stack is captured. The engine throws where the program may not run either,
//! so its own errors then get an accessor, which calls the formatter and gives way to the result.

use std::cell::Cell;

use tierup_vm::{
    Accessor, Attributes, Call, Descriptor, FrameInfo, Intrinsic, JsResult, JsString, Kind, List, Member, Native,
    Object, PerRealm, StackTrace, Value, Vm, key, trace_fields,
};

struct CallSite {
    frame: FrameInfo,
    is_new: bool,
}

impl tierup_vm::Trace for CallSite {
    fn trace(&self, tracer: &mut tierup_vm::Tracer) {
        self.frame.code.trace(tracer);
    }
}

/// Whether a formatter is running. The errors that it makes get the usual text.
#[derive(Default)]
struct Formatting(Cell<bool>);
trace_fields!(Formatting {});

macro_rules! site_method {
    ($name:literal, |$vm:pat_param, $site:pat_param| $value:expr) => {
        Member::method($name, 0, |vm, call| {
            let site = call.this.as_object().and_then(Object::host_data::<CallSite>);
            let ($site, $vm) = (site.ok_or_else(|| call.wrong_receiver(vm))?, vm);
            Ok($value.into())
        })
    };
}

static CALL_SITE_PROTOTYPE: Intrinsic = Intrinsic::object(
    "CallSite.prototype",
    &[
        site_method!("getColumnNumber", |_, site| site.frame.code.label_at(site.frame.offset).column),
        site_method!("getEnclosingColumnNumber", |_, site| site.frame.code.label().column),
        site_method!("getEnclosingLineNumber", |_, site| site.frame.code.label().line),
        site_method!("getEvalOrigin", |_, _| Value::UNDEFINED),
        site_method!("getFileName", |vm, site| JsString::from_str(vm, &site.frame.code.info.source.name)),
        site_method!("getFunction", |_, _| Value::UNDEFINED),
        site_method!("getFunctionName", |vm, site| {
            let name = JsString::new(vm, site.frame.code.info.display_name().into());
            if name.is_empty() { Value::NULL } else { name.into() }
        }),
        site_method!("getLineNumber", |_, site| site.frame.code.label_at(site.frame.offset).line),
        site_method!("getMethodName", |_, _| Value::NULL),
        site_method!("getPosition", |_, site| site.frame.position()),
        site_method!("getPromiseIndex", |_, _| Value::NULL),
        site_method!("getScriptNameOrSourceURL", |vm, site| JsString::from_str(vm, &site.frame.code.info.source.name)),
        site_method!("getThis", |_, _| Value::UNDEFINED),
        site_method!("getTypeName", |_, _| Value::NULL),
        site_method!("isAsync", |_, _| false),
        site_method!("isConstructor", |_, site| site.is_new),
        site_method!("isEval", |_, _| false),
        site_method!("isNative", |_, _| false),
        site_method!("isPromiseAll", |_, _| false),
        site_method!("isToplevel", |_, site| !site.is_new),
        site_method!("toString", |vm, site| JsString::from_str(vm, &site.frame.describe(site.is_new))),
    ],
);

/// What `Error.prepareStackTrace` makes of a trace, if it is set.
fn format(vm: &mut Vm, error: Object, trace: StackTrace) -> JsResult<Option<Value>> {
    let constructor = vm.intrinsic(&super::CONSTRUCTOR);
    let formatter = constructor.get(vm, key!(vm, "prepareStackTrace"))?;
    if !formatter.is_callable() || vm.state::<Formatting>().0.replace(true) {
        return Ok(None);
    }
    let prototype = vm.intrinsic(&CALL_SITE_PROTOTYPE);
    let mut sites = List::new();
    for (frame, is_new) in trace.frames() {
        sites.push(vm, Object::new_host(vm, Some(prototype), CallSite { frame, is_new }));
    }
    let sites = Object::array_from_list(vm, sites);
    let result = vm.call(formatter, constructor.into(), &[error.into(), sites.into()]);
    vm.state::<Formatting>().0.set(false);
    result.map(Some)
}

/// Gives a new error the `stack` that `Error.prepareStackTrace` makes, if that is set.
pub(super) fn apply_formatter(vm: &mut Vm, error: Object) -> JsResult<()> {
    let Some(trace) = StackTrace::of(error) else { return Ok(()) };
    format(vm, error, trace)?.map_or(Ok(()), |stack| set_stack(vm, error, stack))
}

pub(crate) static DEFERRED_STACK: PerRealm = PerRealm::new(|vm| {
    static GET: Native = Native::new("", 0, |vm, call| {
        let mut chain = std::iter::successors(call.this.as_object(), |object| object.prototype());
        let error = chain.find(|object| object.kind() == Kind::Error);
        let Some((error, trace)) = error.zip(error.and_then(StackTrace::of)) else { return Ok(Value::UNDEFINED) };
        let stack = format(vm, error, trace)?.unwrap_or_else(|| trace.to_text(vm, error).into());
        set_stack(vm, error, stack).map(|()| stack)
    });
    static SET: Native = Native::new("", 1, |vm, call| {
        call.object_receiver(vm).and_then(|error| set_stack(vm, error, call.arg(0))).map(|()| Value::UNDEFINED)
    });
    let [get, set] = [&GET, &SET].map(|native| native.closure(vm, Value::UNDEFINED).into());
    Accessor::new(vm, get, set).into()
});

fn set_stack(vm: &mut Vm, error: Object, stack: Value) -> JsResult<()> {
    error.define_own_property(vm, key!(vm, "stack"), Descriptor::data(stack, Attributes::HIDDEN)).map(drop)
}

pub(super) fn capture_stack_trace(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, key) = (call.object_arg(vm, 0)?, key!(vm, "stack"));
    let trace = StackTrace::capture(vm, call.arg(1).as_object());
    let formatted = format(vm, object, trace)?;
    if formatted.is_none() && trace.attach(vm, object) {
        return Ok(Value::UNDEFINED);
    }
    let stack = formatted.unwrap_or_else(|| trace.to_text(vm, object).into());
    object.define_or_throw(vm, key, Descriptor::data(stack, Attributes::HIDDEN))?;
    Ok(Value::UNDEFINED)
}
