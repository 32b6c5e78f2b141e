//! What the engine's own tools can see of a running program: its stack from a signal handler, and the values that
//! its instructions meet. An engine with no [`Observer`] pays one test on the generic path, and nothing elsewhere.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use tierup_bytecode::{Instruction, Operand, Register};
use tierup_heap::{Gc, REGION_SIZE};

use crate::{Code, Frame, FrameInfo, Function, Op, Value, Vm};

/// The values in the registers that [`observed_registers`] names, and the empty value for each that it does not.
pub type Operands = [Value; 3];

/// Hears what instructions meet. No method may run the program.
pub trait Observer {
    /// An instruction is about to run the generic way: it has met something new, or [`Code::observe`] asked for it.
    /// Says whether the instruction may now go back to its usual handler.
    fn executing(&self, vm: &Vm, site: FrameInfo, operands: Operands) -> bool;

    /// The probe that compiled code is to have before an instruction, if any. It lasts as long as the observer.
    fn probe(&self, site: FrameInfo) -> Option<*const Probe>;

    /// A probe's countdown has run out, and needs setting again.
    fn sampled(&self, vm: &Vm, site: FrameInfo, operands: Operands);

    /// A guard of `function`'s optimized code failed at `site`, which may be in a function inlined there. A guard that
    /// `was_moved` failed before the loop that the site is in.
    fn deoptimized(&self, function: Gc<Code>, site: FrameInfo, reason: &'static str, was_moved: bool);

    /// What the top frame is doing has ended an assumption of `function`'s optimized code.
    fn invalidated(&self, vm: &Vm, function: Gc<Code>, cause: &'static str);
}

/// Counts the runs of one instruction in compiled code, and shows the observer one now and then.
#[repr(C)]
pub struct Probe {
    /// Each run takes one from it. The run that makes it negative is sampled.
    pub countdown: Cell<i32>,
    pub site: FrameInfo,
}

/// The operands that decide how fast an instruction is, unless it has none: an object, a key and a value; a callee,
/// `this` and the first argument; or those of an operator.
pub fn observed_registers(instruction: &Instruction) -> Option<[Option<Register>; 3]> {
    use Instruction as I;
    let pair = |lhs, rhs| [Some(lhs), if let Operand::Register(rhs) = rhs { Some(rhs) } else { None }, None];
    Some(match *instruction {
        I::GetProperty { object, .. }
        | I::GetMethod { object, .. }
        | I::GetLength { object, .. }
        | I::GetIndex { object, .. } => [Some(object), None, None],
        I::IteratorStep { iterator, next, .. } => [Some(iterator), Some(next), None],
        I::SetProperty { object, src, .. } | I::DefineProperty { object, src, .. } => [Some(object), None, Some(src)],
        I::GetElement { object, key, .. } | I::GetPrivate { object, key, .. } | I::HasProperty { object, key, .. } => {
            [Some(object), Some(key), None]
        }
        I::SetElement { object, key, src, .. } | I::SetPrivate { object, key, src } => [object, key, src].map(Some),
        I::CallRuntime { function: tierup_bytecode::Runtime::Delete, args, .. } => {
            [args.iter().next(), args.iter().nth(1), None]
        }
        I::Increment { src, .. }
        | I::Decrement { src, .. }
        | I::Negate { src, .. }
        | I::BitNot { src, .. }
        | I::Switch { src, .. } => [Some(src), None, None],
        I::Compare { lhs, rhs, .. } => [Some(lhs), Some(rhs), None],
        _ => match (instruction.as_binary(), instruction.as_compare_branch()) {
            (Some((_, _, lhs, rhs)), _) | (_, Some((_, lhs, rhs, ..))) => pair(lhs, rhs),
            _ => instruction.as_call().map(|call| [Some(call.callee), call.this, call.args.first().copied()])?,
        },
    })
}

/// A frame as a signal found it. Any word may be left over from an earlier frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RawFrame {
    pub address: usize,
    /// The address of an [`Op`], or that of an [`OptimizedSite`](crate::OptimizedSite) plus one.
    pub site: usize,
    /// The address of the function's [`Code`], or 0 in a frame of optimized code.
    pub code: usize,
    pub has_compiled_code: bool,
}

/// Under the `profile` setting, all the code that has been linked.
#[derive(Default)]
struct LinkedCode(Vec<Gc<Code>>);
crate::trace_fields!(LinkedCode { 0 });

impl Vm {
    /// It hears only of code that is linked from now on.
    pub fn set_observer(&mut self, observer: Rc<dyn Observer>) {
        self.observer = Some(observer);
    }

