//! Which registers hold a value that may still be read. Deoptimization, loop entry and generators keep only those.

use smallvec::{SmallVec, smallvec};

use crate::{Bytecode, BytecodeOffset, Register, Role};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterSet(SmallVec<[u64; 2]>);

impl RegisterSet {
    pub fn new(register_count: u16) -> RegisterSet {
        RegisterSet(smallvec![0; usize::from(register_count).div_ceil(64)])
    }

    pub fn contains(&self, register: Register) -> bool {
        self.0[register.index() / 64] >> (register.0 % 64) & 1 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0[register.index() / 64] |= 1 << (register.0 % 64);
    }

    pub fn remove(&mut self, register: Register) {
        self.0[register.index() / 64] &= !(1 << (register.0 % 64));
    }

    pub fn union_with(&mut self, other: &RegisterSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word |= other);
    }

    pub fn iter(&self) -> impl Iterator<Item = Register> + '_ {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| Register((index * 64) as u16 + rest.trailing_zeros() as u16))
        })
    }
}

/// The live registers before each instruction. The callee register is always live.
pub struct Liveness {
    before: Vec<RegisterSet>,
}

impl Liveness {
    pub fn new(bytecode: &Bytecode) -> Liveness {
        let count = bytecode.instructions.len();
        let mut callee_only = RegisterSet::new(bytecode.register_count);
        callee_only.insert(Register::CALLEE);
        let mut handler_of = vec![None; count];
        for handler in bytecode.handlers.iter().rev() {
            handler_of[handler.start.index()..handler.end.index()].fill(Some(handler));
        }
        let mut before = vec![callee_only.clone(); count + 1];
        let mut again = true;
        while again {
            let (mut changed, mut looks_back) = (false, false);
            for (index, instruction) in bytecode.instructions.iter().enumerate().rev() {
                let mut live = if instruction.falls_through() { &before[index + 1] } else { &callee_only }.clone();
                bytecode.for_each_target(BytecodeOffset(index as u32), |target| {
                    looks_back |= target.index() <= index;
                    live.union_with(&before[target.index()]);
                });
                instruction.for_each_register(|register, role| {
                    if role == Role::Write {
                        live.remove(register);
                    }
                });
                if let Some(handler) = handler_of[index] {
                    looks_back |= handler.target.index() <= index;
                    let was_live = live.contains(handler.exception);
                    live.union_with(&before[handler.target.index()]);
                    if !was_live {
                        live.remove(handler.exception);
                    }
                }
                instruction.for_each_register(|register, role| {
                    if role == Role::Read {
                        live.insert(register);
                    }
                });
                changed |= live != before[index];
                before[index] = live;
            }
            again = changed && looks_back;
        }
        Liveness { before }
    }

    pub fn before(&self, offset: BytecodeOffset) -> &RegisterSet {
        &self.before[offset.index()]
    }
}
