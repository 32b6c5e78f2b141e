//! Calls, returns, unwinding, and the ways out of the interpreter.
//!
//! A call instruction's `a` is the distance from its frame to the callee's. So a return address is all that a frame
//! needs to find its caller's.

use std::ops::ControlFlow;

use super::Bytecode;
use super::cpu::{Class, Cpu, Exit, Handler, Instruction, forms, handler};
use super::operands::Source;
use super::translate::Translator;
use crate::lower::ir::{Body, Call, LoopEntry, LoopId};
use crate::module::ContextOffset;
use crate::runtime::activation::{Activation, Runs};
use crate::runtime::{Caller, Function, Operation, Outcome, Owned, Route, TableData, Vm};
use crate::types::Kind;
use crate::{Error, Object, TrapKind, TypeId};

/// What a call must do to set up a frame. It takes the place of a function's first instruction.
#[derive(Clone, Copy)]
pub(super) struct Prologue {
    pub return_slot: u32,
    pub frame_slots: u32,
    pub first_zeroed: u32,
    pub end_zeroed: u32,
    pub work: u16,
}

impl Prologue {
    /// Zeroing starts within 1,000 parameters and 128 locals, so 16 bits hold that slot.
    pub fn encode(self) -> Instruction {
        let c = u64::from(self.end_zeroed) | u64::from(self.first_zeroed) << 32 | u64::from(self.work) << 48;
        Instruction { handler: STOP, a: self.return_slot, b: self.frame_slots, c }
    }

    #[inline(always)]
    fn at(start: *const Instruction) -> Self {
        // SAFETY: callers pass the start of live bytecode.
        let Instruction { a, b, c, .. } = unsafe { *start };
        let (first_zeroed, work) = (((c >> 32) as u16).into(), (c >> 48) as u16);
        Self { return_slot: a, frame_slots: b, first_zeroed, end_zeroed: c as u32, work }
    }
}

const STOP: Handler = handler(|_| Exit::Returned);

/// Stands for the call that began an activation, and what it returns to.
static OUTERMOST: [Instruction; 2] = [Instruction { handler: STOP, a: 0, b: 0, c: 0 }; 2];

#[inline(always)]
fn is_outermost(return_address: *const Instruction) -> bool {
    std::ptr::eq(return_address, &OUTERMOST[1])
}

/// Interprets the code at `start`, which is that of `function` unless it is a constant expression.
///
/// # Safety
/// `slots` is on the value stack, above everything in use, and holds the arguments.
pub(crate) unsafe fn run(
    vm: Vm,
    start: *const Instruction,
    function: Option<Owned<Function>>,
    slots: *mut u64,
) -> Outcome {
    if let Some(function) = function {
        function.budget.set(function.budget.get() - i64::from(Prologue::at(start).work));
        function.was_called.set(true);
    }
    let cpu = Cpu { integer: start as u64, ..Cpu::at(vm, &OUTERMOST[1], slots) };
    let enter = handler(|cpu| cpu.enter(cpu.integer as *const Instruction));
    match vm.store.activate(Runs::Interpreted, Some(vm), || cpu.run(enter)) {
        Exit::Returned => Outcome::Returned,
        Exit::TailCall => Outcome::TailCall(vm.store.tail_callee.take().expect("a tail call names its callee")),
        _ => Outcome::Failed,
    }
}

/// In these, `ip` is the return address and `frame` the callee's.
impl Cpu {
    #[inline(always)]
    fn call(mut self, callee: Owned<Function>, is_own: bool) -> Exit {
        let start = callee.start.get();
        if !start.is_null() && (is_own || callee.context == Some(self.vm)) {
            let budget = callee.budget.get() - i64::from(Prologue::at(start).work);
            callee.budget.set(budget);
            callee.was_called.set(true);
            if budget >= 0 {
                return self.enter(start);
            }
        }
        self.integer = callee.to_bits();
        self.pass_to(CALL_SLOWLY)
    }

