//! The Rust side of baseline code: running what was not compiled, and the slow paths that it calls in line.

use tierup_backend::helper_table;
use tierup_bytecode::{BytecodeOffset, Instruction, Register};

use tierup_vm::interpreter::{self, generic};
use tierup_vm::tiering::IDLE_BUDGET;
use tierup_vm::{Frame, Op, Value, Vm};

use super::{Baseline, ResumePoint};

/// In place of an offset: the instruction at the frame's site has thrown.
pub(super) const THROWN: u32 = u32::MAX;
/// Leaving and entering compiled code costs about as much as this many generic instructions.
const EXIT_COST: i64 = 3;

// SAFETY (for every block in the table): baseline code passes its own frame, which is the top one, and instructions of
// its own function, of the kind that the helper expects.
helper_table! {
    pub(super) struct Slow;

    fn exit(vm: &mut Vm, version: &Baseline, frame: *mut Frame, offset: u32) -> u32 {
        // SAFETY: see above.
        unsafe { run(vm, version, frame, offset) }.0
    }
    fn execute(vm: &mut Vm, frame: *mut Frame, op: *mut Op) -> u32 {
        // SAFETY: see above.
        unsafe { generic::execute(vm, frame, op) }
    }
    fn binary(vm: &mut Vm, op: *mut Op, lhs: Value, rhs: Value) -> Value {
        // SAFETY: see above.
        unsafe { (*op).instruction.as_binary().map_or(Value::EXCEPTION, |(operator, ..)| generic::binary(vm, op, operator, lhs, rhs)) }
    }
    fn push_frame(vm: &mut Vm, callee: Value, this: Value, count: usize) -> *mut Frame {
        // SAFETY: the arguments are in place.
        callee.as_function().map_or(std::ptr::null_mut(), |function| unsafe { interpreter::push_frame(vm, function, this, count, 0) })
    }
}

/// Runs instructions from `start` on, until compiled code can take over again.
///
/// # Safety
/// `frame` is the top frame, and belongs to the version's function.
unsafe fn run(vm: &mut Vm, version: &Baseline, frame: *mut Frame, start: u32) -> ResumePoint {
    // SAFETY: the caller's promise; registers and offsets come from the function's own bytecode.
    unsafe {
        let code = Frame::function(frame).code();
        let linked = code.linked();
        let register = |register: Register| Frame::registers(frame).add(register.index());
        let finish = |result| {
            *register(Register::THIS) = result;
            ResumePoint::RETURN
        };
        let (mut offset, mut has_thrown) = (BytecodeOffset(start), start == THROWN);
        if has_thrown {
            offset = code.offset_of(Frame::site(frame));
        } else if matches!(linked.op(offset).instruction, Instruction::Loop {}) {
            Frame::set_site(frame, linked.op_address(offset));
            has_thrown = vm.check_stack().is_err();
            let compilers = vm.compilers().filter(|_| !has_thrown);
            if let Some(result) =
                compilers.and_then(|compilers| compilers.loop_is_hot(vm, frame, offset, Some(version.entry())))
            {
                return finish(result);
            }
            if code.budget.get() <= 0 {
                code.budget.set(IDLE_BUDGET);
            }
            if let Some(point) = version.resume_points[offset.index()].filter(|_| !has_thrown) {
                return point;
            }
        } else {
            version.exits[offset.index()].update(|count| count.saturating_add(1));
        }

        let mut cost = EXIT_COST;
        let point = loop {
            let op = linked.op_address(offset);
            offset = match (*op).instruction {
                _ if std::mem::take(&mut has_thrown) => match interpreter::catch(vm, frame) {
                    Some(handler) => handler,
                    None => break finish(Value::EXCEPTION),
                },
                Instruction::Return { src } => break finish(*register(src)),
                Instruction::ReturnUndefined {} => break finish(Value::UNDEFINED),
                Instruction::Jump { target } => target.target(offset),
                Instruction::Switch { src, table } => {
                    generic::switch_target(&linked.bytecode.jump_tables[table.index()], *register(src)).target(offset)
                }
                instruction => match (generic::execute(vm, frame, op), instruction.jump()) {
                    (generic::JUMP, Some(jump)) => jump.target(offset),
                    (generic::NEXT, _) => offset.next(),
                    _ => {
                        has_thrown = true;
                        continue;
                    }
                },
            };
            cost += 1;
            if let Some(point) = version.resume_points[offset.index()] {
                break point;
            }
        };
        if start != THROWN && !version.is_stale() {
            version.patience.update(|patience| patience - cost);
            if version.is_stale() {
                code.budget.set(0);
            }
        }
        point
    }
}
