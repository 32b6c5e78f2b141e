//! Table instructions. Single elements are reached inline, and ranges through the runtime.

use std::mem::offset_of;

use wasmparser::Operator;

use super::Lowering;
use super::ir::{Access, Op, Place, Region};
use crate::TrapKind;
use crate::runtime::{TableData, operations};
use crate::types::Kind;

impl Lowering<'_> {
    #[inline]
    pub(super) fn table(&mut self, operator: &Operator) -> bool {
        let index_kind = |table: u32| self.module.tables[table as usize].limits.index_kind();
        match *operator {
            Operator::TableGet { table } => {
                self.table_element_address(table, TrapKind::TableOutOfBounds);
                self.load_word(0, Region::Table);
            }
            Operator::TableSet { table } => {
                let value = self.spill(Kind::I64);
                self.table_element_address(table, TrapKind::TableOutOfBounds);
                self.get(value);
                self.emit(Op::Store(Access::WORD, Place::Pointer(0, Region::Table)));
            }
            Operator::TableSize { table } => {
                let kind = index_kind(table);
                self.table_length(table);
                self.narrow(kind);
            }
            Operator::TableGrow { table } => {
                let kind = index_kind(table);
                self.runtime(operations::table_grow, 2, &[table.into()], Some(Kind::I64));
                self.narrow(kind);
            }
            Operator::TableFill { table } => self.runtime(operations::table_fill, 3, &[table.into()], None),
            Operator::TableCopy { dst_table, src_table } => {
                self.runtime(operations::table_copy, 3, &[dst_table.into(), src_table.into()], None);
            }
            Operator::TableInit { elem_index, table } => {
                self.runtime(operations::table_init, 3, &[table.into(), elem_index.into()], None);
            }
            Operator::ElemDrop { elem_index } => self.runtime(operations::element_drop, 0, &[elem_index.into()], None),
            _ => return false,
        }
        true
    }

    /// The length of a table that cannot grow.
    fn fixed_length(&self, table: u32) -> Option<u64> {
        let limits = self.module.tables[table as usize].limits;
        limits.maximum.filter(|&maximum| maximum == limits.minimum)
    }

    fn table_length(&mut self, table: u32) {
        if let Some(length) = self.fixed_length(table) {
            return self.i64(length);
        }
        self.context_word(self.module.layout.table(table));
        self.load_word(offset_of!(TableData, length), Region::Table);
    }

    /// Replaces an index with the address of that element.
    pub(super) fn table_element_address(&mut self, table: u32, out_of_bounds: TrapKind) {
        self.widen(self.module.tables[table as usize].limits.index_kind());
        let index = self.keep(Kind::I64);
        self.table_length(table);
        self.numeric(Operator::I64GeU);
        self.emit(Op::TrapIf(out_of_bounds));
        self.context_word(self.module.layout.table(table));
        let region = if self.fixed_length(table).is_some() { Region::Fixed } else { Region::Table };
        self.load_word(offset_of!(TableData, base), region);
        self.get(index);
        self.with_i64(Operator::I64Shl, 3);
        self.numeric(Operator::I64Add);
    }
}
