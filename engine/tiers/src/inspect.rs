//! What the tiers know about code that has run, for profiles and explanations. It needs the `profile` setting, under
//! which no code is freed and compiled code has source locations.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tierup_backend::{Tier, lookup};
use tierup_bytecode::BytecodeOffset;
use tierup_optimizer::KeptCall;
use tierup_vm::{Code, FrameInfo, Gc, RawFrame, Vm};

use crate::state::{Hold, State, Version};

/// Finds functions and instructions from the addresses that a signal handler saw.
pub struct CodeMap {
    functions: FxHashMap<usize, Gc<Code>>,
    /// By the address of the first byte of machine code.
    compiled: FxHashMap<usize, (Gc<Code>, Option<Rc<Version>>)>,
    /// By the word that a frame of optimized code holds.
    sites: FxHashMap<usize, Vec<FrameInfo>>,
}

/// A place in JavaScript's machine code.
pub struct Compiled {
    pub tier: Tier,
    /// Innermost first: the functions that were inlined, and then the one that was compiled.
    pub frames: Vec<FrameInfo>,
    /// False in the code that enters and leaves the function, which belongs to no instruction.
    pub is_in_body: bool,
}

impl CodeMap {
    pub fn new(vm: &Vm) -> CodeMap {
        let (functions, compiled, sites) = Default::default();
        let mut map = CodeMap { functions, compiled, sites };
        for code in vm.linked_code() {
            map.functions.insert(code.cell().address(), code);
            let Some(state) = State::existing(&code) else { continue };
            map.compiled.extend(state.baselines.borrow().iter().map(|each| (each.entry() as usize, (code, None))));
            for version in state.versions.borrow().iter().filter(|version| version.hold.get() != Hold::Ended) {
                map.compiled.insert(version.entry() as usize, (code, Some(version.clone())));
                map.sites.extend(version.anchors.frames_by_site_word());
            }
        }
        map
    }

    pub fn compiled_at(&self, pc: usize) -> Option<Compiled> {
        let metadata = lookup(pc)?;
        let (code, version) = self.compiled.get(&metadata.start)?;
        let location = metadata.source_location(pc);
        let frames = match (version, location) {
            (Some(version), Some(location)) => version.anchors.frames_at(location),
            _ => vec![FrameInfo { code: *code, offset: BytecodeOffset(location.unwrap_or(0)) }],
        };
        Some(Compiled { tier: metadata.tier, frames, is_in_body: location.is_some() })
    }

    /// The functions that a frame stands for, innermost first. There are none if it was half written.
    pub fn frames_of(&self, frame: &RawFrame) -> Vec<FrameInfo> {
        if frame.code == 0 {
            return self.sites.get(&frame.site).cloned().unwrap_or_default();
        }
        let Some(&code) = self.functions.get(&frame.code) else { return Vec::new() };
        let ops = code.linked().ops().as_ptr_range();
        let site = Some(frame.site as *const _).filter(|site| ops.contains(site));
        vec![FrameInfo { code, offset: site.map_or(BytecodeOffset(0), |site| code.offset_of(site)) }]
    }
}

/// Where a function stands with the compilers.
#[derive(Default)]
pub struct Standing {
    /// The highest tier that it has had code for.
    pub best: Option<Tier>,
    /// Calls and loop turns since it last lost optimized code.
    pub heat: u64,
    /// How often it has lost optimized code.
    pub setbacks: u32,
    pub is_optimized: bool,
    pub is_waiting: bool,
    /// The calls that its latest optimized code did not inline.
    pub kept_calls: Vec<KeptCall>,
}

pub fn standing(code: &Code) -> Standing {
    let Some(state) = State::existing(code) else { return Standing::default() };
    let latest = state.versions.borrow().last().cloned();
    state.collect_heat(code);
    Standing {
        best: latest.as_ref().map(|_| Tier::Optimizing).or(state.baseline().map(|_| Tier::Baseline)),
        heat: state.heat.get(),
        setbacks: state.setbacks.get(),
        is_optimized: state.optimized.borrow().is_some() || !state.loop_entries.borrow().is_empty(),
        is_waiting: state.jobs().next().is_some(),
        kept_calls: latest.map_or(Vec::new(), |version| version.anchors.kept_calls.clone()),
    }
}
