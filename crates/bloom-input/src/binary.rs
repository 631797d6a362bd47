//! Tells text from data that only passes for lines.

use std::iter;

use bloom_core::Simd;
use memchr::{memchr, memchr2, memmem};

use crate::Cause;
use crate::decompress::{BZIP2_BLOCK, GZIP, XZ, ZSTD};

/// Formats whose data is refused anywhere in an input, as `cat` may have joined it to text.
const PACKED: [(&str, &[u8]); 7] = [
    ("gzip", GZIP),
    ("zstd", ZSTD),
    ("xz", XZ),
    ("bzip2", BZIP2_BLOCK),
    ("zip or Excel", b"PK\x03\x04"),
    ("7z", b"7z\xbc\xaf\x27\x1c"),
    ("lz4", b"\x04\x22\x4d\x18"),
];

/// Formats that hold tables, by their first bytes.
const OTHER_FORMATS: [(&str, &[u8]); 5] = [
    ("a Parquet file", b"PAR1\x15"),
    ("an Arrow file", b"ARROW1\0"),
    ("an Avro file", b"Obj\x01"),
    ("an SQLite database", b"SQLite format 3\0"),
    ("an Excel workbook", b"\xd0\xcf\x11\xe0\xa1\xb1"),
];

/// The format of an input that begins with `start`, if it is one that holds tables but not as text.
pub(crate) fn other_format(start: &[u8]) -> Option<Cause> {
    let mut formats = OTHER_FORMATS.iter();
    let (format, _) = formats.find(|(_, signature)| start.starts_with(signature))?;
    Some(Cause::OtherFormat(format))
}

/// The offsets of the signs that `text` is not text: packed data, and the first NUL of each line.
pub(crate) fn flaws(text: &[u8]) -> Vec<(usize, Cause)> {
    let is_odd = Simd::detect().vectorize(
        #[inline(always)]
        || has_odd_byte(text),
    );
    if !is_odd {
        return Vec::new();
    }
    let packed = PACKED.iter().filter_map(|&(format, signature)| {
        Some((memmem::find(text, signature)?, Cause::Packed(format)))
    });
    let nuls = iter::successors(memchr(0, text), |&nul| {
        let line_end = nul + memchr2(b'\n', b'\r', &text[nul..])?;
        Some(line_end + memchr(0, &text[line_end..])?)
    });
    packed.chain(nuls.map(|at| (at, Cause::Nul))).collect()
}

/// Looks for bytes that are rare in text and that every such file has, to spare clean text all the
/// searches. Without an early exit the loop vectorises.
#[inline(always)]
fn has_odd_byte(text: &[u8]) -> bool {
    let mut found = false;
    for byte in text {
        found |= (byte.wrapping_add(3) < 3 + b'\t') | (byte.wrapping_sub(0x1c) < 4);
    }
    found
}
