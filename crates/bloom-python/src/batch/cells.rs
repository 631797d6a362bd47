//! Values of one width, a fixed distance apart.

use std::ops::Range;

/// Rows to read, in order.
pub(super) trait Rows: ExactSizeIterator<Item = usize> {}

impl<I: ExactSizeIterator<Item = usize>> Rows for I {}

/// One cell of `width` bytes for each row.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub(super) bytes: &'a [u8],
    /// Where the cell of row 0 starts.
    pub(super) first: usize,
    pub(super) stride: isize,
    pub(super) width: usize,
}

impl<'a> Cells<'a> {
    /// Cells that lie end to end from the start of `bytes`.
    pub(super) fn packed(bytes: &'a [u8], width: usize) -> Self {
        let stride = width as isize;
        Self {
            bytes,
            first: 0,
            stride,
            width,
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> &'a [u8] {
        &self.bytes[self.start(row)..][..self.width]
    }

    /// [`get`](Self::get), where the width is known to be `N`.
    #[inline(always)]
    pub(super) fn array<const N: usize>(&self, row: usize) -> &'a [u8; N] {
        let cell = self.bytes[self.start(row)..].first_chunk();
        cell.expect("the cells cover every row")
    }

    /// The cells of `rows`, if they lie end to end.
    pub(super) fn adjoining(&self, rows: &Range<usize>) -> Option<&'a [u8]> {
        (self.stride == self.width as isize)
            .then(|| &self.bytes[self.start(rows.start)..self.start(rows.end)])
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.first.wrapping_add_signed(row as isize * self.stride)
    }
}

/// Integers of 1, 2, 4 or 8 bytes.
#[derive(Clone, Copy)]
pub(super) struct Integers<'a> {
    pub(super) cells: Cells<'a>,
    pub(super) is_signed: bool,
    /// Whether their byte order is not the machine's.
    pub(super) is_swapped: bool,
}

impl<'a> Integers<'a> {
    /// The integers of `rows` where they lie, if they are already a slice of words.
    pub(super) fn in_place(&self, rows: &Range<usize>) -> Option<&'a [u64]> {
        let is_native = self.cells.width == 8 && !self.is_swapped;
        bytemuck::try_cast_slice(self.cells.adjoining(rows).filter(|_| is_native)?).ok()
    }

    /// The integers of `rows`, which lie side by side, each widened to 64 bits.
    pub(super) fn widen(&self, rows: Range<usize>) -> Vec<u64> {
        // The compiler vectorises a loop over a slice, but not one that looks up each row.
        let Some(bytes) = self.cells.adjoining(&rows) else {
            return self.gather(rows);
        };
        match self.cells.width {
            1 => self.words(bytes.as_chunks::<1>().0.iter()),
            2 => self.words(bytes.as_chunks::<2>().0.iter()),
            4 => self.words(bytes.as_chunks::<4>().0.iter()),
            _ => self.words(bytes.as_chunks::<8>().0.iter()),
        }
    }

    /// The integers of any `rows`, each widened to 64 bits.
    pub(super) fn gather(&self, rows: impl Rows) -> Vec<u64> {
        let cells = self.cells;
        match cells.width {
            1 => self.words(rows.map(|row| cells.array::<1>(row))),
            2 => self.words(rows.map(|row| cells.array::<2>(row))),
            4 => self.words(rows.map(|row| cells.array::<4>(row))),
            _ => self.words(rows.map(|row| cells.array::<8>(row))),
        }
    }

    fn words<const N: usize>(&self, cells: impl Iterator<Item = &'a [u8; N]>) -> Vec<u64> {
        let spare_bits = 64 - 8 * N;
        let is_big_endian = self.is_swapped != cfg!(target_endian = "big");
        let sign_bit = u64::from(self.is_signed) << (8 * N - 1);
        let extend_sign = |word: u64| (word ^ sign_bit).wrapping_sub(sign_bit);
        let little_endian = cells.map(|cell| {
            let mut bytes = [0; 8];
            bytes[..N].copy_from_slice(cell);
            u64::from_le_bytes(bytes)
        });
        if is_big_endian {
            let swap = |word: u64| word.swap_bytes() >> spare_bits;
            little_endian.map(swap).map(extend_sign).collect()
        } else {
            little_endian.map(extend_sign).collect()
        }
    }
}
