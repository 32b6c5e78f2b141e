//! Appends nodes to a block while simplifying them against what is known there.
//!
//! The graph builder and the `simplify` pass both work through a [`Reducer`], so each rewrite is written once: it
//! applies as the graph is built, and again when other passes have uncovered more.

mod arithmetic;
mod conversions;
mod facts;
mod predicates;

use rustc_hash::FxHashMap;

use crate::ir::{Block, Dominators, Effect, Exit, Field, Graph, Inputs, Node, Op, Rep, Site, Type};
pub use arithmetic::magnitude_bits;
pub use facts::{Address, Facts};

pub struct Reducer {
    pub graph: Graph,
    pub dominators: Dominators,
    pub block: Block,
    pub facts: Facts,
    /// Given to new nodes.
    pub site: Site,
    /// Whether to reuse earlier loads and checks. Local rewrites always apply, since lowering counts on them.
    pub removes_redundancy: bool,
    numbered: FxHashMap<(Op, Inputs), Node>,
}

/// What to do with an operation.
enum Rewrite {
    Keep,
    /// It gives this value and has no effect.
    Value(Node),
    /// It does nothing.
    Drop,
    Become(Op, Inputs),
}

impl From<Option<Node>> for Rewrite {
    fn from(value: Option<Node>) -> Self {
        value.map_or(Rewrite::Keep, Rewrite::Value)
    }
}

impl Reducer {
    pub fn new(graph: Graph, entry: Block, removes_redundancy: bool) -> Self {
        let (dominators, facts, numbered) = Default::default();
        Self { graph, dominators, block: entry, facts, site: Site::ENTRY, removes_redundancy, numbered }
    }

    /// Continues at the end of `block`, whose forward predecessors have all been entered.
    pub fn enter(&mut self, block: Block, facts: Facts) {
        if !self.dominators.contains(block) {
            self.dominators.add(&self.graph, block);
        }
        (self.block, self.facts) = (block, facts);
    }

    pub fn type_of(&self, node: Node) -> Type {
        self.facts.type_of(&self.graph, node)
    }

    pub fn is(&self, node: Node, ty: Type) -> bool {
        ty.contains(self.type_of(node))
    }

    pub fn truth_of(&self, condition: Node) -> Option<bool> {
        [true, false].into_iter().find(|&truth| self.is(condition, Type::of_boolean(truth)))
    }

    /// What a field is known to hold.
    pub fn content(&self, field: Field, base: Node) -> Option<Node> {
        self.facts.content(Address { field, base, index: None })
    }

    pub fn assume_content(&mut self, field: Field, base: Node, value: Node) {
        self.facts.remember(&self.graph, Address { field, base, index: None }, value);
    }

    pub fn emit(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.emit_with_exit(op, inputs, None)
    }

    pub fn emit_with_exit(&mut self, op: Op, inputs: &[Node], exit: Option<Exit>) -> Node {
        self.place(op, inputs.into(), |reducer, op, inputs| {
            let node = reducer.graph.new_node(op, &inputs, reducer.site);
            reducer.graph[node].exit = exit.filter(|_| op.may_exit());
            node
        })
    }

    /// Appends a node that was taken out of its block, or replaces it with something simpler.
    pub fn revisit(&mut self, node: Node) {
        self.graph.resolve_inputs(node);
        let data = &self.graph[node];
        self.site = data.site;
        let result = self.place(data.op, data.inputs.clone(), |reducer, op, inputs| {
            let data = &mut reducer.graph[node];
            data.exit = data.exit.filter(|_| op.may_exit());
            (data.op, data.inputs) = (op, inputs);
            node
        });
        if result != node {
            self.graph.replace(node, result);
        }
    }

    fn place(&mut self, mut op: Op, mut inputs: Inputs, make: impl FnOnce(&mut Self, Op, Inputs) -> Node) -> Node {
        loop {
            match self.rewrite(op, &inputs) {
                Rewrite::Keep => break,
                Rewrite::Value(value) => return value,
                Rewrite::Drop => return self.graph.constant(Rep::None, 0, Type::empty()),
                Rewrite::Become(new_op, new_inputs) => (op, inputs) = (new_op, new_inputs),
            }
        }
        let key = (self.removes_redundancy && op.effect() == Effect::Pure).then(|| (op, inputs.clone()));
        if let Some(&earlier) = key.as_ref().and_then(|key| self.numbered.get(key))
            && self.graph[earlier].block.is_some_and(|home| self.dominators.dominates(home, self.block))
        {
            return earlier;
        }
        let node = make(self, op, inputs);
        self.graph.append(self.block, node);
        self.facts.learn(&self.graph, node);
        self.numbered.extend(key.map(|key| (key, node)));
        node
    }

    fn rewrite(&mut self, op: Op, inputs: &[Node]) -> Rewrite {
        match (op, inputs) {
            (Op::Int(op), &[a, b]) => self.wrapping(op, a, b),
            (Op::Checked { op, minus_zero }, &[a, b]) => self.checked(op, minus_zero, a, b),
            (Op::Float(op), _) => self.floating(op, inputs),
            (Op::Compare(condition), &[a, b]) => self.comparison(condition, a, b),
            (Op::Same, &[a, b]) => self.same(a, b),
            (Op::Is { wanted, known }, &[value]) => self.type_test(wanted, known, value),
            (Op::ToBoolean { known }, &[value]) => self.truthiness(known, value),
            (Op::HasShape(shapes, _), &[value]) => self.shape_test(shapes, value),
            (Op::Not, &[value]) => self.negation(value),
            (Op::Guard(holds), &[condition]) => self.guard(holds, condition),
            (Op::Select, &[condition, a, b]) => self.truth_of(condition).map(|truth| if truth { a } else { b }).into(),
            (Op::Load(field), &[base, ref index @ ..]) => self.load(field, base, index.first().copied()),
            (Op::Store(field), &[base, value, index]) => match self.fold_index(field, index) {
                Some(field) => Rewrite::Become(Op::Store(field), [base, value][..].into()),
                None => Rewrite::Keep,
            },
            (_, &[value]) => self.conversion(op, value).into(),
            _ => Rewrite::Keep,
        }
    }

    fn fold_index(&self, field: Field, index: Node) -> Option<Field> {
        field.at(self.graph.int32_of(index)?)
    }

    fn load(&mut self, field: Field, base: Node, index: Option<Node>) -> Rewrite {
        if let Some(field) = index.and_then(|index| self.fold_index(field, index)) {
            return Rewrite::Become(Op::Load(field), [base][..].into());
        }
        if let (Op::Allocate(layout), None) = (self.graph[base].op, index)
            && field.location == crate::ir::Location::Immutable
            && let Some(position) = self.graph[layout].fields.iter().position(|known| known.offset == field.offset)
        {
            return Rewrite::Value(self.graph.resolve(self.graph[base].inputs[position]));
        }
        self.facts.content(Address { field, base, index }).filter(|_| self.removes_redundancy).into()
    }
}
