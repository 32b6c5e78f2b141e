//! Syntax trees as text: one node to a line, with its children indented below it.

use std::fmt::Display;

use crate::ast::*;
use crate::error::Error;
use crate::guard::StackLimit;
use crate::names::{Name, Names};
use crate::scope::{Scope, Use};

/// Deeper nodes are not indented further, so that the text grows in step with the tree.
const DEEPEST_INDENT: usize = 100;

/// The first line of each statement comes with its position.
pub fn print(code: &Code<'_>, names: &Names, stack_limit: StackLimit) -> Result<Vec<(Option<u32>, String)>, Error> {
    let mut printer =
        Printer { code, names, stack_limit, lines: Vec::new(), position: None, depth: 0, too_deep: false };
    printer.scope(code.scope);
    for import in &code.module.imports {
        let from = code.module.requests[import.request].specifier;
        printer.leaf(format_args!("Import {} from {from:?}", names.text(import.local)));
    }
    for export in &code.module.exports {
        match *export {
            Export::Local { exported, .. } | Export::Indirect { exported, .. } => {
                printer.leaf(format_args!("Export {exported}"))
            }
            Export::Star { request } => {
                printer.leaf(format_args!("Export * from {:?}", code.module.requests[request].specifier))
            }
        }
    }
    for (index, parameter) in code.parameters.iter().enumerate() {
        let is_rest = code.has_rest && index + 1 == code.parameters.len();
        printer.node(if is_rest { "Rest parameter" } else { "Parameter" }, |printer| printer.element(parameter));
    }
    code.body_scope.into_iter().for_each(|scope| printer.scope(scope));
    printer.statements(code.body);
    if printer.too_deep { Err(Error::too_deep(code.scope.start)) } else { Ok(printer.lines) }
}

struct Printer<'a> {
    code: &'a Code<'a>,
    names: &'a Names,
    stack_limit: StackLimit,
    lines: Vec<(Option<u32>, String)>,
    /// Of the statement whose first line is next.
    position: Option<u32>,
    depth: usize,
    too_deep: bool,
}

impl<'a> Printer<'a> {
    fn leaf(&mut self, title: impl Display) {
        self.lines.push((self.position.take(), format!("{:1$}{title}", "", 2 * self.depth.min(DEEPEST_INDENT))));
    }

    fn node(&mut self, title: impl Display, children: impl FnOnce(&mut Self)) {
        self.too_deep |= self.stack_limit.is_reached();
        if !self.too_deep {
            self.leaf(title);
            self.depth += 1;
            children(self);
            self.depth -= 1;
        }
    }

