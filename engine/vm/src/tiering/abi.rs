//! The VM's types that helpers take and return in one machine word.

use tierup_backend::AbiType;
use tierup_backend::clif::{Type, types};

use crate::{Function, JsString, Object, PropertyKey, Scope, Shape, Store, Value};

macro_rules! words {
    ($($type:ty),*) => { $(impl AbiType for $type { const CLIF: Option<Type> = Some(types::I64); })* };
}

words!(Value, Object, Function, JsString, Scope, Shape, Store, PropertyKey);
