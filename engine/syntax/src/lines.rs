//! From byte offsets to the lines and columns that people and stack traces use.

use crate::text::{Text, line_end, line_terminator};

/// Both start at 1. Columns count UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

/// The index also counts code units up to every multiple of this many bytes, so that finding a column in a minified
/// file does not read its whole line.
const BLOCK: usize = 1024;

/// Methods take the same text that the index was built from.
#[derive(Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
    units_before_block: Vec<u32>,
}

impl LineIndex {
    pub fn new(source: &[u8]) -> LineIndex {
        let mut starts = vec![0];
        let mut end = line_end(source, 0);
        while end < source.len() {
            let start = end + line_terminator(&source[end..]);
            starts.push(start as u32);
            end = line_end(source, start);
        }
        let mut units_before_block = vec![0];
        let mut units = 0;
        for block in source.chunks(BLOCK) {
            units += code_units(block);
            units_before_block.push(units);
        }
        LineIndex { starts, units_before_block }
    }

    pub fn locate(&self, source: &[u8], offset: u32) -> LineColumn {
        let offset = offset.min(source.len() as u32);
        let line = self.starts.partition_point(|&start| start <= offset);
        let units_before = |offset: u32| {
            let block = offset as usize / BLOCK;
            self.units_before_block[block] + code_units(&source[block * BLOCK..offset as usize])
        };
        LineColumn { line: line as u32, column: units_before(offset) - units_before(self.starts[line - 1]) + 1 }
    }

    /// The text of a line that [`LineIndex::locate`] gave, without its terminator.
    pub fn line<'a>(&self, source: &'a [u8], line: u32) -> Text<'a> {
        let start = self.starts[line as usize - 1] as usize;
        Text(&source[start..line_end(source, start)])
    }
}

fn code_units(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| u32::from(byte & 0xC0 != 0x80) + u32::from(byte >= 0xF0)).sum()
}
