//! Builds the graph from bytecode and feedback, by abstract interpretation.
//!
//! Each register holds a tagged node. Each instruction is spelled out as what its feedback suggests, behind guards, or
//! else as a call of its generic operation. Two rules keep exits right:
//!
//! - An instruction writes its registers last, and makes no guard after it has done something observable.
//! - Whatever is observable goes through [`Builder::act`], which ends the current checkpoint.
//!
//! A function here that gives `None` has ended the current path, by an exit or a throw.

mod allocate;
mod array_loops;
mod calls;
mod compare;
mod control;
mod direct;
mod elements;
mod feedback;
mod generic;
mod inline;
mod instruction;
mod intrinsics;
mod iterate;
mod math;
mod numbers;
mod properties;
mod recipes;
mod variables;

use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tierup_backend::Helper;
use tierup_bytecode::{Bytecode, BytecodeOffset, Register, Special};
use tierup_codegen::{Helpers, Machine};
use tierup_vm::tiering::REGISTER_ARGUMENTS;
use tierup_vm::{Code, FrameInfo, Gc, List, OptimizedSite, PropertyKey, Shape, Value, Vm, Watchpoint};

use crate::ir::{
    Callee, Condition, Effect, Exit, Field, Graph, InlineId, Location, Node, Op, Placement, Rep, Site, State,
    StateData, Storage, Type,
};
use crate::reduce::Reducer;
use crate::{Anchors, History, Plan, Reason, Request};
use control::{Analysis, Flow};

/// One function's part in the graph: the compiled function's, or that of an inlined call.
struct Frame {
    id: InlineId,
    code: Gc<Code>,
    bytecode: Rc<Bytecode>,
    analysis: Rc<Analysis>,
    history: Option<Rc<History>>,
    registers: Vec<Node>,
    offset: BytecodeOffset,
    flow: Flow,
    /// The caller, waiting for this call.
    caller: Option<State>,
    /// For the outermost frame: their address and their number, if it uses them.
    arguments: Vec<Node>,
    /// `None` in the outermost frame, which takes it from the engine.
    new_target: Option<Node>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Checkpoint {
    state: State,
    depth: usize,
    /// Allocations from this node on are unknown to the state, so stores into them are not observable.
    first_unseen: Node,
}

struct Builder<'a> {
    vm: &'a mut Vm,
    request: &'a Request<'a>,
    ir: Reducer,
    frames: Vec<Frame>,
    checkpoint: Option<Checkpoint>,
    /// Whether the current instruction has done something observable on this path.
    has_acted: bool,
    anchors: Anchors,
    /// The cell behind each constant node, and the shape behind each id. The anchors keep them alive.
    cells: FxHashMap<Node, Value>,
    shapes: FxHashMap<u32, Shape>,
    names: FxHashMap<PropertyKey, u32>,
    /// For a method that was looked up on an object of several shapes: the object, and the test for each method.
    method_owners: FxHashMap<Node, (Node, Vec<(Value, Op)>)>,
    /// Cells that are needed only while building.
    scratch: List,
    analyses: FxHashMap<*const Bytecode, Rc<Analysis>>,
    site_addresses: FxHashMap<Site, usize>,
    /// The instructions built so far in inlined functions.
    inlined_instructions: usize,
}

pub(crate) fn build(vm: &mut Vm, request: &Request<'_>) -> (Plan, Anchors) {
    let code = request.function.code();
    vm.in_realm(code.realm, |vm| {
        let mut graph = Graph::default();
        let entry = graph.new_block();
        let mut ir = Reducer::new(graph, entry, vm.backend.settings().optimizer_redundancy);
        ir.enter(entry, Default::default());
        let anchors = Anchors {
            validity: Watchpoint::new(),
            functions: PrimaryMap::new(),
            callers: PrimaryMap::new(),
            kept_calls: Vec::new(),
            cells: List::new(),
            sites: Vec::new(),
        };
        let (frames, cells, shapes, names, analyses, site_addresses) = Default::default();
        let mut builder = Builder {
            vm,
            request,
            ir,
            frames,
            checkpoint: None,
            has_acted: false,
            anchors,
            cells,
            shapes,
            names,
            analyses,
            site_addresses,
            method_owners: FxHashMap::default(),
            scratch: List::new(),
            inlined_instructions: 0,
        };
        builder.push_frame(code, None);
        let boldest = builder.frame().history.as_ref().map_or(Placement::Speculative, |past| past.boldest_placement());
        let keeps_arguments = builder.bytecode().uses_arguments && request.loop_entry.is_none();
        match request.loop_entry {
            Some(offset) => builder.enter_at_loop(offset),
            None => builder.enter_by_call(),
        }
        builder.walk(request.loop_entry.unwrap_or_default());
        let Builder { vm, ir, anchors, site_addresses: sites, .. } = builder;
        let (backend, machine, is_loop_entry) = (vm.backend.clone(), Machine::of(vm), request.loop_entry.is_some());
        (Plan { graph: ir.graph, backend, machine, sites, boldest, is_loop_entry, keeps_arguments }, anchors)
    })
}

