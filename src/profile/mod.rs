//! A sampling profiler over JavaScript and WebAssembly, in all tiers.
//!
//! A signal copies the raw words of the stack ([`record`]). Only when the run is over are they checked and turned into
//! functions and instructions ([`resolve`]), which works because the `profile` setting keeps all code alive.

mod chrome;
mod record;
mod resolve;
mod shares;

use std::rc::Rc;
use std::time::Duration;

use tierup_backend::sampler::Sampler;
use tierup_backend::{FunctionLabel, Tier};
use tierup_bytecode::BytecodeOffset;
use tierup_vm::{Code, FrameInfo, Gc, Vm};
use tierup_wasm::Store;

use crate::{Context, Error};
use record::Recorder;
pub use shares::ShareClock;

const MIN_INTERVAL_US: u32 = 50;

/// Samples the calling thread until it is finished.
pub struct Profiler {
    sampler: Sampler<Recorder>,
    store: Rc<Store>,
    interval: Duration,
}

impl Profiler {
    /// The engine needs the `profile` setting.
    ///
    /// # Safety
    /// The engine outlives the profiler and its profile.
    pub unsafe fn of_engine(context: &mut Context) -> Result<Profiler, Error> {
        let store = context.enter(crate::host::webassembly::store)?;
        let vm = &*context.vm();
        Profiler::start(Some(vm), store, vm.backend.settings()).map_err(Error::Start)
    }

    /// For WebAssembly that runs alone. The store's backend needs the `profile` setting.
    pub fn of_store(store: Rc<Store>, settings: &crate::Settings) -> std::io::Result<Profiler> {
        Profiler::start(None, store, settings)
    }

    fn start(vm: Option<&Vm>, store: Rc<Store>, settings: &crate::Settings) -> std::io::Result<Profiler> {
        if !settings.profile {
            return Err(std::io::Error::other("a profile needs the setting `profile`"));
        }
        let interval = Duration::from_micros(settings.profile_interval_us.max(MIN_INTERVAL_US).into());
        Ok(Profiler { sampler: Sampler::start(interval, Recorder::new(vm, store.clone()))?, store, interval })
    }

    pub fn finish(self) -> Profile {
        resolve::resolve(&self.sampler.stop(), &self.store, self.interval)
    }
}

/// What a sample's time went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// The program's code, and the built-ins and helpers that code of this tier called.
    Running(Tier),
    Compiling,
    Collecting,
    /// The engine, with none of the program on the stack.
    Engine,
    Idle,
    /// Looking at values for an explanation.
    Observing,
}

impl Work {
    pub fn name(self) -> &'static str {
        match self {
            Work::Running(tier) => tier.name(),
            Work::Compiling => "compiler",
            Work::Collecting => "collector",
            Work::Engine | Work::Idle | Work::Observing => "other",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

pub struct Function {
    pub label: FunctionLabel,
    pub kind: FunctionKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionKind {
    Js(Gc<Code>),
    Wasm,
    Regexp,
    BuiltIn,
}

/// One function's activation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: FunctionId,
    /// Of the instruction, in the function's bytecode or in the WebAssembly module.
    pub offset: u32,
    pub tier: Tier,
    pub is_inlined: bool,
}

pub struct Node {
    pub caller: Option<NodeId>,
    pub frame: Frame,
}

pub struct Sample {
    /// From the start of the profile.
    pub at: Duration,
    /// The innermost frame.
    pub node: Option<NodeId>,
    pub work: Work,
}

pub struct Profile {
    pub functions: Vec<Function>,
    /// A tree of stacks. A caller comes before what it called.
    pub nodes: Vec<Node>,
    pub samples: Vec<Sample>,
    pub interval: Duration,
    pub started: std::time::Instant,
    pub duration: Duration,
    /// The run went on after the room for samples was used up.
    pub is_cut_short: bool,
}

impl Profile {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    /// A sample's frames, innermost first.
    pub fn stack(&self, sample: &Sample) -> impl Iterator<Item = Frame> {
        let node = |id: Option<NodeId>| Some(&self.nodes[id?.0 as usize]);
        std::iter::successors(node(sample.node), move |inner| node(inner.caller)).map(|node| node.frame)
    }

    /// The instruction of a JavaScript frame.
    pub fn site(&self, frame: Frame) -> Option<FrameInfo> {
        let FunctionKind::Js(code) = self.function(frame.function).kind else { return None };
        Some(FrameInfo { code, offset: BytecodeOffset(frame.offset) })
    }
}
