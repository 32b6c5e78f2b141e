//! Collects instructions and resolves labels.
//!
//! Code that cannot be reached is dropped as it is emitted. Labels other than loop headers are only jumped to from
//! above, so one pass also finds the registers that may be read before they are written.

use rustc_hash::FxHashMap;

use crate::{
    Bytecode, BytecodeOffset, Constant, ConstantIndex, Handler, Instruction, Jump, JumpTable, Register, Role,
    TableIndex, Text,
};

/// Until [`Assembler::assemble`], a jump holds the number of its label.
pub type Label = Jump;

/// A set of the first 128 registers. Later ones are never known to be written.
#[derive(Clone, Copy, Default)]
pub struct Written(u128);

impl Written {
    const ALL: Written = Written(u128::MAX);

    fn bit(register: Register) -> u128 {
        1u128.checked_shl(register.0.into()).unwrap_or(0)
    }
}

struct LabelState {
    offset: usize,
    /// What every jump to it has written. `None` until there is one.
    written: Option<Written>,
}

/// Instructions that go in before the one at `index`. Labels and handler ranges at that index come after them.
pub struct Insertion {
    pub index: usize,
    pub instructions: Vec<Instruction>,
}

/// The start of a range whose exceptions are caught.
#[derive(Clone, Copy)]
pub struct RangeStart {
    index: usize,
    written: Written,
}

#[derive(Default)]
pub struct Assembler {
    instructions: Vec<Instruction>,
    positions: Vec<u32>,
    labels: Vec<LabelState>,
    handlers: Vec<(usize, usize, Label, Register)>,
    tables: Vec<(i32, Vec<Label>)>,
    pub constants: Vec<Constant>,
    strings: FxHashMap<Text, ConstantIndex>,
    numbers: FxHashMap<u64, ConstantIndex>,
    unreachable: bool,
    written: Written,
    read_unwritten: Written,
    /// The highest index that something other than an instruction refers to.
    last_marked: usize,
    /// The source position of the instructions being emitted.
    pub position: u32,
}

impl Assembler {
    pub fn emit(&mut self, instruction: Instruction) {
        if self.unreachable {
            return;
        }
        let mut writes = 0;
        instruction.for_each_register(|register, role| match role {
            Role::Read => self.read_unwritten.0 |= Written::bit(register) & !self.written.0,
            Role::Write => writes |= Written::bit(register),
        });
        self.written.0 |= writes;
        if let Some(label) = instruction.jump() {
            self.reach(label, self.written);
        }
        self.unreachable = !instruction.falls_through();
        self.instructions.push(instruction);
        self.positions.push(self.position);
    }

    pub fn is_reachable(&self) -> bool {
        !self.unreachable
    }

    /// The index of the next instruction.
    pub fn mark(&mut self) -> usize {
        self.last_marked = self.instructions.len();
        self.last_marked
    }

