//! Calls, `new`, `super(...)` and direct `eval`.

use std::rc::Rc;

use smallvec::SmallVec;
use tierup_syntax::ast::{Expr, ExprKind};
use tierup_syntax::{Context, Name, Span};

use super::literals::PropertyKey;
use super::references::Reference;
use super::{Argument, EvalSite, Generator};
use crate::{Constant, Instruction, Register, Registers, Runtime, Special, TypeTest};

/// Longer argument lists go through an array, so that frames stay small.
const MOST_ARGUMENT_REGISTERS: usize = 1024;

/// The most arguments that a call takes out of an array and passes in registers.
const MOST_UNPACKED: usize = 4;

#[derive(Clone, Copy)]
pub struct Callee {
    pub function: Register,
    pub this: Option<Register>,
    pub position: u32,
}

/// Evaluated arguments. For `new`, the first of a run is kept for the new object.
#[derive(Clone, Copy)]
enum List {
    Run(Registers),
    Array(Register),
}

fn needs_array(arguments: &[Expr<'_>]) -> bool {
    arguments.len() > MOST_ARGUMENT_REGISTERS
        || arguments.iter().any(|argument| matches!(argument.kind, ExprKind::Spread(_)))
}

impl<'a> Generator<'a> {
    /// The registers in the result keep their values while the source up to `until` is evaluated.
    fn callee(&mut self, callee: Expr<'a>, until: u32) -> Callee {
        let position = callee.span.start;
        match callee.kind {
            _ if self.must_stop() => Callee { function: Register::CALLEE, this: None, position },
            ExprKind::Member { .. } | ExprKind::PrivateMember { .. } | ExprKind::Index { .. } => {
                let (reference, function) = (self.reference(callee, until), self.temporary());
                match reference {
                    Reference::Property { object, key: PropertyKey::Name(name), position } => {
                        self.emit_at(position, Instruction::GetMethod { dst: function, object, name });
                    }
                    _ => self.load(&reference, function),
                }
                match reference {
                    Reference::Property { object: this, position, .. }
                    | Reference::Private { object: this, position, .. }
                    | Reference::Super { this, position, .. } => Callee { function, this: Some(this), position },
                    _ => unreachable!("the callee is a property"),
                }
            }
            ExprKind::Identifier(name) if self.resolve(name).holders.iter().any(|holder| holder.is_with) => {
                let (this, function) = (self.undefined(), self.temporary());
                let variable = self.variable(name, position, Some(this));
                self.load_variable(&variable, function, false);
                Callee { function, this: Some(this), position }
            }
            ExprKind::Optional(inner) => {
                let callee = self.callee(inner, until);
                self.end_chain_if_nullish(callee.function);
                callee
            }
            ExprKind::Chain(inner) => {
                let (this, function) = (self.undefined(), self.temporary());
                self.chain(function, Argument::Special(Special::Undefined), |generator, function| {
                    let callee = generator.callee(inner, until);
                    generator.copy(this, callee.this.unwrap_or(this));
                    generator.copy(function, callee.function);
                });
                Callee { function, this: Some(this), position }
            }
            _ => Callee { function: self.stable(callee, until), this: None, position },
        }
    }

    pub(super) fn call(&mut self, call: Expr<'a>, dst: Register) {
        let until = call.span.end;
        match call.kind {
            ExprKind::Call { callee, arguments } if matches!(callee.kind, ExprKind::Super) => {
                self.super_call(arguments, call.span, dst)
            }
            ExprKind::Call { callee, arguments } => {
                let callee = self.callee(callee, until);
                if arguments.iter().any(|argument| matches!(argument.kind, ExprKind::Identifier(Name::ARGUMENTS))) {
                    self.lend_arguments(callee);
                }
                if needs_array(arguments) || arguments.len() > if callee.this.is_some() { 2 } else { 3 } {
                    return self.with_arguments(0, arguments, &|this, list| this.call_with(callee, list, dst));
                }
                let registers: SmallVec<[_; 3]> =
                    arguments.iter().map(|argument| self.stable(argument, until)).collect();
                self.call_short(callee, &registers, dst);
            }
            ExprKind::Eval { callee, arguments, context } => {
                let callee = self.callee(callee, until);
                self.eval(callee, arguments, context, dst);
            }
            ExprKind::TaggedTemplate { tag, template } => {
                let callee = self.callee(tag, until);
                let cooked = template.strings.iter().map(|string| string.cooked.map(Into::into)).collect();
                let raw = template.strings.iter().map(|string| string.raw.into()).collect();
                let strings = self.asm.constant(Constant::Template { cooked, raw });
                let args = self.argument_run(1, template.substitutions);
                self.load_argument(args.first, strings.into());
                self.call_with(callee, List::Run(args), dst);
            }
            _ => unreachable!("the expression is a call"),
        }
    }

    /// The arguments in consecutive registers, after `reserved` that the caller fills.
    fn argument_run(&mut self, reserved: usize, arguments: &[Expr<'a>]) -> Registers {
        let run = self.temporaries(reserved + arguments.len());
        run.iter().skip(reserved).zip(arguments).for_each(|(dst, argument)| self.into(argument, dst));
        run
    }

    /// Evaluates the arguments, and has `finish` emit the call for each form that they may arrive in.
    fn with_arguments(&mut self, reserved: usize, arguments: &[Expr<'a>], finish: &dyn Fn(&mut Self, List)) {
        if !needs_array(arguments) {
            let run = self.argument_run(reserved, arguments);
            return finish(self, List::Run(run));
        }
        let (last, leading) = arguments.split_last().expect("there are arguments");
        let (ExprKind::Spread(spread), false) = (last.kind, needs_array(leading)) else {
            let array = self.argument_array(arguments);
            return finish(self, List::Array(array));
        };
        let fixed = self.argument_run(reserved, leading);
        let run = Registers { count: fixed.count + self.temporaries(MOST_UNPACKED).count, ..fixed };
        let (src, copy) = (self.value(spread), self.asm.label());
        self.asm.position = spread.span.start;
        self.unless(|target| Instruction::JumpIfFastIterable { src, target }, |this| this.jump(copy));
        self.unpack(src, run, finish, |this| {
            this.asm.bind(copy);
            let values = Registers { first: Register(fixed.first.0 + reserved as u16), count: leading.len() as u16 };
            let array = this.temporary();
            this.emit(Instruction::NewArray { dst: array, values });
            this.perform(Runtime::AppendSpread, &[array.into(), src.into()]);
            finish(this, List::Array(array));
        });
    }

    /// Moves a short array to the last [`MOST_UNPACKED`] registers of `run`. Each length then has an ordinary call,
    /// which has a cache and can be inlined.
    fn unpack(
        &mut self,
        array: Register,
        run: Registers,
        finish: &dyn Fn(&mut Self, List),
        too_long: impl FnOnce(&mut Self),
    ) {
        let (length, end, fixed) = (self.temporary(), self.asm.label(), run.count - MOST_UNPACKED as u16);
        let by_length: Vec<_> = (0..=MOST_UNPACKED).map(|_| self.asm.label()).collect();
        self.emit(Instruction::GetLength { dst: length, object: array });
        self.asm.switch(length, 0, by_length.clone());
        self.scoped(too_long);
        for (count, label) in (fixed..).zip(by_length) {
            self.jump(end);
            self.asm.bind(label);
            let args = Registers { count, ..run };
            for (index, dst) in (0..).zip(args.iter().skip(fixed.into())) {
                self.emit(Instruction::GetIndex { dst, object: array, index });
            }
            self.scoped(|this| finish(this, List::Run(args)));
        }
        self.asm.bind(end);
    }

    fn argument_array(&mut self, arguments: &[Expr<'a>]) -> Register {
        let array = self.temporary();
        self.array(arguments, array);
        array
    }

    pub(super) fn call_short(
        &mut self,
        Callee { function: callee, this, position }: Callee,
        arguments: &[Register],
        dst: Register,
    ) {
        let count = arguments.len() as u8;
        let [a, b, c] = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(Register::CALLEE));
        let instruction = match this {
            Some(this) => Instruction::CallMethod { count, dst, callee, this, a, b },
            None => Instruction::CallFunction { count, dst, callee, a, b, c },
        };
        self.emit_at(position, instruction);
    }

    /// Calls a function that the language, not the program, asks for.
    pub(super) fn call_method(&mut self, dst: Register, function: Register, this: Register, arguments: &[Register]) {
        self.call_short(Callee { function, this: Some(this), position: self.asm.position }, arguments, dst);
    }

    fn call_with(&mut self, Callee { function: callee, this, position }: Callee, list: List, dst: Register) {
        let this = this.unwrap_or_else(|| self.undefined());
        let instruction = match list {
            List::Run(args) => Instruction::Call { dst, callee, this, args },
            List::Array(array) => Instruction::CallSpread { dst, callee, this, array },
        };
        self.emit_at(position, instruction);
    }

    fn eval(&mut self, callee: Callee, arguments: &[Expr<'a>], context: Context, dst: Register) {
        let (array, text, end) = (self.argument_array(arguments), self.temporary(), self.asm.label());
        self.runtime(Runtime::IsEval, text, &[callee.function.into()]);
        self.unless(
            |target| Instruction::JumpIfTrue { src: text, target },
            |this| {
                this.call_with(callee, List::Array(array), dst);
                this.jump(end);
            },
        );
        self.emit(Instruction::GetLength { dst: text, object: array });
        self.unless(
            |target| Instruction::JumpIfTrue { src: text, target },
            |this| {
                this.load_special(dst, Special::Undefined);
                this.jump(end);
            },
        );
        self.emit(Instruction::GetIndex { dst: text, object: array, index: 0 });
        let site = Argument::Int(self.eval_sites.len() as i32);
        let environment = self.environment.closed_at(callee.position);
        self.eval_sites.push(Rc::new(EvalSite { names: self.unit.names.clone(), environment, context }));
        let scope = self.innermost_cell(array);
        self.asm.position = callee.position;
        self.runtime(Runtime::DirectEval, dst, &[text.into(), scope.into(), Register::CALLEE.into(), site]);
        self.asm.bind(end);
    }

    pub(super) fn new_expression(&mut self, callee: Expr<'a>, arguments: &[Expr<'a>], span: Span, dst: Register) {
        let callee = self.stable(callee, span.end);
        self.construct(callee, callee, arguments, span.start, dst);
    }

    fn construct(
        &mut self,
        callee: Register,
        new_target: Register,
        arguments: &[Expr<'a>],
        position: u32,
        dst: Register,
    ) {
        self.with_arguments(1, arguments, &|this, list| {
            this.asm.position = position;
            this.construct_with(callee, new_target, list, dst);
        });
    }

    /// Passes the arguments of the running function on, as a derived class's default constructor does.
    pub(super) fn construct_forwarding(&mut self, callee: Register, new_target: Register, dst: Register) {
        let (array, run) = (self.temporary(), self.temporaries(1 + MOST_UNPACKED));
        self.uses_arguments = true;
        self.emit(Instruction::NewRest { dst: array, skip: 0 });
        let finish = |this: &mut Self, list| this.construct_with(callee, new_target, list, dst);
        self.unpack(array, run, &finish, |this| finish(this, List::Array(array)));
    }

    fn construct_with(&mut self, callee: Register, new_target: Register, list: List, dst: Register) {
        let args = match list {
            List::Run(args) => args,
            List::Array(array) => {
                return self.runtime(Runtime::ConstructSpread, dst, &[callee.into(), new_target.into(), array.into()]);
            }
        };
        let result = self.temporary();
        self.emit(Instruction::CreateThis { dst: args.first, callee, new_target });
        self.emit(Instruction::Construct { dst: result, callee, new_target, args });
        self.emit(Instruction::ConstructResult { dst, result, this: args.first });
    }

    fn super_call(&mut self, arguments: &[Expr<'a>], span: Span, dst: Register) {
        let (object, new_target) = (self.implicit(Name::CALLEE), self.implicit(Name::NEW_TARGET));
        let (parent, result) = (self.temporary(), self.temporary());
        self.emit_at(span.start, Instruction::GetPrototype { dst: parent, object });
        self.construct(parent, new_target, arguments, span.start, result);
        let this = self.implicit(Name::THIS);
        self.unless(
            |target| Instruction::JumpIfSpecial { when: true, src: this, value: Special::Empty, target },
            |generator| generator.throw(Runtime::ThrowReferenceError, "Super constructor may only be called once"),
        );
        self.store_place(self.resolve(Name::THIS).place, Name::THIS, result);
        self.initialize_fields(result);
        self.copy(dst, result);
    }

    pub(super) fn initialize_fields(&mut self, this: Register) {
        if let Some(fields) = self.environment.fields {
            let initializer = self.fixed_slot(fields);
            self.call_method(initializer, initializer, this, &[]);
        }
    }

    pub(super) fn require_object(&mut self, src: Register, message: &str) {
        self.unless(
            |target| Instruction::JumpIfType { when: true, src, test: TypeTest::AnyObject, target },
            |this| this.throw(Runtime::ThrowTypeError, message),
        );
    }
}
