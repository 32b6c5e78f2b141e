//! The code of a function, shared by all its closures in one realm.

mod link;

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::mem::offset_of;
use std::rc::Rc;

use tierup_backend::sampler::Activity;
use tierup_backend::{FunctionLabel, Language, Tier};
use tierup_bytecode::{BytecodeOffset, FunctionFlags, FunctionInfo};
use tierup_heap::{Gc, Trace, Tracer};

pub use link::{Linked, Op};

use crate::tiering::{Entry, IDLE_BUDGET};
use crate::{Frame, Function, JsResult, Realm, Shape, Vm, Watchpoint, interpreter};

/// What the compilers keep for a function.
pub trait TierState: Trace + Any {}
impl<T: Trace + Any> TierState for T {}

/// The fields that are marked as linked are 0 or false until the function is first called.
#[repr(C)]
pub struct Code {
    entry: Cell<Entry>,
    /// See `tiering`.
    pub budget: Cell<i32>,
    /// Linked: the bytes of a frame, header included.
    pub(crate) frame_size: Cell<u32>,
    /// Linked.
    pub(crate) ops: Cell<*mut Op>,
    /// Linked: where a call may start if its `this` is an object, and so needs no coercing.
    pub(crate) start_for_objects: Cell<*mut Op>,
    /// Linked.
    pub(crate) parameter_count: Cell<u16>,
    /// Linked: the interpreter can push a frame with no more ado.
    pub(crate) is_plain: Cell<bool>,
    /// Linked.
    pub(crate) uses_new_target: Cell<bool>,
    is_compiled: Cell<bool>,
    ran_in_interpreter: Cell<bool>,
    /// 0, 1, or 2 for more.
    closures: Cell<u8>,
    pub flags: FunctionFlags,
    closure_shape: Cell<Option<Shape>>,
    pub realm: Realm,
    pub info: Rc<FunctionInfo>,
    linked: OnceCell<Box<Linked>>,
    single_closure: OnceCell<Watchpoint>,
    /// How many elements array methods have given this code, and then an object with its own loop for each method.
    pub as_callback: Cell<crate::Value>,
    /// After changing what this refers to, call `write_barrier` on the code's cell.
    pub tier_state: OnceCell<Box<dyn TierState>>,
}

impl Trace for Code {
    fn trace(&self, tracer: &mut Tracer) {
        self.closure_shape.trace(tracer);
        self.realm.trace(tracer);
        self.as_callback.trace(tracer);
        self.linked.get().inspect(|linked| linked.trace(tracer));
        self.tier_state.get().inspect(|state| state.trace(tracer));
    }
}

impl Code {
    /// Offsets from the code's cell.
    pub const ENTRY_OFFSET: usize = Gc::<Code>::PAYLOAD_OFFSET + offset_of!(Code, entry);
    pub const BUDGET_OFFSET: usize = Gc::<Code>::PAYLOAD_OFFSET + offset_of!(Code, budget);
    pub const FLAGS_OFFSET: usize = Gc::<Code>::PAYLOAD_OFFSET + offset_of!(Code, flags);

    /// Code for the current realm, which is compiled to bytecode when it is first called.
    pub fn new(vm: &Vm, info: Rc<FunctionInfo>) -> Gc<Code> {
        Code::in_realm(vm, vm.realm(), info)
    }

    fn in_realm(vm: &Vm, realm: Realm, info: Rc<FunctionInfo>) -> Gc<Code> {
        let code = Code {
            entry: Cell::new(interpreter::enter),
            budget: Cell::new(0),
            frame_size: Cell::new(0),
            ops: Cell::new(std::ptr::null_mut()),
            start_for_objects: Cell::new(std::ptr::null_mut()),
            parameter_count: Cell::new(0),
            is_plain: Cell::new(false),
            uses_new_target: Cell::new(false),
            is_compiled: Cell::new(false),
            ran_in_interpreter: Cell::new(false),
            closures: Cell::new(0),
            flags: info.flags,
            closure_shape: Cell::new(None),
            realm,
            info,
            linked: OnceCell::new(),
            single_closure: OnceCell::new(),
            as_callback: Cell::new(crate::Value::int32(0)),
            tier_state: OnceCell::new(),
        };
        Gc::new(&vm.heap, code)
    }

    /// Compiles and links the bytecode, unless that has been done.
    #[inline]
    pub fn ensure_linked(vm: &mut Vm, code: Gc<Code>) -> JsResult<()> {
        if code.is_linked() { Ok(()) } else { Code::link(vm, code) }
    }

