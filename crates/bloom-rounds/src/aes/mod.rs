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

pub(crate) use hardware::Hardware;
pub(crate) use software::Software;

/// A way to compute a round. Holding one is the proof that the CPU can.
pub(crate) trait Aes: Copy {
    /// Sixteen bytes, in whatever registers suit the round.
    type Block: bytemuck::Pod;

    /// SubBytes, ShiftRows, MixColumns, and then XOR with `key`.
    fn round(self, state: Self::Block, key: Self::Block) -> Self::Block;

    fn xor(self, a: Self::Block, b: Self::Block) -> Self::Block;
}
