//! The sizes that small cells are rounded up to.

use crate::blocks::BLOCK_SIZE;

/// Larger cells take whole blocks.
pub const MAX_SMALL_SIZE: usize = BLOCK_SIZE / 2;
pub(crate) const COUNT: usize = 48;

/// Steps of 8 bytes up to 128, of 16 up to 256, then four steps for each doubling.
pub(crate) const SIZES: [usize; COUNT] = {
    let mut sizes = [0; COUNT];
    let (mut index, mut size) = (0, 8_usize);
    while index < COUNT {
        sizes[index] = size;
        size += match size {
            ..128 => 8,
            128..256 => 16,
            _ => (1 << size.ilog2()) / 4,
        };
        index += 1;
    }
    assert!(sizes[COUNT - 1] == MAX_SMALL_SIZE);
    sizes
};

static INDEX_BY_WORDS: [u8; MAX_SMALL_SIZE / 8 + 1] = {
    let mut table = [0; MAX_SMALL_SIZE / 8 + 1];
    let (mut words, mut index) = (0, 0);
    while words < table.len() {
        if words * 8 > SIZES[index] {
            index += 1;
        }
        table[words] = index as u8;
        words += 1;
    }
    table
};

#[inline(always)]
pub(crate) fn index_of(size: usize) -> usize {
    if size <= 128 { (size - 1) / 8 } else { INDEX_BY_WORDS[size.div_ceil(8)].into() }
}

/// The size of the cell that a request for `size` bytes gets.
#[inline(always)]
pub fn rounded_size(size: usize) -> usize {
    match size {
        ..=128 => size.next_multiple_of(8),
        129..=MAX_SMALL_SIZE => SIZES[index_of(size)],
        _ => size.next_multiple_of(4096),
    }
}
