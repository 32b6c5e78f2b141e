//! Tests and branches in baseline code.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use tierup_bytecode::{Comparison, Instruction, Jump, Operand, Register};
use tierup_vm::JsString;
use tierup_vm::cache::Seen;

use super::compile::Compiler;
use super::plan::Fast;
use crate::{Helpers, Type};

impl Compiler<'_> {
    /// Emits the instruction if it is a test or a branch, and says whether it was.
    pub fn branching(&mut self, instruction: Instruction, fast: &Fast) -> bool {
        use Instruction as I;
        let seen = if let Fast::Seen(seen) = *fast { seen } else { Seen::empty() };
        match (instruction, fast) {
            (I::Jump { target }, _) => {
                self.code.jump(self.target(target), &[]);
                self.is_open = false;
            }
            (I::JumpIfTrue { src, target }, _) => {
                self.branch(true, target, |this, yes, no| this.truth(src, seen, yes, no))
            }
            (I::JumpIfFalse { src, target }, _) => {
                self.branch(false, target, |this, yes, no| this.truth(src, seen, yes, no))
            }
            (I::Not { dst, src }, _) => self.materialize(false, dst, |this, yes, no| this.truth(src, seen, yes, no)),
            (I::Compare { op, dst, lhs, rhs, when }, _) => {
                self.materialize(when, dst, |this, yes, no| {
                    this.compare(op, lhs, Operand::Register(rhs), seen, yes, no)
                });
            }
            (I::JumpIfSpecial { when, src, value, target }, _) => {
                self.branch_on_type(src, Type::of_special(value), when, target)
            }
            (I::JumpIfNullish { when, src, target }, _) => self.branch_on_type(src, Type::NULLISH, when, target),
            (I::JumpIfType { when, src, test, target }, _) => {
                self.branch_on_type(src, Type::of_test(test), when, target)
            }
            (I::JumpIfString { when, src, target, .. }, &Fast::Constant(atom, _)) => {
                self.branch(when, target, |this, yes, no| this.is_string(src, atom, yes, no));
            }
            (I::Switch { src, table }, _) => {
                let (table, next) = (&self.job.jump_tables[table.index()], self.code.block());
                let value = self.read_int32(Operand::Register(src));
                let index = self.code.ins().iadd_imm_s(value, i64::from(table.first.wrapping_neg()));
                let targets: Vec<Block> = table.targets.iter().map(|&jump| self.target(jump)).collect();
                self.code.jump_through_table(index, next, &targets);
                self.code.switch_to(next);
            }
            _ => {
                let Some((op, lhs, rhs, when, target)) = instruction.as_compare_branch() else { return false };
                self.branch(when, target, |this, yes, no| this.compare(op, lhs, rhs, seen, yes, no));
            }
        }
        true
    }

    /// Jumps if `test`, which ends in a jump to one of the two blocks that it is given, comes out as `when`.
    fn branch(&mut self, when: bool, target: Jump, test: impl FnOnce(&mut Self, Block, Block)) {
        let (target, next) = (self.target(target), self.code.block());
        if when {
            test(self, target, next)
        } else {
            test(self, next, target)
        }
        self.code.switch_to(next);
    }

    /// Writes whether `test` comes out as `when`.
    fn materialize(&mut self, when: bool, dst: Register, test: impl FnOnce(&mut Self, Block, Block)) {
        let (yes, no, (done, result)) = (self.code.block(), self.code.block(), self.code.merge(types::I64));
        test(self, yes, no);
        for (block, outcome) in [(yes, true), (no, false)] {
            self.code.switch_to(block);
            let value = self.code.constant((outcome == when).into());
            self.code.jump(done, &[value]);
        }
        self.code.switch_to(done);
        self.write(dst, result, Type::BOOLEAN);
    }

    fn branch_on_type(&mut self, src: Register, wanted: Type, when: bool, target: Jump) {
        let (value, known) = (self.read(src), self.known(src).ty);
        // `Construct`'s `this` and bindings that are not initialized are empty, and only this test may see that.
        let known = if known == Type::EMPTY { Type::all() } else { known };
        self.branch(when, target, |this, yes, no| this.code.branch_on_type(value, wanted, known, yes, no));
        let narrowed = if when { known - wanted } else { known & wanted };
        if !(narrowed - Type::EMPTY).is_empty() {
            self.known(src).ty = narrowed;
        }
    }

    /// Goes on in a new block unless `value` is of type `wanted`.
    fn jump_if_type(&mut self, value: Value, wanted: Type, known: Type, target: Block) {
        let next = self.code.block();
        self.code.branch_on_type(value, wanted, known, target, next);
        self.code.switch_to(next);
    }

    /// `seen` has the kinds of value other than booleans that have been tested here.
    fn truth(&mut self, src: Register, seen: Seen, yes: Block, no: Block) {
        let (value, known) = (self.read(src), self.known(src).ty);
        if known == Type::INT32 {
            let int = self.read_int32(Operand::Register(src));
            return self.code.branch(int, yes, no);
        }
        if Type::BOOLEAN.contains(known) {
            return self.code.branch_on_type(value, Type::TRUE, Type::BOOLEAN, yes, no);
        }
        for (kind, ty) in [(Seen::INT32, Type::INT32), (Seen::STRING, Type::STRING)] {
            if seen.contains(kind) {
                let (matching, others) = (self.code.block(), self.code.block());
                self.code.branch_on_type(value, ty, Type::VALUE, matching, others);
                self.code.switch_to(matching);
                let nonzero = match ty {
                    Type::INT32 => self.code.unbox_int32(value),
                    _ => self.code.load(types::I32, value, JsString::LENGTH_OFFSET as i32),
                };
                self.code.branch(nonzero, yes, no);
                self.code.switch_to(others);
            }
        }
        if seen.contains(Seen::OBJECT) {
            self.jump_if_type(value, Type::OBJECT, Type::VALUE, yes);
        }
        if seen.contains(Seen::ODDBALL) {
            self.jump_if_type(value, Type::NULLISH, Type::VALUE, no);
        }
        self.jump_if_type(value, Type::TRUE, Type::VALUE, yes);
        let miss = self.miss();
        self.code.branch_on_type(value, Type::FALSE, Type::VALUE, no, miss);
    }

    fn is_string(&mut self, src: Register, atom: u64, yes: Block, no: Block) {
        let (value, atom) = (self.read(src), self.code.word(atom));
        let is_same = self.code.ins().icmp(IntCC::Equal, value, atom);
        self.code.jump_if(is_same, yes);
        let (string, spelt_out) = (self.code.block(), self.code.cold_block());
        self.code.branch_on_type(value, Type::STRING, Type::VALUE, string, no);
        self.code.switch_to(string);
        let is_atom = self.code.string_flag(value, JsString::ATOM);
        self.code.branch(is_atom, no, spelt_out);
        self.code.switch_to(spelt_out);
        let [length, wanted] =
            [value, atom].map(|string| self.code.load(types::I32, string, JsString::LENGTH_OFFSET as i32));
        let differs = self.code.ins().icmp(IntCC::NotEqual, length, wanted);
        self.code.jump_if(differs, no);
        let is_equal = self.code.call_preserving(&Helpers::strict_equals, &[value, atom]);
        self.code.branch(is_equal, yes, no);
    }

    fn compare(&mut self, op: Comparison, lhs: Register, rhs: Operand, seen: Seen, yes: Block, no: Block) {
        let (signed, float) = match op {
            Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Comparison::LessEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Comparison::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            Comparison::GreaterEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
            Comparison::Equal | Comparison::StrictEqual => (IntCC::Equal, FloatCC::Equal),
        };
        let outcome = if seen == Seen::INT32 {
            let (x, y) = (self.read_int32(Operand::Register(lhs)), self.read_int32(rhs));
            self.code.ins().icmp(signed, x, y)
        } else if (Seen::INT32 | Seen::DOUBLE).contains(seen) {
            let (x, y) = (self.read_float64(Operand::Register(lhs)), self.read_float64(rhs));
            self.code.ins().fcmp(float, x, y)
        } else {
            return self.equality(op == Comparison::StrictEqual, lhs, rhs, seen, yes, no);
        };
        self.code.branch(outcome, yes, no);
    }

    /// Equality of values that are not all numbers. It settles the cases in which identity decides.
    fn equality(&mut self, is_strict: bool, lhs: Register, rhs: Operand, seen: Seen, yes: Block, no: Block) {
        let (x, y, right) = (self.read(lhs), self.read_operand(rhs), self.type_of(rhs) - Type::EMPTY);
        let (identity, miss) = (self.code.block(), self.miss());
        let both = |this: &mut Self, ty: Type, target: Block| {
            let (first, others) = (this.code.block(), this.code.block());
            this.code.branch_on_type(x, ty, Type::VALUE, first, others);
            this.code.switch_to(first);
            this.code.branch_on_type(y, ty, right, target, others);
            this.code.switch_to(others);
        };
        if seen.contains(Seen::INT32) {
            both(self, Type::INT32, identity);
        }
        let strings = seen.contains(Seen::STRING).then(|| self.code.block());
        strings.inspect(|&strings| both(self, Type::STRING, strings));
        if is_strict {
            let by_identity = Type::OBJECT | Type::BOOLEAN | Type::NULLISH;
            self.jump_if_type(x, by_identity, Type::VALUE, identity);
            self.code.branch_on_type(y, by_identity, right, no, miss);
        } else {
            both(self, Type::OBJECT, identity);
            both(self, Type::BOOLEAN, identity);
            both(self, Type::NULLISH, yes);
            self.jump_if_type(x, Type::NULLISH, Type::VALUE, no);
            self.code.branch_on_type(y, Type::NULLISH, right, no, miss);
        }
        if let Some(strings) = strings {
            self.code.switch_to(strings);
            let [left, right] = [x, y].map(|string| self.code.string_flag(string, JsString::ATOM));
            let are_atoms = self.code.ins().band(left, right);
            self.code.jump_if(are_atoms, identity);
            let [left, right] = [x, y].map(|string| self.code.load(types::I32, string, JsString::LENGTH_OFFSET as i32));
            let differs = self.code.ins().icmp(IntCC::NotEqual, left, right);
            self.code.branch(differs, no, miss);
        }
        self.code.switch_to(identity);
        let is_same = self.code.ins().icmp(IntCC::Equal, x, y);
        self.code.branch(is_same, yes, no);
    }
}
