//! The native form of the scanner: the loop that tries the pattern at each promising position.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::characters::MAX_VECTOR_COMPARED;
use super::{Outcome, Translator};
use crate::ast::UNBOUNDED;
use crate::char_set::CharSet;
use crate::program::Slot;

/// A place in the window is worth a vector search if it admits no more Latin-1 units than this.
const MAX_SELECTIVE: usize = 26;

/// How many positions the table examines after each stop of the vector search, which is slower where stops are dense.
const STRETCH: i64 = 16;

impl Translator<'_> {
    pub(super) fn search(&mut self, start: Value, unicode: bool) {
        let scanner = &self.program.scanner;
        let (no_match, next_start) = (self.exit(Outcome::NoMatch), self.b.create_block());
        self.go_to(start);
        let scan = self.label();
        self.find_candidate();
        let (at, base) = (self.at(), self.stack_base());
        self.set_slot(Slot(0), at);
        self.b.def_var(self.stack, base);
        if self.wide && unicode && !scanner.anchored {
            self.expect_split_pair(at, self.blocks[0]);
            self.jump(next_start);
        } else {
            self.jump(self.blocks[0]);
        }

        self.b.switch_to_block(self.attempt_failed);
        if scanner.anchored {
            return self.jump(no_match);
        }
        self.poll();
        let failed = self.slot(Slot(0));
        self.go_to(failed);
        if let Some(step) = scanner.hopeless {
            self.steps(step, UNBOUNDED, None);
            let end = self.at();
            self.jump_on(end, IntCC::NotEqual, failed, scan);
        }
        self.enter(next_start);
        let at = self.at();
        let next = self.plus(at, 1);
        self.go_to(next);
        self.jump_on(at, IntCC::Equal, self.length, no_match);
        self.jump(scan);
    }

    /// The places of the window that rule out the most, at most two.
    fn selective_places(&self) -> Vec<(usize, CharSet)> {
        let window = &self.program.scanner.window;
        let size = |place: usize| window[place].bytes().count();
        let places = window.iter().map(|peek| self.units_in(&peek.units())).enumerate();
        let mut places: Vec<_> = places
            .filter(|(at, set)| size(*at) <= MAX_SELECTIVE && set.ranges().len() <= MAX_VECTOR_COMPARED)
            .collect();
        places.sort_by_key(|place| size(place.0));
        if places.len() > 2 {
            // Of those that tie for second, the one furthest on depends least on the first.
            let last_tied = places.iter().rposition(|place| size(place.0) == size(places[1].0)).unwrap_or(1);
            places.swap(1, last_tied);
            places.truncate(2);
        }
        places
    }

    /// Does what `Scanner::find` does.
    fn find_candidate(&mut self) {
        let scanner = &self.program.scanner;
        let Some(last) = scanner.window.len().checked_sub(1) else { return };
        let places = self.selective_places();
        let restart = self.label();
        let mut end = self.length;
        if !places.is_empty() {
            self.skip_to(&places);
            let at = self.at();
            let stretch_end = self.plus(at, STRETCH + last as i64);
            end = self.b.ins().umin(stretch_end, self.length);
        }
        let (state, nothing_fits) = (self.b.declare_var(I32), self.b.ins().iconst(I32, 0xFF));
        self.b.def_var(state, nothing_fits);
        let (ended, found) = (self.b.create_block(), self.b.create_block());
        let again = self.label();
        let at = self.at();
        self.jump_on(at, IntCC::Equal, end, ended);
        let mut index = self.unit(at, 0);
        if self.wide {
            let above_latin1 = self.b.ins().iconst(I64, 256);
            index = self.b.ins().umin(index, above_latin1);
        }
        let mut excluded = self.look_up(scanner.excluded.as_ptr(), index);
        if last > 0 {
            let before = self.b.use_var(state);
            let shifted = self.b.ins().ishl_imm_u(before, 1);
            let after = self.b.ins().bor(shifted, excluded);
            self.b.def_var(state, after);
            excluded = self.b.ins().band_imm_u(after, 1 << last);
        }
        let next = self.plus(at, 1);
        self.go_to(next);
        self.b.ins().brif(excluded, again, &[], found, &[]);

        self.b.switch_to_block(ended);
        if places.is_empty() {
            self.jump(self.exit(Outcome::NoMatch));
        } else {
            self.jump_on(end, IntCC::Equal, self.length, self.exit(Outcome::NoMatch));
            let unexamined = self.plus(end, -(last as i64));
            self.go_to(unexamined);
            self.jump(restart);
        }
        self.b.switch_to_block(found);
        let start = self.plus(next, -(last as i64) - 1);
        self.go_to(start);
    }
}