    #[cold]
    fn link(vm: &mut Vm, code: Gc<Code>) -> JsResult<()> {
        let _compiling = Activity::Compiling.begin();
        let bytecode = crate::runtime::compile_lazily(vm, &code.info)?;
        code.frame_size.set((Frame::REGISTERS_OFFSET + 8 * usize::from(bytecode.register_count)) as u32);
        code.parameter_count.set(bytecode.parameter_count);
        code.uses_new_target.set(bytecode.uses_new_target);
        vm.in_realm(code.realm, |vm| Linked::build(vm, code, bytecode))?;
        code.budget.set(vm.compilers.as_ref().map_or(IDLE_BUDGET, |compilers| compilers.initial_budget(vm, &code)));
        vm.note_linked(code);
        Ok(())
    }

    /// Makes the interpreter show an instruction to the engine's observer, until that has seen enough.
    pub fn observe(&self, offset: BytecodeOffset) {
        if crate::observed_registers(&self.linked().op(offset).instruction).is_some() {
            // SAFETY: the address is that of an instruction, and this handler can run any that is observed.
            unsafe { (*self.linked().op_address(offset)).handler = interpreter::OBSERVED }
        }
    }

    #[inline(always)]
    pub fn is_linked(&self) -> bool {
        !self.ops.get().is_null()
    }

    /// The bytecode and feedback of code that has run, or that [`Code::ensure_linked`] was called for.
    #[inline]
    pub fn linked(&self) -> &Linked {
        self.linked.get().expect("the code is linked")
    }

    #[inline(always)]
    pub fn frame_size(&self) -> usize {
        self.frame_size.get() as usize
    }

    #[inline(always)]
    pub fn entry(&self) -> Entry {
        self.entry.get()
    }

    #[inline(always)]
    pub fn is_compiled(&self) -> bool {
        self.is_compiled.get()
    }

    /// Sends later calls to compiled code, or back to the interpreter.
    pub fn set_entry(&self, compiled: Option<Entry>) {
        self.entry.set(compiled.unwrap_or(interpreter::enter));
        self.is_compiled.set(compiled.is_some());
        self.update_is_plain();
    }

    fn update_is_plain(&self) {
        let is_plain = self.ran_in_interpreter.get() && !self.is_compiled() && !self.linked().bytecode.uses_arguments;
        self.is_plain.set(is_plain);
    }

    #[inline]
    pub(crate) fn note_interpreted(&self, vm: &Vm) {
        if !self.ran_in_interpreter.replace(true) {
            vm.backend.events().first_ran(Tier::Interpreter, || self.label());
            self.update_is_plain();
        }
    }

    #[inline]
    pub fn offset_of(&self, op: *const Op) -> BytecodeOffset {
        BytecodeOffset(((op as usize - self.ops.get() as usize) / size_of::<Op>()) as u32)
    }

    /// The function's name and where it starts.
    pub fn label(&self) -> FunctionLabel {
        self.label_at_position(self.info.span.start)
    }

    /// The function's name and where an instruction is.
    pub fn label_at(&self, offset: BytecodeOffset) -> FunctionLabel {
        self.label_at_position(self.linked().bytecode.positions[offset.index()])
    }

    fn label_at_position(&self, position: u32) -> FunctionLabel {
        let (line, column) = self.info.source.line_column(position);
        let name = match self.info.display_name().to_string() {
            _ if self.flags.contains(FunctionFlags::TOP_LEVEL) => "(top level)".to_owned(),
            name if name.is_empty() => "(anonymous)".to_owned(),
            name => name,
        };
        FunctionLabel {
            language: Language::Js,
            name: name.into(),
            file: self.info.source.name.as_str().into(),
            line,
            column,
        }
    }

    /// The shape of a new closure.
    #[inline]
    pub fn closure_shape(vm: &mut Vm, code: Gc<Code>) -> Shape {
        code.closure_shape.get().unwrap_or_else(|| {
            let shape = vm.in_realm(code.realm, |vm| Function::initial_shape(vm, code.flags));
            code.edit().closure_shape.set(Some(shape));
            shape
        })
    }

    /// Whether a second closure has been made. From then on generated code may make more without telling anyone.
    pub fn has_many_closures(&self) -> bool {
        self.closures.get() > 1
    }

    #[inline]
    pub(crate) fn count_closure(&self) {
        if !self.has_many_closures() {
            self.closures.set(self.closures.get() + 1);
            if let Some(watchpoint) = self.single_closure.get().filter(|_| self.has_many_closures()) {
                watchpoint.fire("a second closure of the function was made");
            }
        }
    }

    /// If there is only one closure, the watchpoint that holds while that is so. Its scopes are then constants.
    pub fn watch_single_closure(&self) -> Option<Watchpoint> {
        (!self.has_many_closures()).then(|| self.single_closure.get_or_init(Watchpoint::new).clone())
    }
}
