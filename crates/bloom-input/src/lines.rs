//! One key a line.

use memchr::{memchr, memchr_iter, memchr2_iter};

use crate::blocks::{Endings, without_ending};
use crate::decode::UTF8_BOM;
use crate::{Batch, Spacing};

/// Adds the keys of `text`, which holds whole lines, and returns the number of lines.
pub(crate) fn split<'a>(text: &'a [u8], spacing: Spacing, batch: &mut Batch<'a>) -> u64 {
    if spacing.endings() == Endings::LineFeed || memchr(b'\r', text).is_none() {
        split_at(memchr_iter(b'\n', text), text, spacing, batch)
    } else {
        let ends = memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
        split_at(ends, text, spacing, batch)
    }
}

fn split_at<'a>(
    ends: impl Iterator<Item = usize>,
    text: &'a [u8],
    spacing: Spacing,
    batch: &mut Batch<'a>,
) -> u64 {
    let (mut start, mut count) = (0, 0);
    for end in ends {
        let line = &text[start..=end];
        if let Some(key) = key(line, spacing) {
            batch.push(key, line);
        }
        start = end + 1;
        count += 1;
    }
    count
}

/// Whether `split` would find a key.
pub(crate) fn has_key(mut text: &[u8], spacing: Spacing) -> bool {
    while !text.is_empty() {
        let (line, rest) = text.split_at(spacing.endings().first_line(text));
        if key(line, spacing).is_some() {
            return true;
        }
        text = rest;
    }
    false
}

#[inline]
fn key(line: &[u8], spacing: Spacing) -> Option<&[u8]> {
    spacing.key(without_bom(without_ending(line)))
}

/// Files joined by `cat` have byte order marks in the middle.
pub(crate) fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(UTF8_BOM).unwrap_or(line)
}
