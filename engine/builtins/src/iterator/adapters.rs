//! The helpers that make a lazy iterator from `this`.

use tierup_vm::ops::IteratorRecord;
use tierup_vm::{Call, JsResult, List, Object, Value, Vm, trace_fields};

use super::helper::Machine;
use super::{open_flattenable, open_this, or_close, to_count};

type Step = fn(&mut Adapter, &mut Vm) -> JsResult<Option<Value>>;

pub(super) struct Adapter {
    step: Step,
    source: IteratorRecord,
    callback: Value,
    /// The callback's next index, the items left to take or drop, or the size of a chunk or window.
    count: u64,
    /// For `flatMap`.
    inner: Option<IteratorRecord>,
    /// For `windows`.
    window: List,
    is_exhausted: bool,
}
trace_fields!(Adapter { source, callback, inner, window });

impl Adapter {
    #[inline]
    pub fn step(&mut self, vm: &mut Vm) -> JsResult<Option<Value>> {
        (self.step)(self, vm)
    }

    pub fn close(&self, vm: &mut Vm) -> JsResult<()> {
        let inner = self.inner.map_or(Ok(()), |inner| inner.close(vm, Ok(())));
        if self.is_exhausted { inner } else { self.source.close(vm, inner) }
    }

    #[inline]
    fn next(&mut self, vm: &mut Vm) -> JsResult<Option<Value>> {
        vm.check_stack()?;
        let item = if self.is_exhausted { None } else { self.source.step(vm)? };
        self.is_exhausted = item.is_none();
        Ok(item)
    }

    #[inline]
    fn call_back(&mut self, vm: &mut Vm, item: Value) -> JsResult<Value> {
        let result = vm.call(self.callback, Value::UNDEFINED, &[item, self.count.into()]);
        self.count += 1;
        or_close(vm, self.source, result)
    }

    /// Adds items to the window until it is full. Says whether it is.
    fn fill(&mut self, vm: &mut Vm) -> JsResult<bool> {
        while (self.window.len() as u64) < self.count
            && let Some(item) = self.next(vm)?
        {
            self.window.push(vm, item);
        }
        Ok(self.window.len() as u64 == self.count)
    }

    /// The next window. One that was never full is given only if `allow_partial`.
    fn slide(&mut self, vm: &mut Vm, allow_partial: bool) -> JsResult<Option<Value>> {
        let is_first = self.window.is_empty();
        if !is_first {
            self.window = List::from_slice(vm, &self.window[1..]);
        }
        let is_wanted = self.fill(vm)? || allow_partial && is_first && !self.window.is_empty();
        Ok(is_wanted.then(|| Object::new_array(vm, &self.window).into()))
    }
}

fn adapt(vm: &mut Vm, source: IteratorRecord, callback: Value, count: u64, step: Step) -> Value {
    let adapter = Adapter { step, source, callback, count, inner: None, window: List::new(), is_exhausted: false };
    Machine::Adapter(adapter).into_object(vm)
}

fn with_callback(vm: &mut Vm, call: &Call<'_>, step: Step) -> JsResult<Value> {
    let (source, callback) = open_this(vm, call, |vm| call.function_arg(vm, 0))?;
    Ok(adapt(vm, source, callback, 0, step))
}

fn with_limit(vm: &mut Vm, call: &Call<'_>, step: Step) -> JsResult<Value> {
    let (source, limit) = open_this(vm, call, |vm| call.arg(0).to_number(vm).and_then(|limit| to_count(vm, limit)))?;
    Ok(adapt(vm, source, Value::UNDEFINED, limit, step))
}

pub(super) fn map(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    with_callback(vm, call, |this, vm| this.next(vm)?.map(|item| this.call_back(vm, item)).transpose())
}

pub(super) fn filter(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    with_callback(vm, call, |this, vm| {
        while let Some(item) = this.next(vm)? {
            if this.call_back(vm, item)?.to_boolean() {
                return Ok(Some(item));
            }
        }
        Ok(None)
    })
}

pub(super) fn flat_map(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    with_callback(vm, call, |this, vm| {
        loop {
            let stepped = this.inner.as_mut().map_or(Ok(None), |inner| inner.step(vm));
            if let Some(item) = or_close(vm, this.source, stepped)? {
                return Ok(Some(item));
            }
            let Some(item) = this.next(vm)? else { return Ok(None) };
            let mapped = this.call_back(vm, item)?;
            let inner = open_flattenable(vm, mapped, false);
            this.inner = Some(or_close(vm, this.source, inner)?);
        }
    })
}

pub(super) fn take(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    with_limit(vm, call, |this, vm| {
        let Some(left) = this.count.checked_sub(1) else { return this.source.close(vm, Ok(None)) };
        this.count = left;
        this.next(vm)
    })
}

pub(super) fn drop(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    with_limit(vm, call, |this, vm| {
        for _ in 0..std::mem::take(&mut this.count) {
            if super::zip::skip(&mut this.source, vm)?.is_none() {
                return Ok(None);
            }
        }
        this.next(vm)
    })
}

fn size(vm: &mut Vm, value: Value) -> JsResult<u64> {
    match value.as_number().filter(|size| size.fract() == 0.0) {
        Some(size) if (1.0..=u32::MAX.into()).contains(&size) => Ok(size as u64),
        Some(_) => Err(vm.range_error(format!("The size {value} is not from 1 to 2**32 - 1"))),
        None => Err(vm.type_error(format!("The size {value} is not an integer"))),
    }
}

pub(super) fn chunks(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let (source, size) = open_this(vm, call, |vm| size(vm, call.arg(0)))?;
    Ok(adapt(vm, source, Value::UNDEFINED, size, |this, vm| {
        this.fill(vm)?;
        let chunk = std::mem::take(&mut this.window);
        Ok((!chunk.is_empty()).then(|| Object::array_from_list(vm, chunk).into()))
    }))
}

pub(super) fn windows(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let steps: [(_, Step); 2] =
        [("only-full", |this, vm| this.slide(vm, false)), ("allow-partial", |this, vm| this.slide(vm, true))];
    let (source, (size, step)) =
        open_this(vm, call, |vm| Ok((size(vm, call.arg(0))?, crate::options::choose(vm, call.arg(1), &steps)?)))?;
    Ok(adapt(vm, source, Value::UNDEFINED, size, step))
}
