//! The half of the profiler that runs in a signal handler. It copies words, and never allocates: its lists have all
//! their room from the start, as address space that is touched only when it is used.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tierup_backend::machine::Registers;
use tierup_backend::sampler::{Activity, Probe};
use tierup_vm::{RawFrame, Vm};
use tierup_wasm::{Place, Store};

/// A deeper stack loses its outermost frames.
const MAX_DEPTH: usize = 255;
const MAX_SAMPLES: usize = 1 << 21;
const MAX_NODES: usize = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Raw {
    Js(RawFrame),
    Wasm(Place),
}

pub(super) struct RawNode {
    pub caller: Option<u32>,
    pub frame: Raw,
}

pub(super) struct RawSample {
    pub at: Duration,
    pub node: Option<u32>,
    pub registers: Registers,
    /// Where the VM stack ended.
    pub stack_top: usize,
    pub activity: Activity,
    pub is_collecting: bool,
}

pub(super) struct Recorder {
    vm: *const Vm,
    store: Rc<Store>,
    native_stack_end: usize,
    pub started: Instant,
    pub nodes: Vec<RawNode>,
    pub samples: Vec<RawSample>,
    pub is_full: bool,
    /// The stack being read, innermost first.
    frames: Vec<Raw>,
    /// The nodes of the last sample, outermost first. The next one shares as many as it can.
    path: Vec<u32>,
}

impl Recorder {
    pub fn new(vm: Option<&Vm>, store: Rc<Store>) -> Recorder {
        Recorder {
            vm: vm.map_or(std::ptr::null(), std::ptr::from_ref),
            store,
            native_stack_end: tierup_heap::native_stack().end,
            started: Instant::now(),
            nodes: Vec::with_capacity(MAX_NODES),
            samples: Vec::with_capacity(MAX_SAMPLES),
            is_full: false,
            frames: Vec::with_capacity(MAX_DEPTH),
            path: Vec::with_capacity(MAX_DEPTH),
        }
    }

    pub fn vm<'a>(&self) -> Option<&'a Vm> {
        // SAFETY: `Profiler::of_engine` was promised that the engine outlives the profiler and its profile.
        unsafe { self.vm.as_ref() }
    }

    /// Interleaves the two languages. A call from WebAssembly to JavaScript names the frame that it started on.
    fn read_stack(&mut self, registers: Registers) {
        let native_stack = registers.stack_pointer..self.native_stack_end;
        let mut js = self.vm().map(|vm| vm.raw_frames(native_stack)).into_iter().flatten().peekable();
        self.frames.clear();
        let mut push = |frame| match self.frames.len() {
            MAX_DEPTH => ControlFlow::Break(()),
            _ => {
                self.frames.push(frame);
                ControlFlow::Continue(())
            }
        };
        self.store.walk(Some(registers), |place| match place {
            Place::Host(Some(mark)) => {
                std::iter::from_fn(|| js.next_if(|frame| frame.address != mark)).map(Raw::Js).try_for_each(&mut push)
            }
            Place::Host(None) => ControlFlow::Continue(()),
            place => push(Raw::Wasm(place)),
        });
        let _ = js.map(Raw::Js).try_for_each(push);
    }
}

// SAFETY: no list grows past the room that it was made with, and the walks of both stacks are made for this.
unsafe impl Probe for Recorder {
    fn sample(&mut self, registers: Registers) {
        if self.samples.len() == MAX_SAMPLES || self.nodes.len() + MAX_DEPTH > MAX_NODES {
            self.is_full = true;
            return;
        }
        self.read_stack(registers);
        let pairs = self.path.iter().zip(self.frames.iter().rev());
        let shared = pairs.take_while(|&(&node, frame)| self.nodes[node as usize].frame == *frame).count();
        self.path.truncate(shared);
        for &frame in self.frames.iter().rev().skip(shared) {
            self.nodes.push(RawNode { caller: self.path.last().copied(), frame });
            self.path.push(self.nodes.len() as u32 - 1);
        }
        self.samples.push(RawSample {
            at: self.started.elapsed(),
            node: self.path.last().copied(),
            registers,
            stack_top: self.vm().map_or(0, Vm::stack_top_address),
            activity: Activity::current(),
            is_collecting: tierup_heap::is_collecting(),
        });
    }
}