    pub fn may_be_read_unwritten(&self, register: Register) -> bool {
        Written::bit(register) & !self.read_unwritten.0 == 0
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState { offset: 0, written: None });
        Jump(self.labels.len() as i32 - 1)
    }

    fn reach(&mut self, label: Label, written: Written) {
        self.labels[label.0 as usize].written.get_or_insert(Written::ALL).0 &= written.0;
    }

    pub fn bind(&mut self, label: Label) {
        let jumps_here = self.instructions.last() == Some(&Instruction::Jump { target: label });
        if jumps_here && self.last_marked < self.instructions.len() {
            self.instructions.pop();
            self.positions.pop();
        }
        if let Some(written) = self.labels[label.0 as usize].written {
            self.written.0 = if self.unreachable { written.0 } else { written.0 & self.written.0 };
            self.unreachable = false;
            self.mark();
        }
        self.labels[label.0 as usize].offset = self.instructions.len();
    }

    /// A label for the next instruction, for jumps that are emitted later.
    pub fn label_here(&mut self) -> Label {
        self.mark();
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn table(&mut self, first: i32, targets: Vec<Label>) -> TableIndex {
        self.tables.push((first, targets));
        TableIndex(self.tables.len() as u32 - 1)
    }

    pub fn switch(&mut self, src: Register, first: i32, targets: Vec<Label>) {
        if self.is_reachable() {
            targets.iter().for_each(|&label| self.reach(label, self.written));
            let table = self.table(first, targets);
            self.emit(Instruction::Switch { src, table });
        }
    }

    pub fn start_range(&mut self) -> RangeStart {
        RangeStart { index: self.mark(), written: self.written }
    }

    /// Ends a range, and gives the label at which its exceptions arrive in `exception`.
    pub fn end_range(&mut self, start: RangeStart, exception: Register) -> Label {
        let (end, target) = (self.mark(), self.label());
        if start.index < end {
            self.reach(target, Written(start.written.0 | Written::bit(exception)));
            self.handlers.push((start.index, end, target, exception));
        }
        target
    }

    pub fn constant(&mut self, constant: Constant) -> ConstantIndex {
        self.constants.push(constant);
        ConstantIndex(self.constants.len() as u32 - 1)
    }

    pub fn string(&mut self, text: Text) -> ConstantIndex {
        *self.strings.entry(text).or_insert_with_key(|text| {
            self.constants.push(Constant::String(text.clone()));
            ConstantIndex(self.constants.len() as u32 - 1)
        })
    }

    pub fn number(&mut self, value: f64) -> ConstantIndex {
        *self.numbers.entry(value.to_bits()).or_insert_with(|| {
            self.constants.push(Constant::Number(value));
            ConstantIndex(self.constants.len() as u32 - 1)
        })
    }

    /// The instructions, handlers and tables of the function. `insertions` are sorted, and hold no jumps but `Switch`.
    /// `prefix` goes before everything, and its jumps are already relative.
    pub fn assemble(&self, prefix: &[Instruction], start_position: u32, insertions: &[Insertion]) -> Bytecode {
        let mut code = Bytecode { instructions: prefix.to_vec(), ..Bytecode::default() };
        code.positions.resize(prefix.len(), start_position);
        let mut shifts = vec![prefix.len()];
        let mut copied = 0;
        for (end, inserted) in
            insertions.iter().map(|it| (it.index, &it.instructions[..])).chain([(self.instructions.len(), &[][..])])
        {
            code.instructions.extend_from_slice(&self.instructions[copied..end]);
            code.positions.extend_from_slice(&self.positions[copied..end]);
            code.instructions.extend_from_slice(inserted);
            code.positions.resize(code.instructions.len(), code.positions.last().copied().unwrap_or(start_position));
            shifts.push(code.instructions.len() - end);
            copied = end;
        }
        let moved = |index: usize| index + shifts[insertions.partition_point(|it| it.index <= index)];
        let target = |label: Label| moved(self.labels[label.0 as usize].offset);

        for (index, instruction) in code.instructions.iter_mut().enumerate() {
            let relative = |label: Label| Jump(target(label) as i32 - index as i32);
            if let Instruction::Switch { table, .. } = instruction {
                let (first, labels) = &self.tables[table.index()];
                *table = TableIndex(code.jump_tables.len() as u32);
                code.jump_tables
                    .push(JumpTable { first: *first, targets: labels.iter().copied().map(relative).collect() });
            } else if let Some(jump) = instruction.jump_mut().filter(|_| index >= prefix.len()) {
                *jump = relative(*jump);
            }
        }
        shorten_jumps(&mut code);
        let offset = |index: usize| BytecodeOffset(index as u32);
        code.handlers.extend(self.handlers.iter().map(|&(start, end, label, exception)| Handler {
            start: offset(moved(start)),
            end: offset(moved(end)),
            target: offset(target(label)),
            exception,
        }));
        code
    }
}

/// Makes a `Jump` to a `Jump` or to a return do what that does. Going backwards shortens whole chains in one pass.
fn shorten_jumps(code: &mut Bytecode) {
    for index in (0..code.instructions.len()).rev() {
        let Instruction::Jump { target: Jump(distance @ 1..) } = code.instructions[index] else { continue };
        code.instructions[index] = match code.instructions[index + distance as usize] {
            Instruction::Jump { target } => Instruction::Jump { target: Jump(distance + target.0) },
            exit @ (Instruction::Return { .. } | Instruction::ReturnUndefined {}) => exit,
            _ => continue,
        };
    }
}