    #[inline]
    pub fn observer(&self) -> Option<&dyn Observer> {
        self.observer.as_deref()
    }

    /// Under the `profile` setting, all the code that has run. None of it is ever freed.
    pub fn linked_code(&self) -> Vec<Gc<Code>> {
        self.state::<LinkedCode>().0.clone()
    }

    pub(crate) fn note_linked(&self, code: Gc<Code>) {
        if self.backend.settings().profile {
            self.state::<LinkedCode>().edit().0.push(code);
        }
        if self.observer.is_some() {
            (0..code.linked().ops().len())
                .for_each(|index| code.observe(tierup_bytecode::BytecodeOffset(index as u32)));
        }
    }

    /// # Safety
    /// `op` is an instruction of `frame`, which is the top frame.
    #[cold]
    #[inline(never)]
    pub(crate) unsafe fn show_observer(&self, frame: *mut Frame, op: *mut Op) {
        // SAFETY: the caller's promise; an instruction's operands are in its frame.
        unsafe {
            let (Some(observer), Some(registers)) = (self.observer(), observed_registers(&(*op).instruction)) else {
                return;
            };
            let read = |register: Register| *Frame::registers(frame).add(register.index());
            let code = Frame::function(frame).code();
            let site = FrameInfo { code, offset: code.offset_of(op) };
            if observer.executing(self, site, registers.map(|register| register.map_or(Value::EMPTY, read))) {
                (*op).handler = crate::interpreter::first_handler(&(*op).instruction);
            }
        }
    }

    /// The frames, innermost first, for a signal handler: this reads only memory that is mapped, and believes none of
    /// it. It may not end. `native_stack` is the part of the thread's stack that is in use.
    pub fn raw_frames(&self, native_stack: Range<usize>) -> impl Iterator<Item = RawFrame> + use<> {
        let own_stack = self.stack_start as usize..self.stack_end as usize;
        let heap = self.heap.base()..self.heap.base() + REGION_SIZE - size_of::<Code>() - 64;
        let has = |range: &Range<usize>, address: usize| range.contains(&address) && address.is_multiple_of(8);
        // SAFETY: each address is checked to be in one of the stacks or in the heap's region, which is all mapped.
        let read = |address: usize| unsafe { (address as *const usize).read_volatile() };
        let mut next = read(&raw const self.frame as usize);
        std::iter::from_fn(move || {
            let address = Some(next).filter(|&at| has(&own_stack, at) || has(&native_stack, at.wrapping_add(8)))?;
            next = read(address + Frame::CALLER_OFFSET);
            let mut frame =
                RawFrame { address, site: read(address + Frame::SITE_OFFSET), code: 0, has_compiled_code: false };
            if own_stack.contains(&address) {
                let callee = Some(read(address + Frame::REGISTERS_OFFSET)).filter(|&callee| has(&heap, callee));
                let code = callee.map(|callee| read(callee + Function::CODE_OFFSET)).filter(|&code| has(&heap, code));
                let entry = code.map(|code| read(code + Code::ENTRY_OFFSET));
                frame.has_compiled_code = entry.is_some_and(|at| at != crate::interpreter::enter as *const () as usize);
                frame.code = code.unwrap_or(usize::MAX);
            }
            Some(frame)
        })
    }

    /// The address at which the VM stack ends. It lies past the top frame while that frame is calling a built-in.
    pub fn stack_top_address(&self) -> usize {
        self.stack_top as usize
    }
}
