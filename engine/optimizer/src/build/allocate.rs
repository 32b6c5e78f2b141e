//! Allocation: literals, scopes, closures, `arguments`, and the object that `new` starts with.

use tierup_bytecode::{FunctionFlags, Register};
use tierup_codegen::Helpers;
use tierup_heap::{Header, rounded_size};
use tierup_vm::cache::CallState;
use tierup_vm::{Code, Function, Kind, Scope, Shape, Store, Value};

use super::Builder;
use crate::Reason;
use crate::ir::{Callee, Effect, Field, Layout, Location, Node, Op, Rep, Type};

/// Anything with more values than this is made by a call.
const MAX_INLINE_VALUES: usize = 32;

impl Builder<'_> {
    fn allocate(&mut self, header: Header, size: usize, ty: Type, contents: Vec<(Field, Node)>) -> Node {
        // Taken now, so that the stores that fill the cell in need no checkpoints of their own.
        if !self.has_acted {
            self.exit(Reason::Unreached);
        }
        let (fields, values): (Vec<_>, Vec<_>) = contents.into_iter().unzip();
        let layout = self.ir.graph.layouts.push(Layout { header, size, ty, fields });
        self.ir.emit(Op::Allocate(layout), &values)
    }

    /// A store that starts with `values`, as elements.
    pub(super) fn new_store(&mut self, values: &[Node], capacity: usize) -> Node {
        if capacity == 0 {
            return self.ir.graph.constant(Rep::Tagged, Value::from(Store::empty()).bits(), Type::INTERNAL);
        }
        let size = rounded_size(Store::VALUES_OFFSET + 8 * capacity);
        let capacity = size / 8 - 1;
        let mut contents = vec![(Field::CAPACITY, self.ir.graph.int32(capacity as i32))];
        contents
            .extend((0..).filter_map(|index| Field::ELEMENT.at(index)).zip(values.iter().copied()).take(values.len()));
        self.allocate(Store::header(capacity as u32), size, Type::INTERNAL, contents)
    }

    fn new_object(&mut self, shape: Shape, elements: &[Node], capacity: usize, rest: Vec<(Field, Node)>) -> Node {
        let id = self.shape_id(shape);
        let mut contents = vec![
            (Field::SHAPE, self.ir.graph.int32(id as i32)),
            (Field::KIND_AND_FLAGS, self.ir.graph.int32(shape.kind as i32)),
            (Field::ELEMENTS, self.new_store(elements, capacity)),
        ];
        contents.extend(rest);
        self.allocate(shape.object_header(), shape.object_size(), Type::of_kind(shape.kind), contents)
    }

    /// The fields for a value of each of a shape's properties, if they are all inline.
    fn inline_properties(&mut self, shape: Shape, values: &[Node]) -> Option<Vec<(Field, Node)>> {
        let place = |((slot, key, _), &value)| match shape.location(slot) {
            tierup_vm::Location::Inline(offset) => Some((self.property_field(key, offset), value)),
            tierup_vm::Location::OutOfLine(_) => None,
        };
        shape.properties().zip(values).map(place).collect()
    }

    fn make_from_list(
        &mut self,
        helper: &'static tierup_backend::Helper,
        ty: Type,
        first: Node,
        values: &[Node],
    ) -> Node {
        self.call_with_list(Callee { helper, effect: Effect::Fresh, rep: Rep::Tagged, ty }, [first; 3], values)
    }

    pub(super) fn object_literal(&mut self, values: &[Node]) -> Node {
        let shape = Shape::from_value(self.operand_constant()).expect("a literal's constant is its shape");
        match self.inline_properties(shape, values).filter(|_| values.len() <= MAX_INLINE_VALUES) {
            Some(properties) => self.new_object(shape, &[], 0, properties),
            None => {
                let shape = self.constant(shape);
                self.make_from_list(&Helpers::new_object, Type::OTHER_OBJECT, shape, values)
            }
        }
    }

    pub(super) fn new_array(&mut self, values: &[Node]) -> Node {
        if values.len() > MAX_INLINE_VALUES {
            return self.make_from_list(&Helpers::new_array, Type::ARRAY, values[0], values);
        }
        self.array_with_length(values, values.len())
    }

    pub(super) fn array_with_length(&mut self, values: &[Node], length: usize) -> Node {
        let (shape, tagged) = (self.vm.array_shape(), self.tagged_int(length as i32));
        self.new_object(shape, values, length, vec![(Field::ARRAY_LENGTH, tagged)])
    }

    pub(super) fn clone_array(&mut self) -> Node {
        let store = Store::from_value(self.operand_constant()).expect("an array literal's constant is a store");
        if store.capacity() > MAX_INLINE_VALUES / 2 {
            let store = self.constant(store);
            return self.quiet(&Helpers::clone_array, Type::ARRAY, &[store]);
        }
        let present = store.values().iter().take_while(|value| !value.is_empty());
        let values: Vec<Node> = present.map(|&value| self.constant(value)).collect();
        self.new_array(&values)
    }

    fn scope_with(&mut self, parent: Node, size: u32, values: Vec<Node>) -> Node {
        let slots = (0..).map(Field::scoped).zip(values);
        let contents = [(Field::PARENT, parent)].into_iter().chain(slots).collect();
        self.allocate(Scope::header(size), Scope::SLOTS_OFFSET + 8 * size as usize, Type::INTERNAL, contents)
    }

    pub(super) fn new_scope(&mut self, parent: Node, size: u32, undefined: u16) -> Node {
        if size as usize > MAX_INLINE_VALUES {
            let counts = [size as i32, undefined.into()].map(|count| self.ir.graph.int32(count));
            return self.quiet(&Helpers::new_scope, Type::INTERNAL, &[parent, counts[0], counts[1]]);
        }
        let values = vec![self.undefined(); u32::from(undefined).min(size) as usize];
        self.scope_with(parent, size, values)
    }

    pub(super) fn clone_scope(&mut self, scope: Node) -> Node {
        // In a loop the scope is a phi, whose first input is the original.
        let mut origins = std::iter::successors(Some(scope), |&node| {
            Some(&self.ir.graph[node]).filter(|data| data.op == Op::Phi).map(|phi| phi.inputs[0])
        });
        let size = origins.find_map(|node| match self.ir.graph[node].op {
            Op::Allocate(layout) => Some(self.ir.graph[layout].header.tag),
            _ => None,
        });
        let Some(size) = size else { return self.quiet(&Helpers::clone_scope, Type::INTERNAL, &[scope]) };
        let values = (0..size).map(|slot| self.load(Field::scoped(slot), scope)).collect();
        let parent = self.load(Field::PARENT, scope);
        self.scope_with(parent, size, values)
    }

    pub(super) fn new_closure(&mut self, scope: Node) -> Node {
        let code = self.operand_constant().as_gc::<Code>().expect("a closure's constant is its code");
        let code_node = self.constant(code);
        if !code.has_many_closures() {
            // The second closure ends what was assumed about the first.
            let effect = Effect::Writes(Location::Validity);
            let make = Callee { helper: &Helpers::new_closure, effect, rep: Rep::Tagged, ty: Type::FUNCTION };
            return self.invoke(make, &[code_node, scope]);
        }
        let shape = Code::closure_shape(self.vm, code);
        self.new_object(shape, &[], 0, vec![(Field::SCOPE, scope), (Field::CODE, code_node)])
    }

    pub(super) fn new_arguments(&mut self) -> Node {
        let (callee, arguments) = (self.get(Register::CALLEE), self.frame().arguments.clone());
        if self.frames.len() == 1 {
            return self.quiet(&Helpers::new_arguments, Type::OTHER_OBJECT, &[callee, arguments[0], arguments[1]]);
        }
        let is_strict = self.frame().code.flags.contains(FunctionFlags::STRICT);
        let (shape, forbidden, iterator) = tierup_vm::ops::arguments_parts(self.vm, is_strict);
        let callee = forbidden.map_or(callee, |accessor| self.constant(accessor));
        let values = [self.tagged_int(arguments.len() as i32), callee, self.constant(iterator)];
        let properties = self.inline_properties(shape, &values).expect("an arguments object has its slots inline");
        self.new_object(shape, &arguments, arguments.len(), properties)
    }

    pub(super) fn new_rest(&mut self, skip: u16) -> Node {
        let arguments = self.frame().arguments.clone();
        if self.frames.len() > 1 {
            return self.new_array(arguments.get(skip.into()..).unwrap_or_default());
        }
        let skip = self.ir.graph.int32(skip.into());
        self.quiet(&Helpers::new_rest, Type::ARRAY, &[arguments[0], arguments[1], skip])
    }

    pub(super) fn create_this(&mut self, callee: Register, new_target: Register) -> Option<Node> {
        let cache = &*self.op().construct_cache().expect("the instruction has a cache");
        if cache.targets.state == CallState::NeverRan {
            self.unreached()?;
        }
        let speculates = !self.keeps_failing(Reason::WrongCallee);
        let target = self.get(new_target);
        if speculates && cache.targets.state == CallState::OneCallee && self.known(target).is_none() {
            let constant = self.require_same(target, cache.targets.callee, Reason::WrongCallee);
            // The same value, so this is no write of the instruction's output.
            self.frame_mut().registers.iter_mut().filter(|held| **held == target).for_each(|held| *held = constant);
        }
        let (callee, target) = (self.get(callee), self.get(new_target));
        if let Some(constructor) = self.known(callee).filter(|value| value.is_constructor()) {
            let is_base = |function: Function| !function.code().flags.contains(FunctionFlags::DERIVED);
            if !constructor.as_function().is_some_and(is_base) {
                return Some(self.empty());
            }
            if let Some(function) = self.known(target).and_then(Value::as_function).filter(|_| speculates)
                && let Some(prototype) = self.prototype_property(function)
            {
                let shape = Shape::instance_root(self.vm, Some(prototype));
                debug_assert_eq!(shape.kind, Kind::Object);
                return Some(self.new_object(shape, &[], 0, Vec::new()));
            }
        }
        let cache = self.address_of(cache);
        Some(self.generic(&Helpers::create_this, Type::OTHER_OBJECT | Type::EMPTY, &[cache, callee, target]))
    }
}
