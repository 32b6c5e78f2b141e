//! Running a pattern: the realm's matcher, the record of its last match, and `exec` and `test`.

use std::ops::Range;

use tierup_regexp::{Captures, Flags, MatchError, Matcher};
use tierup_vm::{
    Call, Chars, Gc, JsResult, JsString, Object, PerRealm, Shape, Value, Vm, keep_alive, key, trace_fields,
};

use super::{LAST_INDEX, PROTOTYPE, Pattern, Plain, instance_shape, result};

pub struct State {
    matcher: Matcher,
    pub instance_shape: Shape,
    /// `RegExp.input`.
    pub input: JsString,
    /// The subject of the last match that succeeded.
    pub subject: JsString,
}
trace_fields!(State { instance_shape, input, subject });

static STATE: PerRealm = PerRealm::new(|vm| {
    let (prototype, empty) = (vm.intrinsic(&PROTOTYPE), JsString::empty(vm));
    let (matcher, instance_shape) = (Matcher::new(&vm.backend), instance_shape(vm, prototype));
    Gc::new(&vm.heap, State { matcher, instance_shape, input: empty, subject: empty }).into()
});

impl State {
    #[inline(always)]
    pub fn of(vm: &mut Vm) -> Gc<State> {
        vm.per_realm(&STATE).as_gc().expect("the definition makes a state")
    }

    /// The groups of the last match. They must be read before any more of the program runs.
    #[inline(always)]
    pub fn captures(&self) -> Captures<'_> {
        self.matcher.last_match()
    }
}

/// A pattern and a subject.
#[derive(Clone, Copy)]
pub struct Search {
    pub state: Gc<State>,
    pub pattern: Gc<Pattern>,
    pub subject: JsString,
}

impl Search {
    /// Finds the first match from `start` on, and makes it the realm's last match.
    #[inline(always)]
    pub fn find(&self, vm: &mut Vm, start: usize) -> JsResult<Option<Range<usize>>> {
        Ok(self.run(vm, start)?.then(|| self.state.captures().whole()))
    }

    fn run(&self, vm: &mut Vm, start: usize) -> JsResult<bool> {
        let chars = self.subject.chars();
        let state = &mut *self.state.edit();
        let found = match chars {
            Chars::Latin1(text) => state.matcher.search(&self.pattern.regex, text, start),
            Chars::Utf16(text) => state.matcher.search(&self.pattern.regex, text, start),
        };
        keep_alive(self.pattern);
        match found {
            Ok(Some(_)) => {
                (state.input, state.subject) = (self.subject, self.subject);
                Ok(true)
            }
            Ok(None) => Ok(false),
            Err(MatchError::Terminated) => Err(vm.terminate()),
            Err(error @ MatchError::StackFull) => Err(vm.range_error(error.to_string())),
        }
    }

    /// Finds the match that a global pattern has after the last one, which this search found.
    #[inline(always)]
    pub fn find_next(&self, vm: &mut Vm) -> JsResult<bool> {
        vm.check_stack()?;
        let last = self.state.captures().whole();
        let start =
            if last.is_empty() { super::advance(self.subject, last.end, self.pattern.flags()) } else { last.end };
        Ok(self.find(vm, start)?.is_some())
    }

    /// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>, from the use of `lastIndex` to its update.
    #[inline(always)]
    pub fn resume(&self, vm: &mut Vm, object: Object, last_index: usize) -> JsResult<bool> {
        if !self.pattern.flags().intersects(Flags::GLOBAL | Flags::STICKY) {
            return Ok(self.find(vm, 0)?.is_some());
        }
        let found = self.find(vm, last_index)?;
        let end = found.as_ref().map_or(0, |matched| matched.end);
        if object.shape() == self.state.instance_shape {
            object.set_slot(LAST_INDEX, end.into());
        } else {
            object.set(vm, key!(vm, "lastIndex"), end)?;
        }
        Ok(found.is_some())
    }

    /// What `exec` gives after a search.
    #[inline]
    pub fn result(&self, vm: &mut Vm, found: bool) -> Value {
        if found { result::match_array(vm, self).into() } else { Value::NULL }
    }
}

/// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>, for an object that has a pattern.
#[inline]
fn builtin_exec(vm: &mut Vm, object: Object, subject: JsString) -> JsResult<Value> {
    let last_index = object.slot(LAST_INDEX).to_length(vm)? as usize;
    // The conversion may have called `compile`.
    let pattern = Pattern::of(object.into()).expect("the caller has checked");
    let search = Search { state: State::of(vm), pattern, subject };
    let found = search.resume(vm, object, last_index)?;
    Ok(search.result(vm, found))
}

/// <https://tc39.es/ecma262/#sec-regexpexec>
pub fn observable_exec(vm: &mut Vm, object: Object, subject: JsString) -> JsResult<Option<Object>> {
    vm.check_stack()?;
    let exec = object.get(vm, key!(vm, "exec"))?;
    let result = if exec.is_callable() {
        vm.call(exec, object.into(), &[subject.into()])?
    } else if Pattern::of(object.into()).is_some() {
        builtin_exec(vm, object, subject)?
    } else {
        return Err(vm.type_error(format!("{} is not a RegExp and has no exec method", Value::from(object))));
    };
    if result.is_null() || result.is_object() {
        return Ok(result.as_object());
    }
    Err(vm.type_error(format!("exec must return an object or null, not {result}")))
}

pub fn exec(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let object = call.receiver(vm, tierup_vm::Kind::RegExp)?;
    let subject = call.arg(0).to_js_string(vm)?;
    builtin_exec(vm, object, subject)
}

pub fn test(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (object, subject) = (call.object_receiver(vm)?, call.arg(0).to_js_string(vm)?);
    Ok(match Plain::new(vm, object, subject) {
        Some(plain) => plain.exec(vm)?,
        None => observable_exec(vm, object, subject)?.is_some(),
    }
    .into())
}
