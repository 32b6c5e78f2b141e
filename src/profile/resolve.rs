//! Turns the words that the signal handler copied into functions and instructions. A word that names no code is from a
//! frame that was half made, and is left out.

use std::time::Duration;

use rustc_hash::FxHashMap;
use tierup_backend::sampler::Activity;
use tierup_backend::{FunctionLabel, Language, Tier, lookup};
use tierup_bytecode::Source;
use tierup_tiers::inspect::{CodeMap, Compiled};
use tierup_vm::cache::CallState;
use tierup_vm::{FrameInfo, RawFrame};
use tierup_wasm::{Place, Store};

use super::record::{Raw, RawSample, Recorder};
use super::{Frame, Function, FunctionId, FunctionKind, Node, NodeId, Profile, Sample, Work};

struct Resolver<'a> {
    recorder: &'a Recorder,
    store: &'a Store,
    code: Option<CodeMap>,
    profile: Profile,
    /// The innermost node that each raw node stands for.
    resolved: Vec<Option<NodeId>>,
    children: FxHashMap<(Option<NodeId>, Frame), NodeId>,
    by_code: FxHashMap<usize, FunctionId>,
    by_label: FxHashMap<FunctionLabel, FunctionId>,
    places: FxHashMap<Place, Vec<Frame>>,
}

pub(super) fn resolve(recorder: &Recorder, store: &Store, interval: Duration) -> Profile {
    let (functions, nodes, samples) = Default::default();
    let (started, duration, is_cut_short) = (recorder.started, recorder.started.elapsed(), recorder.is_full);
    let profile = Profile { functions, nodes, samples, interval, started, duration, is_cut_short };
    let (resolved, children, by_code, by_label, places) = Default::default();
    let code = recorder.vm().map(CodeMap::new);
    let mut resolver = Resolver { recorder, store, code, profile, resolved, children, by_code, by_label, places };
    for raw in &recorder.nodes {
        let caller = resolver.calling_node(raw.caller);
        let node = match raw.frame {
            Raw::Js(frame) => resolver.enter_js(caller, &resolver.frames_of(&frame), tier_of(&frame)),
            Raw::Wasm(place) => resolver.enter_wasm(caller, place),
        };
        resolver.resolved.push(node);
    }
    for raw in &recorder.samples {
        let node = resolver.innermost(raw);
        let work = match (raw.activity, node) {
            _ if raw.is_collecting => Work::Collecting,
            (Activity::Compiling, _) => Work::Compiling,
            (Activity::Idle, _) => Work::Idle,
            (Activity::Observing, _) => Work::Observing,
            (Activity::Running, Some(node)) => Work::Running(resolver.frame(node).tier),
            (Activity::Running, None) => Work::Engine,
        };
        resolver.profile.samples.push(Sample { at: raw.at, node, work });
    }
    resolver.profile
}

/// The interpreter and baseline code have the same frames, but the interpreter soon leaves a function that has code.
pub(super) fn tier_of(frame: &RawFrame) -> Tier {
    match frame {
        RawFrame { code: 0, .. } => Tier::Optimizing,
        RawFrame { has_compiled_code: true, .. } => Tier::Baseline,
        _ => Tier::Interpreter,
    }
}

/// The one built-in that an instruction calls, as in `Array.prototype.sort`.
fn built_in_called(site: FrameInfo) -> Option<String> {
    let cache = site.code.linked().op(site.offset).call_cache().filter(|cache| cache.state == CallState::OneCallee)?;
    let callee = cache.callee.as_object()?;
    match callee.builtin_name() {
        Some(("Function.prototype" | "Reflect", _)) => None,
        Some((owner, _)) if !owner.is_empty() => Some(format!("{owner}.{}", callee.native()?.display_name())),
        _ => Some(callee.native()?.display_name()).filter(|name| !name.is_empty()),
    }
}

