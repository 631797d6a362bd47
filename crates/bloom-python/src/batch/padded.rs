//! NumPy's texts, which zeros pad to one width.

use std::hint::select_unpredictable;

use bloom_core::Simd;
use bloom_core::cpu::Cache;
use pyo3::PyResult;
use pyo3::exceptions::PyValueError;

use crate::error::OrRaise;

/// The units that are narrowed at a time: four cache lines.
const BLOCK_UNITS: usize = 64;

/// How far ahead they are fetched. The CPU's own prefetcher stops at the end of each page.
const BYTES_AHEAD: usize = 2048;

/// `cell` without its padding.
#[inline(always)]
pub(super) fn unpadded(cell: &[u8]) -> &[u8] {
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
pub(super) fn push_utf8(cell: &[u8], is_swapped: bool, utf8: &mut String) -> PyResult<()> {
    let text = &cell[..unpadded(cell).len().next_multiple_of(4)];
    utf8.try_reserve(text.len()).or_raise()?;
    for &unit in text.as_chunks().0 {
        let unit = u32::from_ne_bytes(unit);
        let unit = if is_swapped { unit.swap_bytes() } else { unit };
        utf8.push(char::from_u32(unit).ok_or_else(|| {
            PyValueError::new_err(format!(
                "a text holds U+{unit:04X}, which UTF-8 cannot encode"
            ))
        })?);
    }
    Ok(())
}

/// One byte for each unit of `utf32`, if all are ASCII and there is memory for them.
pub(super) fn narrowed(utf32: &[u8]) -> Option<Vec<u8>> {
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