    #[inline(always)]
    fn enter(mut self, start: *const Instruction) -> Exit {
        let prologue = Prologue::at(start);
        if self.slot(prologue.frame_slots) > self.vm.value_stack_limit {
            let caller = self.back_in_caller();
            return trap(caller.ip.wrapping_sub(1), caller.frame, TrapKind::StackExhausted, self.vm);
        }
        // This may run on past the locals, into slots that are not in use yet.
        let (mut slot, end) = (self.slot(prologue.first_zeroed), self.slot(prologue.end_zeroed));
        while slot < end {
            // SAFETY: the stack has slack past the frame's end.
            unsafe { slot.cast::<[u64; 4]>().write([0; 4]) };
            slot = slot.wrapping_add(4);
            self = self.keep_apart();
        }
        self.put(prologue.return_slot, self.ip as u64);
        self.ip = start;
        self.next()
    }

    #[inline(always)]
    fn back_in_caller(self) -> Cpu {
        let call = Cpu { ip: self.ip.wrapping_sub(1), ..self };
        Cpu { frame: self.frame.wrapping_sub(call.instruction().a as usize), ..self }
    }

    /// Goes on after a call that ran elsewhere.
    #[inline(always)]
    fn resume(self, has_returned: bool) -> Exit {
        let cpu = Cpu { integer: self.get(0), ..self.reload() }.back_in_caller();
        if has_returned { cpu.dispatch() } else { cpu.pass_to(UNWIND) }
    }

    /// Takes the return address from a slot.
    #[inline(always)]
    fn leaving(self, return_slot: u32) -> Cpu {
        Cpu { ip: self.get::<u64>(return_slot) as *const Instruction, ..self }
    }

    /// Moves values down to the start of the frame.
    #[inline(always)]
    fn move_down(mut self, from: u32, count: u32) {
        for index in 0..count {
            self.put(index, self.get::<u64>(from + index));
            self = self.keep_apart();
        }
    }
}

#[inline(always)]
fn function(reference: u64) -> Owned<Function> {
    // SAFETY: validation makes this a function reference, and the lowering checks for null.
    unsafe { Owned::from_bits(reference) }
}

#[inline(never)]
fn is_interpreted_here(vm: Vm, callee: Owned<Function>) -> bool {
    matches!(vm.store.route(callee), Route::Interpret(context) if context == vm)
}

/// Before a call runs elsewhere: says where its caller is.
#[inline(always)]
fn note_caller(call: Cpu) {
    let caller = call.back_in_caller();
    Activation::innermost().note(caller.ip.wrapping_sub(1) as usize, caller.frame as usize);
}

/// Says where the interpreter is, for a profiler's signal to find.
const MARK: Handler = handler(|cpu| {
    Activation::innermost().note(cpu.ip as usize, cpu.frame as usize);
    cpu.next()
});

#[inline(never)]
fn invoke(vm: Vm, callee: Owned<Function>, return_address: *const Instruction, slots: *mut u64) -> bool {
    note_caller(Cpu::at(vm, return_address, slots));
    // SAFETY: the callee's frame is above the caller's values, and starts with the arguments.
    matches!(unsafe { vm.store.invoke(callee, slots, Caller::Other) }, Outcome::Returned)
}

static CALL_SLOWLY: Handler = handler(|cpu| {
    let callee = function(cpu.integer);
    if is_interpreted_here(cpu.vm, callee) {
        cpu.reload().enter(callee.start.get())
    } else if is_outermost(cpu.ip) {
        cpu.vm.store.tail_callee.set(Some(callee));
        Exit::TailCall
    } else {
        cpu.resume(invoke(cpu.vm, callee, cpu.ip, cpu.frame))
    }
});

/// Takes the pending error from the instruction before `ip`.
static UNWIND: Handler = handler(|cpu| {
    let (ip, frame) = find_handler(cpu.vm, cpu.ip.wrapping_sub(1), cpu.frame);
    if ip.is_null() { Exit::Failed } else { Cpu::at(cpu.vm, ip, frame).dispatch() }
});

#[cold]
#[inline(never)]
pub(super) fn trap(ip: *const Instruction, frame: *mut u64, kind: TrapKind, vm: Vm) -> Exit {
    vm.store.fail(kind);
    find_handler(vm, ip, frame);
    Exit::Failed
}