impl Resolver<'_> {
    fn frame(&self, node: NodeId) -> Frame {
        self.profile.nodes[node.0 as usize].frame
    }

    fn frames_of(&self, frame: &RawFrame) -> Vec<FrameInfo> {
        self.code.as_ref().map_or(Vec::new(), |code| code.frames_of(frame))
    }

    fn add_function(functions: &mut Vec<Function>, label: FunctionLabel, kind: FunctionKind) -> FunctionId {
        functions.push(Function { label, kind });
        FunctionId(functions.len() as u32 - 1)
    }

    fn labelled(&mut self, label: FunctionLabel, kind: FunctionKind) -> FunctionId {
        let functions = &mut self.profile.functions;
        *self.by_label.entry(label).or_insert_with_key(|label| Self::add_function(functions, label.clone(), kind))
    }

    fn enter(&mut self, caller: Option<NodeId>, frame: Frame) -> Option<NodeId> {
        Some(*self.children.entry((caller, frame)).or_insert_with(|| {
            self.profile.nodes.push(Node { caller, frame });
            NodeId(self.profile.nodes.len() as u32 - 1)
        }))
    }

    fn enter_js(&mut self, caller: Option<NodeId>, frames: &[FrameInfo], tier: Tier) -> Option<NodeId> {
        frames.iter().rev().enumerate().fold(caller, |caller, (depth, &FrameInfo { code, offset })| {
            let kind = match code.info.source.name.as_str() {
                Source::BUILTIN_NAME => FunctionKind::BuiltIn,
                _ => FunctionKind::Js(code),
            };
            let add = || Self::add_function(&mut self.profile.functions, code.label(), kind);
            let function = *self.by_code.entry(code.cell().address()).or_insert_with(add);
            self.enter(caller, Frame { function, offset: offset.0, tier, is_inlined: depth > 0 })
        })
    }

    fn enter_wasm(&mut self, caller: Option<NodeId>, place: Place) -> Option<NodeId> {
        if !self.places.contains_key(&place) {
            let described = self.store.describe(place).into_iter().rev().enumerate();
            let frames = described.map(|(depth, (frame, tier))| {
                let label = FunctionLabel::new(Language::Wasm, frame.function_name);
                let function =
                    self.labelled(FunctionLabel { file: frame.module_name.into(), ..label }, FunctionKind::Wasm);
                Frame { function, offset: frame.offset, tier, is_inlined: depth > 0 }
            });
            let frames = frames.collect();
            self.places.insert(place, frames);
        }
        self.places[&place].clone().into_iter().fold(caller, |caller, frame| self.enter(caller, frame))
    }

    /// The node of a raw frame that is calling something, with the built-in that it calls, if any.
    fn calling_node(&mut self, raw: Option<u32>) -> Option<NodeId> {
        let node = self.resolved[raw? as usize]?;
        let frame = self.frame(node);
        let Some(name) = self.profile.site(frame).and_then(built_in_called) else { return Some(node) };
        let function = self.labelled(FunctionLabel::new(Language::Js, name), FunctionKind::BuiltIn);
        self.enter(Some(node), Frame { function, offset: 0, is_inlined: false, ..frame })
    }

    /// The stack says where each caller is, but only the program counter says where machine code itself is.
    fn innermost(&mut self, sample: &RawSample) -> Option<NodeId> {
        let top = sample.node.map(|node| &self.recorder.nodes[node as usize]);
        let top_frame = top.and_then(|top| if let Raw::Js(frame) = top.frame { Some(frame) } else { None });
        let pc = sample.registers.pc;
        if let Some(compiled) = self.code.as_ref().and_then(|code| code.compiled_at(pc)) {
            let is_own = top_frame.is_some_and(|frame| self.is_frame_of(&compiled, &frame, sample));
            let caller = self.calling_node(if is_own { top?.caller } else { sample.node });
            return self.enter_js(caller, &compiled.frames, compiled.tier);
        }
        if let Some(code) = lookup(pc).filter(|code| code.function.language == Language::Regexp) {
            let (caller, function) =
                (self.calling_node(sample.node), self.labelled(code.function.clone(), FunctionKind::Regexp));
            let tier = caller.map_or(code.tier, |caller| self.frame(caller).tier);
            return self.enter(caller, Frame { function, offset: 0, tier, is_inlined: false });
        }
        // An interpreted frame still names its last call after that has returned.
        let is_in_call = top_frame.is_some_and(|frame| {
            let end = |site: &FrameInfo| frame.address + site.code.frame_size();
            frame.code == 0 || self.frames_of(&frame).first().is_some_and(|site| sample.stack_top > end(site))
        });
        if is_in_call { self.calling_node(sample.node) } else { self.resolved[sample.node? as usize] }
    }

    /// Whether the top frame belongs to the running machine code, which may have no frame yet, or need none.
    fn is_frame_of(&self, compiled: &Compiled, frame: &RawFrame, sample: &RawSample) -> bool {
        let function = |frames: &[FrameInfo]| frames.last().map(|frame| frame.code);
        let named = function(&self.frames_of(frame));
        let may_be_same = named.is_none() || named == function(&compiled.frames);
        match compiled.tier {
            Tier::Optimizing => {
                let native_frame = sample.registers.stack_pointer..sample.registers.frame_pointer;
                native_frame.contains(&frame.address) && (compiled.is_in_body || may_be_same)
            }
            _ => frame.code != 0 && may_be_same,
        }
    }
}
