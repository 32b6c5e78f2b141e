//! The five symbol-named methods that strings call, and the test for when their steps cannot be observed.

use tierup_vm::{Accessor, Assumption, Call, JsResult, JsString, Object, PropertyKey, Value, Vm, Watchpoint, key};

use super::accessors::FLAG_NAMES;
use super::exec::{Search, State};
use super::{CONSTRUCTOR, LAST_INDEX, PROTOTYPE, Pattern, match_all, matching, replace, split, this_object};

/// Whether `owner[name]` is still the built-in method or getter, and stays so while `watchpoint` holds.
fn is_original(vm: &mut Vm, owner: &'static tierup_vm::Intrinsic, name: &'static str, watchpoint: &Watchpoint) -> bool {
    let found = vm.intrinsic(owner).watch_constant(vm, vm.key_for(name), watchpoint);
    let function = found.map(|value| Accessor::from_value(value).map_or(value, Accessor::getter));
    let is_accessor = found.and_then(Accessor::from_value).is_some();
    function.and_then(Value::as_object).is_some_and(|function| {
        function.builtin_name() == Some((owner.name, name))
            && function.native().is_some_and(|native| native.prefix.is_empty() != is_accessor)
    })
}

static UNTOUCHED: Assumption = Assumption::new(|vm, watchpoint| {
    let methods = ["exec", "flags", "@@match", "@@matchAll", "@@replace", "@@search", "@@split"];
    let constructor = vm.intrinsic(&PROTOTYPE).watch_constant(vm, key!(vm, "constructor"), watchpoint);
    methods.into_iter().chain(FLAG_NAMES).all(|name| is_original(vm, &PROTOTYPE, name, watchpoint))
        && constructor == Some(vm.intrinsic(&CONSTRUCTOR).into())
        && is_original(vm, &CONSTRUCTOR, "@@species", watchpoint)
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
        let (object, subject) = (this_object(vm, call)?, call.arg(0).to_js_string(vm)?);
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
