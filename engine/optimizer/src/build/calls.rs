//! Calls: finding out as much as possible about the callee, then inlining it or calling it as directly as can be.

use tierup_codegen::Helpers;
use tierup_vm::cache::CallState;
use tierup_vm::{Code, Gc, Kind, Value};

use super::Builder;
use crate::Reason;
use crate::ir::{Callee, Effect, Field, Location, Node, Op, Rep, Type};

/// A method lookup that gave more functions than this is not split into a call of each.
const MAX_TARGETS: usize = 4;
/// The most arguments that `apply` or a spread is unpacked into.
const MAX_UNPACKED: i32 = 16;

#[derive(Clone)]
pub(super) struct CallSite {
    pub callee: Node,
    pub this: Node,
    pub new_target: Option<Node>,
    pub arguments: Vec<Node>,
}

impl Builder<'_> {
    /// The code of a callee that is a constant, or a closure that was made in this graph.
    pub(super) fn code_of(&mut self, callee: Node) -> Option<Gc<Code>> {
        let is_visible = matches!(self.ir.graph[callee].op, Op::Constant(_) | Op::Allocate(_));
        let code = (is_visible && self.ir.is(callee, Type::FUNCTION)).then(|| self.load(Field::CODE, callee))?;
        self.known(code)?.as_gc()
    }

    /// The constants that a merged value may be.
    fn alternatives(&self, value: Node) -> Option<Vec<Node>> {
        let data = &self.ir.graph[value];
        let is_complete = data.op == Op::Phi && data.inputs.len() > 1 && !self.is_loop_phi(value);
        let mut inputs = data.inputs.to_vec();
        inputs.sort_unstable();
        inputs.dedup();
        let are_functions = inputs.iter().all(|&input| self.known(input).is_some_and(Value::is_callable));
        (is_complete && are_functions && inputs.len() <= MAX_TARGETS).then_some(inputs)
    }

    pub(super) fn call_instruction(&mut self, mut site: CallSite) -> Option<Node> {
        let cache = &*self.op().call_cache().expect("the instruction has a cache");
        if cache.state == CallState::NeverRan {
            self.unreached()?;
        }
        if self.known(site.callee).is_some() || self.code_of(site.callee).is_some() {
            return self.call(site);
        }
        if let Some(targets) = self.alternatives(site.callee) {
            let (&last, others) = targets.split_last()?;
            let call = |this: &mut Self, callee: Node| {
                this.narrow_owner(site.callee, callee);
                this.call(CallSite { callee, ..site.clone() })
            };
            return self.choose(|this, join| {
                for &callee in others {
                    let matches = this.ir.emit(Op::Same, &[site.callee, callee]);
                    this.case(join, matches, true, |this| call(this, callee))?;
                }
                call(this, last)
            });
        }
        let usual = cache.callee.as_function();
        match (cache.state, usual) {
            _ if self.keeps_failing(Reason::WrongCallee) => {}
            (CallState::OneCallee, _) if cache.callee.is_callable() && !self.has_failed(Reason::WrongCallee) => {
                site.callee = self.require_same(site.callee, cache.callee, Reason::WrongCallee);
            }
            (CallState::OneCallee | CallState::OneCode, Some(function)) => {
                self.require(site.callee, Type::FUNCTION, Reason::WrongCallee);
                let code = self.load(Field::CODE, site.callee);
                self.require_same(code, function.code(), Reason::WrongCallee);
                return self.call_code(function.code(), site);
            }
            _ => {}
        }
        self.call(site)
    }

    pub(super) fn call(&mut self, site: CallSite) -> Option<Node> {
        if let Some(code) = self.code_of(site.callee) {
            return self.call_code(code, site);
        }
        let Some(object) = self.known(site.callee).and_then(Value::as_object) else { return self.call_unknown(&site) };
        if self.vm.backend.settings().optimizer_intrinsics && !self.distrusts_site() && !self.lacks_stack() {
            if let Some(result) = self.intrinsic(object, &site) {
                return result;
            }
            if object.kind() == Kind::BoundFunction && site.new_target.is_none() && object.field(2).is_empty() {
                let (callee, this) = (self.constant(object.field(0)), self.constant(object.field(1)));
                if object.field(0).as_kind(Kind::BoundFunction).is_none() {
                    return self.call(CallSite { callee, this, ..site });
                }
            }
        }
        let is_local_native =
            object.native().is_some() && object.function_realm(self.vm).ok() == Some(self.frame().code.realm);
        if is_local_native && site.new_target.is_none() {
            let result = self.call_directly(object, &site);
            return result.unwrap_or_else(|| Some(self.call_native(&site, Effect::Anything, Type::VALUE)));
        }
        Some(self.call_slowly(&site))
    }

    /// Calls a built-in of this realm, which does no more than `effect` says.
    pub(super) fn call_native(&mut self, site: &CallSite, effect: Effect, ty: Type) -> Node {
        if effect != Effect::Fresh {
            self.act();
        }
        let callee = Callee { helper: &Helpers::call_native, effect, rep: Rep::Tagged, ty };
        self.call_with_list(callee, [site.callee, site.this, site.this], &site.arguments)
    }

    fn call_code(&mut self, code: Gc<Code>, site: CallSite) -> Option<Node> {
        match self.refusal_to_inline(code, &site) {
            None => return self.inline(code, site),
            Some(refusal) => self.note_kept_call(Some(code), refusal),
        }
        if let Some(target) = site.new_target {
            if !code.is_linked() {
                return Some(self.call_slowly(&site));
            }
            if code.linked().bytecode.uses_new_target {
                let vm = self.engine();
                self.store(Self::NEW_TARGET, &[vm, target]);
            }
        }
        let code = self.constant(code);
        Some(self.call_entry(code, &site))
    }

    fn call_entry(&mut self, code: Node, site: &CallSite) -> Node {
        let result = self.call_out(Op::Call, &[&[code, site.callee, site.this], &site.arguments[..]].concat());
        self.check_exception(result)
    }

    fn call_slowly(&mut self, site: &CallSite) -> Node {
        let helper = if site.new_target.is_some() { &Helpers::construct } else { &Helpers::call };
        let head = [site.callee, site.this, site.new_target.unwrap_or(site.this)];
        self.call_with_list(Callee::acting(helper, Type::VALUE), head, &site.arguments)
    }

    fn call_unknown(&mut self, site: &CallSite) -> Option<Node> {
        self.note_kept_call(None, crate::Refusal::ManyCallees);
        if site.new_target.is_some() {
            return Some(self.call_slowly(site));
        }
        self.choose(|this, join| {
            let is_function = this.test(site.callee, Type::FUNCTION);
            this.case(join, is_function, true, |this| {
                let code = this.load(Field::CODE, site.callee);
                Some(this.call_entry(code, site))
            })?;
            this.mark_cold();
            Some(this.call_slowly(site))
        })
    }

    /// The values of an array or arguments object that was made in this graph, if they are all still known.
    pub(super) fn unpack(&mut self, list: Node) -> Option<Vec<Node>> {
        let Op::Allocate(layout) = self.ir.graph[list].op else { return None };
        let (header, fields) = (self.ir.graph[layout].header, &self.ir.graph[layout].fields);
        let length = match header.kind {
            kind if kind == Kind::Array as u8 => Field::ARRAY_LENGTH,
            kind if kind == Kind::Arguments as u8 => {
                *fields.iter().find(|f| matches!(f.location, Location::Property(_)))?
            }
            _ => return None,
        };
        self.ir.facts.shapes_of(list).filter(|shapes| shapes.iter().eq([header.tag]))?;
        let length = self.ir.content(length, list).and_then(|length| self.known(length)?.as_int32());
        let elements = self.ir.content(Field::ELEMENTS, list)?;
        let item =
            |index| self.ir.content(Field::ELEMENT.at(index)?, elements).filter(|&item| self.ir.is(item, Type::VALUE));
        (0..length.filter(|&length| length <= MAX_UNPACKED)?).map(item).collect()
    }

    pub(super) fn call_spread(&mut self, callee: Node, this: Node, array: Node) -> Option<Node> {
        match self.unpack(array) {
            Some(arguments) => self.call_instruction(CallSite { callee, this, new_target: None, arguments }),
            None => Some(self.generic(&Helpers::call_spread, Type::VALUE, &[callee, this, array])),
        }
    }
}
