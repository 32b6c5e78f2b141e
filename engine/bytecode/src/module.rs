//! What a loader needs to know of a module.
//!
//! Every exported variable lives in a *box*, a scope cell of one slot. The loader makes a scope of `slot_count` slots,
//! puts a handle of its own in slot 0, a new empty box in each local export's slot and the exporter's box in each
//! import's slot, and closes `function` over it. Calling that hoists the module's functions and gives a coroutine;
//! resuming the coroutine evaluates the module.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{FunctionInfo, Text};

pub struct ModuleInfo {
    pub function: Rc<FunctionInfo>,
    /// In source order, with repeats. `request` fields index this.
    pub requests: Vec<ModuleRequest>,
    pub imports: Vec<Import>,
    /// Several may share a slot.
    pub local_exports: Vec<LocalExport>,
    pub indirect_exports: Vec<IndirectExport>,
    pub star_exports: Vec<usize>,
    pub slot_count: u32,
    pub has_await: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ModuleRequest {
    pub specifier: Text,
    pub attributes: Vec<(Text, Text)>,
    pub position: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Import {
    pub request: usize,
    /// `None` for the namespace object.
    pub name: Option<Text>,
    pub slot: u32,
    pub position: u32,
}

#[derive(Serialize, Deserialize)]
pub struct LocalExport {
    pub name: Text,
    pub slot: u32,
}

#[derive(Serialize, Deserialize)]
pub struct IndirectExport {
    pub name: Text,
    pub request: usize,
    /// `None` for the namespace object.
    pub imported: Option<Text>,
    pub position: u32,
}
