//! The thread's chain of activations, and the one walk over its WebAssembly frames.
//!
//! An activation is a stretch of frames in the interpreter, a stretch in compiled code, or one call of a host
//! function. The walk may run in a profiler's signal handler, so it allocates nothing and trusts no frame.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::ptr;
use std::sync::atomic::{Ordering, compiler_fence};

use tierup_backend::machine::{self, Registers};
use tierup_backend::{Tier, lookup, tier_at};

use super::native::Origin;
use super::{Owned, Store, Vm};
use crate::module::ModuleInfo;
use crate::{Frame, interpreter};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub(crate) enum Runs {
    Compiled,
    Interpreted,
    Host,
}

/// It lies on the native stack, above its frames.
#[repr(C)]
pub(crate) struct Activation {
    pub previous: *const Activation,
    pub store: Owned<Store>,
    pub runs: Runs,
    /// The innermost frame, while it is known: its frame pointer or first slot. For a host function, the embedder's mark.
    pub frame: Cell<usize>,
    /// An address in that frame's code.
    pub pc: Cell<usize>,
    /// Set only in the interpreter.
    pub vm: Option<Vm>,
}

pub(crate) type Chain = Cell<*const Activation>;

thread_local! {
    static INNERMOST: Chain = const { Cell::new(ptr::null()) };
}

/// A place on the stack, as cheap as it can be had. [`Store::describe`] says what is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// An address in compiled code, unless the frame was half made.
    Compiled(usize),
    /// A module, by its address, and an offset in it.
    Interpreted(usize, u32),
    /// A host function, with what it gave to [`Store::mark_host_call`].
    Host(Option<usize>),
}

impl Activation {
    /// The address of the thread's chain.
    pub fn chain() -> *const Chain {
        INNERMOST.with(ptr::from_ref)
    }

    #[inline]
    pub fn innermost<'a>() -> &'a Activation {
        // SAFETY: an activation leaves the chain before it ends, and callers run inside this one.
        unsafe { INNERMOST.get().as_ref() }.expect("code runs in an activation")
    }

    /// Says where the innermost frame is.
    #[inline]
    pub fn note(&self, pc: usize, frame: usize) {
        self.pc.set(pc);
        self.frame.set(frame);
    }

    fn walk_compiled(
        &self,
        top: Option<Registers>,
        visit: &mut impl FnMut(Place) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut pc, mut frame, mut floor) = match top {
            _ if self.frame.get() != 0 => (self.pc.get(), self.frame.get(), machine::stack_pointer()),
            Some(top) if tier_at(top.pc).is_some() => (top.pc, top.frame_pointer, top.stack_pointer),
            _ => return ControlFlow::Continue(()),
        };
        while (floor..ptr::from_ref(self) as usize).contains(&frame) && frame.is_multiple_of(8) {
            visit(Place::Compiled(pc))?;
            floor = frame + 1;
            // SAFETY: the address is in the part of the stack that is in use.
            (pc, frame) = unsafe { machine::caller_of(frame) };
            pc = pc.wrapping_sub(1);
        }
        ControlFlow::Continue(())
    }
}

/// Takes an activation off the chain, even in a panic.
struct Leave(*const Activation);

impl Drop for Leave {
    #[inline(always)]
    fn drop(&mut self) {
        INNERMOST.set(self.0);
    }
}

impl Store {
    #[inline(always)]
    pub(crate) fn activate<T>(&self, runs: Runs, vm: Option<Vm>, run: impl FnOnce() -> T) -> T {
        let (previous, frame) = (INNERMOST.get(), Cell::new(if runs == Runs::Host { usize::MAX } else { 0 }));
        let activation = Activation { previous, store: self.pointer(), runs, frame, pc: Cell::new(0), vm };
        compiler_fence(Ordering::Release);
        INNERMOST.set(&activation);
        let _leave = Leave(previous);
        run()
    }

    /// This store's, innermost first.
    pub(crate) fn activations(&self) -> impl Iterator<Item = &Activation> {
        // SAFETY: an activation leaves the chain before it ends.
        let follow = |activation: *const Activation| unsafe { activation.as_ref() };
        std::iter::successors(follow(INNERMOST.get()), move |activation| follow(activation.previous))
            .filter(|activation| activation.store == self.pointer())
    }

    /// For a host function that runs another language: says where that language's own stack stands.
    #[inline]
    pub fn mark_host_call(&self, mark: usize) {
        self.activations().next().filter(|top| top.runs == Runs::Host).inspect(|top| top.frame.set(mark));
    }

    /// Visits what is running, innermost first. A signal handler passes the registers that it interrupted; it sees
    /// the innermost interpreted frames only under the `profile` setting.
    pub fn walk(&self, mut top: Option<Registers>, mut visit: impl FnMut(Place) -> ControlFlow<()>) {
        let _ = self.activations().try_for_each(|activation| match (activation.runs, top.take(), activation.vm) {
            (Runs::Compiled, top, _) => activation.walk_compiled(top, &mut visit),
            (_, _, Some(vm)) => {
                let (ip, frame) = (activation.pc.get() as *const _, activation.frame.get() as *mut u64);
                let module = std::sync::Arc::as_ptr(&vm.module.info) as usize;
                interpreter::walk(vm, ip, frame, |at| visit(Place::Interpreted(module, at.offset())))
            }
            _ => visit(Place::Host(Some(activation.frame.get()).filter(|&mark| mark != usize::MAX))),
        });
    }

    /// The tier of the thread's innermost activation, unless that is a host function. A signal handler may ask.
    pub fn running_tier() -> Option<Tier> {
        // SAFETY: an activation leaves the chain before it ends.
        let activation = unsafe { INNERMOST.get().as_ref() }?;
        match activation.runs {
            Runs::Compiled => Some(activation.store.backend.settings().max_tier),
            Runs::Interpreted => Some(Tier::Interpreter),
            Runs::Host => None,
        }
    }

    /// The functions at a place, inlined ones first, each with its tier.
    pub fn describe(&self, place: Place) -> Vec<(Frame, Tier)> {
        let frames = |module: &ModuleInfo, offsets: &mut dyn Iterator<Item = u32>, tier| {
            offsets.filter_map(|offset| Some((module.frame_at(offset)?, tier))).collect()
        };
        let described = match place {
            Place::Compiled(pc) => lookup(pc).and_then(|code| {
                let origin = code.payload::<Origin>()?;
                Some(frames(&origin.module, &mut origin.offsets(&code, pc), code.tier))
            }),
            Place::Interpreted(module, offset) => {
                let module = self.tiering.module_at(module);
                module.map(|module| frames(&module.info, &mut std::iter::once(offset), Tier::Interpreter))
            }
            Place::Host(_) => None,
        };
        described.unwrap_or_default()
    }
}