    fn parent<'e>(&mut self, title: impl Display, children: impl IntoIterator<Item = Expr<'e>>) {
        self.node(title, |this| children.into_iter().for_each(|child| this.expression(child)));
    }

    fn titled(&self, title: &str, name: Option<Name>) -> String {
        name.map_or(title.to_owned(), |name| format!("{title} {}", self.names.text(name)))
    }

    fn scope(&mut self, scope: &Scope<'_>) {
        for variable in scope.variables {
            let captured = if variable.uses.contains(Use::CAPTURED) { ", captured" } else { "" };
            self.leaf(format_args!("({:?} {}{captured})", variable.kind, self.names.text(variable.name)));
        }
    }

    fn function(&mut self, id: FunctionId) {
        let head = self.code.functions[id.0 as usize].head;
        self.leaf(self.titled(&format!("Function {} ({:?})", id.0, head.kind), head.name));
    }

    fn statements(&mut self, statements: &[Statement<'_>]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn block(&mut self, title: &str, block: &Block<'_>) {
        self.node(title, |this| {
            this.scope(block.scope);
            this.statements(block.body);
        });
    }

    fn statement(&mut self, statement: &Statement<'_>) {
        self.position = Some(statement.position);
        match statement.kind {
            StatementKind::Empty => self.leaf("Empty"),
            StatementKind::Debugger => self.leaf("Debugger"),
            StatementKind::Expression(expression) => self.expression(expression),
            StatementKind::Declaration(Declaration { kind, bindings }) => {
                self.node(format_args!("{kind:?}"), |this| bindings.iter().for_each(|binding| this.element(binding)));
            }
            StatementKind::Function(id) => self.function(id),
            StatementKind::Block(block) => self.block("Block", block),
            StatementKind::If { test, then, otherwise } => self.node("If", |this| {
                this.expression(test);
                [then].into_iter().chain(otherwise).for_each(|branch| this.statement(branch));
            }),
            StatementKind::For(head) => self.node("For", |this| {
                this.scope(head.scope);
                head.init.iter().for_each(|init| this.node("Init", |this| this.statement(init)));
                head.test.into_iter().for_each(|test| this.parent("Test", [test]));
                head.update.into_iter().for_each(|update| this.parent("Step", [update]));
                this.statement(head.body);
            }),
            StatementKind::DoWhile { body, test } => self.node("DoWhile", |this| {
                this.statement(body);
                this.expression(test);
            }),
            StatementKind::ForEach(head) => self.node(format_args!("For{:?}", head.iteration), |this| {
                this.scope(head.scope);
                this.element(&head.target);
                this.expression(head.subject);
                this.statement(head.body);
            }),
            StatementKind::Switch(switch) => self.node("Switch", |this| {
                this.expression(switch.subject);
                this.scope(switch.scope);
                for case in switch.cases {
                    this.node(if case.test.is_some() { "Case" } else { "Default" }, |this| {
                        case.test.into_iter().for_each(|test| this.expression(test));
                        this.statements(case.body);
                    });
                }
            }),
            StatementKind::Break(label) => self.leaf(self.titled("Break", label)),
            StatementKind::Continue(label) => self.leaf(self.titled("Continue", label)),
            StatementKind::Return(value) => self.parent("Return", value),
            StatementKind::Throw(value) => self.parent("Throw", [value]),
            StatementKind::Try(statement) => {
                self.block("Try", &statement.block);
                if let Some(catch) = &statement.catch {
                    self.node("Catch", |this| {
                        this.scope(catch.scope);
                        catch.parameter.into_iter().for_each(|parameter| this.pattern(parameter));
                        this.block("Block", &catch.block);
                    });
                }
                statement.finally.iter().for_each(|finally| self.block("Finally", finally));
            }
            StatementKind::With { object, body, .. } => self.node("With", |this| {
                this.expression(object);
                this.statement(body);
            }),
            StatementKind::Labelled { label, body } => {
                self.node(self.titled("Label", Some(label)), |this| this.statement(body))
            }
        }
    }

    fn element(&mut self, element: &Element<'_>) {
        self.pattern(element.pattern);
        element.initializer.into_iter().for_each(|initializer| self.parent("Initializer", [initializer]));
    }

    fn pattern(&mut self, pattern: Pattern<'_>) {
        match pattern {
            Pattern::Target(target) => self.expression(target),
            Pattern::Array(array) => self.node("ArrayPattern", |this| {
                for element in array.elements {
                    if let Some(element) = element { this.element(element) } else { this.leaf("Hole") }
                }
                array.rest.into_iter().for_each(|rest| this.node("Rest", |this| this.pattern(rest)));
            }),
            Pattern::Object(object) => self.node("ObjectPattern", |this| {
                object
                    .properties
                    .iter()
                    .for_each(|(key, element)| this.keyed("Property", *key, |this| this.element(element)));
                object.rest.into_iter().for_each(|rest| this.parent("Rest", [rest]));
            }),
        }
    }

    fn keyed(&mut self, title: &str, key: Key<'_>, value: impl FnOnce(&mut Self)) {
        match key {
            Key::Name(name) | Key::Private(name) => self.node(self.titled(title, Some(name)), value),
            Key::String(text) => self.node(format_args!("{title} {text:?}"), value),
            Key::Number(number) => self.node(format_args!("{title} {number}"), value),
            Key::Computed(key) => self.node(title, |this| {
                this.parent("Key", [key]);
                value(this);
            }),
        }
    }

    fn template(&mut self, template: &Template<'_>) {
        for (index, string) in template.strings.iter().enumerate() {
            self.leaf(format_args!("Text {:?}", string.raw));
            template.substitutions.get(index).into_iter().for_each(|substitution| self.expression(substitution));
        }
    }

    fn class(&mut self, class: &Class<'_>) {
        class.heritage.into_iter().for_each(|heritage| self.parent("Extends", [heritage]));
        class.constructor.into_iter().for_each(|id| self.function(id));
        for member in class.members {
            let side = if member.is_static { "Static" } else { "" };
            match member.kind {
                MemberKind::Method(key, kind, id) => {
                    self.keyed(&format!("{side}{kind:?}"), key, |this| this.function(id))
                }
                MemberKind::Field(key, value) => {
                    self.keyed(&format!("{side}Field"), key, |this| {
                        value.into_iter().for_each(|(_, value)| this.expression(value))
                    });
                }
                MemberKind::StaticBlock(block) => self.block("StaticBlock", &block),
            }
        }
    }

    fn property(&mut self, property: &Property<'_>) {
        match *property {
            Property::Value(key, value) => self.keyed("Property", key, |this| this.expression(value)),
            Property::Prototype(value) => self.parent("Prototype", [value]),
            Property::Method(key, kind, id) => self.keyed(&format!("{kind:?}"), key, |this| this.function(id)),
            Property::Spread(value) => self.parent("Spread", [value]),
        }
    }

    fn expression(&mut self, expression: Expr<'_>) {
        use ExprKind::*;
        match expression.kind {
            Null | This | NewTarget | ImportMeta | Super | Hole => self.leaf(format_args!("{:?}", expression.kind)),
            Boolean(truth) => self.leaf(truth),
            Number(number) => self.leaf(number),
            BigInt(text) => self.leaf(format_args!("{text}n")),
            String(text) => self.leaf(format_args!("{text:?}")),
            RegExp(text) => self.leaf(text),
            Identifier(name) => self.leaf(self.names.text(name)),
            Template(template) => self.node("Template", |this| this.template(template)),
            TaggedTemplate { tag, template } => self.node("TaggedTemplate", |this| {
                this.expression(tag);
                this.template(template);
            }),
            Array { elements, .. } => self.parent("Array", elements.iter().copied()),
            Object { properties, .. } => self.node("Object", |this| properties.iter().for_each(|it| this.property(it))),
            Function(id) => self.function(id),
            Class(class) => self.node(self.titled("Class", class.name), |this| this.class(class)),
            Member { object, name, .. } | PrivateMember { object, name, .. } => {
                self.parent(self.titled("Member", Some(name)), [object])
            }
            Index { object, index } => self.parent("Index", [object, index]),
            Spread(operand) => self.parent("Spread", [operand]),
            Optional(operand) => self.parent("Optional", [operand]),
            Chain(operand) => self.parent("Chain", [operand]),
            Call { callee, arguments } | Eval { callee, arguments, .. } => {
                self.parent("Call", [callee].iter().chain(arguments).copied())
            }
            New { callee, arguments } => self.parent("New", [callee].iter().chain(arguments).copied()),
            Import { specifier, options } => self.parent("Import", [specifier].into_iter().chain(options)),
            Unary { operator, operand } => self.parent(format_args!("{operator:?}"), [operand]),
            Update { increment, prefix, target } => {
                let (when, step) =
                    (if prefix { "Pre" } else { "Post" }, if increment { "Increment" } else { "Decrement" });
                self.parent(format_args!("{when}{step}"), [target]);
            }
            Binary { operator, left, right } => self.parent(format_args!("{operator:?}"), [left, right]),
            Logical { operator, left, right } => self.parent(format_args!("{operator:?}"), [left, right]),
            PrivateIn { name, object } => self.parent(self.titled("In", Some(name)), [object]),
            Conditional { test, then, otherwise } => self.parent("Conditional", [test, then, otherwise]),
            Assign { target, value } => self.node("Assign", |this| {
                this.pattern(target);
                this.expression(value);
            }),
            BinaryAssign { operator, target, value } => {
                self.parent(format_args!("{operator:?}Assign"), [target, value])
            }
            LogicalAssign { operator, target, value } => {
                self.parent(format_args!("{operator:?}Assign"), [target, value])
            }
            Sequence(items) => self.parent("Sequence", items.iter().copied()),
            Yield(operand) => self.parent("Yield", operand),
            YieldStar(operand) => self.parent("YieldStar", [operand]),
            Await(operand) => self.parent("Await", [operand]),
        }
    }
}
