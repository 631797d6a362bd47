//! One round of AES, for each instruction set.
//!
//! The hardware rounds are assembly, which inlines into any caller. An intrinsic would stay a call
//! in code that is compiled without the `aes` feature.

#[cfg_attr(
    all(target_arch = "x86_64", target_feature = "sse2"),
    path = "x86_64.rs"
)]
#[cfg_attr(
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    ),
    path = "aarch64.rs"
)]
mod hardware;
mod software;

use core::hint::select_unpredictable;

use bloom_core::Simd;
use bytemuck::cast;

pub(crate) use hardware::Hardware;
pub(crate) use software::Software;

/// A way to compute a round. Holding one is the proof that the CPU can.
pub(crate) trait Aes: Copy {
    /// Sixteen bytes, in whatever registers suit the round.
    type Block: bytemuck::Pod;

    /// SubBytes, ShiftRows, MixColumns, and then XOR with `key`.
    fn round(self, state: Self::Block, key: Self::Block) -> Self::Block;

    fn xor(self, a: Self::Block, b: Self::Block) -> Self::Block;

    /// The block for a key of 4 to 16 bytes, with no branch on its length: the first 8 bytes and the
    /// last 8, or if it has no more than 8, the first 4, the last 4 and zeros.
    #[inline(always)]
    fn load_short(self, key: &[u8]) -> Self::Block {
        let head = &key[..key.len().min(8)];
        let head = cast::<[[u8; 4]; 2], u64>([first(head), last(head)]);
        let tail = last(select_unpredictable(key.len() > 8, key, &[0; 8]));
        cast([head, u64::from_ne_bytes(tail)])
    }

    /// Takes as many words as wider vectors can, and returns the rest. Each is padded with zeros,
    /// goes through `ROUNDS` rounds with `key`, and is replaced by the first word of the result.
    #[inline(always)]
    fn encrypt_words<const ROUNDS: usize>(
        self,
        _simd: Simd,
        _key: Self::Block,
        words: &mut [u64],
    ) -> &mut [u64] {
        words
    }
}

#[inline(always)]
pub(crate) fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().expect("the key is long enough")
}

#[inline(always)]
pub(crate) fn last<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.last_chunk().expect("the key is long enough")
}
