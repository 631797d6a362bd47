//! Tells text from data that only passes for lines.

use fearless_simd::{Level, dispatch};
use memchr::{memchr, memmem};

use crate::Cause;

pub(crate) const GZIP: &[u8] = b"\x1f\x8b\x08";
pub(crate) const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

const SIGNATURES: [(&str, &[u8]); 7] = [
    ("gzip", GZIP),
    ("zstd", ZSTD),
    ("xz", b"\xfd7zXZ"),
    ("zip or Excel", b"PK\x03\x04"),
    ("7z", b"7z\xbc\xaf\x27\x1c"),
    ("lz4", b"\x04\x22\x4d\x18"),
    // The mark of the first block, as "BZh" alone could be a key.
    ("bzip2", b"1AY&SY"),
];

/// The offset of the first sign that `text` is not text, and what it is.
pub(crate) fn find(text: &[u8]) -> Option<(usize, Cause)> {
    if !dispatch!(Level::new(), _ => has_odd_byte(text)) {
        return None;
    }
    let signatures = SIGNATURES.iter().filter_map(|&(format, signature)| {
        Some((memmem::find(text, signature)?, Cause::Packed(format)))
    });
    let nul = memchr(0, text).map(|at| (at, Cause::Nul));
    signatures.chain(nul).min_by_key(|&(at, _)| at)
}

/// Looks for bytes that are rare in text and that every packed file has, to spare clean text eight
/// searches. Without an early exit the loop vectorises.
#[inline(always)]
fn has_odd_byte(text: &[u8]) -> bool {
    let mut found = false;
    for byte in text {
        found |= (byte.wrapping_add(3) < 3 + b'\t') | (byte.wrapping_sub(0x1c) < 4);
    }
    found
}
