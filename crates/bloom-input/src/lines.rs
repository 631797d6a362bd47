//! One key a line.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::Spacing;
use crate::blocks::{Endings, without_ending};
use crate::decode::UTF8_BOM;

/// Adds the place of each line of `text`, which holds whole lines.
pub(crate) fn find(text: &[u8], endings: Endings, lines: &mut Vec<Range<usize>>) {
    dispatch!(Level::new(), simd => find_with(simd, text, endings, lines));
}

/// Looks at 64 bytes at once: on words, a `memchr` call for each line costs more than the hash.
#[inline(always)]
fn find_with<S: Simd>(simd: S, text: &[u8], endings: Endings, lines: &mut Vec<Range<usize>>) {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut padded = [0; 64];
    padded[..rest.len()].copy_from_slice(rest);

    let mut start = 0;
    for index in 0..=chunks.len() {
        let offset = index * 64;
        let bytes = u8x64::from_slice(simd, chunks.get(index).unwrap_or(&padded));
        let mut ends = bytes.simd_eq(b'\n').to_bitmask();
        let returns = bytes.simd_eq(b'\r').to_bitmask();
        if returns != 0 && endings == Endings::Any {
            let next_is_feed = u64::from(text.get(offset + 64) == Some(&b'\n'));
            ends |= returns & !(ends >> 1 | next_is_feed << 63);
        }
        while ends != 0 {
            let end = offset + ends.trailing_zeros() as usize + 1;
            lines.push(start..end);
            start = end;
            ends &= ends - 1;
        }
    }
}

/// A line without its ending, and without the byte order mark that `cat` leaves between files.
pub(crate) fn content(line: &[u8]) -> &[u8] {
    without_bom(without_ending(line))
}

pub(crate) fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BOM).unwrap_or(line)
}

/// The key on `line`, or nothing if it is blank.
#[inline(always)]
pub(crate) fn key(line: &[u8], spacing: Spacing) -> &[u8] {
    match line {
        [b'!'..=b'~', .., b'!'..=b'~', _] => &line[..line.len() - 1],
        _ => spacing.apply(content(line)),
    }
}