/// Finds what catches the pending error, or null, adding the frames on the way to a trap's backtrace.
#[inline(never)]
fn find_handler(vm: Vm, ip: *const Instruction, frame: *mut u64) -> (*const Instruction, *mut u64) {
    let (mut error, mut found) = (vm.store.pending.borrow_mut(), (std::ptr::null(), frame));
    let _ = walk(vm, ip, frame, |at| {
        match &mut *error {
            Some(Error::Trap(trap)) => trap.push_frame(|| vm.info().frame_at(at.offset())),
            Some(Error::Exception(_)) => {
                let Bytecode { instructions, handlers, .. } = at.code;
                if let Ok(row) = handlers.binary_search_by_key(&(at.index as u32), |&(call, _)| call) {
                    found = (instructions[handlers[row].1 as usize].as_ptr(), at.frame);
                    return ControlFlow::Break(());
                }
            }
            _ => return ControlFlow::Break(()),
        }
        ControlFlow::Continue(())
    });
    found
}

/// One interpreted call.
pub(crate) struct At<'a> {
    code: &'a Bytecode,
    index: usize,
    frame: *mut u64,
}

impl At<'_> {
    /// Of its instruction, in the module.
    pub fn offset(&self) -> u32 {
        self.code.positions[self.index].0
    }
}

/// Visits the calls of one activation, from the one at `ip` outwards. It ends early at a frame that makes no sense, as
/// one may when a signal comes between a return and the next mark.
pub(crate) fn walk(
    vm: Vm,
    mut ip: *const Instruction,
    mut frame: *mut u64,
    mut visit: impl FnMut(At) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let Ok(functions) = vm.module.bytecode.try_borrow() else { return ControlFlow::Continue(()) };
    let mut is_innermost = true;
    while let Some((&start, code)) = functions.range(..=ip as usize).next_back() {
        let index = (ip as usize - start) / size_of::<Instruction>();
        let Some(call) = code.instructions.get(index).map(|instruction| instruction.get()) else { break };
        if !std::mem::take(&mut is_innermost) {
            frame = frame.wrapping_sub(call.a.max(1) as usize);
        }
        let return_slot = frame.wrapping_add(Prologue::at(code.start()).return_slot as usize);
        if !vm.store.value_stack().contains(&return_slot) || !return_slot.is_aligned() {
            break;
        }
        visit(At { code, index, frame })?;
        // SAFETY: the slot is in the value stack.
        ip = (unsafe { *return_slot } as *const Instruction).wrapping_sub(1);
    }
    ControlFlow::Continue(())
}

/// With the immediate form, the callee is the record at that offset in the context.
#[inline(always)]
fn callee<const FORM: u8>(cpu: &Cpu) -> (Owned<Function>, bool) {
    let (operand, is_own) = (cpu.operand::<u64, FORM>(cpu.instruction().b.into()), FORM == super::cpu::IMMEDIATE);
    (function(if is_own { cpu.vm.to_bits() + operand } else { operand }), is_own)
}

fn call<const FORM: u8>() -> Handler {
    handler(|cpu| {
        let (callee, is_own) = callee::<FORM>(&cpu);
        Cpu { ip: cpu.ip.wrapping_add(1), frame: cpu.slot(cpu.instruction().a), ..cpu }.call(callee, is_own)
    })
}

fn tail_call<const FORM: u8>() -> Handler {
    handler(|cpu| {
        let (&Instruction { a, c, .. }, (callee, is_own)) = (cpu.instruction(), callee::<FORM>(&cpu));
        let cpu = cpu.leaving(c as u32);
        cpu.move_down(a, (c >> 32) as u32);
        cpu.call(callee, is_own)
    })
}

/// The result is also left in the accumulator.
fn return_scalar<const FORM: u8>() -> Handler {
    handler(|cpu| {
        let integer = cpu.operand::<u64, FORM>(cpu.instruction().c);
        let cpu = cpu.leaving(cpu.instruction().a);
        cpu.put(0, integer);
        Cpu { integer, ..cpu }.back_in_caller().dispatch()
    })
}

