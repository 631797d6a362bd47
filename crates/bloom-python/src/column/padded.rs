//! Values of one width, and NumPy's texts, which zeros pad to that width.

use std::hint::select_unpredictable;

use arrow_buffer::Buffer;
use bloom_core::Simd;
use bloom_core::cpu::Cache;
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;

use super::rows::Rows;
use crate::error::OrRaise;

/// The units that are narrowed at a time: four cache lines.
const BLOCK_UNITS: usize = 64;

/// How far ahead they are fetched. The CPU's own prefetcher stops at the end of each page.
const BYTES_AHEAD: usize = 2048;

/// One cell of `width` bytes for each row.
pub(super) struct Cells {
    pub(super) bytes: Buffer,
    pub(super) width: usize,
}

impl Cells {
    pub(super) fn read(&self, rows: &Rows<'_>) -> Vec<&[u8]> {
        rows.map(|row| &self.bytes[row * self.width..][..self.width])
    }

    /// The texts of NumPy's `S` type.
    ///
    /// A value's own last zeros cannot be told from padding. Text has none, but one in 256 hashes or
    /// packed ids has, so a value that is padded and is not text is refused.
    pub(super) fn read_bytes(&self, rows: &Rows<'_>) -> PyResult<Vec<&[u8]>> {
        let texts = rows.map(|row| unpadded(&self.bytes[row * self.width..][..self.width]));
        let is_whole = |text: &&[u8]| text.len() == self.width || str::from_utf8(text).is_ok();
        if self.adjoining(rows).is_some_and(<[u8]>::is_ascii) || texts.iter().all(is_whole) {
            return Ok(texts);
        }
        Err(PyValueError::new_err(format!(
            "NumPy's S type drops the zeros at the end of a value, and this column is not UTF-8 \
             text; pass array.view(\"V{}\") to keep the zeros, or array.tolist() to drop them",
            self.width
        )))
    }

    /// The texts of NumPy's `U` type, which is UTF-32, written in `utf8`.
    pub(super) fn read_unicode<'a>(
        &self,
        rows: &Rows<'_>,
        utf8: &'a mut Vec<u8>,
    ) -> PyResult<Vec<&'a [u8]>> {
        if let Some(ascii) = self.adjoining(rows).and_then(narrowed) {
            *utf8 = ascii;
            let cells = utf8.chunks_exact(self.width / 4);
            return Ok(cells.map(unpadded).collect());
        }
        let (mut text, mut ends) = (String::new(), vec![0]);
        for cell in self.read(rows) {
            push_utf8(cell, &mut text)?;
            ends.push(text.len());
        }
        *utf8 = text.into_bytes();
        Ok(ends
            .windows(2)
            .map(|ends| &utf8[ends[0]..ends[1]])
            .collect())
    }

    /// The cells of `rows`, if they have bytes and lie end to end.
    fn adjoining(&self, rows: &Rows<'_>) -> Option<&[u8]> {
        match rows {
            Rows::All(rows) if self.width > 0 => {
                Some(&self.bytes[rows.start * self.width..rows.end * self.width])
            }
            _ => None,
        }
    }
}

/// `cell` without its padding.
#[inline(always)]
fn unpadded(cell: &[u8]) -> &[u8] {
    // Every word is read, since stopping at the text's end would mispredict on most keys.
    let Some(&tail) = cell.last_chunk::<8>() else {
        let longer = |length, (end, &byte)| select_unpredictable(byte != 0, end, length);
        return &cell[..(1..).zip(cell).fold(0, longer)];
    };
    let mut last = (8, 0);
    let mut note = |end: usize, word: [u8; 8]| {
        let word = u64::from_le_bytes(word);
        last = select_unpredictable(word != 0, (end, word), last);
    };
    for (index, &word) in cell.as_chunks().0.iter().enumerate() {
        note(8 * (index + 1), word);
    }
    note(cell.len(), tail);
    let (end, word) = last;
    &cell[..end - word.leading_zeros() as usize / 8]
}

/// Appends the UTF-8 of a cell of UTF-32, without its padding.
fn push_utf8(cell: &[u8], utf8: &mut String) -> PyResult<()> {
    let text = &cell[..unpadded(cell).len().next_multiple_of(4)];
    utf8.try_reserve(text.len()).or_raise()?;
    for &unit in text.as_chunks().0 {
        let unit = u32::from_ne_bytes(unit);
        utf8.push(char::from_u32(unit).ok_or_else(|| {
            PyValueError::new_err(format!(
                "a text holds U+{unit:04X}, which UTF-8 cannot encode"
            ))
        })?);
    }
    Ok(())
}

/// One byte for each unit of `utf32`, if all are ASCII and there is memory for them.
fn narrowed(utf32: &[u8]) -> Option<Vec<u8>> {
    let (units, _) = utf32.as_chunks();
    let mut ascii = bytemuck::try_zeroed_vec(units.len()).ok()?;
    let is_ascii = Simd::detect().vectorize(
        #[inline(always)]
        || {
            let (blocks, rest) = units.as_chunks::<BLOCK_UNITS>();
            let (for_blocks, for_rest) = ascii.as_chunks_mut::<BLOCK_UNITS>();
            let mut all_bits = narrow(rest, for_rest);
            for (block, bytes) in blocks.iter().zip(for_blocks) {
                for line in block.chunks(16) {
                    Cache::L1.prefetch(line.as_ptr().wrapping_byte_add(BYTES_AHEAD));
                }
                all_bits |= narrow(block, bytes);
            }
            all_bits < 0x80
        },
    );
    is_ascii.then_some(ascii)
}

/// Writes each unit's low byte, and returns the bits that any unit has.
#[inline(always)]
fn narrow(units: &[[u8; 4]], bytes: &mut [u8]) -> u32 {
    units.iter().zip(bytes).fold(0, |all_bits, (&unit, byte)| {
        let unit = u32::from_ne_bytes(unit);
        // The mask lets the compiler use the instructions that pack with saturation.
        *byte = (unit & 0x7f) as u8;
        all_bits | unit
    })
}
