//! The five symbol-named methods that strings call, and the test for when their steps cannot be observed.

use tierup_vm::{Assumption, Call, JsResult, JsString, Object, PropertyKey, Value, Vm, key};

use super::accessors::FLAG_NAMES;
use super::exec::{Search, State};
use super::{CONSTRUCTOR, LAST_INDEX, PROTOTYPE, Pattern, match_all, matching, replace, split};
use crate::originals::{is_original, keeps_species};

static UNTOUCHED: Assumption = Assumption::new(|vm, watchpoint| {
    let methods = ["exec", "flags", "@@match", "@@matchAll", "@@replace", "@@search", "@@split"];
    methods.into_iter().chain(FLAG_NAMES).all(|name| is_original(vm, &PROTOTYPE, name, watchpoint))
        && keeps_species(vm, &PROTOTYPE, &CONSTRUCTOR, &CONSTRUCTOR, watchpoint)
});

/// A regular expression as a literal makes it, under an untouched prototype, about to search a subject.
pub struct Plain {
    pub object: Object,
    pub search: Search,
    pub last_index: usize,
}

impl Plain {
    #[inline(always)]
    pub fn new(vm: &mut Vm, object: Object, subject: JsString) -> Option<Plain> {
        let pattern = Pattern::of(object.into())?;
        let state = State::of(vm);
        if object.shape() != state.instance_shape || !vm.holds(&UNTOUCHED) {
            return None;
        }
        let last_index = object.slot(LAST_INDEX).as_int32()?.max(0) as usize;
        Some(Plain { object, search: Search { state, pattern, subject }, last_index })
    }

    /// What `exec` does, short of making the array.
    #[inline(always)]
    pub fn exec(&self, vm: &mut Vm) -> JsResult<bool> {
        self.search.resume(vm, self.object, self.last_index)
    }

    /// Rewinds a global pattern, and says whether it is one.
    #[inline]
    pub fn rewind_if_global(&self) -> bool {
        let global = self.search.pattern.flags().contains(tierup_regexp::Flags::GLOBAL);
        if global && self.object.slot(LAST_INDEX) != Value::int32(0) {
            self.object.set_slot(LAST_INDEX, Value::int32(0));
        }
        global
    }
}

/// <https://tc39.es/ecma262/#sec-isregexp>
#[inline]
pub fn is_regexp(vm: &mut Vm, value: Value) -> JsResult<bool> {
    let Some(object) = value.as_object() else { return Ok(false) };
    let matcher = object.get(vm, key!(vm, "@@match"))?;
    Ok(if matcher.is_undefined() { Pattern::of(value).is_some() } else { matcher.to_boolean() })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Match,
    MatchAll,
    Replace,
    Search,
    Split,
}

impl Method {
    pub fn key(self, vm: &Vm) -> PropertyKey {
        match self {
            Method::Match => key!(vm, "@@match"),
            Method::MatchAll => key!(vm, "@@matchAll"),
            Method::Replace => key!(vm, "@@replace"),
            Method::Search => key!(vm, "@@search"),
            Method::Split => key!(vm, "@@split"),
        }
    }

    /// Gives nothing if the object is not plain, or if converting `extra` could run code that changes it.
    #[inline(always)]
    fn try_plain(self, vm: &mut Vm, object: Object, subject: JsString, extra: Value) -> Option<JsResult<Value>> {
        let plain = Plain::new(vm, object, subject)?;
        Some(match self {
            Method::Match => matching::match_plain(vm, &plain),
            Method::MatchAll => Ok(match_all::plain(vm, &plain)),
            Method::Search => matching::search_plain(vm, &plain),
            Method::Replace if extra.is_callable() || !extra.is_object() => replace::plain(vm, &plain, extra),
            Method::Split if !extra.is_object() => split::plain(vm, &plain, extra),
            Method::Replace | Method::Split => return None,
        })
    }

    /// The method of `RegExp.prototype`.
    pub(super) fn call(self, vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
        let (object, subject) = (call.object_receiver(vm)?, call.arg(0).to_js_string(vm)?);
        self.try_plain(vm, object, subject, call.arg(1)).unwrap_or_else(|| match self {
            Method::Match => matching::match_observably(vm, object, subject),
            Method::MatchAll => match_all::observably(vm, object, subject),
            Method::Replace => replace::observably(vm, object, subject, call.arg(1)),
            Method::Search => matching::search_observably(vm, object, subject),
            Method::Split => split::observably(vm, object, subject, call.arg(1)),
        })
    }

    /// Calls this method of `pattern`, if it has one, on behalf of the string method with the same name.
    #[inline(always)]
    pub fn delegate(self, vm: &mut Vm, pattern: Object, subject: Value, extra: Value) -> JsResult<Option<Value>> {
        if let Some(result) = subject.as_string().and_then(|subject| self.try_plain(vm, pattern, subject, extra)) {
            return result.map(Some);
        }
        let args = &[subject, extra][..if matches!(self, Method::Replace | Method::Split) { 2 } else { 1 }];
        let method = Value::from(pattern).get_method(vm, self.key(vm))?;
        method.map(|method| vm.call(method, pattern.into(), args)).transpose()
    }
}
