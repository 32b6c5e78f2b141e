//! Reading the subject and testing what was read, in native code. Each test falls through if it holds.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I16X8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};

use super::Translator;
use crate::ast::{Assertion, Direction};
use crate::char_set::{CharSet, LINE_TERMINATORS, MAX_CODE_POINT, WORD};
use crate::peek::Peek;
use crate::program::{Set, Step};
use crate::unicode::case;

/// A set with more ranges than this, and more gaps too, is looked up instead of compared.
const MAX_COMPARED: usize = 2;

/// The same, for tests of a whole vector.
pub const MAX_VECTOR_COMPARED: usize = 4;

tierup_backend::helper_table! {
    struct Helpers;
    fn contains(set: &Set, c: u64) -> bool { set.contains(c as u32) }
}

fn within(set: &CharSet, first: u32, last: u32) -> CharSet {
    set.intersection(&CharSet::new([(first, last)]))
}

impl Translator<'_> {
    fn max_unit(&self) -> u32 {
        if self.wide { 0xFFFF } else { 0xFF }
    }

    /// The members of `set` that a unit of the subject can be.
    pub(super) fn units_in(&self, set: &CharSet) -> CharSet {
        within(set, 0, self.max_unit())
    }

    fn unit_address(&mut self, at: Value) -> Value {
        let offset = if self.wide { self.b.ins().ishl_imm_u(at, 1) } else { at };
        self.b.ins().iadd(self.text, offset)
    }

    pub(super) fn unit(&mut self, at: Value, ahead: i32) -> Value {
        let address = self.unit_address(at);
        if self.wide {
            self.b.ins().uload16(I64, MemFlagsData::trusted(), address, 2 * ahead)
        } else {
            self.b.ins().uload8(I64, MemFlagsData::trusted(), address, ahead)
        }
    }

    pub(super) fn look_up<T>(&mut self, table: *const T, index: Value) -> Value {
        let table = self.address(table);
        let address = self.b.ins().iadd(table, index);
        self.b.ins().uload8(I32, MemFlagsData::trusted(), address, 0)
    }

    fn table(&mut self, set: &CharSet) -> &Set {
        self.tables.entry(set.clone()).or_insert_with(|| Box::new(Set::new(set.clone())))
    }

    fn in_range(&mut self, c: Value, (first, last): (u32, u32)) -> Value {
        if first == last {
            return self.b.ins().icmp_imm_u(IntCC::Equal, c, i64::from(first));
        }
        let offset = self.plus(c, -i64::from(first));
        self.b.ins().icmp_imm_u(IntCC::UnsignedLessThanOrEqual, offset, i64::from(last - first))
    }

    /// Ends the block with a jump that depends on `c`, which is known to lie in `bounds`.
    fn branch_on_member(&mut self, c: Value, bounds: (u32, u32), set: &CharSet, yes: Block, no: Block) {
        let (inside, outside) = (within(set, bounds.0, bounds.1), within(&set.complement(), bounds.0, bounds.1));
        let (ranges, hit, miss) = if inside.ranges().len() <= outside.ranges().len() {
            (inside.ranges(), yes, no)
        } else {
            (outside.ranges(), no, yes)
        };
        if ranges.len() <= MAX_COMPARED || (bounds.0 > 0xFF && ranges.len() <= 4 * MAX_COMPARED) {
            for &range in ranges {
                let found = self.in_range(c, range);
                self.jump_if(found, hit);
            }
            return self.jump(miss);
        }
        let member = if bounds.0 > 0xFF {
            let table: *const Set = self.table(&inside);
            let table = self.address(table);
            Helpers::contains.call(&mut self.b, &[table, c]).expect("the helper has a result")
        } else {
            if bounds.1 > 0xFF {
                let above = self.b.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, c, 0xFF);
                self.rarely(above, |this| this.branch_on_member(c, (0x100, bounds.1), set, yes, no));
            }
            let table = self.table(&within(set, 0, 0xFF)).latin1.as_ptr();
            self.look_up(table, c)
        };
        self.b.ins().brif(member, yes, &[], no, &[]);
    }

    fn expect_unit(&mut self, at: Value, ahead: i32, set: &CharSet, otherwise: Block) {
        let (unit, next) = (self.unit(at, ahead), self.b.create_block());
        self.branch_on_member(unit, (0, self.max_unit()), set, next, otherwise);
        self.b.switch_to_block(next);
    }

    /// Tests the unit beside `at`. `at_edge` is where to go if the subject ends there.
    fn expect_neighbour(&mut self, at: Value, side: Direction, set: &CharSet, at_edge: Block, otherwise: Block) {
        if side == Direction::Forward {
            self.jump_on(at, IntCC::Equal, self.length, at_edge);
        } else {
            self.jump_on_constant(at, IntCC::Equal, 0, at_edge);
        }
        self.expect_unit(at, -i32::from(side == Direction::Backward), set, otherwise);
    }

    pub(super) fn expect_peek(&mut self, peek: &Peek, otherwise: Block) {
        if *peek != Peek::ANYTHING {
            let (at, admitted) = (self.at(), self.b.create_block());
            let at_end = if peek.end { admitted } else { otherwise };
            self.expect_neighbour(at, Direction::Forward, &peek.units(), at_end, otherwise);
            self.enter(admitted);
        }
    }

    /// Falls through if `at` lies between the halves of a surrogate pair.
    pub(super) fn expect_split_pair(&mut self, at: Value, otherwise: Block) {
        self.expect_neighbour(at, Direction::Forward, &CharSet::new([(0xDC00, 0xDFFF)]), otherwise, otherwise);
        self.expect_neighbour(at, Direction::Backward, &CharSet::new([(0xD800, 0xDBFF)]), otherwise, otherwise);
    }

    /// Moves past one character, or leaves the position alone and jumps.
    pub(super) fn step(&mut self, step: Step, otherwise: Block) {
        let (at, set) = (self.at(), &self.program.set(step.set).chars);
        let (stride, done) = (step.direction.stride(), self.b.create_block());
        if self.wide && step.pairs {
            let single = self.b.create_block();
            self.expect_neighbour(at, step.direction, &CharSet::new([(0xD800, 0xDFFF)]), otherwise, single);
            let middle = self.plus(at, stride);
            self.expect_split_pair(middle, single);
            let (lead, trail) = (self.unit(middle, -1), self.unit(middle, 0));
            let high = self.b.ins().ishl_imm_u(lead, 10);
            let sum = self.b.ins().iadd(high, trail);
            let c = self.plus(sum, 0x10000 - (0xD800 << 10) - 0xDC00);
            let member = self.b.create_block();
            self.branch_on_member(c, (0x10000, MAX_CODE_POINT), set, member, otherwise);
            self.b.switch_to_block(member);
            let next = self.plus(at, 2 * stride);
            self.go_to(next);
            self.jump(done);
            self.b.switch_to_block(single);
        }
        self.expect_neighbour(at, step.direction, set, otherwise, otherwise);
        let next = self.plus(at, stride);
        self.go_to(next);
        self.enter(done);
    }

    /// Compares several units with each load.
    pub(super) fn text(&mut self, units: &[u16], direction: Direction, otherwise: Block) {
        if units.iter().any(|&unit| u32::from(unit) > self.max_unit()) {
            self.jump(otherwise);
            let unreachable = self.b.create_block();
            return self.b.switch_to_block(unreachable);
        }
        let at = self.at();
        let next = self.plus(at, direction.stride() * units.len() as i64);
        self.jump_on(next, IntCC::UnsignedGreaterThan, self.length, otherwise);
        let address = self.unit_address(if direction == Direction::Forward { at } else { next });
        let bytes: Vec<u8> =
            units.iter().flat_map(|unit| unit.to_le_bytes().into_iter().take(1 + usize::from(self.wide))).collect();
        let size = 1 << bytes.len().min(8).ilog2();
        let ty = cranelift_codegen::ir::Type::int(8 * size as u16).expect("a size of 1, 2, 4 or 8 bytes");
        // The last load may overlap the one before it.
        for offset in (0..bytes.len()).step_by(size).map(|offset| offset.min(bytes.len() - size)) {
            let wanted = bytes[offset..][..size].iter().rfold(0, |word, &byte| word << 8 | i64::from(byte));
            let found = self.b.ins().load(ty, MemFlagsData::new().with_notrap(), address, offset as i32);
            let differs = self.b.ins().icmp_imm_u(IntCC::NotEqual, found, wanted);
            self.jump_if(differs, otherwise);
        }
        self.go_to(next);
    }

    pub(super) fn assert(&mut self, assertion: Assertion, otherwise: Block) {
        let (at, holds) = (self.at(), self.b.create_block());
        let terminators = CharSet::new(LINE_TERMINATORS);
        match assertion {
            Assertion::TextStart => self.jump_if(at, otherwise),
            Assertion::TextEnd => self.jump_on(at, IntCC::NotEqual, self.length, otherwise),
            Assertion::LineStart => self.expect_neighbour(at, Direction::Backward, &terminators, holds, otherwise),
            Assertion::LineEnd => self.expect_neighbour(at, Direction::Forward, &terminators, holds, otherwise),
            Assertion::WordBoundary { negated, folded } => {
                let word = if folded { case::close(&CharSet::new(WORD), true) } else { CharSet::new(WORD) };
                let (same, different) = if negated { (holds, otherwise) } else { (otherwise, holds) };
                let after_other = self.b.create_block();
                self.expect_neighbour(at, Direction::Backward, &word, after_other, after_other);
                self.expect_neighbour(at, Direction::Forward, &word, different, different);
                self.jump(same);
                self.b.switch_to_block(after_other);
                self.expect_neighbour(at, Direction::Forward, &word, same, same);
                self.jump(different);
                return self.b.switch_to_block(holds);
            }
        }
        self.enter(holds);
    }

    /// Moves a vector at a time to the first position where, for each `(offset, set)`, the unit at that offset is in
    /// the set. Stops early when too little of the subject is left to fill a vector.
    pub(super) fn skip_to(&mut self, places: &[(usize, CharSet)]) {
        let ty = if self.wide { I16X8 } else { I8X16 };
        let reach = places.iter().map(|place| place.0).max().unwrap_or(0) as i64 + i64::from(ty.lane_count());
        let done = self.b.create_block();
        let again = self.label();
        let at = self.at();
        let end = self.plus(at, reach);
        self.jump_on(end, IntCC::UnsignedGreaterThan, self.length, done);
        let address = self.unit_address(at);
        let wide = self.wide;
        let splat = |this: &mut Self, unit: u32| {
            let bytes = if wide { (unit as u16).to_le_bytes() } else { [unit as u8; 2] };
            let constant = this.b.func.dfg.constants.insert(bytes.repeat(8).into());
            this.b.ins().vconst(ty, constant)
        };
        let mut all = None;
        for (offset, set) in places {
            let offset = (offset * ty.lane_type().bytes() as usize) as i32;
            let units = self.b.ins().load(ty, MemFlagsData::new().with_notrap(), address, offset);
            let mut any = None;
            for &(first, last) in set.ranges() {
                let low = splat(self, first);
                let hit = if first == last {
                    self.b.ins().icmp(IntCC::Equal, units, low)
                } else {
                    let (above, span) = (self.b.ins().isub(units, low), splat(self, last - first));
                    self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, above, span)
                };
                any = Some(any.map_or(hit, |any| self.b.ins().bor(any, hit)));
            }
            let any = any.unwrap_or_else(|| splat(self, 0));
            all = Some(all.map_or(any, |all| self.b.ins().band(all, any)));
        }
        let mask = self.b.ins().vhigh_bits(I32, all.expect("there is a place to test"));
        let found = self.b.create_block();
        self.jump_if(mask, found);
        let next = self.plus(at, ty.lane_count().into());
        self.go_to(next);
        self.jump(again);
        self.b.switch_to_block(found);
        let lane = self.b.ins().ctz(mask);
        let lane = self.b.ins().uextend(I64, lane);
        let next = self.b.ins().iadd(at, lane);
        self.go_to(next);
        self.enter(done);
    }
}
