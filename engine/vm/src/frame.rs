//! Frames of all three tiers, and the one way to walk them.
//!
//! Frames form a list from `Vm::frame`. Those of the interpreter and of baseline code are on the VM stack: a
//! [`Frame`], then the registers. Optimized code has only the first two words of a `Frame`, on the native stack, and
//! only needs to link them in around calls that can throw or run the program.

use std::mem::offset_of;

use tierup_bytecode::{BytecodeOffset, Liveness, Register};
use tierup_heap::Gc;

use crate::{Code, Function, Op, Value, Vm};

#[repr(C)]
pub struct Frame {
    pub(crate) caller: *mut Frame,
    /// Where the frame is, written before anything that can throw or call: the address of an [`Op`], or that of an
    /// [`OptimizedSite`] plus one.
    pub(crate) site: *mut Op,
    /// What `Vm::stack_top` was before the call, plus [`Frame::RETURNS_TO_NATIVE`]. It is this frame's own address,
    /// unless the function uses its arguments, which then lie between the two.
    pub(crate) base: usize,
}

/// A place in optimized code, as the frames that the interpreter would have there.
pub struct OptimizedSite {
    pub code: Gc<Code>,
    pub offset: BytecodeOffset,
    /// The call that this function was inlined at, or null.
    pub caller: *const OptimizedSite,
}

/// One function's activation, in whatever tier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FrameInfo {
    pub code: Gc<Code>,
    pub offset: BytecodeOffset,
}

impl std::hash::Hash for FrameInfo {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.code.cell().address(), self.offset).hash(state);
    }
}

impl Frame {
    pub const CALLER_OFFSET: usize = offset_of!(Frame, caller);
    pub const SITE_OFFSET: usize = offset_of!(Frame, site);
    pub const BASE_OFFSET: usize = offset_of!(Frame, base);
    pub const REGISTERS_OFFSET: usize = size_of::<Frame>();
    /// Where a caller writes argument 0, from `Vm::stack_top`: the place of the callee's first parameter.
    pub const ARGUMENTS_OFFSET: usize = Self::REGISTERS_OFFSET + 8 * Register::FIRST_PARAMETER.index();
    /// The interpreter leaves its loop when this frame returns.
    pub const RETURNS_TO_NATIVE: usize = 1;

    #[inline(always)]
    pub fn registers(frame: *mut Frame) -> *mut Value {
        frame.wrapping_add(1).cast()
    }

    /// # Safety
    /// `frame` is a live frame on the VM stack.
    #[inline(always)]
    pub unsafe fn function(frame: *mut Frame) -> Function {
        // SAFETY: register 0 always holds the callee.
        unsafe { *Frame::registers(frame).cast() }
    }

    /// # Safety
    /// `frame` is a live frame on the VM stack.
    pub unsafe fn site(frame: *mut Frame) -> *mut Op {
        // SAFETY: the caller's promise.
        unsafe { (*frame).site }
    }

    /// # Safety
    /// `frame` is a live frame on the VM stack, and `op` is an instruction of its function.
    pub unsafe fn set_site(frame: *mut Frame, op: *mut Op) {
        // SAFETY: the caller's promise.
        unsafe { (*frame).site = op }
    }

    /// # Safety
    /// `frame` is a live frame on the VM stack, and reads only the registers that it `keeps` before writing them.
    unsafe fn clear_registers(frame: *mut Frame, keeps: impl Fn(Register) -> bool) {
        // SAFETY: the caller's promise.
        unsafe {
            let registers = (0..Frame::function(frame).code().linked().bytecode.register_count).map(Register);
            for register in registers.filter(|&register| !keeps(register)) {
                Frame::registers(frame).add(register.index()).write(Value::UNDEFINED);
            }
        }
    }

    /// All the arguments of a call.
    ///
    /// # Safety
    /// `frame` is a live frame on the VM stack, of a function that uses its arguments.
    pub unsafe fn arguments<'a>(frame: *mut Frame) -> &'a [Value] {
        // SAFETY: the caller's promise.
        unsafe {
            let start = ((*frame).base & !Self::RETURNS_TO_NATIVE) + Self::ARGUMENTS_OFFSET;
            std::slice::from_raw_parts(start as *const Value, (frame as usize - start) / 8)
        }
    }
}

impl Vm {
    /// Runs code that pops the top frame, and puts the frame back.
    pub fn keeping_frame(&mut self, run: impl FnOnce() -> Value) -> Value {
        let top = (self.frame, self.stack_top);
        let result = run();
        (self.frame, self.stack_top) = top;
        result
    }

    /// Keeps what a frame held when optimized code took over from living for as long as that code runs.
    pub(crate) fn clear_hidden_frames(&mut self) {
        for &frame in &self.hidden_frames {
            // SAFETY: the frame is on the VM stack, and of its registers only the callee is read again.
            unsafe { Frame::clear_registers(frame, |register| register == Register::CALLEE) }
        }
    }

    /// Clears the registers that their functions will not read again, so that a collection can free what they last
    /// held. Every frame must be in a call.
    pub fn clear_dead_registers(&mut self) {
        /// Liveness takes a bit for each register at each instruction.
        const MAX_BITS: usize = 1 << 26;
        let stack = self.stack_start as usize..self.stack_top as usize;
        let mut known = rustc_hash::FxHashMap::default();
        for (address, frame) in self.frames_by_address().filter(|(address, _)| stack.contains(address)) {
            let bytecode = &frame.code.linked().bytecode;
            // A debugger shows dead variables too.
            if bytecode.stops.is_empty()
                && bytecode.instructions.len() * usize::from(bytecode.register_count) < MAX_BITS
            {
                let liveness = known.entry(frame.code.cell().address()).or_insert_with(|| Liveness::new(bytecode));
                // SAFETY: the frame is on the VM stack.
                unsafe {
                    Frame::clear_registers(address as _, |register| liveness.before(frame.offset).contains(register))
                }
            }
        }
    }

    /// The JavaScript functions that are running, innermost first, inlined ones included.
    pub fn frames(&self) -> impl Iterator<Item = FrameInfo> + use<> {
        self.frames_by_address().map(|(_, frame)| frame)
    }

    /// The address of the innermost frame, or 0.
    #[inline]
    pub fn frame_address(&self) -> usize {
        self.frame as usize
    }

    /// Like [`Vm::frames`], with the address of the frame that each lies in.
    pub fn frames_by_address(&self) -> impl Iterator<Item = (usize, FrameInfo)> + use<> {
        let (mut next, mut inlined, mut address) = (self.frame, std::ptr::null::<OptimizedSite>(), 0);
        // SAFETY: every frame in the list is live, and has a site that its code keeps alive.
        std::iter::from_fn(move || unsafe {
            if inlined.is_null() {
                let frame = std::ptr::NonNull::new(next)?.as_ptr();
                let site = (*frame).site;
                (address, next) = (frame as usize, (*frame).caller);
                if site as usize & 1 == 0 {
                    let code = Frame::function(frame).code();
                    return Some((address, FrameInfo { code, offset: code.offset_of(site) }));
                }
                inlined = site.byte_sub(1).cast();
            }
            let site = &*inlined;
            inlined = site.caller;
            Some((address, FrameInfo { code: site.code, offset: site.offset }))
        })
    }
}
