//! Finds the declared locals that are live at each label, so that a way out of a loop carries no others.

use super::ir::{Body, Call, Label, Local, Op};

pub(crate) struct Liveness {
    /// In each row.
    words: usize,
    /// One for each label.
    rows: Vec<u64>,
}

impl Liveness {
    pub fn of(body: &Body) -> Liveness {
        let words = body.declared_locals.div_ceil(64);
        let mut all = Liveness { words, rows: vec![0; words * body.labels.len()] };
        // A pass carries what is live once more round each loop.
        while all.pass(body) {}
        all
    }

    pub fn is_live(&self, label: Label, local: usize) -> bool {
        self.rows[label.0 as usize * self.words + local / 64] >> (local % 64) & 1 == 1
    }

    fn row(&mut self, Label(label): Label) -> &mut [u64] {
        &mut self.rows[label as usize * self.words..][..self.words]
    }

    /// Says whether anything more has become live at a loop.
    fn pass(&mut self, body: &Body) -> bool {
        let (mut live, mut has_grown) = (vec![0_u64; self.words], false);
        let add = |live: &mut [u64], more: &[u64]| live.iter_mut().zip(more).for_each(|(word, more)| *word |= more);
        for op in body.ops.iter().rev() {
            match *op {
                Op::LocalGet(Local(local)) | Op::LocalSet(Local(local)) | Op::LocalTee(Local(local)) => {
                    if let Some(word) = live.get_mut(local as usize / 64) {
                        *word = *word & !(1 << (local % 64)) | u64::from(matches!(op, Op::LocalGet(_))) << (local % 64);
                    }
                }
                Op::Bind(label) | Op::Loop(label, _) => {
                    has_grown |= matches!(op, Op::Loop(..)) && *self.row(label) != *live;
                    self.row(label).copy_from_slice(&live);
                }
                Op::Br(label) => live.copy_from_slice(self.row(label)),
                Op::BrIf(label) | Op::If { otherwise: label, .. } | Op::Call(Call { handler: Some(label), .. }) => {
                    add(&mut live, self.row(label));
                }
                Op::BrTable(ref range) => {
                    live.fill(0);
                    body.targets(range).iter().for_each(|&label| add(&mut live, self.row(label)));
                }
                Op::Return | Op::Trap(_) | Op::Throw | Op::Call(Call { is_tail: true, .. }) => live.fill(0),
                _ => {}
            }
        }
        has_grown
    }
}
