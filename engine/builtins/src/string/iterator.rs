//! The iterator over a string's code points.
//!
//! <https://tc39.es/ecma262/#sec-string-iterator-objects>

use tierup_vm::{Call, Intrinsic, JsResult, JsString, Kind, Member, Value, Vm};

use super::{code_point_at, this_string};
use crate::iterator::step_result;

const STRING: usize = 0;
const POSITION: usize = 1;

static PROTOTYPE: Intrinsic = Intrinsic::object(
    "StringIteratorPrototype",
    &[Member::next(|vm, call| step_result(vm, call, step), step), Member::to_string_tag("String Iterator")],
)
.inherits(&crate::iterator::PROTOTYPE);

pub fn create(vm: &mut Vm, call: &Call<'_>) -> JsResult<Value> {
    let string = this_string(vm, call)?;
    Ok(vm.create(&PROTOTYPE, Kind::StringIterator, &[string.into(), Value::int32(0)]).into())
}

fn step(vm: &mut Vm, this: Value) -> JsResult<Option<Value>> {
    let Some(iterator) = this.as_kind(Kind::StringIterator) else {
        return Err(vm.type_error(format!("{this} is not a String Iterator")));
    };
    let string = iterator.field(STRING).to_js_string(vm)?;
    let start = iterator.field(POSITION).to_uint32(vm)? as usize;
    Ok(code_point_at(string.chars(), start).map(|(_, end)| {
        iterator.set_field(POSITION, end);
        JsString::new(vm, string.chars().slice(start..end)).into()
    }))
}