impl Builder<'_> {
    fn frame(&self) -> &Frame {
        self.frames.last().expect("there is a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("there is a frame")
    }

    fn bytecode(&self) -> Rc<Bytecode> {
        self.frame().bytecode.clone()
    }

    fn get(&self, register: Register) -> Node {
        self.frame().registers[register.index()]
    }

    fn set(&mut self, register: Register, value: Node) {
        self.frame_mut().registers[register.index()] = value;
    }

    fn push_frame(&mut self, code: Gc<Code>, caller: Option<State>) {
        self.constant(code);
        let bytecode = code.linked().bytecode.clone();
        let analysis = self.analyses.entry(Rc::as_ptr(&bytecode)).or_insert_with(|| Analysis::new(code)).clone();
        let registers = vec![self.undefined(); bytecode.register_count.into()];
        self.anchors.callers.push(self.frames.last().map(|frame| Site { function: frame.id, offset: frame.offset }));
        self.frames.push(Frame {
            id: self.anchors.functions.push(code),
            code,
            bytecode,
            analysis,
            history: (self.request.history)(code),
            registers,
            offset: BytecodeOffset(0),
            flow: Flow::default(),
            caller,
            arguments: Vec::new(),
            new_target: None,
        });
    }

    fn parameter(&mut self, index: u8, rep: Rep, ty: Type) -> Node {
        let node = self.ir.emit(Op::Parameter(index, rep), &[]);
        self.ir.graph[node].ty = ty;
        node
    }

    /// Sets the callee register, to a constant if the function has only one closure.
    fn enter(&mut self, callee: Node) {
        let only = self.frame().code.watch_single_closure().filter(|_| self.vm.backend.settings().optimizer_constants);
        let callee = only.map_or(callee, |watchpoint| {
            self.anchors.validity.depend_on(&watchpoint);
            self.constant(self.request.function)
        });
        self.set(Register::CALLEE, callee);
        let (flag, valid) = (self.ir.graph.word(self.anchors.validity.flag() as usize), self.ir.graph.boolean(true));
        self.ir.assume_content(Field::VALIDITY, flag, valid);
    }

    fn enter_by_call(&mut self) {
        let callee = self.parameter(0, Rep::Tagged, Type::FUNCTION);
        self.enter(callee);
        let this = self.parameter(1, Rep::Tagged, Type::all());
        self.set(Register::THIS, this);
        let count = self.parameter(2, Rep::Int32, Type::INT32);
        let passed: Vec<_> =
            (0..REGISTER_ARGUMENTS).map(|i| self.parameter(3 + i as u8, Rep::Tagged, Type::VALUE)).collect();
        for index in 0..usize::from(self.bytecode().parameter_count) {
            let value = passed.get(index).copied().unwrap_or_else(|| {
                let (position, undefined) = (self.ir.graph.int32(index as i32), self.undefined());
                let is_given = self.ir.emit(Op::Compare(Condition::Less), &[position, count]);
                let given = self.outgoing(index);
                self.ir.emit(Op::Select, &[is_given, given, undefined])
            });
            self.set(Register(Register::FIRST_PARAMETER.0 + index as u16), value);
        }
        if self.bytecode().uses_arguments {
            let keep = Callee {
                helper: &Helpers::keep_arguments,
                effect: Effect::Control,
                rep: Rep::Word,
                ty: Type::INTERNAL,
            };
            let address = self.invoke(keep, &[count, passed[0], passed[1], passed[2]]);
            self.ir.emit(Op::Rethrow, &[address]);
            self.frame_mut().arguments = vec![address, count];
        }
    }

    fn enter_at_loop(&mut self, offset: BytecodeOffset) {
        let registers = self.parameter(0, Rep::Word, Type::INTERNAL);
        if self.bytecode().uses_arguments {
            let arguments =
                vec![self.parameter(1, Rep::Word, Type::INTERNAL), self.parameter(2, Rep::Int32, Type::INT32)];
            self.frame_mut().arguments = arguments;
        }
        for register in self.frame().analysis.clone().liveness.before(offset).iter() {
            let ty = if register == Register::CALLEE { Type::FUNCTION } else { Type::all() };
            let value = self.load(Field::tagged(Location::Engine, 8 * register.index(), ty), registers);
            self.set(register, value);
        }
        self.enter(self.get(Register::CALLEE));
    }

    /// Reads the place of an argument above the VM stack's top, where helpers also leave second results.
    fn outgoing(&mut self, index: usize) -> Node {
        let vm = self.engine();
        let top = self.load(Field::raw(Location::Engine, Storage::Word, Vm::STACK_TOP_OFFSET), vm);
        self.load(Field::tagged(Location::Engine, tierup_vm::Frame::ARGUMENTS_OFFSET + 8 * index, Type::VALUE), top)
    }

    fn engine(&mut self) -> Node {
        self.ir.graph.word(std::ptr::from_ref(&*self.vm) as usize)
    }

    fn begin_instruction(&mut self, offset: BytecodeOffset) {
        self.frame_mut().offset = offset;
        self.inlined_instructions += usize::from(self.frames.len() > 1);
        (self.ir.site, self.has_acted) = (Site { function: self.frame().id, offset }, false);
        if self.vm.backend.settings().profile {
            self.name_site();
            self.probe();
        }
    }

    fn frame_info(&self) -> FrameInfo {
        FrameInfo { code: self.frame().code, offset: self.frame().offset }
    }

    /// Lets the engine's observer sample the operands of the current instruction.
    fn probe(&mut self) {
        let site = self.frame_info();
        let Some(probe) = self.vm.observer().and_then(|observer| observer.probe(site)) else { return };
        let registers = tierup_vm::observed_registers(&site.instruction()).unwrap_or_default();
        // Looking at a new object would keep its allocation from being removed.
        let operands = registers.map(|register| match register.map(|register| self.get(register)) {
            Some(node) if !matches!(self.ir.graph[node].op, Op::Allocate(_)) => node,
            _ => self.empty(),
        });
        self.ir.emit(Op::Probe(probe as usize), &operands);
    }

    fn constant(&mut self, value: impl Into<Value>) -> Node {
        let value = value.into();
        let node = self.ir.graph.constant(Rep::Tagged, value.bits(), Type::of(value));
        if value.as_cell().is_some() && self.cells.insert(node, value).is_none() {
            self.anchors.cells.push(self.vm, value);
        }
        node
    }

    fn empty(&mut self) -> Node {
        self.ir.graph.special(Special::Empty)
    }

    /// The value of a tagged node, if it is a constant.
    fn known(&self, node: Node) -> Option<Value> {
        self.cells.get(&node).copied().or_else(|| Value::immediate(self.ir.graph.bits_of(node)?))
    }

    /// The innermost frame as it is before its current instruction.
    fn state(&mut self) -> State {
        let frame = self.frame();
        let live = frame.analysis.liveness.before(frame.offset).iter();
        let registers = live.map(|register| (register, frame.registers[register.index()])).collect();
        self.state_with(registers)
    }

    fn state_with(&mut self, registers: Vec<(Register, Node)>) -> State {
        let frame = self.frame();
        let arguments = if frame.analysis.wants_arguments(frame.offset) { frame.arguments.clone() } else { Vec::new() };
        let site = Site { function: frame.id, offset: frame.offset };
        self.ir.graph.states.push(StateData { site, caller: frame.caller, registers, arguments, objects: Vec::new() })
    }

    fn exit(&mut self, reason: Reason) -> Exit {
        assert!(!self.has_acted, "a guard follows an effect of its own instruction");
        let checkpoint = self.checkpoint.unwrap_or_else(|| Checkpoint {
            state: self.state(),
            depth: self.frames.len(),
            first_unseen: self.ir.graph.nodes.next_key(),
        });
        self.checkpoint = Some(checkpoint);
        Exit { state: checkpoint.state, reason, placement: Placement::Original }
    }

    fn act(&mut self) {
        (self.checkpoint, self.has_acted) = (None, true);
    }

    fn guard(&mut self, condition: Node, holds: bool, reason: Reason) {
        if self.ir.truth_of(condition) != Some(holds) {
            let exit = self.exit(reason);
            self.ir.emit_with_exit(Op::Guard(holds), &[condition], Some(exit));
        }
    }

    fn deoptimize<T>(&mut self, reason: Reason) -> Option<T> {
        let exit = self.exit(reason);
        self.mark_cold();
        self.terminate(Op::Exit, &[], Some(exit), &[]);
        None
    }

    fn test(&mut self, value: Node, ty: Type) -> Node {
        self.ir.emit(Op::is(ty), &[value])
    }

    fn require(&mut self, value: Node, ty: Type, reason: Reason) {
        let passes = self.test(value, ty);
        self.guard(passes, true, reason);
    }

    /// Speculates that a value is the given one, and gives the constant.
    fn require_same(&mut self, value: Node, expected: impl Into<Value>, reason: Reason) -> Node {
        let expected = self.constant(expected);
        let is_same = self.ir.emit(Op::Same, &[value, expected]);
        self.guard(is_same, true, reason);
        expected
    }

    fn compare_with(&mut self, condition: Condition, value: Node, constant: i32) -> Node {
        let constant = self.ir.graph.int32(constant);
        self.ir.emit(Op::Compare(condition), &[value, constant])
    }

    /// Makes what follows depend on a watchpoint, which any call since the last check may have fired.
    fn assume(&mut self, watchpoint: &Watchpoint) {
        self.anchors.validity.depend_on(watchpoint);
        self.check_validity();
    }

    fn check_validity(&mut self) {
        let flag = self.ir.graph.word(self.anchors.validity.flag() as usize);
        let is_valid = self.load(Field::VALIDITY, flag);
        self.guard(is_valid, true, Reason::Invalidated);
    }

    fn load(&mut self, field: Field, base: Node) -> Node {
        self.known_content(field, base).unwrap_or_else(|| self.ir.emit(Op::Load(field), &[base]))
    }

    /// Reads a field of a constant now, if it can never change.
    fn known_content(&mut self, field: Field, base: Node) -> Option<Node> {
        let cell = *self.cells.get(&base)?;
        Some(match field {
            Field::CODE => self.constant(cell.as_function()?.code()),
            Field::SCOPE => self.constant(cell.as_function()?.scope()),
            Field::PARENT => self.constant(tierup_vm::Scope::from_value(cell)?.parent()),
            Field::KIND => self.ir.graph.int32(cell.kind()? as i32),
            Field::STRING_LENGTH => self.ir.graph.int32(cell.as_string()?.len() as i32),
            _ => return None,
        })
    }

    /// `operands` are the base, the value and perhaps an index.
    fn store(&mut self, field: Field, operands: &[Node]) {
        let is_new = matches!(self.ir.graph[operands[0]].op, Op::Allocate(_));
        if !(is_new && self.checkpoint.is_some_and(|checkpoint| operands[0] >= checkpoint.first_unseen)) {
            self.act();
        }
        self.ir.emit(Op::Store(field), operands);
    }

    /// Calls a helper that takes the engine and then `arguments`.
    fn invoke(&mut self, callee: Callee, arguments: &[Node]) -> Node {
        let vm = self.engine();
        self.call_out(Op::Helper(callee), &[&[vm], arguments].concat())
    }

    /// Makes the `OptimizedSite` of the current instruction.
    fn name_site(&mut self) {
        let mut caller = std::ptr::null();
        for frame in &self.frames {
            let site = Site { function: frame.id, offset: frame.offset };
            caller = *self.site_addresses.entry(site).or_insert_with(|| {
                let boxed = Box::new(OptimizedSite { code: frame.code, offset: frame.offset, caller });
                let address = std::ptr::from_ref(&*boxed) as usize;
                self.anchors.sites.push((site, boxed));
                address
            }) as *const OptimizedSite;
        }
    }

    fn call_out(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.name_site();
        if op.effect() == Effect::Anything {
            self.act();
        }
        self.ir.emit(op, inputs)
    }

    /// Calls a helper that may run the program or throw, and gives a value of type `ty`.
    fn generic(&mut self, helper: &'static Helper, ty: Type, arguments: &[Node]) -> Node {
        let result = self.invoke(Callee { helper, effect: Effect::Anything, rep: Rep::Tagged, ty }, arguments);
        self.check_exception(result)
    }

    /// Calls a helper that does nothing observable and cannot throw.
    fn quiet(&mut self, helper: &'static Helper, ty: Type, arguments: &[Node]) -> Node {
        self.invoke(Callee { helper, effect: Effect::Fresh, rep: Rep::Tagged, ty }, arguments)
    }
}