const RETURN: Handler = handler(|cpu| {
    let &Instruction { a, b, c, .. } = cpu.instruction();
    let cpu = cpu.leaving(a);
    cpu.move_down(b, c as u32);
    cpu.back_in_caller().dispatch()
});

fn table_function<const FORM: u8>() -> Handler {
    handler(|cpu| {
        let &Instruction { b, c, .. } = cpu.instruction();
        let index = cpu.operand::<u64, FORM>(b.into());
        // SAFETY: the translator names a table.
        let table: Owned<TableData> = *unsafe { cpu.vm.at(ContextOffset(c as u32)) };
        if index >= table.length.get() {
            return cpu.trap(TrapKind::UndefinedElement);
        }
        // SAFETY: the index is in bounds.
        match unsafe { &*table.base.get().add(index as usize) }.get() {
            0 => cpu.trap(TrapKind::UninitializedElement),
            element if function(element).type_id.0 != (c >> 32) as u32 => cpu.trap(TrapKind::SignatureMismatch),
            element => cpu.finish(element),
        }
    })
}

/// Leaves the result in the first argument's place.
#[inline(never)]
fn run_operation(vm: Vm, ip: *const Instruction, frame: *mut u64) -> bool {
    // SAFETY: the translator puts an operation in `c`, and its `b` arguments in the slots from `a`.
    unsafe {
        let Instruction { a, b, c, .. } = *ip;
        let (operation, arguments) = (std::mem::transmute::<u64, Operation>(c), frame.add(a as usize));
        vm.store.stack_top.set(arguments.add(b as usize));
        let outcome = operation(vm, std::slice::from_raw_parts(arguments, b as usize));
        outcome.map(|result| arguments.write(result)).map_err(|kind| trap(ip, frame, kind, vm)).is_ok()
    }
}

#[inline(never)]
fn set_exception(vm: Vm, exception: u64) {
    // SAFETY: validation makes this an exception.
    vm.store.fail(Error::Exception(unsafe { Object::from_bits(&vm.store, exception) }));
}

const NO_LOOP_ID: u32 = 0;

/// `a` is the offset of the function's record. The low byte of `b` is the work of a turn, and the rest the number of
/// slots that declared locals take. The halves of `c` hold the return slot and the loop's id.
const COUNT_LOOP: Handler = handler(|cpu| {
    let running = function(cpu.vm.to_bits() + u64::from(cpu.instruction().a));
    let budget = running.budget.get() - i64::from(cpu.instruction().b as u8);
    running.budget.set(budget);
    if budget >= 0 { cpu.next() } else { cpu.pass_to(LOOK_AT_LOOP) }
});

static LOOK_AT_LOOP: Handler = handler(|cpu| {
    let (&Instruction { a, c, .. }, vm) = (cpu.instruction(), cpu.vm);
    let id = Some((c >> 32) as u32).filter(|&id| id != NO_LOOP_ID).map(LoopId);
    vm.store.look_at_loop(vm, function(vm.to_bits() + u64::from(a)), id, tierup_backend::Tier::Interpreter);
    cpu.reload().next()
});

/// Runs the rest of the call in compiled code, and says whether it returned.
#[inline(never)]
fn finish_in_compiled_code(vm: Vm, ip: *const Instruction, frame: *mut u64) -> bool {
    let cpu = Cpu::at(vm, ip, frame);
    let &Instruction { a, b, c, .. } = cpu.instruction();
    let (running, declared_slots, id) = (function(vm.to_bits() + u64::from(a)), b >> 8, (c >> 32) as u32);
    note_caller(cpu.leaving(c as u32));
    cpu.put(declared_slots, id);
    vm.store.stack_top.set(cpu.slot(declared_slots + 1));
    // SAFETY: the code has a way into this loop, and reads the locals and the id from the frame.
    matches!(unsafe { vm.store.enter(vm.store.loop_entry(vm, running, LoopId(id)), running, frame) }, Outcome::Returned)
}

