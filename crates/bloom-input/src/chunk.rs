//! Finds bytes 64 at a time. On short lines, a `memchr` call for each costs more than the hash.

use bloom_core::Simd;
use wide::u8x16;

pub(crate) const CHUNK_BYTES: usize = 64;

/// Gives `visit` each chunk of `text` with its offset. The last one is padded with spaces.
#[inline(always)]
pub(crate) fn for_each(text: &[u8], mut visit: impl FnMut(usize, Chunk)) {
    let (chunks, rest) = text.as_chunks::<CHUNK_BYTES>();
    let mut padded = [b' '; CHUNK_BYTES];
    padded[..rest.len()].copy_from_slice(rest);
    Simd::detect().vectorize(
        #[inline(always)]
        || {
            for index in 0..=chunks.len() {
                let chunk = Chunk::new(chunks.get(index).unwrap_or(&padded));
                visit(index * CHUNK_BYTES, chunk);
            }
        },
    );
}

/// Sixty-four bytes in 128-bit vectors, which every 64-bit CPU has.
pub(crate) struct Chunk([u8x16; 4]);

impl Chunk {
    #[inline(always)]
    pub(crate) fn new(bytes: &[u8; CHUNK_BYTES]) -> Self {
        let (parts, _) = bytes.as_chunks();
        Self([
            u8x16::new(parts[0]),
            u8x16::new(parts[1]),
            u8x16::new(parts[2]),
            u8x16::new(parts[3]),
        ])
    }

    /// A mask in which bit `i` says whether byte `i` is one of `wanted`.
    #[inline(always)]
    pub(crate) fn find<const N: usize>(&self, wanted: [u8; N]) -> u64 {
        let mut mask = 0;
        for (index, part) in self.0.iter().enumerate() {
            let mut found = u8x16::splat(0);
            for byte in wanted {
                found |= part.simd_eq(u8x16::splat(byte));
            }
            mask |= u64::from(found.to_bitmask()) << (16 * index);
        }
        mask
    }
}
