//! Deoptimization: turning the values that a failed guard saved back into interpreter frames, and learning from it.

use tierup_backend::{Event, helper_table};
use tierup_bytecode::Register;
use tierup_optimizer::deopt::{ExitInfo, FrameRecipe, Operand, Recipe, Source};
use tierup_optimizer::{Placement, Reason, Rep};
use tierup_vm::interpreter::{ResumeFrame, resume};
use tierup_vm::{FrameInfo, List, Value, Vm};

use crate::state::{State, Version};

helper_table! {
    pub(crate) struct Exits;

    /// Finishes the optimized function's call in the interpreter, and gives its result.
    fn deoptimize(vm: &mut Vm, version: &Version, exit: u32, saved: *const u64) -> Value {
        let table = &version.installed.get().expect("running code is installed").1;
        let exit = table.exits[exit as usize];
        learn(vm, version, exit);
        // Optimized loops do not stop to install code, and what has been waiting is about to be needed.
        if let Some(compilers) = vm.compilers() {
            compilers.install_finished(vm);
        }
        let recipe = &table.recipes[exit.recipe as usize];
        let values = Values::rebuild(vm, recipe, saved);
        let contents: Vec<_> = recipe.frames.iter().rev().enumerate().map(|(depth, frame)| values.frame(frame, depth == 0)).collect();
        let frames = recipe.frames.iter().rev().zip(&contents).map(|(frame, (registers, arguments))| {
            let callee = registers.iter().find(|(register, _)| *register == Register::CALLEE);
            let function = callee.and_then(|(_, value)| value.as_function()).expect("the callee is always live");
            ResumeFrame { function, arguments, registers, offset: frame.site.offset }
        });
        resume(vm, &frames.collect::<Vec<_>>(), false)
    }
}

fn learn(vm: &Vm, version: &Version, exit: ExitInfo) {
    let origin = version.anchors.functions[exit.site.function];
    vm.backend.events().record(Event::Deopt { site: origin.label_at(exit.site.offset), reason: exit.reason.name() });
    let site = FrameInfo { code: origin, offset: exit.site.offset };
    let was_moved = exit.placement != Placement::Original;
    vm.observer().inspect(|observer| observer.deoptimized(version.function, site, exit.reason.name(), was_moved));
    let state = State::of(&version.function, || 0);
    if version.outlives(exit.reason, vm.backend.settings()) {
        return;
    }
    if !state.discard(&version.function, version) || matches!(exit.reason, Reason::Invalidated | Reason::Forced) {
        return;
    }
    if exit.reason == Reason::Unreached {
        state.surprises.set(state.surprises.get() + 1);
    }
    if exit.placement == Placement::Original {
        State::of(&origin, || origin.budget.get()).history.record(exit.site.offset, exit.reason, version.stamp);
    } else {
        state.history.record_move(exit.placement);
    }
}

/// The values of one exit.
struct Values {
    /// On the native stack, where the collector sees them.
    saved: *const u64,
    objects: List,
}

impl Values {
    /// Makes the cells whose allocation was removed. They may refer to each other, so all exist before any is filled.
    fn rebuild(vm: &mut Vm, recipe: &Recipe, saved: *const u64) -> Values {
        let mut values = Values { saved, objects: List::with_capacity(vm, recipe.objects.len()) };
        for object in &recipe.objects {
            values.objects.push(vm, vm.heap.allocate(object.header, object.size));
        }
        for (object, cell) in recipe.objects.iter().zip(values.objects.iter().filter_map(|value| value.as_cell())) {
            for &(field, operand) in &object.fields {
                let bits =
                    if field.rep() == Rep::Tagged { values.tagged(operand).bits() } else { values.bits(operand.0) };
                let place = cell.as_ptr::<u8>().wrapping_add(field.offset as usize);
                // SAFETY: the optimized code would have written this field of a cell of this size.
                unsafe { place.copy_from_nonoverlapping(bits.to_le_bytes().as_ptr(), field.storage.size() as usize) };
            }
            cell.write_barrier();
        }
        values
    }

    fn bits(&self, source: Source) -> u64 {
        match source {
            Source::Constant(bits) => bits,
            // SAFETY: the exit saved every value that its recipe names.
            Source::Saved(index) => unsafe { *self.saved.add(index as usize) },
            Source::Object(index) => self.objects[index as usize].bits(),
        }
    }

    fn tagged(&self, (source, rep): Operand) -> Value {
        let bits = self.bits(source);
        match rep {
            Rep::Int32 => Value::int32(bits as i32),
            Rep::Float64 => Value::number(f64::from_bits(bits)),
            Rep::Bool => (bits as u8 != 0).into(),
            // SAFETY: the optimized code held these bits as a value.
            _ => unsafe { Value::from_bits(bits) },
        }
    }

    /// A frame's registers and arguments.
    fn frame(&self, frame: &FrameRecipe, is_outermost: bool) -> (Vec<(Register, Value)>, Vec<Value>) {
        let registers = frame.registers.iter().map(|&(register, operand)| (register, self.tagged(operand))).collect();
        let arguments = match frame.arguments[..] {
            [(start, _), (count, _)] if is_outermost => {
                // SAFETY: the function keeps its arguments there, under the VM stack's top, until it returns.
                unsafe {
                    std::slice::from_raw_parts(self.bits(start) as *const Value, self.bits(count) as u32 as usize)
                }
                .to_vec()
            }
            _ => frame.arguments.iter().map(|&operand| self.tagged(operand)).collect(),
        };
        (registers, arguments)
    }
}