/// Takes the place of [`COUNT_LOOP`] once compiled code can take over.
pub(super) static LEAVE_LOOP: Handler = handler(|cpu| {
    let leaving = cpu.leaving(cpu.instruction().c as u32);
    leaving.resume(finish_in_compiled_code(cpu.vm, cpu.ip, cpu.frame))
});

impl Translator<'_> {
    /// Pops values into consecutive slots, and returns the first slot and the number of them.
    fn pop_consecutive(&mut self, count: usize) -> (u32, u32) {
        self.settle_top(count);
        let end = self.top();
        self.truncate(self.stack.len() - count);
        (self.top(), end - self.top())
    }

    pub(super) fn call(&mut self, Call { callee, signature, is_tail, handler }: Call) {
        let callee = match callee {
            Some(index) => {
                self.push(Source::Constant(self.layout.function(index).0.into()), false);
                self.pop()
            }
            None => {
                let reference = self.pop();
                self.in_slot(reference)
            }
        };
        let (first, slots) = self.pop_consecutive(signature.params.len());
        let callee = self.encode(callee, Class::Integer);
        if is_tail {
            let layout = u64::from(self.return_slot) | u64::from(slots) << 32;
            self.emit(forms!(tail_call)[callee.form], first, callee.field as u32, layout);
            self.is_live = false;
            return;
        }
        self.handlers.extend(handler.map(|label| (self.code.len() as u32, label)));
        self.emit(forms!(call)[callee.form], first, callee.field as u32, 0);
        self.push_settled(&signature.results);
        let is_scalar = matches!(*signature.results, [kind] if kind != Kind::V128);
        self.accumulators = [is_scalar.then_some(first), None, None];
        self.mark();
    }

    pub(super) fn mark(&mut self) {
        if self.is_profiled {
            self.emit(MARK, 0, 0, 0);
        }
    }

    pub(super) fn return_(&mut self) {
        if matches!(*self.body.results, [kind] if kind != Kind::V128) {
            let result = self.pop();
            let result = self.encode(result, Class::Integer);
            self.emit(forms!(return_scalar)[result.form], self.return_slot, 0, result.field);
        } else {
            let (first, slots) = self.pop_consecutive(self.body.results.len());
            self.emit(RETURN, self.return_slot, first, slots.into());
        }
        self.is_live = false;
    }

    pub(super) fn table_function(&mut self, table: ContextOffset, ty: TypeId) {
        let index = self.pop_variable(Class::Integer);
        let result = self.result(Class::Integer);
        let checks = u64::from(table.0) | u64::from(ty.0) << 32;
        self.emit(forms!(table_function)[index.form], result, index.field as u32, checks);
    }

    pub(super) fn runtime(&mut self, operation: Operation, arguments: u32, result: Option<Kind>) {
        let (first, slots) = self.pop_consecutive(arguments as usize);
        let run =
            handler(|cpu| if run_operation(cpu.vm, cpu.ip, cpu.frame) { cpu.reload().next() } else { Exit::Failed });
        self.emit(run, first, slots, operation as usize as u64);
        self.push_settled(result.as_slice());
        self.accumulators = [None; 3];
    }

    pub(super) fn throw(&mut self) {
        let exception = self.pop_slot();
        let throw = handler(|cpu| {
            set_exception(cpu.vm, cpu.get(cpu.instruction().b));
            Cpu::at(cpu.vm, cpu.ip.wrapping_add(1), cpu.frame).pass_to(UNWIND)
        });
        self.emit(throw, 0, exception, 0);
        self.is_live = false;
    }

    pub(super) fn count_loop(&mut self, work: u32, entry: Option<LoopEntry>) {
        const { assert!(Body::MAX_WORK <= u8::MAX as usize) };
        if let Some(function) = self.counted {
            let declared_slots = self.local_slots.get(self.body.declared_locals).map_or(self.return_slot, |&slot| slot);
            let id = entry.map_or(NO_LOOP_ID, |entry| entry.id.0);
            self.loops.extend(entry.map(|entry| (self.code.len() as u32, entry)));
            let place = u64::from(self.return_slot) | u64::from(id) << 32;
            self.emit(COUNT_LOOP, self.layout.function(function).0, work | declared_slots << 8, place);
        }
    }
}
