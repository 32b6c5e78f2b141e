//! The IR as text, for `tierup dump ir` and for tests. It holds no addresses, so it is the same on every run.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;
use tierup_backend::Line;
use tierup_vm::Value;

use super::{Block, Graph, Node, Op, Placement, Rep, Site, Type};

/// Numbers nodes, blocks, cells and shapes in order of appearance.
#[derive(Default)]
struct Names(FxHashMap<(char, u64), usize>, FxHashMap<char, usize>);

impl Names {
    fn of(&mut self, prefix: char, identity: u64) -> String {
        let count = self.1.entry(prefix).or_default();
        let number = self.0.entry((prefix, identity)).or_insert_with(|| std::mem::replace(count, *count + 1));
        format!("{prefix}{number}")
    }

    fn block(&mut self, block: Block) -> String {
        self.of('b', block.as_u32().into())
    }

    fn value(&mut self, graph: &Graph, node: Node) -> String {
        let node = graph.resolve(node);
        let Some(bits) = graph.bits_of(node) else { return self.of('v', node.as_u32().into()) };
        match (graph[node].rep, Value::immediate(bits).and_then(Value::as_number)) {
            (Rep::Int32, _) => (bits as i32).to_string(),
            (Rep::Float64, _) => format!("{:?}", f64::from_bits(bits)),
            (Rep::Bool, _) => (bits != 0).to_string(),
            (Rep::Tagged, Some(number)) => format!("<{number}>"),
            (Rep::Tagged, _) if !graph[node].ty.intersects(Type::CELL) => format!("<{}>", graph[node].ty),
            _ => self.of('@', bits),
        }
    }

    fn operation(&mut self, graph: &Graph, op: Op) -> String {
        match op {
            Op::Parameter(index, _) => format!("Parameter[{index}]"),
            Op::Int(op) => format!("Int{op:?}"),
            Op::Checked { op, minus_zero } => format!("Checked{op:?}{}", if minus_zero { "[-0]" } else { "" }),
            Op::Float(op) => format!("Float{op:?}"),
            Op::Compare(condition) => format!("{condition:?}"),
            Op::Is { wanted, .. } => format!("Is[{wanted}]"),
            Op::IsInt32Valued { .. } => "IsInt32Valued".into(),
            Op::ToBoolean { .. } => "ToBoolean".into(),
            Op::HasShape(shapes, _) => {
                let names: Vec<_> = shapes.iter().map(|shape| self.of('#', shape.into())).collect();
                format!("HasShape[{}]", names.join(" "))
            }
            Op::Guard(holds) => if holds { "Guard" } else { "GuardNot" }.into(),
            Op::Load(field) => format!("Load[{field}]"),
            Op::Store(field) => format!("Store[{field}]"),
            Op::Allocate(layout) => format!("Allocate[{}]", graph[layout].ty),
            Op::EqualsString { .. } => "EqualsString".into(),
            Op::Helper(callee) | Op::CallWithList(callee) => format!("Helper[{}]", callee.helper.name),
            Op::Switch(_) => "Switch".into(),
            op => format!("{op:?}"),
        }
    }
}

impl Graph {
    /// The origin of a line is the location of its node's site.
    pub fn lines(&self) -> Vec<Line> {
        let (mut names, mut lines) = (Names::default(), Vec::new());
        self.order.iter().for_each(|&block| drop(names.block(block)));
        for &block in &self.order {
            lines.push(Line::plain(format!(
                "{}:{}",
                names.block(block),
                if self[block].is_cold { " cold" } else { "" }
            )));
            for &node in self[block].phis.iter().chain(&self[block].nodes) {
                let location = Some(self[node].site).filter(|&site| site != Site::ENTRY).map(Site::location);
                let origin = location.filter(|location| !location.is_default()).map(|location| location.bits());
                lines.push(Line { origin, text: self.node_text(&mut names, block, node) });
            }
        }
        lines
    }

    fn node_text(&self, names: &mut Names, block: Block, node: Node) -> String {
        let (data, mut words) = (&self[node], Vec::new());
        if data.rep != Rep::None {
            words.push(format!("{}: {:?} =", names.value(self, node), data.rep));
        }
        words.push(names.operation(self, data.op));
        for (index, &input) in data.inputs.iter().enumerate() {
            let is_shape = match data.op {
                Op::Store(field) => index == 1 && field == super::Field::SHAPE,
                Op::Allocate(layout) => self[layout].fields[index] == super::Field::SHAPE,
                _ => false,
            };
            words.push(match self.bits_of(input).filter(|_| is_shape) {
                Some(shape) => names.of('#', shape),
                None => names.value(self, input),
            });
        }
        words.extend(self[block].successors.iter().filter(|_| data.op.is_terminator()).map(|&next| names.block(next)));
        if let Some(exit) = data.exit.filter(|_| data.op != Op::Jump) {
            let moved = if exit.placement == Placement::Original { "" } else { " hoisted" };
            words.push(format!(" ; {}{moved}", exit.reason.name()));
            for state in self.frames(exit.state) {
                let values: Vec<_> = self[state].values().map(|value| names.value(self, value)).collect();
                words.push(format!("{}{:?}({})", self[state].site.function, self[state].site.offset, values.join(" ")));
            }
        }
        format!("  {}", words.join(" "))
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lines().iter().try_for_each(|line| writeln!(f, "{}", line.text))
    }
}
